"""What conditions and grants make of a reader's findings."""

import pytest

from signoff import Tool
from signoff.readers import Http, Shell, Sql
from tests.marks import sqlite_only
from tests.support import EMAIL, activate

pytestmark = sqlite_only

PYTEST = 'programs.all(p, p in ["pytest"])'
COVERED = ["pytest -q", "cd src && pytest | tail", "pytest > out.txt", "ls; pytest -x"]
NOT_COVERED = ["pytest 'open", "pytest $(frob)", "LD_PRELOAD=x pytest", "pytest > /etc/x", "pytest; frob", "$X pytest"]
NOT_COVERED += ["echo x > /etc/x", "pytest; cat ~/.ssh/id_rsa", "pytest; rm -rf /", "FOO=1 pytest"]


@pytest.fixture
def call(gate, task, tmp_path):
    (tmp_path / "work/src").mkdir(parents=True)
    readers = {"sh": Shell("text", root=tmp_path / "work"), "sql": Sql("text", dialect="postgres"), "web": Http("text")}
    for name, reader in readers.items():
        gate.add(Tool(name, {"type": "object"}, lambda args: "ran", reader=reader))
    return lambda tool, text: task.call(tool, {"text": text})


def passing(call, tool, texts):
    return [text for text in texts if call(tool, text).state == "succeeded"]


@pytest.mark.parametrize("when", [PYTEST, '"pytest" in programs'])
def test_an_allowance_for_a_program_covers_only_calls_that_ask_for_nothing_else(gate, call, when):
    activate(gate, {"allow": [{"name": "tests", "tools": "sh", "when": when, "tier": "L1"}]})
    assert passing(call, "sh", COVERED + NOT_COVERED) == COVERED
    assert call("sh", "ls").tier == "L0"


def test_a_grant_for_a_program_covers_the_same_calls_again_and_again(gate, task, call):
    activate(gate, {"grants": [{"name": "shell", "tools": "sh"}]})
    task.grant("sh", by="alice", when=PYTEST, lasting="1h", uses=20)
    assert passing(call, "sh", COVERED * 2 + NOT_COVERED) == COVERED * 2


def test_neither_a_grant_nor_a_plain_allowance_covers_danger(gate, task, call):
    activate(gate, {"grants": [{"name": "shell", "tools": "sh"}]})
    task.grant("sh", by="alice", when="true", lasting="1h", uses=20)
    assert passing(call, "sh", ["frob", "rm -rf /usr"]) == ["frob"]
    activate(gate, {"allow": [{"name": "all", "tools": "sh", "tier": "L1"}]})
    assert passing(call, "sh", ["frob 2", "rm -rf /usr/lib /usr"]) == ["frob 2"]


def test_one_line_puts_the_worst_at_l3_and_changes_nothing_else(gate, task, shop, call):
    assert call("sh", "rm -rf /usr").tier == "L2"
    activate(gate, {"rules": [{"name": "worst", "when": "danger", "tier": "L3"}]})
    assert [call("sh", text).tier for text in ("ls", "touch a", "frob", "rm -fr /usr")] == ["L0", "L1", "L2", "L3"]
    assert not any("worst" in reason for reason in task.call("email", EMAIL).reasons)


def test_a_ban_is_not_skipped_for_what_could_not_be_read(gate, call):
    activate(gate, {"never": [{"name": "users", "tools": "sql", "when": '"users" in tables'}]})
    assert call("sql", "SELECT * FROM orders").state == "succeeded"
    for text in (
        "SELECT * FROM users",
        'SELECT * FROM "Users"',
        "SELECT * FROM public.users",
        "SELEC FROM FROM",
        "CALL tidy()",
    ):
        assert call("sql", text).code == "never", text
    assert "not understood, so it may have other tables" in call("sql", "CALL other()").message


def test_a_ban_on_a_program_leaves_other_unknown_programs_to_people(gate, call):
    activate(gate, {"never": [{"name": "no", "tools": "sh", "when": '"frob" in programs'}]})
    states = [call("sh", text).state for text in ("pytest", "ls | frob", "$X", "frob > /etc/x")]
    assert states == ["awaiting_approval", "denied", "denied", "denied"]


def test_a_tool_with_no_reader_lacks_the_lists(gate, task, shop):
    activate(gate, {"never": [{"name": "users", "tools": "email", "when": '"users" in tables'}]})
    assert "no reader to find its tables" in task.call("email", EMAIL).message


def test_an_allowance_on_a_list_needs_the_list_whole_and_not_empty(gate, call):
    when = 'hosts.all(h, h == "api.example.com")'
    activate(gate, {"allow": [{"name": "api", "tools": ["web", "sh"], "when": when, "tier": "L1"}]})
    good = "https://api.example.com/x"
    assert passing(call, "web", [good, "https://example.org/", "nonsense"]) == [good]
    assert passing(call, "sh", ["touch ../x", "frob"]) == []


def test_a_condition_reads_the_effects(gate, call):
    activate(gate, {"never": [{"name": "only-reads", "when": 'effects != ["read"]'}]})
    assert [call("sh", text).state for text in ("ls", "touch a")] == ["succeeded", "denied"]


def test_a_reader_in_the_policy_is_not_ignored_for_a_tool_of_the_gates_own(gate, task, call):
    gate.add(Tool("query", {"type": "object"}, lambda args: "ran", effects="read"))
    activate(gate, {"tools": {name: {"reader": "sql", "of": "text", "dialect": "sqlite"} for name in ("query", "sql")}})
    denied = call("query", "DELETE FROM users")
    assert denied.code == "policy_error" and "reader= in its code" in denied.message
    assert call("sql", "SELECT 1").state == "succeeded"
