"""A Temporal worker whose tool books a credit, and then hangs if the file `hang` exists."""

import asyncio
import sys
import threading
from datetime import timedelta
from pathlib import Path

from temporalio import workflow
from temporalio.client import Client
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from signoff import Gate, NoEffect
    from signoff.integrations import temporal as signoff
    from tests.bank import Bank


@workflow.defn
class Credit:
    @workflow.run
    async def run(self, amounts: list[int]) -> list[signoff.Outcome]:
        options = {"key": "credit", "actor": "alice", "heartbeat_timeout": timedelta(seconds=3)}
        return [await signoff.call("credit", {"accounts": ["a"], "amount": each}, **options) for each in amounts]


@workflow.defn
class Export:
    @workflow.run
    async def run(self, sizes: list[int]) -> signoff.Outcome:
        args, limit = {"query": "x" * sizes[0], "size": sizes[1]}, {"payload_limit": sizes[2]} if sizes[2:] else {}
        return await signoff.call("export", args, key="export", actor="alice", **limit)


async def main(address, queue, db):
    with Gate(db, executor_timeout=3) as gate:
        bank = Bank().behind(gate, reconciles=False)
        bank.after["a"] = [threading.Event().wait] if Path("hang").exists() else []

        @gate.tool(effects="reversible")
        def export(query: str, size: int) -> str:
            if size < 0:
                raise NoEffect("x" * -size)
            return "x" * size

        client = await Client.connect(address)
        await Worker(client, task_queue=queue, workflows=[Credit, Export], activities=signoff.activities(gate)).run()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
