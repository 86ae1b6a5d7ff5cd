"""`signoff demo` as people run it."""

import os
import re
import subprocess
import sys

import httpx
import pexpect
import pytest
from typer.testing import CliRunner

from signoff import Gate
from signoff.cli import app
from signoff.demo.stories import STORIES
from tests.server.served import csrf_in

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


def test_on_a_terminal_it_ends_with_an_inbox_whose_agent_reacts_until_ctrl_c(tmp_path, monkeypatch):
    monkeypatch.delenv("SIGNOFF_KEY_FILE", raising=False)
    env = os.environ | {"TMPDIR": str(tmp_path), "NO_COLOR": "1", "TERM": "dumb"}
    with pexpect.spawn(DEMO[0], DEMO[1:], env=env, timeout=120, encoding="utf-8") as demo:
        demo.expect_exact("i for the inbox")
        demo.sendline("i")
        demo.expect(r"(http://127\.0\.0\.1:\d+)(/demo/[\w-]+)/bob")
        url, door = demo.match.groups()
        assert STORIES["alerts"].title not in demo.before
        demo.expect_exact("Ctrl-C ends the demo.")

        with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60, follow_redirects=True) as http:
            assert http.get("/demo/guess/bob").url.path == "/sign-in"
            for person in ("bob", "alice", "bob"):
                welcome = http.get(f"{door}/{person}")
                assert f"Sign in as {person}" in welcome.text
                entered = http.post(welcome.url, data={"csrf": csrf_in(welcome)}, follow_redirects=False)
                assert entered.status_code == 303

        with Gate(next(tmp_path.glob("*/signoff.db"))) as gate:
            (refund,) = gate.actions(task="ticket-5103")
            gate.approve(refund.id, by="bob", plan_hash=refund.plan_hash)
        demo.expect_exact("Refunds on A1202: 1, for 75.00 CNY in all.")

        demo.sendintr()
        assert re.search(r"The inbox is closed\.\s*$", demo.read())
    assert demo.exitstatus == 0
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(httpx.ConnectError):
        httpx.get(url, trust_env=False, verify=False)


def test_a_mistyped_story_gets_the_likely_name():
    result = CliRunner().invoke(app, ["demo", "refnud"])
    assert result.exit_code == 1
    assert "Did you mean 'refund'?" in result.output
