"""A CrewAI crew whose email waits for a person. The model is scripted, so this needs no account."""

import threading
import time

from crewai import Agent, BaseLLM, Crew, Task
from crewai.tools import tool

from signoff import Gate
from signoff.integrations.crewai import SignoffCrew


@tool
def look_up(order_id: str) -> str:
    """Look an order up."""
    return "shipped"


@tool
def send_email(to: str, body: str) -> str:
    """Send an email."""
    return f"Sent to {to}"


class Scripted(BaseLLM):
    def call(self, messages, *_, **__):
        if len(messages) > 2:
            return "Final Answer: " + messages[2]["content"].rpartition("Observation: ")[2]
        return 'Action: send_email\nAction Input: {"to": "mei@example.com", "body": "It has shipped."}'


def decide():
    """A person does this, in the inbox or with `signoff approve`."""
    while not (requests := gate.inbox(by="alice")):
        time.sleep(0.05)
    gate.approve(requests[0].id, by="alice", plan_hash=requests[0].plan_hash)


model, gate = Scripted(model="scripted"), Gate()
threading.Thread(target=decide, daemon=True).start()

agent = Agent(role="Support", goal="Help customers", backstory="Careful", llm=model, tools=[look_up, send_email])
task = Task(description="{request}", expected_output="What was done", agent=agent)

signoff = SignoffCrew(gate, actor="alice", task=lambda kickoff: kickoff.inputs["ticket"], effects={"look_up": "read"})
crew = signoff.protect(Crew(agents=[agent], tasks=[task]))

result = crew.kickoff({"ticket": "ticket-1", "request": "Tell Mei where her order is."})

print(result.raw)
gate.close()
