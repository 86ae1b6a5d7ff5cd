import json
import os
from pathlib import Path

from signoff.engine.maintenance.address import publish
from tests.marks import both_ways, postgres_only, sqlite_only
from tests.notify.services import Hook, Mail
from tests.server.api.calling import until
from tests.support import REFUND, Shop


@sqlite_only
@both_ways
def test_channels_are_added_tested_listed_and_removed(signoff, gate, monkeypatch):
    with Hook() as hook, Mail() as mail:
        monkeypatch.setenv("HOOK", hook.url)
        hook.secret = signoff.run("channel add hook --webhook env:HOOK --tier L3").stdout.removesuffix("\n")
        signoff("channel test hook")
        assert hook.events[0]["type"] == "test"
        hook.is_down = True
        signoff.refuses("delivery_failed", "channel test hook")
        assert "FAILING" in signoff("channel list") and "hook are failing" in signoff("inbox --by olga")
        mail.add(gate, "{address}")
        signoff("channel link mail bob bob@example.com")
        signoff("channel test mail bob")
        assert mail.got[0][0] == "bob@example.com"
    signoff.refuses("channel_exists", "channel add hook --webhook http://127.0.0.1")
    signoff("channel remove hook")
    assert [(each["name"], each["people"]) for each in signoff.json("channel list")] == [
        ("mail", {"bob": "bob@example.com"})
    ]


@sqlite_only
@both_ways
def test_people_go_away_and_on_call(signoff, gate):
    assert "hands to olga" in signoff("people away bob --until 3d --to olga --by bob")
    signoff("people on-call supervisor sue")
    signoff.refuses("missing_role", "people on-call supervisor bob")
    signoff.refuses("invalid_duration", "people away sue --until 2001-01-01")
    listed = {each["id"]: (each["delegate"], each["on_call"]) for each in signoff.json("people list")}
    assert (listed["bob"], listed["sue"]) == (("olga", []), (None, ["supervisor"]))
    assert signoff("people back bob --by bob") == "bob: active.\n"


def findings(signoff, line="doctor"):
    result = signoff.run(f"{line} --json")
    found = [each for each in json.loads(result.stdout) if each["level"] != "ok"]
    assert result.exit_code == any(each["level"] == "problem" for each in found) and all(each["fix"] for each in found)
    return sorted(f"{each['check']} {each['level']}" for each in found)


@sqlite_only
def test_the_doctor_finds_each_fault_and_none_once_they_are_fixed(signoff, open_gate, program):
    gate, key = open_gate(clock=None), Path(os.environ["SIGNOFF_KEY_FILE"])
    assert findings(signoff, "doctor --db none.db") == ["database problem"]
    assert findings(signoff) == ["channels warning", "seats warning", "seats warning", "worker warning"]
    for name, role in (("bob", "approver"), ("sue", "supervisor"), ("olga", "operator")):
        gate.people.add(name, role)
    publish(gate._core, "https://signoff.example.com")
    with Hook() as hook, gate.worker():
        hook.add(gate)
        until(lambda: findings(signoff, "doctor") == [])
        assert findings(signoff, "doctor payments:gate") == []
        hook.is_down = True
        Shop(gate)
        gate.task("t", actor="sue").call("refund", REFUND)
        key.chmod(0o644)
        until(lambda: gate.channels.list()[0].problem)
        assert findings(signoff) == ["channels problem", "key warning", "seats problem", "tools warning"]
    assert "Fix: Add @refund.reconcile" in signoff.run("doctor").stdout
    key.write_text("0" * 64)
    assert findings(signoff) == ["key problem"]


@postgres_only
def test_the_doctor_objects_to_a_database_that_does_not_wait_for_the_disk(signoff, gate):
    assert "database problem" in findings(signoff)
