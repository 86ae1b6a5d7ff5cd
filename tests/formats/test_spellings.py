"""`spellings/` is a database and its export at schema 0001, when each spelling of a name was a person.

Bob is an approver and bob a supervisor. The two approved one refund, and alice and bob another, for the actor Alice.
A third waits with Bob's vote. sue has the role "Supervisor", and dan is disabled with a token that was never revoked.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from signoff import Gate, Pending
from signoff.testing import ManualClock
from tests.audit.exports import check, exported
from tests.formats.make import KEY, START
from tests.support import EMAIL, Shop, approve, refused

FOLDER = Path(__file__).parent / "spellings"


@pytest.fixture
def gate():
    Path("signoff.key").write_text(KEY)
    with closing(sqlite3.connect("signoff.db")) as db:
        db.executescript((FOLDER / "signoff.sql").read_text("utf-8"))
    with Gate("signoff.db", clock=ManualClock(START), actor="Alice") as gate:
        yield gate


def test_both_spellings_are_kept_and_fill_one_seat(gate, shop):
    people = {person.id: person.roles for person in gate.people.list()}
    assert (people["Bob"], people["bob"], people["sue"]) == ({"approver"}, {"supervisor"}, {"supervisor"})
    [waiting] = gate.inbox("sue")
    assert gate.inbox("bob") == []
    assert approve(gate, waiting, "bob").state == "awaiting_approval"
    with refused("not_eligible", "on behalf of"):
        approve(gate, waiting, "alice")
    assert approve(gate, waiting, "sue").wait(0).state == "succeeded"


def test_what_was_approved_by_two_spellings_still_verifies(gate):
    assert check(gate, (FOLDER / "audit.jsonl").read_bytes()).executions == 2
    assert check(gate, exported(gate)).executions == 2


def test_what_waits_for_the_actor_is_found_under_any_spelling(gate):
    [question], [mail] = gate.questions(by="ALICE"), gate.inbox("ALICE")
    assert gate.answer(question.id, by="alice", answer="Monday").answer == "Monday"
    with pytest.raises(Pending) as again:
        Shop(gate).email(**EMAIL)
    assert again.value.action.id == mail.id


def test_disabling_covers_both_spellings_and_enabling_only_the_one_named(gate):
    gate.people.disable("BOB")
    gate.people.enable("bob")
    assert {person.id for person in gate.people.list() if person.disabled} == {"Bob", "dan"}


def test_enabling_ends_a_token_that_outlived_the_disabling(gate):
    gate.people.enable("dan")
    assert [token.revoked for token in gate.tokens.list()] == [True]
