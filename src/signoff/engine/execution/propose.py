"""An agent's call: the same call again, a denial, a plan that waits, or one that runs at once."""

from dataclasses import dataclass, replace
from functools import partial

from signoff.engine.execution import send, taken_up, turn_places
from signoff.engine.execution.consume import consume
from signoff.engine.execution.run_and_wait import advance, hand_over, run_new_sequence
from signoff.engine.guards import declines, order, pre_send_checks
from signoff.engine.outcomes import deadlines
from signoff.engine.planning import (
    active_policy,
    admit,
    assessment,
    dropped_steps,
    dropped_targets,
    previews,
    sequence_plan,
    value_origins,
)
from signoff.engine.planning.draft import Draft, read_call
from signoff.engine.planning.missing_input import Unclear, ask_for_missing
from signoff.engine.tasks import handler_replay, resume_handlers
from signoff.engine.transaction import request_dedup
from signoff.engine.transaction.action_record import Loaded, complete, load, newest
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, canonical, states
from signoff.model.calls import Call
from signoff.model.hosting import Outcome, Reading
from signoff.model.outcomes import Execution
from signoff.model.phrase import say
from signoff.model.records import ActionRow, TaskRow
from signoff.model.short_text import clip
from signoff.policy.verdict import Blocked
from signoff.runtime import tracing
from signoff.runtime.ids import new_id
from signoff.runtime.io import IO
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.tools.tool import Tool


@dataclass
class FreeRead:
    """A read that may run now. Nothing is stored until it has run."""

    call: Call
    draft: Draft
    ruling: assessment.Ruling
    #: Whether it is probably its task's first call.
    is_first: bool

    @property
    def execution(self) -> Execution:
        targets = tuple(self.ruling.facts.preview.targets)
        return Execution(attempt=1, targets=targets, tenant=self.call.task.tenant, actor=self.call.actor)


async def propose(core: Core, io: IO, call: Call) -> Loaded:
    """A call of one of the gate's own tools."""
    loaded = await take(core, io, call, None)
    assert isinstance(loaded, Loaded)
    return loaded


async def sequence(core: Core, io: IO, call: Call, steps: object) -> Loaded:
    """A list of calls of the gate's own tools."""
    loaded = await take(core, io, call, None, sequence_plan.read_steps(core, steps))
    assert isinstance(loaded, Loaded)
    return loaded


async def take(
    core: Core, io: IO, call: Call, hosted: Tool | None, steps: Draft | None = None
) -> Loaded | Reading | FreeRead:
    """For a new call of a `hosted` tool, the answer may be a reading or a read for its host to run."""
    if active_policy.is_due(core):
        await io.store(active_policy.at_work, core)
    with tracing.span("call"):
        trace_id, traceparent = tracing.current()
        if traceparent:
            call = replace(call, trace_id=call.trace_id or trace_id, traceparent=traceparent)
        found = await _traced(core, io, call, steps or read_call(core, call.tool, call.args, hosted))
        if isinstance(found, Loaded):
            tracing.note(found.row)
        return found


async def _traced(core: Core, io: IO, call: Call, draft: Draft) -> Loaded | Reading | FreeRead:
    if call.dropped:
        turn_places.refuse(draft)
    else:
        ask_for_missing(draft, call.args)
    if call.hold:
        return await _propose(core, io, call, draft)
    keyless_write = call.key is None and any(each.tool and not each.is_read for each in draft.steps or [draft])
    if keyless_write:
        handler_replay.refuse_repeat(call.task, draft.name, draft.args_hash)
    loaded = await _propose(core, io, call, draft)
    if isinstance(loaded, Loaded) and (this_run := handler_replay.of(call.task)):
        this_run.saw(call.key or draft.args_hash, done=loaded.row.state not in states.OPEN)
        if (
            keyless_write
            and (loaded.row.effect_key or loaded.row.is_sequence)
            and loaded.row.state in ("succeeded", "partial")
        ):
            this_run.returned.add(draft.args_hash)
    return loaded


async def _propose(core: Core, io: IO, call: Call, draft: Draft) -> Loaded | Reading | FreeRead:
    # Looking first spares a repeated call its preview. One that has none is looked up later in any case: a read while
    # it is judged, and a write under the lock, which is no loss if it is the first call of a new task.
    is_first = core.opened.note_call(call.task)
    looks_later = (is_first or _may_run_first(call, draft)) and draft.tool and not draft.tool.has_preview
    loaded = await io.store(_look_up, core, call, draft) if _live_key(call, draft) and not looks_later else None
    hosted = draft.tool if draft.tool and draft.tool.spec.hosted else None
    if loaded is None:
        turn_places.require_turn(call, draft)
        if unread := draft.unread:
            return unread
        await first_reading(core, io, call, draft)
        turn_places.require_turn(call, draft)
        read = returned = None
        if _may_run_first(call, draft) and (ruling := await io.store(_free_read, core, call, draft, is_first)):
            free = FreeRead(call, draft, ruling, is_first)
            if hosted:
                return free
            report, returned = await send.call_tool(io, draft, free.execution)
            read = admit.FinishedRead(core.executor, report, ruling)
        loaded, fresh = await io.store(_admit, core, call, draft, read, is_first)
        if fresh and loaded.row.is_sequence and loaded.row.state != "awaiting_approval":
            return await hand_over(core, io, await run_new_sequence(core, io, loaded.row))
        if fresh and loaded.row.state == "executing":
            return await send.send(core, io, loaded, draft, for_caller=True)
        if fresh:
            loaded.returned = returned if loaded.row.state == "succeeded" else None
            return loaded
    if call.checkpoint and loaded.row.state in states.OPEN:
        await io.store(resume_handlers.beside_step, core, call.task, call.checkpoint)
    return await hand_over(core, io, await advance(core, io, loaded, hosted))


async def first_reading(core: Core, io: IO, call: Call, draft: Draft) -> None:
    """An agent's call goes without what people have dropped from the same call. A task's holder may send it all."""
    if draft.steps and not draft.refusal:
        if not call.hold:
            await io.store(dropped_steps.leave_out, core, call.task, draft)
        await _read_steps(core, io, call, draft.steps)
    run = Execution(tenant=call.task.tenant, actor=call.actor)
    await previews.first_reading(core, io, draft, run)
    is_batch = draft.tool and draft.tool.spec.batch == "items" and not call.hold
    if is_batch and (effect := assessment.effect_key(core, call.task.tenant, draft)):
        draft.dropped = await io.store(dropped_targets.of_same_call, core, call.task, effect)
        if draft.dropped:
            await previews.first_reading(core, io, draft, run)


async def _read_steps(core: Core, io: IO, call: Call, steps: list[Draft]) -> None:
    size = 0
    for step in steps:
        await first_reading(core, io, call, step)
        if (size := size + len(step.facts_text)) > bounds.PREVIEW_BYTES:
            why = say("With it, the steps' previews are more than {most} bytes.", most=bounds.PREVIEW_BYTES)
            step.refusal = Blocked("too_large", why)
            return


def _may_run_first(call: Call, draft: Draft) -> bool:
    if call.after or not (draft.tool and draft.is_read):
        return False
    return not draft.tool.spec.hosted or bool(draft.tool.hooks.host and draft.tool.hooks.host.reads_first)


async def record_hosted_read(core: Core, io: IO, free: FreeRead, request_id: str | None, outcome: Outcome) -> Loaded:
    call = free.call if request_id == free.call.request_id else replace(free.call, request_id=request_id)
    draft = free.draft
    assert draft.tool and draft.tool.hooks.host
    read = admit.FinishedRead(draft.tool.hooks.host.executor, send.weigh(draft, outcome), free.ruling)
    draft.tool.hooks.host = None  # If a new policy wants an approval first, this request starts no second run.
    loaded, _ = await io.store(_admit, core, call, draft, read, free.is_first)
    if this_run := handler_replay.of(call.task):
        this_run.saw(call.key or draft.args_hash, done=loaded.row.state not in states.OPEN)
    return loaded


def _live_key(call: Call, draft: Draft) -> str | None:
    """With no key, an identical write is the same call until its outcome has been returned once, or is too old."""
    # A person's keys and the agent's must not meet.
    whose = f"{call.hold.lease_id}:" if call.hold else ""
    if call.key is not None:
        return f"{whose}key:{call.key}"
    if draft.steps and not draft.refusal:
        versions = " ".join(step.tool.version for step in draft.asked_steps or draft.steps if step.tool)
        return f"{whose}same:{canonical.digest(versions)[:16]}:{draft.args_hash}"
    if draft.tool is None or (draft.refusal and draft.args is None and not isinstance(draft.refusal, Unclear)):
        return None
    after = f":after:{call.after}" if call.after else ""
    return f"{whose}same:{draft.tool.version}:{draft.args_hash}{after}"


def _look_up(core: Core, call: Call, draft: Draft) -> Loaded | None:
    with core.db.read() as session:
        found = _same_call(session, call, draft)
        if found and (task := session.get(TaskRow, call.task.tenant, call.task.id)):
            call.task.check(task.actor)
    if found and call.request:
        with core.changing_task(call.task) as change:
            request_dedup.remember(change, call.request, draft.input_hash, found.row.id)
    return found


def _same_call(session: Session, call: Call, draft: Draft) -> Loaded | None:
    draft.uncollected = None
    if earlier_id := request_dedup.recall(session, call.task, call.request, draft.input_hash):
        return newest(session, earlier_id)
    key = _live_key(call, draft)
    found = session.one(q.ACTION_BY_KEY, tenant=call.task.tenant, task_id=call.task.id, key=key) if key else None
    if found is None:
        replayed = key and call.key is None and not call.hold and handler_replay.of(call.task)
        earlier = handler_replay.earlier_call(session, call.task, draft.args_hash) if replayed else None
        return load(session, earlier.id) if earlier else None
    row = found[0]
    if call.key is None and not handler_replay.of(call.task) and request_dedup.is_too_old(row, session.now()):
        draft.uncollected = row
        return None
    # A hosted call is also the one that was stored with its defaults written out.
    if draft.input_hash != row.input_hash and row.args_hash not in (draft.args_hash, draft.effect):
        raise request_dedup.key_conflict(call.key, row)
    if call.after and call.key is not None:
        order.require_same(session, row, call.after)
    return complete(session, *found)


def new_row(task: TaskRow, call: Call, draft: Draft, now: float) -> ActionRow:
    place = None if draft.is_read else call.place
    return ActionRow(
        id=new_id("act"),
        tenant=task.tenant,
        task_id=task.id,
        actor=call.actor,
        origin="lease" if call.hold else "agent",
        vouched=call.task.vouched,
        agent=call.task.agent or task.agent,
        tool=draft.name,
        hosted=draft.tool.spec.hosted if draft.tool else None,
        state="planning",
        created_at=now,
        first_seq=task.chain_length + 1,
        epoch=task.epoch,
        call_key=call.key,
        live_key=_live_key(call, draft),
        input_hash=draft.input_hash,
        args_hash=draft.args_hash,
        note=clip(draft.scrub(str(call.note))) if call.note else None,
        tool_call_id=call.tool_call_id,
        trace_id=call.trace_id,
        traceparent=call.traceparent,
        after_id=call.after,
        order="after" if call.after else None,
        turn=place.turn if place else None,
        place=place.number if place else None,
    )


def _admit(
    core: Core, call: Call, draft: Draft, read: admit.FinishedRead | None, is_first: bool
) -> tuple[Loaded, bool]:
    with core.changing_task(call.task, partial(_read_ahead, core, call, draft, is_first)) as change:
        return _admit_once(core, change, call, draft, read)


def _read_ahead(core: Core, call: Call, draft: Draft, is_first: bool, session: Session) -> None:
    if not is_first and (key := _live_key(call, draft)):
        session.expect(q.ACTION_BY_KEY, tenant=call.task.tenant, task_id=call.task.id, key=key)
    Standing.expect(session, call.task.tenant, call.actor)
    if effect := assessment.effect_key(core, call.task.tenant, draft):
        session.expect(q.TWINS, effect_key=effect)
        declines.expect(session, call.task.tenant, call.actor)
        value_origins.expect(core, session, call.task, draft)


def _admit_once(
    core: Core, change: Change, call: Call, draft: Draft, read: admit.FinishedRead | None
) -> tuple[Loaded, bool]:
    """The action, and whether it is new. What the policy approves is consumed in the same commit."""
    if change.task.chain_length and (same := _same_call(change.session, call, draft)):
        request_dedup.remember(change, call.request, draft.input_hash, same.row.id)
        return same, False
    if draft.uncollected:
        deadlines.apply(change, draft.uncollected)
        change.release_key(draft.uncollected)
    if change.task.taken_up and not read and (same := taken_up.pick_up(change, call, draft, _live_key(call, draft))):
        request_dedup.remember(change, call.request, draft.input_hash, same.row.id)
        return same, False
    if call.hold and call.hold.lease_id != change.task.lease_id:
        draft.refusal = pre_send_checks.lease_lost(call.hold.by)
    if call.checkpoint:
        resume_handlers.save(core, change, call.task, call.checkpoint, paused=False)
    if call.place and call.place.earlier and not draft.is_read:
        turn_places.adopt(change, call.place)
    row = new_row(change.task, call, draft, change.now)
    if draft.steps is None:
        loaded = admit.admit(core, change, row, draft, stored=False, read=read)
    else:
        loaded = sequence_plan.from_drafts(core, change, row, draft)
    request_dedup.remember(change, call.request, draft.input_hash, row.id)
    if row.state == "approved" and draft.tool and draft.tool.can_run:
        consume(core, change, loaded, draft.tool.hooks.host, None)
    change.hand_over(row)
    return loaded, True


def _task_now(session: Session, call: Call) -> TaskRow:
    task = session.get(TaskRow, call.task.tenant, call.task.id) or call.task.row(session.now())
    call.task.check(task.actor)
    return task


def _foresee(core: Core, session: Session, task: TaskRow, call: Call, draft: Draft) -> assessment.Ruling | Blocked:
    row = new_row(task, call, draft, session.now())
    row.effect_key = assessment.effect_key(core, row.tenant, draft)
    try:
        return assessment.assess(core, session, task, row, draft, forecast=True)
    except Blocked as blocked:
        return blocked


async def forecast(core: Core, io: IO, call: Call) -> assessment.Ruling | Blocked:
    """What the call would meet now. The preview runs; nothing is stored and nobody is told."""
    draft = read_call(core, call.tool, call.args)
    ask_for_missing(draft, call.args)
    await first_reading(core, io, call, draft)
    return await io.store(_forecast, core, call, draft)


def _forecast(core: Core, call: Call, draft: Draft) -> assessment.Ruling | Blocked:
    with core.db.read() as session:
        Standing.expect(session, call.task.tenant, call.actor)
        return _foresee(core, session, _task_now(session, call), call, draft)


def _free_read(core: Core, call: Call, draft: Draft, is_first: bool) -> assessment.Ruling | None:
    """The ruling, if the read may run before its one commit. One that a limit counts is stored first, like a write."""
    with core.db.read() as session:
        if session.is_remote:
            _read_ahead(core, call, draft, is_first, session)
        task = _task_now(session, call)
        if task.chain_length and _same_call(session, call, draft):
            return None
        ruling = _foresee(core, session, task, call, draft)
    if isinstance(ruling, Blocked) or ruling.verdict.tier != "L0":
        return None
    return None if any(limit.covers(draft.name) for limit in ruling.policy.limits) else ruling
