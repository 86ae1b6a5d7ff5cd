"""Codex: its tools, its hook's answers, and the outcomes in its transcript. Its hook is told no exit status."""

import json
import re
import shlex
import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from signoff.integrations.claude.outcomes import of_exit
from signoff.integrations.codex import patch as codex_patch
from signoff.integrations.coding.agent import Asker, Decision, ToolUse
from signoff.integrations.coding.host import BACKGROUND_SECONDS, CodingHost, Event, declared, entries, not_understood
from signoff.integrations.coding.open_runs import OpenRuns, Run, digest
from signoff.integrations.coding.reader import Project, ProjectReader, named_files
from signoff.model.findings import Findings
from signoff.model.hosting import Outcome

#: These keep the host's own notes, or start agents whose calls each pass this hook. A policy can say otherwise.
_BOOKKEEPING = re.compile(
    r"update_plan|tool_search|(get|create|update)_goal|clock(curr_time|sleep)|wait|list_mcp_resource(_template)?s"
    r"|(message_user)?(request_user_input|send_message_to_user)(_async)?|list_agent_models"
    r"|(collaboration|multi_agent_v1)?((spawn|wait|close|resume|interrupt)_agent|list_agents|send_(input|message)"
    r"|followup_task)"
)
#: Codex applies such a command as a patch, and runs no shell.
_PATCH_COMMAND = re.compile(
    r"(?:cd (?P<folder>\w[\w./-]*|/[\w./-]*) && )?apply_patch ?<<(['\"])(\w+)\2\n(?P<patch>.*?)\n\3\n?", re.S
)
#: What the agent types into a running program passes no hook, and these can run commands that are typed.
_TAKE_COMMANDS = frozenset({"less", "more", "most", "man", "info", "top", "htop", "zless", "zmore", "view"})
_STATUS = re.compile(r"(?:Chunk ID: .*\n)?(?:Wall time: .*\n)?(?:Process exited with code|Exit code:) (-?\d{1,10})\n")
_STILL_RUNS = re.compile(r"(?:Chunk ID: .*\n)?Wall time: .*\nProcess running with session ID")
_REFUSED = re.compile(r'exec_command failed\b[^"]*(?:"[^\n]*?)?\bRejected\(|(exec command|patch) rejected\b')
_DOES_NOT_FIT = "apply_patch verification failed"
_NO_EFFECT = Outcome("no_effect", detail="Codex refused it.")
_NO_STATUS = Outcome("unknown", detail="It has ended, but Codex did not say whether it worked.")
#: Seconds between looks at the transcript, which Codex writes a moment after a call has ended.
_TRANSCRIPT_PAUSES = (0, 0.02, 0.05, 0.1)


def _patch_in(command: object) -> re.Match[str] | None:
    found = _PATCH_COMMAND.fullmatch(command) if isinstance(command, str) else None
    return None if found and found[3] in found["patch"].split("\n") else found


def _shell(project: Project, args: Mapping[str, Any]) -> Findings:
    command = args.get("command")
    if isinstance(command, list):
        command = shlex.join(map(str, command))
    if found := _patch_in(command):
        return codex_patch.read(replace(project, folder=project.folder / (found["folder"] or "")), found["patch"])
    findings = project.shell(command)
    if not findings.forbidden and findings.effects <= {"read", "reversible"}:
        for program in sorted(_TAKE_COMMANDS.intersection(findings.programs)):
            return not_understood(project, f"Run {command}", program, "what Codex types into it passes no hook")
    return findings


def _elsewhere(project: Project, args: Mapping[str, Any]) -> Findings:
    return not_understood(project, "Work on another machine", "the call", "its files are not on this machine")


#: For each tool that is read: the policy's name for its kind of reader, and the reader.
_READERS = {
    "Bash": ("shell", _shell),
    "apply_patch": ("files", lambda project, args: codex_patch.read(project, args.get("command"))),
    "view_image": ("files", lambda project, args: project.read(str(args.get("path")))),
}


def _of_item(item: Mapping[str, Any]) -> Outcome | None:
    if item["status"] == "declined":
        return _NO_EFFECT
    if item["type"] == "CommandExecution":
        return _of_status(item["exit_code"]) if isinstance(item.get("exit_code"), int) else None
    if item["status"] == "completed":
        return Outcome("applied")
    if item["type"] == "FileChange" or item.get("result"):
        return Outcome("error", detail="The tool reported an error. Its text is in Codex's transcript.")
    return Outcome("unknown", detail="It gave no proper answer, as after a timeout or a lost connection.")


def _of_status(code: int) -> Outcome:
    return of_exit(code if code > 0 else 137) if code else Outcome("applied")


def _of_output(tool: str, text: str) -> Outcome | None:
    """Codex's own words come first in what it tells the model."""
    if tool == "view_image":
        return Outcome("error", detail="The image could not be shown.") if text else None
    if tool not in _READERS:
        return None
    if text.startswith(_DOES_NOT_FIT):
        return Outcome("no_effect", detail="The patch does not fit the files.")
    if _STILL_RUNS.match(text):
        return Outcome("running", silent_for=BACKGROUND_SECONDS)
    if status := _STATUS.match(text):
        return _of_status(int(status[1]))
    return _NO_EFFECT if _REFUSED.match(text) else None


class Codex(CodingHost):
    name, before, after = "codex", "PreToolUse", "PostToolUse"
    between = ("UserPromptSubmit", "Stop", "SubagentStop")

    def folders(self, event: Event, asker: Asker) -> tuple[Path, Path]:
        """The event's folder is the model's choice. Codex starts the hook in the session's own."""
        return Path.cwd(), Path(event["cwd"]).absolute()

    def use(self, event: Event, project: Project) -> ToolUse:
        name, args = event["tool_name"], event["tool_input"]
        args = args if isinstance(args, dict) else {"input": args}
        only_notes = bool(_BOOKKEEPING.fullmatch(name))
        reader: ProjectReader | None
        if name in _READERS:
            kind, read = _READERS[name]
            reader = ProjectReader(kind, project, _elsewhere if event.get("tool_target_is_remote") else read)
        else:
            reader = None if only_notes else named_files(project, name, args)
        folder = str(project.folder) if name in ("Bash", "apply_patch") else ""
        labels = ["description"] if name == "Bash" else []
        tool = declared(args, project.folder, only_notes=only_notes, folder=folder, labels=labels)
        return ToolUse(name, args, event["tool_use_id"], tool, project, reader)

    def call(self, tool: str, args: Mapping[str, Any]) -> str:
        found = _patch_in(args.get("command")) if tool == "Bash" else None
        return digest("apply_patch", {"command": found["patch"]}) if found else digest(tool, args)

    def is_decided(self, event: Event, runs: OpenRuns) -> bool:
        """For a patch in a command, Codex runs the hook a second time."""
        inner = event.get("parent_tool_use_id"), digest(event["tool_name"], event["tool_input"])
        return event["tool_name"] == "apply_patch" and inner in {(run.id, run.call) for run in runs}

    def output(self, decision: Decision) -> dict[str, Any]:
        """Codex takes `allow` only together with new arguments."""
        said: dict[str, Any] = {"hookEventName": self.before, "permissionDecision": decision.verdict}
        if decision.verdict == "deny":
            return {"hookSpecificOutput": said | {"permissionDecisionReason": decision.reason}}
        return {} if decision.edited is None else {"hookSpecificOutput": said | {"updatedInput": decision.edited}}

    def entry(self, event: Event) -> tuple[str | None, str | None]:
        return event.get("transcript_path"), event["tool_use_id"]

    def ending(self, event: Event, runs: OpenRuns) -> tuple[str | None, Outcome | None]:
        name, id, response = event["tool_name"], event["tool_use_id"], event.get("tool_response")
        open_runs = {run.id: run for run in runs}
        if name == "apply_patch":
            id = id if id in open_runs else event.get("parent_tool_use_id", id)
            return id, _of_output(name, str(response)) or _NO_STATUS
        if name != "Bash":  # Codex runs no hook after a call that has failed, unless an MCP server says so itself.
            failed = isinstance(response, dict) and response.get("isError")
            return id, Outcome("error", detail="The tool reported an error.") if failed else Outcome("applied")
        if not event.get("transcript_path"):
            return id, _NO_STATUS
        run = Run(id, name, "", *self.entry(event))
        for pause in _TRANSCRIPT_PAUSES:
            time.sleep(pause)
            if (outcome := self.in_transcript(run)) and outcome.status != "running":
                return id, outcome
        return id, None

    def in_transcript(self, run: Run) -> Outcome | None:
        outcomes = []
        for entry in entries(run.transcript, json.dumps(run.entry)):
            payload = entry.get("payload") or {}
            if payload.get("type") == "item_completed" and payload["item"].get("id") == run.entry:
                outcomes.append(_of_item(payload["item"]) if "status" in payload["item"] else None)
            elif payload.get("call_id") == run.entry and isinstance(payload.get("output"), str):
                outcomes.append(_of_output(run.tool, payload["output"]))
            elif payload.get("call_id") == run.entry and str(payload.get("type")).endswith("_call"):
                break  # The call itself. Nothing before it is about this call.
        if found := sorted(filter(None, outcomes), key=lambda each: each.status == "running"):
            return found[0]
        # A script's calls have no entries of their own. With an error, the undo copy shows whether anything changed.
        failure = next(entries(run.transcript, _DOES_NOT_FIT), None) if run.tool == "apply_patch" else None
        is_script = failure and isinstance(failure["payload"].get("output"), list)
        if failure and is_script and datetime.fromisoformat(failure["timestamp"]).timestamp() > run.started:
            return Outcome("error", detail="The patch does not fit the files.")
        return None


answer = Codex().answer
