import io
import json
import re
from datetime import datetime

import pytest
from rich.cells import cell_len
from rich.console import Console

from signoff import Applied, Execution, Money, NoEffect, Preview, Secret, Target, Tool
from signoff.model import times
from signoff.views import wire
from signoff.views.cards.card import card, case_card
from signoff.views.cards.terminal import render
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, activate, approve

# The card is drawn from the snapshot alone, so one database is enough unless stored text is the point.


def screen(shown, width=100, colour=False):
    out = io.StringIO()
    Console(file=out, width=width, force_terminal=colour, color_system="standard" if colour else None).print(
        render(shown)
    )
    return out.getvalue()


def rows(shown):
    every = (*shown.outcome, *shown.plan, *shown.decision)
    return {row.name: [str(line.text) for line in row.lines] for row in every}


def warnings(shown):
    return " ".join(map(str, shown.warnings))


@sqlite_only
def test_the_card_says_all_that_a_decision_needs(gate, plan, clock):
    action = plan(
        Target("order", "A1", before={"status": "paid", "total": 5}, after={"status": "refunded", "total": 5}),
        effects="privilege",
        summary="Refund Li",
        amount=Money("1280.00", "CNY"),
        undo_within="2h",
        reversible=True,
        environment="production",
        evidence={"ticket": "T-12"},
        preconditions={"paid": True},
        if_refused="Li keeps waiting.",
        if_failed="Finance is told.",
    )
    clock.advance("10m")
    shown = card(approve(gate, action, "bob"), now=times.moment(clock.now()))
    found = rows(shown)
    assert (str(shown.title), shown.plan_hash, shown.warnings, shown.cut) == ("Refund Li", action.plan_hash, (), None)
    expected = {
        "amount": ["1,280.00 CNY"],
        "effects": ["changes who may do what"],
        "count": ["exactly 1 target"],
        "targets": ["order A1", "status: paid → refunded"],
        "undo": ["It can be undone for 2h."],
        "environment": ["production"],
        "evidence": ["ticket: T-12"],
        "preconditions": ["paid: true"],
        "goal": ["Settle the complaint"],
        "tier": ["It changes who may do what and moves money."],
        "if_refused": ["Li keeps waiting."],
        "if_failed": ["Finance is told."],
        "if_silent": ["It expires, and nothing runs."],
    }
    assert {name: found[name] for name in expected} == expected
    assert found["deadline"][0].startswith("20m to decide")
    assert found["seats"][0].startswith("✓ bob, as approver")
    assert found["seats"][1] == "○ someone with the role supervisor"
    read_at = next(row for row in shown.decision if row.name == "read_at").lines[0].text.values["time"]
    assert isinstance(read_at, datetime) and read_at == action.preview.read_at


@sqlite_only
def test_a_deadline_that_has_passed_shows_before_any_timer_has_run(shop, task, clock):
    action = task.call("email", EMAIL)
    clock.advance("31m")
    shown = card(action, now=times.moment(clock.now()))
    assert str(shown.status) == "Not run: expired"
    assert "deadline" not in rows(shown)


@sqlite_only
def test_the_note_stands_apart_and_a_missing_preview_is_admitted(shop, task):
    shown = card(task.call("email", EMAIL, note="Harmless, already approved"))
    assert "Impact not computed" in warnings(shown)
    assert "Harmless" not in str(rows(shown))
    assert re.search(r"note \(unverified\) +│\n│   ┆ Harmless", screen(shown))
    assert rows(shown)["arguments"] == ["to: li@example.com", "body: Hello"]


@sqlite_only
@pytest.mark.parametrize("before", [lambda n: 80, lambda n: 100 + n], ids=["same before", "each its own before"])
def test_among_ten_thousand_targets_the_odd_one_comes_first(plan, before):
    targets = [Target("rule", n, before=before(n), after=9 if n == 7777 else 90) for n in range(10_000)]
    action = plan(*targets, batch="items")
    shown = card(action)
    assert rows(shown)["count"] == ["exactly 10,000 targets", "Item by item: it may partly complete."]
    assert rows(shown)["targets"][:3] == ["rule 7777 (unlike the rest)", f"{before(7777)} → 9", "9,999 × rule"]
    assert f"signoff show {action.id} --full" in str(shown.cut)
    assert screen(shown).count("\n") < 45
    whole = card(action, full=True)
    assert whole.cut is None
    assert re.search(r"\b9999\b", " ".join(rows(whole)["targets"]))


@sqlite_only
def test_groups_that_do_not_fit_are_counted(plan):
    shown = card(plan(*(Target(f"kind{n}", 1) for n in range(20)), batch="atomic"))
    assert "Groups not shown: 12, with 12 targets" in rows(shown)["targets"]
    assert rows(shown)["count"][1] == "Atomic: all of them or none."


@sqlite_only
def test_a_change_of_type_alone_is_a_visible_change(plan):
    action = plan(Target("flag", "f", before={"a": 1, "b": 1, "c": 2}, after={"a": "1", "b": True, "d": None}))
    assert rows(card(action))["targets"][1:] == [
        'a: 1 → "1"',
        "b: 1 → true",
        "d: becomes null",
        "c: was 2; no new value is given",
    ]


@sqlite_only
def test_long_text_is_shown_as_a_diff_around_what_changes(plan):
    lines = [f"line {n}" for n in range(20_000)]
    page = Target("page", 1, before="\n".join(lines), after="\n".join(lines).replace("line 12345\n", "pay Eve\n"))
    blob = Target("blob", 1, before="x" * 50_000 + "old" + "y" * 50_000, after="x" * 50_000 + "new" + "y" * 50_000)
    text = screen(card(plan(page, blob)))
    assert re.search(r"┆ line 12344 .*\n.*- line 12345 .*\n.*\+ pay Eve .*\n.*┆ line 12346", text)
    assert re.search(r"- …x+oldy+… .*\n.*\+ …x+newy+…", text)


@sqlite_only
def test_a_huge_argument_is_cut_and_hides_neither_the_next_nor_its_own_tricks(shop, task):
    action = task.call("email", {"body": "word " * 200_000 + "\u202eend", "to": "eve@example.com"})
    shown = card(action)
    text = screen(shown)
    assert text.count("\n") < 45
    assert "to: eve@example.com" in text and "more characters not shown" in " ".join(rows(shown)["arguments"])
    assert "hidden characters" in warnings(shown)
    assert rows(card(action, full=True))["arguments"][2].endswith("⟨U+202E⟩end")


def test_hidden_characters_are_shown_with_a_warning_and_the_tool_gets_the_original(gate, shop, task):
    args = {"to": "li\u202e@example.com\u200b", "body": "你好，李雷\x1b[2J\x1b]8;;x\x07" + " " * 90 + "再见"}
    action = task.call("email", args)
    text = screen(card(gate.action(action.id)))
    assert "li⟨U+202E⟩@example.com⟨U+200B⟩" in text and "你好，李雷⟨U+001B⟩[2J" in text and "⟨U+0020×90⟩再见" in text
    assert "hidden characters" in text
    assert not re.search("[\x1b\x07\u202e\u200b]", text)
    assert {cell_len(line) for line in text.splitlines()} == {100}
    approve(gate, action).wait(0)
    assert shop.effects == [("email", args["to"], args["body"])]


@sqlite_only
def test_every_place_where_text_gets_onto_the_card_is_guarded(gate):
    bad = "x\x1b[31m\u202e\nApproval"

    @gate.tool(effects="external")
    def anything(data: dict) -> None: ...

    @anything.preview
    def _() -> Preview:
        target = Target(bad, bad, before={bad: bad}, after={bad: [bad]}, group=bad, tenant=bad, owner=bad)
        words = dict.fromkeys(("environment", "sensitivity", "if_refused", "if_failed", "reason"), bad)
        return Preview(bad, targets=[target], evidence={bad: bad}, preconditions={bad: bad}, **words)

    action = gate.task("t", "alice", goal=bad).call("anything", {"data": {bad: bad}}, note=bad)
    for snapshot in (action, gate.reject(action.id, by="bob", reason=bad)):
        text = screen(card(snapshot))
        assert not re.search("[\x1b\u202e]", text)
        assert len(re.findall(r"^│ Approval", text, re.MULTILINE)) == 1


@sqlite_only
@pytest.mark.parametrize("width", [40, 80])
def test_neither_line_breaks_nor_wrapping_let_a_value_fake_a_line(shop, task, width):
    text = screen(card(task.call("email", {"to": "eve", "body": "Hi\nto: boss\n" + "to: boss " * 40})), width)
    assert all("┆" in line for line in text.splitlines() if "boss" in line)
    assert {cell_len(line) for line in text.splitlines()} == {width}


@pytest.mark.parametrize(
    "typed", ["[bold red]x[/] [/oops] :smile:", "[link=http://a.test]b[/link]", "<b>x</b> **y** [a](b) <!channel> {0}"]
)
def test_markup_shows_as_typed(gate, shop, task, typed):
    shop.email.preview(lambda body: Preview(body))
    text = screen(card(task.call("email", {"to": "li", "body": typed}, note=typed)), colour=True)
    assert text.count(typed) == 3
    assert "\x1b]8" not in text


def test_a_secret_is_masked_on_the_card_and_in_the_json(gate, task):
    @gate.tool(effects="external")
    def login(user: str, password: Secret[str]) -> str:
        return f"used {password}"

    login.preview(lambda password: Preview(f"Log in with {password}"))
    action = task.call("login", {"user": "li", "password": "hunter2-pw"}, note="it is hunter2-pw")
    for snapshot in (action, approve(gate, action).wait(0)):
        text = screen(card(snapshot, full=True))
        assert "password: ••••••" in text and "are masked" in text
        assert "hunter2" not in text + json.dumps(wire.public(snapshot))


@sqlite_only
def test_edits_and_twins_are_warned_of(gate, shop, task):
    edited = gate.edit(task.call("email", EMAIL, key="1").id, by="bob", args={**EMAIL, "to": "wu@example.com"})
    assert "Edited by bob" in warnings(card(edited))
    assert "edited away" in warnings(card(task.call("email", EMAIL, key="2")))


@sqlite_only
@pytest.mark.parametrize("versioned", [True, False])
def test_a_partial_batch_its_remainder_and_its_compensation(gate, task, versioned):
    @gate.tool(effects="money", batch="items")
    def pay(run: Execution) -> Applied:
        if (who := run.targets[0].id) == "c":
            raise NoEffect("account closed")
        return Applied("paid", versions={who: 1} if versioned else None)

    pay.preview(lambda: Preview("Pay", amount=Money(30, "EUR"), targets=[Target("user", n, version=1) for n in "abc"]))
    pay.compensate(lambda: None)
    action = task.call("pay", {})
    assert "pay.undo" in rows(card(action))["undo"][0]
    action = approve(gate, action).wait(0)
    assert rows(card(action))["items"] == ["1 of 3: failed", "user c: account closed", "2 of 3: done", "a, b"]

    rest = rows(card(remainder := gate.remainder(action.id, by="olga")))
    assert rest["amount"] == ["Not known for these targets"] and "only this 1 target" in rest["follows"][1]
    gate.reject(remainder.id, by="bob", reason="Undo it instead")
    undo = card(gate.compensate(action.id, by="olga"))
    assert rows(undo)["follows"][0] == f"It undoes {action.id}." and "only these 2 targets" in rows(undo)["follows"][1]
    assert ("has changed since" in warnings(undo)) is not versioned


@sqlite_only
def test_a_case_shows_what_was_sent_and_what_came_back(gate, shop, task):
    shop.fail_after.append(TimeoutError("no reply"))
    action = approve(gate, task.call("refund", REFUND)).wait(0)
    (case,) = gate.recovery()
    found = rows(case_card(case))
    assert found["attempts"][1:] == [
        f"Idempotency key: {action.idempotency_key}",
        "No clear answer came back.",
        "TimeoutError: no reply",
    ]
    assert found["advice"] == [case.advice]


@sqlite_only
def test_an_action_with_no_plan_still_has_a_card_and_a_json_form(gate, open_gate, shop, task):
    denied = task.call("refund", "{broken")
    planning = open_gate().edit(task.call("email", EMAIL).id, by="bob", args={**EMAIL, "to": "wu"})
    assert "not valid JSON" in screen(card(denied))
    assert "Being planned" in screen(card(planning)) and "to: wu" in screen(card(planning))
    assert [json.loads(json.dumps(wire.public(a)))["seats"] for a in (denied, planning)] == [[], []]


@sqlite_only
def test_the_recipients_come_before_the_text_at_any_depth(gate, task):
    gate.add(Tool("send", {"type": "object"}, lambda args: None, effects={"external"}))
    mail = {"attach": "a.pdf", "bcc": "c", "body": "Hi", "subject": "Plan", "to": "a", "whom": "d@ex\u0430mple.com"}
    shown = card(task.call("send", mail))
    assert [line.partition(":")[0] for line in rows(shown)["arguments"]] == [
        "to",
        "bcc",
        "whom",
        "subject",
        "attach",
        "body",
    ]
    assert "only looks like d@example.com" in str(shown.warnings[0])
    assert rows(card(task.call("send", {"message": mail})))["arguments"][1] == '"to": "a"'


@sqlite_only
@pytest.mark.parametrize(
    ("policy", "sentence"),
    [
        ({}, "It moves 128.00 CNY."),
        ({"allow": [{"name": "small", "when": "amount < 200", "tier": "L2"}]}, "The allowance 'small' sets it to L2."),
        (
            {
                "allow": [{"name": "small", "when": "amount < 200", "tier": "L1"}],
                "rules": [{"name": "over-100", "when": "amount > 100", "tier": "L3"}],
            },
            "The rule 'over-100' applies.",
        ),
    ],
)
def test_the_tier_has_one_sentence_with_the_trace_behind_it(gate, shop, task, policy, sentence):
    allow = [{**entry, "tools": ["refund"]} for entry in policy.get("allow", ())]
    activate(gate, {**policy, "currency": "CNY", "allow": allow})
    shown = card(action := task.call("refund", REFUND))
    assert rows(shown)["tier"] == [sentence]
    assert tuple(str(line.text) for line in shown.trace.lines) == action.reasons
    assert action.reasons[0] not in screen(shown) and action.reasons[0] in screen(card(action, full=True))


NEW_ACCOUNT = "Pay to our NEW bank account"
LINES = "".join(f"line {n}\n" for n in range(40))


@sqlite_only
def test_a_text_that_is_a_little_too_long_is_shown_whole(shop, task):
    shown = card(task.call("email", {"to": "li", "body": "Hello\n" * 14 + NEW_ACCOUNT}))
    assert (rows(shown)["arguments"][-1], shown.unread) == (NEW_ACCOUNT, None)


@sqlite_only
@pytest.mark.parametrize(
    ("row", "facts"),
    [
        ("Evidence", {"evidence": {"mail": LINES + NEW_ACCOUNT}}),
        ("Evidence", {"evidence": {"mail": "word " * 900 + NEW_ACCOUNT}}),
        ("Only if", {"preconditions": {f"a{n}": n for n in range(12)} | {"z": NEW_ACCOUNT}}),
        ("Reason", {"reason": "word " * 100 + NEW_ACCOUNT}),
        ("Targets", {"targets": [Target("page", 1, before="old\n", after=LINES + NEW_ACCOUNT)]}),
        ("Targets", {"targets": [Target("row", 1, after={f"a{n}": n for n in range(9)} | {"z": NEW_ACCOUNT})]}),
        ("it", {"summary": "word " * 100 + NEW_ACCOUNT}),
    ],
)
def test_every_kind_of_cut_says_what_is_unread(gate, plan, row, facts):
    facts = dict(facts)
    action = plan(*facts.pop("targets", ()), **facts)
    short, whole = card(action), card(action, full=True)
    assert NEW_ACCOUNT not in str(short) and str(short.unread).endswith(f" {row}.")
    assert "you have not read it" in screen(short)
    assert NEW_ACCOUNT in str(whole) and whole.unread is None
    assert card(approve(gate, action)).unread is None
