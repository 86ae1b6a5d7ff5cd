"""An export proves itself to someone who has only the file and the public key."""

import json
import re
import tracemalloc
from functools import partial

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from signoff.audit.verify import verify
from signoff.engine.maintenance import export
from signoff.model import times
from signoff.store import history
from tests.audit.exports import busy, check, exported, rewritten
from tests.marks import sqlite_only
from tests.support import refused, sql


@pytest.fixture
def refund(gate, clock):
    return busy(gate, clock)


@pytest.fixture
def data(gate, refund):
    return exported(gate)


def test_an_export_holds_every_event_and_leads_to_the_stored_states(gate, data, monkeypatch):
    states = {}
    found = check(gate, data, on_seal=lambda sealed: states.update(sealed.states))
    assert (found.events, found.executions, found.scope) == (len(sql(gate, "SELECT 1 FROM signoff_events")), 3, None)
    assert states == {action.id: action.state for action in gate.actions()}
    monkeypatch.setattr(history, "PAGE", 2)
    assert check(gate, exported(gate, "default", "ticket-1")).executions == 2


def test_an_export_of_one_task_says_so_and_holds_nothing_else(gate, refund):
    data = exported(gate, "default", "ticket-2")
    assert check(gate, data).scope == {"tenant": "default", "task_id": "ticket-2"}
    assert b"ticket-1" not in data
    with refused("not_found"):
        exported(gate, "other", "ticket-2")


@sqlite_only
@settings(max_examples=400, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(choices=st.data())
def test_any_single_change_is_caught_at_its_line(gate, data, choices):
    lines = data.splitlines()
    at = choices.draw(st.integers(0, len(lines) - 1))
    line, place = lines[at], choices.draw(st.integers(0, len(lines[at]) - 1))
    byte = bytes([choices.draw(st.integers(33, 255).filter(lambda each: each != line[place]))])
    other = choices.draw(st.integers(0, len(lines) - 1).filter(lambda each: each != at))
    match choices.draw(st.sampled_from(["replace", "insert", "delete", "drop", "repeat", "swap", "cut"])):
        case "replace":
            lines[at] = line[:place] + byte + line[place + 1 :]
        case "insert":
            lines[at] = line[:place] + byte + line[place:]
        case "delete":
            lines[at] = line[:place] + line[place + 1 :]
        case "drop":
            del lines[at]
        case "repeat":
            lines.insert(at := at + 1, line)
        case "swap":
            lines[at], lines[other], at = lines[other], line, min(at, other)
        case "cut":
            lines[at:] = [line[:place]]
    with refused("audit_broken", rf"^Line {at + 1}:|cut short after line {at}:|^The file is empty"):
        check(gate, b"\n".join(lines))


@sqlite_only
def test_a_mistyped_tenant_is_not_exported_as_an_empty_history(gate):
    with refused("not_found", "no tenant 'defualt'"):
        next(export.lines(gate._core, "defualt"))


def test_a_file_as_an_editor_saves_it_still_verifies_and_an_empty_one_does_not(gate, data):
    assert check(gate, b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n")) == check(gate, data)
    for encoding in ("utf-16", "utf-16-le", "utf-16-be", "cp1252"):
        saved = data.decode().replace("\n", "\r\n")
        assert check(gate, saved.encode(encoding)) == check(gate, data)
        with refused("audit_broken", "^Line 1: it was changed"):
            check(gate, saved.replace("header", "Header").encode(encoding))
    with refused("audit_broken", "empty"):
        check(gate, b"\n")


@sqlite_only
def test_sums_made_again_without_the_key_fail_at_the_seal(gate, data):
    forger = Ed25519PrivateKey.generate()
    with refused("audit_broken", "signature fails"):
        check(gate, rewritten(gate, data, lambda _: None, sign=forger.sign))
    with refused("audit_broken", "Line 1: it is sealed with another key"):
        theirs = forger.public_key().public_bytes_raw().hex()
        check(gate, rewritten(gate, data, lambda found: found[0].update(key=theirs), sign=forger.sign))


def _of(found, refund, kind):
    return [each for each in found if each.get("action_id") == refund.id and each.get("kind", "plan") == kind]


def _one_vote_less(found, refund):
    found.remove(_of(found, refund, "vote.approve")[0])


def _one_person_twice(found, refund):
    _of(found, refund, "vote.approve")[1]["who"] = "person:bob"


def _the_agent_votes(found, refund):
    _of(found, refund, "vote.approve")[1]["who"] = "agent"


def _another_hash(found, refund):
    _of(found, refund, "action.executing")[0]["plan_hash"] = "0" * 64


def _another_plan(found, refund):
    plan = _of(found, refund, "plan")[0]
    plan["envelope"] = plan["envelope"].replace("128.00", "999.00")


def _late(kind, found, refund):
    event = _of(found, refund, kind)[0]
    event["at"] = times.iso(times.from_iso(event["at"]) + 30 * 86400)


def _twice(found, refund):
    found.insert(found.index(_of(found, refund, "action.succeeded")[0]) + 1, _of(found, refund, "action.executing")[0])


def _votes_blanked(found, refund):
    for kind in ("vote.approve", "action.proposed", "action.approved", "action.executing"):
        for event in _of(found, refund, kind):
            event.update(payload=None, salt=None)


@sqlite_only
@pytest.mark.parametrize(
    ("forge", "why"),
    [
        (_one_vote_less, "without its quorum"),
        (_one_person_twice, "without its quorum"),
        (_the_agent_votes, "is no person"),
        (_another_hash, "changes its plan's hash"),
        (_another_plan, "not the one with its hash"),
        (partial(_late, "action.approved"), "approved after its deadline"),
        (partial(_late, "action.executing"), "sent after its approval ran out"),
        (_twice, "goes from succeeded to executing"),
        (_votes_blanked, "no erasure is recorded"),
    ],
)
def test_a_well_sealed_history_that_breaks_the_protocol_fails(gate, data, refund, forge, why):
    assert check(gate, rewritten(gate, data, lambda _: None)).executions == 3
    with refused("audit_broken", why):
        check(gate, rewritten(gate, data, lambda found: forge(found, refund)))


@pytest.mark.parametrize(
    ("damage", "why"),
    [
        ("UPDATE signoff_events SET who = 'person:eve' WHERE {} AND kind = 'vote.approve'", "changed"),
        ("DELETE FROM signoff_events WHERE {} AND kind = 'vote.approve'", "missing"),
        ("DELETE FROM signoff_events WHERE {} AND kind = 'action.succeeded'", "missing|it had"),
    ],
)
def test_damage_to_the_database_shows_in_a_new_export_and_against_an_old_one(gate, data, refund, damage, why):
    live = partial(export.check_live, gate._core)
    gate.task("ticket-2").close()
    check(gate, data, on_seal=live)
    sql(gate, damage.format("action_id = :id"), id=refund.id)
    with refused("audit_broken", why):
        check(gate, exported(gate))
    with refused("audit_broken", f"ticket-1.*({why})"):
        check(gate, data, on_seal=live)


def test_only_an_earlier_seal_shows_a_chain_that_was_neatly_cut_back(gate, data):
    here = "task_id = 'ticket-2'"
    [(link,)] = sql(gate, f"SELECT link FROM signoff_events WHERE {here} AND seq = 2")
    sql(gate, f"DELETE FROM signoff_events WHERE {here} AND seq > 2")
    sql(gate, "UPDATE signoff_tasks SET chain_length = 2, chain_head = :link WHERE id = 'ticket-2'", link=link)
    check(gate, exported(gate))
    with refused("audit_broken", "and has 2"):
        check(gate, data, on_seal=partial(export.check_live, gate._core))


@sqlite_only
def test_memory_does_not_grow_with_the_history(gate, shop, tmp_path, monkeypatch):
    def peak(tasks):
        for number in tasks:
            gate.task(f"t{number}", actor="alice").call("tag", {"order_id": "A1", "label": "x" * 20_000})
        tracemalloc.start()
        with (tmp_path / "audit.jsonl").open("w+b") as file:
            file.writelines(export.lines(gate._core))
            file.seek(0)
            assert verify(file, [gate.public_key]).executions == tasks.stop
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(range(1))
    few = peak(range(1, 5))
    assert peak(range(5, 50)) < 2 * few


@sqlite_only
def test_a_later_format_is_refused_by_name(gate, data):
    with refused("audit_broken", re.escape("its format is 2. Use a newer Signoff")):
        check(gate, rewritten(gate, data, lambda found: found[0].update(format=2)))
    assert json.loads(data.splitlines()[0])["format"] == 1
