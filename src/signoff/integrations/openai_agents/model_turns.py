"""The model's turn that a call in the OpenAI Agents SDK belongs to.

`needs_approval` is told only of its own call. But before the SDK starts any call of a response, it records them all
in the run's context, in order, each with a digest of its tool's name.
"""

from typing import Any

from agents import FunctionTool, RunContextWrapper
from agents._tool_identity import get_function_tool_lookup_key_for_tool
from agents._tool_invocation import tool_invocation_approval_scope

from signoff.integrations.turns import Member, Turns
from signoff.runtime.recent import Recent


class OpenAITurns:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._gated: set[str] = set()
        #: By run and call: the gated calls of its turn. The SDK's record no longer says that once some have ended.
        self._calls: Recent[tuple[str, str], list[str]] = Recent(16_384)

    def add(self, tool: FunctionTool) -> None:
        key = get_function_tool_lookup_key_for_tool(tool)
        if scope := tool_invocation_approval_scope({"type": "function_call"}, tool_lookup_key=key):
            self._gated.add(scope[1])

    def member(self, context: RunContextWrapper[Any], run: str, call_id: str) -> Member | None:
        if (ids := self._calls.get((run, call_id))) is None:
            records = context._tool_invocations.items()
            ids = [id for id, each in records if not each.completed and each.approval_scope in self._gated]
            for id in ids if len(ids) > 1 else ():
                self._calls.put((run, id), ids)
        if call_id not in ids:
            return None
        place = ids.index(call_id)
        return self._turns.member(run, ids, place, range(place))
