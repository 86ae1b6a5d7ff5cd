"""`signoff doctor`."""

from dataclasses import asdict
from typing import Annotated

import typer

from signoff.cli import options
from signoff.cli.output import print_json, tell
from signoff.engine.queries.doctor import Finding, examine
from signoff.model.errors import SignoffError
from signoff.notify.checks import check_channels

_STYLES = {"ok": "green", "warning": "yellow", "problem": "red"}
_FIXES = {
    "no_database": "Name it with --db, or make one: signoff people add NAME --role approver",
    "store_unavailable": "Start the database, and check the address and password in --db or SIGNOFF_DB.",
    "wrong_key": "Point SIGNOFF_KEY_FILE at the key file of the process that first opened the database.",
}


def doctor(
    app: Annotated[str | None, typer.Argument(metavar="[APP]", help="The module:gate whose tools to check.")] = None,
    db: options.Db = None,
    as_json: options.AsJson = False,
) -> None:
    """Check database, key, worker, channels, seats and tools. It exits with 1 on a problem, and not on a warning."""
    try:
        with options.open_app(app, db) if app else options.open_gate(db) as gate:
            found = examine(gate._core, check_channels)
    except SignoffError as error:
        check = {"wrong_key": "key", "invalid_app": "tools", "invalid_policy": "policy"}.get(error.code, "database")
        found = [Finding(check, "problem", error.message, _FIXES.get(error.code))]
    if as_json:
        print_json(list(map(asdict, found)))
    for each in () if as_json else found:
        tell(f"{each.level:8}{each.check:9}{each.text}", _STYLES[each.level])
        if each.fix:
            tell(f"{'':17}Fix: {each.fix}")
    raise typer.Exit(any(each.level == "problem" for each in found))
