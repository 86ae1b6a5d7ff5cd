"""Tell whether a database is Signoff's, without making it so."""

import sqlite3
from contextlib import closing
from pathlib import Path

from signoff.model.errors import SignoffError
from signoff.store.database import _driver
from signoff.store.migrations import VERSION_TABLE, applied


def is_set_up(location: Path | str) -> bool:
    """`location` comes from `locate`."""
    if isinstance(location, Path):
        return location.is_file() and _file_is_set_up(location)
    driver = _driver(location)
    engine = driver.create_engine()
    try:
        return applied(driver) is not None
    except driver.errors as error:
        raise SignoffError("store_unavailable", f"Cannot open the database: {error}") from error
    finally:
        engine.dispose()


def _file_is_set_up(path: Path) -> bool:
    # Not through the driver, which would change the journal mode of someone else's file.
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [VERSION_TABLE]).fetchall())
    except sqlite3.Error as error:
        raise SignoffError("store_unavailable", f"Cannot open {path}: {error}") from error
