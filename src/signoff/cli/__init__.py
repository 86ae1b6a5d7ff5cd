"""The `signoff` command. Each module holds one group of commands, and adds them in `register`."""

from __future__ import annotations

import gc
import io
import sys
from importlib import metadata
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from signoff.cli import (
    audit,
    backup,
    channels,
    controls,
    decide,
    demo,
    doctor,
    hosts,
    inbox,
    insight,
    people,
    policy,
    questions,
    recovery,
    serve,
    tasks,
    tokens,
    worker,
)
from signoff.cli.output import print_error
from signoff.model.errors import SignoffError


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """A refusal from any command is one line and exit status 1."""
        try:
            return super().invoke(ctx)
        except SignoffError as error:
            print_error(error)
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=_Commands,
    name="signoff",
    help="Decide what AI agents may do, and find out what they did.",
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks can print local variables, and those may be secrets.
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"signoff {metadata.version('signoff')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


for _module in (
    inbox,
    decide,
    questions,
    tasks,
    controls,
    recovery,
    insight,
    audit,
    people,
    tokens,
    channels,
    policy,
    serve,
    worker,
    hosts,
    doctor,
    backup,
    demo,
):
    _module.register(app)


def main() -> None:
    # Keep the garbage collector off what is imported: at exit, that would take a fifth of a short command's time.
    gc.freeze()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="signoff")
