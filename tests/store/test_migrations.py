from contextlib import closing
from pathlib import Path

import sqlalchemy as sa
from alembic.script import ScriptDirectory

from signoff import Gate
from signoff.store import migrations, tables
from signoff.store.database import Database
from tests.support import refused, sql


def schema(engine):
    """Each table as the database itself describes it."""
    inspector = sa.inspect(engine)

    def index(found):
        where = found["dialect_options"].get(f"{engine.name}_where")
        return found["column_names"], bool(found["unique"]), str(where)

    return {
        table: {
            "columns": {c["name"]: (str(c["type"]), c["nullable"], c["default"]) for c in inspector.get_columns(table)},
            "key": inspector.get_pk_constraint(table)["constrained_columns"],
            "indexes": {found["name"]: index(found) for found in inspector.get_indexes(table)},
        }
        for table in inspector.get_table_names()
        if table != migrations.VERSION_TABLE
    }


def test_the_migrations_build_the_schema_of_the_table_definitions(store):
    migrated = schema(store.engine)
    with store.engine.begin() as connection:
        for table in migrated:
            connection.exec_driver_sql(f"DROP TABLE {table}")
        tables.metadata.create_all(connection)
    assert migrated == schema(store.engine)
    _, unique, where = migrated["signoff_actions"]["indexes"]["signoff_actions_key"]
    assert unique and "live_key IS NOT NULL" in where


def test_every_migration_is_listed_in_order():
    found = ScriptDirectory(Path(migrations.__file__).parent).walk_revisions()
    assert tuple(script.revision for script in found)[::-1] == migrations.REVISIONS


def test_a_newer_database_is_refused_and_left_as_it_was(db, gate):
    sql(gate, "UPDATE signoff_version SET version_num = '9999'")

    def everything():
        layout = schema(gate._core.db.engine)
        return layout, [sql(gate, f"SELECT * FROM {table}") for table in [*layout, "signoff_version"]]

    before = everything()
    with refused("database_too_new", "9999.*Upgrade Signoff"):
        Gate(db, policy={"never": [{"name": "nothing", "tools": ["*"]}]})
    assert everything() == before


def test_a_migration_that_fails_leaves_none_of_its_tables(db, store):
    with store.engine.begin() as connection:
        for table in [*tables.metadata.tables, "signoff_version"]:
            if table != "signoff_settings":
                connection.exec_driver_sql(f"DROP TABLE {table}")
    with refused("store_unavailable", "signoff_settings.* already exists"):
        Database(db)
    assert sa.inspect(store.engine).get_table_names() == ["signoff_settings"]


def test_processes_that_open_a_new_database_together_all_succeed(blank_db, python):
    script = """
        import os, sys
        import alembic.command, signoff

        wait, start = os.pipe()
        for number in range(6):
            if os.fork() == 0:
                os.close(start)
                os.read(wait, 1)
                with signoff.Gate(sys.argv[1]) as gate:
                    gate.people.add(f"person-{number}", roles={"approver"})
                    os.write(1, f"{gate.public_key}\\n".encode())
                os._exit(0)
        os.close(start)
        sys.exit(any([os.wait()[1] for _ in range(6)]))
    """
    process = python(script, blank_db)
    keys = process.stdout.read().split()
    assert process.wait() == 0
    with Gate(blank_db) as gate:
        assert keys == [gate.public_key] * 6
        assert sql(gate, "SELECT count(*) FROM signoff_people") == [(6,)]
        assert sql(gate, "SELECT * FROM signoff_version") == [(migrations.REVISIONS[-1],)]


def test_the_application_s_own_tables_and_migrations_are_left_alone(db, store):
    with store.engine.begin() as connection:
        tables.metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE signoff_version")
        connection.exec_driver_sql("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
    with closing(Database(db)) as again, again.engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT * FROM alembic_version").all() == [("theirs",)]
        assert set(schema(again.engine)) == {"alembic_version", *tables.metadata.tables}
