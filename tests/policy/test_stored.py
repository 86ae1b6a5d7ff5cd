"""A policy that an earlier release stored loads, keeps its version, and fails closed."""

import json

import pytest

from signoff.engine.maintenance import erase
from signoff.engine.queries.doctor import examine
from signoff.model import canonical
from signoff.model.records import PolicyRow, Setting
from signoff.policy import file
from signoff.policy.rules import Policy


def store(gate, body):
    text = canonical.dumps(body)
    version = canonical.digest(text)[:16]
    with gate._core.db.write() as session:
        session.insert(PolicyRow(version, text))
        session.insert(Setting("policy", version), replace=True)
    assert Policy.model_validate(json.loads(text)).version == version


def findings(gate):
    return " ".join(each.text for each in examine(gate._core) if each.check == "policy")


def test_an_unchanged_file_keeps_its_version(tmp_path):
    (tmp_path / "policy.yaml").write_text(
        "rules: [{name: big, tools: refund, when: amount > 10000, tier: L3}]\n"
        "limits: [{name: daily, per: actor, window: 24h, amount: 5000, currency: cny}]\n"
        "retention: {L0: 30d}\ntiers: {L2: {decide_within: 90m}}\n"
    )
    assert file.parse(file.read("policy.yaml")).version == "4858f301fb4a68bd"


def test_a_condition_that_is_now_refused_denies_its_tools_and_the_doctor_says_so(gate, shop, task):
    store(gate, {"never": [{"name": "odd", "tools": ["tag"], "when": "targets.exists(t, t == 1)"}]})
    assert task.call("tag", {"order_id": "A1"}).code == "policy_error"
    assert "'odd' has a mistake" in findings(gate)


@pytest.mark.parametrize("seconds", [360.0, 365.0, 7200.0])
def test_a_retention_that_may_have_been_misread_erases_nothing(gate, shop, task, clock, seconds):
    store(gate, {"retention": {"L1": seconds}})
    task.call("tag", {"order_id": "A1"})
    clock.advance("3d")
    assert erase.prune(gate._core) == 0
    assert "retention of L1" in findings(gate)


def test_a_short_retention_that_was_written_clearly_stays_clear():
    policy = file.parse(file.read({"retention": {"L0": "6min", "L1": "2h", "L2": "30d"}}))
    for again in (Policy.model_validate(json.loads(policy.text)), file.parse(file.read(policy.as_written()))):
        assert again.erases_after == {"L0": 360, "L1": 7200, "L2": 30 * 86400}


def test_the_doctor_names_entries_that_a_tool_gives_no_facts_for(gate, shop, task):
    never = {"name": "no-prod", "tools": ["refund"], "when": 'environment == "production"'}
    store(gate, {"never": [never], "allow": [{"name": "small", "tools": ["x"], "when": "amount < 5", "tier": "L1"}]})
    task.call("refund", {"order_id": "A1", "amount": "1.00"})
    assert "'no-prod' cannot be checked for refund: no preview gives the environment" in findings(gate)
    assert "'small' bounds the amount in no currency" in findings(gate)
