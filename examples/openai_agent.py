"""An agent of the OpenAI Agents SDK whose email waits for a person. The model is scripted, so this needs no account."""

import asyncio

from agents import Agent, RunState, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

from signoff import Gate
from signoff.integrations.openai_agents import SignoffRunner


@function_tool
def look_up(order_id: str) -> str:
    """Look an order up."""
    return "shipped"


@function_tool
def send_email(to: str, body: str) -> str:
    """Send an email."""
    return f"Sent to {to}"


set_tracing_disabled(True)
call = function_call("send_email", {"to": "mei@example.com", "body": "It has shipped."}, call_id="1")
model = ScriptedModel([[call], [assistant_message("I have told her.")]])

gate = Gate()
signoff = SignoffRunner(gate, actor="alice", effects={"look_up": "read"})
agent = Agent("support", model=model, tools=signoff.tools([look_up, send_email]))


async def main():
    result = await signoff.run(agent, "Tell Mei where her order is.", task="ticket-1")

    for request in gate.inbox(by="alice"):  # A person does this, in the inbox or with `signoff approve`.
        gate.approve(request.id, by="alice", plan_hash=request.plan_hash)

    while result.interruptions:
        stored = result.to_state().to_string()  # Any process can go on from this.
        await signoff.wait_async(result)
        result = await signoff.run(agent, await RunState.from_string(agent, stored))

    print(result.new_items[-2].output)


asyncio.run(main())
gate.close()
