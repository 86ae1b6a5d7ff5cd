"""An outside judge: agentack checks that what was executed is what a person was shown and allowed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from signoff.model import times
from tests.audit.exports import busy, exported
from tests.marks import sqlite_only

pytestmark = sqlite_only

POLICY = 'version = 1\n[approval]\nrequire_for = ["refund:*", "email:*"]\nmax_age_seconds = 300\n'


def trace(export, task_id):
    """The action at each step is looked up by that event's own hash, so a swapped plan would show."""
    plans, waited, envelope = {}, set(), None
    for record in map(json.loads, export.splitlines()):
        envelope = json.loads(record["envelope"]) if record["record"] == "plan" else envelope
        if record["record"] != "event" or record["task_id"] != task_id:
            continue
        base = {"schema_version": 2, "timestamp": record["at"], "session_id": task_id}
        id, kind, said = record["action_id"], record["kind"], json.loads(record["payload"])
        if kind == "action.proposed":
            call = {"tool": envelope["head"]["tool"], "operation": "call", "parameters": envelope["args"]}
            plans[record["plan_hash"]] = call
        ids, action = {"action_id": id, "intent_id": id}, {"action": plans.get(record["plan_hash"])}
        if kind == "action.awaiting_approval":
            waited.add(id)
        asked = {"approval_id": id} if id in waited else {}
        if kind == "action.proposed":
            yield base | ids | action | {"type": "action_proposed"}
        elif kind == "action.awaiting_approval":
            yield base | ids | asked | action | {"type": "approval_requested"}
        elif kind == "action.approved" and asked:
            decision = {"decision": "allow", "expires_at": times.iso(said["execute_by"])}
            yield base | ids | asked | decision | {"type": "approval_decision"}
        elif kind == "action.rejected":
            yield base | ids | asked | {"type": "approval_decision", "decision": "deny"}
            yield base | ids | asked | {"type": "action_blocked"}
        elif kind == "action.executing":
            yield base | ids | asked | action | {"type": "action_executed"}
    yield base | {"type": "session_end"}


def judge(steps):
    Path("policy.toml").write_text(POLICY)
    Path("trace.jsonl").write_text("".join(f"{json.dumps(step)}\n" for step in steps))
    command = [sys.executable, "-m", "agentack", "check", "trace.jsonl", "--policy", "policy.toml"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def export(gate, clock):
    busy(gate, clock)
    return exported(gate)


@pytest.mark.parametrize("task_id", ["ticket-1", "ticket-2"])
def test_our_events_pass(export, task_id):
    steps = list(trace(export, task_id))
    assert {"approval_requested", "action_executed"} <= {step["type"] for step in steps}
    verdict = judge(steps)
    assert (verdict.returncode, "PASS" in verdict.stdout) == (0, True), verdict.stdout + verdict.stderr


def test_a_doctored_trace_fails(export):
    *before, sent, end = trace(export, "ticket-1")
    more = sent | {"action": sent["action"] | {"parameters": {"order_id": "A1", "amount": "9999.00"}}}
    unasked = [{name: value for name, value in sent.items() if name != "approval_id"}]
    unasked[:0] = [step for step in before if not step["type"].startswith("approval")]
    for steps in ([*before, more], [*before, sent, sent], unasked):
        verdict = judge([*steps, end])
        assert (verdict.returncode, "FAIL" in verdict.stdout) == (1, True), verdict.stdout + verdict.stderr
