"""The URL of a task's page. The caller chooses a task's id, so it may hold any printable character."""

from urllib.parse import quote, urlencode


def task_url(id: str, **query: object) -> str:
    if id in (".", ".."):  # A browser would resolve these, however they are escaped.
        id, query = "-", {"id": id, **query}
    return f"/tasks/{quote(id, safe='')}?{urlencode(query)}".removesuffix("?")
