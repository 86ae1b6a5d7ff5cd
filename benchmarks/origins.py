"""How many writes get a warning about a value's origin. Recorded conversations are replayed through a gate."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.harness import table
from signoff import Gate, SignoffError
from signoff.insight import recordings
from signoff.integrations import host
from signoff.integrations.running import returned
from signoff.model.hosting import Declaration
from signoff.runtime.io import BLOCKING, run

_ROWS = {
    "content": "**A warning** (`content`)",
    "unknown": "A remark (`unknown`)",
    "record": "A tool's name (`record`)",
    "actor": "Nothing (`actor`)",
    None: "Nothing: no identifying value",
}


def replay(gate, conversation, writes):
    """Yields each write. It is approved, and every tool gives its recorded result."""
    for call in conversation:
        task = gate.task(f"conversation-{call.conversation}", "customer")
        for text in call.heard:
            task.heard(text)

        async def invoke(*_, result=call.result):
            return returned(result, result)

        tool = Declaration(effects=["external" if call.tool in writes else "read"])
        step = host.Step(task, call.tool, call.args, tool, key=call.key)
        action, _ = run(host.perform(BLOCKING, step, invoke))
        if call.tool in writes:
            yield action
        if action.state == "awaiting_approval":
            gate.approve(action.id, by="customer", plan_hash=action.plan_hash)
            run(host.perform(BLOCKING, step, invoke))


def main(arguments=None):
    parser = argparse.ArgumentParser("python -m benchmarks.origins", description=__doc__)
    parser.add_argument("file", type=Path, help="recorded conversations")
    parser.add_argument("writes", nargs="+", metavar="TOOL", help="the tools that write")
    options = parser.parse_args(arguments)
    recording = recordings.Recording(options.file)
    with tempfile.TemporaryDirectory() as scratch, Gate(Path(scratch, "signoff.db")) as gate:
        try:
            actions = [each for calls in recording for each in replay(gate, calls, options.writes)]
        except SignoffError as error:
            sys.exit(error.message)
    if note := recording.note():
        print(note, file=sys.stderr)
    if not actions:
        sys.exit(f"{options.file} holds no call to these tools.")
    worst = Counter(next((name for name in _ROWS if name in each.origins.values()), None) for each in actions)
    rows = [(label, worst[name], f"{worst[name] / len(actions):.1%}") for name, label in _ROWS.items()]
    table([f"{len(actions):,} writes, by their worst origin", "Count", "Share"], rows)


if __name__ == "__main__":
    main()
