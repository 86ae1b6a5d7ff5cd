"""`signoff worker`: run what is approved, keep the timers, and settle unknown outcomes."""

import time
from typing import Annotated

import typer

from signoff.cli.options import Db, open_app
from signoff.cli.output import tell
from signoff.engine.queries import installation
from signoff.runtime import signals


def worker(
    app: Annotated[str, typer.Argument(metavar="APP", help="module:gate, imported from the current folder.")],
    once: Annotated[bool, typer.Option("--once", help="Make one pass, and exit.")] = False,
    db: Db = None,
) -> None:
    """Run approved actions, timers and reconcilers. On SIGTERM or Ctrl-C, running calls finish first."""
    with open_app(app, db) as gate, signals.caught("SIGINT", "SIGTERM", once=True) as caught:
        if once:
            gate.tick()
            return
        with gate.worker():
            tools = ", ".join(schema["name"] for schema in gate.schemas()) or "none"
            tell(f"Working on {installation.describe(gate._core).database}, with the tools: {tools}.", stderr=True)
            while not caught:
                time.sleep(0.1)
            tell("Stopping once the running calls have finished. A second signal leaves them in doubt.", stderr=True)
