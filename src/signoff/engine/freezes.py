"""Stop a tenant's writes, or all calls of one agent or to one tool, until a person lifts that."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from signoff.engine.change import Change, person
from signoff.engine.core import Core, administration
from signoff.engine.standing import Standing, freezes_setting
from signoff.model import bounds, times
from signoff.model.phrase import say
from signoff.model.records import Setting

#: Who may set or lift one.
ROLES = frozenset({"operator", "admin"})


@dataclass(frozen=True)
class Freeze:
    """With neither `agent` nor `tool`, it stops every write in the tenant."""

    tenant: str
    agent: str | None
    tool: str | None
    by: str
    reason: str
    at: datetime


def in_force(core: Core, tenant: str) -> list[Freeze]:
    with core.db.read() as session:
        stored = session.get(Setting, freezes_setting(bounds.name(tenant, "tenant")))
    return [Freeze(tenant, **{**f, "at": times.moment(f["at"])}) for f in json.loads(stored.value if stored else "[]")]


def freeze(core: Core, tenant: str, by: str, reason: str, agent: str | None, tool: str | None) -> Freeze:
    reason = bounds.statement(reason, "reason")
    with core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
        others, _ = _split(change, by, agent, tool)
        now = change.now
        _store(change, [*others, {"agent": agent, "tool": tool, "by": by, "reason": reason, "at": now}])
        change.event("freeze.set", person(by), notice=True, agent=agent, tool=tool, reason=reason)
        return Freeze(tenant, agent, tool, by, reason, times.moment(now))


def lift(core: Core, tenant: str, by: str, agent: str | None, tool: str | None) -> None:
    with core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
        others, found = _split(change, by, agent, tool)
        if not found:
            raise change.refuse(person(by), None, "not_frozen", say("There is no such freeze. Name it as it was set."))
        _store(change, others)
        change.event("freeze.lifted", person(by), notice=True, agent=agent, tool=tool)


def _split(change: Change, by: str, agent: str | None, tool: str | None) -> tuple[list[dict[str, Any]], bool]:
    """The tenant's other freezes, and whether this one is in force."""
    for name, what in ((agent, "agent's name"), (tool, "tool's name")):
        if name is not None:
            bounds.name(name, what)
    standing = Standing.of(change.session, change.task.tenant, by)
    if standing.roles(by).isdisjoint(ROLES):
        message = say("Only an operator or an admin may set or lift a freeze, and {by} is neither.", by=by)
        raise change.refuse(person(by), None, "not_eligible", message)
    others = [each for each in standing.freezes if _scope(each["agent"], each["tool"]) != _scope(agent, tool)]
    return others, len(others) < len(standing.freezes)


def _scope(*names: str | None) -> list[str]:
    return [(name or "").casefold() for name in names]


def _store(change: Change, freezes: list[dict[str, Any]]) -> None:
    change.session.insert(Setting(freezes_setting(change.task.tenant), json.dumps(freezes)), replace=True)
