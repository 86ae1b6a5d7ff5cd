"""Stored calls, as a backtest takes them."""

from collections.abc import Iterator

from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model.plan import Plan
from signoff.policy.backtest import ASKED, DENIED, PASSES, Past
from signoff.policy.facts import Facts
from signoff.store import history

#: Other denials came of how things stood, such as a twin or a freeze, and no policy changes those.
_POLICY_DENIALS = ("never", "missing_role", "missing_evidence", "human_only", "limit_reached", "policy_error")


def stored(core: Core, tenant: str, since: float) -> Iterator[Past]:
    """Leaves out edits, erased calls and calls whose preview never ran."""
    after = ""
    with core.db.read() as session:
        standing = Standing.of_everyone(session, tenant)
    while page := core.db.all(history.PLANS_AFTER, tenant=tenant, after=after, since=since):
        after = page[-1][0].id
        for row, text in page:
            by_policy = row.plan_hash or row.code in _POLICY_DENIALS
            if row.link == "edit" or not by_policy or (plan := Plan(text)).preview is None:
                continue
            facts = Facts.of_plan(row, plan, standing.roles_behind(row), row.origin == "lease")
            was = DENIED if not row.plan_hash else ASKED if row.terms.seats and row.waiver != "observe" else PASSES
            rejected = row.state == "rejected"
            yield Past(row.id, row.task_id, row.agent or "", row.created_at, facts, bool(row.hosted), was, rejected)
