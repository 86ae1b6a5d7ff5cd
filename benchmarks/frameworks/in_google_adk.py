import asyncio
import json
import logging
import sqlite3
from contextlib import closing, suppress

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.errors import StaleSessionError
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import FunctionTool
from google.genai import types

from benchmarks.frameworks import Run
from signoff.integrations.google_adk import SignoffPlugin

logging.getLogger("google_adk").addHandler(logging.NullHandler())  # It logs that a script counts no tokens.
WHERE = {"user_id": "alice", "session_id": "ticket-1"}


def text_of(response):
    [value] = response.values() if response.keys() in ({"result"}, {"error"}) else [response]
    return str(value)


def reply(calls):
    read = [(name, json.loads(args) if isinstance(args, str) else args, id) for name, args, id in calls]
    parts = [types.Part(function_call=types.FunctionCall(name=name, args=args, id=id)) for name, args, id in read]
    return LlmResponse(content=types.ModelContent(parts or "Done"))


class Model(BaseLlm):
    model: str = "scripted"
    script: list
    told: list = []  # noqa: RUF012 (Pydantic copies it)

    async def generate_content_async(self, llm_request, stream=False):
        parts = [part for each in llm_request.contents for part in each.parts]
        self.told = [text_of(part.function_response.response) for part in parts if part.function_response]
        turns = sum(any(part.function_call for part in each.parts) for each in llm_request.contents)
        yield reply([*self.script, []][turns])


class Agent:
    #: A session takes no event from a process that has not seen its last one.
    refuses_stale_state = True

    def __init__(self, folder, tools, script, gate=None, **options):
        self._path, self._model = folder / "sessions.db", Model(script=script)
        self.signoff = gate and SignoffPlugin(gate, **options)
        own = [FunctionTool(each, require_confirmation=not gate) for each in tools or ()]
        self._tools = self.signoff.gate_tools() if tools is None else own

    def _app(self):
        agent = LlmAgent(name="support", model=self._model, tools=self._tools)
        return App(name="shop", root_agent=agent, plugins=[self.signoff] if self.signoff else [])

    async def _run(self, message=None):
        sessions = SqliteSessionService(str(self._path))
        async with Runner(app=self._app(), session_service=sessions) as runner:
            if message:
                await sessions.delete_session(app_name="shop", **WHERE)
                await sessions.create_session(app_name="shop", **WHERE)
            else:
                session = await sessions.get_session(app_name="shop", **WHERE)
                message = self.signoff.resume(session) if self.signoff else _confirm_all(session)
            events = [each async for each in runner.run_async(**WHERE, new_message=message)] if message else []
        return Run(events if any(each.long_running_tool_ids for each in events) else None, self._model.told)

    def start(self):
        return asyncio.run(self._run(types.UserContent("Go")))

    def resume(self):
        with suppress(StaleSessionError):  # Another process has added to the session, and goes on with it.
            return asyncio.run(self._run())
        return Run(None, [])

    def tamper(self, old, new):
        with closing(sqlite3.connect(self._path)) as db, db:
            db.execute("UPDATE events SET event_data = replace(event_data, ?, ?)", (old, new))


def _confirm_all(session):
    asked = [call for each in session.events if each.long_running_tool_ids for call in each.get_function_calls()]
    answers = [types.FunctionResponse(id=each.id, name=each.name, response={"confirmed": True}) for each in asked]
    return types.UserContent([types.Part(function_response=each) for each in answers])
