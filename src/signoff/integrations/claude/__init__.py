"""Claude Code and the Claude Agent SDK. The host runs the tool: one hook consumes the approval, another reports."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from signoff.integrations.claude import edits as claude_edits
from signoff.integrations.claude import outcomes as claude_outcomes
from signoff.integrations.claude import tools as claude_tools
from signoff.integrations.claude import turn as claude_turn
from signoff.integrations.claude.outcomes import Event
from signoff.integrations.coding import agent as coding_agent
from signoff.integrations.coding.agent import GRACE, WAIT, Asker, Decision, Hint
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.runtime.io import LOOPING
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.task import Task

__all__ = ["hooks"]

BEFORE, AFTER, FAILED = "PreToolUse", "PostToolUse", "PostToolUseFailure"
#: Only for a refusal by the classifier of auto mode.
REFUSED = "PermissionDenied"
#: Further events, on which the hook only looks for calls that have ended.
BETWEEN = ("UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd")
#: One hook reports at most this many of the newest ends in the transcript.
_MOST_ENDS = 32
#: Seconds between looks at the transcript, which Claude Code writes a moment after a call has ended.
_TRANSCRIPT_PAUSES = (0.1, 0.2, 0.4)


def _output(decision: Decision) -> dict[str, Any]:
    if decision.verdict == "pass":
        return {}
    said = {
        "hookEventName": BEFORE,
        "permissionDecision": decision.verdict,
        "permissionDecisionReason": decision.reason,
    }
    return {"hookSpecificOutput": said if decision.edited is None else said | {"updatedInput": decision.edited}}


def _root(event: Event, asker: Asker) -> Path:
    """The project's folder, or the worktree in it that Claude Code has made for this agent."""
    folder = Path(event.get("cwd", "")).absolute()
    named = asker.is_command and os.environ.get("CLAUDE_PROJECT_DIR")
    root = Path(named or claude_outcomes.first_folder(event) or folder)
    return next((each for each in (folder, *folder.parents) if each.parent == root / ".claude/worktrees"), root)


def _before(task: Task, event: Event, wait: float, hint: Hint, asker: Asker) -> Decision:
    folder = event.get("cwd", "")
    project = coding_agent.project_of(task, asker, _root(event, asker), Path(folder).absolute())
    use = claude_tools.use_of(event["tool_name"], event["tool_input"], event["tool_use_id"], folder, project)
    if use.tool.effects != ["read"]:
        use = replace(use, place=claude_turn.place(event))
    decision = coding_agent.decide(task, use, wait, hint, asker)
    if decision.is_running and _await_ends(task, event):  # The host may just have refused the identical call.
        decision = coding_agent.decide(task, use, wait, hint, asker)
    if decision.verdict == "deny":
        claude_turn.written(event)
    return decision


def _after(task: Task, event: Event) -> dict[str, Any]:
    kind = event["hook_event_name"]
    outcome, tool = claude_outcomes.of_call(event, failed=kind == FAILED), event.get("tool_name", "")
    if tool not in claude_edits.TOOLS:  # The hook after an edit gets the whole file, which the model does not.
        output = event.get("error" if kind == FAILED else "tool_response")
        outcome = coding_agent.with_values(outcome, output, is_mcp=tool.startswith("mcp__"))
    action = coding_agent.report(task, event["tool_use_id"], outcome)
    if kind == FAILED and action and action.tier != "L0":
        claude_turn.written(event)
    return coding_agent.remark(event, action)


def _catch_up(task: Task, event: Event) -> None:
    """Record the ends that no hook follows. One that is missed here is tried again, or becomes unknown."""
    with suppress(SignoffError):
        ends = claude_outcomes.unreported(event) if _may_have_ends(task, event) else {}
        for use, outcome in list(ends.items())[-_MOST_ENDS:]:
            coding_agent.report(task, use, outcome)


def _may_have_ends(task: Task, event: Event) -> bool:
    if claude_outcomes.is_notice(event):
        return True
    return bool(event.get("transcript_path") and ((state := task.state()).in_flight or state.waiting_on))


def _await_ends(task: Task, event: Event) -> bool:
    """Give the transcript a moment, while any call is thought to be running. False if there is no transcript."""
    for pause in _TRANSCRIPT_PAUSES if event.get("transcript_path") else ():
        if task.state().in_flight:
            time.sleep(pause)
            _catch_up(task, event)
    return bool(event.get("transcript_path"))


def answer(
    event: Event,
    open_task: Callable[[str], Task],
    wait: float = WAIT,
    hint: Hint = lambda _: "",
    asker: Asker | None = None,
) -> dict[str, Any]:
    """The hook's output. Before a call, whatever goes wrong or takes too long is a denial."""
    kind, asker = event["hook_event_name"], asker or Asker()
    if kind not in (BEFORE, AFTER, FAILED, REFUSED, *BETWEEN):
        return {}

    def work() -> dict[str, Any]:
        task = open_task(f"claude:{event['session_id']}")
        output = _after(task, event) if kind in (AFTER, FAILED) else {}
        if kind == REFUSED:
            coding_agent.report(task, event["tool_use_id"], claude_outcomes.REFUSED)
        _catch_up(task, event)
        if kind == "UserPromptSubmit" and not claude_outcomes.is_notice(event):
            output = coding_agent.hear(task, event)
        if kind in ("Stop", "SessionEnd") and not event.get("background_tasks"):
            _await_ends(task, event)
            coding_agent.end_turn(task)
        return _output(_before(task, event, wait, hint, asker)) if kind == BEFORE else output

    return coding_agent.in_time(work, _output if kind == BEFORE else None, wait + GRACE, asker)


def hooks(
    gate: Gate | Client,
    *,
    actor: str | None = None,
    wait: times.Duration = WAIT,
    root: str | os.PathLike[str] | None = None,
) -> dict[Any, list[Any]]:
    """For `ClaudeAgentOptions(hooks=...)`. A session is a task. A call waits for its decision for `wait`.

    `root` is the workspace; else the folder in which the session began.
    """
    from claude_agent_sdk import HookMatcher

    seconds, workspace = times.seconds(wait, zero=True), Path(root).absolute() if root else None

    async def hook(event: Any, *_: object) -> Any:
        asker, named = Asker(root=workspace), {"agent": "claude"} if isinstance(gate, Gate) else {}

        def decide() -> dict[str, Any]:
            return answer(event, lambda id: gate.task(id, actor, **named), seconds, asker=asker)

        try:
            return await LOOPING.call(decide, is_async=False)
        finally:
            asker.ended = True

    timeout = seconds + 2 * GRACE
    return {
        BEFORE: [HookMatcher(hooks=[hook], timeout=timeout, on_failure="block")],
        **{kind: [HookMatcher(hooks=[hook], timeout=timeout)] for kind in (AFTER, FAILED, "UserPromptSubmit", "Stop")},
    }
