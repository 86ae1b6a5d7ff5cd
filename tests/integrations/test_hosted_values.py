"""Numbers and credentials in a hosted call, embedded and served."""

import pytest

from signoff.model.hosting import Outcome
from signoff.model.masking import MASK
from tests.integrations.test_hosted import Host, schema
from tests.support import approve


def test_a_long_fraction_is_a_float_and_a_password_is_masked_for_all_but_the_tool(gate, either):
    agent = Host(either, schema=schema("at", "password"))
    agent.outcome = Outcome("applied", "Logged in with hunter2")
    text = '{"at": [37.774929500000003, 1.0, -0.0], "password": "hunter2"}'
    action = agent.call(text)
    assert (action.tier, action.args) == ("L3", {"at": [37.774929500000006, 1, 0], "password": MASK})
    approve(gate, action)
    assert agent.call(text).result == f"Logged in with {MASK}"
    assert repr(agent.ran) == "[{'at': [37.774929500000006, 1.0, -0.0], 'password': 'hunter2'}]"
    assert type(agent.ran[0]["at"][0]) is float


@pytest.mark.parametrize(("entry", "shown"), [({}, MASK), ({"shows": "secret"}, "prod/db")])
def test_the_policy_can_show_an_argument(open_gate, entry, shown):
    gate = open_gate(policy={"tools": {"mail": {"effects": "external", **entry}}})
    assert Host(gate, schema=schema("secret")).call({"secret": "prod/db"}).args == {"secret": shown}
