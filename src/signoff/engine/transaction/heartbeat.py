"""Show that this process is still working on what it started."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from signoff.store.database import Database
from signoff.store.session import Session

log = logging.getLogger("signoff")

#: Extends one claim until the given time.
Beat = Callable[[Session, float], None]


class Heartbeat:
    """One thread beats for everything in flight, and ends when nothing is."""

    def __init__(self, db: Database, timeout: float) -> None:
        self._db = db
        self._timeout = timeout
        self._reset()

    def _reset(self) -> None:
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._beats: set[Beat] = set()
        self._thread: threading.Thread | None = None
        self._closed = threading.Event()

    @contextmanager
    def beating(self, beat: Beat) -> Iterator[None]:
        if self._pid != os.getpid():
            self._reset()
        with self._lock:
            self._beats.add(beat)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="signoff-heartbeat", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                self._beats.discard(beat)

    def beat(self) -> None:
        for beat in self._in_flight():
            self._extend(beat)

    def _in_flight(self) -> list[Beat]:
        if self._pid != os.getpid():
            return []
        with self._lock:
            return list(self._beats)

    def _extend(self, beat: Beat) -> None:
        # One transaction each: holding several rows without their tasks' locks could deadlock.
        with self._db.write() as session:
            beat(session, session.now() + self._timeout)

    def close(self) -> None:
        self._closed.set()
        if (thread := self._thread) and self._pid == os.getpid():
            thread.join()

    def _run(self) -> None:
        while not self._closed.wait(self._timeout / 4):
            with self._lock:
                if not self._beats:
                    self._thread = None
                    return
            for beat in self._in_flight():
                try:
                    self._extend(beat)
                except Exception as error:  # If this thread died, every later call would count as lost.
                    log.warning("A heartbeat was missed: %s", error)
