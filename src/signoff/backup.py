"""Back a database up, and restore one without reviving an approval. docs/how-to/backup.md gives the reasons."""

import os
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from signoff.engine.maintenance.restore import withdraw_approvals
from signoff.engine.transaction.context import Core
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.store import backup as files
from signoff.store.database import Clock, Database, locate
from signoff.store.probe import is_set_up

__all__ = ["Restored", "backup", "restore", "restore_in_place"]

_Place = str | os.PathLike[str]


@dataclass(frozen=True)
class Restored:
    #: The ids of the actions that may have been sent. They are in the recovery queue.
    in_doubt: tuple[str, ...]
    #: The ids of the actions that were still waiting. These may have been approved and sent too.
    cancelled: tuple[str, ...]
    #: The ids of the tokens that were revoked because nothing showed that they were still good.
    revoked_tokens: tuple[str, ...]
    #: Where the database that was replaced is kept.
    replaced: Path | None = None


def backup(file: _Place, *, db: _Place | None = None) -> Path:
    """Write a consistent copy of a SQLite database, which may be in use, to a new file."""
    source, target = _sqlite(db, "Back it up with pg_dump"), Path(file).expanduser().absolute()
    with files.explained(f"back up to {target}"):
        if not source.is_file():
            raise SignoffError("no_database", f"There is no database at {source}. Name it with --db or SIGNOFF_DB.")
        if os.path.lexists(target):
            raise SignoffError("already_exists", f"{target} exists, and a backup overwrites nothing. Give a new name.")
        with files.draft_beside(target) as draft:
            files.copy(source, draft, mark=times.iso(time.time()))
            files.publish(draft, target)
    return target


def restore(file: _Place, *, db: _Place | None = None, replace: bool = False, clock: Clock | None = None) -> Restored:
    """Make a backup the SQLite database at `db`. One that is there already needs `replace`, and is kept."""
    source, location = Path(file).expanduser().absolute(), _sqlite(db, "Restore it with pg_restore")
    with files.explained(f"restore to {location}"):
        if not source.is_file():
            raise SignoffError("not_found", f"There is no backup at {source}.")
        if location.exists() and location.samefile(source):
            raise SignoffError("already_exists", f"{source} is the database itself. Use `signoff restore --in-place`.")
        if location.exists() and not replace:
            raise SignoffError(
                "already_exists",
                f"There is a database at {location}, and it may know of calls that the backup does not. "
                "To set it aside and restore all the same, pass --replace.",
            )
        # The work is done beside the database's name, where its key is looked for. If that name is a
        # link, the file to replace is somewhere else.
        target, now = location.resolve(), time.time()
        aside = target.with_name(f"{target.name}.replaced-{times.moment(now):%Y%m%dT%H%M%S.%fZ}")
        with files.draft_beside(location) as work, files.draft_beside(target) as draft:
            files.copy(source, work, mark=times.iso(now))
            done = _make_safe(work, clock, files.read_access(target))
            files.copy(work, draft)
            kept = files.take_place(draft, target, aside, times.iso(now))
    return Restored(done.in_doubt, done.cancelled, done.revoked_tokens, aside if kept else None)


def restore_in_place(*, db: _Place | None = None, clock: Clock | None = None) -> Restored:
    """Make safe a database that was put back by other means, such as pg_restore. No gate may have it open."""
    return _make_safe(db, clock, {})


def _make_safe(db: _Place | None, clock: Clock | None, replaced: dict[str, files.Access]) -> Restored:
    if not is_set_up(locate(db)):
        raise SignoffError("no_database", "That database has none of Signoff's tables. Put the backup into it first.")
    with closing(Database(db, clock)) as database, closing(Core(database, 30, restoring=True)) as core:
        in_doubt, cancelled, revoked = withdraw_approvals(core, replaced)
    return Restored(tuple(in_doubt), tuple(cancelled), tuple(revoked))


def _sqlite(db: _Place | None, instead: str) -> Path:
    if isinstance(location := locate(db), Path):
        return location
    raise SignoffError(
        "invalid_database",
        f"This is a PostgreSQL database. {instead}. After a restore, run `signoff restore --in-place` "
        "before any gate opens it.",
    )
