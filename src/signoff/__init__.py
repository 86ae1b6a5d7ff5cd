"""A gate between AI agents and risky tools: exactly the approved plan runs, at most once."""

# `typing` is not imported, because each call of `signoff hook` would wait for it.
TYPE_CHECKING = False

#: Each name is imported when it is first used, so that a program loads only the parts that it needs.
_MODULES = {
    "audit.tokens": "verify_token",
    "model.asking": "Ambiguous",
    "model.errors": "SignoffError",
    "model.outcomes": "Applied Conflict Execution NoEffect NotApplied NotSeen Stale",
    "model.preview": "Money Preview Target",
    "sdk.client": "Client",
    "sdk.gate": "Gate",
    "sdk.lease": "Lease",
    "sdk.task": "Task",
    "tools.arguments": "Secret",
    "tools.http": "HttpTool",
    "tools.tool": "Tool",
    "views.action": "Action",
    "views.action_errors": "ActionError Denied Failed NotExecuted OutcomeUnknown Pending Rejected",
    "views.question": "Question",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}

if TYPE_CHECKING:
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
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _MODULE_OF:
            raise AttributeError(f"module 'signoff' has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(f"signoff.{_MODULE_OF[name]}"), name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULE_OF})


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
