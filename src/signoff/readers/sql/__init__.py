"""The reader of SQL."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.findings import Findings
from signoff.model.preview import Preview
from signoff.model.short_text import clip
from signoff.readers.sql import dangers
from signoff.readers.sql.change import Change, listed
from signoff.readers.sql.database import Database, NoAnswer
from signoff.readers.sql.reading import Connect, Reading, is_transaction_mark
from signoff.readers.sql.samples import distinct
from signoff.readers.sql.tokens import Tokens, Unreadable, statements

_DIALECTS = {"sqlite": "sqlite", "postgres": "postgres", "postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}


class Sql:
    """Reads the argument `of` as SQL.

    With `database`, a URL or the path of a SQLite file, a write's rows are counted, shown and bound to the plan, over a
    read-only connection that lasts `timeout` at most. With only `dialect`, the text alone is read. `parameters` is the
    argument that holds the bound values, if it is not called `params` or `parameters`.
    """

    def __init__(
        self,
        of: str = "query",
        *,
        database: str | os.PathLike[str] | None = None,
        dialect: str | None = None,
        parameters: str | None = None,
        timeout: times.Duration = 10,
    ) -> None:
        self.of, self._timeout = of, times.seconds(timeout)
        self._parameters = (parameters,) if parameters else ("params", "parameters")
        self._url = None if database is None else _url(os.fspath(database))
        given = {_DIALECTS.get(name.lower()) for name in (dialect, self._url and self._url.get_backend_name()) if name}
        if len(given) != 1 or None in given:
            raise SignoffError(
                "invalid_tool", "Sql needs a `database` or a `dialect`, of one kind: sqlite, postgres or mysql."
            )
        self.dialect = str(given.pop())
        if self._url:
            try:
                module = import_module(f"{__name__}.{self.dialect}")
            except ImportError:
                why = f'To count rows in this database, run: pip install "signoff[{self.dialect}]"'
                raise SignoffError("invalid_tool", why) from None
            self._connection: type[Database] = getattr(module, self.dialect.capitalize())

    def read(self, args: Mapping[str, Any], /) -> Findings:
        text, values = args.get(self.of), next((args[name] for name in self._parameters if args.get(name)), None)
        try:
            if not isinstance(text, str):
                raise Unreadable("it is not text")
            found = statements(text, self.dialect, values)
            if not found:
                raise Unreadable("it holds no statement")
            with ExitStack() as stack:
                return self._read(found, cache(partial(self._connect, stack)))
        except Unreadable as error:
            why = str(error)
        except Exception as error:  # sqlglot accepts malformed text, and then gives trees of any shape.
            why = f"it cannot be read ({type(error).__name__})"
        change = Change("Run SQL that was not understood", unknown=[f"{self.of}: {why}"])
        dangers.note_in_text(change, text if isinstance(text, str) else "")
        return _findings([change], [])

    def _connect(self, stack: ExitStack) -> Database | NoAnswer | None:
        """A failure is returned and not raised, so that it is cached too, and the connection is tried only once."""
        if not self._url:
            return None
        database = self._connection(self._url, self._timeout)
        try:
            stack.enter_context(database.connected())
        except NoAnswer as error:
            return error
        return database

    def _read(self, found: Sequence[Tokens], database: Connect) -> Findings:
        changes: list[Change] = []
        tables: list[str] = []
        for tokens in found:
            if len(found) == 1 or not is_transaction_mark(tokens):
                # After a write, the database as it is now no longer tells what the next statement will meet.
                reading = Reading(tokens, self.dialect, (lambda: None) if changes else database)
                changes += reading.changes
                tables += reading.tables
        if len(found) > 1:
            later = ", and only the first write is counted" if len(changes) > 1 and self._url else ""
            changes = changes or [Change(f"Run {len(found)} statements")]
            changes[0].unknown.append(f"{self.of}: it holds {len(found)} statements{later}")
        if changes:
            return _findings(changes, tables)
        tables = list(dict.fromkeys(tables))
        return Findings(
            {"read"}, Preview(clip(f"Read {listed(tables) or 'from the database'}", 300)), tables=_named(tables)
        )


def _url(database: str) -> URL:
    try:
        url = make_url(database) if "://" in database else URL.create("sqlite", database=database)
    except (ArgumentError, ValueError):  # Its text may hold the password.
        url = None
    if url and url.get_backend_name() != "sqlite":
        return url
    if not url or url.database in (None, "", ":memory:") or ("://" not in database and "password=" in database):
        raise SignoffError(
            "invalid_tool", "`database` is a URL such as postgresql://reader@localhost/shop, or a SQLite file's path."
        )
    return url.set(database=str(Path(str(url.database).removeprefix("file:")).expanduser().absolute()))


def _named(tables: Sequence[str]) -> list[str]:
    """Each by its name alone, so that a schema does not hide it from a rule, and also with any but the usual schema."""
    short = (name.removeprefix("public.").removeprefix("main.") for name in tables)
    return [*dict.fromkeys(each for name in short for each in (name.rpartition(".")[2], name))]


def _findings(changes: Sequence[Change], tables: Sequence[str]) -> Findings:
    def told(words: Callable[[Change], str]) -> str:
        return clip("; ".join(part for change in changes for part in (words(change), *change.also)), 600)

    count = changes[0].count if len(changes) == 1 else None
    unknown = list(dict.fromkeys(clip(why, 300) for change in changes for why in change.unknown))[:20]
    summary, headline = told(lambda change: change.says), told(lambda change: change.headline or change.says)
    bound = {clip(name, 200): value for change in changes for name, value in change.bound.items()}
    preview = Preview(
        summary,
        targets=distinct(changes[0].samples) if count is not None else (),
        preconditions=bound,
    )
    named = _named([*tables, *(name for change in changes for name in change.tables)])
    return Findings(
        {effect for change in changes for effect in change.effects} | ({"irreversible"} if unknown else set()),
        preview,
        # What it does to its tables, such as DELETE, so that an allowance for updates need not cover that too.
        programs=list(dict.fromkeys(change.says.partition(" ")[0].upper() for change in changes if named)),
        tables=named,
        unknown=unknown,
        count=count,
        headline=None if headline == summary else headline,
        danger=next((clip(change.danger, 300) for change in changes if change.danger), None),
    )
