"""Export the audit with seals, and check an export: alone, or against the database."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from signoff.audit import records
from signoff.audit.protocol import Breach, Replay, require
from signoff.audit.verify import Sealed, Verified, verify
from signoff.engine.transaction.context import Core
from signoff.model import times
from signoff.model.bounds import not_found
from signoff.model.dates import Span
from signoff.model.errors import SignoffError
from signoff.model.plan import Plan
from signoff.model.records import Event, PlanRow, TaskRow
from signoff.store import backup, health, history, search
from signoff.store import queries as q


def _tasks(core: Core, tenant: str | None, task_id: str | None) -> Iterator[TaskRow]:
    first = core.db.get(TaskRow, tenant or "", task_id or "")
    if task_id and first is None:
        raise not_found("task", task_id)
    yield from filter(None, [first])
    last = tenant or "", ""
    while not task_id:
        page = core.db.all(history.TASKS_AFTER, tenant=last[0], id=last[1])
        yield from (task for task in page if tenant in (None, task.tenant))
        if len(page) < history.PAGE or tenant not in (None, page[-1].tenant):
            return
        last = page[-1].tenant, page[-1].id


def _active(core: Core, tenant: str | None, task_id: str | None, span: Span) -> Iterator[TaskRow]:
    """The tasks that have an event in the span."""
    since, until = span.seconds
    for each in [tenant] if tenant else ["", *core.db.all(health.TENANTS)]:
        ids = sorted(core.db.all(search.TASKS_TOUCHED, tenant=each, after=since, through=until))
        yield from filter(None, (core.db.get(TaskRow, each, id) for id in ids if task_id in (None, id)))


def _chain(core: Core, tenant: str, task_id: str) -> Iterator[tuple[Event, Plan | None] | TaskRow]:
    """A task's events, each proposal with its plan. Last comes the task's row, as it stood after those events."""
    since = 1
    while True:
        with core.db.read() as session:
            task = session.get(TaskRow, tenant, task_id)
            page = session.all(q.TIMELINE, tenant=tenant, task_id=task_id, since=since, size=history.PAGE)
        assert task
        page = [event for event in page if event.seq <= task.chain_length]
        for event in page:
            stored = None
            if event.kind == "action.proposed" and event.plan_hash and event.payload:
                stored = core.db.get(PlanRow, event.action_id)
            yield event, Plan(stored.envelope) if stored else None
        if not page or page[-1].seq == task.chain_length:
            yield task
            return
        since = page[-1].seq + 1


def lines(
    core: Core, tenant: str | None = None, task_id: str | None = None, span: Span | None = None
) -> Iterator[bytes]:
    """Only one page of events and one plan are in memory at a time. Stored data is exported unchecked.

    A span chooses tasks. Each is exported whole, since a chain can be verified only from its start.
    """
    write, chains = records.Writer(core.keys.signer.sign).line, 0
    scope = {name: value for name, value in {"tenant": tenant, "task_id": task_id}.items() if value}
    scope |= span.iso() if span else {}
    if tenant and next(_tasks(core, tenant, task_id), None) is None:
        raise not_found("tenant", tenant)  # Otherwise a typo would give an empty export that verifies.
    now = times.iso(core.db.now())
    yield write("header", format=records.FORMAT, at=now, key=core.keys.public_key, scope=scope or None)
    tasks = _active(core, tenant, task_id, span) if span else _tasks(core, tenant, task_id)
    for task in (task for task in tasks if task.chain_length):
        for part in _chain(core, task.tenant, task.id):
            if isinstance(part, TaskRow):
                yield write("seal", tenant=part.tenant, task_id=part.id, length=part.chain_length, link=part.chain_head)
                continue
            event, plan = part
            if plan:
                yield write("plan", action_id=event.action_id, envelope=plan.text)
            members = asdict(event) | {"at": times.iso(event.at)}
            yield write("event", **{name: value for name, value in members.items() if name != "notice_at"})
        chains += 1
    yield write("end", chains=chains)


def save(export: Iterable[bytes], path: Path) -> None:
    """The file appears whole or not at all."""
    if os.path.lexists(path):
        raise SignoffError("already_exists", f"{path} exists, and may be evidence. Give a new name.")
    with backup.explained(f"export to {path}"), backup.draft_beside(path.absolute()) as draft:
        with draft.open("wb") as file:
            file.writelines(export)
        backup.publish(draft, path.absolute())


def check(path: Path, keys: list[str], core: Core | None) -> Verified:
    """With `core`, also check that the database still holds all that the file does."""
    with backup.explained(f"read {path}"), path.open("rb") as file:
        return verify(file, keys, partial(check_live, core) if core else lambda _: None)


def check_live(core: Core, sealed: Sealed) -> None:
    """The chain still begins with all that was sealed, and what has been added follows from that."""
    replay = Replay()
    try:
        require(core.db.get(TaskRow, sealed.tenant, sealed.task_id), "it is gone")
        for part in _chain(core, sealed.tenant, sealed.task_id):
            if isinstance(part, TaskRow):
                require(replay.length >= sealed.length, f"it had {sealed.length} events, and has {replay.length}")
                end = replay.length, replay.link
                require((part.chain_length, part.chain_head) == end, "events are missing from its end")
            else:
                replay.step(*part)
                require(replay.length != sealed.length or replay.link == sealed.link, "it has been rewritten")
        replay.end()
    except Breach as breach:
        chain = f"the task {sealed.task_id}" if sealed.task_id else "the administration"
        raise SignoffError(
            "audit_broken",
            f"In the database, the chain of {chain} ({sealed.tenant}): {breach}. "
            "Either it was changed, or a backup from before this export was restored.",
        ) from None
