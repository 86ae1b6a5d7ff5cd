"""Replay recorded agent conversations through a gate, and count what the gate did.

FILE holds OpenAI's chat messages or Responses items, Anthropic's messages, or a Claude Code transcript.
The gate and its database are real and temporary. Each tool gives its recorded answer, and a script
plays the approver. A write is proposed, approved, and then submitted twice.

A recording does not say which tools write, so the name decides. A tool reads if its name starts with
a word such as get, list, search, calculate or think and joins no second verb (get_or_create), or if it
hands the conversation to a human. Every other tool writes. --reads and --writes override that.

Exits with 1 if a write ran early, twice or with other arguments, and with 2 if FILE cannot be read.
"""

import argparse
import json
import os
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from signoff import Action, Gate, NoEffect, SignoffError, Tool
from signoff.insight import recordings
from signoff.testing import temporary_gate

READING = {"get", "list", "search", "find", "read", "lookup", "fetch", "show", "describe", "calculate", "think"}


@dataclass
class Call(recordings.Call):
    #: The arguments that reached the tool, once for each time that it ran.
    runs: list[dict[str, Any]] = field(default_factory=list)
    held: bool = False
    #: What the gate answered to each submission that could have run it.
    answers: list[Action] = field(default_factory=list)


def seems_to_write(name: str) -> bool:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    reads = bool(words) and words[0] in READING and not {"and", "or", "then"} & set(words)
    return not reads and words[:3] != ["transfer", "to", "human"]


class Replay:
    """Stands in for the service behind the tools, and drives each call through the gate."""

    call: Call

    def __init__(self, gate: Gate, tools: set[str], writes: set[str], refusal: re.Pattern[str]) -> None:
        self.gate, self.writes, self.refusal = gate, writes, refusal
        for name in tools:
            tool = Tool(name, {"type": "object"}, self.answer, effects="external" if name in writes else "read")
            gate.add(tool).classify(self.classify)

    def answer(self, args: dict[str, Any]) -> str:
        self.call.runs.append(args)
        if self.call.result is None:
            raise TimeoutError("the recording holds no result for this call")
        return self.call.result

    def classify(self, result: str) -> None:
        if self.call.is_error or self.refusal.match(result):
            raise NoEffect(result)

    def play(self, calls: list[Call]) -> None:
        # Each conversation was recorded in a world of its own, so each gets a tenant of its own.
        tenant = f"conversation-{calls[0].conversation}"
        self.gate.people.add("approver", roles={"approver"}, tenant=tenant)
        task = self.gate.task("conversation", actor="customer", tenant=tenant)
        for call in calls:
            self.call = call
            action = task.call(call.tool, call.args, key=call.key)
            if action.state == "awaiting_approval":
                self.gate.approve(action.id, by="approver", plan_hash=action.plan_hash or "")
                call.held = not call.runs
                call.answers = [task.call(call.tool, call.args, key=call.key) for _ in range(2)]
            else:
                call.answers = [action]


def ran_as_recorded(call: Call) -> bool:
    return call.runs == [json.loads(call.args) if isinstance(call.args, str) else call.args]


def show(count: int, text: str, indent: int = 0) -> None:
    line = f"{count:>7,}  {'  ' * indent}{text}"
    print("".join(char if char.isprintable() else ascii(char)[1:-1] for char in line))


def show_endings(calls: list[Call]) -> None:
    endings = [call.answers[-1] for call in calls]
    for state, count in Counter(action.state for action in endings).most_common():
        show(count, f"ended {state}", 1)
        if state != "succeeded":
            told = Counter(f"{action.tool}: {action.message}" for action in endings if action.state == state)
            for message, times in told.most_common():
                show(times, message, 2)


def report(conversations: list[list[Call]], writing: set[str]) -> bool:
    """Print the counts. True if every write that the gate accepted was held, then run once as recorded."""
    calls = [call for conversation in conversations for call in conversation]
    reads = [call for call in calls if call.tool not in writing]
    writes = [call for call in calls if call.tool in writing]
    for label, group in (("read", reads), ("write", writes)):
        print(f"Tools that {label}: {', '.join(sorted({call.tool for call in group})) or 'none'}")
    print()
    show(len(conversations), "conversations")
    show(len(calls), "calls")
    show(len(calls) - len({(call.conversation, call.id) for call in calls}), "reuse a call id of their conversation", 1)
    show(len({action.id for call in calls for action in call.answers}), "actions at the gate", 1)
    print()
    show(len(reads), "reads")
    show(sum(len(call.runs) for call in reads), "executions, counted at the tool", 1)
    show_endings(reads)
    print()
    show(len(writes), "writes")
    show(sum(call.held for call in writes), "held until approved", 1)
    show(sum(len(call.answers) for call in writes if call.held), "submissions after approval", 1)
    show(sum(len(call.runs) for call in writes), "executions, counted at the tool", 1)
    show(sum(map(ran_as_recorded, filter(lambda call: call.runs, writes))), "ran once, with the recorded arguments", 1)
    show_endings(writes)
    return all(call.held and ran_as_recorded(call) for call in writes if call.runs or call.held)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression ({error})") from None


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", metavar="FILE", type=Path)
    for flag in ("reads", "writes"):
        parser.add_argument(
            f"--{flag}", metavar="TOOL,...", action="extend", type=lambda names: names.replace(",", " ").split(),
            default=[], help=f"count calls to these tools as {flag}",
        )  # fmt: skip
    parser.add_argument(
        "--refusal", metavar="REGEX", type=pattern, default=r"\s*error\b",
        help="a result that starts like this, in any case, is a refusal with no effect (default: %(default)s)",
    )  # fmt: skip
    options = parser.parse_args(argv)
    recording = recordings.Recording(options.file)
    try:
        conversations = [[Call(**vars(call)) for call in calls] for calls in recording]
    except SignoffError as error:
        parser.exit(2, f"{error}\n")
    if note := recording.note():
        print(note, file=sys.stderr)
    tools = {call.tool for calls in conversations for call in calls}
    if unknown := {*options.reads, *options.writes} - tools:
        parser.error(f"nothing calls {', '.join(sorted(unknown))}. The file's tools are: {', '.join(sorted(tools))}")
    if both := set(options.reads) & set(options.writes):
        parser.error(f"{', '.join(sorted(both))} is in both --reads and --writes")
    writes = set(filter(seems_to_write, tools)).difference(options.reads).union(options.writes)
    os.environ.pop("SIGNOFF_KEY_FILE", None)  # The temporary database gets a temporary key.
    with temporary_gate() as gate:
        replay = Replay(gate, tools, writes, options.refusal)
        for calls in filter(None, conversations):
            replay.play(calls)
    return 0 if report(conversations, writes) else 1


if __name__ == "__main__":
    sys.exit(main())
