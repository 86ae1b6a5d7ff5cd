"""A task's steps: the agent's, and those of a person who controls it. `Task` and `Lease` call them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from signoff.model.asking import CATEGORIES
from signoff.model.calls import Call, Checkpoint, TaskRef
from signoff.model.hosting import Hosting, Outcome
from signoff.operations.declaration import AGENT, AGENT_OR_PERSON, PERSON, PERSON_OR_APP, Declarer, Operation
from signoff.operations.values import (
    Arguments,
    Duration,
    Names,
    Reason,
    Sent,
    Steps,
    about,
    arguments,
    name_of,
    statement_of,
)
from signoff.runtime.io import IO
from signoff.views.action import Action
from signoff.views.customer import CustomerCard, CustomerUpdates
from signoff.views.question import Question
from signoff.views.reports import Forecast, Grant, TaskState, Turn

operation, hosted = Declarer("Tasks"), Declarer("Hosted tools")

DEFAULT_TTL = "30m"


class Candidate(BaseModel, extra="forbid", strict=True, defer_build=True):
    tool: str
    args: Arguments


#: A name that is not text is sent too, so that the server denies and records the call.
ToolName = Annotated[str, Sent(str, lambda name: name if isinstance(name, str) else ascii(name))]
Key = Annotated[str, name_of("key"), about("The same key again is the same step. Give one, so as to retry safely.")]
Json = Annotated[Any, Sent(Any, lambda data: json.loads(Checkpoint.of(data, None).text))]
Beside = Annotated[Json, about("A checkpoint: JSON, stored in the same commit as the step.")]
Handler = Annotated[str, name_of("handler's name"), about("The name of the handler that continues the task.")]
Note = Annotated[str, Sent(str, str), about("The model's own remark. People see it marked as unverified.")]
After = Annotated[str, name_of("`after`"), about("The id of an action in this task. The call runs once that succeeds.")]
LeaseId = Annotated[str, about("The `lease_id` that the takeover gave.")]
ForModel = Annotated[bool, about("False if the model will not see this result, so an identical call must get it.")]
Candidates = Annotated[
    Sequence[Mapping[str, Any]],
    Sent(
        list[Annotated[Candidate, AfterValidator(dict)]],
        lambda calls: [{**each, "args": arguments(each["args"])} for each in calls],
    ),
    about("Calls that the person could adopt."),
]


@dataclass(frozen=True)
class Viewer:
    """Whose cards are read, in which language and time zone, and of which task if not all."""

    actor: str
    tenant: str | None
    language: str | None
    zone: str | None
    task: str | None = None


class Backend:
    """Where operations go: to the engine in this process, or to a server. `io` says whether a step blocks."""

    async def perform(self, io: IO, operation: Operation, arguments: dict[str, Any]) -> Any:
        raise NotImplementedError

    async def state(self, io: IO, task: TaskRef, until: frozenset[str] | None, timeout: float | None) -> TaskState:
        """With `until`, wait for the task's control to be one of those."""
        raise NotImplementedError

    async def customer_card(self, io: IO, viewer: Viewer, id: str, *, full: bool) -> CustomerCard:
        raise NotImplementedError

    async def customer_cards(
        self, io: IO, viewer: Viewer, cursor: str | None, size: int, *, open: bool
    ) -> tuple[list[CustomerCard], str | None]:
        """A page, and the cursor of the next."""
        raise NotImplementedError

    async def customer_updates(
        self, io: IO, viewer: Viewer, cursor: str | None, timeout: float | None
    ) -> CustomerUpdates:
        raise NotImplementedError

    def opened(self, task: TaskRef, *, stored: bool = False) -> TaskRef:
        """Add what only the engine knows of a task, if the engine is in this process."""
        return task

    # The agent's steps

    @operation("POST /v1/tasks/{task}/calls", AGENT_OR_PERSON, resend=True)
    async def call(
        self,
        io: IO,
        task: TaskRef,
        tool: ToolName,
        args: Arguments,
        *,
        key: Key | None = None,
        after: After | None = None,
        note: Note | None = None,
        tool_call_id: Annotated[str, name_of("tool_call_id")] | None = None,
        trace_id: Annotated[str, name_of("trace_id")] | None = None,
        checkpoint: Beside = None,
        resume: Handler | None = None,
        by: str | None = None,
        lease_id: LeaseId | None = None,
        request_id: str | None = None,
    ) -> Action:
        """Propose a call, and run it if nobody has to be asked.

        It never waits for a person. The same `key` again returns the same action at its newest revision, first
        running it if it is approved. Bad arguments or an unknown tool give the state `denied`. A tool that has
        started goes on even if the connection drops. A person calls only under a takeover, with its `lease_id`.
        """

    @operation("POST /v1/tasks/{task}/sequences", AGENT, resend=True)
    async def sequence(
        self,
        io: IO,
        task: TaskRef,
        steps: Steps,
        *,
        key: Key | None = None,
        note: Note | None = None,
        tool_call_id: Annotated[str, name_of("tool_call_id")] | None = None,
        trace_id: Annotated[str, name_of("trace_id")] | None = None,
        checkpoint: Beside = None,
        resume: Handler | None = None,
        request_id: str | None = None,
    ) -> Action:
        """Propose several calls as one request, to run in order.

        It never waits for a person. The same `key` again returns the same sequence, first running its steps if it is
        approved. A bad or denied step gives the state `denied`, and nothing runs.
        """

    @operation("POST /v1/tasks/{task}/checks", AGENT, resend=True)
    async def check(self, io: IO, task: TaskRef, tool: ToolName, args: Arguments) -> Forecast:
        """Say what a call would meet.

        Its preview runs; nothing is stored and nobody is told.
        """

    @operation("POST /v1/actions/{action}/retry", AGENT, resend=True)
    async def retry(self, io: IO, task: TaskRef, id: str) -> Action:
        """Ask again for what expired, went stale, failed or lost its approval.

        The new plan is linked to the old one, takes over its key, and needs an approval of its own.
        """

    @operation("POST /v1/tasks/{task}/questions", AGENT, resend=True)
    async def ask(
        self,
        io: IO,
        task: TaskRef,
        text: str,
        options: Names | None = None,
        form: Annotated[dict[str, Any] | None, about("The JSON Schema of a typed answer.")] = None,
        *,
        key: Key | None = None,
        within: Duration | None = None,
        checkpoint: Beside = None,
        resume: Handler | None = None,
        request_id: str | None = None,
    ) -> Question:
        """Ask the actor a question.

        The answer is free text, one of `options`, or a `form`. It authorises nothing.
        """

    @operation("POST /v1/tasks/{task}/escalations", AGENT, resend=True)
    async def escalate(
        self,
        io: IO,
        task: TaskRef,
        reason: str,
        to: Annotated[str | None, about("The role that gets it; by default, supervisor.")] = None,
        category: Annotated[str | None, about(f"One of: {', '.join(CATEGORIES)}.")] = None,
        evidence: Any = None,
        candidates: Candidates = (),
        *,
        key: Key | None = None,
        within: Duration | None = None,
        checkpoint: Beside = None,
        resume: Handler | None = None,
        request_id: str | None = None,
    ) -> Question:
        """Hand a decision to a role."""

    @operation("POST /v1/questions/{question}/evidence", AGENT, resend=True)
    async def supply_evidence(
        self, io: IO, task: TaskRef, id: str, text: Annotated[str, statement_of("answer")]
    ) -> Question:
        """Reply to an approver who asked for more.

        People see the reply marked as unverified. An agent can reply to no other kind of question.
        """

    @operation("POST /v1/tasks/{task}/heard", AGENT, resend=True)
    async def heard(self, io: IO, task: TaskRef, text: str) -> None:
        """Pass on what the user said.

        Addresses, hosts and numbers in it get the origin `actor`. Only keyed digests of them are stored.
        After it, a call that the user has declined may be put to them once more.
        """

    @operation("POST /v1/tasks/{task}/withdraw", AGENT, resend=True)
    async def withdraw(
        self,
        io: IO,
        task: TaskRef,
        approved: Annotated[bool, about("False to keep the calls that people have approved or just edited.")] = True,
        confirmed: Annotated[bool, about("False to keep the calls whose `actor` seat has said yes.")] = True,
        carry_over: Annotated[bool, about("Keep and list those too. The next identical call picks one up.")] = False,
    ) -> list[Action]:
        """Cancel the agent's unsent calls, because the user has sent a new message.

        The answer lists them. The task goes on.
        """

    @operation("POST /v1/tasks/{task}/checkpoint", AGENT, resend=True)
    async def checkpoint(
        self,
        io: IO,
        task: TaskRef,
        data: Json,
        resume: Handler | None = None,
        paused: Annotated[bool, about("Whether the agent has met a wait. If not, its handler starts late.")] = False,
    ) -> None:
        """Store a checkpoint.

        Once the task's waits have ended, the server calls its handler named `resume`. The data is not encrypted.
        """

    @operation("POST /v1/tasks/{task}/children", AGENT, resend=True)
    async def start_child(self, io: IO, task: TaskRef, id: str, child_goal: str | None = None) -> TaskState:
        """Get or start a child task.

        It is for the same actor, and is paused and ended together with this one.
        """

    @operation("POST /v1/tasks/{task}/cancel", AGENT_OR_PERSON, resend=True)
    async def cancel_task(self, io: IO, task: TaskRef, reason: Reason, by: str | None) -> TaskState:
        """Cancel a task.

        Its pending actions, its questions and its child tasks end too. An agent can only while it has the task.
        """

    @operation("POST /v1/tasks/{task}/close", AGENT_OR_PERSON, resend=True)
    async def close_task(self, io: IO, task: TaskRef, by: str | None) -> TaskState:
        """Close a task that is complete.

        Anything that still waits is cancelled.
        """

    # Tools that the agent's own process runs

    async def hosted_call(self, io: IO, call: Call, hosting: Hosting) -> Turn:
        ids = call.key, call.tool_call_id, call.trace_id, call.request_id
        return await self._hosted_call(io, call.task, call.tool, call.args, hosting, *ids, io.hands_over)

    async def report(self, io: IO, task: TaskRef, run: str, outcome: Outcome) -> Action:
        return await self._report_run(io, task, run, outcome, io.hands_over)

    @hosted("POST /v1/tasks/{task}/hosted-calls", AGENT, resend=True)
    async def _hosted_call(
        self,
        io: IO,
        task: TaskRef,
        tool: ToolName,
        args: Arguments,
        hosting: Annotated[Hosting, Sent(Hosting, asdict)],
        key: Key | None = None,
        tool_call_id: str | None = None,
        trace_id: str | None = None,
        request_id: str | None = None,
        for_model: ForModel = True,
    ) -> Turn:
        """Propose or continue a call that the agent runs itself.

        If the answer has `read`, take that reading and call again with it. If it has `run`, the approval is consumed:
        run the tool once with those arguments, and report. A tool that the server has is run by the server.
        """

    @hosted("POST /v1/tasks/{task}/reports", AGENT, resend=True)
    async def _report_run(
        self,
        io: IO,
        task: TaskRef,
        run: str,
        outcome: Annotated[Outcome, Sent(Outcome, asdict)],
        for_model: ForModel = True,
    ) -> Action:
        """Report that a run continues, or how it ended."""

    @hosted("POST /v1/tasks/{task}/earlier-calls", AGENT, resend=True)
    async def _earlier_call(
        self,
        io: IO,
        task: TaskRef,
        tool: ToolName,
        tool_call_id: Annotated[str, name_of("tool_call_id")],
        args: Annotated[Arguments, about("If given, they must match, and the actor's other tasks count too.")]
        | None = None,
        answered: Annotated[int, about("How many earlier calls in the conversation have this tool and id.")] = 0,
        withdraw: Annotated[bool, about("Cancel it if it is unsent: the user has sent a new message.")] = False,
        carry_over: Annotated[bool, about("But keep a confirmed one for the next identical call.")] = False,
    ) -> list[Action]:
        """Find the action of a call in a conversation's history.

        The answer lists its newest revision, or nothing if the call never reached the gate.
        """

    # A person's steps

    @operation("POST /v1/tasks/{task}/take-over", PERSON, resend=True)
    async def take_over(self, io: IO, task: TaskRef, by: str, ttl: Duration = DEFAULT_TTL) -> TaskState:
        """Take a task from its agent.

        Every approval that has not been used is voided. The answer holds the `lease_id`.
        """

    @operation("POST /v1/tasks/{task}/renew", PERSON, resend=True)
    async def renew_lease(
        self, io: IO, task: TaskRef, by: str, lease_id: LeaseId, ttl: Duration = DEFAULT_TTL
    ) -> TaskState:
        """Renew a lease."""

    @operation("POST /v1/tasks/{task}/notes", PERSON, resend=False)
    async def add_note(
        self, io: IO, task: TaskRef, by: str, lease_id: LeaseId, text: Annotated[str, statement_of("note")]
    ) -> None:
        """Record what the holder did outside Signoff."""

    @operation("POST /v1/tasks/{task}/hand-back", PERSON_OR_APP, resend=False)
    async def hand_back(
        self, io: IO, task: TaskRef, by: str, lease_id: LeaseId | None = None, note: str | None = None
    ) -> TaskState:
        """Give a task back to its agent.

        With no `lease_id`, this resumes a paused task. The answer holds the `brief`.
        When the actor resumes, their own noes are lifted too. An app does that for its user, named in `actor`, and
        cannot resume a task that staff hold or have paused.
        """

    @operation("POST /v1/tasks/{task}/grants", PERSON, resend=False)
    async def give_grant(
        self,
        io: IO,
        task: TaskRef,
        by: str,
        tool: str,
        when: Annotated[str, about("A CEL condition.")],
        lasting: Duration,
        uses: Annotated[int, Field(le=2**31)],
    ) -> Grant:
        """Approve some L2 calls in advance."""
