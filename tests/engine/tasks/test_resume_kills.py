"""One five-step task in real processes, each ended by SIGKILL at the first point that none has died at yet.

The first process is the agent. All later ones are workers that know only the handler's name. The test
plays the people, from a process that has no tools.
"""

import os
import signal
from datetime import UTC, datetime
from pathlib import Path

from signoff import Applied, Execution, Gate, NotApplied
from signoff.testing import ManualClock
from tests.bank import Bank
from tests.marks import durable
from tests.processes import processes
from tests.support import approve, chain, first_break

pytestmark = durable

#: Each step's effects. Those of `reserve` and `pay` can be looked up; for the others a person must look.
STEPS = {"reserve": "reversible", "notify": "external", "pay": "money", "file": "reversible", "thank": "external"}
PAUSES = ("question", "notify", "pay", "escalation", "thank")


def die_once_at(point):
    if not (mark := Path("deaths", point)).exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)


def declare(gate, bank, name):
    @gate.tool(effects=STEPS[name], name=name)
    def step(amount: int, run: Execution) -> int:
        die_once_at(f"before {name}")
        bank.book(name, amount, run.idempotency_key)  # It would book a repeat.
        die_once_at(f"in {name}")
        return amount + 1

    if name in ("reserve", "pay"):

        @step.reconcile
        def _(amount, run):
            return Applied(amount + 1) if bank.receipt(run.idempotency_key) else NotApplied()


def five_steps(task, data):
    def paused(name, wait):
        if wait.state in ("open", "awaiting_approval"):
            die_once_at(f"pause for {name}")
        return not wait.done

    amount, durable = data["amount"], {"checkpoint": data, "resume": "five steps"}
    for name in STEPS:
        if name == "notify":
            if paused("question", asked := task.ask("How much more?", form={"type": "integer"}, key="ask", **durable)):
                return
            amount += asked.answer
        if name == "file" and paused("escalation", task.escalate("May I file it?", key="escalate", **durable)):
            return
        action = task.call(name, {"amount": amount}, key=name, **durable)
        if action.state == "failed":
            action = task.retry(action.id)
        if paused(name, action):
            return
        die_once_at(f"after {name}")
        amount = action.result
    task.close()


def process(db, key_file, folder, now, is_agent):
    os.environ["SIGNOFF_KEY_FILE"] = key_file
    os.chdir(folder)
    with Gate(db, clock=ManualClock(datetime.fromtimestamp(now, UTC))) as gate:
        for name in STEPS:
            declare(gate, Bank(), name)
        gate.on_resume("five steps")(five_steps)
        if is_agent:
            five_steps(gate.task("job", actor="alice"), {"amount": 1})
        for _ in range(3):
            gate.tick()


def be_the_people(gate, bank):
    for question in gate.questions():
        by, answer = ("sue", "Yes") if question.kind == "escalation" else ("alice", 10)
        gate.answer(question.id, by=by, answer=answer)
    for action in gate.actions(state="awaiting_approval"):
        approve(gate, action)
    for action in gate.actions(state="needs_recovery"):
        if bank.receipt(action.idempotency_key):
            result = action.args["amount"] + 1
            gate.resolve(action.id, by="olga", outcome="succeeded", evidence="In the ledger.", result=result)
        else:
            by = "olga" if action.tier == "L1" else "bob"
            gate.resolve(action.id, by=by, outcome="failed", evidence="Not in the ledger.")


def test_a_five_step_task_killed_at_each_step_and_each_pause_has_each_effect_once(db, gate, clock, tmp_path):
    bank, deaths, exits = Bank(), tmp_path / "deaths", []
    deaths.mkdir()
    while not exits or gate.task("job").status != "completed":
        assert len(exits) < 80, [action.message for action in gate.actions() if not action.done]
        where = db, os.environ["SIGNOFF_KEY_FILE"], tmp_path
        child = processes.Process(target=process, args=(*where, clock.now(), not exits))
        child.start()
        child.join()
        exits.append(child.exitcode)
        clock.advance(31)
        be_the_people(gate, bank)

    points = {f"{when} {name}" for name in STEPS for when in ("before", "in", "after")}
    points |= {f"pause for {name}" for name in PAUSES}
    assert {mark.name for mark in deaths.iterdir()} == points
    assert [code for code in exits if code] == [-signal.SIGKILL] * len(points)
    assert bank.booked() == [("reserve", 1), ("notify", 12), ("pay", 13), ("file", 14), ("thank", 15)]
    assert [question.state for question in gate.questions(task="job")] == ["answered", "answered"]
    assert first_break(chain(gate, "job")) is None
    assert gate.recovery() == []
