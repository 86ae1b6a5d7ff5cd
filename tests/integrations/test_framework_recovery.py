"""Reconcilers, item-by-item batches and undos for the real frameworks' tools, embedded and served."""

import importlib

import pytest

from signoff import Applied, Client, Conflict, NoEffect, NotApplied, NotSeen, Preview, Target
from tests.marks import sqlite_only
from tests.server.served import Served
from tests.support import approve, refused

pytestmark = sqlite_only


class Mail:
    """A provider. `faults` says what to raise for a person: after sending, unless it is `NoEffect`."""

    def __init__(self):
        self.sent, self.keys, self.faults, self.recalled, self.signoff = [], [], {}, [], None

        def send(to: list[str], subject: str = "Hello") -> str:
            """Send a message."""
            fault = self.faults.pop(to[0], None)
            if not isinstance(fault, NoEffect):
                self.sent.append(to)
                self.keys.append(self.signoff.execution.idempotency_key)
            if fault:
                raise fault
            return f"message to {'+'.join(to)}"

        self.send = send

    def look_up(self, run):
        return Applied("found in the outbox") if run.idempotency_key in self.keys else NotApplied()

    def recall(self, to, subject, run):
        self.recalled.append((to, subject, run.original))
        return "recalled"


@pytest.fixture
def client(gate):
    """With the narrowest token that can make the call."""
    token = gate.tokens.create(agent="bot", tools=["send"], actors=["alice"])
    with Served(gate) as served, Client(served.url, token.secret) as client:
        yield client


@pytest.fixture
def mail():
    return Mail()


@pytest.fixture(params=["langchain", "openai_agents", "pydantic_ai", "google_adk"])
def start(request, gate, either, mail, tmp_path):
    """Runs an agent whose one call is approved. Returns the action and what the model was told."""
    kind = importlib.import_module(f"benchmarks.frameworks.in_{request.param}").Agent

    def start(to, without=(), **options):
        agent = kind(tmp_path, [mail.send], [[("send", {"to": to}, "1")]], either, actor="alice", **options)
        mail.signoff = agent.signoff
        run = agent.start()
        action = gate.actions()[-1]
        if run.paused:
            action = approve(gate, gate.narrow(action.id, by="bob", without=without) if without else action)
            run = agent.resume()
        return gate.action(action.id), *run.told

    return start


def test_a_lost_answer_is_looked_up_at_once_and_the_model_gets_the_result(start, mail):
    mail.faults["a"] = TimeoutError()
    action, told = start(["a"], reconcilers={"send": mail.look_up})
    assert (action.state, action.code, told, mail.sent) == ("succeeded", "reconciled", "found in the outbox", [["a"]])
    with refused("not_executing"):
        assert mail.signoff.execution


def test_later_checks_are_made_by_tick_and_never_send_again(start, gate, mail, clock):
    answers = [NotSeen(), OSError("down"), True, Conflict("two messages"), NotApplied("voided")]

    async def look_up(to, subject):
        assert (to, subject) == (["a"], "Hello")
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    mail.faults["a"] = TimeoutError()
    action, told = start(["a"], reconcilers={"send": look_up})
    assert (action.state, "Outcome unknown" in told, mail.signoff.tick(), len(answers)) == (
        "outcome_unknown",
        True,
        [],
        4,
    )
    for expected in ([], [], ["conflict"]):
        clock.advance(10)
        gate.tick()
        assert [each.code for each in mail.signoff.tick()] == expected
    gate.check_again(action.id, by="olga")
    assert ([each.state for each in mail.signoff.tick()], mail.sent) == (["failed"], [["a"]])


def test_a_doubt_goes_to_a_person_if_no_host_checks_it(start, gate, mail, clock):
    mail.faults["a"] = TimeoutError()
    action, _ = start(["a"], reconcilers={"send": NotSeen})
    clock.advance(400)
    gate.tick()
    assert (gate.action(action.id).state, gate.action(action.id).code) == ("needs_recovery", "no_process")


def test_the_model_is_told_what_was_dropped_from_a_batch(start, mail):
    action, told = start(["a", "b", "c"], without=["b"], batches={"send": "to"})
    assert (action.state, mail.sent, "bob dropped 1: to b" in told) == ("succeeded", [["a"], ["c"]], True)


def test_a_batch_goes_item_by_item_and_its_remainder_and_undo_cover_only_their_items(start, gate, mail):
    mail.faults["b"] = NoEffect("Mailbox full")
    action, told = start(["a", "b", "c"], batches={"send": "to"}, undo={"send": mail.recall})
    assert [item.state for item in action.items] == ["succeeded", "failed", "succeeded"]
    assert (action.state, "2 of 3" in told, mail.sent, len(set(mail.keys))) == ("partial", True, [["a"], ["c"]], 2)
    approve(gate, gate.remainder(action.id, by="olga"))
    assert mail.signoff.tick() == []
    [rest] = mail.signoff.tick({"send": mail.send})
    assert (rest.state, mail.sent) == ("succeeded", [["a"], ["c"], ["b"]])
    undo = gate.compensate(action.id, by="olga")
    assert (undo.state, mail.signoff.tick(), mail.recalled) == ("awaiting_approval", [], [])
    approve(gate, undo)
    assert ([each.state for each in mail.signoff.tick()], mail.signoff.tick()) == (["succeeded"], [])
    assert mail.recalled == [([each], "Hello", f"message to {each}") for each in "abc"]


def test_a_batch_stops_at_a_doubt_and_only_that_item_is_looked_up(start, mail):
    mail.faults["b"] = TimeoutError()
    action, _ = start(["a", "b", "c"], batches={"send": "to"}, reconcilers={"send": mail.look_up})
    assert ([item.state for item in action.items], mail.sent) == (["succeeded"] * 2 + ["not_sent"], [["a"], ["b"]])


def test_the_model_gets_every_result_of_a_batch(start, mail):
    action, told = start(["a", "b"], batches={"send": "to"}, effects={"send": "reversible"})
    assert (action.state, "message to a" in told, "message to b" in told) == ("succeeded", True, True)


@pytest.mark.parametrize("listed", ["a", "abc"])
def test_a_batch_whose_preview_lists_other_targets_than_its_entries_is_denied(start, mail, listed):
    preview = Preview("Write", targets=[Target("person", each) for each in listed])
    action, _ = start(["a", "b"], batches={"send": "to"}, previews={"send": lambda **_: preview})
    assert (action.code, mail.sent) == ("preview_failed", [])


def test_an_undo_is_previewed_by_its_host_and_has_a_reconciler_of_its_own(start, gate, mail):
    def recall(run):
        mail.keys.append(run.idempotency_key)
        raise TimeoutError

    action, _ = start(
        ["a"],
        previews={"send": lambda to, subject: Preview(subject, targets=[Target("person", to[0])])},
        undo={"send": recall},
        reconcilers={"send.undo": mail.look_up},
    )
    assert gate.compensate(action.id, by="olga").state == "planning"
    [undo] = mail.signoff.tick()
    assert approve(gate, undo).summary == "Undo: Hello"
    assert [(each.state, each.code) for each in mail.signoff.tick()] == [("succeeded", "reconciled")]
