"""Show that this process is still working on what it started."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from signoff.model.errors import SignoffError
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
        with self._lock:
            beats = list(self._beats) if self._pid == os.getpid() else []
        # One transaction each: holding several rows without their tasks' locks could deadlock.
        for beat in beats:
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
            try:
                self.beat()
            except SignoffError as error:
                log.warning("A heartbeat was missed: %s", error)
