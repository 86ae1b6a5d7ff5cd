"""`signoff recovery`: actions whose outcome is in doubt, partial or contradicted."""

from typing import Annotated

import typer

from signoff.cli.decide import report
from signoff.cli.options import ActionId, App, AsJson, DbIfAny, Full, OwnTenant, Server, Tenant, Token
from signoff.cli.output import print_card, print_json, print_list, print_result, tell
from signoff.cli.prompts import json_option
from signoff.cli.reach import AnyGate, Me, channel, command, has_tools, on_gate
from signoff.model import canonical
from signoff.model.errors import SignoffError
from signoff.views.action import Action, Case
from signoff.views.cards.card import case_card

Evidence = Annotated[
    str,
    typer.Option(
        "--evidence", metavar="TEXT", help="What you saw, and where. It is audited, and an agent may be told."
    ),
]


def _case(gate: AnyGate, action: Action) -> Case | None:
    return next((case for case in gate.recovery(tenant=action.tenant) if case.action.id == action.id), None)


def bare(
    context: typer.Context,
    tenant: OwnTenant = None,
    db: DbIfAny = None,
    server: Server = None,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Find out what became of a call, and settle it. With no command, list the queue."""
    if context.invoked_subcommand is None:
        on_gate(list_cases)(tenant=tenant, db=db, server=server, token=token, as_json=as_json)
    elif as_json or tenant or db or server or token:
        # Dropping them would open another gate than the one that was named.
        raise typer.BadParameter(f"Write the options after `{context.invoked_subcommand}`.")


def list_cases(gate: AnyGate, tenant: Tenant, as_json: AsJson = False) -> None:
    """List the queue, oldest first, with the next step for each."""
    cases = gate.recovery(tenant=tenant)
    if as_json:
        print_json(cases)
        return
    for case in cases:
        print_list([case.action])
        tell(f"    {case.advice}")
    if cases:
        tell(f"To see one: {command(gate, 'recovery', 'show', 'ID')}", "dim")
    else:
        tell("Nothing needs recovery.")


def show(gate: AnyGate, id: ActionId, full: Full = False, as_json: AsJson = False) -> None:
    """Show what was sent, what came back, what each check found, and the next step."""
    action = gate.action(id)
    if (case := _case(gate, action)) is None:
        message = f"{id} is {action.state}, and not in the recovery queue. See: {command(gate, 'show', id)}"
        raise SignoffError("not_in_doubt", message)
    if as_json:
        print_json(case)
        return
    print_card(case_card(case, full=full))
    settle = ["resolve", id, "--outcome", "OUTCOME", "--evidence", "TEXT"]
    tell(f"To settle it: {command(gate, 'recovery', *settle, by='NAME')}", "dim")


def resolve(
    gate: AnyGate,
    by: Me,
    id: ActionId,
    outcome: Annotated[str, typer.Option("--outcome", metavar="OUTCOME", help="succeeded, failed or partial.")],
    evidence: Evidence,
    result: Annotated[
        str | None, typer.Option("--result", metavar="JSON", help="What the tool would have returned. Or @FILE.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Record what happened. `failed` allows a repeat, so it takes the same people as the plan did."""
    value = None if result is None else canonical.parse(json_option(result), subject="--result is")
    action = gate.resolve(id, by=by, outcome=outcome.lower(), evidence=evidence, result=value, **channel(gate))
    report(gate, action, as_json)


def abandon(gate: AnyGate, by: Me, id: ActionId, evidence: Evidence, as_json: AsJson = False) -> None:
    """Give up on an unknown outcome. The same call stays blocked until someone resolves this one."""
    resolve(gate, by, id, "abandoned", evidence, None, as_json)


def check(gate: AnyGate, by: Me, id: ActionId, app: App = None, as_json: AsJson = False) -> None:
    """Have the tool's reconciler ask the provider again: here with --app, or else in a worker."""
    action = gate.check_again(id, by=by)
    if as_json:
        print_json(action)
    elif not has_tools(gate):
        tell(f"{id}: a worker that has {action.tool} will check it. To check it here and now, add --app APP.")
    elif case := _case(gate, action):
        print_card(case_card(case))
    else:
        report(gate, action)


def remainder(gate: AnyGate, by: Me, id: ActionId, app: App = None, as_json: AsJson = False) -> None:
    """Propose the items of a partial batch, or the steps of a stopped sequence, that were not done, as a new plan."""
    report(gate, gate.remainder(id, by=by), as_json)


def compensate(gate: AnyGate, by: Me, id: ActionId, app: App = None, as_json: AsJson = False) -> None:
    """Propose undoing what an action applied, as a new plan."""
    report(gate, gate.compensate(id, by=by), as_json)


def undo(
    gate: AnyGate,
    by: Me,
    id: ActionId,
    force: Annotated[
        bool, typer.Option("--force", help="Undo a call whose end was never reported. Later changes are lost.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Restore the files that an action changed, unless one has changed since."""
    action = gate.undo(id, by=by, force=force)
    print_result(action, as_json, f"{action.id} is undone: {action.summary}")
