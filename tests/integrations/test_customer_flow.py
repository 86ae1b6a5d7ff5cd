"""A paused run picks up what the customer has done meanwhile."""

import pytest

from tests.integrations.chats import ADK, LangChain, OpenAI, Pydantic
from tests.marks import sqlite_only
from tests.support import activate

pytestmark = [sqlite_only, pytest.mark.filterwarnings(r"ignore:\[EXPERIMENTAL\]", "ignore::DeprecationWarning")]


@pytest.mark.parametrize("kind", [LangChain, OpenAI, Pydantic, ADK])
def test_a_no_that_is_corrected_declined_and_reconsidered_runs_once_after_staff_approve(gate, kind):
    activate(gate, {"rules": [{"name": "both", "tools": ["ship"], "approvers": ["actor", "approver"]}]})
    shipped = []

    def ship(address: str) -> str:
        """Ship an order."""
        shipped.append(address)
        return "shipped"

    chat = kind(kind.WAYS[0], gate, [ship], [[("ship", {"address": "Mian St"}, "1")]], effects={"ship": "external"})
    chat.say("Ship it")
    [first] = gate.actions()
    gate.reject(first.id, by="alice")
    gate.edit(first.id, by="alice", args={"address": "Main St"})
    chat.say(None)
    [corrected] = gate.actions(state="awaiting_approval")
    gate.reject(corrected.id, by="alice")
    last = gate.reconsider(corrected.id, by="alice", plan_hash=corrected.plan_hash)
    chat.say(None)
    assert shipped == []
    gate.approve(last.id, by="bob", plan_hash=last.plan_hash)
    chat.say(None)
    assert shipped == ["Main St"] and "Main St" in chat.results["1"]
