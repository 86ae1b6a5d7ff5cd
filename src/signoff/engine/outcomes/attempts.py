"""Record each sending before it happens, and work out from what came back where the action stands."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from signoff.engine.outcomes import batch_family, sequence_family
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.model.hosting import HostRun
from signoff.model.origins import Met
from signoff.model.outcomes import Execution
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, AttemptRow, ItemRow
from signoff.store import queries as q


@dataclass
class Report:
    """What a tool, a reconciler or a person says of one item."""

    #: applied, no_effect, stale, error or unknown.
    outcome: str
    code: str | None = None
    detail: str | None = None
    #: JSON text.
    result: str | None = None
    operation_id: str | None = None
    versions: dict[str, Any] | None = None
    retry: bool = False
    #: `detail`, where it is in our own words.
    phrase: Phrase | None = None
    #: The identifying values that the tool's answer brought into the task.
    met: Met = field(default_factory=dict)

    @classmethod
    def saying(cls, outcome: str, code: str, why: Phrase, result: str | None = None) -> Report:
        return cls(outcome, code, str(why), result, phrase=why)

    @property
    def why(self) -> Phrase | None:
        return self.phrase or (say("{why}", why=self.detail) if self.detail else None)


#: The pause before each check of an unknown outcome. After the last, a person is asked.
BACKOFF = (0, 1, 2, 5, 15, 30, 60, 120, 300)
ITEM_STATE = {"applied": "succeeded", "no_effect": "failed", "stale": "stale", "error": "errored", "unknown": "unknown"}


def start_attempt(core: Core, change: Change, row: ActionRow, *, item: int, host: HostRun | None = None) -> None:
    number = row.attempt + 1 if item == row.item else 1
    executor, now = host.executor if host else core.executor, change.now
    within = host.within if host else None
    change.session.insert(AttemptRow(row.id, item, number, executor, now, report_within=within))
    facts: dict[str, Any] = {"item": item, "attempt": number, "idempotency_key": item_key(row, item)}
    if row.state == "executing":
        change.event("attempt.started", f"executor:{executor}", row, **facts)
    else:
        change.move(row, "executing", f"executor:{executor}", **facts)
    change.session.update(row, item=item, attempt=number, due_at=now + (within or core.executor_timeout))


def record_read(change: Change, loaded: Loaded, executor: str, report: Report) -> None:
    """End a new read that has run already. It needs no attempt row, since nothing can be in doubt."""
    change.session.update(loaded.row, approved_at=change.now, consumed_at=change.now, attempt=1)
    finish(change, loaded, f"executor:{executor}", report)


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
    state = ITEM_STATE[report.outcome]
    operation_id = report.operation_id or row.operation_id
    if row.batch == "items":
        # The action's row holds the id only while its item is the current one.
        if not operation_id and row.ended_at is not None:
            noted = change.session.get(ItemRow, row.id, item)
            operation_id = noted.operation_id if noted else None
        change.event(f"item.{state}", who, row, item=item, detail=report.detail, operation_id=operation_id)
    change.session.update(row, operation_id=None if row.batch == "items" else operation_id)
    if row.batch == "items" or report.versions:
        versions = json.dumps(report.versions) if report.versions else None
        record = ItemRow(row.id, item, state, report.detail, report.result, operation_id, versions)
        change.session.insert(record, replace=True)


def finish(change: Change, loaded: Loaded, who: str, report: Report, **payload: Any) -> None:
    """Settle the current item, and with it the action."""
    note_item(change, loaded.row, loaded.row.item, who, report)
    conclude(change, loaded, who, report, **payload)


def conclude(change: Change, loaded: Loaded, who: str, report: Report, **payload: Any) -> None:
    """End an action whose current item is settled. Items after it are never sent."""
    row = loaded.row
    if row.batch == "items":
        gather_items(change, loaded)
        state, why = tally(loaded, report.why)
    else:
        change.session.update(row, result=report.result)
        state, why = "partial" if report.outcome == "unknown" else ITEM_STATE[report.outcome], report.why
    if state == "stale" and row.state != "executing":
        state = "failed"
    change.move(row, state, who, report.code, why, operation_id=row.operation_id, **payload)
    if state == "succeeded" and row.purpose:
        batch_family.after_success(change, row)
    if state == "succeeded" and (row.purpose or row.sequence_id):
        sequence_family.after_success(change, row)


def gather_items(change: Change, loaded: Loaded) -> None:
    row = loaded.row
    loaded.items = change.session.all(q.ITEMS, action_id=row.id)
    results = {item.item: item.result for item in loaded.items}
    change.session.update(row, result=f"[{','.join(results.get(index) or 'null' for index in range(row.targets))}]")


def tally(loaded: Loaded, last: Phrase | None) -> tuple[str, Phrase | None]:
    """The state that a batch's items add up to. `last` says why the last one that was sent ended as it did."""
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
    if unknown := found.count("unknown"):
        why = say("{why} {count} more may have been applied, in whole or in part.", why=why, count=unknown)
    return "partial", say("{why} {last}", why=why, last=last) if last and len(found) < total else why


def execution(loaded: Loaded, **more: Any) -> Execution:
    """What any hook is told about the current item."""
    row = loaded.row
    return Execution(
        idempotency_key=item_key(row, row.item),
        attempt=row.attempt,
        action_id=row.id,
        plan_hash=row.plan_hash or "",
        tenant=row.tenant,
        actor=row.actor,
        operation_id=row.operation_id,
        **more,
    )
