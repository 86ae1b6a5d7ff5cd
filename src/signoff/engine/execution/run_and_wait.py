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
from signoff.engine.transaction.action_record import Loaded, by_id, complete, newest
from signoff.engine.transaction.change import awaits_collection
from signoff.engine.transaction.context import Core
from signoff.model import states
from signoff.model.records import ActionRow
from signoff.runtime.io import IO
from signoff.store import sequences as sq
from signoff.store.wakeups import topic
from signoff.tools.tool import Tool

T = TypeVar("T")

_RECHECK_AGAIN = 1.0
#: Nothing wakes a waiter when a test moves its clock.
_MANUAL_CLOCK = 0.05


async def advance(core: Core, io: IO, loaded: Loaded, hosted: Tool | None = None, *, for_caller: bool = True) -> Loaded:
    """`hosted` is the action's tool, where its host is the caller. If not `for_caller`, it acts as a worker does."""
    if loaded.row.is_sequence:
        await run_steps(core, io, loaded.row.id)
        return await io.store(_newest, core, loaded.row.id)
    if deadlines.is_due(loaded.row, core.db.now()):
        loaded = await io.store(deadlines.catch_up, core, loaded.row.id)
    loaded = await revisions.plan(core, io, loaded, hosted)
    if for_caller and loaded.row.waits and loaded.row.state in states.UNSENT and loaded.row.order != "step":
        loaded = await _advance_earlier(core, io, loaded)
    if loaded.row.state == "approved":
        loaded = await execute(core, io, loaded, hosted, for_caller=for_caller)
    if loaded.row.state == "superseded":
        return await advance(core, io, await io.store(_newest, core, loaded.row.id), hosted, for_caller=for_caller)
    return loaded


async def run_steps(core: Core, io: IO, sequence_id: str) -> tuple[ActionRow, Loaded | None]:
    """Take one step after another as far as this process can. Returns the sequence, and the step whose turn it is."""
    tried = None
    while True:
        sequence, step = await io.store(_turn, core, sequence_id)
        if tried == (tried := (sequence.id, sequence.state, step and (step.row.id, step.row.state))):
            return sequence, step
        if deadlines.is_due(sequence, core.db.now()):
            await io.store(deadlines.catch_up, core, sequence.id)
        elif sequence.state == "planning":
            await revisions.plan(core, io, await io.store(core.load, sequence.id))
        elif step:
            await advance(core, io, step)
        else:
            return sequence, step


def _turn(core: Core, sequence_id: str) -> tuple[ActionRow, Loaded | None]:
    with core.db.read() as session:
        row = by_id(session, ActionRow, sequence_id)
        while row.state == "superseded" and row.next_id:
            row = by_id(session, ActionRow, row.next_id)
        under_way = row.state in states.OPEN and row.approved_at is not None
        found = session.one(sq.PLAN, sequence_id=row.id, step=row.item) if under_way else None
        return row, found and complete(session, *found)


async def run_new_sequence(core: Core, io: IO, row: ActionRow) -> Loaded:
    """As with a call, the answer comes when it has run, even if a worker takes one of its steps."""

    async def look() -> tuple[None, float | None]:
        _, step = await run_steps(core, io, row.id)
        elsewhere = step and (step.row.state == "executing" or step.row.state not in states.OPEN)
        return None, _RECHECK_AGAIN if elsewhere else None

    await watch(core, io, row.tenant, row.task_id, look, None)
    return await io.store(_newest, core, row.id)


async def _advance_earlier(core: Core, io: IO, loaded: Loaded) -> Loaded:
    """Do for the actions that it waits for what a worker would, so that waiting for the last is enough."""
    for row in await io.store(_chain, core, loaded.row):
        earlier = await advance(core, io, await io.store(_newest, core, row.id), for_caller=False)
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

    def is_settling(row: ActionRow) -> bool:
        tool = core.tools.of(row) if seen.state == "outcome_unknown" else None
        return tool is not None and tool.is_recoverable

    async def check(current: Loaded) -> Loaded:
        is_due = is_settling(current.row) and reconcile.is_due(current.row, core.db.now())
        return await reconcile.reconcile(core, io, current.row.id) if is_due else current

    def pause_at(row: ActionRow, current: Loaded | None) -> float | None:
        unchanged = row.state == seen.state or (seen.is_sequence and seen.state in states.IN_DOUBT)
        stays_in_doubt = unchanged and (patient or (row.state == "outcome_unknown" and is_settling(row)))
        if row.state not in states.OPEN or (row.state in states.IN_DOUBT and not stays_in_doubt):
            return None
        is_held = row.waits or (current and frozen.is_held(current))
        if row.hosted and row.state in ("planning", "approved") and not is_held:
            return None  # It is its host's turn.
        if row.code == "evidence_requested" and row.question_id != seen.question_id:
            return None
        if row.code == "recheck_unavailable":
            return _RECHECK_AGAIN
        due_in = (row.due_at or 0) - core.db.now()
        return due_in if due_in > 0 else _RECHECK_AGAIN

    async def look() -> tuple[tuple[Loaded | None, bool], float | None]:
        if seen.sequence_id and seen.state in states.UNSENT:  # The steps before it may need this process too.
            await run_steps(core, io, seen.sequence_id)
        current = await check(await advance(core, io, await io.store(_newest, core, seen.id)))
        pause = pause_at(current.row, current)
        return (current, pause is None), pause

    async def look_at_steps() -> tuple[tuple[Loaded | None, bool], float | None]:
        """It reads one step, since each of them wakes it."""
        sequence, step = await run_steps(core, io, seen.id)
        while step and (step.row.state not in states.OPEN or (await check(step)).row.state != step.row.state):
            sequence, step = await run_steps(core, io, seen.id)
        pause = pause_at(step.row if step else sequence, step)
        return (None, pause is None), pause

    found, over = await watch(core, io, seen.tenant, seen.task_id, look_at_steps if seen.is_sequence else look, timeout)
    loaded = found or await io.store(_newest, core, seen.id)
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
