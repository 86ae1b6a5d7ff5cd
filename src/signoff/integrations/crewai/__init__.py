"""CrewAI. A call that needs a person waits inside its tool, and a later kickoff of the same task picks it up."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, Unpack

from crewai import Crew
from crewai.agents.agent_adapters.base_agent_adapter import BaseAgentAdapter
from crewai.agents.agent_builder.base_agent import BaseAgent
from crewai.hooks import HookAborted
from crewai.tools import BaseTool
from crewai.tools.tool_failure import ToolFailure

from signoff.integrations import calling, turns
from signoff.integrations.adapter import Adapter, Answer, Options
from signoff.integrations.crewai import hooks, kickoffs, tools
from signoff.integrations.crewai.kickoffs import History, Kickoff
from signoff.integrations.crewai.tools import GatedTool, Said, name_of
from signoff.integrations.host_sequence import Offered
from signoff.model import sequence_tool, states
from signoff.model.errors import SignoffError, invalid_tool
from signoff.runtime.io import BLOCKING, IO, run
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.task import Task

__all__ = ["Kickoff", "Paused", "SignoffCrew"]

T = TypeVar("T", bound=Crew | BaseAgent)
_NOT_RUN = states.UNSENT | states.NO_EFFECT - {"failed"}
_DONE_BEFORE = (
    "An earlier run of this job has already made this call, so it was not sent again. If it is wanted a second time, "
    "call it again. Its result was: "
)


class Paused(HookAborted):
    """Calls still wait for people after `wait`. Kick the crew off again to go on."""

    def __init__(self) -> None:
        super().__init__("A call waits for a decision.", "signoff")
        #: The `action_id`, `tool`, `summary` and `url` of each.
        self.calls: list[dict[str, Any]] = []


class SignoffCrew(Adapter):
    """Puts the tools of crews and agents behind the gate. `actor` and `task` may be functions of the `Kickoff`."""

    _carries_over = False

    def __init__(self, gate: Gate | Client, **options: Unpack[Options]) -> None:
        super().__init__(gate, **options)
        self._patience, self._wait = self._wait if "wait" in options else math.inf, 0
        hooks.add(self)

    def protect(self, crew: T) -> T:
        """Gate every tool of a crew or an agent, in place. It connects to their `mcps` and `apps` to list those."""
        if isinstance(crew, Crew):
            tasks, members = crew.tasks, [*crew.agents, crew.manager_agent, *(each.agent for each in crew.tasks)]
        elif isinstance(crew, BaseAgent):
            tasks, members = [], [crew]
        else:
            raise invalid_tool(f"Protect a Crew or an Agent, not {type(crew).__name__}. In a flow, protect each.")
        agents = {id(each): each for each in members if each}.values()
        for agent in agents:
            if (work := _unseen_work(agent)) and agent.role not in self._exempt:
                raise invalid_tool(f"The gate cannot see {work}. To allow that, list {agent.role!r} in `exempt`.")
        hooks.add(self, agents)
        for task in tasks:
            task.tools = self.tools(task.tools or ())
        for agent in agents:
            found = agent.get_platform_tools(agent.apps) if agent.apps else []
            found = self.tools([*found, *(agent.get_mcp_tools(agent.mcps) if agent.mcps else ())])
            agent.tools, agent.apps, agent.mcps = [*self.tools(agent.tools or ()), *found], None, None
            for task in (each for each in tasks if found and each.agent is agent):
                task.tools = [*task.tools, *found] if task.tools else [*agent.tools]
        return crew

    def tools(self, given: Iterable[BaseTool]) -> list[BaseTool]:
        """The same tools, gated. `protect` does this for those that a crew has by then."""
        return list(map(self._gated, given))

    def gate_tools(self) -> list[BaseTool]:
        """The gate's own tools, such as a server's, and `propose_sequence`, to give to an agent."""
        return [tools.of_the_gate(each, self) for each in super().gate_tools()]

    def _gated(self, tool: BaseTool) -> BaseTool:
        if not isinstance(tool, BaseTool):
            raise invalid_tool(f"{tool!r:.100} is not a CrewAI tool. Make one with crewai.tools.tool.")
        if not isinstance(tool, GatedTool):
            return tool if self._passes(tool) else tools.gated(tool, self)
        if tool._adapter is self:
            return tool
        if tool.inner:  # It is from a checkpoint, or another adapter.
            return tools.gated(tool.inner, self, tool.declared)
        return next((each for each in self.gate_tools() if each.name == tool.name), tool)

    def _passes(self, tool: BaseTool) -> bool:
        return tools.is_internal(tool) or name_of(tool) in self._exempt

    async def _ids_in(self, io: IO, paused: Any) -> list[str]:
        return await super()._ids_in(io, paused.calls if isinstance(paused, Paused) else paused)

    def _history(self, kickoff: Kickoff) -> tuple[Task, History]:
        try:
            task = run(self._task(BLOCKING, kickoff, None))
        except SignoffError as error:
            if error.code != "no_task":
                raise
            is_own = kickoff.flow is not None and not type(kickoff.flow).is_crewai_internal
            task = run(self._task(BLOCKING, kickoff, kickoff.flow.flow_id if is_own else kickoff.id))
        with kickoff._lock:
            if (named := (self, task.tenant, task.id)) not in kickoff._histories:
                kickoff._histories[named] = History(self._gate.actions(task=task))
            return task, kickoff._histories[named]

    def _use(self, tool: GatedTool, args: dict[str, Any]) -> Any:
        """It returns each failure, since CrewAI runs a tool that raises up to six times."""
        use, kickoff = hooks.use_of(tool), kickoffs.current()
        try:
            answer, is_repeat = run(self._answer(tool, args, kickoff, use))
        except Exception as error:
            if use is None:
                raise
            use.part.stop = HookAborted(f"Signoff has stopped the run: {error}", "signoff")
            use.part.stop.__cause__ = error
            return ToolFailure(message=use.part.stop.reason)
        if use:
            use.is_unused = is_repeat or answer.action is None or answer.action.state in _NOT_RUN
            use.is_overruled = is_repeat or not answer.is_plain
            with kickoff._lock:
                if answer.is_waiting and isinstance(stop := use.part.stop or Paused(), Paused):
                    use.part.stop = stop
                    stop.calls.append(answer.pause)
        if not answer.succeeded:
            own = answer.result if answer.is_plain else None
            return own if isinstance(own, ToolFailure) else ToolFailure(message=answer.message)
        if is_repeat and not tool.result_as_answer:
            return Said(_DONE_BEFORE + answer.text)
        return answer.result if answer.is_plain else Said(answer.message)

    async def _answer(
        self, tool: GatedTool, args: dict[str, Any], kickoff: Kickoff, use: hooks.Use | None
    ) -> tuple[Answer, bool]:
        """Also whether an earlier kickoff or attempt had finished the call."""
        io, plain = BLOCKING, tool._plain
        assert plain
        agent, crew, job = (use.context.agent, use.context.crew, use.context.task) if use else (None, None, None)
        attempt = kickoff._attempts.get(agent.id) if agent else None
        member = attempt.member(self._turns, plain.name, args) if attempt else None
        with turns.taking_part(member):
            task, history = self._history(kickoff)
            await self._hear(io, task, kickoff._heard)
            given = plain._read(tool._known(args))
            step = replace(self._described.step(io, task, plain.name, plain._declared), args=given)
            if sequence_tool.is_it(plain.name, plain.description):
                others = attempt.executor.original_tools if attempt else getattr(agent, "tools", ())
                step = replace(step, args=tools.with_objects(args))
                step = await self._as_sequence(io, step, {name_of(each): each for each in others}, _offer)
            keys = history.keys(f"{kickoffs.scope_of(crew, job)}{plain.name}:", step.args)
            invoke = partial(plain._invoke, io)
            while True:
                step = replace(step, key=(key := kickoff._take(keys)), member=member)
                if (answer := await self._call(io, step, invoke)).refusal != "key_conflict":
                    break
                kickoff._release({key})
            if use:
                kickoff._keep(key, use.part, agent)
            before, end = history.newest.get(key), time.monotonic() + self._patience
            is_alive = partial(kickoff._is_alive, attempt)
            while answer.action and answer.is_waiting and (left := end - time.monotonic()) > 0 and is_alive():
                if await calling.until_woken(io, [answer.action], min(left, 1)) and is_alive():
                    answer = await self._call(io, step, invoke)
        if answer.action:
            history.newest[key] = answer.action
        return answer, before is not None and before.state not in states.OPEN


def _unseen_work(agent: BaseAgent) -> str | None:
    if isinstance(agent, BaseAgentAdapter):  # It keeps the tools that it was made with, and runs no hooks.
        return f"the calls of a {type(agent).__name__}"
    configs = a2a if isinstance(a2a := getattr(agent, "a2a", None), list) else [a2a]
    return "what a remote A2A agent does" if any(hasattr(each, "endpoint") for each in configs) else None


def _offer(tool: BaseTool) -> Offered | None:
    """A step passes none of the program's hooks."""
    if not isinstance(tool, GatedTool) or tool._plain is None:
        return None
    return replace(tool._plain, run=tools.counted(tool), skips_checks=hooks.has_others())._offered(BLOCKING)
