"""What the hooks of coding agents share. One hook consumes the approval, the host runs the tool, another reports."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from signoff.engine.queries import installation, task_state
from signoff.integrations import host, turns, user_messages
from signoff.integrations.coding.reader import Project, host_settings
from signoff.integrations.host import Step
from signoff.model import origins
from signoff.model.errors import SignoffError
from signoff.model.facts import facts_of
from signoff.model.findings import Reader
from signoff.model.hosting import Declaration, Outcome, Place, Reading
from signoff.model.preview import Preview
from signoff.model.short_text import clip
from signoff.readers.workspace import resolved
from signoff.runtime import hook_socket, undo_copies
from signoff.runtime.io import BLOCKING, in_thread, run
from signoff.sdk.embedded import Embedded
from signoff.sdk.task import Task
from signoff.tools.runner import told
from signoff.views.action import Action
from signoff.views.reports import Turn

#: A host runs the tool if its hook takes 60 seconds. The hook denies well before that.
WAIT, GRACE = 25.0, 15.0
#: No process is there to send heartbeats. A host ends a shell command after 10 minutes.
RUN_WITHIN = 900.0
#: Seconds between tries to record an outcome. Together they are well within the grace.
_RECORD_PAUSES = (0.1, 0.5, 1, 2, 4)
#: A waiting call looks this often whether its host still waits for it.
_LOOK_EVERY = 1.0

#: Says how to decide a request, where there is no inbox to link to.
Hint = Callable[[Task], str]


class Asker:
    """The hook that a host has started, and waits for."""

    #: Whether the host started it as a command. Its environment and folder are then the ones that the host gave it.
    is_command = False

    def __init__(self, started: float | None = None, *, root: Path | None = None) -> None:
        self.started = time.monotonic() if started is None else started
        #: The project's folder, if the user has named it.
        self.root = root
        #: Further files that belong to the gate, such as the one with its token.
        self.files: list[Path] = []
        self.ended = False

    def is_gone(self) -> bool:
        """Whether an answer would reach nobody. No approval is consumed then."""
        return self.ended

    def waiting(self) -> AbstractContextManager[object]:
        """Around a wait. Inside it, the process's folder and environment may be another call's."""
        return nullcontext()


@dataclass(frozen=True)
class Decision:
    #: `allow` switches off the host's own prompt. With `pass`, the host decides as it would without Signoff.
    verdict: Literal["allow", "deny", "pass"]
    reason: str = ""
    #: The arguments to run it with, where a person has changed them.
    edited: dict[str, Any] | None = None
    #: Whether it is denied because the identical call is thought to be running.
    is_running: bool = False


@dataclass(frozen=True)
class ToolUse:
    name: str
    args: dict[str, Any]
    #: The host's id for this use, by which its end is reported.
    id: str
    tool: Declaration
    project: Project
    reader: Reader | None = None
    #: Whether it is a shell. A host asks about most commands, so the hook allows one that only reads the project.
    is_shell: bool = False
    #: For a waiting plan that was made with a preview, and no reader.
    preview: Callable[[dict[str, Any]], Preview] | None = None
    #: Set where the host says that earlier calls of the model's turn came before it.
    place: Place | None = None


def project_of(task: Task, asker: Asker, root: Path, folder: Path) -> Project:
    """`root` is the project's folder as the host has it. Each workspace protects the undo copies by itself."""
    root = asker.root or root
    stored = installation.files(task._backend.core) if isinstance(task._backend, Embedded) else []
    own = *stored, *asker.files, Path(hook_socket.folder()), *host_settings(root)
    return Project(root, folder, tuple(dict.fromkeys(map(resolved, own))))


def decide(task: Task, use: ToolUse, wait: float, hint: Hint, asker: Asker) -> Decision:
    """Wait for the call's turn. If it may run, its approval has been consumed and its undo copy kept."""

    async def read(asked: Reading) -> Reading:
        assert use.preview
        return replace(asked, value=facts_of(use.preview(asked.args)))

    project = use.project
    options = {"root": project.root, "folder": project.folder, "protected": project.protected}
    step = Step(task, use.name, use.args, use.tool, None, use.id, read, reader=use.reader, reader_options=options)
    while not asker.is_gone():
        turn = run(host.turn(BLOCKING, step, use.id, RUN_WITHIN, place=use.place))
        assert turn.action
        action = turn.action
        if turn.run is not None:
            return _let_through(task, use, action, turn)
        if action.tier == "L0" and action.state in ("executing", "succeeded", "failed") and not step.key:
            step = replace(step, key=use.id, action_id=None)  # That is another use's read, and this one may run too.
            continue
        # The host has passed the earlier call already, so that cannot run while this one waits.
        if not host.is_waiting(action) or turns.first_open(action) or time.monotonic() >= asker.started + wait:
            reason = f"{action.message} {host.where_to_decide(action, hint(task))}".strip()
            return Decision("deny", reason, is_running=action.state == "executing")
        step = replace(step, action_id=_await_turn(action, asker.started + wait, asker).id)
    return Decision("deny", "Not executed: the hook was stopped.")


def _let_through(task: Task, use: ToolUse, action: Action, turn: Turn) -> Decision:
    found = action._plan.findings
    try:
        undo_copies.keep(action.id, found.undo if found else ())
    except SignoffError as error:
        if not turn.observed:
            report(task, use.id, Outcome("no_effect", detail=error.message))
            return Decision("deny", error.message)
    if turn.observed or (action.tier == "L0" and not (use.is_shell and found and use.project.only_reads(found))):
        return Decision("pass")
    return Decision("allow", f"Signoff let {action.id} through.", turn.run if action.editors else None)


def _await_turn(action: Action, end: float, asker: Asker) -> Action:
    with asker.waiting():
        while True:
            now = run(host.await_turn(BLOCKING, action, min(max(end - time.monotonic(), 0), _LOOK_EVERY)))
            is_unchanged = (now.id, now.state) == (action.id, "awaiting_approval")
            if not is_unchanged or asker.is_gone() or time.monotonic() >= end:
                return now


def hear(task: Task, event: Mapping[str, Any]) -> dict[str, Any]:
    """The hook's output for the event that comes with a prompt. A subagent's prompt is a model's.

    An approved or confirmed call stays, because a prompt is how the user tells the agent to make it again.
    """
    if event.get("agent_id"):
        return {}
    withdrawn = task.withdraw(approved=False, confirmed=False)
    for text in user_messages.texts(event.get("prompt")):
        task.heard(text)
    if not withdrawn:
        return {}
    calls = "; ".join(f"{each.tool} {clip(json.dumps(each.args, ensure_ascii=False), 300)}" for each in withdrawn)
    said = (
        f"The user sent this message instead of deciding, so Signoff withdrew these waiting calls: {calls}. "
        "They were not executed. Go by the message. If one is still wanted, make the call again to ask again."
    )
    return _for_model(event, said)


def _for_model(event: Mapping[str, Any], text: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": text}}


def with_values(outcome: Outcome, output: Any, *, is_mcp: bool) -> Outcome:
    """A hook stores no output. What the host's own tools give is text: a file, a page, or what a command printed."""
    return replace(outcome, met=origins.in_result(output, is_text=not is_mcp or outcome.status != "applied") or None)


def report(task: Task, use: str, outcome: Outcome) -> Action | None:
    """None if the hook before this call was not ours, or denied it."""
    try:
        if outcome.status == "error" and _changed_nothing(task, use):
            outcome = replace(outcome, status="no_effect", detail=f"{outcome.detail} Its files are unchanged.")
        action = run(host.record(BLOCKING, task, use, outcome, _RECORD_PAUSES))
    except SignoffError as error:
        if error.code == "not_found":
            return None
        raise
    if outcome.status == "no_effect":
        undo_copies.discard(action.id)
    elif outcome.status in ("applied", "error"):
        undo_copies.note_end(action.id)
    return action


def end_turn(task: Task) -> None:
    """The agent has stopped, so a call in the foreground that the host has not reported is over too."""
    runs = task_state.open_runs(task._backend.core, task._ref) if isinstance(task._backend, Embedded) else {}
    for use in (use for use, within in runs.items() if within == RUN_WITHIN):
        said = "The agent stopped, and its host never reported this call."
        report(task, use, Outcome("no_effect" if _changed_nothing(task, use) else "unknown", detail=said))


def _changed_nothing(task: Task, use: str) -> bool:
    """A call that has an undo copy can change only the files in it."""
    action = run(host.record(BLOCKING, task, use, Outcome("running"), _RECORD_PAUSES))
    return action.state == "executing" and action.tier == "L1" and undo_copies.is_unchanged(action.id)


def remark(event: Mapping[str, Any], action: Action | None) -> dict[str, Any]:
    """The hook's output after a call: what the model must be told beside the tool's own answer."""
    if action is None or action.tier == "L0":
        return {}
    is_news = action.editors or action.state not in ("succeeded", "executing", "failed")
    return _for_model(event, action.message) if is_news else {}


def in_time(
    work: Callable[[], dict[str, Any]], deny: Callable[[Decision], dict[str, Any]] | None, within: float, asker: Asker
) -> dict[str, Any]:
    """The hook's output. Before a call, `deny` words the denial for work that fails or takes too long."""
    try:
        output: dict[str, Any] = in_thread(work).result(asker.started + within - time.monotonic())
    except Exception as error:
        asker.ended = True
        why = "It gave no answer in time." if isinstance(error, TimeoutError) else told(error, 2000)
        if deny is None:
            return {"systemMessage": f"Signoff could not record the outcome. {why}"}
        said = f"Not executed: Signoff could not be asked. {why} Do not work around it. Tell the user."
        return deny(Decision("deny", said))
    return output
