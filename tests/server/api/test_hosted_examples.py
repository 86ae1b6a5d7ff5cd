"""The examples of the hosted routes work as they are published, and the document's types fit what is sent."""

import json
import re
from dataclasses import fields
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from signoff.model.findings import Findings
from signoff.model.hosting import Order
from signoff.model.outcomes import Execution
from signoff.server.api.hosted_schemas import ExecutionJson, FindingsJson
from tests.marks import sqlite_only

PAGE = Path(__file__).parents[3] / "docs/reference/hosted-http.md"


def part(answer, like):
    """Of the answer, the members that `like` has."""
    if isinstance(like, dict) and isinstance(answer, dict):
        return {name: part(answer[name], each) for name, each in like.items()}
    if isinstance(like, list) and isinstance(answer, list):
        return [part(each, other) for each, other in zip(answer, like, strict=True)]
    return answer


@sqlite_only
def test_the_examples_work_in_order(served, gate):
    document, bot = served.http().get("/openapi.json").json(), served.bearer(agent="bot")
    published = sorted(
        (name, path, example["value"], route)
        for path, methods in document["paths"].items()
        if (route := methods.get("post")) and route["tags"] == ["Hosted tools"]
        for name, example in route["requestBody"]["content"]["application/json"]["examples"].items()
    )
    printed = re.findall(r"```http\nPOST (\S+)\n(.*?)```\s+```json(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    assert len(published) > 10

    def check(value, message):
        schema = message["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": document["components"]}).validate(value)

    for (name, path, body, route), (address, text, expected) in zip(published, printed, strict=True):
        assert (path.format(task="ticket-1"), body) == (address, json.loads(text))
        check(body, route["requestBody"])
        answer = bot.post(address, content=text)
        assert answer.status_code == 200, (name, answer.text)
        check(answer.json(), route["responses"]["200"])
        assert part(answer.json(), json.loads(expected)) == json.loads(expected), name
        if (action := answer.json().get("action")) and action["state"] == "awaiting_approval":
            gate.approve(action["id"], by="bob", plan_hash=action["plan_hash"])
    assert all(action.done for action in gate.actions())


def test_the_documented_members_are_the_real_ones():
    assert FindingsJson.model_fields.keys() == {each.name for each in fields(Findings)}
    assert ExecutionJson.model_fields.keys() == Order.fields_of(Execution()).keys()


@sqlite_only
@pytest.mark.parametrize(
    ("value", "said"),
    [
        ({"summary": "Send it", "amount": None}, None),
        ({"summary": "Send it", "targets": [{"type": "mail", "id": 1, "owner": 42}]}, None),
        ({"summary": "Send it", "target": []}, "target: Extra inputs"),
        ({"summary": "Send it", "amount": 5}, "amount: Input should be"),
        ({"summary": "Send it", "targets": [{"id": 1}]}, "targets.0.type: Field required"),
        ("Send it", "the answer: Input should be"),
    ],
)
def test_a_preview_needs_only_a_summary_and_a_fault_in_it_is_named(served, value, said):
    hosting = {
        "tool": {"effects": ["external"], "previews": True},
        "reading": {"tool": None, "args": {}, "value": value},
    }
    body = {"actor": "alice", "tool": "send", "args": {}, "hosting": hosting}
    action = served.bearer(agent="bot").post("/v1/tasks/t/hosted-calls", json=body).json()["action"]
    assert action["state"] == ("denied" if said else "awaiting_approval")
    assert (said or "") in action["message"]
