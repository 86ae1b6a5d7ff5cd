"""PostgreSQL's connection and catalog."""

import math
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg
import psycopg.sql
from psycopg.types.string import TextLoader

from signoff.readers.sql.database import BATCH, Database, NoAnswer, Reference, Row, Table
from signoff.readers.sql.statement import Statement

_ACTIONS = {"a": "no action", "r": "restrict", "c": "cascade", "n": "set null", "d": "set default"}

# Objects from 16384 on were added after the database was made. Names are looked up in every schema, since the tool's
# search_path may differ. An extension's immutable functions are trusted: citext and the like overload built-in names.
_BEHIND = """
WITH RECURSIVE relations AS (
    SELECT oid FROM pg_class WHERE relname = ANY(%(names)s) AND oid >= 16384
    UNION SELECT inhrelid FROM pg_inherits JOIN relations ON inhparent = relations.oid
), types AS (
    SELECT oid FROM pg_type WHERE oid >= 16384 AND (typname = ANY(%(names)s) OR typrelid IN (TABLE relations))
    UNION SELECT part FROM types JOIN pg_type t USING (oid), LATERAL (
        SELECT unnest(ARRAY[t.typelem, t.typarray, t.typbasetype])
        UNION SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid
        UNION SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid
    ) parts (part) WHERE part >= 16384
), added AS (
    SELECT oid, proname, proargtypes[0] AS first FROM pg_proc p
    WHERE oid >= 16384 AND NOT (provolatile = 'i' AND EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e'))
)
SELECT 'the view ' || relname, pg_get_viewdef(oid) FROM pg_class JOIN relations USING (oid) WHERE relkind = 'v'
UNION SELECT 'the policy ' || polname, 'SELECT ' || pg_get_expr(polqual, polrelid) FROM pg_policy
    WHERE polrelid IN (TABLE relations) AND polqual IS NOT NULL
UNION SELECT 'the domain ' || contypid::regtype::text, 'SELECT ' || pg_get_expr(conbin, 0) FROM pg_constraint
    WHERE contypid IN (TABLE types) AND conbin IS NOT NULL
UNION SELECT 'the foreign table ' || relname, NULL FROM pg_class JOIN relations USING (oid) WHERE relkind = 'f'
UNION SELECT 'the function ' || proname, NULL FROM added WHERE proname = ANY(%(calls)s)
    OR proname = ANY(%(fields)s) AND (SELECT typtype IN ('c', 'd', 'p') FROM pg_type WHERE oid = first)
UNION SELECT 'the operator ' || oprname, NULL FROM pg_operator JOIN added ON added.oid = oprcode::oid
    WHERE CASE WHEN oprname = ANY('{=,<>,<,>,<=,>=}') THEN
        least(oprleft, oprright) < 16384 OR oprleft IN (TABLE types) OR oprright IN (TABLE types)
    ELSE oprname = ANY(%(operators)s) END
UNION SELECT 'the comparison ' || proname, NULL FROM pg_amproc JOIN added ON added.oid = amproc::oid
    WHERE amproclefttype < 16384 OR amproclefttype IN (TABLE types)
UNION SELECT 'the cast to ' || casttarget::regtype::text, NULL FROM pg_cast JOIN added ON added.oid = castfunc
    WHERE (castsource < 16384 OR castsource IN (TABLE types))
    AND (castcontext = 'i' OR casttarget IN (TABLE types) OR casttarget < 16384 AND (castcontext = 'a' OR %(casts)s))
ORDER BY 1, 2
"""
_COLUMNS = """
SELECT attname,
    CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END,
    attgenerated <> '', coalesce(pg_get_expr(adbin, adrelid) !~ '^(nextval|gen_random_uuid)[(]', false)
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_TRIGGERS = """
WITH RECURSIVE family AS (SELECT %s::oid AS oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid)
SELECT event, 'trigger ' || tgname FROM pg_trigger,
    (VALUES (4, 'insert'), (8, 'delete'), (16, 'update'), (32, 'truncate')) events (flag, event)
    WHERE tgrelid IN (TABLE family) AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & flag > 0
UNION SELECT ('{select,update,insert,delete}'::text[])[ev_type::text::int], 'rule ' || rulename FROM pg_rewrite
    WHERE ev_class IN (TABLE family)
UNION SELECT unnest('{update,delete}'::text[]), 'row security' FROM pg_class JOIN family USING (oid)
    WHERE relrowsecurity
ORDER BY 1, 2
"""


def _names(numbers: str, table: str) -> str:
    return (
        f"ARRAY(SELECT attname::text FROM unnest({numbers}) WITH ORDINALITY k (number, place) "
        f"JOIN pg_attribute ON attrelid = {table} AND attnum = number ORDER BY place)"
    )


class Postgres(Database):
    dialect = "postgres"

    @contextmanager
    def connected(self) -> Iterator[None]:
        url = self.url.set(drivername="postgresql")
        options: dict[str, Any] = {**url.translate_connect_args(username="user", database="dbname"), **url.query}
        options["connect_timeout"] = math.ceil(self.timeout)
        try:
            self._connection = psycopg.connect(**options)
        except psycopg.Error:
            raise NoAnswer("the database cannot be reached, or refuses the login") from None
        self._connection.read_only = True
        self._connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        for type in ("date", "timestamp", "timestamptz", "interval", "json", "jsonb"):  # Python cannot hold them all.
            self._connection.adapters.register_loader(type, TextLoader)
        with (
            closing(self._connection),
            socket.socket(fileno=os.dup(self._connection.fileno())) as line,
            self.stopped_after(self.timeout + 0.5, lambda: _hang_up(line)),  # For a server that has stopped answering.
        ):
            yield

    def batches(self, sql: str, values: Any = None) -> Iterator[Sequence[Row]]:
        # The catalog's queries, which have values, must not meet an operator or a function that a user has added.
        path = "pg_catalog" if values else "DEFAULT"
        try:
            self._connection.execute(
                f"SET LOCAL statement_timeout = {math.ceil(self.time_left() * 1000)}; "
                f"SET LOCAL search_path = {path}; SET LOCAL jit = off; SET LOCAL cursor_tuple_fraction = 1"
            )
            with self._connection.cursor("signoff") as cursor:
                cursor.execute(sql, values)
                while batch := cursor.fetchmany(BATCH * 5):
                    yield batch
        except psycopg.Error as error:
            self.time_left()
            is_plain = (error.sqlstate or "").startswith("42")  # Other messages may quote a row.
            said = f"“{error.diag.message_primary}”" if is_plain else f"an error ({type(error).__name__})"
            raise NoAnswer(f"the database reports {said}") from None

    def behind(self, statement: Statement) -> list[Row]:
        tokens, names = statement.tokens, statement.names
        calls = {tokens[at].name for at in statement.calls}
        fields = {token.name for at, token in enumerate(tokens) if tokens[at - 1].key == "."}
        operators = {token.text for token in tokens if token.kind == "operator"}
        if names & {"like", "ilike", "similar"}:
            operators |= {"~~", "~~*", "!~~", "!~~*", "~", "!~"}
        casts = "::" in operators or bool(calls - {"count"})
        values = {"names": [*names], "calls": [*calls], "fields": [*fields], "operators": [*operators], "casts": casts}
        return self.rows(_BEHIND, values)

    def table(self, path: Sequence[str]) -> Table | None:
        from_path = psycopg.sql.quote(".".join(map(self.quote, path)))
        [[oid]] = self.rows(f"SELECT pg_catalog.to_regclass({from_path})::pg_catalog.oid")
        found = self.rows(
            "SELECT relname, nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE c.oid = %s AND relkind IN ('r', 'p')",
            [oid],
        )
        if not found:
            return None
        [[name, schema]], columns = found, self.rows(_COLUMNS, [oid])
        indexes = self.rows(
            f"SELECT {_names('indkey[:indnkeyatts - 1]', 'indrelid')}, indisprimary, "
            "indpred IS NULL AND indexprs IS NULL AND indisunique "
            "AND to_jsonb(i)->>'indnullsnotdistinct' IS DISTINCT FROM 'true' "
            "FROM pg_index i WHERE indrelid = %s AND (indisunique OR indisexclusion) ORDER BY indexrelid",
            [oid],
        )
        return Table(
            name,
            f"{self.quote(schema)}.{self.quote(name)}",
            {column[0]: column[1] for column in columns},
            next((names for names, is_primary, _ in indexes if is_primary), []),
            ["tableoid", "ctid"],
            generated=[column[0] for column in columns if column[2]],
            defaulted=[column[0] for column in columns if column[3]],
            unique=[dict.fromkeys(names, "") if is_plain else None for names, _, is_plain in indexes],
            triggers=self.rows(_TRIGGERS, [oid]),
        )

    def references(self, table: Table) -> list[Reference]:
        rows = self.rows(
            f"SELECT ARRAY[nspname, relname]::text[], {_names('conkey', 'conrelid')}, "
            f"{_names('confkey', 'confrelid')}, confdeltype::text, confupdtype::text "
            "FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid "
            "JOIN pg_namespace n ON n.oid = relnamespace WHERE confrelid = to_regclass(%s) AND NOT EXISTS "
            "(SELECT FROM pg_constraint p WHERE p.oid = k.conparentid AND p.confrelid = k.confrelid) "
            "ORDER BY 1, conname",
            [table.sql],
        )
        return [Reference(row[0], row[1], row[2], _ACTIONS[row[3]], _ACTIONS[row[4]]) for row in rows]

    def digest(self, sql: str) -> str:
        """In the server, which is several times quicker than fetching the rows."""
        part = "('x' || pg_catalog.left(pg_catalog.md5(signoff_row::text), 16))::bit(64)::bigint"
        return str(self.rows(f"SELECT pg_catalog.md5(coalesce(sum({part}), 0)::text) FROM ({sql}) signoff_row")[0][0])

    def stored(self, value: str, type: str) -> str:
        return f"CAST(({value}) AS {type})"


def _hang_up(line: socket.socket) -> None:
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
