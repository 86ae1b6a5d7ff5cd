import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command, config

from signoff.store import migrations
from tests.formats.make import KEY


@pytest.fixture(params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def restore(blank_db, folder):
    """Load one of the folder's dumps, at the schema that it was stored with. Returns where the database is."""

    def restore(name):
        Path("signoff.key").write_text(KEY)
        on_postgres = blank_db.startswith("postgres")
        with closing(sqlite3.connect("dump.db" if on_postgres else blank_db)) as db:
            db.executescript((folder / name).read_text("utf-8"))
        if on_postgres:
            _copy("sqlite:///dump.db", sa.make_url(blank_db).set(drivername="postgresql+psycopg"))
        return blank_db

    return restore


def _copy(*urls):
    source, target = (sa.create_engine(url, poolclass=sa.NullPool) for url in urls)
    with source.connect() as old, target.begin() as new:
        (tables := sa.MetaData()).reflect(old)
        version = tables.tables[migrations.VERSION_TABLE]
        settings = config.Config(attributes={"connection": new})
        settings.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(settings, old.scalar(version.select()))
        for table in tables.sorted_tables:
            if rows := old.execute(table.select()).mappings().all():
                new.execute(table.delete())
                new.execute(table.insert(), rows)
