"""Stored calls, as a backtest takes them."""

from collections.abc import Iterator
from dataclasses import replace

from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import states
from signoff.model.effects import UNDESCRIBED
from signoff.model.plan import Plan
from signoff.model.preview import Preview
from signoff.model.records import ActionRow, PlanRow
from signoff.model.revision_kinds import CHANGED
from signoff.policy.backtest import ASKED, DENIED, PASSES, Past
from signoff.policy.facts import Facts
from signoff.store import history
from signoff.store import sequences as sq

#: Other denials came of how things stood, such as a twin or a freeze, and no policy changes those.
_POLICY_DENIALS = ("never", "missing_role", "missing_evidence", "human_only", "limit_reached", "policy_error")
_SETTLED_LATER = ("resolved", "reconciled")


def stored(core: Core, tenant: str, since: float) -> Iterator[Past]:
    """Leaves out calls whose preview never ran."""
    after = ""
    with core.db.read() as session:
        standing = Standing.of_everyone(session, tenant)
    while page := core.db.all(history.PLANS_AFTER, tenant=tenant, after=after, since=since):
        after = page[-1][0].id
        for row, text in (each for each in page if each[0].plan_hash or each[0].code in _POLICY_DENIALS):
            if row.is_sequence:
                yield from _steps(core, standing, row)
            elif facts := _facts(standing, row, text):
                yield _past(row, facts)


def _facts(standing: Standing, row: ActionRow, text: str) -> Facts | None:
    if row.erased_at is not None:
        return Facts(row.tool, {UNDESCRIBED}, {}, Preview(row.tool), False, row.actor, row.tenant)
    plan = Plan(text)
    return Facts.of_plan(row, plan, standing.roles_behind(row), row.origin == "lease") if plan.preview else None


def _past(row: ActionRow, facts: Facts) -> Past:
    was = DENIED if not row.plan_hash else ASKED if row.terms.seats and row.waiver != "observe" else PASSES
    return Past(
        *(row.id, row.task_id, row.agent or "", row.created_at, facts, bool(row.hosted), was),
        objection=_objection(row),
        approvals=len(row.terms.seats) if row.approved_at is not None and not row.waiver else 0,
        left_out="erased" if row.erased_at is not None else "edit" if row.link in CHANGED else None,
    )


def _steps(core: Core, standing: Standing, sequence: ActionRow) -> Iterator[Past]:
    """People said yes or no to the whole. One yes counts once for a tool, however many steps call it."""
    numbers, tools = set(), set()
    for row in core.db.all(sq.REVISIONS, sequence_id=sequence.id):
        stored = core.db.get(PlanRow, row.id)
        if facts := stored and _facts(standing, row, stored.envelope):
            whole = _past(sequence, facts)
            yield replace(
                whole,
                id=row.id,
                foreign=bool(row.hosted),
                objection=_objection(row) or (whole.objection if whole.objection != "in doubt" else None),
                approvals=0 if row.tool in tools else whole.approvals,
                left_out=whole.left_out or ("edit" if row.step in numbers else None),
                sequence=sequence.id,
            )
            numbers.add(row.step)
            tools.add(row.tool)


def _objection(row: ActionRow) -> str | None:
    if row.state in ("rejected", "revoked"):
        return row.state
    if row.state in states.IN_DOUBT or row.state == "partial" or row.attention or row.code in _SETTLED_LATER:
        return "in doubt"
    return {"edited": "edited", "narrowed": "edited", "compensated": "undone"}.get(row.code or "")
