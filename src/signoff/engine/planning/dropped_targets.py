"""The facts of a batch from which people have dropped targets.

The arguments stay as they were, so the preview still lists those targets. They are taken out of every reading. What is
left does not depend on them, so a change to a dropped target does not make the plan stale.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from signoff.engine.guards.duplicate_effects import RECENT
from signoff.engine.planning import partial_previews
from signoff.engine.planning.draft import Draft
from signoff.engine.transaction.action_record import newest
from signoff.engine.transaction.context import Core
from signoff.model import narrowing
from signoff.model.calls import TaskRef
from signoff.model.narrowing import Narrowing
from signoff.model.outcomes import Execution
from signoff.model.plan import Plan
from signoff.model.preview import Money, Preview, Target
from signoff.model.records import ActionRow
from signoff.runtime.io import IO
from signoff.store.narrowing import REPLACED_TWIN
from signoff.store.session import Session


def digest(core: Core, target: Target) -> str:
    return core.keys.digest(f"dropped {target.name}")


def is_kept(core: Core, dropped: Sequence[Narrowing]) -> Callable[[Target], bool]:
    names = {name for each in dropped for name in each.names}
    masked = {name for each in dropped for name in each.masked}
    return lambda target: target.name not in names and not (masked and digest(core, target) in masked)


async def without(core: Core, io: IO, draft: Draft, run: Execution, read: Preview) -> Preview:
    """`read` is what the tool's preview gave just now."""
    kept = list(filter(is_kept(core, draft.dropped), read.targets))
    summary = partial_previews.summary(draft, kept, len(kept) + narrowing.count(draft.dropped))
    left = replace(read, summary=summary, targets=kept)
    if not (kept and read.amount and read.amount.amount):
        return left
    if len(kept) < len(read.targets):
        amount = await partial_previews.share(core, io, draft, run, read, kept)
    else:  # It no longer lists them. An amount that has not moved with that may still include them.
        unmoved = any(each.amount and Money(**each.amount) == read.amount for each in draft.dropped)
        amount = narrowing.share(read, kept) if unmoved else read.amount
    if amount:
        return replace(left, amount=amount)
    note = f"{narrowing.SHARE_UNKNOWN} The whole call was for {read.amount}."
    return replace(left, amount=None, evidence={**read.evidence, "amount": note})


def whole(plan: Plan) -> Preview:
    """The call as the tool's own preview describes it, with what was dropped."""
    assert plan.preview
    if not plan.dropped:
        return plan.preview
    first, gone = plan.dropped[0], (Target(**target) for each in plan.dropped for target in each.targets)
    amount = Money(**first.amount) if first.amount else None
    return Preview(first.summary, targets=[*plan.preview.targets, *gone], amount=amount)


def of_same_call(core: Core, task: TaskRef, effect_key: str) -> Sequence[Narrowing]:
    """What people have lately dropped from the same call in this task. Making it again does not bring that back."""
    with core.db.read() as session:
        return still_dropped(
            session, session.one(REPLACED_TWIN, effect_key=effect_key, tenant=task.tenant, task_id=task.id)
        )


def still_dropped(session: Session, twin: ActionRow | None) -> Sequence[Narrowing]:
    last = newest(session, twin.id) if twin else None
    if last is None or session.now() >= (last.row.ended_at or session.now()) + RECENT:
        return ()
    return last.plan.dropped
