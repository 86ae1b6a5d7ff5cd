"""Each story, judged by the shop's own records and the gate's."""

import io
from contextlib import closing
from types import SimpleNamespace

import pytest
from rich.console import Console

from signoff.demo.narration import Narrator
from signoff.demo.stories import STORIES
from signoff.demo.tools import POLICY, build


@pytest.fixture
def stage(open_gate):
    gate, screen = open_gate(policy=POLICY, clock=None), io.StringIO()

    def play(name):
        STORIES[name].play(gate, shop, Narrator(Console(file=screen, width=100)))
        return " ".join(screen.getvalue().split()), [action.state for action in gate.actions()]

    with closing(build(gate)) as shop:
        yield SimpleNamespace(gate=gate, shop=shop, play=play)


def test_a_double_clicked_refund_is_paid_once(stage):
    told, states = stage.play("refund")
    assert states == ["succeeded"]
    assert [vote.by for vote in stage.gate.actions()[0].votes] == ["bob", "sue"]
    assert [refund["amount"] for refund in stage.shop.refunds("A1042")] == ["1280.00"]
    assert "not_eligible" in told
    assert told.endswith("Refunds on A1042: 1, for 1,280.00 CNY in all.")


def test_the_fourth_rule_stays_on(stage):
    told, states = stage.play("alerts")
    assert states == ["succeeded", "rejected"]
    assert [rule for rule, state in stage.shop.alerts().items() if state == "on"] == ["payment-errors"]
    assert "key_conflict" in told


def test_a_group_that_grew_is_mailed_only_after_a_new_approval(stage):
    told, states = stage.play("group")
    assert states == ["stale", "succeeded"]
    assert stage.shop.mailed() == stage.shop.members("newsletter")
    assert "from 214 to 260" in told
    assert "Emails sent: 0," in told


def test_a_lost_reply_is_reconciled_and_not_paid_again(stage):
    told, _ = stage.play("lost-reply")
    assert [action.code for action in stage.gate.actions()] == ["reconciled", "unsettled_twin"]
    assert len(stage.shop.refunds("A1077")) == 1
    assert "outcome_unknown" in told


def test_each_price_of_a_partial_batch_is_lowered_once(stage):
    told, states = stage.play("batch")
    assert states == ["partial", "succeeded"]
    assert [product["price"] for product in stage.shop.products("tea")] == ["32.00", "44.00", "96.00", "64.00"]
    assert "purchasing has locked the price of matcha" in told


def test_only_the_order_that_the_answer_names_is_cancelled(stage):
    told, states = stage.play("question")
    assert states == ["superseded", "succeeded"]
    assert [order["delivery"] for order in stage.shop.orders("Li Wei")] == ["not shipped", "cancelled"]
    assert "(kettle): not shipped" in told


def test_a_takeover_voids_the_approval_and_briefs_the_agent(stage):
    told, states = stage.play("takeover")
    assert states == ["cancelled", "denied", "succeeded"]
    assert (stage.shop.order("A1130")["delivery"], stage.shop.order("A1130")["refunded"]) == ("not shipped", "40.00")
    assert "She is keeping the order" in told


def test_the_figures_follow_the_shop(stage):
    stage.shop.join("newsletter", 7)
    told, _ = stage.play("group")
    assert "from 221 to 267" in told
    assert told.endswith("Members: 267. Emails sent: 267, to 267 addresses.")


def test_a_shell_reads_unasked_is_undone_and_leaves_the_invoices(stage):
    told, states = stage.play("shell")
    assert [action.tier for action in stage.gate.actions()] == ["L0", "L1", "L2"]
    assert states == ["succeeded", "succeeded", "rejected"]
    assert "Drafts: 0. Invoices: 48." in told
    assert "Delete 48 files" in told
    assert told.endswith("Drafts: 12. Invoices: 48.")


def test_a_delete_is_counted_and_runs_only_on_the_rows_that_were_approved(stage):
    told, states = stage.play("sql")
    assert states == ["succeeded", "stale", "succeeded"]
    assert all(each in told for each in ("312 of 5,000 rows", "Users: 5,000.", "313 of 5,000 rows"))
    assert told.endswith("Users: 4,687.")


def test_a_release_stops_at_the_failed_step_and_its_rest_mails_once(stage):
    told, states = stage.play("release")
    assert states == ["partial", "succeeded"]
    assert "Live: release 6. Emails sent: 0." in told
    assert told.endswith("Columns: id, total. Live: release 7. Emails sent: 214.")
