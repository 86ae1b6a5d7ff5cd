"""`signoff token`: what agents, people and applications present to a server."""

from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from signoff.cli.options import AsJson, By, Tenant
from signoff.cli.output import local_time, print_json, tell
from signoff.cli.reach import AnyGate, command
from signoff.views import wire
from signoff.views.administration import Token


def _data(token: Token) -> dict[str, Any]:
    return {name: value for name, value in wire.public(token).items() if name != "secret" or value}


def _terms(token: Token) -> str:
    terms = [f"tools: {', '.join(token.tools)}"] if token.tools is not None else []
    if token.for_actor:
        terms.append(f"with the roles of {token.for_actor}")
    elif token.actors is not None:
        terms.append(f"actors: {', '.join(token.actors)}")
    if token.revoked or token.expires_at is None:
        terms.append("revoked" if token.revoked else "does not expire")
    else:
        verb = "expired" if token.expires_at <= datetime.now(UTC) else "expires"
        terms.append(f"{verb} {local_time(token.expires_at)}")
    return " · ".join([token.id, *terms])


def create(
    gate: AnyGate,
    tenant: Tenant,
    agent: Annotated[str | None, typer.Option("--agent", metavar="NAME", help="For an agent.")] = None,
    person: Annotated[str | None, typer.Option("--person", metavar="ID", help="For an enrolled person.")] = None,
    backend: Annotated[
        str | None, typer.Option("--app", metavar="NAME", help="For a backend that relays its users' confirmations.")
    ] = None,
    tools: Annotated[
        list[str] | None, typer.Option("--tool", metavar="TOOL", help="Only this tool or pattern. Repeat it for more.")
    ] = None,
    actors: Annotated[
        list[str] | None, typer.Option("--actor", metavar="ID", help="Only for this actor. Repeat it for more.")
    ] = None,
    for_actor: Annotated[
        str | None, typer.Option("--for", metavar="ID", help="Only for this actor, and with their roles.")
    ] = None,
    lasting: Annotated[str | None, typer.Option("--expires-in", metavar="DURATION", help="Such as 90d.")] = None,
    unseen: Annotated[bool, typer.Option("--unseen", help="Accept a name that is close to a known one.")] = False,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Make a token. Standard output gets the token and nothing else; it cannot be shown again."""
    token = gate.tokens.create(
        agent=agent,
        person=person,
        app=backend,
        tenant=tenant,
        tools=tools or None,
        actors=actors or None,
        unseen=unseen,
        for_actor=for_actor,
        lasting=lasting,
        by=by,
    )
    if as_json:
        print_json(_data(token))
        return
    typer.echo(token.secret)
    tell(
        f"For the {token.kind} {token.name}, in the tenant {tenant}: {_terms(token)}. It is shown only once.",
        stderr=True,
    )


def list_tokens(gate: AnyGate, tenant: Tenant, as_json: AsJson = False) -> None:
    """List a tenant's tokens. The tokens themselves are not stored."""
    tokens = gate.tokens.list(tenant=tenant)
    if as_json:
        print_json(list(map(_data, tokens)))
        return
    for token in tokens:
        tell(f"{token.kind} {token.name}", "dim" if token.revoked else "bold")
        tell(f"    {_terms(token)}")
    if not tokens:
        tell(f"There is no token yet. Make one: {command(gate, 'token', 'create', '--agent', 'NAME', tenant=tenant)}")


def revoke(
    gate: AnyGate,
    id: Annotated[str, typer.Argument(metavar="ID", help="The token's id, tok_..., from `token list`.")],
    tenant: Tenant,
    by: By = None,
) -> None:
    """End a token, from its next request on."""
    if id.startswith("signoff_"):  # The refusal would quote it.
        raise typer.BadParameter("That is a token itself. Give its id, which `signoff token list` shows.")
    token = gate.tokens.revoke(id, tenant=tenant, by=by)
    tell(f"{id}, for the {token.kind} {token.name}, is revoked.")
