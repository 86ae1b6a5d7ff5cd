"""A gate between AI agents and risky tools: exactly the approved plan runs, at most once."""

from signoff.audit.tokens import verify_token
from signoff.model.asking import Ambiguous
from signoff.model.errors import SignoffError
from signoff.model.outcomes import Applied, Conflict, Execution, NoEffect, NotApplied, NotSeen, Stale
from signoff.model.preview import Money, Preview, Target
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.lease import Lease
from signoff.sdk.task import Task
from signoff.tools.arguments import Secret
from signoff.tools.http import HttpTool
from signoff.tools.tool import Tool
from signoff.views.action import Action
from signoff.views.action_errors import ActionError, Denied, Failed, NotExecuted, OutcomeUnknown, Pending, Rejected
from signoff.views.question import Question

__all__ = [
    "Action",
    "ActionError",
    "Ambiguous",
    "Applied",
    "Client",
    "Conflict",
    "Denied",
    "Execution",
    "Failed",
    "Gate",
    "HttpTool",
    "Lease",
    "Money",
    "NoEffect",
    "NotApplied",
    "NotExecuted",
    "NotSeen",
    "OutcomeUnknown",
    "Pending",
    "Preview",
    "Question",
    "Rejected",
    "Secret",
    "SignoffError",
    "Stale",
    "Target",
    "Task",
    "Tool",
    "verify_token",
]
