"""What a card in Slack or Feishu shows of a large request."""

import pytest

from signoff import Tool
from signoff.views.cards.card import card
from tests.marks import sqlite_only


@sqlite_only
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("service", ["Slack", "Feishu"], indirect=True)
def test_an_outlier_reaches_chat_and_the_services_own_size_limit_takes_approve_away(gate, task, service):
    service.add(gate)
    gate.add(Tool("send", {"type": "object"}, lambda args: None, effects={"external"}))
    task.call("send", {"to": [f"p{n}@example.com" for n in range(9)] + ["eve@rival.example"]})
    gate.tick()
    assert "is rival.example, in only 1 of 10" in service.text(service.last())
    assert "approve" in service.buttons(service.last())
    long = task.call("send", {f"part{n}": "word " * 400 + "end" for n in range(15)})
    gate.tick()
    assert card(long).cut is None
    assert "only part" in service.text(service.last()) and "approve" not in service.buttons(service.last())


@sqlite_only
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("service", ["Slack", "Feishu"], indirect=True)
def test_a_sequence_is_one_message_with_approve_only_if_every_step_fits(gate, task, service):
    service.add(gate)
    gate.add(Tool("send", {"type": "object"}, lambda args: None, effects={"external"}))
    task.sequence([("send", {"to": f"p{n}@example.com"}) for n in range(60)])
    gate.tick()
    assert all(f"p{n}@example.com" in service.text(service.last()) for n in range(60))
    assert "approve" in service.buttons(service.last()) and "60 steps: 60 × send" in service.text(service.last())
    task.sequence([("send", {"to": f"p{n}@example.com", "body": "word " * 100 + "end"}) for n in range(100)])
    gate.tick()
    text = service.text(service.last())
    assert "100 steps, in order" in text and "only part" in text and "approve" not in service.buttons(service.last())
