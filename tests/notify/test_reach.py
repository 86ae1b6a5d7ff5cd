"""A notice reaches somebody who is present, and whom it did not reach stays in sight."""

import pytest

from signoff.engine.queries import explain
from signoff.insight.metrics import exposition
from signoff.notify import catch_up
from signoff.notify.checks import check_channels
from signoff.views.caller import Caller
from tests.bank import Bank, lost, pass_time, send
from tests.marks import sqlite_only
from tests.notify.services import Slack
from tests.support import EMAIL, REFUND, activate, approve, refused


def heard(gate, mail):
    """Who got a mail since the last look, with its subject."""
    gate.tick()
    got, mail.got = mail.got, []
    return sorted((to.split("+")[0], text.split("\n")[0].split(":")[0]) for to, text in got)


def findings(gate):
    with gate._core.db.read() as session:
        return " ".join(map(str, check_channels(gate._core, session, "default", "")))


def test_one_persons_failure_outlasts_the_others_success(gate, shop, task, mail):
    mail.add(gate, "{address}").link(gate, "bob", "sue")
    mail.refused.add(mail.address("bob"))
    action = task.call("refund", REFUND)
    assert heard(gate, mail) == [("sue", "Approval needed")]
    told = [str(entry.line.text) for entry in explain.tell(gate._core, action.id, None).timeline]
    assert "A notice to bob through mail failed." in told
    channel = gate.channels.test("mail", "sue")
    assert list(channel.unreached) == ["bob"] and channel.problem.startswith("bob: ") and not channel.own_problem
    assert "mail is failing for bob" in findings(gate) and "no notice reaches them: olga" in findings(gate)
    metrics = exposition(gate._core, Caller("default", "", trusted=True)).decode()
    assert "signoff_failing_channels 1.0" in metrics and "signoff_unreached_people 1.0" in metrics
    gate.channels.link("mail", "bob", mail.address("bob"))
    assert gate.channels.list()[0].unreached
    gate.channels.link("mail", "bob", "bob+new@example.com")
    assert heard(gate, mail) == [("bob", "Approval needed"), ("sue", "A test from Signoff")]
    assert gate.channels.list()[0].problem is None


@sqlite_only
def test_a_rooms_failure_outlasts_a_persons_success(gate):
    with Slack() as slack:
        slack.add(gate).link(gate, "bob")
        slack.is_down = True
        with refused("delivery_failed"):
            gate.channels.test(slack.name)
        slack.is_down = False
        assert gate.channels.test(slack.name, "bob").own_problem
        assert not gate.channels.test(slack.name).problem


@sqlite_only
@pytest.mark.parametrize(
    ("absences", "told"),
    [
        ({"bob": "dot"}, "alice dot"),
        ({"bob": "dot", "dot": None}, "alice ben"),
        ({"bob": "dot", "dot": "bob"}, "alice ben"),
        ({"bob": "dot", "dot": "ben", "ben": "eve"}, "alice eve"),
        ({"bob": "ben", "ben": "bob"}, "ada alice ben bob"),
        ({"bob": "dot", "dot": "eve", "ben": None, "ada": None}, "alice ben bob sue"),
    ],
)
def test_absent_delegates_end_at_somebody_who_is_present(gate, shop, task, hook, absences, told):
    for name, roles in {"ben": "approver", "ada": "admin", "dot": (), "eve": ()}.items():
        gate.people.add(name, roles)
    gate.people.on_call("approver", "bob")
    for name, delegate in absences.items():
        gate.people.away(name, "1d", delegate=delegate)
    hook.add(gate)
    task.call("email", EMAIL)
    gate.tick()
    assert ("Nobody with the role approver is present" in hook.texts()[0]) == ("bob" in told)
    assert hook.told() == [("request", False, told)]


@sqlite_only
def test_an_escalation_to_absent_people_goes_to_the_admin_too(gate, task, hook):
    gate.people.add("ada", "admin")
    gate.people.away("sue", "1d")
    hook.add(gate)
    task.escalate("Too much")
    gate.tick()
    assert hook.told() == [("question", False, "ada sue")]


def test_whoever_becomes_responsible_hears_once_of_what_waits(gate, shop, task, mail, clock):
    for name in ("ben", "dot", "eve"):
        gate.people.add(name, "approver" if name == "ben" else ())
    gate.people.on_call("approver", "bob")
    task.call("email", EMAIL)
    gate.reject(task.call("email", EMAIL | {"body": "Ended"}).id, by="bob", reason="No")
    gate.tick()
    mail.add(gate, "{address}").link(gate, "bob", "ben", "dot", "eve")
    assert heard(gate, mail) == [("bob", "Approval needed")]
    gate.people.away("bob", "1h", delegate="dot")
    assert heard(gate, mail) == [("dot", "Approval needed")]
    gate.people.on_call("approver", "ben", until="5m")
    assert heard(gate, mail) == [("ben", "Approval needed")]
    gate.people.add("eve", "approver")
    gate.people.away("bob", None)
    assert heard(gate, mail) == []
    clock.advance("5m")
    assert heard(gate, mail) == [("eve", "Approval needed")]
    gate.people.on_call("approver", "bob")
    assert heard(gate, mail) == []


@sqlite_only
def test_a_new_channel_hears_of_each_kind_that_waits_and_a_webhook_of_each_new_person(
    open_gate, gate, shop, task, hook, clock
):
    activate(open_gate(), {"break_glass": {"role": "operator"}})
    Bank().behind(gate).before["a"].append(lost())
    send(gate, task)
    pass_time(gate, clock)
    gate.task("other", actor="alice").take_over(by="olga", ttl="1m")
    clock.advance("2m")
    task.escalate("Too much")
    gate.answer(task.ask("Ended?").id, by="alice", answer="Yes")
    broken = task.call("refund", REFUND | {"order_id": "A2"})
    gate.break_glass(broken.id, by="olga", plan_hash=broken.plan_hash, reason="Fire")
    approve(gate, task.call("refund", REFUND), "bob")
    gate.tick()
    hook.add(gate)
    gate.tick()
    assert {topic: to for topic, _, to in hook.told()} == {
        "request": "alice sue",
        "question": "sue",
        "recovery": "olga",
        "paused": "alice olga",
        "break_glass": "sue",
    }
    for _ in range(2):
        gate.people.add("sam", "supervisor")
        gate.people.away("bob", None)
        gate.tick()
    assert sorted(hook.told()) == [("break_glass", True, "sam"), ("question", False, "sam"), ("request", True, "sam")]


@sqlite_only
def test_hundreds_that_wait_make_one_message(gate, shop, mail, clock):
    for number in range(210):
        gate.task(f"t{number}", actor=f"actor{number}").call("email", EMAIL | {"body": str(number)})
    gate.tick()
    mail.add(gate, "{address}").link(gate, "bob")
    assert heard(gate, mail) == [("bob", "210 notices from Signoff")]
    clock.advance("2m")
    assert heard(gate, mail) == []


@sqlite_only
def test_a_change_while_catching_up_is_not_lost(gate, shop, task, mail, monkeypatch):
    task.call("email", EMAIL)
    gate.tick()
    mail.add(gate, "{address}")
    look = catch_up._look
    with monkeypatch.context() as patch:
        patch.setattr(catch_up, "_look", lambda *args: (look(*args), mail.link(gate, "bob"))[0])
        assert heard(gate, mail) == []
    assert heard(gate, mail) == [("bob", "Approval needed")]


@sqlite_only
def test_a_per_person_channel_can_be_tested_without_naming_anyone(gate, mail):
    mail.add(gate, "{address}")
    with refused("invalid_channel", "Nobody is linked"):
        gate.channels.test("mail")
    mail.link(gate, "bob")
    gate.channels.test("mail")
    mail.link(gate, "sue")
    gate.channels.test("mail", by="SUE")
    with refused("invalid_channel", "bob, sue"):
        gate.channels.test("mail")
    assert [name for name, _ in heard(gate, mail)] == ["bob", "sue"]


@sqlite_only
def test_a_channel_says_where_it_sends_and_no_secret(gate):
    smtp = "mailtos://user:hunter3@smtp.example.com?from=s@example.com&to="
    cases = [
        ({"webhook": "https://me:hunter3@example.com:8443/hunter3?key=hunter3"}, "https://example.com:8443/…"),
        (
            {"apprise": f"{smtp}a@example.com,b@example.com"},
            "E-Mail smtp.example.com:587 → a@example.com, b@example.com",
        ),
        ({"apprise": smtp + "{address}"}, "E-Mail smtp.example.com:587"),
        ({"apprise": "jsons://example.com/hunter3?+Authorization=hunter3"}, "JSON example.com"),
        ({"apprise": "dingtalk://hunter3"}, "DingTalk"),
        ({"slack": {"bot_token": "hunter3", "app_token": "hunter3", "room": "C012"}}, "Slack C012"),
    ]
    for number, (options, shown) in enumerate(cases):
        assert gate.channels.add(str(number), **options).destination == shown


@sqlite_only
def test_explain_names_whom_it_did_not_reach_however_many_it_did(gate, shop, task, mail):
    names = [f"p{number:02}" for number in range(31)]
    for name in (*names, "zoe"):
        gate.people.add(name, "approver")
    mail.add(gate, "{address}").link(gate, *names, "zoe")
    mail.refused.add(mail.address("zoe"))
    action = task.call("email", EMAIL)
    gate.tick()
    assert "Not reached through mail: zoe." in " ".join(
        str(line.text) for row in explain.tell(gate._core, action.id, None).told.outcome for line in row.lines
    )


@sqlite_only
@pytest.mark.parametrize("count", [1, 6])
def test_a_notice_tells_calls_with_no_preview_apart_but_not_to_a_webhook(gate, task, mail, hook, count):
    @gate.tool(effects="external")
    def invite(to: str, password: str) -> None:
        """Invite someone."""

    mail.add(gate), hook.add(gate)
    for n in range(count):
        task.call("invite", {"to": f"p{n}\u202e@example.com", "password": "hunter2"})
    gate.tick()
    text = "\n".join(text for _, text in mail.got)
    assert all(f"to: p{n}⟨U+202E⟩@example.com" in text for n in range(count)) and "hunter2" not in text
    assert len(hook.events) == count and "to: p0" not in repr(hook.events)
