"""Hand a request that has outlived its call to the agent's next call for the same thing.

Its actor has taken it up again after their no, or has confirmed it and then sent a new message. The agent was told that
it had not run, so the next call comes under a new key, or under none. Without this, the actor would be asked for what
they have just agreed to.
"""

import json

from signoff.engine.guards import order
from signoff.engine.planning.draft import Draft
from signoff.engine.transaction import request_dedup
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import Change, proposer
from signoff.model import states
from signoff.model.calls import KEPT, Call, is_kept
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
        return _latest(change, earlier)
    if call.hold or draft.refusal:
        return None
    for id in (id for id, taken in noted.items() if taken is None):
        loaded = _latest(change, id)
        row, first = loaded.row, change.session.get(ActionRow, id)
        is_same = row.tool == draft.name and (row.args_hash == draft.args_hash or _has_arguments(loaded, draft))
        if not (first and is_same and call.after in (None, first.after_id) and _is_unheard(row, change.now)):
            continue
        if row.state in states.UNSENT and _follows_a_write(change, call):
            # Its plan does not wait for that write. The new call replaces it, or both could run.
            if is_kept(row.call_key):
                change.move(row, "cancelled", proposer(row), "new_message", order.left_behind(row))
            return None
        _store(change, {name: each for name, each in noted.items() if name != id} | _old_key(row))
        change.session.update(row, live_key=live_key, call_key=call.key, tool_call_id=call.tool_call_id)
        change.session.update(row, input_hash=draft.input_hash)
        if call.place and row.ended_at is None:
            change.session.update(row, turn=call.place.turn, place=call.place.number)
        return loaded
    return None


def _follows_a_write(change: Change, call: Call) -> bool:
    if not (call.place and call.place.number):
        return False
    writes = change.session.all(q.TURN, turn=call.place.turn, tenant=change.task.tenant, task_id=change.task.id)
    return bool(call.place.earlier) or any((each.place or 0) < call.place.number for each in writes)


def _has_arguments(loaded: Loaded, draft: Draft) -> bool:
    """Masked secrets look alike, so a plan that has any is not compared."""
    return not draft.secrets and loaded.plan.args_text == draft.args_text


def _is_unheard(row: ActionRow, now: float) -> bool:
    """One that has run may have been fetched by its key already, so the same call is then a new one."""
    if row.state in states.OPEN:
        return now < (row.valid_until or row.expires_at or 0)
    ran = row.consumed_at is not None and not request_dedup.is_too_old(row, now)
    return ran and (is_kept(row.call_key) or (row.call_key is None and row.live_key is None))
