"""A reader in a policy file: its keys, `tests`, `policy check` and `diff`."""

from pathlib import Path

import pytest

from signoff import Gate, Tool
from signoff.engine.queries import policy_files
from signoff.policy import changes, file
from signoff.readers import Shell
from signoff.readers.named import Named
from tests.support import refused

POLICY = """
tools:
  sql: {reader: sql, of: query, database: "${SHOP_DB}"}
  sh: {reader: shell, of: command}
rules:
  - {name: worst, when: danger, tier: L3}
never:
  - {name: users, tools: [sql], when: '"users" in tables'}
tests:
  - {tool: sql, args: {query: SELECT 1}, expect: L0}
  - {tool: sql, args: {query: SELECT * FROM users}, expect: denied}
  - {tool: sql, args: {query: DELETE FROM orders WHERE id = 1}, expect: L2}
  - {tool: sql, unknown: true, expect: denied}
  - {tool: sh, args: {command: pwd}, expect: runs}
  - {tool: sh, programs: [frob], expect: L2}
  - {tool: other, danger: true, expect: L3}
"""


def written(text):
    Path("policy.yaml").write_text(text)
    return Path("policy.yaml")


@pytest.mark.parametrize("database", ["", "sqlite:///none.db", "none.db", "postgresql+psycopg:///none"])
def test_its_tests_run_the_reader_with_no_database_or_state_the_findings(monkeypatch, database):
    monkeypatch.setenv("SHOP_DB", database)
    assert [each.text for each in policy_files.test(written(POLICY)) if not each.passed] == []
    warnings = policy_files.check(None, Path("policy.yaml"))[1]
    assert any("unless SHOP_DB is set" in each for each in warnings) == (not database)
    assert not Path("none.db").exists()


def test_its_tests_use_the_reader_of_an_own_tool():
    tests = "tests: [{tool: sh, args: {command: pwd}, expect: L0}, {tool: sh, args: {command: frob}, expect: L0}]"
    with Gate("gate.db") as gate, refused("invalid_policy", r"fails its tests.\nTest 2 "):
        gate.add(Tool("sh", {"type": "object"}, lambda args: None, reader=Shell("command")))
        policy_files.check(gate._core, written(tests))


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{reader: shel}", "'shell', 'sql'"),
        ("{of: query}", "Add `reader`"),
        ("{reader: shell, database: x.db}", "shell reader has no `database`"),
        ("{reader: sql}", "needs a `database` or a `dialect`"),
        ("{reader: sql, dialect: oracle}", "sqlite, postgres or mysql"),
        ("{reader: sql, database: 'postgresql://me:hunter2@db/shop'}", "Keep the password in a variable"),
        ("{reader: sql, database: 'postgresql://me:a/hunter2@db/shop'}", "Keep the password in a variable"),
        ("{reader: sql, database: 'postgresql://me@db:hunter2@db/shop'}", "Keep the password in a variable"),
        ("{reader: sql, database: 'mysql://me@db/shop?passwd=hunter2'}", "Keep the password in a variable"),
        ("{reader: files, summary: Write}", "`summary` would not be used"),
    ],
)
def test_a_mistake_is_named_with_its_line(entry, words):
    with refused("invalid_policy", f"line 2: .*{words}"):
        policy_files.check(None, written(f"tools:\n  x: {entry}"))


@pytest.mark.parametrize("url", ["nonsense://me:hunter2@", "sqlite:///hunter2/none.db"])
def test_a_variables_value_is_not_in_the_findings(monkeypatch, url):
    monkeypatch.setenv("SHOP_DB", url)
    found = Named({"reader": "sql", "database": "${SHOP_DB}"}, {}).read({"query": "DELETE FROM t WHERE a = 1"})
    assert "hunter2" not in repr(found.as_json())


@pytest.mark.parametrize(
    ("old", "new", "direction"),
    [
        ({}, {"reader": "http"}, "looser"),
        ({"effects": "external"}, {"reader": "http"}, "looser"),
        ({"reader": "http"}, {"reader": "http", "hosts": ["example.com"]}, "looser"),
        ({"reader": "http", "hosts": ["example.com"]}, {"reader": "http"}, "stricter"),
        ({"reader": "http", "effects": "external"}, {"reader": "http"}, "looser"),
        ({"reader": "shell"}, {"reader": "shell", "root": "/srv"}, "looser"),
        ({"reader": "shell", "root": "/srv/a"}, {"reader": "shell", "root": "/srv"}, "unclear"),
        ({"reader": "shell", "protected": ["/srv/a"]}, {"reader": "shell"}, "looser"),
    ],
)
def test_a_diff_says_which_way_a_readers_keys_go(old, new, direction):
    found = changes.between(*(file.load({"tools": {"x": each}}) for each in (old, new)))
    assert [each.direction for each in found] == [direction]
