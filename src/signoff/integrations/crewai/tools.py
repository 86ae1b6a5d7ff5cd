"""CrewAI's tools, wrapped. Its hooks cannot be the gate: it ignores their errors, and retries a tool behind them."""

import copy
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from crewai.mcp import MCPClient
from crewai.mcp.transports.http import HTTPTransport
from crewai.tools import BaseTool
from crewai.tools.base_tool import _never_cache_function
from crewai.tools.mcp_native_tool import MCPNativeTool
from crewai.tools.mcp_tool_wrapper import MCP_TOOL_EXECUTION_TIMEOUT, MCPToolWrapper
from crewai.tools.structured_tool import CrewStructuredTool, strip_composite_description_prefix
from crewai.tools.tool_failure import ToolFailure, ToolFailureReason
from crewai.utilities.string_utils import sanitize_tool_name
from pydantic import BaseModel, PrivateAttr

from signoff.integrations.plain_tools import Tool, ToolError
from signoff.model import sequence_tool
from signoff.model.outcomes import NoEffect

#: CrewAI's own tools for delegation, input files, memory and skills. They change nothing outside the crew.
_INTERNAL = ("crewai.tools.agent_tools.", "crewai.tools.memory_tools", "crewai.skills.")


def is_internal(tool: object) -> bool:
    return type(tool).__module__.startswith(_INTERNAL)


def name_of(tool: BaseTool | CrewStructuredTool) -> str:
    """As the model sees it. Nothing is left of a name in another script, so that one stays."""
    return sanitize_tool_name(tool.name) or tool.name


class _AsWritten(CrewStructuredTool):
    def _parse_args(self, raw_args: str | dict[str, Any]) -> dict[str, Any]:
        return raw_args if isinstance(raw_args, dict) else super()._parse_args(raw_args)


class GatedTool(BaseTool):
    """It has the settings of the tool inside, and gives the gate the arguments as the model wrote them."""

    #: None for one of the gate's own.
    inner: BaseTool | None = None
    #: As it was first declared. A checkpoint restores `args_schema` only roughly, which would cancel the plans.
    declared: dict[str, Any] | None = None
    #: A checkpoint stores no private attribute, so a restored tool has none of these, and does not run.
    _adapter: Any = PrivateAttr(None)
    _plain: Tool | None = PrivateAttr(None)

    def _validate_kwargs(self, kwargs: dict[str, Any]) -> dict[str, Any]:
        return kwargs

    def _run(self, /, *values: Any, **args: Any) -> Any:
        if self._adapter is None:
            raise NoEffect(f"{self.name} comes from a checkpoint. Give the restored crew to `protect` again.")
        return self._adapter._use(self, dict(zip(self.args_schema.model_fields, values, strict=False)) | args)

    def _known(self, args: dict[str, Any]) -> dict[str, Any]:
        """Without the arguments that CrewAI drops before the tool sees them."""
        fields, declared = self.args_schema.model_fields, (self.declared or {}).get("properties", ())
        if not fields or self.args_schema.model_config.get("extra") in ("allow", "forbid"):
            return args
        return {name: args[name] for name in args if name in fields or name in declared}

    def to_structured_tool(self) -> CrewStructuredTool:
        structured = _AsWritten(**dict(super().to_structured_tool()))
        structured._original_tool = self
        return structured

    def format_output_for_agent(self, raw_result: Any) -> str:
        if self.inner is None or isinstance(raw_result, Said):
            return str(raw_result)
        return self.inner.format_output_for_agent(raw_result)


class Said(str):
    """The gate's words in place of a result, which the tool's own formatter must not be given."""


def gated(tool: BaseTool, adapter: Any, schema: dict[str, Any] | None = None) -> GatedTool:
    schema = schema or tool.args_schema.model_json_schema()
    settings = {name: getattr(tool, name) for name in BaseTool.model_fields}
    if not adapter._described.only_reads(name_of(tool)):  # Or the next user's call would get this one's receipt.
        settings["cache_function"] = _never_cache_function
    wrapper, runs = GatedTool(**settings, inner=tool, declared=schema), _sending_once(tool)

    def validate(args: dict[str, Any]) -> Any:
        return tool.args_schema.model_validate(args) if tool.args_schema.model_fields else args

    def run(args: dict[str, Any]) -> Any:
        try:
            validate(copy.deepcopy(args))
        except ValueError as error:
            raise NoEffect(f"The tool refuses these arguments: {error}") from None
        runs.reset_usage_count()  # The wrapper counts.
        result = runs.run(**args)
        if not isinstance(result, ToolFailure):
            return result
        if result.reason == ToolFailureReason.EXCEPTION:  # The tool has caught it, and may not have finished.
            raise RuntimeError(result.as_agent_message())
        raise ToolError(result.as_agent_message(), result)

    description = strip_composite_description_prefix(tool.description)
    wrapper._adapter, wrapper._plain = adapter, Tool(name_of(tool), run, schema, description, validate=validate)
    return wrapper


class _McpTool(MCPNativeTool):
    def _run(self, **args: Any) -> Any:
        """CrewAI's own makes the call again after a `RuntimeError`, if an event loop is running."""
        return self._run_async(**args)


def _sending_once(tool: BaseTool) -> BaseTool:
    """CrewAI sends an MCP call three times if no answer comes. For a server given by URL, it also drops `isError`."""
    if not isinstance(tool, MCPNativeTool | MCPToolWrapper):
        return tool

    def connect() -> MCPClient:
        if isinstance(tool, MCPToolWrapper):
            transport = HTTPTransport(tool.mcp_server_params["url"])
            return MCPClient(transport, execution_timeout=MCP_TOOL_EXECUTION_TIMEOUT, max_retries=1)
        client: MCPClient = tool._client_factory()
        client.max_retries = 1
        return client

    make: type[MCPNativeTool] = _McpTool
    return make(connect, tool.original_tool_name, {"args_schema": tool.args_schema}, tool.server_name)


def of_the_gate(tool: Tool, adapter: object) -> GatedTool:
    shown = copy.deepcopy(dict(tool.schema))
    if sequence_tool.is_it(tool.name, tool.description):  # CrewAI tells the model that a free object must be empty.
        step = shown["properties"]["steps"]["items"]["properties"]
        step["args"] = {"type": "string", "description": "Its arguments, as a JSON object."}

    class Arguments(BaseModel):
        @classmethod
        def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:
            return copy.deepcopy(shown)

    wrapper = GatedTool(
        name=tool.name, description=tool.description, args_schema=Arguments, cache_function=_never_cache_function
    )
    wrapper._adapter, wrapper._plain = adapter, tool
    return wrapper


def with_objects(args: dict[str, Any]) -> dict[str, Any]:
    """A sequence whose steps have their arguments as objects. The gate denies any other, and says why."""
    args = copy.deepcopy(args)
    for step in steps if isinstance(steps := args.get("steps"), list) else ():
        with suppress(KeyError, TypeError, ValueError):
            step["args"] = json.loads(step["args"])
    return args


def counted(tool: GatedTool) -> Callable[[dict[str, Any]], Any]:
    """Runs the tool as a step of a sequence, within its `max_usage_count`."""

    def run(args: dict[str, Any]) -> Any:
        assert tool._plain
        if spent := tool._claim_usage():
            raise NoEffect(spent.message)
        return tool._plain.run(args)

    return run
