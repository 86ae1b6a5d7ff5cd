"""Claude Code and the Claude Agent SDK. The host runs the tool: one hook consumes the approval, another reports."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from signoff.client import Client
from signoff.engine.io import BLOCKING, LOOPING, in_thread, run
from signoff.gate import Gate
from signoff.integrations import host
from signoff.integrations.host import Step
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.facts import facts_of
from signoff.model.hosting import Declaration, Outcome, Reading
from signoff.model.preview import Preview, Target
from signoff.task import Task

__all__ = ["hooks"]

BEFORE, AFTER, FAILED = "PreToolUse", "PostToolUse", "PostToolUseFailure"
#: A host runs the tool if its hook takes 60 seconds. The hook denies well before that.
WAIT, GRACE = 25.0, 15.0
#: No process is there to send heartbeats. The host ends a shell command after 10 minutes.
RUN_WITHIN = 900.0
#: A larger file is bound by its digest, and not shown.
_SHOWN_BYTES = 256 * 1024

#: The host's own tools that only read this machine or keep its notes. A policy can say otherwise.
_READS = frozenset({"Read", "Glob", "Grep", "TodoWrite", "ToolSearch", "TaskList", "TaskGet", "AskUserQuestion"})
_DESCRIPTIONS = {"Bash": "Run a shell command."}

Event = Mapping[str, Any]
#: Says how to decide a request, where there is no inbox to link to.
Hint = Callable[[Task], str]


def _decision(decision: str, reason: str, **more: Any) -> dict[str, Any]:
    said = {"hookEventName": BEFORE, "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": said | more}


def _file_change(tool: str, folder: str, args: dict[str, Any]) -> Preview:
    """If the file changes while the request waits, the approval is stale."""
    path = Path(folder, args["file_path"]).resolve()
    before = version = None
    if path.is_file():
        with path.open("rb") as file:
            version = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        before = path.read_text("utf-8", "replace") if path.stat().st_size <= _SHOWN_BYTES else None
    after = args.get("content")
    if tool == "Edit" and before is not None and args["old_string"] in before:
        after = before.replace(args["old_string"], args["new_string"], -1 if args.get("replace_all") else 1)
    verb = "Edit" if tool == "Edit" else "Overwrite" if version else "Create"
    return Preview(f"{verb} {path}", targets=[Target("file", str(path), version=version, before=before, after=after)])


def _before(task: Task, event: Event, wait: float, hint: Hint) -> dict[str, Any]:
    name, args, use = event["tool_name"], event["tool_input"], event["tool_use_id"]

    async def read(asked: Reading) -> Reading:
        preview = _file_change(name, event.get("cwd", "."), asked.args)
        return replace(asked, value=facts_of(preview))

    # The host gives no schema. The names that were given stand in for one, where they speak of money or roles.
    schema = {"type": "object", "properties": {key: {} for key in sorted(args)}, "additionalProperties": True}
    tool = Declaration(schema, _DESCRIPTIONS.get(name, ""), ["read"] * (name in _READS), name in ("Write", "Edit"))
    step = Step(task, name, args, replace(tool, place=event.get("cwd", "")), None, use, read)
    end = time.monotonic() + wait
    while (turn := run(host.turn(BLOCKING, step, use, RUN_WITHIN))).run is None:
        assert turn.action
        if not host.is_waiting(turn.action) or (left := end - time.monotonic()) <= 0:
            linkless = turn.action.state == "awaiting_approval" and not turn.action.url
            return _decision("deny", f"{turn.action.message} {hint(task) if linkless else ''}".strip())
        step = replace(step, action_id=run(host.await_turn(BLOCKING, turn.action, left)).id)
    action = turn.action
    assert action
    if action.tier == "L0":  # The host's own permissions still apply.
        return {}
    edited = {"updatedInput": turn.run} if action.editors else {}
    return _decision("allow", f"Signoff let {action.id} through.", **edited)


def _after(task: Task, event: Event) -> dict[str, Any]:
    outcome = Outcome("applied", host.storable(event.get("tool_response")))
    if event["hook_event_name"] == FAILED:
        outcome = Outcome("unknown" if event.get("is_interrupt") else "error", detail=str(event.get("error", "")))
    try:
        action = run(task._backend.report(BLOCKING, task._ref, event["tool_use_id"], outcome))
    except SignoffError as error:
        if error.code == "not_found":  # The hook before this call was not ours.
            return {}
        raise
    if action.done and not action.editors:
        return {}
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": action.message}}


def answer(
    event: Event, open_task: Callable[[str], Task], wait: float = WAIT, hint: Hint = lambda _: ""
) -> dict[str, Any]:
    """The hook's output. Before a call, whatever goes wrong or takes too long is a denial."""
    kind = event["hook_event_name"]
    if kind not in (BEFORE, AFTER, FAILED):
        return {}

    def work() -> dict[str, Any]:
        task = open_task(f"claude:{event['session_id']}")
        return _before(task, event, wait, hint) if kind == BEFORE else _after(task, event)

    working = in_thread(work)
    try:
        output: dict[str, Any] = working.result(wait + GRACE)
    except Exception as error:
        why = "It gave no answer in time." if isinstance(error, TimeoutError) else host.told(error)
        if kind != BEFORE:
            return {"systemMessage": f"Signoff could not record the outcome. {why}"}
        return _decision(
            "deny", f"Not executed: Signoff could not be asked. {why} Do not work around it. Tell the user."
        )
    return output


def hooks(gate: Gate | Client, *, actor: str | None = None, wait: times.Duration = WAIT) -> dict[Any, list[Any]]:
    """For `ClaudeAgentOptions(hooks=...)`. A session is a task. A call waits for its decision for `wait`."""
    from claude_agent_sdk import HookMatcher

    seconds = times.seconds(wait, zero=True)

    async def hook(event: Any, *_: object) -> Any:
        def decide() -> dict[str, Any]:
            return answer(event, lambda id: gate.task(id, actor, agent="claude"), seconds)

        return await LOOPING.call(decide, is_async=False)

    timeout = seconds + 2 * GRACE
    return {
        BEFORE: [HookMatcher(hooks=[hook], timeout=timeout, on_failure="block")],
        **{kind: [HookMatcher(hooks=[hook], timeout=timeout)] for kind in (AFTER, FAILED)},
    }
