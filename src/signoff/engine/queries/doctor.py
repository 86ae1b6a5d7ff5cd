"""What is set up wrongly or is not running, and how to put it right. Nothing here writes or sends."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from signoff.audit.keys import key_path
from signoff.engine.planning import active_policy
from signoff.engine.queries.installation import WORKER_SEEN
from signoff.engine.queries.listing import waiting_on
from signoff.engine.transaction import sequence_state
from signoff.engine.transaction.action_record import load
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model.effects import TIER_OF
from signoff.model.names import DEFAULT_TENANT, NameSet
from signoff.model.quorum import ACTOR, Roster, Terms, without_actor
from signoff.model.records import ActionRow, Setting
from signoff.model.short_text import compact
from signoff.policy import gaps
from signoff.policy.both import HOW_TO_END
from signoff.policy.facts import Facts
from signoff.policy.rules import Policy
from signoff.store import health, listing, notices
from signoff.store import queries as q
from signoff.store.session import Session

#: A worker shows itself every 30 seconds, and does what is due within one.
_SILENT = 90.0
_RECENT_ACTIONS = 500
_PAGE = 500


@dataclass(frozen=True)
class Finding:
    #: database, key, worker, channels, seats, tools or policy.
    check: str
    level: Literal["ok", "warning", "problem"]
    text: str
    fix: str | None = None


#: More checks of one tenant. The last argument is what a suggested command needs to name that tenant.
Check = Callable[[Core, Session, str, str], Iterable[Finding]]


def examine(core: Core, *more: Check) -> list[Finding]:
    with core.db.read() as session:
        tenants = session.all(health.TENANTS) or [DEFAULT_TENANT]
        policy = active_policy.foreseen(core, session) or core.policy(session)
        found = [*_database(core, session), _key(core), _worker(session)]
        if policy.observe:
            text = f"Only observed, so nobody is asked: {', '.join(policy.observe)}."
            found.append(Finding("policy", "warning", text, "Read `signoff report`, then take them out of `observe`."))
        found += _policy(core, session, policy, tenants)
        for tenant in tenants:
            where = "" if tenant == DEFAULT_TENANT else f" --tenant {tenant}"
            own = [each for check in more for each in check(core, session, tenant, where)]
            own += [*_seats(session, policy, tenant, where), *_tools(core, session, tenant)]
            found += [Finding(f.check, f.level, f"{tenant}: {f.text}" if where else f.text, f.fix) for f in own]
    return list(dict.fromkeys(found))


def _database(core: Core, session: Session) -> Iterator[Finding]:
    yield Finding("database", "ok", f"{core.db.name} answers, and its tables are up to date.")
    if core.db.driver.is_remote and session.one(health.FSYNC) != "on":
        text = "PostgreSQL does not wait for the disk, so a power cut could bring back a used approval."
        yield Finding("database", "problem", text, "Set fsync = on in postgresql.conf.")


def _policy(core: Core, session: Session, policy: Policy, tenants: list[str]) -> Iterator[Finding]:
    for each in active_policy.apart(core, session):
        text = f"{each.source} (version {each.version}) is not active, so its program's calls must pass both policies."
        yield Finding("policy", "warning", text, HOW_TO_END)
    if unfilled := active_policy.nobody_approves(session, core.active_policy(session)):
        yield Finding("policy", "problem", unfilled, "signoff people add NAME --role ROLE")
    for tier in sorted(policy.retention.keys() - policy.erases_after.keys()):
        kept = compact(policy.retention[tier])
        text = f"The retention of {tier} is stored as {kept}, which may have meant months or days. Nothing is erased."
        yield Finding("policy", "problem", text, "Write it with its unit, such as 180d, and activate the policy.")
    if not any(policy.entries()):
        return
    calls = {
        tool.name: gaps.typical(tool.name, tool.effects, tool.schema) for tool in core.tools if not tool.has_preview
    }
    for tenant in tenants:
        for row in _recent_calls(session, tenant):
            if row.tool not in calls and (plan := load(session, row.id).plan).preview:
                calls[row.tool] = Facts.of_plan(row, plan)
    for _, _, problem, fix in gaps.foreseen(policy, list(calls.values())):
        yield Finding("policy", "warning", problem, fix)


def _key(core: Core) -> Finding:
    path = key_path(core.db.location)
    if os.name == "posix" and path.stat().st_mode & 0o077:
        return Finding("key", "warning", f"Other users can read or change {path}.", f"chmod 600 {path}")
    return Finding("key", "ok", f"{path} is this database's key. Keep a copy apart from the backups.")


def _worker(session: Session) -> Finding:
    now, seen = session.now(), session.get(Setting, WORKER_SEEN)
    fix = "Run `signoff serve` or `signoff worker APP`, or wrap your program in `with gate.worker():`."
    oldest = session.one(notices.OUTBOX)
    late = now - (oldest.notice_at or now) if oldest else 0
    if seen and now - float(seen.value) < _SILENT and late < _SILENT:
        ago = compact(max(round(now - float(seen.value)), 1))
        return Finding("worker", "ok", f"A worker was running {ago} ago. One that still is shows itself every 30s.")
    if late >= _SILENT:
        return Finding("worker", "problem", f"Notices have waited {compact(late)} for a worker.", fix)
    text = "No worker is running, so nobody is told of anything, and a lost call is not noticed."
    return Finding("worker", "warning", text, fix)


def _seats(session: Session, policy: Policy, tenant: str, where: str) -> list[Finding]:
    roster, tiers = Standing.of_everyone(session, tenant).roster, policy.tiers
    needs = {"L3": tiers.l3.approvers, **{f"the rule '{rule.name}'": rule.approvers for rule in policy.rules}}
    needs |= {} if tiers.l2.actor_may_confirm and len(tiers.l2.approvers) == 1 else {"L2": tiers.l2.approvers}
    needs["settling an unknown outcome"] = ("operator",)
    found = []
    for what, seats in needs.items():
        if empty := Terms(without_actor(seats)).unfillable(roster):
            text = f"Nobody can fill the seat {' or '.join(empty)}, which {what} needs."
            found.append(Finding("seats", "warning", text, f"signoff people add NAME --role {empty[0]}{where}"))
    found += _actor_seat(session, policy, tenant, roster)
    unfillable = lru_cache(_PAGE)(lambda terms: terms.unfillable(roster))
    blocked = (row for row in _waiting(session, tenant) if unfillable(row.terms))
    if first := next(blocked, None):
        role, count = unfillable(first.terms)[0], 1 + sum(1 for _ in blocked)
        text = f"Requests that nobody can approve: {count}. {first.id} needs another {role}."
        found.append(Finding("seats", "problem", text, f"signoff people add NAME --role {role}{where}"))
    return found or [Finding("seats", "ok", "The enrolled people can fill every seat.")]


def _actor_seat(session: Session, policy: Policy, tenant: str, roster: Roster) -> Iterator[Finding]:
    if holders := sorted(name for name, roles in roster.items() if ACTOR in roles):
        text = f"The role actor fills no seat, since that seat is for whom the agent works. It is held by {holders[0]}."
        yield Finding("seats", "warning", text, "Give the role another name.")
    tiers = {"L2": policy.tiers.l2.approvers, "L3": policy.tiers.l3.approvers}
    staff_only = [
        rule
        for rule in policy.rules
        if rule.approvers and ACTOR not in NameSet(rule.approvers + tiers["L3" if rule.tier == "L3" else "L2"])
    ]
    if staff_only and any(
        row.kind == "app" and not row.revoked_at for row in session.all(q.BEARER_TOKENS, tenant=tenant)
    ):
        for rule in staff_only:
            text = f"Under the rule '{rule.name}', staff decide and your app's user is not asked."
            fix = f"To ask the user first, write approvers: [{', '.join((ACTOR, *rule.approvers))}]"
            yield Finding("seats", "warning", text, fix)


def _waiting(session: Session, tenant: str) -> Iterator[ActionRow]:
    """Every request that can still be decided, holding only a page of them at a time."""
    for audience in session.all(listing.AUDIENCES, tenant=tenant):
        yield from waiting_on(session, tenant, "audience", audience, size=_PAGE)


def _recent_calls(session: Session, tenant: str) -> Iterator[ActionRow]:
    for row in session.all(listing.history(), tenant=tenant, size=_RECENT_ACTIONS):
        yield from sequence_state.steps_of(session, row.id) if row.is_sequence else [row]


def _tools(core: Core, session: Session, tenant: str) -> list[Finding]:
    """This process's L3 tools, and those that the latest plans show to be."""
    risky: dict[str, tuple[bool, bool, bool]] = {}
    for row in _recent_calls(session, tenant):
        if row.tier == "L3" and row.plan_hash and row.tool not in risky:
            head = load(session, row.id).plan.head
            risky[row.tool] = head["computed"], bool(head["reconciler"] or head["dedupes_for"]), bool(row.hosted)
    for tool in core.tools:
        if tool.name in risky or any(TIER_OF[effect] == "L3" for effect in tool.effects):
            risky[tool.name] = tool.hooks.preview is not None, tool.is_recoverable, False
    found = []
    for name, (previews, recovers, hosted) in sorted(risky.items()):
        if not previews:
            fix = "Give it `amount` or `targets` in the policy's `tools`." if hosted else f"Add @{name}.preview."
            found.append(Finding("tools", "warning", f"{name} is L3 and has no preview: people decide blind.", fix))
        if not recovers:
            fix = "Give it `reconcile` in the policy's `tools`, or one of its adapter's `reconcilers`."
            fix = fix if hosted else f"Add @{name}.reconcile, or dedupes_for=."
            text = f"{name} is L3 and has no reconciler: each lost reply needs a person."
            found.append(Finding("tools", "warning", text, fix))
    if not risky:
        return [Finding("tools", "ok", "No L3 tool is known. Name APP to check its tools.")]
    return found or [Finding("tools", "ok", "Each L3 tool has a preview and can be reconciled.")]
