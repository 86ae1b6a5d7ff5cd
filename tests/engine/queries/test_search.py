"""Each search gives the same answer from the latest actions, from the index, and from what came after the index."""

import random
from datetime import timedelta

import pytest

from signoff import Preview, Secret
from signoff.engine.maintenance import erase
from signoff.engine.maintenance.worker import Worker
from signoff.engine.queries import listing, search, search_index
from signoff.model.errors import SignoffError
from tests.marks import sqlite_only
from tests.stored import everything_stored
from tests.support import EMAIL, REFUND, activate, approve, sql


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(search, "LATEST", 1)
    monkeypatch.setattr(search_index, "EVENTS", 4)
    monkeypatch.setattr(search_index, "_LAG", 5.0)


def index(gate, clock):
    clock.advance(10)
    search_index.catch_up(gate._core)
    assert sql(gate, "SELECT 1 FROM signoff_segments WHERE words != ''")


def ids(gate, **filters):
    return [action.id for action in gate.actions(**filters)]


def test_a_decision_is_found_by_what_people_remember(gate, shop, task, clock):
    gate.people.add("Ümit", {"approver"})
    refund = approve(gate, task.call("refund", REFUND | {"amount": "1280.00"})).wait(timeout=0)
    clock.advance("2d")
    other = gate.task("other", actor="李娜", agent="Billing-Bot")
    mail = other.call("email", EMAIL | {"body": "x " * 200 + "About ORD-4471, 100% off_peak"})
    gate.reject(mail.id, by="ümit", reason="Wrong ADDRESS, 重复退款")
    revoked = approve(gate, other.call("email", EMAIL | {"body": "12800"}))
    gate.people.add("Rex", {"approver"})
    gate.revoke(revoked.id, by="rex", reason="Changed my mind")
    last = task.call("lookup", {"order_id": "A2"})
    cases = [
        *(({"search": typed}, [refund]) for typed in ("1280", "1,280.00 cny", "a1\u3000REFUND", refund.id.upper())),
        *(({"search": typed}, [mail]) for typed in ("ord-4471", "4471", "address wrong", "重复", "ÜMIT", "%", "f_p")),
        *(({"search": typed}, []) for typed in ("x_a", "wrong 1280", "' OR 1=1 --")),
        ({"search": "my mind"}, [revoked]),
        ({"by": "SUE"}, [refund]),
        ({"by": "rex"}, [revoked]),
        ({"by": "ÜMIT", "state": "Rejected", "tier": "l2"}, [mail]),
        ({"by": "su"}, []),
        ({"by": "alice"}, []),
        ({"agent": "billing-bot", "tool": "EMAIL", "actor": "李娜"}, [mail, revoked]),
        ({"task": "other", "by": "bob"}, [revoked]),
        ({"until": refund.created_at}, [refund]),
        ({"since": mail.created_at, "until": mail.created_at.astimezone().date()}, [mail, revoked, last]),
        ({"since": timedelta(days=1), "limit": 2}, [revoked, last]),
    ]
    for _ in range(2):
        assert [ids(gate, **filters) for filters, _ in cases] == [[each.id for each in want] for _, want in cases]
        index(gate, clock)


@sqlite_only
def test_a_grant_s_giver_an_editor_and_a_delegate_s_principal_have_decided(gate, shop, task):
    activate(gate, {"grants": [{"name": "mail", "tools": ["email"]}]})
    gate.people.add("dan")
    gate.people.away("bob", delegate="dan", until="1d")
    delegated = approve(gate, task.call("email", EMAIL), "dan")
    edited = task.call("email", EMAIL | {"body": "Two"})
    gate.edit(edited.id, by="dan", args=EMAIL | {"body": "Three"})
    gate.people.add("gil", {"approver"})
    task.grant("email", by="gil", when="true", lasting="1h", uses=1)
    granted = task.call("email", EMAIL | {"body": "Four"})
    assert [ids(gate, by=name) for name in ("bob", "dan", "gil")] == [
        [delegated.id],
        [delegated.id, edited.id],
        [granted.id],
    ]


def test_pages_are_whole_and_in_order_while_the_history_changes(gate, shop, clock, monkeypatch):
    monkeypatch.setattr(search_index, "_CHARACTERS", 150)
    chance, made, reasons = random.Random(3), [], {}

    def work():
        made.append(gate.task(f"t{len(made)}", actor="alice").call("email", {"to": "a@b.c", "body": f"n{len(made)}"}))
        if (late := chance.choice(made)).id not in reasons:  # An old action changes after it was indexed.
            reasons[late.id] = chance.choice(["red", "blue"])
            gate.reject(late.id, by="bob", reason=f"too-{reasons[late.id]}")
        clock.advance(3)
        search_index.catch_up(gate._core)

    for _ in range(30):
        work()
    red = sorted((id for id, colour in reasons.items() if colour == "red"), reverse=True)
    found, after = [], None
    while after or not found:
        rows, after = listing.history(gate._core, "default", listing.Filters(search="too-red"), after=after, size=2)
        found += (row.id for row in rows)
        gate.reject(gate.task("new" + found[-1], actor="alice").call("email", EMAIL).id, by="bob", reason="too-red")
        clock.advance(3)
    assert found == red
    assert len(red) > 5


def test_the_index_spares_the_reading_of_other_actions(gate, shop, task, clock, monkeypatch):
    for n in range(20):
        task.call("tag", {"order_id": f"B-{n}"})
        clock.advance(1)
    index(gate, clock)
    read, documents = [], search.search_text.documents
    monkeypatch.setattr(search.search_text, "documents", lambda c, ids, **o: read.extend(ids) or documents(c, ids, **o))
    assert len(ids(gate, search="b-7")) == 1
    assert len(read) <= 3


def test_secrets_and_erased_details_match_nothing_and_leave_the_index(gate, shop, task, clock):
    @gate.tool(effects={"external"})
    def connect(host: str, password: Secret) -> str:
        return "connected"

    action = task.call("connect", {"host": "db.tiger.example", "password": "hunter2-swordfish"})
    gate.reject(action.id, by="bob", reason="Never send hunter2-swordfish to zebras")
    kept = gate.task("kept", actor="alice")
    others = [kept.call("tag", {"order_id": f"kept-{n}"}).id for n in range(3)]
    index(gate, clock)
    assert [ids(gate, search=typed) for typed in ("tiger zebras", "hunter", "•")] == [[action.id], [], []]
    task.close()
    erase.erase_task(gate._core, "default", task.id, "Asked", None)
    assert not [word for word in ("tiger", "zebras", "swordfish", "complaint") if word in everything_stored(gate)]
    assert [ids(gate, search="tiger"), ids(gate, by="bob"), ids(gate, search="kept-")] == [[], [action.id], others]
    assert not sql(gate, "SELECT 1 FROM signoff_segments WHERE words IS NULL")


def test_what_is_erased_while_it_is_indexed_stays_out(gate, shop, task, clock, monkeypatch):
    activate(gate, {"retention": {"L1": "1d"}})
    for n in range(3):
        task.call("tag", {"order_id": f"tiger-{n}"})
    clock.advance("2d")
    segments, pruned = search_index._segments, []

    def overtaken(*args):
        read = list(segments(*args))
        pruned.append(erase.prune(gate._core))
        return iter(read)

    monkeypatch.setattr(search_index, "_segments", overtaken)
    search_index._step(gate._core, "default")
    assert pruned == [3]
    assert "tiger" not in everything_stored(gate)


@sqlite_only
def test_nothing_is_missed_if_the_clock_goes_back_or_nothing_can_be_written(gate, shop, task, clock, monkeypatch):
    made = [task.call("tag", {"order_id": f"C-{n}"}).id for n in range(3)]
    index(gate, clock)
    earlier = clock.now() - 3600
    monkeypatch.setattr(clock, "now", lambda: earlier)
    made += (task.call("tag", {"order_id": f"C-{n}"}).id for n in range(3, 6))
    assert ids(gate, search="c-") == made

    def read_only():
        raise SignoffError("store_unavailable", "It is read-only.")

    earlier += 7200
    monkeypatch.setattr(gate._core.db, "write", read_only)
    assert ids(gate, search="c-") == made


@pytest.mark.parametrize("restarted", [False, True])
def test_nothing_is_missed_if_no_search_ran_while_the_clock_was_behind(gate, open_gate, clock, monkeypatch, restarted):
    def notes(gate, numbers):
        gate.tool(lambda text: None, name=f"note{numbers[0]}", effects="read")
        return [gate.task("t", actor="alice").call(f"note{numbers[0]}", {"text": f"C-{n}"}).id for n in numbers]

    made = notes(gate, range(6))
    index(gate, clock)
    now = clock.now() - 3600
    monkeypatch.setattr(clock, "now", lambda: now)
    made += notes(open_gate() if restarted else gate, range(6, 12))
    now += 7200
    assert ids(gate, search="c-") == made


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_the_index_waits_for_a_slow_commit(open_gate, monkeypatch):
    monkeypatch.setattr(search_index, "_LAG", 0.0)
    gate = open_gate(clock=None)
    gate.tool(lambda n: n, name="note", effects="read")
    slow = (task := gate.task("slow", actor="alice")).call("note", {"n": 0})
    with gate._core.changing(slow.id) as (change, loaded):
        change.event("note", "person:bob", loaded.row, text="tortoise")
        for n in range(5):
            gate.task("quick", actor="alice").call("note", {"n": n})
        search_index.catch_up(gate._core)
    assert ids(gate, search="tortoise") == ids(gate, task=task)


@sqlite_only
def test_a_worker_keeps_the_index_up(gate, shop, task, clock, monkeypatch):
    monkeypatch.setattr(Worker, "_INDEXING", 0.0)
    task.call("tag", {"order_id": "A1"}), task.call("tag", {"order_id": "A2"})
    clock.advance(10)
    worker = gate.worker()
    monkeypatch.setattr(worker, "_start", lambda lane, name, job: job() or True)
    worker._keep_house()
    assert sql(gate, "SELECT 1 FROM signoff_segments")


def test_tenants_and_evidence_stay_apart(gate, task, clock):
    @gate.tool(effects={"external"})
    def pay(n: int) -> None: ...

    pay.preview(lambda n: Preview("Pay it", evidence={"score": "fraudulent"}))
    ours = [task.call("pay", {"n": n}).id for n in range(4)]
    theirs = gate.task("ticket-1", actor="alice", tenant="acme").call("pay", {"n": 1}).id
    index(gate, clock)
    assert [ids(gate, search="fraud", tenant=each) for each in ("default", "acme", None)] == [
        ours,
        [theirs],
        [*ours, theirs],
    ]
    assert not listing.history(gate._core, "default", listing.Filters(search="fraud"), evidence=False).rows


def test_the_inbox_and_the_tasks_are_searched_in_any_letter_case(gate, shop):
    for n in range(3):
        task = gate.task(f"t{n}", actor="alice", goal=f"Ärger {'mit' if n else 'ohne'} Müller", agent="Böt")
        task.call("email", EMAIL | {"body": f"Straße {n}"})
    waiting = listing.waiting_for(gate._core, "default", "bob", listing.Filters(search="STRASSE ohne"))
    assert [row.task_id for row in waiting.rows] == ["t0"]
    for typed, found in (("ärger OHNE", ["t0"]), ("MÜLLER", ["t2"]), ("ärgerlich", [])):
        rows, _ = listing.tasks(gate._core, "default", listing.Filters(search=typed, agent="BÖT"), size=1)
        assert [row.id for row in rows] == found
