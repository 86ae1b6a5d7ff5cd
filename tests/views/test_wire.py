"""A snapshot that has travelled equals the one that set out."""

import json
import subprocess
import sys
from decimal import Decimal

from signoff import Execution, Preview, Target
from signoff.model import times
from signoff.views import wire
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
    back = wire.action(travelled(action), None)
    assert back == action and back.votes and back.questions
    assert (back.preview, back.args) == (action.preview, REFUND)
    assert card(back, now=now) == card(action, now=now)
    denied = task.call("refund", "{broken")
    assert wire.action(travelled(denied), None) == denied


@sqlite_only
def test_long_integers_decimals_and_items_stay_exact(gate, task):
    @gate.tool(effects={"reversible"}, batch="items")
    def touch(id: int, amount: Decimal, run: Execution) -> dict:
        return {"id": id, "amount": amount}

    touch.preview(lambda id, amount: Preview("Touch", targets=[Target("row", id, owner="alice")]))
    action = task.call("touch", {"id": 2**64 + 1, "amount": Decimal("0.10000000000000000001")})
    back = wire.action(travelled(action), None)
    assert back.args == back.items[0].result == {"id": 2**64 + 1, "amount": "0.10000000000000000001"}
    assert (back.items, back.result) == (action.items, action.result)


@sqlite_only
def test_a_plan_that_does_not_have_its_hash_is_refused(shop, task):
    data = travelled(task.call("refund", REFUND))
    with refused("plan_tampered"):
        wire.action(data | {"plan": data["plan"].replace("128.00", "1.00")}, None)


@sqlite_only
def test_the_smaller_snapshots_come_back(gate, shop, task, clock):
    shop.fail_after.append(TimeoutError())
    approve(gate, task.call("refund", REFUND)).wait(0)
    (case,), now = gate.recovery(), times.moment(clock.now())
    assert case_card(wire.case(travelled(case), None), now=now) == case_card(case, now=now)
    asked = task.escalate("Too much", candidates=[{"tool": "email", "args": EMAIL}])
    assert wire.question(travelled(asked), None) == asked
    lease = task.take_over(by="olga")
    held = task.state()
    lease.call("tag", {"order_id": "A1"})
    lease.hand_back("Done")
    for read, snapshot in [
        (wire.task_state, held),
        (wire.task_state, task.state()),
        (wire.forecast, task.check("email", EMAIL)),
        (wire.freeze, gate.freeze(by="olga", reason="Incident")),
        (wire.person, gate.people.list()[0]),
        (wire.token, gate.tokens.create(agent="bot", tools=["tag"], lasting="1h")),
    ]:
        assert read(travelled(snapshot) | {"from_a_newer_server": 1}) == snapshot


def test_it_loads_no_web_stack():
    code = "import sys, signoff.views.wire; sys.exit(bool({'fastapi', 'starlette', 'httpx'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], timeout=120).returncode == 0
