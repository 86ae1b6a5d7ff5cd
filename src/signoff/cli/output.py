"""How the commands print. Data goes to standard output; errors and questions go to standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from signoff.model import freeze_warning, gist
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.short_text import compact
from signoff.views import wire
from signoff.views.action import Action
from signoff.views.cards.card import Card, card
from signoff.views.cards.outcome import status
from signoff.views.cards.sheet import Line
from signoff.views.cards.terminal import render, words
from signoff.views.cards.text import visible, visible_lines
from signoff.views.question import Question
from signoff.views.reports import Review


def tell(text: str, style: str = "", *, stderr: bool = False) -> None:
    """One line, never wrapped, so that a command in it can be pasted."""
    Console(stderr=stderr).print(Text(visible(text), style), soft_wrap=True)


def local_time(moment: datetime) -> str:
    return words(say("{time}", time=moment))


def print_error(error: SignoffError) -> None:
    # Only a policy has several problems, one a line. Any other line break comes from someone's text.
    problems = visible_lines(error.message) if error.code == "invalid_policy" else [" ".join(error.message.split("\n"))]
    for problem in problems:
        tell(f"error [{error.code}]: {problem}", "red", stderr=True)


def print_json(value: Any) -> None:
    """In ASCII, so that it is as safe in a terminal as in a pipe."""
    sys.stdout.write(json.dumps(wire.public(value), indent=2) + "\n")


def print_result(snapshot: Any, as_json: bool, line: str, style: str = "") -> None:
    if as_json:
        print_json(snapshot)
    else:
        tell(line, style)


def print_listing(
    found: Sequence[Any], as_json: bool, headings: Sequence[str], rows: Iterable[Sequence[str]], if_none: str
) -> None:
    if found and not as_json:
        print_table(headings, rows)
    else:
        print_result(found, as_json, if_none)


def print_card(shown: Card, *, stderr: bool = False) -> None:
    Console(stderr=stderr).print(render(shown))


def print_lines(lines: Iterable[Line], margin: str) -> None:
    """A line of someone's text is marked as such, also where it wraps."""
    console = Console()
    for line in lines:
        start = margin + ("┆ " if line.kind == "quoted" else "")
        for part in Text(words(line.text)).wrap(console, max(console.width - len(start), 2), overflow="fold"):
            console.print(Text(start, "cyan") + part, soft_wrap=True)


def print_action(action: Action, as_json: bool, *, full: bool = False) -> None:
    if as_json:
        print_json(action)
    else:
        print_card(card(action, full=full))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is an id, and is never broken."""
    table = Table(box=None, header_style="cyan", pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, no_wrap=index == 0, overflow="fold")
    for row in rows:
        table.add_row(*(Text(visible(cell)) for cell in row))
    Console().print(table)


def _heading(mark: str, text: str, *, urgent: bool) -> None:
    line = Text(f"{mark:4}", "bold red" if urgent else "bold yellow") + Text(visible(text), "bold default")
    Console().print(line, no_wrap=True, overflow="ellipsis")


def gist_of(action: Action) -> str | None:
    """Its arguments in a few words. Without a preview, the summary is the same for every call of a tool."""
    return None if action.steps or action._plan.head.get("computed") else gist.of_arguments(action.args)


def _arguments(action: Action) -> None:
    if telling := gist_of(action):
        Console().print(Text(f"    {visible(telling)}", "dim"), no_wrap=True, overflow="ellipsis")


def print_questions(questions: Iterable[Question]) -> None:
    now = datetime.now(UTC)
    for question in questions:
        _heading("?", question.text, urgent=question.kind == "escalation")
        left = (question.expires_at - now).total_seconds()
        stands = question.state if question.done else f"{compact(max(left, 0))} left"
        tell(f"    {question.id} · {question.kind} · to {question.to or question.actor} · {stands}")


def print_reviews(reviews: Iterable[Review]) -> None:
    for review in reviews:
        _heading("!", review.action.summary or review.action.tool, urgent=True)
        _arguments(review.action)
        tell(f"    {review.action.id} · break-glass by {review.by} at {local_time(review.at)} · {review.reason}")


def print_list(actions: Iterable[Action]) -> None:
    """Two lines for each: what it is, then where it stands. An id and a summary do not fit side by side."""
    now = datetime.now(UTC)
    for action in actions:
        _heading(action.tier or "--", action.summary or action.tool, urgent=action.tier == "L3")
        stands = str(status(action, now))
        if action.state == "awaiting_approval" and action.expires_at and action.expires_at > now:
            stands = f"{compact((action.expires_at - now).total_seconds())} left"
        _arguments(action)
        stands += " · frozen" if freeze_warning.among(action._warnings) else ""
        tell(f"    {action.id} · {action.tool} · for {action.actor} · {stands}")
