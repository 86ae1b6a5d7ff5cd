"""`signoff demo` as people run it."""

import os
import subprocess
import sys

import pexpect
from typer.testing import CliRunner

from signoff.cli import app
from signoff.demo.stories import STORIES

DEMO = [sys.executable, "-c", "from signoff.cli import main; main()", "demo"]


def test_without_a_terminal_it_plays_everything_and_leaves_nothing_behind(tmp_path):
    places = {"SIGNOFF_DB": "mine.db", "SIGNOFF_KEY_FILE": "mine.key", "HOME": tmp_path, "TMPDIR": tmp_path}
    done = subprocess.run(DEMO, env=os.environ | places, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert all(story.title in done.stdout for story in STORIES.values())
    assert "to quit" not in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_on_a_terminal_it_waits_for_the_reader_who_may_quit(tmp_path):
    with pexpect.spawn(DEMO[0], DEMO[1:], env=os.environ | {"TMPDIR": str(tmp_path)}, timeout=60) as demo:
        for prompt, typed in [("story 1", ""), ("what happens next", ""), ("story 2", "q")]:
            demo.expect_exact(f"Enter for {prompt}")
            demo.sendline(typed)
        assert STORIES["alerts"].title.encode() not in demo.read()
    assert demo.exitstatus == 0
    assert list(tmp_path.iterdir()) == []


def test_a_mistyped_story_gets_the_likely_name():
    result = CliRunner().invoke(app, ["demo", "refnud"])
    assert result.exit_code == 1
    assert "Did you mean 'refund'?" in result.output
