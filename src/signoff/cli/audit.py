"""`signoff audit`: export the record, check an export, erase, and change the key."""

import re
import sys
import time
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from signoff.cli.options import AnyTenant, AsJson, By, Db, Since, Tenant, Until, Yes, open_gate
from signoff.cli.output import print_json, tell
from signoff.engine.maintenance import erase as erasing
from signoff.engine.maintenance import export as exporting
from signoff.engine.maintenance import key_rotation
from signoff.engine.queries import installation
from signoff.model import dates
from signoff.model.names import DEFAULT_TENANT


def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new file, or - for standard output.")],
    task: Annotated[str | None, typer.Option(metavar="ID", help="Only this task.")] = None,
    since: Since = None,
    until: Until = None,
    tenant: AnyTenant = None,
    db: Db = None,
) -> None:
    """Write the audit as sealed JSON Lines. Dates choose the tasks that were active then, each whole."""
    with open_gate(db) as gate:
        span = dates.span(since, until, time.time())
        lines = exporting.lines(gate._core, tenant or (DEFAULT_TENANT if task else None), task, span)
        if str(out) == "-":
            sys.stdout.buffer.writelines(lines)
            return
        exporting.save(lines, out)
        if span:
            tell(_coverage(span.iso()), stderr=True)
        tell(f"Written. To check it: signoff audit verify {out} --key {gate.public_key}", stderr=True)


def _coverage(scope: dict[str, str]) -> str:
    ends = (f"{word} {scope[name]}" for name, word in (("since", "from"), ("until", "up to")) if name in scope)
    return (
        f"It covers only the tasks with an event {' '.join(re.sub(r'[.](0{6}|9{6})', '', end) for end in ends)}. "
        "Each of those is whole, with its earlier and later events."
    )


def key(
    every: Annotated[bool, typer.Option("--all", help="Also the keys from before each rotation.")] = False,
    db: Db = None,
) -> None:
    """Print the public key that checks exports and execution tokens."""
    with open_gate(db) as gate:
        typer.echo("\n".join(installation.describe(gate._core).keys.public_keys if every else [gate.public_key]))


def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export.")],
    keys: Annotated[list[str], typer.Option("--key", metavar="PUBLIC_KEY", help="A key that you trust; repeatable.")],
    live: Annotated[bool, typer.Option("--live", help="Also check that the database still holds all of it.")] = False,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Check an export's chains and seals, and replay the protocol. It needs only the file and the key."""
    with open_gate(db) if live else nullcontext() as gate:
        found = exporting.check(file, keys, gate._core if gate else None)
    if as_json:
        print_json(asdict(found))
        return
    chosen = found.scope or {}
    names = [chosen[name] for name in ("tenant", "task_id") if name in chosen]
    scope = f" of {' / '.join(names)} only" if names else ""
    tell(f"The export{scope} from {found.at} is whole: {found.events:,} events in {found.chains:,} chains.", "green")
    if "since" in chosen or "until" in chosen:
        tell(_coverage(chosen), "yellow")
    tell(f"Executions: {found.executions:,}. Each was approved under its plan's terms, and was sent in time, once.")
    if found.erased:
        tell(f"{found.erased:,} events are erased. Their order holds, but their votes and deadlines cannot be checked.")
    if live:
        tell("The database still holds all of it.", "green")


def erase(
    task: Annotated[str, typer.Argument(metavar="TASK")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="It stays in the audit, so name nobody in it.")],
    yes: Yes = False,
    tenant: Tenant = DEFAULT_TENANT,
    by: By = None,
    db: Db = None,
) -> None:
    """Erase an ended task's arguments, results and notes permanently. Its chain still verifies."""
    with open_gate(db) as gate:
        if yes or typer.confirm("This cannot be undone. Erase it?", abort=True, err=True):
            tell(f"Erased {task}. Actions: {erasing.erase_task(gate._core, tenant, task, reason, by):,}.")


def prune(db: Db = None) -> None:
    """Erase now what is past the policy's retention. A worker does this every few hours."""
    with open_gate(db) as gate:
        tell(f"Actions erased: {erasing.prune(gate._core):,}.")


def rotate_key(by: By = None, db: Db = None) -> None:
    """Change to a new key, and print its public key. Old secrets and seals stay readable."""
    with open_gate(db) as gate:
        typer.echo(key_rotation.rotate(gate._core, by))
    tell("Back the key file up, copy it to every machine, and restart their processes.", stderr=True)
    tell("Services that check execution tokens need the new public key.", stderr=True)
