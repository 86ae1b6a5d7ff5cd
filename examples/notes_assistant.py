"""A notes assistant on real files, for any OpenAI-compatible endpoint.

    python examples/notes_assistant.py ~/notes --url http://localhost:11434/v1 --model qwen3

Reads pass. A new note is confirmed. A rewrite shows a diff for each file, and writes nothing if one of them
changes while you decide. Set OPENAI_API_KEY if the endpoint wants a key.
"""

import argparse
import codecs
import getpass
import hashlib
import os
import re
import shlex
import shutil
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import httpx
from pydantic import Field

from signoff import Action, Applied, Execution, Gate, NoEffect, NotSeen, Preview, Stale, Target, Task

PROMPT = "You look after the user's notes. Use the tools, and say that something is done only if its result says so."
# A new note is easily undone, so it would pass with a receipt. This rule asks first.
POLICY = {"rules": [{"name": "confirm-new-notes", "tools": ["create_note"], "tier": "L2"}]}
# Beyond this many targets the gate wants two approvers, and a notebook has one owner.
MOST_NOTES = 100
MOST_BYTES = 100_000
MOST_STEPS = 20


class Notebook:
    """A folder of notes. The model chooses the names, so none may lead anywhere else."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def holds(self, name: str) -> bool:
        path = self.folder / name
        return (
            name.isprintable()
            and path.suffix.lower() in (".md", ".txt")
            and not Path(name).anchor
            and not any(part.startswith(".") for part in Path(name).parts)  # Also "..".
            and path == Path(os.path.realpath(path))  # No link on the way.
        )

    def path(self, name: str) -> Path:
        if not self.holds(name):
            raise NoEffect(f"{name!r} is not a note. A note is a .md or .txt file inside the folder, such as a/b.md.")
        return self.folder / name

    def names(self) -> list[str]:
        found = (path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*") if path.is_file())
        return sorted(filter(self.holds, found))

    def read(self, name: str) -> tuple[str, str]:
        """The text, with its line ends as they are, and a version that changes with any byte."""
        try:
            with self.path(name).open("rb") as file:
                data = file.read(MOST_BYTES + 1)
            if len(data) > MOST_BYTES:
                raise NoEffect(f"{name} is larger than {MOST_BYTES:,} bytes.")
            return data.decode("utf-8-sig"), hashlib.sha256(data).hexdigest()[:16]
        except UnicodeDecodeError:
            raise NoEffect(f"{name} is not UTF-8. Save it as UTF-8 first.") from None
        except OSError as error:
            raise NoEffect(f"{name} cannot be read: {error.strerror}.") from None

    def rewrite(self, name: str, text: str, version: str) -> None:
        """The conditional write. The file is swapped whole, so a crash cannot leave half a note."""
        path = self.path(name)
        if self.read(name)[1] != version:
            raise Stale(f"{name} has changed.")
        if not os.access(path, os.W_OK) or not os.access(path.parent, os.W_OK):
            raise NoEffect(f"{name} is read-only.")
        mark = codecs.BOM_UTF8 if path.read_bytes().startswith(codecs.BOM_UTF8) else b""
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            draft.write_bytes(mark + text.encode())
            shutil.copymode(path, draft)
            draft.replace(path)


def replaced(text: str, old: str, new: str) -> str:
    """Models end a line with LF. A file that uses CRLF matches all the same, and keeps its CRLF."""
    pattern = r"\r?\n".join(map(re.escape, re.split(r"\r?\n", old)))
    new = re.sub(r"\r?\n", "\r\n" if "\r\n" in text else "\n", new)
    return re.sub(pattern, lambda _: new, text)


def add_tools(gate: Gate, notes: Notebook) -> None:
    @gate.tool(effects={"read"})
    def list_notes() -> list[str]:
        """List the names of all notes."""
        return notes.names()

    @gate.tool(effects={"read"})
    def read_note(name: str) -> str:
        """Read one note."""
        return notes.read(name)[0]

    @gate.tool(effects={"reversible"})
    def create_note(name: str, text: str) -> str:
        """Write a new note, such as trips/kyoto.md. It never replaces one."""
        path = notes.path(name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = path.open("xb")
        except OSError as error:
            raise NoEffect(f"{name} cannot be made: {error.strerror}.") from None
        with file:
            file.write(text.encode())
        return f"Created {name}."

    @create_note.preview
    def _(name: str, text: str) -> Preview:
        if notes.path(name).exists():
            raise Stale(f"{name} exists already.")
        return Preview(f"Create the note {name}", targets=[Target("note", name, after=text)])

    @gate.tool(effects={"irreversible"}, batch="items")
    def replace_in_notes(
        old: Annotated[str, Field(min_length=1)], new: str, run: Execution, names: list[str] | None = None
    ) -> str:
        """Replace an exact text wherever it occurs in these notes, or in all notes."""
        (note,) = run.targets  # Called once for each note, with the text that the person saw.
        notes.rewrite(note.id, note.after, note.version)
        return f"Rewrote {note.id}."

    @replace_in_notes.preview
    def _(old: str, new: str, names: list[str] | None) -> Preview:
        targets, skipped = [], {}
        for name in notes.names() if names is None else sorted({Path(name).as_posix() for name in names}):
            try:
                text, version = notes.read(name)
            except NoEffect as why:
                if names is not None:
                    raise
                skipped[f"Left alone: {name}"] = str(why)
                continue
            if (after := replaced(text, old, new)) != text:
                targets.append(Target("note", name, version=version, before=text, after=after))
        if len(targets) > MOST_NOTES:
            raise NoEffect(f"That would change {len(targets)} notes. Name at most {MOST_NOTES} at a time.")
        return Preview(f"Rewrite {len(targets)} of your notes", targets=targets, evidence=skipped)

    @replace_in_notes.reconcile
    def _(run: Execution) -> Applied | NotSeen:
        (note,) = run.targets
        return Applied(f"Rewrote {note.id}.") if notes.read(note.id)[0] == note.after else NotSeen()


def respond(model: Callable[[list[dict]], dict], messages: list[dict], task: Task, decide: Callable) -> str:
    """The tool-calling loop: run the model's calls through the gate until it answers in words."""
    for _ in range(MOST_STEPS):
        reply = model(messages)
        messages.append(reply)
        if not reply.get("tool_calls"):
            return reply.get("content") or ""
        for call in reply["tool_calls"]:
            # Models reuse call ids, even within one reply. A call's place in the conversation is its own.
            key = f"message-{len(messages)}"
            action = task.call(call["function"]["name"], call["function"].get("arguments") or {}, key=key)
            if action.state == "awaiting_approval":
                action = decide(action)
            show(f"[{action.tool}: {action.state}]")
            # `message` says what happened and what to do next, but shortens a long result.
            whole = action.tier == "L0" and action.state == "succeeded"
            content = str(action.result) if whole else action.message
            messages.append({"role": "tool", "tool_call_id": call.get("id"), "content": content})
    return f"I stopped after {MOST_STEPS} steps. Tell me if I should go on."


def show(text: str) -> None:
    """The model's text must not be able to move the cursor, and so draw over a card."""
    print("".join(char if char.isprintable() or char in "\n\t\u3000" else "�" for char in text), flush=True)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the notes are")
    parser.add_argument("--url", required=True, help="the endpoint, up to and including /v1")
    parser.add_argument("--model", required=True)
    options = parser.parse_args(argv)
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    notes, user = Notebook(options.folder), getpass.getuser()
    db = notes.folder / ".signoff" / "signoff.db"
    db.parent.mkdir(mode=0o700, exist_ok=True)  # The plans hold copies of the notes.
    headers = {"Authorization": f"Bearer {key}"} if (key := os.environ.get("OPENAI_API_KEY", "").strip()) else {}

    def model(messages: list[dict]) -> dict:
        tools = [{"type": "function", "function": schema} for schema in gate.schemas()]
        response = http.post("chat/completions", json={"model": options.model, "messages": messages, "tools": tools})
        try:
            return dict(response.json()["choices"][0]["message"])
        except (ValueError, LookupError, TypeError):
            text = response.text.replace(key, "…") if key else response.text
            raise httpx.HTTPError(f"status {response.status_code}, {text[:300]}") from None

    def decide(action: Action) -> Action:
        action = gate.confirm(action.id)
        if action.state == "awaiting_approval":
            show(f"Waiting. In another terminal: signoff inbox --by {shlex.quote(user)} --db {shlex.quote(str(db))}")
        return action.wait()

    with Gate(db, policy=POLICY) as gate, httpx.Client(base_url=options.url, headers=headers, timeout=300) as http:
        add_tools(gate, notes)
        task = gate.task(f"chat-{uuid.uuid4().hex[:12]}", actor=user)
        messages = [{"role": "system", "content": PROMPT}]
        with gate.worker():  # It expires what nobody decides, and looks into writes that a crash left in doubt.
            try:
                while True:
                    if not (request := input("> ").strip()):
                        continue
                    messages.append({"role": "user", "content": request})
                    try:
                        show(respond(model, messages, task, decide))
                    except httpx.HTTPError as error:
                        show(f"The model gave no reply ({error}). Check --url, --model and the key, or try again.")
            except (EOFError, KeyboardInterrupt):
                print()
            finally:
                task.close()  # What still waits is cancelled, so that a later run cannot carry it out.


if __name__ == "__main__":
    main()
