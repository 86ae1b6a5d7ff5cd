"""A hosted tool finishes and reports an error. What it changed first is not known."""

import pytest

from signoff import Failed
from signoff.engine.maintenance import erase
from signoff.model.hosting import Outcome
from signoff.views.action_errors import error_of
from signoff.views.cards.card import card
from tests.audit.exports import check, exported
from tests.integrations.test_hosted import Host
from tests.marks import sqlite_only
from tests.support import EMAIL, approve

ERROR = Outcome("error", detail="ETIMEDOUT")


def erring(gate, effects="reversible"):
    agent = Host(gate, effects=[effects])
    agent.outcome = ERROR
    return agent


def test_three_tries_make_one_effect_and_the_card_of_the_repeat_shows_the_error(gate, either):
    agent = erring(either)
    first, second, third = (agent.call() for _ in range(3))
    assert (first.tier, first.state, first.code, first.done) == ("L1", "errored", "tool_error", True)
    assert "ETIMEDOUT" in first.message
    assert "no effect" not in first.message + str(card(first))
    assert (second.id, second.tier, second.state, agent.ran) == (third.id, "L2", "awaiting_approval", [EMAIL])
    assert all("ETIMEDOUT" in text for text in (second.message, str(card(second).warnings)))
    assert (gate.recovery(), gate.inbox("olga")) == ([], [])
    assert [action.id for action in gate.actions(state="errored")] == [first.id]


def test_each_yes_allows_one_repeat_and_a_success_ends_the_asking(gate, either):
    agent = erring(either)
    agent.call()
    approve(gate, agent.call())
    assert agent.call().state == "errored"
    approve(gate, agent.call())
    agent.outcome = Outcome("applied")
    assert [(each.tier, each.state) for each in (agent.call(), agent.call())] == [
        ("L2", "succeeded"),
        ("L1", "succeeded"),
    ]
    assert check(gate, exported(gate)).executions == len(agent.ran) == 4


@sqlite_only
def test_no_key_task_retry_delay_or_erasure_gets_round_the_asking_and_other_arguments_run(open_gate, gate, clock):
    agent = erring(open_gate(policy={"retention": {"L1": "1d"}}))
    first = agent.call(key="a")
    assert agent.call(key="a").id == first.id
    assert agent.task.retry(first.id).state == agent.call(key="b").state == "awaiting_approval"
    clock.advance("30d")
    gate.tick()
    assert erase.prune(gate._core) == 1
    agent.task = gate.task("ticket-2", actor="carol")
    assert (agent.call().state, agent.ran) == ("awaiting_approval", [EMAIL])
    assert agent.call(EMAIL | {"body": "Bye"}).tier == "L1"


@sqlite_only
def test_a_repeat_that_had_no_effect_leaves_the_error_standing(gate):
    agent = erring(gate)
    agent.call()
    approve(gate, agent.call())
    agent.outcome = Outcome("no_effect")
    assert [agent.call().state for _ in range(2)] == ["failed", "awaiting_approval"]


@sqlite_only
def test_a_yes_from_before_the_error_does_not_repeat_it(gate):
    agent = erring(gate, "external")
    for key in "ab":
        approve(gate, agent.call(key=key))
    assert [agent.call(key=key).code for key in "ab"] == ["tool_error", "twin_applied"]
    assert agent.ran == [EMAIL]


@sqlite_only
@pytest.mark.parametrize("effects", ["reversible", "external"])
def test_a_grant_answers_for_the_repeats_until_it_is_used_up(open_gate, gate, effects):
    agent = erring(open_gate(policy={"grants": [{"name": "mails", "tools": ["mail"]}]}), effects)
    if effects == "reversible":
        agent.call()
    approve(gate, agent.call())
    agent.call()
    agent.task.grant("mail", by="bob", when='args.to == "li@example.com"', lasting="10m", uses=2)
    assert [agent.call().state for _ in range(3)] == ["errored", "errored", "awaiting_approval"]


@sqlite_only
def test_the_policy_can_vouch_that_an_error_means_no_effect_and_a_read_has_simply_failed(open_gate):
    gate = open_gate(policy={"tools": {"mail": {"errors": "failed"}}})
    assert [erring(gate).call().state for _ in range(2)] == ["failed"] * 2
    assert [erring(gate, "read").call(EMAIL, "peek").state for _ in range(2)] == ["failed"] * 2


@sqlite_only
def test_at_l3_an_error_stays_unknown_and_is_held(gate, either):
    agent = erring(either, "money")
    approve(gate, agent.call())
    first = agent.call()
    gate.tick()
    assert (first.state, agent.call(key="new").code) == ("outcome_unknown", "unsettled_twin")
    assert [case.action.id for case in gate.recovery()] == [first.id]


@pytest.mark.parametrize(
    ("resolved", "state"), [(None, "errored"), ("abandoned", "errored"), ("failed", "errored"), ("succeeded",) * 2]
)
def test_a_late_error_ends_the_doubt_and_takes_back_no_recorded_effect(gate, either, clock, resolved, state):
    agent = erring(either)
    action = agent.start("run-1")
    clock.advance(31)
    gate.tick()
    if resolved:
        gate.resolve(action.id, by="olga", outcome=resolved, evidence="I looked.")
    assert [agent.report("run-1", "error").state for _ in range(2)] == [state] * 2
    assert (gate.recovery(), check(gate, exported(gate)).executions) == ([], 1)
    assert agent.call(key="new").tier == ("L2" if state == "errored" else "L1")


@sqlite_only
def test_it_is_raised_as_failed_and_counts_against_a_limit(open_gate):
    limit = {"name": "few", "tools": ["mail"], "per": "task", "calls": 1, "window": "1h"}
    agent = erring(open_gate(policy={"limits": [limit]}))
    assert isinstance(error_of(agent.call()), Failed)
    assert agent.call(EMAIL | {"body": "Bye"}).code == "limit_reached"
