"""A call's arguments as a framework's validation reads them."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

import pydantic

from signoff.model import canonical
from signoff.model.calls import RawArgs, is_blank, read_json, takes_nothing
from signoff.model.errors import SignoffError

#: In the name of a provider or a model that sends arguments as an object, and streams `{}` as empty text.
_STREAM_NOTHING = ("anthropic", "bedrock", "claude")


def are_missing(text: object, schema: Mapping[str, Any], source: str, *, is_cut_off: bool) -> bool:
    """Whether blank text stands where arguments belong. Frameworks read it as `{}`, and run the tool with its defaults.

    `source` names the provider and the model.
    """
    if not (isinstance(text, str) and is_blank(text)) or takes_nothing(schema):
        return False
    return is_cut_off or not any(name in source.lower() for name in _STREAM_NOTHING)


def as_json(typed: Any) -> Any:
    """Validated arguments as JSON values, without the defaults of a model's fields that were left out."""

    def given(value: Any) -> Any:
        if isinstance(value, pydantic.RootModel):
            return given(value.root)
        if isinstance(value, pydantic.BaseModel):
            aliases = {
                name: field.validation_alias if isinstance(field.validation_alias, str) else field.alias
                for name, field in type(value).model_fields.items()
            }
            return {aliases.get(name) or name: given(each) for name, each in value if name in value.model_fields_set}
        if is_dataclass(value):
            return {field.name: given(getattr(value, field.name)) for field in fields(value)}
        if isinstance(value, Mapping):
            return {name: given(each) for name, each in value.items()}
        return list(map(given, value)) if isinstance(value, list | tuple) else value

    return canonical.plain(given(typed), reveal=True)


def _shaped(raw: Any, read: Any) -> Any:
    """The values of `read`, under exactly the names of `raw`."""
    if isinstance(raw, dict) and isinstance(read, dict):
        return {name: _shaped(value, read[name]) if name in read else value for name, value in raw.items()}
    if isinstance(raw, list) and isinstance(read, list) and len(raw) == len(read):
        return list(map(_shaped, raw, read))
    return raw if isinstance(raw, dict | list) else read


def coerced(raw: dict[str, Any], validate: Callable[[dict[str, Any]], Any]) -> dict[str, Any]:
    """The arguments as the framework will read them, so that people see 5 where the model wrote "5".

    They are used only if the tool would get the same from them as from `raw`. No default is filled in.
    """
    with suppress(Exception):
        read = as_json(validate(copy.deepcopy(raw)))
        shown: dict[str, Any] = _shaped(raw, read)
        # By equality, 1 is also 1.0 and true. A validator that reads the clock would make the resume another call.
        again = (as_json(validate(copy.deepcopy(each))) for each in (shown, raw))
        if repr(shown) != repr(raw) and all(repr(each) == repr(read) for each in again):
            return shown
    return raw


def read(raw: RawArgs, validate: Callable[[dict[str, Any]], Any]) -> RawArgs:
    """`coerced`, for arguments that may be text. The gate denies those that cannot be read, and records that."""
    with suppress(SignoffError):
        return coerced(read_json(raw), validate)
    return raw
