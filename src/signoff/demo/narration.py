"""How the stories look in a terminal."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from rich.console import Console
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from signoff.demo.tools import ACTOR
from signoff.model.errors import SignoffError
from signoff.views.action import Action
from signoff.views.administration import Person
from signoff.views.cards.card import card
from signoff.views.cards.terminal import render
from signoff.views.cards.text import visible_lines
from signoff.views.question import Question
from signoff.views.reports import Brief

_WIDEST = 100
_NAMES = 10
_STATES = {"succeeded": "green", "approved": "green", "denied": "red", "rejected": "red", "failed": "red"}


def _state(state: str) -> Text:
    return Text(state, f"bold {_STATES.get(state, 'yellow')}")


def _text(text: str, style: str = "") -> Text:
    """It may hold what someone typed into the inbox, which must not steer the terminal."""
    return Text("\n".join(visible_lines(text)), style)


class Narrator:
    """`pause` is told what comes next, before each story and after each card, so that the reader can keep up."""

    def __init__(self, console: Console, pause: Callable[[str], None] | None = None) -> None:
        self._console = console
        self.pause = pause or (lambda _: None)

    @contextmanager
    def silenced(self) -> Iterator[None]:
        before, self._console.quiet = self._console.quiet, True
        try:
            yield
        finally:
            self._console.quiet = before

    def _print(self, what: Text | Table | Rule) -> None:
        self._console.print(what, width=min(self._console.width, _WIDEST))

    def _line(self, who: str, style: str, text: Text) -> None:
        line = Table.grid()
        line.add_column(width=_NAMES, style=style)
        line.add_column(overflow="fold")
        line.add_row(_text(f" {who}"), text)
        self._print(line)

    def opening(self, people: Sequence[Person]) -> None:
        self._print(Text("\nSignoff: exactly the approved plan runs, at most once.\n", "bold"))
        self._print(
            Text(
                "A script plays the agent and the people. The gate and the shop are real, each with its own "
                "database in a temporary folder, and what they say below is read from them.\n"
            )
        )
        self.step("agent", f"works for {ACTOR}, who keeps the shop.")
        for person in people:
            self.step(person.id, f"has the role {', '.join(sorted(person.roles))}.")

    def begin(self, number: int, total: int, title: str) -> None:
        self._console.line()
        self.pause(f"story {number} of {total}")
        self._print(Rule(Text(f"{number}/{total}  {title}", "bold"), align="left", style="blue"))
        self._console.line()

    def heading(self, title: str) -> None:
        self._console.line()
        self._print(Rule(Text(title, "bold"), align="left", style="blue"))

    def say(self, text: str) -> None:
        self._print(Text(f"\n{text}"))

    def links(self, links: Iterable[tuple[str, str, str]]) -> None:
        """Each is a name, an address and a remark. An address is never folded, so that it can be clicked."""
        for name, address, remark in links:
            line = Text.assemble((f" {name}".ljust(_NAMES), "bold"), (address, "underline cyan"), f"  {remark}")
            self._console.print(line, soft_wrap=True)

    def step(self, who: str, does: str, action: Action | None = None) -> None:
        """What someone does, and the state in which that leaves the action."""
        result = Text.assemble(" → ", _state(action.state)) if action else ""
        self._line(who, "bold", Text.assemble(_text(does), result))

    def meanwhile(self, happens: str) -> None:
        self._line("…", "dim", _text(happens, "italic"))

    def card(self, action: Action) -> None:
        # The line that offers `signoff show` is left out: that command cannot reach this database.
        self._console.print(render(replace(card(action), cut=None)))
        self.pause("what happens next")

    def answer(self, action: Action) -> None:
        """What the model is told."""
        self._line("gate", "bold cyan", Text.assemble(_state(action.state), "  ", _text(action.message, "cyan")))
        for item in action.items:
            if item.state != "succeeded":
                self._line("", "none", Text.assemble(_state(item.state), f"  {item.target.name}: {item.detail}"))

    def question(self, question: Question) -> None:
        options = "".join(f"\n  ○ {option}" for option in question.options)
        self._line("gate", "bold cyan", _text(f"To {question.actor}: {question.text}{options}", "cyan"))

    def brief(self, brief: Brief) -> None:
        self._line("gate", "bold cyan", _text(brief.message, "cyan"))

    def refusal(self, error: SignoffError) -> None:
        self._line("gate", "bold cyan", Text.assemble((error.code, "bold red"), "  ", _text(error.message, "cyan")))

    def shop(self, facts: str) -> None:
        self._line("shop", "bold magenta", _text(facts, "bold magenta"))

    def closing(self, actions: Sequence[Action]) -> None:
        self._console.line()
        self._print(Rule(style="blue"))
        counts = Counter(action.state for action in actions).most_common()
        tally = Text(", ").join(Text.assemble(f"{count} ", _state(state)) for state, count in counts)
        self._print(Text.assemble("Actions at the gate: ", tally, "."))
        self._print(Text("To put a tool of your own behind it, see docs/tutorial/quickstart.md.\n"))
