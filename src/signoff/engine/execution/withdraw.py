"""The user has sent a new message while calls were waiting. Those that have not been sent never will be."""

from signoff.engine.execution import taken_up
from signoff.engine.execution.run_and_wait import advance
from signoff.engine.guards import order
from signoff.engine.outcomes import deadlines
from signoff.engine.planning.draft import read_call
from signoff.engine.transaction.action_record import Loaded, newest
from signoff.engine.transaction.change import Change, proposer
from signoff.engine.transaction.context import Core
from signoff.model import asking, sequence_tool, sequences, states
from signoff.model.calls import RawArgs, TaskRef, is_blank
from signoff.model.names import same
from signoff.model.records import ActionRow
from signoff.runtime.io import IO
from signoff.store import queries as q

_UNDECIDED = frozenset({"awaiting_approval", "needs_input"})


def _is_answer(row: ActionRow) -> bool:
    """A call that only fetches what a person has answered."""
    return row.tool in asking.TOOLS and not row.hosted and row.link == "answer"


def _is_unsent(row: ActionRow) -> bool:
    return row.state in states.UNSENT and row.origin == "agent" and not _is_answer(row)


def _is_confirmed(change: Change, row: ActionRow) -> bool:
    whole = change.session.get(ActionRow, row.sequence_id) if row.sequence_id else row
    return bool(whole and whole.terms.consented)


def _cancel(change: Change, row: ActionRow) -> bool:
    deadlines.apply(change, row)
    if not _is_unsent(row):
        return False
    change.move(row, "cancelled", proposer(row), "new_message", order.left_behind(row))
    change.hand_over(row)
    return True


def unsent(core: Core, task: TaskRef) -> list[ActionRow]:
    with core.db.read() as session:
        return list(filter(_is_unsent, session.all(q.OPEN_IN_TASK, tenant=task.tenant, task_id=task.id)))


def each_of(core: Core, task: TaskRef, ids: set[str], *, approved: bool, confirmed: bool) -> list[Loaded]:
    """Returns those that it has cancelled."""
    if not ids:
        return []
    with core.changing_task(task) as change:
        rows, left = [], set[str]()
        kept = taken_up.waiting(change)  # The user has asked for these themselves, since their no.
        for row in sorted(change.open_actions(), key=lambda row: row.place or 0):
            is_meant = (approved or row.state in _UNDECIDED) and (confirmed or not _is_confirmed(change, row))
            # A write of a turn is withdrawn with an earlier one, even if it is approved.
            if row.id in ids and (row.sequence_id or row.id) not in kept and (is_meant or row.turn in left):
                rows.append(row)
                left |= {row.turn} if row.turn else set()
        whole = {row.id for row in rows}  # A sequence's steps end with it.
        cancelled = [row.sequence_id or row.id for row in rows if row.sequence_id not in whole and _cancel(change, row)]
    return list(map(core.load, dict.fromkeys(cancelled)))


def find(core: Core, task: TaskRef, tool: str, call_id: str, args: RawArgs | None, answered: int) -> Loaded | None:
    """Models reuse ids. So the call is the last with this id, unless the `answered` ones account for them all."""
    named = {"tenant": task.tenant, "tool": tool, "call_id": call_id}
    given = None if args is None else read_call(core, tool, {} if is_blank(args) else args).input_hash
    with core.db.read() as session:
        rows = session.all(q.CALLS_IN_TASK, task_id=task.id, **named)
        if tool == sequence_tool.NAME and not rows:
            named["tool"] = sequences.TOOL
            rows = session.all(q.CALLS_IN_TASK, task_id=task.id, **named)
        is_new = sum(row.previous_id is None for row in rows) > answered
        rows = [row for row in rows if given in (None, row.input_hash) and (is_new or row.ended_at is None)]
        if given and not rows:
            alike = session.all(q.CALLS_ALIKE, input_hash=given, **named)
            rows = [row for row in alike if row.task_id != task.id and task.agent in (None, row.agent)]
        rows = [row for row in rows if row.origin == "agent" and same(row.actor, task.actor)]
        last = max(rows, key=lambda row: (row.ended_at is None, row.id), default=None)
        return newest(session, last.id) if last else None


async def one(core: Core, io: IO, found: Loaded) -> Loaded:
    """The call as it stands once it can no longer be sent."""
    loaded = await io.store(_one, core, found.row.id) if found.row.state in states.OPEN else found
    return await advance(core, io, loaded) if _is_answer(loaded.row) else loaded


def _one(core: Core, action_id: str) -> Loaded:
    while True:
        with core.changing(action_id) as (change, loaded):
            if loaded.row.state == "superseded" and loaded.row.next_id:
                action_id = loaded.row.next_id
                continue
            if not _cancel(change, loaded.row):  # A sequence that has begun stops before its next step.
                any(_cancel(change, step.row) for step in loaded.steps)
        return core.load(action_id) if loaded.row.is_sequence else loaded
