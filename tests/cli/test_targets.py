import pytest

from signoff import Tool
from tests.marks import sqlite_only
from tests.support import payouts

pytestmark = sqlite_only


@pytest.fixture
def batch(gate, task):
    rows = payouts(60)
    rows[40]["amount"] = "48000.00"
    gate.add(Tool("pay", {"type": "object"}, lambda args: None, effects={"money"}))
    return task.call("pay", {"rows": rows})


def test_targets_are_searched_and_sorted(signoff, batch):
    listed = signoff(f"targets {batch.id} --limit 2")
    assert "rows #41 (p40@example.com) (unlike the rest)" in listed and "Listed: 2. Found: 60 of 60." in listed
    found = signoff.json(f"targets {batch.id} --search P4 --sort -amount")
    assert (len(found), found[0]["number"], found[0]["stands_out"]) == (11, 41, True)
    signoff.refuses("invalid_sort", f"targets {batch.id} --sort price")


def test_every_way_to_approve_says_what_is_unread_and_the_second_step_repeats_the_outlier(signoff, batch):
    _, asked, second_step = signoff(f"approve {batch.id} --by bob", "y\npay\n").partition("Part of it is unread.")
    assert asked and "amount is 48,000.00 EUR, far above" in second_step
    assert "leaves part of it out" in signoff(f"approve {batch.id} --by sue --plan-hash {batch.plan_hash}")


def test_once_all_is_shown_nothing_is_called_unread(signoff, batch):
    assert signoff(f"approve {batch.id} --by bob", "f\ny\npay\n").count("Part of it is unread.") == 1
