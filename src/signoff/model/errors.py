"""Every refusal is a `SignoffError`, with a `code` that library, HTTP and CLI share."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from signoff.model.phrase import Phrase
    from signoff.views.action import Action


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


class ActionError(SignoffError):
    """A decorated function has no value to return. `action` says why."""

    def __init__(self, action: Action, message: str | None = None) -> None:
        super().__init__(action.code or action.state, message or action.message)
        self.action = action

    def __reduce__(self) -> tuple[Any, ...]:
        return SignoffError, (self.code, self.message)


class Pending(ActionError):
    """The call waits for a person, or is running elsewhere. Call again to pick up the outcome."""


class Denied(ActionError):
    """The gate refused the call."""


class Rejected(ActionError):
    """A person said no."""


class RejectedBefore(Denied, Rejected):
    """The gate refused the call because a person has said no to it. Callers catch it as either."""


class NotExecuted(ActionError):
    """The plan expired, went stale, or was revoked or cancelled before it had any effect."""


class Failed(ActionError):
    """The tool ran and had no effect, or only part of it, or reported an error."""


class OutcomeUnknown(ActionError):
    """The call was sent and may have taken effect. Do not repeat it."""


def closest(word: object, choices: Iterable[str]) -> str | None:
    by_fold = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(str(word)[:200].casefold(), by_fold, n=1)
    return by_fold[close[0]] if close else None


def did_you_mean(word: object, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no choice is close."""
    return f" Did you mean '{meant}'?" if (meant := closest(word, choices)) else ""
