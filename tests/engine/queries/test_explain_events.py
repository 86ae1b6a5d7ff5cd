"""Explain leaves no event out, and tells them in order."""

import pytest

from signoff.engine.maintenance import erase
from signoff.engine.queries import explain
from tests.bank import THREE, Bank, run, send
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, activate, approve, chain
from tests.views.cards.test_card import screen

FINDING = "\n".join(f"Point {number}" for number in range(60))


def tell(gate, name, **options):
    return explain.tell(gate._core, name, None, **options)


def step(story, name):
    (row,) = (row for row in story.told.outcome if row.name == name)
    return "\n".join(str(line.text) for line in row.lines)


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def evidenced(gate, task):
    action = task.call("email", EMAIL)
    gate.request_evidence(action.id, by="bob", text="Did Li ask for it?")
    task.supply_evidence(gate.action(action.id).questions[0].id, "Yes, in ticket 88")
    return action


def test_the_reply_that_the_approver_decided_on_is_there(gate, shop, task):
    story = tell(gate, run(gate, evidenced(gate, task)).id)
    assert in_order(step(story, "approval"), "Did Li ask", "unverified", "in ticket 88", "bob approved", "was used")
    assert "in ticket 88" in screen(story.as_seen)
    assert "to: li@example.com" in step(story, "task")


@sqlite_only
def test_every_event_of_an_edited_request_is_told_once_and_in_order(gate, shop, task):
    first = evidenced(gate, task)
    edited = gate.edit(first.id, by="bob", plan_hash=first.plan_hash, args=EMAIL | {"body": "Hi"})
    story = tell(gate, approve(gate, edited, "alice").wait(0).id)
    assert [each["seq"] for each in story.data["events"]] == [event.seq for event in chain(gate)]
    assert [entry.event.seq for entry in story.timeline] == [event.seq for event in chain(gate)]
    assert not [each for each in story.data["events"] if each["kind"] in each["text"]]


@sqlite_only
def test_an_erased_reply_stays_erased(gate, open_gate, shop, task, clock):
    activate(open_gate(), {"retention": {"L2": "1d"}})
    action = run(gate, evidenced(gate, task))
    clock.advance("2d")
    erase.prune(gate._core)
    story = tell(gate, action.id, full=True)
    assert not any(text in screen(story.told) + str(story.data) for text in ("ticket 88", "li@example.com"))


@sqlite_only
def test_a_review_comes_after_the_sending_and_its_long_finding_can_be_read(gate, open_gate, shop, task):
    activate(open_gate(), {"break_glass": {"role": "operator"}})
    action = task.call("refund", REFUND)
    gate.break_glass(action.id, by="olga", plan_hash=action.plan_hash, reason="Urgent").wait(0)
    gate.review(action.id, by="sue", finding=FINDING)
    short, full = tell(gate, action.id), tell(gate, action.id, full=True)
    assert in_order(step(short, "approval"), "broke the glass", "approved, by", "was used", "sue reviewed")
    assert f"signoff explain {action.id} --full" in str(short.told.cut)
    assert ("Point 59" in step(full, "approval"), full.told.cut) == (True, None)
    assert short.data["events"][-1]["details"] == short.data["review"]["finding"] == FINDING


@sqlite_only
@pytest.mark.parametrize(
    ("ask", "under", "not_under"), [("remainder", "provider", "undoing"), ("compensate", "undoing", "provider")]
)
def test_the_rest_of_a_batch_is_no_undoing(gate, task, ask, under, not_under):
    Bank().behind(gate, batch="items", no_effect=PermissionError).before["b"].append(PermissionError("locked"))
    batch = send(gate, task, THREE)
    later = getattr(gate, ask)(batch.id, by="olga")
    story = tell(gate, batch.id)
    assert f"as {later.id} (" in step(story, under)
    assert f"as {later.id} (" not in step(story, not_under)
    assert "account b: An item failed." in [each["text"] for each in story.data["events"]]
    assert story.data["events"][-1]["action_id"] == story.data["follow_ups"][0]["action_id"] == later.id


@sqlite_only
def test_the_other_actions_under_a_name_can_all_be_listed(gate, shop, task, monkeypatch):
    monkeypatch.setattr(explain, "_FOUND", 2)
    for label in "abc":
        task.call("tag", {"order_id": "A1", "label": label})
    short, full = tell(gate, task.id), tell(gate, task.id, full=True)
    assert (len(short.data["others"]), short.data["more_others"], bool(short.told.cut)) == (1, True, True)
    assert [each["gist"] for each in full.data["others"]] == ["order_id: A1 · label: b", "order_id: A1 · label: a"]
