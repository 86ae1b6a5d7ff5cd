import pytest


@pytest.fixture
def db(tmp_path):
    """How a tool is declared does not depend on the database."""
    return str(tmp_path / "signoff.db")
