"""INSERT, with its upserts and REPLACE: the new rows are made by a query, and compared with the unique indexes."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from signoff.model.masking import MASK
from signoff.readers.sql import cascades, writes
from signoff.readers.sql.change import Change, listed, rows
from signoff.readers.sql.database import Database, NoAnswer
from signoff.readers.sql.samples import SAMPLES, distinct, sample
from signoff.readers.sql.statement import Statement, reads_clock
from signoff.readers.sql.tokens import Token, Tokens, clauses, inside, is_bracketed, split, sql
from signoff.readers.sql.words import is_secret
from signoff.readers.sql.writes import Match

_CONFLICT = (["on", "conflict"], ["on", "duplicate"])


def read(statement: Statement, db: Database | None, changes: list[Change]) -> None:
    insert = _Insert(statement)
    some = rows(len(insert.values)) if insert.values else "the rows of a query"
    change = Change(f"Insert {some} into {insert.name}")
    changes.append(change)
    if insert.on_conflict:
        change.says += f", and {insert.on_conflict} those that exist"
    elif insert.values:
        change.count = len(insert.values)
    if db:
        insert.count(db, change)


class _Insert:
    def __init__(self, statement: Statement) -> None:
        self.statement, tokens, tree = statement, statement.tokens, statement.tree
        self.target = tree.this.this if isinstance(tree.this, exp.Schema) else tree.this
        self.name = statement.name_of(self.target)
        self.conflict: exp.Expr | None = tree.args.get("conflict")
        top = [at for at, token in enumerate(tokens) if not token.depth]
        keys = [*(tokens[at].key for at in top), ""]
        start = next(n for n, key in enumerate(keys) if key in ("insert", "replace"))
        later = range(start, len(top))
        first = next((n for n in later if keys[n] in ("values", "value", "select", "with", "set")), None)
        if first is None and isinstance(tree.expression, exp.Subquery):
            first = next((n for n in later if keys[n] == "(" and tokens[top[n] + 1].key == "select"), None)
        if first is None:
            raise NoAnswer("its rows are not understood")
        ends = (n for n in range(first, len(top)) if keys[n] == "returning" or keys[n : n + 2] in _CONFLICT)
        end = next((top[n] for n in ends), len(tokens))
        self.prefix, self.source, self.ending = tokens[: top[start]], tokens[top[first] : end], tokens[end:]
        head = keys[start:first]
        columns = split(inside(tokens, top[start + head.index("(")])) if "(" in head else []
        self.listed = [each[-1].name for each in columns if each]
        self.values: list[Sequence[Tokens]] = []
        if keys[first] == "set":
            assigned = writes.assignments(self.source[1:])
            self.listed, self.values = [*assigned], [[*assigned.values()]]
        elif head[-1] == "default":
            self.values = [[]]
        elif keys[first] in ("values", "value") and isinstance(tree.expression, exp.Values):
            items = split(self.source[1:])
            if all(map(is_bracketed, items)):
                self.values = [split(item[1:-1]) if len(item) > 2 else [] for item in items]
        self.ignores = "ignore" in head
        self.on_conflict = "replace" if "replace" in head else "skip" if self.ignores else ""
        if self.conflict:
            self.on_conflict = "update" if self.conflict.expressions else "skip"

    def count(self, db: Database, change: Change) -> None:
        table = self.table = writes.table_of(self.statement, db, self.target)
        events = {"update": ["update"], "replace": ["delete"]}.get(self.on_conflict, [])
        cascades.note_triggers(change, table, "insert", *events)
        every = [name for name in table.columns if name not in table.generated or db.dialect != "sqlite"]
        width = len(self.values[0]) if self.values else None
        self.columns = [writes.column_of(table, name) for name in self.listed] or every[:width]
        if any(len(row) != len(self.columns) for row in self.values):
            raise NoAnswer("its values do not fit its columns")
        if not self.columns:
            return
        #: The columns that hold NULL in the query, since their values are not known beforehand.
        self.open: set[str] = set()
        new = self._new_rows(db)
        count = len(self.values) or db.count(f"({new}) signoff_new")
        change.says, change.count = f"Insert {rows(count)} into {self.name}", count
        if self.on_conflict:
            change.says = f"Insert up to {rows(count)} into {self.name}, and {self.on_conflict} those that exist"
            new = self._meet_existing(db, change, new, count)
        self._add_samples(db, change, new)
        if not self.values and not reads_clock(self.source, db.dialect):
            change.bound[f"the new rows for {table.name}"] = db.digest(new)

    def _new_rows(self, db: Database) -> str:
        """A query with the columns signoff_v0 and so on, and with signoff_n, the row's place in VALUES."""
        types = [self.table.columns[each] for each in self.columns]
        names = [f"signoff_v{at}" for at in range(len(self.columns))]
        writes.require_steady(self.statement, self.prefix)
        if self.values:
            made = [
                ", ".join([*(self._cell(db, *each) for each in zip(self.columns, row, strict=True)), str(at)])
                for at, row in enumerate(self.values)
            ]
            query = (
                "SELECT " + " UNION ALL SELECT ".join(made)
                if db.dialect == "mysql"
                else f"VALUES ({'), ('.join(made)})"
            )
            given, place = [*names, "signoff_n"], "signoff_n"
        else:
            writes.require_steady(self.statement, self.source)
            query, given, place = sql(self.source[1:-1] if is_bracketed(self.source) else self.source), names, "0"
            self.open |= set(self.columns) if reads_clock(self._selected(), db.dialect) else set()
        stored = [f"{db.stored(name, type)} AS {name}" for name, type in zip(names, types, strict=True)]
        prefix = f"{sql(self.prefix)}," if self.prefix else "WITH"
        return (
            f"{prefix} signoff_given ({', '.join(given)}) AS ({query}) "
            f"SELECT {', '.join(stored)}, {place} AS signoff_n FROM signoff_given"
        )

    def _selected(self) -> Tokens:
        """The query less its WHERE, which decides which rows there are and not what they hold."""
        parts = clauses(self.source, "where", "union")
        return [*parts[""], *parts.get("union", ())]

    def _cell(self, db: Database, column: str, value: Tokens) -> str:
        text = sql(value)
        if not writes.can_compute(value, db.dialect):
            self.open.add(column)
            text = "NULL"
        # SQLite's VALUES keep the type of each cell. The others look for one type for the column.
        return text if db.dialect == "sqlite" else db.stored(text, self.table.columns[column])

    def _indexes(self) -> list[dict[str, str]]:
        """The unique indexes on which a new row may meet another."""
        named = {each.this.name.lower() for each in (self.conflict and self.conflict.args.get("conflict_keys")) or ()}
        keys = [token.key for token in self.ending]
        is_odd = "constraint" in keys or keys.count("conflict") > 1 or (self.conflict and self.ignores)
        found = [each for each in self.table.unique if not named or (each and {n.lower() for n in each} == named)]
        for index in found:
            is_open = index is None or any(
                name in self.open
                or name in self.table.generated
                or (name not in self.columns and name in self.table.defaulted)
                for name in index
            )
            is_odd = is_odd or is_open
        if is_odd or (named and not found):
            raise NoAnswer("it cannot be told beforehand which rows already exist")
        return [index for index in found if index and set(index) <= set(self.columns)]

    def _meet_existing(self, db: Database, change: Change, new: str, count: int) -> str:
        """Count and show the rows that exist. Returns the query for the others."""
        table, indexes, source = self.table, self._indexes(), f"({new}) signoff_new"
        alias = writes.alias_of(self.statement, self.target)
        same = []
        for index in indexes:
            keys = [f"signoff_v{self.columns.index(name)}{collation}" for name, collation in index.items()]
            given = " AND ".join(f"{key} IS NOT NULL" for key in keys)
            if db.count(
                f"(SELECT 1 AS one FROM {source} WHERE {given} GROUP BY {', '.join(keys)} HAVING count(*) > 1) twice"
            ):
                raise NoAnswer("two of its new rows have the same key")
            same.append(
                " AND ".join(f"{alias}.{db.quote(name)} = {key}" for name, key in zip(index, keys, strict=True))
            )
        meets = " OR ".join(same) or "1 = 0"
        others = f"SELECT * FROM {source} WHERE NOT EXISTS (SELECT 1 FROM {table.sql} AS {alias} WHERE {meets})"
        fresh = db.count(f"({others}) fresh")
        match = Match(table, alias, f"{table.sql} AS {alias}, {source} WHERE ({meets})", is_joined=True)
        if self.on_conflict == "skip":
            # OR IGNORE also skips a row that breaks any other constraint.
            change.says = f"Insert {'up to ' * (self.ignores and fresh > 0)}{rows(fresh)} into {self.name}"
            change.also += [f"skip {rows(count - fresh)} that it already has"] * (fresh < count)
            change.count = fresh
            return others
        if self.on_conflict == "replace":
            existing = match.count(db)
            change.says = f"Insert {rows(count)} into {self.name}"
            change.count = count + max(existing - count + fresh, 0)
            change.also += [f"replace {rows(existing)} that it already has"] * (existing > 0)
        else:
            if len(indexes) > 1 and not db.count(match.source) == match.count(db) == count - fresh:
                raise NoAnswer("a new row meets several existing ones")
            self._add_update(match)
            existing = match.count(db)
            change.says, change.count = f"Insert {rows(fresh)} into {self.name}", fresh + existing
            if existing:
                change.also.append(f"update {rows(existing)} that it already has, setting {listed([*match.assigned])}")
        writes.show_and_bind(db, change, match)
        return new if self.on_conflict == "replace" else others

    def _add_update(self, match: Match) -> None:
        is_mysql = self.statement.dialect == "mysql"
        parts = clauses(self.ending, "update", *(() if is_mysql else ("set",)), "returning")
        parts = clauses(self._with_new_values(parts.get("update" if is_mysql else "set", ())), "where")
        match.assigned = {writes.column_of(self.table, name): v for name, v in writes.assignments(parts[""]).items()}
        if where := parts.get("where"):
            writes.require_steady(self.statement, where)
            match.source += f" AND ({sql(where)})"

    def _with_new_values(self, tokens: Tokens) -> Tokens:
        """`excluded.name`, or MySQL's `VALUES(name)`, as a column of the query for the new rows."""
        found: list[Token] = []
        at = 0
        while at < len(tokens):
            token, length = tokens[at], 1
            if [each.name or each.text for each in tokens[at : at + 2]] in (["excluded", "."], ["values", "("]):
                length, column = 3 if token.name == "excluded" else 4, writes.column_of(self.table, tokens[at + 2].name)
                if column in self.columns and column not in self.open:
                    text = f"signoff_v{self.columns.index(column)}"
                    token = replace(token, kind="quoted", text=text, name=column if is_secret(column) else text)
                else:
                    token = replace(token, kind="parameter", text=f"the new {column}")
            found.append(token)
            at += length
        return found

    def _add_samples(self, db: Database, change: Change, new: str) -> None:
        # A row that is replaced must not look deleted, so more new rows are fetched to find what takes its place.
        is_replace = self.on_conflict == "replace"
        most, replaced = 500 if is_replace else SAMPLES, {each.name: each for each in change.samples if is_replace}
        if is_replace and ((change.count or 0) > most or (self.open and not self.values)):
            change.samples = ()
        if self.open and not self.values:
            return
        order = [f"signoff_v{self.columns.index(name)}" for name in self.table.key if name in self.columns]
        found = db.rows(f"SELECT * FROM ({new}) fresh ORDER BY {', '.join(['signoff_n', *order])} LIMIT {most}")
        if not self.values and not order and (change.count or 0) > SAMPLES and db.dialect == "postgres":
            found = db.rows(f"SELECT * FROM ({new}) fresh ORDER BY fresh::text LIMIT {SAMPLES}")
        samples = []
        for number, (*values, place) in enumerate(found, len(change.samples) + 1):
            row = dict(zip(self.columns, values, strict=True))
            after = dict(row)
            for column, cell in zip(
                self.columns, self.values[place] if self.values else [self.source] * len(row), strict=True
            ):
                if any(is_secret(token.name) for token in cell):
                    after[column] = row[column] = MASK
                elif self.values and not writes.can_compute(cell, db.dialect):
                    after[column] = writes.as_written(cell)
            target = sample(self.table, number, row, None, after)
            samples.append(replace(target, before=replaced[target.name].before) if target.name in replaced else target)
        change.samples = distinct([*change.samples, *samples])
