"""A Temporal workflow that refunds through the gate. This file is its worker: python temporal_refund.py [ADDRESS]"""

import asyncio
import sys

from temporalio import workflow
from temporalio.client import Client
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from signoff import Gate
    from signoff.integrations import temporal as signoff


@workflow.defn
class Refund:
    @workflow.run
    async def run(self, order_id: str) -> str:
        outcome = await signoff.call("refund", {"order_id": order_id}, key="refund", actor="alice")
        return outcome.result if outcome.state == "succeeded" else outcome.message


async def main(address: str) -> None:
    with Gate() as gate:

        @gate.tool(effects={"money"})
        def refund(order_id: str) -> str:
            """Refund an order."""
            return f"Refunded {order_id}."

        client = await Client.connect(address)
        worker = Worker(client, task_queue="refunds", workflows=[Refund], activities=signoff.activities(gate))
        async with gate.worker():
            await worker.run()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if sys.argv[1:] else "127.0.0.1:7233"))
