"""What a search looks at in an action, and who decided it. Both are read from what is stored now.

A secret is masked before it is stored, and erased details are gone, so neither can match.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any, NamedTuple

from signoff.engine.transaction.context import Core
from signoff.model import search_words
from signoff.model.masking import MASK
from signoff.model.records import ActionRow, GrantRow, PlanRow
from signoff.store import search as s
from signoff.store import sequences as sq
from signoff.store.session import Session

#: The events by which a person decides an action, and what that is called.
_DECIDING = {
    "vote.approve": "approved",
    "vote.reject": "rejected",
    "vote.withdrawn": "withdrew",
    "action.revoked": "revoked",
    "action.superseded": "edited",
    "action.cancelled": "cancelled",
    "break_glass.used": "forced",
    **dict.fromkeys(("action.succeeded", "action.failed", "action.partial", "action.abandoned"), "settled"),
    **dict.fromkeys(("resolution.claimed", "resolution.acknowledged", "resolution.accepted"), "settled"),
}
#: The members of an event's payload that hold a person's own words.
_WRITTEN = ("reason", "detail", "finding", "evidence", "text", "note")
#: Other keys, such as an order id or a path, are searched like values.
_FIELD_NAME = re.compile("[A-Za-z_]*").fullmatch


class Decision(NamedTuple):
    by: str
    #: A value of `_DECIDING`, or "granted" for the giver of the standing grant that passed the call.
    how: str
    #: Those for whom they voted as a delegate.
    stands_for: tuple[str, ...] = ()


@dataclass
class Document:
    row: ActionRow
    words: set[str]


def _values(value: Any, into: list[str]) -> None:
    if isinstance(value, str):
        into.append(value.replace(MASK, " "))
    elif isinstance(value, dict):
        if value.keys() == {"say", "with"}:  # A stored phrase. Its template is nobody's own words.
            _values(value["with"], into)
        else:
            into += filterfalse(_FIELD_NAME, value)
            _values(list(value.values()), into)
    elif isinstance(value, list):
        for each in value:
            _values(each, into)
    elif type(value) in (int, float):
        into.append(str(value))


def _by_people(session: Session, rows: Sequence[ActionRow]) -> tuple[dict[str, list[Decision]], dict[str, list[Any]]]:
    decided: dict[str, list[Decision]] = defaultdict(list)
    written: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        kind, _, name = (row.waiver or "").partition(":")
        if kind == "grant" and (grant := session.get(GrantRow, name)):
            decided[row.id].append(Decision(grant.person, "granted"))
    for id, kind, who, text in session.all(s.BY_PEOPLE, **s.batch([row.id for row in rows])):
        payload = json.loads(text or "{}")
        if kind != "refused":
            written[id] += filter(None, map(payload.get, _WRITTEN))
        if kind in _DECIDING and payload.get("code") != "answered":
            how = _DECIDING[kind] if payload.get("subject", "plan") == "plan" else "settled"
            how = "narrowed" if payload.get("code") == "narrowed" else how
            decided[id].append(Decision(who.removeprefix("person:"), how, tuple(payload.get("stands_for", ()))))
    return decided, written


def decisions(core: Core, rows: Sequence[ActionRow]) -> dict[str, list[Decision]]:
    """Each action's decisions, in the order in which they were made. A sequence's are followed by its steps'."""
    found: dict[str, list[Decision]] = {}
    with core.db.read() as session:
        steps = [step for row in rows if row.is_sequence for step in session.all(sq.REVISIONS, sequence_id=row.id)]
        every = [*rows, *(step for step in steps if step.audience or step.consumed_at)]
        for start in range(0, len(every), s.BATCH):
            found |= _by_people(session, every[start : start + s.BATCH])[0]
    for step in steps:
        found.setdefault(step.sequence_id or "", []).extend(found.get(step.id, ()))
    return {row.id: list(dict.fromkeys(found.get(row.id, ()))) for row in rows}


def _words(row: ActionRow, envelope: str, decided: list[Decision], written: list[Any], *, evidence: bool) -> set[str]:
    plan = json.loads(envelope)
    head, facts = plan["head"], plan["preview"] or {}
    people = [name for each in decided for name in (each.by, *each.stands_for)]
    said = [row.summary, row.note, row.amount, row.currency, row.operation_id, row.call_key, head.get("goal")]
    said += [row.tool, row.task_id, row.actor, row.agent, people, written, plan["args"]]
    said += [facts.get(name) for name in ("targets", "reason", "preconditions", "environment")]
    said += [json.loads(row.detail)["with"] if row.detail else None, head.get("evidence") if evidence else None]
    # What a read returned is somebody else's data, and often long.
    said.append(json.loads(row.result) if row.result and row.effect_key else None)
    texts: list[str] = []
    _values(said, texts)
    found = search_words.words(texts)
    found.update(search_words.tag("by", name) for name in people)
    named = {"agent": row.agent, "tool": row.tool, "actor": row.actor, "state": row.state, "tier": row.tier}
    found.update(search_words.tag(kind, name) for kind, name in named.items() if name)
    return found


def documents(core: Core, ids: Sequence[str], *, evidence: bool = True) -> Iterator[Document]:
    """In the order of `ids`. No connection is held between two of them."""
    for start in range(0, len(ids), s.BATCH):
        some = ids[start : start + s.BATCH]
        with core.db.read() as session:
            stored = {row.id: (row, envelope) for row, envelope in session.all(s.ACTIONS, **s.batch(some))}
            decided, written = _by_people(session, [row for row, _ in stored.values()])
        for row, envelope in filter(None, map(stored.get, some)):
            text = envelope or (plan.envelope if (plan := core.db.get(PlanRow, row.id)) else "")
            words = _words(row, text, decided[row.id], written[row.id], evidence=evidence)
            yield Document(row, words | _of_steps(core, row, evidence=evidence) if row.is_sequence else words)


def _of_steps(core: Core, sequence: ActionRow, *, evidence: bool) -> set[str]:
    """A sequence is found by anything in its steps, except their states and tiers."""
    found: set[str] = set()
    ids = [step.id for step in core.db.all(sq.REVISIONS, sequence_id=sequence.id)]
    for step in documents(core, ids, evidence=evidence):
        found |= step.words - {search_words.tag("state", step.row.state), search_words.tag("tier", step.row.tier or "")}
    return found
