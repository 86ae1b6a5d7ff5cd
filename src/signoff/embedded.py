"""The engine in this process, giving its answers as snapshots."""

from __future__ import annotations

import json
from datetime import datetime

from signoff.action import Action, Attempt, Case, Finding, Vote
from signoff.cards.advice import advice
from signoff.cards.messages import message
from signoff.engine import advance, again, propose
from signoff.engine.attempts import item_key
from signoff.engine.core import Core, TaskRef
from signoff.engine.io import IO
from signoff.engine.loaded import Loaded
from signoff.engine.queues import History
from signoff.model import states, times
from signoff.model.phrase import Phrase
from signoff.model.records import Event


def _moment(instant: float | None) -> datetime | None:
    return None if instant is None else times.moment(instant)


class Embedded:
    """The `Backend` of a `Gate`."""

    def __init__(self, core: Core) -> None:
        self.core = core

    async def call(self, io: IO, call: propose.Call) -> Action:
        return self.action(await propose.propose(self.core, io, call))

    async def retry(self, io: IO, task: TaskRef, action_id: str) -> Action:
        return self.action(await advance.hand_over(self.core, io, await again.retry(self.core, io, task, action_id)))

    def action(self, loaded: Loaded) -> Action:
        row = loaded.row

        async def wait(io: IO, timeout: float | None) -> Action:
            return self.action(await advance.wait(self.core, io, row, timeout))

        items = {
            item.item: (item.state, json.loads(item.result or "null"), item.detail, item.operation_id)
            for item in loaded.items
        }
        if row.state == "executing" or row.state in states.IN_DOUBT:
            items[row.item] = (
                "executing" if row.state == "executing" else "unknown",
                None,
                None,
                row.operation_id,
            )
        votes = (
            Vote(
                v.person,
                bool(v.approve),
                times.moment(v.at),
                v.plan_hash,
                tuple(json.loads(v.roles)),
                v.channel,
                v.reason,
            )
            for v in loaded.votes
            if v.subject == "plan"
        )
        return Action(
            id=row.id,
            state=row.state,
            tool=row.tool,
            code=row.code,
            message=message(loaded, None),
            tier=row.tier,
            tenant=row.tenant,
            task_id=row.task_id,
            actor=row.actor,
            key=row.call_key,
            note=row.note,
            summary=row.summary,
            plan_hash=row.plan_hash,
            idempotency_key=row.idempotency_key,
            operation_id=row.operation_id,
            votes=tuple(votes),
            editors=tuple(json.loads(row.editors)),
            created_at=times.moment(row.created_at),
            expires_at=_moment(row.expires_at),
            ended_at=_moment(row.ended_at),
            undo_until=_moment(again.undo_until(loaded)),
            link=row.link,
            previous_id=row.previous_id,
            next_id=row.next_id,
            url=None,
            _plan=loaded.plan,
            _detail=Phrase.loads(row.detail) if row.detail else None,
            _warnings=tuple(map(Phrase.from_json, json.loads(row.warnings))),
            _result=row.result,
            _items=items,
            _returned=loaded.returned,
            _wait=wait,
        )

    def case(self, history: History) -> Case:
        row = history.loaded.row
        attempts = (
            Attempt(
                a.item,
                a.number,
                item_key(row, a.item),
                a.executor,
                times.moment(a.started_at),
                _moment(a.ended_at),
                a.outcome,
                a.detail,
            )
            for a in history.attempts
        )
        findings = filter(None, map(_finding, history.events))
        return Case(self.action(history.loaded), tuple(attempts), tuple(findings), advice(history.loaded))


def _finding(event: Event) -> Finding | None:
    payload = json.loads(event.payload or "{}")
    subject, _, what = event.kind.partition(".")
    if subject == "check" and what not in ("requested", "unavailable"):
        found, detail = what, payload.get("detail")
    elif event.kind == "receipt.late":
        found, detail = (
            "late_receipt",
            ": ".join(filter(None, [payload.get("outcome"), payload.get("detail")])),
        )
    elif event.kind == "receipt.contradicts":
        found, detail = (
            "contradiction",
            f"recorded as {payload.get('recorded')}; the receipt says {payload.get('receipt')}",
        )
    elif subject == "vote" and payload.get("subject", "plan") != "plan":
        found, detail = "no_effect_claimed", payload.get("reason")
    else:
        return None
    return Finding(times.moment(event.at), event.who, found, detail)
