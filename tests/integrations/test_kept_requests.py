"""A request that its actor has confirmed outlives her next message, in a loop of your own."""

import pytest

from signoff import NoEffect, Preview, Stale
from signoff.integrations.adapter import Adapter
from signoff.runtime.io import BLOCKING
from tests.marks import sqlite_only
from tests.support import activate, approve

pytestmark = sqlite_only


class Chat:
    def __init__(self, gate):
        activate(gate, {"rules": [{"name": "both", "tools": ["send"], "approvers": ["actor", "approver"]}]})
        self.gate, self.sent, self.facts = gate, [], {}
        self.signoff = Adapter(
            gate, actor="alice", task="chat", effects={"note": "reversible"}, previews={"send": self.preview}
        )

    def preview(self, to):
        if to in self.sent:
            raise Stale("It has been sent.")
        return Preview(f"Send to {to}", preconditions=self.facts.get(to, {}))

    def send(self, to: str) -> str:
        if to == "nobody":
            raise NoEffect("There is no such address.")
        self.sent.append(to)
        return f"sent to {to}"

    def note(self, to: str) -> str:
        self.sent.append("note")
        return "noted"

    def turn(self, name, *calls):
        """Each call is a recipient, or `note`."""
        ids = list(map(str, range(len(calls))))
        return [
            self.signoff.call(self.note if to == "note" else self.send, {"to": to}, turn=name, call_id=id, among=ids)
            for id, to in zip(ids, calls, strict=True)
        ]

    def keep(self, *calls):
        requests = [approve(self.gate, each.action, "alice") for each in self.turn("first", *calls)]
        assert [each.is_waiting for each in self.signoff.withdraw()] == [True] * len(calls)
        return requests

    def tick(self):
        while self.signoff.tick({"send": self.send}):
            pass


@pytest.fixture
def chat(gate, monkeypatch):
    monkeypatch.setattr("signoff.integrations.turns.GRACE", 0)
    return Chat(gate)


def test_its_old_key_does_not_send_it_for_another_call(chat, gate):
    approve(gate, *chat.keep("a"))
    assert [chat.turn("first", other)[0].refusal for other in ("b", "note")] == ["key_conflict"] * 2
    assert chat.sent == [] and chat.turn("first", "a")[0].result == "sent to a"


def test_the_model_gets_its_result_although_the_preview_no_longer_runs(chat, gate):
    approve(gate, *chat.keep("a"))
    chat.tick()
    assert chat.turn("second", "a")[0].result == "sent to a"
    assert chat.turn("third", "a")[0].action.code == "target_changed" and chat.sent == ["a"]


@pytest.mark.parametrize("repeated", ["a", "b"])
@pytest.mark.parametrize("first_runs", [True, False])
def test_two_of_one_turn_keep_their_order_when_the_model_repeats_one(chat, gate, repeated, first_runs):
    first, second = chat.keep("a", "b")
    approve(gate, second)
    again, _ = chat.turn("second", repeated, "note")
    assert [each.id for each in again.action.earlier] == ([first.id] if repeated == "b" else [])
    chat.tick()
    assert chat.sent == []
    approve(gate, first) if first_runs else gate.reject(first.id, by="bob", reason="No")
    for _ in range(2):
        chat.tick()
        chat.turn("second", repeated, "note")
    assert [to for to in chat.sent if to != "note"] == (["a", "b"] if first_runs else [])
    assert ("note" in chat.sent) == first_runs
    assert gate.action(second.id).state == ("succeeded" if first_runs else "cancelled")


@pytest.mark.parametrize("decided", ["before", "after", "against"])
def test_she_is_not_asked_again_when_the_model_repeats_the_whole_turn(chat, gate, decided):
    first, second = chat.keep("a", "b")
    approve(gate, second)
    if decided != "before":
        assert [each.action.id for each in chat.turn("second", "a", "b")] == [first.id, second.id]
    gate.reject(first.id, by="bob", reason="No") if decided == "against" else approve(gate, first)
    chat.turn("second", "a", "b")
    assert chat.sent == ([] if decided == "against" else ["a", "b"])


def test_it_is_replaced_if_the_model_puts_another_write_before_it(chat, gate):
    approve(gate, *chat.keep("a"))
    assert [each.action.confirmer for each in chat.turn("second", "b", "a")] == ["alice", "alice"]
    chat.tick()
    assert chat.sent == []


def test_a_write_asks_if_it_follows_one_that_was_kept_and_has_failed(chat, gate):
    approve(gate, *chat.keep("nobody"))
    chat.tick()
    assert [each.action.state for each in chat.turn("second", "nobody", "note")] == ["failed", "awaiting_approval"]


def test_a_sequence_that_has_begun_stops_before_its_next_step(chat, gate):
    def propose():
        steps = {"steps": [{"tool": "send", "args": {"to": to}} for to in "ab"]}
        return chat.signoff.call(chat.signoff.gate_tools()[-1], steps, turn=1, call_id="1", tools=[chat.send]).action

    request = approve(gate, propose(), "alice", "bob")
    chat.facts["b"] = {"address": "new"}
    assert propose().sequence_id == request.id
    [told] = chat.signoff.withdraw()
    assert (told.action.id, told.action.state, chat.sent) == (request.id, "partial", ["a"])


def test_a_changed_no_is_not_kept_once_she_has_taken_the_yes_back(chat, gate):
    [asked] = chat.turn("first", "a")
    gate.reject(asked.action.id, by="alice")
    request = gate.reconsider(asked.action.id, by="alice", plan_hash=asked.action.plan_hash)
    assert [each.is_waiting for each in chat.signoff.withdraw()] == [True]
    gate.revoke(request.id, by="alice")
    assert [each.action.state for each in chat.signoff.withdraw()] == ["cancelled"]


def test_only_the_one_whose_repeat_the_framework_refuses_is_withdrawn(chat, gate):
    kept = chat.keep("a", "b")
    where = {"turn": "second", "among": ["0", "1"]}
    chat.signoff._refuse(BLOCKING, "send", {"to": "b"}, {**where, "call_id": "0"})
    assert chat.signoff.call(chat.note, {"to": "b"}, call_id="1", **where).is_waiting
    assert [gate.action(each.id).code for each in kept] == [None, "refused_by_host"]
