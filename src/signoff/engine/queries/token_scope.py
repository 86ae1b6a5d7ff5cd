"""What a token lets its holder do. `read_access` says what they may read; each use case checks a person's roles.

An agent proposes, within its token's tools and actors. An app relays what an actor may say for
themselves with no role at all. Anything more is refused and audited.
"""

from dataclasses import replace

from signoff.engine.queries import read_access
from signoff.engine.transaction.action_record import by_id
from signoff.engine.transaction.context import Core, administration
from signoff.model import bounds
from signoff.model.bounds import checked_id, not_found
from signoff.model.calls import Checkpoint, TaskRef
from signoff.model.errors import SignoffError
from signoff.model.names import same
from signoff.model.ownership import belongs_to_others
from signoff.model.records import ActionRow, GrantRow, QuestionRow, TaskRow
from signoff.model.short_text import clip
from signoff.views.caller import Caller, forbidden

Subject = ActionRow | QuestionRow | GrantRow | TaskRow
_RECORDS: dict[str, type[ActionRow | QuestionRow | GrantRow]] = {
    "action": ActionRow,
    "question": QuestionRow,
    "grant": GrantRow,
}


def subject(core: Core, caller: Caller, kind: str, id: str) -> Subject:
    """The action, question or grant with this id, if it is in the caller's tenant."""
    with core.db.read() as session:
        return by_id(session, _RECORDS[kind], id, caller.tenant)


def refusal(core: Core, caller: Caller, about: Subject | None, message: str, code: str = "forbidden") -> SignoffError:
    """Audit a refused request in its subject's task, or else in the tenant's administration chain."""
    task_id = about and (about.id if isinstance(about, TaskRow) else about.task_id)
    lock = core.changing_stored_task(caller.tenant, task_id) if task_id else None
    with lock or core.changing_task(administration(caller.tenant)) as change:
        change.refuse(caller.who, about if isinstance(about, ActionRow) else None, code, message)
    return SignoffError(code, message)


def _beyond_token(core: Core, caller: Caller, about: Subject | None, what: str) -> SignoffError:
    return refusal(core, caller, about, forbidden(caller, what).message)


def _stored(core: Core, tenant: str, task_id: str) -> TaskRow | None:
    return core.db.get(TaskRow, tenant, bounds.name(task_id, "task's id"))


def task(
    core: Core,
    caller: Caller,
    task_id: str,
    actor: str | None = None,
    goal: str | None = None,
    *,
    starting: bool = True,
) -> TaskRef:
    """The task as this caller may work in it. One that is not stored yet needs its actor, and `starting`."""
    token, stored = caller.token, _stored(core, caller.tenant, task_id)
    named = stored.actor if stored else actor if actor is not None else token.for_actor if token else None
    if named is None or not (stored or starting):
        raise SignoffError("not_found", f"There is no task '{task_id}'. To start it, say whom it is for: actor.")
    bounds.name(named, "actor")
    if token and not token._may_name(named):
        raise _beyond_token(core, caller, stored, "this task" if stored else f"the actor {named}")
    if not token and not stored and not same(named, caller.name) and not roles(core, caller):
        raise not_found("task", task_id)
    ref = TaskRef.of(stored) if stored else TaskRef(caller.tenant, task_id, named)
    if actor is not None:
        replace(ref, actor=bounds.name(actor, "actor")).check(named)
    ref = replace(ref, goal=ref.goal or (clip(goal, 2000) if goal else None))
    return replace(ref, agent=caller.name, vouched=same(token.for_actor, named)) if token else ref


def require_sight(core: Core, caller: Caller, task_id: str) -> None:
    """A task that is not stored yet holds nothing to hide."""
    if task_if_any(core, caller, task_id):
        read_access.task(core, caller, task_id)


def proposed(caller: Caller, action: ActionRow) -> bool:
    """Whether this caller is the one who proposed the action."""
    if action.origin == "agent":
        return caller.kind == "agent" and action.agent in (None, caller.name)
    return caller.kind == "person" and same(caller.name, action.actor)


def roles(core: Core, caller: Caller) -> frozenset[str]:
    with read_access.reading(core, caller) as sight:
        return sight.roles


def require_tools(core: Core, caller: Caller, ref: TaskRef, *tools: str) -> None:
    for tool in tools:
        if caller.token and not caller.token._may_use(tool):
            raise _beyond_token(core, caller, _stored(core, ref.tenant, ref.id), f"the tool {tool!r:.80}")


def require_checkpoint(core: Core, caller: Caller, ref: TaskRef, point: Checkpoint | None) -> None:
    """A resume handler may call any tool, so a token with a list of tools may not start one or set its data."""
    if point and caller.token and caller.token.tools is not None:
        stored = _stored(core, ref.tenant, ref.id)
        if point.resume or (stored and stored.resume):
            raise _beyond_token(core, caller, stored, "resume handlers, since it is limited to some tools")


def concerns(about: Subject, user: str) -> bool:
    if isinstance(about, ActionRow) and about.is_for(user):
        return True
    return not isinstance(about, GrantRow) and same(about.actor, user)


def _user(core: Core, caller: Caller, about: Subject | None, actor: str | None) -> str:
    assert caller.token
    if actor is None:
        raise SignoffError("actor_required", "Say which of the app's signed-in users decided this: actor.")
    if not caller.token._may_name(bounds.name(actor, "actor")):
        raise _beyond_token(core, caller, about, f"the actor {actor}")
    return actor


def _not_theirs(core: Core, caller: Caller, about: Subject, actor: str) -> SignoffError:
    message = f"An app relays only what an actor may confirm or answer for themselves, and {actor} may not this."
    return refusal(core, caller, about, message)


def decider(core: Core, caller: Caller, about: Subject, actor: str | None, *, says_yes: bool) -> str:
    """For an app: the user whose decision it relays."""
    actor = _user(core, caller, about, actor)
    if isinstance(about, ActionRow):
        theirs = about.is_for(actor) or (same(about.actor, actor) and same(about.terms.confirmer, actor))
    else:
        theirs = isinstance(about, QuestionRow) and same(about.actor, actor) and about.to_role is None
    if not theirs:
        raise _not_theirs(core, caller, about, actor)
    if says_yes and isinstance(about, ActionRow) and about.terms.seats:
        _require_own_yes(core, caller, about, actor)
    return actor


def _require_own_yes(core: Core, caller: Caller, row: ActionRow, actor: str) -> None:
    """No role of the user counts through an app."""
    terms = row.terms
    if same(terms.actor, actor) and terms.staff.seats:
        return
    loaded = core.load(row.id)
    if any(belongs_to_others(each.plan.preview, actor) for each in (loaded, *loaded.steps)):
        message = "It touches what belongs to someone else, so an app cannot relay a decision on it. Staff decide."
        raise refusal(core, caller, row, message)
    if not (same(terms.actor, actor) or same(terms.confirmer, actor) or row.state == "rejected"):
        message = (
            f"The policy leaves this to staff, so {actor} can decline it but not confirm it. "
            f"To have {actor} asked first, add `actor` to `approvers` in the policy."
        )
        raise refusal(core, caller, row, message)


def task_of_user(core: Core, caller: Caller, task_id: str, actor: str | None) -> TaskRef:
    """For an app: the stored task of the user for whom it speaks."""
    stored = _stored(core, caller.tenant, task_id)
    actor = _user(core, caller, stored, actor)
    if stored is None:
        raise not_found("task", task_id)
    if not same(stored.actor, actor):
        raise _not_theirs(core, caller, stored, actor)
    return TaskRef.of(stored)


def task_if_any(core: Core, caller: Caller, task_id: str | None) -> TaskRow | None:
    return _stored(core, caller.tenant, checked_id("task", task_id)) if task_id else None
