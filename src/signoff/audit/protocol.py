"""Replay one audit chain. Check its links, and that each plan had its quorum and was sent once and in time."""

import itertools
import json
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from signoff.model import events, states, times
from signoff.model.names import fold, same
from signoff.model.plan import Plan
from signoff.model.quorum import Terms
from signoff.model.records import Event

#: An event's time is read a moment after the check that it records.
_CLOCK_TOLERANCE = 1.0


class Breach(Exception):
    pass


def require(holds: object, why: str) -> None:
    if not holds:
        raise Breach(why)


@dataclass(slots=True)
class _Request:
    """What is remembered of an action until it ends."""

    terms: Terms
    proposed_at: float
    valid_until: float
    resends: bool
    #: Whether it is a read that needed nobody's approval.
    free_read: bool
    deadline: float = float("inf")
    #: Each voter, and those for whom they may stand.
    votes: dict[str, list[str]] = field(default_factory=dict)
    #: break_glass.used, observed or restore.in_doubt.
    exemptions: set[str] = field(default_factory=set)
    #: Whether it is approved, and its turn has not come.
    waits: bool = False
    approved: bool = False
    #: For a step: its sequence and its number, and whether it is only a place for one that is asked separately.
    sequence: str | None = None
    number: int = 0
    separately: bool = False
    #: For a sequence: each step's number and hash by its id, and the numbers of those that have succeeded.
    steps: dict[str, tuple[int, str]] = field(default_factory=dict)
    done: set[int] = field(default_factory=set)

    @property
    def has_consent(self) -> bool:
        return not self.terms.actor or any(same(voter, self.terms.actor) for voter in self.votes)

    def start_deadline(self, event: Event, payload: dict[str, Any]) -> None:
        self.deadline = min(payload["execute_by"], event.at + self.terms.execute_within, self.valid_until)


class Replay:
    def __init__(self) -> None:
        #: How far the chain has been followed, and the link at which it then ends.
        self.length, self.link = 0, events.GENESIS
        #: Each action's state, as the events have it.
        self.states: dict[str, str] = {}
        self.executions = 0
        self._hashes: dict[str, str] = {}
        self._requests: dict[str, _Request] = {}
        self._control = "agent"
        self._grants: Counter[str] = Counter()
        #: By action id ("" for none): the first erased event that no erasure event has explained yet.
        self._unexplained: dict[str, int] = {}

    def step(self, event: Event, plan: Plan | None) -> None:
        """`plan` comes with the event that proposes it, unless it has been erased."""
        self._follow(event)
        id, (subject, _, what) = event.action_id or "", event.kind.partition(".")
        payload: dict[str, Any] = json.loads(event.payload or "{}")
        self._erasures(event, id)
        if event.plan_hash:
            require(self._hashes.setdefault(id, event.plan_hash) == event.plan_hash, f"{id} changes its plan's hash")
        if event.kind == "action.proposed":
            self._proposed(event, id, payload, plan)
        elif subject == "action" and what != "planning":
            self._moved(event, id, what, payload)
        elif event.kind == "grant.given":
            self._grants[payload.get("grant", "")] = payload.get("uses", 0)
        elif subject == "control" and what in states.CONTROL:
            require(what in states.CONTROL[self._control], f"the task goes from {self._control} to {what}")
            self._control = what
        elif request := self._requests.get(id):
            self._apply_to_request(event, request, payload)
        if event.kind == "action.planning":
            self.states[id] = "planning"

    def _follow(self, event: Event) -> None:
        self.length += 1
        require(event.seq == self.length, f"its event {self.length} is missing or out of order")
        require(events.follows(self.link, event), f"its event {self.length} was changed after it was written")
        self.link = event.link

    def _erasures(self, event: Event, id: str) -> None:
        if event.payload is None:
            self._unexplained.setdefault(id, event.seq)
        if event.kind == "erased.action":
            self._unexplained.pop(id, None)
        elif event.kind == "erased.task":
            self._unexplained.clear()

    def end(self) -> None:
        for seq in self._unexplained.values():
            raise Breach(f"the details of its event {seq} are gone, and no erasure is recorded")

    def _proposed(self, event: Event, id: str, payload: dict[str, Any], plan: Plan | None) -> None:
        require(self.states.setdefault(id, "planning") == "planning", f"{id} is proposed twice")
        if event.payload is None or not event.plan_hash:
            return
        require(plan and plan.hash == event.plan_hash, f"the plan of {id} is missing, or is not the one with its hash")
        assert plan
        head = plan.head
        ours = (head["action"], head["tenant"], head["task"], head["terms"])
        require(ours == (id, event.tenant, event.task_id, payload["terms"]), f"the plan of {id} is another action's")
        valid_until = times.from_iso(head["valid_until"])
        free_read = head["declared"] == ["read"] and not plan.terms.seats
        self._requests[id] = request = _Request(plan.terms, event.at, valid_until, bool(head["dedupes_for"]), free_read)
        if place := head.get("sequence"):
            request.sequence, request.number, request.separately = place["id"], place["step"], "separately" in head
        for number, step in enumerate(head.get("steps", ()), 1):
            known = self._hashes.get(step["action"]) == step["plan_hash"]
            require(known, f"step {number} of {id} is not the plan that it lists")
            request.steps[step["action"]] = number, step["plan_hash"]

    def _apply_to_request(self, event: Event, request: _Request, payload: dict[str, Any]) -> None:
        person = event.who.removeprefix("person:")
        if event.kind == "vote.approve" and payload.get("subject") == "plan" and event.plan_hash:
            require(person != event.who, f"{event.who} votes, and is no person")
            in_turn = request.has_consent or same(person, request.terms.actor)
            require(in_turn, f"{event.who} votes on {event.action_id} before its actor has said yes")
            request.votes[person] = list(payload.get("stands_for", ()))
        elif event.kind == "consent.given" and payload:
            require(request.has_consent, f"staff are asked about {event.action_id} before its actor has said yes")
            for each in (request, *filter(None, map(self._requests.get, request.steps))):
                each.deadline = min(payload["decide_by"], each.valid_until)
        elif event.kind in ("vote.withdrawn", "vote.reject") and payload.get("subject", "plan") == "plan":
            request.votes.pop(person, None)
        elif event.kind == "order.released" and payload:
            ended = self.states.get(payload["earlier"], "planning") not in states.OPEN
            require(request.waits and ended, f"{event.action_id} is released before its turn")
            request.waits = False
            request.start_deadline(event, payload)
        elif event.kind == "escalated":
            due = request.proposed_at + (request.terms.backup_after or 0)
            require(event.at >= due - _CLOCK_TOLERANCE, f"{event.action_id} is escalated early")
            request.terms = replace(request.terms, widened=True)
        elif event.kind in ("break_glass.used", "observed", "restore.in_doubt"):
            request.exemptions.add(event.kind)

    def _moved(self, event: Event, id: str, state: str, payload: dict[str, Any]) -> None:
        old, request = self.states.get(id), self._requests.get(id)
        may_be_read = request.free_read if request else event.payload is None
        read = may_be_read and state in states.READ.get(old or "", ())
        require(read or (old and state in states.ACTION[old]), f"{id} goes from {old or 'nowhere'} to {state}")
        self.states[id] = state
        self.executions += (read or (old, state) == ("approved", "executing")) and not (request and request.steps)
        if state in ("approved", "executing") and event.payload is not None:
            require(request and event.plan_hash, f"{id} is {state} with no plan")
        if request is None:
            return
        if request.sequence:
            self._step_moved(id, request, state)
        if state == "succeeded" and request.steps:
            require(len(request.done) == len(request.steps), f"{id} succeeds, and not all of its steps have")
        if state == "awaiting_approval":
            request.deadline = payload["decide_by"]
        elif state == "approved":
            require(event.at < request.deadline + _CLOCK_TOLERANCE, f"{id} is approved after its deadline")
            require(self._has_quorum(id, request, payload), f"{id} is approved without its quorum")
            request.approved = True
            request.waits = "waits_for" in payload
            request.start_deadline(event, payload)
        elif state == "executing" and "restore.in_doubt" not in request.exemptions and not request.steps:
            require(event.at < request.deadline + _CLOCK_TOLERANCE, f"{id} is sent after its approval ran out")
            require(not request.waits, f"{id} is sent before the action that it comes after has ended")
            require(old == "approved" or request.resends, f"{id} is sent again, and its provider does not de-duplicate")
        elif state not in states.OPEN:
            del self._requests[id]

    def _step_moved(self, id: str, step: _Request, state: str) -> None:
        sequence = self._requests.get(step.sequence or "")
        if state == "approved" or (state == "executing" and "restore.in_doubt" not in step.exemptions):
            require(sequence and sequence.approved, f"{id} is {state}, and its sequence is not approved or has ended")
            assert sequence
            if state == "executing":
                require(not step.separately, f"{id} is sent, and was to be asked separately")
                require(step.number not in sequence.done, f"{id} is sent, and that step has succeeded already")
                is_next = step.number == 1 or step.number - 1 in sequence.done
                require(is_next, f"{id} is sent before the step before it has succeeded")
        elif state == "succeeded" and sequence:
            sequence.done.add(step.number)

    def _is_covered(self, id: str, step: _Request) -> bool:
        """Whether its sequence lists exactly this plan, and asked for all the people that it needs."""
        sequence = self._requests[step.sequence or ""]
        if step.terms.actor and not same(step.terms.actor, sequence.terms.actor):
            return False
        mine, whole = step.terms.staff, sequence.terms.staff
        if sequence.terms.actor and (not mine.seats or same(mine.confirmer, sequence.terms.actor)):
            mine = Terms(confirmer=whole.confirmer)  # The actor's yes is all that it needs.
        barred = set(map(fold, mine.barred)) <= set(map(fold, whole.barred))
        seats = Counter(mine.seats) <= Counter(whole.seats) and whole.confirmer in (None, mine.confirmer)
        return sequence.steps.get(id) == (step.number, self._hashes[id]) and seats and barred

    def _has_quorum(self, id: str, request: _Request, payload: dict[str, Any]) -> bool:
        if not request.terms.seats or "observed" in request.exemptions:
            return True
        if "break_glass.used" in request.exemptions:
            return request.has_consent
        if "grant" in payload:
            self._grants[payload["grant"]] -= 1
            return self._grants[payload["grant"]] >= 0
        if request.sequence and payload.get("sequence"):
            return self._is_covered(id, request)
        # An approval is judged by the rule that it was given under. Without the mark, each spelling is a person.
        key = fold if payload.get("names") == events.FOLDED else _exact
        staff = request.terms.staff
        terms = replace(staff, confirmer=staff.confirmer and key(staff.confirmer), barred=tuple(map(key, staff.barred)))
        roster: dict[str, set[str]] = {}
        for name, roles in payload.get("roles", {}).items():
            roster.setdefault(key(name), set()).update(roles)
        votes = ([voter, *others] for voter, others in request.votes.items() if key(voter) not in terms.barred)
        choices = itertools.islice(itertools.product(*votes), 10_000)
        filled = any(not terms.empty_seats(map(key, names), roster) for names in choices)
        return filled and request.has_consent


def _exact(name: str) -> str:
    """Encode a name so that different spellings stay different after folding."""
    return name.encode().hex()
