"""The replay example, on conversations written for these tests."""

import json
import re
import runpy
from pathlib import Path

import pytest

from signoff import Task

REPLAY = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "replay.py"))


def turn(*calls):
    made = [{"id": id, "type": "function", "function": {"name": name, "arguments": args}} for id, name, args in calls]
    return {"role": "assistant", "content": None, "tool_calls": made}


def result(id, content):
    return {"role": "tool", "tool_call_id": id, "content": content}


def line(*messages):
    return json.dumps({"id": "the same on every line", "messages": messages}, ensure_ascii=False)


SAMPLE = [
    line(
        {"role": "user", "content": "A table for Zoë,\u2028please"},
        turn(("c1", "find_table", '{"seats": 2}')),
        result("c1", "table 4"),
        turn(("c1", "book_table", '{"table": 4}')),
        result("c1", "Error: table 4 is taken"),
        turn(("c1", "book_table", '{"table": 4}')),
        result("c1", "booked"),
    ),
    line(
        turn(("a", "cancel_booking", '{"id": 9007199254740993}'), ("b", "book_table", '{"table": 7}')),
        result("b", [{"type": "text", "text": "Error: closed on Mondays"}]),
        result("a", "cancelled"),
    ),
    line({"role": "user", "content": "Hello"}),
]


@pytest.fixture
def replay(tmp_path, capsys):
    def replay(content, *flags):
        path = tmp_path / "runs.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else "\n".join(content).encode())
        try:
            code = REPLAY["main"]([str(path), *flags])
        except SystemExit as stop:
            code = stop.code
        return code, "".join(capsys.readouterr())

    return replay


def counts(output):
    """The figures by label. Where reads and writes share a label, the writes' figure."""
    return {label: int(count) for count, label in re.findall(r"^ *(\d+) +(.+)$", output, re.MULTILINE)}


def test_each_write_is_held_then_runs_once_although_ids_recur(replay):
    code, output = replay(SAMPLE)
    expected = {
        "conversations": 3,
        "calls": 5,
        "reuse a call id of their conversation": 2,
        "actions at the gate": 5,
        "reads": 1,
        "writes": 4,
        "held until approved": 4,
        "submissions after approval": 8,
        "executions, counted at the tool": 4,
        "ran once, with the recorded arguments": 4,
        "ended succeeded": 2,
        "ended failed": 2,
    }
    assert code == 0
    assert counts(output).items() >= expected.items()
    assert re.search("book_table: Failed.*table 4 is taken", output)
    assert re.search("book_table: Failed.*closed on Mondays", output)


def test_a_gate_that_ran_a_write_twice_would_be_caught(replay, monkeypatch):
    call = Task.call

    def forgetful(task, tool, args, key):
        action = call(task, tool, args, key=key)
        if action.done:
            task._backend.core.tools.callable(tool).hooks.handler.bind(action.args, None)
        return action

    monkeypatch.setattr(Task, "call", forgetful)
    code, output = replay(SAMPLE)
    assert (code, counts(output)["ran once, with the recorded arguments"]) == (1, 0)


def test_a_file_saved_on_windows_gives_the_same_report(replay):
    assert replay(("\r\n\r\n".join(SAMPLE) + "\r\n").encode("utf-8-sig")) == replay(SAMPLE)


def test_flags_override_the_names_and_the_refusal_pattern(replay):
    _, output = replay(SAMPLE, "--writes", "find_table", "--reads", "book_table,cancel_booking", "--refusal", "table")
    assert "Tools that write: find_table\n" in output
    assert counts(output).items() >= {"held until approved": 1, "ended failed": 1}.items()
    code, output = replay(SAMPLE, "--reads", "book_tabel")
    assert code == 2
    assert "nothing calls book_tabel" in output


@pytest.mark.parametrize(
    ("name", "writes"),
    [("getUser", False), ("transfer_to_human", False), ("get_or_create", True), ("transfer", True), ("退款", True)],
)
def test_a_tool_writes_unless_its_name_says_that_it_reads(name, writes):
    assert REPLAY["seems_to_write"](name) is writes


def test_broken_arguments_are_denied_and_a_missing_result_is_unknown(replay):
    code, output = replay([line(turn(("a", "pay", '{"to": ')), turn(("a", "pay", "{}")))])
    expected = {"ended denied": 1, "ended outcome_unknown": 1, "executions, counted at the tool": 1}
    assert code == 0
    assert counts(output).items() >= expected.items()


def test_a_result_cannot_write_to_the_terminal(replay):
    _, output = replay([line(turn(("a", "pay", "{}")), result("a", "Error \x1b[2J 余额不足"))])
    assert r"Error \x1b[2J 余额不足" in output


@pytest.mark.parametrize(
    ("bad", "says"),
    [
        (b'{"messages": [', "not JSON"),
        (b'{"turns": []}', "a conversation is"),
        (b'["hello"]', 'message 1 needs a "role"'),
        (b'[{"role": "tool_result", "content": ""}]', 'message 1 needs a "role"'),
        (b'[{"role": "assistant", "tool_calls": [{"id": "a"}]}]', "function name"),
        (b'[{"role": "tool", "tool_call_id": "c9", "content": ""}]', "answers 'c9'"),
    ],
)
def test_a_malformed_line_is_reported_by_its_number(replay, bad, says):
    code, output = replay(SAMPLE[0].encode() + b"\n\n" + bad)
    assert code == 2
    assert "runs.jsonl, line 3: " in output
    assert says in output


def test_anthropics_format_with_an_error_and_a_part_that_is_skipped(replay):
    uses = [{"type": "tool_use", "id": id, "name": "pay", "input": {"to": id}} for id in "ab"]
    results = [{"type": "tool_result", "tool_use_id": id, "content": "No", "is_error": id == "a"} for id in "bac"]
    code, output = replay([line({"role": "assistant", "content": uses}, {"role": "user", "content": results})])
    assert code == 0
    assert counts(output).items() >= {"held until approved": 2, "ended failed": 1, "ended succeeded": 1}.items()
    assert "a result without its call (1)" in output
