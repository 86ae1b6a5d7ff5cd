"""What became of a call that an adapter has put to the gate, and what the model is to read of it."""

import json
from dataclasses import dataclass
from typing import Any

from signoff.integrations import host
from signoff.integrations.host_sequence import as_text
from signoff.tools import runner
from signoff.tools.runner import Ran
from signoff.views.action import Action


@dataclass(frozen=True)
class Answer:
    """What became of a call. `action` is None for an exempt tool, and if the gate refused even to take the call."""

    action: Action | None
    #: What the model is told, if the tool's own value is not enough.
    message: str
    ran: Ran | None = None
    #: The error's code, if the gate refused to take the call.
    refusal: str | None = None

    @property
    def result(self) -> Any:
        """What to give the model: the tool's own value, or a text that says what happened and what to do."""
        if self.ran and (self.action is None or self.is_plain):
            return self.noted(self.ran.value)
        return self.action.result if self.action and self.is_plain else self.message

    @property
    def text(self) -> str:
        """`result`, as JSON unless it is text."""
        result = self.result
        return as_text(result if isinstance(result, str) else runner.storable(result))

    @property
    def is_waiting(self) -> bool:
        return self.action is not None and host.is_waiting(self.action)

    @property
    def succeeded(self) -> bool:
        if self.ran:
            return self.ran.outcome.status == "applied"
        return self.action is not None and self.action.state == "succeeded"

    @property
    def is_plain(self) -> bool:
        """Whether the tool's own answer says all: it is certain, and it is to the model's own arguments."""
        if self.action is None or self.action._is_changed or self.action.steps:
            return False
        own_error = self.ran is not None and self.ran.value is not None and self.ran.outcome.status != "unknown"
        return self.succeeded or (own_error and self.action.state in ("failed", "errored"))

    def noted(self, result: Any) -> Any:
        """A result that is text also says so if the gate has not recorded it."""
        unrecorded = self.action is not None and self.action.code == host.NOT_RECORDED
        return f"{result}\n\n{self.message}" if unrecorded and isinstance(result, str) else result

    @property
    def pause(self) -> dict[str, Any]:
        """What a paused run shows of the call, as JSON values."""
        action = self.action
        assert action
        return {"action_id": action.id, "tool": action.tool, "summary": action.summary, "url": action.url}


def after_edit(action: Action, ran: Ran) -> str:
    """The message stands in for the tool's result, so it must hold all of that."""
    parts, result = [action.message], runner.storable(ran.outcome.result)
    if action.code == host.NOT_RECORDED and action.editors:
        parts.append(f"People changed your arguments. It ran with: {json.dumps(action.args, ensure_ascii=False)}.")
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    if ran.outcome.status == "applied" and text[-100:] not in action.message:
        parts.append(f"The whole result: {text}")
    return " ".join(parts)
