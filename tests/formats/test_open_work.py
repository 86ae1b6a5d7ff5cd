"""Requests that waited, and outcomes that were in doubt, when an earlier version stopped."""

import pytest

from signoff import Gate
from signoff.testing import ManualClock
from signoff.views.cards.card import card
from tests.audit.exports import check, exported
from tests.formats.make import START
from tests.formats.open_work import CLAUDE, HOSTED, POLICY, hook, hosted, only, report
from tests.support import EMAIL, REFUND, Shop, approve, refused


@pytest.fixture
def clock():
    clock = ManualClock(START)
    clock.advance("12m")
    return clock


@pytest.fixture(params=[None, POLICY], ids=["stored-policy", "own-policy"])
def gate(request, restore, clock):
    with Gate(restore("open_work.sql"), policy=request.param, clock=clock) as gate:
        yield gate
        assert not gate.actions(state="cancelled")
        assert check(gate, exported(gate)).executions >= 5


def test_the_gates_own_calls_and_questions_go_on(gate):
    shop, waiting = Shop(gate), only(gate, "waits")
    assert gate.task("waits").call("email", EMAIL).id == waiting.id
    assert approve(gate, waiting, "dee").wait(0).result == "sent"
    assert gate.task("uncollected").call("email", EMAIL | {"body": "Bye"}).result == "sent"
    [question] = gate.questions(task="asks")
    gate.answer(question.id, by="alice", answer="Monday")
    assert gate.task("asks").ask("Which day?", options=["Monday", "Tuesday"]).answer == "Monday"
    assert gate.task("other", "alice").call("refund", REFUND | {"order_id": "A2"}).code == "unsettled_twin"
    assert gate.resolve(only(gate, "in-doubt").id, by="olga", outcome="succeeded", evidence="Seen.").done
    assert len(shop.effects) == 1


def test_a_supervisor_no_longer_fills_a_seat_that_the_policy_named(gate, clock):
    Shop(gate)
    refund = approve(gate, only(gate, "half-voted"), "sam")
    assert (refund.escalated, refund.state) == (True, "awaiting_approval")
    assert not any(words in str(card(refund)) for words in ("may fill one of the seats", "the backup"))
    assert approve(gate, refund, "bob").wait(0).state == "succeeded"
    clock.advance("4m")
    gate.tick()
    email = only(gate, "waits")
    assert email.escalated and email.id not in [each.id for each in gate.inbox("sue")]
    with refused("not_eligible"):
        approve(gate, email, "sue")


def test_a_hosted_call_picks_up_its_request_and_runs_what_was_approved(gate):
    for tool, (_, args) in HOSTED.items():
        waiting = only(gate, tool)
        approve(gate, waiting, *(["dee"] if waiting.tier == "L2" else []))
        turn = hosted(gate, tool, tool)
        assert (turn.action.id, turn.run) == (waiting.id, waiting.args | args), tool
    assert hosted(gate, "keyed", "update_page", key="k", id=8).run["id"] == 8
    approve(gate, *gate.actions(task="edited", state="awaiting_approval"), "dee")
    assert hosted(gate, "edited", "update_page", id=7).run["title"] == "Draft"


def test_a_hosted_outcome_in_doubt_holds_its_twin_until_the_late_report(gate):
    assert hosted(gate, "silent", "update_page", id=9).action.state == "needs_recovery"
    assert hosted(gate, "other", "update_page", id=9).action.code == "unsettled_twin"
    assert report(gate, "silent", "run-9", "applied").state == "succeeded"


def test_the_claude_hook_picks_up_its_requests_runs_and_doubts(gate):
    for tool in CLAUDE:
        approve(gate, only(gate, f"claude:{tool}"), "dee")
        assert (hook(gate, tool, tool), only(gate, f"claude:{tool}").state) == ("allow", "executing"), tool
    hook(gate, "running", "Bash", "PostToolUse", use="running", changed={"command": "running"}, tool_response={})
    assert only(gate, "claude:running").state == "succeeded"
    assert hook(gate, "other", "Bash", changed={"command": "interrupted"}) == "deny"
    assert only(gate, "claude:other").code == "unsettled_twin"
