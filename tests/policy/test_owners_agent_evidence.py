"""Conditions on whose thing it is, which agent is calling, and the evidence."""

import json
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from signoff import Preview, Target
from signoff.model import canonical
from signoff.model.findings import Findings
from signoff.model.hosting import Reading
from signoff.model.masking import MASK
from signoff.policy import conditions, descriptions, file, gaps
from signoff.policy.facts import Facts
from signoff.policy.rules import Description, Never, Policy
from signoff.policy.wording import in_words
from tests.support import refused

MISSING, EITHER = "missing", "applies, and does not allow"
MINE = ["owners == [actor]", "owners.all(o, o == actor)", "targets.all(t, t.owner == actor)"]


def facts(owners=(), evidence=None, computed=True, **more):
    targets = [Target("order", number, owner=owner) for number, owner in enumerate(owners)]
    preview = Preview("Do it", targets=targets, evidence=canonical.plain(evidence or {}))
    given = {"args": {}, "actor": "alice", "tenant": "default"} | more
    return Facts("pay", {"irreversible"}, preview=preview, computed=computed, **given)


def answer(when, call):
    """What an entry that restricts and one that permits make of the call."""
    entry = Never(name="mine", tools=["pay"], when=when)
    restricts, permits = gaps.restricts(Policy(), entry, call, [entry]), gaps.permits(Policy(), when, call)
    if isinstance(restricts, gaps.Gap):
        assert restricts.binds and permits is not True
        return f"{MISSING}: {restricts.why}"
    return EITHER if restricts and permits is not True else restricts


def missing(fact):
    return f"{MISSING}: the value of {fact} is not known"


@pytest.mark.parametrize("when", MINE)
def test_everything_is_the_actors_only_if_every_target_says_so(when):
    assert answer(when, facts(["alice", " ALICE ", "ａｌｉｃｅ"])) is True
    assert answer(when, facts([42], actor="42")) is True
    assert answer(when, facts(["alice", "bob"])) is False
    assert answer(when, facts(["alice", None])) in (EITHER, missing("owners"))
    for call in (facts([]), facts([None]), facts([" "]), facts(computed=False)):
        assert "owners is not known" in answer(when, call).replace(", targets", "")


def test_the_owners_that_are_known_may_be_enough_to_restrict():
    sample = facts(["bob"], findings=Findings({"irreversible"}, Preview("Do it"), count=900))
    for when in ("owners.exists(o, o != actor)", "targets.exists(t, t.owner != actor)"):
        assert answer(when, sample) == EITHER
        assert answer(when, facts([None, "bob"])) in (True, EITHER)
        assert answer(when, facts([None, "alice"])) == missing("owners")
    assert answer('owners.all(o, o == "alice")', sample) == missing("owners")
    assert answer("size(targets) == 900 && targets == 900", sample) is True


@pytest.mark.parametrize(
    "when",
    [
        '"BOB " in owners',
        'owners.exists(o, o == "BOB")',
        'owners.exists(o, o.startsWith("bo") && o.matches("^bob$"))',
        'owners.filter(o, o != actor) == ["bob"] && size(owners) == 2',
        'targets[1].owner == "bob" && targets[1]["owner"] in ["bob"]',
        '"bob" in targets.map(t, t.owner)',
        'targets.exists(t, t.type == "order" && t.id == 1 && t.owner == args.whose)',
        '{"BOB": true, "alice": false}[targets[1].owner]',
        "evidence.buyer in owners",
        'agent == "Support-Bot" && agent.endsWith("-BOT")',
    ],
)
def test_names_are_compared_in_any_spelling(when):
    call = facts(["alice", "Bob"], {"buyer": "BOB"}, args={"whose": "bob"}, agent="support-bot")
    assert answer(when, call) is True


def test_other_text_beside_a_name_keeps_its_case():
    when = 'targets.filter(t, t.owner == actor).exists(t, t.type == "ORDER")'
    assert answer(when, facts(["alice"])) == EITHER


def test_a_loops_variable_may_have_the_name_of_a_fact():
    call = facts(args={"agents": ["A"], "lists": [[1]]})
    assert answer('args.agents.exists(agent, agent == "a")', call) == EITHER
    assert answer("args.lists.all(targets, size(targets) == 1 && targets.all(owners, owners == 1))", call) is True


def test_a_loop_may_go_through_all_targets_of_a_large_call():
    assert answer(MINE[2], facts(["alice"] * 10_001)) is True


def test_an_agent_with_no_name_is_not_known():
    assert answer('agent != "trainee"', facts()) == missing("agent")
    assert answer('agent != "trainee"', facts(agent="")) is True


EVIDENCE = {
    "paid": Decimal("9.00"),
    "total": Decimal("10.00"),
    "owed": Decimal("0.00"),
    "near": Decimal("200.00000000000000000001"),
    "big": 2**70 + 1,
    "day": date(2026, 3, 1),
    "at": datetime(2026, 3, 1, 1, tzinfo=timezone(timedelta(hours=8))),
    "later": datetime(2026, 2, 28, 20, tzinfo=UTC),
    "naive": datetime(2026, 3, 2),  # noqa: DTZ001
    "flag": 1,
    "zip": "01234",
    "status": "Open",
    "nothing": None,
    "return period": 30,
    "customer": {"tier": "gold", "note": None},
    "lines": [{"price": Decimal("9.99")}, {"price": 3}],
    "card": {"note": f"ends in {MASK}"},
    "amount": "Not known for these targets. The whole call was for 5 CNY.",
}


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("evidence.paid < evidence.total && evidence.paid < 10 && 8.5 < evidence.paid", True),
        ("evidence.owed == 0 && evidence.paid in [1, 9] && -evidence.paid == -9", True),
        ("evidence.owed != 0", False),
        ("evidence.paid + evidence.total == 19 && evidence.total / 4 == 2.5", True),
        ("double(evidence.paid) == 9.0", True),
        ("evidence.near <= 200", False),
        ("evidence.paid == args.price", EITHER),
        ('evidence.big > "1180591620717411303424" && evidence.big > 1e21', True),
        ('evidence.big == "1180591620717411303424"', False),
        ('evidence.day == "2026-03-01" && evidence.day < "2026-03-02"', True),
        ("evidence.at < evidence.later && evidence.later < evidence.day", True),
        ('evidence.naive - evidence.day == duration("24h")', True),
        ('timestamp(evidence.day) == timestamp("2026-03-01T00:00:00Z")', True),
        ("evidence.flag == true", True),
        ("evidence.zip == 1234", False),
        ('evidence.status == "open"', EITHER),
        ('evidence["return period"] == 30 && evidence.customer.tier == "gold"', True),
        ("evidence.lines.all(line, line.price < 10)", True),
        ("has(evidence.absent) && evidence.absent > 1", False),
        ('evidence.nothing == null && "paid" in evidence', True),
        ("evidence.absent != 1", missing("evidence.absent")),
        ('evidence.nothing != "fraud"', missing("evidence.nothing")),
        ("evidence.nothing != actor", missing("evidence.nothing")),
        ('evidence.customer.note != "x"', missing("evidence.customer.note")),
        ("evidence.amount != 0", missing("evidence.amount")),
        (
            '!evidence.card.note.contains("stolen")',
            f"{MISSING}: evidence.card.note is masked as a secret, which `shows` can undo",
        ),
    ],
)
def test_evidence_is_read_as_what_it_stands_for(when, expected):
    assert answer(when, facts(evidence=EVIDENCE, args={"price": "9"})) == expected


def test_a_tool_with_no_preview_does_not_show_that_evidence_is_absent():
    assert answer("!has(evidence.fraud)", facts(computed=False)) == missing("evidence")
    assert answer("!has(evidence.fraud)", facts()) is True


def test_an_error_does_not_quote_evidence():
    with pytest.raises(conditions.ConditionError) as caught:
        answer('{"a": true}[evidence.status]', facts(evidence={"status": "under investigation"}))
    assert "investigation" not in str(caught.value)


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("owner == actor", "Did you mean 'owners'"),
        ("owners == actor", "owners, programs"),
        ("targets.all(t, t.ownr == actor)", "A target has no 'ownr'. Did you mean 'owner'"),
        ("agent > 3", "types do not fit"),
    ],
)
def test_a_mistake_is_found_when_the_policy_loads(when, words):
    with pytest.raises(conditions.ConditionError, match=words):
        conditions.compiled(when)


def test_only_a_condition_that_reads_them_pays_for_them():
    call = facts(["alice"], {"a": 1})
    assert answer("targets == 1 && actor == 'alice'", call) is True
    assert not vars(call).keys() & {"_of_targets", "_evidence"}


def test_they_are_put_into_words():
    assert list(map(str, in_words(f'{MINE[2]} && agent == "bot" && evidence.paid < 5'))) == [
        "for every t among its targets, t.owner is the actor",
        'the agent is "bot"',
        "paid in the evidence is less than 5",
    ]


def test_an_mcp_tools_owner_and_evidence_come_from_its_preconditions_answer():
    keys = {
        "targets": "id",
        "precondition": {"tool": "get"},
        "owner": "user.id",
        "evidence": {"paid": "paid", "x": "x"},
    }
    said, text = Description(**keys), json.dumps({"user": {"id": 42}, "paid": True})

    def read(ids, status="read"):
        args = {"id": ids, "user": {"id": "alice"}, "x": 1}
        preview = descriptions.preview(said, "Do it", args, Reading("get", {}, text, status))
        return [each.owner for each in preview.targets], preview.evidence

    assert read("A1") == (["42"], {"paid": True})
    assert read(["A1", "A2"])[0] == [None, None]
    assert read("A1", "refused") == ([None], {})
    with refused("invalid_policy", "precondition"):
        file.parse(file.Source("policy", {"tools": {"a": {"targets": "id", "owner": "user"}}}))
