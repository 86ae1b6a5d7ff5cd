"""A hosted call: the gate decides and records, and the agent's own process runs the tool.

It is a dialogue. The host makes the call, and is told its turn: to take a reading and call again, to run the
tool and report, or nothing. docs/reference/hosted-tools.md has the rules.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Declaration:
    """A tool as its host knows it. What the policy says of a tool of this name comes first."""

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


@dataclass(frozen=True)
class Reading:
    """Facts that the gate asks the host for. It comes back with `value` and `status` filled in."""

    #: A read-only tool to call; or None, for the host's preview.
    tool: str | None
    args: dict[str, Any]
    value: Any = None
    #: `refused` is the read-only tool's own error, which is a fact too. `failed` means that nothing was read.
    status: Literal["read", "refused", "stale", "failed"] = "read"


@dataclass(frozen=True)
class Hosting:
    tool: Declaration
    #: The host's name for this run, by which it reports. Without one, the call is planned and never started.
    run: str | None = None
    #: New for each try, and the same when its request is sent again. Only the try that started a run may run it.
    nonce: str = ""
    #: Go on with this action, in place of looking one up by the call's key or arguments.
    action_id: str | None = None
    reading: Reading | None = None
    #: For a host that sends no heartbeats: how many seconds the run may take before it counts as lost.
    silent_for: float | None = None


@dataclass(frozen=True)
class Outcome:
    """What a host reports of a run."""

    #: `running` is a heartbeat. `error` is the tool's own error answer, which the gate weighs.
    status: Literal["running", "applied", "no_effect", "stale", "error", "unknown"]
    result: Any = None
    detail: str | None = None
    operation_id: str | None = None
    #: With `running`: from now on, the run counts as lost after this many seconds with no report.
    silent_for: float | None = None
