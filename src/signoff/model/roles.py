"""The built-in roles, and the check for typing mistakes in a role's name."""

import difflib
import re
from collections.abc import Iterable

from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.model.names import NameSet, fold, same
from signoff.model.phrase import say

BUILT_IN = ("approver", "supervisor", "operator", "auditor", "admin")
ADMIN = "admin"


def held(roles: Iterable[str]) -> NameSet:
    """Stored roles. A built-in one gets its own spelling."""
    return NameSet(fold(role) if fold(role) in BUILT_IN else role for role in roles)


def checked(role: str, known: Iterable[str] = (), *, allowed: Iterable[str] = ()) -> str:
    """The spelling to store. A typo of a built-in or `known` role is refused, unless it is `allowed`."""
    role, known = bounds.name(role, "role").strip(), (*BUILT_IN, *sorted(known))
    if found := next((each for each in (*known, *allowed) if same(each, role)), None):
        return found
    if re.search("[,;、]", fold(role)) or (fold(role).split()[1:] and NameSet(known).issuperset(fold(role).split())):
        raise SignoffError("invalid_name", say("'{name}' would be one role. Give each role on its own.", name=role))
    if meant := near(role, known):
        raise SignoffError(
            "unknown_role",
            say(
                "There is no role '{role}'. Did you mean '{meant}'? A role of your own needs a name less like it.",
                role=role,
                meant=meant,
            ),
        )
    return role


def near(role: str, known: Iterable[str]) -> str | None:
    """The known role of which this one is a typo. `approver2`, or `finance_us` beside `finance_eu`, is not a typo."""
    words = _words(role)
    for each in known:
        theirs = _words(each)
        if words and "".join(words) == "".join(theirs):
            return each
        if len(words) == len(theirs):
            differ = [pair for pair in zip(words, theirs, strict=True) if pair[0] != pair[1]]
            if len(differ) == 1 and _is_typo(*differ[0]):
                return each
    return None


def _words(role: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(role))


def _is_typo(typed: str, word: str) -> bool:
    if not word.isalpha() or len(word) < 3 or abs(len(typed) - len(word)) > 2:
        return False
    likeness = difflib.SequenceMatcher(None, typed, word).ratio()
    # A typo seldom changes the first letter, and "moderator" is not a typo of "operator".
    enough = 0.8 if typed[0] == word[0] or len(typed) == len(word) else 0.87
    return likeness >= enough or (typed[0] == word[0] and sorted(typed) == sorted(word))
