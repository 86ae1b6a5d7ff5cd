"""`signoff connect` and `signoff disconnect`: put a coding agent or a host's MCP servers behind the gate, and back."""

import getpass
import math
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from signoff.cli import hosts, options, reach
from signoff.cli.output import tell
from signoff.engine.queries.installation import describe, locate
from signoff.integrations.coding.agent import WAIT
from signoff.integrations.connect.hosts import HOSTS
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT, same
from signoff.runtime import home
from signoff.sdk.gate import Gate
from signoff.views.cards.commands import without_password

HostName = Annotated[
    Literal["claude", "codex", "gemini", "claude-desktop", "cursor", "vscode", "cline"],
    typer.Argument(metavar="HOST", help="claude, codex, gemini, claude-desktop, cursor, vscode or cline."),
]
_CONFIG, _PROJECT = "The host's list of MCP servers, if it is elsewhere.", "Only for this project; else for all."
Config = Annotated[Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help=_CONFIG)]
Project = Annotated[Path | None, typer.Option(metavar="FOLDER", exists=True, file_okay=False, help=_PROJECT)]
Db = Annotated[
    str | None,
    typer.Option("--db", metavar="DB", help="A SQLite file or PostgreSQL URL; else SIGNOFF_DB, or one in your home."),
]

#: Someone who works alone decides requests, gets escalations, settles unknown outcomes and changes the policy.
_ROLES = ("approver", "supervisor", "operator", "admin")
#: Seconds that the host gives the hook beyond its wait.
_MARGIN = 35


def connect(
    host: HostName,
    project: Project = None,
    actor: hosts.Actor = None,
    policy: hosts.Policy = None,
    wait: Annotated[str | None, typer.Option(help="How long a call waits for your decision; else 25s.")] = None,
    db: Db = None,
    server: Annotated[str | None, typer.Option(metavar="URL", help="Use a served gate.")] = None,
    token: Annotated[str | None, typer.Option(metavar="@FILE", help="The file with the agent's token for it.")] = None,
    mcp: Annotated[bool, typer.Option("--mcp", help="For claude: only its MCP servers, with no hook.")] = False,
    config: Config = None,
    yes: Annotated[bool, typer.Option("--yes", help="Change the MCP servers without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show how the MCP servers would change.")] = False,
) -> None:
    """Put a coding agent, or a host's MCP servers, behind the gate. Run it again to change an option."""
    named = {"--actor": actor, "--policy": policy, "--wait": wait, "--db": db, "--server": server, "--token": token}
    given = {name: str(value) for name, value in named.items() if value}
    if host not in HOSTS or (host == "claude" and (mcp or config)):
        _connect_servers(host, project, config, given, yes=yes, dry_run=dry_run)
    elif mcp or config or dry_run:
        raise typer.BadParameter(
            f"`signoff connect {host}` adds a hook. --mcp, --config and --dry-run are not for that."
        )
    else:
        _connect_hook(host, project, given)


def _connect_servers(
    host: str, project: Path | None, config: Path | None, given: dict[str, str], *, yes: bool, dry_run: bool
) -> None:
    from signoff.cli import connect_servers
    from signoff.integrations.connect.connection import Connection
    from signoff.integrations.connect.servers import Servers

    hosts.require_sdk()
    if host == "claude":
        hook = Connection(HOSTS[host], project)
        others = [each for each in hook.others() if not (project and each.project)]
        if hooks := [hook] if hook.exists else others:
            why = f"The hook in {hooks[0].path} gates MCP tools already, and each call would be asked about twice."
            raise SignoffError("already_connected", why)
    read = partial(Servers, host, project, config)
    for option, variable in (("--home", "SIGNOFF_HOME"), ("--key-file", "SIGNOFF_KEY_FILE")):
        if path := os.environ.get(variable):  # The host may not pass it on.
            given = given | {option: str(Path(path).expanduser().absolute())}
    chosen = _chosen(given, (servers := read()).options())
    times.seconds(chosen.get("--wait", 0), zero=True)
    changed = dict.fromkeys(_replaced(given)) | {name: chosen[name] for name in given}
    connect_servers.show(servers, changes := servers.add(chosen, changed))
    if dry_run:
        tell("Nothing was changed.")
    elif not any(each.differs for each in changes):
        connect_servers.conclude(servers, changes)
    else:
        if not yes:
            connect_servers.confirm()
        with _opened(chosen) as gate:
            connect_servers.conclude(servers, connect_servers.try_and_write(gate, changes, read, chosen, changed))
            _say_how_to_decide(gate, chosen.get("--actor"), chosen.get("--tenant"), can_undo=False)


def _connect_hook(host: str, project: Path | None, given: dict[str, str]) -> None:
    from signoff.integrations.connect.connection import Connection

    connection = Connection(agent := HOSTS[host], project)
    chosen = _chosen(given, connection.options())
    command = connection.command(chosen)
    timeout = math.ceil(times.seconds(chosen.get("--wait", WAIT), zero=True)) + _MARGIN
    connection.check(chosen)
    if host == "claude" and any(map(_gates_claudes_servers, {None, project})):
        why = "Claude Code's MCP servers are behind the gate, and the hook would ask about each call again."
        raise SignoffError("already_connected", f"{why} Run `signoff disconnect claude` first.")
    tenant = chosen.get("--tenant")
    with _opened(chosen) as gate:
        task, answer = connection.try_out(command, timeout)
        if '"deny"' not in answer or [each.state for each in gate.actions(task=task, tenant=tenant)] != ["denied"]:
            raise SignoffError(
                "hook_failed", f"The hook does not work, so {connection.path} was not changed. {command} gave: {answer}"
            )
        changed = connection.add(command, timeout)
        where = f"in {project.resolve()}" if project else "in all projects"
        tell(f"{agent.title} is {'now' if changed else 'already'} behind Signoff {where}.", "bold")
        tell(f"  The hook is in {connection.path}. It was run, and refused a test call as it should.")
        if host == "codex":
            tell(f"  It is marked as trusted in {agent.folder() / 'config.toml'}, since Codex would skip it otherwise.")
        for line in filter(None, [agent.prompts, agent.in_project if project else "", agent.everywhere]):
            tell(f"  {line}")
        tell(f"Start {agent.title} again. Reads pass, and so do changes in the project that can be undone.")
        _say_how_to_decide(gate, chosen.get("--actor"), tenant)


def disconnect(host: HostName, project: Project = None, config: Config = None) -> None:
    """Take Signoff out of a host's settings. The database stays."""
    from signoff.cli import connect_servers
    from signoff.integrations.connect.servers import Servers

    if host not in HOSTS or (host == "claude" and config):
        connect_servers.disconnect(Servers(host, project, config), quietly=False)
    elif config:
        raise typer.BadParameter(f"`signoff connect {host}` adds a hook. --config is not for that.")
    else:
        _disconnect_hook(host, project)
        if host == "claude":
            connect_servers.disconnect(Servers(host, project, None), quietly=True)


def _gates_claudes_servers(project: Path | None) -> bool:
    """Claude Code starts no server from a list that cannot be read."""
    from signoff.integrations.connect.servers import Servers

    with suppress(SignoffError):
        return Servers("claude", project, None).has_gate()
    return False


def _disconnect_hook(host: str, project: Path | None) -> None:
    from signoff.integrations.connect.connection import Connection

    connection = Connection(agent := HOSTS[host], project)
    if changed := connection.remove():
        tell(f"Removed the hook from {' and '.join(map(str, changed))}. The database and its record stay.")
        tell(f"Start {agent.title} again.")
    else:
        tell(f"{connection.path} has no hook of Signoff's.")
    for other in connection.others():
        where = f" --project {other.project}" if other.project else ""
        tell(f"The hook is still in {other.path}. To remove it: signoff disconnect {host}{where}")


@contextmanager
def _opened(chosen: dict[str, str]) -> Iterator[reach.AnyGate]:
    db, server, token, policy = map(chosen.get, ("--db", "--server", "--token", "--policy"))
    if db and Path(db) == home.database():
        home.folder().mkdir(0o700, parents=True, exist_ok=True)
    with reach.open_any(db, server, token, create=True, policy=Path(policy) if policy else None) as gate:
        if isinstance(gate, Gate):
            _enrol(gate, chosen["--actor"], chosen.get("--tenant", DEFAULT_TENANT))
        yield gate


def _replaced(given: dict[str, str]) -> tuple[str, ...]:
    return ("--server", "--token") if "--db" in given else ("--db", "--policy") if "--server" in given else ()


def _chosen(given: dict[str, str], present: dict[str, str]) -> dict[str, str]:
    """The entry's options: those given, else those that it has. It runs in any folder, so each path is absolute."""
    chosen = {name: value for name, value in present.items() if name not in _replaced(given)} | given
    if "--policy" in chosen:
        chosen["--policy"] = str(Path(chosen["--policy"]).expanduser().absolute())
    if "--server" in chosen:
        if not chosen.get("--token", "").startswith("@"):
            raise typer.BadParameter("A token in the settings could be read. Put it in a file, and give --token @FILE.")
        return chosen | {"--token": f"@{Path(chosen['--token'][1:]).expanduser().absolute()}"}
    location = locate(chosen.get("--db") or os.environ.get("SIGNOFF_DB") or home.database())
    if without_password(location) != str(location):
        raise typer.BadParameter("A password in the settings could be read. Leave it out, and put it in ~/.pgpass.")
    return {"--actor": getpass.getuser()} | chosen | {"--db": str(location)}


def _enrol(gate: Gate, actor: str, tenant: str) -> None:
    """Where other people are enrolled, roles are theirs to give."""
    people = gate.people.list(tenant=tenant)
    me = next((each for each in people if same(each.id, actor)), None)
    held = set(me.roles if me else ())
    roles = held | set(_ROLES if len(people) == bool(me) else ())
    if me is None or roles != held:
        gate.people.add(me.id if me else actor, roles, tenant=tenant)
        tell(f"Enrolled {actor}, with the roles: {', '.join(sorted(roles)) or 'none'}.")
    elif me.disabled:
        tell(f"{actor} is disabled, and can decide nothing until: {options.command(gate, 'people', 'enable', actor)}")


def _say_how_to_decide(gate: reach.AnyGate, actor: str | None, tenant: str | None, *, can_undo: bool = True) -> None:
    is_home = isinstance(gate, Gate) and describe(gate._core).location == home.database()
    is_bare = is_home and not tenant and same(reach.user_at_home(gate) or "", actor or "")
    is_bare = is_bare and not os.environ.get("SIGNOFF_DB") and not os.environ.get("SIGNOFF_SERVER")
    both = [("Decide the rest:", ["inbox", "--review"]), ("Undo a change:  ", ["undo", "ID"])]
    for what, words in both if can_undo else [("Decide:", ["inbox", "--review"])]:
        line = " ".join(["signoff", *words]) if is_bare else reach.command(gate, *words, by=actor, tenant=tenant)
        if isinstance(gate, Gate) and not is_bare and " --db " not in line:  # It must work in any folder.
            line += f" --db {shlex.quote(str(describe(gate._core).location))}"
        tell(f"  {what}  {line}")
