"""A LangChain agent whose email waits for a person. The model is scripted, so this needs no account."""

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

from signoff import Gate
from signoff.integrations.langchain import SignoffMiddleware


class Scripted(GenericFakeChatModel):
    def bind_tools(self, *_, **__):
        return self


def look_up(order_id: str) -> str:
    """Look an order up."""
    return "shipped"


def send_email(to: str, body: str) -> str:
    """Send an email."""
    return f"Sent to {to}"


call = {"name": "send_email", "args": {"to": "mei@example.com", "body": "It has shipped."}, "id": "1"}
model = Scripted(messages=iter([AIMessage("", tool_calls=[call]), "I have told her."]))

gate = Gate()
signoff = SignoffMiddleware(gate, actor="alice", effects={"look_up": "read"})
agent = create_agent(model, [look_up, send_email], middleware=[signoff], checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "ticket-1"}}
result = agent.invoke({"messages": [("user", "Tell Mei where her order is.")]}, config)

for request in gate.inbox(by="alice"):  # A person does this, in the inbox or with `signoff approve`.
    gate.approve(request.id, by="alice", plan_hash=request.plan_hash)

while "__interrupt__" in result:
    signoff.wait(result)
    result = agent.invoke(signoff.resume(result), config)

print(result["messages"][-2].text)
gate.close()
