"""Claude Code and the Claude Agent SDK. The host runs the tool: one hook consumes the approval, another reports."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from signoff.integrations import claude_edits, claude_outcomes, host
from signoff.integrations.claude_outcomes import SHELLS, Event
from signoff.integrations.host import Step
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.facts import facts_of
from signoff.model.hosting import Declaration, Outcome, Reading
from signoff.runtime.io import BLOCKING, LOOPING, in_thread, run
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.task import Task
from signoff.tools.runner import told
from signoff.views.action import Action

__all__ = ["hooks"]

BEFORE, AFTER, FAILED = "PreToolUse", "PostToolUse", "PostToolUseFailure"
#: Further events, on which the hook only looks for calls that have ended.
BETWEEN = ("UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd")
#: A host runs the tool if its hook takes 60 seconds. The hook denies well before that.
WAIT, GRACE = 25.0, 15.0
#: No process is there to send heartbeats. The host ends a shell command after 10 minutes.
RUN_WITHIN = 900.0
#: Seconds between tries to record an outcome. Together they are well within the grace.
_RECORD_PAUSES = (0.1, 0.5, 1, 2, 4)
#: One hook reports at most this many of the newest ends in the transcript.
_MOST_ENDS = 32

#: The host's own tools that only read this machine or keep its notes. A policy can say otherwise.
_READS = frozenset({"Read", "Glob", "Grep", "TodoWrite", "ToolSearch", "TaskList", "TaskGet", "AskUserQuestion"})
_DESCRIPTIONS = {"Bash": "Run a shell command."}
#: The host's tools whose effect depends on the folder that they start in. Their `description` is only a label.
_RUNNERS = SHELLS | {"Monitor", "Agent", "Task", "Workflow"}
_SETTINGS = ["timeout", "timeout_ms", "persistent", "run_in_background", "dangerouslyDisableSandbox"]

#: Says how to decide a request, where there is no inbox to link to.
Hint = Callable[[Task], str]


def _decision(decision: str, reason: str, **more: Any) -> dict[str, Any]:
    said = {"hookEventName": BEFORE, "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": said | more}


def _declaration(name: str, args: dict[str, Any], folder: str) -> Declaration:
    # The host gives no schema. The names that were given stand in for one, where they speak of money or roles.
    schema = {"type": "object", "properties": {key: {} for key in sorted(args)}, "additionalProperties": True}
    effects, previews = ["read"] * (name in _READS), name in claude_edits.TOOLS
    tool = Declaration(schema, _DESCRIPTIONS.get(name, ""), effects, previews, place=folder, inferred=True)
    if name in _RUNNERS:
        return replace(tool, folder=folder, labels=["description"], settings=_SETTINGS)
    relative = previews and not Path(str(args.get(claude_edits.TOOLS[name]))).is_absolute()
    return replace(tool, folder=folder) if relative else tool


def _before(task: Task, event: Event, wait: float, hint: Hint) -> dict[str, Any]:
    name, args, use, folder = event["tool_name"], event["tool_input"], event["tool_use_id"], event.get("cwd", "")

    async def read(asked: Reading) -> Reading:
        return replace(asked, value=facts_of(claude_edits.preview(name, folder, asked.args)))

    step = Step(task, name, args, _declaration(name, args, folder), None, use, read)
    end = time.monotonic() + wait
    while (turn := run(host.turn(BLOCKING, step, use, RUN_WITHIN))).run is None:
        assert turn.action
        if not host.is_waiting(turn.action) or (left := end - time.monotonic()) <= 0:
            linkless = turn.action.state == "awaiting_approval" and not turn.action.url
            return _decision("deny", f"{turn.action.message} {hint(task) if linkless else ''}".strip())
        step = replace(step, action_id=run(host.await_turn(BLOCKING, turn.action, left)).id)
    action = turn.action
    assert action
    if action.tier == "L0" or turn.observed:  # Nobody has said yes, and "allow" would switch off the host's prompt.
        return {}
    edited = {"updatedInput": turn.run} if action.editors else {}
    return _decision("allow", f"Signoff let {action.id} through.", **edited)


def _report(task: Task, use: str, outcome: Outcome) -> Action | None:
    try:
        return run(host.record(BLOCKING, task, use, outcome, _RECORD_PAUSES))
    except SignoffError as error:
        if error.code == "not_found":  # The hook before this call was not ours, or denied it.
            return None
        raise


def _after(task: Task, event: Event) -> dict[str, Any]:
    kind = event["hook_event_name"]
    action = _report(task, event["tool_use_id"], claude_outcomes.of_call(event, failed=kind == FAILED))
    if action is None or action.tier == "L0" or (action.state in ("succeeded", "executing") and not action.editors):
        return {}
    return {"hookSpecificOutput": {"hookEventName": kind, "additionalContext": action.message}}


def _catch_up(task: Task, event: Event) -> None:
    """Record the ends that no hook follows. One that is missed here is tried again, or becomes unknown."""
    with suppress(SignoffError):
        state = None if claude_outcomes.is_notice(event) else task.state()
        if state is None or state.in_flight or state.waiting_on:
            for use, outcome in list(claude_outcomes.unreported(event).items())[-_MOST_ENDS:]:
                _report(task, use, outcome)


def answer(
    event: Event, open_task: Callable[[str], Task], wait: float = WAIT, hint: Hint = lambda _: ""
) -> dict[str, Any]:
    """The hook's output. Before a call, whatever goes wrong or takes too long is a denial."""
    kind = event["hook_event_name"]
    if kind not in (BEFORE, AFTER, FAILED, *BETWEEN):
        return {}

    def work() -> dict[str, Any]:
        task = open_task(f"claude:{event['session_id']}")
        output = _after(task, event) if kind in (AFTER, FAILED) else {}
        _catch_up(task, event)
        return _before(task, event, wait, hint) if kind == BEFORE else output

    working = in_thread(work)
    try:
        output: dict[str, Any] = working.result(wait + GRACE)
    except Exception as error:
        why = "It gave no answer in time." if isinstance(error, TimeoutError) else told(error, 2000)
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
            named = {"agent": "claude"} if isinstance(gate, Gate) else {}
            return answer(event, lambda id: gate.task(id, actor, **named), seconds)

        return await LOOPING.call(decide, is_async=False)

    timeout = seconds + 2 * GRACE
    return {
        BEFORE: [HookMatcher(hooks=[hook], timeout=timeout, on_failure="block")],
        **{kind: [HookMatcher(hooks=[hook], timeout=timeout)] for kind in (AFTER, FAILED, "UserPromptSubmit", "Stop")},
    }
