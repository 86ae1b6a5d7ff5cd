"""The part of `signoff connect` and `signoff disconnect` that is about a host's MCP servers."""

import asyncio
import json
import logging
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from signoff.cli import prompts, reach
from signoff.cli.output import tell
from signoff.integrations.connect.mcp_hosts import TITLES
from signoff.integrations.connect.servers import Change, Servers
from signoff.integrations.mcp import carried
from signoff.integrations.mcp.entry import flat
from signoff.model.errors import SignoffError


def show(servers: Servers, changes: Sequence[Change]) -> None:
    if not changes:
        where = ", ".join(map(str, servers.paths))
        more = (
            "Name its file with --config."
            if servers.project
            else "Name a project with --project, or a file with --config."
        )
        raise SignoffError("no_servers", f"{TITLES[servers.host]} lists no MCP server in {where}. {more}")
    for path, some in groupby(changes, lambda change: change.path):
        tell(str(path), "bold")
        for change in some:
            if change.refusal and not change.was_gated:
                tell(f"  {change.title} cannot go behind the gate. {change.refusal}", "yellow")
            elif not change.differs:
                tell(f"  {change.title} is behind the gate already. {change.refusal or ''}".rstrip())
            else:
                tell(f"  {change.title}")
                for line in _difference(change):
                    tell(f"    {line}", "red" if line[0] == "-" else "green")


def _difference(change: Change) -> Iterator[str]:
    """The server's own arguments, address and headers may be secret, so they are named and not shown."""
    before, after = flat(change.server.entry), flat(change.entry)
    for key in (key for key in before if before[key] != after.get(key) and key not in ("args", "env")):
        yield f"- {key}: {json.dumps(before[key], ensure_ascii=False) if key in ('command', 'type') else '...'}"
    if before.get("type") != after.get("type"):
        yield '+ type: "stdio"'
    if before.get("command") != after["command"]:
        yield f"+ command: {json.dumps(sys.executable, ensure_ascii=False)}"
    if before.get("args") != after["args"]:
        shown = after["args"][: len(change.words or ()) + 2]
        yield f"+ args: {json.dumps(shown, ensure_ascii=False)[:-1]}{', ...' * (shown != after['args'])}]"
    for name in (name for name in after.get("env", {}) if name not in before.get("env", {})):
        moved = next((key for key in before if carried.variable(key) == name), None)
        yield f"+ env.{name}: the value of {moved or 'headers.' + name.removeprefix(carried.HEADER)}"


def confirm() -> None:
    question = "Start each of these servers once to test it, and make this change? [y]es, or Enter to leave it: "
    if not prompts.agrees(question):
        raise prompts.not_confirmed("--yes connects unasked.")


def try_and_write(
    gate: reach.AnyGate,
    changes: Sequence[Change],
    read: Callable[[], Servers],
    chosen: Mapping[str, str],
    changed: Mapping[str, str | None],
) -> list[Change]:
    from signoff.integrations.connect import trial

    # The result of each trial is told below.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    task = f"{(servers := read()).host}:connect-{uuid.uuid4().hex[:8]}"
    answer = asyncio.run(trial.gate(servers.words("trial", chosen), task))
    if [each.state for each in gate.actions(task=task, tenant=chosen.get("--tenant"))] != ["denied"]:
        raise SignoffError("proxy_failed", f"The proxy does not work, so nothing was changed. It gave: {answer}")
    tell("The proxy was run, and refused a test call as it should.")
    differing, refused = [each for each in changes if each.differs], dict[Any, str]()
    for change, tried in zip(differing, asyncio.run(trial.servers(differing)), strict=True):
        if tried.is_worse:
            refused[change.key] = tried.note
        else:
            tell(f"  {change.title}: {tried.note}")
    # A host may have written to its file since.
    made = (servers := read()).add(chosen, changed, refused)
    if [(each.key, each.server.entry) for each in made] != [(each.key, each.server.entry) for each in changes]:
        raise SignoffError(
            "invalid_settings", "The servers have just been edited, so nothing was changed. Run it again."
        )
    servers.write()
    return made


def conclude(servers: Servers, changes: Sequence[Change]) -> None:
    title, gated = TITLES[servers.host], [each for each in changes if each.was_gated or each.differs]
    when = "now" if any(each.differs for each in changes) else "already"
    if gated:
        tell(f"{len(gated)} of {len(changes)} MCP servers of {title} are {when} behind Signoff.", "bold")
    for change in (each for each in changes if each.refusal):
        stands = "keeps its options" if change.was_gated else "is NOT behind the gate"
        tell(f"  {change.title} {stands}. {change.refusal}", "yellow")
    if not gated:
        raise SignoffError("no_servers", f"No server of {title} can go behind the gate, so nothing was changed.")
    if servers.project and when == "now":
        tell("  The entries hold this machine's paths, so do not commit them.")
    tell(f"{f'Start {title} again. ' * (when == 'now')}Each tool needs approval until a policy says otherwise.")
    tell("  After you add a server, run this command again.")


def disconnect(servers: Servers, *, quietly: bool) -> None:
    changes = servers.remove()
    servers.write()
    for path, some in groupby((each for each in changes if each.differs), lambda change: change.path):
        tell(f"Took the gate away from {', '.join(each.title for each in some)} in {path}.")
    if any(each.differs for each in changes):
        tell(f"The database and its record stay. Start {TITLES[servers.host]} again.")
    elif not changes and not quietly:
        tell(f"`signoff connect` has put none of these servers of {TITLES[servers.host]} behind the gate.")
    for options in servers.elsewhere():
        tell(f"Other servers are still behind the gate: signoff disconnect {servers.host} {options}".rstrip())
    if left := [f"{each.title} in {each.path}: {each.refusal}" for each in changes if each.refusal]:
        raise SignoffError("invalid_settings", f"Cannot restore {' '.join(left)}")
