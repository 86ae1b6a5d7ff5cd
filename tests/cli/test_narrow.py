"""`signoff narrow`, in a process that lacks the tool, and through a server that has it."""

from pathlib import Path

import pytest

from signoff.cli.id_lists import from_text
from tests.marks import sqlite_only
from tests.payouts import Payouts, rows
from tests.support import EMAIL, REFUND


@pytest.fixture
def batch(gate, task):
    Payouts(gate)
    return task.call("pay", rows(40, p7=9000))


def newest(gate, action):
    return gate.action(action.id).wait(timeout=0)


def dropped(gate, action):
    return [each.target.id for each in newest(gate, action).dropped]


@sqlite_only
@pytest.mark.parametrize("signoff", ["embedded", "served"], indirect=True)
def test_ids_come_from_options_files_and_the_card(signoff, gate, batch):
    Path("ids.csv").write_text("Amount;Payee\r\n13;p3\r\n\r\n14;p4\r\n", "utf-16")
    signoff.refuses("invalid_targets", f"narrow {batch.id} --by bob --without p1,nobody")
    signoff.refuses("invalid_targets", f"narrow {batch.id} --by bob --file missing.txt")
    said = signoff(
        f"narrow {batch.id} --by bob --without p1,p2 --without @ids.csv --file - --unusual --reason No", "p5\n"
    )
    assert ("Dropped" in said, dropped(gate, batch)) == (True, ["p1", "p2", "p3", "p4", "p5", "p7"])
    shown = signoff(f"show {newest(gate, batch).id}")
    assert ("Stands out" in shown, "408 EUR" in shown, "payee p1" in shown) == (False, True, True)


@sqlite_only
def test_going_through_the_inbox(signoff, gate, batch):
    signoff("inbox --by bob --review", "d\np7, p8\nToo much\n")
    assert dropped(gate, batch) == ["p7", "p8"]
    story = signoff(f"explain {newest(gate, batch).id}")
    assert all(words in story for words in ("bob narrowed it", "Too much", "payee p7, payee p8"))


@sqlite_only
def test_steps_are_named_by_number_or_tool(signoff, gate, shop, task):
    job = task.sequence([("tag", {"order_id": "A1"}), ("refund", REFUND), ("email", EMAIL)])
    assert "step 2 (refund)" in signoff(f"targets {job.id} --search 128")
    assert "waiting for: approver" in signoff(f"narrow {job.id} --by bob --without 1,refund")
    assert dropped(gate, job) == ["1 (tag)", "2 (refund)"]
    assert "bob narrowed it" in signoff(f"explain {newest(gate, job).id}")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("# wrong ones\n 1 \n\n2\n", ["1", "2"]),
        ("1, 2,\n", ["1", "2"]),
        ('"Li, Wei"\nLi, Wei', ["Li, Wei"] * 2),
        ('[1, "2", {"type": "bank", "id": 2}]', ["1", "2", "bank 2"]),
        ("ID\n1\n2", ["1", "2"]),
        ("amount\tpayee_id\n2\t1\n9\t2", ["1", "2"]),
        ("type,id\nbank,2\npayee,1", ["bank 2", "1"]),
        ("sep=;\nid;note\n1;a, b\n;lost", ["1", "lost"]),
        ("l\n2", ["l", "2"]),
    ],
)
def test_a_list_as_people_save_it(text, ids):
    assert from_text(text, {"1", "2", "bank 2", "Li, Wei"}, ["amount"]) == ids
