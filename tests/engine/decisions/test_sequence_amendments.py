"""After a sequence has stopped, a person proposes its rest or the undoing of its finished steps."""

import pytest

from signoff import Applied, Execution, NoEffect, Preview, Target
from signoff.engine.queries import allowed_steps
from tests.marks import sqlite_only
from tests.support import approve, refused


class Release:
    """`put` and `pay` can be undone, and `mail` cannot. `faults` has what a call raises, once, by its name."""

    def __init__(self, gate):
        self.log, self.faults, self.docs = [], {}, {}

        def do(name):
            if fault := self.faults.pop(name, None):
                raise fault
            self.log.append(name)

        def write(doc, text):
            self.docs[doc] = text, self.docs.get(doc, ("", 0))[1] + 1
            return Applied(text, versions={doc: self.docs[doc][1]})

        @gate.tool(effects={"reversible"})
        def put(doc: str, text: str):
            do(f"put {text}")
            return write(doc, text)

        @put.preview
        def _(doc: str, text: str) -> Preview:
            was, version = self.docs.get(doc, ("", 0))
            target = Target("doc", doc, version=version, before=was, after=text)
            return Preview(f"Put {text}", targets=[target], undo_within="1h")

        @put.compensate
        def _(doc: str, text: str, run: Execution):
            do(f"unput {text}")
            return write(doc, run.targets[0].after)

        @gate.tool(effects={"external"})
        def mail(to: str) -> str:
            do(f"mail {to}")
            return "sent"

        @gate.tool(effects={"external"}, batch="items")
        def pay(names: list[str], run: Execution) -> None:
            do(f"pay {run.targets[0].id}")

        @pay.preview
        def _(names: list[str]) -> Preview:
            return Preview("Pay", targets=[Target("person", each) for each in names])

        @pay.compensate
        def _(names: list[str], run: Execution) -> None:
            do("unpay " + " ".join(each.id for each in run.targets))


@pytest.fixture
def release(gate):
    return Release(gate)


def put(text, doc=None):
    return "put", {"doc": doc or text, "text": text}


def mail(to):
    return "mail", {"to": to}


def finish(gate, action):
    return (approve(gate, action) if action.state == "awaiting_approval" else action).wait(0)


def stopped(gate, task, release, steps, **faults):
    release.faults |= {name.replace("_", " "): fault for name, fault in faults.items()}
    return finish(gate, task.sequence(steps, key="job"))


def buttons(gate, action):
    return allowed_steps.on_outcome(gate._core, gate._core.load(action.id), "bob") & {"remainder", "compensate"}


def test_the_rest_is_one_new_sequence_however_often_it_is_asked_for_or_stops(gate, task, release):
    no = NoEffect("Down")
    job = stopped(gate, task, release, [put("a"), mail("x"), put("b"), mail("y")], mail_x=no, mail_y=no)
    assert (job.state, buttons(gate, job)) == ("partial", {"remainder", "compensate"})
    with refused("not_retriable", job.id):
        gate.remainder(job.steps[1].id, by="bob")
    with refused("not_eligible"):
        gate.remainder(job.id, by="nobody")
    rejected = gate.remainder(job.id, by="alice")
    gate.revoke(rejected.id, by="alice", reason="Not yet")
    rest = gate.remainder(job.id, by="alice")
    assert (rest.state, [step.tool for step in rest.steps]) == ("awaiting_approval", ["mail", "put", "mail"])
    assert gate.remainder(job.id, by="bob").id == rest.id and buttons(gate, job) == set()
    with refused("amendment_open", rest.id):
        gate.compensate(job.id, by="bob")
    assert finish(gate, rest).state == "partial"
    last = finish(gate, gate.remainder(job.id, by="alice"))
    assert (last.state, release.log) == ("succeeded", ["put a", "mail x", "put b", "mail y"])
    assert [gate.action(each.id).code for each in (job, rest)] == ["completed"] * 2 and not gate.recovery()
    assert gate.remainder(job.id, by="bob").id == last.id and gate.action(job.id).message.startswith("Done")


def test_an_undo_takes_the_steps_of_every_part_in_reverse_order_and_goes_on_after_a_stop(gate, task, release):
    steps, no = [put("a", "doc"), put("b"), put("c", "doc"), mail("x")], NoEffect("Down")
    job = stopped(gate, task, release, steps, put_b=no, mail_x=no, unput_b=no)
    rest = gate.remainder(job.id, by="alice")
    finish(gate, rest)
    undo = gate.compensate(rest.id, by="alice")
    assert [step.args["text"] for step in undo.steps] == ["c", "b", "a"]
    assert gate.compensate(job.id, by="bob").id == undo.id
    assert finish(gate, undo).state == "partial"
    with refused("not_retriable", "Step 2 of the rest .put.: It has been undone"):
        gate.remainder(job.id, by="bob")
    last = finish(gate, gate.remainder(undo.id, by="alice"))
    assert (last.state, release.log[3:]) == ("succeeded", ["unput c", "unput b", "unput a"])
    assert [gate.action(each.id).code for each in (job, rest, undo)] == ["compensated", "compensated", "completed"]
    assert gate.compensate(job.id, by="bob").id == last.id and not gate.recovery()
    assert gate.action(job.id).message.startswith("Undone") and buttons(gate, job) == set()


@sqlite_only
def test_two_steps_on_one_target_are_undone_with_one_decision(gate, task, release):
    job = stopped(gate, task, release, [put("a", "doc"), put("b", "doc"), mail("x")], mail_x=NoEffect("Down"))
    undo = gate.compensate(job.id, by="alice")
    assert [step.preview.targets[0].after for step in undo.steps] == ["a", ""]
    assert finish(gate, undo).state == "succeeded" and release.log == ["put a", "put b", "unput b", "unput a"]


@sqlite_only
def test_an_undo_overwrites_nobodys_later_change(gate, task, release):
    job = stopped(gate, task, release, [put("a"), put("b"), mail("x")], mail_x=NoEffect("Down"))
    release.docs["b"] = "theirs", 9
    undo = finish(gate, gate.compensate(job.id, by="alice"))
    assert undo.state == "denied" and "Step 1 (put.undo)" in undo.message and "changed doc b" in undo.message


@sqlite_only
def test_a_late_receipt_for_a_step_stops_the_rest_that_would_repeat_it(gate, task, release, open_gate, clock):
    other, asked = open_gate(), []

    @gate.tool(effects={"external"})
    def slow() -> None:
        clock.advance(31)
        other.tick()
        [step] = [each.action for each in other.recovery() if each.action.step]
        other.resolve(step.id, by="bob", outcome="failed", evidence="Not there")
        asked.append(gate.remainder(step.sequence_id, by="alice"))

    stopped(gate, task, release, [put("a"), ("slow", {}), put("b")])
    assert (asked[0].state, gate.action(asked[0].id).code) == ("awaiting_approval", "late_receipt")
    assert [step.tool for step in gate.remainder(asked[0].previous_id, by="alice").steps] == ["put"]


@sqlite_only
def test_a_step_that_cannot_be_undone_is_named_on_a_card_and_keeps_the_case_open(gate, task, release, clock):
    job = stopped(gate, task, release, [put("a"), mail("x"), put("b")], put_b=NoEffect("Down"))
    undo = gate.compensate(job.id, by="alice")
    assert (undo.state, undo.warnings) == (
        "awaiting_approval",
        ("Not undone: Step 2 (mail): Its plan disclosed no way to undo it.",),
    )
    assert finish(gate, undo).state == "succeeded" and release.log[2:] == ["unput a"]
    [case] = gate.recovery()
    assert (case.action.id, case.action.code != "compensated") == (job.id, True) and "accept" in case.advice

    whole = finish(gate, task.sequence([put("c"), mail("y")]))
    clock.advance("2h")
    with refused("not_compensable", r"Step 1 .put.: It could be undone until .* Step 2 .mail."):
        gate.compensate(whole.id, by="alice")


@sqlite_only
def test_nothing_follows_an_unknown_outcome_until_it_is_settled(gate, task, release):
    job = stopped(gate, task, release, [put("a"), mail("x"), put("b")], mail_x=TimeoutError())
    unknown = job.steps[1].id
    for _ in ("while it is unknown", "once it is abandoned"):
        for ask, code in ((gate.remainder, "not_retriable"), (gate.compensate, "amendment_open")):
            with refused(code, f"Step 2 .mail.: Its outcome is unknown. Settle {unknown}"):
                ask(job.id, by="bob")
        assert buttons(gate, job) == set()
        gate.resolve(unknown, by="olga", outcome="abandoned", evidence="No log")
    gate.resolve(unknown, by="olga", outcome="succeeded", evidence="Found")
    assert finish(gate, gate.remainder(job.id, by="alice")).state == "succeeded" and release.log == ["put a", "put b"]


def test_a_batch_that_stopped_gets_only_its_other_items_and_is_undone_whole(gate, task, release):
    no = NoEffect("Down")
    job = stopped(gate, task, release, [("pay", {"names": ["a", "b", "c"]}), mail("x")], pay_b=no, mail_x=no)
    assert finish(gate, task.retry(job.id)).state == "partial"
    assert sorted(release.log) == ["pay a", "pay b", "pay c"]
    assert finish(gate, gate.compensate(job.id, by="alice")).state == "succeeded"
    assert sorted(" ".join(release.log[3:]).replace("unpay", "").split()) == ["a", "b", "c"] and not gate.recovery()


@sqlite_only
def test_one_that_stopped_at_its_first_step_is_proposed_again_whole(gate, task, release):
    job = stopped(gate, task, release, [mail("x"), put("a")], mail_x=NoEffect("Down"))
    assert (job.state, buttons(gate, job)) == ("failed", {"remainder"})
    again = task.retry(job.id)
    assert gate.remainder(job.id, by="bob").id == task.sequence([mail("x"), put("a")], key="job").id == again.id
    assert finish(gate, again).state == "succeeded" and release.log == ["mail x", "put a"]


@sqlite_only
def test_steps_that_are_undone_one_by_one_leave_it_undone(gate, task, release):
    job = task.sequence([put("a"), put("b")])
    for step in job.steps:
        assert gate.action(job.id).code is None
        finish(gate, gate.compensate(step.id, by="alice"))
    assert gate.action(job.id).code == "compensated"
