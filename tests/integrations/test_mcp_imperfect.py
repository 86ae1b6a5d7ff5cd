"""The proxy, in this process, in front of servers that are down, noisy, or break the protocol in their lists."""

import asyncio
import json
import os
import socket
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
from mcp import Client, MCPError

from signoff.integrations.mcp import proxy as proxy_module
from signoff.integrations.mcp import upstream
from signoff.integrations.mcp.gated import GatedCalls
from signoff.integrations.mcp.proxy import Proxy
from signoff.integrations.mcp.source import Source
from signoff.model import bounds
from tests.integrations.test_mcp import GENERATIONS, SERVERS, over_stdio, said, until, waiting
from tests.marks import sqlite_only
from tests.support import activate, approve

pytestmark = [sqlite_only, pytest.mark.anyio]

OBJECT = {"type": "object"}
SOUND = {"tools/list": {"": {"tools": [{"name": "act", "inputSchema": OBJECT}]}}}
WITH_PROMPT = SOUND | {"prompts/list": {"": {"prompts": [{"name": "greet"}]}}}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(upstream, "_FIRST_PAUSE", 0.05)
    monkeypatch.setattr(upstream, "_LONGEST_PAUSE", 0.2)


def untidy(name, lists=SOUND, **how):
    """Also changes how the server of this name behaves from its next start."""
    Path("new.json").write_text(json.dumps({"lists": lists} | how))
    path = Path("new.json").replace(f"{name}.json").resolve()
    return Source(name=name, command=sys.executable, args=["-S", str(SERVERS / "untidy.py"), str(path)])


@asynccontextmanager
async def gated(gate, *sources, waits_for_all=True, **options):
    proxy = Proxy(list(sources))
    async with proxy.connected(waits_for_all=waits_for_all):
        calls = GatedCalls(gate, gate.task("mcp", "alice"), proxy.upstreams, trusts_annotations=True, hint="")
        async with Client(await proxy.server(calls, 0), cache=None, **options) as host:
            yield host


async def listed(host):
    """The tools by name, and what the model is told beside them."""
    *tools, last = (await host.list_tools()).tools
    return {tool.name: tool for tool in tools if tool.name != "propose_sequence"}, last.description.partition("\n\n")[2]


async def approved(gate, host, name, args):
    assert "needs approval" in said(await host.call_tool(name, args))
    action = approve(gate, waiting(gate))
    await until(lambda: gate.action(action.id).state not in ("approved", "executing"))
    return await host.call_tool("signoff_wait", {"action_id": action.id})


async def test_what_works_is_served_and_the_rest_is_named_and_picked_up(gate, caplog):
    heard = []

    async def hear(message):
        heard.append(message.method)

    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        sources = [
            untidy("good", noisy=True),
            untidy("broken", exits=True),
            untidy("unlisted", {"prompts/list": WITH_PROMPT["prompts/list"], "tools/list": {}, "resources/list": {}}),
            Source(name="missing", command=str(Path("no-such-program").resolve())),
            Source(name="far", url=f"http://127.0.0.1:{unheard.getsockname()[1]}/mcp?key=hunter2"),
        ]
        async with gated(gate, *sources, mode="legacy", message_handler=hear) as host:
            tools, notice = await listed(host)
            assert list(tools) == ["good__act"] and "good" not in notice and "hunter2" not in notice + caplog.text
            for name, why in [
                ("broken", "It has exited"),
                ("unlisted", "Its tools cannot be listed. It fails (Out of order)"),
                ("missing", "It cannot be started"),
                ("far", "It cannot be reached"),
            ]:
                words = f"{name} is not available. {why}"
                assert words in notice and caplog.text.count(words) == 1
                assert words in said(await host.call_tool(f"{name}__act"))
            assert caplog.text.count("no MCP messages") == 1 and "Traceback" not in caplog.text
            assert said(await approved(gate, host, "good__act", {})) == '["act", {}]'
            assert (await host.list_resources()).resources == []
            assert [each.name for each in (await host.list_prompts()).prompts] == ["unlisted__greet"]
            with pytest.raises(MCPError, match="broken is not available"):
                await host.get_prompt("broken__greet")

            assert not heard
            untidy("broken", WITH_PROMPT)
            await until(lambda: len(heard) == 3)
            assert heard == [f"notifications/{each}/list_changed" for each in ("tools", "prompts", "resources")]
            tools, notice = await listed(host)
            assert list(tools) == ["good__act", "broken__act"] and "broken" not in notice
            assert (await host.get_prompt("broken__greet")).messages and "broken is available now" in caplog.text


@pytest.mark.parametrize("fault", ["hangs", "exits"])
async def test_with_every_server_down_the_proxy_serves_and_waits(gate, monkeypatch, fault):
    for name in ("_FIRST_WITHIN", "_LISTS_WAIT_UNTIL"):
        monkeypatch.setattr(proxy_module, name, 0.1)
    async with gated(gate, untidy("late", WITH_PROMPT, **{fault: True}), waits_for_all=False) as host:
        tools, notice = await listed(host)
        assert not tools and "late is not available" in notice and (await host.list_prompts()).prompts == []
        async with host.listen(tools_list_changed=True) as changes:
            untidy("late", WITH_PROMPT)
            await asyncio.wait_for(anext(aiter(changes)), 60)
        tools, notice = await listed(host)
        assert (list(tools), notice, len((await host.list_prompts()).prompts)) == (["act"], "", 1)


async def test_a_server_that_hangs_holds_up_no_other_and_ends_with_an_interrupted_proxy(gate, monkeypatch):
    async def session():
        async with gated(gate, untidy("stuck", hangs=True), untidy("good"), waits_for_all=False) as host:
            tools, notice = await listed(host)
            assert list(tools) == ["good__act"] and "stuck is not available. It has not started yet." in notice
            assert said(await approved(gate, host, "good__act", {})) == '["act", {}]'
            await until(Path("stuck.pid").exists)
            asyncio.get_running_loop().call_later(0.5, asyncio.current_task().cancel)

    for name in ("_OTHERS_WITHIN", "_LISTS_WAIT_UNTIL"):
        monkeypatch.setattr(proxy_module, name, 0.1)
    with suppress(asyncio.CancelledError):
        await asyncio.create_task(session())
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("stuck.pid").read_text()), 0)


async def test_an_approval_outlasts_a_server_that_dies_and_comes_back(gate):
    async with gated(gate, untidy("frail")) as host, host.listen(tools_list_changed=True) as changes:
        await host.call_tool("act", {"n": 1})
        kept = waiting(gate)
        activate(gate, {"tools": {"other": {"effects": "read"}}})
        untidy("frail", exits=True)
        await host.call_tool("act", {"dies": True})
        fatal = approve(gate, next(each for each in gate.actions() if each.args == {"dies": True}))
        await asyncio.wait_for(anext(aiter(changes)), 60)
        await until(lambda: gate.action(fatal.id).state in ("outcome_unknown", "needs_recovery"))
        assert not (await listed(host))[0]
        approve(gate, kept)
        assert "frail is not available" in said(await host.call_tool("signoff_wait", {"action_id": kept.id}))
        assert gate.action(kept.id).state == "approved"
        untidy("frail")
        await asyncio.wait_for(anext(aiter(changes)), 60)
        assert said(await host.call_tool("signoff_wait", {"action_id": kept.id})) == '["act", {"n": 1}]'


EITHER = {"anyOf": [OBJECT | {"properties": {name: {"type": "integer"}}, "required": [name]} for name in "ab"]}
FINE = {"name": "fine", "title": "Fine", "inputSchema": OBJECT, "outputSchema": OBJECT, "_meta": {"a": 1}}
READS = {"readOnlyHint": True}
TOOLS = [
    FINE,
    {"name": "either", "inputSchema": EITHER},
    {"name": "missing", "description": None},
    {"name": "null", "inputSchema": None, "outputSchema": None, "annotations": None},
    {"name": "list", "inputSchema": [], "outputSchema": "text", "annotations": [], "description": 7, "icons": [{}]},
    {"name": "shapes", "inputSchema": {"type": "dict", "properties": {"a": "int"}, "required": True, "$schema": 1}},
    {"name": "php", "inputSchema": OBJECT | {"properties": []}, "outputSchema": OBJECT | {"$ref": "#/gone"}},
    {"name": "hints", "inputSchema": OBJECT, "annotations": {"readOnlyHint": "yes", "title": 1, "openWorldHint": True}},
    {"name": "twice", "inputSchema": OBJECT | {"required": ["z"]}, "annotations": READS},
    {"name": "twice", "inputSchema": OBJECT},
    *({"name": name, "inputSchema": OBJECT} for name in ("a b/ü*", "edit.undo", "two\nlines", "n" * 300)),
    *({"name": name, "inputSchema": OBJECT} for name in ("", None, 7, "signoff_wait")),
    None,
    "tool",
]
ROWS = {"name": "rows", "inputSchema": OBJECT, "outputSchema": {"type": "array"}}
FAULTY = {
    "tools/list": {
        "": {"tools": TOOLS, "nextCursor": "a"},
        "a": {"tools": None, "nextCursor": "b"},
        "b": {"tools": [ROWS, FINE], "nextCursor": "a"},
    },
    "prompts/list": {"": {"prompts": [{}, {"name": "p", "arguments": [{}, {"name": "x", "required": "a"}]}]}},
    "resources/list": {
        "": {"resources": [{"name": "r"}, {"uri": "a:b", "size": "big"}], "nextCursor": "a"},
        "a": {"resources": [], "nextCursor": "a"},
    },
    "resources/templates/list": {
        "": {"resourceTemplates": [3, {"uriTemplate": "a:{b}", "name": "t"}], "nextCursor": ""}
    },
}


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_a_faulty_entry_is_mended_or_left_out_and_hides_no_other(gate, caplog, mode):
    async with gated(gate, untidy("s", FAULTY), mode=mode) as host:
        tools, notice = await listed(host)
        *names, long, last = tools
        mended = ["either", "missing", "null", "list", "shapes", "php", "hints", "twice", "a b/ü*", "edit.undo"]
        assert (names, long, last, notice) == (["fine", *mended, "two\nlines"], "n" * 300, "rows", "")
        assert tools["fine"].model_dump(by_alias=True, exclude_none=True) == FINE
        assert tools["either"].input_schema == EITHER | OBJECT
        assert tools["hints"].annotations.model_dump(exclude_none=True) == {"open_world_hint": True}
        assert tools["rows"].output_schema is None
        assert caplog.text.count("'either' in its tools has an input schema") == 1
        assert "goes back to an earlier page" in caplog.text
        [prompt] = (await host.list_prompts()).prompts
        assert [each.name for each in prompt.arguments] == ["x"]
        page = await host.list_resources()
        assert [each.uri for each in page.resources] == ["a:b"]
        assert (await host.list_resources(cursor=page.next_cursor)).next_cursor is None
        assert [each.name for each in (await host.list_resource_templates()).resource_templates] == ["t"]
        for name in [*mended, "two\nlines", long] if mode == "auto" else ():
            assert json.loads(said(await approved(gate, host, name, {"a": 1}))) == [name, {"a": 1}]
        assert "needs approval" not in said(await host.call_tool("either", {"a": "x"}))


async def test_tools_are_served_from_a_list_that_breaks_off_or_was_not_declared(gate):
    cut = {"tools/list": {"": SOUND["tools/list"][""] | {"nextCursor": 2}}}
    async with gated(gate, untidy("cut", cut), untidy("shy", capabilities={"logging": {}})) as host:
        assert list((await listed(host))[0]) == ["cut__act", "shy__act"]
        assert "lists only some of its tools" in said(await host.call_tool("cut__other"))


async def test_an_old_and_careless_server_is_served_and_no_reply_leaves_a_call_waiting(gate):
    activate(gate, {"tools": {"act": {"effects": "reversible"}}})
    page = {"tools": [{"name": "act", "description": "Cut \ud83d", "inputSchema": OBJECT}], "_meta": [], "ttlMs": "0s"}
    handshake = {"protocolVersion": "2024-10-07", "capabilities": {"tools": []}, "serverInfo": {"name": "old"}}
    async with gated(gate, untidy("s", {"tools/list": {"": page}}, handshake=handshake)) as host:
        assert (await listed(host))[0]["act"].description == "Cut \ufffd"
        for reply in ({"result": None}, {"error": "No"}, {"result": {}, "error": {"code": "EIO"}}, {}):
            told = said(await asyncio.wait_for(host.call_tool("act", {"reply": reply}), 60))
            assert "Outcome unknown" in told and "breaks the protocol" in told


async def test_an_older_host_gets_a_result_that_only_the_stateless_protocol_allows(gate):
    source = Source(name="s", command=sys.executable, args=[str(SERVERS / "moody.py")])
    async with gated(gate, source, mode="legacy") as host:
        assert said(await approved(gate, host, "act", {"how": "list"})) == "[7]"


async def test_a_result_too_large_to_store_arrives_as_it_does_directly(gate):
    source, args = untidy("s"), {"size": bounds.RESULT_BYTES + 1}
    async with over_stdio(source.command, *source.args) as direct:
        expected = said(await direct.call_tool("act", args))
    async with gated(gate, source) as host:
        is_same = said(await approved(gate, host, "act", args)) == expected
        assert is_same and len(expected) == args["size"]


async def test_a_tool_that_the_gate_renames_is_switched_off_by_its_own_name_and_judged_by_the_new_one(gate):
    lists = {"tools/list": {"": {"tools": [{"name": f"{each}.undo", "inputSchema": OBJECT} for each in "abc"]}}}
    activate(gate, {"never": [{"name": "no", "tools": ["s__b_undo"]}]})
    async with gated(gate, untidy("s", lists).model_copy(update={"hidden": ["a.undo"]}), untidy("t")) as host:
        assert list((await listed(host))[0]) == ["s__b.undo", "s__c.undo", "t__act"]
        for name in ("s__a.undo", "s__a_undo"):
            with pytest.raises(MCPError, match="Unknown tool"):
                await host.call_tool(name)
        for name in ("s__b.undo", "s__c.undo"):
            await host.call_tool(name)
    assert {each.tool: each.state for each in gate.actions()} == {
        "s__b_undo": "denied",
        "s__c_undo": "awaiting_approval",
    }
