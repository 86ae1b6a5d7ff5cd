"""What a host tells the gate of a model's turn: where a call stands in it, and which calls will never come."""

from signoff.engine.outcomes import deadlines
from signoff.engine.planning.draft import Draft
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import Change, proposer
from signoff.engine.transaction.context import Core
from signoff.model import states
from signoff.model.calls import Call
from signoff.model.hosting import Place
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.policy.verdict import Blocked
from signoff.store import queries as q

DROPPED = "refused_by_host"
_CALLED_AS = q.actions_where("tool_call_id", "tenant", "task_id")


class TooEarly(Exception):
    """A new write has come before an earlier call of its turn. Nothing has been stored."""


def require_turn(call: Call, draft: Draft) -> None:
    """Whether a tool with a reader writes is known only once the call has been read."""
    is_unread = draft.tool and draft.tool.hooks.reader and not (draft.findings or draft.refusal)
    if call.place and call.place.is_early and not (draft.is_read or is_unread):
        raise TooEarly


def _why_dropped() -> Phrase:
    return say("The agent's framework refused the call.")


def refuse(draft: Draft) -> None:
    draft.refusal = draft.refusal or Blocked(DROPPED, _why_dropped())


def drop(core: Core, seen: Loaded) -> Loaded:
    with core.changing(seen) as (change, loaded):
        deadlines.apply(change, row := loaded.row)
        if row.state in states.UNSENT and row.origin == "agent":
            cancel(change, row)
        return loaded


def cancel(change: Change, row: ActionRow) -> None:
    change.move(row, "cancelled", proposer(row), DROPPED, _why_dropped())


def adopt(change: Change, place: Place) -> None:
    """Put the earlier writes into the turn, for a host that did not know the turn when it made them."""
    session, task = change.session, {"tenant": change.task.tenant, "task_id": change.task.id}
    known = {each.place: each for each in session.all(q.TURN, turn=place.turn, **task)}
    for number, call_id in enumerate(place.earlier):
        rows = [known[number]] if number in known else session.all(_CALLED_AS, tool_call_id=call_id, **task)
        for row in (each for each in rows if each.next_id is None):
            if row.state == "executing":  # The host has gone on without it, so it runs in the background.
                if row.turn == place.turn and not row.followed:
                    session.update(row, turn=None, place=None)
            elif not (row.turn or row.after_id) and load(session, row.id).plan.head.get("declared") != ["read"]:
                session.update(row, turn=place.turn, place=number)
