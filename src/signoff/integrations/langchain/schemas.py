"""The arguments that a LangChain tool takes. `tool_call_schema` has only a part of that."""

import copy
from typing import Any

import pydantic
from langchain_core.tools import BaseTool, Tool

from signoff.integrations import typed_arguments
from signoff.model.hosting import Declaration

#: The model is told to name the one input `__arg1`, and the tool takes it under any name.
_ONE_INPUT = {
    "type": "object",
    "properties": {"__arg1": {"type": "string"}},
    "additionalProperties": True,
    "minProperties": 1,
    "maxProperties": 1,
}


def declared(tool: BaseTool, args: dict[str, Any]) -> tuple[Declaration, dict[str, Any]]:
    """With `args` as the tool will read them."""
    if isinstance(tool, Tool) and not tool.args_schema:
        return Declaration(_ONE_INPUT, tool.description), args
    shown: Any = tool.tool_call_schema
    if isinstance(shown, dict):
        return Declaration(shown, tool.description), args
    if not hasattr(shown, "model_validate"):  # Pydantic 1.
        args = typed_arguments.coerced(
            args, lambda given: shown.parse_obj(given).dict(exclude_unset=True, by_alias=True)
        )
        return Declaration(shown.schema(), tool.description), args
    schema, own = shown.model_json_schema(), tool.args_schema
    if isinstance(own, type) and issubclass(own, pydantic.BaseModel):
        schema = _widened(schema, own)
        shown = own if own.model_fields.keys() == shown.model_fields.keys() else shown  # Or some are injected.
    return Declaration(schema, tool.description), typed_arguments.coerced(args, shown.model_validate)


def _widened(schema: dict[str, Any], own: type[pydantic.BaseModel]) -> dict[str, Any]:
    """With the aliases and the extra arguments that the tool's own model accepts."""
    listed = schema.get("properties", {})
    aliases = {name: field.validation_alias for name, field in own.model_fields.items() if name in listed}
    for name, alias in aliases.items():
        if isinstance(alias, str) and alias not in listed:
            schema = copy.deepcopy(schema)
            schema["properties"][alias] = {key: each for key, each in listed[name].items() if key != "default"}
            # With both names, a rule could read one value while the tool takes the other.
            schema.setdefault("dependentSchemas", {})[alias] = {"not": {"required": [name]}}
            schema["required"] = [each for each in schema.get("required", ()) if each != name]
    return schema | {"additionalProperties": True} if own.model_config.get("extra") == "allow" else schema
