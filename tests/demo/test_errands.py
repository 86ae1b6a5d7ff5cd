"""The live agent, judged by the shop's records after people decide one way or another."""

import io
from contextlib import closing
from types import SimpleNamespace

import pytest
from rich.console import Console

from signoff import Gate
from signoff.demo.agent import Agent
from signoff.demo.errands import ERRANDS, MORE_PEOPLE
from signoff.demo.narration import Narrator
from signoff.demo.tools import POLICY, build
from signoff.testing import ManualClock
from signoff.views.cards.card import card
from signoff.views.cards.target_list import TargetList


class Stage(SimpleNamespace):
    def start(self, task_id):
        self.agent = Agent(self.gate, self.shop, self.narrator, [e for e in ERRANDS if e.task_id == task_id])
        self.task = self.gate.task(task_id)

    @property
    def newest(self):
        return self.gate.actions(task=self.task.id)[-1]

    def approve(self, *people):
        for person in people:
            self.gate.approve(self.newest.id, by=person, plan_hash=self.newest.plan_hash)
            told = self.react()
        return told

    def react(self):
        """What is narrated now, and not before."""
        self.screen.seek(0)
        self.screen.truncate()
        self.agent.step()
        return " ".join(self.screen.getvalue().split())


@pytest.fixture
def stage(tmp_path):
    screen, clock = io.StringIO(), ManualClock()
    with Gate(tmp_path / "demo.db", policy=POLICY, clock=clock) as gate, closing(build(gate)) as shop:
        for person, roles in MORE_PEOPLE.items():
            gate.people.add(person, roles=roles)
        yield Stage(gate=gate, shop=shop, screen=screen, clock=clock, narrator=Narrator(Console(file=screen)))


def test_a_large_refund_is_paid_only_after_the_second_vote(stage):
    stage.start("ticket-5102")
    assert stage.react() == ""
    assert "bob approves." in stage.approve("bob")
    assert stage.shop.refunds("A1201") == []
    assert "Refunds on A1201: 1, for 3,600.00 CNY" in stage.approve("sue")
    assert (stage.task.status, stage.agent.jobs) == ("completed", [])


def test_an_edit_is_what_gets_paid(stage):
    stage.start("ticket-5103")
    stage.gate.edit(stage.newest.id, by="bob", args={"order_id": "A1202", "amount": "50.00"})
    assert "bob edited it: Refund 50.00 CNY" in stage.react()
    assert "for 50.00 CNY in all" in stage.approve("bob")


def test_a_request_for_evidence_is_met_and_typed_text_cannot_steer_the_terminal(stage):
    stage.start("ticket-5104")
    asked = stage.gate.request_evidence(stage.newest.id, by="bob", text="Which size?\x1b[2J [red]")
    assert "Which size?⟨U+001B⟩[2J [red]" in stage.react()
    assert "size 4" in stage.gate.question(asked.id).answer


def test_an_expired_request_is_made_once_more_and_then_given_up(stage):
    stage.start("ticket-5104")
    for expected in ("asks once more", "gives the task up"):
        stage.clock.advance(3600)
        assert expected in stage.react()
    assert (stage.task.status, stage.shop.refunds("A1203")) == ("cancelled", [])


def test_a_rejected_sale_comes_back_without_the_odd_one_out(stage):
    stage.start("coffee-week")
    assert len({target.before for target in stage.newest.preview.targets}) > 100
    (line,) = card(stage.newest).plan[0].lines
    assert str(line.text).startswith("product lever-machine: ")
    assert "after" in dict(TargetList(stage.newest).orders())
    stage.gate.reject(stage.newest.id, by="bob", reason="That one is not beans.")
    assert "That one is not beans." in stage.react()
    assert card(stage.newest).plan[0].name != "stands_out"
    assert "the lever machine at 12800.00" in stage.approve("bob", "sue")


def test_a_rejected_page_comes_back_with_only_the_change_that_was_wanted(stage):
    stage.start("help-pages")
    stage.gate.reject(stage.newest.id, by="bob", reason="We still pay.")
    stage.react()
    stage.approve("bob")
    assert all(words in stage.shop.page("returns")["text"] for words in ("We pay for", "two working days"))


def test_the_answer_decides_which_order_is_cancelled(stage):
    stage.start("ticket-5110")
    (asked,) = stage.gate.questions(by="alice")
    stage.gate.answer(asked.id, by="alice", answer=asked.options[0])
    assert "alice answers: the scales" in stage.react()
    assert "(scales): cancelled, A1205 (French press): not shipped" in stage.approve("alice")


def test_an_adopted_candidate_is_followed_to_its_end(stage):
    stage.start("ticket-5115")
    stage.gate.adopt(stage.gate.questions(by="sue")[0].id, by="sue", candidate=1)
    stage.react()
    assert "for 90.00 CNY in all" in stage.approve("sue")


def test_an_unknown_outcome_waits_for_a_person_and_is_not_sent_again(stage):
    stage.start("ticket-5121")
    (case,) = stage.gate.recovery()
    assert (case.action.state, stage.react()) == ("needs_recovery", "")
    stage.gate.resolve(case.action.id, by="olga", outcome="succeeded", evidence="Phoned the courier.")
    assert "Couriers booked for A1207: 1." in stage.react()


def test_the_task_that_used_break_glass_ends_with_its_review(stage):
    stage.start("ticket-5126")
    (review,) = stage.gate.reviews(by="sue")
    assert (review.action.state, stage.react()) == ("succeeded", "")
    stage.gate.review(review.action.id, by="sue", finding="Justified")
    assert "closes the task" in stage.react()


def test_the_agent_stands_back_during_a_takeover_and_changes_course_after_it(stage):
    stage.start("ticket-5130")
    lease = stage.task.take_over(by="olga")
    assert "olga has taken over" in stage.react()
    assert stage.react() == ""
    lease.hand_back("She wants it sooner, not cancelled.")
    assert "She wants it sooner" in stage.react()
    assert "for 20.00 CNY in all. shop A1209 (travel mug): not shipped" in stage.approve("bob")


def test_a_task_that_a_person_ends_is_dropped(stage):
    stage.start("ticket-5130")
    stage.task.cancel("Handled by phone", by="olga")
    assert "the task is cancelled, and stops" in stage.react()
    assert stage.agent.jobs == []
