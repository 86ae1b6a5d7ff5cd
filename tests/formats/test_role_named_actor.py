"""A database in which `actor` was a role."""

import sqlite3
from contextlib import closing

import pytest

from signoff import Gate
from tests.support import activate


@pytest.mark.parametrize("blank_db", ["sqlite"], indirect=True)
def test_a_policy_that_meant_the_role_lets_nobody_approve_their_own_call(restore):
    with closing(sqlite3.connect(where := restore("open_work.sql"))) as db, db:
        kim = "films", "kim", '["Actor"]'
        db.execute("INSERT INTO signoff_people (tenant, id, roles_json, disabled) VALUES (?, ?, ?, 0)", kim)
    with Gate(where) as gate:
        gate.tool(lambda: None, name="cast", effects="external")
        activate(gate, {"rules": [{"name": "cast", "tools": ["cast"], "approvers": ["actor"]}]})
        task = gate.task("film-1", actor="alice", tenant="films")
        denied = task.call("cast", {}, key="1")
        assert (denied.code, "Give the role another name" in denied.message) == ("policy_error", True)
        gate.people.add("kim", {"player"}, tenant="films")
        assert task.call("cast", {}, key="2").confirmer == "alice"
