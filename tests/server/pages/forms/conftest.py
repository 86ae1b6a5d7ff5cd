import pytest

from tests.server.pages.forms.sending import Tabs
from tests.support import activate

POLICY = {"grants": [{"name": "mail", "tools": ["email"]}], "break_glass": {"role": "operator"}}


@pytest.fixture
def tabs(served, gate, open_gate, shop):
    """`tabs("ada")` is signed in. Beside the usual people there are ada and max (admins), and aud."""
    activate(open_gate(), POLICY)
    for name, roles in [("ada", "admin"), ("max", "admin"), ("aud", "auditor")]:
        gate.people.add(name, roles)
    return lambda name: Tabs(served.signed_in(name))
