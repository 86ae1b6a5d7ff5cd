"""Crash a gate at the nth of its commits and provider calls, counted from outside."""

import threading
from contextlib import contextmanager


class Crash(BaseException):
    """Unwinds a process that counts as dead."""


class Fuse:
    """Counts the points that a gate passes, and calls `blow` at point `at`.

    An exception lets cleanup handlers run, which a real crash does not. So from then on every commit and
    every provider call fails too.
    """

    def __init__(self, at=None, blow=None):
        self.at, self.blow = at, blow
        self.passed = []
        self.blown = False

    def point(self, name):
        if not self.blown:
            self.passed.append(name)
            self.blown = len(self.passed) - 1 == self.at
            if self.blown and self.blow:
                self.blow()
        if self.blown:
            raise Crash(name)

    def wire(self, gate, bank):
        self.count_commits(gate)
        for name in ("write", "find"):
            setattr(bank, name, self._around(getattr(bank, name), f"the provider's {name}"))

    def count_commits(self, gate):
        database, flow = gate._core.db, threading.current_thread()
        write = database.write

        @contextmanager
        def committing():
            # Heartbeats come when they like, so they are no points, but they die with the process.
            counted = threading.current_thread() is flow or self.blown
            with write() as session:
                yield session
                if counted:
                    self.point("before a commit")
            if counted:
                self.point("after a commit")

        database.write = committing

    def _around(self, call, name):
        def counted(*args):
            self.point(f"before {name}")
            try:
                return call(*args)
            finally:
                self.point(f"after {name}")

        return counted
