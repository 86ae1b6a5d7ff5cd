"""Which freeze covers a call. A new call that meets one is denied. One that is stored already waits for its end."""

import json
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.roles_now import freezes_setting
from signoff.model import freeze_warning, states, times
from signoff.model.names import same
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, Setting
from signoff.model.short_text import clip
from signoff.policy.rules import fits
from signoff.store.session import Session

CODE = "frozen"
_REASON_LENGTH = 300

#: A freeze as it is stored: agent, tool, by, reason and at.
Stored = dict[str, Any]


def in_force(session: Session, tenant: str) -> list[Stored]:
    stored = session.get(Setting, freezes_setting(tenant))
    return list(json.loads(stored.value)) if stored else []


def covering(row: ActionRow, freezes: Iterable[Stored], *, is_read: bool) -> Stored | None:
    for freeze in freezes:
        agent, tool = freeze["agent"], freeze["tool"]
        if agent and (row.origin != "agent" or not same(row.agent, agent)):
            continue
        if (tool and not fits(row.tool, tool)) or (is_read and not agent and not tool):
            continue
        return freeze
    return None


def holding(row: ActionRow, freezes: Iterable[Stored]) -> Stored | None:
    """The freeze that keeps a stored action from being sent."""
    is_read = row.plan_hash is not None and row.effect_key is None and not (row.is_sequence and row.tier != "L0")
    return covering(row, freezes, is_read=is_read) if row.state in states.UNSENT else None


def is_held(loaded: Loaded) -> bool:
    """Whether it is approved, and waits only for a freeze to be lifted."""
    if loaded.row.is_sequence:
        return (turn := loaded.turn) is not None and is_held(turn)
    return loaded.row.state == "approved" and holding(loaded.row, loaded.freezes) is not None


def code_of(loaded: Loaded) -> str | None:
    """The row's own code only records that a freeze has held it. This says whether one does now."""
    row = loaded.row
    if is_held(loaded):
        return CODE
    return None if (row.state, row.code) == ("approved", CODE) else row.code


def notice(loaded: Loaded) -> Phrase | None:
    """Who has frozen it and why, and what that means for it."""
    row = loaded.row
    for each in loaded.steps if row.is_sequence else [loaded]:
        if freeze := holding(each.row, each.freezes):
            said = _outlook_of_step(each.row) if row.is_sequence and each.row.step != row.item else outlook(each.row)
            return freeze_warning.make(freeze["by"], clip(freeze["reason"], _REASON_LENGTH), said)
    return None


def _outlook_of_step(step: ActionRow) -> Phrase:
    return say(
        "It covers step {number} ({tool}). The steps before that one would still run, and the rest would then wait "
        "for the freeze to be lifted, for at most {duration}.",
        number=step.step,
        tool=step.tool,
        duration=timedelta(seconds=step.terms.execute_within),
    )


def outlook(row: ActionRow) -> Phrase:
    if row.state == "approved":
        until = times.moment(row.expires_at or 0)
        return say("It runs if the freeze is lifted by {time}. Otherwise it expires.", time=until)
    if not row.plan_hash:
        return say("It cannot run until the freeze is lifted.")
    return say(
        "Once approved, it waits for the freeze to be lifted, and expires if that takes more than {duration}.",
        duration=timedelta(seconds=row.terms.execute_within),
    )
