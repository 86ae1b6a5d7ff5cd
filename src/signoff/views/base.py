"""What the views share. A view is a plain frozen dataclass: pydantic reads these notes only in `wire.py`."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import ConfigDict, Field, GetPydanticSchema, PlainSerializer, PlainValidator, WithJsonSchema

from signoff.model import times

T = TypeVar("T")


class View:
    #: Every member is always sent, so the schema requires those with defaults too.
    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(json_schema_serialization_defaults_required=True)


def short_repr(view: View, *names: str) -> str:
    """For a view with too many members to print."""
    return f"{type(view).__name__}({', '.join(f'{name}={getattr(view, name)!r}' for name in names)})"


def one_of(names: Iterable[str]) -> WithJsonSchema:
    """List the values in the schema. Loading accepts others, because a newer server may add some."""
    return WithJsonSchema({"type": "string", "enum": list(names)})


Instant = Annotated[
    datetime,
    PlainValidator(datetime.fromisoformat),
    PlainSerializer(lambda moment: times.iso(moment.timestamp())),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
Roles = Annotated[frozenset[str], PlainSerializer(sorted, return_type=list[str])]
Message = Annotated[str, Field(description="For the model: what happened, and what to do next.")]
#: A field that is neither sent nor validated. The view's own validator supplies it on loading.
Local = Annotated[T, GetPydanticSchema(lambda _, handler: handler(Any)), Field(exclude=True)]
