"""Signoff as it comes, through its public API. Each context yields a function that does one cycle."""

from contextlib import contextmanager

from benchmarks.workload import new_call
from signoff import Gate


@contextmanager
def _gate(db, effects, tool):
    with Gate(db) as gate:
        gate.people.add("bob", roles={"approver"})

        @gate.tool(effects=effects, name="email")
        def email(to: str, body: str) -> str:
            """Send an email."""
            return tool()

        def call():
            task, args = new_call()
            return gate.task(task, actor="alice").call("email", args, key="step-1")

        yield gate, call


@contextmanager
def approved(db, tool):
    with _gate(db, {"external"}, tool) as (gate, call):

        def cycle():
            action = call()
            assert action.state == "awaiting_approval"
            gate.approve(action.id, by="bob", plan_hash=action.plan_hash)
            return action.wait(timeout=0).result

        yield cycle


@contextmanager
def read(db, tool):
    with _gate(db, {"read"}, tool) as (_, call):
        yield lambda: call().result
