"""When two spellings are one name."""

import unicodedata


def fold(name: str) -> str:
    """The form in which names are compared. Letter case, Unicode form and blanks at the ends make no difference."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).strip()
