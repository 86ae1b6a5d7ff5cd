"""A version that an earlier step of the sequence returned is no change, and is the one that the tool must expect."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core
from signoff.model import canonical
from signoff.model.plan import Plan
from signoff.model.preview import Target
from signoff.model.records import ActionRow, ItemRow
from signoff.store import sequences as sq
from signoff.store.session import Session

Json = dict[str, Any]
#: By a target's name: the steps that change it, in order, each with what it was shown to leave.
Afters = dict[str, list[tuple[ActionRow, Any]]]


def _name(target: Json) -> str:
    return f"{target['type']} {target['id']}"


def _returned(session: Session, row: ActionRow) -> Iterator[tuple[str, Json]]:
    """Latest first, in ranges that double, since the nearest steps usually explain everything."""
    last, size = (row.step or 1) - 1, 1
    while last > 0:
        for action_id, text in session.all(sq.VERSIONS, sequence_id=row.sequence_id, first=last - size + 1, last=last):
            yield action_id, json.loads(text)
        last, size = last - size, size * 2


def as_shown(core: Core, loaded: Loaded, facts: Json) -> tuple[Json, Json]:
    """Today's facts with the earlier steps' own changes taken back, and the versions that those steps left."""
    shown = {_name(target): target for target in (loaded.plan.facts or {})["targets"]}
    now = {_name(target): target for target in facts["targets"]}
    moved = {name for name in now.keys() & shown.keys() if now[name].get("version") != shown[name].get("version")}
    by_id: dict[str, list[str]] = {}
    for name in moved:
        by_id.setdefault(str(now[name]["id"]), []).append(name)
    carried: Json = {}
    promised: dict[str, dict[str, Json]] = {}
    with core.db.read() as session:
        for action_id, versions in _returned(session, loaded.row) if moved else ():
            if not any(key in moved or key in by_id for key in versions):
                continue
            if action_id not in promised:
                earlier = load(session, action_id).plan.facts or {}
                promised[action_id] = {_name(target): target for target in earlier.get("targets", ())}
            theirs = promised[action_id]
            for key, version in versions.items():
                # A bare id names only a target that the earlier step had.
                for name in [key] if key in moved else [n for n in by_id.get(key, ()) if n in theirs]:
                    if name in moved and version is not None and version == now[name].get("version"):
                        carried[name] = version
                        now[name] = _taken_back(now[name], shown[name], theirs.get(name, {}))
                    moved.discard(name)
            if not moved:
                break
    return facts | {"targets": list(now.values())}, carried


def _changed_to(was: Any, left: Any) -> Any:
    return was | left if isinstance(was, dict) and isinstance(left, dict) else left


def _taken_back(now: Json, shown: Json, earlier: Json) -> Json:
    """Its `before` may also have become what the earlier step was shown to leave."""
    left = earlier.get("after")
    expected = _changed_to(shown.get("before"), left)
    same = {"version", "before"} if left is not None and now.get("before") == expected else {"version"}
    return {key: now[key] for key in now.keys() - same} | {key: shown[key] for key in shown.keys() & same}


def record(change: Change, row: ActionRow, versions: Json) -> None:
    """In the commit that consumes the step. They are kept as an item of its sequence."""
    item = ItemRow(row.sequence_id or "", row.step or 0, "expected", versions=json.dumps(versions))
    change.session.insert(item, replace=True)
    change.event("order.versions", SYSTEM, row, versions=versions)


def expected(core: Core, row: ActionRow, targets: tuple[Target, ...]) -> tuple[Target, ...]:
    """The targets as the tool gets them."""
    if not (row.sequence_id and targets and (item := core.db.get(ItemRow, row.sequence_id, row.step))):
        return targets
    versions = json.loads(item.versions or "{}")
    return tuple(replace(each, version=versions[each.name]) if each.name in versions else each for each in targets)


def left_by_earlier(core: Core, action_id: str, targets: list[Target]) -> set[str]:
    """The names of those targets that have the version which an earlier step of the action's sequence returned."""
    latest: Json = {}
    with core.db.read() as session:
        row = session.get(ActionRow, action_id)
        for _, versions in _returned(session, row) if row and row.sequence_id else ():
            latest = versions | latest
            if all(each.name in latest or str(each.id) in latest for each in targets):
                break
    known = ((each, latest.get(each.name, latest.get(str(each.id)))) for each in targets)
    return {each.name for each, version in known if version is not None and version == canonical.plain(each.version)}


def as_found(
    session: Session, row: ActionRow, targets: tuple[Target, ...], read: dict[str, Afters]
) -> tuple[Target, ...]:
    """A step was planned before the earlier ones ran. Its undo must go back to what they left.

    `read` keeps what has been read of each sequence, for a caller who undoes many of its steps.
    """
    item = session.get(ItemRow, row.sequence_id, row.step) if row.sequence_id else None
    if not (row.sequence_id and item):
        return targets
    carried = json.loads(item.versions or "{}")
    before = {each.name: each.before for each in targets if each.name in carried}
    if row.sequence_id not in read:
        read[row.sequence_id] = _afters(session, row.sequence_id)
    for name in before:
        for step, after in read[row.sequence_id].get(name, ()):
            if (step.step or 0) < (row.step or 0) and (step.consumed_at or 0) >= row.created_at:
                before[name] = _changed_to(before[name], after)
    return tuple(replace(each, before=before.get(each.name, each.before)) for each in targets)


def _afters(session: Session, sequence_id: str) -> Afters:
    found: Afters = {}
    for step, stored, _ in session.all(sq.PLANS, sequence_id=sequence_id):
        for target in (Plan(stored.envelope).facts or {}).get("targets", ()):
            if target.get("after") is not None:
                found.setdefault(_name(target), []).append((step, target["after"]))
    return found
