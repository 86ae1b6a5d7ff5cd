"""ADK's tools as the gate sees them: their schemas, how a call ends, and the program's callbacks around it."""

import re
from collections.abc import Mapping
from typing import Any

from google.adk.agents import BaseAgent, LlmAgent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.agents.llm.task._finish_task_tool import FinishTaskTool
from google.adk.auth import AuthConfig
from google.adk.code_executors import BuiltInCodeExecutor
from google.adk.plugins import BasePlugin
from google.adk.tools._request_input_tool import request_input
from google.adk.tools.agent_tool import AgentTool, _SingleTurnAgentTool, _TaskAgentTool
from google.adk.tools.authenticated_function_tool import AuthenticatedFunctionTool
from google.adk.tools.base_authenticated_tool import BaseAuthenticatedTool
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.exit_loop_tool import exit_loop
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.get_user_choice_tool import get_user_choice_tool
from google.adk.tools.load_artifacts_tool import LoadArtifactsTool
from google.adk.tools.load_memory_tool import LoadMemoryTool
from google.adk.tools.set_model_response_tool import SetModelResponseTool
from google.adk.tools.tool_context import ToolContext
from google.adk.tools.transfer_to_agent_tool import TransferToAgentTool, transfer_to_agent
from google.adk.utils._callback_pipeline import _run_callbacks, _stop_on_non_none
from google.genai import types

from signoff.integrations import running
from signoff.integrations.host_sequence import as_text
from signoff.integrations.plain_tools import Tool, ToolError
from signoff.model.outcomes import NoEffect
from signoff.tools.runner import storable

_STEERING_FUNCTIONS = transfer_to_agent, exit_loop, get_user_choice_tool.func, request_input.func
_KNOWN_RUNS = [kind._run_async_impl for kind in (LlmAgent, SequentialAgent, ParallelAgent, LoopAgent)]
#: ADK makes an error result of these exceptions in an MCP or OpenAPI tool. No answer came.
_UNANSWERED = re.compile(
    r"MCP tool execution failed: |Unexpected error during MCP tool execution: |Tool .*Request timed out \(", re.DOTALL
)


class Unanswered(Exception):
    pass


class GateTool(BaseTool):
    """One of the gate's own tools, which the gate runs itself."""

    def __init__(self, tool: Tool) -> None:
        super().__init__(name=tool.name, description=tool.description)
        self._schema = tool.schema

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self._schema
        )

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> Any:
        return running.not_here()


class ForTheClient(BaseTool):
    """Stands for one of ADK's requests to the user, so that ADK pauses on it as on its own."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, description="", is_long_running=True)

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> None:
        return None


_STEERING = (
    *(TransferToAgentTool, _SingleTurnAgentTool, _TaskAgentTool, FinishTaskTool, SetModelResponseTool),
    *(LoadArtifactsTool, LoadMemoryTool, ForTheClient),
)


def only_steers(tool: BaseTool) -> bool:
    """Whether it does nothing outside the run, except through tool calls that come to the gate themselves."""
    if type(tool) is AgentTool:
        return tool.include_plugins and _acts_through_tools(tool.agent)
    return type(tool) in _STEERING or (isinstance(tool, FunctionTool) and tool.func in _STEERING_FUNCTIONS)


def _acts_through_tools(agent: BaseAgent) -> bool:
    is_known = type(agent)._run_async_impl in _KNOWN_RUNS
    return is_known and not getattr(agent, "code_executor", None) and all(map(_acts_through_tools, agent.sub_agents))


def unseen_work(agent: BaseAgent) -> str | None:
    """What a model can do through this agent with no tool call, other than in its provider's sandbox."""
    if (executor := getattr(agent, "code_executor", None)) and not isinstance(executor, BuiltInCodeExecutor):
        return "the code that its code_executor runs"
    for kind in type(agent).__mro__:
        is_other = vars(kind).get("_run_async_impl") not in (None, BaseAgent._run_async_impl, *_KNOWN_RUNS)
        if is_other and kind.__module__.startswith("google.adk."):
            return f"the tools of a {kind.__name__}"
    return None


def _schema_of(tool: BaseTool) -> Mapping[str, Any]:
    if (declared := tool._get_declaration()) is None:
        return {}
    if declared.parameters:
        return declared.parameters.json_schema.model_dump(mode="json", by_alias=True, exclude_none=True)
    return declared.parameters_json_schema or {"type": "object", "properties": {}}


def for_gate(tool: BaseTool, run: Any, *, can_be_step: bool = True) -> Tool:
    def validate(args: dict[str, Any]) -> dict[str, Any]:
        return tool._preprocess_args_with_validation(args)[0] if isinstance(tool, FunctionTool) else args

    return Tool(tool.name, run, _schema_of(tool), tool.description or "", validate=validate, can_be_step=can_be_step)


def asks_user(context: ToolContext) -> bool:
    actions = context.actions
    return bool(actions.requested_tool_confirmations or actions.requested_auth_configs)


def signs_in(tool: BaseTool) -> Any:
    """What gets the credential of a tool that has an `auth_config`."""
    return tool._credentials_manager if isinstance(tool, BaseAuthenticatedTool | AuthenticatedFunctionTool) else None


async def ask_to_sign_in(tool: BaseTool, earlier: AuthConfig | None, context: ToolContext) -> bool:
    """Ask if the tool would. `earlier` is what it asked for before: ADK keeps that answer only for one run."""
    if manager := signs_in(tool):
        if not await manager.get_auth_credential(context):
            await manager.request_credential(context)
    elif earlier and not context.get_auth_response(earlier):
        context.request_credential(earlier)
    return asks_user(context)


def checked(tool: BaseTool, context: ToolContext, value: Any) -> Any:
    """Returns the value if the tool has succeeded. ADK's tools give their errors as results."""
    if asks_user(context):
        # ADK's own classes ask before they act. What a function has done by then is not known.
        if context.actions.requested_auth_configs and type(tool) is not FunctionTool and _is_adks(tool):
            raise NoEffect("It needs the user to sign in first.")
        raise ToolError("It stopped to ask the user, and is called again with the answer.", value)
    if not isinstance(value, dict):
        return value
    if _is_adks(tool) and not isinstance(tool, FunctionTool) and _UNANSWERED.match(str(value.get("error"))):
        raise Unanswered(value["error"])
    if str(value.get("error")).startswith(f"Invoking `{tool.name}()` failed"):
        raise NoEffect(value["error"])
    if value.get("isError") is True:
        texts = (each.get("text", "") for each in value.get("content") or () if isinstance(each, dict))
        raise ToolError("\n".join(texts), value)
    if value.get("error") or str(value.get("status")).lower() == "error":
        raise ToolError(as_text(storable(value)), value)
    return value


def _is_adks(tool: BaseTool) -> bool:
    return type(tool).__module__.startswith("google.adk.") and not tool.is_long_running


async def before(
    plugins: list[BasePlugin], agent: Any, tool: BaseTool, args: dict[str, Any], context: ToolContext
) -> Any:
    """ADK skips these callbacks for a call that a plugin answers. They may change `args`, or give a result."""
    for plugin in plugins:
        if (given := await plugin.before_tool_callback(tool=tool, tool_args=args, tool_context=context)) is not None:
            return given
    own = getattr(agent, "canonical_before_tool_callbacks", [])
    return await _run_callbacks(own, _stop_on_non_none, tool=tool, args=args, tool_context=context)


async def after(agent: Any, tool: BaseTool, args: dict[str, Any], context: ToolContext, value: Any) -> Any:
    """For a step of a sequence, of which ADK does not know."""
    manager = context._invocation_context.plugin_manager
    given = await manager.run_after_tool_callback(tool=tool, tool_args=args, tool_context=context, result=value)
    if given is None:
        own = getattr(agent, "canonical_after_tool_callbacks", [])
        given = await _run_callbacks(
            own, _stop_on_non_none, tool=tool, args=args, tool_context=context, tool_response=value
        )
    return value if given is None else given
