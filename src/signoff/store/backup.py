"""Copy a SQLite database while it is in use, and put a copy in a database's place."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from signoff.model.errors import SignoffError
from signoff.model.records import LoginRow, TaskRow, TokenRow
from signoff.runtime import disk
from signoff.store import tables as t
from signoff.store.sqlite import COMPANIONS, keep_private, wait_for_the_disk
from signoff.store.statements import Query, first, nothing

#: The setting that keeps gates out of a database until it has been restored. Its value is a time.
MARK = "backup"
UNMARK = Query(nothing, sa.delete(t.settings).where(t.settings.c.name == MARK))
OPEN_IDS: Query[str] = Query(
    first, sa.select(t.actions.c.id).where(t.actions.c.ended_at.is_(None)).order_by(t.actions.c.id)
)

_LIVE_GRANT = sa.exists().where(
    t.grants.c.tenant == t.tasks.c.tenant, t.grants.c.task_id == t.tasks.c.id, t.grants.c.epoch == t.tasks.c.epoch
)
#: The tasks that could write again with nobody asked: by a resume handler, or under a standing grant.
SELF_PROPELLED = Query(
    TaskRow, sa.select(t.tasks).where(t.tasks.c.control == "agent", sa.or_(t.tasks.c.resume.is_not(None), _LIVE_GRANT))
)

UNREVOKED_TOKENS = Query(TokenRow, sa.select(t.tokens).where(t.tokens.c.revoked_at.is_(None)))
PASSWORDS = Query(LoginRow, sa.select(t.logins).where(t.logins.c.password.is_not(None)))

_SET_MARK = f"INSERT OR IGNORE INTO {t.settings.name} (name, value) VALUES ('{MARK}', ?)"


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A draft that SQLite may open, and leave files beside."""
    with disk.draft_beside(path) as draft:
        try:
            yield draft
        finally:
            for suffix in COMPANIONS:
                Path(f"{draft}{suffix}").unlink(missing_ok=True)


def _uri(path: Path, mode: str) -> str:
    """SQLite refuses a host in a URI, so the server of a Windows share goes into the path."""
    return f"{re.sub('^file://(?=[^/])', 'file:////', path.as_uri())}?mode={mode}"


def copy(source: Path, draft: Path, *, mark: str | None = None) -> None:
    """One consistent snapshot, checked, as a single file. Writers to `source` carry on meanwhile."""
    with (
        closing(sqlite3.connect(_uri(source, "ro"), timeout=30, uri=True)) as original,
        closing(sqlite3.connect(draft, isolation_level=None)) as duplicate,
    ):
        try:
            original.backup(duplicate)
            duplicate.execute("PRAGMA journal_mode=DELETE")
            (verdict,) = duplicate.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                raise _unusable(source, verdict)
            if not duplicate.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (t.settings.name,)).fetchone():
                raise _unusable(source, "it has none of Signoff's tables")
            if mark:
                duplicate.execute(_SET_MARK, (mark,))
        except sqlite3.OperationalError:
            raise  # A full disk or a missing permission says nothing about the source.
        except sqlite3.DatabaseError as error:
            raise _unusable(source, str(error)) from error


@dataclass(frozen=True)
class Access:
    """Who could do what in a tenant, by the database that a restore replaces."""

    #: The length of the tenant's administration chain, which tells whether this is later than the backup.
    changes: int
    #: Each person's id, roles as JSON, and whether they are disabled.
    people: list[tuple[str, str, bool]]
    passwords: list[tuple[str, str | None]]
    revoked_tokens: list[str]
    #: The settings of the whole database, which hold each tenant's freezes.
    settings: dict[str, str]


def read_access(path: Path) -> dict[str, Access]:
    """By tenant. A database that is missing or cannot be read gives none."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(_uri(path, "rw"), timeout=0, uri=True)) as old:

        def rows(columns: str, table: sa.Table, where: str, *values: str) -> list[Any]:
            return old.execute(f"SELECT {columns} FROM {table.name} WHERE {where}", values).fetchall()

        settings = dict(rows("name, value", t.settings, "1"))
        return {
            tenant: Access(
                changes,
                rows("id, roles_json, disabled", t.people, "tenant = ?", tenant),
                rows("person, password", t.logins, "tenant = ?", tenant),
                [id for (id,) in rows("id", t.tokens, "tenant = ? AND revoked_at IS NOT NULL", tenant)],
                settings,
            )
            for tenant, changes in rows("tenant, chain_length", t.tasks, "id = ''")
        }
    return {}


def _unusable(source: Path, why: str) -> SignoffError:
    return SignoffError(
        "invalid_backup", f"{source} is not a whole Signoff database ({why}). Nothing was changed. Use another backup."
    )


def publish(draft: Path, path: Path) -> None:
    """Give a finished copy a name that must be free."""
    disk.flush(draft)
    disk.give_name(draft, path)
    disk.flush_folder(path.parent)


def take_place(draft: Path, path: Path, aside: Path, mark: str) -> bool:
    """Put `draft` at `path`, and say whether anything was there. That is kept at `aside`.

    At every step the name leads to the old database, to one that no gate opens, or to the new one.
    It never leads to nothing, where a gate would start an empty database.
    """
    disk.flush(draft)
    if kept := path.exists():
        keep_private(path)
        _retire(path, mark)
        os.link(path, aside)
        disk.copy_access(path, draft)
    for suffix in COMPANIONS:
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{aside}{suffix}")
    disk.flush_folder(path.parent)
    try:
        draft.replace(path)
    except PermissionError as error:
        raise SignoffError(
            "database_in_use",
            f"{path} cannot be replaced ({error.strerror}). On Windows, that happens while any program has it open. "
            "Close that program, then restore again.",
        ) from error
    disk.flush_folder(path.parent)
    return kept


def _retire(path: Path, mark: str) -> None:
    """Make sure that nobody has the old database open, and mark it: from now on it is a backup too."""
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as old:
        try:
            wait_for_the_disk(old)
            # Every connection to a database in WAL mode holds a shared lock until it closes, even an idle one.
            old.execute("PRAGMA locking_mode=EXCLUSIVE")
            old.execute("BEGIN EXCLUSIVE")
            old.execute(_SET_MARK, (mark,))
            old.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            cause = error.sqlite_errorcode & 0xFF
            if cause in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise SignoffError(
                    "database_in_use",
                    f"A process has {path} open. Stop every agent, worker and server that uses it, then restore "
                    "again. Nothing was changed.",
                ) from error
            # A database that is damaged, or has lost its tables, is the usual reason for a restore.
            if cause not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise


@contextmanager
def explained(doing: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        why = f"Cannot {doing}: {error}. Check the folder, its permissions and its free space, then try again."
        raise SignoffError("store_unavailable", why) from error
