"""An agent's calls, and what its token lets it do."""

from decimal import Decimal

import pytest

from tests.marks import sqlite_only
from tests.server.api.calling import ok, problem, refusals
from tests.support import EMAIL, REFUND

pytestmark = sqlite_only
CALLS = "/v1/tasks/ticket-1/calls"


def test_two_people_approve_and_the_call_runs_once(api, bot, shop, served):
    action = bot.call("refund", REFUND, key="step-3")
    assert (action["state"], action["seats"]) == ("awaiting_approval", ["approver", "supervisor"])
    assert action["url"] == f"{served.url}/actions/{action['id']}"
    api(person="bob").approve(action)
    approved = api(person="sue").approve(action)
    assert [(vote["by"], vote["channel"]) for vote in approved["votes"]] == [("bob", "api"), ("sue", "api")]
    assert bot.get(f"/actions/{action['id']}")["state"] == "approved" and not shop.effects
    assert bot.get(f"/actions/{action['id']}", wait=30)["result"] == {"refunded": "128.00"}
    assert bot.call("refund", REFUND, key="step-3")["state"] == "succeeded"
    assert len(shop.effects) == 1
    with problem(409, "key_conflict"):
        bot.call("email", EMAIL, key="step-3")


def test_numbers_reach_the_tool_with_all_their_digits(gate, bot):
    got = []

    @gate.tool(effects={"reversible"})
    def book(id: int, amount: Decimal) -> int:
        got.append((id, amount))
        return id

    body = '{"actor": "alice", "tool": "book", "args": {"id": 9007199254740993, "amount": 0.10000000000000000001}}'
    # As `curl -d` sends it.
    action = ok(bot.http.post(CALLS, content=body, headers={"Content-Type": "application/x-www-form-urlencoded"}))
    assert got == [(9007199254740993, Decimal("0.10000000000000000001"))]
    assert action["result"] == action["args"]["id"] == 9007199254740993


def test_a_body_with_more_than_one_reading_is_refused_and_nothing_is_stored(gate, bot):
    call = '{"actor": "alice", "tool": "tag", "args": %s}'
    for body, status, code in [
        (call % '{"order_id": "A1", "order_id": "A2"}', 400, "invalid_json"),
        (call % '{"order_id": "A1"}, "tool": "lookup"', 400, "invalid_json"),
        (call % '{"order_id": NaN}', 400, "invalid_json"),
        (call % '{"order_id": [-Infinity]}', 400, "invalid_json"),
        (call % ("9" * 5000), 400, "invalid_json"),
        (call % "{", 400, "invalid_json"),
        (b"\xff\xfe\xff", 400, "invalid_json"),
        (call % ("[" * 40 + "]" * 40), 413, "too_large"),
        (call % ("[" * 100_000), 413, "too_large"),
        ('{"actor": "alice", "tool": "tag"}', 422, "invalid_request"),
        ("[]", 422, "invalid_request"),
        ("null", 422, "invalid_request"),
        ("", 422, "invalid_request"),
    ]:
        with problem(status, code):
            ok(bot.http.post(CALLS, content=body))
    assert gate.actions() == []
    assert ok(bot.http.post(CALLS, content=("\ufeff" + call % '{"order_id": "A1"}').encode()))["done"]


def test_the_models_own_mistakes_are_denials_that_it_can_read(bot, shop):
    for args in ["{broken", '{"order_id": "A1", "order_id": "A2"}', [], None, {"order_id": "A1", "approved": True}]:
        action = bot.call("tag", args)
        assert (action["state"], action["code"]) == ("denied", "invalid_arguments")
    assert "Did you mean 'refund'" in bot.call("refnd", REFUND)["message"]
    assert not shop.effects


def test_an_agent_that_claims_approval_or_votes_is_refused_and_audited(gate, api, bot, shop):
    action = bot.call("email", EMAIL)
    with problem(422, "invalid_request", "approved"):
        bot.call("email", EMAIL, approved=True)
    # Neither a voter's name nor the actor's own standing helps.
    for agent in bot, api(agent="bob"), api(agent="own", for_actor="alice"):
        with problem(403, "forbidden"):
            agent.approve(action, actor="alice")
    assert refusals(gate) == ["agent:bot", "agent:bot", "agent:bob", "agent:own"]
    assert bot.get(f"/actions/{action['id']}", wait=0)["votes"] == [] and not shop.effects
    with problem(403, "forbidden"):
        bot.post("/tokens", person="bob")
    assert refusals(gate, "") == ["agent:bot"]


def test_an_agent_gains_an_actors_roles_only_with_a_token_made_for_them(gate, api, bot):
    gate.tool(lambda: "done", name="restart", effects={"reversible"}, requires_role="operator")
    assert bot.call("restart", {}, actor="olga")["code"] == "missing_role"
    olgas = api(agent="bot", for_actor="olga")
    assert olgas.call("restart", {}, task="other", actor=None)["state"] == "succeeded"
    with problem(403, "forbidden", "the actor alice"):
        olgas.call("restart", {}, task="third")


def test_a_token_limited_to_tools_reaches_no_other_by_any_way(gate, api, bot, clock):
    mailer, refund = api(agent="mailer", tools=["em*"]), bot.call("refund", REFUND)
    (tool,) = mailer.all("/tools")
    assert (tool["name"], tool["parameters"]["required"]) == ("email", ["to", "body"])
    assert len(bot.all("/tools", limit=1)) == 4
    clock.advance("1h")
    bot.post("/tasks/handled/checkpoint", actor="alice", data=1, resume="go")
    for path, body in [
        ("/tasks/ticket-1/calls", {"tool": "refund", "args": REFUND}),
        ("/tasks/ticket-1/checks", {"tool": "refund", "args": REFUND}),
        ("/tasks/ticket-1/escalations", {"reason": "Why", "candidates": [{"tool": "refund", "args": REFUND}]}),
        ("/tasks/ticket-1/calls", {"tool": "email", "args": EMAIL, "resume": "go"}),
        ("/tasks/handled/checkpoint", {"data": 2}),
        (f"/actions/{refund['id']}/retry", {}),
    ]:
        with problem(403, "forbidden"):
            mailer.post(path, **body)
    assert refusals(gate) == ["agent:mailer"] * 5
    assert [each["id"] for each in mailer.all("/actions")] == []
    assert bot.post(f"/actions/{refund['id']}/retry")["previous_id"] == refund["id"]


def test_a_task_keeps_its_actor_and_a_new_one_needs_one(api, bot):
    with problem(404, "not_found", "actor"):
        bot.call("email", EMAIL, actor=None)
    assert bot.get("/tasks/ticket-1", actor="alice")["status"] == "working"
    bot.call("email", EMAIL, goal="Settle it")
    assert bot.call("tag", {"order_id": "A1"}, actor=None)["actor"] == "alice"
    assert bot.get("/tasks/ticket-1")["goal"] == "Settle it"
    with problem(409, "actor_mismatch"):
        bot.call("email", EMAIL, actor="bob")
    with problem(403, "forbidden"):
        api(agent="bot", actors=["carl"]).call("email", EMAIL, actor="carl")


@pytest.mark.parametrize(("escaped", "id"), [("a%2Fb%2Fcalls", "a/b/calls"), ("%252F%20%E5%B7%A5", "%2F 工")])
def test_an_id_may_hold_any_printable_character(bot, escaped, id):
    assert bot.call("email", EMAIL, task=escaped)["task_id"] == bot.get(f"/tasks/{escaped}")["id"] == id


def test_a_step_sent_again_under_its_idempotency_key_is_the_same_step(bot, shop):
    body, again = {"actor": "alice", "tool": "tag", "args": {"order_id": "A1"}}, {"Idempotency-Key": "r-1"}
    assert len({ok(bot.http.post(CALLS, json=body, headers=again))["id"] for _ in range(2)}) == len(shop.effects) == 1


def test_a_token_stops_working_when_it_expires_or_is_revoked_or_its_person_is_disabled(gate, api, served, clock):
    callers = api(agent="brief", lasting="1h"), api(agent="gone"), api(person="bob")
    assert [each.get("/me")["roles"] for each in callers] == [[], [], ["approver"]]
    clock.advance("1h")
    gate.tokens.revoke(next(token.id for token in gate.tokens.list() if token.name == "gone"))
    gate.people.disable("bob")
    for each in callers:
        with problem(401, "unauthenticated"):
            each.get("/me")
    session = served.signed_in("sue").cookies["signoff_session"]
    answer = served.http().get("/v1/me", headers={"Authorization": f"Bearer {session}"})
    assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")


def test_a_wrong_address_or_method_is_a_problem_too(bot):
    with problem(404, "not_found", "/openapi.json"):
        bot.get("/nothing")
    answer = bot.http.delete("/v1/freezes")
    assert (answer.json()["code"], answer.headers["allow"]) == ("method_not_allowed", "GET, POST")
