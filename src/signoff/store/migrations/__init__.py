"""Bring a database to this release's schema. Alembic is imported only when there is work for it."""

import threading
from pathlib import Path

import sqlalchemy as sa

from signoff.model.errors import SignoffError
from signoff.store.driver import Driver

#: Every revision under versions/, oldest first.
REVISIONS = tuple(sorted(path.name[:4] for path in Path(__file__).with_name("versions").glob("[0-9]*.py")))
VERSION_TABLE = "signoff_version"
_REVISION = f"SELECT version_num FROM {VERSION_TABLE}"
_ALEMBIC = threading.Lock()


def applied(driver: Driver) -> list[str] | None:
    """The stored revision, or None with no table for it. A first SQLAlchemy connection would cost far more."""
    connection = driver.borrow()
    try:
        if driver.execute(connection, [(driver.find_table.format(VERSION_TABLE), {})]) == [[]]:
            return None
        return [found for (found,) in driver.execute(connection, [(_REVISION, {})])[0]]
    finally:
        driver.give_back(connection)


def _is_current(connection: sa.Connection) -> bool:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return False
    found = connection.exec_driver_sql(_REVISION).scalar()
    if found is not None and found not in REVISIONS:
        raise SignoffError(
            "database_too_new",
            f"The database has schema {found}, from a newer Signoff; this one knows up to {REVISIONS[-1]}. "
            "Upgrade Signoff. Nothing was changed.",
        )
    return found == REVISIONS[-1]


def upgrade(engine: sa.Engine, driver: Driver) -> None:
    if applied(driver) == [REVISIONS[-1]]:
        return
    with engine.connect() as connection:
        if _is_current(connection):
            return
        from alembic import command, config

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
        # Alembic keeps its context in a global, and one process may open several databases at once.
        with _ALEMBIC:
            driver.begin_migration(connection)
            if not _is_current(connection):
                command.upgrade(settings, "head")
            connection.commit()
