"""The tool calls in an ADK session: which of them wait, and what the user has answered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from google.adk.auth import AuthConfig
from google.adk.events import Event
from google.adk.events._abort_events import is_abort_event
from google.adk.events._internal_metadata import is_unstored_event
from google.adk.events._rewind_events import get_active_events
from google.adk.tools.tool_confirmation import ToolConfirmation
from google.genai import types

from signoff.integrations.history import Called

CONFIRMATION, CREDENTIAL, INPUT = "adk_request_confirmation", "adk_request_credential", "adk_request_input"
#: The start of the id of a request by a workflow's tool node. The node's path follows.
_OF_NODE = "wf_tool_confirmation:"
#: The result of an approved call that was not started, so that its approval is still good after the sign-in.
SIGN_IN_FIRST = {"error": "Not executed yet: it is approved, and the user must sign in first."}


def pause_in(payload: Any) -> dict[str, Any] | None:
    """What the gate says of a waiting call. None for a confirmation that the tool itself has asked for."""
    return payload.get("signoff") if isinstance(payload, dict) else None


@dataclass(eq=False)
class Request:
    """For the user's confirmation of a call."""

    event: Event
    call: types.FunctionCall
    pause: dict[str, Any] | None
    answer: dict[str, Any] | None = None
    #: Whether the call has been made again since the answer. ADK takes no answer after that.
    is_over: bool = False

    def reply(self, confirmed: bool) -> types.Part:
        response = types.FunctionResponse(id=self.call.id, name=self.call.name, response={"confirmed": confirmed})
        return types.Part(function_response=response)


@dataclass(eq=False)
class Made:
    """A model's call, or the call of a workflow's tool node."""

    called: Called
    #: The event with the model's call. None for a node, and if the events begin after it.
    event: Event | None = None
    #: The last event with a result for it.
    result: Event | None = None
    requests: list[Request] = field(default_factory=list)
    #: How often the tool has asked the user for something by itself. ADK starts it anew after each time.
    restarts: int = 0
    #: The last sign-in that it has asked for.
    sign_in: AuthConfig | None = None
    #: How many of the user's messages came before it.
    after: int = 0

    @property
    def asks(self) -> ToolConfirmation | None:
        """The confirmation that its last result asks for."""
        return self.result.actions.requested_tool_confirmations.get(self.called.id) if self.result else None

    @property
    def asks_user(self) -> bool:
        """Whether its last result asks for a confirmation or a sign-in."""
        return bool(self.asks or (self.result and self.called.id in self.result.actions.requested_auth_configs))

    @property
    def open_request(self) -> Request | None:
        return next((each for each in self.requests[-1:] if not each.is_over), None)

    @property
    def pause(self) -> dict[str, Any] | None:
        """What its open request says of it, if that is the gate's."""
        return self.open_request.pause if self.open_request else None

    @property
    def waits_for_gate(self) -> bool:
        if self.result:
            return bool(self.asks and pause_in(self.asks.payload))
        return self.pause is not None

    @property
    def was_cut_off(self) -> bool:
        """Its run ended before it had a result. A long-running tool has none until the client gives it."""
        if self.result:
            return is_abort_event(self.result)
        return bool(self.event and self.called.id not in (self.event.long_running_tool_ids or ()))

    @property
    def has_met_gate(self) -> bool:
        """Whether the gate has paused it, now or before."""
        return self.waits_for_gate or any(each.pause for each in self.requests)

    @property
    def is_left_open(self) -> bool:
        """Whether the gate may know more of it than the session says."""
        return self.waits_for_gate or self.was_cut_off or (self.has_met_gate and self.asks_user)

    @property
    def own_confirmation(self) -> ToolConfirmation | None:
        """The answer to the tool's own request. An answer to the gate's request only wakes the run."""
        answer = next((each.answer for each in reversed(self.requests) if not each.pause), None)
        return None if answer is None else ToolConfirmation.from_response_dict(answer)


class Conversation:
    def __init__(self, events: Sequence[Event]) -> None:
        self.calls: list[Made] = []
        #: The events with the user's own messages.
        self.messages: list[Event] = []
        self._by_id: dict[str, list[Made]] = {}
        self._requests: dict[str | None, Request] = {}
        self._counts = Counter[tuple[str, str]]()
        for event in get_active_events(list(events)):
            if event.author == "user":
                self._from_user(event)
            elif not event.partial:
                self._from_agent(event)

    def find(self, id: str, author: str | None = None, branch: str | None = None) -> Made | None:
        """The last call with this id. Agents that run side by side may each have one."""
        same = self._by_id.get(id, [])
        own = (each for each in reversed(same) if each.event and each.event.author == author)
        return next((each for each in own if each.event and each.event.branch == branch), same[-1] if same else None)

    def of_node(self, invocation: str, path: str) -> Made | None:
        made = self.find(path)
        return made if made and made.requests and made.requests[-1].event.invocation_id == invocation else None

    def texts(self) -> Iterator[str]:
        return (part.text for each in self.messages if each.content for part in each.content.parts or () if part.text)

    def waiting(self) -> list[Request]:
        """The gate's requests that a resume can answer."""
        found = [each.open_request for each in self.calls if each.waits_for_gate and each.after == len(self.messages)]
        return [each for each in found if each]

    def _add(self, id: str, tool: str, event: Event | None = None) -> Made:
        made = Made(Called(id, tool, earlier=self._counts[tool, id]), event, after=len(self.messages))
        self._counts[tool, id] += 1
        if earlier := next((each for each in reversed(self._by_id.get(id, [])) if each.called.tool == tool), None):
            earlier.called.recurs = True
        self.calls.append(made)
        self._by_id.setdefault(id, []).append(made)
        return made

    def _from_user(self, event: Event) -> None:
        responses = event.get_function_responses()
        # ADK also adds a sub-agent's input as the user's, for as long as that agent runs.
        if event.content and event.content.parts and not responses and not is_unstored_event(event):
            self.messages.append(event)
        for response in responses:
            if request := self._requests.get(response.id):
                request.answer = response.response
            elif made := self.find(response.id or ""):
                made.result = event

    def _from_agent(self, event: Event) -> None:
        if (node := self.of_node(event.invocation_id, event.node_info.path)) and node.requests[-1].answer is not None:
            node.requests[-1].is_over = True
        for call in event.get_function_calls():
            # A model can write a call with such a name, but ADK does not mark that as one for the client.
            if call.name not in (CONFIRMATION, CREDENTIAL, INPUT) or call.id not in (event.long_running_tool_ids or ()):
                self._add(call.id or "", call.name or "", event)
            elif call.name == CONFIRMATION or (call.id or "").startswith(_OF_NODE):
                self._request(event, call)
            elif call.name == CREDENTIAL and node:
                node.restarts += 1
        for response in event.get_function_responses():
            if made := self.find(response.id or "", event.author, event.branch):
                made.result = event
                made.sign_in = event.actions.requested_auth_configs.get(made.called.id, made.sign_in)
                made.restarts += made.asks_user and not made.waits_for_gate and response.response != SIGN_IN_FIRST
                for request in made.requests:
                    request.is_over = request.answer is not None

    def _request(self, event: Event, call: types.FunctionCall) -> None:
        args = call.args or {}
        if call.name == CONFIRMATION:
            about, payload = args.get("originalFunctionCall") or {}, (args.get("toolConfirmation") or {}).get("payload")
            id, tool = about.get("id", ""), about.get("name", "")
            made = self.find(id, event.author, event.branch) or self._add(id, tool)
        else:
            about, path = args.get("payload") or {}, (call.id or "").removeprefix(_OF_NODE)
            payload = about.get("confirmation_payload")
            made = self.of_node(event.invocation_id, path) or self._add(path, about.get("tool_name", ""))
            made.restarts += not pause_in(payload)
        made.requests.append(request := Request(event, call, pause_in(payload)))
        self._requests[call.id] = request
