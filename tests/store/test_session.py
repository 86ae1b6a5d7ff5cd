from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from signoff.model.records import Setting
from tests.marks import postgres_only
from tests.support import EMAIL, approve, refused


def put(store, name, value):
    with store.write() as session:
        session.insert(Setting(name, value), replace=True)


def value(store, name):
    with store.read() as session:
        found = session.get(Setting, name)
    return found and found.value


def watch(store, monkeypatch):
    """The first word of each statement from now on, a list for each batch."""
    sent, execute = [], store.driver.execute

    def noting(connection, batch):
        sent.append([sql.split()[0] for sql, _ in batch])
        return execute(connection, batch)

    monkeypatch.setattr(store.driver, "execute", noting)
    return sent


@pytest.mark.parametrize(
    ("tool", "args", "commits"),
    [("email", EMAIL, 4), ("tag", {"order_id": "A1"}, 2), ("lookup", {"order_id": "A1"}, 1)],
)
@pytest.mark.parametrize("key", ["step-1", None])
def test_a_call_costs_only_the_commits_it_needs(gate, shop, monkeypatch, tool, args, commits, key):
    sent = watch(gate._core.db, monkeypatch)
    action = gate.task("new", actor="alice").call(tool, args, key=key)
    if not action.done:
        action = approve(gate, action).wait(timeout=0)
    assert action.state == "succeeded"
    assert sum(batch.count("COMMIT") for batch in sent) == commits


@postgres_only
@pytest.mark.parametrize(("tool", "args", "trips"), [("email", EMAIL, 11), ("lookup", {"order_id": "A1"}, 4)])
def test_a_call_costs_only_the_round_trips_it_needs(gate, shop, monkeypatch, tool, args, trips):
    sent = watch(gate._core.db, monkeypatch)
    for name in "abc":  # The first calls also store the tool and its schema.
        sent.clear()
        action = gate.task(name, actor="alice").call(tool, args | ({"body": name} if "body" in args else {}), key="k")
        if not action.done:
            action = approve(gate, action).wait(timeout=0)
    assert (action.state, len(sent)) == ("succeeded", trips)


def test_an_exception_undoes_writes_that_were_sent_already(store):
    with pytest.raises(KeyError), store.write() as session:
        session.insert(Setting("a", "1"))
        assert session.get(Setting, "a").value == "1"
        raise KeyError
    assert value(store, "a") is None


def test_a_statement_that_fails_in_the_last_batch_undoes_all_and_the_store_goes_on(store):
    put(store, "taken", "old")
    with pytest.raises(store.driver.errors, match=r"(?i)unique"), store.write() as session:
        session.lock(Setting, "taken")
        for name in ("before", "taken", "after"):
            session.insert(Setting(name, "new"))
    assert [value(store, name) for name in ("before", "taken", "after")] == [None, "old", None]
    put(store, "taken", "newer")
    assert value(store, "taken") == "newer"


@pytest.mark.parametrize("text", ["", "'; DROP TABLE x; --", "%(name)s %s $1 :name \\", "退款 🎉\r\n", "NULL"])
def test_text_stays_text(store, text):
    put(store, text, text)
    assert value(store, text) == text


def test_a_batch_larger_than_the_socket_s_buffers_goes_through(store):
    big = "0123456789" * 1_000_000
    put(store, "big", big)
    with store.write() as session:
        session.expect_get(Setting, "big")
        session.expect_get(Setting, big)
        session.insert(Setting("other", big))
        assert session.get(Setting, "other").value == session.get(Setting, "big").value == big


def test_a_lock_lets_no_update_get_lost_even_with_reads_sent_behind_it(store):
    put(store, "lock", "")
    put(store, "count", "0")

    def add_one(_):
        with store.write() as session:
            session.expect_get(Setting, "count")
            session.lock(Setting, "lock")
            count = session.get(Setting, "count")
            session.update(count, value=str(int(count.value) + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_one, range(120)))
    assert value(store, "count") == "120"


@postgres_only
def test_an_expected_read_takes_no_round_trip_of_its_own_and_is_used_once(store, monkeypatch):
    put(store, "a", "1")
    sent = watch(store, monkeypatch)
    with store.read() as session:
        session.expect_get(Setting, "a")
        assert session.get(Setting, "b") is None
        assert session.get(Setting, "a").value == "1"
        assert sent == [["SELECT", "SELECT"]]
        put(store, "a", "2")
        assert session.get(Setting, "a").value == "2"


@postgres_only
@pytest.mark.parametrize("since", ["write", "lock"])
def test_what_was_read_ahead_is_dropped_by_a_write_or_a_lock(store, since):
    with store.write() as session:
        session.expect_get(Setting, "a")
        session.get(Setting, "b")
        if since == "write":
            session.insert(Setting("a", "1"))
        else:
            put(store, "a", "1")
            session.lock(Setting, "b")
        assert session.get(Setting, "a").value == "1"


@postgres_only
def test_a_connection_lost_inside_a_transaction_is_never_replaced_in_silence(store, postgres_server):
    with refused("store_unavailable"), store.write() as session:
        session.lock_or_insert(Setting("a", "1"))
        backend = session._connection.info.backend_pid
        postgres_server.execute(f"SELECT pg_terminate_backend({backend}, 30000)")
        session.insert(Setting("b", "2"))
    assert (value(store, "a"), value(store, "b")) == (None, None)


@postgres_only
def test_a_session_waits_only_so_long_for_a_connection_and_then_gets_a_freed_one(store, monkeypatch):
    monkeypatch.setattr("signoff.store.postgres._BUSY_SECONDS", 0.01)
    with ExitStack() as held:
        for _ in range(16):
            held.enter_context(store.read()).get(Setting, "a")
        with refused("store_unavailable", "busy"):
            value(store, "a")
    assert value(store, "a") is None


@postgres_only
def test_a_nul_is_refused_and_not_cut_off(store):
    put(store, "a", "1")
    with pytest.raises(store.driver.errors, match="NUL"):
        value(store, "a\0b")


@postgres_only
def test_statements_beyond_the_number_kept_prepared_still_run(store, monkeypatch):
    monkeypatch.setattr("signoff.store.pipeline._MAX_PREPARED", 0)
    put(store, "a", "1")
    assert value(store, "a") == "1"
