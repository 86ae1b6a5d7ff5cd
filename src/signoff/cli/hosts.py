"""`signoff mcp`, and what it shares with `signoff hook`: the gate in front of an agent host's own tools."""

from __future__ import annotations

import asyncio
import getpass
import importlib.util
import logging
import os
import re
import secrets
import signal
import sys
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from signoff.cli import options, reach
from signoff.cli.output import tell
from signoff.engine.queries import task_state
from signoff.model import canonical, times
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT, fold
from signoff.policy import file as policy_file
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate
from signoff.sdk.task import Task

if TYPE_CHECKING:
    from signoff.integrations.mcp.source import Source

log = logging.getLogger("signoff")

Command = Annotated[
    list[str] | None, typer.Argument(metavar="[-- COMMAND...|URL]", help="The MCP server to put behind the gate.")
]
Config = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="A host's list of servers.")]
Project = Annotated[
    Path | None,
    typer.Option("--project", metavar="FOLDER", exists=True, file_okay=False, help="The project that --config is for."),
]
Headers = Annotated[list[str] | None, typer.Option("--header", metavar="'NAME: VALUE'", help="For a server at a URL.")]
Policy = Annotated[Path | None, typer.Option("--policy", metavar="FILE", help="This program's own policy.")]
Actor = Annotated[
    str | None,
    typer.Option("--actor", envvar="SIGNOFF_USER", metavar="PERSON", help="Whom the agent works for; else your login."),
]


def require_sdk() -> None:
    if importlib.util.find_spec("mcp") is None:
        raise SignoffError("missing_extra", "This needs the MCP SDK. Install Signoff with the extra `mcp`.")


def _sources(
    command: list[str] | None,
    config: Path | None,
    name: str | None,
    headers: list[str] | None,
    project: Path | None = None,
    host: str | None = None,
) -> list[Source]:
    require_sdk()
    from signoff.integrations.mcp.config import from_host, read, typed

    if host and not command and not config:
        return [from_host(host, name or host)]
    if bool(command) == bool(config):
        raise typer.BadParameter("Name the server: -- COMMAND..., or its URL, or --config FILE.")
    if (config and headers) or (project and not config):
        raise typer.BadParameter("--project goes with --config, and --header does not.")
    return read(config, project) if config else [typed(command or [], name, headers or [])]


def task_of(gate: reach.AnyGate, id: str, actor: str | None, tenant: str | None, agent: str) -> Task:
    actor = actor or (gate._me["for_actor"] if isinstance(gate, Client) else None) or getpass.getuser()
    before, named, after = id.partition("{actor}")
    if isinstance(gate, Gate):
        tenant = tenant or DEFAULT_TENANT
        id = task_state.own_id(gate._core, tenant, actor, before, after) if named else id
        return gate.task(id.replace("{actor}", actor), actor, agent=agent, tenant=tenant)
    if named:  # As `own_id` does: all spellings share one task, unless this one has its own already.
        exact, shared = (f"{before}{name}{after}" for name in (actor, fold(actor)))
        id = exact if exact == shared or gate.actions(task=exact, tenant=tenant) else shared
    return gate.task(id.replace("{actor}", actor), actor, tenant=tenant)


def how_to_decide(gate: reach.AnyGate, task: Task) -> str:
    return f"The user can decide it in a terminal: {reach.command(gate, 'inbox', by=task.actor)}"


def _http_token() -> str:
    if not (given := os.environ.get("SIGNOFF_MCP_TOKEN", "").strip()):
        made = secrets.token_urlsafe(32)
        tell("Set SIGNOFF_MCP_TOKEN to keep one token across restarts. Until this one ends, hosts send:", stderr=True)
        tell(f"Authorization: Bearer {made}", stderr=True)
        return made
    if not re.fullmatch(r"[!-~]{16,}", given):
        raise SignoffError("invalid_token", "SIGNOFF_MCP_TOKEN must be 16 or more ASCII characters, with no spaces.")
    return given


def mcp(
    command: Command = None,
    config: Config = None,
    project: Project = None,
    header: Headers = None,
    policy: Policy = None,
    actor: Actor = None,
    name: Annotated[str | None, typer.Option(help="Distinguishes servers that have the same command.")] = None,
    task: Annotated[str | None, typer.Option(help="The task; else one for this actor and server.")] = None,
    wait: Annotated[str, typer.Option(help='How long a call waits before it answers "not executed".')] = "3s",
    trust_annotations: Annotated[
        bool, typer.Option("--trust-annotations", help="Let tools pass that the server calls read-only.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(help="Serve Streamable HTTP on loopback, with a token, not stdio.")
    ] = None,
    login: Annotated[bool, typer.Option("--login", help="Only sign in to the servers at a URL, with OAuth.")] = False,
    logout: Annotated[bool, typer.Option("--logout", help="Only revoke and delete the tokens of a sign-in.")] = False,
    tenant: options.OwnTenant = None,
    db: options.DbIfAny = None,
    server: options.Server = None,
    token: options.Token = None,
    # `signoff connect` writes these, since a host need not pass its environment on.
    host: Annotated[str | None, typer.Option(hidden=True)] = None,
    home: Annotated[str | None, typer.Option(hidden=True)] = None,
    key_file: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Put an MCP server behind the gate. Every tool needs approval until the policy says otherwise."""
    os.environ.update({key: path for key, path in (("SIGNOFF_HOME", home), ("SIGNOFF_KEY_FILE", key_file)) if path})
    entry_name = name
    if host:
        name = f"{host}:{name}" if name else host
    sources, seconds = _sources(command, config, name, header, project, host), times.seconds(wait, zero=True)
    from signoff.integrations.connect import disabled_tools
    from signoff.integrations.mcp import sign_in, transports
    from signoff.integrations.mcp.gated import GatedCalls
    from signoff.integrations.mcp.proxy import Proxy

    if login and logout:
        raise typer.BadParameter("Give --login or --logout, not both.")
    if login or logout:
        asyncio.run((sign_in.log_in if login else sign_in.log_out)(sources, typer.echo))
        return

    async def proxying(gate: reach.AnyGate) -> None:
        place = canonical.digest(" ".join(sorted(each.place for each in sources)))[:8]
        # A host has servers of the same name in several projects.
        own = f"{name}:{place}" if host else name or place
        ours = task_of(gate, task or f"mcp:{{actor}}:{own}", actor, tenant, name or "mcp")
        hint = how_to_decide(gate, ours)
        proxy, first = Proxy(sources), transports.FirstMessage() if port is None else None
        if first and (message := await first.get(within=1)):
            proxy.relay.expect(getattr(message, "method", ""), getattr(message, "params", None))
        async with proxy.connected():
            if policy and not proxy.problems:  # Or what it says of a missing server's tools would match nothing.
                schemas = {tool.name: tool.input_schema for tool in proxy.tools}
                for problem in policy_file.against_tools(policy, schemas):
                    log.warning("%s", problem)
            disabled = partial(disabled_tools.read, host, entry_name) if host and entry_name else list
            calls = GatedCalls(
                gate, ours, proxy.upstreams, trusts_annotations=trust_annotations, hint=hint, disabled=disabled
            )
            served = await proxy.server(calls, seconds)
            if first:
                await transports.over_stdio(served, first)
                return
            from signoff.server.run import listen

            secret = _http_token()
            bound, url = listen("127.0.0.1", port or 0)
            tell(f"MCP is at {url}/mcp", stderr=True)
            await transports.over_http(served, bound, secret)

    gate = reach.open_any(db, server, token, create=True, policy=policy, patient=True)
    with gate, gate.worker() if isinstance(gate, Gate) else nullcontext():
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        with suppress(KeyboardInterrupt):
            asyncio.run(proxying(gate))


def init_policy(
    command: Command = None, config: Config = None, project: Project = None, header: Headers = None
) -> None:
    """Print a commented starting policy for an MCP server's tools."""
    sources = _sources(command, config, None, header, project)
    from signoff.integrations.mcp.proxy import Proxy
    from signoff.integrations.mcp.starter import policy_for

    async def listed() -> str:
        proxy = Proxy(sources)
        async with proxy.connected(waits_for_all=True):
            if len(proxy.problems) == len(sources):
                raise SignoffError("upstream_unavailable", "No server is available, so no policy was written.")
            return policy_for(proxy.tools)

    sys.stdout.buffer.write(asyncio.run(listed()).encode())
