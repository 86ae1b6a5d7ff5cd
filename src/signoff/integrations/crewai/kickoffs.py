"""What is known of one kickoff. CrewAI stores no paused run, so a later kickoff starts again and repeats its calls.

A call's key has its CrewAI task, its tool and a number, and nothing of its arguments, which may be secret. A call first
tries the keys of earlier runs. The gate refuses those that had other arguments.
"""

import json
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from crewai.context import get_current_task_id
from crewai.execution import get_execution_uuid
from crewai.hooks import HookAborted

from signoff.integrations import turns
from signoff.integrations.crewai.tools import GatedTool, name_of
from signoff.model import sequence_tool, states
from signoff.model.calls import COLLECT_WITHIN
from signoff.runtime.recent import Recent
from signoff.views.action import Action

_LEFT_OPEN = (
    "An earlier run of this job left these calls open. People may have approved them. If one is still wanted, make it "
    "again with exactly these arguments, since any change needs a new approval:"
)


@dataclass(eq=False)
class Attempt:
    """An agent's work on one task, which CrewAI starts afresh after an error or a guardrail's refusal."""

    executor: Any
    #: The task and when it began.
    job: object
    #: How many messages it began with.
    length: int
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    #: The keys of its calls, and those of the coworkers that it has delegated to.
    keys: set[str] = field(default_factory=set)
    #: The calls that have reached the gate, by their turn and their place in it.
    _arrived: dict[tuple[str, int], object] = field(default_factory=dict)

    def member(self, lineups: turns.Turns, name: str, args: dict[str, Any]) -> turns.Member | None:
        """CrewAI gives a tool no call id, so the call is found in the model's message by its name and arguments."""
        messages, mine = self.executor.messages, object()
        gated = {name_of(each) for each in self.executor.original_tools if isinstance(each, GatedTool)}
        written = (each["function"] for each in (messages and messages[-1].get("tool_calls")) or ())
        calls = [(each["name"], _parsed(each["arguments"])) for each in written]
        turn = f"{self.id} {self.executor.iterations} {len(messages)}"
        expected = [place for place, (tool, given) in enumerate(calls) if tool in gated and given is not None]
        for place in sorted(expected, key=lambda place: calls[place][1] != args):
            if calls[place][0] == name and self._arrived.setdefault((turn, place), mine) is mine:
                return lineups.member(turn, [tool for tool, _ in calls], place, expected)
        return None


def _parsed(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text or "{}")


@dataclass(eq=False)
class Part:
    """The work of one crew, or of one agent by itself. A flow may catch its exception and kick it off again."""

    #: What ends it at its next hook, since CrewAI hands a tool's exception to the model.
    stop: HookAborted | None = None
    keys: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Kickoff:
    """The outermost kickoff of a crew, a flow or an agent. The options `actor` and `task` are given it."""

    id: str
    inputs: Mapping[str, Any] = field(default_factory=dict)
    crew: Any = None
    flow: Any = None
    _heard: list[Any] = field(default_factory=list)
    #: By the id of the crew or agent.
    _parts: dict[object, Part] = field(default_factory=dict)
    _has_ended: bool = False
    #: By the agent's id.
    _attempts: dict[object, Attempt] = field(default_factory=dict)
    _taken: set[str] = field(default_factory=set)
    _histories: dict[object, "History"] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def _is_alive(self, attempt: Attempt | None) -> bool:
        """False after a timeout, a cancellation or Ctrl-C, when nobody is left to take a call's result."""
        # No hook tells of the last two. A flow counts tokens only while it runs, and an executor is a flow.
        flows = self.flow, attempt and attempt.executor
        return not self._has_ended and all(getattr(each, "_usage_aggregation_handler", True) for each in flows)

    def _begin(self, executor: Any) -> bool:
        """Note the executor of a call to the model. True if it is at the start of its work."""
        task, length = executor.task, len(executor.messages)
        job = task and (task.id, task.start_time)
        with self._lock:
            attempt = self._attempts.get(executor.agent.id)
            if attempt is None or attempt.executor is not executor or attempt.job != job:
                self._attempts[executor.agent.id] = Attempt(executor, job, length)
            elif executor.iterations == 0 and length <= attempt.length:
                self._release(attempt.keys)
                self._attempts[executor.agent.id] = Attempt(executor, job, length)
            else:
                return False
        return True

    def _release(self, keys: set[str]) -> None:
        """The work that made these calls starts again, so the same calls get the same keys."""
        with self._lock:
            self._taken -= keys
            keys.clear()

    def _take(self, keys: Iterable[str]) -> str:
        """The first of these keys that no other call of this kickoff has."""
        with self._lock:
            key = next(each for each in keys if each not in self._taken)
            self._taken.add(key)
        return key

    def _keep(self, key: str, part: Part, agent: Any) -> None:
        with self._lock:
            part.keys.add(key)
            for id, attempt in self._attempts.items():
                delegates = attempt.executor.task and str(attempt.executor.task.id) == get_current_task_id()
                if delegates or (agent and agent.id == id):
                    attempt.keys.add(key)


class History:
    """The calls of a task by their keys, from earlier kickoffs and this one."""

    def __init__(self, actions: list[Action]) -> None:
        self.newest = {each.key: each for each in actions if each.key and not each.sequence_id}
        self._as_asked = {each.key: each for each in reversed(actions) if not each.sequence_id}
        self._is_unfinished = any(each.state in states.UNSENT for each in self.newest.values())

    def keys(self, stem: str, args: Any) -> Iterator[str]:
        """Those that a call may have, the likeliest first."""
        known = {key: each for key, each in {**self.newest}.items() if key.startswith(stem)}
        live = [key for key, each in known.items() if not self._is_spent(each)]
        yield from sorted(live, key=lambda key: self._as_asked.get(key, known[key]).args != args)
        yield from (key for number in count(1) if (key := f"{stem}{number}") not in known)

    def _is_spent(self, action: Action) -> bool:
        """A harmless read is always made again, and so is any call once its job has been over for some time."""
        if action.ended_at is None or action.state in states.OPEN:
            return False
        is_old = time.time() - action.ended_at.timestamp() >= COLLECT_WITHIN
        return action.tier == "L0" or action.state == "denied" or (is_old and not self._is_unfinished)

    def reminder(self, scope: str, taken: set[str]) -> str | None:
        """A model would word its call afresh, and people would be asked again."""
        left = [each for key, each in {**self.newest}.items() if key.startswith(scope) and each.state in states.UNSENT]
        calls = [_as_call(self._as_asked.get(each.key, each)) for each in left if each.key not in taken]
        return "\n".join([_LEFT_OPEN, *calls]) if calls else None


def _as_call(action: Action) -> str:
    steps = [{"tool": step.tool, "args": step.args} for step in action.steps]
    name, args = (sequence_tool.NAME, {"steps": steps}) if steps else (action.tool, action.args)
    return f"{name} {json.dumps(args, ensure_ascii=False, default=str)}"


def scope_of(crew: Any, task: Any) -> str:
    """A delegated task is worded by a model, so its calls belong to the crew's task."""
    outer = next((each for each in (crew.tasks if crew else ()) if str(each.id) == get_current_task_id()), task)
    return f"crewai:{outer.key[:16] if outer else ''}:"


_open: Recent[str, Kickoff] = Recent(4096)
_opening = threading.Lock()


def current(crew: Any = None, flow: Any = None, inputs: Mapping[str, Any] | None = None) -> Kickoff:
    """The arguments count only for the outermost kickoff. A tool that the program itself runs has one of its own."""
    id = get_execution_uuid()
    with _opening:
        if (kickoff := _open.get(id or "")) is None:
            inputs = dict((crew and crew._inputs) or {} if inputs is None else inputs)  # A replay has no input hook.
            kickoff = Kickoff(id or str(uuid.uuid4()), inputs, crew, flow)
            # A trigger's payload is a mail or an event. A task's description may have a model's plan added later.
            kickoff._heard += _texts({name: inputs[name] for name in inputs if name != "crewai_trigger_payload"})
            kickoff._heard += [each._original_description or each.description for each in (crew.tasks if crew else ())]
            if id:
                _open.put(id, kickoff)
    return kickoff


def end(source: object) -> None:
    kickoff = _open.get(get_execution_uuid() or "")
    if kickoff and source is (kickoff.crew or kickoff.flow):
        kickoff._has_ended = True
        _open.pop(kickoff.id, None)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping) and value.get("role", "user") != "user" and "content" in value:
        return  # A message of a chat's history that is not the user's.
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(each)
    elif isinstance(value, str | int):
        yield str(value)
