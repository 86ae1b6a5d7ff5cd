"""`signoff recovery`: actions whose outcome is in doubt, partial or contradicted."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from typing import Annotated

import typer

from signoff.action import Action, Case
from signoff.cards.card import case_card
from signoff.cards.data import case_data
from signoff.cli.decide import json_option, report
from signoff.cli.options import (
    CHANNEL,
    ActionId,
    App,
    AsJson,
    By,
    Db,
    Full,
    Tenant,
    command,
    open_app,
    open_gate,
    person,
)
from signoff.cli.output import print_card, print_json, print_list, tell
from signoff.engine.core import DEFAULT_TENANT
from signoff.gate import Gate
from signoff.model import canonical
from signoff.model.errors import SignoffError

Evidence = Annotated[str, typer.Option("--evidence", metavar="TEXT", help="What you saw, and where. It is audited.")]


def _open(app: str | None, db: str | None) -> AbstractContextManager[Gate]:
    return open_app(app, db) if app else open_gate(db)


def _case(gate: Gate, action: Action) -> Case | None:
    return next((case for case in gate.recovery(tenant=action.tenant) if case.action.id == action.id), None)


def _bare(context: typer.Context, tenant: Tenant = DEFAULT_TENANT, db: Db = None, as_json: AsJson = False) -> None:
    """Find out what became of a call, and settle it. With no command, list the queue."""
    if context.invoked_subcommand is None:
        list_cases(tenant, db, as_json)
    elif as_json or tenant != DEFAULT_TENANT or db not in (None, os.environ.get("SIGNOFF_DB")):
        # Dropping them would open another database than the one that was named.
        raise typer.BadParameter(f"Write the options after `{context.invoked_subcommand}`.")


def list_cases(tenant: Tenant = DEFAULT_TENANT, db: Db = None, as_json: AsJson = False) -> None:
    """List the queue, oldest first, with the next step for each."""
    with open_gate(db) as gate:
        cases = gate.recovery(tenant=tenant)
        if as_json:
            print_json(list(map(case_data, cases)))
            return
        for case in cases:
            print_list([case.action])
            tell(f"    {case.advice}")
        if cases:
            tell(f"To see one: {command(gate, 'recovery', 'show', 'ID')}", "dim")
        else:
            tell("Nothing needs recovery.")


def show(id: ActionId, full: Full = False, db: Db = None, as_json: AsJson = False) -> None:
    """Show what was sent, what came back, what each check found, and the next step."""
    with open_gate(db) as gate:
        action = gate.action(id)
        if (case := _case(gate, action)) is None:
            message = f"{id} is {action.state}, and not in the recovery queue. See: {command(gate, 'show', id)}"
            raise SignoffError("not_in_doubt", message)
        if as_json:
            print_json(case_data(case))
            return
        print_card(case_card(case, full=full))
        settle = ["resolve", id, "--outcome", "OUTCOME", "--evidence", "TEXT", "--by", "NAME"]
        tell(f"To settle it: {command(gate, 'recovery', *settle)}", "dim")


def resolve(
    id: ActionId,
    outcome: Annotated[str, typer.Option("--outcome", metavar="OUTCOME", help="succeeded, failed or partial.")],
    evidence: Evidence,
    result: Annotated[
        str | None, typer.Option("--result", metavar="JSON", help="What the tool would have returned. Or @FILE.")
    ] = None,
    by: By = None,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Record what happened. `failed` allows a repeat, so it takes the same people as the plan did."""
    by, value = person(by), None if result is None else canonical.parse(json_option(result))
    with open_gate(db) as gate:
        action = gate.resolve(id, by=by, outcome=outcome.lower(), evidence=evidence, result=value, channel=CHANNEL)
        report(gate, action, as_json)


def abandon(id: ActionId, evidence: Evidence, by: By = None, db: Db = None, as_json: AsJson = False) -> None:
    """Stop looking. The same call stays blocked until someone resolves this one."""
    resolve(id, "abandoned", evidence, None, by, db, as_json)


def check(id: ActionId, by: By = None, app: App = None, db: Db = None, as_json: AsJson = False) -> None:
    """Have the tool's reconciler ask the provider again: here with --app, or else in a worker."""
    by = person(by)
    with _open(app, db) as gate:
        action = gate.check_again(id, by=by)
        if as_json:
            report(gate, action, as_json)
        elif not app:
            tell(f"{id}: a worker that has {action.tool} will check it. To check it here and now, add --app APP.")
        elif case := _case(gate, action):
            print_card(case_card(case))
        else:
            report(gate, action)


def remainder(id: ActionId, by: By = None, app: App = None, db: Db = None, as_json: AsJson = False) -> None:
    """Propose the items of a partial batch that were not applied, as a new plan."""
    by = person(by)
    with _open(app, db) as gate:
        report(gate, gate.remainder(id, by=by), as_json)


def compensate(id: ActionId, by: By = None, app: App = None, db: Db = None, as_json: AsJson = False) -> None:
    """Propose undoing what an action applied, as a new plan."""
    by = person(by)
    with _open(app, db) as gate:
        report(gate, gate.compensate(id, by=by), as_json)


def register(app: typer.Typer) -> None:
    recovery = typer.Typer()
    recovery.callback(invoke_without_command=True)(_bare)
    recovery.command("list")(list_cases)
    for each in (show, resolve, check, abandon, remainder, compensate):
        recovery.command()(each)
    app.add_typer(recovery, name="recovery")
