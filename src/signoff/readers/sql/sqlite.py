"""SQLite's connection and catalog."""

import hashlib
import marshal
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from signoff.readers.sql.database import BATCH, Database, NoAnswer, Reference, Row, Table
from signoff.readers.sql.statement import Statement

_OWN_MODULES = re.compile(r"CREATE VIRTUAL TABLE \S+ USING (fts[345]|rtree)\b(?!.*compress)", re.IGNORECASE | re.DOTALL)


class Sqlite(Database):
    dialect = "sqlite"

    @contextmanager
    def connected(self) -> Iterator[None]:
        uri = Path(self.url.database or "").as_uri() + "?mode=ro"
        try:
            self._connection = sqlite3.connect(uri, uri=True, timeout=self.timeout, isolation_level=None)
        except sqlite3.Error:
            raise NoAnswer("the database file cannot be opened") from None
        self._connection.text_factory = lambda data: data.decode(errors="backslashreplace")
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 100_000_000)
        with closing(self._connection), self.stopped_after(self.timeout, self._connection.interrupt):
            self.rows("BEGIN")
            yield

    def batches(self, sql: str, values: Any = None) -> Iterator[Sequence[Row]]:
        self.time_left()
        try:
            cursor = self._connection.execute(sql, values or ())
            while batch := cursor.fetchmany(BATCH):
                yield batch
        except sqlite3.Error as error:
            if re.match("interrupted|database is locked", str(error)):
                raise self.slow() from None
            is_plain = re.match("no such|ambiguous|near|file is not|misuse|wrong number", str(error))
            raise NoAnswer(f"the database reports {f'“{error}”' if is_plain else 'an error'}") from None

    def behind(self, statement: Statement) -> list[Row]:
        found, names = list[Row](), {name.lower() for name in statement.names}
        for kind, name, sql in self.rows("SELECT type, name, sql FROM sqlite_master WHERE NOT rootpage ORDER BY name"):
            if name.lower() in names and kind == "view":
                found.append((f"the view {name}", sql))
            elif name.lower() in names and kind == "table" and not _OWN_MODULES.match(sql):
                found.append((f"the virtual table {name}", None))
        return found

    def table(self, path: Sequence[str]) -> Table | None:
        found = self.rows("SELECT name FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE", [path[-1]])
        if not found or list(path[:-1]) not in ([], ["main"]):
            return None
        [[name]] = found
        columns = self.rows("SELECT name, type, pk, hidden, dflt_value FROM pragma_table_xinfo(?)", [name])
        columns = [column for column in columns if column[3] != 1]
        key = [column[0] for column in sorted(columns, key=lambda column: column[2]) if column[2]]
        unique: list[dict[str, str] | None] = []
        has_rowid, is_key_indexed = True, False
        for index, origin, partial in self.rows(
            'SELECT name, origin, partial FROM pragma_index_list(?) WHERE "unique"', [name]
        ):
            parts = self.rows("SELECT name, coll, key, cid FROM pragma_index_xinfo(?)", [index])
            keyed = {part[0]: f" COLLATE {self.quote(part[1])}" for part in parts if part[2]}
            unique.append(None if partial or None in keyed else keyed)
            if origin == "pk":
                has_rowid, is_key_indexed = parts[-1][3] == -1, True
        triggers = self.rows(
            "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE ORDER BY 1",
            [name],
        )
        return Table(
            name,
            f"main.{self.quote(name)}",
            {column[0]: column[1] for column in columns},
            key,
            ["_rowid_"] if has_rowid else [self.quote(each) for each in key],
            generated=[column[0] for column in columns if column[3]],
            defaulted=[column[0] for column in columns if column[4] is not None],
            unique=[*unique, dict.fromkeys(key, "")] if key and not is_key_indexed else unique,
            triggers=[
                (event, f"trigger {trigger}")
                for trigger, sql in triggers
                for event in ("insert", "update", "delete")
                if re.search(rf"\b{event}\b\W*(on|of)\b|/\*|--", sql, re.IGNORECASE)
            ],
        )

    def references(self, table: Table) -> list[Reference]:
        rows = self.rows(
            'SELECT m.name, f.id, f."from", f."to", lower(f.on_delete), lower(f.on_update) '
            "FROM sqlite_master m, pragma_foreign_key_list(m.name) f "
            "WHERE m.type = 'table' AND f.\"table\" = ? COLLATE NOCASE ORDER BY 1, 2, f.seq",
            [table.name],
        )
        found = []
        for (child, _), group in groupby(rows, lambda row: row[:2]):
            _, _, columns, parents, on_delete, on_update = zip(*group, strict=True)
            found.append(Reference([child], columns, parents if parents[0] else table.key, on_delete[0], on_update[0]))
        return found

    def digest(self, sql: str) -> str:
        """A batch at a time, which is quicker. SQLite gives the same rows in the same order."""
        found, decode = hashlib.sha256(), self._connection.text_factory
        self._connection.text_factory = bytes
        try:
            for batch in self.batches(sql):
                found.update(marshal.dumps([*batch], 2))  # Later versions record which objects are shared.
        finally:
            self._connection.text_factory = decode
        return found.hexdigest()[:32]

    def stored(self, value: str, type: str) -> str:
        """By SQLite's rules of affinity. Comparing with a CAST converts the other side as storing it would."""
        type, value = type.upper(), f"(+({value}))"
        if "INT" in type:
            kinds = ["INTEGER", "REAL"]
        elif re.search("CHAR|CLOB|TEXT", type):
            kinds = ["TEXT"]
        elif type in ("", "ANY") or "BLOB" in type:
            return value
        else:
            kinds = ["REAL"] if re.search("REAL|FLOA|DOUB", type) else ["INTEGER", "REAL"]
        cases = " ".join(f"WHEN CAST({value} AS {kind}) = {value} THEN CAST({value} AS {kind})" for kind in kinds)
        return f"CASE {cases} ELSE {value} END"
