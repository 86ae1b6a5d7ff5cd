"""What the text alone shows of a statement that takes every row."""

import operator
import re

from signoff.readers.sql.change import Change
from signoff.readers.sql.tokens import Tokens, inside, is_bracketed, is_dotted_name, split

_COMPARISONS = {"=": operator.eq, "<>": operator.ne, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_COMPARISONS |= {"<=": operator.le, ">=": operator.ge, "==": operator.eq}
#: A write at the start of a statement, with the rest of that statement.
_WRITE = re.compile(
    r"(?:^|[;\n]|\*/|/\*M?!\d*+|\$\$|\b(?:begin|then|loop|execute)\b)[ \t\ufeff']{0,200}+"
    r"(drop\s++(?:table|database|schema)|truncate(?=\s++[\w\"`])|delete(?=(?:\s++\w++){0,3}?\s++from)"
    r"|update(?=(?:\s++\S{1,200}+){1,4}?\s++set))\b((?:'[^']{0,10000}+'|[^;])*+)",
    re.IGNORECASE,
)


def note_in_text(change: Change, text: str) -> None:
    """For SQL that is not understood. It asks in any case, and this keeps its warning."""
    for found in _WRITE.finditer(text):
        verb = " ".join(found[1].upper().split())
        if verb not in ("DELETE", "UPDATE"):
            change.danger = f"It seems to hold a {verb}, which deletes all the data there."
        elif not re.search(r"\b(where|limit|join)\b", found[2], re.IGNORECASE):
            change.danger = f"It seems to {verb.lower()} every row of a table, since it has no WHERE."
        else:
            continue
        if verb != "UPDATE":
            change.effects.add("destructive")
            return


def is_always_true(condition: Tokens) -> bool:
    """Such as `1 = 1 OR id = 5`, and `id = id`, which leaves out only NULLs."""
    if is_bracketed(condition):
        return is_always_true(inside(condition, 0))
    for word, combine in (("or", any), ("and", all)):
        if len(parts := split(condition, word)) > 1:
            return combine(map(is_always_true, parts))
    texts, half = [token.text.lower() for token in condition], len(condition) // 2
    if texts in (["1"], ["true"], ["not", "false"], ["not", "0"]):
        return True
    if len(texts) < 3 or texts[half] not in _COMPARISONS:
        return False
    if len(texts) == 3 and all(re.fullmatch("[0-9]{1,18}", each) for each in texts[::2]):
        return bool(_COMPARISONS[texts[1]](int(texts[0]), int(texts[2])))
    is_plain = is_dotted_name(condition[:half]) or (half == 1 and condition[0].kind in ("string", "number", "value"))
    return is_plain and texts[:half] == texts[half + 1 :] and texts[half] in ("=", "==", "<=", ">=")
