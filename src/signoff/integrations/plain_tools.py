"""The tools that a program gives to an `Adapter`: a function, or a schema with something that runs it."""

import functools
import inspect
from collections.abc import AsyncIterator, Callable, Container, Coroutine, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any

from signoff.integrations import running, typed_arguments
from signoff.integrations.answer import Answer
from signoff.integrations.host_sequence import Offered
from signoff.model import canonical
from signoff.model.calls import RawArgs, is_blank, read_json, takes_nothing
from signoff.model.errors import SignoffError, did_you_mean, invalid_tool
from signoff.model.hosting import Declaration
from signoff.model.outcomes import NoEffect
from signoff.runtime import lazy_values
from signoff.runtime.io import BLOCKING, IO, LOOPING, run
from signoff.tools.arguments import FunctionValidator, open_parameters, underlying
from signoff.tools.runner import Ran, own_error


class ToolError(Exception):
    """The tool has finished, and reports an error. The model gets `result`, or else the text."""

    def __init__(self, text: str, result: Any = None) -> None:
        super().__init__(text)
        self.result = text if result is None else result


@dataclass(frozen=True)
class Tool:
    """A tool that is no annotated function."""

    name: str
    #: Runs it once with the approved arguments, which are JSON values. It may be async.
    run: Callable[[dict[str, Any]], Any]
    #: The JSON Schema of its arguments.
    schema: Mapping[str, Any] = field(default_factory=dict)
    description: str = ""
    _: KW_ONLY
    #: The framework's own reading of the arguments. People then see 5 where the model wrote "5".
    validate: Callable[[dict[str, Any]], Any] | None = None
    #: Whether the framework has checks of its own that `run` skips. A person then approves each sequence with it.
    skips_checks: bool = False
    can_be_step: bool = True

    @classmethod
    def of(cls, fn: Callable[..., Any], name: str | None = None) -> "Tool":
        """The schema comes from the annotations, and the description from the docstring."""
        validator, inner = FunctionValidator(fn), underlying(fn)
        name = name or getattr(fn, "__name__", None) or getattr(inner, "__name__", type(fn).__name__)
        for each in open_parameters(fn).keys() - validator.schema["properties"].keys():
            raise invalid_tool(f"{name} takes `{each}`. A tool of an adapter reads that from `adapter.execution`.")

        def typed(args: dict[str, Any]) -> dict[str, Any]:
            return {key: value for key, value in validator.read(args).items() if key in args}

        return cls(name, _runner(fn, typed), validator.schema, inspect.getdoc(inner) or "", validate=typed)

    @property
    def _declared(self) -> Declaration:
        return Declaration(dict(self.schema), self.description)

    def _read(self, args: RawArgs) -> RawArgs:
        if is_blank(args) and takes_nothing(self.schema):
            return {}
        return typed_arguments.read(args, self.validate) if self.validate else args

    def _offered(self, io: IO) -> Offered | None:
        def read(args: dict[str, Any]) -> dict[str, Any]:
            return read_json(self._read(args))

        return Offered(self._declared, partial(self._invoke, io), read, self.skips_checks) if self.can_be_step else None

    async def _invoke(self, io: IO, args: dict[str, Any], _: object = None) -> Ran:
        try:
            done = await io.call(partial(lazy_values.finish, partial(self.run, args)), is_async=_is_async(self.run))
        except ToolError as error:
            return Ran(error.result, own_error(str(error), error))
        return running.returned(done.stored, done.stored)


def _is_async(fn: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(fn) or inspect.iscoroutinefunction(type(fn).__call__)


def _runner(fn: Callable[..., Any], typed: Callable[[dict[str, Any]], Any]) -> Callable[[dict[str, Any]], Any]:
    """It is async if `fn` is, since an async function runs on the caller's loop and any other in a thread."""

    def call(args: dict[str, Any]) -> Any:
        try:
            checked = typed(args)
        except SignoffError as error:
            raise NoEffect(f"The tool refuses these arguments: {error.message}") from None
        return fn(**checked)

    async def awaited(args: dict[str, Any]) -> Any:
        return await call(args)

    return awaited if _is_async(fn) else call


_of_function = functools.lru_cache(maxsize=1024)(Tool.of)


def as_tool(given: Tool | Callable[..., Any]) -> Tool:
    if isinstance(given, Tool):
        return given
    if not callable(given):
        raise invalid_tool(f"A tool is a function or a Tool(name, run, schema), not {given!r:.100}.")
    return _of_function(given) if inspect.isfunction(given) else Tool.of(given)


def check_names(given: Mapping[str, Any], known: Any) -> None:
    for name in given.keys() - known.__annotations__.keys():
        raise TypeError(f"Unexpected keyword argument {name!r}.{did_you_mean(name, known.__annotations__)}")


def wrapped(
    fn: Callable[..., Any],
    name: str | None,
    context: str | None,
    call: Callable[..., Coroutine[Any, Any, Answer]],
    exempt: Container[str],
) -> Callable[..., Any]:
    if (own := getattr(fn, "__name__", None)) in exempt and name in (None, own):
        return fn
    signature = inspect.signature(fn)
    if context is not None and context not in signature.parameters:
        raise invalid_tool(f"{fn!r} has no parameter `{context}`.{did_you_mean(context, signature.parameters)}")
    tool = Tool.of(partial(fn, **{context: None}) if context else fn, name or getattr(fn, "__name__", None))

    async def gated(io: IO, /, *positional: Any, **keywords: Any) -> Answer:
        given = signature.bind(*positional, **keywords).arguments
        injected = {context: given.pop(context, signature.parameters[context].default)} if context else {}
        assert tool.validate
        now = replace(
            tool, run=_runner(partial(fn, **injected) if injected else fn, partial(_once, tool.validate, given))
        )
        return await call(io, now, typed_arguments.as_json(given), context=next(iter(injected.values()), None))

    def blocking(*positional: Any, **keywords: Any) -> Any:
        return run(gated(BLOCKING, *positional, **keywords)).result

    async def looping(*positional: Any, **keywords: Any) -> Any:
        return (await gated(LOOPING, *positional, **keywords)).result

    def yielding(*positional: Any, **keywords: Any) -> Iterator[Any]:
        yield from _items(run(gated(BLOCKING, *positional, **keywords)))

    async def streaming(*positional: Any, **keywords: Any) -> AsyncIterator[Any]:
        for item in _items(await gated(LOOPING, *positional, **keywords)):
            yield item

    form: Callable[..., Any] = looping if _is_async(fn) else blocking
    if inspect.isgeneratorfunction(fn):
        form = yielding
    elif inspect.isasyncgenfunction(fn):
        form = streaming
    wrapper = functools.wraps(fn)(form)
    wrapper.__name__ = tool.name
    return wrapper


def _once(validate: Callable[[dict[str, Any]], Any], given: dict[str, Any], approved: dict[str, Any]) -> dict[str, Any]:
    """The caller may have validated `given` already. A validator that converts a value must not convert it again."""
    as_json = typed_arguments.as_json
    kept = {
        name: value
        for name, value in given.items()
        if name in approved and repr(as_json(value)) == repr(approved[name])
    }
    try:
        read = as_json(validate(approved))
    except SignoffError:
        if kept.keys() == approved.keys():
            return kept
        raise
    changed = [name for name in read if read[name] != approved[name]]
    for name in changed:
        if name not in kept and as_json(validate(read))[name] != read[name]:
            raise canonical.invalid(f"{name}: Its validator would change the approved value.")
    typed: dict[str, Any] = validate(approved)
    return typed | {name: kept[name] for name in changed if name in kept}


def _items(answer: Answer) -> list[Any]:
    """What a generator has yielded, or the text for the model."""
    result = answer.result
    return result if answer.succeeded and isinstance(result, list) else [result]
