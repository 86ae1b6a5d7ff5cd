"""The whole database as text, to look for what must not be in it."""

from signoff.store.tables import metadata
from tests.support import sql


def everything_stored(gate):
    return str([sql(gate, f"SELECT * FROM {table}") for table in metadata.tables])
