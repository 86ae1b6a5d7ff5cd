"""What the model is told of a question, a forecast and a hand-back."""

import json
from collections.abc import Mapping
from typing import Any

from signoff.model import bounds, outsiders, states, times
from signoff.model.phrase import plain
from signoff.model.records import QuestionRow


def question_message(row: QuestionRow) -> str:
    whom = f"someone with the role {row.to_role}" if row.to_role else row.actor
    if row.state == "open" and row.kind == "evidence":
        return f"An approver asks for more evidence: {row.text} Supply it. The request is still pending."
    by = outsiders.opening(outsiders.named(row.answered_by or "", row.actor, row.outsider))
    if row.state == "open" and row.outsider == outsiders.CUSTOMER:
        waits = "Waiting for staff" if row.to_role else "The user is being asked in the app. Waiting for their answer"
        stuck = " No member of staff can take it at present." if row.code else ""
        return f"{waits} until {plain(times.moment(row.expires_at))}.{stuck} Do not guess the answer."
    if row.state == "open":
        stuck = " Nobody has that role: tell the user that an admin must enrol someone." if row.code else ""
        return f"Waiting for {whom} until {plain(times.moment(row.expires_at))}.{stuck} Do not guess the answer."
    if row.state == "answered" and row.kind == "evidence":
        return "The evidence was supplied, and goes with the request. Wait for the decision."
    if row.state == "expired":
        return "Nobody answered in time. Silence is not consent: do not guess. Tell the user, and stop this step."
    if row.state == "cancelled":
        return "The question was cancelled. Do not act on it."
    if row.code == "taken_over":
        return f"{by} has taken over the task. Stop and wait; you will get a brief."
    if row.code == "adopted":
        return f"{by} proposed a candidate as their own action, {row.adopted_id}. Do not make it yourself."
    answer = json.loads(row.answer or "null")
    text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    if defaulted := json.loads(row.body).get("defaulted"):
        text += f"\nThey did not give these, which hold the form's default: {', '.join(defaulted)}."
    return f"{by} answered: {text}\nThis approves nothing: a risky call still needs its own approval."


def _step(step: Mapping[str, Any]) -> str:
    since = f", since {step['code']}" if step.get("code") in states.DEALT_WITH else ""
    details = (f" {name.capitalize()}: {step[name]}" for name in ("arguments", "result") if step.get(name))
    return f"{step['summary'] or step['tool']} ({step['state']}{since}, {step['action_id']}){';'.join(details)}"


def brief_message(brief: Mapping[str, Any]) -> str:
    def steps(name: str) -> list[str]:
        return list(map(_step, brief[name]))

    sent = f"The latest {bounds.STEPS_LISTED} steps" if len(brief["steps"]) >= bounds.STEPS_LISTED else "Steps"
    versions = [f"{name} is at version {version}" for name, version in brief["versions"].items()]
    sections = {
        "Their note": [brief["note"]] if brief["note"] else [],
        "Calls that people made": steps("actions"),
        "Done outside Signoff, by their own account": brief["outside"],
        "Current versions": versions,
        f"{sent} sent so far, which you must not repeat": steps("steps"),
        "Cancelled, and in need of a new approval if still wanted": steps("needs_approval_again"),
    }
    lines = [f"{brief['by']} has handed the task back. What you read before may be out of date: read it again."]
    for title, entries in sections.items():
        lines += [f"{title}:", *(f"- {entry}" for entry in entries)] if entries else []
    return "\n".join(lines)
