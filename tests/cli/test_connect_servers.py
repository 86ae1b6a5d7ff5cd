"""`signoff connect` and `signoff disconnect` on hosts' lists of MCP servers."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

import pytest
from claude_agent_sdk import ClaudeAgentOptions, query
from mcp import Client, StdioServerParameters

from signoff import Gate
from signoff.integrations.connect.servers import Servers
from signoff.integrations.json_text import JsonText
from signoff.runtime import home
from tests.cli.conftest import Shell
from tests.forked import PYTHON
from tests.integrations.claude_code import scripted
from tests.integrations.servers import mirror

signoff = Shell()
OPTIONS = {"--actor": "alice", "--db": "/data/signoff.db"}


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(sys, "executable", PYTHON)
    for name in ("CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "CLINE_DIR", "CLINE_DATA_DIR", "CLINE_MCP_SETTINGS_PATH"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def clock():
    """The proxy is another process, so all go by the real clock."""


def put(name, content):
    (path := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
    return path


def add(host, options=OPTIONS, changed=None):
    """The edit alone, which starts no process."""
    changes = (servers := Servers(host, None, None)).add(options, changed or {})
    servers.write()
    return changes


def listed(path):
    return JsonText(path.read_text("utf-8-sig")).loose_value["mcpServers"]


ENTRIES = {
    "my files": {"command": "npx", "args": ["-y", "--", "${workspaceFolder}"], "disabledTools": ["drop"], "new": 1},
    "文件": {"command": "C:\\x y\\é.exe", "envFile": ".env"},
    "empty": {"type": "stdio", "command": "x", "args": [], "env": {}},
    "bare": {"url": "https://x.test/secret"},
    "web": {"type": "streamableHttp", "url": "${env:U}", "headers": {"X-Key": "secret", "B": "${env:B}"}, "timeout": 9},
    "none": {"headers": {}, "url": "https://x.test"},
    "nested": {"transport": {"type": "sse", "url": "https://x.test", "headers": {"A": "secret"}}, "disabled": True},
}
FULL = {"before": 1.50, "mcpServers": ENTRIES, "after": [None]}
COMMENTED = """// Mine
{
  "mcpServers": { // all
    "a": {
      "command": "x", // why
      "args": [ // first
        "one", /* two */
      ], // last
    },
    /* "old": {"command": "y"}, */
    "b": {
      // remote
      "url": "https://x.test", // where
      "headers": {
        // token
        "A": "secret", // mine
      },
    },
    "c": { "command": "x", },
    "d": {
      "command": "x" // no comma
    },
    "e": {"command": "x", "args": [/* none */], "timeout": 1e+2},
  },
}
"""
TEXTS = [
    json.dumps(FULL, ensure_ascii=False),
    json.dumps(FULL, ensure_ascii=False, separators=(",", ":")),
    json.dumps(FULL, ensure_ascii=False, indent="\t") + "\n",
    "\ufeff" + json.dumps(FULL, ensure_ascii=False, indent=4).replace("\n", "\r\n"),
    COMMENTED,
    COMMENTED.replace("\n", "\r\n"),
]


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_twice_is_once_comments_stay_and_disconnecting_restores_every_byte(text):
    (path := put(".cursor/mcp.json", text)).chmod(0o600)
    assert all(each.differs and not each.refusal for each in add("cursor"))
    once = path.read_bytes().decode()
    comments = r"(?<!:)//.*|/\*.*?\*/"
    assert re.findall(comments, once) == re.findall(comments, text)
    assert "\r\n" not in text or not re.search(r"(?<!\r)\n|\r(?!\n)", once)
    for entry in (each.get("transport", each) for each in listed(path).values()):
        assert entry["command"] == sys.executable and entry.get("type", "stdio") == "stdio"
        assert not {"url", "headers"} & entry.keys() and "secret" not in str(entry["args"])
    assert "secret" not in (home.folder() / "connected-servers.json").read_text()
    assert not any(each.differs for each in add("cursor")) and path.read_bytes().decode() == once
    signoff("disconnect cursor")
    assert path.read_bytes().decode() == text and path.stat().st_mode & 0o777 == 0o600
    assert not (home.folder() / "connected-servers.json").exists()


def test_later_edits_survive_new_options_and_disconnecting():
    signed = {"url": "https://x.test", "env": {"A": "1"}, "headers": {"B": "2"}, "auth": {"CLIENT_ID": "${env:ID}"}}
    path = put(".cursor/mcp.json", {"mcpServers": {**ENTRIES, "signed": signed}})
    add("cursor")
    now = listed(path)
    now["my files"]["args"][5:5] = ["--trust-annotations"]
    now["my files"]["args"] += ["/more"]
    now["web"]["env"]["SIGNOFF_MCP_HEADER_X-Key"] = "new"
    now["renamed"], now["added"] = now.pop("bare") | {"type": "stdio"}, {"command": "z"}
    del now["文件"]
    put(".cursor/mcp.json", json.dumps({"mcpServers": now}, sort_keys=True))
    assert Servers("cursor", None, None).options() == OPTIONS
    add("cursor", OPTIONS | {"--wait": "9s"}, {"--wait": "9s"})
    assert Servers("cursor", None, None).options() == OPTIONS | {"--wait": "9s"}
    assert [name for name, each in listed(path).items() if "--trust-annotations" in str(each)] == ["my files"]
    signoff("disconnect cursor")
    assert listed(path) == {name: ENTRIES[name] for name in ("empty", "none", "nested")} | {
        "my files": ENTRIES["my files"] | {"args": ["-y", "--", "${workspaceFolder}", "/more"]},
        "web": ENTRIES["web"] | {"headers": {"X-Key": "new", "B": "${env:B}"}},
        "renamed": ENTRIES["bare"],
        "added": {"command": "z"},
        "signed": signed,
    }


@pytest.mark.parametrize(
    ("host", "name", "keys"),
    [
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", ["mcpServers"]),
        ("claude --mcp", ".claude.json", ["projects", "/app", "mcpServers"]),
        ("vscode", ".config/Code/User/profiles/1/mcp.json", ["servers"]),
        ("vscode", ".config/Code/User/settings.json", ["mcp", "servers"]),
        ("vscode --project ~", ".vscode/mcp.json", ["servers"]),
        ("cline", ".cline/data/settings/cline_mcp_settings.json", ["mcpServers"]),
        ("cursor --config ~/other.json", "other.json", ["mcpServers"]),
    ],
)
def test_the_change_is_shown_without_secrets_and_needs_a_yes(host, name, keys):
    content = {
        "db": {"command": "x", "args": ["secret"], "env": {"A": "secret"}},
        "web": {"type": "http", "url": "https://secret.test", "headers": {"A": "secret"}},
        "boxed": {"command": "x", "sandboxEnabled": True},
        "odd": {"type": "http", "url": "https://x.test", "tls": {}},
        "mine": {"command": "uvx", "args": ["signoff", "mcp", "--", "x"]},
    }
    for key in reversed(keys):
        content = {key: content}
    text, line = (path := put(name, content)).read_text(), "connect " + host.replace("~", str(Path.home()))
    shown = signoff(f"{line} --dry-run")
    assert (
        '- command: "x"' in shown
        and '"--", "x", ...]' in shown
        and "secret" not in shown.replace(str(path), "").replace(str(home.folder()), "")
    )
    assert "boxed" in shown and "`sandboxEnabled`" in shown and "is behind the gate already" in shown
    assert host == "claude-desktop" or ("`tls`" in shown and "env.SIGNOFF_MCP_HEADER_A" in shown)
    signoff.refuses("not_confirmed", line, "\n")
    assert path.read_text() == text and not home.database().exists()


def test_a_file_that_cannot_be_changed_safely_is_left():
    assert ".cursor/mcp.json" in signoff.refuses("no_servers", "connect cursor --yes")
    for text, words in (('{"mcpServers": {\n"a" {}}}', "line 2"), ("{mcpServers: {a: {command: 'x'}}}", "quotes")):
        put(".cursor/mcp.json", text)
        assert words in signoff.refuses("invalid_settings", "connect cursor --yes")
    put(".claude.json", {"mcpServers": {"a": {"command": "x"}}})
    put(".claude/settings.json", {"deniedMcpServers": [{"serverCommand": ["x"]}]})
    assert "deniedMcpServers" in signoff("connect claude --mcp --dry-run")
    put(".claude/settings.json", {})
    add("claude")
    signoff.refuses("already_connected", "connect claude")


@pytest.fixture
def remote():
    with mirror.over_http() as url:
        yield url


def test_claude_code_starts_the_entries_and_its_variables_names_and_rules_still_work(remote, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", 'k"e y')
    local = {"command": sys.executable, "args": [mirror.__file__, "${NOT_SET:-a b}"], "env": {"KEY": "${MY_KEY}"}}
    web = {"type": "http", "url": f"{remote}/mcp", "headers": {"X-Api-Key": "${MY_KEY}"}}
    locked = {"type": "http", "url": f"{remote}/mcp"}
    path = put(".claude.json", {"mcpServers": {"my files": local, "web": web, "locked": locked}})
    put(".claude/settings.json", {"permissions": {"deny": ["mcp__web__hang"], "allow": ["mcp__web", "mcp__my_files"]}})
    policy = put("policy.yaml", "tools: {look: {effects: [read]}}")
    said = signoff(f"connect claude --mcp --actor alice --wait 0 --policy {policy}", "y\n")
    assert "web: It started, with 2 tools" in said and "locked is NOT behind the gate. It needs a sign-in" in said
    assert "2 of 3" in said and listed(path)["locked"] == locked

    async def talk(options):
        options.setting_sources = ["user"]
        async for _ in query(prompt="Go", options=options):
            pass

    turns = [[("mcp__my_files__look", {}), ("mcp__web__look", {}), ("mcp__my_files__hang", {})]]
    given = ClaudeAgentOptions(
        cwd=tmp_path,
        env={"MCP_CONNECTION_NONBLOCKING": "0", "MCP_TIMEOUT": "120000", "MCP_CONNECT_TIMEOUT_MS": "120000"},
    )
    with scripted(turns, Path.home(), given) as (model, options):
        asyncio.run(talk(options))
    results = [str(model.results[f"toolu_{number}"]["content"]) for number in range(3)]
    assert re.search(r"a b.* k\W+e y None", results[0]) and "None None" in results[1]
    assert "not executed" in results[2].lower()
    assert "mcp__web__hang" not in [tool["name"] for tool in model.tools]
    with Gate(home.database()) as gate:
        assert [each.tool for each in gate.inbox(by="alice")] == ["hang"]
    signoff("disconnect claude")
    assert listed(path) == {"my files": local, "web": web, "locked": locked}


def test_a_tool_that_the_host_has_disabled_is_no_step_of_a_sequence(tmp_path):
    server = {"command": sys.executable, "args": [mirror.__file__], "disabledTools": ["hang"]}
    path = put("work/servers.json", {"mcpServers": {"files": server}})
    (servers := Servers("cline", None, path)).add(
        {"--actor": "alice", "--db": str(tmp_path / "gate.db"), "--wait": "0"}, {}
    )
    servers.write()
    entry = listed(path)["files"]

    async def use():
        async def propose(name):
            return (await host.call_tool("propose_sequence", {"steps": [{"tool": name, "args": {}}]})).content[0].text

        started = StdioServerParameters(command=entry["command"], args=entry["args"][1:], env=dict(os.environ))
        async with Client(started) as host:
            assert "Step 1 (hang): You were given no tool" in await propose("hang")
            put("work/servers.json", {"mcpServers": {"files": entry | {"disabledTools": ["look"]}}})
            assert "Step 1 (look): You were given no tool" in await propose("look")
            assert "You were given no tool" not in await propose("hang")

    asyncio.run(use())
