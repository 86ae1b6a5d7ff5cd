"""The notes assistant on real files, with a scripted model behind a real endpoint."""

import codecs
import getpass
import io
import json
import runpy
import sys
from pathlib import Path

import pexpect
import pytest

from signoff import Gate, Stale
from tests.service import Service

SCRIPT = Path(__file__).parents[2] / "examples" / "notes_assistant.py"
EXAMPLE = runpy.run_path(str(SCRIPT))
RENAME = ("replace_in_notes", {"old": "Apollo", "new": "Borealis"})


def scripted(*replies):
    """Each reply is words, a list of calls (which all get the same id), or a raw (status, body)."""
    left = list(replies)

    def answer(request):
        reply = left.pop(0)
        if isinstance(reply, tuple):
            return reply
        message = {"role": "assistant", "content": reply}
        if isinstance(reply, list):
            functions = [{"name": name, "arguments": json.dumps(args)} for name, args in reply]
            calls = [{"id": "call_0", "type": "function", "function": function} for function in functions]
            message = {"role": "assistant", "content": None, "tool_calls": calls}
        return 200, {"choices": [{"message": message}]}

    return Service(answer)


def told(model):
    return [message["content"] for message in model.requests[-1].body["messages"] if message["role"] == "tool"]


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "my notes"
    (folder / "work").mkdir(parents=True)
    (folder / "plan.md").write_text("# Plan\nApollo ships in May.\n")
    (folder / "work" / "team.txt").write_text("Ask Li about Apollo.\nLunch at noon.\n")
    (folder / "tea.md").write_text("Buy tea.\n")
    return folder


@pytest.fixture
def chat(notes, monkeypatch):
    """Run the program in this process. The person says yes to each card, after `meanwhile`."""

    def chat(*replies, typed="Please\n", meanwhile=lambda action: None):
        def confirm(gate, id):
            action = gate.action(id)
            meanwhile(action)
            return gate.approve(id, by=action.actor, plan_hash=action.plan_hash)

        monkeypatch.setattr(Gate, "confirm", confirm)
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with scripted(*replies) as model:
            EXAMPLE["main"]([str(notes), "--url", f"{model.url}/v1", "--model", "scripted"])
        return model

    return chat


def test_at_a_terminal_reads_pass_a_note_is_confirmed_and_a_rewrite_shows_diffs_and_goes_stale(notes):
    create = ("create_note", {"name": "trips/京都.md", "text": "Book the train.\n"})
    replies = [[("list_notes", {}), ("read_note", {"name": "tea.md"})], [create], [RENAME], [RENAME], [RENAME]]
    with scripted(*replies, "Over to you.") as model:
        arguments = [str(SCRIPT), str(notes), "--url", f"{model.url}/v1", "--model", "scripted"]
        with pexpect.spawn(sys.executable, arguments, encoding="utf-8", timeout=60, dimensions=(50, 100)) as user:
            user.expect_exact("> ")
            user.sendline("Tidy up")
            user.expect_exact("Run this?")
            assert "[read_note: succeeded]" in user.before and "Book the train." in user.before
            assert not (notes / "trips").exists()
            user.sendline("y")

            user.expect_exact("Run this?")
            for line in ("Apollo ships in May.", "Borealis ships in May.", "about Apollo.", "about Borealis."):
                assert line in user.before
            (notes / "plan.md").write_text("# Plan\nApollo ships in June.\n")
            user.sendline("y")

            user.expect_exact("Run this?")
            assert "[replace_in_notes: stale]" in user.before and "Borealis ships in June." in user.before
            assert "Apollo" in (notes / "work" / "team.txt").read_text()
            user.sendline("")
            user.expect_exact("signoff inbox --by")
            with Gate(notes / ".signoff" / "signoff.db") as elsewhere:
                (waiting,) = elsewhere.inbox(getpass.getuser())
                elsewhere.approve(waiting.id, by=waiting.actor, plan_hash=waiting.plan_hash)
            user.expect_exact("Over to you.")
            user.sendeof()
            user.expect(pexpect.EOF)
    assert user.exitstatus == 0
    assert (notes / "trips" / "京都.md").read_text() == "Book the train.\n"
    assert (notes / "plan.md").read_text() == "# Plan\nBorealis ships in June.\n"
    assert [text.split(":")[0].split(".")[0] for text in told(model)[2:]] == [
        "Done",
        "Not executed",
        "Done",
        "Not executed",
    ]
    assert {request.path for request in model.requests} == {"/v1/chat/completions"}


def test_a_reused_call_id_is_a_new_call_and_a_long_note_is_read_whole(chat, notes):
    (notes / "long.md").write_text("word " * 2000)
    read = ("read_note", {"name": "plan.md"})
    model = chat([read, ("read_note", {"name": "long.md"})], [RENAME], [read], "Done.")
    first, long, _, again = told(model)
    assert "Apollo" in first and "Borealis" in again
    assert long == "word " * 2000


def test_a_rewrite_changes_only_the_text_however_the_file_was_saved(chat, notes):
    (notes / "WINDOWS.TXT").write_bytes(codecs.BOM_UTF8 + b"one\r\ntwo\r\n\r\nend")
    (notes / "unix.md").write_bytes(b"one\ntwo\n")
    (notes / "unix.md").chmod(0o640)
    (notes / "wide.txt").write_text("one\ntwo\n", "utf-16")
    cards = []
    edit = ("replace_in_notes", {"old": "one\ntwo", "new": "一\n\\1"})
    model = chat([edit, ("read_note", {"name": "wide.txt"})], "Done.", meanwhile=cards.append)
    assert (notes / "WINDOWS.TXT").read_bytes() == codecs.BOM_UTF8 + "一\r\n\\1\r\n\r\nend".encode()
    assert (notes / "unix.md").read_bytes() == "一\n\\1\n".encode()
    assert (notes / "unix.md").stat().st_mode & 0o777 == 0o640
    assert (notes / "wide.txt").read_text("utf-16") == "one\ntwo\n"
    assert list(cards[0].preview.evidence) == ["Left alone: wide.txt"]
    assert "wide.txt is not UTF-8" in told(model)[1]
    assert [path.name for path in notes.glob(".*")] == [".signoff"]


def test_no_name_leads_out_of_the_notes(chat, notes, tmp_path):
    (outside := tmp_path / "outside.md").write_text("Apollo is private")
    (notes / "link.md").symlink_to(outside)
    (notes / "door").symlink_to(tmp_path)
    names = ["../outside.md", str(outside), "link.md", "door/outside.md", ".signoff/x.md", "run.sh", "a\0.md", ""]
    calls = [
        call
        for name in names
        for call in (
            ("read_note", {"name": name}),
            ("create_note", {"name": name, "text": "x"}),
            ("replace_in_notes", {**RENAME[1], "names": [name]}),
        )
    ]
    *refusals, listed, _ = told(chat([*calls, ("list_notes", {}), RENAME], "Done."))
    assert len(refusals) == len(calls) and all("is not a note" in text for text in refusals)
    assert listed == str(["plan.md", "tea.md", "work/team.txt"])
    assert outside.read_text() == "Apollo is private"


def test_a_note_that_appears_during_the_wait_is_not_replaced(chat, notes):
    create = ("create_note", {"name": "new.md", "text": "The model's"})
    model = chat([create], "Sorry.", meanwhile=lambda _: (notes / "new.md").write_text("Mine"))
    assert "new.md exists already" in told(model)[0]
    assert (notes / "new.md").read_text() == "Mine"


def test_a_save_after_the_last_preview_is_not_overwritten(notes):
    notebook = EXAMPLE["Notebook"](notes)
    _, version = notebook.read("tea.md")
    (notes / "tea.md").write_text("Buy coffee.\n")
    with pytest.raises(Stale):
        notebook.rewrite("tea.md", "Buy more tea.\n", version)
    assert (notes / "tea.md").read_text() == "Buy coffee.\n"


def test_walking_away_from_a_card_cancels_the_request(chat, notes):
    def interrupt(action):
        raise KeyboardInterrupt

    chat([RENAME], meanwhile=interrupt)
    with Gate(notes / ".signoff" / "signoff.db") as gate:
        assert [action.state for action in gate.actions()] == ["cancelled"]


def test_a_failing_endpoint_is_reported_without_the_key_and_the_chat_goes_on(chat, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hush")
    model = chat((401, {"error": "sk-hush is wrong"}), (200, b"<html>"), "\x1b[2JHello", typed="a\n\nb\nc\n")
    shown = capsys.readouterr().out
    assert model.requests[0].headers["Authorization"] == "Bearer sk-hush"
    assert "status 401" in shown and "status 200, <html>" in shown and "Hello" in shown
    assert "sk-hush" not in shown and "\x1b" not in shown


def test_a_model_that_never_stops_is_stopped(chat, capsys):
    chat(*[[("list_notes", {})]] * EXAMPLE["MOST_STEPS"])
    assert "I stopped after 20 steps" in capsys.readouterr().out
