"""Background work: one pass of it, and a thread that makes a pass whenever something changes."""

import asyncio
import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Protocol, Self

from signoff.engine.decisions import answers
from signoff.engine.execution import reconcile
from signoff.engine.execution.consume import execute
from signoff.engine.guards import frozen
from signoff.engine.identity import known_names
from signoff.engine.maintenance import erase
from signoff.engine.outcomes import deadlines
from signoff.engine.planning import active_policy, revisions
from signoff.engine.queries import search_index
from signoff.engine.queries.installation import WORKER_SEEN
from signoff.engine.tasks import resume_handlers, takeover
from signoff.engine.transaction.context import Core
from signoff.model.calls import TaskRef
from signoff.model.errors import SignoffError
from signoff.model.records import ActionRow, Setting
from signoff.runtime import loops
from signoff.runtime.io import BLOCKING, run
from signoff.store import queries as q
from signoff.store.wakeups import ANY

log = logging.getLogger("signoff")

#: Starts a job that calls user code. It is given the job's lane (its tool), its id and the job,
#: which returns whether it made progress. False means that there is no room for more.
Start = Callable[[str, str, Callable[[], object]], bool | None]


def guarded(name: str, job: Callable[[], object]) -> None:
    """Log a job's error, so that the other jobs still run."""
    try:
        job()
    except SignoffError as error:
        log.warning("Work on %s is put off: %s", name, error)
    except Exception:
        log.exception("Work on %s failed.", name)


def tick(core: Core, start: Start | None = None) -> None:
    """With no `start`, the jobs run here, and so do the actions whose turn has come through them."""
    while _pass(core, start or (lambda _, name, job: guarded(name, job))) and start is None:
        pass


def _pass(core: Core, start: Start) -> bool:
    """Whether a job has ended an action that others come after."""
    ended: list[str] = []
    with core.db.read() as session:  # An approved action waits for this, so it is one round trip.
        session.expect(q.READY_TENANTS)
        any_due, tenants = session.one(q.ANY_DUE, now=session.now()), session.all(q.READY_TENANTS)
    if any_due:
        _run_timers(core)
    for row in _ready(core, tenants):
        tool = core.tools.any_version(row) if row.state == "planning" else core.tools.of(row)
        if tool and start(row.tool, row.id, partial(_run, core, row.id, ended)) is False:
            break
    with core.db.read() as session:  # On a large table PostgreSQL plans `DUE` anew each time, and this only once.
        any_due = session.one(q.ANY_DUE, now=session.now())
    for row in _due(core) if any_due else ():
        if reconcile.is_due(row, core.db.now()):
            start(row.tool, row.id, partial(_reconcile, core, row.id))
    resumable = core.db.all(q.DUE_RESUMES, now=core.db.now()) if core.handlers else []
    for task in resumable:
        if task.resume in core.handlers:
            job = partial(resume_handlers.run_handler, core, task)
            start(f"resume {task.resume}", f"task {task.tenant}/{task.id}", job)
    return bool(ended)


def _run_timers(core: Core) -> None:
    for row in _due(core):
        if deadlines.is_due(row, core.db.now()):
            guarded(row.id, partial(deadlines.catch_up, core, row.id))
    with core.db.read() as session:
        unanswered = session.all(q.DUE_QUESTIONS, now=session.now())
        lapsed = session.all(q.LAPSED_LEASES, now=session.now())
    for question in unanswered:
        guarded(question.id, partial(answers.catch_up, core, question.id))
    for task in lapsed:
        guarded(task.id, partial(takeover.catch_up, core, TaskRef.of(task)))


def _run(core: Core, action_id: str, ended: list[str]) -> bool:
    loaded = run(revisions.plan(core, BLOCKING, core.load(action_id)))
    if loaded.row.state == "approved":
        loaded = run(execute(core, BLOCKING, loaded))
    if (loaded.row.followed or loaded.row.sequence_id) and loaded.row.ended_at is not None:
        ended.append(action_id)
    return loaded.row.state != "approved"


def _reconcile(core: Core, action_id: str) -> bool:
    return not reconcile.is_due(run(reconcile.reconcile(core, BLOCKING, action_id)).row, core.db.now())


def _due(core: Core) -> Iterator[ActionRow]:
    now, since, after = core.db.now(), 0.0, ""
    while True:
        page = core.db.all(q.DUE, now=now, since=since, after=after)
        yield from page
        if len(page) < q.PAGE:
            return
        since, after = page[-1].due_at or now, page[-1].id


def _ready(core: Core, tenants: list[str]) -> Iterator[ActionRow]:
    """Tenants take turns, from a random start, so that one's backlog does not hold up another."""
    random.shuffle(tenants)
    for turn in zip_longest(*(_ready_in(core, tenant) for tenant in tenants)):
        yield from filter(None, turn)


def _ready_in(core: Core, tenant: str) -> Iterator[ActionRow]:
    after = ""
    while True:
        with core.db.read() as session:
            page = session.all(q.READY, tenant=tenant, after=after)
            freezes = frozen.in_force(session, tenant) if any(row.code == frozen.CODE for row in page) else []
        yield from (row for row in page if row.code != frozen.CODE or not frozen.holding(row, freezes))
        if len(page) < q.PAGE:
            return
        after = page[-1].id


class Notices(Protocol):
    def nudge(self) -> None: ...

    def close(self) -> None: ...


class Worker:
    """`with gate.worker():` works in the background until the block ends, then lets running calls finish.

    Each call runs in a thread of its own. One tool may take half of the threads, so that one which
    hangs leaves room for the others. With `async with`, async tools and handlers run on the block's loop.
    """

    #: Without a wake-up, a pass is made this often.
    _IDLE = 1.0
    #: After a job that made no progress, such as one whose preview is down, wait this long to retry.
    _REST = 1.0

    #: Notices wait this long for a call that has just been started, with which they would compete.
    _HEAD_START = 0.02
    #: How often it records that it is running, for `signoff doctor`.
    _SIGN_OF_LIFE = 30.0
    _PRUNING = 6 * 3600.0
    _INDEXING = 20.0

    def __init__(self, core: Core, threads: int, notices: Notices) -> None:
        self._core = core
        self._notices = notices
        self._next_sign = self._next_pruning = 0.0
        self._next_indexing = time.monotonic() + self._INDEXING
        self._threads = max(threads, 1)
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._lock = threading.Lock()
        self._running: dict[str, tuple[str, threading.Thread]] = {}
        self._resting: dict[str, float] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread = threading.Thread(target=self._work, name="signoff-worker", daemon=True)

    def _introduce(self) -> None:
        with self._core.db.write() as session:
            known_names.remember_tools(self._core, session)

    def __enter__(self) -> Self:
        guarded("the list of tools", self._introduce)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._wake.set()
        self._thread.join()
        with self._lock:
            jobs = [thread for _, thread in self._running.values()]
        # What is still running after this is recorded when it ends, or found lost if the process exits.
        end = time.monotonic() + self._core.executor_timeout
        for thread in jobs:
            thread.join(max(end - time.monotonic(), 0))
        with self._lock:
            for name in self._running:
                log.warning("The worker stops while %s is still running. If it is cut off, recovery takes it up.", name)
        self._notices.close()

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self._stopping.set()
        await asyncio.to_thread(self.__exit__)

    def _keep_house(self) -> None:
        active_policy.at_work(self._core)
        prune = partial(erase.prune, self._core)
        if time.monotonic() >= self._next_pruning and self._start("retention", "retention", prune):
            self._next_pruning = time.monotonic() + self._PRUNING
        index = partial(search_index.catch_up, self._core, self._stopping.is_set)
        if time.monotonic() >= self._next_indexing and self._start("search index", "the search index", index):
            self._next_indexing = time.monotonic() + self._INDEXING
        if time.monotonic() >= self._next_sign:
            with self._core.db.write() as session:
                session.insert(Setting(WORKER_SEEN, str(session.now())), replace=True)
            self._next_sign = time.monotonic() + self._SIGN_OF_LIFE

    def _work(self) -> None:
        with self._core.db.wakeups.watch(ANY, self._wake.set):
            while not self._stopping.is_set():
                self._wake.clear()
                with self._lock:
                    self._resting = {name: end for name, end in self._resting.items() if end > time.monotonic()}
                guarded("the queue", partial(tick, self._core, self._start))
                if self._running:
                    self._wake.wait(self._HEAD_START)
                self._notices.nudge()
                guarded("the queue", self._keep_house)
                self._wake.wait(0.05 if self._core.db.clock else self._IDLE)

    def _start(self, lane: str, name: str, job: Callable[[], object]) -> bool:
        with self._lock:
            if self._stopping.is_set() or len(self._running) >= self._threads:
                return False
            in_lane = sum(other == lane for other, _ in self._running.values())
            if name in self._running or name in self._resting or in_lane >= (self._threads + 1) // 2:
                return True
            thread = threading.Thread(target=self._do, args=(name, job), name="signoff-job", daemon=True)
            self._running[name] = lane, thread
            thread.start()
            return True

    def _do(self, name: str, job: Callable[[], object]) -> None:
        moved: list[object] = []
        loops.lent.set(self._loop)
        try:
            guarded(name, lambda: moved.append(job()))
        finally:
            with self._lock:
                del self._running[name]
                if not any(moved):
                    self._resting[name] = time.monotonic() + self._REST
            self._wake.set()
