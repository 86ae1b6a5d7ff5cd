"""Send notices in the background. Each channel has a thread of its own, so a slow one delays no other."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from signoff.engine.maintenance.worker import guarded
from signoff.engine.transaction.context import Core
from signoff.notify import catch_up, clicks, delivery, routing
from signoff.notify.apps import App
from signoff.notify.message import TIMEOUT
from signoff.store import notices as n

log = logging.getLogger("signoff")

#: How often a worker looks for chat channels that were added or removed, or whose connection could not be made.
_LOOK_FOR_CHATS = 5.0


class Courier:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._threads: dict[str, threading.Thread] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        #: For each chat app, what closes its outbound connection.
        self._connections: dict[tuple[str | None, ...], Callable[[], None] | None] = {}
        self._next_look = 0.0

    def _start(self, name: str, job: Callable[[], object]) -> None:
        with self._lock:
            self._threads = {each: thread for each, thread in self._threads.items() if thread.is_alive()}
            if name not in self._threads and not self._closed.is_set():
                thread = threading.Thread(target=guarded, args=(name, job), name="signoff-notices", daemon=True)
                self._threads[name] = thread
                thread.start()

    def _route(self) -> None:
        more = True
        while more and not self._closed.is_set():
            more = routing.empty_outbox(self._core)
            with self._core.db.read() as session:
                behind = [] if more else session.all(n.CHANNELS_BEHIND, now=session.now())
            for channel_id in behind:
                guarded("catching up", partial(catch_up.run, self._core, channel_id))
            with self._core.db.read() as session:
                busy = session.all(n.BUSY_CHANNELS, now=session.now())
            for channel_id in busy:
                self._start(channel_id, partial(self._drain, channel_id))

    def _drain(self, channel_id: str) -> None:
        while not self._closed.is_set() and delivery.send_next(self._core, channel_id):
            pass

    def tick(self) -> None:
        """Send all that is due, and wait until it is sent."""
        guarded("the outbox", self._route)
        for thread in list(self._threads.values()):
            thread.join()

    def nudge(self) -> None:
        """Start whatever is due, and return at once."""
        self._start("the outbox", self._route)
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_FOR_CHATS
            self._start("the chats", self._follow_chats)

    def _follow_chats(self) -> None:
        with self._core.db.read() as session:
            rows = session.all(n.ALL_CHANNELS)
        chats: dict[tuple[str | None, ...], list[App]] = {}
        for app in clicks.apps(self._core, rows):
            chats.setdefault(app.connection, []).append(app)
        for gone in self._connections.keys() - chats.keys():
            if close := self._connections.pop(gone):
                close()
        for new in chats.keys() - self._connections.keys():
            self._start(f"connecting {chats[new][0].channel.id}", partial(self._connect, chats[new]))

    def _connect(self, sharing: list[App]) -> None:
        """This also loads the SDK, which takes longer than a callback may."""
        app = sharing[0]
        try:
            close = clicks.chat_of(app).connect(partial(clicks.take, self._core, app))
        except Exception as error:
            failure = delivery.as_failure(error, dict(app.settings))
            for each in sharing:
                log.warning("The channel %s is not connected: %s", each.channel.name, failure)
                delivery.note_health(self._core, each.channel.id, failure)
            self._closed.wait(60)
            return
        with self._lock:
            is_wanted = not self._closed.is_set() and app.connection not in self._connections
            if is_wanted:
                self._connections[app.connection] = close
        if close and not is_wanted:
            close()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
        end = time.monotonic() + TIMEOUT
        for thread in list(self._threads.values()):
            thread.join(max(end - time.monotonic(), 0))
        while self._connections:
            if close := self._connections.popitem()[1]:
                close()
