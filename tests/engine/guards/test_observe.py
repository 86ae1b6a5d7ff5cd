"""Observe mode records who would have been asked, and lets the call through."""

import json

import pytest

from signoff.engine.queries import doctor, measures
from signoff.insight import report
from tests.audit.exports import check, exported
from tests.support import EMAIL, REFUND, activate, chain, refused

NEVER = {"name": "not-a2", "tools": ["refund"], "when": "args.order_id == 'A2'"}


@pytest.fixture(autouse=True)
def _observing(gate, open_gate):
    activate(open_gate(), {"observe": ["refund"], "never": [NEVER]})


def test_an_observed_call_runs_at_once_and_is_plain_everywhere(gate, task, shop):
    action = task.call("refund", REFUND, key="k")
    assert (action.state, action.tier, action.votes, len(shop.effects)) == ("succeeded", "L3", (), 1)
    assert "observe" in action.waiver
    [seen] = [event for event in chain(gate) if event.kind == "observed"]
    assert len(json.loads(seen.payload)["would_ask"]) == 2
    assert check(gate, exported(gate)).executions == 1
    assert any("Only observed" in finding.text for finding in doctor.examine(gate._core))
    data = report.data(measures.measure(gate._core, "default", 60))
    assert (data["overall"]["interruptions"], [each["code"] for each in data["findings"]]) == (0, ["observed"])
    assert task.call("refund", REFUND, key="k").id == action.id


def test_never_still_holds_and_other_tools_are_still_asked(task, shop):
    assert task.call("refund", REFUND | {"order_id": "A2"}).code == "never"
    assert task.call("email", EMAIL).state == "awaiting_approval"
    assert shop.effects == []


def test_observing_everything_is_refused(open_gate):
    with refused("invalid_policy", "too wide"):
        activate(open_gate(), {"observe": ["*"]})
