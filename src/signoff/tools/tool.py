"""A tool is a frozen description (`Spec`) and its code (`Hooks`). `Tool` is how users declare both."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypedDict, TypeVar, Unpack, overload

from signoff.model import bounds, canonical, masking, times
from signoff.model import effects as effect_labels
from signoff.model.errors import did_you_mean, invalid_tool
from signoff.model.findings import Reader, check_reader
from signoff.model.hosting import HostRun, Reading
from signoff.model.outcomes import Execution
from signoff.tools.arguments import SchemaValidator, Validator

F = TypeVar("F", bound=Callable[..., Any])

UNDO_SUFFIX = ".undo"


class Options(TypedDict, total=False):
    """What `gate.tool` and `Tool` take beside `effects`. docs/reference/tools.md describes each."""

    description: str | None
    version: str | int | None
    timeout: times.Duration | None
    dedupes_for: times.Duration | None
    effect_key: Callable[..., object] | str | None
    requires_role: str | None
    no_effect: Iterable[type[Exception]] | type[Exception]
    batch: Literal["atomic", "items"] | None
    ask_if_missing: bool
    reader: Reader | None


class Hook:
    """A user's function, and how to pass it a call's arguments and its `Execution`."""

    def __init__(self, fn: Callable[..., Any], bind: Callable[[dict[str, Any], Execution], Any]) -> None:
        _refuse_generator(fn)
        self._bind = bind
        self.is_async = _is_async(fn, unwrap=False)
        #: A plain decorator over an async function may pass the coroutine on, or run it to its end.
        self.wraps_async = _is_async(fn, unwrap=True)
        #: Whether it returned something to await when it last ran in this process.
        self.gave_awaitable: bool | None = None

    def bind(self, args: dict[str, Any], run: Execution) -> Any:
        value = self._bind(args, run)
        self.gave_awaitable = inspect.isawaitable(value)
        return value


def _refuse_generator(fn: Callable[..., Any]) -> None:
    if inspect.isgeneratorfunction(fn) or inspect.isasyncgenfunction(fn):
        raise invalid_tool("A generator does nothing when it is called. Return a list.")


def _is_async(fn: Any, *, unwrap: bool) -> bool:
    if inspect.iscoroutinefunction(fn):
        return True
    if isinstance(fn, partial):
        return _is_async(fn.func, unwrap=unwrap)
    if unwrap and hasattr(fn, "__wrapped__") and _is_async(fn.__wrapped__, unwrap=True):
        return True
    return not inspect.isroutine(fn) and _is_async(type(fn).__call__, unwrap=unwrap)


@dataclass(frozen=True)
class Spec:
    """What a tool is declared to be. A plan stores the version and the schema's digest."""

    name: str
    description: str
    version: str
    effects: frozenset[str]
    schema: dict[str, Any]
    #: As declared, which is the order of the fields in a form.
    schema_text: str
    schema_digest: str
    validator: Validator
    has_secrets: bool
    timeout: float | None
    dedupes_for: float | None
    requires_role: str | None
    ask_if_missing: bool
    batch: Literal["atomic", "items"] | None
    #: For a tool that another process runs: its `Declaration`, as it is stored with each action.
    hosted: str | None = None
    #: For a tool with a reader: the effects that every call has, beside those that the reader finds.
    always: frozenset[str] = frozenset()
    #: Whether `always` takes the place of the effects that the reader finds, except in the worst calls.
    overrules: bool = False

    @property
    def is_read(self) -> bool:
        return self.effects == {"read"}


@dataclass
class Hooks:
    """A tool's code. Decorators add to it after the tool is declared."""

    handler: Hook
    #: The card's title for a call that has no preview.
    summary: Callable[[dict[str, Any]], str]
    no_effect: tuple[type[Exception], ...] = ()
    effect_key: Hook | None = None
    preview: Hook | None = None
    reader: Reader | None = None
    reconciler: Hook | None = None
    classifier: Callable[[Any], Any] | None = None
    undo: Tool | None = None
    #: For a compensation: the tool that it undoes.
    undoes: Tool | None = None
    #: For a hosted tool: the reading that its preview needs for these arguments, if the host has not brought it.
    unread: Callable[[dict[str, Any]], Reading | None] | None = None
    #: For a hosted tool: its host's offer to run it now.
    host: HostRun | None = None


def declare(name: str, validator: Validator, effects: Iterable[str] | str, options: Options) -> Spec:
    known = Options.__annotations__
    for option in options.keys() - known.keys():
        raise invalid_tool(f"A tool has no option {option!r}.{did_you_mean(option, known)}")
    name, schema, reader = bounds.name(name, "tool's name"), validator.schema, options.get("reader")
    labels = effect_labels.check(effects) if effects or reader is None else frozenset()
    role, batch, version = options.get("requires_role"), options.get("batch"), options.get("version")
    role = None if role is None else bounds.name(role, "role")
    if batch not in (None, "atomic", "items"):
        raise invalid_tool(f'`batch` is "atomic" or "items", not {batch!r}.')
    if reader is not None:
        check_reader(reader, name, schema)
        if batch == "items":
            raise invalid_tool(
                f"{name} has a reader, which reads a call as a whole, so it cannot be sent item by item."
            )
    timeout, dedupes_for = options.get("timeout"), options.get("dedupes_for")
    digest = canonical.digest(json.dumps(schema, sort_keys=True))[:32]
    identity = f"{digest} {sorted(labels)} {batch} {role}{'' if reader is None else ' reader'}"
    return Spec(
        name=name,
        description=options.get("description") or schema.get("description") or "",
        # Left out, the version follows the declaration, so a changed tool never runs an old plan.
        version=canonical.digest(identity)[:12] if version is None else str(version),
        effects=labels if reader is None else effect_labels.joined(labels, ["irreversible"]),
        always=labels,
        schema=schema,
        schema_text=json.dumps(schema),
        schema_digest=digest,
        validator=validator,
        has_secrets=masking.expects_secrets(schema),
        timeout=None if timeout is None else times.seconds(timeout),
        dedupes_for=None if dedupes_for is None else times.seconds(dedupes_for),
        requires_role=role,
        ask_if_missing=bool(options.get("ask_if_missing")),
        batch=batch,
    )


class Tool:
    """A tool known by its JSON Schema. The handler and the hooks take `(args, run)`, or just `(args)`."""

    def __init__(
        self,
        name: str,
        schema: Mapping[str, Any],
        handler: Callable[..., Any],
        *,
        effects: Iterable[str] | str = (),
        **options: Unpack[Options],
    ) -> None:
        self._declare(declare(name, SchemaValidator(schema), effects, options), handler, options)

    @classmethod
    def of(cls, spec: Spec, handler: Callable[..., Any], options: Options) -> Tool:
        tool = object.__new__(cls)
        tool._declare(spec, handler, options)
        return tool

    def _declare(self, spec: Spec, handler: Callable[..., Any], options: Options) -> None:
        self.spec = spec
        self.name, self.description, self.version = spec.name, spec.description, spec.version
        self.effects, self.schema = spec.effects, spec.schema
        harmless = options.get("no_effect") or ()
        no_effect = tuple(harmless) if isinstance(harmless, Iterable) else (harmless,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in no_effect):
            raise invalid_tool("`no_effect` lists exception classes, such as [CardDeclined].")
        title = spec.description.strip().partition("\n")[0] or f"Call {spec.name}"
        self.hooks = Hooks(self._hook(handler), lambda _: title, no_effect, self._key_hook(options.get("effect_key")))
        self.hooks.reader = options.get("reader")

    def _hook(self, fn: Callable[..., Any]) -> Hook:
        if len(inspect.signature(fn).parameters) == 1:
            return Hook(fn, lambda args, _: fn(args))
        return Hook(fn, fn)

    def _key_hook(self, key: Callable[..., object] | str | None) -> Hook | None:
        if not isinstance(key, str):
            return None if key is None else self._hook(key)
        if key not in (names := self.schema.get("properties", {})):
            raise invalid_tool(f"`effect_key` names no argument.{did_you_mean(key, names)}")
        return Hook(str, lambda args, _: args.get(key))

    def preview(self, fn: F) -> F:
        """Register read-only code that returns the call's `Preview`. It runs again just before execution."""
        if self.hooks.reader is not None:
            raise invalid_tool(f"{self.name} has a reader, which gives its preview. Remove one of the two.")
        self.hooks.preview = self._hook(fn)
        return fn

    def reconcile(self, fn: F) -> F:
        """Register code that asks the provider about a call whose outcome is unknown.

        It returns `Applied`, `NotApplied`, `NotSeen` or `Conflict`.
        """
        self.hooks.reconciler = self._hook(fn)
        return fn

    def classify(self, fn: F) -> F:
        """Register code that reads the result of a tool whose errors come back as values.

        It raises `NoEffect` or `Stale` as the tool would have, or anything else if the outcome is
        unknown. If it returns, the call succeeded; it may return `Applied` to name the operation.
        """
        _refuse_generator(fn)
        self.hooks.classifier = fn
        return fn

    @overload
    def compensate(self, fn: Callable[..., Any], /) -> Tool: ...

    @overload
    def compensate(
        self, /, *, effects: Iterable[str] | str | None = None, **options: Unpack[Options]
    ) -> Callable[[Callable[..., Any]], Tool]: ...

    def compensate(
        self,
        fn: Callable[..., Any] | None = None,
        /,
        *,
        effects: Iterable[str] | str | None = None,
        **options: Unpack[Options],
    ) -> Any:
        """Register the code that undoes this tool. It takes the same arguments.

        The result is a tool of its own, named `NAME.undo`, with its own hooks and by default the same
        effects. Only `gate.compensate` proposes it.
        """
        if fn is None:
            return partial(self.compensate, effects=effects, **options)
        inherited: Options = {
            "batch": self.spec.batch,
            "requires_role": self.spec.requires_role,
            "version": self.version,
            "description": inspect.getdoc(fn),
        }
        spec = declare(self.name + UNDO_SUFFIX, self.spec.validator, effects or self.effects, inherited | options)
        undo = self.hooks.undo = self.of(spec, fn, options)
        undo.hooks.undoes = self
        return undo

    @property
    def has_preview(self) -> bool:
        return self.hooks.preview is not None or self.hooks.reader is not None

    @property
    def can_run(self) -> bool:
        return self.spec.hosted is None or self.hooks.host is not None

    @property
    def is_recoverable(self) -> bool:
        """Whether an unknown outcome might be settled without a person."""
        return self.hooks.reconciler is not None or self.spec.dedupes_for is not None

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"
