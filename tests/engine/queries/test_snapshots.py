"""An action builds most of its fields on first use, and still shows the moment at which it was taken."""

import copy
from dataclasses import fields, replace

import pytest

from signoff.engine.queries import snapshots
from signoff.engine.transaction import action_record
from tests.marks import sqlite_only
from tests.support import REFUND, approve

pytestmark = sqlite_only


def test_an_action_that_is_read_late_shows_its_own_moment(gate, shop, task):
    early = approve(gate, task.call("refund", REFUND), "bob")
    expected = replace(early)
    with gate._core.db.read() as session:
        loaded = action_record.load(session, early.id)
    late = snapshots.action(gate._core, loaded)
    loaded.row.state, loaded.row.note = "cancelled", "changed"
    loaded.votes.clear()
    gate._core.url = "https://inbox.example"
    gate.close()
    assert copy.deepcopy(late) == late == expected and hash(late) == hash(expected)
    assert "Approved so far by bob" in late.message and [vote.by for vote in late.votes] == ["bob"]


def test_a_cycle_builds_no_message_until_one_is_read(gate, shop, task, monkeypatch):
    built, message = [], snapshots.message
    monkeypatch.setattr(snapshots, "message", lambda *given: built.append(1) or message(*given))
    done = approve(gate, task.call("refund", REFUND)).wait(0)
    assert (done.state, done.done, built) == ("succeeded", True, [])
    assert done.message.startswith("Done.")
    assert [getattr(done, field.name) for field in fields(done)] and built == [1]
    with pytest.raises(AttributeError, match="mesage"):
        _ = done.mesage
