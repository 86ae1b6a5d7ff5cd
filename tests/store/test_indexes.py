"""The work of a call or a worker's pass must not grow with the history."""

import re

from signoff.store import listing, notices, tables
from signoff.store import queries as q
from tests.support import EMAIL, REFUND, approve, sql

HISTORY = 3000


def add_history(gate):
    """Copy one finished call's rows under many other names, so that the planner has something to avoid."""
    approve(gate, gate.task("old", actor="alice").call("email", EMAIL)).wait(timeout=0)
    renamed = {"id", "action_id", "task_id", "effect_key", "key"}
    numbers = f"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {HISTORY})"
    for name in ("tasks", "actions", "plans", "votes", "attempts", "effects", "events"):
        table = tables.metadata.tables[f"signoff_{name}"]
        names = [column.name for column in table.c]
        copies = ", ".join(f'"{name}" || i' if name in renamed else f'"{name}"' for name in names)
        listed = ", ".join(f'"{name}"' for name in names)
        only = "WHERE task_id = 'old'" if name == "events" else ""
        sql(gate, f"{numbers} INSERT INTO {table.name} ({listed}) SELECT {copies} FROM {table.name}, n {only}")
        # SQLite gathers no statistics by itself, so its plans must be good without them.
        if gate._core.db.driver.is_remote:
            sql(gate, f"ANALYZE {table.name}")


def plan(store, statement, params):
    explain = "EXPLAIN" if store.driver.is_remote else "EXPLAIN QUERY PLAN"
    with store.engine.connect() as connection:
        return "\n".join(row[-1] for row in connection.exec_driver_sql(f"{explain} {statement}", params))


def test_calls_decisions_and_a_worker_s_pass_scan_no_history(gate, shop, task, clock, monkeypatch):
    add_history(gate)
    store, seen = gate._core.db, {}
    execute = store.driver.execute
    monkeypatch.setattr(store.driver, "execute", lambda link, batch: seen.update(batch) or execute(link, batch))

    shop.fail_after.append(TimeoutError())
    approve(gate, task.call("refund", REFUND))
    gate.reject(task.call("email", EMAIL).id, by="bob", reason="Not yet")
    task.call("email", EMAIL, key="again")
    task.call("email", EMAIL | {"body": "Other"})
    task.call("lookup", {"order_id": "A1"})
    gate.tick()
    assert len(gate.inbox("bob")) == len(gate.recovery()) == 1
    assert len(gate.actions(task=task)) == 5
    clock.advance(3600)
    gate.tick()

    assert len(seen) > 30
    scans = r"(?:SCAN|Seq Scan on) signoff_(?:tasks|actions|plans|votes|attempts|effects|events)\b"
    partial = r"(?! USING (?:COVERING )?INDEX signoff_actions_(?:ready|due|waiting|own|open|attention))"
    full_indexes = r"signoff_actions_(?:task|history)|sqlite_autoindex_signoff_(?:events|tasks)_1"
    whole_tenant = rf"USING (?:COVERING )?INDEX (?:{full_indexes}) \(tenant=\?\)"
    for statement, params in seen.items():
        if statement.startswith(("SELECT", "UPDATE", "DELETE")):
            found = plan(store, statement, params)
            assert not re.search(f"{scans}{partial}|{whole_tenant}", found), f"{statement}\n{found}"


def test_a_repeated_write_does_not_read_all_its_earlier_runs(gate, shop):
    add_history(gate)
    store = gate._core.db
    sql(gate, "UPDATE signoff_actions SET effect_key = 'e', task_id = 't', live_key = NULL")
    if store.driver.is_remote:
        sql(gate, "ANALYZE signoff_actions")
    params = {"tenant": "default", "task_id": "t", "effect_key": "e", "effect": "e", "action": "a", "since": 0.0}
    for query, index in [(q.REJECTED_TWIN, "rejected"), (q.MARK_APPLIED_AND_RELEASE, "doubt")]:
        assert f"signoff_actions_{index}" in plan(store, *query.bind(store.engine.dialect, params))


def test_each_query_on_work_in_hand_uses_the_index_made_for_it(gate, shop):
    add_history(gate)
    store = gate._core.db
    params = {"tenant": "default", "task_id": "t", "key": "k", "effect_key": "e", "after": "", "now": 1.0, "since": 0.0}
    params |= {"by": "bob", "whose": "bob", "size": 50, **listing.place(None)}
    for query, index in [
        (q.ACTION_BY_KEY, "actions_key"),
        (q.TWINS, "actions_twins"),
        (q.READY, "actions_ready"),
        (q.READY_TENANTS, "actions_ready"),
        (q.DUE, "actions_due"),
        (listing.AUDIENCES, "actions_waiting"),
        (listing.waiting("audience"), "actions_waiting"),
        (listing.waiting("confirmer"), "actions_own"),
        (q.NEEDING_ATTENTION, "actions_attention"),
        (q.TO_SETTLE, "actions_attention"),
        (q.QUESTIONS_TO_ROLE, "questions_role"),
        (q.QUESTIONS_TO_ACTOR, "questions_actor"),
        (q.BEING_RECONCILED, "actions_open"),
        (q.HELD_TASKS, "tasks_held"),
        (notices.OUTBOX, "events_outbox"),
    ]:
        if query is notices.OUTBOX:
            sql(gate, "UPDATE signoff_events SET notice_at = NULL")
            if store.driver.is_remote:
                sql(gate, "ANALYZE signoff_events")
        assert f"signoff_{index}" in plan(store, *query.bind(store.engine.dialect, params))
    page = listing.history().bind(store.engine.dialect, {"tenant": "another", "size": 50})
    assert "signoff_actions_history" in plan(store, *page)
