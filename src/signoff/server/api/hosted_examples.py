"""Requests to the hosted routes that work when they are sent in order, for the OpenAPI document and the manual."""

import json
from dataclasses import dataclass
from typing import Any

_CALLS, _REPORTS, _EARLIER = (f"/v1/tasks/{{task}}/{name}" for name in ("hosted-calls", "reports", "earlier-calls"))


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    about: str
    path: str
    body: dict[str, Any]
    #: The members of the answer that the host acts on.
    answer: dict[str, Any]

    @property
    def description(self) -> str:
        return f"{self.about}\n\nThe answer includes `{json.dumps(self.answer)}`."


def _takes(*names: str) -> dict[str, Any]:
    return {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": list(names)}


_ORDER = {"order_id": "A1"}
_LOOK_UP = {"schema": _takes("order_id"), "effects": ["read"]}
_CANCEL = {"schema": _takes("order_id"), "effects": ["irreversible"], "previews": True}
_PREVIEW = {
    "summary": "Cancel order A1",
    "targets": [{"type": "order", "id": "A1", "version": 7, "owner": "alice"}],
    "evidence": {"shipped": False},
}
_READING = {"tool": None, "args": _ORDER, "value": _PREVIEW}
_TAG = {"order_id": "A1", "tag": "cancelled"}
_TAGS = {"schema": _takes("order_id", "tag"), "effects": ["reversible"], "reconciles": ["tag_order"]}
_SENDING = {
    "tool": "tag_order",
    "item": 0,
    "defaults": {},
    "fields": {
        **dict.fromkeys(("idempotency_key", "action_id", "plan_hash"), "..."),
        **{"targets": [], "attempt": 1, "tenant": "default", "actor": "alice", "original": None, "operation_id": None},
    },
}
_FOUND = {"tool": None, "args": _TAG, "about": _SENDING, "found": {"status": "applied", "result": "tagged"}}
_COMMAND = {"command": "ls"}
_FINDINGS = {"effects": ["read"], "preview": {"summary": "List the files"}, "programs": ["ls"]}


def _cancel(**hosting: Any) -> dict[str, Any]:
    ids = {"key": "call-2", "tool_call_id": "call-2"}
    return {"tool": "cancel_order", "args": _ORDER, **ids, "hosting": {"tool": _CANCEL, **hosting}}


def _tag(**hosting: Any) -> dict[str, Any]:
    return {"tool": "tag_order", "args": _TAG, "key": "call-3", "hosting": {"tool": _TAGS, **hosting}}


EXAMPLES = (
    Example(
        "read",
        "Make a call that needs nobody",
        "The first request of a task names its `actor`. Make up a `run` and a `nonce` for each try, and keep them when "
        "you send the same request again. An answer with `run` tells you to run the tool once, with those arguments.",
        _CALLS,
        {
            "actor": "alice",
            "tool": "look_up_order",
            "args": _ORDER,
            "key": "call-1",
            "hosting": {"tool": _LOOK_UP, "run": "run-1", "nonce": "5f0c"},
        },
        {"action": {"state": "executing"}, "run": _ORDER},
    ),
    Example(
        "result",
        "Report its result",
        "A report names the run. It is safe to send again.",
        _REPORTS,
        {"run": "run-1", "outcome": {"status": "applied", "result": {"status": "placed"}}},
        {"state": "succeeded"},
    ),
    Example(
        "write",
        "Propose a write",
        "This tool has a preview, so the gate asks for it with `read`.",
        _CALLS,
        _cancel(run="run-2", nonce="91ab"),
        {"action": None, "read": {"tool": None, "args": _ORDER}, "run": None},
    ),
    Example(
        "preview",
        "Send its preview",
        "Run the preview with the arguments in `read`, and send `read` back as `reading`, with the `value`. An answer "
        "with neither `read` nor `run` waits or has ended. `GET /v1/actions/{action}?wait=60` returns when it is time "
        "to call again.",
        _CALLS,
        _cancel(run="run-2", nonce="91ab", reading=_READING),
        {"action": {"state": "awaiting_approval"}, "read": None, "run": None},
    ),
    Example(
        "approved",
        "Call again once a person has approved",
        "Any process can do this, with the same `key`. The gate asks for the preview again, to see that nothing has "
        "changed. If the person edited the call, `read` has the new arguments.",
        _CALLS,
        _cancel(run="run-3", nonce="c27e"),
        {"read": {"tool": None, "args": _ORDER}, "run": None},
    ),
    Example(
        "start",
        "Send the new preview, and run the tool",
        "The approval is now used. Give the provider `order.fields.idempotency_key`.",
        _CALLS,
        _cancel(run="run-3", nonce="c27e", reading=_READING),
        {"action": {"state": "executing"}, "run": _ORDER, "order": {"fields": {"targets": _PREVIEW["targets"]}}},
    ),
    Example(
        "heartbeat",
        "Say that it is still running",
        "Do this well within the `report_within` seconds of the last answer, or the outcome becomes unknown.",
        _REPORTS,
        {"run": "run-3", "outcome": {"status": "running"}},
        {"state": "executing"},
    ),
    Example(
        "done",
        "Report how it ended",
        "`applied` means that it worked. Use `no_effect` only if it provably did nothing, `stale` if a conditional "
        "write was refused, `error` for the tool's own error answer, and `unknown` for anything else.",
        _REPORTS,
        {"run": "run-3", "outcome": {"status": "applied", "result": "cancelled", "operation_id": "op_81"}},
        {"state": "succeeded", "result": "cancelled"},
    ),
    Example(
        "earlier",
        "Find a call again",
        "After a restart, this gives the action of a call in the conversation. With `withdraw`, it also cancels the "
        "call if it is unsent.",
        _EARLIER,
        {"tool": "cancel_order", "tool_call_id": "call-2"},
        {"items": [{"state": "succeeded", "result": "cancelled"}]},
    ),
    Example(
        "reconcilable",
        "Start a tool that has a reconciler",
        "A reversible write runs with nobody asked.",
        _CALLS,
        _tag(run="run-4", nonce="08d3"),
        {"action": {"state": "executing"}, "run": _TAG},
    ),
    Example(
        "timeout",
        "Report a timeout",
        "Never run the tool again by yourself.",
        _REPORTS,
        {"run": "run-4", "outcome": {"status": "unknown", "cause": "timeout", "detail": "No answer in 30 s"}},
        {"state": "outcome_unknown"},
    ),
    Example(
        "check",
        "Ask what to check",
        "Without a `run`, a call never starts. A `read` with `about` asks whether that sending took effect.",
        _CALLS,
        _tag(),
        {"read": {"args": _TAG, "about": {"tool": "tag_order"}}},
    ),
    Example(
        "found",
        "Say what the provider shows",
        "Send `read` back as it came, with `found`. Its status is `applied`, `no_effect` if you have proof that the "
        "call can no longer take effect, or else `unknown`.",
        _CALLS,
        _tag(reading=_FOUND),
        {"action": {"state": "succeeded", "code": "reconciled"}},
    ),
    Example(
        "findings",
        "Send a reader's findings with the call",
        "A general tool declares `reads` in place of `effects`. Findings that come with the call save a round trip.",
        _CALLS,
        {
            "tool": "shell",
            "args": _COMMAND,
            "key": "call-4",
            "hosting": {
                "tool": {"schema": _takes("command"), "reads": True},
                "run": "run-5",
                "nonce": "e4b6",
                "reading": {"tool": None, "args": _COMMAND, "reader": {}, "value": _FINDINGS},
            },
        },
        {"action": {"state": "executing", "tier": "L0"}, "run": _COMMAND},
    ),
    Example(
        "error",
        "Report the tool's own error",
        "A read that goes wrong has failed. A write would be `errored`, or at L3 unknown.",
        _REPORTS,
        {"run": "run-5", "outcome": {"status": "error", "detail": "ls: Permission denied"}},
        {"state": "failed"},
    ),
)
