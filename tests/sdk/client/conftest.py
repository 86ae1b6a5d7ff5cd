from contextlib import ExitStack

import pytest

from signoff import Client
from tests.server.served import Served


@pytest.fixture
def served(gate):
    with Served(gate) as server:
        yield server


@pytest.fixture
def connect(gate, served):
    """A client with a new token: `connect(agent="bot")`, `connect(person="bob")`, `connect(app="shop")`."""
    with ExitStack() as clients:

        def connect(url=None, reconnect_for=60, **token):
            client = Client(url or served.url, gate.tokens.create(**token).secret, reconnect_for=reconnect_for)
            return clients.enter_context(client)

        yield connect
