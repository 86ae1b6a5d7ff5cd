"""What each server and worker runs."""

import time

from signoff import Applied, Execution, Gate, NoEffect, NotApplied
from tests.soak import provider

gate = Gate(executor_timeout=10)


def send(job: int, run: Execution) -> int:
    """Book a job. The pauses leave time to be killed before the effect, and after it."""
    time.sleep(0.1)
    if not provider.book(run.idempotency_key, job, run.plan_hash):
        raise NoEffect("The key is void.")
    time.sleep(0.1)
    return job


def find(job: int, run: Execution):
    return Applied(job) if provider.find_or_void(run.idempotency_key) else NotApplied("The key is now void.")


for name, effect in {"tag": "reversible", "mail": "external", "pay": "money"}.items():
    gate.tool(send, name=name, effects={effect}).reconcile(find)
