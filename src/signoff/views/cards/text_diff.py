"""The difference between two texts, as lines for a card."""

import difflib
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from signoff.views.cards.sheet import Kind, Sheet

#: The longest value that is shown on one line.
INLINE = 60
#: Matching lines up takes quadratic time. Beyond this many, only lines that occur once on each side are matched.
_MATCHED_LINES = 300
_CONTEXT = 30
_WORDS = re.compile(r"[A-Za-z0-9]+|⟨[^⟨⟩]*⟩|.", re.DOTALL)


def _shared(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How much the two have in common at the start, and at the end of what is left."""

    def run(pairs: Iterator[tuple[str, str]]) -> int:
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    start = run(zip(old, new, strict=False))
    return start, run(zip(reversed(old[start:]), reversed(new[start:]), strict=False))


def split_at_change(old: str, new: str) -> tuple[tuple[str, str, str], ...]:
    """Each of two lines as the words before what differs, what differs, and the words after it."""
    sides = [_WORDS.findall(line) for line in (old, new)]
    start, end = _shared(*sides)
    return tuple(
        ("".join(words[:start]), "".join(words[start : len(words) - end]), "".join(words[len(words) - end :]))
        for words in sides
    )


class _UniqueLineMatcher(difflib.SequenceMatcher[str]):
    """For long texts, so that two changes far apart do not look as if all between them were replaced."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def _anchors(self) -> list[tuple[int, int]]:
        """The longest series of lines that occur once on each side, in the same order."""
        in_old, in_new = Counter(self._old), Counter(self._new)
        places = {line: at for at, line in enumerate(self._new) if in_old[line] == in_new[line] == 1}
        #: For each length, the series that ends earliest in the new text: its last pair, and the series before that.
        series: list[Any] = []
        for at, line in enumerate(self._old):
            if line in places:
                length = bisect(series, places[line], key=lambda each: each[0][1])
                series[length : length + 1] = [((at, places[line]), series[length - 1] if length else None)]
        anchors, rest = [], series[-1] if series else None
        while rest:
            pair, rest = rest
            anchors.append(pair)
        return anchors[::-1]

    def get_matching_blocks(self) -> list[difflib.Match]:
        blocks, a, b = [difflib.Match(0, 0, 0)], 0, 0
        for next_a, next_b in [*self._anchors(), (len(self._old), len(self._new))]:
            start, end = _shared(self._old[a:next_a], self._new[b:next_b])
            for block in ((a, b, start), (next_a - end, next_b - end, end + (next_a < len(self._old)))):
                last = blocks[-1]
                if (last.a + last.size, last.b + last.size) == block[:2]:
                    blocks[-1] = last._replace(size=last.size + block[2])
                elif block[2]:
                    blocks.append(difflib.Match(*block))
            a, b = next_a + 1, next_b + 1
        return [*blocks, difflib.Match(len(self._old), len(self._new), 0)]


def diff(sheet: Sheet, old: list[str], new: list[str]) -> list[tuple[Kind, str]]:
    start, end = _shared(old, new)
    start, end = max(start - 1, 0), max(end - 1, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    short = max(len(old), len(new)) <= _MATCHED_LINES
    hunks = (difflib.SequenceMatcher(None, old, new) if short else _UniqueLineMatcher(old, new)).get_grouped_opcodes(1)
    lines: list[tuple[Kind, str]] = []
    for hunk in hunks:
        if lines or start:
            lines.append(("quiet", "⋮"))
        for tag, old_from, old_to, new_from, new_to in hunk:
            removed, added = old[old_from:old_to], new[new_from:new_to]
            if tag == "equal":
                lines += [("quoted", line if len(line) <= INLINE else f"{line[:INLINE]}…") for line in removed]
                continue
            if len(removed) == len(added):
                # In pairs, so that a diff which is cut still shows both sides.
                for pair in zip(removed, added, strict=True):
                    was, now = pair if sheet.full else _around_the_change(*pair)
                    lines += [("removed", was), ("added", now)] if was != now else [("quoted", was)]
            else:
                lines += [("removed", line) for line in removed]
                lines += [("added", line) for line in added]
    return lines


def _around_the_change(old: str, new: str) -> tuple[str, str]:
    """Two long lines without most of what they share."""
    if max(len(old), len(new)) <= 4 * _CONTEXT:
        return old, new
    start, end = (max(shared - _CONTEXT, 0) for shared in _shared(old, new))
    was, now = ("…" * bool(start) + line[start : len(line) - end] + "…" * bool(end) for line in (old, new))
    return was, now
