"""The calls of one model turn, which a framework starts all at once. Their writes reach the gate in the order written.

The gate keeps that order from then on, in any process. Only the gate knows which calls are writes, so each call goes
to it at once, and a new write is sent back while an earlier call is still on its way.
"""

import hashlib
import json
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from signoff.model import sequences, states
from signoff.model.errors import SignoffError
from signoff.model.hosting import Place
from signoff.runtime.io import IO, Signal
from signoff.runtime.recent import Recent
from signoff.views.action import Action, Earlier
from signoff.views.reports import Turn

#: Seconds to wait for an earlier call that has not reached the adapter. Other middleware may have answered it.
GRACE = 5.0
#: Seconds between looks at how the earlier writes stand.
_LOOK_EVERY = 0.1

#: Tells the gate of a call that the framework has refused by itself.
Report = Callable[[], Awaitable[object]]


class NotYet(Exception):
    """The write cannot go to the gate until the run has paused, since an earlier call cannot."""


@dataclass
class Lineup:
    """What this process has seen of one turn. Calls are known by their places."""

    id: str
    arrived: set[int] = field(default_factory=set)
    #: The calls that are inside the adapter now.
    present: list["Member"] = field(default_factory=list)
    refused: dict[int, Report] = field(default_factory=dict)
    signals: list[Signal] = field(default_factory=list)

    def tell(self) -> None:
        for signal in [*self.signals]:
            signal.set()


@dataclass(eq=False)
class Member:
    """One call of a turn that has several."""

    lineup: Lineup
    place: int
    #: The earlier calls that will come to the adapter.
    expected: Sequence[int]
    #: What drives the call. Calls with the same driver cannot wait for each other.
    driver: object = field(default_factory=object)
    #: Whether the framework starts the calls strictly in order, so that one that has not arrived will not.
    in_order: bool = False
    #: False once it is known to be a read, or to wait for people.
    is_in_the_way: bool = True
    _since: float = field(default_factory=time.monotonic)

    def enter(self) -> None:
        self.lineup.present.append(self)
        self.lineup.refused.pop(self.place, None)
        self.lineup.arrived.add(self.place)

    def leave(self) -> None:
        with suppress(ValueError):
            self.lineup.present.remove(self)
        self.lineup.tell()

    def refuse(self, report: Report) -> None:
        """The call will not come. The gate hears of it only if a later write does."""
        self.lineup.refused[self.place] = report
        self.lineup.arrived.add(self.place)
        self.lineup.tell()

    def ahead(self) -> list["Member"]:
        return [each for each in [*self.lineup.present] if each.place < self.place and each.driver is not self.driver]

    def _grace_left(self) -> float:
        """Zero once every earlier call has arrived."""
        if self.lineup.arrived.issuperset(self.expected):
            return 0.0
        return GRACE if self.in_order else max(self._since + GRACE - time.monotonic(), 0.0)

    def _must_wait(self) -> bool:
        # In this order: a call is present before it counts as arrived.
        return bool(self._grace_left()) or any(each.is_in_the_way for each in self.ahead())

    def _refused(self) -> list[tuple[int, Report]]:
        return [each for each in sorted({**self.lineup.refused}.items()) if each[0] < self.place]

    def for_gate(self) -> Place:
        return Place(self.lineup.id, self.place, self._must_wait() or bool(self._refused()))

    def saw(self, answer: Turn) -> None:
        action = answer.action
        is_read = not answer.reads if action is None else action._plan.head.get("declared") == ["read"]
        if is_read or (action and action.state in states.UNSENT and not is_ready(action)):
            self.is_in_the_way = False
            self.lineup.tell()

    async def until_its_turn(self, io: IO) -> None:
        """Return when every earlier call has ended, waits for people, or is a read."""
        if self.in_order and self._grace_left():
            raise NotYet
        self.lineup.signals.append(signal := io.signal())
        try:
            while self._must_wait():
                await signal.wait(self._grace_left() or GRACE)
        finally:
            self.lineup.signals.remove(signal)
        for place, report in self._refused():
            with suppress(SignoffError):  # The gate would not have taken the call either.
                await report()
            self.lineup.refused.pop(place, None)


class Turns:
    """The newest turns of one adapter."""

    _lock = threading.Lock()

    def __init__(self) -> None:
        self._lineups: Recent[str, Lineup] = Recent(4096)

    def member(self, turn: str, ids: Sequence[str], place: int, expected: Sequence[int]) -> Member | None:
        """`turn` is the framework's name for it, and `ids` are all its calls. None for a call that is alone."""
        if len(ids) < 2:
            return None
        id = hashlib.sha256(json.dumps([turn, *ids]).encode()).hexdigest()[:32]
        with self._lock:
            if (lineup := self._lineups.get(id)) is None:
                self._lineups.put(id, lineup := Lineup(id))
        return Member(lineup, place, [each for each in expected if each < place])


@contextmanager
def taking_part(member: Member | None) -> Iterator[None]:
    if member:
        member.enter()
    try:
        yield
    finally:
        if member:
            member.leave()


def is_ready(action: Action | Earlier) -> bool:
    """Whether it waits for nothing but its host."""
    return action.state == "approved" and action.code not in ("frozen", states.WAITS)


def first_open(action: Action) -> Earlier | None:
    return next((each for each in action.earlier if each.state in states.OPEN), None)


def is_next_in_line(action: Action) -> bool:
    """Whether it is held only by a write that needs no person: one that is running, or that its host can run."""
    if action.code != states.WAITS:
        return False
    first = first_open(action)
    if first and first.code == "step_waits":
        return False
    if first is None or first.state in ("executing", "planning"):
        return True
    # No write of the turn comes before the first open one, so a hold on it does not mean that a person is needed.
    return first.state == "approved" and first.code in (None, states.WAITS)


async def let_earlier_run(io: IO, action: Action, member: Member | None, *, patience: float) -> bool:
    """Wait while the earlier writes run. True if the call's standing has changed meanwhile.

    A write that could run, but that no call in this process is seen to have, is given `patience` seconds.
    """
    seen, since = first_open(action), time.monotonic()
    while is_next_in_line(action):
        first = first_open(action)
        is_running = first and first.state == "executing" and first.tool != sequences.TOOL  # That may be between steps.
        if first != seen or is_running or (member and member.ahead()):
            seen, since = first, time.monotonic()
        elif time.monotonic() >= since + patience:
            return False
        action = await action._wait(io, _LOOK_EVERY)
    return True
