"""Totals over a window, so that a hundred small calls count as one large one.

A new call is counted with everything sent and everything that waits, so it gets its true tier at once.
Just before it is sent, it is counted again with what has been sent. Both counts hold a lock that all
calls in the same scope take, so they are exact under concurrency.
"""

from collections.abc import Collection
from datetime import timedelta

from signoff.engine.guards import totals
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Money
from signoff.model.records import ActionRow, Effect, TaskRow
from signoff.model.words import word
from signoff.policy.both import is_as_planned, parts
from signoff.policy.facts import Facts
from signoff.policy.rules import Limit, Policy
from signoff.policy.verdict import Blocked, limit_unchecked
from signoff.store import queries as q
from signoff.store.session import Session


def exceeded(
    session: Session, policy: Policy, row: ActionRow, facts: Facts, *, lock: bool = True, sent_only: bool = False
) -> list[tuple[Limit, Phrase]]:
    """The limits that this call would go over, each with the figures, and those that it cannot be counted against."""
    if not (limits := _binding(policy, row, [row.tool])):
        return []
    if lock:
        take_locks(session, policy, row, [row.tool])
    tools = [tool for tool in totals.tools_used(session, row) if any(limit.covers(tool) for limit in limits)]
    if lock and not sent_only:
        totals.catch_up(session, row.tenant, tools, max(limit.window for limit in limits))
    found = ((limit, _over(session, limit, tools, row, facts, sent_only)) for limit in limits)
    over = [(limit, why) for limit, why in found if why]
    if sent_only and is_as_planned(policy, row):  # What cannot be counted was settled with the plan.
        return over
    each = ((part, limit) for part in parts(policy) for limit in part.limits if limit in limits)
    return over + [gap for part, limit in each if (gap := limit_unchecked(part, limit, facts))]


def _binding(policy: Policy, row: ActionRow, tools: Collection[str]) -> list[Limit]:
    """A limit per agent does not apply to a person's calls."""
    binding = (limit for limit in policy.limits if limit.per != "agent" or row.origin == "agent")
    return [limit for limit in binding if any(map(limit.covers, tools))]


def take_locks(session: Session, policy: Policy, row: ActionRow, tools: Collection[str]) -> None:
    """In one order, so that two calls cannot each hold what the other needs. The task is locked already."""
    for scope in sorted({totals.scope(each.per, row) for each in _binding(policy, row, tools) if each.per != "task"}):
        session.lock_or_insert(Effect(f"limit\n{scope}"))


def _over(
    session: Session, limit: Limit, tools: list[str], row: ActionRow, facts: Facts, sent_only: bool
) -> Phrase | None:
    names, money = [tool for tool in tools if limit.covers(tool)], facts.preview.amount
    used = totals.used(session, row, limit.per, names, limit.window, sent_only=sent_only)
    used.add_calls(money.amount if money else None, money.currency if money else None, 1, facts.count)
    cited = {"name": limit.name, "per": word(limit.per), "window": timedelta(seconds=limit.window)}

    def over(total: object, most: object) -> Phrase:
        return say(
            "With this call the total is {total}, over the limit '{name}' of {most} per {per} in {window}",
            total=total,
            most=most,
            **cited,
        )

    calls, targets = int(used["calls"]), int(used["targets"])
    if limit.calls is not None and calls > limit.calls:
        return over(say("{count} calls", count=calls), limit.calls)
    if limit.targets is not None and facts.count and targets > limit.targets:
        return over(say("{count} targets", count=targets), limit.targets)
    if limit.amount is None or money is None or money.currency != limit.currency:
        return None
    total = used[f"amount {limit.currency}"]
    return over(Money(total, limit.currency), Money(limit.amount, limit.currency)) if total > limit.amount else None


def room_to_wait(session: Session, policy: Policy, task: TaskRow) -> None:
    """Refuse a new request if the task has `max_pending` waiting already."""
    if task.chain_length < policy.max_pending:  # Each request has left at least one event.
        return
    here = {"tenant": task.tenant, "task_id": task.id, "now": session.now()}
    waiting = session.all(q.COUNT_WAITING, **here)[0]
    if waiting >= policy.max_pending:
        raise Blocked("too_many_pending", say("{count} requests are waiting in this task already.", count=waiting))
