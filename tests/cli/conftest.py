import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from signoff.cli import app
from tests.server.served import Served

APP = """
from pathlib import Path
from signoff import Applied, Gate, Money, Preview

gate = Gate()

@gate.tool(effects={"money"})
def pay(amount: int) -> str:
    Path("paid").write_text(str(amount))
    return "paid"

@pay.preview
def _(amount: int) -> Preview:
    return Preview(f"Pay {amount}", amount=Money(amount, "EUR"))

@pay.reconcile
def _():
    return Applied("found")
"""


class Shell:
    """Runs `signoff` in this process. `typed` is what the person answers."""

    def __call__(self, line, typed=None):
        result = self.run(line, typed)
        assert result.exit_code == 0, result.output
        return result.output

    def json(self, line):
        return json.loads(self.run(f"{line} --json", None).stdout)

    def refuses(self, code, line, typed=None):
        result = self.run(line, typed)
        assert result.exit_code == 1, result.output
        assert result.stderr.splitlines()[-1].startswith(f"error [{code}]: "), result.output
        return result.stderr

    def run(self, line, typed=None):
        return CliRunner().invoke(app, shlex.split(line), input=typed, catch_exceptions=False)


class ServedShell(Shell):
    """Runs the same lines through a server, with the token of whoever `--by` names, or else an admin's."""

    def __init__(self, served):
        self._served = served
        served.gate.people.add("alice")
        served.gate.people.add("root", {"admin", "auditor"})

    def run(self, line, typed=None):
        named = re.search(r" --by (\w+)", line)
        token = self._served.gate.tokens.create(person=named[1] if named else "root").secret
        line = line.replace(named[0], "") if named else line
        return super().run(f"{line} --server {self._served.url} --token {token}", typed)


@pytest.fixture
def signoff(request, db, monkeypatch):
    if getattr(request, "param", None) == "served":
        with Served(request.getfixturevalue("gate")) as served:
            yield ServedShell(served)
    else:
        monkeypatch.setenv("SIGNOFF_DB", db)
        yield Shell()


@pytest.fixture
def on_blank(blank_db, monkeypatch):
    """As `signoff`, where there is no database yet."""
    monkeypatch.setenv("SIGNOFF_DB", blank_db)
    return Shell()


@pytest.fixture
def program(monkeypatch):
    """payments.py in the current folder. Call this before a command imports it again."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("payments.py").write_text(APP)

    def forget():
        if module := sys.modules.pop("payments", None):
            module.gate.close()

    yield forget
    forget()
