"""Decide for each statement whether it only reads, and if not, who describes it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from sqlglot import exp

from signoff.model.short_text import clip
from signoff.readers.sql import dangers, inserts, schema, writes
from signoff.readers.sql.change import Change, listed
from signoff.readers.sql.database import Database, NoAnswer, TooSlow
from signoff.readers.sql.statement import Statement, is_private_setting, varies
from signoff.readers.sql.tokens import Tokens, Unreadable, clauses, inside, is_dotted_name, sql, statements
from signoff.readers.sql.words import known

_QUERIES = {"select", "values", "table", "with", "("}
_WRITES = {"insert", "replace", "update", "delete"}
_TRANSACTIONS = {"begin", "start", "commit", "end", "rollback", "savepoint", "release"}
_EXPLAIN_OPTIONS = {"analyze", "analyse", "verbose", "query", "plan", "extended", "format", "=", "json", "tree"}
_DEFINITIONS = 200
#: Gives the connection, or why there is none. None for a reader that has no database.
Connect = Callable[[], Database | NoAnswer | None]


class Reading:
    """Of one statement. It only reads if `changes` stays empty."""

    def __init__(self, tokens: Tokens, dialect: str, database: Connect) -> None:
        self.dialect, self._database = dialect, database
        self.changes: list[Change] = []
        self.tables: list[str] = []
        self._outage: NoAnswer | None = None
        self._part = schema.short(tokens)
        try:
            self._read(tokens)
        except (Unreadable, NoAnswer) as error:
            if isinstance(error, NoAnswer) and self.changes:
                what = "counted" if self.changes[-1].count is None else "all checked"
                self.changes[-1].unknown.append(f"the rows: they were not {what}, because {error}")
            else:
                self._doubt(str(error))
                if not self.changes[0].danger and (tokens[0].key == "do" or tokens[0].key in _WRITES):
                    hidden = [replace(each, text="''") if each.kind == "string" else each for each in tokens]
                    dangers.note_in_text(self.changes[0], sql(tokens if tokens[0].key == "do" else hidden))

    def _doubt(self, why: str) -> None:
        self.changes = self.changes or [Change(f"Run {self._part}")]
        self.changes[0].unknown.append(f"{clip(self._part, 80)}: {why}")

    def _read(self, tokens: Tokens, *, runs: bool = True) -> None:
        verb = tokens[0].key
        if verb in _QUERIES | _WRITES:
            self._query(Statement(tokens, self.dialect), runs)
        elif not runs:
            raise Unreadable("it explains something other than a query")
        elif verb == "explain" or (verb in ("describe", "desc") and self.dialect == "mysql"):
            self._explain(tokens)
        elif not _only_reports(tokens, self.dialect):
            schema.read(Statement(tokens, self.dialect), self._database_or_none(), self.changes)
            self._note_outage()

    def _explain(self, tokens: Tokens) -> None:
        start = 1
        if self.dialect == "postgres" and tokens[1:] and tokens[1].key == "(":
            start += len(inside(tokens, 1)) + 2
        while start < len(tokens) and tokens[start].key in _EXPLAIN_OPTIONS:
            start += 1
        if self.dialect == "mysql" and len(tokens) in (2, 4) and is_dotted_name(tokens[1:]):
            return
        if start == len(tokens):
            raise Unreadable("it cannot be parsed")
        options = tokens[1:start]
        runs = any(
            token.key in ("analyze", "analyse") or token.kind not in ("word", "mark", "operator") for token in options
        )
        self._read(tokens[start:], runs=runs)

    def _database_or_none(self) -> Database | None:
        """A write is described as far as its text allows, even while the database is away."""
        if isinstance(found := self._database(), NoAnswer):
            self._outage = found
            return None
        return found

    def _note_outage(self) -> None:
        if self._outage:
            raise self._outage

    def _query(self, statement: Statement, runs: bool) -> None:
        tokens = statement.tokens
        self._inner_writes(tokens if runs else ())
        tree = statement.tree
        is_write = isinstance(tree, exp.Insert | exp.Update | exp.Delete)
        doubts, secrets = list(statement.doubts(writing=is_write)), statement.secrets
        self.tables += statement.tables
        db = None if doubts else self._database_or_none()
        unsteady = None
        try:
            for what, inner in _behind(db, statement) if db else ():
                doubts += (f"{what} is not known to only read" + f" ({why})" * bool(why) for why in _doubts(inner)[:1])
                if isinstance(inner, Statement):
                    secrets += inner.secrets
                    self.tables += inner.tables
                    unsteady = unsteady or (varies(inner.tokens, self.dialect) and what)
        except NoAnswer as error:
            self._outage, db = error, None
        if secrets:
            self.changes.append(Change(f"Read {listed(secrets)}, which may hold credentials", {"personal_data"}))
        try:
            if is_write and runs:
                read = inserts.read if isinstance(tree, exp.Insert) else writes.read
                read(statement, None if doubts or secrets or unsteady else db, self.changes)
                if unsteady:
                    raise NoAnswer(f"{unsteady} differs from one run to the next")
                if isinstance(self._outage, TooSlow) and read is writes.read and not self.changes[-1].danger:
                    self.changes[-1].danger = writes.UNCOUNTED
        finally:
            for why in dict.fromkeys(doubts):
                self._doubt(why)
        self._note_outage()

    def _inner_writes(self, tokens: Tokens) -> None:
        """Those in a WITH are described, and not counted."""
        for at, token in enumerate(tokens[2:-1], 2):
            if token.key in _WRITES and tokens[at - 1].key == "(" and tokens[at - 2].key in ("as", "materialized"):
                inner = [replace(each, depth=each.depth - token.depth) for each in inside(tokens, at - 1)]
                if len(self.changes) < 10 and token.depth == 1:
                    self.changes += Reading(inner, self.dialect, lambda: None).changes


def is_transaction_mark(tokens: Tokens) -> bool:
    return tokens[0].key in _TRANSACTIONS and len(tokens) <= 2 and tokens[-1].key not in ("slave", "replica")


def _behind(db: Database, statement: Statement) -> Iterator[tuple[str, Statement | str]]:
    """Each view, policy and the like that runs with the statement: its query, or why that cannot be read."""
    queue, seen = [statement], set()
    for each in queue:
        found = db.behind(each)
        yield from ((what, "") for what, text in found if not text)
        for what, text in found:
            if not text or (what, text) in seen:
                continue
            seen.add((what, text))
            if len(seen) > _DEFINITIONS:
                raise NoAnswer(f"more than {_DEFINITIONS} views lie behind it")
            try:
                tokens = statements(text, db.dialect)[0]
                queue.append(
                    Statement(clauses(tokens, "as")["as"] if tokens[0].key == "create" else tokens, db.dialect)
                )
                queue[-1].tree  # noqa: B018 (raises if it cannot be parsed)
            except Unreadable as error:
                yield what, str(error)
                return
            yield what, queue[-1]


def _doubts(inner: Statement | str) -> list[str]:
    return [inner] if isinstance(inner, str) else list(inner.doubts())


def _only_reports(tokens: Tokens, dialect: str) -> bool:
    """Whether it is a SHOW or a PRAGMA that changes nothing, and shows no secret."""
    verb, rest = tokens[0].key, tokens[1:]
    if verb == "pragma" and dialect == "sqlite" and rest:
        rest = rest[2:] if len(rest) > 2 and rest[1].key == "." else rest
        if len(rest) == 1:
            return rest[0].key in known(dialect, "reporting_pragmas", "setting_pragmas")
        return rest[0].key in known(dialect, "reporting_pragmas")
    if verb != "show" or not rest or dialect == "sqlite":
        return False
    if dialect == "postgres":
        return all(token.kind == "word" for token in rest) and not is_private_setting(sql(rest))
    rest = rest[1:] if len(rest) > 1 and rest[0].key in ("global", "session") else rest
    is_plain = all(token.name or token.kind == "string" or token.key == "." for token in rest)
    return (
        is_plain and rest[0].key in known(dialect, "shows") and not {"where", "user", "server"} & {t.key for t in rest}
    )
