from functools import partial

import pytest

from tests.server.pages.oversight.reading import Person


@pytest.fixture
def person(served, gate):
    """`person("olga")` is signed in. Beside the usual people there are alice (no roles), ada (admin) and aud."""
    for name, roles in [("alice", ()), ("ada", "admin"), ("aud", "auditor")]:
        gate.people.add(name, roles)
    return partial(Person, served)
