"""`signoff demo`."""

import logging
import sys
from functools import partial
from typing import Annotated

import typer
from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from signoff.model.errors import SignoffError, did_you_mean


def demo(
    stories: Annotated[list[str] | None, typer.Argument(metavar="STORY", help="Play only these.")] = None,
    pause: Annotated[bool, typer.Option(help="On a terminal, wait for Enter between stories and after cards.")] = True,
    inbox: Annotated[
        bool | None,
        typer.Option(help="Go straight to the inbox, or leave it out. On a terminal it follows the stories."),
    ] = None,
    port: Annotated[int, typer.Option(help="The inbox's port on this machine; 0 picks a free one.")] = 0,
) -> None:
    """Watch the gate at work in a small shop, then decide in its inbox. It leaves nothing behind."""
    from signoff.demo import opened, play
    from signoff.demo.narration import Narrator
    from signoff.demo.stories import STORIES

    for name in stories or ():
        if name not in STORIES:
            known = f"{did_you_mean(name, STORIES)} The stories are: {', '.join(STORIES)}."
            raise SignoffError("not_found", f"There is no story {name!r}.{known}")
    terminal = sys.stdin.isatty() and sys.stdout.isatty()
    serving = terminal and not stories if inbox is None else inbox
    # Stories that are skipped are played unseen, so that the inbox has a history.
    console = Console(highlight=False, quiet=bool(inbox and not stories))
    narrator = Narrator(console, partial(_wait, console, serving) if pause and terminal else None)
    logging.getLogger("signoff.tools").setLevel(logging.ERROR)  # The shop fails on purpose.
    with opened() as (gate, shop):
        play(gate, shop, narrator, dict.fromkeys(stories or STORIES))
        if serving:
            from signoff.demo import live

            narrator.pause("the inbox")
            console.quiet = False
            live.serve(gate, shop, narrator, port)


def _wait(console: Console, serving: bool, coming: str) -> None:
    if console.quiet:
        return
    skip = ", i for the inbox" if serving and coming != "the inbox" else ""
    try:
        typed = console.input(Text(f" Enter for {coming}{skip}, q to quit: ", "dim")).strip().lower()
    except (EOFError, KeyboardInterrupt):
        console.line()
        typed = "q"
    if typed.startswith("q"):
        raise typer.Exit
    console.control(Control.move(y=-1), Control((ControlType.ERASE_IN_LINE, 2)))
    console.quiet = serving and typed.startswith("i")
