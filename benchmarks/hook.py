"""One call of `signoff hook claude`, as Claude Code makes it, against a Python that only imports json and socket."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.harness import interleaved, ratio, table
from signoff import Gate

_BASE = '`python -c "import json, socket"`'
_CALLS = 10
#: Seconds before each process starts. A model takes longer than this between calls.
_PAUSE = 0.05
_SOURCE = "".join(f"value_{number} = {number}\n" for number in range(200))


def _timed(command, given=b"", **options):
    time.sleep(_PAUSE)
    start = time.perf_counter()
    output = subprocess.run(command, input=given, capture_output=True, check=True, **options).stdout
    return time.perf_counter() - start, output


def report(database, options):
    db, ids = database.new(), itertools.count()
    Gate(db).close()
    with tempfile.TemporaryDirectory() as scratch:  # Removing its socket ends the resident process.
        (project := Path(scratch, "project")).mkdir()
        env = os.environ | {"SIGNOFF_HOOK_DIR": f"{scratch}/hook", "SIGNOFF_UNDO_DIR": f"{scratch}/undo"}
        env |= {"CLAUDE_PROJECT_DIR": str(project)}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [Path(sys.executable).with_name("signoff"), "hook", "claude", "--db", db, "--wait", "0"]

        def use(tool, args):
            """The seconds of the hook before a call, and of the one after it."""
            event = {"session_id": "s", "cwd": str(project), "tool_name": tool, "tool_input": args}
            event |= {"tool_use_id": str(next(ids)), "tool_response": {}}
            (before, said), (after, remark) = (
                _timed(command, json.dumps(event | {"hook_event_name": kind}).encode(), env=env, cwd=project)
                for kind in ("PreToolUse", "PostToolUse")
            )
            assert b'"allow"' in said and json.loads(remark) == {}, (said, remark)
            return before, after

        def read():
            return use("Bash", {"command": f"ls -la && cat app.py | head -{next(ids) + 1}"})

        def edit():
            change = {"old_string": "value_7 = 7\n", "new_string": f"value_7 = {next(ids)} + 7\n"}
            return use("Edit", {"file_path": str(project / "app.py"), **change})

        (project / "app.py").write_text(_SOURCE)
        cold = read()[0]
        each = {
            _BASE: lambda: _timed([sys.executable, "-c", "import json, socket"], env=env)[0],
            "Before an L0 command": lambda: read()[0],
            "Before an L1 edit": lambda: edit()[0],
            "After an L1 edit": lambda: edit()[1],
        }
        edit()
        calls = interleaved(options.rounds * _CALLS, each)
    rounds = {
        name: [median(found[at : at + _CALLS]) for at in range(0, len(found), _CALLS)] for name, found in calls.items()
    }
    rows = [[name, f"{median(found) * 1000:.0f}", *ratio(found, rounds[_BASE])] for name, found in rounds.items()]
    first = ["The first call, which starts the resident process", f"{cold * 1000:.0f}"]
    table([f"{database.name}, the hook", "Milliseconds", "Ratio", "Range"], [*rows, first])
