"""A real server behind a proxy that loses what the test tells it to."""

import asyncio
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.marks import sqlite_only
from tests.support import EMAIL, approve, refused

pytestmark = sqlite_only

TAG = {"order_id": "A1"}


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        """`drop`, `hold` and 502 come after the server has acted; any other status, in its place."""
        proxy = self.server
        fault = proxy.faults.pop(0) if proxy.faults else None
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, content = fault, {"Location": "/elsewhere"}, b"<html>"
        if fault in (None, "drop", "hold", 502):
            answer = proxy.upstream.request(self.command, self.path, content=body, headers=dict(self.headers))
            if fault is None:
                status, headers, content = answer.status_code, answer.headers, answer.content
        if fault == "hold":
            proxy.held.set()
            self.rfile.read()
        if fault in ("drop", "hold"):
            return
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = relay


@pytest.fixture
def proxy(served):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.faults, proxy.held, proxy.upstream = [], threading.Event(), served.http()
        proxy.url = f"http://127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        yield proxy
        proxy.shutdown()


def test_a_step_whose_answer_is_lost_is_made_once(gate, shop, proxy, connect):
    task = connect(proxy.url, agent="bot").task("ticket-1", "alice")

    def despite_faults(step, *args):
        proxy.faults += ["drop", 429, 502]
        answer = step(*args)
        assert not proxy.faults
        return answer

    assert despite_faults(task.call, "tag", TAG).state == "succeeded"
    pending = approve(gate, despite_faults(task.call, "email", EMAIL))
    assert despite_faults(lambda: asyncio.run(task.call_async("email", EMAIL))).id == pending.id
    gate.answer(despite_faults(task.ask, "When?").id, by="alice", answer="Now")
    assert despite_faults(task.ask, "When?").answer == "Now"
    assert (len(shop.effects), len(gate.actions()), len(gate.questions(task="ticket-1"))) == (2, 2, 1)
    assert (despite_faults(task.sequence, [("tag", TAG), ("tag", TAG)]).state, len(shop.effects)) == ("succeeded", 4)


def test_a_keyless_call_made_again_after_giving_up_is_still_the_same_call(gate, shop, proxy, connect):
    task = connect(proxy.url, reconnect_for=0, agent="bot").task("ticket-1", "alice")
    proxy.faults.append("drop")
    with refused("server_unreachable", "may have taken effect"):
        task.call("tag", TAG)
    assert (task.call("tag", TAG, note="Again").state, len(shop.effects)) == ("succeeded", 1)
    assert (task.call("tag", TAG).state, len(shop.effects)) == ("succeeded", 2)


def test_a_keyless_call_made_again_after_a_cancellation_is_still_the_same_call(shop, proxy, connect):
    task = connect(proxy.url, agent="bot").task("ticket-1", "alice")

    async def agent():
        proxy.faults.append("hold")
        calling = asyncio.create_task(task.call_async("tag", TAG))
        await asyncio.to_thread(proxy.held.wait, 60)
        calling.cancel()
        await asyncio.wait([calling])
        return await task.call_async("tag", TAG)

    assert (asyncio.run(agent()).state, len(shop.effects)) == ("succeeded", 1)


def test_a_vote_is_resent_and_a_note_is_not(gate, shop, task, proxy, connect):
    action = task.call("email", EMAIL)
    bob = connect(proxy.url, person="bob")
    proxy.faults.append("drop")
    assert len(bob.approve(action.id, plan_hash=action.plan_hash).votes) == 1
    lease = connect(proxy.url, person="olga").task("ticket-1").take_over(by="olga")
    proxy.faults += [429, "drop"]
    with refused("answer_lost"):
        lease.note("Phoned")
    assert lease.hand_back().outside == ("Phoned",)


def test_a_wait_outlasts_an_outage_that_a_call_would_not(gate, shop, proxy, connect):
    action = connect(proxy.url, reconnect_for=0, agent="bot").task("ticket-1", "alice").call("email", EMAIL)
    approve(gate, action)
    proxy.faults += [503, "drop"]
    assert (action.wait().state, len(shop.effects)) == ("succeeded", 1)


def test_what_is_no_signoff_server_is_named(proxy, connect):
    client = connect(proxy.url, reconnect_for=0, agent="bot")
    for status, code in (
        (200, "invalid_response"),
        (302, "invalid_response"),
        (413, "too_large"),
        (429, "rate_limited"),
    ):
        proxy.faults.append(status)
        with refused(code):
            client.schemas()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with refused("server_unreachable", "Nothing was changed"):
            connect(f"http://127.0.0.1:{deaf.getsockname()[1]}", reconnect_for=0.1, agent="bot").schemas()
