import pytest

from tests.marks import both_ways, sqlite_only
from tests.support import EMAIL, REFUND, activate

pytestmark = [sqlite_only, both_ways]

POLICY = {"grants": [{"name": "mail", "tools": ["email"]}], "break_glass": {"role": "operator"}}


@pytest.fixture(autouse=True)
def _policy(gate, open_gate):
    activate(open_gate(), POLICY)


def test_a_grant_is_given_listed_and_revoked(signoff, shop, task):
    task.call("lookup", {"order_id": "A1"})
    terms = """--when 'args.to.endsWith("@example.com")' --expires-in 1h --uses 3 --by bob"""
    assert "--tool" in signoff.refuses("invalid_arguments", "freeze --tool email --tool refund --reason x --by olga")
    signoff.refuses("invalid_duration", "people away bob --until 3m")
    signoff.refuses("grant_not_permitted", f"grant give ticket-1 refund {terms}")
    grant = signoff.json(f"grant give ticket-1 email {terms}")
    assert task.call("email", EMAIL).state == "succeeded"
    assert "1 of 3 used" in signoff("grant list")
    signoff(f"grant revoke {grant['id']} --by bob")
    assert signoff.json("grant list") == []
    assert task.call("email", {**EMAIL, "body": "Again"}).state == "awaiting_approval"


def test_break_glass_shows_the_card_and_stays_in_the_inbox_until_reviewed(signoff, gate, shop, task):
    action = task.call("refund", REFUND)
    line = f"break-glass {action.id} --reason 'Shop is down'"
    signoff.refuses("not_confirmed", f"{line} --by olga", "y\n\n")
    signoff.refuses("not_eligible", f"{line} --by bob --plan-hash {action.plan_hash[:12]}")
    assert "128.00 CNY" in signoff(f"{line} --by olga", "y\n128.00\n")
    assert gate.action(action.id).state == "approved"
    assert "Shop is down" in signoff("inbox --by sue") and "review close" in signoff("inbox --review --by sue")
    assert [found["action"]["args"] for found in signoff.json("review list --by sue")] == [REFUND]
    signoff.refuses("not_eligible", f"review close {action.id} --finding Fine --by olga")
    assert "reviewed by sue" in signoff(f"review close {action.id} --finding Justified --by sue")
    assert "No use of break-glass" in signoff("review list --by sue")


def test_a_freeze_is_set_listed_and_lifted_as_it_was_named(signoff, shop, task):
    task.call("lookup", {"order_id": "A1"})
    signoff.refuses("not_eligible", "freeze --reason Incident --by bob")
    assert "Did you mean 'tag'?" in signoff.refuses("unknown_tool", "freeze --tool tags --reason Incident --by olga")
    signoff("freeze --tool tags --unseen --reason Incident --by olga")
    signoff("unfreeze --tool tags --by olga")
    assert "unfreeze --tool tag" in signoff("freeze --tool tag --reason Incident --by olga")
    assert task.call("tag", {"order_id": "A1"}).code == "frozen"
    assert "every call to tag" in signoff("freezes")
    signoff.refuses("not_frozen", "unfreeze --by olga")
    signoff("freeze --reason Worse --by olga")
    assert "Still frozen: every write" in signoff("unfreeze --tool tag --by olga")
    signoff("unfreeze --by olga")
    assert (signoff.json("freezes"), task.call("tag", {"order_id": "A1"}).state) == ([], "succeeded")


def test_a_lifted_rejection_may_be_proposed_again(signoff, gate, shop, task):
    action = task.call("email", EMAIL, key="1")
    signoff.refuses("not_rejected", f"lift-rejection {action.id} --by bob")
    gate.reject(action.id, by="bob", reason="No")
    assert task.call("email", EMAIL, key="2").code == "rejected_twin"
    signoff(f"lift-rejection {action.id} --by bob")
    assert task.call("email", EMAIL, key="2").state == "awaiting_approval"
