import threading
from contextlib import ExitStack

import pytest

from signoff import Client, SignoffError
from signoff.engine.execution import hosted
from signoff.tools import runner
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


@pytest.fixture
def outage(monkeypatch):
    """While this event is set, the gate cannot store a host's report. `refused` counts the tries."""

    def report(*args, **options):
        if away.is_set():
            away.refused += 1
            if away.refused == away.ends_after:
                away.clear()
            raise SignoffError("store_unavailable", "The disk is full.")
        return stored(*args, **options)

    away, stored = threading.Event(), hosted.report
    away.refused, away.ends_after = 0, None
    monkeypatch.setattr(hosted, "report", report)
    monkeypatch.setattr(runner, "RECORD_PAUSES", (0.1, 0.2))
    monkeypatch.setattr(runner, "LATER_PAUSES", (0.05,) * 1200)
    return away
