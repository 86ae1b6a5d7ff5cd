"""Connections that outlive their gate, for a process that opens a gate for each call. Elsewhere none is kept."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

#: Seconds from opening a connection until it is no longer used. A changed password or host name counts after that.
LIFETIME = 300.0
_MOST = 4


class Origin(NamedTuple):
    """With which options, environment and folder a connection was opened, and when."""

    settings: object
    at: float


class Spare:
    def __init__(self) -> None:
        #: Whoever sets this must call `expire` regularly.
        self.keeps = False
        self._lock = threading.Lock()
        self._kept: list[tuple[Origin, object, Callable[[], None]]] = []

    def origin(self, options: object) -> Origin | None:
        """That of a connection opened now. The wall clock goes on while a laptop sleeps."""
        return Origin((options, dict(os.environ), Path().stat().st_ino), time.time()) if self.keeps else None

    def take(self, wanted: Origin) -> object:
        """A connection with the same settings, or None. It may have died."""
        self.expire()
        with self._lock:
            found = [index for index, (origin, *_) in enumerate(self._kept) if origin.settings == wanted.settings]
            return self._kept.pop(found[-1])[1] if found else None

    def put(self, origin: Origin, connection: object, close: Callable[[], None]) -> None:
        with self._lock:
            self._kept.append((origin, connection, close))
        self.expire()

    def expire(self) -> None:
        with self._lock:
            for each in list(self._kept):
                origin, _, close = each
                if len(self._kept) > _MOST or not 0 <= time.time() - origin.at < LIFETIME:
                    self._kept.remove(each)
                    close()


connections = Spare()
