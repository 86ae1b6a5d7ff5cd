"""`signoff people`: who may decide."""

from typing import Annotated, Any

import typer

from signoff.cli.options import AnyTenant, AsJson, By, Tenant
from signoff.cli.output import print_json, print_table, tell
from signoff.cli.reach import AnyGate, on_gate
from signoff.engine.people import Person
from signoff.model.errors import did_you_mean

PersonId = Annotated[str, typer.Argument(metavar="ID", help="The person.")]

_BUILT_IN_ROLES = ("approver", "supervisor", "operator", "auditor", "admin")


def _data(person: Person) -> dict[str, Any]:
    return vars(person) | {"roles": sorted(person.roles)}


def add(
    gate: AnyGate,
    tenant: Tenant,
    id: PersonId,
    roles: Annotated[list[str] | None, typer.Option("--role", metavar="ROLE", help="Repeat it for each role.")] = None,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Enrol a person, or replace their roles."""
    added = gate.people.add(id, roles or (), tenant=tenant, by=by)
    if as_json:
        print_json(_data(added))
    else:
        still = " They are still disabled; see `signoff people enable`." if added.disabled else ""
        tell(f"{id} is enrolled, with the roles: {', '.join(sorted(added.roles)) or 'none'}.{still}")
    for role in sorted(added.roles.difference(_BUILT_IN_ROLES)):
        if hint := did_you_mean(role, _BUILT_IN_ROLES):
            tell(f"'{role}' is not a built-in role, so it counts only where a policy names it.{hint}", stderr=True)


def list_people(gate: AnyGate, tenant: Tenant, as_json: AsJson = False) -> None:
    """List a tenant's people."""
    people = gate.people.list(tenant=tenant)
    if as_json:
        print_json(list(map(_data, people)))
    elif people:
        rows = ([p.id, ", ".join(sorted(p.roles)), "disabled" if p.disabled else "active"] for p in people)
        print_table(["Person", "Roles", "Standing"], rows)
    else:
        tell(f"Nobody is enrolled in the tenant {tenant}. Start with `signoff people add NAME --role approver`.")


def invite(gate: AnyGate, id: PersonId, tenant: Tenant, by: By = None) -> None:
    """Print a link with which an enrolled person sets their password. It works once, and replaces any before it."""
    typer.echo(gate.invite(id, tenant=tenant, by=by))
    tell(f"Give this link to {id} and to nobody else: whoever opens it can sign in as them.", stderr=True)


def disable(
    gate: AnyGate,
    id: PersonId,
    tenant: AnyTenant = None,
    by: By = None,
) -> None:
    """Stop a person from deciding, in every tenant unless one is named."""
    gate.people.disable(id, tenant=tenant, by=by)
    tell(f"{id} is disabled. Their votes on plans not yet sent no longer count.")


def enable(
    gate: AnyGate,
    tenant: Tenant,
    id: PersonId,
    by: By = None,
) -> None:
    """Let a disabled person decide again."""
    gate.people.enable(id, tenant=tenant, by=by)
    tell(f"{id} is enabled.")


def register(app: typer.Typer) -> None:
    people = typer.Typer(help="Enrol, invite, list and disable people.", no_args_is_help=True)
    people.command()(on_gate(add, create=True))
    people.command("list")(on_gate(list_people))
    for each in (invite, disable, enable):
        people.command()(on_gate(each))
    app.add_typer(people, name="people")
