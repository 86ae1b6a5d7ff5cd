"""How much has been used in a window, at a cost that does not grow with the number of finished calls.

An action counts by its own row while `counted_at` is set. Some time after it has ended for good, it is moved into
the running totals of its task, actor, agent and tenant. A window's share of those is the newest total, less the one
at the window's start. The totals do not depend on the policy, so any later limit can use them.
"""

import json
from collections import defaultdict
from collections.abc import Collection
from decimal import MAX_PREC, Context, Decimal

from signoff.model.records import ActionRow, Effect, TotalRow
from signoff.store import queries as q
from signoff.store.session import Session

#: The column that tells apart the subjects of a limit's `per`.
_COLUMN = {"task": "task_id", "actor": "actor_folded", "agent": "agent", "tenant": "tenant"}
_EXACT = Context(prec=MAX_PREC)
#: How many finished actions may count by their own rows. More slow each count; fewer take the tenant's lock more often.
LOOSE = 15


class Usage(dict[str, Decimal]):
    """The `calls`, the `targets`, and for each currency its `amount CODE`."""

    def __missing__(self, name: str) -> Decimal:
        return Decimal(0)

    def add(self, name: str, value: Decimal | str | int, times: int = 1) -> None:
        self[name] = _EXACT.fma(Decimal(value), times, self[name])

    def add_calls(self, amount: Decimal | str | None, currency: str | None, calls: int, targets: int) -> None:
        self.add("calls", calls)
        self.add("targets", targets)
        if amount:
            self.add(f"amount {currency}", amount, calls)

    def add_sums(self, sums: str | None, times: int = 1) -> None:
        for name, value in json.loads(sums or "{}").items():
            self.add(name, value, times)


def _subject(per: str, row: ActionRow) -> str:
    """Agents that give no name share one count."""
    return getattr(row, _COLUMN[per]) or ""


def scope(per: str, row: ActionRow) -> str:
    return f"{row.tenant}\n{per}\n{_subject(per, row)}"


def tools_used(session: Session, row: ActionRow) -> set[str]:
    """Read in this order, so that a tool whose calls are moved in between is in one of the two."""
    session.expect(q.TOOLS_TOTALLED, scope=scope("tenant", row))
    counted = session.all(q.TOOLS_COUNTED, tenant=row.tenant)
    return {row.tool, *counted, *session.all(q.TOOLS_TOTALLED, scope=scope("tenant", row))}


def used(session: Session, row: ActionRow, per: str, tools: list[str], window: float, *, sent_only: bool) -> Usage:
    """What the other calls to these tools add up to, in this action's scope."""
    usage, now = Usage(), session.now()
    query = q.usage(_COLUMN[per], len(tools), sent_only=sent_only)
    whose = {"tenant": row.tenant, "subject": _subject(per, row), "scope": scope(per, row), "besides": row.id}
    for first, second, calls, targets in session.all(query, since=now - window, now=now, **whose, **q.numbered(tools)):
        if calls:
            usage.add_calls(first, second, calls, int(targets))
        else:
            usage.add_sums(first)
            usage.add_sums(second, -1)
    return usage


def catch_up(session: Session, tenant: str, tools: Collection[str], window: float) -> None:
    """Move the window's finished actions into the totals, once there are enough. Take a limit's locks first."""
    which = {"tenant": tenant, "since": session.now() - window, **q.numbered(tools)}
    if not session.one(q.more_to_total(len(tools)), size=LOOSE, **which):
        return
    session.lock_or_insert(Effect(f"totals\n{tenant}"))
    moving: dict[tuple[str, str], dict[float, list[ActionRow]]] = defaultdict(lambda: defaultdict(list))
    for row in session.all(q.to_total(len(tools)), **which):
        for per in _COLUMN:
            moving[scope(per, row), row.tool][row.counted_at or 0].append(row)
        session.update(row, counted_at=None)
    for (name, tool), rows in moving.items():
        stored = {total.at: total.sums for total in session.all(q.TOTALS_FROM, scope=name, tool=tool, since=min(rows))}
        usage, previous = Usage(), None
        # An action that ended late also raises every total after it.
        for at in sorted({*stored, *rows}):
            if at in stored:
                usage.add_sums(previous, -1)
                usage.add_sums(previous := stored[at])
            for row in rows.get(at, ()):
                usage.add_calls(row.amount, row.currency, 1, row.targets)
            session.insert(TotalRow(name, tool, at, json.dumps(usage, default=str)), replace=True)
