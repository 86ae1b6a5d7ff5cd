"""Every refusal is a `SignoffError`, with a `code` that library, HTTP and CLI share."""

import difflib
from collections.abc import Iterable

from signoff.model.phrase import Phrase, say


class SignoffError(Exception):
    """A refusal. `code` is stable; the text says what happened and what to do next."""

    def __init__(self, code: str, message: str | Phrase) -> None:
        self.code = code
        self.message = str(message)
        #: The message in a form that can be translated, where it is one that people meet.
        self._phrase = None if isinstance(message, str) else message
        super().__init__(code, self.message)

    def __str__(self) -> str:
        return self.message

    def _for_the_record(self) -> str:
        """What is stored when a tool or a hook raises this."""
        return self.message


def invalid_tool(why: str) -> SignoffError:
    return SignoffError("invalid_tool", why)


def closest(word: object, choices: Iterable[str]) -> str | None:
    by_fold = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(str(word)[:200].casefold(), by_fold, n=1)
    return by_fold[close[0]] if close else None


def did_you_mean(word: object, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no choice is close."""
    return f" Did you mean '{meant}'?" if (meant := closest(word, choices)) else ""


def with_hint(why: Phrase, word: object, choices: Iterable[str]) -> Phrase:
    """As `did_you_mean`, for a message that is translated."""
    meant = closest(word, choices)
    return say("{why} {last}", why=why, last=say("Did you mean '{name}'?", name=meant)) if meant else why
