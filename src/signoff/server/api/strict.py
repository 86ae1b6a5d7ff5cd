"""A request is refused if any part of it would be ignored: a mistyped filter must not return everything."""

from collections.abc import Collection, Iterator
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.datastructures import QueryParams

from signoff.model.errors import did_you_mean

#: Parameters that have an effect only beside another.
_NEEDS = {"seen_state": "wait", "seen_question": "seen_state", "open_ended": "wait", "until": "wait"}
_FOR_ONE_USER = " An app reads for one user, in their language, at /v1/customer/cards and /v1/customer/updates."


def _faults(query: QueryParams, known: Collection[str]) -> Iterator[tuple[str, str]]:
    for name in query:
        if name not in known:
            takes = ", ".join(known) or "none"
            hint = _FOR_ONE_USER if name in ("actor", "language") else did_you_mean(name, known)
            yield name, f"There is no such parameter.{hint} This route takes {takes}"
        elif len(query.getlist(name)) > 1:
            yield name, "Give it once"
        elif not query[name].strip():
            yield name, "Give it a value, or leave it out"
        elif _NEEDS.get(name) in known and _NEEDS[name] not in query:
            yield name, f"It has an effect only with `{_NEEDS[name]}`"


def check(query: QueryParams, known: Collection[str], unread_body: Any) -> None:
    """`unread_body` is the body of a request to a route that takes none."""
    faults = [{"type": "value_error", "loc": ("query", name), "msg": why} for name, why in _faults(query, known)]
    places = [("body", name) for name in unread_body] if isinstance(unread_body, dict) else [("body",)]
    faults += [{"type": "extra_forbidden", "loc": place, "msg": "This route takes no body"} for place in places]
    if faults:
        raise RequestValidationError(faults)
