"""A batch of payouts, whose preview describes the whole call and gives each target's amount."""

from decimal import Decimal

from signoff import Execution, Money, NoEffect, Preview, Target


def rows(count, **amounts):
    """p0, p1 and so on, of 10 to 14 EUR unless named."""
    return {"rows": [{"payee": f"p{n}", "amount": amounts.get(f"p{n}", 10 + n % 5)} for n in range(count)]}


class Payouts:
    def __init__(self, gate, *, shares=True, fee=0, batch="items"):
        self.paid, self.taken_back, self.refuses, self.versions, self.gone = [], [], set(), {}, set()

        @gate.tool(effects="money", batch=batch)
        def pay(rows: list[dict], run: Execution) -> str:
            """Pay suppliers."""
            if run.targets[0].id in self.refuses:
                raise NoEffect("closed")
            self.paid += [target.id for target in run.targets]
            return "paid"

        @pay.preview
        def _(rows):
            rows = [row for row in rows if row["payee"] not in self.gone]
            targets = [
                Target(
                    row.get("type", "payee"),
                    row["payee"],
                    version=self.versions.get(row["payee"]),
                    amount=Money(row["amount"], "EUR") if shares else None,
                )
                for row in rows
            ]
            total = Money(sum(Decimal(row["amount"]) for row in rows) + fee, "EUR")
            return Preview(f"Pay {total} to {len(rows)} suppliers", targets=targets, amount=total)

        @pay.compensate
        def take_back(run: Execution) -> None:
            self.taken_back.append(run.targets[0].id)
