"""How a call in Claude Code ended, from a hook's event or from the session's transcript.

What a tool printed may hold anything that it read. So every outcome here is in our own words, and has no result.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from signoff.model.hosting import Outcome

Event = Mapping[str, Any]

SHELLS = frozenset({"Bash", "PowerShell"})
#: Seconds. Claude Code stops a background command at its `timeout`, which is at most two hours unless that is raised.
_BACKGROUND_DEFAULT, _BACKGROUND_MOST, _MARGIN = 1800.0, 7200.0, 300.0
#: The status of `timeout`, and those with which a shell says that a signal ended the command.
_CUT_SHORT = frozenset({124, *range(129, 160)})
#: Claude Code passes on a tool's own error and a broken connection alike, as text.
_NO_ANSWER = re.compile(
    r"time(d|s)?[ _-]?out|deadline|connect|socket|network|transport|fetch failed|\bE(PIPE|CONN|HOST|NET)|broken pipe"
    r"|\b(closed|EOF|lost|dropped|killed|terminated|crashed|gateway|unavailable)\b|abort|cancel|interrupt"
    r"|^MCP (server|error -32(00|603|700))|\bHTTP\b|\bSSE\b|POSTing|session (has )?expired|no response"
    r"|malformed|unexpected (token|end|content)|(parse|invalid) (error|JSON|result)|JSON Parse|output schema",
    re.IGNORECASE,
)
_MOVED = re.compile(r'MCP tool "[^"]*" is still running[^"]*? moved to the background as task (\w+)')
_NOTICE = re.compile(
    r"<task-notification>\n<task-id>(?P<task>[^<]*)</task-id>\n(?:<tool-use-id>(?P<use>[^<]+)</tool-use-id>\n)?"
    r"(?:<(?!summary|status)[\w-]+>[^<]*</[\w-]+>\n)*<status>(?P<status>\w+)</status>\n"
    r"(?:<summary>(?P<summary>.*?)</summary>)?",
    re.DOTALL,
)
REFUSED = Outcome("no_effect", detail="Claude Code's own permission check refused it.")
_STOPPED = Outcome("unknown", detail="It was stopped before it had finished.")
_TASK_IDS = ("backgroundTaskId", "taskId", "agentId")
#: Only lines with one of these are parsed.
_MARKS = (b"<task-notification>", b'"toolDenialKind"', b'askId"', b'"task_id"', b'"isAsync"', b"to the background")


def of_call(event: Event, *, failed: bool) -> Outcome:
    """From the hook after a call. One that has moved to the background is still `running`."""
    name, args, response = event.get("tool_name", ""), event.get("tool_input") or {}, event.get("tool_response")
    if failed:
        return _STOPPED if event.get("is_interrupt") else of_error(name, str(event.get("error", "")))
    if name.startswith("mcp__"):  # Its fields are the server's own, and mean nothing to the host.
        return Outcome("running", silent_for=_BACKGROUND_MOST) if _moved(response) else Outcome("applied")
    said = response if isinstance(response, dict) else {}
    asked = args.get("run_in_background") and said.get("status") != "completed"
    started = said.get("backgroundTaskId") or said.get("isAsync") or (name == "Monitor" and said.get("taskId"))
    if asked or started or str(said.get("status")).endswith(("_launched", "_spawned")):
        limit = args.get("timeout", _BACKGROUND_DEFAULT * 1000) if asked and name in SHELLS else None
        within = limit / 1000 if isinstance(limit, int | float) and 0 < limit < 1e10 else _BACKGROUND_MOST
        return Outcome("running", silent_for=within + _MARGIN)
    return _STOPPED if said.get("interrupted") else Outcome("applied")


def _moved(response: Any) -> str | None:
    """The task's id, if this is what the host answers in place of a slow MCP tool."""
    first = response[0] if isinstance(response, list) and response else response
    moved = _MOVED.match(str(first.get("text", "") if isinstance(first, dict) else first))
    return moved[1] if moved else None


def of_error(name: str, error: str) -> Outcome:
    if name in SHELLS:
        code = re.match(r"Exit code (\d{1,10})\b", error)
        if code and not re.search(r"^(Command timed out|\[Request interrupted)", error, re.MULTILINE):
            return of_exit(int(code[1]))
    elif error.strip() and not _NO_ANSWER.search(error):
        return Outcome("error", detail="The tool reported an error. Its text is in the host's transcript.")
    return Outcome("unknown", detail="It gave no proper answer, as after a timeout or a lost connection.")


def of_exit(code: int) -> Outcome:
    if code in _CUT_SHORT:
        return Outcome("unknown", detail=f"Exit code {code}: a signal or a timeout ended it.")
    return Outcome("error", detail=f"Exit code {code}.")


def is_notice(event: Event) -> bool:
    """Whether the event's prompt is the host telling the model that a background task has ended."""
    return bool(_NOTICE.match(str(event.get("prompt"))))


def _of_notice(notice: re.Match[str]) -> Outcome:
    if notice["status"] == "completed":
        return Outcome("applied")
    if notice["status"] != "failed":
        return _STOPPED
    if code := re.search(r"\bexit (?:code )?(\d{1,10})\)?$", notice["summary"] or ""):
        return of_exit(int(code[1]))
    return Outcome("unknown", detail="It failed in the background, and it is not known how far it got.")


def unreported(event: Event) -> dict[str, Outcome]:
    """The ends that no hook follows, of background tasks and of calls that the host refused. By use, oldest first."""
    ends: dict[str, Outcome] = {}
    uses: dict[str, str] = {}
    for entry in chain(_entries(event), [{"operation": "enqueue", "content": event.get("prompt")}]):
        with suppress(LookupError, TypeError, AttributeError):  # The format is Claude Code's own, and may change.
            if entry.get("operation") == "enqueue":
                if (notice := _NOTICE.match(entry["content"])) and notice["status"] not in ("running", "pending"):
                    ends.setdefault(notice["use"] or uses[notice["task"]], _of_notice(notice))
                continue
            block = entry["message"]["content"][0]
            use, said = block["tool_use_id"], entry.get("toolUseResult", {})
            if "toolDenialKind" in entry:
                if entry["permissionDecision"]["decision"] == "reject":
                    ends[use] = REFUSED
            elif task := _moved(block["content"]) or next(filter(None, map(said.get, _TASK_IDS)), None):
                uses.setdefault(task, use)
            elif said["message"].startswith("Successfully stopped"):
                ends.setdefault(uses[said["task_id"]], _STOPPED)
    return ends


def first_folder(event: Event) -> str | None:
    """The folder in which the session began."""
    with suppress(OSError, ValueError, LookupError, TypeError), Path(event["transcript_path"]).open("rb") as file:
        folders = (json.loads(line).get("cwd") for line in islice(file, 100) if b'"cwd"' in line)
        return next(filter(None, folders), None)
    return None


def transcripts(event: Event) -> list[Path]:
    """The session's, and then the subagent's, if the event is from one."""
    if not event.get("transcript_path"):
        return []
    main, agent = Path(event["transcript_path"]), event.get("agent_id")
    return [main, main.with_suffix("") / "subagents" / f"agent-{agent}.jsonl"] if agent else [main]


def _entries(event: Event) -> Iterator[dict[str, Any]]:
    for path in transcripts(event):
        with suppress(OSError), path.open("rb") as file:
            for line in file:
                if any(mark in line for mark in _MARKS):
                    with suppress(ValueError):  # The last line may be half written.
                        yield json.loads(line)
