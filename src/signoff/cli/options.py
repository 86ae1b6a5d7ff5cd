"""What the commands share: their options, and the one place where a gate is opened."""

import importlib
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from signoff.cli.output import tell
from signoff.engine.queries.installation import describe, is_set_up, locate
from signoff.model.errors import SignoffError, did_you_mean
from signoff.runtime import home
from signoff.sdk.gate import Gate
from signoff.views.cards import commands
from signoff.views.cards.card import SHORT_HASH

Db = Annotated[
    str | None,
    typer.Option("--db", envvar="SIGNOFF_DB", metavar="DB", help="A SQLite file or a PostgreSQL URL; else signoff.db."),
]
# These three are read from the environment later, so that what is typed can win over it.
DbIfAny = Annotated[
    str | None,
    typer.Option("--db", metavar="DB", help="A SQLite file or PostgreSQL URL; else SIGNOFF_DB or signoff.db."),
]
Server = Annotated[
    str | None, typer.Option("--server", metavar="URL", help="Go through a served gate; else SIGNOFF_SERVER.")
]
Token = Annotated[
    str | None, typer.Option("--token", metavar="TOKEN", help="For the server, or @FILE; else SIGNOFF_TOKEN.")
]
By = Annotated[str | None, typer.Option("--by", envvar="SIGNOFF_USER", metavar="PERSON", help="Who you are.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Tenant = Annotated[str, typer.Option("--tenant", metavar="TENANT", help="The tenant.")]
OwnTenant = Annotated[
    str | None, typer.Option("--tenant", metavar="TENANT", help="The tenant; else the token's, or the default one.")
]
AnyTenant = Annotated[str | None, typer.Option("--tenant", metavar="TENANT", help="Only in this tenant.")]
ActionId = Annotated[str, typer.Argument(metavar="ID", help="The action.")]
Full = Annotated[bool, typer.Option("--full", help="Leave nothing out of the card.")]
App = Annotated[str | None, typer.Option("--app", metavar="APP", help="The module:gate that has the tools.")]
PlanHash = Annotated[
    str | None,
    typer.Option("--plan-hash", metavar="HASH", help=f"The plan that you read: its hash, or the first {SHORT_HASH}."),
]
Reason = Annotated[
    str | None, typer.Option("--reason", metavar="TEXT", help="Why. The model is told, and its user may see it.")
]
Since = Annotated[str | None, typer.Option("--since", metavar="WHEN", help="From a date, a time, yesterday or 7d ago.")]
Until = Annotated[str | None, typer.Option("--until", metavar="WHEN", help="Up to then. A date includes its day.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


def open_gate(db: str | None, *, create: bool = False, policy: Path | None = None) -> Gate:
    """Use it with `with`. A mistyped path must not look like an empty inbox, so only `create` makes a database."""
    db = db or database_at_home(create=create)
    if not create and not is_set_up(location := locate(db)):
        raise SignoffError(
            "no_database",
            f"There is no Signoff database at {commands.without_password(location)}. "
            "Name the one that your program uses, with --db or in SIGNOFF_DB.",
        )
    return Gate(db, policy=policy)


def database_at_home(*, create: bool) -> str | None:
    """The database that `signoff connect` made, for a command that would otherwise find none."""
    if os.environ.get("SIGNOFF_DB") or not (own := home.database()).is_file() or own == locate(None):
        return None
    if not create and not is_set_up(locate(None)):
        return str(own)
    tell(f"This uses signoff.db in this folder. For your coding agents, add --db {shlex.quote(str(own))}", stderr=True)
    return None


def command(gate: Gate, *words: str) -> str:
    """A command to suggest, for the same database."""
    return commands.command(describe(gate._core).location, *words)


@contextmanager
def open_app(app: str, db: str | None = None) -> Iterator[Gate]:
    """The gate of the user's program, with its tools."""
    with _import_app(app, db) as gate:
        if db and (opened := describe(gate._core)).location != locate(db):
            raise SignoffError(
                "database_mismatch",
                f"{app} opens {opened.database}, which is not the database in --db or SIGNOFF_DB. "
                "Leave those out, or open the gate with no database of its own.",
            )
        yield gate


@contextmanager
def scratch_app(app: str) -> Iterator[Gate]:
    """For a look at a program's tools. Importing it opens its gate, which must not create a database."""
    with tempfile.TemporaryDirectory() as scratch, _import_app(app, str(Path(scratch, "signoff.db"))) as gate:
        yield gate


def _import_app(app: str, db: str | None) -> Gate:
    """`db` reaches a gate that names no database of its own."""
    if db:
        os.environ["SIGNOFF_DB"] = db
    path, _, name = app.partition(":")
    path, name = path.removesuffix(".py").removeprefix("./").replace("/", "."), name or "gate"
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    try:
        module = importlib.import_module(path)
    except SignoffError:
        raise
    except Exception as error:
        raise SignoffError(
            "invalid_app", f"Cannot import '{path}' from {here} ({type(error).__name__}: {error}). APP is module:gate."
        ) from error
    if not isinstance(gate := getattr(module, name, None), Gate):
        gates = [other for other, value in vars(module).items() if isinstance(value, Gate)]
        hint = did_you_mean(name, gates) or (f" It has: {', '.join(gates)}." if gates else "")
        raise SignoffError("invalid_app", f"The module '{path}' has no Gate named '{name}'.{hint}")
    return gate
