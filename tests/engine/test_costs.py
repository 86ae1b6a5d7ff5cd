"""What a call costs, in counts that do not depend on the machine."""

from contextlib import nullcontext
from typing import Annotated

import pytest
from pydantic import AfterValidator

from signoff.audit.protocol import Breach, Replay
from signoff.model import events
from signoff.policy import verdict
from signoff.tools.arguments import FunctionValidator
from tests.support import EMAIL, Shop, activate, approve, chain, sql


@pytest.fixture
def statements(gate, monkeypatch):
    driver, seen = gate._core.db.driver, []
    execute = driver.execute
    monkeypatch.setattr(driver, "execute", lambda link, batch: seen.extend(s for s, _ in batch) or execute(link, batch))
    return seen


def test_a_read_takes_one_commit_two_events_and_no_attempt_row(gate, shop, task, statements):
    read = task.call("lookup", {"order_id": "A1"})
    assert (read.state, read.result, statements.count("COMMIT")) == ("succeeded", {"version": 1}, 1)
    assert [event.kind for event in chain(gate)] == ["action.proposed", "action.succeeded"]
    assert sql(gate, "SELECT * FROM signoff_attempts") == []


@pytest.mark.parametrize(
    ("policy", "state"),
    [
        ({"never": [{"name": "no", "tools": "peek"}]}, "denied"),
        ({"rules": [{"name": "ask", "tools": "peek", "tier": "L2"}]}, "awaiting_approval"),
    ],
)
def test_a_read_is_judged_again_if_the_policy_changed_while_it_ran(gate, open_gate, task, policy, state):
    gate.tool(lambda: activate(open_gate(), policy) and "private", name="peek", effects="read")
    read = task.call("peek", {})
    assert (read.state, read.result) == (state, None)


def test_an_approved_call_takes_four_commits_and_validates_its_arguments_once(
    gate, shop, task, statements, monkeypatch
):
    checks, check = [], FunctionValidator.check
    monkeypatch.setattr(FunctionValidator, "check", lambda self, args: checks.append(args) or check(self, args))
    assert approve(gate, task.call("email", EMAIL, key="k")).wait(0).state == "succeeded"
    assert (statements.count("COMMIT"), len(checks)) == (4, 1)


def test_a_validator_of_the_user_s_runs_again_before_the_call_is_sent(gate, task):
    open_accounts = {"a"}

    def is_open(account):
        assert account in open_accounts
        return account

    @gate.tool(effects="external")
    def notify(account: Annotated[str, AfterValidator(is_open)]): ...

    action = approve(gate, task.call("notify", {"account": "a"}))
    open_accounts.clear()
    assert action.wait(0).state == "stale"


@pytest.mark.parametrize(("tool", "verifies"), [("lookup", True), ("tag", False)])
def test_only_a_read_may_go_from_its_proposal_straight_to_its_outcome(gate, shop, task, tool, verifies):
    action = task.call(tool, {"order_id": "A1"})
    proposed, *_, ended = chain(gate)
    ended.seq = 2
    ended.link = events.link(proposed.link, ended)
    replay = Replay()
    replay.step(proposed, action._plan)
    with nullcontext() if verifies else pytest.raises(Breach, match="from planning to succeeded"):
        replay.step(ended, None)
    assert replay.executions == verifies


def test_a_read_is_looked_up_and_judged_in_one_session_and_a_repeat_does_not_run(gate, task, monkeypatch):
    runs, sessions, read = [], [], gate._core.db.read
    gate.tool(lambda: runs.append(1) or "seen", name="peek", effects="read")
    monkeypatch.setattr(gate._core.db, "read", lambda: sessions.append(1) or read())
    first = task.call("peek", {}, key="k")
    assert len(sessions) == 1
    again = task.call("peek", {}, key="k")
    assert (again.id, again.result, len(runs)) == (first.id, "seen", 1)


@pytest.mark.parametrize(("change", "judgements"), [("nothing", 1), ("roles", 2), ("policy", 2)])
def test_a_plan_is_judged_again_at_sending_only_if_the_policy_or_the_callers_roles_have_changed(
    gate, shop, task, monkeypatch, change, judgements
):
    seen, judge = [], verdict.judge
    monkeypatch.setattr(verdict, "judge", lambda policy, facts: seen.append(facts.tool) or judge(policy, facts))
    action = approve(gate, task.call("email", EMAIL))
    if change == "roles":
        gate.people.add("alice", "auditor")
    if change == "policy":
        activate(gate, {"max_pending": 7})
    assert (action.wait(0).state, seen.count("email")) == ("succeeded", judgements)


def test_the_first_call_of_a_new_task_finds_what_another_process_has_stored_since_it_was_opened(gate, shop, open_gate):
    here = gate.task("new", actor="alice")
    Shop(other := open_gate())
    first = approve(other, other.task("new", actor="alice").call("email", EMAIL, key="k"))
    again = here.call("email", EMAIL, key="k")
    assert (again.id, again.state, len(shop.effects)) == (first.id, "succeeded", 1)
