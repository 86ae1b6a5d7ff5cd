"""A hosted call: the gate decides and records, and the agent's own process runs the tool.

The host makes the call, and the gate answers with what comes next: take a reading and call again, run the tool
and report, or nothing. docs/reference/hosted-http.md has the rules.
"""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from signoff.model.facts import target_json
from signoff.model.outcomes import Execution
from signoff.model.preview import Target


@dataclass(frozen=True)
class Declaration:
    """A tool as its host knows it. What the policy says of a tool of this name comes first."""

    #: The JSON Schema of its arguments.
    schema: dict[str, Any] = field(default_factory=dict)
    description: str = ""
    #: Empty if nobody has described it.
    effects: list[str] = field(default_factory=list)
    #: Whether the host has a preview for it.
    previews: bool = False
    #: Whether the host can call the read-only tool that the policy names as its precondition.
    looks: bool = False
    #: What else tells it from another tool of this name, such as the server that it is on.
    place: str = ""
    #: The folder in which it runs. The card names it, and the same arguments in another folder are another effect.
    folder: str = ""
    #: Whether `schema` only lists the names in this call, because the host has no schema.
    inferred: bool = False
    #: Arguments that only describe a call. One that differs in nothing else is the same call.
    labels: list[str] = field(default_factory=list)
    #: Arguments that say how a call runs, such as a timeout. One that differs in nothing else has the same effect.
    settings: list[str] = field(default_factory=list)
    #: The list argument whose entries are sent one at a time.
    batch: str = ""
    #: Whether the host can undo it, as the tool `NAME.undo`.
    undoes: bool = False
    #: For which of `NAME` and `NAME.undo` the host has a reconciler.
    reconciles: list[str] = field(default_factory=list)
    #: Whether the host has a reader for it.
    reads: bool = False

    @property
    def arguments(self) -> dict[str, Any]:
        """Each listed argument's schema, by its name."""
        listed = self.schema.get("properties")
        return listed if isinstance(listed, dict) else {}

    @property
    def defaults(self) -> dict[str, Any]:
        """The schema's default for each argument that has one."""
        parts = self.arguments.items()
        return {name: part["default"] for name, part in parts if isinstance(part, dict) and "default" in part}

    def as_stored(self) -> dict[str, Any]:
        """The last four fields are stored only where they are used, so that any version can read the rest."""
        return {name: value for name, value in asdict(self).items() if value or name not in _IF_USED}


_IF_USED = ("batch", "undoes", "reconciles", "reads")


@dataclass(frozen=True)
class Order:
    """The sending that a host is to make, or to look up at the provider."""

    #: The tool to call. For the policy's `undo`, it is the tool that undoes.
    tool: str
    #: Which item of a batch, from 0.
    item: int
    #: What the tool is told about its run: the idempotency key, the targets and more.
    fields: dict[str, Any]
    #: The schema's default for each argument that has one.
    defaults: dict[str, Any]

    @staticmethod
    def fields_of(run: Execution) -> dict[str, Any]:
        data = {name: value for name, value in vars(run).items() if not name.startswith("_")}
        return data | {"targets": [target_json(target) for target in run.targets]}

    @property
    def execution(self) -> Execution:
        return replace(Execution(**self.fields), targets=tuple(Target(**each) for each in self.fields["targets"]))


@dataclass(frozen=True)
class Outcome:
    """What a runner reports of one sending, or of a reconciler's answer."""

    #: `running` is a heartbeat. `error` is the tool's own error answer, which the gate weighs.
    status: Literal["running", "applied", "no_effect", "stale", "error", "unknown"]
    #: What the tool returned.
    result: Any = None
    #: What went wrong, in the tool's words.
    detail: str | None = None
    #: The provider's id for the operation.
    operation_id: str | None = None
    #: With `running`: from now on, the run counts as lost after this many seconds with no report.
    silent_for: float | None = None
    #: With `applied`: each target's new version, by its id or name.
    versions: dict[str, Any] | None = None
    #: With `unknown`: why. The last two are a reconciler's.
    cause: Literal["tool_error", "timeout", "interrupted", "not_seen", "conflict"] = "tool_error"
    #: With `no_effect`: an own tool asks for another attempt.
    retry: bool = False
    #: Which item of a batch.
    item: int = 0
    #: The runner will send nothing more, so the gate must not start another item.
    last: bool = False
    #: In place of a result that is not stored: the addresses, hosts and numbers in it. The gate keeps only digests.
    met: dict[str, Literal["record", "content"]] | None = None


@dataclass(frozen=True)
class Reading:
    """Facts that the gate asks the host for. It comes back with `value` and `status` filled in."""

    #: A read-only tool to call. With none, it is for the host's preview, reader or reconciler.
    tool: str | None
    args: dict[str, Any]
    #: The preview, the reader's findings, or the tool's answer. With any other `status` than `read`, the error's text.
    value: Any = None
    #: `refused` is the read-only tool's own error, which is a fact too. `failed` means that nothing was read.
    status: Literal["read", "refused", "stale", "failed"] = "read"
    #: The schema's default for each argument that has one.
    defaults: dict[str, Any] = field(default_factory=dict)
    #: Set where the question is whether this sending took effect. The host's reconciler answers in `found`.
    about: Order | None = None
    found: Outcome | None = None
    #: Set where `value` is a reader's findings: the reader's keys in the policy, or none for the host's own reader.
    reader: dict[str, Any] | None = None


@dataclass(frozen=True)
class Place:
    """Where a call stands in a model's turn that has several. Its writes run in the order of their places."""

    #: The host's name for the turn.
    turn: str
    #: Which of the turn's calls it is, from 0.
    number: int
    #: An earlier call is still on its way to the gate. A new write is then not taken, and the answer says `early`.
    is_early: bool = False
    #: The `tool_call_id` of each earlier call, from a host that did not know the turn when it made them.
    earlier: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class StepTools:
    """For a call of `propose_sequence`: those tools that its steps name and that the model was given."""

    tools: dict[str, Declaration] = field(default_factory=dict)
    #: The model has these too, but the host cannot run them as steps.
    alone: list[str] = field(default_factory=list)
    #: For each step, the reading that the gate has asked for, if any.
    readings: list[Reading | None] = field(default_factory=list)
    #: The host may have rules for single tools that it cannot apply to steps. A person must then approve the sequence.
    skips_host_rules: bool = False


@dataclass(frozen=True)
class Hosting:
    tool: Declaration
    #: The host's name for this run, by which it reports. Without one, the call is planned and never started.
    run: str | None = None
    #: New for each try, and the same when its request is sent again. Only the try that started a run may run it.
    nonce: str = ""
    #: Go on with this action, in place of looking one up by the call's key or arguments.
    action_id: str | None = None
    #: The last answer's `read`, filled in.
    reading: Reading | None = None
    #: For a host that sends no heartbeats: how many seconds the run may take before it counts as lost.
    silent_for: float | None = None
    #: With `action_id`: use the declaration that is stored with the action, in place of `tool`.
    as_stored: bool = False
    #: The host can run a read before it is stored. It is then told to run with no action, and calls again with `ran`.
    reads_first: bool = False
    #: The outcome of such a read. The host must not use the result until the answer says that it is recorded.
    ran: Outcome | None = None
    place: Place | None = None
    #: The host's framework has refused this call by itself, so it will never run. A later write must know that.
    dropped: bool = False
    #: Makes the call a sequence. While that is under way, the answer's action is the step whose turn it is.
    steps: StepTools | None = None


@dataclass(frozen=True)
class HostRun:
    """A host's offer to run a call now, as the gate has checked it."""

    name: str
    nonce: str = ""
    #: Seconds with no report until the run counts as lost.
    within: float | None = None
    reads_first: bool = False

    @property
    def executor(self) -> str:
        return f"the agent's run {self.name}"
