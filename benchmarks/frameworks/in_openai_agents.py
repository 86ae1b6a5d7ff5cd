import asyncio

import agents
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from benchmarks.frameworks import Run
from signoff.integrations.openai_agents import SignoffRunner


class Agent:
    def __init__(self, folder, tools, script, gate=None, **options):
        self._state, self._script, self._told = folder / "state.json", script, []
        self.signoff = gate and SignoffRunner(gate, **options)
        if tools is None:
            self._tools = self.signoff.gate_tools()
        else:
            own = [agents.function_tool(each, needs_approval=not gate, strict_mode=False) for each in tools]
            self._tools = self.signoff.tools(own) if gate else own

    def _reply(self, call):
        self._told = [str(each["output"]) for each in call.input if each.get("type") == "function_call_output"]
        left = len(self._told)
        for calls in self._script:
            if left == 0:
                return [function_call(name, args, call_id=id) for name, args, id in calls]
            left -= len(calls)
        return [assistant_message("Done")]

    def _agent(self):
        return agents.Agent("support", tools=self._tools, model=ScriptedModel([ModelStep.respond(self._reply)] * 9))

    def _keep(self, result):
        if result.interruptions:
            self._state.write_text(result.to_state().to_string())
        return Run(result if result.interruptions else None, self._told)

    def start(self):
        agent = self._agent()
        running = self.signoff.run(agent, "Go", task="ticket-1") if self.signoff else agents.Runner.run(agent, "Go")
        return self._keep(asyncio.run(running))

    def resume(self):
        async def resume():
            state = await agents.RunState.from_string(agent := self._agent(), self._state.read_text())
            if self.signoff:
                return await self.signoff.run(agent, state)
            for item in state.get_interruptions():
                state.approve(item)
            return await agents.Runner.run(agent, state)

        return self._keep(asyncio.run(resume()))

    def tamper(self, old, new):
        self._state.write_text(self._state.read_text().replace(old, new))
