"""Short ways to call the API and to say what it should answer."""

import json
import threading
import time
from concurrent.futures import Future

from tests.support import chain


class Api:
    def __init__(self, http):
        self.http = http

    def get(self, path, **params):
        return ok(self.http.get(f"/v1{path}", params=params))

    def post(self, path, **body):
        return ok(self.http.post(f"/v1{path}", json=body))

    def call(self, tool, args, task="ticket-1", **more):
        return self.post(f"/tasks/{task}/calls", tool=tool, args=args, **{"actor": "alice", **more})

    def approve(self, action, **more):
        return self.post(f"/actions/{action['id']}/approve", plan_hash=action["plan_hash"], **more)

    def all(self, path, **params):
        """Every item of a list, page after page."""
        page = self.get(path, **params)
        return page["items"] + (self.all(path, **params | {"cursor": page["next"]}) if page["next"] else [])

    def events(self, path, headers=None, **params):
        """What a stream has to give now, and the id from which it would go on."""
        answer = self.http.get(f"/v1{path}", params={"lasting": 0, **params}, headers=headers)
        assert answer.headers["content-type"] == "text/event-stream", answer.text
        lines = answer.text.split("\n")
        last_id = [line[4:] for line in lines if line.startswith("id: ")][-1]
        return [json.loads(line[6:]) for line in lines if line.startswith("data: ")], last_id


class Problem(Exception):
    pass


def ok(answer):
    if answer.is_success:
        return answer.json() if answer.content else None
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == answer.status_code
    raise Problem(answer.json())


class problem:
    """`with problem(403, "forbidden", "some words"):`"""

    def __init__(self, status, code, words=""):
        self._expected, self._words = (status, code), words

    def __enter__(self):
        return self

    def __exit__(self, kind, error, _):
        assert kind, f"It was accepted, where {self._expected} was expected."
        if kind is Problem:
            (self.body,) = error.args
            assert (self.body["status"], self.body["code"]) == self._expected, self.body
            assert self._words in self.body["detail"]
        return kind is Problem


def refusals(gate, task_id="ticket-1"):
    """Who was turned away, as the audit has it."""
    return [event.who for event in chain(gate, task_id) if event.kind == "refused"]


def meanwhile(work):
    future = Future()

    def run():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def until(holds):
    give_up = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < give_up
        time.sleep(0.01)


def waiters(gate):
    return sum(map(len, list(gate._core.db.wakeups._waiters.values())))
