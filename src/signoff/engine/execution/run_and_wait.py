"""Take an action as far as this process can, and wait for the rest."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from signoff.engine.execution import reconcile
from signoff.engine.execution.consume import execute
from signoff.engine.guards import frozen, order
from signoff.engine.outcomes import deadlines
from signoff.engine.planning import revisions
from signoff.engine.transaction.action_record import Loaded, newest
from signoff.engine.transaction.change import awaits_collection
from signoff.engine.transaction.context import Core
from signoff.model import states
from signoff.model.records import ActionRow
from signoff.runtime.io import IO
from signoff.store.wakeups import topic
from signoff.tools.tool import Tool

T = TypeVar("T")

_RECHECK_AGAIN = 1.0
#: Nothing wakes a waiter when a test moves its clock.
_MANUAL_CLOCK = 0.05


async def advance(core: Core, io: IO, loaded: Loaded, hosted: Tool | None = None) -> Loaded:
    """`hosted` is the action's tool, where its host is the caller."""
    if deadlines.is_due(loaded.row, core.db.now()):
        loaded = await io.store(deadlines.catch_up, core, loaded.row.id)
    loaded = await revisions.plan(core, io, loaded, hosted)
    if loaded.row.waits and loaded.row.state in states.UNSENT and loaded.row.order != "step":
        loaded = await _advance_earlier(core, io, loaded)
    if loaded.row.state == "approved":
        loaded = await execute(core, io, loaded, hosted, for_caller=True)
    if loaded.row.state == "superseded":
        return await advance(core, io, await io.store(_newest, core, loaded.row.id), hosted)
    return loaded


async def _advance_earlier(core: Core, io: IO, loaded: Loaded) -> Loaded:
    """Do for the actions that it waits for what a worker would, so that waiting for the last is enough."""
    for row in await io.store(_chain, core, loaded.row):
        earlier = await io.store(_newest, core, row.id)
        if deadlines.is_due(earlier.row, core.db.now()):
            earlier = await io.store(deadlines.catch_up, core, earlier.row.id)
        earlier = await revisions.plan(core, io, earlier)
        if earlier.row.state == "approved":
            earlier = await execute(core, io, earlier)
        if earlier.row.state in states.OPEN:
            break
    return await io.store(core.load, loaded.row.id)


def _chain(core: Core, row: ActionRow) -> list[ActionRow]:
    with core.db.read() as session:
        return order.pending_before(session, row)


def _newest(core: Core, action_id: str) -> Loaded:
    with core.db.read() as session:
        return newest(session, action_id)


async def hand_over(core: Core, io: IO, loaded: Loaded) -> Loaded:
    """The caller is about to get this. If it is the outcome of a call with no key, the next one is new."""
    if io.hands_over and awaits_collection(loaded.row):
        await io.store(_release, core, loaded)
    return loaded


def _release(core: Core, seen: Loaded) -> None:
    with core.changing(seen) as (change, loaded):
        change.release_key(loaded.row)


async def wait(core: Core, io: IO, seen: ActionRow, timeout: float | None) -> Loaded:
    """Return when the action ends or falls in doubt, when an approver asks for evidence, or on timeout.

    Waiting on an action that was unknown already means waiting for that to be settled.
    """
    return (await wait_at_most(core, io, seen, timeout, patient=timeout is not None))[0]


async def wait_at_most(
    core: Core, io: IO, seen: ActionRow, timeout: float | None, *, patient: bool
) -> tuple[Loaded, bool]:
    """Also says whether the wait is over, not merely out of time. `patient` waits for a person to settle a doubt."""
    tool = core.tools.of(seen)
    settling = seen.state == "outcome_unknown" and tool is not None and tool.is_recoverable

    async def look() -> tuple[Loaded, float | None]:
        current = await advance(core, io, await io.store(_newest, core, seen.id))
        if settling and reconcile.is_due(current.row, core.db.now()):
            current = await reconcile.reconcile(core, io, current.row.id)
        row = current.row
        stays_in_doubt = row.state == seen.state and (settling or patient)
        if row.state not in states.OPEN or (row.state in states.IN_DOUBT and not stays_in_doubt):
            return current, None
        if row.hosted and row.state in ("planning", "approved") and not (row.waits or frozen.is_held(current)):
            return current, None  # It is its host's turn.
        if row.code == "evidence_requested" and row.question_id != seen.question_id:
            return current, None
        if row.code == "recheck_unavailable":
            return current, _RECHECK_AGAIN
        due_in = (row.due_at or 0) - core.db.now()
        return current, due_in if due_in > 0 else _RECHECK_AGAIN

    async def look_and_tell() -> tuple[tuple[Loaded, bool], float | None]:
        current, pause = await look()
        return (current, pause is None), pause

    loaded, over = await watch(core, io, seen.tenant, seen.task_id, look_and_tell, timeout)
    # A host gets the outcome by making the same call again, so the key is not released here.
    return loaded if loaded.row.hosted else await hand_over(core, io, loaded), over


async def watch(
    core: Core,
    io: IO,
    tenant: str,
    task_id: str,
    look: Callable[[], Awaitable[tuple[T, float | None]]],
    timeout: float | None,
) -> T:
    """Call `look` whenever the task changes. It returns what it saw, and how long to wait, or None to stop."""
    end = float("inf") if timeout is None else time.monotonic() + timeout
    seen, pause = await look()
    if pause is None or time.monotonic() >= end:
        return seen
    signal = io.signal()
    with core.db.wakeups.watch(topic(tenant, task_id), signal.set):
        while True:
            seen, pause = await look()
            left = end - time.monotonic()
            if pause is None or left <= 0 or not io.patience:
                return seen
            await signal.wait(min(left, pause, _MANUAL_CLOCK if core.db.clock else io.patience))
