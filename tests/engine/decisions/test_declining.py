"""The actor's no: an answer that they can change, and that their agent cannot wear down."""

import pytest

from signoff import Client, SignoffError
from signoff.integrations.adapter import Adapter
from tests.audit.exports import check, exported
from tests.engine.decisions.test_actor_seat import asking
from tests.marks import sqlite_only
from tests.server.served import Served
from tests.support import EMAIL, JOB, REFUND, activate, approve, chain, refused, sql


@pytest.fixture(autouse=True)
def _audited(gate, shop):
    yield
    check(gate, exported(gate))


def decline(gate, action, reason=None):
    assert action.state == "awaiting_approval", action.message
    return gate.reject(action.id, by="alice", reason=reason)


def reconsider(gate, action, by="alice"):
    return gate.reconsider(action.id, by=by, plan_hash=action.plan_hash)


def to(number):
    return EMAIL | {"to": f"li{number}@example.com"}


def test_a_no_needs_no_reason_and_pauses_nothing(gate, task):
    for number, reason in enumerate((None, "", " \n", "It is li4@")):
        no = decline(gate, task.call("email", to(number)), reason)
        assert (no.state, no.code) == ("rejected", "declined")
    assert "alice said: It is li4@" in no.message
    assert gate.reject(no.id, by="alice").state == "rejected"
    action = task.call("email", to(4))
    assert gate.consequences(action.id, by="alice").reject is None
    with refused("reason_required"):
        gate.reject(action.id, by="bob")
    gate.reject(action.id, by="bob", reason="Not this one")
    assert task.state().control == "agent"


@sqlite_only
@pytest.mark.parametrize("approvers", [("supervisor",), ("actor", "supervisor")])
def test_she_can_say_no_to_what_staff_decide_and_change_that(gate, shop, task, approvers):
    activate(gate, asking(*approvers))
    action = task.call("refund", REFUND)
    if "actor" in approvers:
        approve(gate, action, "alice")
    decline(gate, approve(gate, action, "sue"))
    assert gate.inbox("bob") == []
    again = reconsider(gate, action)
    assert [vote.by for vote in again.votes] == ["alice"] * ("actor" in approvers)
    assert approve(gate, again, "sue", "bob").wait(0).state == "succeeded"
    assert len(shop.effects) == 1


@pytest.mark.parametrize("key", [None, "k"])
@pytest.mark.parametrize("steps", [False, True])
def test_a_changed_no_goes_ahead_once_and_the_identical_call_picks_it_up(gate, shop, task, key, steps):
    def call():
        return task.sequence([JOB[0], JOB[2]], key=key) if steps else task.call("email", EMAIL, key=key)

    no = decline(gate, call())
    assert call().state == "rejected"
    with refused("already_decided", "use `reconsider`"):
        approve(gate, no, "alice")
    with refused("not_declined"):
        reconsider(gate, no, by="bob")
    with refused("plan_changed"):
        gate.reconsider(no.id, by="alice", plan_hash="0")
    yes = reconsider(gate, no)
    assert f"taken it up again as {yes.id}" in gate.action(no.id).message
    assert (yes.state, yes.previous_id, yes.args) == ("approved", no.id, no.args)
    assert reconsider(gate, no).id == yes.id
    done = call()
    assert (done.id, done.state, len(shop.effects)) == (yes.id, "succeeded", 1 + steps)


@sqlite_only
@pytest.mark.parametrize("way", ["reconsider", "correct", "correct and tell"])
def test_a_framework_s_next_call_runs_what_she_has_taken_up_again(gate, task, way):
    adapter, sent = Adapter(gate, actor="alice"), []

    def send(to: str) -> None:
        sent.append(to)

    def call(turn, to="li"):
        return adapter.call(send, {"to": to}, conversation="chat", turn=turn, call_id="call_1")

    no = decline(gate, call(1).action)
    if way == "reconsider":
        yes = reconsider(gate, no)
    else:
        yes = approve(gate, gate.edit(no.id, by="alice", args={"to": "wu"}), "alice")
    assert gate.task(no.task_id, actor="alice").withdraw() == []
    wanted = "wu" if way == "correct and tell" else "li"
    assert [call(2, wanted).action.id, call(2, wanted).action.id, call(1).action.id] == [yes.id] * 3
    assert sent == ["li" if way == "reconsider" else "wu"]
    assert call(3, sent[0]).is_waiting


@sqlite_only
def test_the_agent_hears_the_result_if_a_worker_has_run_it_meanwhile(gate, shop, task):
    no = decline(gate, task.call("email", EMAIL))
    assert task.call("email", EMAIL).state == "rejected"
    reconsider(gate, no)
    gate.tick()
    assert [task.call("email", EMAIL).state for _ in range(2)] == ["succeeded", "awaiting_approval"]
    assert len(shop.effects) == 1


@sqlite_only
def test_a_changed_no_passes_no_check_that_a_new_call_would_fail(gate, shop, task, clock):
    activate(gate, asking("actor"))
    moved, staffs, repeated, old = (
        decline(gate, task.call(*call)) for call in [("refund", REFUND), *(("email", to(n)) for n in range(3))]
    )
    shop.versions["A1"] += 1
    assert approve(gate, reconsider(gate, moved)).wait(0).state == "stale"

    activate(gate, {"max_pending": 9})
    for no in (staffs, repeated):
        gate.lift_rejection(no.id, by="alice")
    gate.reject(task.call("email", to(0), key="0").id, by="bob", reason="Never")
    with refused("rejected_twin", "Never"):
        reconsider(gate, staffs)
    task.call("email", to(1), key="1")
    with refused("answer_stands", "asked for the same thing again"):
        reconsider(gate, repeated)

    lease = task.take_over(by="olga")
    with refused("human_in_control"):
        reconsider(gate, old)
    lease.hand_back()
    clock.advance("1h")
    with refused("answer_stands", "more than an hour"):
        reconsider(gate, old)
    assert shop.effects == []


def test_the_same_call_is_put_to_her_only_once_more_whatever_its_key_task_or_wrapping(gate, task, clock):
    task.heard("Mail Li")
    decline(gate, task.call("email", EMAIL, key="1"))
    assert task.call("email", EMAIL, key="2").code == "rejected_twin"
    other = gate.task("ticket-2", actor="ALICE")
    decline(gate, other.call("email", EMAIL, key="1"), "Private words")
    other = gate.task("ticket-4", actor="alice")
    for again in (task.call("email", EMAIL, key="2"), other.call("email", EMAIL), other.sequence([JOB[0], JOB[2]])):
        assert (again.state, again.code, "Private" in again.message) == ("denied", "rejected_twin", False)
    assert gate.task("ticket-3", actor="carol").call("email", EMAIL).state == "awaiting_approval"
    clock.advance("1h")
    assert other.call("email", EMAIL).state == "awaiting_approval"


@sqlite_only
def test_the_agents_word_that_she_has_spoken_earns_one_more_try(gate, task):
    decline(gate, task.call("email", EMAIL, key="1"))
    task.heard("Actually, yes")
    second = task.call("email", EMAIL, key="2")
    assert task.call("email", EMAIL, key="3").code == "rejected_twin"
    decline(gate, second)
    for number in range(3):
        fresh = gate.task(f"chat-{number}", actor="alice")
        fresh.heard(f"Yes {number}")
        assert fresh.call("email", EMAIL).code == "rejected_twin"
    assert reconsider(gate, second).wait(0).state == "succeeded"
    assert task.call("email", EMAIL, key="4").state == "awaiting_approval"


@sqlite_only
def test_letting_a_request_lapse_does_not_earn_tries_without_end(gate, task, clock):
    activate(gate, {"tiers": {"L2": {"decide_within": "1m"}}})
    decline(gate, task.call("email", EMAIL, key="first"))
    states = []
    for number in range(4):
        task.heard(f"Yes {number}")
        states.append((action := task.call("email", EMAIL, key=str(number))).state)
        clock.advance("1m")
        action.wait(0)
    assert states == ["awaiting_approval"] * 2 + ["denied"] * 2


@pytest.mark.parametrize("way", ["resume", "reconsider", "correct", "hour"])
@sqlite_only
def test_variants_stop_after_max_declines_until_she_says_otherwise(gate, task, clock, way):
    for number in range(6):
        chat = gate.task(f"chat-{number}", actor="alice")
        chat.heard("Try again")
        no = decline(gate, chat.call("email", to(number)))
    task.heard("Try again")
    assert task.call("email", to(6), key="k").code == "asked_enough"
    assert task.call("tag", {"order_id": "A1"}).state == "succeeded"
    task.resume(by="olga")
    assert task.call("email", to(6), key="k").code == "asked_enough"
    {
        "resume": lambda: task.resume(by="alice"),
        "reconsider": lambda: reconsider(gate, no),
        "correct": lambda: approve(gate, gate.edit(no.id, by="alice", args=to(9)), "alice"),
        "hour": lambda: clock.advance("1h"),
    }[way]()
    assert task.call("email", to(6), key="k").state == "awaiting_approval"


@sqlite_only
def test_variants_that_are_withdrawn_count_only_if_they_came_after_her_no(gate, task, clock):
    first, *_ = (task.call("email", to(number)) for number in range(8))
    clock.advance("1s")
    decline(gate, first)
    codes = []
    for number in range(10, 17):
        codes.append(task.call("email", to(number)).code)
        task.withdraw()
    assert codes == [None] * 5 + ["asked_enough"] * 2


@sqlite_only
def test_variants_that_wait_count_once_she_has_said_no_twice(gate, task):
    decline(gate, task.call("email", to(0)))
    decline(gate, task.call("email", to(1)))
    assert [task.call("email", to(n)).code for n in range(2, 8)] == [None] * 4 + ["asked_enough"] * 2


@sqlite_only
@pytest.mark.parametrize("declined", [False, True])
def test_a_correction_is_a_new_plan_and_the_model_gets_her_words(gate, shop, task, declined):
    action = task.call("email", EMAIL)
    if declined:
        decline(gate, action)
        assert task.call("email", EMAIL).state == "rejected"
    fixed = gate.edit(action.id, by="alice", args=to(1), reason="That is my work address")
    assert (fixed.state, fixed.votes, fixed.message.count("my work address")) == ("awaiting_approval", (), 1)
    approve(gate, fixed, "alice")
    done = task.call("email", EMAIL)
    assert (done.id, shop.effects) == (fixed.id, [("email", "li1@example.com", "Hello")])
    assert "alice wrote: That is my work address" in done.message
    assert "vote.remarked" in [event.kind for event in chain(gate)]


@sqlite_only
def test_she_cannot_correct_her_way_round_a_rejection_by_staff(gate, task):
    rejected = gate.reject(task.call("email", EMAIL).id, by="bob", reason="Never")
    with refused("already_decided"):
        gate.edit(rejected.id, by="alice", args=to(1))
    assert gate.edit(task.call("email", to(1)).id, by="alice", args=EMAIL).code == "rejected_twin"


class TestThroughAnApp:
    @pytest.fixture
    def app(self, gate):
        with Served(gate) as served, Client(served.url, gate.tokens.create(app="shop").secret) as client:
            yield client

    @sqlite_only
    def test_it_relays_every_answer_of_its_user_and_nobody_elses(self, gate, shop, task, app):
        activate(gate, asking("actor", "supervisor"))
        action = task.call("email", EMAIL)
        seen = {"plan_hash": action.plan_hash}
        steps = {"approve": seen, "reject": {}, "reconsider": seen, "revoke": {}, "lift_rejection": {}}
        for by in ("carol", "sue", "olga"):
            for name, given in (steps | {"edit": {"args": to(1)}, "narrow": {"without": ["a"]}}).items():
                with pytest.raises(SignoffError) as caught:
                    getattr(app, name)(action.id, by=by, **given)
                assert caught.value.code in ("forbidden", "not_found")
            with pytest.raises(SignoffError) as caught:
                app.task(task.id).resume(by=by)
            assert caught.value.code in ("forbidden", "not_found")

        assert app.approve(action.id, by="alice", **seen).confirmer is None
        assert app.revoke(action.id, by="alice").confirmer == "alice"
        assert app.reject(action.id, by="alice").state == "rejected"
        app.task(task.id).resume(by="alice")
        assert gate.action(action.id).code == "lifted"
        again = app.reconsider(action.id, by="alice", **seen)
        assert [each.id for each in gate.inbox("sue")] == [again.id]
        fixed = app.edit(again.id, by="alice", args=to(1), reason="Typo")
        assert gate.inbox("sue") == []
        app.approve(fixed.id, by="alice", plan_hash=fixed.plan_hash)
        assert approve(gate, fixed, "sue").wait(0).state == "succeeded"
        assert shop.effects == [("email", "li1@example.com", "Hello")]

    @sqlite_only
    def test_it_undoes_nothing_that_staff_did_whatever_its_users_roles(self, gate, task, app):
        gate.people.add("alice", {"operator", "supervisor"})
        activate(gate, asking("supervisor"))
        action = task.call("email", EMAIL)
        with pytest.raises(SignoffError) as caught:
            app.approve(action.id, by="alice", plan_hash=action.plan_hash)
        assert "add `actor` to `approvers`" in caught.value.message
        for number in range(3):
            rejected = gate.reject(task.call("email", to(number)).id, by="sue", reason="No")
        with refused("not_eligible"):
            app.lift_rejection(rejected.id, by="alice")
        with refused("forbidden"):
            app.task(task.id).resume(by="alice")

        # As a database from before her noes were answers holds it.
        sql(gate, "UPDATE signoff_events SET who = 'person:alice' WHERE kind = 'action.rejected'")
        app.task(task.id).resume(by="alice")
        sql(gate, "UPDATE signoff_events SET who = 'person:sue' WHERE kind = 'action.rejected'")
        assert task.state().control == "agent"
        task.take_over(by="olga")
        with refused("forbidden"):
            app.task(task.id).resume(by="alice")
