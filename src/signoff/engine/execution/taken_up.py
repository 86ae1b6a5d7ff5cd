"""Hand a request that has outlived its call to the agent's next call for the same thing.

Its actor has taken it up again after their no, or has confirmed it and then sent a new message. The agent was told that
it had not run, so the next call comes under a new key, or under none. Without this, the actor would be asked for what
they have just agreed to.
"""

import json

from signoff.engine.execution import turn_places
from signoff.engine.guards import order
from signoff.engine.planning.draft import Draft
from signoff.engine.transaction import request_dedup
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import Change, proposer
from signoff.model import states
from signoff.model.calls import KEPT, Call, is_kept
from signoff.model.hosting import Place
from signoff.model.records import ActionRow
from signoff.store import queries as q

#: A task remembers this many requests and keys.
_MOST = 40


def _noted(change: Change) -> dict[str, str | None]:
    """None by the id of each request that no call has picked up, and a request's id by each key that it had before."""
    noted: dict[str, str | None] = json.loads(change.task.taken_up or "{}")
    return noted


def _store(change: Change, noted: dict[str, str | None]) -> None:
    change.session.update(change.task, taken_up=json.dumps(dict(list(noted.items())[-_MOST:])))


def _old_key(row: ActionRow) -> dict[str, str | None]:
    """A run that paused with this key may still be resumed, and must find the same request."""
    return {row.live_key: row.id} if row.call_key and row.live_key else {}


def offer(change: Change, declined: ActionRow) -> None:
    _store(change, _noted(change) | {declined.id: None})


def keep(change: Change, row: ActionRow) -> None:
    """The conversation goes on without this request. Its new key tells hosts that no paused run will send it."""
    if is_kept(row.call_key):
        return
    if row.id not in waiting(change):
        offer(change, row)
    _store(change, _noted(change) | _old_key(row))
    change.session.update(row, call_key=KEPT + row.id, live_key=f"key:{KEPT}{row.id}")


def _latest(change: Change, id: str) -> Loaded:
    loaded = load(change.session, id)
    while loaded.row.next_id:
        loaded = load(change.session, loaded.row.next_id)
    return loaded


def waiting(change: Change) -> set[str]:
    """The ids of those that no call has picked up yet."""
    return {_latest(change, id).row.id for id, taken in _noted(change).items() if taken is None}


def pick_up(change: Change, call: Call, draft: Draft, live_key: str | None) -> Loaded | None:
    """The call may have the arguments that were declined, or the corrected ones."""
    noted = _noted(change)
    if earlier := noted.get(live_key or ""):
        loaded = _latest(change, earlier)
        if draft.input_hash != loaded.row.input_hash and not _is_same(loaded, draft):
            raise request_dedup.key_conflict(call.key, loaded.row)
        return loaded
    # A preview may refuse the call just because the request has run.
    if call.hold or (draft.refusal and draft.args is None):
        return None
    for id in (id for id, taken in noted.items() if taken is None):
        loaded = _latest(change, id)
        row, first = loaded.row, change.session.get(ActionRow, id)
        is_meant = first and _is_same(loaded, draft) and call.after in (None, first.after_id)
        if not (is_meant and _is_unheard(row, change.now)):
            continue
        may_cancel = is_kept(row.call_key) and row.state in states.UNSENT
        if call.dropped:
            if may_cancel:
                turn_places.cancel(change, row)
            return None
        if row.state in states.UNSENT and _would_overtake(change, row, call.place):
            if may_cancel:  # The new call replaces it, or both could run.
                change.move(row, "cancelled", proposer(row), "new_message", order.left_behind(row))
            return None
        _store(change, {name: each for name, each in noted.items() if name != id} | _old_key(row))
        change.session.update(row, live_key=live_key, call_key=call.key, tool_call_id=call.tool_call_id)
        change.session.update(row, input_hash=draft.input_hash)
        if call.place:
            _move(change, row, call.place)
        return loaded
    return None


def _writes(change: Change, turn: str) -> list[ActionRow]:
    return change.session.all(q.TURN, turn=turn, tenant=change.task.tenant, task_id=change.task.id)


def _would_overtake(change: Change, row: ActionRow, place: Place | None) -> bool:
    """Whether the new turn has an earlier write that has not succeeded, and that the request does not wait for."""
    if not (place and place.number):
        return False
    awaited = {each.id for each in order.pending_before(change.session, row)} if row.waits else set()
    earlier = (each for each in _writes(change, place.turn) if (each.place or 0) < place.number)
    return bool(place.earlier) or not all(order.has_worked(each) or each.id in awaited for each in earlier)


def _move(change: Change, row: ActionRow, place: Place) -> None:
    """Its old turn breaks up. Each write that waits there then comes after the one before it, as with `after`."""
    for each in _writes(change, row.turn) if row.turn else ():
        if each.waits and each.state in states.UNSENT:
            change.session.update(row if each.id == row.id else each, order="after", turn=None, place=None)
    change.session.update(row, turn=place.turn, place=place.number)


def _is_same(loaded: Loaded, draft: Draft) -> bool:
    """Masked secrets look alike, so the text of a plan that has any is not compared."""
    has_text = not draft.secrets and loaded.plan.args_text == draft.args_text
    return loaded.row.tool == draft.name and (loaded.row.args_hash == draft.args_hash or has_text)


def _is_unheard(row: ActionRow, now: float) -> bool:
    """One that has run may have been fetched by its key already, so the same call is then a new one."""
    if row.state in states.OPEN:
        return now < (row.valid_until or row.expires_at or 0)
    ran = row.consumed_at is not None and not request_dedup.is_too_old(row, now)
    return ran and (is_kept(row.call_key) or (row.call_key is None and row.live_key is None))
