"""A shop whose plans hold things that are only for staff."""

from signoff import Execution, Money, NoEffect, Preview, Target
from tests.support import activate

#: No answer to an app may hold any of these.
FOR_STAFF = ("sue", "olga", "bob", "supervisor", "approver", "big-refunds", "for-staff-only", "L2", "hunter2", "http:")
POLICY = {
    "allow": [{"name": "refunds", "tools": ["pay"], "tier": "L2"}],
    "rules": [
        {"name": "big-refunds", "tools": ["pay"], "when": "amount > 100", "approvers": ["actor", "supervisor"]},
        {"name": "for-staff-only", "tools": ["close"], "approvers": ["supervisor"]},
    ],
    "max_pending": 500,
}


def leaks(*answers):
    text = repr(answers)
    return [word for word in FOR_STAFF if word in text.replace("`approvers`", "")]


def open_shop(gate):
    """Returns each order's owner and version. Alice confirms `pay`, and above 100 a supervisor does too."""
    orders = {"A1": ["alice", 1], "A2": ["alice", 1], "lost": ["alice", 1], "C1": ["carl", 1]}

    @gate.tool(effects={"external", "irreversible"})
    def pay(order: str, amount: str = "12.50", currency: str = "EUR") -> str:
        """Refund an order."""
        if order == "lost":
            raise TimeoutError("for-staff-only")
        return "paid"

    @pay.preview
    def _(order: str, amount: str, currency: str) -> Preview:
        owner, version = orders[order]
        change = {"before": {"state": f"paid by {owner}"}, "after": {"state": "refunded"}}
        return Preview(
            f"Refund order {order}",
            amount=Money(amount, currency),
            targets=[Target("order", order, owner=owner, version=version, **change)],
            evidence={"note": "for-staff-only"},
            reason="for-staff-only",
            preconditions={"risk": "for-staff-only"},
        )

    @gate.tool(effects={"external"})
    def close(account: str, password: str = "hunter2") -> str:
        """Close an account."""
        return "closed"

    @gate.tool(effects={"external"}, batch="items")
    def unsubscribe(lists: list[str], run: Execution) -> str:
        """Leave some mailing lists."""
        if run.targets[0].id == "broken":
            raise NoEffect("for-staff-only")
        return "left"

    @unsubscribe.preview
    def _(lists: list[str]) -> Preview:
        return Preview("Leave the lists", targets=[Target("list", each, before="in", after="out") for each in lists])

    @gate.tool(effects={"read"})
    def search(words: str) -> str:
        """Search everyone's orders."""
        return "for-staff-only"

    activate(gate, POLICY)
    return orders
