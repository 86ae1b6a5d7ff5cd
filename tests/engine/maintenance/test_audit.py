import json
import stat
from pathlib import Path

import pytest

from signoff.engine.transaction.change import Change
from tests.support import REFUND, approve, chain, first_break, outbox, refused, sql


@pytest.fixture
def done(gate, shop, task):
    return approve(gate, task.call("refund", REFUND, note="Customer asked")).wait(0)


def test_the_chain_says_who_did_what_to_which_plan(gate, done):
    events = chain(gate)
    assert [(event.kind, event.layer, event.who.partition(":")[0]) for event in events] == [
        ("action.proposed", "intent", "agent"),
        ("action.awaiting_approval", "intent", "policy"),
        ("vote.approve", "decision", "person"),
        ("vote.approve", "decision", "person"),
        ("action.approved", "decision", "person"),
        ("action.executing", "execution", "executor"),
        ("action.succeeded", "outcome", "executor"),
    ]
    assert {(event.action_id, event.plan_hash) for event in events} == {(done.id, done.plan_hash)}
    assert json.loads(events[0].payload)["reasons"] == list(done.reasons)
    assert first_break(events) is first_break(chain(gate, "")) is None


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE signoff_events SET who = 'person:eve'",
        "UPDATE signoff_events SET at = at + 1",
        "UPDATE signoff_events SET payload = '{}'",
        "UPDATE signoff_events SET payload = '{}', salt = NULL",
        "UPDATE signoff_events SET payload = substr(payload, 2), salt = salt || '{'",
        "DELETE FROM signoff_events",
    ],
)
def test_an_event_that_was_altered_or_removed_breaks_the_chain(gate, done, statement):
    sql(gate, f"{statement} WHERE seq = 3")
    assert first_break(chain(gate)).seq == (4 if statement.startswith("DELETE") else 3)


def test_erasing_payload_and_salt_leaves_the_chain_whole(gate, done):
    sql(gate, "UPDATE signoff_events SET payload = NULL, salt = NULL")
    assert len(chain(gate)) == 7
    assert first_break(chain(gate)) is None


@pytest.mark.parametrize("failing", ["action.approved", "action.executing"])
def test_a_change_whose_event_cannot_be_written_does_not_happen(gate, shop, task, monkeypatch, failing):
    action = approve(gate, task.call("refund", REFUND), "bob")
    if failing == "action.executing":
        action = approve(gate, action, "sue")
    before, write = (chain(gate), outbox(gate)), Change.event

    def event(change, kind, *args, **payload):
        write(change, kind, *args, **payload)
        if kind == failing:
            # The database itself refuses a second event with the same number.
            change.task.chain_length -= 1
            write(change, kind, *args, **payload)

    monkeypatch.setattr(Change, "event", event)
    with pytest.raises(Exception, match=r"(?i)unique"):
        approve(gate, action, "sue").wait(0)
    assert (gate.action(action.id), (chain(gate), outbox(gate)), shop.effects) == (action, before, [])


def test_the_key_file_is_private_and_not_in_the_database(gate):
    key = Path("signoff.key")
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert key.read_text().strip() not in repr(sql(gate, "SELECT * FROM signoff_settings"))


def test_a_process_with_another_key_or_none_refuses_to_start(gate, open_gate):
    key = Path("signoff.key")
    right = key.read_text()
    for wrong in ("ab" * 32, "", "not hex"):
        key.write_text(wrong)
        with refused("wrong_key", "SIGNOFF_KEY_FILE"):
            open_gate()
    key.unlink()
    with refused("wrong_key"):
        open_gate()
    assert not key.exists()
    key.write_text(right.upper(), "utf-8-sig", newline="\r\n")
    assert open_gate().public_key == gate.public_key
