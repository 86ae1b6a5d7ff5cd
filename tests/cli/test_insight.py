"""`audit`, `explain`, `report` and `policy backtest`, as an operator types them."""

import json
from pathlib import Path

import pytest

from tests.audit.exports import busy
from tests.marks import sqlite_only
from tests.support import sql

pytestmark = sqlite_only


@pytest.fixture
def refund(gate, clock):
    return busy(gate, clock)


def test_export_verify_erase_and_rotate(signoff, gate, refund, monkeypatch):
    key = signoff("audit key").strip()
    assert key in signoff("audit export --out all.jsonl")
    signoff.refuses("already_exists", "audit export --out all.jsonl")
    gate.task("ticket-1").close()
    assert "Actions: 2" in signoff("audit erase ticket-1 --reason 'Request 17' --yes")
    new_key = signoff("audit rotate-key").split()[0]
    assert signoff("audit key --all").split() == [new_key, key]
    assert "still holds all of it" in signoff(f"audit verify all.jsonl --key {key} --live")
    signoff("audit export --out one.jsonl --task ticket-1")

    monkeypatch.setenv("SIGNOFF_DB", "nowhere/signoff.db")
    Path("signoff.key").unlink()
    assert signoff.json(f"audit verify all.jsonl --key {key}")["executions"] == 3
    assert "events are erased" in signoff(f"audit verify one.jsonl --key {key} --key {new_key}")
    signoff.refuses("audit_broken", f"audit verify one.jsonl --key {key}")
    signoff.refuses("invalid_key", "audit verify one.jsonl --key signoff.key")


def test_explain_and_report(signoff, refund):
    told = signoff("explain ticket-1")
    assert all(each in told for each in ("What was sent is what was approved", "as it was put to people", "128.00"))
    assert signoff.json(f"explain {refund.plan_hash}")["approvers"] == ["bob", "sue"]
    signoff.refuses("not_found", "explain ticket-1 --tenant other")
    assert "4 calls in 2 tasks" in signoff("report")
    assert signoff.json("report --last 7d")["overall"]["interruptions"] == 3


def test_a_backtest_of_the_history_names_the_rejected_call_that_would_pass(signoff, gate, refund):
    Path("new.yaml").write_text("allow:\n  - {name: mail, tools: [email], tier: L1}\n")
    before = sql(gate, "SELECT count(*) FROM signoff_events")
    found = signoff.json("policy backtest new.yaml")
    assert (found["calls"], found["asked_before"], found["asked_after"]) == (4, 3, 1)
    [rejected] = gate.actions(state="rejected")
    assert [each["id"] for each in found["rejected_but_would_pass"]] == [rejected.id]
    assert {each["of"]: each["max"] for each in found["spreads"]} == {"amount in CNY": "128.00", "targets": "1"}
    assert f"would now pass unseen: {rejected.id}" in signoff("policy backtest new.yaml")
    assert sql(gate, "SELECT count(*) FROM signoff_events") == before


CANDIDATE = """
tools:
  find: {effects: [read]}
  pay: {amount: amount, currency: EUR}
never:
  - {name: too-much, tools: [pay], when: args.amount > 500}
"""


def conversation(*calls):
    made = [{"id": "c", "function": {"name": name, "arguments": json.dumps(args)}} for name, args in calls]
    return json.dumps({"messages": [{"role": "assistant", "tool_calls": made}]})


def test_a_backtest_of_recorded_conversations(signoff):
    Path("new.yaml").write_text(CANDIDATE)
    lines = [conversation(("find", {}), ("pay", {"amount": 20})), conversation(("pay", {"amount": 900}))]
    Path("chats.jsonl").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    command = "policy backtest new.yaml --conversations chats.jsonl"
    found = signoff.json(command)
    assert [found[name] for name in ("tasks", "asked_before", "asked_after", "denied_after")] == [2, 3, 1, 1]
    assert [(each["min"], each["max"]) for each in found["spreads"]] == [("20", "900")]
    assert "Interruptions: 3 → 1" in signoff(command)
    Path("chats.jsonl").write_text(f"{lines[0]}\n\n{lines[1][:-9]}\n")
    assert "line 3: not JSON" in signoff.refuses("invalid_recording", command)


@pytest.mark.parametrize("command", ["policy backtest new.yaml", "policy suggest"])
def test_what_a_recording_holds_beside_calls_is_named(signoff, command):
    Path("new.yaml").write_text(CANDIDATE)
    parts = [{"type": "server_tool_use"}, {"type": "tool_use", "id": "a", "name": "pay", "input": {"amount": 20}}]
    command += " --conversations chat.json"
    Path("chat.json").write_text(json.dumps({"messages": [{"role": "assistant", "content": parts}]}, indent=2))
    assert "Skipped in chat.json: server_tool_use (1)." in signoff.run(command).stderr
    assert json.loads(signoff.run(f"{command} --json").stdout)["skipped"] == {"server_tool_use": 1}
    Path("chat.json").write_text(json.dumps([{"role": "assistant", "content": parts[:1]}]))
    assert "no tool call" in signoff.refuses("invalid_recording", command)
