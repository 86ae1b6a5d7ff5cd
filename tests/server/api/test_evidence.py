"""A preview's evidence is for those who decide."""

import hashlib
import json

import pytest

from signoff import Client, Preview, Target
from signoff.server import api as http
from tests.support import activate

NOTE = "suspected-of-fraud"


@pytest.fixture
def cancel(gate):
    @gate.tool(effects={"external"})
    def cancel(order: str) -> str:
        """Cancel an order."""
        if order == "lost":
            raise TimeoutError
        return "cancelled"

    @cancel.preview
    def _(order: str) -> Preview:
        return Preview(f"Cancel {order}", targets=[Target("order", order)], evidence={"note": NOTE})


@pytest.mark.parametrize("order", ["A1", "lost"])
def test_no_route_gives_it_to_an_agent_or_an_app(api, gate, cancel, order):
    bot, app = api(agent="bot"), api(app="shop")
    action = bot.call("cancel", {"order": order}, actor="carl", key="1")
    ids = {"task": "ticket-1", "action": action["id"]}
    said = [action, bot.post("/tasks/ticket-1/checks", tool="cancel", args={"order": order})]

    def read_all():
        for route in (each for each in http.application().routes if "GET" in each.methods):
            path = route.path.format_map({name: ids.get(name, "x") for name in route.param_convertors})
            query = {"lasting": 0, "cursor": 0} if path.endswith(("/v1/events", "/stream")) else {}
            said.extend(caller.http.get(path, params=query).text for caller in (bot, app))

    read_all()
    said += [app.approve(action, actor="carl"), bot.get(f"/actions/{action['id']}", wait=30)]
    assert said[-1]["state"] == ("succeeded" if order == "A1" else "outcome_unknown")
    said.append(bot.call("cancel", {"order": order}, actor="carl", key="1"))
    read_all()
    assert NOTE not in json.dumps(said)
    assert gate.action(action["id"])._plan.head["nonce"] not in json.dumps(said)


def test_staff_read_it_in_a_plan_that_has_its_hash(api, cancel):
    id, bob = api(agent="bot").call("cancel", {"order": "A1"})["id"], api(person="bob")
    action = bob.get(f"/actions/{id}")
    assert hashlib.sha256(action["plan"].encode()).hexdigest() == action["plan_hash"]
    for shown in (action, bob.all("/actions"), bob.all("/inbox"), bob.get(f"/actions/{id}/card"), bob.approve(action)):
        assert NOTE in json.dumps(shown)


def test_a_client_works_without_it(served, gate, cancel):
    with Client(served.url, gate.tokens.create(agent="bot").secret) as client:
        action = client.task("t", actor="carl").call("cancel", {"order": "A1"})
        assert (action.args, action.preview.summary, action.preview.evidence) == ({"order": "A1"}, "Cancel A1", {})
        gate.approve(action.id, by="bob", plan_hash=action.plan_hash)
        assert action.wait(30).result == "cancelled"


def test_a_person_who_only_asked_does_not_read_it(api, served, gate, open_gate, cancel):
    activate(open_gate(), {"rules": [{"name": "staff", "tools": ["cancel"], "approvers": ["approver"]}]})
    gate.people.add("carl", roles=())
    id = gate.task("t", actor="carl").call("cancel", {"order": "A1"}).id
    pages = [f"/actions/{id}", f"/actions/{id}/plan.json", f"/recovery/{id}", f"/explain?id={id}"]
    routes = [f"/v1/actions/{id}", f"/v1/actions/{id}/card", f"/v1/actions/{id}/case"]
    for name, reads in (("carl", False), ("bob", True)):
        answers = [*map(served.signed_in(name).get, pages), *map(api(person=name).http.get, routes)]
        assert [(each.status_code, NOTE in each.text) for each in answers] == [(200, reads)] * len(answers)
        assert not any("DISAGREE" in each.text for each in answers)
