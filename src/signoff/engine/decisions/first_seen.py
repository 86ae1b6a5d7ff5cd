"""When a person first saw a request. It feeds one measure, and is no part of any decision."""

from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model.bounds import checked_id, not_found
from signoff.model.records import ActionRow, SightingRow


def mark(core: Core, action_id: str, by: str) -> None:
    with core.db.read() as session:
        if (row := session.get(ActionRow, checked_id("action", action_id))) is None:
            raise not_found("action", action_id)
        standing = Standing.of(session, row.tenant, by)
        by, counts = standing.spelled(by), row.state == "awaiting_approval" and standing.may_vote(by, row)
        if not counts or session.get(SightingRow, action_id, by) is not None:
            return
    with core.db.write() as session:
        session.lock_or_insert(SightingRow(action_id, by, session.now()))
