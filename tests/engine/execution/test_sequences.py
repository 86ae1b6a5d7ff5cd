"""A sequence is one request whose steps run in order, each checked and consumed like any call."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from signoff import Ambiguous, Applied, Execution, NoEffect, Preview, Secret, Stale, Target, Tool
from signoff.engine.maintenance import restore
from signoff.model import bounds
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, activate, approve, chain, outbox, refused, sql

TAG = ("tag", {"order_id": "A1"})
JOB = [TAG, ("refund", REFUND), ("email", EMAIL)]
MAILS = [("email", EMAIL), ("email", EMAIL | {"body": "Again"})]


def states(sequence):
    return [step.state for step in sequence.steps]


def ran(shop):
    return [effect[0] for effect in shop.effects]


def between(gate, do):
    """A step that does something to the gate while it runs."""

    @gate.tool(effects={"reversible"})
    def meanwhile() -> None:
        do()

    return "meanwhile", {}


class Documents:
    """`write` makes a conditional write, and its preview needs the document to exist."""

    def __init__(self, gate, effects="reversible"):
        self.docs, self.expected, self.says_version = {"a": ("old", 1)}, [], True

        @gate.tool(effects={"reversible"})
        def create(name: str) -> None:
            self.docs[name] = "", 1

        @gate.tool(effects={effects})
        def write(name: str, text: str, run: Execution):
            self.expected.append(run.targets[0].version)
            self.docs[name] = text, self.docs[name][1] + 1
            return Applied(text, versions={name: self.docs[name][1]} if self.says_version else None)

        @write.preview
        def _(name: str, text: str) -> Preview:
            if name not in self.docs:
                raise Stale(f"there is no {name}")
            was, version = self.docs[name]
            return Preview(f"Write {name}", targets=[Target("doc", name, version=version, before=was, after=text)])


def write(name, text):
    return "write", {"name": name, "text": text}


def test_one_request_takes_every_seat_and_runs_its_steps_in_order(gate, shop, task):
    job = task.sequence(JOB, key="job")
    assert (job.state, job.tier, job.tool, job._seats) == (
        "awaiting_approval",
        "L3",
        "sequence",
        ("approver", "supervisor"),
    )
    assert [(s.step, s.tool, s.tier, s.sequence_id) for s in job.steps] == [
        (1, "tag", "L1", job.id),
        (2, "refund", "L3", job.id),
        (3, "email", "L2", job.id),
    ]
    assert all(step.plan_hash in job._plan.text for step in job.steps)
    assert job.preview.amount.amount == Decimal("128.00")
    assert [each.id for each in gate.inbox(by="bob")] == list(task.state().waiting_on) == [job.id]
    assert {event.action_id for event in outbox(gate)} == {job.id}
    assert approve(gate, job, "bob").wait(0).state == "awaiting_approval" and not shop.effects

    assert states(approve(gate, job, "sue")) == ["approved"] * 3
    done = job.wait(5)
    assert (done.state, states(done), ran(shop)) == ("succeeded", ["succeeded"] * 3, ["tag", "refund", "email"])
    assert done.result == ["new", {"refunded": "128.00"}, "sent"]
    assert done.message.startswith("Done") and "3. email: sent" in done.message
    assert task.sequence(JOB, key="job").id == job.id and len(shop.effects) == 3
    for other in (JOB[::-1], JOB[:2], [*JOB[:2], MAILS[1]]):
        with refused("key_conflict"):
            task.sequence(other, key="job")
    with refused("key_conflict"):
        task.call(*TAG, key="job")


def test_one_that_needs_nobody_runs_at_once_and_with_no_key_is_new_once_collected(shop, task):
    steps = [("lookup", {"order_id": "A1"}), {"tool": "tag", "args": '{"order_id": "A2"}'}]
    first, second = task.sequence(steps), asyncio.run(task.sequence_async(json.dumps(steps)))
    assert (first.state, first.tier, first.result) == ("succeeded", "L1", [{"version": 1}, "new"])
    assert second.id != first.id and len(shop.effects) == 2


@sqlite_only
def test_with_no_key_the_identical_list_picks_up_the_decision(gate, shop, task):
    job = approve(gate, task.sequence(JOB))
    again = task.sequence(step for step in JOB)
    assert (again.id, again.state, len(shop.effects)) == (job.id, "succeeded", 3)


@sqlite_only
@pytest.mark.parametrize(
    ("steps", "code", "said"),
    [
        ([], "invalid_arguments", "one or more steps"),
        (None, "invalid_arguments", "one or more steps"),
        ({"tag": {}}, "invalid_arguments", "one or more steps"),
        ("[{", "invalid_arguments", "The steps are"),
        ([TAG, "tag"], "invalid_arguments", "Step 2 must be a pair"),
        ([TAG, ("tag", {}, 1)], "invalid_arguments", "Step 2 must be a pair"),
        ([TAG, {"tool": "tag", "arguments": {}}], "invalid_arguments", "Step 2 must be a pair"),
        ([TAG, ("emial", EMAIL)], "unknown_tool", "Step 2 (emial): There is no tool"),
        ([TAG, TAG, ("email", {"to": 5})], "invalid_arguments", "Step 3 (email)"),
        ([TAG, ("sequence", {"steps": []})], "invalid_arguments", "Step 2 (sequence): A step cannot be a sequence"),
        ([("refund", REFUND | {"order_id": "Z"}), TAG], "target_changed", "Step 1 (refund)"),
        ([TAG] * (bounds.SEQUENCE_STEPS + 50), "too_large", "Step 201 is over the limit"),
        ([("email", EMAIL | {"body": "x" * 2**21})] * 3, "too_large", "Step 2 (email)"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_input_is_denied_and_names_the_step(gate, shop, task, steps, code, said):
    job = task.sequence(steps)
    assert (job.state, job.code, shop.effects, task.status) == ("denied", code, [], "working")
    assert said in job.message and gate.action(job.id).message == job.message


def test_a_denied_step_denies_the_whole(gate, shop, task):
    activate(gate, {"never": [{"name": "no mail", "tools": ["email"]}]})
    job = task.sequence(JOB)
    assert (job.state, job.code, states(job)) == ("denied", "never", ["cancelled", "cancelled", "denied"])
    assert "Step 3 (email)" in job.message and not shop.effects and not outbox(gate)


def test_the_first_step_that_fails_stops_the_rest(gate, shop, task):
    shop.fail_before += [NoEffect("card expired")] * 2
    job = approve(gate, task.sequence(JOB)).wait(5)
    assert (job.state, states(job), job.steps[2].code) == (
        "partial",
        ["succeeded", "failed", "cancelled"],
        "earlier_step",
    )
    assert job.message.startswith("Partly done. Steps done: 1 of 3. Never sent: 1. Step 2 (refund) did not")
    assert gate.resolve(job.id, by="olga", outcome="partial", evidence="Leave it").code == "accepted"

    job = approve(gate, task.sequence([("lookup", {"order_id": "A1"}), *JOB[1:]])).wait(5)
    assert (job.state, ran(shop)) == ("failed", ["tag"])


@pytest.mark.parametrize(
    ("outcome", "state", "last"),
    [("succeeded", "succeeded", "succeeded"), ("failed", "failed", "cancelled"), ("abandoned", "partial", "cancelled")],
)
def test_an_unknown_outcome_holds_the_rest_until_it_is_settled(gate, shop, task, clock, outcome, state, last):
    shop.fail_after.append(TimeoutError())
    job = approve(gate, task.sequence(JOB[1:])).wait(5)
    assert (job.state, job.done, job.steps[1].code) == ("outcome_unknown", False, "waits_for_earlier")
    assert "Do not repeat it" in job.message
    clock.advance("40m")
    gate.tick()
    assert ran(shop) == ["refund"] and [case.action.id for case in gate.recovery()] == [job.steps[0].id]
    with refused("part_of_sequence", job.steps[0].id):
        gate.resolve(job.id, by="olga", outcome=outcome, evidence="Looked")
    for by in ("bob", "sue") if outcome == "failed" else ("olga",):
        gate.resolve(job.steps[0].id, by=by, outcome=outcome, evidence="Looked")
    job = job.wait(5)
    assert (job.state, job.steps[1].state, ran(shop).count("refund")) == (state, last, 1)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("commit", range(1, 6))
def test_another_process_goes_on_after_any_commit(gate, shop, task, clock, monkeypatch, commit):
    job, left = approve(gate, task.sequence(JOB)), iter(range(commit))
    write = gate._core.db.write

    def dying():
        if next(left, None) is None:
            raise Killed
        return write()

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(gate._core.db, "write", dying)
        job.wait(5)
    clock.advance("2m")
    gate.tick()
    for step in gate.action(job.id).steps:
        if step.state in ("outcome_unknown", "needs_recovery"):
            gate.resolve(step.id, by="olga", outcome="succeeded", evidence="It is there")
    gate.tick()
    assert (gate.action(job.id).state, ran(shop)) == ("succeeded", ["tag", "refund", "email"])


STOPS = {
    "human_in_control": lambda gate, task, job: task.take_over(by="olga"),
    "task_cancelled": lambda gate, task, job: task.cancel("No longer needed"),
    "revoked": lambda gate, task, job: [gate.revoke(job, by="bob", reason="Stop") for _ in range(2)],
    "new_message": lambda gate, task, job: task.withdraw(),
    "approval_void": lambda gate, task, job: gate.people.disable("bob"),
    "policy_changed": lambda gate, task, job: activate(
        gate, {"rules": [{"name": "r", "tools": ["tag"], "tier": "L3"}]}
    ),
}


@pytest.mark.parametrize("code", STOPS)
def test_it_is_stopped_between_steps(gate, shop, task, code):
    job = task.sequence([between(gate, lambda: STOPS[code](gate, task, job.id)), TAG, ("email", EMAIL)])
    done = approve(gate, job).wait(5)
    assert (done.state, done.code, done.steps[0].state, shop.effects) == ("partial", code, "succeeded", [])
    assert all(step.done for step in done.steps) and task.control != "draining"


@pytest.mark.parametrize("code", ["human_in_control", "task_cancelled", "revoked", "new_message"])
@sqlite_only
def test_it_is_stopped_before_its_first_step(gate, shop, task, code):
    job = approve(gate, task.sequence(JOB))
    STOPS[code](gate, task, job.id)
    job = job.wait(5)
    assert (job.done, job.code, {step.code for step in job.steps}, shop.effects) == (True, code, {code}, [])
    ends = [event for event in chain(gate) if event.kind == f"action.{job.state}"]
    assert len(ends) == 4


@sqlite_only
def test_the_brief_names_the_sequence_and_not_its_steps(gate, shop, task):
    waiting = task.sequence(MAILS)
    begun = task.sequence([between(gate, lambda: task.take_over(by="olga")), TAG, TAG])
    brief = task.lease(by="olga").hand_back("Done")
    assert {step.action_id for step in brief.needs_approval_again} == {waiting.id, begun.id}
    assert [(step.action_id, step.state) for step in brief.steps] == [(begun.id, "partial")]


def test_a_freeze_holds_it_between_steps(gate, shop, task, clock):
    def frozen():
        job = approve(gate, task.sequence([stop, ("email", EMAIL)])).wait(0)
        assert (job.state, job.code, states(job)) == ("executing", "frozen", ["succeeded", "approved"])
        assert "Incident" in job.message and not task.state().in_flight
        return job

    stop = between(gate, lambda: gate.freeze(by="olga", reason="Incident"))
    job = frozen()
    gate.unfreeze(by="olga")
    assert (job.wait(5).state, ran(shop)) == ("succeeded", ["email"])
    job = frozen()
    clock.advance("16m")
    assert (job.wait(0).state, states(job.wait(0)), ran(shop)) == ("partial", ["succeeded", "expired"], ["email"])


def test_a_step_whose_facts_moved_goes_back_alone(gate, shop, task):
    job = approve(gate, task.sequence(JOB))
    shop.versions["A1"] = 2
    job = job.wait(0)
    step = job.steps[1]
    assert (job.state, job.code, states(job)) == (
        "executing",
        "step_waits",
        ["succeeded", "awaiting_approval", "approved"],
    )
    assert "version was 1 and is now 2" in step.warnings[0] and step.warnings[0] in job.message
    assert (step.tier, step.votes, [each.id for each in gate.inbox(by="sue")]) == ("L3", (), [step.id])

    asked = gate.request_evidence(step.id, by="sue", text="Why?")
    assert job.wait(5).questions[-1].id == asked.id
    step = gate.edit(step.id, by="alice", args=REFUND | {"amount": "100.00"})
    approve(gate, step)
    job = job.wait(5)
    assert (job.state, ran(shop), shop.effects[1][2]) == ("succeeded", ["tag", "refund", "email"], Decimal("100.00"))
    assert "Step 2: Note: alice changed your arguments" in job.message


@sqlite_only
def test_rejecting_a_step_that_came_back_stops_the_rest(gate, shop, task):
    job = approve(gate, task.sequence(JOB[1:]))
    shop.versions["A1"] = 2
    gate.reject(job.wait(0).steps[0].id, by="bob", reason="Changed too much")
    job = job.wait(0)
    assert (job.state, states(job), shop.effects) == ("cancelled", ["rejected", "cancelled"], [])
    assert "Changed too much" in job.message


def test_a_version_that_an_earlier_step_returned_is_no_change(gate, shop, task):
    docs = Documents(gate)
    job = approve(gate, task.sequence([write("a", "one"), write("a", "two"), MAILS[0], write("a", "three")])).wait(5)
    assert (job.state, docs.expected, docs.docs["a"]) == ("succeeded", [1, 2, 3], ("three", 4))

    meddle = between(gate, lambda: docs.docs.update(a=("one", 9)))
    job = approve(gate, task.sequence([write("a", "one"), meddle, write("a", "two"), MAILS[1]])).wait(0)
    assert (job.steps[2].state, job.steps[2].tier) == ("awaiting_approval", "L2")
    approve(gate, job.steps[2])
    assert (job.wait(5).state, docs.expected[-1]) == ("succeeded", 9)


@sqlite_only
def test_with_nobody_asked_the_policy_judges_moved_facts_once(gate, task):
    docs = Documents(gate)
    docs.says_version = False
    job = task.sequence([write("a", "one"), write("a", "two")])
    assert (job.state, docs.expected, job.steps[1].link) == ("succeeded", [1, 2], "recheck")

    @gate.tool(effects={"reversible"})
    def restless() -> None:
        raise AssertionError

    versions = iter(range(100))
    restless.preview(lambda: Preview("Never the same", targets=[Target("x", 1, version=next(versions))]))
    assert task.sequence([("restless", {})]).state == "stale"


@sqlite_only
def test_a_step_with_no_preview_yet_is_asked_separately(gate, shop, task):
    docs = Documents(gate, "external")
    job = task.sequence([("create", {"name": "b"}), write("b", "text"), TAG])
    assert (job.state, job.tier) == ("awaiting_approval", "L2")
    assert [each["separately"] for each in job._plan.head["steps"]] == [False, True, False]
    assert "Step 2: It is asked separately" in job.message and "there is no b" in job.message
    job = approve(gate, job).wait(0)
    assert (states(job), job.steps[1].summary) == (["succeeded", "awaiting_approval", "approved"], "Write b")
    approve(gate, job.steps[1])
    assert (job.wait(5).state, docs.docs["b"], ran(shop)) == ("succeeded", ("text", 2), ["tag"])

    steps = [("create", {"name": "c"}), write("c", "text")]
    activate(gate, {"never": [{"name": "n", "tools": ["write"], "when": "environment == 'prod'"}]})
    assert task.sequence(steps, key="lacks a fact").state == "awaiting_approval"
    activate(gate, {"never": [{"name": "n", "tools": ["write"], "when": "args.name == 'c'"}]})
    assert task.sequence(steps, key="forbidden").code == "never"


@sqlite_only
def test_two_identical_steps_both_run_and_the_card_says_so(gate, shop, task):
    job = task.sequence([MAILS[0], TAG, MAILS[0]])
    assert job.warnings == ("Step 3 (email): Step 1 does the same thing. Both will run.",)
    assert (approve(gate, job).wait(5).state, ran(shop)) == ("succeeded", ["email", "tag", "email"])


def test_a_limit_counts_it_once_and_whole(gate, shop, task):
    limit = {"name": "mail", "tools": ["*"], "per": "actor", "window": "1h", "calls": 3}
    activate(gate, {"limits": [limit]})
    over = task.sequence([*MAILS, TAG, TAG])
    assert (over.code, "Step 4 (tag)" in over.message) == ("limit_reached", True)
    job = task.sequence(MAILS)
    assert task.sequence([TAG, TAG]).code == "limit_reached"
    assert approve(gate, job).wait(5).state == "succeeded"
    assert [task.call(*TAG).state for _ in range(2)] == ["succeeded", "denied"]

    activate(gate, {"limits": [limit | {"calls": 4, "then": "L2"}]})
    raised = task.sequence([("tag", {"order_id": "A2", "label": label}) for label in "xy"])
    assert (raised.tier, len(shop.effects), approve(gate, raised).wait(5).state) == ("L2", 3, "succeeded")


def test_it_counts_as_one_waiting_request(gate, shop, task):
    activate(gate, {"max_pending": 2})
    waiting = [task.sequence([*MAILS, *JOB], key=key) for key in "abc"]
    assert [(each.state, each.code) for each in waiting[1:]] == [
        ("awaiting_approval", None),
        ("denied", "too_many_pending"),
    ]
    assert set(states(waiting[2])) == {"cancelled"}


@sqlite_only
def test_a_step_is_not_decided_alone_and_a_sequence_is_not_edited(gate, shop, task):
    activate(gate, {"break_glass": {"role": "operator"}})
    job = task.sequence(JOB)
    for step in job.steps:
        for act in (
            lambda step: approve(gate, step, "bob"),
            lambda step: gate.reject(step.id, by="bob", reason="No"),
            lambda step: gate.revoke(step.id, by="olga", reason="No"),
            lambda step: gate.edit(step.id, by="alice", args=step.args),
            lambda step: gate.break_glass(step.id, by="olga", plan_hash=step.plan_hash, reason="Now"),
        ):
            with refused("part_of_sequence", job.id):
                act(step)
    with refused("not_editable"):
        gate.edit(job.id, by="bob", args=job.args)
    with refused("not_eligible"):
        approve(gate, job, "alice")
    gate.break_glass(job.id, by="olga", plan_hash=job.plan_hash, reason="Now")
    assert job.wait(5).state == "succeeded" and len(gate.reviews()) == 1


def test_a_rejection_answers_the_same_list_and_warns_of_its_steps(gate, shop, task):
    job = gate.reject(task.sequence(JOB).id, by="bob", reason="No mail")
    assert (job.state, states(job), task.sequence(JOB, key="again").code) == (
        "rejected",
        ["cancelled"] * 3,
        "rejected_twin",
    )
    shorter = task.sequence(JOB[:2])
    assert shorter.state == "awaiting_approval" and "No mail" in shorter.warnings[0]


def test_it_escalates_and_expires_as_one(gate, shop, task, clock):
    job = task.sequence(MAILS)
    clock.advance("16m")
    gate.tick()
    assert [event.action_id for event in chain(gate) if event.kind == "escalated"] == [job.id]
    assert approve(gate, job, "sue").wait(5).state == "succeeded"
    job = task.sequence(JOB)
    clock.advance("5h")
    assert (job.wait(0).state, states(job.wait(0))) == ("expired", ["expired"] * 3)


def test_grants_pass_it_only_if_they_cover_every_step(gate, shop, task):
    activate(gate, {"grants": [{"name": "g", "tools": ["email"], "max_uses": 5, "max_duration": "1h"}]})
    grant = task.grant("email", by="bob", when="true", lasting="10m", uses=3)
    mails = [("email", EMAIL | {"body": str(number)}) for number in range(7)]
    assert task.sequence([mails[0], ("refund", REFUND)]).state == "awaiting_approval"
    assert task.sequence([TAG, *mails[1:3]]).state == "succeeded"
    assert task.sequence(mails[3:5]).state == "awaiting_approval"
    assert gate.grant(grant.id).used == 2


@sqlite_only
def test_an_observed_step_asks_nobody(gate, shop, task):
    activate(gate, {"observe": ["refund"]})
    assert task.sequence(JOB[:2]).state == "succeeded"
    job = task.sequence([("refund", REFUND | {"order_id": "A2"}), MAILS[0]])
    assert (job._seats, approve(gate, job, "bob").wait(5).state) == (("approver",), "succeeded")


@sqlite_only
def test_a_step_that_is_not_the_listed_one_is_not_sent(gate, shop, task):
    job, other = approve(gate, task.sequence(MAILS)), task.sequence(JOB)
    sql(gate, "UPDATE signoff_actions SET sequence_id = NULL WHERE id = :id", id=job.steps[0].id)
    moved = "sequence_id = :job, state = 'approved', waiver = 'sequence:' || :job"
    sql(gate, f"UPDATE signoff_actions SET {moved} WHERE id = :id", job=job.id, id=other.steps[0].id)
    assert (job.wait(0).steps[0].code, shop.effects) == ("plan_tampered", [])


def test_a_resume_handler_runs_once_it_has_ended_and_replays_it(gate, shop, task):
    seen = []

    @gate.on_resume("go")
    def _(task, data):
        seen.append((task.sequence(JOB).state, task.call(*TAG).previous_id, len(shop.effects)))

    job = task.sequence(JOB, checkpoint={}, resume="go")
    gate.tick()
    assert not seen
    approve(gate, job)
    gate.tick()
    gate.tick()
    assert seen == [("succeeded", None, 4)]


@sqlite_only
def test_a_call_can_come_after_a_sequence(gate, shop, task):
    job = task.sequence(MAILS)
    later = task.call(*TAG, after=job)
    approve(gate, job)
    assert (later.wait(5).state, ran(shop)) == ("succeeded", ["email", "email", "tag"])


def test_a_worker_and_the_caller_share_the_steps(open_gate):
    gate, done = open_gate(clock=None), []

    @gate.tool(effects={"reversible"})
    def count(number: int) -> None:
        done.append(number)

    with gate.worker():
        job = gate.task("t", actor="alice").sequence([("count", {"number": number}) for number in range(20)])
    assert (job.state, done) == ("succeeded", list(range(20)))


@sqlite_only
def test_the_rows_read_for_a_step_do_not_grow_with_their_number(gate, shop, task, monkeypatch):
    def rows_read(count):
        steps = [("email", EMAIL | {"body": f"{count} {number}"}) for number in range(count)]
        read, execute = [], gate._core.db.driver.execute

        def counting(connection, batch):
            read.extend(found := execute(connection, batch))
            return found

        with monkeypatch.context() as patch:
            patch.setattr(gate._core.db.driver, "execute", counting)
            assert approve(gate, task.sequence(steps)).wait(30).state == "succeeded"
        return sum(map(len, filter(None, read))) + len(read)

    assert rows_read(60) <= 10 * rows_read(6)


@sqlite_only
def test_waiting_for_a_step_runs_those_before_it(gate, shop, task):
    job = approve(gate, task.sequence(JOB))
    assert (job.steps[2].wait(5).state, len(shop.effects)) == ("succeeded", 3)


def test_the_same_job_under_two_keys_runs_once(gate, shop, task):
    first, second = (approve(gate, task.sequence(MAILS, key=key)) for key in "ab")
    assert "also waiting" in second.warnings[0]
    assert (first.wait(5).state, second.wait(5).state, len(shop.effects)) == ("succeeded", "stale", 2)


@sqlite_only
def test_waiting_again_has_the_reconciler_settle_a_step(gate, shop, task):
    shop.refund.reconcile(lambda: Applied("found"))
    shop.fail_after.append(TimeoutError())
    job = approve(gate, task.sequence(JOB)).wait(5)
    assert (job.state, job.wait(5).result, len(shop.effects)) == ("outcome_unknown", ["new", "found", "sent"], 3)


@sqlite_only
def test_secrets_stay_hidden_and_reach_their_step(gate, shop, task):
    got = []

    @gate.tool(effects={"external"})
    def login(password: Secret[str]) -> None:
        got.append(password)

    steps = [TAG, ("login", {"password": "hunter2-secret"})]
    gate.reject(task.sequence([*steps, TAG], note="hunter2-secret").id, by="bob", reason="Not hunter2-secret")
    assert task.sequence([*steps, ("login", {"pasword": "hunter2-secret"})]).state == "denied"
    assert (approve(gate, task.sequence(steps)).wait(5).state, got) == ("succeeded", ["hunter2-secret"])
    for table in ("actions", "plans", "events", "votes"):
        assert "hunter2" not in str(sql(gate, f"SELECT * FROM signoff_{table}"))


@sqlite_only
def test_a_step_that_needs_an_answer_is_refused(gate, shop, task):
    @gate.tool(effects={"external"})
    def invite(name: str) -> None:
        raise AssertionError

    @invite.preview
    def _(name: str) -> Preview:
        raise Ambiguous("Which Li?", argument="name")

    job = task.sequence([TAG, ("invite", {"name": "Li"})])
    assert (job.state, gate.questions(by="alice"), shop.effects) == ("denied", [], [])
    assert "Step 2 (invite): It needs an answer first" in job.message and "Which Li?" in job.message


def test_after_a_restore_each_step_that_may_have_been_sent_is_in_doubt(gate, shop, task):
    job = approve(gate, task.sequence([("lookup", {"order_id": "A1"}), *MAILS]))
    waiting = task.sequence(JOB[:2])
    in_doubt, cancelled, _ = restore.withdraw_approvals(gate._core, {})
    assert (in_doubt, cancelled) == ([step.id for step in job.steps[1:]], [waiting.id])
    assert (job.wait(0).state, {step.code for step in waiting.wait(0).steps}) == ("outcome_unknown", {"restored"})
    for step, outcome in zip(job.steps[1:], ("succeeded", "failed"), strict=True):
        gate.resolve(step.id, by="olga" if outcome == "succeeded" else "bob", outcome=outcome, evidence="Looked")
    assert (job.wait(0).state, shop.effects) == ("partial", [])


def test_a_late_result_corrects_a_sequence_that_had_stopped(gate, shop, task):
    def given_up():
        step = gate.action(job.id).steps[0]
        sql(gate, "UPDATE signoff_actions SET due_at = 0 WHERE id = :id", id=step.id)
        gate.resolve(step.id, by="olga", outcome="failed", evidence="Nothing there")
        assert gate.action(job.id).state == "failed"

    job = task.sequence([between(gate, given_up), MAILS[0]])
    done = approve(gate, job).wait(5)
    assert (done.state, states(done), shop.effects) == ("partial", ["succeeded", "cancelled"], [])


def test_many_processes_send_each_step_once_and_in_order(open_gate):
    gates, done = [open_gate(clock=None) for _ in range(4)], []
    for gate in gates:
        gate.add(Tool("count", {"type": "object"}, lambda args: done.append(args["n"]), effects={"external"}))
    steps = [("count", {"n": number}) for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        jobs = list(pool.map(lambda gate: gate.task("t", actor="alice").sequence(steps, key="k"), gates))
        assert len({job.id for job in jobs}) == 1
        approve(gates[0], jobs[0], "alice")
        assert {job.state for job in pool.map(lambda job: job.wait(60), jobs)} == {"succeeded"}
    assert done == list(range(12))
