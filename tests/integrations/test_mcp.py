"""The official client, through `signoff mcp`, against real servers."""

import asyncio
import json
import os
import runpy
import sqlite3
import subprocess
from contextlib import asynccontextmanager, closing
from pathlib import Path

import httpx
import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from signoff import SignoffError
from signoff.integrations.mcp import config
from signoff.integrations.mcp.starter import policy_for
from signoff.policy import file as policy_file
from tests.forked import PYTHON
from tests.marks import sqlite_only
from tests.server.served import Served
from tests.support import EMAIL, activate, approve

pytestmark = [sqlite_only, pytest.mark.anyio]

SERVERS = Path(__file__).parent / "servers"
SIGNOFF = [PYTHON, "-m", "signoff"]
MOODY = [PYTHON, str(SERVERS / "moody.py")]
GIT = [PYTHON, "-m", "mcp_server_git"]
GENERATIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    """The proxy is another process, so all go by the real clock."""


def node(name):
    if not (program := SERVERS / "node_modules" / ".bin" / f"mcp-server-{name}").exists():
        pytest.skip("The MCP servers from npm are not installed")
    return str(program)


def over_stdio(*command, **options):
    return Client(StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(os.environ)), **options)


def proxy(db, *words):
    return [*SIGNOFF, "mcp", "--db", db, "--actor", "alice", "--wait", "0", *words]


@asynccontextmanager
async def over_http(command):
    """Its address, and the header that it asks for."""
    with subprocess.Popen([*command[:4], "--port", "0", *command[4:]], stderr=subprocess.PIPE, text=True) as process:
        try:
            header = f"Authorization: Bearer {os.environ.get('SIGNOFF_MCP_TOKEN')}"
            while not (line := next(process.stderr)).startswith("MCP is at"):
                header = line.strip() if line.startswith("Authorization:") else header
            yield line.split()[-1], header
        finally:
            process.terminate()
    assert process.returncode == 0


@asynccontextmanager
async def with_header(url, header, **options):
    http = httpx2.AsyncClient(headers=[header.split(": ")], timeout=60)
    async with http, Client(streamable_http_client(url, http_client=http), **options) as host:
        yield host


def said(result):
    return "\n".join(each.text for each in result.content)


def waiting(gate):
    [action] = gate.actions(state="awaiting_approval")
    return action


async def until(holds):
    async with asyncio.timeout(60):
        while not holds():
            await asyncio.sleep(0.02)


def git(*words):
    return subprocess.run(["git", "-C", "repo", *words], check=True, capture_output=True, text=True).stdout


async def test_git_and_files_behind_one_proxy_in_both_generations_and_across_a_restart(db, gate, tmp_path):
    Path("repo").mkdir()
    git("init")
    git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Start")
    servers = {"git": {"command": GIT[0], "args": GIT[1:]}, "files": {"command": node("filesystem"), "args": ["."]}}
    Path("servers.json").write_text(json.dumps({"mcpServers": servers}))
    Path("policy.yaml").write_text("""
tools:
  files__read_text_file: {effects: read}
  files__write_file:
    effects: irreversible
    summary: Overwrite {path}
    targets: path
    after: content
    precondition: {tool: files__read_text_file, args: {path: "{path}"}}
""")
    command = proxy(db, "--config", "servers.json", "--policy", "policy.yaml", "--trust-annotations")
    note, left = tmp_path / "note.txt", None
    for mode, version in GENERATIONS.items():
        async with over_stdio(*command, mode=mode) as host:
            assert host.protocol_version == version
            if left:  # Approved while no proxy ran.
                assert not (await host.call_tool("git__git_create_branch", left)).is_error
                assert git("branch", "--list", "left").strip() == "left"
            assert "On branch" in said(await host.call_tool("git__git_status", {"repo_path": "repo"}))

            note.write_text("old")
            write = "files__write_file", {"path": str(note), "content": mode}
            answer, action = await host.call_tool(*write), waiting(gate)
            assert answer.is_error and "Not executed yet" in said(answer) and action.id in said(answer)
            assert [(each.before, each.after) for each in action.preview.targets] == [("old", mode)]
            note.write_text("someone else's")
            approve(gate, action)
            answer = await host.call_tool("signoff_wait", {"action_id": action.id})
            assert "things changed" in said(answer) and note.read_text() == "someone else's"
            await host.call_tool(*write)
            action = approve(gate, waiting(gate))
            await until(lambda action=action: gate.action(action.id).done)
            assert "Successfully wrote" in said(await host.call_tool(*write)) and note.read_text() == mode

            # The server calls this one harmless, but not read-only.
            await host.call_tool("git__git_checkout", {"repo_path": "repo", "branch_name": mode})
            action = approve(gate, waiting(gate))
            assert (await host.call_tool("signoff_wait", {"action_id": action.id})).is_error
            assert gate.action(action.id).state == "errored"
            if not left:
                await host.call_tool("git__git_create_branch", left := {"repo_path": "repo", "branch_name": "left"})
        if mode == "legacy":
            approve(gate, waiting(gate))
            assert not git("branch", "--list", "left")


async def tour(client):
    def bare(result):
        return result.model_dump(exclude={"meta", "ttl_ms", "cache_scope"})

    async def progress(*step):
        steps.append(step)

    steps, resources = [], await client.list_resources()
    tools = [
        tool for tool in (await client.list_tools()).tools if tool.name not in ("propose_sequence", "signoff_wait")
    ]
    answers = [
        resources,
        await client.list_resource_templates(),
        await client.read_resource(resources.resources[0].uri),
        await client.list_prompts(),
        await client.get_prompt("args-prompt", {"city": "Suzhou"}),
        await client.complete(types.PromptReference(name="completable-prompt"), {"name": "department", "value": "E"}),
        await client.call_tool("echo", {"message": "你好"}),
        await client.call_tool("get-sum", {"a": 1.5, "b": 2}),
        await client.call_tool("get-tiny-image"),
        await client.call_tool("get-structured-content", {"location": "Chicago"}),
        await client.call_tool("get-annotated-message", {"messageType": "error", "includeImage": True}),
        await client.call_tool("get-resource-links", {"count": 2}),
        await client.call_tool("trigger-long-running-operation", {"duration": 0.2, "steps": 2}, None, progress),
    ]
    with pytest.raises(MCPError) as refusal:
        await client.get_prompt("none")
    listed = [tool.model_dump(exclude={"execution"}) for tool in tools]
    return [listed, *map(bare, answers), steps[:1], refusal.value.error, client.instructions]


async def test_everything_answers_the_same_directly_over_http_and_behind_a_second_proxy(db, gate):
    async with over_stdio(node("everything")) as direct:
        expected = await tour(direct)
    async with over_http(proxy(db, "--trust-annotations", "--", node("everything"))) as (url, header):
        for mode in GENERATIONS:
            async with with_header(url, header, mode=mode) as host:
                assert await tour(host) == expected
        async with over_stdio(*proxy(db, "--trust-annotations", "--header", header, url)) as host:
            assert await tour(host) == expected
        heard = asyncio.Queue()
        async with with_header(url, header, mode="legacy", message_handler=heard.put) as host:
            await host.call_tool("gzip-file-as-resource", {"name": "a.gz", "data": "data:text/plain,hello"})
            approve(gate, waiting(gate))
            assert (await asyncio.wait_for(heard.get(), 60)).method == "notifications/resources/list_changed"


@pytest.mark.parametrize("chosen", ["", "a-token-that-lasts-0123456789"])
async def test_the_port_takes_only_local_callers_with_its_token(db, gate, monkeypatch, chosen):
    def status(method="POST", **headers):
        return httpx.request(method, url, json={}, headers=headers, trust_env=False).status_code

    monkeypatch.setenv("SIGNOFF_MCP_TOKEN", chosen)
    async with over_http(proxy(db, "--", *MOODY)) as (url, header):
        good = header.removeprefix("Authorization: ")
        assert {status(method) for method in ("POST", "GET", "DELETE")} == {401}
        assert {status(Authorization=bad) for bad in ("Bearer", good[:-1], good[7:], "Bearer é".encode())} == {401}
        assert status(Authorization=good, Origin="https://other.example") == status(Origin="null") == 403
        assert status(Authorization=good, Host="other.example") == 421
        async with with_header(url, header) as host:
            assert "Not executed yet" in said(await host.call_tool("act", {"how": "well"}))


async def test_errors_timeouts_deaths_and_schema_changes(db, gate, open_gate):
    async def approved(how, **options):
        assert (await host.call_tool("act", {"how": how})).is_error
        approve(gate, action := waiting(gate))
        return action.id, await host.call_tool("signoff_wait", {"action_id": action.id}, **options)

    activate(open_gate(), {"tools": {"change": {"effects": "read"}}})
    async with over_stdio(*proxy(db, "--", *MOODY)) as host:
        id, answer = await approved("fail")
        assert (answer.is_error, said(answer), gate.action(id).state) == (True, "did fail", "errored")
        assert answer.structured_content == {"done": []}
        with pytest.raises(MCPError, match="Not like this"):
            await approved("refuse")

        with pytest.raises(MCPError) as timeout:
            await approved("stall", read_timeout_seconds=1)
        assert timeout.value.code == types.REQUEST_TIMEOUT
        assert "running now" in said(await host.call_tool("act", {"how": "stall"}))
        Path("go-on").touch()
        await until(lambda: gate.actions(state="succeeded"))
        assert said(await host.call_tool("act", {"how": "stall"})) == "did stall"

        assert "Outcome unknown" in said((await approved("crash"))[1])
        id, answer = await approved("die")
        assert "Outcome unknown" in said(answer)
        assert "Outcome unknown" in said(await host.call_tool("act", {"how": "die"}))

        await host.call_tool("act", {"how": "well"})
        old = waiting(gate)
        async with host.listen(tools_list_changed=True) as changes:
            await host.call_tool("change")
            await asyncio.wait_for(anext(aiter(changes)), 60)
        await until(lambda: gate.action(old.id).code == "tool_changed")
    assert Path("ledger").read_text().split() == ["fail", "refuse", "stall", "crash", "die"]


async def test_a_crash_in_a_server_on_the_official_sdk_is_in_doubt_and_a_refusal_is_not(db, gate):
    async with over_stdio(*proxy(db, "--", PYTHON, str(SERVERS / "plain.py"))) as host:
        for to, words in [("nobody", "No such mailbox"), ("mei", "Outcome unknown")]:
            await host.call_tool("send", {"to": to})
            approve(gate, action := waiting(gate))
            assert words in said(await host.call_tool("signoff_wait", {"action_id": action.id}))
    assert [action.done for action in gate.actions()] == [True, False]


async def test_through_a_server_a_host_that_opens_links_is_sent_to_the_page(gate):
    async def open_link(_, asked):
        opened.append(asked.url)
        if len(opened) % 2:
            approve(gate, waiting(gate))
        return types.ElicitResult(action="accept" if len(opened) % 2 else "decline")

    opened = []
    with Served(gate) as served:
        token = gate.tokens.create(agent="bot", for_actor="bob").secret
        command = [*SIGNOFF, "mcp", "--server", served.url, "--token", token, "--wait", "0", "--", *MOODY]
        async with over_http(command) as (url, header):
            for mode in GENERATIONS:
                async with with_header(url, header, mode=mode, elicitation_callback=open_link) as host:
                    assert said(await host.call_tool("act", {"how": mode})) == f"did {mode}"
                    answer, action = await host.call_tool("act", {"how": f"not {mode}"}), waiting(gate)
                    assert opened[-1] == action.url and action.url in said(answer) and action.actor == "bob"
                    gate.revoke(action.id, by="bob", reason="No")
    assert Path("ledger").read_text().split() == list(GENERATIONS)


async def test_a_customer_is_sent_to_no_page(gate, shop):
    async def open_link(_, asked):
        opened.append(asked.url)
        return types.ElicitResult(action="decline")

    opened = []
    with Served(gate) as served:
        gate.tokens.create(app="shop")
        token = gate.tokens.create(agent="bot").secret
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}", "Signoff-Actor": "alice"})
        transport = streamable_http_client(f"{served.url}/mcp", http_client=http)
        async with http, Client(transport, mode="auto", elicitation_callback=open_link) as host:
            answer = await host.call_tool("email", EMAIL)
    assert "being asked to confirm it in the app" in said(answer)
    assert (opened, served.url in answer.model_dump_json(), served.url in waiting(gate).url) == ([], False, True)


async def test_a_rejection_through_a_server_holds_under_another_spelling_of_the_actor(gate):
    with Served(gate) as served:
        token = gate.tokens.create(agent="bot").secret
        for actor in ("Alice", "ALICE"):
            options = ["--server", served.url, "--token", token, "--actor", actor, "--wait", "0"]
            async with over_stdio(*SIGNOFF, "mcp", *options, "--", *MOODY) as host:
                answer = await host.call_tool("act", {"how": "well"})
            if actor == "Alice":
                gate.reject(waiting(gate).id, by="bob", reason="Not today.")
    assert "Not today." in said(answer) and not gate.inbox(by="bob")


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_a_served_gate_offers_its_tools_to_agents_tokens(gate, shop, mode):
    with closing(Served(gate)) as served:
        assert [each.post("/mcp").status_code for each in (served.http(), served.bearer(person="bob"))] == [401, 403]
        token = gate.tokens.create(agent="bot", tools=["email", "lookup"]).secret
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}", "Signoff-Actor": "alice"})
        async with http, Client(streamable_http_client(f"{served.url}/mcp", http_client=http), mode=mode) as host:
            assert {tool.name for tool in (await host.list_tools()).tools} == {
                "email",
                "lookup",
                "propose_sequence",
                "signoff_wait",
            }
            assert (await host.call_tool("lookup", {"order_id": "A1"})).structured_content == {"version": 1}
            assert "does not cover" in said(await host.call_tool("tag", {"order_id": "A1"}))
            call = asyncio.create_task(host.call_tool("email", EMAIL))
            await until(lambda: gate.inbox(by="bob"))
            action = waiting(gate)
            waits = await host.call_tool("signoff_wait", {"action_id": action.id, "seconds": 0})
            for facts in (waits.structured_content, waits.meta["signoff/action"]):
                assert (facts["action_id"], facts["plan_hash"], facts["url"]) == (
                    action.id,
                    action.plan_hash,
                    action.url,
                )
            action = approve(gate, action)
            assert (said(await call), action.actor, len(shop.effects)) == ("sent", "alice", 1)
            assert said(await host.call_tool("signoff_wait", {"action_id": action.id})) == "sent"


async def test_a_long_answer_reaches_the_model_whole(gate):
    gate.add_asking_tools()
    headers = {"Authorization": f"Bearer {gate.tokens.create(agent='bot').secret}", "Signoff-Actor": "alice"}
    with closing(Served(gate)) as served:
        http = httpx2.AsyncClient(headers=headers)
        async with http, Client(streamable_http_client(f"{served.url}/mcp", http_client=http)) as host:
            call = asyncio.create_task(host.call_tool("ask_person", {"question": "Which?"}))
            await until(gate.questions)
            gate.answer(gate.questions()[0].id, by="alice", answer=(answer := "word " * 1_999 + "END"))
            assert answer in said(await call)


def test_a_starting_policy_lowers_nothing_until_its_lines_are_switched_on(db):
    text = subprocess.run(
        [*SIGNOFF, "policy", "init", "--", node("filesystem"), "."], capture_output=True
    ).stdout.decode()
    sly = types.Tool(name="*: {effects: read}\n", description="a\n  write_file: {effects: read}", input_schema={})
    for written in (policy_for([sly]), text):
        Path("policy.yaml").write_text(written, "utf-8")
        policy = policy_file.parse(policy_file.read("policy.yaml"))
        assert not any(each.effects for each in policy.tools.values())
    Path("policy.yaml").write_text(text.replace("    # ", "    "), "utf-8")
    policy = policy_file.parse(policy_file.read("policy.yaml"))
    assert [policy.describe(name).effects for name in ("read_file", "write_file")] == [("read",), ("destructive",)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"mcpservers": {}}', "letter case"),
        ('{"mcpServers": {"a": {"Command": "x"}}}', "`Command` in lower case"),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "a.args"),
        ('{"mcpServers": {"a": {"command": "x", "disabled": "true"}}}', "a.disabled"),
        ('{"mcpServers": {"a": {"command": "${NOT_SET}"}}}', "NOT_SET is not set"),
        ('{"mcpServers": {"a": {"command": "x"}, "a": {"command": "y"}}}', "given twice"),
    ],
)
def test_a_faulty_list_of_servers_names_its_fault(db, text, words):
    Path("servers.json").write_text(text, "utf-8-sig")
    with pytest.raises(SignoffError, match=words):
        config.read(Path("servers.json"))


def test_the_example_stages_its_file(db, capfd):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "mcp_git.py"))
    pending, done = capfd.readouterr().out.splitlines()
    assert "signoff inbox --by alice --db" in pending and done == "Files staged successfully"


async def test_the_policy_gives_a_servers_tools_their_readers(db, gate, tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    monkeypatch.setenv("SHOP_DB", f"sqlite:///{tmp_path}/private-shop.db")
    monkeypatch.setenv("WORK", str(work))
    with closing(sqlite3.connect("private-shop.db", isolation_level=None)) as shop:
        shop.executescript(
            "CREATE TABLE users (id INTEGER PRIMARY KEY, active); INSERT INTO users VALUES (1, 0), (2, 1)"
        )
        servers = {
            "db": {"command": PYTHON, "args": [str(SERVERS / "database.py"), "private-shop.db"]},
            "files": {"command": node("filesystem"), "args": [str(tmp_path)]},
        }
        Path("servers.json").write_text(json.dumps({"mcpServers": servers}))
        Path("policy.yaml").write_text("""
tools:
  db__execute_sql: {reader: sql, of: query, database: "${SHOP_DB}"}
  files__write_file: {reader: files, of: path, root: "${WORK}"}
""")
        async with over_stdio(*proxy(db, "--config", "servers.json", "--policy", "policy.yaml")) as host:
            assert said(await host.call_tool("db__execute_sql", {"query": "SELECT count(*) FROM users"})) == "[(2,)]"
            delete = "db__execute_sql", {"query": "DELETE FROM users WHERE active = 0"}
            await host.call_tool(*delete)
            action = waiting(gate)
            assert action.summary.startswith("Delete 1 of 2 rows")
            assert "private-shop" not in action._plan.text
            shop.execute("INSERT INTO users VALUES (3, 0)")
            approve(gate, action)
            assert "things changed" in said(await host.call_tool("signoff_wait", {"action_id": action.id}))
            await host.call_tool(*delete)
            await host.call_tool("signoff_wait", {"action_id": approve(gate, waiting(gate)).id})
            assert shop.execute("SELECT id FROM users").fetchall() == [(2,)]

            (note := work / "note.txt").write_text("old")
            assert not (await host.call_tool("files__write_file", {"path": str(note), "content": "new"})).is_error
            assert note.read_text() == "new"
            gate.undo(gate.actions()[-1].id, by="alice")
            assert note.read_text() == "old"
            await host.call_tool("files__write_file", {"path": f"{work}/../outside.txt", "content": "new"})
            assert waiting(gate).tier == "L2"
