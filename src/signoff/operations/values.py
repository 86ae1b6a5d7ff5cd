"""Parameters that need a description, or that are not plain JSON in Python.

A request's schema checks only the shape. The use case judges the values, so that both ways give the same codes.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Any, get_args, get_origin

from pydantic import Field, GetCoreSchemaHandler, WithJsonSchema

from signoff.model import bounds, floats, narrowing, sequences, times
from signoff.model.calls import RawArgs, read_json
from signoff.model.errors import SignoffError
from signoff.model.phrase import say


@dataclass(frozen=True, eq=False)
class Sent:
    """In an annotation: the value's type in a request, and how a client converts it to that."""

    kind: Any
    write: Callable[[Any], Any]

    def __get_pydantic_core_schema__(self, _: Any, handler: GetCoreSchemaHandler) -> Any:
        return handler.generate_schema(self.kind)


def written(annotation: Any, value: Any) -> Any:
    """The value as a client sends it."""
    parts = get_args(annotation)
    if type(None) in parts:
        return None if value is None else written(parts[0], value)
    notes = parts[1:] if get_origin(annotation) is Annotated else ()
    return next((note.write(value) for note in notes if isinstance(note, Sent)), value)


def about(description: str) -> Any:
    return Field(description=description)


def name_of(what: str) -> Sent:
    return Sent(str, partial(bounds.name, what=what))


def statement_of(what: str) -> Sent:
    return Sent(str, partial(bounds.statement, what=what))


def arguments(raw: RawArgs) -> str:
    """As JSON text. What a model got wrong is sent unchanged, so that the server denies and records it."""
    if isinstance(raw, bytes):
        try:
            raw = raw.decode(json.detect_encoding(raw))
        except UnicodeError:
            raw = "\N{REPLACEMENT CHARACTER}"
    if isinstance(raw, str):
        return raw[: bounds.ARGUMENT_BYTES + 1]
    try:
        return floats.write(read_json(raw))
    except SignoffError:
        with suppress(TypeError, ValueError, RecursionError):
            return _faulty(raw)
        raise


def _steps(raw: sequences.RawSteps) -> Any:
    """Whatever has the wrong shape is sent as null, so that the server denies and records it."""
    if isinstance(raw, str | bytes):
        return arguments(raw)
    calls = map(sequences.pair, sequences.listed(raw) or ())
    return [call and _step(number, *call) for number, call in enumerate(calls, 1)]


def _step(number: int, tool: str, args: RawArgs) -> dict[str, str]:
    try:
        return {"tool": tool, "args": arguments(args)}
    except SignoffError as error:
        why = error._phrase or say("{why}", why=error.message)
        raise SignoffError(error.code, sequences.about(number, tool, why)) from None


def _faulty(raw: object) -> str:
    """Cut just past the size limit, which is enough for the server to refuse it."""
    parts, size = [], 0
    for part in json.JSONEncoder(ensure_ascii=False).iterencode(raw):
        parts.append(part)
        if (size := size + len(part)) > bounds.ARGUMENT_BYTES:
            break
    return "".join(parts)[: bounds.ARGUMENT_BYTES + 1]


def _end(until: datetime | times.Duration) -> str | float:
    """A time with no zone is in this machine's, not in the server's."""
    end = times.time_or_seconds(until)
    return end.isoformat() if isinstance(end, datetime) else end


def _either(first: str, description: str) -> Any:
    return Annotated[Any, WithJsonSchema({"type": [first, "string"], "description": description})]


Arguments = Annotated[RawArgs, Sent(_either("object", "An object, or the model's own JSON text."), arguments)]
Steps = Annotated[
    sequences.RawSteps, Sent(_either("array", "Objects with `tool` and `args`, in order, or their JSON text."), _steps)
]
Duration = Annotated[times.Duration, Sent(_either("number", "Seconds, or text such as `15m`."), times.seconds)]
Until = Annotated[
    datetime | times.Duration, Sent(_either("number", "A duration from now, or an ISO 8601 time with its zone."), _end)
]
Names = Annotated[Iterable[str] | str, Sent(list[str], lambda names: [names] if isinstance(names, str) else [*names])]
Ids = Annotated[Iterable[Any] | str | int, Sent(list[str | int], narrowing.ids)]
Reason = Annotated[str, statement_of("reason"), about("Why. It is audited, and a model may repeat it to its user.")]
PlanHash = Annotated[str, Sent(str, str), about("The hash of the plan that the person saw.")]
Unseen = Annotated[bool, about("Accept a name that the gate has never met.")]
