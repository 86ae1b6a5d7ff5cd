"""Ask Claude to do something, with its tools behind the gate: `python claude_agent.py "Tidy this folder"`.

It needs a Claude account. While it waits, decide in another terminal: `signoff inbox --by alice`.
"""

import asyncio
import sys

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ResultMessage

from signoff import Gate
from signoff.integrations.claude import hooks


def options_for(gate, wait="5m"):
    return ClaudeAgentOptions(hooks=hooks(gate, actor="alice", wait=wait))


async def ask(prompt, options):
    async with ClaudeSDKClient(options) as agent:
        await agent.query(prompt)
        async for message in agent.receive_response():
            if isinstance(message, ResultMessage):
                print(message.result)


if __name__ == "__main__":
    with Gate() as gate:
        asyncio.run(ask(" ".join(sys.argv[1:]) or sys.exit(__doc__), options_for(gate)))
