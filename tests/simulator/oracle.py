"""Judges every sending, every effect and every outcome, at the moment that it happens.

Who approved what, and when, it learns from the people themselves. Roles and the policy it learns from
whoever changes them, and effects from the provider. It never reads the gate's votes, attempts or locks.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from signoff.policy import file
from tests.simulator import rules
from tests.simulator.hands import Control
from tests.simulator.ordering import Ordering
from tests.simulator.provider import SEQUENCE, UNDO_WITHIN, kind_of

NO_EFFECT = {"denied", "rejected", "expired", "cancelled", "revoked", "superseded", "stale", "failed"}
UNSETTLED = {"executing", "outcome_unknown", "needs_recovery", "abandoned"}
#: The keys of the calls that people make under a lease start with this.
BY_HAND = "hand"


def shown(action):
    """What a person reads on the card."""
    targets = action.preview.targets if action.preview else ()
    return action.tool, action.args, tuple((target.id, target.version) for target in targets)


@dataclass(eq=False)
class Record:
    """What the oracle knows of one action."""

    #: The action as it was first shown.
    card: object
    planned_at: float
    #: How many effects the world had seen by then.
    effects_before: int
    #: The same for all revisions, retries and remainders of one call, and for calls under one key.
    call: tuple
    #: Whose call it is: the "agent", the holder of a "lease", or a "person" who needs none.
    origin: str = "agent"
    editors: tuple = ()
    undoes: str | None = None
    #: The business effect, where other calls can have the same one.
    effect: tuple | None = None
    state: str = "planning"
    #: For each person who said yes, what they were shown.
    yes: dict = field(default_factory=dict)
    approved_at: float | None = None
    #: Why it must never be sent, as a person was told.
    stopped: str | None = None
    edited_by: str | None = None
    approved_in_freeze: bool = False
    said_no_effect: set = field(default_factory=set)
    requests: list = field(default_factory=list)
    #: For each target that it changed, the number of that effect.
    changed: dict = field(default_factory=dict)
    #: The version at which it left each of them.
    versions: dict = field(default_factory=dict)
    succeeded_at: float | None = None
    was_abandoned: bool = False
    #: Whether it is a step that is decided with its sequence.
    rides: bool = False


class Oracle:
    def __init__(self, world):
        self.world = world
        self.records = {}
        self.roles = dict(rules.ROLES)
        self.disabled = set()
        #: The tools that are frozen. None stands for all writes.
        self.frozen = set()
        #: The active policy, whether a person chose it, and those that programs have brought.
        self.policy, self.chosen, self._brought = "usual", False, set()
        #: For each action, the own policy of the process that last sent it.
        self.senders = {}
        self.control, self.ordering = Control(world), Ordering(world)
        self._asked = set()
        self._twins = defaultdict(list)
        self._done = {}
        #: For each effect whose last run errored: that action.
        self._errored = {}

    def _require(self, holds, invariant, why):
        if not holds:
            self.world.violate(invariant, why)

    # What agents and people report

    def asked(self, task, tool, args):
        self._asked.add((task, tool, *sorted(args.items())))

    def approved(self, seen, by, answer):
        """A yes to a sequence is a yes to each step, as its card showed it."""
        self._require(not self.records[seen.id].rides, "approval", f"{by} decided on the step {seen.id} alone")
        if "actor" in seen._seats:
            actor = self.control.tasks[seen.task_id].actor
            in_turn = not {by, *self.records[seen.id].yes}.isdisjoint([actor])
            self._require(in_turn, "approval", f"{by} voted on {seen.id} before {actor} had said yes")
            self.world.count["voted.after_the_actor"] += by != actor
        for card in (seen, *seen.steps):
            record = self.records[card.id]
            record.yes[by] = shown(card)
            if answer.state == "approved" and record.approved_at is None:
                record.approved_at, record.approved_in_freeze = self.world.now, self._is_frozen(record)

    def _is_frozen(self, record):
        return record.card.tool in self.frozen or (None in self.frozen and record.card.tool != "lookup")

    def took_back(self, by, answer):
        record = self.records[answer.id]
        if answer.state == "awaiting_approval":
            for each in (record, *self.ordering.steps_of(answer.id)):
                each.yes.pop(by, None)
        else:
            record.stopped = f"{by} was told that it is {answer.state}"

    def edited(self, action_id, by):
        self.records[action_id].edited_by = by
        self.records[action_id].stopped = f"{by} edited it"

    # What the gate announces

    def planned(self, card, who):
        world, before = self.world, self.records.get(card.previous_id)
        call = (card.task_id, card.key) if card.key else (card.id,)
        record = Record(card, world.now, world.count["effects"], call)
        if card.link == "compensation" and before:
            record.call, record.undoes = ("undo", before.call), card.previous_id
        elif before:
            record.call, record.undoes = before.call, before.undoes
            record.editors = (*before.editors, *filter(None, [before.edited_by]))
        in_task = self.control.tasks[card.task_id].records
        if unplanned := self.records.get(card.id):
            record.origin = unplanned.origin
            in_task.remove(unplanned)
        elif before and card.link in ("edit", "answer", "narrow", "recheck"):
            record.origin = before.origin
        elif card.link:
            record.origin = "person" if who.startswith("person:") else "agent"
        elif (card.key or "").startswith(BY_HAND):
            record.origin = "lease"
        self.records[card.id] = record
        in_task.append(record)
        self.ordering.planned(record, before)
        whole = card.link not in ("compensation", "remainder") and (before is None or before.effect)
        if card.tool != SEQUENCE and (self.ordering.is_whole(record) if record.rides else whole):
            by_name = card.plan_hash and kind_of(card.tool).effect_key
            record.effect = card.tool, card.args.get("name"), None if by_name else card.args.get("amount")

    def moved(self, action_id, state, code):
        record = self.records[action_id]
        record.state = state
        record.was_abandoned |= state == "abandoned"
        self.check_outcome(action_id, state)
        if state == "succeeded":
            self.ordering.succeeded(record)
        elif state == "executing" and record.card.tool == "lookup":  # The provider does not know whose read it is.
            self.ordering.sent(record, action_id)
        if record.card.tool == SEQUENCE:
            return
        erred = any(request.erred for request in record.requests)
        if state == "errored":
            self._require(erred and record.card.tier != "L3", "outcome", f"{action_id} must not be errored")
            self._errored[record.effect] = action_id
        elif state in ("succeeded", "partial"):
            self._errored.pop(record.effect, None)
        elif state == "failed" and code not in ("resolved", "reconciled"):
            self._require(not erred, "outcome", f"the error of {action_id} was taken for proof of no effect")
        if state == "failed" and code == "resolved" and record.card.tier == "L3":
            self._require(len(record.said_no_effect) > 1, "outcome", f"one person's word made {action_id} failed")

    def check_outcome(self, action_id, state):
        record = self.records[action_id]
        if record.card.tool == SEQUENCE:
            self.ordering.check_whole(action_id, state)
        elif state in NO_EFFECT:
            self.check_no_effect(record, f"{action_id} is {state}")
        elif state == "succeeded":
            missing = self.unreached(record)
            self._require(not missing, "outcome", f"{action_id} is succeeded, but never reached {missing}")

    def check_no_effect(self, record, said):
        self._require(not record.changed, "outcome", f"{said}, but it took effect")
        self._require(not self._under_way(record), "outcome", f"{said}, but it can still land")

    def unreached(self, record):
        return [id for id, _ in shown(record.card)[2] if id not in record.changed and record.card.tool != "lookup"]

    def check_item(self, key, state):
        landed = bool(self.world.provider.ledger[key])
        if state != "unknown":
            self._require(landed == (state == "succeeded"), "outcome", f"item {key} is {state}; the ledger disagrees")

    def _under_way(self, record):
        return any(map(self.world.provider.can_land, record.requests))

    def started_with(self, policy):
        if policy and not self.chosen and policy not in self._brought:
            self.policy = policy
        elif policy and policy != self.policy:
            self.world.count["policy.apart"] += 1
        self._brought.add(policy)
        active = self.world.observer.policies.show().version
        wanted = file.load(self.world.policy(self.policy)).version
        self._require(active == wanted, "policy", f"'{self.policy}' should be active after a start with '{policy}'")

    # What the provider sees

    def sent(self, request):
        record = self.records[request.action_id]
        self.control.sent(record, request.key)
        self.ordering.sent(record, request.key, request.targets)
        self._check_content(record, request)
        self._require(not self._is_frozen(record), "freeze", f"{request.key} was sent during a freeze")
        self.world.count["waited_out_a_freeze"] += record.approved_in_freeze
        # The later items of a batch go out on the approval that its first item consumed.
        if not record.requests or request.attempt > 1:
            self._check_approval(record, request, self.policy)
            if own := self.senders.get(request.action_id):
                self._check_approval(record, request, own)
        self._require(record.card.actor not in self.disabled, "approval", f"the actor of {request.key} is disabled")
        if not record.requests and record.effect:
            self._check_twins(record)
            self._twins[record.effect].append(record)
        record.requests.append(request)

    def _check_content(self, record, request):
        card, key = record.card, request.key
        asked = (card.task_id, request.tool.removesuffix(".undo"), *sorted(request.args.items())) in self._asked
        self._require(asked, "approval", f"nobody asked for what {key} carries")
        left = self.ordering.versions_left_for(record)
        for tool, args, targets in [shown(card), *record.yes.values()]:
            if kind_of(tool).batch == "items":
                targets = targets[int(key.rpartition("-")[2]) :][:1]
            carried = tuple((id, left.get(id, version)) for id, version in targets)
            self.world.count["sent.on_an_earlier_steps_version"] += targets != carried == request.targets
            same = (tool, args) == (request.tool, request.args) and request.targets in (targets, carried)
            self._require(same, "approval", f"{key} is not what was shown: {tool} {args} {targets}")

    def _check_approval(self, record, request, policy):
        world, card, key = self.world, record.card, request.key
        self._require(not record.stopped, "approval", f"{key} was sent although {record.stopped}")
        wanted = rules.seats(policy, request.tool, request.args)
        self._require(wanted is not None, "approval", f"the policy '{policy}' forbids {key}")
        voters, outsiders = self._voters(record)
        if wanted == rules.ONE:
            enough = card.actor in voters or rules.fill(wanted, voters, self.roles)
        else:
            enough = rules.fill(wanted or (), outsiders, self.roles)
        self._require(enough, "approval", f"{key} ({card.tier}) needs {wanted}, and has {voters}")
        if wanted == rules.BIG:
            self._require(self.control.tasks[card.task_id].actor in record.yes, "approval", f"{key} lacks consent")
        self.check_tier(record, key)
        planned_at = self.ordering.job_of(record).record.planned_at if record.rides else record.planned_at
        approved_at = record.approved_at or planned_at
        request_card = self.ordering.job_of(record).record.card if record.rides else card
        to_decide = world.decide_within * (2 if "actor" in request_card._seats else 1)
        self._require(approved_at < planned_at + to_decide, "approval", f"{key} was approved too late")
        due_since = max(approved_at, self.ordering.turn_came_at(record) or 0)
        self._require(world.now < due_since + world.execute_within, "approval", f"{key} was sent too late")
        if record.undoes:
            first = self.records[record.undoes].requests[:1]
            in_time = first and world.now < first[0].made_at + UNDO_WITHIN
            self._require(in_time, "approval", f"{key} was sent outside the undo window")

    def _voters(self, record):
        """Those whose yes still counts, and those of them who had no hand in the call."""
        involved = (record.card.actor, self.control.tasks[record.card.task_id].actor, *record.editors)
        voters = [person for person in record.yes if person not in self.disabled]
        return voters, [person for person in voters if person not in involved]

    def check_tier(self, record, key):
        tier, (voters, outsiders) = record.card.tier, self._voters(record)
        enough = {"L2": len(voters) >= 1, "L3": len(outsiders) >= 2}.get(tier, True)
        self._require(enough, "approval", f"{key} was sent, and {record.card.id} ({tier}) has only {voters}")

    def _check_twins(self, record):
        if errored := self._errored.get(record.effect):
            self.world.count["repeats_after_error"] += 1
            told = any(errored in warning for warning in record.card.warnings)
            self._require(record.yes and told, "repeat", f"{record.card.id} repeats {errored} with no informed yes")
        for twin in self._twins[record.effect]:
            pair = f"{record.card.id} was sent while its twin {twin.card.id}"
            self._require(not self._under_way(twin), "duplicate", f"{pair} can still land")
            self._require(twin.state not in UNSETTLED, "duplicate", f"{pair} is {twin.state}")
            known = all(number <= record.effects_before for number in twin.changed.values())
            # Two steps of one sequence were shown together.
            known |= record.rides and twin.card.sequence_id == record.card.sequence_id
            self._require(known, "duplicate", f"{pair} has taken effect since it was planned")

    def landed(self, request):
        record = self.records[request.action_id]
        self._require(record.state not in NO_EFFECT, "outcome", f"{request.key} landed, but is {record.state}")
        for target, _ in request.targets:
            earlier = self._done.get((record.call, target))
            self._require(not earlier, "duplicate", f"{request.key} did to {target} what {earlier} had done")
            if not request.erred:  # After an error, a person may have the call made again.
                self._done[record.call, target] = request.key
            record.changed[target] = self.world.count["effects"]
            if kind_of(request.tool).versioned:
                record.versions[target] = self.world.provider.versions[target]
            if record.undoes:
                applied = (self.records[record.undoes].call, target) in self._done
                self._require(applied, "approval", f"{request.key} undid {target}, which was never changed")
