"""What an app's token gets over HTTP: its user's cards, and on no route anything that is for staff."""

import pytest

from signoff import Client
from signoff.engine.queries import customer_wakeups, measures
from signoff.server import api as http
from signoff.views.caller import Caller
from tests.customers import leaks, open_shop
from tests.marks import sqlite_only
from tests.server.api.calling import meanwhile, problem, until
from tests.support import approve, refused

pytestmark = sqlite_only

LARGE = {"order": "A1", "amount": "800"}


@pytest.fixture
def app(gate, api):
    open_shop(gate)
    return api(app="shop")


def test_the_language_is_the_parameter_s_or_else_the_header_s(app, task):
    where, header = f"/v1/customer/cards/{task.call('pay', LARGE).id}", {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}
    for query, language in (({}, "zh-Hans"), ({"language": "en-GB"}, "en"), ({"language": "tlh"}, "zh-Hans")):
        card = app.http.get(where, params={"actor": "alice", **query}, headers=header).json()
        assert (card["language"], card["status_text"].isascii()) == (language, language == "en")


def test_bad_input_is_named(app, api):
    with problem(422, "invalid_request", "actor"):
        app.get("/customer/cards")
    with problem(422, "invalid_date", "time zone"):
        app.get("/customer/cards", actor="alice", zone="Nowhere")
    for route in ("cards", "updates"):
        with problem(422, "invalid_cursor"):
            app.get(f"/customer/{route}", actor="alice", cursor="\0é")
        with problem(422, "invalid_name"):
            app.get(f"/customer/{route}", actor="a\0")
        with problem(403, "forbidden"):
            api(app="other", actors="carl").get(f"/customer/{route}", actor="alice")


def test_a_refusal_names_the_call_that_works(app, task):
    no = task.call("pay", LARGE)
    app.post(f"/actions/{no.id}/reject", actor="alice")
    with problem(409, "already_decided", "`reconsider`"):
        app.post(f"/actions/{no.id}/approve", actor="alice", plan_hash=no.plan_hash)
    with problem(409, "not_rejected", no.id):
        app.post(f"/actions/{task.call('pay', LARGE, key='again').id}/lift-rejection", actor="alice")
    with problem(422, "invalid_request", "/v1/customer/updates"):
        app.get("/events", actor="alice")


def test_what_waits_for_the_user_is_not_in_the_staff_s_queue(gate, app, task):
    task.call("pay", LARGE)
    approve(gate, task.call("pay", LARGE | {"order": "A2"}), "alice")
    depths = measures.backlog(gate._core, Caller("default", "olga")).depths
    assert (depths["awaiting_actor"], depths["awaiting_approval"]) == (1, 1)


def test_the_list_is_paged_over_requests_and_questions(app, task):
    made = [task.call("pay", LARGE), task.ask("Which?"), task.call("close", {"account": "a"})]
    assert [card["id"] for card in app.all("/customer/cards", actor="ALICE", limit=1)] == [m.id for m in made[::-1]]


def test_a_client_gets_what_a_gate_gets_and_waits_through_a_restart(gate, serve, task):
    open_shop(gate)
    first, action = serve(gate), task.sequence([("pay", LARGE), ("close", {"account": "a"})])
    task.ask("Which?", options=["a", "b"])
    with Client(first.url, gate.tokens.create(app="shop").secret) as client:
        here, there = (each.customer("alice", language="zh", zone="Asia/Tokyo") for each in (gate, client))
        assert (there.cards(), there.card(action.id, full=True)) == (here.cards(), here.card(action.id, full=True))
        news = there.follow()
        assert next(news) == here.updates()
        waiting = meanwhile(lambda: next(news))
        until(lambda: any(customer_wakeups._waiters.values()))
        first.stop()
        approve(gate, action, "alice")
        serve(gate, port=int(first.url.rpartition(":")[2]))
        assert [(card.id, card.status) for card in waiting.result(60).cards] == [(action.id, "waiting_for_staff")]
        with refused("not_found"):
            client.customer("carl").card(action.id)


def test_a_wait_ends_when_its_token_is_revoked_or_its_time_is_up(gate, served, task):
    open_shop(gate)
    token = gate.tokens.create(app="shop")
    app = served.http(headers={"Authorization": f"Bearer {token.secret}"}, params={"actor": "alice"})
    cursor = app.get("/v1/customer/updates").json()["cursor"]
    quiet = app.get("/v1/customer/updates", params={"cursor": cursor, "wait": 0.01})
    assert (quiet.json()["cards"], quiet.headers["signoff-wait-over"]) == ([], "false")
    until(lambda: not any(customer_wakeups._waiters.values()))
    waiting = meanwhile(lambda: app.get("/v1/customer/updates", params={"cursor": cursor, "wait": 60}))
    until(lambda: any(customer_wakeups._waiters.values()))
    gate.tokens.revoke(token.id)
    task.call("pay", LARGE)
    assert waiting.result(60).status_code == 401


def test_no_route_gives_an_app_what_is_for_staff(gate, app, task):
    first = approve(gate, task.call("pay", LARGE, note="for-staff-only"), "alice")
    edited = approve(gate, gate.edit(first.id, by="sue", args={**LARGE, "amount": "700"}), "alice")
    evidence = gate.request_evidence(edited.id, by="sue", text="Which parcel?")
    batch = task.call("unsubscribe", {"lists": ["news", "offers", "broken"]})
    actions = [
        *(first, approve(gate, edited, "sue").wait(0), task.call("search", {"words": "for-staff-only"})),
        gate.reject(task.call("close", {"account": "a"}).id, by="sue", reason="for-staff-only"),
        task.call("close", {"account": "a"}),
        approve(gate, task.call("pay", {"order": "lost"})).wait(0),
        approve(gate, gate.narrow(batch.id, by="bob", without=["offers"], reason="for-staff-only")).wait(0),
        task.sequence([("search", {"words": "x"}), ("pay", {"order": "A2"}), ("close", {"account": "b"})]),
        task.call("pay", {"order": "C1"}),
    ]
    raised = task.escalate("for-staff-only", to="supervisor", candidates=[{"tool": "pay", "args": LARGE}])
    gate.answer(raised.id, by="sue", answer="for-staff-only")
    gate.freeze(tool="pay", by="olga", reason="for-staff-only")
    ids = {"action": [each.id for each in actions], "question": [evidence.id, raised.id], "task": [task.id]}
    ids["card"] = ids["action"] + ids["question"]
    said = []

    def read_all():
        for route in (each for each in http.application().routes if "app" in each.kinds and "GET" in each.methods):
            query = {"lasting": 0, "cursor": 0} if route.path.endswith(("/v1/events", "/stream")) else {}
            query |= {"actor": "alice"} if "/customer/" in route.path else {}
            name = next(iter(route.param_convertors), "")
            for id in ids.get(name, ["x"]) if "/tools" not in route.path else ():
                said.append(answer := app.http.get(route.path.format_map({name: id}), params=query))
                assert answer.status_code == 200 or name in ("card", "grant"), (route.path, answer.text)

    read_all()
    for action in actions:
        for step, body in (("approve", {"plan_hash": action.plan_hash or "0"}), ("reject", {"reason": "No"})):
            said.append(app.http.post(f"/v1/actions/{action.id}/{step}", json={"actor": "alice", **body}))
    said += [
        app.http.post(f"/v1/questions/{id}/answer", json={"actor": "alice", "answer": "A"}) for id in ids["question"]
    ]
    lease = task.take_over(by="olga")
    gate.request_evidence(lease.call("close", {"account": "c"}).id, by="sue", text="for-staff-only")
    said += [app.http.get("/v1/questions", params={"task": task.id})]
    said += [app.http.get(f"/v1/{path}") for path in ("held-tasks", f"tasks/{task.id}")]
    lease.hand_back(note="for-staff-only")
    read_all()
    assert {each.status_code for each in said} >= {200, 409}
    assert not {(each.url.path, *leaks(each.text)) for each in said if leaks(each.text) or "carl" in each.text}


@pytest.mark.parametrize("query", [{"search": "fraud"}, {"by": "sue"}, {"tier": "L3"}])
def test_an_app_cannot_find_out_by_searching(app, query):
    with problem(403, "forbidden"):
        app.get("/actions", **query)


def test_a_client_with_an_app_s_token_still_reads_and_runs_its_user_s_request(gate, served, task):
    open_shop(gate)
    task.call("pay", {"order": "A1"})
    with Client(served.url, gate.tokens.create(app="shop").secret) as app:
        [action] = app.inbox(by="alice")
        assert (action.args["order"], str(action.preview.amount), action.tier) == ("A1", "12.50 EUR", None)
        done = app.approve(action.id, by="alice", plan_hash=action.plan_hash).wait(30)
        assert (done.result, done.message, [vote.by for vote in done.votes]) == ("paid", "Done.", ["alice"])
