import pytest

from signoff.policy import changes, file
from signoff.policy.rules import Policy


def looked_up(**keys):
    return {"tools": {"get": {"effects": "read"}, "t": {"targets": "id", "precondition": {"tool": "get"}, **keys}}}


def entry(section, **keys):
    return {section: [{"name": "e", "tools": ["pay"], **keys}]}


def allow(when="", tier="L1", **keys):
    return entry("allow", tier=tier, **({"when": when} if when else {}), **keys)


def limit(**keys):
    return entry("limits", **{"per": "task", "window": "1h", "calls": 5} | keys)


def cap(currency, **keys):
    return {"name": currency, "tools": ["pay"], "per": "task", "window": "1h", "amount": 9, "currency": currency} | keys


def ban(currency):
    return {"name": currency, "tools": ["pay"], "when": f'amount > 9 && currency == "{currency}"'}


READS = {"tools": {"pay": {"effects": "read"}}}


def directions(old, new):
    return {each.direction for each in changes.between(file.load(old), file.load(new))}


@pytest.mark.parametrize(
    ("strict", "loose"),
    [
        (entry("never"), {}),
        (entry("never"), entry("never", when="args.n > 5")),
        (entry("never", when="args.n >= 5"), entry("never", when="args.n > 5")),
        (entry("never", tools=["p*"]), entry("never", tools=["p?"])),
        (entry("rules", tier="L3"), entry("rules", tier="L2")),
        (entry("rules", approvers=["a", "b", "b"]), entry("rules", approvers=["a", "b"])),
        (entry("rules", tier="L2", evidence=["ticket"]), entry("rules", tier="L2")),
        (entry("rules", tier="L2", requires_role="x"), entry("rules", tier="L2")),
        ({}, allow()),
        (allow('amount <= 200 && currency == "USD"'), allow('amount <= 1000 && currency == "USD"')),
        (allow(tier="L2"), allow(tier="L1")),
        (allow(), allow(tools=["pay", "send"])),
        (limit(), limit(calls=6)),
        (limit(), limit(window="30m")),
        (limit(), limit(then="L3")),
        (limit(targets=3), limit()),
        (entry("grants"), entry("grants", max_uses=99)),
        ({}, {"observe": ["pay"]}),
        ({}, {"break_glass": {"role": "sre"}}),
        ({"changes": {"approvers": ["admin"]}}, {}),
        ({}, {"retention": {"L3": "30d"}}),
        ({}, {"chat_decides": "L3"}),
        ({}, {"many_targets": 101}),
        ({"tiers": {"L2": {"actor_may_confirm": False}}}, {}),
        ({"tiers": {"L1": {"sample": 0.1}}}, {}),
        ({"tiers": {"L2": {"escalate_to": []}}}, {}),
        ({}, {"tiers": {"L3": {"escalate_to": ["supervisor"]}}}),
        ({}, {"tools": {"fs_*": {"effects": "read"}}}),
        ({"tools": {"t": {"effects": "money"}}}, {"tools": {"t": {"effects": "external"}}}),
        ({"tools": {"t": {"secrets": "pin"}}}, {"tools": {"t": {}}}),
        ({}, {"tools": {"t": {"errors": "failed"}}}),
    ],
)
def test_a_change_is_looser_one_way_and_stricter_the_other(strict, loose):
    assert (directions(strict, loose), directions(loose, strict)) == ({"looser"}, {"stricter"})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (allow("!(args.n > 5)"), allow("!(args.n > 9)")),
        (allow("(args.n > 5) == false"), allow("(args.n > 9) == false")),
        (allow("args.n > 5 && args.m < 9"), allow("args.n > 6 && args.m < 10")),
        (allow("args.n < 5 - args.m"), allow("args.n < 5 + args.m")),
        (allow("args.to == 'a'"), allow("args.to == 'b'")),
        (limit(), limit(per="actor")),
        ({}, entry("rules", approvers=["intern"])),
        (entry("rules", approvers=["intern"]), entry("rules", approvers=["intern"], tools=["pay", "wire"])),
        (entry("rules", approvers=["intern"], when="args.n < 5"), entry("rules", approvers=["intern"])),
        (entry("rules", approvers=["dpo"]), entry("rules", approvers=["dpo", "intern"])),
        ({"tiers": {"L2": {"escalate_to": ["admin"]}}}, {}),
        ({}, {"tiers": {"L3": {"approvers": ["supervisor", "approver"]}}}),
        (allow(tier="L3"), {}),
        (allow(tier="L2") | READS, READS),
        ({"limits": [cap("USD")]}, {"limits": [cap("USD"), cap("EUR")]}),
        ({"never": [ban("USD")]}, {"never": [ban("USD"), ban("EUR")]}),
        (allow("amount <= 200"), allow("amount <= 200") | {"limits": [cap("BTC")]}),
        ({"tools": {"t": {}}}, {"tools": {"t": {"targets": "ids"}}}),
        (looked_up(), looked_up(evidence={"paid": "payment.done"})),
        (looked_up(owner="buyer"), looked_up(owner="seller")),
    ],
)
def test_what_cannot_be_told_is_never_called_stricter(old, new):
    assert directions(old, new) == {"unclear"}


def test_a_renamed_entry_and_another_spelling_change_nothing():
    assert directions(entry("never"), entry("never", name="other")) == {"neutral"}
    assert directions(limit(window="60m"), limit(window="1h", tools="PAY")) == set()


def test_every_key_of_a_policy_is_compared():
    new = {
        "max_pending": 1,
        "pause_after_rejections": 1,
        "answer_within": "1h",
        "tests": [{"tool": "t", "expect": "L2"}],
    }
    assert len(changes.between(Policy(), file.load(new))) == len(new)


def test_a_policy_as_it_is_shown_has_the_same_version():
    policy = file.load(
        limit(window="90s", amount="10.50", currency="usd")
        | {"retention": {"L2": "365d"}, "tiers": {"L2": {"decide_within": "1500ms", "escalate_after": "90m"}}}
        | {"tools": {"t": {"effects": "read"}, "u": None}, "tests": [{"tool": "t", "expect": "runs"}]}
    )
    assert file.load(policy.as_written()).version == policy.version
    assert policy.as_written()["retention"] == {"L2": "365d"}


@pytest.mark.parametrize("more", [cap("USD", name="daily", window="1d"), cap("EUR", tools=["wire"])])
def test_a_further_limit_that_opens_no_currency_is_stricter(more):
    assert directions({"limits": [cap("USD")]}, {"limits": [cap("USD"), more]}) == {"stricter"}
