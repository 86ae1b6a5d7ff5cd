"""A call that comes after another: by `after=`, or as a later write of a model's turn."""

import pytest
from pydantic import SecretStr

from signoff import NoEffect
from signoff.audit.protocol import Replay
from signoff.engine.execution import propose
from signoff.model import bounds
from signoff.model.calls import Call
from signoff.model.hosting import Place
from signoff.runtime.io import BLOCKING, run
from signoff.views.cards.card import card
from tests.marks import sqlite_only
from tests.support import activate, approve, chain, refused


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


def comes_after(action):
    return "\n".join(str(line.text) for row in card(action).plan if row.name == "after" for line in row.lines)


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


def test_the_card_says_what_it_comes_after_and_how_that_stands(gate, task, release):
    first = task.call("migrate", {"n": 7})
    second = task.call("deploy", {}, after=first)
    assert "Waiting for approval" in comes_after(second) and "Otherwise it is cancelled" in comes_after(second)
    assert first.id in second.message and second._plan.head["after"]["id"] == first.id
    approve(gate, first).wait(0)
    assert "Done" in comes_after(gate.action(second.id))


@sqlite_only
@pytest.mark.parametrize("end", ["succeeded", "failed", "rejected", "denied", "expired", "revoked", "superseded"])
def test_after_an_action_that_has_ended(gate, task, release, clock, end):
    if end == "failed":
        release.errors["migrate"] = NoEffect("locked")
    first = task.call("migrate", {"n": "one"} if end == "denied" else {})
    if end in ("succeeded", "failed"):
        approve(gate, first).wait(0)
    elif end == "rejected":
        gate.reject(first.id, by="bob", reason="Not now")
    elif end == "revoked":
        gate.revoke(approve(gate, first).id, by="bob", reason="Not now")
    elif end == "superseded":
        approve(gate, gate.edit(first.id, by="bob", args={"n": 2})).wait(0)
    elif end == "expired":
        clock.advance("30d")
    later = task.call("tag", {}, after=first).wait(0)
    if end in ("succeeded", "superseded"):
        assert later.state == "succeeded"
    else:
        assert (later.state, later.code, "tag" in release.ran) == ("cancelled", "earlier_step", False)
        assert f"migrate ({first.id}), which did not succeed: {end}" in later.message


def test_an_id_that_is_not_of_this_task_is_denied_like_an_unknown_one(gate, task, release):
    others = [gate.task("other", "alice"), gate.task("ticket-1", "alice", tenant="acme")]
    for id in ["act_nothing", *(other.call("status", {}).id for other in others)]:
        denied = task.call("tag", {}, after=id, key="tag")
        assert (denied.state, denied.code, denied.earlier) == ("denied", "invalid_after", ())
        assert f"after {id}, but this task has no such action" in denied.message
    for bad in ("", 7, ["act_1"], "a\0"):
        with refused("invalid_name"):
            task.call("tag", {}, after=bad)
    assert "tag" not in release.ran and task.call("tag", {}, key="tag").state == "succeeded"


@sqlite_only
def test_a_key_keeps_what_its_call_comes_after_so_there_is_no_cycle(gate, task, release):
    first = task.call("migrate", {}, key="first")
    second = task.call("tag", {}, key="second", after=first)
    for later in (first, second):
        with refused("invalid_after", "cycle"):
            task.call("migrate", {}, key="first", after=later)
    with refused("key_conflict"):
        task.call("tag", {}, key="second", after=task.call("deploy", {}))
    assert task.call("tag", {}, key="second", after=first).id == second.id
    assert task.call("migrate", {}, after=second).id != first.id


@sqlite_only
def test_a_chain_has_a_limit_and_ends_in_one_commit(gate, task, release):
    chain = [task.call("migrate", {})]
    while len(chain) <= bounds.CHAIN_LENGTH:
        chain.append(task.call("tag", {"n": len(chain)}, after=chain[-1]))
    assert [each.code for each in chain[-2:]] == ["waits_for_earlier", "invalid_after"]
    gate.reject(chain[0].id, by="bob", reason="Not now")
    assert standing(gate, chain[-2]) == ("cancelled", "earlier_step")


def test_edits_of_either_call_keep_the_order(gate, task, release):
    first = task.call("migrate", {})
    second = task.call("deploy", {}, after=first)
    approve(gate, gate.edit(second.id, by="bob", args={"n": 2}))
    edited = gate.edit(first.id, by="bob", args={"n": 1})
    assert (second.wait(0).code, second.wait(0).after) == ("waits_for_earlier", edited.id)
    approve(gate, edited)
    assert (second.wait(0).state, release.ran) == ("succeeded", ["migrate 1", "deploy 2"])


@sqlite_only
def test_its_time_to_execute_starts_when_its_turn_comes(gate, task, release, clock):
    first = task.call("migrate", {})
    soon, late = (task.call("tag", {"n": n}, after=first) for n in (1, 2))
    clock.advance((first.expires_at - first.created_at) * 0.9)
    approve(gate, first).wait(0)
    assert soon.wait(0).state == "succeeded"
    clock.advance(late._plan.terms.execute_within)
    assert late.wait(0).state == "expired"


def test_an_unknown_outcome_holds_it_until_that_is_settled(gate, task, release):
    release.errors["migrate"] = TimeoutError()
    first = task.call("migrate", {})
    second = task.call("tag", {}, after=first)
    approve(gate, first)
    gate.tick()
    assert (second.wait(0).code, release.ran) == ("waits_for_earlier", [])
    gate.resolve(first.id, outcome="succeeded", by="olga", evidence="The new column is there")
    assert second.wait(0).state == "succeeded"


@sqlite_only
def test_a_retry_follows_the_retry_of_the_earlier_call(gate, task, release):
    release.errors["migrate"] = NoEffect("locked")
    first = task.call("migrate", {})
    second = task.call("tag", {}, after=first)
    approve(gate, first).wait(0)
    release.errors.clear()
    first, second = task.retry(first.id), task.retry(second.id)
    assert (second.code, second.after) == ("waits_for_earlier", first.id)
    approve(gate, first)
    assert (second.wait(0).state, release.ran) == ("succeeded", ["migrate", "tag"])


def test_a_takeover_cancels_each_once(gate, task, release):
    second = task.call("tag", {}, after=task.call("migrate", {}))
    task.take_over(by="olga")
    assert standing(gate, second) == ("cancelled", "human_in_control")


def in_turn(gate, task, number, tool, steps=None, args=None):
    call = Call(task._ref, tool, args or {}, key=str(number), place=Place("turn-1", number))
    flow = propose.sequence(gate._core, BLOCKING, call, steps) if steps else propose.propose(gate._core, BLOCKING, call)
    return gate.action(run(flow).row.id)


@pytest.mark.parametrize("fails", [False, True])
def test_a_sequence_is_one_write_of_its_turn(gate, task, release, fails):
    release.errors = {"migrate": NoEffect("locked")} if fails else {}
    first = in_turn(gate, task, 0, "migrate")
    job = in_turn(gate, task, 1, "sequence", [("tag", {"n": 1}), ("tag", {"n": 2})])
    last = in_turn(gate, task, 2, "tag")
    gate.tick()
    assert (job.code, release.ran) == ("waits_for_earlier", [])
    approve(gate, first)
    gate.tick()
    if fails:
        again = gate.inbox("bob")
        assert ([each.previous_id for each in again], release.ran) == ([job.id, last.id], [])
        assert "did not succeed: failed" in again[0].warnings[0] and "locked" in comes_after(again[0])
        for each in again[::-1]:
            approve(gate, each)
        gate.tick()
    assert release.ran == ["migrate", "tag 1", "tag 2", "tag"][fails:]


@sqlite_only
def test_a_grant_does_not_cover_a_write_whose_earlier_one_failed(gate, task, release):
    activate(gate, {"grants": [{"name": "Deploys", "tools": ["deploy"]}]})
    task.grant("deploy", by="bob", when="true", lasting="1h", uses=5)
    first, granted = in_turn(gate, task, 0, "migrate"), in_turn(gate, task, 1, "deploy")
    assert granted.code == "waits_for_earlier"
    gate.reject(first.id, by="bob", reason="Not now")
    assert granted.wait(0).state == "awaiting_approval"
    assert (in_turn(gate, task, 2, "deploy").state, release.ran) == ("awaiting_approval", [])


@sqlite_only
def test_a_write_that_is_asked_again_keeps_its_secret_and_its_time_to_decide(gate, task, release, clock):
    got = []

    @gate.tool(effects="external")
    def log_in(password: SecretStr) -> None:
        got.append(password.get_secret_value())

    first = in_turn(gate, task, 0, "migrate")
    later = in_turn(gate, task, 1, "log_in", args={"password": "hunter2-hunter2"})
    clock.advance("5m")
    gate.reject(first.id, by="bob", reason="Not now")
    again = later.wait(0)
    assert again.expires_at == later.expires_at and "hunter2" not in again._plan.text
    assert (approve(gate, again).wait(0).state, got) == ("succeeded", ["hunter2-hunter2"])


@sqlite_only
def test_a_turn_that_nobody_answers_expires_without_a_worker(gate, task, release, clock):
    writes = [in_turn(gate, task, number, tool) for number, tool in enumerate(["migrate", "deploy"])]
    clock.advance(writes[0].expires_at - writes[0].created_at)
    assert (writes[1].wait(0).state, release.ran) == ("expired", [])


@sqlite_only
def test_in_observe_mode_a_failure_stops_no_later_write(gate, task, release):
    activate(gate, {"observe": ["migrate", "tag"]})
    release.errors["migrate"] = NoEffect("locked")
    assert [in_turn(gate, task, *each).state for each in enumerate(["migrate", "tag"])] == ["failed", "succeeded"]


@sqlite_only
def test_a_new_message_withdraws_an_approved_write_with_the_undecided_one_before_it(gate, task, release):
    writes = [in_turn(gate, task, *each) for each in enumerate(["migrate", "tag"])]
    assert [each.id for each in task.withdraw(approved=False)] == [each.id for each in writes]
