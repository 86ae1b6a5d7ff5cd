import subprocess

import pytest

from signoff import Client
from signoff.engine.maintenance import erase
from signoff.readers import Shell
from signoff.runtime import undo_copies
from tests.server.served import Served
from tests.support import activate, chain, refused

both_ways = pytest.mark.parametrize("signoff", ["embedded", "served"], indirect=True)


@pytest.fixture
def note(gate, tmp_path):
    (root := tmp_path / "repo").mkdir()
    (root / "note").write_text("first\n")

    @gate.tool(reader=Shell("command", root=root))
    def run(command: str) -> None:
        subprocess.run(["bash", "-c", command], cwd=root, check=True)

    return root / "note"


@pytest.fixture
def clock():
    """The command opens the database with the real clock."""


def run(task, command):
    return task.call("run", {"command": command})


def undo_events(gate):
    return [(each.kind, each.who) for each in chain(gate) if each.kind.startswith("resolution.")]


@both_ways
def test_undo_restores_the_files_once_and_records_who_did_it(signoff, gate, task, note):
    action = run(task, "rm note")
    assert (action.tier, note.exists()) == ("L1", False)
    assert f"signoff undo {action.id}" in signoff(f"show {action.id}")

    assert "is undone: Delete note" in signoff(f"undo {action.id} --by alice")
    assert (note.read_text(), list(undo_copies.folder().iterdir())) == ("first\n", [])
    assert undo_events(gate) == [
        ("resolution.undo_requested", "person:alice"),
        ("resolution.compensated", "person:alice"),
    ]
    card = signoff(f"show {action.id}")
    assert ("since been undone" in card, "signoff undo" in card, "can be undone" in card) == (True, False, False)
    assert "since been undone" in signoff.refuses("not_compensable", f"undo {action.id} --by alice")


@both_ways
def test_undo_refuses_until_the_later_change_is_undone(signoff, task, note):
    first, second = run(task, "echo second > note"), run(task, "echo third > note")
    assert str(note) in signoff.refuses("changed_since", f"undo {first.id} --by olga")
    assert note.read_text() == "third\n"
    for action in (second, first):
        signoff(f"undo {action.id} --by olga")
    assert note.read_text() == "first\n"


@both_ways
def test_undo_says_why_it_cannot(signoff, gate, task, note):
    action = run(task, "rm note")
    gate.people.add("vic")
    signoff.refuses("not_eligible", f"undo {action.id} --by vic")
    signoff.refuses("not_compensable", f"undo {run(task, 'ls').id} --by alice")
    undo_copies.discard(action.id)
    signoff.refuses("no_undo_copy", f"undo {action.id} --by alice")
    assert not note.exists()


def test_many_files_that_are_copied_ask_only_under_the_policys_own_limit(gate, task, note):
    assert run(task, "mkdir many; touch many/{1..150}").tier == "L1"
    activate(gate, {"many_targets": 120})
    action = run(task, "rm -r many")
    assert (action.tier, action.summary) == ("L2", "Delete 150 files (0 bytes), none of which is in git: many/")


def test_a_call_that_raised_is_undone_too(gate, task, note):
    action = run(task, "echo half > note; false")
    assert action.state != "succeeded"
    gate.undo(action.id, by="alice")
    assert note.read_text() == "first\n"
    with refused("not_compensable"):
        gate.undo(action.id, by="alice")


def test_the_same_change_can_be_made_again_after_its_undo(gate, task, note):
    gate.undo(run(task, "echo second > note").id, by="alice")
    assert (run(task, "echo second > note").state, note.read_text()) == ("succeeded", "second\n")


def test_a_server_restores_the_copy_that_it_has(gate, task, note, monkeypatch):
    action = run(task, "rm note")
    monkeypatch.setattr(undo_copies, "exists", lambda _: False)
    with Served(gate) as served, Client(served.url, gate.tokens.create(person="olga").secret) as client:
        assert client.undo(action.id).code == "compensated"
    assert note.exists()


def test_erasing_an_action_removes_its_copy(gate, task, note):
    action = run(task, "rm note")
    task.close()
    erase.erase_task(gate._core, "default", task.id, "Asked for", None)
    assert not list(undo_copies.folder().iterdir())
    with refused("erased"):
        gate.undo(action.id, by="alice")
