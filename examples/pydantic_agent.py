"""A Pydantic AI agent whose email waits for a person. The model is scripted, so this needs no account."""

import asyncio

from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from signoff import Gate
from signoff.integrations.pydantic_ai import SignoffCapability


def look_up(order_id: str) -> str:
    """Look an order up."""
    return "shipped"


def send_email(to: str, body: str) -> str:
    """Send an email."""
    return f"Sent to {to}"


replies = iter([ToolCallPart("send_email", {"to": "mei@example.com", "body": "It has shipped."}), TextPart("Done.")])
model = FunctionModel(lambda *_: ModelResponse([next(replies)]))

gate = Gate()
signoff = SignoffCapability(gate, actor="alice", effects={"look_up": "read"})
agent = Agent(model, tools=[look_up, send_email], output_type=[str, DeferredToolRequests], capabilities=[signoff])


async def main():
    result = await agent.run("Tell Mei where her order is.", conversation_id="ticket-1")

    for request in gate.inbox(by="alice"):  # A person does this, in the inbox or with `signoff approve`.
        gate.approve(request.id, by="alice", plan_hash=request.plan_hash)

    while isinstance(paused := result.output, DeferredToolRequests):
        await signoff.wait_async(paused)
        result = await agent.run(message_history=result.all_messages(), deferred_tool_results=signoff.resume(paused))

    print(result.all_messages()[-2].parts[0].content)


asyncio.run(main())
gate.close()
