"""The three state machines, each as one table.

An action is one immutable revision of one call. It is sent only by the move into `executing`, and
the only way back to `executing` is a resend that the provider de-duplicates. `failed` means that
there was provably no effect. `errored` means that a hosted tool finished and reported an error, and that what it
changed first is not known. A call that may not have finished is `outcome_unknown`. Nothing leads from an
unknown outcome to a state in which the approval could be used again.

Task control says who may write. The agent gets it back only by a person's decision, never by a timer.

Every move in the engine passes `check`, and a test draws the diagram in the docs from the table.
"""

from collections.abc import Mapping

from signoff.model.errors import SignoffError

Table = Mapping[str, frozenset[str]]


def _table(**rows: str) -> Table:
    moves = {state: frozenset(targets.split()) for state, targets in rows.items()}
    ends = sorted({target for targets in moves.values() for target in targets} - moves.keys())
    return moves | dict.fromkeys(ends, frozenset())


ACTION = _table(
    planning="needs_input awaiting_approval approved denied expired cancelled",
    needs_input="superseded denied expired cancelled",
    awaiting_approval="approved rejected expired cancelled superseded",
    approved="executing stale denied expired revoked cancelled superseded",
    executing="succeeded failed errored stale partial outcome_unknown",
    outcome_unknown="succeeded failed errored partial executing needs_recovery",
    needs_recovery="succeeded failed errored partial abandoned",
    abandoned="succeeded failed errored partial",
    failed="succeeded errored partial",
)

#: A read that no limit counts runs first, and is recorded with its outcome in one move.
READ = _table(planning="succeeded failed stale")

CONTROL = _table(
    agent="draining human paused closed",
    draining="human paused closed",
    human="agent paused closed",
    paused="agent draining human closed",
)

QUESTION = _table(open="answered expired cancelled")

#: Not sent yet, and still able to be.
UNSENT = frozenset({"planning", "needs_input", "awaiting_approval", "approved"})
#: Ended, and provably changed nothing.
NO_EFFECT = frozenset({"denied", "rejected", "expired", "cancelled", "revoked", "superseded", "stale", "failed"})
#: Sent, and the outcome is unknown.
IN_DOUBT = frozenset({"outcome_unknown", "needs_recovery", "abandoned"})
#: Something or someone still has to act.
OPEN = UNSENT | {"executing", "outcome_unknown", "needs_recovery"}
#: It may have had an effect, which a duplicate call would repeat.
HOLDS_EFFECT = IN_DOUBT | {"executing", "partial"}
#: The code of an approved action that waits for an earlier one.
WAITS = "waits_for_earlier"
#: The codes of an action that had an effect and has been dealt with.
DEALT_WITH = ("accepted", "completed", "compensated")
#: Temporary denials, which time or a person can end. The call's key can be used again after one.
PASSING = frozenset(
    {"unsettled_twin", "rejected_twin", "human_in_control", "task_paused", "lease_lost", "draining", "human_only"}
    | {"limit_reached", "too_many_pending", "frozen", "actor_disabled", "preview_failed", "invalid_after"}
    | {"asked_enough", "too_many_questions"}
)


def check(table: Table, old: str, new: str) -> None:
    if new not in table[old]:
        raise SignoffError("illegal_move", f"Nothing leads from '{old}' to '{new}'.")
