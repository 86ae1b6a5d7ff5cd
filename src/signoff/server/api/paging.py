"""Cursor pages: `{"items": [...], "next": CURSOR}`. The list ends when `next` is null, not at a short page."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

from fastapi import Query, Response

from signoff.model.bounds import LARGEST_PAGE
from signoff.views import wire

T = TypeVar("T")

Cursor = Annotated[str | None, Query(description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="The most items on the page.")]
USUAL = 50
#: A page ends early once it is this large. One action alone may be larger.
_PAGE_BYTES = 4 * 1024 * 1024


def page(rows: list[T], last: str | None, key: Callable[[T], str], show: Callable[[T], Any]) -> Response:
    """`last` is the cursor that follows all of `rows`; `key` gives the one that follows a row."""
    items: list[bytes] = []
    size = 0
    for row in rows:
        if size > _PAGE_BYTES:
            last = key(rows[len(items) - 1])
            break
        items.append(wire.encode(wire.dump(show(row))))
        size += len(items[-1])
    return Response(b'{"items":[%b],"next":%b}' % (b",".join(items), wire.encode(last)), media_type="application/json")


def page_of(
    rows: Iterable[T], cursor: str | None, limit: int, key: Callable[[T], str], show: Callable[[T], Any] = lambda x: x
) -> Response:
    """For a list that is read whole. It is paged in the order of `key`."""
    left = sorted((row for row in rows if not cursor or key(row) > cursor), key=key)
    return page(left[:limit], key(left[limit - 1]) if len(left) > limit else None, key, show)
