"""The five-minute path: a real script, in a real terminal and without one."""

import shlex
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pexpect
import pytest
from typer.testing import CliRunner

from signoff import Denied, Gate, OutcomeUnknown, Pending, Rejected
from signoff.cli import app
from signoff.views.cards.commands import command
from tests.marks import sqlite_only
from tests.support import approve

SCRIPT = '''
import asyncio, sys, threading
from signoff import ActionError, Gate

gate = Gate(actor="alice")

@gate.tool(effects={"external"})
def send(to: str) -> str:
    """Send an email."""
    return f"<sent to {to}>"

@gate.tool(effects={"external"})
async def post(to: str) -> str:
    return f"<posted to {to}>"

@gate.tool(effects={"money"})
def pay(to: str) -> str:
    return "<paid>"

def attempt(call, *args):
    try:
        print(call(*args))
    except (ActionError, KeyboardInterrupt, TimeoutError) as error:
        print(f"<{type(error).__name__}>", error)
'''
QUESTION = "Run this?"


@pytest.fixture
def script():
    children = []

    def script(body):
        Path("script.py").write_text(SCRIPT + body)
        # A run that was started in the background ignores Ctrl-C, and its children would inherit that.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        children.append(pexpect.spawn(sys.executable, ["script.py"], encoding="utf-8", timeout=60, preexec_fn=heed))
        return children[-1]

    yield script
    for child in children:
        child.close(force=True)


def answer(child, *lines):
    child.expect_exact(QUESTION)
    shown = child.before
    for line in lines:
        child.sendline(line)
    return shown


def states():
    with Gate() as gate:
        return {action.args["to"]: action.state for action in gate.actions()}


def test_only_a_yes_runs_the_call(script):
    child = script("""
for to in ("yes", "no", "empty", "eof", "interrupt", "unclear"):
    attempt(send, to)
attempt(pay, "l3")
""")
    shown = answer(child, "Y")
    assert "Send an email." in shown and "to: yes" in shown
    child.expect_exact("<sent to yes>")
    answer(child, "n", "wrong person")
    child.expect("<Rejected>.*alice said: wrong person")
    answer(child, "")
    child.expect_exact("<Pending>")
    answer(child)
    child.sendeof()
    child.expect_exact("<Pending>")
    answer(child)
    child.sendintr()
    child.expect_exact("<KeyboardInterrupt>")
    answer(child, "yesterday")
    answer(child, "")
    child.expect(pexpect.EOF)
    assert QUESTION not in child.before and "signoff people add" in child.before
    waiting = dict.fromkeys(("empty", "eof", "interrupt", "unclear", "l3"), "awaiting_approval")
    assert states() == {"yes": "succeeded", "no": "rejected", **waiting}


def test_threads_ask_one_at_a_time_and_a_spare_yes_does_not_approve_the_next_card(script):
    child = script("""
threads = [threading.Thread(target=attempt, args=(send, to)) for to in ("one", "two")]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
""")
    shown = answer(child, "y\ny")
    assert shown.count("Waiting for approval") == 1
    first, second = ("one", "two") if "to: one" in shown else ("two", "one")
    assert f"to: {second}" in answer(child, "n", "")
    child.expect(pexpect.EOF)
    assert states() == {first: "succeeded", second: "rejected"}


def test_an_async_call_leaves_the_loop_free_and_gives_the_keyboard_back_when_cancelled(script):
    child = script("""
import signal
async def main():
    first = asyncio.create_task(post("cancelled"))
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, first.cancel)
    await asyncio.wait([first])
    print(await post("second"))
asyncio.run(main())
""")
    answer(child)
    child.sendintr()
    assert "to: second" in answer(child, "y")
    child.expect_exact("<posted to second>")
    assert states() == {"cancelled": "awaiting_approval", "second": "succeeded"}


def test_a_decision_made_elsewhere_ends_the_question(script):
    child = script('attempt(send, "li")')
    answer(child)
    with Gate() as gate:
        approve(gate, gate.actions()[0], "alice")
    child.expect_exact("<sent to li>")
    assert states() == {"li": "succeeded"}


def paste(message):
    commands = [shlex.split(line)[1:] for line in message.splitlines() if line.startswith("    signoff ")]
    for words in commands:
        result = CliRunner().invoke(app, words)
        assert result.exit_code == 0, result.output
    return [words[0] for words in commands]


def test_without_a_terminal_it_says_how_to_approve_and_the_next_run_picks_that_up():
    Path("script.py").write_text(SCRIPT + 'attempt(send, "li"); print({"rich", "typer"} & set(sys.modules))')

    def run():
        return subprocess.run([sys.executable, "script.py"], input="y\n", capture_output=True, text=True).stdout

    first = run()
    assert first.startswith("<Pending>") and "--db" not in first
    assert first.endswith("set()\n"), "the library must not load the terminal's packages"
    assert paste(first) == ["show", "approve"]
    assert run().startswith("<sent to li>")


def test_at_l3_the_commands_enrol_whoever_is_missing(open_gate):
    gate = open_gate()
    gate.people.add("Bob O'Neil", "approver", tenant="acme")
    pay = gate.tool(lambda: "paid", name="pay", effects="money")
    with gate.task("t", "alice", tenant="acme"):
        with pytest.raises(Pending) as pending:
            pay()
        assert paste(str(pending.value)) == ["people", "show", "approve", "approve"]
        assert pay() == "paid"


def test_an_unknown_outcome_points_at_recovery(gate, shop, task):
    shop.fail_after.append(TimeoutError())
    with task:
        with pytest.raises(Pending) as pending:
            shop.refund("A1", "5")
        approve(gate, pending.value.action)
        with pytest.raises(OutcomeUnknown) as unknown:
            shop.refund("A1", "5")
    assert paste(str(unknown.value)) == ["recovery", "recovery"]


@sqlite_only
def test_after_a_no_or_a_pause_the_error_says_how_a_person_can_go_on(gate, shop, task):
    def ask(body):
        with task, pytest.raises(Pending) as pending:
            shop.email("li@example.com", body)
        return pending.value.action

    gate.reject(ask("1").id, by="alice", reason="No")
    for _ in ("the outcome", "a new call"):
        with pytest.raises(Rejected) as again:
            ask("1")
    assert isinstance(again.value, Denied)
    assert paste(str(again.value)) == ["lift-rejection"]
    for body in "123456":
        gate.reject(ask(body).id, by="alice")
    with pytest.raises(Denied) as asked_enough:
        ask("7")
    assert paste(str(asked_enough.value)) == ["task"]
    for body in "789":
        gate.reject(ask(body).id, by="bob", reason="No")
    with pytest.raises(Denied) as paused:
        ask("0")
    assert paste(str(paused.value)) == ["task"]
    assert ask("0").state == "awaiting_approval"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://app:s3cret@db/gate", "postgresql://app@db/gate"),
        ("postgresql://app:s3c?ret@db/gate", "postgresql://app@db/gate"),
        ("postgresql://db/gate?password=s3c@ret&sslmode=require", "'postgresql://db/gate?sslmode=require'"),
    ],
)
def test_a_suggested_command_never_holds_a_password(url, shown, monkeypatch):
    assert command(url, "inbox") == f"signoff inbox --db {shown}"
    monkeypatch.setenv("SIGNOFF_DB", url)
    assert command(url, "inbox") == 'signoff inbox --db "$SIGNOFF_DB"'


def test_a_dangerous_call_needs_more_than_one_key(script):
    child = script(
        "from signoff import Preview\nfrom signoff.readers import Findings\n"
        "class Bad:\n    def read(self, args): return Findings({'irreversible'}, Preview('Wipe'), danger='All goes.')\n"
        "@gate.tool(reader=Bad())\ndef wipe() -> str: return '<wiped>'\n"
        "attempt(wipe)\nattempt(wipe)\n"
    )
    for typed, outcome in (("y", "<Pending>"), ("wipe", "<wiped>")):
        child.expect_exact(QUESTION)
        child.sendline("y")
        child.expect_exact("This is dangerous")
        child.sendline(typed)
        child.expect_exact(outcome)


def test_one_key_approves_a_program_and_allows_it_from_then_on(script):
    Path("work").mkdir()
    child = script("""
from signoff.readers import Shell

@gate.tool(reader=Shell("command", root="work"))
def sh(command: str) -> str:
    return f"<ran {command}>"

for line in ("pytest", "pytest -q | tail", "mypy"):
    attempt(sh, line)
""")
    child.expect_exact("[g]rant (approve, and allow pytest here)")
    child.sendline("g")
    child.expect_exact("<ran pytest -q | tail>")
    child.expect_exact("allow mypy here")
