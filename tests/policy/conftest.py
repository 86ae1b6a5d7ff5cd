import pytest


@pytest.fixture
def db(tmp_path):
    """Verdicts are pure. tests/engine/execution/test_consume.py shares a policy through both databases."""
    return str(tmp_path / "signoff.db")
