import pytest

from signoff.views.cards.commands import without_password


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://me:hunter2@db:5432/shop?sslmode=require", "postgresql://me@db:5432/shop?sslmode=require"),
        ("postgresql://me:a/hunter2@db/shop", "postgresql://me@db/shop"),
        ("postgresql://me:a@b?hunter2@db/shop", "postgresql://me@db/shop"),
        ("postgresql://me@server:hunter2@db/shop", "postgresql://me@server@db/shop"),
        ("postgresql+psycopg://me:hunter2@db/shop", "postgresql+psycopg://me@db/shop"),
        ("postgresql://db:5432/shop?user=me@server&password=hunter2", "postgresql://db:5432/shop?user=me@server"),
    ],
)
def test_a_databases_address_is_shown_without_its_password(url, shown):
    assert without_password(url) == shown
