"""The customer's own card: enough to consent, in their language, and nothing that is for staff."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from signoff import Money, Preview, Target
from signoff.engine.maintenance.erase import erase_task
from signoff.readers import Sql
from tests.customers import leaks, open_shop
from tests.marks import sqlite_only
from tests.support import approve, refused

pytestmark = sqlite_only

SMALL, LARGE = {"order": "A1"}, {"order": "A1", "amount": "1800.00"}
ERASED = "Its details have been erased."


@pytest.fixture
def orders(gate):
    return open_shop(gate)


@pytest.fixture
def alice(gate, orders):
    yield (customer := gate.customer("alice"))
    assert not leaks([customer.card(each.id, full=True) for each in customer.cards()])


def lines(card, name):
    return [line.text for row in card.details if row.name == name for line in row.lines]


def test_it_says_what_happens_for_how_much_and_whether_it_can_be_undone(gate, task, alice):
    action = task.call("pay", SMALL, note="for-staff-only")
    card = alice.card(action.id)
    assert (card.title, card.status, card.plan_hash) == ("Refund order A1", "needs_confirmation", action.plan_hash)
    assert (card.amount.value, card.amount.currency, card.amount.text) == ("12.50", "EUR", "€12.50")
    assert (card.undo.possible, card.undo.text) == (False, "It cannot be undone.")
    assert lines(card, "targets") == ["order A1", "state: paid by alice → refunded"]
    assert (card.deadline.at, card.deadline.seconds_left) == (action.expires_at, 1800)
    assert card.deadline.text.startswith("30 min left (until ")
    assert {"confirm", "decline"} <= set(card.can)
    approve(gate, action, "alice")
    assert alice.card(action.id).status == "approved"
    action.wait(0)
    card = alice.card(action.id)
    assert (card.status, card.open, card.can, card.deadline) == ("done", False, (), None)


def test_after_her_yes_it_waits_for_staff_whose_no_gives_no_reason(gate, task, alice):
    action = task.call("pay", LARGE)
    assert alice.card(action.id).status_text == "Waiting for your confirmation. Our staff will then review it."
    approve(gate, action, "alice")
    card = alice.card(action.id)
    assert (card.status, card.status_text) == ("waiting_for_staff", "You have confirmed it. Waiting for our staff.")
    assert "confirm" not in card.can
    gate.reject(action.id, by="sue", reason="for-staff-only")
    card = alice.card(action.id)
    assert (card.status, card.can) == ("refused", ())


def test_with_no_preview_it_shows_the_arguments_without_secrets(task, alice):
    card = alice.card(task.call("close", {"account": "main\u202e"}).id)
    assert (card.status, card.status_text) == ("waiting_for_staff", "Waiting for our staff.")
    assert (card.title, lines(card, "arguments")[0]) == ("Close", "account: main⟨U+202E⟩")
    assert (card.undo.possible, len(card.warnings)) == (None, 1)


def test_a_long_value_is_cut_and_says_so(task, alice):
    id = task.call("close", {"account": "x" * 9000}).id
    assert (alice.card(id).cut, alice.card(id, full=True).cut) == (True, False)
    assert "x" * 9000 in lines(alice.card(id, full=True), "arguments")


def test_what_belongs_to_someone_else_is_not_shown(task, alice):
    card = alice.card(task.call("pay", {"order": "C1"}).id)
    assert (card.status, card.amount, card.details, card.args) == ("waiting_for_staff", None, (), None)
    assert "C1" not in repr(card)
    asked = alice.card(task.call("pay", {"order": "C1", "amount": "500"}).id)
    assert (asked.title, asked.amount.value, lines(asked, "targets")) == ("Pay", "500", ["order #1"])
    assert "order: C1" in lines(asked, "arguments") and "carl" not in repr(asked)


@pytest.mark.parametrize(
    ("language", "zone", "amount", "status", "created"),
    [
        (None, None, "€1,800.00", "Waiting for your", "Jan 2, 2030, 3:04\u202fPM UTC"),
        ("en-GB", "Europe/London", "€1,800.00", "Waiting for your", "2 Jan 2030, 15:04"),
        ("de-DE", "Europe/Berlin", "1.800,00\xa0€", "Waiting for your", "02.01.2030, 16:04"),
        ("ZH_cn.UTF-8", "Asia/Shanghai", "€1,800.00", "等待", "2030年1月2日 23:04"),
        ("fr;q=0.9, zh-TW;q=0.8, en;q=0.1", "UTC", "€1,800.00", "等待", "2030年1月2日 下午3:04"),
        ("en-XX,../../x,*,;;;,root", "UTC", "€1,800.00", "Waiting for your", "Jan 2, 2030, 3:04\u202fPM"),
    ],
)
def test_it_is_in_her_language_and_locale(gate, task, clock, orders, language, zone, amount, status, created):
    clock.advance(datetime(2030, 1, 2, 15, 4, tzinfo=UTC).timestamp() - clock.now())
    card = gate.customer("alice", language=language, zone=zone).card(task.call("pay", LARGE).id)
    assert (card.amount.text, card.status_text[: len(status)], card.created_text) == (amount, status, created)


@pytest.mark.parametrize(
    ("amount", "currency", "text"),
    [
        ("0.001", "usd", "$0.001"),
        ("99.5", "JPY", "¥99.5"),
        ("7", "CNY", "CN¥7.00"),
        ("1234.5", "credits", "1,234.5 CREDITS"),
        ("1234567890123456789012345678901.23", "USD", "$1,234,567,890,123,456,789,012,345,678,901.23"),
    ],
)
def test_an_amount_is_never_rounded(gate, task, amount, currency, text):
    charge = gate.tool(lambda: "", name="charge", effects="external")
    charge.preview(lambda: Preview("Pay", amount=Money(amount, currency)))
    assert gate.customer("alice").card(task.call("charge", {}).id).amount.text == text


def test_a_wrong_zone_is_refused(gate):
    with refused("invalid_date"):
        gate.customer("alice", zone="Mars/Olympus").cards()


def test_an_edit_by_staff_gives_a_new_card_that_says_so(gate, task, alice):
    old = approve(gate, task.call("pay", LARGE), "alice")
    new = gate.edit(old.id, by="sue", args={**LARGE, "amount": "900"})
    assert (alice.card(old.id).status, alice.card(old.id).next_id) == ("replaced", new.id)
    card = alice.card(new.id)
    assert (card.status, card.previous_id, card.amount.value) == ("needs_confirmation", old.id, "900")
    assert card.warnings == ("Our staff have changed this request. Please read it again.",)
    assert alice.card(gate.edit(new.id, by="alice", args=LARGE).id).warnings == ()


def test_each_way_to_end_has_its_status(gate, task, clock, alice, orders):
    stale = approve(gate, task.call("pay", SMALL), "alice")
    orders["A1"][1] += 1
    lost = approve(gate, task.call("pay", {"order": "lost"}), "alice")
    late = task.call("pay", {"order": "A2"})
    stale.wait(0), lost.wait(0), clock.advance(1801)
    taken = task.call("close", {"account": "main"})
    before = [alice.card(each.id) for each in (stale, lost, late)]
    assert [(card.status, card.can) for card in before] == [("out_of_date", ()), ("checking", ()), ("expired", ())]
    task.take_over(by="olga")
    assert alice.card(taken.id).status_text == "Our staff have taken over. This was not done."
    gate.resolve(lost.id, by="olga", outcome="abandoned", evidence="for-staff-only")
    assert alice.card(lost.id).status == "unknown"


def test_a_repeat_is_pointed_out(gate, task, alice):
    approve(gate, task.call("pay", SMALL, key="1"), "alice").wait(0)
    assert "may have been done already" in alice.card(task.call("pay", SMALL, key="2").id).warnings[0]


def test_a_batch_says_what_was_dropped_and_which_items_were_done(gate, task, alice):
    first = task.call("unsubscribe", {"lists": ["news", "offers", "broken"]})
    rest = gate.narrow(first.id, by="bob", without=["offers"], reason="for-staff-only")
    card = alice.card(rest.id)
    assert (len(card.warnings), lines(card, "count")[0]) == (2, "exactly 2 targets")
    assert "offers" not in repr(card.details)
    approve(gate, rest, "alice").wait(0)
    card = alice.card(rest.id)
    assert card.status == "partly_done"
    assert lines(card, "items") == ["1 of 2: failed", "broken", "1 of 2: done", "news"]


def test_a_sequence_is_one_card_and_a_step_that_comes_back_has_its_own(gate, task, alice, orders):
    job = task.sequence([("search", {"words": "x"}), ("pay", SMALL), ("pay", {"order": "A2"})])
    [card] = alice.cards()
    assert (card.kind, card.title, card.amount.text) == ("sequence", "3 steps, in order", "€25.00")
    assert [step.title for step in card.steps[1:]] == ["Refund order A1", "Refund order A2"]
    assert (card.undo.possible, card.steps[1].status) == (False, "needs_confirmation")
    approve(gate, job, "alice")
    orders["A2"][1] += 1
    job.wait(0)
    step, whole = alice.cards()
    assert (step.status, step.part_of, step.previous_id) == ("needs_confirmation", job.id, None)
    assert (whole.status_text, whole.steps[1].status) == ("Step 3 of 3 needs your confirmation.", "done")


def test_amounts_in_two_currencies_are_not_added(task, alice):
    card = alice.card(task.sequence([("pay", SMALL), ("pay", {"order": "A2", "currency": "USD"})]).id)
    assert (card.amount, lines(card, "amount")) == (None, ["12.50 EUR", "12.50 USD"])


def test_a_question_is_hers_to_answer_and_an_escalation_is_not_hers_to_read(gate, task, alice):
    asked = task.ask("Which day?", options=["Monday", "Tuesday"])
    raised = task.escalate("for-staff-only", to="supervisor", evidence={"x": "for-staff-only"})
    escalation, question = alice.cards(open=True)
    assert (question.title, question.options, question.can) == ("Which day?", ("Monday", "Tuesday"), ("answer",))
    assert (escalation.kind, escalation.status, escalation.can) == ("escalation", "waiting_for_staff", ())
    gate.answer(asked.id, by="alice", answer="Monday")
    gate.answer(raised.id, by="sue", answer="for-staff-only")
    assert [(card.status, card.answer) for card in alice.cards()] == [("answered", None), ("answered", "Monday")]


def test_an_erased_card_keeps_only_its_status(gate, task, alice):
    done = approve(gate, task.sequence([("pay", SMALL), ("pay", {"order": "A2"})]), "alice").wait(0)
    gate.answer(task.ask("Where do you live?").id, by="alice", answer="Elm Street")
    task.close()
    cursor = alice.updates().cursor
    erase_task(gate._core, "default", task.id, "She asked", None)
    cards = alice.updates(cursor).cards
    assert [(card.title, card.status) for card in cards] == [(ERASED, "done"), (ERASED, "answered")]
    assert (cards[0].id, cards[0].amount, cards[0].steps, cards[1].answer) == (done.id, None, (), None)


def test_only_her_own_requests_have_cards(gate, task, alice):
    own = task.call("pay", SMALL)
    others = [
        task.call("search", {"words": "x"}),
        gate.task("2", "carl").call("pay", {"order": "C1"}),
        gate.task("3", "carl").ask("Which?"),
        gate.task("4", "alice", tenant="other").call("pay", SMALL),
        gate.task("5", "\u0430lice").call("close", {"account": "main"}),
    ]
    for spelling in ("alice", "ALICE ", "\uff41lice"):
        assert [card.id for card in gate.customer(spelling).cards()] == [own.id]
    for id in [*(each.id for each in others), "act_0", "qst_0"]:
        with refused("not_found", f"^There is no card '{id}'"):
            alice.card(id)


def test_she_can_withdraw_decline_reconsider_and_correct(gate, task, clock, alice):
    first = approve(gate, task.call("pay", LARGE), "alice")
    assert alice.card(first.id).can == ("decline", "withdraw", "correct")
    gate.revoke(first.id, by="alice")
    assert alice.card(first.id).can == ("confirm", "decline", "correct")
    gate.reject(first.id, by="alice")
    card = alice.card(first.id)
    assert (card.status, card.can) == ("declined", ("reconsider", "correct"))
    gate.lift_rejection(first.id, by="alice")
    cursor = alice.updates().cursor
    second = gate.reconsider(first.id, by="alice", plan_hash=card.plan_hash)
    old, new = alice.updates(cursor).cards
    assert (old.status, old.next_id, old.can, new.status) == ("replaced", second.id, (), "waiting_for_staff")
    third = gate.edit(second.id, by="alice", args=new.args | {"amount": "5"})
    card = alice.card(third.id)
    assert (card.status, card.warnings) == ("needs_confirmation", ())
    wrong = gate.edit(third.id, by="alice", args={"order": "none"})
    card = alice.card(wrong.id)
    assert (card.status, card.previous_id) == ("refused", third.id)


def test_an_undo_shows_on_the_card_until_its_time_is_up(gate, task, clock):
    book = gate.tool(lambda seat: "booked", name="book", effects="external")
    book.preview(lambda seat: Preview("Book a seat", targets=[Target("seat", seat)], undo_within="1h"))
    book.compensate(lambda seat: "freed")
    alice = gate.customer("alice")
    kept, undone = (approve(gate, task.call("book", {"seat": seat}), "alice").wait(0) for seat in "12")
    assert ((undo := alice.card(kept.id).undo).possible, undo.until) == (True, kept.undo_until)
    cursor = alice.updates().cursor
    approve(gate, gate.compensate(undone.id, by="olga")).wait(0)
    assert [(card.id, card.status) for card in alice.updates(cursor).cards] == [(undone.id, "undone")]
    clock.advance(3600)
    assert alice.card(kept.id).undo.text == "It can no longer be undone."


def test_the_rows_that_a_reader_found_are_counted_and_not_shown(gate, task, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.executescript(
            "create table users (id integer primary key, name); insert into users values (1, 'carl'), (2, '')"
        )
    gate.tool(lambda query: "carl", name="run_sql", reader=Sql("query", database=f"sqlite:///{tmp_path}/shop.db"))
    action = task.call("run_sql", {"query": "update users set name = 'x' where id < 3"})
    card = gate.customer("alice").card(action.id, full=True)
    assert ("carl" in repr(action.preview), "carl" in repr(card)) == (True, False)
    assert (lines(card, "count")[0], len(lines(card, "arguments"))) == ("exactly 2 targets", 1)


def test_what_a_preview_read_for_staff_alone_is_not_shown(gate, task):
    hold = gate.tool(lambda account: "", name="hold", effects="privilege")
    hold.preview(
        lambda account: Preview("Hold it", targets=[Target("account", account, before={"risk": 91}, after="held")])
    )
    card = gate.customer("alice").card(task.call("hold", {"account": "main"}).id)
    assert (card.status, lines(card, "targets")) == ("waiting_for_staff", ["account main"])
