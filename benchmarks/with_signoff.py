"""Signoff with its default settings."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

from benchmarks.workload import effects, new_call, tool
from signoff import Gate


@contextmanager
def opened(db, labels="external", send=tool, **options):
    """A gate with one tool, and a function that calls it in a new task."""
    with Gate(db, **options) as gate:
        gate.people.add("bob", roles={"approver"})

        @gate.tool(effects=labels, name="email")
        def email(to: str, body: str) -> str:
            """Send an email."""
            return send()

        def call():
            task, args = new_call()
            return gate.task(task, actor="alice").call("email", args, key="step-1")

        yield gate, call


def approve_and_run(gate, action):
    assert action.state == "awaiting_approval"
    gate.approve(action.id, by="bob", plan_hash=action.plan_hash)
    return action.wait(timeout=0).result


@contextmanager
def approved(db):
    with opened(db) as (gate, call):
        yield lambda: approve_and_run(gate, call())


@contextmanager
def read(db):
    with opened(db, "read") as (_, call):
        yield lambda: call().result


@contextmanager
def hosted_read(db):
    """What the framework adapters and the MCP proxy do, without a framework."""
    from signoff.integrations import host
    from signoff.model.hosting import Declaration
    from signoff.runtime.io import BLOCKING, run
    from signoff.tools.runner import Ran, returned

    text = {"type": "string"}
    declared = Declaration({"type": "object", "properties": {"to": text, "body": text}}, "Find an email.", ["read"])

    async def invoke(args, order):
        return Ran(value := tool(), returned(value))

    def call():
        task, args = new_call()
        step = host.Step(gate.task(task, actor="alice"), "find", args, declared, "step-1")
        return run(host.perform(BLOCKING, step, invoke))[0].result

    with Gate(db) as gate:
        yield call


@contextmanager
def waiting(db):
    with opened(db) as (_, call), ThreadPoolExecutor(1) as thread:
        waits = {}

        def propose():
            action = call()
            waits[action.id] = thread.submit(action.wait, 60)
            return action.id, action.plan_hash

        def effect(ticket):
            assert waits.pop(ticket[0]).result().result == "sent"
            return effects[-1]

        yield SimpleNamespace(propose=propose, effect=effect)


@contextmanager
def working(db):
    ran = threading.Semaphore(0)

    def send():
        result = tool()
        ran.release()
        return result

    def effect(_):
        assert ran.acquire(timeout=60)
        return effects[-1]

    with opened(db, send=send) as (gate, call), gate.worker():
        yield SimpleNamespace(propose=lambda: ((action := call()).id, action.plan_hash), effect=effect)


@contextmanager
def voting(db):
    with Gate(db) as gate:
        yield lambda ticket: gate.approve(ticket[0], by="bob", plan_hash=ticket[1])
