"""No part of a request is ignored."""

import pytest

from signoff.server import api as http
from tests.server.api.calling import ok, problem
from tests.support import EMAIL, activate


def test_every_route_refuses_an_unknown_parameter_and_an_unknown_member(api, bot, gate, task, open_gate):
    activate(open_gate(), {"grants": [{"name": "mail", "tools": ["email"]}]})
    ids = {"task": task.id, "action": task.call("email", EMAIL).id, "question": task.ask("Which?").id}
    ids["grant"] = task.grant("email", by="bob", when="false", lasting="1h", uses=1).id
    gate.people.add("ada", roles={"admin"})
    callers = {"agent": bot, "person": api(person="ada"), "app": api(app="shop")}
    for route in http.application().routes:
        caller, (method,) = next(callers[kind] for kind in callers if kind in route.kinds), route.methods
        path = route.path.format_map({name: ids.get(name, "x") for name in route.param_convertors})
        for part, sent in (("query", {"params": {"nonsense": "1"}}), ("body", {"json": {"nonsense": 1}})):
            with problem(422, "invalid_request") as refused:
                ok(caller.http.request(method, path, **sent))
            assert (part, "nonsense") in [(each["in"], each["name"]) for each in refused.body["errors"]], route.path


@pytest.mark.parametrize(
    ("query", "code", "words"),
    [
        ("agnet=bot", "invalid_request", "Did you mean 'agent'?"),
        ("State=denied", "invalid_request", "Did you mean 'state'?"),
        ("state=denied&state=failed", "invalid_request", "Give it once"),
        ("actor=", "invalid_request", "Give it a value"),
        ("tool=%20", "invalid_request", "Give it a value"),
        ("cursor=zzz", "invalid_cursor", "no cursor of this list"),
        ("tier=L4", "invalid_tier", "L0, L1, L2, L3"),
        ("state=rejcted", "invalid_state", "Did you mean 'rejected'?"),
    ],
)
def test_a_filter_that_would_be_dropped_is_refused(bot, query, code, words):
    with problem(422, code, words):
        ok(bot.http.get(f"/v1/actions?{query}"))


def test_what_goes_only_with_a_wait_is_refused_without_one(bot):
    action = bot.call("email", EMAIL)
    with problem(422, "invalid_request", "only with `wait`"):
        bot.get("/tasks/ticket-1", until="human")
    with problem(422, "invalid_state"):
        bot.get(f"/actions/{action['id']}", wait=0, seen_state="waiting")


def test_a_nested_member_that_is_unknown_is_refused(bot):
    hosting = {"tool": {"schema": {}, "efects": ["read"]}}
    with problem(422, "invalid_request", "hosting.tool.efects"):
        bot.post("/tasks/t/hosted-calls", tool="ls", args={}, actor="alice", hosting=hosting)


def test_actions_and_tasks_are_filtered_by_agent(api, bot, served):
    mine = bot.call("email", EMAIL)
    api(agent="other").call("tag", {"order_id": "A1"}, task="ticket-2")
    bob = api(person="bob")
    assert [each["id"] for each in bob.all("/actions", agent="bot")] == [mine["id"]]
    assert [each["id"] for each in bob.all("/tasks", agent="other")] == ["ticket-2"]
    assert bob.all("/actions", agent="nobody") == bob.all("/tasks", agent="nobody") == []
    page = served.signed_in("bob").get
    assert [mine["id"] in page(f"/history?agent={name}").text for name in ("bot", "other")] == [True, False]


def test_a_page_refuses_an_unknown_state_or_tier(served):
    bob = served.signed_in("bob")
    assert [bob.get(path).status_code for path in ("/history?tier=L7", "/?tier=2", "/history?state=x")] == [400] * 3
