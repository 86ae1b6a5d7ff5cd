"""The same filters on the History page, the API, a client and `signoff log`, and dates for an export."""

import json
import re
from datetime import UTC, timedelta
from types import SimpleNamespace

import pytest

from signoff import Client, Preview
from tests.cli.conftest import Shell
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, approve, refused

pytestmark = sqlite_only


@pytest.fixture
def past(gate, shop, clock):
    clock.advance(86400 - clock.now() % 86400 + 20 * 3600)  # At 20:00 UTC it is the next day in Shanghai.
    task = gate.task("t1", actor="alice", agent="Bot")
    refund = approve(gate, task.call("refund", REFUND | {"amount": "1280.00"})).wait(timeout=0)
    clock.advance("3d")
    mail = gate.task("t2", actor="carl").call("email", EMAIL)
    gate.reject(mail.id, by="bob", reason="<b>Wrong</b> 客户")
    day = refund.created_at.astimezone(UTC).date()
    return SimpleNamespace(refund=refund.id, mail=mail.id, day=str(day), next_day=str(day + timedelta(1)))


def test_the_api_and_a_client_filter_what_the_caller_may_read(gate, served, past):
    def found(http, **query):
        return [each["id"] for each in http.get("/v1/actions", params=query).raise_for_status().json()["items"]]

    bob = served.bearer(person="bob")
    assert found(bob, by="BOB") == [past.mail, past.refund]
    assert found(bob, until=past.day) == found(bob, agent="bot", search="1,280") == [past.refund]
    assert found(bob, until=past.day, zone="Asia/Shanghai") == []
    assert bob.get("/v1/actions?since=soon").status_code in (400, 422)
    assert found(served.bearer(agent="bot", tools=["email"]), by="bob") == [past.mail]
    gate.people.add("carl")
    assert found(served.bearer(person="carl"), search="bob") == [past.mail]

    gate.tool(lambda: None, name="pay", effects="external").preview(lambda: Preview("Pay", evidence={"is": "fraud"}))
    paid = gate.task("t2", actor="carl").call("pay", {})
    callers = bob, served.bearer(person="carl"), served.bearer(agent="bot")
    assert [found(each, search="fraud") for each in callers] == [[paid.id], [], []]

    with Client(served.url, gate.tokens.create(person="bob").secret) as client:
        moment = gate.action(past.refund).created_at
        for filters in (
            {"since": moment, "until": moment},
            {"by": "bob", "limit": 1},
            {"search": "客户"},
            {"limit": 0},
        ):
            assert [each.id for each in client.actions(**filters)] == [each.id for each in gate.actions(**filters)]
        with refused("invalid_date"):
            client.actions(until="soon")


def test_log_works_on_a_database_and_through_a_server(gate, db, served, past, monkeypatch):
    monkeypatch.setenv("SIGNOFF_USER", "olga")  # Who is asking is no filter.
    signoff, token = Shell(), gate.tokens.create(person="olga").secret
    for where in (f"--db {db}", f"--server {served.url} --token {token}"):
        assert [each["id"] for each in signoff.json(f"log {where}")] == [past.mail, past.refund]
        chosen = f"log {where} --agent BOT --by Sue --tool Refund --search 1,280.00 --until {past.day}T23:59Z"
        assert [(each["id"], each["agent"]) for each in signoff.json(chosen)] == [(past.refund, "Bot")]
        assert "approved by bob · approved by sue" in signoff(chosen)
        newest = signoff(f"log {where} -n 1")
        assert "rejected by bob: <b>Wrong</b> 客户" in newest
        assert "to: li@example.com" in newest
        assert "--limit 0" in newest
        assert signoff(f"log {where} --search %") == "Nothing matches.\n"
        signoff.refuses("invalid_date", f"log {where} --since 03/05/2026")


def test_an_export_for_some_days_verifies_and_says_what_it_covers(gate, db, past, clock, tmp_path):
    clock.advance("3d")
    gate.task("t1", actor="alice").close()
    signoff = Shell()

    def chains(name, dates):
        assert "covers only the tasks" in signoff(f"audit export --db {db} --out {name} {dates}")
        said = signoff(f"audit verify {name} --key {gate.public_key} --live --db {db}")
        assert "is whole" in said
        assert "covers only the tasks with an event" in said
        lines = map(json.loads, (tmp_path / name).read_text().splitlines())
        return [each["task_id"] for each in lines if each["record"] == "seal"]

    assert chains("a", f"--since {past.day}T19:00Z --until {past.day}T21:00Z") == ["t1"]
    assert chains("b", f"--since {past.next_day}T00:00Z") == ["t1", "t2"]
    assert chains("c", f"--since {past.next_day}T00:00Z --task t2") == ["t2"]
    assert chains("d", f"--since {past.next_day}T00:00Z --until {past.next_day}T12:00Z") == []
    (forged := tmp_path / "forged").write_text(re.sub(r'"scope":\{.*?\}', '"scope":null', (tmp_path / "a").read_text()))
    signoff.refuses("audit_broken", f"audit verify {forged} --key {gate.public_key}")


def test_history_shows_who_decided_and_takes_days_in_the_reader_s_zone(served, past):
    bob = served.signed_in("bob")

    def found(query):
        return re.findall(r'id="open-(\w+)"', bob.get(f"/history?{query}").raise_for_status().text)

    assert (
        found("by=SUE") == found("q=1280&tool=Refund") == found(f"since={past.day}&until={past.day}") == [past.refund]
    )
    bob.cookies.set("signoff_zone", "Asia/Shanghai")
    assert [found(f"until={past.day}"), found(f"until={past.next_day}")] == [[], [past.refund]]
    assert re.findall(r"(?:Approved|Rejected) by \w+", bob.get("/history").text) == [
        "Rejected by bob",
        "Approved by bob",
        "Approved by sue",
    ]
    wrong = bob.get("/history?q=kept&since=soon")
    assert wrong.status_code == 400
    assert all(part in wrong.text for part in ("is not a date", 'value="kept"', 'value="soon"'))
