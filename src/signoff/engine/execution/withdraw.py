"""The user has sent a new message while calls were waiting. Those that have not been sent never will be.

With `carry_over`, a request that the user has confirmed stays, and goes to the agent's next identical call.
"""

from signoff.engine.execution import taken_up
from signoff.engine.execution.run_and_wait import advance
from signoff.engine.guards import order
from signoff.engine.outcomes import deadlines
from signoff.engine.planning.draft import read_call
from signoff.engine.transaction.action_record import Loaded, newest
from signoff.engine.transaction.change import Change, proposer
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.earlier import before
from signoff.model import asking, sequence_tool, sequences, states
from signoff.model.calls import RawArgs, TaskRef, is_blank, is_kept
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


def _is_confirmed(row: ActionRow) -> bool:
    return row.terms.consented or (row.link == "reconsider" and not row.terms.waits_for_actor)


def _can_be_kept(change: Change, row: ActionRow) -> bool:
    """A write of a turn is withdrawn with an earlier one, even if it is confirmed."""
    deadlines.apply(change, row)
    if not (_is_unsent(row) and _is_confirmed(row)) or row.sequence_id:
        return False
    return all(each.code != "new_message" for each in before(change.session, row))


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


def each_of(
    core: Core, task: TaskRef, ids: set[str], *, approved: bool, confirmed: bool, carry_over: bool
) -> list[Loaded]:
    """Returns those that it has cancelled or carried over."""
    if not ids:
        return []
    with core.changing_task(task) as change:
        rows, spared, left = [], [], set[str]()
        since_a_no = taken_up.waiting(change)  # The user has asked for these themselves.
        for row in sorted((row for row in change.open_actions() if row.id in ids), key=lambda row: row.place or 0):
            whole = (row.sequence_id and change.session.get(ActionRow, row.sequence_id)) or row
            # A sequence that has begun cannot be carried over, so it stops before its next step.
            may_stay = whole.state in states.UNSENT or is_kept(whole.call_key) if carry_over else not confirmed
            is_spared = may_stay and _is_confirmed(whole)
            is_meant = (approved or row.state in _UNDECIDED) and not is_spared
            # A write of a turn is withdrawn with an earlier one, even if it is approved.
            if (is_meant or row.turn in left) and (whole.id not in since_a_no or is_kept(whole.call_key)):
                rows.append(row)
                left |= {row.turn} if row.turn else set()
            elif carry_over and is_spared and not is_kept(whole.call_key):
                spared.append(row)
        ending = {row.id for row in rows}  # A sequence's steps end with it.
        told = [row.sequence_id or row.id for row in rows if row.sequence_id not in ending and _cancel(change, row)]
        for row in spared:
            if _can_be_kept(change, row):
                taken_up.keep(change, row)
            told.append(row.sequence_id or row.id)
    return list(map(core.load, dict.fromkeys(told)))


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


async def one(core: Core, io: IO, found: Loaded, *, carry_over: bool) -> Loaded:
    """The call as it stands once it can no longer be sent, or has been carried over."""
    loaded = await io.store(_one, core, found.row.id, carry_over) if found.row.state in states.OPEN else found
    return await advance(core, io, loaded) if _is_answer(loaded.row) else loaded


def _one(core: Core, action_id: str, carry_over: bool) -> Loaded:
    while True:
        with core.changing(action_id) as (change, loaded):
            if loaded.row.state == "superseded" and loaded.row.next_id:
                action_id = loaded.row.next_id
                continue
            if carry_over and _can_be_kept(change, loaded.row):
                taken_up.keep(change, loaded.row)
            elif not _cancel(change, loaded.row):  # A sequence that has begun stops before its next step.
                any(_cancel(change, step.row) for step in loaded.steps)
        return core.load(action_id) if loaded.row.is_sequence else loaded
