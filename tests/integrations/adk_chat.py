"""A chat in Google's ADK, as those of `chats`. Its session is kept as text between messages."""

import asyncio

from google.adk.agents import LlmAgent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.apps import App, ResumabilityConfig
from google.adk.artifacts import InMemoryArtifactService
from google.adk.models import BaseLlm
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService, Session
from google.genai import types

from benchmarks.frameworks.in_google_adk import reply, text_of
from signoff.integrations.google_adk import SignoffPlugin

WHERE = {"user_id": "alice", "session_id": "chat"}


class Model(BaseLlm):
    model: str = "scripted"
    chat: object

    async def generate_content_async(self, llm_request, stream=False):
        seen = []
        for content, part in ((each, part) for each in llm_request.contents for part in each.parts):
            seen += [("user", part.text)] if part.text and content.role == "user" else []
            seen += [("call", part.function_call.id)] if part.function_call else []
            seen += [("result", given.id, text_of(given.response))] if (given := part.function_response) else []
        response = reply(self.chat.reply(seen))
        if stream:
            yield response.model_copy(update={"partial": True}, deep=True)
        yield response


class InADK:
    """`root(chat)` makes the root agent. `first` and `last` are other plugins."""

    WAYS = ("run", "resumable", "streamed")
    root, first, last = None, (), ()

    def agent(self, name="support", tools=None, **options):
        tools = [*self.tools, *self.signoff.gate_tools()] if tools is None else tools
        return LlmAgent(name=name, model=Model(chat=self), tools=tools, **options)

    async def _say(self, message):
        self.signoff, sessions = SignoffPlugin(self.gate, **self.options), InMemorySessionService()
        app = App(
            name="shop",
            root_agent=self.root(self) if self.root else self.agent(),
            plugins=[*self.first, self.signoff, *self.last],
            resumability_config=ResumabilityConfig(is_resumable=True) if self.way == "resumable" else None,
        )
        session = await sessions.create_session(app_name="shop", **WHERE)
        for event in self.kept.events if self.stored else ():
            await sessions.append_event(session, event)
        config = RunConfig(streaming_mode=StreamingMode.SSE if self.way == "streamed" else StreamingMode.NONE)
        async with Runner(app=app, session_service=sessions, artifact_service=InMemoryArtifactService()) as runner:
            run = runner.run_async(**WHERE, new_message=message or self.signoff.resume(session), run_config=config)
            try:
                self.events = [each async for each in run]
            finally:
                self.stored = (await sessions.get_session(app_name="shop", **WHERE)).model_dump_json()

    def say(self, text):
        asyncio.run(self._say(types.UserContent(text) if isinstance(text, str) else text))

    @property
    def kept(self):
        return Session.model_validate_json(self.stored)

    @property
    def asked(self):
        """The last run's requests to the user."""
        paused = (each for each in self.events if each.long_running_tool_ids and not each.partial)
        return [call for each in paused for call in each.get_function_calls() if call.name.startswith("adk_")]

    def answer(self, calls, **response):
        answers = [types.FunctionResponse(id=each.id, name=each.name, response=response) for each in calls]
        self.say(types.UserContent([types.Part(function_response=each) for each in answers]))
