"""The arguments that a function tool takes. Its strict schema demands more of the model than the SDK enforces."""

from contextlib import suppress
from functools import partial
from typing import Any

from agents import FunctionTool
from agents.function_schema import function_schema

from signoff.integrations import typed_arguments
from signoff.model import floats
from signoff.model.calls import RawArgs


class Arguments:
    def __init__(self, tool: FunctionTool) -> None:
        self.schema: dict[str, Any] = tool.params_json_schema
        self._model = None
        with suppress(Exception):  # It has no plain function, so only its schema is known.
            function: Any = tool.__wrapped__
            made = partial(function_schema, function, name_override=tool.name)
            if made(strict_json_schema=tool.strict_json_schema).params_json_schema == self.schema:  # Or it was changed.
                own = made(strict_json_schema=False)
                self.schema, self._model = own.params_json_schema, own.params_pydantic_model

    def read(self, args: RawArgs) -> RawArgs:
        """As the SDK will read them. To it, every fraction is a float."""
        if (model := self._model) is None:
            return args
        return typed_arguments.read(args, lambda given: model.model_validate(floats.bare(given)))
