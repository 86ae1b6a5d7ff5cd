"""What a decorated function raises when its action gives no value."""

from typing import Any

from signoff.model import states
from signoff.model.errors import SignoffError
from signoff.views.action import Action


class ActionError(SignoffError):
    """A decorated function has no value to return. `action` says why."""

    def __init__(self, action: Action, message: str | None = None) -> None:
        super().__init__(action.code or action.state, message or action.message)
        self.action = action

    def _for_the_record(self) -> str:
        """The message is advice about the inner call, and may say how to approve that."""
        inner = self.action
        return f"It called {inner.tool} through the gate, and that call is {inner.state} ({inner.id})."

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


def error_of(action: Action, message: str | None = None) -> ActionError:
    """What a decorated function raises in place of a value."""
    if action.state in states.IN_DOUBT:
        return OutcomeUnknown(action, message)
    if action.state in states.OPEN:
        return Pending(action, message)
    if action.code == "rejected_twin":
        return RejectedBefore(action, message)
    kinds = {"denied": Denied, "rejected": Rejected, "failed": Failed, "errored": Failed, "partial": Failed}
    return kinds.get(action.state, NotExecuted)(action, message)
