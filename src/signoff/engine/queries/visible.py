"""Lists and details, cut down to what the caller may read. The pages and the API both use these."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from signoff.engine.decisions import grants as granting
from signoff.engine.identity import people
from signoff.engine.planning import active_policy, revisions
from signoff.engine.planning.pinned_arguments import Pins
from signoff.engine.queries import listing, queues, read_access, task_state
from signoff.engine.queries.listing import Filters, Row
from signoff.engine.queries.read_access import Sight, reading
from signoff.engine.queries.task_state import Picture
from signoff.engine.transaction.action_record import Loaded, newest
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds
from signoff.model.bounds import not_found
from signoff.model.records import ActionRow, Event, GrantRow, LoginRow, QuestionRow, ReviewRow, TaskRow
from signoff.store import history, notices
from signoff.store import queries as q
from signoff.views.administration import Apart, Person
from signoff.views.caller import Caller, forbidden

#: How many pages one request looks through for rows that its caller may read.
_PAGES_SEARCHED = 10


def _page(
    core: Core,
    caller: Caller,
    fetch: Callable[..., tuple[list[Row], str | None]],
    may_read: Callable[[Sight, Row], bool],
    after: str | None,
    size: int,
) -> tuple[list[Row], str | None]:
    """Readable rows, and the next page's `after`. A page may be short, or empty, and still have a next."""
    size = min(max(size, 1), bounds.LARGEST_PAGE)
    with reading(core, caller) as sight:
        everything = sight.everything
    if everything:
        return fetch(after=after, size=size)
    found: list[Row] = []
    for _ in range(_PAGES_SEARCHED):
        rows, after = fetch(after=after, size=bounds.LARGEST_PAGE)
        with reading(core, caller) as sight:
            found += (row for row in rows if may_read(sight, row))
        if len(found) > size:
            return found[:size], found[size - 1].id
        if after is None:
            break
    return found, after


def _only_actor(caller: Caller) -> str | None:
    actors = caller.token.actors if caller.token else None
    return actors[0] if actors and len(actors) == 1 else None


def actions(core: Core, caller: Caller, filters: Filters, *, after: str | None = None, size: int = 50) -> listing.Page:
    """Newest first."""
    if caller.kind == "app" and (filters.search or filters.by or filters.tier):
        raise forbidden(caller, "the filters `search`, `by` and `tier`, which would tell what only staff may read")
    # In these states an agent also looks for the undos and remainders that other people have asked of it.
    if filters.state not in ("planning", "approved", "outcome_unknown", "needs_recovery"):
        filters = replace(filters, actor=filters.actor or _only_actor(caller))
    with reading(core, caller) as sight:
        evidence = sight.everything and not caller.token
    fetch = partial(listing.history, core, caller.tenant, filters, evidence=evidence)
    return listing.Page(*_page(core, caller, fetch, Sight.action, after, size))


def tasks(
    core: Core, caller: Caller, filters: Filters, *, ended: bool = False, after: str | None = None, size: int = 50
) -> tuple[list[Picture], str | None]:
    """The open tasks or the ended ones, newest first, and the next page's `after`."""
    with reading(core, caller) as sight:
        # A person with no role is usually a customer, whose few tasks an index finds among everyone's.
        own = _only_actor(caller) if caller.token or sight.roles else caller.name
    filters = replace(filters, actor=filters.actor or own)
    fetch = partial(listing.tasks, core, caller.tenant, filters, ended=ended)
    rows, after = _page(core, caller, fetch, Sight.task, after, size)
    with core.db.read() as session:
        return [task_state.picture(session, row) for row in rows], after


def held_tasks(core: Core, caller: Caller) -> list[Picture]:
    """The tasks that a person holds, or that wait for one to resume them."""
    with reading(core, caller) as sight:
        held = (task_state.picture(sight.session, row) for row in sight.session.all(q.HELD_TASKS, tenant=caller.tenant))
        return [each for each in held if sight.task(each.task)]


def task(core: Core, caller: Caller, task_id: str) -> tuple[Picture, TaskRow | None, list[str]]:
    """A task, its parent and its children's ids."""
    row = read_access.task(core, caller, task_id)
    with reading(core, caller) as sight:
        children = sight.session.all(q.CHILDREN, tenant=row.tenant, task_id=row.id)
        picture = task_state.picture(sight.session, row)
        return picture, sight.find_task(row.parent_id), list(filter(sight.find_task, children))


def timeline(
    core: Core, caller: Caller, task_id: str, since: int, size: int
) -> tuple[list[Event], dict[str, ActionRow]]:
    """A task's events from the one numbered `since`, and the actions that they are about."""
    rows = listing.timeline(core, caller.tenant, task_id, since=since, size=size)
    with reading(core, caller) as sight:
        events = list(filter(sight.event, rows))
        ids = {event.action_id for event in events if event.action_id}
        return events, {id: row for id in ids if (row := sight.session.get(ActionRow, id))}


def questions(core: Core, caller: Caller, *, mine: bool = False, task_id: str | None = None) -> list[QuestionRow]:
    """The open questions, or all of one task's. With `mine`, those that the caller can answer now."""
    rows = queues.questions(core, caller.tenant, by=caller.name if mine else None, task_id=task_id)
    with reading(core, caller) as sight:
        return [] if mine and caller.token else list(filter(sight.question, rows))


def question(core: Core, caller: Caller, question_id: str) -> tuple[QuestionRow, ActionRow | None, TaskRow | None]:
    """A question, the action that it is about, and its task."""
    row = read_access.question(core, caller, question_id)
    with reading(core, caller) as sight:
        about = sight.session.get(ActionRow, row.action_id) if row.action_id else None
        return row, about if about and sight.action(about) else None, sight.find_task(row.task_id)


def recovery(core: Core, caller: Caller) -> list[ActionRow]:
    with reading(core, caller) as sight:
        return list(filter(sight.action, queues.in_recovery(sight.session, caller.tenant)))


def case(core: Core, caller: Caller, action_id: str) -> queues.History:
    """An action with its attempts and events."""
    with reading(core, caller) as sight:
        found = queues.history(sight.session, sight.require_action(action_id).id)
        return replace(found, loaded=sight.shown(found.loaded))


def newest_revision(core: Core, caller: Caller, action_id: str) -> str | None:
    """The id of the last revision that followed this action."""
    with reading(core, caller) as sight:
        next_id = sight.require_action(action_id).next_id
        return next_id and newest(sight.session, next_id).row.id


def schema(core: Core, caller: Caller, action_id: str) -> dict[str, Any]:
    """The JSON Schema of an action's arguments, as it was stored with the plan."""
    return revisions.schema_of(core, read_access.action(core, caller, action_id))


def reviews(core: Core, caller: Caller, *, mine: bool = False) -> list[tuple[ReviewRow, Loaded]]:
    """The uses of break-glass that nobody has reviewed. With `mine`, those that the caller may review."""
    found = queues.reviews(core, caller.tenant, caller.name if mine else None)
    with reading(core, caller) as sight:
        return [(review, sight.shown(loaded)) for review, loaded in found if sight.action(loaded.row)]


def closed_reviews(core: Core, caller: Caller) -> list[tuple[ReviewRow, ActionRow]]:
    """Newest first."""
    with reading(core, caller) as sight:
        found = sight.session.all(history.CLOSED_REVIEWS, tenant=caller.tenant)
        rows = ((each, sight.session.get(ActionRow, each.action_id)) for each in found)
        return [(each, row) for each, row in rows if row and sight.action(row)]


def review(core: Core, caller: Caller, action_id: str) -> tuple[ReviewRow, Loaded]:
    loaded = read_access.action(core, caller, action_id)
    if (row := core.db.get(ReviewRow, action_id)) is None:
        raise not_found("review of", action_id)
    return row, loaded


def grants(core: Core, caller: Caller) -> list[tuple[GrantRow, Pins | None, bool]]:
    """The standing grants that can still be used, each with its pins and whether the caller may revoke it."""
    rows, found = queues.grants(core, caller.tenant), []
    with reading(core, caller) as sight:
        standing = Standing.of(sight.session, caller.tenant, caller.name)
        for row in filter(sight.grant, rows):
            owner = sight.session.get(TaskRow, row.tenant, row.task_id)
            revocable = owner and not caller.token and granting.may_revoke(standing, caller.name, row, owner.actor)
            found.append((row, Pins.loads(row.pins), bool(revocable)))
    return found


def colleagues(core: Core, caller: Caller) -> list[Person]:
    """The enabled people, to choose a delegate or a role from. Someone with no role sees only themselves."""
    with reading(core, caller) as sight:
        has_role = bool(sight.roles)
    enabled = (each for each in people.everyone(core, caller.tenant) if not each.disabled)
    return [each for each in enabled if has_role or each.id == caller.name]


def ways_in(core: Core, caller: Caller) -> dict[str, str]:
    """How each person who can sign in does so: password, oidc, or invited."""
    read_access.require(core, caller, "people")
    found, tenant = {}, caller.tenant
    with core.db.read() as session:
        for row in session.all(q.PEOPLE, tenant=tenant):
            if (login := session.get(LoginRow, tenant, row.id)) and (login.identity or login.password):
                found[row.id] = "oidc" if login.identity else "password"
            else:
                live = session.all(q.LIVE_TOKENS_OF, tenant=tenant, name=row.id, now=session.now())
                if any(token.kind == "invitation" for token in live):
                    found[row.id] = "invited"
    return found


@dataclass(frozen=True)
class Warnings:
    """What the inbox says about the set-up. Each part is empty for a caller who may not read it."""

    #: The channels whose latest delivery failed.
    failing: list[str]
    #: The programs whose own policy is not the active one.
    apart: list[Apart]
    #: The tools that run with nobody asked.
    observed: tuple[str, ...]
    #: Whether no call has ever been made.
    unused: bool


def warnings(core: Core, caller: Caller) -> Warnings:
    with reading(core, caller) as sight:
        session, may = sight.session, read_access.rights(sight.roles)
        channels = session.all(notices.CHANNELS, tenant=caller.tenant) if "channels" in may else ()
        failing = [
            row.name
            for row in channels
            if row.problem or session.one(notices.UNREACHED, channel_id=row.id, tenant=row.tenant)
        ]
        apart = active_policy.apart(core, session) if sight.everything else []
        observed = tuple(core.policy(session).observe) if sight.everything else ()
    unused = "administer" in may and not listing.history(core, caller.tenant, Filters(), size=1).rows
    return Warnings(failing, apart, observed, unused)
