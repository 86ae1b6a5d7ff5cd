"""Long polls, streams and pages, and what a dropped connection or a restart does to them."""

import socket
import threading

import httpx
import pytest

from signoff import Secret
from tests.marks import sqlite_only
from tests.server.api.calling import Api, meanwhile, problem, until, waiters
from tests.support import EMAIL, REFUND, activate, approve


def test_a_long_poll_ends_when_the_last_vote_comes_and_runs_the_call(gate, bot, shop):
    action = bot.call("refund", REFUND, key="k")
    waiting = meanwhile(lambda: bot.get(f"/actions/{action['id']}", wait=60))
    until(lambda: waiters(gate))
    approve(gate, gate.action(action["id"]))
    assert waiting.result(60)["state"] == "succeeded"
    assert len(shop.effects) == 1


def test_a_caller_that_dropped_attaches_again_hours_later_and_gets_one_result(open_gate, gate, bot, shop, clock):
    activate(open_gate(), {"tiers": {"L2": {"decide_within": "4h"}}})
    action = bot.call("email", EMAIL, key="k")
    with pytest.raises(httpx.ReadTimeout):
        bot.http.get(f"/v1/actions/{action['id']}?wait=600", timeout=0.2)
    until(lambda: not waiters(gate))
    clock.advance("3h")
    approve(gate, gate.action(action["id"]))
    again = [bot.call("email", EMAIL, key="k"), bot.get(f"/actions/{action['id']}", wait=1)]
    assert [(each["id"], each["result"]) for each in again] == [(action["id"], "sent")] * 2
    assert len(shop.effects) == 1


@sqlite_only
def test_waiters_hold_no_thread(gate, served, bot):
    action, before = bot.call("email", EMAIL), threading.active_count()
    request = f"GET /v1/actions/{action['id']}?wait=60 HTTP/1.1\r\nHost: here\r\n"
    request += f"Authorization: {bot.http.headers['authorization']}\r\n\r\n"
    connections = [socket.create_connection(("127.0.0.1", httpx.URL(served.url).port)) for _ in range(100)]
    for connection in connections:
        connection.sendall(request.encode())
    until(lambda: waiters(gate) == 100)
    assert threading.active_count() - before < 40
    gate.reject(action["id"], by="bob", reason="No")
    for connection in connections:
        with connection:
            assert connection.recv(15) == b"HTTP/1.1 200 OK"


def test_after_a_restart_an_old_request_is_decided_and_a_latecomer_is_told_why_not(gate, serve, shop, clock):
    first = serve(gate)
    bot = Api(first.bearer(agent="bot"))
    decided, cancelled, expired = (bot.call("email", EMAIL, task=name) for name in "abc")
    waiting = meanwhile(lambda: bot.http.get(f"/v1/actions/{decided['id']}?wait=600"))
    until(lambda: waiters(gate))
    closing = meanwhile(first.stop)
    assert waiting.result(60).headers["Signoff-Wait-Over"] == "false"
    closing.result(60)

    second = serve(gate)
    bob = Api(second.bearer(person="bob"))
    approve(gate, gate.action(decided["id"]), "alice")
    gate.task("b").cancel("Not needed")
    with problem(409, "already_decided", "approved by alice"):
        bob.approve(decided)
    with problem(409, "cancelled", "Not needed"):
        bob.approve(cancelled)
    clock.advance("31m")
    with problem(409, "expired"):
        bob.approve(expired)


@sqlite_only
def test_a_vote_on_an_older_revision_is_refused(api, bot):
    old, bob = bot.call("email", EMAIL), api(person="bob")
    new = bob.post(f"/actions/{old['id']}/edit", args={**EMAIL, "to": "wang@example.com"})
    with problem(409, "plan_changed"):
        bob.approve(old)
    with problem(409, "plan_changed"):
        bob.approve({"id": new["id"], "plan_hash": old["plan_hash"]})


def test_pages_hold_each_action_once(bot):
    made = [bot.call("tag", {"order_id": "A1", "label": str(n)})["id"] for n in range(7)]
    assert [each["id"] for each in bot.all("/actions", limit=3)] == made[::-1]


def test_a_tasks_stream_goes_on_exactly_from_its_last_id(gate, bot):
    action = bot.call("email", EMAIL)
    first, last_id = bot.events("/tasks/ticket-1/stream")
    assert [event["kind"] for event in first] == ["action.proposed", "action.awaiting_approval"]
    approve(gate, gate.action(action["id"]))
    later, _ = bot.events("/tasks/ticket-1/stream", {"Last-Event-ID": last_id})
    assert [event["kind"] for event in later] == ["vote.approve", "action.approved"]


def test_the_tenants_stream_tells_what_happens_as_it_happens_and_only_there(gate, bot, shop):
    with bot.http.stream("GET", "/v1/events") as stream:
        lines = stream.iter_lines()
        next(lines)
        gate.task("theirs", actor="eve", tenant="other").call("email", EMAIL)
        gate.task("ours", actor="alice").call("email", EMAIL)
        assert '"task_id":"ours"' in next(line for line in lines if line.startswith("data:"))


@sqlite_only
def test_a_secret_is_in_no_answer_and_no_log(gate, api, bot, caplog):
    @gate.tool(effects="external")
    def sign_up(name: str, password: Secret[str]) -> str:
        raise ValueError(f"{password} is too weak")

    action = bot.call("sign_up", {"name": "li", "password": "hunter2-hunter2"})
    api(person="bob").approve(action)
    answers = [action, bot.get(f"/actions/{action['id']}", wait=1), bot.get(f"/actions/{action['id']}/card")]
    answers += [bot.events("/tasks/ticket-1/stream"), api(person="olga").get("/recovery")]
    answers.append(bot.call("sign_up", {"name": "li", "pasword": "hunter2-hunter2"}))
    answers.append(bot.http.post("/v1/tasks/t/calls", json={"tool": ["hunter2-hunter2"], "args": {}}).text)
    assert "too weak" in str(answers)
    assert "hunter2" not in str(answers) + caplog.text


@sqlite_only
def test_the_card_spells_out_hidden_characters_and_the_tool_gets_the_original(api, bot, shop):
    action = bot.call("email", {"to": "li\u202e@example.com", "body": "你好"})
    card = str(bot.get(f"/actions/{action['id']}/card"))
    assert "li⟨U+202E⟩@" in card and "你好" in card and "hidden characters" in card
    api(person="bob").approve(action)
    bot.get(f"/actions/{action['id']}", wait=1)
    assert shop.effects == [("email", "li\u202e@example.com", "你好")]
