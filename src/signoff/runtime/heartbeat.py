"""Show that this process is still working on what it started."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("signoff")

#: Tells the gate that one piece of work goes on.
Beat = Callable[[], None]


class Heartbeat:
    """One thread beats for everything in flight, and ends when nothing is. A tool may block the event loop."""

    def __init__(self, every: float) -> None:
        self._every = every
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
            beat()

    def _in_flight(self) -> list[Beat]:
        if self._pid != os.getpid():
            return []
        with self._lock:
            return list(self._beats)

    def close(self, *, wait: bool = True) -> None:
        self._closed.set()
        if wait and (thread := self._thread) and self._pid == os.getpid():
            thread.join()

    def _run(self) -> None:
        while not self._closed.wait(self._every):
            with self._lock:
                if not self._beats:
                    self._thread = None
                    return
            for beat in self._in_flight():
                try:
                    beat()
                except Exception as error:  # If this thread died, every later call would count as lost.
                    log.warning("A heartbeat was missed: %s", error)
