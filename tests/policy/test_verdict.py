import pytest

from signoff import Money, Preview, Target, Tool
from tests.support import approve, refused


@pytest.fixture
def judged(open_gate, task):
    """Call a tool with these effects and facts under this policy. With no facts, it has no preview."""

    def judged(effects, policy=None, args=None, options=None, **facts):
        gate = open_gate(policy=policy or {})
        tool = gate.add(Tool("db.drop", {}, lambda args: "ran", effects=effects, **options or {}))
        if facts:
            tool.preview(lambda args: Preview("Do it", **facts))
        return gate.task(task.id, "alice").call("db.drop", args or {})

    return judged


def entry(section, **keys):
    return {section: [{"name": "mine", "tools": ["db.*"], **keys}]}


def rows(count):
    return [Target("row", n) for n in range(count)]


@pytest.mark.parametrize(
    ("effects", "tier"),
    [
        ("read", "L0"),
        ("reversible", "L1"),
        *[(label, "L2") for label in ("irreversible", "external", "shared", "personal_data")],
        *[(label, "L3") for label in ("money", "privilege", "destructive", ("read", "money"))],
    ],
)
def test_the_effects_give_the_tier_and_only_the_lowest_two_run_unasked(judged, effects, tier):
    action = judged(effects)
    assert (action.tier, action.state) == (tier, "succeeded" if tier < "L2" else "awaiting_approval")


@pytest.mark.parametrize(
    ("facts", "tier", "reason"),
    [
        ({"amount": Money(0, "cny")}, "L3", "0 CNY"),
        ({"reversible": False}, "L2", "cannot be undone"),
        ({"reversible": 0}, "L2", "cannot be undone"),
        ({"sensitivity": "personal"}, "L2", "personal data"),
        ({"targets": [Target("doc", 1, owner="bob")]}, "L2", "someone else"),
        ({"targets": [Target("doc", 1, owner="alice", tenant="default")]}, "L1", "reversible"),
        ({"targets": [Target("doc", 1, tenant="acme")]}, "L3", "acme"),
        ({"targets": rows(100)}, "L1", "reversible"),
        ({"targets": rows(101)}, "L2", "101 targets"),
    ],
)
def test_the_preview_raises_the_tier_and_the_verdict_says_why(judged, facts, tier, reason):
    action = judged("reversible", **facts)
    assert action.tier == tier
    assert reason in " ".join(action.reasons)


def test_an_argument_lowers_nothing(judged):
    action = judged("external", args={"dry_run": True, "target_count": 1, "approved": True}, targets=rows(101))
    assert (action.tier, action.state) == ("L3", "awaiting_approval")


def test_how_many_targets_are_many_can_be_set(judged):
    assert judged("reversible", {"many_targets": 2}, targets=rows(3)).tier == "L2"


def test_never_beats_an_allowance_and_offers_the_safer_tool(judged):
    policy = entry("never", when='environment == "production"', instead="db.draft")
    policy["allow"] = [{"name": "easy", "tools": ["DB.Drop"], "tier": "L1"}]
    action = judged("destructive", policy, environment="production")
    assert (action.state, action.code) == ("denied", "never")
    assert "'mine'" in action.message and "Use db.draft instead" in action.message
    assert judged("destructive", policy, environment="staging").state == "succeeded"


def test_a_rule_raises_and_never_lowers(judged):
    raised = judged("reversible", entry("rules", tier="L3"))
    assert raised.tier == "L3" and "'mine'" in raised.reasons[-1]
    assert judged("money", entry("rules", tier="L0"), {"n": 2}).tier == "L3"
    assert judged("reversible", entry("rules", tier="L3", tools=["other"]), {"n": 3}).tier == "L1"


@pytest.mark.parametrize(("amount", "tier"), [("200", "L2"), ("200.01", "L3"), ("200.00000000000000000001", "L3")])
def test_an_allowance_lowers_exactly_up_to_its_bound(judged, amount, tier):
    policy = entry("allow", when="amount <= 200", tier="L2") | {"currency": "CNY"}
    action = judged("money", policy, amount=Money(amount, "CNY"))
    assert action.tier == tier
    assert ("'mine'" in action.reasons[-1]) == (tier == "L2")


def test_what_an_allowance_lowered_can_be_raised_again(judged):
    assert judged("money", entry("allow", tier="L1"), targets=rows(101)).tier == "L2"


@pytest.mark.parametrize(
    "when",
    [
        'args.to.endsWith("evil.example") && args.n == 3',
        'actor == "alice" && tenant == "default" && environment == "prod"',
        'amount == 5.5 && amount > 5 && currency == "CNY"',
        "targets == 2 && !reversible && risk > 0",
    ],
)
def test_a_condition_sees_each_fact(judged, when):
    facts = {"amount": Money("5.50", "CNY"), "environment": "prod", "targets": rows(2)}
    assert judged("money", entry("never", when=when), {"to": "a\0evil.example", "n": 3}, **facts).code == "never"


@pytest.mark.parametrize("section", ["never", "rules", "allow"])
@pytest.mark.parametrize("when", ["args.missing > 1", "args.text > 1", "args.text"])
def test_a_condition_that_cannot_be_answered_denies_and_names_the_entry(judged, section, when):
    policy = entry(section, when=when, **{} if section == "never" else {"tier": "L1"})
    action = judged("money", policy, {"text": "5"})
    assert (action.state, action.code) == ("denied", "policy_error")
    assert "'mine'" in action.message


def test_the_approvers_that_a_rule_names_replace_the_usual_ones(gate, judged):
    gate.people.add("fay", "finance")
    gate.people.add("rex", "risk")
    action = judged("external", entry("rules", approvers=["finance", "risk"]))
    for outsider in ("alice", "bob"):
        with refused("not_eligible"):
            approve(gate, action, outsider)
    assert approve(gate, action, "fay").state == "awaiting_approval"
    assert approve(gate, action, "rex").state == "approved"


def test_one_named_approver_does_not_make_l3_a_decision_of_one(gate, judged):
    gate.people.add("fay", "finance")
    action = judged("money", entry("rules", approvers=["finance"]))
    assert approve(gate, action, "fay").state == "awaiting_approval"
    assert approve(gate, action, "sue").state == "approved"


@pytest.mark.parametrize(
    "how", [{"options": {"requires_role": "dba"}}, {"policy": entry("rules", requires_role="dba")}]
)
def test_a_required_role_blocks_even_a_read(gate, judged, how):
    action = judged("read", **how)
    assert (action.state, action.code) == ("denied", "missing_role")
    assert "Escalate" in action.message
    gate.people.add("alice", "dba")
    assert judged("read", **how).state == "succeeded"


@pytest.mark.parametrize("demand", [{"evidence": ["ticket"]}, {"require_preview": True}])
@pytest.mark.parametrize("place", [lambda keys: entry("rules", **keys), lambda keys: {"tiers": {"L2": keys}}])
def test_required_evidence_blocks_until_the_preview_has_it(judged, place, demand):
    assert judged("external", place(demand)).code == "missing_evidence"
    assert judged("external", place(demand), evidence={"ticket": "T-1"}).state == "awaiting_approval"


def test_blank_evidence_is_none(judged):
    assert judged("external", entry("rules", evidence=["ticket"]), evidence={"ticket": ""}).code == "missing_evidence"


def test_a_count_of_zero_is_evidence_and_false_is_not(judged):
    policy = entry("rules", evidence=["disputes"])
    assert judged("external", policy, evidence={"disputes": False}).code == "missing_evidence"
    assert judged("external", policy, evidence={"disputes": 0}).state == "awaiting_approval"


@pytest.mark.parametrize("when", ['environment != "production"', "targets <= 5", "amount < 10", 'currency != "USD"'])
def test_an_allowance_does_not_rest_on_facts_that_no_preview_gave(judged, when):
    policy = entry("allow", when=when, tier="L1")
    blind = judged("destructive", policy, args={"amount": 999})
    assert (blind.tier, blind.state) == ("L3", "awaiting_approval")
    assert "is not known" in blind.reasons[-1]
    assert judged("destructive", policy, environment="test").state == "succeeded"


def test_an_allowance_by_arguments_needs_no_preview(judged):
    policy = entry("allow", when="args.targets < 5 || targets < 5", tier="L1")
    assert [judged("destructive", policy, args={"targets": count}).tier for count in (4, 5)] == ["L1", "L3"]


def test_a_tool_for_people_only_is_denied_to_the_agent(judged):
    assert judged("reversible", entry("rules", human_only=True)).code == "human_only"


def test_a_tier_sets_its_own_seats_and_deadlines(gate, judged, clock):
    terms = {"approvers": ["operator"], "actor_may_confirm": False, "decide_within": "2h", "execute_within": "1m"}
    action = judged("external", {"tiers": {"L2": terms}})
    assert action.expires_at.timestamp() == clock.now() + 7200
    for outsider in ("alice", "bob"):
        with refused("not_eligible"):
            approve(gate, action, outsider)
    assert approve(gate, action, "olga").expires_at.timestamp() == clock.now() + 60
