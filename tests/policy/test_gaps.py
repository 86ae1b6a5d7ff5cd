"""An entry that cannot be checked never lets a call pass unseen."""

import pytest

from signoff import Money, Preview, Target, Tool
from tests.support import approve

PROD = 'environment == "production"'
BIG_CNY = 'amount > 10000 && currency == "CNY"'
UNASKED = {"allow": [{"name": "easy", "tools": ["pay"], "tier": "L1"}]}


@pytest.fixture
def call(open_gate, task):
    """Call `pay` under this policy. With no facts, it has no preview."""

    def call(policy, args=None, effects="reversible", takes=(), **facts):
        gate = open_gate(policy=policy)
        schema = {"properties": {name: {} for name in (*takes, *(args or {}))}}
        tool = gate.add(Tool("pay", schema, lambda args: "ran", effects=effects))
        if facts:
            tool.preview(lambda args: Preview("Pay", **facts))
        return gate.task(task.id, "alice").call("pay", args or {})

    return call


def entry(section, tools="pay", **keys):
    return {section: [{"name": "mine", "tools": [tools], **keys}]}


def limit(tools="pay", **keys):
    return entry("limits", tools, per="actor", window="24h", **keys)


def said(action):
    return " ".join([*action.reasons, action.message])


LACKING = [
    (PROD, {}, {}, "environment"),
    (PROD, {}, {"evidence": {"a": 1}}, "environment"),
    ('environment != "test"', {}, {}, "environment"),
    ("amount > 10000", {"amount": 999_999}, {}, "amount"),
    ("amount > 10000", {"lines": [{"unitPrice": 5}]}, {"environment": "test"}, "amount"),
    ("amount > 10000", {"value": 1e6, "ccy": "USD"}, {}, "amount"),
    ('currency == "BTC"', {"amount_cents": 5}, {}, "currency"),
    ("targets > 5", {"where": "1=1"}, {}, "targets"),
    ("targets > 5", {"ids": [1, 2]}, {"environment": "test"}, "targets"),
    ("risk > 12", {}, {}, "risk"),
    ("args.days > 5", {"days": None}, {}, "args.days"),
    ("args.page.size > 5", {"page": {}}, {}, "args.page.size"),
]


@pytest.mark.parametrize(("when", "args", "facts", "fact"), LACKING)
def test_an_entry_that_names_the_tool_applies_and_names_the_missing_fact(call, when, args, facts, fact):
    denied = call(entry("never", "P?Y", when=when), args, **facts)
    assert denied.code == "never" and f"{fact} is not known" in denied.message
    raised = call(entry("rules", when=when, tier="L3"), args, **facts)
    assert (raised.tier, raised.state) == ("L3", "awaiting_approval") and f"{fact} is not known" in said(raised)


@pytest.mark.parametrize(("when", "args", "facts", "fact"), LACKING)
def test_an_entry_for_all_tools_sends_a_write_to_a_person_and_not_a_read(gate, call, when, args, facts, fact):
    policy = entry("never", "*", when=when)
    assert call(policy, args, "read", **facts).state == "succeeded"
    action = call(policy, args, **facts)
    assert (action.tier, action.state) == ("L2", "awaiting_approval")
    assert "'mine'" in said(action) and f"{fact} is not known" in said(action)
    assert approve(gate, action).state == "approved"


@pytest.mark.parametrize(("when", "args", "facts", "fact"), LACKING)
def test_an_allowance_that_cannot_be_checked_does_not_apply(call, when, args, facts, fact):
    when = "risk < 50" if fact == "risk" else f"!({when})"
    action = call(entry("allow", when=when, tier="L1"), args, "external", **facts)
    assert action.tier == "L2" and "does not apply" in said(action)


@pytest.mark.parametrize(
    ("when", "args", "facts"),
    [
        ("amount > 10000", {"price_id": "p1", "total_pages": 3, "include_fees": True}, {}),
        (BIG_CNY, {}, {}),
        (f"{PROD} && !reversible", {}, {}),
        (f'environment != "" && {PROD}', {}, {"evidence": {"a": 1}}),
        ("targets > 5", {"id": 1}, {"environment": "test"}),
        ("risk > 50", {}, {}),
        ("has(args.days) && args.days > 5", {}, {}),
    ],
)
def test_an_entry_stays_quiet_where_the_known_facts_decide(call, when, args, facts):
    assert call(entry("never", when=when), args, **facts).state == "succeeded"


def test_an_argument_that_was_left_out_is_a_missing_fact(gate, call):
    assert call(entry("never", when="amount > 5"), takes=["amount"]).code == "never"
    action = call(entry("rules", when="args.days > 5", tier="L2"), takes=["days"])
    assert approve(gate, action).state == "approved"
    assert call(entry("rules", "*", when="args.to == 5", tier="L3"), {"n": 1}).tier == "L2"


def test_a_grant_does_not_answer_for_an_entry_that_could_not_be_checked(call, task):
    grants = {"grants": [{"name": "any", "tools": ["pay"]}]}
    call(grants, {"n": 0}, "external")
    task.grant("pay", by="bob", when="true", lasting="1h", uses=5)
    assert call(grants, {"n": 1}, "external").state == "succeeded"
    assert call(grants | entry("never", "*", when=PROD), {"n": 2}, "external").state == "awaiting_approval"


@pytest.mark.parametrize("counts", [{"targets": 5}, {"amount": 5, "currency": "CNY"}])
def test_a_limit_that_cannot_count_a_call(call, counts):
    args = {"ids": list(range(50)), "fee": 1}
    denied = call(limit(**counts), args)
    assert denied.code == "limit_reached" and "Waiting will not help" in denied.message
    assert call(limit("*", **counts), args, "read").state == "succeeded"
    assert call(limit("*", **counts), args).tier == "L2"
    assert call(limit(**counts, then="L3"), args | {"fee": 2}).tier == "L3"


def test_a_long_list_that_no_preview_counts_goes_to_a_person(call):
    assert [call({}, {"ids": list(range(count))}).tier for count in (100, 101)] == ["L1", "L2"]


@pytest.mark.parametrize(
    "when",
    [
        PROD,
        'environment in ["production", "live"]',
        '!(environment != "PRODUCTION")',
        'environment.startsWith("prod") && environment.matches("^prod")',
        'currency == "usd" && actor == "ALICE"',
        'amount > {"usd": 1, "cny": 7}[currency]',
        'args.to.endsWith("@rival.example")',
        'args.tags.exists(tag, tag == "vip")',
        '"vip" in args.tags && !args.to.startsWith("li ") && !args.to.contains(" li")',
    ],
)
def test_letter_case_gets_nothing_past_an_entry(call, when):
    args = {"to": "li@Rival.Example\n", "tags": [" VIP"]}
    action = call(entry("never", when=when), args, environment="Production ", amount=Money(5, "USD"))
    assert action.code == "never" and "unchecked" not in action.message


@pytest.mark.parametrize(
    ("when", "tier"),
    [('environment == "staging"', "L1"), ('args.env != "production"', "L2"), ('args.env == "production"', "L2")],
)
def test_an_allowance_on_an_argument_must_hold_whether_or_not_case_matters(call, when, tier):
    policy = entry("allow", when=when, tier="L1")
    assert call(policy, {"env": "Production"}, "external", environment="Staging").tier == tier


@pytest.mark.parametrize(
    ("when", "more", "runs"),
    [
        ("amount <= 200", {}, []),
        ("amount <= 200", {"currency": "usd"}, ["USD"]),
        ("amount <= 200", {"rules": [{"name": "big", "when": BIG_CNY, "tier": "L1"}]}, ["CNY"]),
        ('amount <= 200 && currency in ["usd", "CNY"]', {}, ["CNY", "USD"]),
        ('amount <= 200 && currency != "USD"', {}, []),
        ("args.amount <= 200", {}, []),
        ("args.amount <= 200", {"currency": "CNY"}, ["CNY"]),
        ("risk < 70", {"currency": "CNY"}, ["CNY"]),
    ],
)
def test_an_allowance_holds_only_in_the_currency_that_it_is_given_for(call, when, more, runs):
    policy = entry("allow", when=when, tier="L1") | more
    ran = [
        currency
        for currency in ("BTC", "CNY", "USD")
        if call(policy, {"amount": 150, "n": currency}, "money", amount=Money(150, currency)).state == "succeeded"
    ]
    assert ran == runs


def test_a_bound_on_an_argument_minds_the_currency_argument(call):
    allow = entry("allow", when="args.amount <= 200", tier="L1") | {"currency": "USD"}
    tiers = [call(allow, {"amount": 150, "currency": code}, "money").tier for code in ("usd", "btc")]
    assert tiers == ["L1", "L3"]
    never = entry("never", when='args.amount > 200 && args.currency == "USD"')
    assert [call(never, {"amount": 1, "currency": code}).code for code in ("USD", "BTC")] == [None, "never"]


def test_a_grant_holds_only_in_its_currency(call, task):
    policy = entry("allow", tier="L2") | {"currency": "CNY", "grants": [{"name": "any", "tools": ["pay"]}]}
    call(policy)
    task.grant("pay", by="bob", when="amount <= 200", lasting="1h", uses=5)
    states = [call(policy, {"n": code}, amount=Money(150, code)).state for code in ("CNY", "BTC")]
    assert states == ["succeeded", "awaiting_approval"]


def test_a_rule_for_one_currency_applies_to_another_until_that_has_its_own(call):
    policy = UNASKED | entry("rules", when=f"{BIG_CNY} && {PROD}", tier="L3")

    def pay(amount, currency, environment="production"):
        return call(policy, {"n": [amount, currency]}, amount=Money(amount, currency), environment=environment)

    assert [pay(5, "CNY").tier, pay(0, "USD").tier, pay(9, "USD", "test").tier] == ["L1"] * 3
    action = pay(9000, "USD")
    assert action.tier == "L3" and "its bound is in CNY, and the call is in USD" in said(action)
    policy["rules"].append({"name": "usd", "when": 'amount > 1000 && currency == "USD"', "tier": "L2"})
    assert [pay(5, "USD").tier, pay(9001, "USD").tier, pay(6, "CNY").tier, pay(5, "BTC").tier] == [
        "L1",
        "L2",
        "L1",
        "L3",
    ]


def test_a_bound_in_no_currency_stops_a_larger_number_and_shows_a_smaller_one_to_a_person(call):
    policy = UNASKED | entry("never", when="amount > 10000")
    assert call(policy, amount=Money(10001, "JPY")).code == "never"
    action = call(policy, amount=Money(150, "BTC"))
    assert action.tier == "L2" and "names no currency" in said(action)


def test_a_limit_in_one_currency_does_not_pass_another(call):
    policy = UNASKED | limit(amount=5000, currency="cny")
    action = call(policy, amount=Money(900_000, "USD"))
    assert action.code == "limit_reached" and "the call is in USD" in action.message
    assert "Waiting will not help" in action.message and "Try again later" not in action.message
    policy["limits"].append(policy["limits"][0] | {"name": "usd", "currency": "USD"})
    assert call(policy, amount=Money(5, "USD")).state == "succeeded"
    assert call(UNASKED | limit("*", amount=5000, currency="CNY"), {"n": 1}, amount=Money(5, "USD")).tier == "L2"


@pytest.mark.parametrize(
    "when",
    [
        "amount * 2 > 100",
        "amount + 0.2 == 60.3 && amount % 2 == 0.1",
        "targets / 2 == 1.5 && size(args.ids) < targets - 0.5",
        "double(args.price) > 100 && int(args.count) * 1.5 > 4",
        'timestamp(args.at) + duration("1h") > timestamp("2030-01-01T00:00:00Z")',
        "type(args.price) == string && args.ids[0] == 1 && args.count in [3.0]",
    ],
)
def test_numbers_mix_and_the_standard_functions_work(call, when):
    args = {"price": "100.50", "count": 3, "ids": [1], "at": "2030-01-01T00:00:00Z"}
    facts = {"amount": Money("60.10", "CNY"), "targets": [Target("row", n) for n in range(3)]}
    action = call(entry("never", when=when) | {"currency": "CNY"}, args, **facts)
    assert action.code == "never" and "unchecked" not in action.message


@pytest.mark.parametrize("when", ["double(args.a) > 100", "1 / args.zero > 100"])
def test_what_is_not_a_number_passes_no_bound(call, when):
    assert call(entry("never", when=when), {"a": "NaN", "zero": 0}).code == "policy_error"


def test_an_approval_outlasts_a_change_of_policy_only_if_its_card_named_what_cannot_be_checked(gate, call, open_gate):
    policy = entry("never", "*", when=PROD)
    unseen, seen = (approve(gate, call(each, {"n": len(each)}, "external")) for each in ({}, policy))
    later = open_gate(policy=policy | {"many_targets": 50})
    later.add(Tool("pay", {"properties": {"n": {}}}, lambda args: "ran", effects="external"))
    assert [later.action(each.id).wait(timeout=0).code for each in (unseen, seen)] == ["policy_changed", None]


def test_a_masked_argument_is_a_missing_fact_although_it_is_there(call):
    args = {"password": "hunter2-hunter2"}
    action = call(entry("never", when='has(args.password) && args.password.startsWith("hunter")'), args)
    assert action.code == "never" and "args.password is masked" in action.message
    assert call(entry("never", when="!has(args.password)"), args).state == "succeeded"
    assert call(entry("allow", when='args.password != "root"', tier="L1"), args, "external").tier == "L2"
