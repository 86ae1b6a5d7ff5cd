from contextlib import ExitStack

import pytest

from signoff import Client
from tests.server.served import Served


@pytest.fixture
def client(gate):
    """An agent's client of `gate`, served."""
    with ExitStack() as stack:
        served = stack.enter_context(Served(gate))
        yield stack.enter_context(Client(served.url, gate.tokens.create(agent="bot").secret))


@pytest.fixture(params=["embedded", "served"])
def either(request, gate):
    return gate if request.param == "embedded" else request.getfixturevalue("client")
