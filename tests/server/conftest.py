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


@pytest.fixture(scope="session")
def chromium():
    from tests.server import browser

    if browser.program() is None:
        pytest.skip("Chromium is not installed")
    running = browser.Chromium()
    yield running
    running.close()


@pytest.fixture
def visit(chromium):
    """`visit(served, "bob", "/history", phone=True)` is a page in a browser in which bob is signed in."""
    from tests.server.browser import Visits

    with chromium.in_use() as browser:
        visits = Visits(browser)
        yield visits
        for context in visits.contexts:
            context.close()
    assert not visits.errors
