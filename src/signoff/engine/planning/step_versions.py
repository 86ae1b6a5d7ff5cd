"""A version that an earlier step of the sequence returned is no change, and is the one that the tool must expect."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core
from signoff.model.preview import Target
from signoff.model.records import ActionRow, ItemRow
from signoff.store import sequences as sq
from signoff.store.session import Session

Json = dict[str, Any]


def _name(target: Json) -> str:
    return f"{target['type']} {target['id']}"


def _returned(session: Session, row: ActionRow) -> Iterator[tuple[str, Json]]:
    """Latest first. The step just before is read by itself, since it usually explains everything."""
    last = (row.step or 1) - 1
    for first, end in ((last, last), (1, last - 1)):
        for action_id, text in session.all(sq.VERSIONS, sequence_id=row.sequence_id, first=first, last=end):
            yield action_id, json.loads(text)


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
            if action_id not in promised:
                promised[action_id] = {_name(t): t for t in (load(session, action_id).plan.facts or {})["targets"]}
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


def _taken_back(now: Json, shown: Json, earlier: Json) -> Json:
    """Its `before` may also have become what the earlier step was shown to leave."""
    was, left = shown.get("before"), earlier.get("after")
    expected = was | left if isinstance(was, dict) and isinstance(left, dict) else left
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
