from pathlib import Path

import pytest

from signoff import Secret
from tests.support import EMAIL, REFUND, Dangerous, activate, approve


def voters(gate, action):
    return [vote.by for vote in gate.action(action.id).votes]


def test_the_inbox_lists_what_a_person_can_decide(signoff, shop, task):
    email, refund = task.call("email", EMAIL), task.call("refund", REFUND)
    assert [found["id"] for found in signoff.json("inbox --by bob")] == [refund.id, email.id]
    listed = signoff("inbox --by sue")
    assert refund.id in listed and "Refund 128.00 CNY on A1" in listed and email.id not in listed
    assert email.id in signoff("inbox")
    assert "Nothing waits for olga" in signoff("inbox --by olga")


def test_show_prints_the_card_or_the_data(signoff, shop, task):
    action = task.call("refund", REFUND)
    assert "128.00 CNY" in signoff(f"show {action.id}")
    data = signoff.json(f"show {action.id}")
    assert (data["args"], data["plan_hash"], data["seats"]) == (REFUND, action.plan_hash, ["approver", "supervisor"])
    assert data["preview"]["amount"] == {"amount": "128.00", "currency": "CNY"}
    signoff.refuses("not_found", "show act_0")


def test_approve_shows_the_card_and_takes_only_a_yes(signoff, gate, shop, task, monkeypatch):
    action = task.call("email", EMAIL)
    signoff.refuses("person_required", f"approve {action.id}")
    monkeypatch.setenv("SIGNOFF_USER", "bob")
    for typed in ("", "\n", "n\n", "sure\n"):
        signoff.refuses("not_confirmed", f"approve {action.id}", typed)
    assert voters(gate, action) == []
    assert "to: li@example.com" in signoff(f"approve {action.id}", "y\n")
    assert [(vote.by, vote.channel) for vote in gate.action(action.id).votes] == [("bob", "cli")]
    assert shop.effects == []


def test_l3_takes_a_second_step(signoff, gate, shop, task):
    action = task.call("refund", REFUND)
    signoff.refuses("not_confirmed", f"approve {action.id} --by bob", "y\ny\n")
    assert "waiting for: supervisor" in signoff(f"approve {action.id} --by bob", "y\n128.00\n")
    assert signoff.json(f"approve {action.id} --by sue --yes")["state"] == "approved"


def test_a_vote_is_bound_to_the_plan_that_was_read(signoff, gate, shop, task):
    old = task.call("email", EMAIL)
    new = gate.edit(old.id, by="alice", args={**EMAIL, "to": "wu"})
    signoff.refuses("plan_changed", f"approve {old.id} --by bob --yes")
    signoff.refuses("plan_changed", f"approve {new.id} --by bob --plan-hash {old.plan_hash}")
    signoff.refuses("invalid_plan_hash", f"approve {new.id} --by bob --plan-hash ''")
    signoff.refuses("not_eligible", f"approve {new.id} --by olga --yes")
    assert voters(gate, new) == []
    signoff(f"approve {new.id} --by bob --plan-hash {new.plan_hash[:12]}")
    assert voters(gate, new) == ["bob"]


def test_reject_and_revoke_need_a_reason(signoff, gate, shop, task):
    email, refund = task.call("email", EMAIL), approve(gate, task.call("refund", REFUND))
    signoff.refuses("reason_required", f"reject {email.id} --by bob")
    assert "bob said: [/b]⟨U+001B⟩c" in signoff(f"reject {email.id} --by bob --reason '[/b]\x1bc'")
    assert "\x1b" not in signoff.refuses("already_decided", f"approve {email.id} --by alice --yes")
    assert signoff.json(f"revoke {refund.id} --by sue --reason mistake")["state"] == "revoked"


def test_an_l3_editor_is_warned_that_they_give_up_their_vote(signoff, gate, shop, task):
    action = task.call("refund", REFUND)
    assert "give up your vote" in signoff.refuses("not_confirmed", f"edit {action.id} --by bob --set amount=9", "\n")
    signoff.refuses("invalid_arguments", f"edit {action.id} --by bob --set amont=9 --yes")
    assert gate.action(action.id).state == "awaiting_approval"
    signoff(f"edit {action.id} --by bob --set amount=99.50", "y\n")
    gate.tick()
    revised = gate.action(gate.action(action.id).next_id)
    assert (revised.args, revised.editors) == ({**REFUND, "amount": "99.50"}, ("bob",))


def test_an_edit_keeps_secrets_and_large_integers(signoff, gate, task):
    @gate.tool(effects="external")
    def call(account: int, token: Secret[str]) -> bool:
        return (account, token) == (2**64 + 1, "hunter2-pw")

    action = task.call("call", {"account": 1, "token": "hunter2-pw"})
    assert "hunter2" not in signoff(f"show {action.id} --full") + signoff("inbox --json")
    Path("args.json").write_text(f'\ufeff{{"account": {2**64}}}\r\n', "utf-8")
    revised = signoff.json(f"edit {action.id} --by bob --args @args.json --set account={2**64 + 1}")
    gate.tick()
    assert approve(gate, gate.action(revised["id"])).wait(0).result is True


def test_a_review_approves_rejects_edits_and_skips(signoff, gate, shop, task, clock):
    refund, emails = task.call("refund", REFUND), []
    for to in "abcd":
        clock.advance(1)
        emails.append(task.call("email", {**EMAIL, "to": to}))
    typed = ["a", "128.00", "r", "too rude", "e", "too=x", "", "to=x", "", "", "q"]
    assert "error [invalid_arguments]" in signoff("inbox --review --by bob", "\n".join(typed))
    assert voters(gate, refund) == ["bob"]
    states = [gate.action(email.id).state for email in emails]
    assert states == ["rejected", "superseded", "awaiting_approval", "awaiting_approval"]
    assert gate.action(gate.action(emails[1].id).next_id).args["to"] == "x"


@pytest.mark.parametrize("typed", ["", "a\n", "r\n", "e\ny\namount=1\n"])
def test_a_review_whose_input_ends_decides_nothing(signoff, gate, shop, task, typed):
    action = task.call("refund", REFUND)
    signoff("inbox --review --by bob", typed)
    assert (gate.action(action.id).state, voters(gate, action)) == ("awaiting_approval", [])


def test_a_dangerous_request_needs_more_than_one_key(signoff, gate, task):
    action = Dangerous.call(gate, task)
    assert "Danger: It destroys" in signoff.refuses("not_confirmed", f"approve {action.id} --by alice", "y\ny\n")
    assert "approved" in signoff(f"approve {action.id} --by alice", "y\nwipe\n")


@pytest.mark.parametrize("signoff", ["local", "served"], indirect=True)
def test_several_rejections_are_one_decision_and_a_pause_and_a_freeze_are_told(signoff, gate, shop, task):
    ids = [task.call("email", {**EMAIL, "body": body}).id for body in "abcdef"]
    assert "pause" not in signoff(f"reject {' '.join(ids[:3])} --reason No --by bob")
    assert "pause" not in signoff(f"reject {ids[3]} --reason No --by bob")
    gate.freeze(by="olga", reason="Incident")
    assert "Frozen by olga" in signoff(f"show {ids[4]}")
    assert "are cancelled: 1." in signoff(f"reject {ids[4]} --reason No --by bob")
    assert task.control == "paused"


def test_the_actor_says_no_without_a_reason_and_can_change_that(signoff, gate, shop, task):
    activate(gate, {"rules": [{"name": "both", "tools": ["email"], "approvers": ["actor", "supervisor"]}]})
    action = task.call("email", EMAIL)
    assert "alice, who is asked first" in signoff(f"show {action.id}")
    signoff.refuses("actor_first", f"approve {action.id} --by sue --yes")
    assert "alice said no" in signoff(f"reject {action.id} --by alice")
    signoff.refuses("not_confirmed", f"reconsider {action.id} --by alice", "\n")
    assert "waiting for: supervisor" in signoff(f"reconsider {action.id} --by alice", "y\n")
    assert "waiting for: actor" in signoff(f"revoke {gate.action(action.id).next_id} --by alice")
