"""The types of a policy's values: how each is checked when it is read, and how it is written back."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)

from signoff.model import bounds, canonical, effects, times
from signoff.model.errors import SignoffError
from signoff.model.origins import ORIGINS
from signoff.policy import conditions

#: Validation contexts: typed by a person, or built in Python, where a number is seconds. Both are checked in full.
#: A policy with neither was stored. It was checked by the release that stored it, and always loads.
TYPED, BUILT = "typed", "built"
_DAY = 86400


@contextmanager
def _for_pydantic() -> Iterator[None]:
    """Raise a refusal as a `ValueError`, the only error for which pydantic reports the place."""
    try:
        yield
    except SignoffError as error:
        raise ValueError(error.message) from None


def _duration(value: Any, info: ValidationInfo) -> float:
    with _for_pydantic():
        return times.typed(value) if info.context == TYPED else times.seconds(value)


def _window(value: Any, info: ValidationInfo) -> float:
    """A limit's window needs a unit even in Python, since a bare number could be meant as hours or days."""
    with _for_pydantic():
        return times.typed(value) if info.context else times.seconds(value)


class AmbiguousRetention(float):
    """A retention under a day that is stored as a number. Whoever wrote it may have typed `6M` or `365`."""


def _retention(value: Any, info: ValidationInfo) -> float:
    with _for_pydantic():
        seconds = times.typed(value, long=True) if info.context else times.seconds(value)
    return AmbiguousRetention(seconds) if seconds < _DAY and not isinstance(value, str) else seconds


def _write_retention(seconds: float, info: SerializationInfo[Any]) -> float | str:
    """A retention under a day is stored with its unit, which tells it apart from an ambiguous one."""
    if isinstance(seconds, AmbiguousRetention):
        return float(seconds)
    if info.context:
        return str(_with_unit(seconds, info)).replace("m", "min")
    return f"{Decimal(str(seconds)).normalize():f}s" if seconds < _DAY else seconds


def _with_unit(seconds: float, info: SerializationInfo[Any]) -> float | str:
    """It is stored in seconds, and shown to people in the largest unit that fits exactly."""
    if not info.context:
        return seconds
    unit, size = next((each for each in (("d", 86400), ("h", 3600), ("m", 60)) if not seconds % each[1]), ("s", 1))
    return f"{Decimal(str(seconds / size)).normalize():f}{unit}"


def _name(value: str) -> str:
    with _for_pydantic():
        return bounds.name(value.strip(), "name")


def _condition(source: str, info: ValidationInfo) -> str:
    if info.context and source:
        conditions.compiled(source)
    elif info.context:
        raise ValueError("Give it a condition, or remove the key.")
    return source


def _effects(labels: tuple[str, ...]) -> tuple[str, ...]:
    with _for_pydantic():
        return tuple(sorted(effects.check(label.lower() for label in labels)))


def _origins(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in (name for name in names if name.lower() not in ORIGINS):
        raise ValueError(f"There is no origin '{name}'. These exist: {', '.join(ORIGINS)}.")
    return tuple(name.lower() for name in names)


def _currency(code: str, info: ValidationInfo) -> str:
    if not info.context:
        return code
    code = unicodedata.normalize("NFKC", code).upper()
    if "," in code or code[-1] in ".;。":
        raise ValueError(f"'{code}' would match no currency. Write one code alone, such as USD.")
    return code


def _evidence(given: Any) -> tuple[str, ...] | dict[str, Any]:
    """Names, or names with values. Those are kept as a plan keeps them."""
    if isinstance(given, dict) and given:
        with _for_pydantic():
            return dict(canonical.plain(given))
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple | dict) or not all(isinstance(name, str) for name in names):
        raise ValueError("Give a list of names, or values by their names.")
    return tuple(map(_name, names))


def without_password(url: str) -> str:
    """As SQLAlchemy reads a URL, the user may hold an `@` and the password a `/`."""
    if re.search(r"://[^/:]*:(?!\$\{\w+\}@)[^@]+@|pass(word|wd)=(?!\$\{)", url):
        raise ValueError('A policy is stored and shown. Keep the password in a variable, and write "${NAME}".')
    return url


def upper(value: Any) -> Any:
    return value.strip().upper() if isinstance(value, str) else value


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Name = Annotated[str, AfterValidator(_name)]
Text = Annotated[str, Field(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Seconds = Annotated[float, BeforeValidator(_duration), PlainSerializer(_with_unit)]
Tier = Annotated[Literal["L0", "L1", "L2", "L3"], BeforeValidator(upper)]
Currency = Annotated[Name, BeforeValidator(upper), AfterValidator(_currency)]
Condition = Annotated[str, AfterValidator(_condition)]
Count = Annotated[int, Field(ge=0, le=10**15)]
Window = Annotated[float, BeforeValidator(_window), PlainSerializer(_with_unit)]
Retention = Annotated[float, PlainValidator(_retention), PlainSerializer(_write_retention)]
Effects = Annotated[Names, AfterValidator(_effects)]
SomeNames = Annotated[Names, Field(min_length=1)]
Origins = Annotated[Names, AfterValidator(_origins)]
Evidence = Annotated[tuple[str, ...] | dict[str, Any], PlainValidator(_evidence), PlainSerializer(canonical.plain)]
Owner = Annotated[Name, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Owners = Annotated[tuple[Owner | None, ...], BeforeValidator(lambda each: [each] if type(each) in (str, int) else each)]
