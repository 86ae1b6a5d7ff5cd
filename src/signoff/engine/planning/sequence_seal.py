"""Once every step has its plan, make the one plan that covers them, and ask for what they need together."""

import json
from collections import Counter
from itertools import groupby
from typing import Any

from signoff.engine.guards import declines, duplicate_effects, limits, order, totals, vote_substitutes
from signoff.engine.planning import actor_seat, admit, write_plan
from signoff.engine.planning.draft import Draft
from signoff.engine.transaction.action_record import Loaded, steps_with_plans
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import canonical, narrowing, sequences, times
from signoff.model.facts import facts_of
from signoff.model.phrase import Phrase, say
from signoff.model.plan import Plan
from signoff.model.preview import Money, Preview
from signoff.model.quorum import Terms, staff_of_all
from signoff.model.records import ActionRow, GrantRow, PlanRow
from signoff.model.short_text import clip
from signoff.policy.verdict import Blocked, Verdict

#: How many of its steps' reasons and warnings a sequence repeats.
_REPEATED = 20


def whole(calls: list[tuple[str, str]]) -> Draft:
    """The draft of a sequence's own action. Each call is a tool, and the canonical text of its arguments."""
    each = (canonical.join({"args": args, "tool": canonical.dumps(tool)}) for tool, args in calls)
    return Draft(sequences.TOOL, args_text=canonical.join({"steps": f"[{','.join(each)}]"}))


def summary(tools: list[str]) -> str:
    runs = ((tool, len(list(same))) for tool, same in groupby(tools))
    named = ", ".join(tool if count == 1 else f"{count} × {tool}" for tool, count in runs)
    return clip(f"{len(tools)} {'step' if len(tools) == 1 else 'steps'}: {named}", 160)


def seal(core: Core, change: Change, row: ActionRow) -> Loaded:
    """Take a sequence out of `planning`."""
    session, steps = change.session, steps_with_plans(change.session, row.id)
    session.update(row, own_policy=steps[0].row.own_policy, outsider=steps[0].row.outsider, epoch=change.task.epoch)
    policy = core.policy(session, row)
    place = order.join(session, row) if row.turn else None
    unmet = bool(place and place.unmet) and not all(policy.observes(step.row.tool) for step in steps)
    skips = skips_host_rules(change, row)
    _spend_grants_only_if_enough(change, row, [step.row for step in steps], asked=unmet or skips)
    tier = max(step.row.tier or "L0" for step in steps)
    terms = _joint_terms(change, row, tier, [step.row for step in steps])
    draft = whole([(step.row.tool, step.plan.args_text) for step in steps])
    draft.dropped, draft.skips_host_rules, reasons = dropped_from(change, row), skips, []
    if not terms.seats and (why := _why_asked(draft, unmet=unmet)):
        (verdict := Verdict()).raise_to("L2", why)
        tier, terms, reasons = max(tier, "L2"), verdict.terms(policy, row.actor, [change.task.actor]), verdict.reasons
    terms = actor_seat.kept(session, row, terms)
    try:
        if terms.seats:
            declines.check(session, policy, row, asks=terms.asks is not None)
        if (
            terms.seats
            and row.origin == "agent"
            and row.editors == "[]"
            and row.link not in (narrowing.LINK, order.LINK, "reconsider")
        ):
            limits.room_to_wait(session, policy, change.task)
    except Blocked as blocked:
        return deny(core, change, row, draft, blocked)

    decide_by = change.now + (policy.tiers.of(tier).decide_within if terms.seats else 0)
    valid_until = min(step.row.valid_until or 0 for step in steps)
    head = _describe(change, row, draft, steps)
    admit.set_terms(change, row, policy, tier, terms, decide_by, valid_until)
    reasons += _of_steps([(step.row, step.plan.reasons) for step in steps if step.row.tier == tier])
    head |= {
        "policy_version": row.policy_version,
        "tier": tier,
        "reasons": [reason.to_json() for reason in reasons],
        "terms": terms.to_json(),
        "idempotency_key": row.idempotency_key,
        "valid_until": times.iso(valid_until),
    }
    if place:
        draft.place, head["after"] = place, place.for_plan(row)
        session.update(row, warnings=duplicate_effects.dump(order.warnings_anew(row, place)))
        if place.pending:  # Its first step is held with it.
            session.update(row, waits=True)
            session.update(steps[0].row, waits=True, after_id=row.after_id, order="turn")
    loaded = write_plan.store(core, change, row, draft, head)
    session.update(row, plan_hash=loaded.plan.hash)
    admit.proposed(change, row, reasons=list(map(str, reasons)), terms=terms.to_json(), steps=len(steps))
    for step in steps:  # They count in limits as long as the sequence waits, and its timer ends them.
        session.update(step.row, expires_at=row.expires_at, due_at=None)
    if terms.seats:
        admit.ask_people(change, row)
    else:
        session.update(row, waiver=next((s.row.waiver for s in steps if not s.row.awaits_sequence), None))
        admit.approve(change, row, "policy")
    loaded.steps = steps_with_plans(session, row.id)
    return loaded


def _why_asked(draft: Draft, *, unmet: bool) -> Phrase | None:
    """Why people decide, even if no step needs them."""
    if draft.dropped:  # Dropping a step is no yes to the others.
        return say("What is left after a person dropped steps needs a yes")
    if unmet:
        return order.why_asked()
    return say("The agent's host cannot check the steps one by one") if draft.skips_host_rules else None


def skips_host_rules(change: Change, row: ActionRow) -> bool:
    stored = change.session.get(PlanRow, row.id)
    return stored is not None and "skips_host_rules" in Plan(stored.envelope).head


def dropped_from(change: Change, row: ActionRow) -> tuple[narrowing.Narrowing, ...]:
    stored = change.session.get(PlanRow, row.id)
    return Plan(stored.envelope).dropped if stored else ()


def deny(core: Core, change: Change, row: ActionRow, draft: Draft, blocked: Blocked) -> Loaded:
    standing = Standing.of(change.session, row.tenant, row.actor)
    policy = core.binding(change.session, standing.policy_version, row)
    change.session.update(row, outsider=standing.outsider(row.actor, policy))
    loaded = write_plan.store(core, change, row, draft, {})
    admit.proposed(change, row)
    change.move(row, "denied", "policy", blocked.code, blocked.why)
    return loaded


def _spend_grants_only_if_enough(change: Change, row: ActionRow, steps: list[ActionRow], *, asked: bool) -> None:
    """If people are asked about any step, or a grant has too few uses left, people decide all of them."""
    granted = [step for step in steps if (step.waiver or "").startswith("grant:")]
    needed = Counter(step.waiver for step in granted)
    grants = {step.waiver: vote_substitutes.of(change.session, step) for step in granted}
    enough = all(isinstance(g, GrantRow) and g.used + needed[name] <= g.uses for name, g in grants.items())
    if asked or not enough or any(step.terms.seats and step.awaits_sequence for step in steps):
        for step in granted:
            change.session.update(step, waiver=vote_substitutes.with_sequence(row.id))


def _joint_terms(change: Change, row: ActionRow, tier: str, steps: list[ActionRow]) -> Terms:
    """Every seat that any step needs. Someone may fill one only if each step would let them."""
    consents, each = staff_of_all(step.terms for step in steps if step.awaits_sequence)
    if not each:
        return Terms(execute_within=steps[0].terms.execute_within).after(consents)
    counted: Counter[str] = Counter()
    for terms in sorted(each, key=lambda terms: -len(terms.seats)):
        counted |= Counter(terms.seats)
    seats = tuple(counted.elements())
    barred = {name for terms in each for name in terms.barred}
    if tier == "L3":
        barred |= {row.actor, change.task.actor, *row.edited_by}
    backups = set.intersection(*(set(terms.backups) for terms in each))
    confirms = not barred and len(seats) == 1 and all(terms.confirmer for terms in each)
    return Terms(
        seats=seats,
        confirmer=each[0].confirmer if confirms else None,
        barred=tuple(sorted(barred)),
        execute_within=steps[0].terms.execute_within,
        backups=tuple(sorted(backups - set(seats) if tier == "L3" else backups)),
        backup_after=min((terms.backup_after for terms in each if terms.backup_after is not None), default=None),
        told=tuple(dict.fromkeys(role for terms in each for role in terms.told)),
    ).after(consents)


def _of_steps(said: list[tuple[ActionRow, list[Phrase]]]) -> list[Phrase]:
    every = [sequences.about(row.step, row.tool, why) for row, phrases in said for why in phrases]
    if len(every) > _REPEATED:
        every[_REPEATED:] = [say("The steps show {count} more.", count=len(every) - _REPEATED)]
    return every


def _describe(change: Change, row: ActionRow, draft: Draft, steps: list[Loaded]) -> dict[str, Any]:
    """Give the row and the draft what the steps add up to, and return the same for the plan's head."""
    rows, heads, used = [step.row for step in steps], [step.plan.head for step in steps], totals.Usage()
    for each in rows:
        used.add_calls(each.amount, each.currency, 1, each.targets)
    amounts = {each.currency: used[f"amount {each.currency}"] for each in rows if each.currency}
    amount = next(Money(total, currency) for currency, total in amounts.items()) if len(amounts) == 1 else None
    preview = Preview(summary([each.tool for each in rows]), amount=amount)
    draft.facts, draft.read_at = facts_of(preview), min(times.from_iso(head["read_at"]) for head in heads)
    draft.facts_text = canonical.dumps(draft.facts)
    found = [source for step in steps for source in step.plan.sources.items()]
    draft.sources = dict(sorted(found, key=lambda source: source[1].origin == "content"))  # The last one wins.
    warnings = [(each, [*map(Phrase.from_json, json.loads(each.warnings))]) for each in rows]
    change.session.update(
        row,
        summary=preview.summary,
        amount=amount and str(amount.amount),
        currency=amount and amount.currency,
        targets=int(used["targets"]),
        risk=max(each.risk for each in rows),
        warnings=duplicate_effects.dump([*map(Phrase.from_json, json.loads(row.warnings)), *_of_steps(warnings)]),
    )

    def joined(name: str) -> list[str]:
        effects = {effect for head in heads for effect in head[name]}
        return sorted(effects - {"read"} or effects)

    listed = [
        {"action": each.id, "tool": each.tool, "plan_hash": each.plan_hash, "tier": each.tier, "summary": each.summary}
        | {"separately": "separately" in head}
        for each, head in zip(rows, heads, strict=True)
    ]
    danger = next((f"Step {step.row.step}: {step.plan.danger}" for step in steps if step.plan.danger), None)
    return {
        **dict.fromkeys(("tool_version", "requires_role", "compensation", "dedupes_for")),
        **({"danger": danger} if danger else {}),
        "batch": row.batch,
        "reconciler": False,
        "computed": all(head["computed"] for head in heads),
        "declared": joined("declared"),
        "effects": joined("effects"),
        "reversible": all(head["reversible"] for head in heads),
        "steps": listed,
        "totals": {"amounts": {name: str(total) for name, total in amounts.items()}, "targets": row.targets},
    }
