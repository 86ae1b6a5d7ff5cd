"""Hand a request that its actor has taken up again to the agent's next call for the same thing.

The agent was told of the no, so that call comes under a new key, or under none. Without this, the actor would be asked
for what they have just agreed to.
"""

import json

from signoff.engine.planning.draft import Draft
from signoff.engine.transaction import request_dedup
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import Change
from signoff.model import states
from signoff.model.calls import Call
from signoff.model.records import ActionRow

#: A task remembers this many.
_MOST = 20


def _noted(change: Change) -> dict[str, str | None]:
    """By the id of each declined action: None until it is picked up, and then the key that it had before, or ""."""
    noted: dict[str, str | None] = json.loads(change.task.taken_up or "{}")
    return noted


def _note(change: Change, id: str, key: str | None) -> None:
    latest = list((_noted(change) | {id: key}).items())[-_MOST:]
    change.session.update(change.task, taken_up=json.dumps(dict(latest)))


def offer(change: Change, declined: ActionRow) -> None:
    _note(change, declined.id, None)


def _latest(change: Change, id: str) -> Loaded:
    loaded = load(change.session, id)
    while loaded.row.next_id:
        loaded = load(change.session, loaded.row.next_id)
    return loaded


def waiting(change: Change) -> set[str]:
    """The ids of those that no call has picked up yet."""
    return {_latest(change, id).row.id for id, key in _noted(change).items() if key is None}


def pick_up(change: Change, call: Call, draft: Draft, live_key: str | None) -> Loaded | None:
    """The call may have the arguments that were declined, or the corrected ones."""
    noted = _noted(change)
    if earlier := next((id for id, key in noted.items() if key and key == live_key), None):
        return _latest(change, earlier)
    if call.hold or draft.refusal or (call.place and call.place.number):  # The last has to wait for others in its turn.
        return None
    for id in (id for id, key in noted.items() if key is None):
        loaded = _latest(change, id)
        row, declined = loaded.row, change.session.get(ActionRow, id)
        is_same = row.tool == draft.name and (row.args_hash == draft.args_hash or _has_arguments(loaded, draft))
        if declined and is_same and call.after in (None, declined.after_id) and _is_unheard(row, change.now):
            _note(change, id, row.live_key if row.call_key and row.live_key else "")
            change.session.update(row, live_key=live_key, call_key=call.key, tool_call_id=call.tool_call_id)
            change.session.update(row, input_hash=draft.input_hash)
            if call.place and row.ended_at is None:
                change.session.update(row, turn=call.place.turn, place=call.place.number)
            return loaded
    return None


def _has_arguments(loaded: Loaded, draft: Draft) -> bool:
    """Masked secrets look alike, so a plan that has any is not compared."""
    return not draft.secrets and loaded.plan.args_text == draft.args_text


def _is_unheard(row: ActionRow, now: float) -> bool:
    """One that has run may have been fetched by its key already, so the same call is then a new one."""
    if row.state in states.OPEN:
        return now < (row.valid_until or row.expires_at or 0)
    ran = row.consumed_at is not None and not request_dedup.is_too_old(row, now)
    return ran and row.call_key is None and row.live_key is None
