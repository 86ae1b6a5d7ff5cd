"""Reads one server's entry in a host's settings. Each key is followed, is known to restrict nothing, or is refused."""

import difflib
import io
import logging
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pydantic
from dotenv.parser import parse_stream

from signoff.integrations.mcp import carried, variables
from signoff.integrations.mcp.source import OAuth, Source, Unusable
from signoff.model import bounds

log = logging.getLogger("signoff")

_TRANSPORTS = {
    "stdio": "stdio",
    "local": "stdio",
    "http": "http",
    "streamablehttp": "http",
    "sse": "sse",
    "remote": None,
}
#: These describe a server, or say how the host shows it.
NOTES = frozenset({"$schema", "name", "title", "description", "icon", "gallery", "version", "metadata"})
_NOTES = NOTES | {"source", "remoteConfigured", "alwaysLoad"}
_LOOSENING = "Signoff's policy says which calls need approval"
_NO_EFFECT = dict.fromkeys(("autoApprove", "alwaysAllow", "trust"), _LOOSENING) | dict.fromkeys(
    ("dev", "watchPaths"), "Signoff does not watch or debug a server"
)
_REFUSED = {
    "sandboxEnabled": "Only VS Code can run a server in its sandbox, and the gate's database must stay out of it.",
    "headersHelper": "Only Claude Code runs this helper. Give `headers` in its place.",
}
#: Claude Code keeps these from a remote server.
_WITHHELD = re.compile(
    r"(ANTHROPIC|CLAUDE_CODE|AWS|AZURE_CLIENT|GOOGLE_APPLICATION)_\w*(KEY|TOKEN|SECRET|CREDENTIALS|HEADERS)\w*"
    r"|NPM_TOKEN|(HTTPS?|ALL)_PROXY",
    re.IGNORECASE,
)
#: The SDK gives these to every server.
_ALWAYS_SET = ("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER")


@dataclass(frozen=True)
class Context:
    #: As `signoff connect` names it, if the file shows whose it is.
    host: str | None
    project: Path | None = None
    #: The file's folder. Without a file, the host has filled in the variables already.
    folder: Path | None = None


class _Entry(pydantic.BaseModel):
    """In the hosts' spelling."""

    model_config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str | None] = {}
    envFile: str | None = None
    cwd: str | None = None
    url: str | None = None
    serverUrl: str | None = None
    httpUrl: str | None = None
    headers: dict[str, str] = {}
    type: str | None = None
    transport: str | None = None
    transportType: str | None = None
    oauth: OAuth | None = None
    auth: OAuth | None = None
    # Strict, since `"true"` as text would be taken and the server started all the same.
    disabled: pydantic.StrictBool = False
    enabled: pydantic.StrictBool = True
    timeout: Annotated[float, pydantic.Field(gt=0, allow_inf_nan=False)] | None = None
    disabledTools: list[str] = []
    excludeTools: list[str] = []
    includeTools: list[str] | None = None
    enabledTools: list[str] | None = None
    allowedTools: list[str] | None = None
    tools: list[str] | None = None


def is_comment(key: str) -> bool:
    return bool(re.fullmatch(r"(//|#).*|[_$]*comments?\d*", key))


def flat(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Cline's command line puts the transport's keys into an object of their own."""
    if not isinstance(inner := entry.get("transport"), dict):
        return dict(entry)
    outer = {key: value for key, value in entry.items() if key != "transport"}
    if twice := sorted(outer.keys() & inner.keys()):
        raise Unusable(f"`{twice[0]}` is given twice.")
    return outer | inner


def check_that_gate_can_serve(entry: Mapping[str, Any], host: str | None) -> None:
    for key, why in _REFUSED.items():
        if entry.get(key):
            raise Unusable(f"`{key}`: {why}")
    for key in carried.TYPES:
        if entry.get(key) is not None and _transport(entry[key]) not in _TRANSPORTS:
            raise Unusable(f"`{key}` is {entry[key]!r}, and Signoff speaks stdio, http and sse.")
    if isinstance(url := entry.get("url"), str) and url and not re.match(r"\s*(https?://|\$\{)", url, re.IGNORECASE):
        raise Unusable("`url` must start with http:// or https://.")
    for name in variables.names_in([url, entry.get("headers")]) if host == "claude" else ():
        if found := _WITHHELD.fullmatch(name.partition(":")[0]):
            raise Unusable(f"Claude Code keeps ${{{found[0]}}} from remote servers. Use a variable of your own.")


def source_of(name: str, given: Mapping[str, Any], context: Context, *, hidden: Sequence[str] = ()) -> Source:
    entry = _checked(name, flat(given), context)
    urls = [each for each in (entry.url, entry.serverUrl, entry.httpUrl) if each]
    if bool(entry.command) + len(urls) != 1:
        raise Unusable("Give either `command` or `url`.")
    lists = (entry.includeTools, entry.enabledTools, entry.allowedTools, entry.tools)
    common: dict[str, Any] = {
        "name": name,
        "type": _type(entry, context.host),
        "only": [each for each in lists if each is not None],
        "hidden": [*entry.disabledTools, *entry.excludeTools, *hidden],
        "call_within": _seconds(name, entry.timeout, context.host),
    }
    for key in ("args", "env", "envFile", "cwd") if urls else ("headers", "oauth", "auth"):
        if getattr(entry, key):
            log.warning("%s: `%s` has no effect on a server with a %s.", name, key, "URL" if urls else "command")
    if not urls:
        return Source(**common, **_process(entry, context))
    if not re.match(r"https?://", url := urls[0].strip(), re.IGNORECASE):
        raise Unusable("`url` must start with http:// or https://.")
    headers = {key: value.strip() for key, value in entry.headers.items()}
    if faulty := [key for key, value in headers.items() if not re.fullmatch(r"[!-9;-~]+:[\t -~]*", f"{key}:{value}")]:
        raise Unusable("A header must be one line of ASCII text.", f".headers.{faulty[0]}")
    return Source(**common, url=url, headers=headers, oauth=entry.oauth or entry.auth)


def _checked(name: str, given: dict[str, Any], context: Context) -> _Entry:
    check_that_gate_can_serve(given, context.host)
    # Under `oauth`, Cline keeps its own tokens.
    unused = _NO_EFFECT | ({"oauth": "Signoff signs in on its own"} if context.host == "cline" else {})
    unused |= {"sandbox": "`sandboxEnabled` is not set"}
    kept = {}
    for key, value in given.items():
        if key in unused and value:
            log.warning("%s: `%s` has no effect: %s.", name, key, unused[key])
        if key in unused or key in _NOTES or key in _REFUSED or is_comment(key):
            continue
        if key not in _Entry.model_fields:
            raise Unusable(_unknown(key))
        kept[key] = variables.filled(value, context.project) if context.folder else value
    try:
        return _Entry.model_validate(kept)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        why = "Signoff does not know this key" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise Unusable(f"{why}.", "".join(f".{each}" for each in problem["loc"])) from None


def _unknown(key: str) -> str:
    known = {each.lower(): each for each in (*_Entry.model_fields, *_NO_EFFECT, *_REFUSED)}
    if known.get(key.lower()) == key.lower():
        return f"Write `{key}` in lower case."
    like = difflib.get_close_matches(key.lower(), known, 1, 0.8)
    advice = (
        f"Did you mean `{known[like[0]]}`?"
        if like
        else "Remove it, or use `signoff connect`, which leaves it to the host."
    )
    return f"Signoff does not know `{key}`, which may restrict the server. {advice}"


def _transport(spelling: object) -> str:
    return re.sub(r"[-_ ]", "", str(spelling)).lower()


def _type(entry: _Entry, host: str | None) -> str | None:
    named = {_TRANSPORTS[_transport(each)] for each in (entry.type, entry.transportType, entry.transport) if each}
    if len(named) > 1:
        raise Unusable("`type` and `transportType` name different transports.")
    if not named:
        return "sse" if host == "cline" and entry.url else None
    if ((kind := named.pop()) == "stdio") != bool(entry.command):
        raise Unusable(f"Its `type` needs {'a `command`' if kind == 'stdio' else 'a `url`'}.")
    # VS Code falls back to SSE also where the type is http.
    return None if host == "vscode" and kind == "http" else kind


def _seconds(name: str, timeout: float | None, host: str | None) -> float | None:
    """Cline counts in seconds. Claude Code counts in milliseconds, from 1000."""
    if timeout is None or host == "cline":
        return timeout
    if timeout < 1000 and host == "claude":
        log.warning("%s: `timeout` has no effect: Claude Code ignores one under 1000 milliseconds.", name)
        return None
    if 1000 <= timeout <= 3600 and host != "claude":
        raise Unusable("`timeout` may be seconds or milliseconds. Give seconds under 1000, or milliseconds over 3600.")
    return timeout if timeout < 1000 else timeout / 1000


def _process(entry: _Entry, context: Context) -> dict[str, Any]:
    host, project = context.host, context.project
    words, env, cwd = [entry.command or "", *entry.args], dict(entry.env), entry.cwd and _home(entry.cwd)
    if host == "vscode":
        words = [_home(each) for each in words]
    if entry.envFile:
        env = _env_file(Path(project or context.folder or "", _home(entry.envFile))) | env
    if host == "vscode" and (more := entry.env.get("PATH")):
        env["PATH"] = os.pathsep.join(filter(None, [os.environ.get("PATH"), more]))
    if host == "claude" and project:
        env.setdefault("CLAUDE_PROJECT_DIR", str(project))
    if kept := [name for name in _ALWAYS_SET if env.get(name, "") is None]:
        raise Unusable("Every server gets this variable, so it cannot be null.", f".env.{kept[0]}")
    cwd = str(project / (cwd or "")) if project else cwd
    return {"command": words[0], "args": words[1:], "env": env, "cwd": cwd, "inherits": host in ("vscode", "claude")}


def _home(word: str) -> str:
    return str(Path.home()) + word[1:] if re.match(r"~($|[/\\])", word) else word


def _env_file(path: Path) -> dict[str, str | None]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(bounds.POLICY_BYTES + 1)
    except (OSError, ValueError) as error:
        raise Unusable(f"{path}: {getattr(error, 'strerror', 'It is not UTF-8 text')}.", ".envFile") from None
    if len(text) > bounds.POLICY_BYTES:
        raise Unusable(f"{path} is larger than 1 MB.", ".envFile")
    lines = list(parse_stream(io.StringIO(text)))
    if faulty := [each.original for each in lines if each.error or (each.key and each.value is None)]:
        blank = faulty[0].string.removesuffix(faulty[0].string.lstrip()).count("\n")
        raise Unusable(f"Line {faulty[0].line + blank} of {path} is not NAME=value.", ".envFile")
    return {each.key: each.value for each in lines if each.key}
