"""`signoff mcp --config` on the files of each host."""

import asyncio
import json
import os
from pathlib import Path

import pytest
from mcp import MCPError

from signoff import Gate, SignoffError
from signoff.integrations.mcp import config
from tests.forked import PYTHON
from tests.integrations.servers import mirror
from tests.integrations.test_mcp import over_stdio, proxy


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    given = {"HOME": str(tmp_path / "home"), "TOKEN": "t${HOME}", "SIGNOFF_INPUT_API_KEY": "typed", "file": "no"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)


def put(name, content):
    (path := Path(name).absolute()).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def one(entry, name="servers.json", **others):
    (source,) = config.read(put(name, {"mcpServers": {"a": entry}, **others}))
    return source


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_vs_codes_gives_what_vs_code_would_start(tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("UNWANTED", "1")
    put("app/.env", '\ufeff# Mine\r\nexport A="one two" # why\r\n\r\nB=${HOME}\r\nPORT=1\r\n')
    text = """// Mine
    {"inputs": [{"id": "api-key"},], "servers": {
      "my files": {"type": "stdio", "command": "~/bin/x", /* why */ "envFile": ".env",
        "args": ["${workspaceFolder}${/}a", "${workspaceFolderBasename}", "${userHome}", "http://x//y",],
        "env": {"K": "${input:api-key}", "PORT": 80, "UNWANTED": null, "PATH": "/more"},},
      "web": {"type": "http", "url": "https://${NO_HOST:-x.test}/", "headers": {"A": "Bearer ${env:TOKEN}"}},
    },}"""
    (path := put("app/.vscode/mcp.json", "")).write_text(text, encoding, newline="\r\n")
    files, web = config.read(path)
    assert (files.label, files.command, files.cwd) == ("my_files", f"{Path.home()}/bin/x", f"{tmp_path}/app")
    assert files.args == [f"{tmp_path}/app/a", "app", str(Path.home()), "http://x//y"]
    seen = files.environment()
    assert [
        seen.get(name) for name in ("A", "B", "K", "PORT", "TOKEN", "UNWANTED", "SIGNOFF_INPUT_API_KEY", "PATH")
    ] == [*("one two", "${HOME}", "typed", "80", "t${HOME}", None, None, os.environ["PATH"] + ":/more")]
    assert (web.url, web.headers, web.type) == ("https://x.test/", {"A": "Bearer t${HOME}"}, None)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        *(({"args": [each]}, each) for each in ("${input:other}", "${config:a.b}", "${command:x}", "${file}", "${}")),
        ({"args": ["${workspaceFolder}"]}, "--project"),
        ({"env": {"A": "${env:NOT_SET}"}}, "NOT_SET"),
        ({"args": ["${A:-${TOKEN}}"]}, "another variable inside"),
        ({"sandboxEnabled": True}, "`sandboxEnabled`"),
        ({"headersHelper": "x"}, "`headersHelper`"),
        ({"readOnly": True}, "`readOnly`"),
        ({"disabled_tools": ["x"]}, "Did you mean `disabledTools`"),
        ({"disabledTools": "x"}, "a.disabledTools"),
        ({"envFile": "missing.env"}, "a.envFile"),
        ({"envFile": "faulty.env"}, "Line 3 of"),
        ({"timeout": 2000}, "seconds or milliseconds"),
        ({"command": None, "url": "http://x", "headers": {"A": "Bearer\xa0secret"}}, "a.headers.A"),
        ({"type": "ws"}, "'ws'"),
        ({"type": "sse"}, "needs a `url`"),
        ({"env": {"HOME": None}}, "a.env.HOME"),
        ({"command": None, "url": "unix:///tmp/x"}, "http://"),
        ({"command": None, "url": "http://x", "oauth": {"xaa": True}}, "a.oauth.xaa"),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(entry, words):
    put("faulty.env", "A=1\n\nsecret words\n")
    with pytest.raises(SignoffError) as refusal:
        one({"command": "x"} | entry)
    assert words in refusal.value.message and "secret" not in refusal.value.message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"mcpServers": {\n"a": {"command": "C:\\data"}}}', "line 2, column 21 (Write a backslash twice)"),
        ('{"mcpServers": {\n"a": {"command": "x" "args": []}}}', "line 2, column 22"),
        ('{"mcpServers": {"a": {"command": "x"}}, "blockedTools": []}', "`blockedTools`"),
        ('{"mcp": {"servers": {"a": {"command": "x"}}}, "chat.mcp.access": "none"}', "`chat.mcp.access`"),
        ('{"mcpServers": {"a": {"command": "x"}}, "deniedMcpServers": [{"serverUrl": "*"}]}', "`deniedMcpServers`"),
        ("[" * 100_000, "JSON|deeply"),
    ],
    ids=range(6),
)
def test_a_faulty_file_names_its_fault(text, words):
    with pytest.raises(SignoffError) as refusal:
        config.read(put("servers.json", text))
    assert any(each in refusal.value.message for each in words.split("|"))


def test_keys_that_restrict_are_followed_and_those_without_effect_are_named(caplog):
    entry = {"command": "x", "disabledTools": ["drop"], "includeTools": ["drop", "get_*"], "autoApprove": ["get_a"]}
    source = one(entry, theme="dark")
    assert [name for name in ("drop", "get_a", "put") if source.offers(name)] == ["get_a"]
    assert "`autoApprove` has no effect" in caplog.text and "`theme` has no effect" in caplog.text
    assert not one({"command": "x", "tools": []}).offers("get_a")
    limits = [("cline_mcp_settings.json", 1800), (".mcp.json", 1800), (".mcp.json", 60), ("x", 60), ("x", 60_000)]
    assert [one({"command": "x", "timeout": n}, name).call_within for name, n in limits] == [1800, 1.8, None, 60, 60]


def test_each_spelling_of_a_transport_is_read():
    url = {"url": "http://x"}
    spelled = [{"type": each} for each in ("http", "streamable-http", "streamableHttp", "streamable_http", "HTTP")]
    spelled += [{"transportType": "http"}, {"transport": "http"}]
    assert {one(url | each).type for each in spelled} == {one({"transport": url | spelled[2]}).type} == {"http"}
    assert [one(url).type, one(url, "cline_mcp_settings.json").type, one(url | {"type": "sse"}).type] == [
        None,
        "sse",
        "sse",
    ]
    assert one(url | {"auth": {"CLIENT_ID": "${env:TOKEN}", "scopes": ["a"]}}).oauth.client_id == "t${HOME}"


def test_any_name_gives_a_prefix_of_its_own():
    names = ["a b", "a_b", "a/b", "文件", "邮件", "io.github/x y"]
    labels = [each.label for each in config.read(put("x", {"mcpServers": {name: {"command": "x"} for name in names}}))]
    assert len(set(labels)) == 6 and (labels[1], labels[5]) == ("a_b", "io.github_x_y")
    assert all(each.isascii() and " " not in each and "/" not in each for each in labels)


def test_claude_codes_scopes_and_its_rules_elsewhere_are_followed(tmp_path):
    servers = {name: {"command": "user"} for name in ("a", "b", "off")}
    local = {"mcpServers": {"a": {"command": "local"}}, "disabledMcpServers": ["off"], "disabledMcpjsonServers": ["no"]}
    own = put("home/.claude.json", {"numStartups": 3, "mcpServers": servers, "projects": {f"{tmp_path}/app": local}})
    put("app/.claude/settings.local.json", {"permissions": {"deny": ["mcp__b__drop", "Bash(rm:*)", "mcp__my_db"]}})
    a, b = config.read(own, Path("app"))
    assert (a.command, a.offers("drop"), b.offers("drop"), b.offers("get")) == ("local", True, False, True)
    assert [each.command for each in config.read(own)] == ["user"] * 3
    shared = {"no": {"command": "x"}, "my db": {"command": "${CLAUDE_PROJECT_DIR:-.}/x"}}
    (source,) = config.read(put("app/.mcp.json", {"mcpServers": shared}))
    assert (source.command, source.offers("get")) == (f"{tmp_path}/app/x", False)
    with pytest.raises(SignoffError, match=r"keeps \$\{ANTHROPIC_API_KEY\} from remote"):
        one({"type": "http", "url": "http://x", "headers": {"A": "${ANTHROPIC_API_KEY}"}}, ".mcp.json")


def test_a_server_keeps_the_place_that_stored_plans_have():
    assert one({"type": "http", "url": "http://x", "headers": {"A": "b"}, "timeout": 5}).place == "d60c1556dd7afc84"


def test_the_proxy_serves_what_the_file_allows_and_no_more(tmp_path):
    async def use():
        async with over_stdio(
            *proxy("gate.db", "--config", "app/.cursor/mcp.json", "--policy", "policy.yaml"), cache=None
        ) as host:
            async with asyncio.timeout(60):
                while len(names := {tool.name for tool in (await host.list_tools()).tools}) < 5:
                    await asyncio.sleep(0.2)
            assert names == {"my_files__look", "old__look", "old__hang", "propose_sequence", "signoff_wait"}
            assert f"['{tmp_path}/app'] from file" in (await host.call_tool("my_files__look")).content[0].text
            with pytest.raises(MCPError, match="Unknown tool"):
                await host.call_tool("my_files__hang")
            await host.call_tool("old__hang")

    put("app/.env", "KEY=from file")
    put("policy.yaml", "tools: {'*look': {effects: [read]}, old__hang: {effects: [reversible]}}")
    local = {"command": PYTHON, "args": [mirror.__file__, "${workspaceFolder}"], "envFile": ".env"}
    with mirror.over_http() as url:
        old = {"url": f"{url}/sse", "headers": {"X-Api-Key": 'k"e y'}, "timeout": 0.2}
        put("app/.cursor/mcp.json", {"mcpServers": {"my files": local | {"disabledTools": ["hang"]}, "old": old}})
        asyncio.run(use())
    with Gate("gate.db") as gate:
        assert {each.tool: each.state for each in gate.actions()}["old__hang"] in ("outcome_unknown", "needs_recovery")


def test_a_variable_that_the_host_left_unfilled_is_not_sent(monkeypatch):
    monkeypatch.setenv("SIGNOFF_MCP_URL", "https://x.test")
    monkeypatch.setenv("SIGNOFF_MCP_AUTH", '{"CLIENT_ID": "mine", /* why */}')
    assert (config.from_host("cline", "a").type, config.from_host("cursor", "a").oauth.client_id) == ("sse", "mine")
    monkeypatch.setenv("SIGNOFF_MCP_HEADER_Authorization", "Bearer ${env:TOKEN}")
    with pytest.raises(SignoffError, match=r"did not fill in \$\{env:TOKEN\}"):
        config.from_host("cline", "a")
