"""Facts that arrive late: an answer that the gate had stopped waiting for, or a check that was overtaken."""

import json
from dataclasses import replace

from signoff.engine.outcomes import attempts, batch_family, sequence_family
from signoff.engine.outcomes.attempts import Report
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change
from signoff.model import states
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, AttemptRow, ItemRow


def receive(change: Change, loaded: Loaded, item: int, who: str, report: Report, tries: list[AttemptRow]) -> None:
    """An attempt has answered. That it had no effect is a fact about the item only if no other could land."""
    change.event(
        "receipt.late",
        who,
        loaded.row,
        item=item,
        outcome=report.outcome,
        detail=report.detail,
        result=report.result,
        operation_id=report.operation_id,
    )
    if report.outcome == "applied":
        weigh(change, loaded, item, who, replace(report, code="late_receipt"))
    elif report.outcome == "error":
        # Whoever found no effect looked while the tool was still running.
        if loaded.row.state in (*states.IN_DOUBT, "failed"):
            attempts.finish(change, loaded, who, report)
    elif attempts.none_could_land(tries):
        weigh(change, loaded, item, who, replace(report, outcome="no_effect", code="late_receipt"))


def weigh(change: Change, loaded: Loaded, item: int, who: str, fact: Report) -> None:
    """Settle an item by the provider's answer, `applied` or `no_effect`, or flag that it contradicts the record."""
    row = loaded.row
    if item == row.item and (row.state in states.IN_DOUBT or row.state == "executing"):
        attempts.finish(change, loaded, who, fact)
        return
    noted = change.session.get(ItemRow, row.id, item)
    recorded = noted.state if noted and row.batch == "items" else row.state
    if fact.outcome == "applied" and recorded == "succeeded":
        _fill_in(change, loaded, noted or ItemRow(row.id, item, recorded), fact)
    elif row.effect_key is None:  # A read that was taken for lost. Its answer contradicts nothing.
        if fact.outcome == "applied":
            attempts.finish(change, loaded, who, fact)
    elif fact.outcome == "applied" or recorded not in ("failed", "stale"):
        change.session.update(row, attention="contradiction")
        recorded = "partial" if recorded == "unknown" else recorded
        change.event("receipt.contradicts", who, row, notice=True, item=item, recorded=recorded, receipt=fact.outcome)
        change.wake()
        # A record of an effect is never taken back by the gate alone, since that would unlock a repeat.
        if fact.outcome == "applied":
            _correct(change, loaded, item, who, fact)


def _fill_in(change: Change, loaded: Loaded, noted: ItemRow, fact: Report) -> None:
    """A person who saw that it happened may not have had the provider's result, id or versions."""
    row = loaded.row
    known = replace(
        noted,
        result=_either(noted.result, fact.result),
        operation_id=noted.operation_id or fact.operation_id,
        versions=noted.versions or (json.dumps(fact.versions) if fact.versions else None),
    )
    change.session.insert(known, replace=True)
    if row.batch == "items":
        attempts.gather_items(change, loaded)
    else:
        result, operation_id = _either(row.result, fact.result), row.operation_id or fact.operation_id
        change.session.update(row, result=result, operation_id=operation_id)


def _either(recorded: str | None, received: str | None) -> str | None:
    return received if recorded in (None, "null") else recorded


def _correct(change: Change, loaded: Loaded, item: int, who: str, fact: Report) -> None:
    """More was applied than was recorded, so stop the plans that relied on the record."""
    row = loaded.row
    parts = batch_family.parts(change, row)
    original = batch_family.amended(change, parts[0]) if parts[0].purpose else parts[0]
    why = say("a late receipt showed that more of {action} was applied than had been recorded", action=row.id)
    batch_family.void_unsent(change, parts, "late_receipt", why)
    batch_family.void_unsent(change, batch_family.undos(change, original), "late_receipt", why)
    if row.sequence_id:
        sequence_family.void_later(change, row, "late_receipt", why)

    attempts.note_item(change, row, item, who, fact)
    if row.state == "failed":
        attempts.conclude(change, loaded, who, fact)
    elif row.batch == "items":
        attempts.gather_items(change, loaded)
        _amend_partial(change, row, who, *attempts.tally(loaded, None))
    else:
        change.session.update(row, result=fact.result)
        _amend_partial(change, row, who, "succeeded", None)
    if batch_family.is_open_partial(row) and not (effect := change.lock_effect(row)).holder:
        change.session.update(effect, holder=row.id)


def _amend_partial(change: Change, row: ActionRow, who: str, state: str, why: Phrase | None) -> None:
    """Nothing leads out of `partial`, so one that turns out to be whole is closed as completed."""
    batch_family.restate(change, row, why or say("A late receipt showed that all of it was applied."))
    if row.code == "compensated":
        change.session.update(row, code="late_receipt")
    if state == "succeeded":
        batch_family.close(change, row, who, "completed")
        batch_family.after_success(change, row)
