"""Stop a tenant's writes, or all calls of one agent or to one tool, until a person lifts that."""

import json
from collections.abc import Iterator
from typing import Any

from signoff.engine.guards import frozen
from signoff.engine.identity import known_names
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core, administration
from signoff.engine.transaction.roles_now import Standing, freezes_setting
from signoff.model import bounds, times
from signoff.model.names import fold
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, Setting
from signoff.model.words import listed
from signoff.operations.controls import Controls
from signoff.operations.declaration import serves
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.store.wakeups import topic
from signoff.views.administration import Freeze
from signoff.views.caller import Caller

#: Who may set or lift one.
ROLES = frozenset({"operator", "admin"})


def in_force(core: Core, tenant: str) -> list[Freeze]:
    with core.db.read() as session:
        every = frozen.in_force(session, bounds.name(tenant, "tenant"))
        return [_view(session, tenant, each, [other for other in every if other is not each]) for each in every]


def _view(session: Session, tenant: str, freeze: frozen.Stored, others: list[frozen.Stored]) -> Freeze:
    holds = sum(1 for _ in _held_only_by(session, tenant, [freeze], others))
    return Freeze(tenant, **{**freeze, "at": times.moment(freeze["at"])}, holds=holds)


def _held_only_by(
    session: Session, tenant: str, these: list[frozen.Stored], others: list[frozen.Stored]
) -> Iterator[ActionRow]:
    """The approved actions that could run if these freezes were lifted."""
    after = ""
    while page := session.all(q.READY, tenant=tenant, after=after):
        live = (row for row in page if row.state == "approved" and session.now() < (row.expires_at or 0))
        yield from (row for row in live if frozen.holding(row, these) and not frozen.holding(row, others))
        after = page[-1].id


@serves(Controls.freeze)
def freeze(core: Core, caller: Caller, reason: str, agent: str | None, tool: str | None, unseen: bool) -> Freeze:
    by, tenant = caller.person, caller.tenant
    reason, (agent, tool) = bounds.statement(reason, "reason"), _names(agent, tool)
    unknown = None
    if not unseen:
        known_names.check_tenant(core, tenant)
        opened = core.opened.agents(tenant)
        with core.db.read() as session:
            unknown = known_names.to_freeze(core, session, tenant, agent, tool, opened)
    with core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
        others, _ = _split(change, by, agent, tool)
        if unknown:
            raise change.refuse(person(by), None, unknown.code, unknown._phrase or unknown.message)
        stored = {"agent": agent, "tool": tool, "by": by, "reason": reason, "at": change.now}
        _store(change, [*others, stored])
        change.event("freeze.set", person(by), notice=True, agent=agent, tool=tool, reason=reason)
        return _view(change.session, tenant, stored, others)


@serves(Controls.unfreeze)
def lift(core: Core, caller: Caller, agent: str | None, tool: str | None) -> None:
    by, tenant = caller.person, caller.tenant
    agent, tool = _names(agent, tool)
    with core.changing_task(administration(bounds.name(tenant, "tenant"))) as change:
        others, found = _split(change, by, agent, tool)
        if not found:
            raise change.refuse(person(by), None, "not_frozen", _not_among(others))
        released = _held_only_by(change.session, tenant, found, others)
        change.session.topics.update([topic(tenant, row.task_id) for row in released])
        _store(change, others)
        change.event("freeze.lifted", person(by), notice=True, agent=agent, tool=tool)


def _names(agent: str | None, tool: str | None) -> tuple[str | None, str | None]:
    """A blank name is refused. Treating it as no name would set or lift a wider freeze than was meant."""
    return (
        None if agent is None else bounds.name(bounds.name(agent, "agent's name").strip(), "agent's name"),
        None if tool is None else bounds.name(bounds.name(tool, "tool's name").strip(), "tool's name"),
    )


def _not_among(freezes: list[dict[str, Any]]) -> Phrase:
    why = say("There is no such freeze. Name it as it was set.")
    scopes = [
        " ".join(f"{name}={each[name]}" for name in ("agent", "tool") if each[name]) or say("All writes")
        for each in freezes
    ]
    return say("{why} In force: {freezes}.", why=why, freezes=listed(scopes)) if freezes else why


def _split(
    change: Change, by: str, agent: str | None, tool: str | None
) -> tuple[list[frozen.Stored], list[frozen.Stored]]:
    """The tenant's other freezes, and this one if it is in force."""
    standing = Standing.of(change.session, change.task.tenant, by)
    if standing.roles(by).isdisjoint(ROLES):
        message = say("Only an operator or an admin may set or lift a freeze, and {by} is neither.", by=by)
        raise change.refuse(person(by), None, "not_eligible", message)
    others = [each for each in standing.freezes if _scope(each["agent"], each["tool"]) != _scope(agent, tool)]
    return others, [each for each in standing.freezes if each not in others]


def _scope(*names: str | None) -> list[str]:
    return [fold(name or "") for name in names]


def _store(change: Change, freezes: list[dict[str, Any]]) -> None:
    change.session.insert(Setting(freezes_setting(change.task.tenant), json.dumps(freezes)), replace=True)
