"""Close every SQLite connection before a fork.

A child inherits SQLite's belief that it holds the file's locks, but not the locks. Even its own new
connections then go unnoticed, and the parent, on closing, deletes the log that the child is committing
to. So a fork waits for a moment when no connection is in use, and closes them all. They reopen on demand.
"""

import os
import threading
import weakref

import sqlalchemy as sa


class _InUse:
    """Entered around each use of a connection. A thread may enter again while it is inside."""

    def __init__(self) -> None:
        self._engines: weakref.WeakSet[sa.Engine] = weakref.WeakSet()
        self.reset()

    def reset(self) -> None:
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._depths: dict[int, int] = {}
        self._forks = 0

    def __enter__(self) -> None:
        me = threading.get_ident()
        with self._lock:
            while self._forks and me not in self._depths:
                self._changed.wait()
            self._depths[me] = self._depths.get(me, 0) + 1

    def __exit__(self, *_: object) -> None:
        me = threading.get_ident()
        with self._lock:
            if depth := self._depths.pop(me, 1) - 1:
                self._depths[me] = depth
            elif self._forks:
                self._changed.notify_all()

    def add(self, engine: sa.Engine) -> None:
        with self._changed:
            self._engines.add(engine)

    def before_fork(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: self._depths.keys() <= {threading.get_ident()})
            for engine in self._engines:
                engine.dispose()

    def after_fork(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()


in_use = _InUse()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=in_use.before_fork, after_in_parent=in_use.after_fork, after_in_child=in_use.reset)
