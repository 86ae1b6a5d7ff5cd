import random
from collections import Counter

import pytest

from signoff import Money, Preview, Target, Tool
from signoff.views.cards import columns, outliers
from signoff.views.cards.card import card
from signoff.views.cards.survey import Survey
from signoff.views.cards.target_list import TargetList
from tests.marks import sqlite_only
from tests.support import approve, payouts, refused


def rows(shown):
    return {row.name: [str(line.text) for line in row.lines] for row in shown.plan}


def marked(entries):
    """The same places stand out, whether the entries are targets or a list in the arguments."""
    (table,) = columns.of_arguments({"batch": {"entries": entries}})
    targets = columns.of_targets([Target("row", n, after=entry) for n, entry in enumerate(entries)])
    assert set(Survey(table).marks) == set(Survey(targets).marks)
    return set(Survey(table).marks)


@pytest.mark.parametrize("count", [20, 500])
@pytest.mark.parametrize(
    "odd",
    [
        [{"amount": "48000.00"}],
        [{"amount": 1500}],
        [{"amount": "0.45"}],
        [{"amount": -120.5}],
        [{"amount": None}],
        [{"amount": "48,000.00"}, {"amount": "9000"}, {"amount": "0.01"}],
        [{"currency": "USD"}],
        [{"email": "Eve <eve@rival.example>"}, {"email": "x@other.example"}],
        [{"iban": "LT121000011101001000"}],
        [{"method": "crypto"}],
        [{"skip_checks": True}],
        [{"payee": "Twice Paid"}, {"payee": "twice paid "}],
        [{"amount": 48000}, {"currency": "GBP"}, {"email": "eve@rival.example"}],
    ],
    ids=str,
)
def test_what_is_unlike_the_rest_is_marked_and_nothing_else(count, odd):
    entries = payouts(count)
    for place, change in enumerate(odd, 7):
        entries[place] |= change
    assert marked(entries) == set(range(7, 7 + len(odd)))


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("1{:02},50", "48.000,50"),
        ("1{:02},50 €", "48\u202f000,00\xa0€"),
        ("CHF 1{:02}.50", "CHF 48'000.50"),
        ("2026-03-01T10:{:02}", "2062-03-01T10:00"),
        ("/var/log/app/{}.log", "/etc/passwd"),
        ("C:\\Temp\\build\\{}.obj", "C:\\Windows\\System32\\a.dll"),
        ("10.0.100.1{:02}", "0.0.0.0/0"),
        ("staging-web-{}", "prod-db-1"),
    ],
)
def test_other_kinds_of_value(usual, odd):
    entries = [{"value": usual.format(n)} for n in range(60)]
    assert not marked(entries)
    assert marked([*entries, {"value": odd}]) == {60}


def test_a_missing_field_and_a_large_number_in_another_currency():
    entries = payouts(200)
    del entries[3]["method"]
    for entry in entries[100:]:
        entry |= {"currency": "JPY", "amount": int(float(entry["amount"]) * 160)}
    entries[5]["amount"] = "48000.00"
    assert marked(entries) == {3, 5}


def test_large_values_that_rise_in_steps_are_marked():
    values = [float(entry["amount"]) for entry in payouts(500)] + [1000, 2500, 6000, 15_000, 35_000, 48_000]
    assert outliers.extremes(sorted(values)) == (0, 4)


HONEST = {
    "even": lambda draw: draw.uniform(1, 500),
    "bell": lambda draw: draw.gauss(0, 30),
    "skewed": lambda draw: draw.lognormvariate(4, 1.2),
    "power law": lambda draw: 10 * draw.paretovariate(1.2),
    "two kinds": lambda draw: draw.uniform(3000, 6000) if draw.random() < 0.3 else draw.uniform(10, 90),
}


@pytest.mark.parametrize("kind", HONEST)
def test_honest_numbers_are_not_flooded_with_marks(kind):
    draw = random.Random(1)
    batches = [sorted(HONEST[kind](draw) for _ in range(count)) for count in (30, 500, 2000) for _ in range(20)]
    marks = [sum(outliers.extremes(batch)) for batch in batches]
    assert max(marks) <= 5 and sum(marks) <= len(marks) * (0.8 if kind == "power law" else 0.3)


def test_a_long_tail_of_domains_and_regular_payees_are_not_marked():
    draw = random.Random(1)
    domains = [f"host{int(draw.paretovariate(0.5))}.example" for _ in range(500)]
    assert not outliers.rare(Counter(domains))
    assert not outliers.repeated(draw.randrange(200) for _ in range(500))


@pytest.mark.parametrize("after", [lambda price: price * 3 // 4, lambda price: price - 20], ids=["percent", "sum"])
def test_an_ordinary_value_that_changes_by_an_odd_amount(after):
    prices = [400 + 4 * n for n in range(300)]
    targets = [Target("product", n, before=p, after=500 if n == 290 else after(p)) for n, p in enumerate(prices)]
    assert list(Survey(columns.of_targets(targets)).marks) == [290]


@sqlite_only
def test_the_card_leads_with_the_outlier_and_sums_up_the_rest(plan):
    entries = payouts(500)
    entries[336]["amount"] = "48000.00"
    entries[20]["email"] = "eve@rival.example"
    targets = [Target("payee", each["email"], amount=Money(each["amount"], "EUR")) for each in entries]
    shown = card(action := plan(*targets, effects="money"))
    found = rows(shown)
    assert shown.plan[0].name == "stands_out"
    assert found["stands_out"] == [
        "payee p336@example.com: amount is 48,000.00 EUR, far above the rest (50.00 to 449.00 EUR)",
        "payee eve@rival.example: domain is rival.example, in only 1 of 500",
    ]
    assert found["overview"][0].startswith("amount: 50.00 to 48,000.00 EUR, median 2")
    assert found["overview"][0].endswith(f"total {sum(each.amount.amount for each in targets):,} EUR")
    assert found["overview"][1] == "largest: 48,000.00 EUR (payee p336@example.com), then 449.00 EUR, 448.00 EUR"
    assert "domain: 499 × example.com, 1 × rival.example" in found["overview"]
    assert found["targets"][:2] == ["payee p336@example.com (unlike the rest)", "48,000.00 EUR"]
    assert list(action.preview.targets) == targets


@sqlite_only
def test_many_outliers_of_one_kind_leave_room_for_another(plan):
    entries = payouts(500)
    for entry in entries[:20]:
        entry["amount"] = float(entry["amount"]) * 1000
    entries[400]["currency"] = "USD"
    action = plan(*(Target("payout", n, after=entry) for n, entry in enumerate(entries)))
    lines = rows(card(action))["stands_out"]
    assert lines[1].startswith("payout 400: currency is USD") and lines[-1] == "and 16 more"
    assert len(rows(card(action, full=True))["stands_out"]) == 21


ADDRESSES = [f"p{n}@example.com" if n != 337 else "eve@rival.example" for n in range(500)]


@sqlite_only
@pytest.mark.parametrize(
    ("args", "said"),
    [
        ({"bcc": ADDRESSES}, "bcc #338 (eve@rival.example): domain of bcc is rival.example"),
        ({"mails": [{"to": ", ".join(ADDRESSES)}]}, "(eve@rival.example)"),
        ({"mails": [{"to": ADDRESSES[n::5]} for n in range(5)], "cc": "@a" * 9}, "(eve@rival.example)"),
        ({"to": [*ADDRESSES[:30], "P3@example.com"]}, "to p3@example.com occurs 2 times"),
        ({"pay": {f"p{n}": 48_000 if n == 9 else 50 + n for n in range(99)}}, "(p9): pay is 48,000, far above"),
        ({"rows": [[f"p{n}", 48_000 if n == 9 else 50 + n] for n in range(99)]}, "rows #10: 2 is 48,000"),
    ],
    ids=["list", "text", "nested", "twice", "mapping", "rows"],
)
def test_lists_in_the_arguments_of_a_tool_with_no_preview(gate, task, args, said):
    gate.add(Tool("send", {"type": "object"}, lambda args: None, effects={"external"}))
    action = task.call("send", args)
    (line,) = rows(card(action))["stands_out"]
    listed = TargetList(action)
    assert said in line and listed.entry(listed.find()[0]).stands_out


@sqlite_only
def test_targets_are_searched_and_sorted(gate, plan):
    entries = payouts(120)
    entries[77]["amount"] = "48000.00"
    del entries[5]["amount"]
    action = plan(*(Target("payout", f"P{n}", after=entry) for n, entry in enumerate(entries)), batch="items")
    listed = TargetList(action)
    assert listed.find()[:3] == [77, 5, 0]
    assert listed.find(sort="name") == listed.find(sort="listed") == list(range(120))
    *amounts, lacking = (entries[place].get("amount") for place in listed.find(sort="-Amount"))
    assert (amounts, lacking) == (sorted(amounts, key=float, reverse=True), None)
    assert listed.find("48,000") == listed.find("  PAYEE  p77@ ") == [77] and not listed.find("%")
    with refused("invalid_sort", "after.amount"):
        listed.find(sort="price")
    assert str(TargetList(approve(gate, action, "bob", "sue").wait(0)).entry(0).lines[-1].text) == "done"


def test_a_targets_amount_is_money():
    with refused("invalid_preview", "must be Money"):
        Target("payee", 1, amount=12)


def test_fields_that_no_two_targets_share_take_linear_room():
    table = columns.of_targets([Target("row", n, after={f"field{n}": n}) for n in range(10_000)])
    assert sum(len(column.values) for column in table.columns.values()) == 30_000
    assert not Survey(table).marks


VALUES = [
    0,
    1,
    -5,
    7,
    2.5,
    1e-300,
    10**40,
    "0.00",
    "12",
    "9,000 EUR",
    "$3",
    "",
    " ",
    "a@b.c",
    "٣",
    None,
    True,
    [],
    [1],
    {},
]


@sqlite_only
def test_untidy_values_never_break_the_card_or_any_order_of_the_list(gate):
    draw, targets = random.Random(1), []
    gate.add(Tool("change", {"type": "object"}, lambda args: None, effects={"shared"}))
    tool = gate.tool(lambda: None, name="previewed", effects="shared")
    tool.preview(lambda: Preview("Change things", targets=targets))

    def side(pool, fields):
        return {name: draw.choice(pool) for name in fields if draw.random() < 0.9} if fields else draw.choice(pool)

    for turn in range(40):
        pool = draw.sample(VALUES, 3) + list(range(turn % 3 * 9))
        fields = draw.sample(["amount", "currency", "to", "", "a.b"], turn % 4)
        targets[:] = [Target("row", n, before=side(pool, fields), after=side(pool, fields)) for n in range(4 + turn)]
        own = gate.task(f"task-{turn}", "alice")
        for action in (own.call("previewed", {}), own.call("change", {"rows": [each.after for each in targets]})):
            listed = TargetList(action)
            assert rows(card(action)) and listed.total == len(targets)
            for order, _ in listed.orders():
                assert sorted(listed.find(sort=order)) == list(range(len(targets)))
            assert sum(listed.entry(place).stands_out for place in listed.find()) == listed.standing_out
