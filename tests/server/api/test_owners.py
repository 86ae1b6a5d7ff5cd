"""Nobody but staff confirms a change to what someone else owns."""

import json
from importlib import import_module

import pytest

from signoff import Client, Preview, Target
from signoff.views.cards.card import card
from tests.server.api.calling import problem, refusals
from tests.support import activate, approve, refused, sql

OWNERS = {"own": " Customer-1", "free": None, "other": "customer-2"}
WHY = "belongs to someone else"


@pytest.fixture(autouse=True)
def cancelled(gate):
    done = []

    @gate.tool(effects={"external"})
    def cancel(orders: list[str]) -> None:
        """Cancel orders."""
        done.extend(orders)

    @cancel.preview
    def _(orders: list[str]) -> Preview:
        return Preview("Cancel orders", targets=[Target("order", each, owner=OWNERS[each]) for each in orders])

    return done


def test_a_customer_confirms_what_is_theirs(api, bot):
    action = bot.call("cancel", {"orders": ["own", "free"]}, actor="customer-1")
    assert api(app="shop").approve(action, actor="customer-1")["state"] == "approved"


def test_one_target_of_another_owner_sends_it_to_staff(api, bot, gate, cancelled):
    app, action = api(app="shop"), bot.call("cancel", {"orders": ["own", "other"]}, actor="customer-1")
    assert WHY in action["message"]
    assert WHY in json.dumps(app.get(f"/actions/{action['id']}/card")["warnings"])
    with problem(403, "forbidden", WHY):
        app.approve(action, actor="customer-1")
    assert refusals(gate) == ["app:shop"]
    with refused("not_eligible"):
        approve(gate, gate.action(action["id"]), "customer-1")
    assert approve(gate, gate.action(action["id"])).wait(30).state == "succeeded"
    assert cancelled == ["own", "other"]


def test_staff_confirm_it_themselves_and_never_through_an_app(api, bot, served, gate):
    gate.people.add("alice", roles=())
    action = bot.call("cancel", {"orders": ["other"]}, actor="alice")
    with Client(served.url, gate.tokens.create(app="shop").secret) as app:
        assert app.inbox("alice") == []
        with refused("forbidden", WHY):
            app.approve(action["id"], by="alice", plan_hash=action["plan_hash"])
    assert api(person="alice").approve(action)["state"] == "approved"


def test_an_edit_or_a_grant_of_the_customers_gets_no_further(gate, open_gate):
    activate(open_gate(), {"grants": [{"name": "all", "tools": ["cancel"]}]})
    task = gate.task("t", actor="customer-1")
    edited = gate.edit(task.call("cancel", {"orders": ["own"]}).id, by="customer-1", args={"orders": ["other"]})
    with refused("not_eligible"):
        approve(gate, edited, "customer-1")
    task.grant("cancel", by="customer-1", when="true", lasting="1h", uses=5)
    assert task.call("cancel", {"orders": ["free"]}).state == "succeeded"
    assert task.call("cancel", {"orders": ["other", "free"]}).state == "awaiting_approval"


def test_the_upgrade_takes_stored_plans_from_the_customer(gate, cancelled):
    gate.people.add("customer-1", roles=())
    task = gate.task("t", actor="customer-1")
    own, waiting, confirmed = (
        task.call("cancel", {"orders": each}) for each in (["own"], ["other"], ["other", "free"])
    )
    approve(gate, confirmed, "customer-1")
    sql(gate, "DELETE FROM signoff_people WHERE id = 'customer-1'")
    migration = import_module("signoff.store.migrations.versions.0002_hosted_runs_and_backups")
    with gate._core.db.engine.begin() as connection:
        migration._leave_others_things_to_staff(connection)

    assert confirmed.wait(30).code == "approval_void"
    assert WHY in gate.action(waiting.id).message
    [seats] = (row for row in card(gate.action(waiting.id)).decision if row.name == "seats")
    assert str(seats.lines[0].text) == "○ someone with the role approver"
    with refused("not_eligible"):
        approve(gate, waiting, "customer-1")
    assert approve(gate, waiting).wait(30).state == approve(gate, own, "customer-1").wait(30).state == "succeeded"
