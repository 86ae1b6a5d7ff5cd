"""Show a card in the terminal, and get a choice."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TextIO

from rich.console import Console

from signoff.views.action import Action
from signoff.views.cards import keyboard
from signoff.views.cards.card import card
from signoff.views.cards.terminal import render, words
from signoff.views.cards.text import visible


def granting(action: Action) -> tuple[str, ...]:
    """The choice of the grant that the card offers, if it offers one."""
    return (visible(f"grant (approve, and allow {offer.names} here)"),) if (offer := action._plan.offer) else ()


def _typed_as(choice: str) -> tuple[str, ...]:
    return choice, choice[0], choice.partition(" ")[0]


def choose(
    action: Action,
    question: str,
    choices: Sequence[str],
    out: TextIO,
    *,
    enter: str,
    now: datetime | None = None,
    wanted: Callable[[], bool] = lambda: True,
) -> str | None:
    """One of `choices`, typed in full or by its first letter; "" for Enter alone; None for no answer at all.

    `enter` says what Enter alone does.
    """
    shown = card(action, now=now)
    keyboard.forget_typing()
    Console(file=out).print(render(shown))
    while True:
        offered = [*choices, "full"] if shown.cut else choices
        menu = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in offered if choice != enter)
        unread = "Part of it is unread. " if shown.unread else ""
        answer = keyboard.ask(f"{unread}{visible(question)} {menu}, or Enter to {enter}: ", out, wanted)
        if not answer:
            return answer
        chosen = next((choice for choice in offered if answer.lower() in _typed_as(choice)), None)
        if chosen == "full":
            shown = card(action, now=now, full=True)
            Console(file=out).print(render(shown))
        elif chosen:
            return chosen


def second_step(action: Action, out: TextIO, wanted: Callable[[], bool] = lambda: True) -> bool:
    """At L3, and for a dangerous call, one key is not enough: the approver types the fact that matters most."""
    if (action.tier != "L3" and not action._plan.danger) or action.preview is None:
        return True
    shown = card(action)
    standing_out = (line.text for row in shown.plan if row.name == "stands_out" for line in row.lines)
    out.writelines(f"! {words(each)}\n" for each in (*shown.look_alikes, *standing_out))
    what, expected = "the tool's name", action.tool
    if action.steps:
        final = (line.text for row in shown.plan if row.name in ("amount", "undo") for line in row.lines)
        out.writelines(f"! {words(each)}\n" for each in (*shown.warnings[: shown.dangerous], *final))
        what, expected = "the number of steps", str(len(action.steps))
    if action.preview.amount:
        what, expected = "the amount", f"{action.preview.amount.amount:f}"
    elif action._plan.count > 1 and not action.steps:
        what, expected = "the number of targets", str(action._plan.count)
    question = f"This is {'L3' if action.tier == 'L3' else 'dangerous'}. To approve it, type {what} ({expected}): "
    return (keyboard.ask(visible(question), out, wanted) or "").replace(",", "") == expected
