"""A sequence over MCP: through `signoff mcp`, and at a served gate."""

from contextlib import closing
from pathlib import Path

import pytest
from mcp import Client

from signoff.integrations.mcp.source import Source
from tests.integrations.curious import Curious, on_loopback, proxied
from tests.integrations.test_mcp import MOODY, over_stdio, proxy, said, until, with_header
from tests.integrations.test_sequence_tool import says_not_applied
from tests.marks import sqlite_only
from tests.server.served import Served
from tests.support import EMAIL, activate, approve

pytestmark = [sqlite_only, pytest.mark.anyio]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    """The proxy is another process, so all go by the real clock."""


def job(*steps):
    return "propose_sequence", {"steps": [{"tool": name, "args": args} for name, args in steps]}


def act(how):
    return "act", {"how": how}


def ledger():
    return Path("ledger").read_text().split()


async def test_the_proxy_runs_its_servers_tools_as_steps_across_a_restart(db, gate):
    command, whole = proxy(db, "--", *MOODY), job(act("one"), act("two"))
    async with over_stdio(*command, mode="legacy") as host:
        assert "propose_sequence" in [tool.name for tool in (await host.list_tools()).tools]
        assert "Step 2 (nope): You were given no tool" in said(await host.call_tool(*job(act("one"), ("nope", {}))))
        assert "Step 1 (act)" in said(await host.call_tool(*job(act(5))))
        waits = await host.call_tool(*whole)
    [sequence] = gate.inbox(by="bob")
    assert waits.is_error and sequence.id in said(waits)
    approve(gate, sequence)
    async with over_stdio(*command) as host:
        done = await host.call_tool(*whole)
        assert not done.is_error and said(done).endswith("Result: did one\nStep 2 (act): Done. Result: did two")

        await host.call_tool(*job(act("three"), act("fail"), act("four")))
        stopped = approve(gate, *gate.inbox(by="bob"))
        await until(lambda: gate.action(stopped.id).done)  # The model has not asked again.
        answer = await host.call_tool("signoff_wait", {"action_id": stopped.id})
        assert answer.is_error and "did three" in said(answer) and "Step 3 (act): Not run" in said(answer)
        rest = gate.remainder(stopped.id, by="alice")
        approve(gate, gate.narrow(rest.id, by="bob", without=[rest.steps[0].id]))
        await until(lambda: gate.action(stopped.id).code == "completed")
    assert ledger() == ["one", "two", "three", "fail", "four"]


async def test_a_harmless_step_needs_a_person_and_a_disabled_tool_is_no_step(gate):
    activate(gate, {"tools": {"look": {"effects": "read"}, "pay": {"effects": "reversible"}}})
    bank = Curious()
    async with (
        on_loopback(lambda _: bank.server.streamable_http_app()) as url,
        proxied(gate, Source(name="bank", url=f"{url}/mcp", hidden=["pay"])) as server,
        Client(server) as host,
    ):
        assert "Step 2 (pay): You were given no tool" in said(await host.call_tool(*job(("look", {}), ("pay", {}))))
        await host.call_tool(*job(("look", {})))
        [sequence] = gate.inbox(by="bob")
        assert says_not_applied(sequence) and not bank.calls
        approve(gate, sequence)
        await until(lambda: gate.action(sequence.id).state == "succeeded")


async def test_a_served_gate_takes_steps_only_of_the_tokens_tools(gate, shop):
    token = gate.tokens.create(agent="bot", tools=["email", "lookup"], for_actor="alice").secret
    with closing(Served(gate)) as served:
        async with with_header(f"{served.url}/mcp", f"Authorization: Bearer {token}") as host:
            look = "lookup", {"order_id": "A1"}
            assert "Step 2 (tag): You were given" in said(await host.call_tool(*job(look, ("tag", {"order_id": "A1"}))))
            await host.call_tool(*job(look))
            assert says_not_applied(approve(gate, *gate.inbox(by="bob")))
            waits = await host.call_tool(*job(look, ("email", EMAIL)))
            approve(gate, *gate.inbox(by="bob"))
            done = await host.call_tool("signoff_wait", {"action_id": waits.structured_content["action_id"]})
    assert not done.is_error and said(done).endswith('{"version": 1}\nStep 2 (email): Done. Result: sent')
    assert len(shop.effects) == 1
