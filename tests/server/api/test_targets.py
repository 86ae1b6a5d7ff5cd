from signoff import Money, Preview, Target
from tests.marks import sqlite_only


@sqlite_only
def test_the_card_and_the_targets_say_what_stands_out(gate, api, bot):
    targets = [Target("payee", n, amount=Money(48_000 if n == 77 else 50 + n, "EUR")) for n in range(120)]
    pay = gate.tool(lambda: None, name="pay", effects="money")
    pay.preview(lambda: Preview("Pay", targets=targets))
    action = bot.call("pay", {})
    assert action["preview"]["targets"][77]["amount"] == {"amount": "48000", "currency": "EUR"}
    card = bot.get(path := f"/actions/{action['id']}/card")
    assert card["plan"][0]["lines"][0]["text"].startswith("payee 77: amount is 48,000 EUR")
    assert card["unread"] and card["trace"] and bot.get(path, full=True)["unread"] is None
    listed = bot.all(path := f"/actions/{action['id']}/targets", sort="-amount")
    assert [each["number"] for each in listed] == [78, *range(120, 78, -1), *range(77, 0, -1)]
    assert [each["stands_out"] for each in bot.all(path, search="48,000")] == [True]
