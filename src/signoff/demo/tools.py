"""The shop's people, policy and tools: all that an application writes in order to use the gate."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from signoff.demo.shop import Changed, Refused, Shop
from signoff.model.asking import Ambiguous
from signoff.model.outcomes import Applied, Execution, NoEffect, NotSeen, Stale
from signoff.model.preview import Money, Preview, Target
from signoff.sdk.gate import Gate

#: The agent works for her. An actor need not be enrolled.
ACTOR = "alice"
PEOPLE = {"bob": "approver", "sue": "supervisor", "olga": "operator"}
POLICY = {
    "currency": "CNY",
    "allow": [{"name": "small-refunds", "tools": ["refund"], "when": "amount <= 200", "tier": "L2"}],
    "grants": [{"name": "refund-days", "tools": ["refund"]}],
    "break_glass": {"role": "on_call", "reviewers": ["supervisor", "auditor"]},
}

Amount = Annotated[Decimal, Field(gt=0, decimal_places=2)]
Percent = Annotated[int, Field(gt=0, lt=100)]


def build(gate: Gate, path: Path | str = ":memory:") -> Shop:
    """Open the shop at `path`, enrol its people and put its tools behind the gate."""
    shop = Shop(path)
    for person, role in PEOPLE.items():
        gate.people.add(person, roles={role})
    for declare in (_refunds, _cancellations, _pickups, _alerts, _announcements, _prices, _sales, _pages):
        declare(gate, shop)
    return shop


@contextmanager
def _certain() -> Iterator[None]:
    """Name the shop's errors after which nothing has happened. Any other leaves the outcome unknown."""
    try:
        yield
    except Changed as error:
        raise Stale(str(error)) from error
    except Refused as error:
        raise NoEffect(str(error)) from error


def _refunds(gate: Gate, shop: Shop) -> None:
    @gate.tool(effects={"money"})
    @_certain()
    def refund(order_id: str, amount: Amount, run: Execution) -> dict[str, Any]:
        """Refund an order, in CNY."""
        return {"refund": shop.refund(order_id, amount, run.targets[0].version, run.idempotency_key)}

    @refund.preview
    @_certain()
    def preview(order_id: str, amount: Decimal) -> Preview:
        order, money = shop.order(order_id), Money(amount, "CNY")
        before, after = ({"refunded": Decimal(order["refunded"]) + more} for more in (0, amount))
        return Preview(
            f"Refund {money} to {order['customer']} for the {order['item']}",
            amount=money,
            targets=[Target("order", order_id, version=order["version"], before=before, after=after)],
            evidence={"paid": f"{Money(order['paid'], 'CNY')}", "delivery": order["delivery"]},
            reversible=False,
            if_refused="The ticket stays open.",
        )

    @refund.reconcile
    def reconcile(order_id: str, run: Execution) -> Applied | NotSeen:
        found = [paid for paid in shop.refunds(order_id) if paid["reference"] == run.idempotency_key]
        return Applied({"refund": found[0]["id"]}) if found else NotSeen()


def _cancellations(gate: Gate, shop: Shop) -> None:
    @gate.tool(effects={"external", "irreversible"})
    @_certain()
    def cancel_order(order: str, run: Execution) -> dict[str, str | int]:
        """Cancel an order that has not shipped. Give its id, or the customer's name."""
        (target,) = run.targets
        shop.cancel(str(target.id), target.version)
        return {"cancelled": target.id}

    @cancel_order.preview
    def preview(order: str) -> Preview:
        found = [row for row in shop.orders(order) if row["delivery"] == "not shipped"]
        if not found:
            raise Stale(f"no order of {order} is waiting to be shipped")
        if len(found) > 1:
            options = {f"the {row['item']} ({row['id']})": {"order": row["id"]} for row in found}
            raise Ambiguous(f"{order} has {len(found)} open orders. Which is to be cancelled?", options=options)
        (row,) = found
        return Preview(
            f"Cancel {row['customer']}'s order for the {row['item']}",
            targets=[Target("order", row["id"], version=row["version"], before=row["delivery"], after="cancelled")],
        )


def _pickups(gate: Gate, shop: Shop) -> None:
    # It has no reconciler, so a lost reply goes to a person.
    @gate.tool(effects={"external", "irreversible"})
    def book_pickup(order_id: str, run: Execution) -> dict[str, Any]:
        """Book a courier to collect a return."""
        return {"pickup": shop.book_pickup(order_id, run.idempotency_key)}

    @book_pickup.preview
    @_certain()
    def preview(order_id: str) -> Preview:
        order = shop.order(order_id)
        summary = f"Send a courier to {order['customer']} for the {order['item']}"
        return Preview(summary, targets=[Target("order", order_id, version=order["version"])])


def _alerts(gate: Gate, shop: Shop) -> None:
    @gate.tool(effects={"shared", "reversible"}, batch="atomic")
    @_certain()
    def mute_alerts(rules: list[str], run: Execution) -> dict[str, int]:
        """Mute alert rules."""
        shop.mute({str(target.id): target.version for target in run.targets})
        return {"muted": len(run.targets)}

    @mute_alerts.preview
    @_certain()
    def preview(rules: list[str]) -> Preview:
        found = [shop.alert(rule) for rule in dict.fromkeys(rules)]
        return Preview(
            f"Mute {len(found)} of the {len(shop.alerts())} alert rules",
            targets=[Target("rule", r["id"], version=r["version"], before=r["state"], after="muted") for r in found],
            environment="production",
        )


def _announcements(gate: Gate, shop: Shop) -> None:
    @gate.tool(effects={"external", "irreversible"})
    def announce(group: str, subject: str, body: str, run: Execution) -> dict[str, int]:
        """Email every member of a mailing group."""
        shop.send_mail([str(target.id) for target in run.targets], subject, body)
        return {"sent": len(run.targets)}

    @announce.preview
    def preview(group: str, subject: str) -> Preview:
        members = [Target("customer", address, group=group) for address in shop.members(group)]
        return Preview(f'Email "{subject}" to {len(members)} customers', targets=members)


def _prices(gate: Gate, shop: Shop) -> None:
    @gate.tool(effects={"shared", "reversible"}, batch="items")
    @_certain()
    def discount(shelf: str, percent: Percent, run: Execution) -> str:
        """Lower the price of every product on a shelf."""
        (product,) = run.targets
        shop.set_prices([(str(product.id), product.after, product.version)])
        return str(product.after)

    @discount.preview
    def preview(shelf: str, percent: int) -> Preview:
        return Preview(f"Take {percent}% off prices on the {shelf} shelf", targets=_lowered(shop, shelf, percent))


def _lowered(shop: Shop, shelf: str, percent: int) -> list[Target]:
    def lowered(price: str) -> str:
        return f"{Decimal(price) * (100 - percent) / 100:.2f}"

    return [
        Target("product", p["id"], version=p["version"], before=p["price"], after=lowered(p["price"]))
        for p in shop.products(shelf)
    ]


def _sales(gate: Gate, shop: Shop) -> None:
    @gate.tool(effects={"shared", "reversible"}, batch="atomic")
    @_certain()
    def start_sale(shelf: str, percent: Percent, leave_out: list[str], run: Execution) -> dict[str, int]:
        """Lower the prices on a shelf, all at the same moment."""
        shop.set_prices((str(product.id), product.after, product.version) for product in run.targets)
        return {"lowered": len(run.targets)}

    @start_sale.preview
    def preview(shelf: str, percent: int, leave_out: list[str]) -> Preview:
        products = [product for product in _lowered(shop, shelf, percent) if product.id not in leave_out]
        return Preview(f"Take {percent}% off {len(products):,} products on the {shelf} shelf", targets=products)


def _pages(gate: Gate, shop: Shop) -> None:
    @gate.tool(effects={"shared", "reversible"})
    @_certain()
    def publish_page(page: str, text: str, run: Execution) -> dict[str, str]:
        """Replace the text of a help page."""
        shop.publish(page, text, run.targets[0].version)
        return {"published": page}

    @publish_page.preview
    @_certain()
    def preview(page: str, text: str) -> Preview:
        found = shop.page(page)
        target = Target("page", page, version=found["version"], before=found["text"], after=text)
        return Preview(f"Publish a new text for the {page} page", targets=[target], environment="production")
