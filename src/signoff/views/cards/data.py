"""Actions and cases as JSON values, for every front end that prints or serves them. Secrets stay masked."""

from __future__ import annotations

from dataclasses import fields
from datetime import datetime
from typing import Any

from signoff.model import times
from signoff.model.facts import target_json
from signoff.model.preview import Target
from signoff.views.action import Action, Case


def _json(value: Any) -> Any:
    if isinstance(value, datetime):
        return times.iso(value.timestamp())
    if isinstance(value, Target):
        return target_json(value)
    if isinstance(value, Action):
        return action_data(value)
    if isinstance(value, tuple):
        return list(map(_json, value))
    return _public(value) if hasattr(value, "__dataclass_fields__") else value


def _public(record: Any) -> dict[str, Any]:
    return {field.name: _json(getattr(record, field.name)) for field in fields(record) if field.name[0] != "_"}


def data(snapshot: object) -> dict[str, Any]:
    """The public attributes of any snapshot: a question, a task's state, a grant, and so on."""
    found: dict[str, Any] = _json(snapshot)
    return found


def action_data(action: Action) -> dict[str, Any]:
    """Every public attribute of the action, under the same name, and the roles of its `seats`."""
    plan = action._plan
    preview = plan.facts and {**plan.facts, "evidence": plan.head["evidence"], "read_at": plan.head["read_at"]}
    return {
        **_public(action),
        **{name: _json(getattr(action, name)) for name in ("done", "args", "reasons", "warnings", "result", "items")},
        "preview": preview,
        "seats": list(plan.terms.seats) if action.plan_hash else [],
    }


def case_data(case: Case) -> dict[str, Any]:
    return {
        "action": action_data(case.action),
        "attempts": _json(case.attempts),
        "findings": _json(case.findings),
        "advice": case.advice,
    }
