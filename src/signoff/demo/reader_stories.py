"""The stories of general tools: a shell on real files, and SQL on a real table, each in a scratch folder."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from signoff.demo.narration import Narrator
from signoff.demo.shop import Shop, run_sql
from signoff.demo.stories import approve, story
from signoff.demo.tools import ACTOR
from signoff.sdk.gate import Gate
from signoff.views.action import Action


@contextmanager
def _scratch() -> Iterator[Path]:
    """It holds the undo copies too, so that nothing is left behind."""
    with (
        tempfile.TemporaryDirectory(prefix="shop-") as folder,
        patch.dict(os.environ, SIGNOFF_UNDO_DIR=f"{folder}/undo"),
    ):
        yield Path(folder).resolve()


def _files(folder: Path, count: int, suffix: str) -> Path:
    folder.mkdir(parents=True)
    for number in range(1, count + 1):
        (folder / f"{number:03}{suffix}").write_text(f"Number {number}\n" * 200)
    return folder


@story("shell", "A shell: ls passes, an edit is undone, a deletion asks")
def shell_story(gate: Gate, _shop: Shop, tell: Narrator) -> None:
    from signoff.readers import Shell

    if sys.platform == "win32":
        tell.say("This story is left out. On Windows, Signoff reads no shell command, and asks about each one.")
        return
    with _scratch() as folder:
        site, invoices = folder / "site", _files(folder / "invoices", 48, ".pdf")
        drafts = _files(site / "drafts", 12, ".md")
        task = gate.task("tidy-up", ACTOR, goal="Tidy the shop's website")

        @gate.tool(reader=Shell("command", root=site))
        def shell(command: str) -> str:
            """Run a shell command."""
            return subprocess.run(["sh", "-c", command], cwd=site, check=True, capture_output=True, text=True).stdout

        def run(command: str) -> Action:
            action = task.call("shell", {"command": command})
            tell.step("agent", f"runs `{command}`, which is {action.tier}.", action)
            return action

        def count() -> None:
            tell.shop(f"Drafts: {len(list(drafts.glob('*')))}. Invoices: {len(list(invoices.glob('*')))}.")

        run("ls drafts | wc -l")
        removed = run("rm -r drafts")
        count()
        gate.undo(removed.id, by=ACTOR)
        tell.step(ACTOR, "still needs them, and undoes that.")
        count()

        outside = run("ls && rm -r ../invoices")
        tell.card(outside)
        tell.step(ACTOR, "rejects it.")
        tell.answer(gate.reject(outside.id, by=ACTOR, reason="We must keep invoices for ten years."))
        count()


@story("sql", "SQL: the card counts the rows, and one more row stops it")
def sql_story(gate: Gate, _shop: Shop, tell: Narrator) -> None:
    from signoff.readers import Sql

    with _scratch() as folder:
        path, task = folder / "customers.db", gate.task("clean-list", ACTOR, goal="Remove the closed accounts")
        execute = partial(run_sql, path)
        execute("CREATE TABLE users (id INTEGER PRIMARY KEY, active INTEGER)")
        numbers = "WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 5000)"
        execute(f"{numbers} INSERT INTO users SELECT i, i % 16 > 0 FROM n")

        @gate.tool(reader=Sql("query", database=path))
        def sql(query: str) -> list[Any]:
            """Run a SQL statement."""
            return execute(query)

        def count() -> None:
            tell.shop(f"Users: {execute('SELECT count(*) FROM users')[0][0]:,}.")

        read = task.call("sql", {"query": "SELECT count(*) FROM users WHERE active = 0"})
        tell.step("agent", f"counts the closed accounts, which is {read.tier}.", read)
        action = task.call("sql", {"query": "DELETE FROM users WHERE active = 0"})
        tell.step("agent", "asks to delete them.")
        tell.card(action)
        approve(gate, tell, action, ACTOR)

        tell.meanwhile("Before it runs, one more customer closes her account.")
        execute("UPDATE users SET active = 0 WHERE id = 4999")
        tell.answer(action.wait(timeout=30))
        count()
        again = task.retry(action.id)
        tell.step("agent", f"asks again: {again.summary}.", again)
        approve(gate, tell, again, ACTOR)
        tell.answer(again.wait(timeout=30))
        count()
