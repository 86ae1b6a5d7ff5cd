"""A sequence in the terminal, on a database and through a server."""

import pytest

from signoff import NoEffect
from tests.cli.conftest import Shell
from tests.engine.decisions.test_sequence_amendments import Release, mail, put, stopped
from tests.marks import sqlite_only
from tests.support import JOB, approve


@pytest.fixture
def clock():
    """The commands run on the real one."""


@sqlite_only
@pytest.mark.parametrize("signoff", ["direct", "served"], indirect=True)
def test_it_is_one_entry_and_one_card_with_its_steps(gate, db, shop, task, signoff):
    action = task.sequence(JOB)
    assert signoff("inbox --by bob").count("act_") == 1
    shown = signoff(f"approve {action.id} --by bob", typed="y\n128.00\n")
    assert all(each in shown for each in ("Step 3", "li@example.com", "There is no way back after step 2"))
    assert approve(gate, action, "sue").wait(timeout=0).state == "succeeded"
    listed = signoff("log")
    assert listed.count("act_") == 1 and "2. Refund 128.00 CNY on A1 · Done" in listed
    assert "Done (step 3)" in Shell()(f"explain {action.id} --db {db}")


@sqlite_only
@pytest.mark.parametrize(("command", "sent"), [("remainder", "mail y"), ("compensate", "unput a")])
def test_the_rest_or_the_undo_of_a_stopped_one_is_proposed(gate, db, task, command, sent):
    release = Release(gate)
    job = stopped(gate, task, release, [put("a"), mail("y")], mail_y=NoEffect("Bounced"))
    said = Shell()(f"recovery {command} {job.id} --by olga --db {db}")
    assert "a process that has its steps' tools" in said
    gate.tick()
    for asked in gate.inbox(by="bob"):
        approve(gate, asked)
    assert (gate.action(said.partition(":")[0]).wait(timeout=5).state, release.log[-1]) == ("succeeded", sent)
