"""`after=`: a call runs only once another has succeeded."""

import pytest

from signoff import NoEffect
from signoff.audit.protocol import Replay
from tests.support import approve, chain


class Release:
    """`migrate` and `deploy` need an approval, `tag` does not, and `status` only reads."""

    def __init__(self, gate):
        self.ran, self.errors = [], {}
        for name, effect in [("migrate", "irreversible"), ("deploy", "external"), ("tag", "reversible")]:
            gate.tool(name=name, effects={effect})(self._tool(name))
        gate.tool(name="status", effects={"read"})(self._tool("status"))

    def _tool(self, name):
        def tool(n: int = 0) -> str:
            if name in self.errors:
                raise self.errors[name]
            self.ran.append(f"{name} {n}" if n else name)
            return "ok"

        return tool


@pytest.fixture
def release(gate):
    yield Release(gate)
    replay(gate)


def replay(gate):
    """The audit chain shows no breach of the protocol."""
    protocol = Replay()
    for event in chain(gate):
        protocol.step(event, gate.action(event.action_id)._plan if event.kind == "action.proposed" else None)


def standing(gate, action):
    action = gate.action(action.id)
    return action.state, action.code


def test_it_runs_only_once_the_earlier_one_has_succeeded(gate, task, release):
    first = task.call("migrate", {})
    second = task.call("tag", {}, after=first.id)
    third = task.call("status", {}, after=second)
    assert (second.state, second.code, second.after) == ("approved", "waits_for_earlier", first.id)
    gate.tick()
    assert (third.wait(0).state, release.ran) == ("approved", [])
    approve(gate, first, "bob")
    gate.tick()
    assert release.ran == ["migrate", "tag", "status"]


def test_waiting_for_the_last_runs_them_all(gate, task, release):
    first = task.call("migrate", {})
    last = task.call("deploy", {}, after=task.call("tag", {}, after=first))
    approve(gate, last, "bob")
    approve(gate, first, "bob")
    assert (last.wait(0).state, release.ran) == ("succeeded", ["migrate", "tag", "deploy"])


def test_a_failure_cancels_all_that_follow(gate, task, release):
    release.errors["migrate"] = NoEffect("locked")
    first = task.call("migrate", {})
    second = task.call("deploy", {}, after=first)
    third = task.call("tag", {}, after=second)
    approve(gate, first, "bob")
    first.wait(0)
    assert {(each.state, each.code) for each in map(gate.action, (second.id, third.id))} == {
        ("cancelled", "earlier_step")
    }
    assert release.ran == []
