"""`signoff people`: who may decide."""

from typing import Annotated, Any

import typer

from signoff.cli.options import AnyTenant, AsJson, By, Db, Tenant, open_gate
from signoff.cli.output import print_json, print_table, tell
from signoff.engine.core import DEFAULT_TENANT
from signoff.engine.people import Person
from signoff.model.errors import did_you_mean
from signoff.store.database import locate
from signoff.store.probe import is_set_up

PersonId = Annotated[str, typer.Argument(metavar="ID", help="The person.")]

_BUILT_IN_ROLES = ("approver", "supervisor", "operator", "auditor", "admin")


def _data(person: Person) -> dict[str, Any]:
    return vars(person) | {"roles": sorted(person.roles)}


def add(
    id: PersonId,
    roles: Annotated[list[str] | None, typer.Option("--role", metavar="ROLE", help="Repeat it for each role.")] = None,
    tenant: Tenant = DEFAULT_TENANT,
    by: By = None,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Enrol a person, or replace their roles."""
    is_new = not is_set_up(locate(db))
    with open_gate(db, create=True) as gate:
        if is_new:
            tell(f"Created the database {gate._core.db.name}.", stderr=True)
        added = gate.people.add(id, roles or (), tenant=tenant, by=by)
    if as_json:
        print_json(_data(added))
    else:
        still = " They are still disabled; see `signoff people enable`." if added.disabled else ""
        tell(f"{id} is enrolled, with the roles: {', '.join(sorted(added.roles)) or 'none'}.{still}")
    for role in sorted(added.roles.difference(_BUILT_IN_ROLES)):
        if hint := did_you_mean(role, _BUILT_IN_ROLES):
            tell(f"'{role}' is not a built-in role, so it counts only where a policy names it.{hint}", stderr=True)


def list_people(tenant: Tenant = DEFAULT_TENANT, db: Db = None, as_json: AsJson = False) -> None:
    """List a tenant's people."""
    with open_gate(db) as gate:
        people = gate.people.list(tenant=tenant)
    if as_json:
        print_json(list(map(_data, people)))
    elif people:
        rows = ([p.id, ", ".join(sorted(p.roles)), "disabled" if p.disabled else "active"] for p in people)
        print_table(["Person", "Roles", "Standing"], rows)
    else:
        tell(f"Nobody is enrolled in the tenant {tenant}. Start with `signoff people add NAME --role approver`.")


def disable(id: PersonId, tenant: AnyTenant = None, by: By = None, db: Db = None) -> None:
    """Stop a person from deciding, in every tenant unless one is named."""
    with open_gate(db) as gate:
        gate.people.disable(id, tenant=tenant, by=by)
    tell(f"{id} is disabled. Their votes on plans not yet sent no longer count.")


def enable(id: PersonId, tenant: Tenant = DEFAULT_TENANT, by: By = None, db: Db = None) -> None:
    """Let a disabled person decide again."""
    with open_gate(db) as gate:
        gate.people.enable(id, tenant=tenant, by=by)
    tell(f"{id} is enabled.")


def register(app: typer.Typer) -> None:
    people = typer.Typer(help="Enrol, list and disable people.", no_args_is_help=True)
    people.command()(add)
    people.command("list")(list_people)
    people.command()(disable)
    people.command()(enable)
    app.add_typer(people, name="people")
