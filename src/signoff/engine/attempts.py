"""Record each sending before it happens, and work out from what came back where the action stands."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from signoff.engine.change import SYSTEM, Change
from signoff.engine.core import Core
from signoff.engine.loaded import Loaded
from signoff.model import states
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, AttemptRow, ItemRow
from signoff.store import queries as q


@dataclass
class Report:
    """What a tool, a reconciler or a person says of one item."""

    #: applied, no_effect, stale or unknown.
    outcome: str
    code: str | None = None
    detail: str | None = None
    #: JSON text.
    result: str | None = None
    operation_id: str | None = None
    versions: dict[str, Any] | None = None
    retry: bool = False

    @property
    def why(self) -> Phrase | None:
        return say("{why}", why=self.detail) if self.detail else None


#: The pause before each check of an unknown outcome. After the last, a person is asked.
BACKOFF = (0, 1, 2, 5, 15, 30, 60, 120, 300)
ITEM_STATE = {"applied": "succeeded", "no_effect": "failed", "stale": "stale", "unknown": "unknown"}


def start_attempt(core: Core, change: Change, row: ActionRow, *, item: int) -> None:
    number = row.attempt + 1 if item == row.item else 1
    executor, now = core.executor, change.now
    change.session.insert(AttemptRow(row.id, item, number, executor, now))
    facts: dict[str, Any] = {"item": item, "attempt": number, "idempotency_key": item_key(row, item)}
    if row.state == "executing":
        change.event("attempt.started", f"executor:{executor}", row, **facts)
    else:
        change.move(row, "executing", f"executor:{executor}", **facts)
    change.session.update(row, item=item, attempt=number, due_at=now + core.executor_timeout)


def item_key(row: ActionRow, item: int) -> str:
    return f"{row.idempotency_key}-{item}" if row.batch == "items" else row.idempotency_key or ""


def attempts_at(change: Change, row: ActionRow, item: int) -> list[AttemptRow]:
    return change.session.all(q.ATTEMPTS_AT_ITEM, action_id=row.id, item=item)


def none_could_land(attempts: list[AttemptRow]) -> bool:
    """A later attempt that had no effect says nothing about an earlier one."""
    return all(attempt.outcome in ("no_effect", "stale") for attempt in attempts)


def doubt(change: Change, row: ActionRow, who: str, report: Report) -> None:
    change.move(row, "outcome_unknown", who, report.code, report.why, item=row.item, attempt=row.attempt)
    change.session.update(row, due_at=next_check(change, row), result=report.result)


def next_check(change: Change, row: ActionRow) -> float:
    return change.now + BACKOFF[min(row.checks, len(BACKOFF) - 1)]


def note_item(change: Change, row: ActionRow, item: int, who: str, report: Report) -> None:
    if row.batch == "items" or report.versions:
        versions = json.dumps(report.versions) if report.versions else None
        state = ITEM_STATE[report.outcome]
        record = ItemRow(row.id, item, state, report.detail, report.result, report.operation_id, versions)
        change.session.insert(record, replace=True)
    if row.batch == "items":
        facts: dict[str, Any] = {"item": item, "detail": report.detail, "operation_id": report.operation_id}
        change.event(f"item.{ITEM_STATE[report.outcome]}", who, row, **facts)
    elif report.operation_id:
        change.session.update(row, operation_id=report.operation_id)


def conclude(change: Change, loaded: Loaded, who: str, report: Report, **payload: Any) -> None:
    """End an action whose item in hand is settled. Items after it are never sent."""
    row = loaded.row
    state, code, why, result = ITEM_STATE[report.outcome], report.code, report.why, report.result
    if row.batch == "items":
        loaded.items = change.session.all(q.ITEMS, action_id=row.id)
        state, why = _tally(loaded, why)
        results = {item.item: item.result for item in loaded.items}
        result = "[" + ",".join(results.get(index) or "null" for index in range(row.targets)) + "]"
    if state == "unknown":
        state = "partial"
    if state == "stale" and row.state != "executing":
        state = "failed"
    change.session.update(row, result=result)
    if state in states.ACTION[row.state]:
        change.move(row, state, who, code, why, operation_id=row.operation_id, **payload)
    if row.state == "succeeded":
        close_amended(change, row)


def _tally(loaded: Loaded, last: Phrase | None) -> tuple[str, Phrase | None]:
    total, found = loaded.row.targets, [item.state for item in loaded.items]
    done = found.count("succeeded")
    if done == total:
        return "succeeded", None
    if not done and "unknown" not in found:
        return "stale" if set(found) == {"stale"} else "failed", last
    why = say(
        "{done} of {total} items were applied, {refused} had no effect and {unsent} were never sent.",
        done=done,
        total=total,
        refused=found.count("failed") + found.count("stale"),
        unsent=total - len(found),
    )
    return "partial", why


def close_amended(change: Change, row: ActionRow) -> None:
    """A remainder or a compensation is done in full, which settles the action that it amends."""
    amended = change.session.get(ActionRow, row.amends_id) if row.amends_id else None
    if amended:
        close(
            change,
            amended,
            SYSTEM,
            "compensated" if row.purpose == "compensation" else "completed",
            by_action=row.id,
        )


def close(change: Change, row: ActionRow, who: str, how: str, **payload: Any) -> None:
    """Record that an action which had an effect is dealt with. A partial one leaves the recovery queue."""
    if row.state == "partial":
        change.release_effect(row)
    change.session.update(row, code=how, attention=None if row.attention == "partial" else row.attention)
    change.event(f"resolution.{how}", who, row, **payload)
    change.wake()
    if how == "completed":
        close_amended(change, row)


#: The codes of a partial action that nobody needs to look at any more.
CLOSED = ("accepted", "completed", "compensated")


def receive_late(
    change: Change, loaded: Loaded, item: int, who: str, report: Report, attempts: list[AttemptRow]
) -> None:
    """An attempt has answered after the gate stopped waiting for it."""
    row = loaded.row
    change.event(
        "receipt.late",
        who,
        row,
        item=item,
        outcome=report.outcome,
        detail=report.detail,
        result=report.result,
    )
    if report.outcome != "applied" and not none_could_land(attempts):
        return
    if report.outcome != "applied":
        report.outcome = "no_effect"
    report.code = "late_receipt"
    if item == row.item and (row.state in states.IN_DOUBT or row.state == "executing"):
        note_item(change, row, item, who, report)
        conclude(change, loaded, who, report)
        return
    noted = change.session.get(ItemRow, row.id, item) if row.batch == "items" else None
    believed = noted.state if noted else row.state
    if (believed == "succeeded") == (report.outcome == "applied"):
        return
    if believed not in ("unknown", "partial"):
        change.session.update(row, attention="contradiction")
        change.event("receipt.contradicts", who, row, notice=True, item=item, recorded=believed, receipt=report.outcome)
    if report.outcome == "applied":
        note_item(change, row, item, who, report)
        conclude(change, loaded, who, report)
    change.wake()
