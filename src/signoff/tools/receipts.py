"""What a service's JSON says of a write. Status 200 shows only that the question was answered."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_DONE = {
    *("succeeded", "success", "successful", "completed", "complete", "done", "applied", "processed", "executed"),
    *("finished", "committed", "confirmed", "settled", "paid", "captured", "sent", "delivered", "posted"),
    *("published", "created", "updated", "deleted", "closed", "refunded"),
}
_FAILED = {"failed", "failure", "fail", "error", "errored", "declined"}
#: If one of these is false, there was no effect. If one of the first two is true, the record exists.
_FLAGS = ("found", "exists", "ok", "success", "succeeded", "applied", "done", "completed", "processed")
_STATUS = re.compile(r"(status|state|outcome)$|^result$")
_COUNT = re.compile(r"^(total|count|total_?count|total_?results|num_?found|hits|matches)$")
_ENVELOPE = frozenset(["data", "result", "results", "items", "records", "rows", "hits", "value", "response"])
#: Members about the request or the page, and not about the write.
_ASIDE = re.compile(r"^_?(meta|links|pag|next|prev|cursor|query|filter|param|request|trace|correlation|warning|error)")
_ABSENT = re.compile(r"not[ _-]?found|no such|does not exist|no (record|match|result)", re.IGNORECASE)


def _word(value: Any) -> str:
    return value.strip().lower() if isinstance(value, str) else ""


def _members(record: dict[str, Any]) -> dict[str, Any]:
    return {re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower(): value for name, value in record.items()}


def scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from scalars(item)
    else:
        yield str(value).lower()


def reports_failure(answer: Any, given: set[str]) -> bool:
    """`given` holds the call's own values: a tool that sets a status to "failed" is answered with it."""
    if not isinstance(answer, dict):
        return False
    members = _members(answer)
    return bool(
        members.get("error")
        or members.get("errors")
        or any(members.get(name) is False for name in ("ok", "success", "succeeded"))
        or any(_STATUS.search(name) and _word(value) in _FAILED - given for name, value in members.items())
    )


def shows_effect(answer: Any, key: str, given: set[str]) -> bool | None:
    """True for the record of a finished write, False for anything against that, None if it says neither."""
    if isinstance(answer, list):
        # A search that ignores its filter lists the records of other calls.
        own = [each for each in answer if key.lower() in scalars(each)] or (answer if len(answer) == 1 else [])
        found = [shows_effect(each, key, given) for each in own]
        return False if not answer or False in found else any(found) or None
    if not isinstance(answer, dict) or not answer:
        return False if not answer else _word(answer) in _DONE or None
    members = {name: value for name, value in _members(answer).items() if not _ASIDE.match(name)}
    statuses = {_word(value) for name, value in members.items() if _STATUS.search(name)} - {"", "ok"}
    if reports_failure(answer, set()) or statuses - _DONE or any(_denies(*member, key) for member in members.items()):
        return False
    # A record's own members may be empty. An empty member of an envelope is the search's result.
    has_id = bool(members.get("id"))
    inner = [
        shows_effect(value, key, given)
        for name, value in members.items()
        if isinstance(value, dict | list | None) and (name in _ENVELOPE or not has_id)
    ]
    if False in inner:
        return False
    ids = (str(value).lower() for name, value in members.items() if name.endswith("_id") and value)
    flags = (name for name, value in members.items() if value is True and name != "success")
    return (
        any(inner)
        or has_id
        or bool(statuses)
        or any(id not in given and id != key.lower() for id in ids)
        or any(name in _DONE or name in _FLAGS[:2] for name in flags)
        or None
    )


def _denies(name: str, value: Any, key: str) -> bool:
    if isinstance(value, bool):
        return name in (("pending", "failed", "queued") if value else _FLAGS)
    if isinstance(value, int):
        return value == 0 if _COUNT.match(name) else name in ("code", "status", "status_code") and value >= 400
    if name == "idempotency_key":
        return bool(value != key)
    return name in ("message", "msg", "detail", "code", "reason") and bool(_ABSENT.search(_word(value)))


def matches(answer: Any, wanted: Mapping[str, Any]) -> bool:
    """Whether each dotted path has the value, or one of the values, that is given for it."""

    def at(value: Any, path: str) -> Any:
        for step in filter(None, path.split(".")):  # "." is the whole answer.
            entries = {str(index): each for index, each in enumerate(value)} if isinstance(value, list) else value
            value = entries.get(step, ...) if isinstance(entries, dict) else ...
        return value

    def same(found: Any, value: Any) -> bool:
        return bool(found == value) and isinstance(found, bool) == isinstance(value, bool)

    return all(
        any(same(at(answer, path), value) for value in (values if isinstance(values, set | tuple) else [values]))
        for path, values in wanted.items()
    )
