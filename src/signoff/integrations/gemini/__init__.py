"""Gemini CLI: its hook's answers, and how its calls end. Its events have no id for a call."""

import json
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from signoff.integrations.claude.outcomes import of_error, of_exit
from signoff.integrations.coding.agent import Asker, Decision, ToolUse
from signoff.integrations.coding.host import BACKGROUND_SECONDS, CodingHost, Event, entries
from signoff.integrations.coding.open_runs import OpenRuns, Run
from signoff.integrations.coding.reader import Project
from signoff.integrations.gemini import tools as gemini_tools
from signoff.model.hosting import Outcome

#: What Gemini CLI adds below a command's output. It leaves out an exit status of 0.
_ENDED = re.compile(
    r"(?:\nExit Code: (?P<code>-?\d{1,10}))?(?P<signal>\nSignal: \w+)?(?:\nBackground PIDs: [\w, ]+)?"
    r"\nProcess Group PGID: \d+(?:\n</untrusted_context>)?\Z"
)
_TAGS = re.compile(r"\A<untrusted_context[^>\n]*>\n|\n</untrusted_context>\Z")
_OUTPUT = re.compile(r"(<untrusted_context[^>\n]*>\n)?Output: ")
_IN_BACKGROUND = re.compile(r"(<untrusted_context[^>\n]*>\n)?Command (moved to|is running in) background")
_REFUSED = re.compile(
    r"(\[Operation Cancelled\] Reason: )?(User denied execution|Tool execution (denied by policy|blocked: )"
    r'|Tool execution for "[^"]*" (denied by policy|requires user confirmation))'
)
#: How many of a transcript's newest entries are searched for a call that is about to run.
_NEWEST = 3


def _of_command(response: Mapping[str, Any]) -> Outcome:
    text = response.get("llmContent")
    text = text if isinstance(text, str) else ""
    if _IN_BACKGROUND.match(text):
        return Outcome("running", silent_for=BACKGROUND_SECONDS)  # Its end is never told, so it becomes unknown.
    ended = _ENDED.search(text[-500:]) if _OUTPUT.match(text) and not response.get("error") else None
    if not ended or ended["signal"]:
        return Outcome("unknown", detail="Gemini CLI gave no exit status, as when a command is stopped.")
    return of_exit(int(ended["code"])) if ended["code"] else Outcome("applied")


def _calls(transcript: str | Path | None, mark: str) -> Iterator[dict[str, Any]]:
    """The last first. Gemini CLI writes a message again each time that one of its calls changes."""
    for entry in islice(entries(transcript, mark), _NEWEST):
        yield from entry.get("toolCalls") or ()


class Gemini(CodingHost):
    name, before, after = "gemini", "BeforeTool", "AfterTool"
    between = ("BeforeAgent", "AfterAgent")

    def folders(self, event: Event, asker: Asker) -> tuple[Path, Path]:
        return Path(event["cwd"]).absolute(), Path(event["cwd"]).absolute()

    def use(self, event: Event, project: Project) -> ToolUse:
        plans = Path(named).resolve() if (named := os.environ.get("GEMINI_PLANS_DIR")) else None
        return gemini_tools.use_of(event["tool_name"], event["tool_input"], uuid.uuid4().hex, project, plans)

    def output(self, decision: Decision) -> dict[str, Any]:
        if decision.verdict == "deny":
            return {"decision": "deny", "reason": decision.reason}
        edited = {"hookEventName": self.before, "tool_input": decision.edited}
        return {} if decision.edited is None else {"hookSpecificOutput": edited}

    def entry(self, event: Event) -> tuple[str | None, str | None]:
        """The one call with these arguments that has not ended, in the session's transcript or in a subagent's."""
        main = Path(event.get("transcript_path") or "")
        found = []
        for path in (main, *main.parent.joinpath(event["session_id"]).glob("*.jsonl")) if main.name else ():
            newest = {call.get("id"): call for call in reversed(list(_calls(path, '"toolCalls"')))}
            wanted = event["tool_name"], event["tool_input"], None
            found += [
                (str(path), id)
                for id, call in newest.items()
                if (call.get("name"), call.get("args"), call.get("result")) == wanted
            ]
        return found[0] if len(found) == 1 else (None, None)

    def ending(self, event: Event, runs: OpenRuns) -> tuple[str | None, Outcome | None]:
        name, response = event["tool_name"], event.get("tool_response") or {}
        call = self.call(name, event["tool_input"])
        id = next((run.id for run in runs if run.call == call), None)
        if name == gemini_tools.SHELL:
            return id, _of_command(response)
        if error := response.get("error"):
            text = error.get("type" if name in ("write_file", "replace") else "message")
            return id, of_error(name, str(text or ""))
        return id, Outcome("applied") if "llmContent" in response else Outcome("unknown", detail="It gave no answer.")

    def shown(self, event: Event) -> Any:
        """An MCP tool's answer may come in parts, and inside Gemini CLI's own tags."""
        content = (event.get("tool_response") or {}).get("llmContent")
        parts = content if isinstance(content, list) else [content]
        texts = (each.get("text") if isinstance(each, dict) else each for each in parts)
        return [{"type": "text", "text": _TAGS.sub("", text)} for text in texts if isinstance(text, str)]

    def in_transcript(self, run: Run) -> Outcome | None:
        """No hook follows a call that the host has refused, or that has been stopped."""
        calls = _calls(run.transcript, json.dumps(run.entry)) if run.entry else ()
        call = next((each for each in calls if each["id"] == run.entry), None)
        if call is None or call["status"] not in ("error", "cancelled"):
            return None
        if _REFUSED.match(str(call["result"][0]["functionResponse"]["response"].get("error"))):
            return Outcome("no_effect", detail="Gemini CLI refused it.")
        return Outcome("unknown", detail="It was stopped, and it is not known how far it got.")


answer = Gemini().answer
