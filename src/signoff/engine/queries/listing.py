"""Pages of actions for lists. They hold rows and no plans, so a large plan does not slow them."""

import heapq
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple, TypeVar

from signoff.engine.queries import search
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, search_words, states
from signoff.model.bounds import LARGEST_PAGE
from signoff.model.dates import Span
from signoff.model.errors import SignoffError, with_hint
from signoff.model.names import fold, same
from signoff.model.phrase import say
from signoff.model.quorum import TIERS
from signoff.model.records import ActionRow, Event, TaskRow, VoteRow
from signoff.store import listing as lists
from signoff.store import queries as q
from signoff.store.session import Session

Row = TypeVar("Row", ActionRow, TaskRow)


@dataclass(frozen=True)
class Filters:
    state: str | None = None
    tier: str | None = None
    tool: str | None = None
    task_id: str | None = None
    actor: str | None = None
    search: str | None = None
    agent: str | None = None
    #: Someone who decided it.
    by: str | None = None
    #: When it was proposed.
    span: Span = field(default_factory=Span)

    def given(self) -> dict[str, str]:
        """All but the span. Any kind of space may stand between the words of a search."""
        typed = vars(self) | {"search": " ".join(str(self.search or "").split()), "span": None}
        given = {name: bounds.name(value, name) for name, value in typed.items() if value}
        if self.state:
            given["state"] = fold(self.state)
            if given["state"] not in states.ACTION:
                why = with_hint(say("There is no state '{name}'.", name=self.state), self.state, states.ACTION)
                raise SignoffError("invalid_state", why)
        if self.tier:
            given["tier"] = fold(self.tier).upper()
            if given["tier"] not in TIERS:
                why = say("There is no tier '{name}'. The tiers are {tiers}.", name=self.tier, tiers=", ".join(TIERS))
                raise SignoffError("invalid_tier", why)
        return given


class Page(NamedTuple):
    rows: list[ActionRow]
    #: Give it back as `after` for the next page. None on the last.
    next: str | None


def _at(row: Row | None, tenant: str) -> Row:
    """The row that a cursor names. Starting again from the top would repeat what the reader has had."""
    if row is None or row.tenant != tenant:
        raise SignoffError("invalid_cursor", say("That is no cursor of this list. Use the `next` of the page before."))
    return row


def _page(rows: list[ActionRow], size: int) -> Page:
    return Page(rows[:size], rows[size - 1].id if len(rows) > size else None)


def history(
    core: Core, tenant: str, filters: Filters, *, after: str | None = None, size: int = 50, evidence: bool = True
) -> Page:
    """Newest first. `evidence` is whether a search may look at previews' evidence."""
    given, size = filters.given(), min(max(size, 1), LARGEST_PAGE)
    before = _at(core.db.get(ActionRow, bounds.name(after, "cursor")), tenant).id if after else None
    if filters.span or not search.NAMES.isdisjoint(given):
        rows = search.Search(core, tenant, given, filters.span, evidence=evidence).rows(before)
        return _page(list(islice(rows, size + 1)), size)
    given |= {"before": before} if before else {}
    return _page(core.db.all(lists.history(*given), tenant=tenant, size=size + 1, **lists.params(given)), size)


def waiting_for(
    core: Core, tenant: str, by: str, filters: Filters, *, after: str | None = None, size: int = 50
) -> Page:
    """The plans on which this person can still vote: L3 first, then by risk and deadline."""
    given, size = filters.given(), min(max(size, 1), LARGEST_PAGE)
    words = {name: given.pop(name) for name in search.NAMES.intersection(given)}
    finding = search.Search(core, tenant, words | {"state": "awaiting_approval"}, Span(), evidence=True)
    likely = set(finding.candidates()) if words else set()
    with core.db.read() as session:
        last = _at(session.get(ActionRow, bounds.name(after, "cursor")), tenant) if after else None
        standing = Standing.of(session, tenant, by)
        rows = to_decide(session, standing, tenant, by, given, last, q.PAGE if words else size + 1)
        if not words:
            page = _page(list(islice(rows, size + 1)), size)
            return page._replace(rows=together(page.rows))
        ids = [row.id for row in rows if row.id in likely] if likely else []
    return _page(list(islice(finding.among(ids), size + 1)), size)


def together(rows: list[ActionRow]) -> list[ActionRow]:
    """The writes of one turn, and calls that come after each other, stand in their order where the first is listed."""
    roots: dict[str, tuple[str, ...]] = {}
    for row in sorted(rows, key=lambda row: row.id):
        roots[row.id] = (row.task_id, row.turn) if row.turn else roots.get(row.after_id or "", (row.id,))
    groups: dict[tuple[str, ...], list[ActionRow]] = {}
    for row in rows:
        groups.setdefault(roots[row.id], []).append(row)
    return [row for group in groups.values() for row in sorted(group, key=lambda row: (row.place or 0, row.id))]


def earlier_of(core: Core, rows: list[ActionRow]) -> dict[str, ActionRow]:
    """By id, the action that each of these waits for."""
    with core.db.read() as session:
        waiting = (row for row in rows if row.waits and row.state in states.UNSENT)
        return {row.id: found for row in waiting if (found := session.get(ActionRow, row.after_id))}


def to_decide(
    session: Session,
    standing: Standing,
    tenant: str,
    by: str,
    given: dict[str, str],
    after: ActionRow | None = None,
    size: int = q.PAGE,
) -> Iterator[ActionRow]:
    """Only the requests for this person or their roles are read, so others' backlogs cost them nothing."""
    stream = partial(waiting_on, session, tenant, by=by, given=given, after=after, size=size)
    roles = standing.roles_within_reach(by)
    audiences = [each for each in session.all(lists.AUDIENCES, tenant=tenant) if not roles.isdisjoint(json.loads(each))]
    merged = heapq.merge(
        stream("confirmer", fold(by)), *(stream("audience", each) for each in audiences), key=lists.inbox_order
    )
    once = (next(twice) for _, twice in groupby(merged, key=lambda row: row.id))
    return (row for row in once if (standing.may_vote_as_staff if row.terms.consented else standing.may_vote)(by, row))


def waiting_on(
    session: Session,
    tenant: str,
    column: str,
    whose: str,
    *,
    by: str = "",
    given: dict[str, str] | None = None,
    after: ActionRow | None = None,
    size: int = q.PAGE,
) -> Iterator[ActionRow]:
    """One audience's or one confirmer's open requests on which `by` has not voted, read `size` at a time."""
    query = lists.waiting(column, *(given or ()))
    params = {"tenant": tenant, "by": fold(by), "whose": whose, "size": size, **lists.params(given or {})}
    while True:
        rows = session.all(query, now=session.now(), **params, **lists.place(after))
        yield from rows
        if len(rows) < size:
            return
        after = rows[-1]


def votes_on(core: Core, rows: list[ActionRow]) -> dict[str, list[VoteRow]]:
    with core.db.read() as session:
        return {row.id: session.all(q.VOTES, action_id=row.id) for row in rows if len(row.terms.seats) > 1}


def tasks(
    core: Core, tenant: str, filters: Filters, *, ended: bool = False, after: str | None = None, size: int = 50
) -> tuple[list[TaskRow], str | None]:
    """The open tasks or the ended ones, newest first, and the next page's `after`. Filters: actor, agent, search."""
    given, size = filters.given(), min(max(size, 1), LARGEST_PAGE)
    text, agent = search_words.folded(given.pop("search", "")).split(), given.pop("agent", None)
    # The databases agree on letter case only in ASCII, so that is all that they look for.
    given |= {"search": max(plain, key=len)} if (plain := [word for word in text if word.isascii()]) else {}
    given |= {"agent": fold(agent)} if agent and agent.isascii() else {}

    def matches(row: TaskRow) -> bool:
        said = search_words.folded(f"{row.id} {row.actor} {row.goal or ''}")
        return all(word in said for word in text) and (agent is None or same(agent, row.agent))

    rows: list[TaskRow] = []
    with core.db.read() as session:
        last = _at(session.get(TaskRow, tenant, bounds.name(after, "cursor")), tenant) if after else None
        while len(rows) <= size:
            place = {"last_at": last.created_at, "last_id": last.id} if last else {}
            query = lists.tasks(*given, ended=ended, continued=last is not None)
            page = session.all(query, tenant=tenant, size=size + 1, **place, **lists.params(given))
            rows += filter(matches, page)
            if len(page) <= size:
                break
            last = page[-1]
    return rows[:size], rows[size - 1].id if len(rows) > size else None


def timeline(core: Core, tenant: str, task_id: str, *, since: int = 1, size: int = LARGEST_PAGE) -> list[Event]:
    """A task's events in order, from the one numbered `since`."""
    return core.db.all(q.TIMELINE, tenant=tenant, task_id=bounds.name(task_id, "task's id"), since=since, size=size)
