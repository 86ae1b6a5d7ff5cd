import hashlib
import json
import threading
import time

import pytest

from signoff import Execution, NoEffect, Preview, Stale, Target
from tests.support import EMAIL, REFUND, Shop, activate, approve, chain, sql


@pytest.fixture
def approved(gate, shop, task):
    return approve(gate, task.call("refund", REFUND, key="k"))


def outcome(action):
    action = action.wait(0)
    return action.state, action.code


def test_what_is_shown_is_what_is_hashed_and_what_runs(gate, task):
    @gate.tool(effects="external")
    def invite(people: list[str], seats: int, remind: bool = True):
        return {"people": people, "seats": seats, "remind": remind}

    @invite.preview
    def _(people):
        people.append("an afterthought")
        return Preview("Invite")

    given = {"people": ["li"], "seats": "2"}
    action = task.call("invite", given)
    given["people"].append("wu")
    ((stored,),) = sql(gate, "SELECT envelope FROM signoff_plans")
    assert hashlib.sha256(stored.encode()).hexdigest() == action.plan_hash
    shown = {"people": ["li"], "seats": 2, "remind": True}
    assert action.args == json.loads(stored)["args"] == approve(gate, action).wait(0).result == shown


@pytest.fixture
def group(gate):
    """A list of members, and a tool that returns those whom it reached."""
    members = [1, 2, 3]

    @gate.tool(effects="external")
    def announce(group: str, run: Execution):
        return [target.id for target in run.targets]

    @announce.preview
    def _(group):
        targets = [Target("member", id, group=group) for id in members]
        return Preview("Announce", targets=targets, evidence={"read": time.monotonic()})

    return members


def test_a_group_that_grows_during_the_wait_makes_the_plan_stale(gate, task, group):
    action = approve(gate, task.call("announce", {"group": "all"}))
    group.append(4)
    stale = action.wait(0)
    assert (stale.state, stale.result) == ("stale", None)
    assert "from 3 to 4" in stale.message and "member 4" in stale.message
    assert approve(gate, task.retry(action.id)).wait(0).result == [1, 2, 3, 4]


def test_new_evidence_and_another_order_of_targets_are_no_change(gate, task, group):
    action = approve(gate, task.call("announce", {"group": "all"}))
    group.reverse()
    assert action.wait(0).result == [1, 2, 3]


def test_a_fourth_rule_cannot_ride_on_the_approval_of_three(gate, task):
    muted = []

    @gate.tool(effects="shared")
    def mute(rules: list[str]):
        muted.extend(rules)

    three = approve(gate, task.call("mute", {"rules": list("abc")}))
    assert task.call("mute", {"rules": list("abcd")}).state == "awaiting_approval"
    three.wait(0)
    gate.tick()
    assert muted == list("abc")


@pytest.mark.parametrize(("versions", "said"), [({"A1": 2}, "version was 1 and is now 2"), ({}, "order A1 is gone")])
def test_a_target_that_changed_or_went_makes_the_plan_stale(shop, approved, versions, said):
    shop.versions = versions
    action = approved.wait(0)
    assert (action.state, shop.effects) == ("stale", [])
    assert said in action.message


def test_a_preview_outage_is_neither_a_pass_nor_stale(gate, shop, approved):
    versions, shop.versions = shop.versions, None
    for _ in range(2):
        assert outcome(approved) == ("approved", "recheck_unavailable")
    assert shop.effects == []
    assert [event.kind for event in chain(gate)].count("check.unavailable") == 1
    shop.versions = versions
    assert outcome(approved) == ("succeeded", None)


def test_the_deadline_to_execute_is_read_after_the_second_preview(gate, task, clock):
    delays = [0, 900]
    tool = gate.tool(lambda: "ran", name="slow", effects="external")
    tool.preview(lambda: clock.advance(delays.pop(0)) or Preview("Slow"))
    assert outcome(approve(gate, task.call("slow", {}))) == ("expired", "execute_deadline")


def test_a_revocation_during_the_second_preview_stops_the_call(gate, task):
    tool = gate.tool(lambda: "ran", name="act", effects="external")

    @tool.preview
    def _(run: Execution):
        if run.action_id:
            gate.revoke(run.action_id, by="bob", reason="Stop")
        return Preview("Act")

    assert approve(gate, task.call("act", {})).wait(0).state == "revoked"


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda people: people.disable("sue"), "approval_void"),
        (lambda people: people.add("sue", "approver"), "approval_void"),
        (lambda people: people.disable(people.add("alice").id), "actor_disabled"),
    ],
    ids=["voter disabled", "voter demoted", "actor disabled"],
)
def test_voters_and_actor_must_still_be_in_good_standing(gate, shop, approved, change, code):
    change(gate.people)
    assert (outcome(approved), shop.effects) == (("denied", code), [])


def test_the_actor_must_still_have_the_role_that_the_tool_requires(gate, task):
    Shop(gate, requires_role="cashier")
    gate.people.add("alice", "cashier")
    action = approve(gate, task.call("refund", REFUND))
    gate.people.add("alice", ())
    assert outcome(action) == ("denied", "missing_role")


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("UPDATE signoff_plans SET envelope = replace(envelope, '128.00', '999.00')", "plan_tampered"),
        ("UPDATE signoff_actions SET idempotency_key = 'other'", "plan_tampered"),
        ("UPDATE signoff_plans SET sealed = 'AAAA'", "plan_tampered"),
        ("DELETE FROM signoff_votes WHERE person = 'sue'", "approval_void"),
        ("UPDATE signoff_votes SET plan_hash = 'other'", "approval_void"),
    ],
)
def test_a_stored_plan_or_vote_that_was_altered_is_not_sent(gate, shop, approved, statement, code):
    sql(gate, statement)
    assert (outcome(approved), shop.effects) == (("denied", code), [])


def test_the_last_valid_time_in_the_plan_holds_whatever_the_row_says(gate, clock, approved):
    sql(gate, "UPDATE signoff_actions SET expires_at = expires_at + 9000, due_at = due_at + 9000")
    clock.advance("45m")
    assert outcome(approved) == ("expired", "execute_deadline")


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({"never": [{"name": "n"}]}, ("denied", "never")),
        ({"rules": [{"name": "n", "tier": "L3"}]}, ("denied", "policy_changed")),
        ({"rules": [{"name": "n", "approvers": ["legal"]}]}, ("denied", "policy_changed")),
        ({"tiers": {"L2": {"actor_may_confirm": False}}}, ("denied", "policy_changed")),
        ({"tiers": {"L2": {"evidence": ["ticket"]}}}, ("denied", "missing_evidence")),
        ({"never": [{"name": "n", "when": "args.to > 1"}]}, ("denied", "policy_error")),
        ({"never": [{"name": "n", "when": "args.missing"}]}, ("denied", "policy_changed")),
        ({"never": [{"name": "n", "tools": ["refund"]}]}, ("succeeded", None)),
    ],
)
def test_a_stricter_policy_from_any_process_blocks_and_an_unrelated_one_does_not(
    gate, open_gate, shop, task, policy, expected
):
    action = approve(gate, task.call("email", EMAIL), "alice")
    activate(open_gate(), policy)
    assert outcome(action) == expected


def test_a_database_has_one_policy_and_each_change_of_it_is_audited(gate, open_gate, shop, task):
    policy = {"never": [{"name": "closed"}]}
    for options in ({"policy": policy}, {"policy": policy}, {}):
        open_gate(**options).tick()
        assert task.call("tag", {"order_id": "A1"}).code == "never"
    activate(open_gate(), {})
    assert task.call("tag", {"order_id": "A1"}).state == "succeeded"
    assert [event.kind for event in chain(gate, "", "")] == ["policy.activated"] * 2


def test_only_a_process_with_the_tool_at_the_plans_version_runs_it(open_gate, approved):
    shops = [Shop(open_gate(), **options) for options in ({"version": 2}, {"requires_role": "cashier"}, {})]
    for shop in shops:
        shop.refund._gate.tick()
    assert [len(shop.effects) for shop in shops] == [0, 0, 1]


def test_a_tool_that_now_reads_the_arguments_differently_does_not_run_the_old_plan(gate, open_gate, task):
    gate.tool(lambda user: None, name="remove", effects="shared", version=1)
    action = approve(gate, task.call("remove", {"user": "li"}))
    newer = open_gate()
    newer.tool(lambda user, purge=True: None, name="remove", effects="shared", version=1)
    assert newer.action(action.id).wait(0).state == "stale"


def test_an_unclassified_exception_is_unknown_and_never_sent_again(gate, shop, task, clock, approved):
    shop.fail_after.append(ConnectionResetError("reset"))
    assert outcome(approved) == ("outcome_unknown", "tool_error")
    for _ in range(3):
        clock.advance("1h")
        gate.tick()
    assert task.call("refund", REFUND, key="k").state == "needs_recovery"
    assert task.call("refund", REFUND, key="new").code == "unsettled_twin"
    assert len(shop.effects) == 1


def test_only_what_the_tool_says_had_no_effect_counts_as_failed(gate, task):
    shop = Shop(gate, no_effect=[KeyError])
    for error, state in [(NoEffect("Declined"), "failed"), (KeyError("card"), "failed"), (Stale("Moved"), "stale")]:
        shop.fail_before.append(error)
        action = approve(gate, task.call("refund", REFUND)).wait(0)
        assert action.state == state and error.args[0] in action.message
    assert task.call("lookup", {"order_id": "missing"}).state == "failed"


def test_an_interrupt_is_recorded_as_unknown_and_passed_on(gate, shop, approved):
    shop.fail_after.append(KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        approved.wait(0)
    assert gate.action(approved.id).state == "outcome_unknown"


def test_a_tool_that_overruns_its_timeout_is_unknown_until_it_answers(gate, task):
    release = threading.Event()
    gate.tool(lambda: release.wait(60), name="hang", effects="reversible", timeout=0.01)
    action = task.call("hang", {})
    assert (action.state, action.code, action.done) == ("outcome_unknown", "timeout", False)
    release.set()
    assert action.wait(60).result is True


def test_heartbeats_keep_a_slow_tool_executing_for_every_other_caller(open_gate, clock):
    runner, watcher, seen = open_gate(executor_timeout=0.1), open_gate(), []

    @runner.tool(effects="reversible")
    def slow():
        for _ in range(3):
            clock.advance("1h")
            while sql(watcher, "SELECT due_at FROM signoff_actions")[0][0] <= clock.now():
                time.sleep(0.01)
            watcher.tick()
            seen.append(watcher.task("t").call("slow", {}, key="k").state)

    watcher.tool(lambda: seen.append("sent again"), name="slow", effects="reversible", version=slow.tool.version)
    assert runner.task("t", "alice").call("slow", {}, key="k").state == "succeeded"
    assert seen == ["executing"] * 3
