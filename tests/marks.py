"""Marks that choose a test's database. Each goes on a test, or on a whole file as `pytestmark`."""

import pytest

#: For what does not depend on the database.
sqlite_only = pytest.mark.parametrize("db", ["sqlite"], indirect=True)
postgres_only = pytest.mark.parametrize("db", ["postgres"], indirect=True)
#: For tests of crashes and restarts: PostgreSQL waits for the disk, as it does in production.
durable = pytest.mark.durable
#: For a command: once on the database, and once through a server.
both_ways = pytest.mark.parametrize("signoff", ["direct", "served"], indirect=True)
