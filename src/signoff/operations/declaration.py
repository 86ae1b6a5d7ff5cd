"""How an operation is declared: as a typed method with a docstring and no body.

The method of `Gate` and `Client`, the route, the request's body and the OpenAPI entry all come from that.
The first parameter fills the path. The others are the body, or the query of a GET, except for these:

- `by`, `tenant` and `channel` become the `Caller`. Over HTTP the token gives them.
- `task`, in a task's step, is the task. Over HTTP it is the path with `actor` and `goal`, or else `task_id`.
- `request_id` is the `Idempotency-Key` header.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Protocol, TypeVar, cast, get_args, get_origin, get_type_hints

from signoff.runtime.io import BLOCKING, IO, run

F = TypeVar("F", bound=Callable[..., Any])

#: The kinds of token that may perform an operation. Roles are checked by its use case.
ANYONE, AGENT, PERSON = ("agent", "app", "person"), ("agent",), ("person",)
PERSON_OR_APP, AGENT_OR_PERSON = ("app", "person"), ("agent", "person")

DECLARED: list[Operation] = []


@dataclass(eq=False)
class Operation:
    stub: Callable[..., Any]
    tag: str
    #: Its `operationId` in the OpenAPI document.
    name: str
    method: str
    path: str
    who: tuple[str, ...]
    #: Whether sending it twice has the effect, and gets the answer, of sending it once.
    resend: bool
    #: Members that a request must give, although the Python parameter has a default.
    required: tuple[str, ...] = ()
    #: Whether it approves a plan. An app relays that only where the user's own yes counts.
    says_yes: bool = False
    use_case: Callable[..., Any] | None = None
    #: For a list: the text by which the use case's rows are sorted into pages.
    cursor: Callable[[Any], str] | None = None

    @cached_property
    def signature(self) -> inspect.Signature:
        """Without `self` and `io`, and with its annotations evaluated."""
        whole, hints = inspect.signature(self.stub), get_type_hints(self.stub, include_extras=True)
        own = [p.replace(annotation=hints[name]) for name, p in whole.parameters.items() if name not in ("self", "io")]
        return whole.replace(parameters=own, return_annotation=hints["return"])

    @cached_property
    def is_step(self) -> bool:
        """A task's steps are coroutines, so that `Task` can offer each both blocking and async."""
        return inspect.iscoroutinefunction(self.stub)

    @cached_property
    def use_case_is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.use_case)

    @property
    def is_relayed(self) -> bool:
        """Whether an app may do it for a signed-in user, whom the request names in `actor`."""
        return self.who == PERSON_OR_APP and not self.is_step

    @cached_property
    def summary(self) -> str:
        return (self.stub.__doc__ or "").partition("\n")[0].removesuffix(".")

    @cached_property
    def subject(self) -> tuple[str, str] | None:
        """What the path names, and the parameter that gives it: `("action", "id")`."""
        if not (found := re.search(r"\{(\w+)\}", self.path)):
            return None
        return found[1], next(name for name in self.signature.parameters if (name == "task") == (found[1] == "task"))

    @cached_property
    def members(self) -> dict[str, inspect.Parameter]:
        """The parameters that travel under their own names, in the body or the query."""
        apart = {"by", "tenant", "channel", "request_id", self.subject and self.subject[1], self.is_step and "task"}
        return {name: each for name, each in self.signature.parameters.items() if name not in apart}

    @cached_property
    def gives(self) -> tuple[Any, Any]:
        """The class of its result, with `list` or `tuple` if it gives several."""
        result = self.signature.return_annotation
        return (get_args(result)[0], many) if (many := get_origin(result)) in (list, tuple) else (result, None)

    @cached_property
    def _binding(self) -> tuple[list[str], dict[str, Any], set[str]]:
        """The names that may be given by position, the defaults, and all names."""
        every = self.signature.parameters.values()
        by_position = [each.name for each in every if each.kind is each.POSITIONAL_OR_KEYWORD]
        defaults = {each.name: each.default for each in every if each.default is not each.empty}
        return by_position, defaults, set(self.signature.parameters)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """`Signature.bind` is slow, so it only says what is wrong with a call."""
        by_position, defaults, names = self._binding
        given = dict(zip(by_position, args, strict=False), **kwargs)
        arguments = defaults | given
        if len(given) != len(args) + len(kwargs) or arguments.keys() != names:
            self.signature.bind(*args, **kwargs)
        return arguments


class Performer(Protocol):
    async def perform(self, io: IO, operation: Operation, arguments: dict[str, Any]) -> Any: ...


class Topic:
    """A group of operations, and where they are performed: in this process, or by a server."""

    def __init__(self, backend: Performer) -> None:
        self._backend = backend


@dataclass(frozen=True)
class Declarer:
    """The decorator for the operations under one heading of the OpenAPI document."""

    tag: str

    def __call__(
        self, address: str, who: tuple[str, ...], *, resend: bool, name: str = "", **more: Any
    ) -> Callable[[F], F]:
        """`address` is "METHOD /path". `more` sets other fields of the `Operation`."""

        def declare(stub: F) -> F:
            method, path = address.split()
            operation = Operation(stub, self.tag, name or stub.__name__.lstrip("_"), method, path, who, resend, **more)
            DECLARED.append(operation)

            def blocking(self: Topic, /, *args: Any, **kwargs: Any) -> Any:
                return run(self._backend.perform(BLOCKING, operation, operation.bind(args, kwargs)))

            async def step(self: Performer, io: IO, /, *args: Any, **kwargs: Any) -> Any:
                return await self.perform(io, operation, operation.bind(args, kwargs))

            performing: Any = step if operation.is_step else blocking
            wraps(stub)(performing).operation = operation  # type: ignore[attr-defined]
            return cast("F", performing)

        return declare


def serves(declared: Any, *, cursor: Callable[[Any], str] | None = None) -> Callable[[F], F]:
    """Register a use case: `(core, caller, **arguments)`, or `(core, io, caller, **arguments)` for a coroutine."""

    def register(use_case: F) -> F:
        declared.operation.use_case, declared.operation.cursor = use_case, cursor
        return use_case

    return register
