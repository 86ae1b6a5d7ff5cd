"""Where the inbox is served."""

from signoff.engine.transaction.context import Core
from signoff.model.records import Setting


def publish(core: Core, url: str) -> None:
    """Gates that open this database from now on put this address in their links."""
    core.url = url
    with core.db.write() as session:
        session.insert(Setting("url", url), replace=True)
