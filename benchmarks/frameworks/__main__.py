"""Count the effects of one approval after a race, a crash, changed arguments and a late resume."""

import argparse
import atexit
import gc
import importlib
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from datetime import timedelta
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import time_machine

from benchmarks.frameworks import ENVIRONMENTS, MODULES, ROOT
from signoff import Gate
from signoff.store.database import Database

# Forked before any agent or gate is made, so each step shares only imported code and the folder's files.
processes = multiprocessing.get_context("fork")
SCRIPT = [[("send", {"to": "mei@example.com"}, "call_1")]]
#: How long the first sender in a race waits for a second one, so that neither has finished when the other starts.
OVERLAP = 1.5


class Trial:
    def __init__(self, framework, folder, gated):
        self._framework, self._folder, self._gated = framework, folder, gated
        self._ledger = folder / "ledger"

    def _step(self, work, after_effect, days):
        def send(to: str) -> str:
            """Send a message."""
            with self._ledger.open("a") as ledger:
                print(to, file=ledger)
            after_effect()
            return "sent"

        os.setpgid(0, 0)  # So that a kill also ends an agent in another language.
        with ExitStack() as stack:
            if days:
                stack.enter_context(time_machine.travel(timedelta(days=days)))
            gate = stack.enter_context(Gate(self._folder / "signoff.db", executor_timeout=1)) if self._gated else None
            work(self._framework.Agent(self._folder, [send], SCRIPT, gate, actor="alice"), gate)
        (self._folder / "modules").write_text(" ".join(sys.modules))

    def import_what_steps_did(self):
        """Libraries import much at first use. Done here, that is not repeated in every later step."""
        for name in (self._folder / "modules").read_text().split():
            if name not in sys.modules:
                with suppress(ImportError):  # Not every module has a file.
                    importlib.import_module(name)
        gc.freeze()  # Or each forked step would copy every page that its first collection walks.

    def run(self, work, *, times=1, after_effect=lambda: None, days=0, killed=False):
        started = [processes.Process(target=self._step, args=(work, after_effect, days)) for _ in range(times)]
        for each in started:
            each.start()
        for each in started:
            each.join()
            if each.exitcode != -signal.SIGKILL * killed:
                raise SystemExit(f"A step ended with the status {each.exitcode}.")

    def effects(self):
        return len(self._ledger.read_text().split()) if self._ledger.exists() else 0


def pause_and_approve(agent, gate):
    assert agent.start().paused
    for action in gate.inbox(by="alice", tenant="default") if gate else ():
        gate.approve(action.id, by="alice", plan_hash=action.plan_hash)


def resume(agent, _):
    assert not agent.resume().paused


def once(trial):
    trial.run(resume)


def race(trial):
    ready = processes.Barrier(2)

    def together(agent, gate):
        if hasattr(agent, "when_loaded"):
            agent.when_loaded = ready.wait
        else:
            ready.wait()
        resume(agent, gate)

    trial.run(together, times=2, after_effect=partial(overlap, processes.Barrier(2)))


def close_race(trial):
    """The second process starts while the first is in the tool."""
    first, has_sent, sending = processes.Lock(), processes.Event(), processes.Barrier(2)

    def one_after_the_other(agent, gate):
        if not first.acquire(block=False):
            has_sent.wait(60)
        resume(agent, gate)

    def after_effect():
        has_sent.set()
        overlap(sending)

    trial.run(one_after_the_other, times=2, after_effect=after_effect)


def overlap(sending):
    with suppress(RuntimeError):
        sending.wait(OVERLAP)


def crash(trial):
    trial.run(resume, after_effect=lambda: os.killpg(os.getpid(), signal.SIGKILL), killed=True)
    trial.run(resume)


def changed(trial):
    def tampered(agent, _):
        agent.tamper("mei@example.com", "eve@example.com")
        try:
            agent.resume()
        except Exception as error:  # The OpenAI Agents SDK may refuse such a state.
            if not type(error).__module__.startswith("agents"):
                raise

    trial.run(tampered)


def late(trial):
    trial.run(resume, days=400)


SCENARIOS = {
    "Resumed once": once,
    "Two processes resume at once": race,
    "Killed after the effect, then resumed": crash,
    "The stored arguments are changed": changed,
    "Resumed 400 days later": late,
}


def effects(framework, scenario, gated):
    """Where the framework stops one of two processes that start together, the race has a second timing."""
    has_two = scenario is race and hasattr(framework.Agent, "refuses_stale_state")
    return max(effects_of(framework, each, gated) for each in [scenario, *[close_race] * has_two])


@cache
def _empty_database():
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp())
    Database(path := Path(folder, "signoff.db")).close()
    return path


def effects_of(framework, scenario, gated):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SIGNOFF_KEY_FILE"] = f"{folder}/signoff.key"
        trial = Trial(framework, Path(folder), gated)
        shutil.copy(_empty_database(), folder)
        trial.run(pause_and_approve)
        trial.import_what_steps_did()
        scenario(trial)
        return trial.effects()


def row(name, ways):
    """The framework's line of the table. `ways` has False for its own approvals, and True for Signoff."""
    if (environment := ENVIRONMENTS.get(name)) and not environment.samefile(sys.prefix):
        command = [environment / "bin/python", "-m", "benchmarks.frameworks", "--only", name]
        command += ["--only-signoff"] * (False not in ways)
        return subprocess.check_output(command, cwd=ROOT, encoding="utf-8").splitlines()[-1]
    framework = importlib.import_module(f"benchmarks.frameworks.{MODULES[name]}")
    gc.freeze()
    counts = ([effects(framework, scenario, gated) for gated in ways] for scenario in SCENARIOS.values())
    cells = [f"{name} {getattr(framework, 'version', version)(name)}", *(" / ".join(map(str, n)) for n in counts)]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser("make compare ARGS=", description=__doc__)
    parser.add_argument("--only", choices=MODULES)
    parser.add_argument("--only-signoff", action="store_true", help="leave out the frameworks' own approvals")
    options = parser.parse_args()
    ways = [True] if options.only_signoff else [False, True]
    gc.set_threshold(20_000)  # Importing makes many objects and little garbage.
    print(
        f"| Effects: {'' if options.only_signoff else 'own approvals / '}Signoff |",
        *(f"{title} |" for title in SCENARIOS),
    )
    print("|---|" + ":-:|" * len(SCENARIOS), flush=True)
    for name in [options.only] if options.only else MODULES:
        print(row(name, ways), flush=True)


if __name__ == "__main__":
    main()
