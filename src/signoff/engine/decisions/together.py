"""One decision on several requests. Each vote names its own plan, and one that is refused does not stop the others."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from signoff.engine.decisions import policies, votes
from signoff.engine.tasks import takeover
from signoff.engine.transaction.action_record import Loaded, by_id, load
from signoff.engine.transaction.change import Change, Refused, person
from signoff.engine.transaction.context import Core
from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, TaskRow
from signoff.operations.actions import Actions
from signoff.operations.declaration import serves
from signoff.policy.rules import Policy
from signoff.store.session import Session
from signoff.views.caller import Caller

#: One page of the inbox.
MOST = 50


@dataclass
class Decided:
    loaded: Loaded
    refusal: SignoffError | None = None
    #: Whether the decision paused its task.
    paused: bool = False


def why_alone(loaded: Loaded) -> Phrase | None:
    """Why a request is never decided in a group, nor covered by a grant."""
    if loaded.row.tier == "L3" or loaded.plan.danger:
        return say("A high-risk request is decided on its own page.")
    if loaded.row.is_sequence:
        return say("A sequence is decided on its own page, which shows its steps.")
    if "unmet" in loaded.plan.head.get("after", ()):
        return say("An earlier call of its turn did not succeed, so it is decided on its own page.")
    if loaded.plan.from_content:
        return say("A value in it came only from text that the agent read, so it is decided on its own page.")
    return None


def check_size(count: int) -> None:
    if count > MOST:
        raise SignoffError("too_large", say("At most {count} requests can be decided together.", count=MOST))


@serves(Actions.approve_together)
def approve(core: Core, caller: Caller, plans: Mapping[str, str]) -> list[Decided]:
    def vote(change: Change, loaded: Loaded) -> None:
        standing = votes.open_vote(change, loaded, caller.person, str(plans[loaded.row.id]))
        _require_ordinary(change, loaded, caller)
        votes.say_yes(core, change, loaded, standing.spelled(caller.person), standing, caller.channel)

    found = []
    for row in _rows(core, caller, plans):
        with core.changing(row.id) as (change, loaded):
            found.append(decided := Decided(loaded))
            try:
                vote(change, loaded)
            except Refused as refusal:
                decided.refusal = refusal
        if not decided.refusal:
            decided.loaded = policies.carry_out(core, loaded)
    return found


@serves(Actions.reject_together)
def reject(core: Core, caller: Caller, plans: Mapping[str, str | None], reason: str | None) -> list[Decided]:
    """A task's requests are rejected in one commit, which counts as one rejection."""
    rows, by_task = _rows(core, caller, plans), defaultdict[tuple[str, str], list[str]](list)
    reason = votes.words(reason, needed=not all(row.is_for(caller.person) for row in rows))
    for row in rows:
        by_task[row.tenant, row.task_id].append(row.id)
    with core.db.read() as session:  # Children first: a parent's pause would cancel what was to be rejected.
        order = sorted(by_task, key=lambda task: -_depth(session, *task))
    found: dict[str, Decided] = {}
    for task in order:
        with core.changing_stored_task(*task) as change:
            counted: list[Policy | None] = []
            for id in by_task[task]:
                found[id] = decided = Decided(load(change.session, id))
                try:
                    _require_ordinary(change, decided.loaded, caller)
                    counted.append(votes.say_no(core, change, decided.loaded, caller, reason, plans[id]))
                except Refused as refusal:
                    decided.refusal = refusal
            if (policy := next(filter(None, counted), None)) and change.task.control == "agent":
                takeover.count_rejection(change, policy)
                for id in by_task[task]:
                    found[id].paused = change.task.control != "agent"
    return [found[id] for id in plans]


def _rows(core: Core, caller: Caller, plans: Mapping[str, object]) -> list[ActionRow]:
    """An id that names nothing is refused before any request is decided."""
    bounds.name(caller.person, "person's id")
    if not isinstance(plans, Mapping):
        raise SignoffError("invalid_request", "`plans` maps each action's id to the hash of its plan.")
    check_size(len(plans))
    with core.db.read() as session:
        return [by_id(session, ActionRow, id, None if caller.any_tenant else caller.tenant) for id in plans]


def _require_ordinary(change: Change, loaded: Loaded, caller: Caller) -> None:
    if why := why_alone(loaded):
        raise change.refuse(person(caller.person), loaded.row, "not_together", why)


def _depth(session: Session, tenant: str, task_id: str) -> int:
    task = session.get(TaskRow, tenant, task_id)
    return 1 + _depth(session, tenant, task.parent_id) if task and task.parent_id else 0
