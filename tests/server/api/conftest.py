import pytest

from tests.server.api.calling import Api


@pytest.fixture
def api(served):
    """`api(agent="bot")`, `api(person="bob")`, `api(app="shop")`: a caller with a new token."""
    return lambda **token: Api(served.bearer(**token))


@pytest.fixture
def bot(api, shop):
    return api(agent="bot")
