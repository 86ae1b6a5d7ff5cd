"""From the engine's records to the snapshots that callers get."""

from __future__ import annotations

import json
from copy import copy
from dataclasses import fields, replace
from datetime import datetime
from operator import attrgetter
from typing import Any

from signoff.engine.decisions import amending, answers
from signoff.engine.execution import run_and_wait
from signoff.engine.guards import frozen, vote_substitutes
from signoff.engine.outcomes.attempts import item_key
from signoff.engine.planning.assessment import Ruling
from signoff.engine.planning.missing_input import Unclear
from signoff.engine.planning.pinned_arguments import Pins
from signoff.engine.queries import order_notice
from signoff.engine.queries.advice import advice
from signoff.engine.queries.messages import after_denial, message
from signoff.engine.queries.queues import History
from signoff.engine.queries.task_messages import brief_message, question_message
from signoff.engine.queries.task_state import Picture
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import proposer
from signoff.engine.transaction.context import Core
from signoff.model import outsiders, states, times
from signoff.model.phrase import Phrase
from signoff.model.records import ActionRow, AttemptRow, Event, GrantRow, QuestionRow, ReviewRow, VoteRow
from signoff.policy.verdict import Blocked
from signoff.runtime.io import IO
from signoff.views.action import Action, Attempt, Case, Finding, FollowUp, Vote
from signoff.views.question import Question, Step
from signoff.views.reports import Brief, Forecast, Grant, Review, TaskState

_COLUMNS = attrgetter(*(column.name for column in fields(ActionRow)))


def _moment(instant: float | None) -> datetime | None:
    return None if instant is None else times.moment(instant)


def action(core: Core, loaded: Loaded) -> Action:
    """Most callers read only the id, the state or the result. The other fields are built when one is first read."""
    row, plan, url = loaded.row, loaded.plan, core.link("actions", loaded.row.id)
    asked = loaded.questions + [each for step in loaded.steps for each in step.questions]

    async def wait(io: IO, _: Action, timeout: float | None) -> Action:
        seen = replace(row, question_id=asked[-1].id) if row.is_sequence and asked else row
        return action(core, await run_and_wait.wait(core, io, seen, timeout))

    # The engine changes its records in place, so the other fields are built from copies.
    columns, votes, items = _COLUMNS(row), loaded.votes.copy(), list(map(copy, loaded.items))
    around = {name: getattr(loaded, name) for name in ("freezes", "earlier", "follow_ups", "steps")}
    return Action._lazy(
        lambda: _other_fields(Loaded(ActionRow(*columns), plan, None, votes, items, **around), url),
        id=row.id,
        state=row.state,
        tool=row.tool,
        code=frozen.code_of(loaded),
        tier=row.tier,
        tenant=row.tenant,
        task_id=row.task_id,
        plan_hash=row.plan_hash,
        url=url,
        questions=tuple([question(core, each) for each in asked]),
        steps=[action(core, step) for step in loaded.steps],
        _result=row.result,
        _returned=loaded.returned,
        _waiter=wait,
    )


def _other_fields(loaded: Loaded, url: str | None) -> dict[str, Any]:
    row = loaded.row
    items = {
        item.item: (item.state, json.loads(item.result or "null"), item.detail, item.operation_id)
        for item in loaded.items
    }
    if row.state == "executing" or row.state in states.IN_DOUBT:
        items[row.item] = ("executing" if row.state == "executing" else "unknown", None, None, row.operation_id)
    votes = (_vote(vote) for vote in loaded.votes if vote.subject == "plan")
    return {
        "message": message(loaded, url),
        "actor": row.actor,
        "agent": row.agent,
        "key": row.call_key,
        "note": row.note,
        "summary": row.summary,
        "idempotency_key": row.idempotency_key,
        "operation_id": row.operation_id,
        "votes": tuple(votes),
        "editors": tuple(row.edited_by),
        "created_at": times.moment(row.created_at),
        "expires_at": _moment(row.expires_at),
        "ended_at": _moment(row.ended_at),
        "undo_until": _moment(amending.undo_until(loaded)),
        "link": row.link,
        "previous_id": row.previous_id,
        "next_id": row.next_id,
        "after": row.after_id,
        "earlier": tuple(map(order_notice.view, loaded.earlier)),
        "sequence_id": row.sequence_id,
        "step": row.step,
        "waiver": str(waiver) if (waiver := vote_substitutes.describe(row)) else None,
        "_waiver": waiver,
        "escalated": row.terms.widened,
        "confirmer": row.terms.asks,
        "for_customer": row.outsider == outsiders.CUSTOMER,
        "backups": row.terms.backups,
        "_plan": loaded.plan,
        "_detail": Phrase.loads(row.detail) if row.detail else None,
        "_warnings": (*map(Phrase.from_json, json.loads(row.warnings)), *filter(None, [frozen.notice(loaded)])),
        "_items": items,
    }


def _vote(row: VoteRow) -> Vote:
    at, roles = times.moment(row.at), tuple(json.loads(row.roles))
    return Vote(row.person, bool(row.approve), at, row.plan_hash, roles, row.channel, row.reason, row.principals)


def _attempt(action: ActionRow, row: AttemptRow) -> Attempt:
    key, started, ended = item_key(action, row.item), times.moment(row.started_at), _moment(row.ended_at)
    return Attempt(row.item, row.number, key, row.executor, started, ended, row.outcome, row.detail)


def case(core: Core, history: History) -> Case:
    attempts = (_attempt(history.loaded.row, each) for each in history.attempts)
    findings = filter(None, map(_finding, history.events))
    later = tuple(map(follow_up, history.loaded.follow_ups))
    return Case(action(core, history.loaded), tuple(attempts), tuple(findings), later, advice(history.loaded))


def follow_up(row: ActionRow) -> FollowUp:
    return FollowUp(row.id, row.purpose or "", row.state, row.code, proposer(row), times.moment(row.created_at))


def _finding(event: Event) -> Finding | None:
    payload = event.data
    subject, _, what = event.kind.partition(".")
    if subject == "check" and what not in ("requested", "unavailable"):
        found, detail = what, payload.get("detail")
    elif event.kind == "receipt.late":
        found, detail = "late_receipt", ": ".join(filter(None, [payload.get("outcome"), payload.get("detail")]))
    elif event.kind == "receipt.contradicts":
        found = "contradiction"
        detail = f"recorded as {payload.get('recorded')}; the receipt says {payload.get('receipt')}"
    elif subject == "vote" and payload.get("subject", "plan") != "plan":
        found, detail = "no_effect_claimed", payload.get("reason")
    else:
        return None
    return Finding(times.moment(event.at), event.who, found, detail)


def _steps(steps: list[dict[str, Any]]) -> tuple[Step, ...]:
    return tuple(Step(**step) for step in steps)


def question(core: Core, row: QuestionRow) -> Question:
    async def wait(io: IO, _: Question, timeout: float | None) -> Question:
        return question(core, await answers.wait(core, io, row, timeout))

    body = json.loads(row.body)
    return Question(
        id=row.id,
        kind=row.kind,
        state=row.state,
        text=row.text,
        answer=json.loads(row.answer or "null"),
        message=question_message(row),
        code=row.code,
        tenant=row.tenant,
        task_id=row.task_id,
        actor=row.actor,
        asked_by=row.asked_by,
        answered_by=row.answered_by,
        action_id=row.action_id,
        options=tuple(body["options"]),
        form=body["form"],
        defaulted=tuple(body.get("defaulted", ())),
        to=row.to_role,
        category=body["category"],
        evidence=body["evidence"],
        candidates=tuple(body["candidates"]),
        steps=_steps(body["steps"]),
        passed=tuple(body.get("passed", ())),
        adopted_id=row.adopted_id if row.code == "adopted" else None,
        created_at=times.moment(row.created_at),
        expires_at=times.moment(row.expires_at),
        ended_at=_moment(row.ended_at),
        url=core.link("questions", row.id),
        _waiter=wait,
    )


def forecast(ruling: Ruling | Blocked) -> Forecast:
    if isinstance(ruling, Unclear):
        return Forecast("needs_input", None, None, (), (str(ruling.why),), f"A person would be asked. {ruling.why}")
    if isinstance(ruling, Blocked):
        text = f"It would be denied. {ruling.why} {after_denial(ruling.code, ruling.why)}"
        return Forecast("denied", None, ruling.code, (), (str(ruling.why),), text)
    tier, reasons = ruling.verdict.tier, tuple(map(str, ruling.verdict.reasons))
    if not ruling.terms.seats or ruling.grant or ruling.observed:
        how = f"under the standing grant {ruling.grant.id}" if ruling.grant else "with nobody asked"
        return Forecast("runs", tier, None, (), reasons, f"It would run {how} ({tier}).")
    text = f"It would need approval from {ruling.terms.who()} ({tier})."
    return Forecast("needs_approval", tier, None, ruling.terms.seats, reasons, text)


def _brief(text: str) -> Brief:
    data = json.loads(text)
    steps = {name: _steps(data[name]) for name in ("actions", "steps", "needs_approval_again")}
    return Brief(**{**data, **steps, "outside": tuple(data["outside"]), "message": brief_message(data)})


def task_state(picture: Picture) -> TaskState:
    task = picture.task
    return TaskState(
        id=task.id,
        tenant=task.tenant,
        actor=task.actor,
        goal=task.goal,
        parent_id=task.parent_id,
        status=picture.status,
        control=task.control,
        cause=task.cause if task.control == "paused" else None,
        epoch=task.epoch,
        holder=task.holder,
        lease_until=_moment(task.lease_until),
        in_flight=tuple(picture.in_flight),
        waiting_on=tuple(picture.waiting_on),
        checkpoint=json.loads(task.checkpoint or "null"),
        resume=task.resume,
        brief=_brief(task.brief) if task.brief else None,
        _lease_id=task.lease_id,
    )


def grant(row: GrantRow) -> Grant:
    until, revoked = times.moment(row.expires_at), row.revoked_at is not None
    like = (pins.like, tuple(sorted(pins.same)), pins.folder) if (pins := Pins.loads(row.pins)) else ()
    return Grant(
        row.id, row.tenant, row.task_id, row.tool, row.condition, row.person, until, row.uses, row.used, revoked, *like
    )


def review(core: Core, row: ReviewRow, loaded: Loaded) -> Review:
    reviewers = tuple(json.loads(row.reviewers))
    return Review(
        action(core, loaded), row.person, row.reason, times.moment(row.at), reviewers, row.reviewed_by, row.finding
    )
