"""Against Temporal's own dev server, with workers in processes of their own."""

import asyncio
import os
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
from temporalio.client import Client, WorkflowFailureError

from tests.bank import Bank
from tests.marks import sqlite_only
from tests.postgres import free_port
from tests.server.api.calling import until
from tests.support import approve

pytestmark = sqlite_only

ROOT = Path(__file__).parents[2]


def start(stack, *command, **options):
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, **options))
    stack.callback(process.kill)
    return process


@pytest.fixture(scope="module")
def address():
    if not shutil.which("temporal"):
        pytest.skip("Temporal's command line is not installed")
    port = str(free_port())
    with ExitStack() as stack:
        start(stack, "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port)
        ready = ["temporal", "operator", "namespace", "describe", "-n", "default", "--address", f"127.0.0.1:{port}"]
        until(lambda: subprocess.run(ready, capture_output=True).returncode == 0)
        yield f"127.0.0.1:{port}"


@pytest.fixture
def clock():
    """Other processes share the database, so the time is real."""


@pytest.fixture
def temporal(address, db, gate):
    class Temporal:
        queue = uuid.uuid4().hex

        def worker(self, *command):
            command = command or ("-m", "tests.integrations.temporal_worker", address, self.queue, db)
            paths = os.pathsep.join(map(str, (ROOT, ROOT / "src")))
            return start(stack, sys.executable, *command, env=os.environ | {"PYTHONPATH": paths, "SIGNOFF_DB": db})

        def begin(self, name, argument, queue=queue):
            """The workflow's handle, and the action that it waits for."""
            handle = self.run(client.start_workflow(name, argument, id=(id := uuid.uuid4().hex), task_queue=queue))
            until(lambda: [each for each in gate.inbox("bob") if each.task_id == id])
            return handle, next(each for each in gate.inbox("bob") if each.task_id == id)

    with ExitStack() as stack:
        Temporal.run = staticmethod(stack.enter_context(asyncio.Runner()).run)
        client = Temporal.client = Temporal.run(Client.connect(address))
        yield Temporal()


def test_the_example_sleeps_until_the_decision_and_adds_no_history_meanwhile(temporal, gate, address):
    temporal.worker(ROOT / "examples" / "temporal_refund.py", address)
    handle, action = temporal.begin("Refund", "A1", "refunds")
    until(lambda: temporal.run(handle.describe()).raw_description.pending_activities[0].attempt > 1)
    approve(gate, action)
    assert temporal.run(handle.result()) == "Refunded A1."
    events = temporal.run(handle.fetch_history()).events
    assert sum(each.HasField("activity_task_started_event_attributes") for each in events) == 1


def test_a_worker_killed_mid_activity_leaves_one_effect_and_the_workflow_waits_for_the_truth(temporal, gate):
    bank = Bank()
    Path("hang").touch()
    worker = temporal.worker()
    handle, action = temporal.begin("Credit", [5, 5])
    approve(gate, action)
    until(bank.path.read_text)
    worker.kill()
    Path("hang").unlink()
    temporal.worker()

    def last_try():
        return temporal.run(handle.describe()).raw_description.pending_activities[0].last_failure.message

    until(lambda: "outcome_unknown" in last_try() or "needs_recovery" in last_try())
    gate.resolve(action.id, by="olga", outcome="succeeded", evidence="It is in the ledger.", result="booked")
    ends = [(each["id"], each["state"], each["result"]) for each in temporal.run(handle.result())]
    assert (ends, bank.booked()) == ([(action.id, "succeeded", "booked")] * 2, [("a", 5)])


def test_a_rejection_is_an_outcome_a_refusal_fails_and_cancelling_withdraws(temporal, gate):
    temporal.worker()
    rejected, action = temporal.begin("Credit", [5])
    gate.reject(action.id, by="bob", reason="Wrong account.")
    assert "Wrong account." in temporal.run(rejected.result())[0]["message"]

    clashing, action = temporal.begin("Credit", [6, 7])
    gate.reject(action.id, by="bob", reason="No.")
    with pytest.raises(WorkflowFailureError) as failed:
        temporal.run(clashing.result())
    assert failed.value.cause.cause.type == "key_conflict"

    cancelled, action = temporal.begin("Credit", [8])
    temporal.run(cancelled.cancel())
    with pytest.raises(WorkflowFailureError):
        temporal.run(cancelled.result())
    assert (gate.action(action.id).code, Bank().booked()) == ("task_cancelled", [])


def test_what_is_too_large_for_temporal_ends_the_call_and_keeps_its_outcome(temporal, gate):
    async def export(*sizes):
        handle = await temporal.client.start_workflow("Export", sizes, id=uuid.uuid4().hex, task_queue=temporal.queue)
        return await asyncio.wait_for(handle.result(), 100)

    async def each_size():
        """For the last, the workflow assumes a higher limit than the server has."""
        return await asyncio.gather(*(export(1, size) for size in (1_000_000, 7_000_000)), export(1, 3_000_000, 2**30))

    temporal.worker()
    whole, *large = temporal.run(each_size())
    assert (len(whole["result"]), whole["result_omitted"]) == (1_000_000, False)
    assert [(each["state"], each["result"], each["result_omitted"]) for each in large] == [
        ("succeeded", None, True)
    ] * 2
    assert [len(gate.action(each["id"]).result) for each in large] == [7_000_000, 3_000_000]
    with pytest.raises(WorkflowFailureError) as failed:
        temporal.run(export(3_000_000, 1))
    assert (failed.value.cause.type, len(list(gate.actions()))) == ("too_large", 3)
    failed = temporal.run(export(1, -3_000_000))
    assert (failed["state"], failed["result_omitted"], "xxx" in failed["message"]) == ("failed", False, True)
