"""`signoff people`: who may decide."""

from typing import Annotated

import typer

from signoff.cli.options import AnyTenant, AsJson, By, Tenant
from signoff.cli.output import local_time, print_listing, print_result, tell
from signoff.cli.reach import AnyGate
from signoff.model import times
from signoff.views.administration import Person

PersonId = Annotated[str, typer.Argument(metavar="ID", help="The person.")]


def _standing(person: Person) -> str:
    said = ["disabled" if person.disabled else "active"]
    ends = {role: f" until {local_time(end)}" for role, end in person.on_call_until.items()}
    duties = [role + ends.get(role, "") for role in sorted(person.on_call)]
    said += [f"on call as {', '.join(duties)}"] if duties else []
    said += [f"away until {local_time(person.away_until)}"] if person.away_until else []
    return ", ".join(said + ([f"hands to {person.delegate}"] if person.delegate else []))


def _typed(until: str) -> str:
    if "-" not in until:  # It is no date.
        times.typed(until, long=True)
    return until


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
    still = " They are still disabled; see `signoff people enable`." if added.disabled else ""
    line = f"{added.id} is enrolled, with the roles: {', '.join(sorted(added.roles)) or 'none'}.{still}"
    print_result(added, as_json, line)


def list_people(gate: AnyGate, tenant: Tenant, as_json: AsJson = False) -> None:
    """List a tenant's people."""
    people = gate.people.list(tenant=tenant)
    rows = ([p.id, ", ".join(sorted(p.roles)), _standing(p)] for p in people)
    if_none = f"Nobody is enrolled in the tenant {tenant}. Start with `signoff people add NAME --role approver`."
    print_listing(people, as_json, ["Person", "Roles", "Standing"], rows, if_none)


def invite(gate: AnyGate, id: PersonId, tenant: Tenant, by: By = None) -> None:
    """Print a link with which an enrolled person sets their password. It works once, and replaces any before it."""
    typer.echo(gate.people.invite(id, tenant=tenant, by=by))
    tell(f"Give this link to {id} and to nobody else: whoever opens it can sign in as them.", stderr=True)


def disable(gate: AnyGate, id: PersonId, tenant: AnyTenant = None, by: By = None) -> None:
    """Stop a person from deciding, in every tenant unless one is named."""
    gate.people.disable(id, tenant=tenant, by=by)
    tell(f"{id} is disabled. Their votes on plans not yet sent no longer count.")


def enable(gate: AnyGate, tenant: Tenant, id: PersonId, by: By = None) -> None:
    """Let a disabled person decide again."""
    gate.people.enable(id, tenant=tenant, by=by)
    tell(f"{id} is enabled.")


def away(
    gate: AnyGate,
    tenant: Tenant,
    id: PersonId,
    until: Annotated[str, typer.Option(metavar="WHEN", help="A duration such as 3d, or a date or time.")],
    to: Annotated[str | None, typer.Option(metavar="PERSON", help="Who may fill one seat in their place.")] = None,
    by: By = None,
) -> None:
    """Mark a person as away, and name their delegate."""
    tell(f"{id}: {_standing(gate.people.away(id, _typed(until), delegate=to, tenant=tenant, by=by))}.")


def back(gate: AnyGate, tenant: Tenant, id: PersonId, by: By = None) -> None:
    """End a person's absence."""
    tell(f"{id}: {_standing(gate.people.away(id, None, tenant=tenant, by=by))}.")


def on_call(
    gate: AnyGate,
    tenant: Tenant,
    role: Annotated[str, typer.Argument(metavar="ROLE")],
    people: Annotated[list[str] | None, typer.Argument(metavar="[PERSON]...")] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="A duration such as 7d, or a date or time.")] = None,
    by: By = None,
) -> None:
    """Set who is on call for a role. With nobody on call, everyone with the role is notified."""
    gate.people.on_call(role, people or (), until=until and _typed(until), tenant=tenant, by=by)
    tell(f"On call as {role}: {', '.join(people or ()) or 'nobody in particular'}.")
