"""A real server on loopback, on the test's own gate."""

from contextlib import ExitStack

import pytest

from tests.server.served import Served


@pytest.fixture
def serve():
    """`serve(gate, **options of create_app)`. No worker runs unless `worker=True`."""
    with ExitStack() as running:
        yield lambda gate, **options: running.enter_context(Served(gate, **options))


@pytest.fixture
def served(gate, serve):
    server = serve(gate)
    yield server
    server.close()  # Before the gate is closed.
