"""Many tools give a mail or a contact as `Name: value` lines. Find the lines that hold its addresses."""

import re
from collections.abc import Iterator

#: The characters that are looked at.
_START = 200_000
_COUNT = re.compile(r"(?:found|retrieved|showing) \d+ [^\n]{0,200}\n", re.IGNORECASE)
_GAP = re.compile(r"\n[ \t-]*\n\s*")
_LINE = re.compile(r"([A-Za-z][A-Za-z _-]{0,30}):( .*|$)")
#: The names by which a block is known, and those of its lines that hold addresses.
_KINDS = (
    ({"from", "subject"}, {"from", "to", "cc", "reply-to"}),
    ({"name", "email"}, {"email", "phone", "mobile"}),
)
#: Whatever follows one of these may be part of it.
_TEXT = re.compile("body|content|text|message|snippet|preview|notes?")


def addresses(text: str) -> Iterator[str]:
    """The values of those lines, in the block that starts the text and in like blocks right after it."""
    text = text[:_START].replace("\r\n", "\n").lstrip("\ufeff \n")
    count, first = _COUNT.match(text), None
    for block in _GAP.split(text[count.end() if count else 0 :].strip()):
        fields: dict[str, str] = {}
        for line in (lines := block.split("\n")):
            if not (found := _LINE.match(line)) or _TEXT.fullmatch(name := found[1].lower()):
                break
            fields.setdefault(name, found[2].strip())
        wanted = next((names for known, names in _KINDS if known <= fields.keys()), None)
        if not wanted or fields.keys() != (first := first or fields.keys()):
            return
        yield from (fields[name] for name in wanted & fields.keys())
        if len(fields) < len(lines):
            return
