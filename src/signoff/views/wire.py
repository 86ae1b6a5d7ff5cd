"""Views as JSON, and back. The server, the client and the commands all use this; it needs no web stack.

A view's public attributes keep their names. Instants are ISO 8601 text, decimals are text, and
integers keep all their digits. A view holds no secret argument, so neither does its JSON.
"""

import json
from collections.abc import Callable, Coroutine
from dataclasses import is_dataclass
from functools import cache
from typing import Any, Protocol, TypeVar

from pydantic import TypeAdapter

from signoff.runtime.io import IO
from signoff.views.action import Action
from signoff.views.question import Question

T = TypeVar("T")
Data = dict[str, Any]

#: On the answer to a long poll: `true` if what was waited for has come, `false` if the time ran out first.
WAIT_OVER = "Signoff-Wait-Over"
#: The longest that one request waits, in seconds. A longer wait is cut to this.
LONGEST_WAIT = 600.0

_OWN: Data = {"_plan_text": True, "_phrases": True, "_lease_id": True}
_FOR_CLIENTS = _OWN | {"steps": {"__all__": _OWN}}
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Waiter(Protocol):
    """What `wait()` does on a view that was loaded. Each method is given that view."""

    def wait_action(self, io: IO, seen: Action, timeout: float | None) -> Coroutine[Any, Any, Action]: ...

    def wait_question(self, io: IO, seen: Question, timeout: float | None) -> Coroutine[Any, Any, Question]: ...


def encode(data: Any) -> bytes:
    # UTF-8 cannot hold half of a surrogate pair, so pydantic's writer refuses one. Its backslash form is valid JSON.
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def dump(value: Any, exclude: Data | None = None) -> Any:
    """A view, or a list or tuple of views, as values that `json` can write. Anything else is returned as it is."""
    if isinstance(value, list | tuple):
        return [dump(each, exclude) for each in value]
    if not is_dataclass(value):
        return value
    return _adapter(type(value)).dump_python(value, by_alias=True, exclude=exclude)


def public(value: Any) -> Any:
    """For `--json`: the same, without the members that only `load` needs."""
    return dump(value, _FOR_CLIENTS | {"action": _FOR_CLIENTS})


def load(kind: type[T], data: Any, waiter: Waiter | None = None) -> T:
    """`kind` may also be a list, tuple or union of views. Unknown members are ignored, so a server can add some."""
    loaded: T = _adapter(kind).validate_python(data, context=waiter)
    return loaded
