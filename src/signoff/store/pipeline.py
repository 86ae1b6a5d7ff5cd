"""Send a batch of prepared statements to PostgreSQL in one round trip.

psycopg's cursors and its own pipeline cost more than the server's work on statements as small as ours,
so this goes one level down, to psycopg's binding of libpq. Values still travel as parameters.
"""

import re
import selectors
from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

from signoff.store.driver import Bound

_PLACEHOLDER = re.compile(r"%\((\w+)\)s|%%")
#: `select` fails on high descriptors, and `epoll` would need one more for each connection.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
#: Queries that take a list have a text for each length. Past this many, new texts are parsed every time.
_MAX_PREPARED = 500


def _numbered(sql: str) -> tuple[bytes, list[str]]:
    """The statement with `$1` for `%(name)s`, and the names in that order."""
    numbers: dict[str, int] = {}
    text = _PLACEHOLDER.sub(lambda m: f"${numbers.setdefault(m[1], len(numbers) + 1)}" if m[1] else "%", sql)
    return text.encode(), list(numbers)


class Pipeline:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._pg = connection.pgconn
        self._adapt = Transformer()
        self._selector = _Selector()
        self._selector.register(self._pg.socket, selectors.EVENT_READ)
        self._prepared: dict[str, tuple[bytes, list[str]]] = {}

    def execute(self, batch: Sequence[Bound], timeout: float | None = None) -> list[list[Any]]:
        """The rows of each statement. After an error the server skips the rest, and the connection is closed."""
        try:
            self._pg.enter_pipeline_mode()
            for sql, params in batch:
                self._queue(sql, params)
            self._pg.pipeline_sync()
            self._flush()
            results = self._results(timeout)
            self._pg.exit_pipeline_mode()
        except BaseException:
            # Whatever was half sent or half read, closing rolls it back and frees its locks.
            self._pg.finish()
            raise
        return [self._rows(result) if result.ntuples else [] for result in results]

    def _rows(self, result: PGresult) -> list[Any]:
        self._adapt.set_pgresult(result)
        return self._adapt.load_rows(0, result.ntuples, tuple)

    def _queue(self, sql: str, params: dict[str, Any]) -> None:
        if (prepared := self._prepared.get(sql)) is None:
            text, names = _numbered(sql)
            prepared = b"", names
            if len(self._prepared) < _MAX_PREPARED:
                prepared = self._prepared[sql] = b"signoff_%d" % len(self._prepared), names
            self._pg.send_prepare(prepared[0], text)
        statement, names = prepared
        values = self._adapt.dump_sequence([params[name] for name in names], [PyFormat.TEXT] * len(names))
        self._pg.send_query_prepared(statement, values)

    def _flush(self) -> None:
        while self._pg.flush():
            # The server may have stopped reading until its answers are read.
            with _Selector() as either:
                either.register(self._pg.socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
                either.select()
            self._pg.consume_input()

    def _results(self, timeout: float | None) -> list[PGresult]:
        results: list[PGresult] = []
        while True:
            while self._pg.is_busy():
                if not self._selector.select(timeout) and timeout:
                    raise psycopg.OperationalError("the server did not answer")
                self._pg.consume_input()
            if (result := self._pg.get_result()) is None:
                if self._pg.status == psycopg.pq.ConnStatus.BAD:
                    raise psycopg.OperationalError("the connection was lost")
            elif result.status == ExecStatus.PIPELINE_SYNC:
                return results
            elif result.status == ExecStatus.FATAL_ERROR:
                raise psycopg.errors.error_from_result(result)
            elif result.command_status:  # The result of a preparation has none.
                results.append(result)
