"""Store work that is still open, one task for each kind: python -m tests.formats.open_work FOLDER.

The tests make the same calls again, on today's code, as agents do after an upgrade.
"""

import sys
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from signoff.integrations import claude
from signoff.model.calls import Call
from signoff.model.hosting import Declaration, Hosting, Outcome
from signoff.runtime.io import BLOCKING, run
from tests.bank import lost
from tests.formats.make import stored
from tests.support import EMAIL, REFUND, Shop, approve

PEOPLE = {"bob": "approver", "sue": "supervisor", "sam": "supervisor", "dee": "dpo", "olga": "operator"}
POLICY = {
    "tools": {
        "read_page": {"effects": "read"},
        "update_page": {"effects": "irreversible", "summary": "Update {id}", "targets": "id", "errors": "unknown"},
        "write_page": {"effects": "irreversible", "precondition": {"tool": "read_page", "args": {"id": "{id}"}}},
        "pay": {"amount": "cents", "decimals": 2, "currency": "USD", "secrets": "pin"},
    },
    "never": [{"name": "no-rivals", "tools": ["email"], "when": 'args.to.endsWith("@rival.example")'}],
    "limits": [{"name": "burst", "tools": ["email"], "per": "task", "calls": 5, "window": "24s"}],
    "retention": {"L1": "30d"},
    "tiers": {"L2": {"approvers": ["dpo"]}},
}
_PAGE = {"id": {"type": "integer"}, "title": {"type": "string"}, "body": {"default": None}, "zoom": {"type": "number"}}
#: For each hosted tool: its properties, and a call.
HOSTED = {
    "update_page": (_PAGE, {"title": "Final", "id": 1, "zoom": 1.0}),
    "write_page": (_PAGE, {"id": 2, "body": "Text"}),
    "undescribed": (_PAGE, {"id": 3}),
    "pay": ({"cents": {"type": "integer"}, "pin": {"type": "string"}}, {"cents": 1250, "pin": "4-8-15-16"}),
    "log_in": ({"user": {"type": "string"}, "password": {"type": "string"}}, {"user": "li", "password": "23-42-108"}),
}
CLAUDE = {
    "Bash": {"command": "make deploy", "description": "Deploy it"},
    "Write": {"file_path": "/no/such/folder/notes.txt", "content": "Hello"},
    "WebFetch": {"url": "https://example.com", "prompt": "Sum it up"},
}


def hosted(gate, task, tool, *, key=None, name=None, **changed):
    """One turn of a host that declares its tools as the MCP proxy does. `name` is the run's."""
    properties, args = HOSTED[tool]
    declared = Declaration({"type": "object", "properties": properties}, looks=True, place="wiki")
    call = Call(gate.task(task, "alice")._ref, tool, args | changed, key)
    hosting = Hosting(declared, name or uuid4().hex, "nonce")
    while (turn := run(gate._backend.hosted_call(BLOCKING, call, hosting))).read:
        hosting = replace(hosting, reading=replace(turn.read, value="The page as it is"))
    return turn


def report(gate, task, name, status):
    return run(gate._backend.report(BLOCKING, gate.task(task, "alice")._ref, name, Outcome(status)))


def hook(gate, session, tool, kind="PreToolUse", *, use=None, changed=(), **more):
    """The hook's decision, if it gives one."""
    event = {"hook_event_name": kind, "session_id": session, "cwd": "/no/such/folder", "tool_name": tool}
    event |= {"tool_input": CLAUDE[tool] | dict(changed), "tool_use_id": use or uuid4().hex, **more}
    answer = claude.answer(event, lambda id: gate.task(id, "alice", agent="claude"), wait=0)
    return answer.get("hookSpecificOutput", {}).get("permissionDecision")


def only(gate, task):
    (action,) = gate.actions(task=task)
    return action


def _own(gate):
    shop = Shop(gate)
    gate.task("waits", "alice").call("email", EMAIL)
    gate.task("asks", "alice").ask("Which day?", options=["Monday", "Tuesday"])
    approve(gate, gate.task("uncollected", "alice").call("email", EMAIL | {"body": "Bye"}), "dee")
    approve(gate, gate.task("half-voted", "alice").call("refund", REFUND), "sue", "sam")
    shop.fail_after.append(lost())
    approve(gate, gate.task("in-doubt", "alice").call("refund", REFUND | {"order_id": "A2"})).wait(0)


def _hosted(gate):
    for tool in HOSTED:
        hosted(gate, tool, tool)
    gate.edit(hosted(gate, "edited", "update_page", id=7).action.id, by="dee", args={"id": 7, "title": "Draft"})
    approve(gate, hosted(gate, "keyed", "update_page", key="k", id=8).action, "dee")
    approve(gate, hosted(gate, "silent", "update_page", id=9).action, "dee")
    hosted(gate, "silent", "update_page", name="run-9", id=9)


def _claude(gate):
    for tool in CLAUDE:
        hook(gate, tool, tool)
    for session in ("running", "interrupted"):
        hook(gate, session, "Bash", changed={"command": session})
        approve(gate, only(gate, f"claude:{session}"), "dee")
        hook(gate, session, "Bash", use=session, changed={"command": session})
    hook(gate, "interrupted", "Bash", "PostToolUseFailure", use="interrupted", is_interrupt=True)


def fill(gate, clock):
    """The requests at L3 end up escalated, and those at L2 not yet."""
    for person, role in PEOPLE.items():
        gate.people.add(person, role)
    for part in (_own, _hosted, _claude):
        part(gate)
    clock.advance("11m")
    gate.tick()


if __name__ == "__main__":
    with stored(Path(sys.argv[1], "open_work.sql"), policy=POLICY) as opened:
        fill(*opened)
