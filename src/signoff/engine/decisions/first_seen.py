"""When a person first saw a request. It feeds one measure, and is no part of any decision."""

from signoff.engine.transaction.action_record import by_id
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model.records import ActionRow, SightingRow
from signoff.operations.actions import Actions
from signoff.operations.declaration import serves
from signoff.views.caller import Caller


@serves(Actions.mark_seen)
def mark(core: Core, caller: Caller, id: str) -> None:
    by = caller.person
    with core.db.read() as session:
        row = by_id(session, ActionRow, id)
        standing = Standing.of(session, row.tenant, by)
        by, counts = standing.spelled(by), row.state == "awaiting_approval" and standing.may_vote(by, row)
        if not counts or session.get(SightingRow, id, by) is not None:
            return
    with core.db.write() as session:
        session.lock_or_insert(SightingRow(id, by, session.now()))
