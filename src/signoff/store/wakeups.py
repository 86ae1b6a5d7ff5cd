"""Tell waiters that a task changed. A wake-up is only a hint: whoever gets one reads the database."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from signoff.store.driver import Driver

log = logging.getLogger("signoff")

#: The topic of those who want to hear of every task.
ANY = "*"
_LINGER_SECONDS = 5


def topic(tenant: str, task_id: str) -> str:
    return f"{tenant}\n{task_id}"


class Wakeups:
    """However many wait, one thread and one connection listen, and only while someone does."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._lock = threading.Lock()
        self._waiters: dict[str, set[Callable[[], object]]] = {}
        self._thread: threading.Thread | None = None
        self._last_left = 0.0
        self._closed = threading.Event()

    @contextmanager
    def watch(self, topic: str, wake: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self._waiters.setdefault(topic, set()).add(wake)
            if self._thread is None:
                self._thread = threading.Thread(target=self._listen, name="signoff-wakeups", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                self._waiters[topic].discard(wake)
                if not self._waiters[topic]:
                    del self._waiters[topic]
                self._last_left = time.monotonic()

    def wake(self, topics: Iterable[str] | None) -> None:
        with self._lock:
            names = self._waiters if topics is None else [*topics, ANY]
            for name in names:
                for wake in self._waiters.get(name, ()):
                    wake()

    def close(self) -> None:
        self._closed.set()
        if thread := self._thread:
            thread.join()

    def _wanted(self) -> bool:
        recent = time.monotonic() - self._last_left < _LINGER_SECONDS
        return not self._closed.is_set() and (bool(self._waiters) or recent)

    def _listen(self) -> None:
        while True:
            try:
                for name in self._driver.listen(self._wanted):
                    self.wake(None if name is None else [name])
            except self._driver.errors as error:
                log.warning("Not hearing of changes, and trying again: %s", error)
                self._closed.wait(1)
            with self._lock:
                if not self._wanted():
                    self._thread = None
                    return
