"""A Google ADK agent whose email waits for a person. The model is scripted, so this needs no account."""

import asyncio

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.genai import types

from signoff import Gate
from signoff.integrations.google_adk import SignoffPlugin


def look_up(order_id: str) -> str:
    """Look an order up."""
    return "shipped"


def send_email(to: str, body: str) -> str:
    """Send an email."""
    return f"Sent to {to}"


email = types.Part.from_function_call(name="send_email", args={"to": "mei@example.com", "body": "It has shipped."})
replies = iter([email, "Done."])


class Scripted(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        usage = types.GenerateContentResponseUsageMetadata(prompt_token_count=0, candidates_token_count=0)
        yield LlmResponse(content=types.ModelContent(next(replies)), usage_metadata=usage)


gate = Gate()
agent = LlmAgent(name="support", model=Scripted(model="scripted"), tools=[look_up, send_email])

signoff = SignoffPlugin(gate, effects={"look_up": "read"})
app = App(name="shop", root_agent=agent, plugins=[signoff])

runner = Runner(app=app, session_service=InMemorySessionService(), auto_create_session=True)


async def run(message):
    return [event async for event in runner.run_async(user_id="alice", session_id="ticket-1", new_message=message)]


async def main():
    events = await run(types.UserContent("Tell Mei where her order is."))

    for request in gate.inbox(by="alice"):  # A person does this, in the inbox or with `signoff approve`.
        gate.approve(request.id, by="alice", plan_hash=request.plan_hash)

    while message := signoff.resume(events):
        await signoff.wait_async(events)
        events = await run(message)

    print(events[0].get_function_responses()[0].response["result"])


asyncio.run(main())
gate.close()
