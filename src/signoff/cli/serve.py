"""`signoff serve`: API, inbox and worker in one process."""

from __future__ import annotations

import ipaddress
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from signoff.cli import options
from signoff.cli.hosts import Policy
from signoff.cli.output import tell
from signoff.engine import sign_in
from signoff.engine.queries import installation
from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT

if TYPE_CHECKING:
    from signoff.server.auth.oidc import Oidc

_LOCAL = ("http://127.", "http://localhost:", "http://[::1]")
_OIDC = ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
_OIDC_OPTIONAL = ("TENANT", "ID_CLAIM", "GROUPS_CLAIM", "SCOPE", "DIRECTORIES")


def serve(
    app: Annotated[
        str | None, typer.Argument(metavar="[APP]", help="The module:gate whose tools agents may call.")
    ] = None,
    db: options.Db = None,
    policy: Policy = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="The port; 0 picks a free one.")] = 8470,
    url: Annotated[str | None, typer.Option(envvar="SIGNOFF_URL", help="The public address, behind a proxy.")] = None,
    proxies: Annotated[str, typer.Option(help="The proxies whose X-Forwarded-For is believed.")] = "127.0.0.1",
    rate: Annotated[float, typer.Option(min=0.1, help="Requests a second for one token or session.")] = 200,
) -> None:
    """Serve the API and the inbox, and do the background work. Without APP, serve the inbox for embedded gates."""
    from signoff.server import run
    from signoff.server.app import create_app
    from signoff.server.auth.links import address

    oidc = _oidc()
    _check_proxies(proxies)
    if app and policy:
        raise typer.BadParameter("APP opens its own gate. Give the policy there: Gate(policy=...).")
    with options.open_app(app, db) if app else options.open_gate(db, create=True, policy=policy) as gate:
        bound, here = run.listen(host, port)
        with bound:
            # Serving a live database locally must not change the address in every approver's links.
            about = installation.describe(gate._core)
            known = about.url
            keeps = bool(not url and known and not known.startswith(_LOCAL))
            served = create_app(gate, url=url or here, oidc=oidc, rate=rate, publish=not keeps)
            public = served.state.site.url
            tools = ", ".join(tool["name"] for tool in gate.schemas()) or "none (the inbox only)"
            for line in (f"Signoff is at {public}", f"Database: {about.database}", f"Tools: {tools}"):
                tell(line)
            if keeps:
                tell(f"Links in notices still lead to {known}. To change that, give --url.")
            if not ipaddress.ip_address(bound.getsockname()[0]).is_loopback and not public.startswith("https://"):
                warning = "Passwords and tokens will cross the network unencrypted. Put TLS in front, and give --url."
                tell(warning, stderr=True)
            if invitation := sign_in.first_admin(gate._core, DEFAULT_TENANT):
                tell(f"To set a password for {invitation.name}, open this link. It works once:")
                tell(address(public, invitation))
            with suppress(KeyboardInterrupt):
                run.Server(served, proxies=proxies).run([bound])


def _check_proxies(proxies: str) -> None:
    """uvicorn would take a host's name, and never match it."""
    for each in {part.strip() for part in proxies.split(",")} - {"*", ""}:
        try:
            ipaddress.ip_network(each)
        except ValueError:
            raise typer.BadParameter(f"--proxies takes addresses, networks or *, and not {each!r}.") from None


def _oidc() -> Oidc | None:
    from signoff.server.auth import entra
    from signoff.server.auth.oidc import Oidc

    given = {name: value for name in (*_OIDC, *_OIDC_OPTIONAL) if (value := os.environ.get(f"SIGNOFF_OIDC_{name}"))}
    if not given:
        return None
    if lacking := [f"SIGNOFF_OIDC_{name}" for name in _OIDC if name not in given]:
        raise SignoffError("invalid_oidc", f"OIDC is set up in part. Also set {' and '.join(lacking)}.")
    roles: dict[str, list[str]] = {}
    for pair in filter(str.strip, os.environ.get("SIGNOFF_OIDC_ROLES", "").split(",")):
        group, _, role = map(str.strip, pair.rpartition("="))
        if not group or not role:
            raise SignoffError("invalid_oidc", f"SIGNOFF_OIDC_ROLES is GROUP=ROLE, GROUP=ROLE, ...; {pair!r} is not.")
        roles.setdefault(group, []).append(bounds.name(role, "role"))
    directories = given.pop("DIRECTORIES", "").replace(",", " ").split()
    if wrong := [each for each in directories if not entra.is_id(each)]:
        raise SignoffError("invalid_oidc", f"SIGNOFF_OIDC_DIRECTORIES takes directory ids; {wrong[0]!r} is not one.")
    return Oidc(**{name.lower(): value.strip() for name, value in given.items()}, roles=roles, directories=directories)
