"""A customer's updates: none is lost, whatever the order of commits, and others' history costs nothing."""

import asyncio
import threading

import pytest

from signoff.engine.queries import customer_updates, customer_wakeups
from signoff.store import customers
from tests.customers import open_shop
from tests.marks import sqlite_only
from tests.server.api.calling import meanwhile, until
from tests.support import approve, refused


@pytest.fixture
def alice(gate):
    open_shop(gate)
    return gate.customer("alice")


def ask(gate, number, actor="alice"):
    return gate.task(f"{actor}-{number}", actor).call("close", {"account": f"{actor}-{number}"})


def told(updates):
    return [(card.id, card.status) for card in updates.cards]


def drain(customer, cursor):
    found = [customer.updates(cursor)]
    while found[-1].more:
        found.append(customer.updates(found[-1].cursor))
    return [each for page in found for each in told(page)], found[-1].cursor


def test_it_starts_with_what_is_open_and_then_gives_each_change_once(gate, open_gate, clock, task, alice):
    approve(gate, ask(gate, 0), "sue").wait(0)
    action = task.call("pay", {"order": "A1", "amount": "800"})
    assert told(first := alice.updates()) == [(action.id, "needs_confirmation")]
    ask(gate, 1, "carl"), task.call("search", {"words": "x"})
    assert told(quiet := alice.updates(first.cursor)) == []
    approve(gate, action, "alice")
    assert told(second := alice.updates(quiet.cursor)) == [(action.id, "waiting_for_staff")]
    clock.advance(60)
    assert told(second := alice.updates(second.cursor)) == []
    approve(gate, action, "sue").wait(0)
    question = task.ask("Anything else?")
    clock.advance(60)
    restarted = open_gate().customer("Alice")
    assert told(third := restarted.updates(second.cursor)) == [(action.id, "done"), (question.id, "needs_answer")]
    assert told(restarted.updates(second.cursor)) == told(third)
    assert told(restarted.updates(third.cursor)) == []


@pytest.mark.parametrize("late_by", [3, 3600])
@pytest.mark.parametrize("number", [0, 2], ids=["in a known task", "in a new task"])
def test_a_change_that_commits_long_after_its_stamp_is_not_lost(gate, open_gate, clock, alice, late_by, number):
    ask(gate, 0)
    slow_clock = type(clock)()
    clock.advance(late_by)
    ask(gate, 1)
    cursor = alice.updates().cursor
    late = open_gate(clock=slow_clock).task(f"alice-{number}", "alice").ask("Late?", within="2d")
    found, cursor = drain(alice, cursor)
    assert (late.id, "needs_answer") in found
    assert len(found) == 1 or late_by > 10
    assert drain(alice, cursor)[0] == []


def test_many_changes_come_in_pages_with_a_short_cursor_and_none_is_lost_between_them(gate, alice, monkeypatch):
    monkeypatch.setattr(customer_updates, "PAGE", 16)
    cursor = alice.updates().cursor
    asked = [ask(gate, number) for number in range(40)]
    first = alice.updates(cursor)
    assert (len(first.cards), first.more) == (16, True)
    assert len(first.cursor) < 1500
    gate.reject(asked[0].id, by="sue", reason="No")
    rest, cursor = drain(alice, first.cursor)
    assert [id for id, _ in told(first) + rest] == [each.id for each in asked]
    assert (asked[0].id, "refused") in drain(alice, cursor)[0]
    assert [card.id for card in alice.cards(limit=30)] == [each.id for each in asked[:9:-1]]
    assert len(alice.cards(open=True)) == 39 == len(drain(alice, None)[0])
    assert [card.id for card in alice.cards(task="alice-7")] == [asked[7].id]


def test_a_follower_sees_the_end_of_every_request_of_writers_that_race(open_gate):
    gate = open_gate(clock=None)
    gate.people.add("sue", roles="supervisor")
    open_shop(gate)
    alice = open_gate(clock=None).customer("alice")
    cursor, seen = alice.updates().cursor, {}

    def write(start):
        return [approve(gate, ask(gate, number), "sue").wait(0).id for number in range(start, start + 5)]

    writers = [meanwhile(lambda start=start: write(start)) for start in (0, 10, 20)]
    while list(seen.values()) != ["done"] * 15:
        found = alice.updates(cursor, timeout=60)
        assert found.cards
        cursor, seen = found.cursor, seen | dict(told(found))
    assert seen.keys() == {id for each in writers for id in each.result()}


@sqlite_only
def test_an_expiry_is_told_with_no_worker(task, clock, alice):
    action, question = task.call("pay", {"order": "A1"}), task.ask("Which?", within=1800)
    cursor = alice.updates().cursor
    clock.advance(1800)
    assert told(alice.updates(cursor)) == [(action.id, "expired"), (question.id, "expired")]


@sqlite_only
def test_a_takeover_and_a_hand_back_are_told(task, alice):
    task.call("search", {"words": "x"})
    cursor = alice.updates().cursor
    lease = task.take_over(by="olga")
    for found in (alice.updates(), taken := alice.updates(cursor)):
        assert [(each.id, each.status) for each in found.tasks] == [(task.id, "with_staff")]
    lease.call("pay", {"order": "A1"})
    lease.hand_back()
    back = alice.updates(taken.cursor)
    assert ([each.status for each in back.tasks], back.cards) == (["with_agent"], ())


def test_waiters_share_one_thread_and_only_the_right_one_looks(gate, open_gate, alice, monkeypatch):
    looks, look = [], customer_updates._look
    monkeypatch.setattr(customer_updates, "_look", lambda core, who, at: looks.append(who.name) or look(core, who, at))
    monkeypatch.setattr(customer_updates, "_LOOK", 600)
    cursor = alice.updates().cursor

    async def main():
        waits = [gate.customer(name).updates_async(cursor, timeout=600) for name in ("alice", *"bcdefghijklmnopq")]
        first, *others = map(asyncio.ensure_future, waits)
        await asyncio.to_thread(until, lambda: len(looks) == 18)
        threads = [each.name for each in threading.enumerate()]
        asked = await asyncio.to_thread(ask, gate, 1)
        assert told(await asyncio.wait_for(first, 60)) == [(asked.id, "waiting_for_staff")]
        for each in others:
            each.cancel()
        return threads

    until(lambda: not customer_wakeups._waiters)
    assert 0 < asyncio.run(main()).count("signoff-customers") < 3
    assert set(looks[18:]) == {"alice"}
    until(lambda: not customer_wakeups._waiters)


@sqlite_only
@pytest.mark.parametrize("cursor", ["", "x", "é", "e30", "W10", "eyJzdGFydCI6MX0", "a" * 100_000, 7])
def test_a_cursor_that_it_did_not_give_is_refused(alice, cursor):
    with refused("invalid_cursor"):
        alice.updates(cursor)


@sqlite_only
def test_anothers_cursor_gives_only_ones_own(gate, alice):
    own, _ = ask(gate, 1), ask(gate, 1, "carl")
    assert told(alice.updates(gate.customer("carl").updates().cursor)) == [(own.id, "waiting_for_staff")]


@sqlite_only
def test_every_query_starts_from_her_own_tasks(gate):
    """So its cost does not grow with other customers' history."""
    given = {"tenant": "t", "actor": "a", "task": "t", "floor": 0, "before": "g", "size": 1}
    kinds = (customers.actions, customers.questions)
    lists = [each(one=False, open=open) for each in kinds for open in (True, False)]
    for query in [customers.heads(one=False), *lists]:
        text, values = query.bind(gate._core.db.engine.dialect, given)
        with gate._core.db.engine.connect() as connection:
            plan = [row[3] for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {text}", values)]
        reads = [step for step in plan if step.startswith(("SCAN", "SEARCH"))]
        assert all("actor_folded=?" in step or "task_id=?" in step for step in reads), plan


@pytest.mark.parametrize("in_sequence", [False, True])
def test_she_is_told_once_that_the_agent_has_stopped_asking_and_can_let_it_go_on(gate, task, alice, in_sequence):
    def propose(task, number):
        args = {"order": "A1", "amount": str(number + 1)}
        return (
            task.sequence([("pay", args), ("pay", args | {"order": "A2"})]) if in_sequence else task.call("pay", args)
        )

    for number in range(6):
        gate.reject(gate.task("earlier", "alice").call("pay", {"order": "A2", "amount": f"2{number}"}).id, by="alice")
    cursor = alice.updates(task=task.id).cursor
    denied = [propose(task, number) for number in range(3)]
    assert {each.code for each in denied} == {"asked_enough"}
    [card] = (news := alice.updates(cursor, task=task.id)).cards
    assert (card.id, card.open, card.can) == (denied[0].id, False, ("resume",))
    assert "stopped asking" in card.title and alice.cards(task=task.id) == [card] and not card.details
    task.resume(by="alice")
    assert [(each.id, each.can) for each in alice.updates(news.cursor, task=task.id).cards] == [(card.id, ())]
    assert propose(task, 0).state == "awaiting_approval"
