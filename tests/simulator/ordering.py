"""Sequences, `after=`, narrowing and limits, as the oracle sees them: what agents asked for, and people dropped."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations

from signoff.model import states
from tests.simulator import rules
from tests.simulator.provider import SEQUENCE
from tests.support import sql

_AMENDS = "SELECT amends_id FROM signoff_actions WHERE id = :id"


@dataclass
class Job:
    """One revision of a sequence."""

    record: object
    #: For each step, which of the calls that the agent listed it is. An undo has none.
    places: list | None
    #: By number, the newest revision of each step.
    steps: dict = field(default_factory=dict)
    #: The places of the steps that people have dropped from it.
    dropped: set = field(default_factory=set)


class Ordering:
    def __init__(self, world):
        self.world = world
        self.jobs = {}
        #: By task and key: the action that the agent said a call comes after.
        self.after = {}
        #: By the reason that they gave: an action, and the targets or steps that a person wants dropped from it.
        self.to_drop = {}
        self._listed = defaultdict(list)
        #: The targets or places that have been dropped from each call.
        self._dropped = defaultdict(set)
        self._succeeded_at = {}

    def _require(self, holds, invariant, why):
        if not holds:
            self.world.violate(invariant, why)

    def listed(self, task_id, steps):
        self._listed[task_id].append(steps)

    def steps_of(self, action_id):
        return list(self.jobs[action_id].steps.values()) if action_id in self.jobs else []

    def job_of(self, record):
        return self.jobs.get(record.card.sequence_id)

    # What the gate announces

    def planned(self, record, before):
        card = record.card
        if card.tool == SEQUENCE:
            job = self.jobs[card.id] = self.jobs.get(card.id) or Job(record, self._places(record, before))
            job.record = record
            if card.plan_hash:
                self._check_limit(record, job.steps.values(), "planned")
        elif job := self.job_of(record):
            record.rides = before is None or before.card.sequence_id != card.sequence_id
            record.origin = job.record.origin
            if job.places is not None:
                record.call = job.record.call, job.places[card.step - 1]
            elif record.rides:
                ((record.undoes,),) = sql(self.world.observer, _AMENDS, id=card.id)
                record.call = "undo", self.world.oracle.records[record.undoes].call
            job.steps[card.step] = record

    def is_whole(self, record):
        """Whether a step is all of its call, and not an undo or the rest of a batch."""
        return not record.undoes and not any(each.state == "partial" for each in self._same_call(record))

    def _places(self, record, before):
        """The first revision has the agent's list. A later one has what is left of the one before it."""
        card, earlier = record.card, before and self.jobs.get(before.card.id)
        calls = _calls(card)
        if record.undoes:
            return None
        if not earlier:
            # The same list again goes without the steps that people have dropped from it.
            most = sum(len(each.steps) for each in card._plan.dropped)
            matches = [
                list(places)
                for listed in self._listed[card.task_id]
                if len(listed) - len(calls) <= most
                for places in combinations(range(len(listed)), len(calls))
                if [listed[place] for place in places] == calls
            ]
            self._require(matches or card.state == "denied", "order", f"nobody listed the steps of {card.id}")
            gone = self._dropped[record.call]
            return min(matches, key=lambda places: len(gone.intersection(places)), default=list(range(len(calls))))
        steps = zip(earlier.places, earlier.steps.values(), strict=False)
        kept = [(place, step) for place, step in steps if place not in earlier.dropped]
        # A rest that stopped after only reads is planned again whole.
        reads_only = all(step.card.tool == "lookup" for _, step in kept if step.state == "succeeded")
        whole = reads_only and [step.card.tool for _, step in kept] == [tool for tool, _ in calls]
        left = [(place, step.card.tool) for place, step in kept if whole or not self._is_done(step)]
        tools = [tool for _, tool in left]
        self._require(tools == [tool for tool, _ in calls], "order", f"{card.id} should have the steps {tools}")
        return [place for place, _ in left] + [None] * (len(calls) - len(left))

    def _is_done(self, step):
        """It has succeeded, or a person has accepted the part of it that ran."""
        parts = (each for each in self._same_call(step) if each.state == "partial")
        dealt_with = any(self.world.observer.action(part.card.id).code in states.DEALT_WITH for part in parts)
        return step.state == "succeeded" or dealt_with

    def _same_call(self, record):
        return [each for each in self._in_task(record) if each.call == record.call]

    def _in_task(self, record):
        return self.world.oracle.control.tasks[record.card.task_id].records

    def narrowed(self, record, by, reason):
        """`record` is the request that was replaced. Targets may have been dropped from one of its steps."""
        records, record.stopped = self.world.oracle.records, f"{by} narrowed it"
        action_id, without = self.to_drop[reason]
        if not (job := self.jobs.get(action_id)):
            self._dropped[records[action_id].call] |= set(without)
        elif job.places is not None:
            job.dropped = {job.places[records[id].card.step - 1] for id in without}
            self._dropped[record.call] |= job.dropped

    def succeeded(self, record):
        self._succeeded_at[record.call] = record.succeeded_at = self.world.now

    def check_whole(self, action_id, state):
        """A sequence's state says what its steps did."""
        steps = self.steps_of(action_id)
        if state == "succeeded":
            self._require(all(s.state == "succeeded" for s in steps), "outcome", f"{action_id} skipped a step")
        elif state == "partial":
            may_have = any(step.changed or step.was_abandoned or step.state == "partial" for step in steps)
            self._require(may_have, "outcome", f"{action_id} is partial, and no step can have had an effect")
        elif state in states.NO_EFFECT:
            for step in steps:
                self.world.oracle.check_no_effect(step, f"the sequence of {step.card.id} is {state}")

    # What the provider sees

    def turn_came_at(self, record):
        """When the action that it comes after succeeded. None if that has not, and 0 if it comes after nothing."""
        if job := self.job_of(record):
            return job.steps[record.card.step - 1].succeeded_at if record.card.step > 1 else 0
        earlier = self.world.oracle.records.get(self.after.get(record.call))
        return self._succeeded_at.get(earlier.call) if earlier else 0

    def sent(self, record, key, targets=()):
        gone = self._dropped[record.call] & {id for id, _ in targets}
        self._require(not gone, "dropped", f"{key} went to {gone}, which was dropped")
        self._require(self.turn_came_at(record) is not None, "order", f"{key} was sent before its turn")
        self.world.count["sent.after_another"] += record.call in self.after
        if job := self.job_of(record):
            self._check_step(job, record, key)
        if not record.requests:
            self._check_limit(record, [record], "sent")

    def _check_step(self, job, record, key):
        number, whole = record.card.step, job.record
        self._require(job.steps[number] is record, "order", f"{key} is an old revision of its step")
        for other, step in job.steps.items():
            if other < number:
                missing = self.world.oracle.unreached(step)
                self._require(step.state == "succeeded" and not missing, "order", f"{key} overtook step {other}")
            elif other > number:
                self._require(not step.requests, "order", f"{key} was sent after step {other}")
        if job.places is not None:
            self._require(job.places[number - 1] not in self._dropped[whole.call], "dropped", f"{key} was dropped")
        elif number > 1:
            this, last = (self._succeeded_at.get(step.call[1]) for step in (record, job.steps[number - 1]))
            self._require(not (this and last) or this <= last, "order", f"{key} does not undo in reverse order")
        if record.requests:
            return
        self._require(not whole.stopped, "approval", f"{key} was sent although {whole.stopped}")
        self.world.oracle.check_tier(whole, key)
        if record.rides:
            on_card = [step.id for step in whole.card.steps][number - 1 : number] == [record.card.id]
            self._require(on_card, "approval", f"{key} is not the step that was on the card")
        elif whole.yes and record.card.tool != "lookup":
            self._require(record.yes, "approval", f"{key} runs on facts that nobody saw")

    def versions_left_for(self, record):
        """The versions that the earlier steps of its sequence left."""
        job = self.job_of(record)
        earlier = [step for number, step in job.steps.items() if number < record.card.step] if job else []
        return {id: version for step in earlier for id, version in step.versions.items()}

    def _check_limit(self, record, new, verb):
        if new := [each for each in new if each.card.tool in rules.LIMIT["tools"]]:
            counted = [
                each
                for each in self._in_task(record)
                if each.card.tool in rules.LIMIT["tools"] and (each.changed or each.state == "executing" or each in new)
            ]
            self._require(len(counted) <= rules.LIMIT["calls"], "limit", f"{record.card.id} was {verb} over the limit")


def _calls(card):
    return [(step["tool"], step["args"]) for step in card.args["steps"]]
