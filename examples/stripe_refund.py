"""Refund through the official Stripe client, lose the reply, and find out what happened.

    pip install stripe localstripe
    python examples/stripe_refund.py

It runs against localstripe, which ignores Idempotency-Key: the same key twice makes two refunds. So
the tool declares no `dedupes_for` and is never resent. It writes the key into the refund's metadata,
where the reconciler looks for it.
"""

from typing import Annotated

import stripe
from pydantic import Field
from stripe_local import charge, local_stripe

from signoff import Applied, Conflict, Execution, Gate, Money, NotSeen, Preview, Target
from signoff.testing import temporary_gate


def add_refund(gate: Gate, client: stripe.StripeClient) -> None:
    refusals = (stripe.InvalidRequestError, stripe.AuthenticationError, stripe.PermissionError)

    @gate.tool(effects={"money"}, no_effect=refusals, timeout="30s")
    def refund(charge_id: str, cents: Annotated[int, Field(gt=0)], run: Execution) -> Applied:
        """Refund part or all of a charge in US dollars."""
        made = client.v1.refunds.create(
            {"charge": charge_id, "amount": cents, "metadata": {"signoff_key": run.idempotency_key}},
            {"idempotency_key": run.idempotency_key},
        )
        return receipt(made)

    @refund.preview
    def _(charge_id: str, cents: int) -> Preview:
        paid = client.v1.charges.retrieve(charge_id)
        left = paid.amount - paid.amount_refunded
        if paid.currency != "usd" or cents > left:
            raise ValueError(f"{left} cents ({paid.currency}) of this charge can be refunded")
        amount = Money(f"{cents // 100}.{cents % 100:02}", "USD")
        target = Target("charge", charge_id, before={"cents left": left}, after={"cents left": left - cents})
        return Preview(f"Refund {amount} of charge {charge_id}", amount=amount, targets=[target])

    @refund.reconcile
    def _(charge_id: str, cents: int, run: Execution) -> Applied | NotSeen | Conflict:
        refunds = client.v1.refunds.list({"charge": charge_id}).auto_paging_iter()
        ours = [each for each in refunds if each.metadata.to_dict().get("signoff_key") == run.idempotency_key]
        if not ours:
            return NotSeen()  # No proof: the request may still be on its way.
        if [each.amount for each in ours] != [cents] or ours[0].status in ("failed", "canceled"):
            return Conflict(", ".join(f"{each.id}: {each.amount} cents, {each.status}" for each in ours))
        return receipt(ours[0])


def receipt(refund: stripe.Refund) -> Applied:
    return Applied({"refund": refund.id, "status": refund.status}, operation_id=refund.id)


def main() -> None:
    with local_stripe() as (client, proxy), temporary_gate() as gate:
        add_refund(gate, client)
        gate.people.add("bob", roles={"approver"})
        gate.people.add("sue", roles={"supervisor"})
        task = gate.task("ticket-4812", actor="alice")
        args = {"charge_id": charge(client, 20_000), "cents": 12_800}

        action = task.call("refund", args, key="first")
        print(f"Proposed: {action.summary} ({action.tier})")
        for person in "bob", "sue":
            gate.approve(action.id, by=person, plan_hash=action.plan_hash)

        proxy.lose = "reply"
        print(f"Approved and sent, and the reply is lost: {action.wait().state}")
        print(f"The agent calls again: {task.call('refund', args, key='first').state}")

        gate.tick()
        action = gate.action(action.id)
        print(f"The reconciler asks Stripe: {action.state}, as {action.operation_id}")
        refunds = client.v1.refunds.list({"charge": args["charge_id"]}).data
        print(f"Refunds at Stripe, in cents: {[each.amount for each in refunds]}")


if __name__ == "__main__":
    main()
