"""`signoff worker`: run what is approved, keep the timers, and settle unknown outcomes."""

from __future__ import annotations

import signal
import time
from typing import Annotated

import typer

from signoff.cli.options import Db, open_app
from signoff.cli.output import tell
from signoff.engine.queries import installation

_STOP = (signal.SIGINT, signal.SIGTERM)


class _Stop:
    """The first signal asks for an orderly end. A second has its usual effect."""

    def __init__(self) -> None:
        self.asked = False

    def __enter__(self) -> _Stop:
        self._before = [signal.signal(number, self._ask) for number in _STOP]
        return self

    def _ask(self, *_: object) -> None:
        self.asked = True
        self.__exit__()

    def __exit__(self, *_: object) -> None:
        for number, handler in zip(_STOP, self._before, strict=True):
            signal.signal(number, handler)


def worker(
    app: Annotated[str, typer.Argument(metavar="APP", help="module:gate, imported from the current folder.")],
    once: Annotated[bool, typer.Option("--once", help="Make one pass, and exit.")] = False,
    db: Db = None,
) -> None:
    """Run approved actions, timers and reconcilers. On SIGTERM or Ctrl-C, running calls finish first."""
    with open_app(app, db) as gate, _Stop() as stop:
        if once:
            gate.tick()
            return
        with gate.worker():
            tools = ", ".join(schema["name"] for schema in gate.schemas()) or "none"
            tell(f"Working on {installation.describe(gate._core).database}, with the tools: {tools}.", stderr=True)
            while not stop.asked:
                time.sleep(0.1)
            tell("Stopping once the running calls have finished. A second signal leaves them in doubt.", stderr=True)
