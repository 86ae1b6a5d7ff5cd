"""The hook of a host that does not report each call's end by itself. Codex and Gemini CLI fill in their own words."""

import json
import mmap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from signoff.integrations.coding import agent as coding_agent
from signoff.integrations.coding.agent import GRACE, Asker, Decision, Hint, ToolUse
from signoff.integrations.coding.open_runs import OpenRuns, Run, digest
from signoff.integrations.coding.reader import Project
from signoff.model.errors import SignoffError
from signoff.model.findings import Findings
from signoff.model.hosting import Declaration, Outcome
from signoff.readers.notes import Notes
from signoff.runtime import home, undo_copies
from signoff.sdk.task import Task

Event = Mapping[str, Any]

#: A command in the background counts as lost after this long.
BACKGROUND_SECONDS = 7200.0


class CodingHost(ABC):
    name: str
    #: The events before and after a call, and those on which the hook only looks for calls that have ended.
    before: str
    after: str
    #: The first of these comes with the user's prompt.
    between: tuple[str, ...]

    @abstractmethod
    def folders(self, event: Event, asker: Asker) -> tuple[Path, Path]:
        """The project's folder, and the one in which the call runs."""

    @abstractmethod
    def use(self, event: Event, project: Project) -> ToolUse: ...

    @abstractmethod
    def output(self, decision: Decision) -> dict[str, Any]: ...

    @abstractmethod
    def entry(self, event: Event) -> tuple[str | None, str | None]:
        """The transcript that has the call, and its id there."""

    @abstractmethod
    def ending(self, event: Event, runs: OpenRuns) -> tuple[str | None, Outcome | None]:
        """After a call: its run, and its outcome unless a later event will find that in the transcript."""

    @abstractmethod
    def in_transcript(self, run: Run) -> Outcome | None: ...

    def shown(self, event: Event) -> Any:
        """After a call: what the model is given."""
        return event.get("tool_response")

    def is_decided(self, event: Event, runs: OpenRuns) -> bool:
        """Whether the call is a step of one that has been let through."""
        return False

    def answer(
        self, event: Event, open_task: Callable[[str], Task], wait: float, hint: Hint, asker: Asker
    ) -> dict[str, Any]:
        """The hook's output. Before a call, whatever goes wrong or takes too long is a denial."""
        kind = event["hook_event_name"]
        if kind not in (self.before, self.after, *self.between):
            return {}

        def work() -> dict[str, Any]:
            task = open_task(f"{self.name}:{event['session_id']}")
            runs = OpenRuns(task.id)
            output = self._after(task, event, runs) if kind == self.after else {}
            self._catch_up(task, runs)
            if kind == self.between[0]:
                output = coding_agent.hear(task, event)
            if kind in self.between:
                runs.prune()
            if kind == self.before and not self.is_decided(event, runs):
                return self.output(self._before(task, event, runs, wait, hint, asker))
            return output

        return coding_agent.in_time(work, self.output if kind == self.before else None, wait + GRACE, asker)

    def _before(self, task: Task, event: Event, runs: OpenRuns, wait: float, hint: Hint, asker: Asker) -> Decision:
        asker.files.append(home.folder())
        use = self.use(event, coding_agent.project_of(task, asker, *self.folders(event, asker)))
        decision = coding_agent.decide(task, use, wait, hint, asker)
        if decision.verdict != "deny":
            args = use.args if decision.edited is None else decision.edited
            runs.add(Run(use.id, use.name, self.call(use.name, args), *self.entry(event)))
        return decision

    def call(self, tool: str, args: Mapping[str, Any]) -> str:
        return digest(tool, args)

    def _after(self, task: Task, event: Event, runs: OpenRuns) -> dict[str, Any]:
        id, outcome = self.ending(event, runs)
        if id is None:
            return {}
        is_mcp = event["tool_name"].startswith("mcp_") or bool(event.get("mcp_context"))
        told = coding_agent.with_values(outcome or Outcome("running"), self.shown(event), is_mcp=is_mcp)
        action = coding_agent.report(task, id, told)
        if action and not (outcome and outcome.status == "running"):  # It has ended, also if it is not known how.
            undo_copies.note_end(action.id)
        if outcome:
            runs.remove(id)
        return coding_agent.remark(event, action)

    def _catch_up(self, task: Task, runs: OpenRuns) -> None:
        """Record the ends that no hook follows. One that is missed here is tried again, or becomes unknown."""
        for run in runs:
            # A transcript's format is the host's own, and may change.
            with suppress(SignoffError, LookupError, TypeError, AttributeError, ValueError):
                outcome = self.in_transcript(run)
                if outcome and outcome.status != "running":
                    coding_agent.report(task, run.id, outcome)
                    runs.remove(run.id)
                elif outcome and not run.in_background:
                    coding_agent.report(task, run.id, outcome)
                    runs.add(replace(run, in_background=True))


def declared(args: Mapping[str, Any], place: Path | str, *, only_notes: bool, **more: Any) -> Declaration:
    """A host gives no schema. The names that were given stand in for one, where they speak of money or roles."""
    schema = {"type": "object", "properties": {key: {} for key in sorted(args)}, "additionalProperties": True}
    return Declaration(schema, effects=["read"] * only_notes, place=str(place), inferred=True, **more)


def not_understood(project: Project, title: str, part: str, why: str, names: object = None) -> Findings:
    """It asks. It is denied if one of `names` is a file of the gate's."""
    notes = Notes(project.workspace)
    notes.unknown(part, why)
    notes.forbidden = project.trespass(names)
    return notes.findings(title)


def entries(transcript: str | Path | None, mark: str) -> Iterator[Any]:
    """The lines of a transcript that hold `mark`, the last first."""
    with (
        suppress(OSError, ValueError),  # It may be missing or empty.
        Path(transcript or "").open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        start = len(data)
        while (at := data.rfind(mark.encode(), 0, start)) >= 0:
            start, end = data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at)
            with suppress(ValueError):  # The last line may be half written.
                yield json.loads(data[start : end if end >= 0 else len(data)])
