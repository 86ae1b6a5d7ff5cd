"""What many tests share: a tool at each tier, and short ways to vote and to look into the database."""

from contextlib import contextmanager
from decimal import Decimal

import pytest

from signoff import Execution, Money, Preview, SignoffError, Stale, Target, Tool
from signoff.model import events
from signoff.readers import Findings
from signoff.store import notices, queries

REFUND = {"order_id": "A1", "amount": "128.00"}
EMAIL = {"to": "li@example.com", "body": "Hello"}
#: The steps of a sequence, at L1, L3 and L2.
JOB = [("tag", {"order_id": "A1", "label": "paid"}), ("refund", REFUND), ("email", EMAIL)]


class Shop:
    """lookup is L0, tag L1, email L2 and refund L3. `effects` lists what really happened."""

    def __init__(self, gate, **refund_options):
        self.effects = []
        self.versions = {"A1": 1, "A2": 1}
        #: Raised by refund before its effect, or after it, one for each call.
        self.fail_before = []
        self.fail_after = []

        @gate.tool(effects={"read"})
        def lookup(order_id: str) -> dict:
            """Look an order up."""
            return {"version": self.versions[order_id]}

        @gate.tool(effects={"reversible"})
        def tag(order_id: str, label: str = "new") -> str:
            """Tag an order."""
            self.effects.append(("tag", order_id, label))
            return label

        @gate.tool(effects={"external"})
        def email(to: str, body: str) -> str:
            """Send an email."""
            self.effects.append(("email", to, body))
            return "sent"

        @gate.tool(effects={"money"}, **refund_options)
        def refund(order_id: str, amount: Decimal, run: Execution) -> dict:
            """Refund an order."""
            if self.fail_before:
                raise self.fail_before.pop(0)
            self.effects.append(("refund", order_id, amount, run.idempotency_key))
            if self.fail_after:
                raise self.fail_after.pop(0)
            return {"refunded": amount}

        @refund.preview
        def _(order_id: str, amount: Decimal) -> Preview:
            if order_id not in self.versions:
                raise Stale(f"order {order_id} is gone")
            target = Target("order", order_id, version=self.versions[order_id])
            return Preview(f"Refund {amount} CNY on {order_id}", amount=Money(amount, "CNY"), targets=[target])

        self.lookup, self.tag, self.email, self.refund = lookup, tag, email, refund


def activate(gate, policy):
    """Replace the database's policy, as an admin would."""
    return gate.policies.activate(policy, by="root")


def approve(gate, action, *people):
    """Vote as these people; by default, as those whom the tier usually needs."""
    for person in people or (("bob", "sue") if action.tier == "L3" else ("bob",)):
        action = gate.approve(action.id, by=person, plan_hash=action.plan_hash)
    return action


@contextmanager
def refused(code, match=None):
    with pytest.raises(SignoffError, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value


def chain(gate, task_id="ticket-1", tenant="default"):
    """A task's audit events. The tenant's administration chain has the empty id."""
    with gate._core.db.read() as session:
        return session.all(queries.CHAIN, tenant=tenant, task_id=task_id, since=1)


def hold_outbox(monkeypatch):
    """So that a test can look at the outbox after a tick."""
    monkeypatch.setattr("signoff.notify.routing.empty_outbox", lambda core: False)


def outbox(gate):
    with gate._core.db.read() as session:
        return session.all(notices.OUTBOX)


def sql(gate, statement, **params):
    """Go behind the engine's back. Parameters are written `:name`."""
    import sqlalchemy

    with gate._core.db.engine.begin() as connection:
        result = connection.execute(sqlalchemy.text(statement), params)
        return result.fetchall() if result.returns_rows else None


def first_break(chain):
    """The first event of one chain that does not follow from those before it."""
    previous = events.GENESIS
    for seq, event in enumerate(chain, 1):
        if event.seq != seq or not events.follows(previous, event):
            return event
        previous = event.link
    return None


class Dangerous:
    """The reader of a tool whose every call is dangerous."""

    def read(self, args):
        return Findings({"irreversible"}, Preview("Wipe the disk"), danger="It destroys all the data.")

    @classmethod
    def call(cls, gate, task):
        gate.add(Tool("wipe", {"type": "object"}, lambda args: "wiped", reader=cls()))
        return task.call("wipe", {})


def payouts(count):
    """Ordinary ones, of 50 to 449 EUR, each to a payee of its own."""
    return [
        {
            "payee": f"Payee {n}",
            "email": f"p{n}@example.com",
            "iban": f"DE89370400440532{n:06}",
            "amount": f"{50 + n * 137 % 400}.00",
            "currency": "EUR",
            "method": ("card", "transfer")[n % 2],
        }
        for n in range(count)
    ]
