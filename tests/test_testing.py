import subprocess
import sys
from pathlib import Path

import pytest

from signoff.testing import ManualClock, ScriptedApprover, temporary_gate
from tests.support import EMAIL, REFUND, Shop


def test_a_scripted_approver_answers_in_order_and_fails_when_it_runs_out():
    with temporary_gate() as gate:
        shop, task = Shop(gate), gate.task("t", "alice", tenant="acme")
        refund, email = task.call("refund", REFUND), task.call("email", EMAIL)
        approver = ScriptedApprover(gate).edit({"amount": "28"}).reject("Rude").approve()
        assert [action.state for action in approver.run()] == ["awaiting_approval", "rejected", "approved"]
        assert (approver.seen[:2], shop.effects) == ([refund, email], [])
        assert refund.wait(0).result == {"refunded": "28"}
        task.call("refund", REFUND | {"order_id": "A2"})
        with pytest.raises(AssertionError, match="no answer for: Refund"):
            approver.run()


def test_a_temporary_gate_follows_its_clock_and_leaves_nothing_behind(monkeypatch):
    monkeypatch.delenv("SIGNOFF_KEY_FILE")
    clock = ManualClock()
    with temporary_gate(clock=clock) as gate:
        Shop(gate)
        action = gate.task("t", "alice").call("email", EMAIL)
        clock.advance("30m")
        assert action.wait().state == "expired"
        folder = gate._core.db.location.parent
    assert not folder.exists() and not list(Path().iterdir())


def test_importing_signoff_loads_no_web_stack_terminal_or_cel():
    listing = subprocess.check_output([sys.executable, "-c", "import signoff, sys; print(*sys.modules)"], text=True)
    loaded = {name.partition(".")[0] for name in listing.split()}
    assert "signoff" in loaded
    assert not loaded & {"fastapi", "starlette", "uvicorn", "jinja2", "httpx", "rich", "typer", "lark"}
