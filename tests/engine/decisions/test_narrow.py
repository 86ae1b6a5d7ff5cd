"""Dropping targets from a batch. `Payouts.paid` says what really ran."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from signoff import Execution, Money, Preview, SignoffError, Target
from signoff.engine.maintenance.erase import erase_task
from signoff.views.cards.card import card
from signoff.views.cards.sheet import as_data
from tests.bank import THREE, Bank, run
from tests.integrations.test_hosted_batches import Batch
from tests.marks import sqlite_only
from tests.payouts import Payouts, rows
from tests.support import activate, approve, refused, sql

FOUR = rows(4, p1=9000)
REST = ["p0", "p2", "p3"]


@pytest.fixture
def bank(gate):
    return Payouts(gate)


@pytest.fixture
def batch(task, bank):
    return task.call("pay", FOUR)


@pytest.fixture
def left(gate, batch):
    return gate.narrow(batch.id, by="bob", without=["p1"], reason="Not our supplier")


def ids(action):
    return [target.id for target in action.preview.targets]


def test_the_rest_is_a_new_plan_with_true_totals_and_no_votes(gate, task, bank, batch):
    approve(gate, batch, "sue")
    left = gate.narrow(batch.id, by="Bob", without="p1", reason="Not our supplier", plan_hash=batch.plan_hash)
    assert (left.state, left.link, left.votes, left.editors, left.tier) == ("awaiting_approval", "narrow", (), (), "L3")
    assert (left.preview.amount, left.summary) == (
        Money(35, "EUR"),
        "Pay suppliers (3 of its 4 targets: payee p0, payee p2, payee p3)",
    )
    assert [(each.target.id, each.target.amount, each.by) for each in left.dropped] == [
        ("p1", Money(9000, "EUR"), "bob")
    ]
    assert (gate.action(batch.id).code, left.warnings, [each.id for each in gate.inbox("bob")]) == (
        "narrowed",
        (),
        [left.id],
    )
    approve(gate, left, "bob", "sue")
    done = task.call("pay", FOUR)
    assert (done.id, done.state, bank.paid) == (left.id, "succeeded", REST)
    assert 'bob dropped 1: payee p1. The reason: "Not our supplier"' in done.message
    assert "Not our supplier" in str(as_data(card(done)))


def test_a_change_to_a_dropped_target_is_none_to_the_plan(gate, task, bank, left):
    bank.versions["p1"] = 2
    bank.gone.add("p1")
    assert (run(gate, left).state, bank.paid) == ("succeeded", REST)


def test_a_retry_and_an_edit_bring_nothing_back(gate, task, bank, left):
    bank.versions["p2"] = 2
    assert run(gate, left).state == "stale"
    again = task.retry(left.id)
    assert (ids(again), again.preview.amount) == (REST, Money(35, "EUR"))
    edited = gate.edit(again.id, by="alice", args=rows(5, p1=1))
    assert (run(gate, edited).state, bank.paid) == ("succeeded", [*REST, "p4"])


@pytest.mark.parametrize("key", [None, "another"])
def test_the_same_call_again_goes_without_them_too(gate, task, bank, left, clock, key):
    run(gate, left)
    again = task.call("pay", FOUR, key=key)
    assert (again.state, ids(again), "bob dropped 1" in again.message) == ("awaiting_approval", REST, True)
    elsewhere = gate.task("other", actor="alice").call("pay", FOUR)
    assert (len(ids(elsewhere)), "bob dropped payee p1" in str(elsewhere.warnings)) == (4, True)
    clock.advance(25 * 3600)
    assert len(ids(task.call("pay", FOUR, key="tomorrow"))) == 4


def test_a_remainder_and_an_undo_cover_only_what_was_left(gate, task, bank, left):
    bank.refuses = {"p2", "p3"}
    rest = gate.remainder(run(gate, left).id, by="olga")
    assert (ids(rest), rest.preview.amount) == (["p2", "p3"], Money(25, "EUR"))
    less = gate.narrow(rest.id, by="sue", without=["p3"])
    gate.revoke(less.id, by="olga", reason="Later")
    bank.refuses = set()
    last = gate.remainder(left.id, by="olga")
    assert (last.preview.amount, run(gate, last).state, bank.paid) == (Money(12, "EUR"), "succeeded", ["p0", "p2"])
    assert "sue dropped payee p3" in gate.action(left.id).message
    undo = gate.compensate(left.id, by="olga")
    with refused("not_narrowable"):
        gate.narrow(undo.id, by="bob", without=["p0"])
    assert (undo.preview.amount, run(gate, undo).state, bank.taken_back) == (
        Money(22, "EUR"),
        "succeeded",
        ["p0", "p2"],
    )


@sqlite_only
def test_an_undo_of_all_that_ran_has_the_narrowed_total(gate, bank, left):
    undo = gate.compensate(run(gate, left).id, by="olga")
    assert (undo.preview.amount, undo.dropped, run(gate, undo).state) == (Money(35, "EUR"), (), "succeeded")
    assert bank.taken_back == REST


@sqlite_only
@pytest.mark.parametrize(
    ("options", "amount"),
    [({"shares": False}, Money(35, "EUR")), ({"fee": 3}, None), ({"shares": False, "fee": 3}, None)],
)
def test_a_total_is_worked_out_or_said_to_be_unknown(gate, task, options, amount):
    bank = Payouts(gate, **options)
    left = gate.narrow(task.call("pay", FOUR).id, by="bob", without=["p1"])
    assert (left.preview.amount, "Not known for these targets" in str(as_data(card(left)))) == (amount, not amount)
    assert (run(gate, left).state, bank.paid) == ("succeeded", REST)


@sqlite_only
def test_a_preview_that_reads_its_targets_from_the_run(gate, task):
    bank = Bank().behind(gate, batch="items")
    left = gate.narrow(task.call("credit", THREE).id, by="bob", without=[Target("account", "b")])
    assert (left.preview.amount, run(gate, left).state) == (Money(10, "CNY"), "succeeded")
    assert bank.booked() == [("a", 5), ("c", 5)]


LIMIT = {"limits": [{"name": "daily", "per": "tenant", "window": "1d", "amount": 9100, "currency": "EUR"}]}


def test_a_limit_counts_what_is_left(gate, task, bank):
    activate(gate, LIMIT)
    batch = task.call("pay", FOUR)
    assert task.call("pay", rows(1, p0=9000)).code == "limit_reached"
    run(gate, gate.narrow(batch.id, by="bob", without=["p1"]))
    assert task.call("pay", rows(1, p0=9066)).code == "limit_reached"
    assert task.call("pay", rows(1, p0=9065)).state == "awaiting_approval"


@sqlite_only
def test_a_request_is_not_given_up_for_one_that_would_be_denied(gate, task, bank, batch):
    bank.gone = set(REST)
    with refused("no_targets", "Without these, the request would be denied"):
        gate.narrow(batch.id, by="bob", without=["p1"])
    assert gate.action(batch.id).state == "awaiting_approval"


@sqlite_only
def test_narrowing_twice_adds_up(gate, bank, batch, left):
    with refused("plan_changed", left.id):
        gate.narrow(batch.id, by="sue", without=["p2"])
    with refused("invalid_targets", "dropped already"):
        gate.narrow(left.id, by="sue", without=["p1"])
    less = gate.narrow(left.id, by="sue", without=["payee p2", "p1", "p2"])
    assert ([each.by for each in less.dropped], less.preview.amount, less.warnings) == (
        ["bob", "sue"],
        Money(23, "EUR"),
        (),
    )
    assert (run(gate, less).state, bank.paid) == ("succeeded", ["p0", "p3"])


@sqlite_only
def test_what_cannot_be_dropped_changes_nothing(gate, task, bank, shop):
    args = {"rows": [{"payee": 7, "amount": 1}, {"payee": 7, "type": "bank", "amount": 2}, {"payee": "a", "amount": 3}]}
    batch = task.call("pay", args)
    for without, code, words in [
        ([], "invalid_targets", "at least one"),
        (None, "invalid_targets", "not None"),
        ([["a"]], "invalid_targets", "text or a whole number"),
        (["a", "b"], "invalid_targets", "not in the request: 'b'"),
        ([" A"], "invalid_targets", "Did you mean 'a'"),
        ([7], "invalid_targets", "payee 7, bank 7"),
        (["a", "bank 7", "payee 7"], "nothing_left", "Reject"),
        (range(10**9), "too_large", "50,000"),
    ]:
        with refused(code, words):
            gate.narrow(batch.id, by="bob", without=without)
    with refused("not_eligible"):
        gate.narrow(batch.id, by="olga", without=["a"])
    with refused("plan_changed"):
        gate.narrow(batch.id, by="bob", without=["a"], plan_hash="0" * 64)
    with refused("not_narrowable", "not sent item by item"):
        gate.narrow(task.call("refund", {"order_id": "A1", "amount": 1}).id, by="bob", without=["A1"])
    assert gate.action(batch.id).state == "awaiting_approval"


@sqlite_only
def test_an_atomic_batch_is_refused(gate, task):
    Payouts(gate, batch="atomic")
    with refused("not_narrowable", "atomic"):
        gate.narrow(task.call("pay", FOUR).id, by="bob", without=["p1"])


def test_a_process_without_the_tool_narrows_and_another_plans(gate, open_gate, task, bank, batch):
    left = open_gate().narrow(batch.id, by="bob", without=["p1"])
    assert (left.state, "bob dropped 1" in left.message) == ("planning", True)
    planned = task.call("pay", FOUR)
    assert (planned.id, planned.preview.amount) == (left.id, Money(35, "EUR"))
    assert (run(gate, planned).state, bank.paid) == ("succeeded", REST)


def test_in_a_race_with_an_approval_one_of_them_wins(gate, task, bank):
    def narrow(action):
        try:
            return gate.narrow(action.id, by="bob", without=["p1"])
        except SignoffError as error:
            return error.code

    for number in range(4):
        batch, bank.paid = approve(gate, task.call("pay", rows(3, p1=number + 1))), []
        with ThreadPoolExecutor() as pool:
            narrowed, _ = pool.submit(narrow, batch), pool.submit(batch.wait, 0).result()
        if narrowed.result() == "already_decided":
            assert bank.paid == ["p0", "p1", "p2"]
        else:
            assert (narrowed.result().state, bank.paid) == ("awaiting_approval", [])


@sqlite_only
def test_a_smaller_batch_still_needs_a_vote(gate, task):
    activate(gate, {"rules": [{"name": "many", "when": "size(args.to) > 2", "tier": "L2"}]})
    agent, args = Batch(gate), {"to": ["a", "b", "c"]}
    left = gate.narrow(agent.call(args).id, by="bob", without=["b"])
    assert (left.state, agent.call(args).id, agent.sent) == ("awaiting_approval", left.id, [])
    approve(gate, left)
    assert (agent.call(args).state, agent.sent) == ("succeeded", [["a"], ["c"]])


@sqlite_only
def test_a_target_whose_name_holds_a_secret_stays_dropped_and_hidden(gate, task):
    sent = []

    @gate.tool(effects="external", batch="items")
    def rotate(password: str, run: Execution) -> None:
        sent.append(run.targets[0].id)

    rotate.preview(lambda password: Preview("Rotate", targets=[Target("key", f"x-{password}"), Target("key", "y")]))
    batch = task.call("rotate", {"password": "hunter2hunter2"})
    left = gate.narrow(batch.id, by="bob", without=[batch.preview.targets[0]], reason="hunter2hunter2 is old")
    assert (run(gate, left).state, sent) == ("succeeded", ["y"])
    assert "hunter2" not in str(sql(gate, "select * from signoff_plans") + sql(gate, "select * from signoff_events"))


@sqlite_only
def test_thousands_are_told_in_a_few_lines_and_can_be_erased(gate, task, bank):
    batch = task.call("pay", rows(3000))
    left = gate.narrow(batch.id, by="bob", without=(f"p{n}" for n in range(2, 3000)), reason="x" * 5000)
    assert (len(left.dropped), "and 2,978 more" in left.message, len(left.message) < 1500) == (2998, True, True)
    run(gate, left)
    task.close()
    erase_task(gate._core, "default", task.id, "Asked for", None)
    for table in ("plans", "events", "actions"):
        assert "payee p" not in str(sql(gate, f"select * from signoff_{table}"))
