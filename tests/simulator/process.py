"""A "process": one real `Gate`, whose flows stop at every transaction and every call of user code."""

import asyncio
from contextlib import contextmanager

from signoff import Gate, NoEffect, SignoffError, Stale
from signoff.engine.execution import reconcile
from signoff.engine.execution.consume import execute
from signoff.engine.maintenance import worker
from signoff.engine.planning import active_policy, revisions
from signoff.model.records import Event
from signoff.runtime.io import Overdue
from tests.simulator.scheduler import Killed, join, sleep

EXECUTOR_TIMEOUT = 30


class Answer:
    """The end of a call, as the engine reads it from a future."""

    def __init__(self):
        self._ended = None
        self._callbacks = []

    async def of(self, pending):
        try:
            self._ended = await pending, None
        except (ConnectionError, NoEffect, Stale) as error:  # Any other is a fault in the simulator.
            self._ended = None, error
        for callback in self._callbacks:
            callback(self)

    def add_done_callback(self, callback):
        if self._ended:
            callback(self)
        else:
            self._callbacks.append(callback)

    def exception(self):
        return self._ended[1]

    def result(self):
        if error := self.exception():
            raise error
        return self._ended[0]


class Heartbeat:
    """Runs the engine's beats in a fiber, so that they stall and die with their process."""

    def __init__(self, process):
        self._process = process
        self._beats = []
        self._fiber = None

    @contextmanager
    def beating(self, beat):
        self._beats.append(beat)
        if self._fiber is None or self._fiber.done:
            self._fiber = self._process.spawn(self._run())
        try:
            yield
        finally:
            self._beats.remove(beat)

    def beat(self):
        for beat in self._beats:
            beat()

    async def _run(self):
        while self._beats:
            await sleep(EXECUTOR_TIMEOUT / 4)
            self.beat()

    def close(self):
        """There is no thread to stop."""


class Signal:
    """Wake-ups come from a real thread, which no seed controls. So a flow that waits only looks again later."""

    def set(self):
        pass

    async def wait(self, _timeout):
        await sleep(5)


class Process:
    """It is also the `IO` of its flows."""

    def __init__(self, world, name, tools, policy=None):
        self.world, self.name, self.policy = world, name, policy
        self.has_tools = bool(tools)
        self.dead = False
        self.stalled_until = 0.0
        own = policy and world.policy(policy)
        self.gate = Gate(world.db, policy=own, clock=world.scheduler, executor_timeout=EXECUTOR_TIMEOUT)
        for tool in tools:
            self.gate.add(tool)
        self.core = self.gate._core
        active_policy.at_work(self.core)
        self.core.heartbeat = Heartbeat(self)
        self.core.pause = lambda _, seconds: sleep(seconds)
        self._real_write, self.core.db.write = self.core.db.write, self._write
        self._jobs = {}

    def spawn(self, coroutine, **options):
        return self.world.scheduler.spawn(coroutine, self, **options)

    def kill(self):
        """As by SIGKILL. Python does run the flows' cleanup handlers, but they can no longer write."""
        self.dead = True
        self.world.scheduler.kill(self)
        self.gate.close()

    @contextmanager
    def _write(self):
        """A real transaction. The world is told of its events once they are committed."""
        if self.dead:
            raise Killed
        events = []
        with self._real_write() as session:
            insert = session.insert

            def watch(record, **options):
                if isinstance(record, Event):
                    events.append(record)
                insert(record, **options)

            session.insert = watch
            yield session
        self.world.oracle.senders |= {each.action_id: self.policy for each in events if each.kind == "action.executing"}
        self.world.committed(self, events)

    async def _hesitate(self):
        if self.dead:
            raise Killed
        world = self.world
        if world.fault("process.dies"):
            world.scheduler.spawn(world.crash(self))
        await sleep(world.random.uniform(5, 60) if world.fault("thread.stalls") else world.random.uniform(0.001, 0.2))

    async def store(self, fn, /, *args, **kwargs):
        await self._hesitate()
        if self.world.fault("store.is_away", self):
            raise SignoffError("store_unavailable", "The database did not answer.")
        result = fn(*args, **kwargs)
        if self.world.fault("store.answer_lost", self):
            raise SignoffError("store_unavailable", "The connection broke during the commit.")
        return result

    async def call(self, fn, *, is_async, timeout=None):
        """The tool's first line runs in the step that committed its attempt, which is when the oracle judges it."""
        if not is_async:
            await self._hesitate()
            return fn()
        answer = Answer()
        running = self.spawn(answer.of(fn()), at_once=True)
        await self._hesitate()
        if self.world.fault("caller.cancels", self):
            raise asyncio.CancelledError
        if not await join(running, timeout):
            raise Overdue(answer)
        return answer.result()

    async def sleep(self, seconds):
        await sleep(seconds)

    patience, hands_over = 5.0, True

    def signal(self):
        return Signal()

    async def serve(self, flow):
        """What `flow(self)` returns, or None if it is refused or cut short."""
        try:
            return await flow(self)
        except asyncio.CancelledError:
            return None
        except SignoffError as error:
            if error.code == "illegal_move":
                raise
            self.world.note(self.name, f"refuses: {error.code}", count=f"refusal.{error.code}")
            return None

    async def work(self):
        """The worker's own pass picks the jobs. Each then runs in a fiber where it would get a thread."""
        while True:
            await sleep(self.world.random.uniform(0.5, self.world.tick_every))
            worker.tick(self.core, self._start)

    def _start(self, _lane, action_id, job):
        if action_id not in self._jobs or self._jobs[action_id].done:
            flow = self._reconcile if job.func is worker._reconcile else self._run
            self._jobs[action_id] = self.spawn(self.serve(lambda _: flow(action_id)))

    async def _run(self, action_id):
        loaded = await revisions.plan(self.core, self, await self.store(self.core.load, action_id))
        if loaded.row.state == "approved":
            await execute(self.core, self, loaded)

    async def _reconcile(self, action_id):
        await reconcile.reconcile(self.core, self, action_id)
