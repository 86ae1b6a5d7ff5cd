"""What requests carry. These check only the shape: the engine judges the values, with its own codes."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from signoff.engine.decisions.resolve import OUTCOMES
from signoff.model.asking import CATEGORIES
from signoff.model.calls import Checkpoint
from signoff.sdk.lease import DEFAULT_TTL

Arguments = Annotated[
    Any,
    WithJsonSchema({"type": ["object", "string"], "description": "An object, or the model's own JSON text."}),
]
Duration = Annotated[
    Any, WithJsonSchema({"type": ["number", "string"], "description": "Seconds, or text such as `15m`."})
]
LeaseId = Annotated[str, Field(description="The `lease_id` that the takeover gave.")]
Reason = Annotated[str, Field(description="Why. It goes into the audit, and the model is told.")]
PlanHash = Annotated[str, Field(description="The hash of the plan that the person saw.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class InTask(Body):
    actor: str | None = Field(None, description="Whom the task is for. Needed by the request that starts it.")
    goal: str | None = Field(None, description="What the task is for. The first one given stays.")


class Step(InTask):
    key: str | None = Field(None, description="The same key again is the same step. Give one, so as to retry safely.")
    checkpoint: Any = Field(None, description="JSON, stored in the same commit as the step.")
    resume: str | None = Field(None, description="The name of the server's handler that continues the task.")

    def point(self) -> Checkpoint | None:
        given = self.checkpoint is not None or self.resume is not None
        return Checkpoint.of(self.checkpoint, self.resume) if given else None


class NewCall(Step):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"tool": "refund", "args": {"order_id": "A1", "amount": "128.00"}, "key": "step-3", "actor": "alice"}
            ]
        }
    )
    tool: str
    args: Arguments
    note: str | None = Field(None, description="The model's own remark. People see it marked as unverified.")
    tool_call_id: str | None = None
    trace_id: str | None = None
    lease_id: LeaseId | None = None


class Check(InTask):
    tool: str
    args: Arguments


class NewQuestion(Step):
    text: str
    options: list[str] | None = None
    form: dict[str, Any] | None = Field(None, description="The JSON Schema of a typed answer.")
    within: Duration | None = None


class Candidate(Body):
    tool: str
    args: Arguments


class NewEscalation(Step):
    reason: str
    to: str | None = Field(None, description="The role that gets it; by default, supervisor.")
    category: str | None = Field(None, description=f"One of: {', '.join(CATEGORIES)}.")
    evidence: Any = None
    candidates: list[Candidate] = Field([], description="Calls that the person could adopt.")
    within: Duration | None = None


class NewCheckpoint(InTask):
    data: Any
    resume: str | None = None
    paused: bool = Field(False, description="Whether the agent has met a wait. If not, its handler starts late.")


class NewChild(InTask):
    id: str
    child_goal: str | None = None


class Cancellation(InTask):
    reason: Reason


class Takeover(InTask):
    ttl: Duration = DEFAULT_TTL


class Renewal(Body):
    lease_id: LeaseId
    ttl: Duration = DEFAULT_TTL


class Note(Body):
    lease_id: LeaseId
    text: str


class HandBack(Body):
    lease_id: LeaseId | None = None
    note: str | None = None


class NewGrant(InTask):
    tool: str
    when: str = Field(description="A CEL condition.")
    lasting: Duration
    uses: int = Field(le=2**31)


class OwnStep(Body):
    task_id: str | None = Field(None, description="If given, it is refused unless it belongs to this task.")


class Evidence(OwnStep):
    text: str


class Relayed(Body):
    actor: str | None = Field(None, description="For an app: its signed-in user, who must be the actor.")


class Approval(Relayed):
    plan_hash: PlanHash


class Rejection(Relayed):
    reason: Reason
    plan_hash: PlanHash | None = None


class Revocation(Relayed):
    reason: Reason


class Answer(Relayed):
    answer: Any


class Edit(Body):
    args: Arguments
    plan_hash: PlanHash | None = None


class EvidenceRequest(Body):
    text: str


class BreakGlass(Body):
    plan_hash: PlanHash
    reason: Reason


class ReviewFinding(Body):
    finding: str


class Resolution(Body):
    outcome: str = Field(json_schema_extra={"enum": list(OUTCOMES)})
    evidence: str
    result: Any = None


class Passing(Body):
    to: str
    note: str


class Adoption(Body):
    candidate: int = 0


class FreezeScope(Body):
    agent: str | None = None
    tool: str | None = None


class NewFreeze(FreezeScope):
    reason: str
    unseen: bool = Field(False, description="Accept a name that the gate has never met.")


class Roles(Body):
    roles: list[str]


class NewToken(Body):
    agent: str | None = None
    person: str | None = None
    app: str | None = None
    tools: list[str] | None = Field(None, description="The only tools, by name or pattern, that an agent may use.")
    actors: list[str] | None = Field(None, description="The only actors that an agent or an app may name.")
    for_actor: str | None = Field(None, description="The one actor whose roles an agent's calls carry.")
    lasting: Duration | None = None
    unseen: bool = Field(False, description="Accept a tool whose name is close to that of a known one.")
