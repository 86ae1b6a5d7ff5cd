import pytest

from tests.notify import services


@pytest.fixture
def hook():
    with services.Hook() as service:
        yield service


@pytest.fixture
def mail():
    with services.Mail() as service:
        yield service


@pytest.fixture(params=["Hook", "Mail", "Slack", "Feishu"])
def service(request):
    with getattr(services, request.param)() as service:
        yield service
