"""Find actions by their words, by who decided them, and by date. docs/reference/search.md gives the rules."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from signoff.engine.queries import search_index, search_text
from signoff.engine.transaction.context import Core
from signoff.model import search_words
from signoff.model.dates import Span
from signoff.model.records import ActionRow
from signoff.store import search as s

#: The filters that a query on the actions alone cannot answer in any letter case.
NAMES = frozenset({"search", "by", "agent", "tool"})
#: This many of the latest actions are looked at first. They often fill the page, and need no index.
LATEST = 100
_ACTION_ID = re.compile(r"(?<!\S)act_[0-9a-f]+(?!\S)")


class Search:
    """`evidence` is whether the reader may see previews' evidence."""

    def __init__(self, core: Core, tenant: str, given: Mapping[str, str], span: Span, *, evidence: bool) -> None:
        self._core, self._tenant, self._seconds, self._evidence = core, tenant, span.seconds, evidence
        self._task_id, self._by_state = given.get("task_id"), "state" in given
        text = search_words.folded(given.get("search", ""))
        #: An action's id, or its start.
        self._start = found[0] if (found := _ACTION_ID.search(text)) else ""
        self._terms = search_words.terms(_ACTION_ID.sub("", text, count=1))
        named = (name for name in given if name not in ("search", "task_id"))
        self._terms += [(search_words.tag(name, given[name]),) for name in named]

    def rows(self, before: str | None = None) -> Iterator[ActionRow]:
        """Newest first. Stop when the page is full, and no more is read."""
        before = min(before or search_index.LAST, f"{self._start}z" if self._start else search_index.LAST)
        query = s.newest("task_id") if self._task_id else s.newest()
        where = {"tenant": self._tenant, "task_id": self._task_id, "start": self._start, "size": LATEST}
        while ids := self._core.db.all(query, before=before, **where):
            yield from self.among(ids)
            before = ids[-1]
            if len(ids) == LATEST and not (self._task_id or self._start):
                yield from self.among(self.candidates(before))
                return

    def candidates(self, before: str = search_index.LAST) -> Iterator[str]:
        return search_index.candidates(self._core, self._tenant, self._terms, self._seconds, before)

    def among(self, ids: Iterable[str]) -> Iterator[ActionRow]:
        """Those that match as they are stored now, in the same order."""
        (since, until), left = self._seconds, iter(ids)
        while some := list(islice(left, s.BATCH)):
            for each in search_text.documents(self._core, some, evidence=self._evidence):
                ours = each.row.tenant == self._tenant and each.row.id.startswith(self._start)
                in_time = since <= each.row.created_at <= until
                if ours and in_time and search_words.holds(each.words, self._terms) and self._is_listed(each.row):
                    yield each.row

    def _is_listed(self, row: ActionRow) -> bool:
        """A step is found as its sequence, unless it is asked for by its id, or by a state in which it waits."""
        if row.sequence_id is None or row.id == self._start:
            return True
        return self._by_state and bool(self._core.db.all(s.LISTED_BY_STATE, **s.batch([row.id])))
