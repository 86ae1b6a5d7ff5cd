"""A person's hold on a task."""

from signoff.model import times
from signoff.model.calls import RawArgs, TaskRef
from signoff.operations.steps import DEFAULT_TTL, Backend
from signoff.runtime.io import BLOCKING, IO, LOOPING, run
from signoff.views.action import Action
from signoff.views.question import timeout_seconds
from signoff.views.reports import Brief, TaskState

_DRAINED = frozenset({"agent", "human", "paused", "closed"})
HAND_BACK_WAIT = "10s"


class Lease:
    """Keep it with `renew`, give it up with `hand_back`, or end the task with `task.close` or `task.cancel`.

    If it lapses, the task is paused. It never returns to the agent by itself.
    """

    def __init__(self, backend: Backend, task: TaskRef, state: TaskState) -> None:
        assert state.holder and state._lease_id
        self._backend = backend
        self._task = task
        self._id = state._lease_id
        self.by = state.holder
        self.expires_at = state.lease_until
        #: The agent's calls that had been sent when the task was taken over. See `drain`.
        self.in_flight = state.in_flight

    def __repr__(self) -> str:
        return f"<Lease of {self.by} on {self._task.id}>"

    def drain(self, timeout: times.Duration | None = None) -> bool:
        """Wait until no call is running, the agent's or the holder's. False on timeout, or if the lease ends first."""
        state = run(self._backend.state(BLOCKING, self._task, _DRAINED, timeout_seconds(timeout)))
        return not state.in_flight

    def call(self, tool: str, args: RawArgs, *, key: str | None = None, note: str | None = None) -> Action:
        """Make a call as the holder. It passes the same gate, with the holder as its actor."""
        return run(self._call(BLOCKING, tool, args, key, note))

    async def call_async(self, tool: str, args: RawArgs, *, key: str | None = None, note: str | None = None) -> Action:
        return await self._call(LOOPING, tool, args, key, note)

    async def _call(self, io: IO, tool: str, args: RawArgs, key: str | None, note: str | None) -> Action:
        return await self._backend.call(io, self._task, tool, args, key=key, note=note, by=self.by, lease_id=self._id)

    def renew(self, ttl: times.Duration = DEFAULT_TTL) -> None:
        self.expires_at = run(self._backend.renew_lease(BLOCKING, self._task, self.by, self._id, ttl)).lease_until

    def note(self, text: str) -> None:
        """Record something that was done outside Signoff. It goes into the audit and the brief."""
        run(self._backend.add_note(BLOCKING, self._task, self.by, self._id, text))

    def hand_back(self, note: str | None = None, *, timeout: times.Duration | None = HAND_BACK_WAIT) -> Brief:
        """Resume the agent. It finds the same brief in `task.brief`.

        A running call of the holder's is waited for. If it outlasts `timeout`, this raises `draining`.
        """
        state = run(self._backend.state(BLOCKING, self._task, None, None))
        if state.control == "human" and state.in_flight:
            self.drain(timeout)
        brief = run(self._backend.hand_back(BLOCKING, self._task, self.by, self._id, note)).brief
        assert brief
        return brief
