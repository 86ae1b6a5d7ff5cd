import asyncio

import pydantic_ai
from pydantic import TypeAdapter
from pydantic_ai import DeferredToolRequests, messages
from pydantic_ai.models.function import FunctionModel

from benchmarks.frameworks import Run
from signoff.integrations.pydantic_ai import SignoffCapability

STATE = TypeAdapter(tuple[list[messages.ModelMessage], DeferredToolRequests])


class Agent:
    def __init__(self, folder, tools, script, gate=None, **options):
        self._state, self._script = folder / "state.json", script
        self.signoff = gate and SignoffCapability(gate, **options)
        own = [pydantic_ai.Tool(each, requires_approval=not gate) for each in tools or ()]
        self._agent = pydantic_ai.Agent(
            FunctionModel(self._reply),
            tools=self.signoff.gate_tools() if tools is None else own,
            output_type=[str, DeferredToolRequests],
            capabilities=[self.signoff] if gate else [],
        )

    def _reply(self, history, _):
        calls = [*self._script, []][sum(isinstance(each, messages.ModelResponse) for each in history)]
        parts = [messages.ToolCallPart(*call) for call in calls]
        return messages.ModelResponse(parts or [messages.TextPart("Done")])

    def _run(self, *prompt, **options):
        result = asyncio.run(self._agent.run(*prompt, **options))
        parts = [part for message in result.all_messages() for part in message.parts]
        told = [str(part.content) for part in parts if part.part_kind in ("tool-return", "retry-prompt")]
        if not isinstance(result.output, DeferredToolRequests):
            return Run(None, told)
        self._state.write_bytes(STATE.dump_json((result.all_messages(), result.output)))
        return Run(result.output, told)

    def start(self):
        return self._run("Go", conversation_id="ticket-1")

    def resume(self):
        history, paused = STATE.validate_json(self._state.read_bytes())
        results = self.signoff.resume(paused) if self.signoff else paused.build_results(approve_all=True)
        return self._run(message_history=history, deferred_tool_results=results)

    def tamper(self, old, new):
        self._state.write_text(self._state.read_text().replace(old, new))
