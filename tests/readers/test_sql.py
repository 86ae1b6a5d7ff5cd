"""The SQL reader, on real databases."""

import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from signoff import Gate, SignoffError
from signoff.cli import app
from signoff.model.facts import facts_of
from signoff.model.masking import MASK
from signoff.readers import Sql
from tests.postgres import free_port
from tests.readers import databases, sql_generator

ALL = "sqlite postgres mysql"


@pytest.fixture(scope="module")
def mariadb():
    pytest.importorskip("pymysql")
    if not shutil.which("mariadbd"):
        pytest.skip("MariaDB's server (mariadbd) is not installed")
    with databases.mariadb() as port:
        yield port


@pytest.fixture(params=ALL.split())
def store(request, tmp_path):
    if request.param == "sqlite":
        opened = databases.sqlite_shop(tmp_path)
    elif request.param == "postgres":
        opened = databases.postgres_shop(request.getfixturevalue("postgres_server"))
    else:
        opened = databases.mysql_shop(request.getfixturevalue("mariadb"))
    with opened as shop:
        yield shop


def on(*dialects):
    return pytest.mark.parametrize("store", dialects, indirect=True)


def text_only(dialect, query, params=None):
    return Sql(dialect=dialect).read({"query": query, "params": params})


def cases(table):
    return [
        (dialect, query) for dialects, queries in table.items() for dialect in dialects.split() for query in queries
    ]


READS = {
    ALL: [
        "select * from users;",
        "\ufeffSELECT 1",
        "SELECT 'DELETE FROM users; --' AS note -- DROP TABLE users",
        "SELECT count(*), sum(DISTINCT total), CAST(avg(total) AS DECIMAL(9, 2)) FROM orders HAVING count(*) > 1",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT i FROM n",
        "(SELECT 1) UNION (SELECT 2)",
        "SELECT u.name, sum(total) OVER (PARTITION BY u.id ORDER BY o.id ROWS 1 PRECEDING) FROM users u JOIN orders o "
        "ON (o.user_id = u.id) WHERE NOT EXISTS (SELECT 1 FROM items) AND name LIKE 'a!%' ESCAPE '!' LIMIT 5 OFFSET 2",
        "SELECT 名字, current_date, replace(name, 'a', 'b'), score*-1, 5 % 2 FROM 用户 WHERE id = :id",
        "SELECT details ->> '$.a' FROM events WHERE a IS NOT NULL AND b<>-1",
        "EXPLAIN DELETE FROM users",
    ],
    "sqlite": [
        "PRAGMA table_info(users)",
        "pragma main.user_version",
        "SELECT name FROM pragma_table_info('users')",
        "SELECT [a b], `c`, \"d\", 'C:\\', strftime('%Y', 'now'), random(), ?1 FROM sqlite_master",
        "EXPLAIN QUERY PLAN SELECT 1",
        "SELECT group_concat(name, ', '), iif(a, 1, 2) FROM t, json_each(t.tags) j ORDER BY name COLLATE NOCASE",
    ],
    "postgres": [
        "SELECT date_trunc('day', now() - interval '1 day')::date, extract(year FROM made), $1, $$a;b$$, E'\\'' FROM t",
        "SELECT DISTINCT ON (a) a, count(*) FILTER (WHERE b @> '{}') FROM t WHERE c = ANY(ARRAY[1, 2]) AND d ~* 'x'",
        "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY a), string_agg(b, ',' ORDER BY b), c[1:2] FROM t",
        "SELECT g.n, e.key FROM generate_series(1, 3) AS g(n), LATERAL jsonb_each('{}') e",
        "SELECT pg_catalog.format_type(a.atttypid, NULL), a.* FROM pg_catalog.pg_attribute a",
        "SELECT public.users.id, made AT TIME ZONE 'UTC', tags ? 'a' FROM public.users FETCH FIRST 3 ROWS ONLY",
        "SELECT table_name FROM information_schema.tables WHERE table_name NOT ILIKE 'pg%'",
        "EXPLAIN (ANALYZE, BUFFERS) SELECT 1",
        "SHOW search_path",
        "SELECT u.id, current_setting('app.tenant'::text, true) FROM \"user\" u",
        "TABLE users",
    ],
    "mysql": [
        "SHOW FULL TABLES LIKE 'u%'",
        "SHOW CREATE TABLE users",
        "DESCRIBE shop.users",
        "SHOW GLOBAL STATUS LIKE 'Threads%'",
        "SELECT bin_to_uuid(id), json_search(a, 'one', _utf8mb4'x') FROM t",
        'SELECT `a`, "b", @@version, date_sub(now(), INTERVAL 1 DAY), '
        "group_concat(a SEPARATOR ',') FROM t LIMIT 1, 2 # c",
    ],
}
NOT_READS = {
    ALL: [
        *("", ";", "-- nothing", "SELECT 'open", "SELECT (1", "SELECT 1)", "SELECT 1 /* open", "SELEC 1"),
        *("SELECT 1; SELECT 2", "SELECT 1; DELETE FROM users", "SELECT 1 /* /* */ ; DELETE FROM users -- */"),
        *("SELECT * INTO copy FROM users", "SELECT 1into copy", "SELECT * FROM users FOR UPDATE"),
        *("SELECT wipe()", "SELECT wipe /**/ ()", "SELECT 1 FROM t ORDER BY (SELECT wipe(1))", "SELECT * FROM wipe()"),
        *("SELECT mine.lower('a')", 'SELECT "wipe"()', "SELECT len('a')", "SELECT\xa0count(1)", "SELECT 1\x00"),
        "SELECT 1 -- a\r; DELETE FROM users",
        "WITH gone AS (DELETE FROM users RETURNING *) SELECT * FROM gone",
        "WITH kept AS (SELECT 1) DELETE FROM users",
        *("EXPLAIN ANALYZE DELETE FROM users", "EXPLAIN SELECT wipe()", "EXPLAIN", "EXPLAIN DROP TABLE users"),
        *("CALL wipe()", "SET a = 1", "BEGIN", "COMMIT", "VACUUM", "ANALYZE", "CREATE TABLE a AS SELECT 1"),
    ],
    "sqlite": [
        *("PRAGMA user_version = 3", "PRAGMA user_version(3)", "PRAGMA optimize", "PRAGMA wal_checkpoint"),
        *("EXPLAIN PRAGMA foreign_keys = 0", "ATTACH 'a.db' AS a", "VACUUM INTO 'a.db'"),
        *("SELECT * FROM pragma_optimize", "SELECT * FROM 'pragma_optimize'", "SELECT 1 IN 'pragma_optimize'"),
        *("SELECT load_extension('a')", "SELECT readfile('a')", "SELECT * FROM fsdir WHERE path = '.'"),
        "SELECT $a(') ; DELETE FROM users; --')",
    ],
    "postgres": [
        *(
            "SELECT nextval('s')",
            "SELECT pg_read_file('a')",
            "SELECT pg_sleep(9)",
            "SELECT set_config('a', 'b', false)",
        ),
        *("SELECT query_to_xml('a', true, true, '')", "SELECT * FROM users FOR KEY SHARE", "SELECT 1 === 2"),
        "SELECT g.pg_sleep FROM generate_series(1, 2) g",
        "SELECT generate_series.pg_sleep FROM generate_series(1, 2)",
        "SELECT u.pg_read_file FROM unnest(ARRAY['a']) u, (SELECT 1 FROM users u) x",
        "SELECT u.pg_read_file FROM users, LATERAL lower(name) u",
        "SELECT u.pg_read_file FROM ROWS FROM (lower('a')) u",
        "SELECT u.pg_read_file FROM CAST('a' AS text) u",
        "SELECT u.pg_read_file FROM current_user u",
        "SELECT ('a'::text).pg_read_file",
        "SELECT current_setting('primary_' || 'conninfo')",
        "SELECT 1 OPERATOR(mine.+) 2",
        "SELECT 'a\\'; DELETE FROM users; --'",
        'SELECT * FROM U&"pg_\\0061uthid"',
        *("SELECT * FROM pg_shadow", 'TABLE pg_catalog."pg_authid"', "SELECT * FROM pg_stats", "SHOW ALL"),
        *("EXPLAIN (ANALYZE) DELETE FROM users", 'EXPLAIN ("analyze") DELETE FROM users', "EXPLAIN EXECUTE a"),
        *("COPY users TO '/tmp/a'", "COPY (SELECT 1) TO PROGRAM 'true'", "DO $$ BEGIN END $$", "LOCK users"),
    ],
    "mysql": [
        *("SELECT 1 /*! , wipe() */", "SELECT 1 /*M!100000 , wipe() */", "SELECT /*+ SET_VAR(a=1) */ 1"),
        *("SELECT 1 --wipe()", "SELECT 1 INTO OUTFILE 'a'", "SELECT 1 INTO @a", "SELECT @a := 1"),
        *("SELECT load_file('a')", "SELECT sleep(9)", "SELECT get_lock('a', 1)", "SELECT NEXT VALUE FOR s"),
        *("SELECT 'a\\' , wipe() -- '", "SELECT * FROM t LOCK IN SHARE MODE", "SELECT `count`(1)"),
        *("SELECT * FROM mysql.user", "SHOW CREATE USER root", "SHOW GRANTS", "SHOW TABLES WHERE wipe()"),
        *("DESC ANALYZE DELETE FROM users", "ANALYZE DELETE FROM users", "SELECT last_insert_id(5)"),
    ],
}


@pytest.mark.parametrize(("dialect", "query"), cases(READS))
def test_a_query_that_only_reads_passes(dialect, query):
    found = text_only(dialect, query)
    assert (found.effects, found.unknown) == ({"read"}, ())


@pytest.mark.parametrize(("dialect", "query"), cases(NOT_READS))
def test_anything_else_asks(dialect, query):
    found = text_only(dialect, query)
    assert found.effects and not found.effects & {"read", "reversible"}


@pytest.mark.parametrize(
    ("query", "summary", "effect", "is_danger"),
    [
        ("DELETE FROM users WHERE id = 1", "Delete the matching rows from users", "irreversible", False),
        ("DELETE FROM users -- WHERE id = 1", "Delete every row from users", "destructive", True),
        ("DELETE FROM users WHERE id = 1 OR 1=1", "Delete the matching rows from users", "destructive", True),
        ("UPDATE t SET a = (SELECT 1 WHERE true)", "Update every row in t, setting a", "irreversible", True),
        ("INSERT INTO t VALUES (1), (2)", "Insert 2 rows into t", "irreversible", False),
        ("TRUNCATE a, b", "Delete all rows from a and b", "destructive", True),
        ("SELECT 1; drop table if exists users", "Drop the table users, with all rows", "destructive", True),
        ("DROP SCHEMA shop CASCADE", "Drop schema shop CASCADE", "destructive", True),
        ("DROP INDEX a", "Drop index a", "irreversible", False),
        ("ALTER TABLE users DROP COLUMN email", "Drop the column email from users", "destructive", True),
        ("ALTER TABLE t ALTER a DROP NOT NULL", "Alter table t ALTER a DROP NOT NULL", "irreversible", False),
        ("GRANT SELECT ON users TO PUBLIC", "Grant SELECT on users to PUBLIC", "privilege", True),
        ("ALTER USER bob PASSWORD 'hunter2'", "Alter user bob PASSWORD '…'", "privilege", False),
        ('ALTER USER a IDENTIFIED BY "hunter2"', "Alter user a IDENTIFIED BY '…'", "privilege", False),
        ("SET app.api_key = 'hunter2'", "Run SET app.api_key = '…'", "irreversible", False),
        ("WITH a AS (DELETE FROM users RETURNING *) SELECT 1", "Delete every row from users", "destructive", True),
        ("EXPLAIN ANALYZE DELETE FROM users", "Delete every row from users", "destructive", True),
        ("SELECT * FROM pg_authid", "Read pg_authid, which may hold credentials", "personal_data", False),
    ],
)
def test_the_text_alone_gives_the_words_and_the_effects(query, summary, effect, is_danger):
    found = text_only("postgres", query)
    assert (found.preview.summary, bool(found.danger)) == (summary, is_danger)
    assert found.effects - {"irreversible"} == {effect} - {"irreversible"}


def test_a_delete_shows_its_count_samples_and_cascades(store):
    found = store.read("DELETE FROM users WHERE active=0")
    assert found.headline.startswith("Delete 13 of 40 rows from users; ")
    assert "also delete 20 rows from orders" in found.headline
    assert (found.count, found.danger, found.unknown) == (13, None, ())
    assert set(found.tables) == {"users", "orders", "items"}
    assert [target.id for target in found.preview.targets] == ["3", "6", "9", "12", "15"]
    assert found.preview.targets[0].before.items() >= {"name": "User 3", "password_hash": MASK}.items()


@on("sqlite", "postgres")
def test_through_the_gate_one_more_matching_row_makes_the_plan_stale(store, tmp_path):
    store.run("DELETE FROM users")
    store.insert("users", [(n, f"User {n}", None, int(n > 1204), 0, f"hash-{n}", None) for n in range(1, 5001)])
    with Gate(tmp_path / "signoff.db") as gate:
        gate.people.add("bob", roles={"approver"})

        @gate.tool(reader=Sql("query", database=store.url))
        def run_sql(query: str) -> object:
            return store.run(query)

        def delete_after(other_write):
            action = task.call("run_sql", {"query": "DELETE FROM users WHERE active=0"})
            card = CliRunner().invoke(app, ["show", action.id, "--db", str(tmp_path / "signoff.db")]).output
            store.run(other_write)
            gate.approve(action.id, by="bob", plan_hash=action.plan_hash)
            return card, action.wait(timeout=30)

        task = gate.task("tidy", actor="alice", goal="Remove the inactive users")
        assert task.call("run_sql", {"query": "SELECT count(*) FROM users"}).state == "succeeded"
        card, action = delete_after("INSERT INTO users (id, active) VALUES (6000, 0)")
        assert "Delete 1,204 of 5,000 rows from users" in card and "User 1" in card and "hash-" not in card
        assert (action.state, store.run("SELECT count(*) FROM users")) == ("stale", [(5001,)])
        card, action = delete_after("INSERT INTO users (id, active) VALUES (6001, 1)")
        assert (action.state, action.result) == ("succeeded", 1205)


def test_a_credential_copied_to_another_column_stays_masked(store):
    for query in [
        "UPDATE users SET name = password_hash",
        "INSERT INTO archive SELECT id + 50, password_hash FROM users",
    ]:
        found = store.read(query)
        assert found.count == 40 and "hash-" not in repr(found)


def test_only_a_change_to_the_matched_rows_changes_the_plan(store):
    def plan():
        return facts_of(store.read("DELETE FROM users WHERE active = 0").preview)

    first = plan()
    store.run("INSERT INTO users (id, active) VALUES (100, 1)")
    store.run("UPDATE users SET score = 1 WHERE id = 1")
    assert plan() == first
    seen = [first]
    for change in [
        "UPDATE users SET score = 999 WHERE id = 39",
        "INSERT INTO users (id, active) VALUES (101, 0)",
        "INSERT INTO orders VALUES (500, 101, 1)",
        "UPDATE orders SET total = 2 WHERE id = 500",
    ]:
        store.run(change)
        assert plan() not in seen
        seen.append(plan())


def test_bound_parameters_are_used(store):
    marks = {"sqlite": ("?", ":a"), "postgres": ("%s", "%(a)s"), "mysql": ("%s", "%(a)s")}[store.dialect]
    name = "x\\'; DELETE FROM users --"
    found = store.read(f"UPDATE users SET name={marks[0]} WHERE id-{marks[0]}<9", [name, -5])
    assert (found.count, found.preview.targets[0].after) == (3, {"name": name})
    assert store.read(f"DELETE FROM archive WHERE id > {marks[1]}", {"a": 8}).count == 2
    assert "has no value" in store.read(f"DELETE FROM archive WHERE id > {marks[0]}").unknown[0]


def test_a_value_that_a_driver_would_paste_into_a_string_asks():
    assert text_only("mysql", "SELECT %s LIKE 'a%%'", ["a"]).effects == {"read"}
    assert text_only("mysql", "SELECT '%s'", [", wipe(), "]).unknown
    assert text_only("postgres", "SELECT 1 -- %(a)s", {"a": "\n"}).unknown


def test_a_condition_with_effects_or_chance_is_not_evaluated(store):
    chance = "rand()" if store.dialect == "mysql" else "random()"
    for where in [f"{chance} > 0", "wipe() = 1", "id IN (SELECT id FROM (SELECT id FROM users LIMIT 3) u)"]:
        found = store.read(f"DELETE FROM users WHERE {where}")
        assert (found.count, found.preview.targets) == (None, ()) and found.unknown


def test_a_value_from_the_clock_is_shown_as_written(store):
    found = store.read("UPDATE archive SET name = current_timestamp WHERE id = 2 AND current_date > '2001-01-01'")
    assert (found.count, found.preview.targets[0].after) == (1, {"name": "(current_timestamp)"})


def test_a_where_that_matches_every_row_is_a_danger(store):
    assert store.read("UPDATE users SET score = 0 WHERE id > 0").danger == "It updates every row of users."


@on("sqlite", "mysql")
def test_a_limit_with_no_order_gives_a_count_and_no_samples(store):
    found = store.read("DELETE FROM users WHERE active = 0 LIMIT 4")
    assert (found.count, found.preview.targets) == (4, ())
    assert "up to 20 rows from orders" in found.preview.summary


def test_a_cascade_follows_a_table_that_refers_to_itself(store):
    store.run(
        "CREATE TABLE tree (id integer PRIMARY KEY, up integer, FOREIGN KEY (up) REFERENCES tree (id) "
        "ON DELETE CASCADE)"
    )
    store.insert("tree", [(n, n // 2 or None) for n in range(1, 32)])
    store.run("UPDATE tree SET up = 16 WHERE id = 2")
    assert (
        "Delete 2 rows from tree; also delete 13 rows from tree"
        in store.read("DELETE FROM tree WHERE id IN (2, 4)").preview.summary
    )


def test_a_trigger_is_named_as_unknown(store):
    if store.dialect == "postgres":
        store.run("CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN OLD; END'")
    body = "EXECUTE FUNCTION noted()" if store.dialect == "postgres" else "BEGIN DELETE FROM archive; END"
    store.run(f"CREATE TRIGGER tidy AFTER DELETE ON orders FOR EACH ROW {body}")
    assert store.read("DELETE FROM users WHERE id = 3").unknown == (
        "trigger tidy on orders: what it does is not known",
    )
    assert not store.read("UPDATE orders SET total = 1 WHERE id = 3").unknown


def test_dropping_counts_what_is_lost(store):
    assert store.read("DROP TABLE archive").preview.summary == "Drop the table archive, with all 10 rows"
    found = store.read("ALTER TABLE users DROP COLUMN boss")
    assert (found.preview.summary, found.unknown) == ("Drop the column boss from users; lose the values in 37 rows", ())


@on("postgres")
def test_truncate_cascade_names_the_other_tables(store):
    assert store.read("TRUNCATE orders CASCADE").preview.summary == (
        "Delete all 60 rows from orders; also delete all of items, 90 rows"
    )


def test_only_the_first_write_of_several_is_counted(store):
    assert store.read("BEGIN; DELETE FROM archive WHERE id < 3; COMMIT;").count == 2
    found = store.read("DELETE FROM archive WHERE id < 3; DELETE FROM archive WHERE id < 5")
    assert found.preview.summary == "Delete 2 rows from archive; Delete the matching rows from archive"
    assert found.count is None


def test_a_function_behind_views_asks(store):
    store.run(sql_generator.WIPE.get(store.dialect, "SELECT 1"))
    store.run("CREATE VIEW inner_view AS SELECT wipe() AS a")
    store.run("CREATE VIEW outer_view AS SELECT * FROM inner_view")
    assert store.read("SELECT * FROM quiet").effects == {"read"}
    assert "inner_view" in store.read("SELECT * FROM OUTER_VIEW").unknown[0]
    assert store.read("DELETE FROM users WHERE id IN (SELECT a FROM outer_view)").count is None


@on("postgres")
@pytest.mark.parametrize(
    ("setup", "query"),
    [
        ("CREATE FUNCTION lower(int) RETURNS int LANGUAGE sql AS 'SELECT wipe()'", "SELECT lower(1)"),
        ("CREATE FUNCTION tidy(users) RETURNS int LANGUAGE sql AS 'SELECT wipe()'", "SELECT u.tidy FROM users u"),
        (
            "CREATE FUNCTION f(text, int) RETURNS int LANGUAGE sql AS 'SELECT wipe()';"
            "CREATE OPERATOR + (leftarg = text, rightarg = int, function = f)",
            "SELECT 'a'::text + 1",
        ),
        (
            "CREATE TYPE mood AS ENUM ('a'); CREATE FUNCTION f(int) RETURNS mood LANGUAGE sql AS "
            "$$ SELECT wipe(); SELECT 'a'::mood $$; CREATE CAST (int AS mood) WITH FUNCTION f",
            "SELECT 1::mood",
        ),
        ("CREATE DOMAIN checked AS int CHECK (wipe() = VALUE)", "SELECT CAST(1 AS checked)"),
    ],
)
def test_code_that_a_user_added_under_a_plain_name_asks(store, setup, query):
    store.run(f"{sql_generator.WIPE['postgres']}; {setup}")
    assert store.read(query).unknown
    assert store.read("SELECT upper(name) FROM users WHERE id = 1").effects == {"read"}
    store.run(query)
    assert not store.contents()["archive"]


@on("postgres")
def test_a_function_that_only_shares_a_name_with_a_column_does_not_ask(store):
    store.run("CREATE FUNCTION email() RETURNS text LANGUAGE sql AS 'SELECT 1::text'")
    assert store.read("SELECT u.email FROM users u").effects == {"read"}


def test_the_tables_include_those_behind_a_view_or_a_schema(store):
    assert {"quiet", "users"} <= set(store.read("SELECT * FROM quiet").tables)
    assert text_only(store.dialect, "SELECT * FROM hr.pay, public.users").tables == ("pay", "hr.pay", "users")


@on("postgres")
def test_a_view_of_the_password_table_asks(store):
    store.run("CREATE VIEW logins AS SELECT rolname, rolpassword FROM pg_authid")
    assert store.read("SELECT * FROM logins").effects == {"personal_data"}


def test_a_slow_query_ends_at_the_time_limit(store):
    slow = "(SELECT count(*) FROM items a, items b, items c, items d, items e, items f WHERE a.id + f.id > b.id)"
    found = store.read(f"DELETE FROM users WHERE id < {slow}", timeout=0.5)
    assert "did not answer within 0.5 s" in found.unknown[0] and found.count is None
    assert "could not be counted in time" in found.danger


@on("postgres")
def test_an_error_does_not_quote_a_row(store):
    found = store.read("DELETE FROM users WHERE password_hash::int = 1")
    assert found.unknown and "hash-" not in repr(found)


@pytest.mark.parametrize("query", ["SELECT 1", "DELETE FROM users WHERE id = 1", "DROP TABLE users"])
def test_a_database_that_is_away_asks_and_its_password_is_not_shown(tmp_path, query):
    for database in [f"postgresql://ann:hunter2@127.0.0.1:{free_port()}/shop", f"sqlite:///{tmp_path}/missing.db"]:
        found = Sql(database=database).read({"query": query})
        assert "irreversible" in found.effects and "the database" in found.unknown[0]
        assert "hunter2" not in repr(found)
    assert not (tmp_path / "missing.db").exists()


def test_a_locked_table_ends_at_the_time_limit(store):
    lock = {"sqlite": "BEGIN EXCLUSIVE", "postgres": "BEGIN; LOCK users", "mysql": "LOCK TABLES users WRITE"}
    store.run(lock[store.dialect])
    found = store.read("DELETE FROM users WHERE id = 1", timeout=0.3)
    assert "did not answer" in found.unknown[0] and found.danger
    store.run("UNLOCK TABLES" if store.dialect == "mysql" else "ROLLBACK")


@pytest.mark.parametrize(
    "options",
    [{}, {"dialect": "oracle"}, {"database": "postgresql://a:hunter2@b:c/d"}, {"database": "a.db", "dialect": "mysql"}],
)
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(SignoffError) as raised:
        Sql(**options)
    assert "hunter2" not in str(raised.value)


def test_generated_queries_do_what_was_said(store):
    counts = sql_generator.prove(store, seed=7, rounds=40)
    # In MySQL, a DELETE whose cascade changes what its own WHERE reads has no certain count.
    assert counts["writes counted"] >= (35 if store.dialect == "mysql" else 40)
    assert counts["reads passed"] == 40 and counts["mutants passed"]


def test_any_text_gets_a_verdict():
    sql_generator.fuzz(seed=7, rounds=1_000)


@pytest.mark.parametrize("dialect", ALL.split())
def test_large_or_deep_text_asks(dialect):
    """Work that grew with the square of the length would meet the time limit that every test has."""
    for text in [
        *("SELECT " + part * 100_000 for part in ("(", "1+", "'a", "+-", "$a", "/*", "%(a", "<")),
        *("SELECT " + part * 5_000 + "1" for part in ("NOT ", "- ", "CASE WHEN ")),
        "SELECT " + "(" * 21 + "1" + ")" * 21,
        "SELECT 1 FROM a " + "JOIN a " * 60 + "FOR UPDATE",
        "SELECT " + "ARRAY[date(" * 10 + "wipe()" + ")]" * 10,
        "DELETE FROM a;" * 500,
        " " * 600_000 + "SELECT 1",
        None,
    ]:
        assert "irreversible" in text_only(dialect, text).effects, str(text)[:40]


def test_one_reader_loads_no_parser_of_another():
    code = "import sys; from signoff.readers import {}; assert not {} & sys.modules.keys()"
    for name, others in [("Sql", {"tree_sitter"}), ("Shell", {"sqlglot"}), ("Http", {"sqlglot", "tree_sitter"})]:
        subprocess.run([sys.executable, "-c", code.format(name, others)], check=True)
