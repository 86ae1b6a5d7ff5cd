"""Stored calls, as a backtest takes them."""

from collections.abc import Iterator

from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import states
from signoff.model.effects import UNDESCRIBED
from signoff.model.plan import Plan
from signoff.model.preview import Preview
from signoff.model.records import ActionRow
from signoff.policy.backtest import ASKED, DENIED, PASSES, Past
from signoff.policy.facts import Facts
from signoff.store import history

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
        for row, text in page:
            if not row.plan_hash and row.code not in _POLICY_DENIALS:
                continue
            if row.erased_at is not None:
                facts = Facts(row.tool, {UNDESCRIBED}, {}, Preview(row.tool), False, row.actor, row.tenant)
            elif (plan := Plan(text)).preview:
                facts = Facts.of_plan(row, plan, standing.roles_behind(row), row.origin == "lease")
            else:
                continue
            was = DENIED if not row.plan_hash else ASKED if row.terms.seats and row.waiver != "observe" else PASSES
            yield Past(
                *(row.id, row.task_id, row.agent or "", row.created_at, facts, bool(row.hosted), was),
                objection=_objection(row),
                approvals=len(row.terms.seats) if row.approved_at is not None and not row.waiver else 0,
                left_out="erased" if row.erased_at is not None else "edit" if row.link in ("edit", "narrow") else None,
            )


def _objection(row: ActionRow) -> str | None:
    if row.state in ("rejected", "revoked"):
        return row.state
    if row.state in states.IN_DOUBT or row.state == "partial" or row.attention or row.code in _SETTLED_LATER:
        return "in doubt"
    return {"edited": "edited", "narrowed": "edited", "compensated": "undone"}.get(row.code or "")
