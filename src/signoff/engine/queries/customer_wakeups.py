"""Wake those who wait for a customer's updates. A wake-up is only a hint.

A new request announces itself to nobody, so that a call costs no more for it. Instead, while anyone waits, one thread
reads the last seconds of each tenant's feed, and wakes the waiters of the actors whose tasks it finds there.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from signoff.engine.transaction.context import Core
from signoff.model.errors import SignoffError
from signoff.model.names import fold
from signoff.store import customers

_EVERY = 0.2
#: How far back each look goes, for events that were stamped before they were committed.
_BACK = 2.0

Wake = Callable[[], object]

_lock = threading.Lock()
#: For each process and gate that has a thread: its waiters, by tenant and folded actor.
_waiters: dict[tuple[int, Core], dict[tuple[str, str], set[Wake]]] = {}


@contextmanager
def watch(core: Core, tenant: str, actor: str, wake: Wake) -> Iterator[None]:
    here, whose = (os.getpid(), core), (tenant, fold(actor))
    with _lock:
        if here not in _waiters:
            _waiters[here] = {}
            threading.Thread(target=_follow, args=(core,), name="signoff-customers", daemon=True).start()
        waiters = _waiters[here]
        waiters.setdefault(whose, set()).add(wake)
    try:
        yield
    finally:
        with _lock:
            waiters[whose].discard(wake)
            if not waiters[whose]:
                del waiters[whose]


def _follow(core: Core) -> None:
    here, since = (os.getpid(), core), core.db.now()
    seen: set[tuple[str, str, int, str]] = set()
    while True:
        time.sleep(_EVERY)
        with _lock:
            if not (waiters := _waiters[here]):
                del _waiters[here]
                return
            tenants = {tenant for tenant, _ in waiters}
        # In an outage, each waiter finds that out by its own look.
        with suppress(SignoffError), core.db.read() as session:
            now, back = session.now(), since - _BACK
            found = {
                (each, *row) for each in tenants for row in session.all(customers.CHANGED, tenant=each, since=back)
            }
            with _lock:
                for wake in {wake for tenant, _, _, actor in found - seen for wake in waiters.get((tenant, actor), ())}:
                    wake()
            since, seen = now, found
