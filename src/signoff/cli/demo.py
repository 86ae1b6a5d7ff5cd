"""`signoff demo`."""

from __future__ import annotations

import sys
from functools import partial
from typing import Annotated

import typer
from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from signoff.model.errors import SignoffError, did_you_mean


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    stories: Annotated[list[str] | None, typer.Argument(metavar="STORY", help="Play only these.")] = None,
    pause: Annotated[bool, typer.Option(help="On a terminal, wait for Enter between stories and after cards.")] = True,
) -> None:
    """Watch the gate at work in a small shop. It needs no account or model, and leaves nothing behind."""
    from signoff.demo import play
    from signoff.demo.narration import Narrator
    from signoff.demo.stories import STORIES

    for name in stories or ():
        if name not in STORIES:
            known = f"{did_you_mean(name, STORIES)} The stories are: {', '.join(STORIES)}."
            raise SignoffError("not_found", f"There is no story {name!r}.{known}")
    console = Console(highlight=False)
    watched = pause and sys.stdin.isatty() and sys.stdout.isatty()
    play(Narrator(console, partial(_wait, console) if watched else None), dict.fromkeys(stories or STORIES))


def _wait(console: Console, coming: str) -> None:
    try:
        typed = console.input(Text(f" Enter for {coming}, q to quit: ", "dim"))
    except EOFError:
        typed = "q"
    if typed.strip().lower().startswith("q"):
        raise typer.Exit
    console.control(Control.move(y=-1), Control((ControlType.ERASE_IN_LINE, 2)))
