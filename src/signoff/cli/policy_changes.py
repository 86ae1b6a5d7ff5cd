"""`signoff policy show | diff | test | activate | history | rollback`."""

import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from signoff.cli import reach
from signoff.cli.options import App, AsJson, DbIfAny, Server, Token, Yes, open_app, scratch_app
from signoff.cli.output import local_time, print_json, print_listing, tell
from signoff.cli.prompts import agrees
from signoff.cli.reach import AnyGate, Me
from signoff.engine.queries import policy_files
from signoff.model.errors import SignoffError
from signoff.policy.both import HOW_TO_END
from signoff.policy.changes import HEADINGS
from signoff.views.administration import PolicyChange
from signoff.views.cards import keyboard

File = Annotated[Path, typer.Argument(metavar="FILE", help="The policy.")]
_STYLES = {"looser": "bold red", "unclear": "bold yellow", "stricter": "bold green", "neutral": "bold"}


def show(
    gate: AnyGate,
    version: Annotated[str | None, typer.Argument(metavar="[VERSION]", help="Else the active one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the active policy, or an earlier one, as a file that can be activated."""
    from ruamel.yaml import YAML

    stored = gate.policies.show(version)
    if as_json:
        print_json(stored)
        return
    tell(f"# Version {stored.version}, {'active' if stored.active else 'not active'}.")
    YAML().dump(stored.policy, sys.stdout)
    _print_apart(gate)


def history(gate: AnyGate, as_json: AsJson = False) -> None:
    """List who activated which policy, newest first."""
    found = gate.policies.history()
    rows = (
        [e.version, local_time(e.at), e.by or f"the code ({e.source or 'policy='})", e.action_id or ""] for e in found
    )
    if_none = "No policy has been activated, so the defaults apply."
    print_listing(found, as_json, ["Version", "Activated", "By", "Approved in"], rows, if_none)


def diff(gate: AnyGate, file: File, as_json: AsJson = False) -> None:
    """Say what becomes looser and what stricter, if this policy replaces the active one."""
    change = gate.policies.diff(file)
    print_json(change) if as_json else _print_differences(change)


def test(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="The policy; else the active one.")] = None,
    app: App = None,
    db: DbIfAny = None,
    server: Server = None,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Run a policy's `tests`. With --app, the tools' real effects are used. A file needs no database."""
    if file and not server and not app:
        results = policy_files.test(file)
    else:
        opening = (scratch_app(app) if file else open_app(app, db)) if app else reach.open_any(db, server, token)
        with opening as gate:
            results = gate.policies.test(file)
    if as_json:
        print_json(results)
    else:
        for each in results:
            line = f"ok    {each.name}" if each.passed else f"FAIL  {each.name}: {each.text}"
            tell(line, "" if each.passed else "red")
        passed = sum(each.passed for each in results)
        tell(f"{passed} of {len(results)} passed." if results else "The policy has no `tests`.", "bold")
    if not all(each.passed for each in results):
        raise typer.Exit(1)


def activate(gate: AnyGate, file: File, by: Me, app: App = None, yes: Yes = False, as_json: AsJson = False) -> None:
    """Make a policy the active one. From then on, only people change it."""
    seen = gate.policies.diff(file)
    if not as_json:
        _print_differences(seen)
        if _loosens(seen) and not yes and keyboard.screen() and not agrees("Go on? [y]es, or Enter to stop: "):
            raise SignoffError("cancelled", "Nothing was changed.")
    _report(gate, gate.policies.activate(file, by=by, replaces=seen.replaces), as_json)


def rollback(
    gate: AnyGate,
    by: Me,
    to: Annotated[str | None, typer.Argument(metavar="[VERSION]", help="Else the one before the active one.")] = None,
    app: App = None,
    as_json: AsJson = False,
) -> None:
    """Activate an earlier policy again."""
    change = gate.policies.rollback(by=by, to=to)
    if not as_json:
        _print_differences(change)
    _report(gate, change, as_json)


def _loosens(change: PolicyChange) -> bool:
    return any(each.direction in ("looser", "unclear") for each in change.differences)


def _report(gate: AnyGate, change: PolicyChange, as_json: bool) -> None:
    if as_json:
        print_json(change)
    elif change.activated:
        tell(f"The policy {change.version} is active.", "bold")
        _print_apart(gate)
    elif change.request:
        tell(f"It is not active yet: it needs approval by {' + '.join(change.request._plan.terms.seats)}.", "bold")
        tell(f"  {change.request.url or reach.command(gate, 'approve', change.request.id)}")


def _print_differences(change: PolicyChange) -> None:
    tell(f"From version {change.replaces} to {change.version}")
    for direction, differences in groupby(change.differences, lambda each: each.direction):
        tell(HEADINGS[direction], _STYLES[direction])
        for each in differences:
            tell(f"  {each.text}")
    if not _loosens(change):
        tell("Nothing becomes looser." if change.differences else "Nothing changes.")


def _print_apart(gate: AnyGate) -> None:
    for each in gate.policies.show().apart:
        text = f"A program works with {each.source} (version {each.version}), so its calls must pass both. {HOW_TO_END}"
        tell(text, "yellow", stderr=True)
