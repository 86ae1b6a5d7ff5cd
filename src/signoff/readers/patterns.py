"""Whether a search can match a text. The pattern is never run, and may be in any syntax of grep's or ripgrep's."""

import re

#: One part of a pattern. A repeat may have a backslash, as in a basic regular expression.
_PART = re.compile(
    r"""(?P<repeat>\\?[*+?]|\\?\{[\d, ]*+\\?\})|(?P<choice>\\?\||\n)|(?P<close>\\?\))"""
    r"""|(?P<plain>[\w ,:;=/"'<>#@%&!~-])"""
    r"|\\?\((?![?*])|\[\^?+(?!:)(?:\[:\w++:\]|[^\]\[\\\n])++\]|\\[wWsSdDbB]|\\[!-/:-@\[-`]|[.^$]|(?P<other>.)",
    re.ASCII | re.DOTALL,
)


def needs(pattern: str) -> list[set[str]]:
    """Every match holds all the words of one of these sets, in lower case.

    A match goes through the whole of at least one stretch between two `|`, unless a group may be left out.
    """
    stretches, before = [[""]], None
    for part in _PART.finditer(pattern):
        kind, words = part.lastgroup, stretches[-1]
        if kind == "other" or (kind == "repeat" and before == "close"):
            return [set()]
        if kind == "plain":
            words[-1] += part[0].lower()
        elif kind == "choice":
            stretches.append([""])
        else:
            words[-1:] = [words[-1][:-1] if kind == "repeat" else words[-1], ""]
        before = kind
    return [set(words) for words in stretches]


def may_match(needed: list[set[str]], content: bytes | None) -> bool:
    """None stands for a file that could not be read."""
    if content is None or b"\0" in content:
        return True
    text = content.decode(errors="replace").casefold()
    return any(all(word in text for word in words) for words in needed)
