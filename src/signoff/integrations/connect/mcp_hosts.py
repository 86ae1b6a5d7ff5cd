"""Where each host lists its MCP servers."""

import os
from pathlib import Path

import platformdirs

from signoff.integrations.mcp.server_file import claude_file
from signoff.model.errors import SignoffError

TITLES = {
    "claude": "Claude Code",
    "claude-desktop": "Claude Desktop",
    "cursor": "Cursor",
    "vscode": "VS Code",
    "cline": "Cline",
}
_IN_PROJECT = {
    "claude": (".mcp.json",),
    "cursor": (".cursor/mcp.json",),
    "vscode": (".vscode/mcp.json", ".vscode/settings.json", ".mcp.json"),
}


def files(host: str, project: Path | None) -> list[Path]:
    """Not all of them need to exist."""
    if not project:
        return _of_user(host)
    if host not in _IN_PROJECT:
        raise SignoffError("invalid_arguments", f"{TITLES[host]} has one list for all projects. Leave --project out.")
    return [project / name for name in _IN_PROJECT[host]] + ([claude_file()] if host == "claude" else [])


def _of_user(host: str) -> list[Path]:
    if host == "claude":
        return [claude_file()]
    if host == "cursor":
        return [Path.home() / ".cursor" / "mcp.json"]
    if host == "claude-desktop":
        # The Microsoft Store's build keeps its files in a folder of its own.
        stored = sorted(Path.home().glob("AppData/Local/Packages/Claude_*/LocalCache/Roaming/Claude"))
        return [each / "claude_desktop_config.json" for each in (_settings_of("Claude"), *stored)]
    if host == "vscode":
        users = [_settings_of(name) / "User" for name in ("Code", "Code - Insiders")]
        profiles = [each for user in users for each in (user, *sorted(user.glob("profiles/*/")))]
        return [each / name for each in profiles for name in ("mcp.json", "settings.json")]
    if named := os.environ.get("CLINE_MCP_SETTINGS_PATH"):
        return [Path(named)]
    data = os.environ.get("CLINE_DATA_DIR") or Path(os.environ.get("CLINE_DIR") or Path.home() / ".cline", "data")
    editors = ("Code", "Code - Insiders", "Cursor")
    older = [_settings_of(name) / "User" / "globalStorage" / "saoudrizwan.claude-dev" for name in editors]
    return [Path(each, "settings", "cline_mcp_settings.json") for each in (data, *older)]


def _settings_of(program: str) -> Path:
    return platformdirs.user_config_path(program, appauthor=False, roaming=True)
