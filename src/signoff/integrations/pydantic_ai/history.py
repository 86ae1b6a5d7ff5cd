"""The start of a Pydantic AI run whose history ends in calls that were deferred."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic_ai import DeferredToolResults, ToolDenied, ToolReturn, UserPromptNode
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    ToolReturnPart,
    UserPromptPart,
)

from signoff.integrations.adapter import Answer
from signoff.integrations.history import Called, Entry, History
from signoff.integrations.left_behind import NO_RESULT
from signoff.model import states


def _entry(item: Any) -> Entry:
    if isinstance(item, ModelResponse):
        return Entry("model", [Called(call.tool_call_id, call.tool_name) for call in item.tool_calls])
    if isinstance(item, ToolReturnPart | RetryPromptPart):
        return Entry("result", answers=item.tool_call_id)
    return Entry("user" if isinstance(item, UserPromptPart) else "other")


def _items(message: ModelMessage) -> list[Any]:
    """A tool's extra content has the form of a user's prompt, and stands beside the tool's result."""
    if isinstance(message, ModelResponse):
        return [message]
    is_from_tool = any(isinstance(part, ToolReturnPart) for part in message.parts)
    return [part for part in message.parts if not (is_from_tool and isinstance(part, UserPromptPart))]


def _told(answer: Answer | None) -> tuple[Any, Any]:
    """The content and the outcome of a call's result."""
    if not (answer and answer.action):
        return NO_RESULT, "failed"
    if answer.succeeded:
        return answer.action.result if answer.is_plain else answer.message, "success"
    return answer.message, "denied" if answer.action.state in states.NO_EFFECT - {"failed"} else "failed"


class Start:
    """The user's message is the run's prompt. A chat front end puts it at the end of the history instead."""

    def __init__(self, messages: list[ModelMessage], node: UserPromptNode[Any, Any]) -> None:
        self._messages, self._node = messages, node
        self._turn = History((item for each in messages for item in _items(each)), _entry).last
        self._given = node.deferred_tool_results or DeferredToolResults()

    def left_behind(self) -> list[Called]:
        """With no new message, those that the program itself has denied."""
        if self._node.user_prompt is not None or self._turn.has_message:
            return self._turn.calls
        return self.denied()

    def denied(self) -> list[Called]:
        return [call for call in self._turn.calls if self._is_denied(call)]

    def _is_denied(self, call: Called) -> bool:
        given = self._given.approvals.get(call.id)
        return given is False or isinstance(given, ToolDenied)

    def give(self, answers: Mapping[Called, Answer]) -> None:
        """Each call that has no result gets one."""
        open_calls = [call for call in self.left_behind() if not call.has_result]
        if self._turn.has_message and self._node.deferred_tool_results is None:
            self._insert({call: _told(answers.get(call)) for call in open_calls})
        elif open_calls:
            self._defer({call: answers.get(call) for call in open_calls})

    def _insert(self, told: Mapping[Called, tuple[Any, Any]]) -> None:
        parts = [ToolReturnPart(call.tool, said, call.id, outcome=outcome) for call, (said, outcome) in told.items()]
        if parts:
            at = max(index for index, each in enumerate(self._messages) if isinstance(each, ModelResponse))
            self._messages.insert(at + 1, ModelRequest(parts))

    def _defer(self, answers: Mapping[Called, Answer | None]) -> None:
        approvals, calls = dict(self._given.approvals), dict(self._given.calls)
        for call, answer in answers.items():
            said, outcome = _told(answer)
            is_given = call.id in approvals or call.id in calls
            if (answer is None and is_given) or (outcome == "denied" and self._is_denied(call)):
                continue  # The program's own words stand.
            approvals.pop(call.id, None)
            calls.pop(call.id, None)
            if outcome == "denied":
                approvals[call.id] = ToolDenied(said)
            else:
                calls[call.id] = ToolReturn(said) if outcome == "success" else ToolFailed(said)
        self._node.deferred_tool_results = replace(self._given, approvals=approvals, calls=calls)
