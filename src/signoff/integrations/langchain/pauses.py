"""Pause a LangGraph run for the gate, and take the text with which it is resumed as the user's message."""

import threading
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage
from langgraph._internal._constants import CONF, CONFIG_KEY_SCRATCHPAD
from langgraph.config import get_config
from langgraph.runtime import get_runtime
from langgraph.types import Command, interrupt

from signoff.integrations.answer import Answer
from signoff.model import canonical
from signoff.runtime.context import holding

#: The threads of one node share its count of interrupts.
_pausing = threading.Lock()


@dataclass
class Node:
    """One run of a node that makes tool calls. It pauses once, after all of them have ended or met a wait."""

    #: Where the state has its messages.
    key: str = "messages"
    #: The calls that wait.
    waiting: list[dict[str, Any]] = field(default_factory=list)
    #: Whether a call has waited for people, so that this run may be a resume.
    has_asked: bool = False
    #: Whether the run has been resumed with the user's message.
    has_message: bool = False
    #: What each call that does not wait has given, by the call.
    replies: dict[str, Any] = field(default_factory=dict)

    def saw(self, answer: Answer) -> None:
        if answer.is_waiting:
            self.waiting.append(answer.pause)
        elif (action := answer.action) and (action.questions or action.link or (action.tier or "L0") >= "L2"):
            self.has_asked = True

    async def run(self, make_calls: Callable[[], Awaitable[Any]]) -> Any:
        """After a resume with text, the calls that wait are made again, which withdraws them."""
        with holding(current, self):
            output = await make_calls()
            text = _pause(self.waiting) if self.waiting else _resumed_with() if self.has_asked else None
            if text is None:
                return output
            if self.waiting:
                self.has_message = True
                output = await make_calls()
        # Each paused call of a turn may be resumed with the same text. With one id, those are one message.
        info = get_runtime().execution_info
        id = canonical.digest(ascii((info and info.checkpoint_id, text)))[:32]
        return _with_message(output, HumanMessage(text, id=id), self.key)


#: None inside a tool, so that a graph that the tool runs pauses by itself.
current: ContextVar[Node | None] = ContextVar("signoff_node", default=None)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _pause(calls: list[dict[str, Any]]) -> str:
    """`interrupt` returns once for each resume so far. The gate has been asked since, so only text counts."""
    with _pausing:
        while not _is_text(value := interrupt({"signoff": sorted(calls, key=lambda each: each["action_id"])})):
            pass
    return str(value)


def _resumed_with() -> str | None:
    """For a node that no longer waits. `interrupt` would take the place of a later one of the program's own."""
    pad = get_config()[CONF][CONFIG_KEY_SCRATCHPAD]
    if _is_text(pad.get_null_resume(False)):
        return str(pad.get_null_resume(True) or "") or None
    return pad.resume[-1] if pad.resume and _is_text(pad.resume[-1]) else None


def _with_message(output: Any, message: HumanMessage, key: str) -> Any:
    """What a tool or a tool node gave, and then the message."""
    if isinstance(output, Mapping):
        return {**output, key: [*output[key], message]}
    if isinstance(output, list) and all(isinstance(each, BaseMessage) for each in output):
        return [*output, message]
    return [*(output if isinstance(output, list) else [output]), Command(update={key: [message]})]


def ours(paused: Any) -> list[Any]:
    """Of the interrupts in a result or a state, those of the gate."""
    found = paused.interrupts if hasattr(paused, "interrupts") else paused.get("__interrupt__", ())
    return [each for each in found if isinstance(each.value, Mapping) and "signoff" in each.value]
