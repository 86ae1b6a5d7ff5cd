"""For your own tests: a throwaway gate, a clock that you move, and people who answer from a script.

Everything else is the real engine on a real SQLite file. Nothing runs in the background unless you
start a worker.
"""

import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from signoff.model import times
from signoff.sdk.gate import Gate
from signoff.views.action import Action

__all__ = ["ManualClock", "ScriptedApprover", "temporary_gate"]


class ManualClock:
    """Time stands still until `advance`. Give it to `Gate(clock=)`. The timeout of a `wait` is still real time."""

    def __init__(self, start: datetime | None = None) -> None:
        self._now = start.timestamp() if start else float(int(time.time()))
        self._lock = threading.Lock()

    def now(self) -> float:
        return self._now

    def advance(self, by: times.Duration) -> None:
        with self._lock:
            self._now += times.seconds(by, zero=True)


@contextmanager
def temporary_gate(**options: Any) -> Iterator[Gate]:
    """A gate on a new SQLite file that is removed afterwards. It takes the options of `Gate`."""
    with tempfile.TemporaryDirectory(prefix="signoff-") as folder, Gate(Path(folder, "signoff.db"), **options) as gate:
        yield gate


class ScriptedApprover:
    """Plays the people. Queue their answers, then `run()` gives one to each waiting request, oldest first.

        approver = ScriptedApprover(gate).approve().reject("Too much")

    It enrols someone named `test-ROLE` for each seat that it needs, and votes as anyone would. In the seat
    `actor` it answers as the actor.
    """

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._script: deque[Callable[[Action], Action]] = deque()
        #: The requests that it has answered, as it saw them.
        self.seen: list[Action] = []

    def approve(self) -> Self:
        """Fill every seat of the next request."""
        self._script.append(self._approve)
        return self

    def reject(self, reason: str = "Rejected by the script.") -> Self:
        self._script.append(lambda action: self._gate.reject(action.id, by=self._people(action)[0], reason=reason))
        return self

    def edit(self, args: Mapping[str, Any]) -> Self:
        """Change these arguments of the next request. The new revision takes the answer after this one."""
        self._script.append(
            lambda action: self._gate.edit(action.id, by=self._enrol(action, "editor", 0), args={**action.args, **args})
        )
        return self

    def run(self) -> list[Action]:
        """Answer what waits, and return those actions as they then stand. A request with no answer fails."""
        answered = []
        while waiting := self._gate.actions(state="awaiting_approval"):
            if not self._script:
                raise AssertionError(f"The script has no answer for: {waiting[0].summary} ({waiting[0].tool})")
            self.seen.append(waiting[0])
            answered.append(self._script.popleft()(waiting[0]))
        return answered

    def _approve(self, action: Action) -> Action:
        for person in self._people(action):
            if action.state == "awaiting_approval":
                action = self._gate.approve(action.id, by=person, plan_hash=action.plan_hash or "")
        return action

    def _people(self, action: Action) -> list[str]:
        seats = action._plan.terms.seats
        names = [f"{seat}-{index + 1}" if seat in seats[:index] else seat for index, seat in enumerate(seats)]
        return [self._enrol(action, name, index) for index, name in enumerate(names)]

    def _enrol(self, action: Action, name: str, seat: int) -> str:
        if seat == 0 and action._plan.terms.actor:
            return action._plan.terms.actor
        return self._gate.people.add(f"test-{name}", {action._plan.terms.seats[seat]}, tenant=action.tenant).id
