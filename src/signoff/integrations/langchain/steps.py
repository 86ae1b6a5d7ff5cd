"""A sequence in LangChain: which tools its model was given, and what its steps write to the graph's state."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, ToolMessage, convert_to_messages
from langchain_core.tools import BaseTool
from langgraph._internal._constants import CONF, CONFIG_KEY_READ
from langgraph.channels import BinaryOperatorAggregate, Topic
from langgraph.errors import ParentCommand
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from signoff.integrations import host
from signoff.integrations.host_sequence import as_text
from signoff.integrations.langchain import messages as langchain_messages
from signoff.model import sequence_tool
from signoff.views.action import Action

#: The member of a reply's `response_metadata` that names the tools which the model had.
_GIVEN = "signoff_tools"


def with_given(response: ModelResponse[Any], request: ModelRequest[Any]) -> ModelResponse[Any]:
    """Other middleware may hide some of the agent's tools. The note is stored with the message, for any process."""
    for reply in response.result:
        if isinstance(reply, AIMessage) and any(call["name"] == sequence_tool.NAME for call in reply.tool_calls):
            reply.response_metadata[_GIVEN] = [each.name for each in request.tools if isinstance(each, BaseTool)]
    return response


def given(request: ToolCallRequest) -> dict[str, BaseTool]:
    replies = (each for each in reversed(langchain_messages.of_state(request.state)) if isinstance(each, AIMessage))
    names = next((each.response_metadata.get(_GIVEN) for each in replies), None)
    return {each.name: each for each in request.runtime.tools if names is None or each.name in names}


def _parts(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_reply(message: Any) -> bool:
    return isinstance(message, ToolMessage) or (isinstance(message, Mapping) and "tool_call_id" in message)


def _writes(command: Command[Any]) -> dict[str | None, Any]:
    """Under None, the update of a state that is a list of messages."""
    return dict(command.update) if isinstance(command.update, Mapping) else {None: command.update or []}


def _replies(value: Any) -> Iterator[Any]:
    for part in _parts(value):
        written = _writes(part).values() if isinstance(part, Command) else [part]
        yield from (each for entry in written for each in _parts(entry) if _is_reply(each))


def text(result: Any) -> str:
    """What the model would have read of a step's stored result."""
    replies = convert_to_messages(_replies(langchain_messages.restored(result, tool_call_id="")))
    return "\n".join(as_text(each.content) for each in replies)


def _commands(step: Action, values: Mapping[str | None, Any]) -> list[Command[Any]]:
    value = values.get(step.id) or langchain_messages.restored(step.result, tool_call_id="")
    return [
        part
        for part in _parts(value.args[0] if isinstance(value, ParentCommand) else value)
        if isinstance(part, Command)
    ]


def with_commands(request: ToolCallRequest, reply: Any, action: Action | None, values: Mapping[str | None, Any]) -> Any:
    """A sequence's one reply comes after the commands that its steps returned."""
    done = [step for step in (action.steps if action else ()) if step.state == "succeeded" and host.is_hosted(step)]
    commands = [command for step in done for command in _commands(step, values)]
    if not commands:
        return reply
    channels = request.runtime.config[CONF][CONFIG_KEY_READ].args[1]
    taken: set[str | None] = set()
    kept: list[Any] = [reply]
    for command in reversed(commands):
        writes = {}
        for key, value in _writes(command).items():
            if any(map(_is_reply, _parts(value))):
                others = [each for each in _parts(value) if not _is_reply(each)]
                writes[key] = [*others, reply] if command.graph else others
            # A key with no reducer takes one value at a time, which is the last step's.
            elif command.graph or key not in taken or isinstance(channels.get(key), BinaryOperatorAggregate | Topic):
                writes[key] = value
        taken |= set() if command.graph else writes.keys()
        kept.insert(0, replace(command, update=writes.get(None, writes)))
    return kept
