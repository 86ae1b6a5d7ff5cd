"""CrewAI's own approval that outlasts a process is a flow's `@human_feedback`, here before the step that acts."""

import io
import json
import logging
import os
import sqlite3
import tempfile
import warnings
from contextlib import closing, redirect_stdout
from typing import Any

_storage = tempfile.TemporaryDirectory()
os.environ |= {
    "CREWAI_STORAGE_DIR": _storage.name,
    "XDG_DATA_HOME": _storage.name,
    "CREWAI_TRACING_ENABLED": "false",
    **dict.fromkeys(["CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_VERSION_CHECK", "CREWAI_TESTING"], "true"),
}

warnings.filterwarnings("ignore", "Cannot set an attribute on 'crewai", ImportWarning)

import crewai  # noqa: E402
from crewai.flow import Flow, HumanFeedbackPending, human_feedback, listen, start  # noqa: E402
from crewai.flow.persistence import SQLiteFlowPersistence  # noqa: E402
from crewai.tools import BaseTool, tool  # noqa: E402

from benchmarks.frameworks import Run  # noqa: E402
from signoff.integrations.crewai import Paused, SignoffCrew  # noqa: E402


class Model(crewai.BaseLLM):
    """It makes the calls of `script` by function calling, or else as text."""

    script: list[Any] = []  # noqa: RUF012
    is_native: bool = True
    #: The messages of its last call.
    read: list[Any] = []  # noqa: RUF012

    def __init__(self, **fields):
        super().__init__(**{"model": "scripted"} | fields)

    def supports_function_calling(self):
        return self.is_native

    def call(self, messages, *_, **__):
        self.read[:] = messages
        calls = [*self.script, []][min(sum(each["role"] == "assistant" for each in messages), len(self.script))]
        if not calls:
            return "Done" if self.is_native else "Thought: That is all.\nFinal Answer: Done"
        if not self.is_native:
            return f"Thought: Go on.\nAction: {calls[0][0]}\nAction Input: {json.dumps(calls[0][1])}"
        return [{"id": id, "function": {"name": name, "arguments": json.dumps(args)}} for name, args, id in calls]

    @property
    def told(self):
        role = "tool" if self.is_native else "assistant"
        told = (each["content"].split("\nObservation: ", 1)[-1] for each in self.read if each["role"] == role)
        return [each.partition("\n\n\nYou ONLY have access")[0] for each in told]


def crew_of(model, tools, **options):
    tools = [each if isinstance(each, BaseTool) else tool(each) for each in tools]
    agent = crewai.Agent(role="Support", goal="Help", backstory="None", llm=model, tools=tools)
    task = crewai.Task(description="Go", expected_output="A word", agent=agent)
    return crewai.Crew(agents=[agent], tasks=[task], **options)


def quietly(step):
    """CrewAI prints and logs each pause."""

    def run(agent):
        logging.getLogger("crewai").setLevel(logging.CRITICAL)
        with redirect_stdout(io.StringIO()):
            return step(agent)

    return run


class Later:
    def request_feedback(self, context, flow):
        raise HumanFeedbackPending(context)


class Agent:
    """The model's calls come from a stored input, as they would from a user's request."""

    def __init__(self, folder, tools, script, gate=None, **options):
        self._input, self._store, self._tools, self._script = folder / "input.json", folder / "flow.db", tools, script
        self.signoff = gate and SignoffCrew(gate, task="ticket-1", wait=0, **options)

    def _kick_off(self, script):
        crew = crew_of(model := Model(script=script), self._tools)
        try:
            (self.signoff.protect(crew) if self.signoff else crew).kickoff()
        except Paused as paused:
            return Run(paused, model.told)
        return Run(None, model.told)

    def _flow(self):
        kick_off = self._kick_off

        class Reviewed(Flow):
            _skip_auto_memory = True  # Its store takes seconds to load.

            @start()
            @human_feedback("May this be sent?", provider=Later())
            def draft(self):
                return self.state["script"]

            @listen(draft)
            def act(self, review):
                return kick_off(self.state["script"]).told if review.feedback == "yes" else []

        return Reviewed

    def _stored(self):
        return {"persistence": SQLiteFlowPersistence(str(self._store)), "suppress_flow_events": True}

    @quietly
    def start(self):
        if not self.signoff:
            return Run(self._flow()(**self._stored()).kickoff({"id": "ticket-1", "script": self._script}), [])
        self._input.write_text(json.dumps(self._script))
        return self._kick_off(self._script)

    @quietly
    def resume(self):
        if self.signoff:
            self.when_loaded()
            return self._kick_off(json.loads(self._input.read_text()))
        if not self._stored()["persistence"].load_pending_feedback("ticket-1"):  # A resume deletes it first.
            return Run(None, [])
        flow = self._flow().from_pending("ticket-1", **self._stored())
        self.when_loaded()
        return Run(None, flow.resume("yes"))

    def when_loaded(self):
        """A race starts here."""

    def tamper(self, old, new):
        if self.signoff:
            self._input.write_text(self._input.read_text().replace(old, new))
            return
        with closing(sqlite3.connect(self._store)) as store, store:
            store.execute("UPDATE pending_feedback SET state_json = replace(state_json, ?, ?)", (old, new))
