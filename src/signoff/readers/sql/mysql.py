"""MySQL's and MariaDB's connection and catalog."""

import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby
from typing import Any

import pymysql
from pymysql.cursors import SSCursor

from signoff.readers.sql.database import BATCH, Database, NoAnswer, Reference, Row, Table
from signoff.readers.sql.statement import Statement
from signoff.readers.sql.tokens import Token

_SYSTEM = "('information_schema', 'performance_schema', 'mysql')"
_BEHIND = f"""
SELECT concat('the view ', table_name), view_definition FROM information_schema.views
    WHERE lower(table_name) IN %(names)s AND table_schema NOT IN {_SYSTEM}
    AND (table_schema = database() OR lower(table_schema) IN %(names)s OR table_schema <> 'sys')
UNION SELECT concat('the table ', table_name, ' of the engine ', engine), '' FROM information_schema.tables
    WHERE lower(table_name) IN %(names)s AND table_schema NOT IN {_SYSTEM}
    AND lower(engine) NOT IN ('innodb', 'myisam', 'aria', 'memory', 'archive', 'csv', 'rocksdb')
UNION SELECT concat('the function ', routine_name), '' FROM information_schema.routines
    WHERE routine_name IN %(calls)s AND routine_type = 'FUNCTION'
ORDER BY 1, 2
"""
#: Errors of syntax, names and rights. Others may quote a row.
_PLAIN_ERRORS = (1052, 1054, 1064, 1142, 1143, 1146)


class Mysql(Database):
    dialect = "mysql"

    @contextmanager
    def connected(self) -> Iterator[None]:
        options: dict[str, Any] = {**self.url.translate_connect_args(username="user"), **self.url.query}
        wait = self.timeout + 0.5
        try:
            self._connection = pymysql.connect(
                **options | {"connect_timeout": wait, "read_timeout": wait, "write_timeout": wait}
            )
        except (pymysql.Error, OSError):
            raise NoAnswer("the database cannot be reached, or refuses the login") from None
        with closing(self._connection):
            self.rows("START TRANSACTION READ ONLY")
            yield

    def batches(self, sql: str, values: Any = None) -> Iterator[Sequence[Row]]:
        left, is_maria = self.time_left(), "MariaDB" in self._connection.get_server_info()
        limit = (
            f"max_statement_time = {left + 0.001:.3f}" if is_maria else f"max_execution_time = {math.ceil(left * 1000)}"
        )
        try:
            with self._connection.cursor(SSCursor) as cursor:
                cursor.execute(f"SET SESSION {limit}, lock_wait_timeout = {math.ceil(left)}")
                cursor.execute(sql, values)
                while batch := cursor.fetchmany(BATCH):
                    yield batch
        except pymysql.Error as error:
            self.time_left()
            said = f"“{error.args[1]}”" if error.args[0] in _PLAIN_ERRORS else f"error {error.args[0]}"
            raise NoAnswer(f"the database reports {said}") from None

    def spelled(self, token: Token) -> str:
        """The names of tables keep their letter case."""
        return token.text if token.kind == "word" else token.text[1:-1].replace("``", "`")

    def behind(self, statement: Statement) -> list[Row]:
        calls = ["", *(statement.tokens[at].name for at in statement.calls)]
        return self.rows(_BEHIND, {"names": ["", *(name.lower() for name in statement.names)], "calls": calls})

    def table(self, path: Sequence[str]) -> Table | None:
        at = "table_schema = coalesce(%s, database()) AND table_name = %s"
        place = [path[0] if len(path) > 1 else None, path[-1]]
        found = self.rows(
            f"SELECT table_schema, table_name FROM information_schema.tables WHERE {at} AND table_type = 'BASE TABLE'",
            place,
        )
        if len(found) != 1:
            return None
        [[schema, name]] = found
        columns = self.rows(
            "SELECT column_name, column_type, extra, column_default FROM information_schema.columns "
            f"WHERE {at} ORDER BY ordinal_position",
            place,
        )
        parts = self.rows(
            "SELECT index_name, CASE WHEN sub_part IS NULL THEN column_name END FROM information_schema.statistics "
            f"WHERE {at} AND NOT non_unique ORDER BY index_name, seq_in_index",
            place,
        )
        indexes = {index: [row[1] for row in group] for index, group in groupby(parts, lambda row: row[0])}
        key = [] if None in indexes.get("PRIMARY", [None]) else indexes["PRIMARY"]
        return Table(
            name,
            f"{self.quote(schema)}.{self.quote(name)}",
            {column[0]: column[1] for column in columns},
            key,
            [self.quote(each) for each in key],
            generated=[column[0] for column in columns if re.search("(VIRTUAL|STORED) GEN", column[2])],
            defaulted=[column[0] for column in columns if column[3] not in (None, "NULL")],
            unique=[None if None in names else dict.fromkeys(names, "") for names in indexes.values()],
            triggers=self.rows(
                "SELECT lower(event_manipulation), concat('trigger ', trigger_name) FROM information_schema.triggers "
                "WHERE event_object_schema = %s AND event_object_table = %s ORDER BY 1, 2",
                [schema, name],
            ),
        )

    def references(self, table: Table) -> list[Reference]:
        rows = self.rows(
            "SELECT k.table_schema, k.table_name, k.constraint_name, column_name, referenced_column_name, "
            "lower(delete_rule), lower(update_rule), referenced_table_schema, k.referenced_table_name "
            "FROM information_schema.key_column_usage k JOIN information_schema.referential_constraints r "
            "USING (constraint_schema, constraint_name, table_name) "
            "WHERE k.referenced_table_name = %s ORDER BY 1, 2, 3, ordinal_position",
            [table.name],
        )
        rows = [row for row in rows if ".".join(map(self.quote, row[-2:])) == table.sql]
        found = []
        for child, group in groupby(rows, lambda row: row[:3]):
            columns, parents, on_delete, on_update = zip(*(row[3:7] for row in group), strict=True)
            found.append(Reference(child[:2], columns, parents, on_delete[0], on_update[0]))
        return found

    def digest(self, sql: str) -> str:
        """A sum, since the rows may come in any order."""
        rows = (repr(row).encode() for batch in self.batches(sql) for row in batch)
        total = sum(int.from_bytes(hashlib.sha256(row).digest()[:16]) for row in rows)
        return f"{total % 2**128:032x}"

    def stored(self, value: str, type: str) -> str:
        if re.match(r"(tiny|small|medium|big)?int\b", type):
            return f"CAST(CAST(({value}) AS DECIMAL(65)) AS {'UNSIGNED' if 'unsigned' in type else 'SIGNED'})"
        if exact := re.match(r"(decimal|datetime|date|time)\b(\([\d,]+\))?", type):
            return f"CAST(({value}) AS {exact[0]})"
        return f"CAST(({value}) AS CHAR)" if re.match(r"(var)?char|\w*text", type) else f"({value})"
