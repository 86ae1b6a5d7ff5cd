"""Checks on sequences and narrowing that only one kind of input reaches."""

from collections import Counter

from signoff import Applied, Preview, Stale, Target
from signoff.engine.guards import sequence_approval
from signoff.runtime.recent import Recent
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, activate, approve, refused, sql

pytestmark = sqlite_only

TAG, MAIL = ("tag", {"order_id": "A1"}), ("email", EMAIL)


def test_it_needs_the_seats_of_every_step_and_bars_whom_any_step_bars(gate, shop, task):
    rules = [
        {"name": "tags", "tools": ["tag"], "tier": "L2", "approvers": ["finance"]},
        {"name": "mail", "tools": ["email"], "approvers": ["approver"]},
    ]
    activate(gate, {"rules": rules})
    gate.people.add("fay", roles={"finance"})
    gate.people.add("alice", roles={"finance", "approver"})
    job = task.sequence([TAG, MAIL])
    assert approve(gate, job, "bob").wait(0).state == "awaiting_approval"
    assert approve(gate, job, "fay").wait(0).state == "succeeded"
    with refused("not_eligible"):
        approve(gate, task.sequence([TAG, ("refund", REFUND)]), "alice")


def test_a_step_is_stale_if_another_task_has_done_the_same_since(gate, shop, task):
    job = task.sequence([TAG, MAIL])
    assert approve(gate, gate.task("other", actor="alice").call(*MAIL)).wait(0).state == "succeeded"
    job = approve(gate, job).wait(0)
    assert (job.state, job.steps[1].code, len(shop.effects)) == ("partial", "twin_applied", 2)


def test_a_step_of_a_revoked_sequence_is_not_sent_even_if_its_row_says_approved(gate, shop, task):
    job = gate.revoke(approve(gate, task.sequence([MAIL, TAG])).id, by="olga", reason="Stop")
    sql(gate, "UPDATE signoff_actions SET state = 'approved', ended_at = NULL WHERE id = :id", id=job.steps[0].id)
    assert (job.steps[0].wait(0).code, shop.effects) == ("approval_void", [])


def test_no_step_is_sent_once_the_stored_plan_of_its_sequence_has_changed(gate, shop, task, monkeypatch):
    monkeypatch.setattr(sequence_approval, "_read", Recent(1))
    job = approve(gate, task.sequence([MAIL, TAG]))
    change = "envelope = replace(envelope, '2 steps', '3 steps')"
    sql(gate, f"UPDATE signoff_plans SET {change} WHERE action_id = :id", id=job.id)
    assert (job.wait(0).steps[0].code, shop.effects) == ("plan_tampered", [])


def test_a_step_is_not_sent_if_the_policy_has_since_given_it_another_seat(gate, shop, task):
    job = approve(gate, task.sequence([TAG, MAIL]), "bob")
    activate(gate, {"rules": [{"name": "mail", "tools": ["email"], "approvers": ["finance"]}]})
    job = job.wait(0)
    assert (job.state, job.steps[1].code, len(shop.effects)) == ("partial", "policy_changed", 1)


def test_a_step_that_is_asked_separately_is_asked_even_if_its_preview_adds_nothing(gate, shop, task):
    @gate.tool(effects="external")
    def announce() -> None:
        raise AssertionError

    @announce.preview
    def _():
        if not shop.effects:
            raise Stale("nothing is tagged")
        return Preview(job.steps[1].summary)

    job = task.sequence([TAG, ("announce", {})])
    step = approve(gate, job).wait(0).steps[1]
    assert step.state == "awaiting_approval" and "asked separately" in step.warnings[0]


def test_dropping_targets_does_not_take_a_batch_below_the_rule_that_raised_it(gate, task):
    @gate.tool(effects="reversible", batch="items")
    def archive() -> None:
        raise AssertionError

    archive.preview(lambda: Preview("Archive", targets=[Target("file", name) for name in "abc"]))
    activate(gate, {"rules": [{"name": "many", "when": "targets > 2", "tier": "L3"}]})
    left = gate.narrow(task.call("archive", {}).id, by="bob", without=["b"])
    assert (left.tier, approve(gate, left, "bob").wait(0).state) == ("L3", "awaiting_approval")


def test_running_and_undoing_steps_that_share_targets_reads_rows_in_proportion(gate, monkeypatch):
    versions, rows, execute = Counter(), [], gate._core.db.driver.execute

    def change(name: str) -> Applied:
        versions[name] += 1
        return Applied("done", versions={name: versions[name]})

    @gate.tool(effects="external")
    def write(name: str, number: int) -> Applied:
        return change(name)

    write.preview(lambda name: Preview("Write", targets=[Target("doc", name, version=versions[name])]))
    write.compensate(change)

    def counting(connection, batch):
        found = execute(connection, batch)
        rows.extend(len(each or ()) for each in found)
        return found

    def rows_read(count):
        rows.clear()
        steps = [("write", {"name": f"{count}-{number % 2}", "number": number}) for number in range(count)]
        job = approve(gate, gate.task(f"job-{count}", actor="alice").sequence(steps)).wait(0)
        assert approve(gate, gate.compensate(job.id, by="olga")).wait(0).state == "succeeded"
        return sum(rows)

    monkeypatch.setattr(gate._core.db.driver, "execute", counting)
    assert rows_read(50) <= 12 * rows_read(5)
