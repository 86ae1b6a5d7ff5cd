"""A tool declared by an annotated function."""

import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any

from signoff.model.errors import did_you_mean, invalid_tool
from signoff.model.outcomes import Execution
from signoff.tools.arguments import FunctionValidator, open_parameters, underlying, wants_execution
from signoff.tools.tool import Hook, Options, Tool, declare


class FunctionTool(Tool):
    """The function and its hooks name the arguments that they want, and may take an `Execution`."""

    def __init__(
        self, fn: Callable[..., Any], name: str | None, effects: Iterable[str] | str, options: Options
    ) -> None:
        described: Options = {"description": inspect.getdoc(underlying(fn))}
        name = name or getattr(fn, "__name__", None) or getattr(underlying(fn), "__name__", type(fn).__name__)
        self._declare(declare(name, FunctionValidator(fn), effects, described | options), fn, options)

    def _hook(self, fn: Callable[..., Any]) -> Hook:
        return keyword_hook(fn, self.name, self.schema.get("properties", {}))


def keyword_hook(fn: Callable[..., Any], tool: str, known: Collection[str]) -> Hook:
    """`fn` gets those of the `known` arguments that it names, and the `Execution` if it asks for it."""
    wanted, injected, takes_all = [], [], False
    for name, parameter in open_parameters(fn).items():
        if parameter.kind is parameter.VAR_KEYWORD:
            takes_all = True
        elif name in known:
            wanted.append(name)
        elif name == "run" or wants_execution(parameter.annotation) or "Execution" in str(parameter.annotation):
            injected.append(name)
        elif parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
            raise invalid_tool(
                f"A hook of {tool} takes `{name}`, which is not one of the tool's arguments "
                f"({', '.join(known) or 'it has none'}).{did_you_mean(name, known)}"
            )

    def call(args: dict[str, Any], run: Execution) -> Any:
        chosen = args if takes_all else {name: args[name] for name in wanted if name in args}
        return fn(**chosen, **dict.fromkeys(injected, run))

    return Hook(fn, call)
