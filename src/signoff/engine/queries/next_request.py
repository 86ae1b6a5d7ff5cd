"""The way through a person's inbox, one request at a time."""

from dataclasses import replace

from signoff.engine.queries import listing
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model.records import ActionRow


def after(core: Core, row: ActionRow, by: str) -> str | None:
    """The id of the request that follows this one in the inbox. The first follows the last."""
    place = row
    if row.approved_at and row.valid_until:  # Its place was given by its deadline to decide, which is gone now.
        place = replace(row, expires_at=row.valid_until - row.terms.execute_within)
    with core.db.read() as session:
        standing = Standing.of(session, row.tenant, by)
        starts = (listing.to_decide(session, standing, row.tenant, by, {}, start, 2) for start in (place, None))
        return next((other.id for others in starts for other in others if other.id != row.id), None)
