"""Snapshots as they travel over HTTP, and back. Server and client both import this; it needs no web stack.

A snapshot's public attributes keep their names. Instants are ISO 8601 text, decimals are text, and
integers keep all their digits. A snapshot holds no secret argument, so neither does this.
"""

from __future__ import annotations

import json
from collections.abc import Coroutine
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any, Protocol, TypeVar

from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.hosting import Reading
from signoff.model.phrase import Phrase
from signoff.model.plan import Plan
from signoff.policy.changes import Difference
from signoff.runtime.io import IO
from signoff.views.action import Action, Attempt, Case, Finding, Vote
from signoff.views.administration import Activation, Apart, Channel, Freeze, Person, PolicyChange, StoredPolicy, Token
from signoff.views.cards.data import action_data
from signoff.views.question import Question, Step
from signoff.views.reports import Brief, Forecast, Grant, Review, TaskState, Turn

T = TypeVar("T")
Data = dict[str, Any]

#: On the answer to a long poll: `true` if what was waited for has come, `false` if the time ran out first.
WAIT_OVER = "Signoff-Wait-Over"
#: The longest that one request waits, in seconds. A longer wait is cut to this.
LONGEST_WAIT = 600.0

_INSTANTS = {
    "away_until",
    "seen_at",
    "sent_at",
    "at",
    "created_at",
    "expires_at",
    "started_at",
    "ended_at",
    "undo_until",
    "lease_until",
}


def encode(data: Any) -> bytes:
    # UTF-8 cannot hold half of a surrogate pair. Its backslash form is also its JSON escape.
    return json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode(
        errors="backslashreplace"
    )


def dump(value: Any) -> Any:
    """A snapshot as JSON values."""
    if isinstance(value, Action):
        phrases = {"detail": dump(value._detail), "waiver": dump(value._waiver), "warnings": dump(value._warnings)}
        return action_data(value) | {"plan": value._plan.text, "phrases": phrases}
    if isinstance(value, Phrase):
        return value.to_json()
    if isinstance(value, datetime):
        return times.iso(value.timestamp())
    if isinstance(value, tuple | frozenset):
        return list(map(dump, value if isinstance(value, tuple) else sorted(value)))
    if not is_dataclass(value):
        return value
    data = {field.name: dump(getattr(value, field.name)) for field in fields(value) if field.name[0] != "_"}
    if isinstance(value, Case):
        data |= {"advice": value.advice, "phrases": {"advice": value._advice.to_json()}}
    elif isinstance(value, TaskState):
        data["lease_id"] = value._lease_id
    return data


class Waiter(Protocol):
    """What `wait()` does on a snapshot that was read from the wire. Each is given that snapshot."""

    def wait_action(self, io: IO, seen: Action, timeout: float | None) -> Coroutine[Any, Any, Action]: ...

    def wait_question(self, io: IO, seen: Question, timeout: float | None) -> Coroutine[Any, Any, Question]: ...


def _build(kind: type[T], data: Data, *tuples: str, **given: Any) -> T:
    """Members that this version does not know are left out, so that a newer server can add some."""
    values = {field.name: data[field.name] for field in fields(kind) if field.name not in given}  # type: ignore[arg-type]
    values |= {name: datetime.fromisoformat(values[name]) for name in _INSTANTS & values.keys() if values[name]}
    values |= {name: tuple(values[name]) for name in tuples if values[name] is not None}
    return kind(**values, **given)


def _each(kind: type[T], rows: list[Data], *tuples: str) -> tuple[T, ...]:
    return tuple(_build(kind, row, *tuples) for row in rows)


def action(data: Data, waiter: Waiter) -> Action:
    """Its arguments and preview are read from the text whose hash it carries, unless evidence was withheld."""
    plan, phrases = Plan(data["plan"]), data["phrases"]
    whole = not plan.head.get("withheld") and (plan.facts or not plan.head.get("erased"))
    if data["plan_hash"] not in (None, plan.hash) and whole:
        raise SignoffError("plan_tampered", f"The plan of {data['id']} does not have the hash that came with it.")
    items = enumerate(data["items"])
    built: Action = _build(
        Action,
        data,
        *("editors", "backups"),
        votes=_each(Vote, data["votes"], "roles"),
        questions=tuple(question(each, waiter) for each in data["questions"]),
        _plan=plan,
        _detail=phrases["detail"] and Phrase.from_json(phrases["detail"]),
        _waiver=phrases["waiver"] and Phrase.from_json(phrases["waiver"]),
        _warnings=tuple(map(Phrase.from_json, phrases["warnings"])),
        _result=None if data["result"] is None else json.dumps(data["result"]),
        _items={index: (i["state"], i["result"], i["detail"], i["operation_id"]) for index, i in items},
        _returned=None,
        _wait=lambda io, timeout: waiter.wait_action(io, built, timeout),
    )
    return built


def question(data: Data, waiter: Waiter) -> Question:
    built: Question = _build(
        Question,
        data,
        *("options", "candidates", "passed"),
        steps=_each(Step, data["steps"]),
        _wait=lambda io, timeout: waiter.wait_question(io, built, timeout),
    )
    return built


def case(data: Data, waiter: Waiter) -> Case:
    attempts, findings = _each(Attempt, data["attempts"]), _each(Finding, data["findings"])
    return Case(action(data["action"], waiter), attempts, findings, Phrase.from_json(data["phrases"]["advice"]))


def review(data: Data, waiter: Waiter) -> Review:
    return _build(Review, data, "reviewers", action=action(data["action"], waiter))


def task_state(data: Data) -> TaskState:
    if brief := data["brief"]:
        steps = {name: _each(Step, brief[name]) for name in ("actions", "steps", "needs_approval_again")}
        brief = _build(Brief, brief, "outside", **steps)
    return _build(TaskState, data, "in_flight", "waiting_on", brief=brief, _lease_id=data["lease_id"])


def turn(data: Data, waiter: Waiter) -> Turn:
    read = data["read"] and _build(Reading, data["read"])
    return _build(Turn, data, action=data["action"] and action(data["action"], waiter), read=read)


def forecast(data: Data) -> Forecast:
    return _build(Forecast, data, "seats", "reasons")


def grant(data: Data) -> Grant:
    return _build(Grant, data, "same")


def freeze(data: Data) -> Freeze:
    return _build(Freeze, data)


def person(data: Data) -> Person:
    return _build(Person, data, roles=frozenset(data["roles"]), on_call=frozenset(data["on_call"]))


def channel(data: Data) -> Channel:
    return _build(Channel, data, "topics", "tiers", "roles")


def token(data: Data) -> Token:
    return _build(Token, data, "tools", "actors")


def activation(data: Data) -> Activation:
    return _build(Activation, data)


def stored_policy(data: Data) -> StoredPolicy:
    return _build(StoredPolicy, data, apart=_each(Apart, data["apart"]))


def policy_change(data: Data, waiter: Waiter) -> PolicyChange:
    request = data["request"] and action(data["request"], waiter)
    return _build(PolicyChange, data, differences=_each(Difference, data["differences"]), request=request)
