"""One scripted agent in each framework, with the framework's own approvals or with Signoff's.

Each module has an `Agent(folder, tools, script, gate, **options)`. `script` lists the model's turns, each a list
of `(tool, arguments, call id)`. All that a run needs to resume is in the folder, so any process can do that.
"""

import os
from dataclasses import dataclass
from pathlib import Path

os.environ |= {
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}

ROOT = Path(__file__).parents[2]
#: By the name of the framework's package.
MODULES = {
    "langchain": "in_langchain",
    "openai-agents": "in_openai_agents",
    "pydantic-ai-slim": "in_pydantic_ai",
    "google-adk": "in_google_adk",
    "crewai": "in_crewai",
    "ai": "in_ai_sdk",
}
#: The frameworks whose requirements conflict with those of the others.
ENVIRONMENTS = {"crewai": ROOT / ".crewai_cache"}


@dataclass
class Run:
    #: What the framework gave back if it paused, else None.
    paused: object
    #: The tool results that the model has been given.
    told: list[str]
