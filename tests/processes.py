"""Real processes for tests, each with its own connections and state, as on separate machines."""

import multiprocessing

#: A run has one fork server, so it has one list of what is imported there, once, for all its children.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    ["signoff.testing", "pytest", "psycopg", "sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.sqlite"]
)
