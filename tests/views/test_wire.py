"""A snapshot that has travelled equals the one that set out."""

import json
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

from signoff import Action, Execution, Preview, Question, Target
from signoff.model import times
from signoff.views import wire
from signoff.views.action import Case
from signoff.views.administration import Freeze
from signoff.views.cards.card import card, case_card
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, approve, refused


def travelled(snapshot):
    return json.loads(wire.encode(wire.dump(snapshot)))


@sqlite_only
def test_an_action_comes_back_with_its_votes_questions_and_card(gate, shop, task, clock):
    action = approve(gate, task.call("refund", REFUND, note="他说\u202e"), "bob")
    gate.request_evidence(action.id, by="sue", text="Which ticket?")
    action, now = gate.action(action.id), times.moment(clock.now())
    back = wire.load(Action, travelled(action))
    assert back == action and back.votes and back.questions
    assert (back.preview, back.args) == (action.preview, REFUND)
    assert card(back, now=now) == card(action, now=now)
    denied = task.call("refund", "{broken")
    assert wire.load(Action, travelled(denied)) == denied


@sqlite_only
def test_long_integers_decimals_and_items_stay_exact(gate, task):
    @gate.tool(effects={"reversible"}, batch="items")
    def touch(id: int, amount: Decimal, run: Execution) -> dict:
        return {"id": id, "amount": amount}

    touch.preview(lambda id, amount: Preview("Touch", targets=[Target("row", id, owner="alice")]))
    action = task.call("touch", {"id": 2**64 + 1, "amount": Decimal("0.10000000000000000001")})
    back = wire.load(Action, travelled(action))
    assert back.args == back.items[0].result == {"id": 2**64 + 1, "amount": "0.10000000000000000001"}
    assert (back.items, back.result) == (action.items, action.result)


@sqlite_only
def test_a_plan_that_does_not_have_its_hash_is_refused(shop, task):
    data = travelled(task.call("refund", REFUND))
    with refused("plan_tampered"):
        wire.load(Action, data | {"plan": data["plan"].replace("128.00", "1.00")})


@sqlite_only
def test_the_smaller_snapshots_come_back(gate, shop, task, clock):
    shop.fail_after.append(TimeoutError())
    approve(gate, task.call("refund", REFUND)).wait(0)
    (case,), now = gate.recovery(), times.moment(clock.now())
    assert case_card(wire.load(Case, travelled(case)), now=now) == case_card(case, now=now)
    asked = task.escalate("Too much", candidates=[{"tool": "email", "args": EMAIL}])
    assert wire.load(Question, travelled(asked)) == asked
    lease = task.take_over(by="olga")
    held = task.state()
    lease.call("tag", {"order_id": "A1"})
    lease.hand_back("Done")
    for snapshot in [
        held,
        task.state(),
        task.check("email", EMAIL),
        gate.freeze(by="olga", reason="Incident"),
        gate.people.list()[0],
        gate.tokens.create(agent="bot", tools=["tag"], lasting="1h"),
    ]:
        assert wire.load(type(snapshot), travelled(snapshot) | {"from_a_newer_server": 1}) == snapshot


def test_it_loads_no_web_stack():
    code = "import sys, signoff.views.wire; sys.exit(bool({'fastapi', 'starlette', 'httpx'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], timeout=120).returncode == 0


HALF = "a\ud83d"
UNTIDY = {"big": -(10**40), "long": 0.1234567890123456, "tiny": 5e-324, "whole": 1.0, HALF: [HALF, None], "nul": "\0"}


@sqlite_only
def test_big_integers_long_floats_and_lone_surrogates_stay_exact(gate, shop, task):
    action = replace(task.call("refund", REFUND), note=HALF, _result=json.dumps(UNTIDY))
    back = wire.load(Action, travelled(action))
    assert (back.note, repr(back.result)) == (HALF, repr(UNTIDY))
    asked = replace(task.escalate("Too much"), text=HALF, options=(HALF,), evidence=UNTIDY, form=UNTIDY)
    assert repr(wire.load(Question, travelled(asked)).form) == repr(UNTIDY)
    assert wire.load(Question, travelled(asked)) == asked
    assert travelled(replace(task.state(), epoch=2**70))["epoch"] == 2**70


def test_an_instant_is_written_in_utc_with_six_decimals():
    at = datetime(2031, 1, 2, 11, tzinfo=timezone(timedelta(hours=8)))
    data = travelled(Freeze("acme", None, None, "olga", "Incident", at))
    assert data["at"] == "2031-01-02T03:00:00.000000Z"
    assert (back := wire.load(Freeze, data).at) == at and back.tzinfo is UTC


@sqlite_only
def test_withheld_evidence_does_not_travel_and_the_hash_is_kept(gate, task):
    @gate.tool(effects={"irreversible"})
    def close(id: int) -> None: ...

    close.preview(lambda id: Preview("Close", targets=[Target("row", id)], evidence={"score": "suspect"}))
    action = task.call("close", {"id": 1})
    assert wire.load(Action, travelled(action)).preview.evidence == {"score": "suspect"}
    data = travelled(replace(action, _plan=action._plan.without_evidence()))
    back = wire.load(Action, data)
    assert "suspect" not in json.dumps(data) and (back.plan_hash, back.preview.evidence) == (action.plan_hash, {})


@sqlite_only
def test_a_newer_server_may_add_members_and_states(gate, shop, task):
    data = travelled(approve(gate, task.call("refund", REFUND), "bob"))
    back = wire.load(Action, data | {"state": "new", "more": 1, "votes": [data["votes"][0] | {"more": 1}]})
    assert (back.state, back.votes[0].by) == ("new", "bob")


@sqlite_only
def test_a_question_that_was_passed_on_without_a_note_comes_back(task):
    asked = replace(task.escalate("Too much"), passed=({"by": "bob", "to": "finance", "note": None},))
    assert wire.load(Question, travelled(asked)) == asked


@sqlite_only
def test_commands_print_a_view_without_what_only_a_client_needs(gate, shop, task):
    shop.fail_after.append(TimeoutError())
    approve(gate, task.call("refund", REFUND)).wait(0)
    (case,) = gate.recovery()
    assert set(wire.dump(case)) - set(wire.public(case)) == {"phrases"}
    assert set(wire.dump(case.action)) - set(wire.public(case)["action"]) == {"plan", "phrases"}
    assert set(wire.dump(task.state())) - set(wire.public(task.state())) == {"lease_id"}
