"""Other people's text, made safe to read: whatever could hide or reorder it is spelt out.

Only what is shown changes. The tool gets the original.
"""

import re
import unicodedata
from itertools import groupby

#: These count as printable, and draw nothing: fillers, joiners, the blank Braille cell, variation selectors.
_BLANK_GLYPHS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
#: Part of ordinary text, so they cause no warning. Chinese is indented with the wide space.
_ORDINARY = frozenset("\n\t\u3000")
#: Enough to push what follows out of sight. Code may be indented further than words are spaced.
_LONG_BLANKS = re.compile(r"(?<=[^\n \t\u3000])[ \t\u3000]{12,}|[ \t\u3000]{33,}")
_BLANK_LINES = re.compile(r"\n(?:[ \t\u3000␍]*+\n){4,}")
_EMOJI_STYLE = "\ufe0f"
_STACKED_MARKS = 5


def _spelt(run: str) -> str:
    counts = ((char, sum(1 for _ in same)) for char, same in groupby(run))
    return "".join(f"⟨U+{ord(char):04X}×{count}⟩" if count > 1 else f"⟨U+{ord(char):04X}⟩" for char, count in counts)


def _spell_hidden(found: re.Match[str]) -> str:
    before = found.string[found.start() - 1] if found.start() else " "
    if found[0] == _EMOJI_STYLE and unicodedata.category(before) == "So":
        return found[0]
    return _spelt(found[0])


def _reveal(text: str) -> str:
    """Line breaks and tabs are left for the caller to draw."""
    chars = set(text) - _ORDINARY
    if hidden := [char for char in chars if not char.isprintable() or _BLANK_GLYPHS.match(char)]:
        text = re.sub(f"[{re.escape(''.join(hidden))}]+", _spell_hidden, text)
    if marks := [char for char in chars if unicodedata.category(char) in ("Mn", "Me")]:
        text = re.sub(f"[{''.join(marks)}]{{{_STACKED_MARKS},}}", lambda found: _spelt(found[0]), text)
    text = _BLANK_LINES.sub(lambda found: "\n" + _spelt("\n" * (found[0].count("\n") - 1)) + "\n", text)
    return _LONG_BLANKS.sub(lambda found: _spelt(found[0]), text)


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable() and " " * 12 not in text


def hides(text: str) -> bool:
    """Whether showing this as it is could mislead."""
    if _is_plain(text):
        return False
    text = text.replace("\r\n", "␍\n")
    return _reveal(text) != text


def visible_lines(text: str) -> list[str]:
    """For a block, in which the renderer marks each line as quoted."""
    if _is_plain(text):
        return [text]
    return _reveal(text.replace("\r\n", "␍\n")).replace("\t", "⇥").split("\n")


def visible(text: str) -> str:
    """On one line, so that a value cannot look like one of our own lines."""
    return "↵".join(visible_lines(text))
