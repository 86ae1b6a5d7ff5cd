"""How a command gets its gate: on a database, in the user's program, or at a server."""

import functools
import getpass
import inspect
import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias, get_type_hints

import typer

from signoff.cli import options
from signoff.cli.options import By, Tenant
from signoff.cli.output import tell
from signoff.engine.queries import queues
from signoff.engine.queries.installation import check_tenant, describe, is_set_up, locate
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT, same
from signoff.runtime import home, text_files
from signoff.sdk.client import Client
from signoff.sdk.gate import Gate

AnyGate: TypeAlias = Gate | Client
#: The person who runs the command, who must be known. `By` is for a command that can do without.
Me = Annotated[str, "--by"]

_WHERE = {"db": options.DbIfAny, "server": options.Server, "token": options.Token}
#: Someone is waiting at the terminal, and can run the command again.
_RECONNECT_FOR = 3
_NOT_BOTH = "--server and --token do not go with --db or --app: the server has both."


def on_gate(command: Callable[..., None], *, create: bool = False) -> Callable[..., None]:
    """Make a command of `command(gate, ...)`. It gains the options that say where the gate is.

    Its `app`, if it has one, is opened. Its `by` and `tenant` are filled in where they were left out.
    """
    hints = get_type_hints(command, include_extras=True)
    needs_person, needs_tenant = hints.get("by") == Me, hints.get("tenant") == Tenant

    @functools.wraps(command)
    def run(**given: Any) -> None:
        db, server, token = map(given.pop, _WHERE)
        if (app := given.get("app")) and (server or token):
            raise typer.BadParameter(_NOT_BOTH)
        with (
            options.open_app(app, db or os.environ.get("SIGNOFF_DB"))
            if app
            else open_any(db, server, token, create=create)
        ) as gate:
            if "by" in given:
                by = given["by"] or _holder(gate) or user_at_home(gate)
                given["by"] = person(gate, by) if needs_person else by
            if needs_tenant:
                if given["tenant"] and isinstance(gate, Gate) and not given.get("unseen"):
                    check_tenant(gate._core, given["tenant"], may_be_new=create)
                given["tenant"] = given["tenant"] or _home(gate)
            command(gate, **given)

    _, *own = inspect.signature(command).parameters.values()
    shown = {each.name: (hints[each.name], each.default) for each in own}
    shown |= {"by": (By, None)} if needs_person else {}
    shown |= {"tenant": (options.OwnTenant, None)} if needs_tenant else {}
    shown |= {name: (option, None) for name, option in _WHERE.items()}
    parameter = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [parameter(name, annotation=hint, default=default) for name, (hint, default) in shown.items()]
    )
    run.__annotations__ = {name: hint for name, (hint, _) in shown.items()}
    return run


def open_any(
    db: str | None,
    server: str | None,
    token: str | None,
    *,
    create: bool = False,
    policy: Path | None = None,
    patient: bool = False,
) -> AnyGate:
    if (server or token) and db:
        raise typer.BadParameter(_NOT_BOTH)
    if not db and (server := server or os.environ.get("SIGNOFF_SERVER")):
        if policy:
            raise typer.BadParameter("A server has its own policy. Leave --policy out.")
        return Client(server, _token(token), reconnect_for=60 if patient else _RECONNECT_FOR)
    if token:
        raise typer.BadParameter("--token needs a server. Give --server URL, or set SIGNOFF_SERVER.")
    db = db or os.environ.get("SIGNOFF_DB")
    is_new = create and not is_set_up(locate(db))
    gate = options.open_gate(db, create=create, policy=policy)
    if is_new:
        tell(f"Created the database {describe(gate._core).database}.", stderr=True)
    return gate


def _token(given: str | None) -> str:
    if not (given := given or os.environ.get("SIGNOFF_TOKEN")):
        raise SignoffError(
            "token_required",
            "A server needs a token, in SIGNOFF_TOKEN or with --token. `signoff token create --person ID` makes one.",
        )
    return text_files.read(Path(given[1:]), "invalid_token") if given.startswith("@") else given


def _holder(gate: AnyGate) -> str | None:
    """The person whose token it is."""
    return gate._me["name"] if isinstance(gate, Client) and gate._me["kind"] == "person" else None


def user_at_home(gate: AnyGate) -> str | None:
    """In the database that `signoff connect` made: its only person, or else the one with this login."""
    if not isinstance(gate, Gate) or describe(gate._core).location != home.database():
        return None
    people = [each.id for each in gate.people.list()]
    return next((each for each in people if len(people) == 1 or same(each, getpass.getuser())), None)


def _home(gate: AnyGate) -> str:
    return str(gate._me["tenant"]) if isinstance(gate, Client) else DEFAULT_TENANT


def person(gate: AnyGate, by: str | None) -> str:
    if isinstance(gate, Client) and gate._me["kind"] == "agent":
        raise SignoffError("forbidden", f"This is the token of the agent {gate._me['name']}. It takes a person's.")
    if not by:
        raise SignoffError("person_required", "Say who you are, with --by NAME or in SIGNOFF_USER.")
    return by


def tenants(gate: AnyGate, by: str | None, named: str | None) -> Sequence[str]:
    """Where to look for what waits: in the tenant that is named, or else wherever the person is enrolled."""
    enrolled = queues.tenants_of(gate._core, by) if by and isinstance(gate, Gate) else []
    return [named] if named else enrolled or [_home(gate)]


def is_for_people(gate: AnyGate) -> bool:
    """False with an agent's or an app's token, which the server would refuse what only people may read."""
    return isinstance(gate, Gate) or _holder(gate) is not None


def channel(gate: AnyGate) -> dict[str, str]:
    """How the audit names a decision made here. A server names it itself."""
    return {"channel": "cli"} if isinstance(gate, Gate) else {}


def has_tools(gate: AnyGate) -> bool:
    return bool(gate.schemas())


def command(gate: AnyGate, *words: str, by: str | None = None, tenant: str | None = None) -> str:
    """A command to suggest, for the same gate. It never holds a token."""
    who = ["--by", by] if by and not _holder(gate) else []
    where = ["--tenant", tenant] if tenant and tenant != _home(gate) else []
    if isinstance(gate, Client):
        known = os.environ.get("SIGNOFF_SERVER", "").rstrip("/") == gate.url
        return shlex.join(["signoff", *words, *who, *([] if known else ["--server", gate.url])])
    line = options.command(gate, *words, *who, *where)
    if os.environ.get("SIGNOFF_SERVER") and " --db " not in line:
        return f"{line} --db signoff.db"
    return line
