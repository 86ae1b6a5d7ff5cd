"""`signoff serve` in a real process, ended by SIGKILL under a client that is at work."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from signoff import Client
from tests.forked import PYTHON
from tests.marks import durable

APP = """
import os, signal
from pathlib import Path
from signoff import Action, Gate
from signoff.engine.operations import results
from signoff.engine.queries import snapshots

gate = Gate()

def point(name):
    if os.environ["DIE"] == name:
        os.kill(os.getpid(), signal.SIGKILL)

def write(text: str) -> str:
    with Path("effects").open("a") as effects:
        print(text, file=effects)
    point(f"in {text}")
    return text

gate.tool(write, effects={"reversible"})
gate.tool(write, effects={"external"}, name="send")

def answering(core, loaded, snapshot=snapshots.action):
    point(f"after {loaded.plan.args['text']}")
    return snapshot(core, loaded)

results._VIEWS[Action] = answering
"""


@contextmanager
def server(db, port, die):
    command = [PYTHON, "-m", "signoff", "serve", "app:gate", "--db", db, "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | {"DIE": die}, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


@durable
@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="There is no SIGKILL here.")
def test_calls_and_waits_ride_out_two_kills_with_each_effect_once(db, open_gate):
    Path("app.py").write_text(APP)
    gate = open_gate(clock=None)
    token = gate.tokens.create(agent="bot").secret
    with ThreadPoolExecutor() as pool, server(db, 0, "after one") as (process, url), Client(url, token) as client:
        task, port = client.task("ticket-1", "alice"), url.rpartition(":")[2]
        pending = task.call("send", {"text": "three"})
        waiting = pool.submit(pending.wait, 90)
        first = pool.submit(task.call, "write", {"text": "one"})
        assert process.wait(60) == -signal.SIGKILL
        with server(db, port, "in two") as (process, _):
            assert first.result().result == "one"
            second = pool.submit(task.call, "write", {"text": "two"})
            assert process.wait(60) == -signal.SIGKILL
        with server(db, port, "never"):
            assert second.result().state in ("executing", "outcome_unknown", "needs_recovery")
            gate.approve(pending.id, by="alice", plan_hash=pending.plan_hash)
            assert waiting.result().state == "succeeded"
    assert Path("effects").read_text().split() == ["one", "two", "three"]
    assert len(gate.actions()) == 3
