"""Erasure and retention take the words out, and leave the proof and the keys."""

from functools import partial

import pytest

from signoff import Secret
from signoff.engine.maintenance import erase, export, key_rotation
from signoff.engine.queries import explain
from signoff.model.hosting import Outcome
from signoff.store.tables import metadata
from tests.audit.exports import check, exported
from tests.bank import ONE, Bank, lost, send
from tests.integrations.test_hosted import Host
from tests.server.api.calling import until
from tests.support import EMAIL, REFUND, activate, approve, chain, refused, sql

NAME = "Zhang-Wei-1987"
DAY = 86400


def stored(gate):
    return repr([list(map(tuple, sql(gate, f"SELECT * FROM {table}"))) for table in metadata.tables])


def erase_task(gate, id="ticket-1"):
    return erase.erase_task(gate._core, "default", id, "Request 17.", "olga")


def test_erasing_a_task_leaves_no_word_of_it_and_a_chain_that_verifies(gate, shop):
    task, args = gate.task("ticket-1", actor="alice", goal=f"Help {NAME}"), {"to": NAME, "body": f"Dear {NAME}"}
    task.checkpoint({"customer": NAME})
    task.call("tag", {"order_id": "A1", "label": NAME})
    task.call("tag", {"order_id": NAME, NAME: 1})
    gate.answer(task.ask(f"Is it {NAME}?", options=[NAME, "no"]).id, by="alice", answer=NAME)
    gate.reject(task.call("email", args | {"body": NAME}).id, by="bob", reason=f"{NAME} asked for no mail.")
    sent = task.call("email", args, key="mail", note=f"{NAME} is waiting")
    gate.answer(gate.request_evidence(sent.id, by="bob", text=f"Who is {NAME}?").id, by="alice", answer=NAME)
    assert approve(gate, sent).wait(timeout=0).state == "succeeded"
    task.escalate(f"{NAME} is angry", to="supervisor")
    task.take_over(by="olga").note(f"Rang {NAME}.")
    task.cancel(f"{NAME} left.")
    before = exported(gate)

    assert erase_task(gate) == 4
    gate.tick()
    assert NAME not in stored(gate)
    assert (chain(gate)[-1].kind, chain(gate)[-1].who) == ("erased.task", "person:olga")
    assert check(gate, exported(gate)).erased == len(chain(gate)) - 1
    check(gate, before, on_seal=partial(export.check_live, gate._core))
    story = explain.tell(gate._core, sent.id, None)
    assert (story.data["approvers"], story.data["action_hash"], story.as_seen) == (["bob"], sent.plan_hash, None)
    again = task.call("email", args, key="mail")
    assert (again.id, again.state, len(shop.effects)) == (sent.id, "succeeded", 2)


def test_a_task_is_not_erased_while_it_is_open_or_an_outcome_is_in_doubt(gate, task, shop):
    task.call("tag", {"order_id": "A1"})
    with refused("not_settled", "still open"):
        erase_task(gate)
    shop.fail_after.append(lost())
    doubtful = approve(gate, task.call("refund", REFUND)).wait(timeout=0)
    task.cancel("Stop.")
    with refused("not_settled", doubtful.id):
        erase_task(gate)
    assert gate.action(doubtful.id).args == REFUND


def test_child_tasks_are_erased_with_their_parent_or_not_at_all(gate, task, shop):
    task.call("tag", {"order_id": "A1", "label": NAME})
    grandchild = task.child("mail").child("refund")
    grandchild.checkpoint({"customer": NAME})
    shop.fail_after.append(lost())
    doubtful = approve(gate, grandchild.call("refund", REFUND, note=NAME)).wait(timeout=0)
    task.cancel("Stop.")
    with refused("not_settled", doubtful.id):
        erase_task(gate)
    assert chain(gate)[-1].kind != "erased.task"

    gate.resolve(doubtful.id, by="olga", outcome="succeeded", evidence="Seen in the ledger.")
    assert erase_task(gate) == 2
    gate.tick()
    assert NAME not in stored(gate)
    check(gate, exported(gate))


@pytest.fixture
def keeping(open_gate):
    return lambda **retention: activate(open_gate(), {"retention": retention})


def test_retention_goes_by_tier_and_a_pruned_key_cannot_run_again(gate, task, shop, clock, keeping):
    keeping(L1="1d", L2="30d")
    tag = task.call("tag", {"order_id": "A1", "label": NAME}, key="tag")
    mail = approve(gate, task.call("email", EMAIL, key="mail")).wait(timeout=0)
    refund = approve(gate, task.call("refund", REFUND)).wait(timeout=0)
    assert erase.prune(gate._core) == 0
    clock.advance(2 * DAY)
    with gate.worker():
        until(lambda: chain(gate)[-1].kind == "erased.action")
    assert NAME not in stored(gate)
    assert gate.action(mail.id).args == EMAIL
    clock.advance(365 * DAY)
    assert (erase.prune(gate._core), erase.prune(gate._core)) == (1, 0)
    assert gate.action(refund.id).args == REFUND
    assert task.call("tag", {"order_id": "A1", "label": NAME}, key="tag").id == tag.id
    assert task.call("email", EMAIL, key="mail").state == "succeeded"
    with refused("key_conflict"):
        task.call("email", EMAIL | {"body": "Other"}, key="mail")
    assert len(shop.effects) == 3
    assert check(gate, exported(gate)).executions == 3


def test_retention_spares_what_is_unsettled_or_can_still_be_undone(gate, task, clock, keeping):
    keeping(L3="1h")
    bank = Bank().behind(gate, reconciles=False, undo_within="2d")
    done = send(gate, task)
    bank.after["b"] = [lost()]
    doubtful = send(gate, task, ONE | {"accounts": ["b"]}, key="step-2")
    clock.advance(DAY)
    assert erase.prune(gate._core) == 0
    clock.advance(2 * DAY)
    assert erase.prune(gate._core) == 1
    assert gate.action(doubtful.id).args["accounts"] == ["b"]
    with refused("erased"):
        gate.compensate(done.id, by="olga")


def test_after_a_rotation_old_secrets_seals_and_keys_still_work(gate, task, open_gate):
    got = []

    def connect(password: Secret[str]) -> None:
        got.append(password)

    gate.tool(connect, effects={"external"})
    waiting, old_key, old_export = task.call("connect", {"password": NAME}, key="k"), gate.public_key, exported(gate)
    new_key = key_rotation.rotate(open_gate()._core, "olga")

    later = open_gate()
    later.tool(connect, effects={"external"})
    assert later.public_key == new_key != old_key
    assert later._core.keys.public_keys == [new_key, old_key]
    assert later.task("ticket-1").call("connect", {"password": NAME}, key="k").id == waiting.id
    assert approve(later, waiting).wait(timeout=0).state == "succeeded"
    check(gate, old_export)
    check(later, exported(later))
    # The first gate has not been restarted, and still opens what the new key sealed.
    fresh = later.task("ticket-2", actor="alice").call("connect", {"password": "other"})
    assert approve(gate, fresh).wait(timeout=0).state == "succeeded"
    assert got == [NAME, "other"]


@pytest.mark.parametrize("ending", ["rejected", "errored"])
def test_erasure_reaches_a_warning_in_another_task_that_quotes_it(gate, ending):
    agent = Host(gate)
    agent.outcome = Outcome("error", detail=f'No "{NAME}" 在这里')
    if ending == "rejected":
        gate.reject(agent.call().id, by="bob", reason=f'Not to "{NAME}" 在这里')
    else:
        approve(gate, agent.call())
        agent.call()
    agent.task.close()
    agent.task = gate.task("ticket-2", actor="alice")
    twin = agent.call()
    assert NAME in twin.warnings[0]
    erase_task(gate)
    assert "erased" in gate.action(twin.id).warnings[0]
    assert NAME not in stored(gate)
