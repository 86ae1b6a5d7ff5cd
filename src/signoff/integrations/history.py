"""A conversation in any framework's form, and the calls in it that a new message from the user has left behind."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class Called:
    id: str
    tool: str
    #: As the model wrote them. With these, the call is also found if it was made in another task.
    args: str | None = None
    #: How many calls before it have its tool and id.
    earlier: int = 0
    #: Whether a later call has them. The gate finds only the last one.
    recurs: bool = False
    has_result: bool = False


@dataclass(frozen=True)
class Entry:
    """What one message or item is."""

    kind: Literal["model", "result", "user", "other"]
    calls: Iterable[Called] = ()
    #: For a result, the id of its call.
    answers: str | None = None


@dataclass
class Turn(Generic[T]):
    """What the model said at one time, and all that follows until it speaks again."""

    said: list[T] = field(default_factory=list)
    calls: list[Called] = field(default_factory=list)
    results: list[T] = field(default_factory=list)
    rest: list[T] = field(default_factory=list)
    has_message: bool = False
    #: Whether a result comes after the user's message. Providers refuse that.
    is_out_of_order: bool = False


class History(Generic[T]):
    def __init__(self, items: Iterable[T], read: Callable[[T], Entry]) -> None:
        self.turns = [turn := Turn[T]()]
        counts, by_id = Counter[tuple[str, str]](), dict[str | None, tuple[Turn[T], list[Called]]]()
        for item in items:
            entry = read(item)
            if entry.kind == "model":
                if turn.results or turn.rest:
                    self.turns.append(turn := Turn())
                turn.said.append(item)
                for call in entry.calls:
                    call.earlier = counts[call.tool, call.id]
                    counts[call.tool, call.id] += 1
                    turn.calls.append(call)
                    if call.id not in by_id or by_id[call.id][0] is not turn:
                        by_id[call.id] = turn, []
                    by_id[call.id][1].append(call)
                continue
            of, unanswered = by_id.get(entry.answers, (None, []))
            if unanswered:
                unanswered.pop().has_result = True
            (turn.results if of is turn else turn.rest).append(item)
            turn.is_out_of_order |= of is turn and turn.has_message
            turn.has_message |= entry.kind == "user"
        for call in (call for turn in self.turns for call in turn.calls):
            call.recurs = counts[call.tool, call.id] > call.earlier + 1

    @property
    def last(self) -> Turn[T]:
        return self.turns[-1]

    def left_behind(self) -> list[Called]:
        """In the last turn also calls with a result, since the program may have written one for a call that waits."""
        passed = (turn for turn in self.turns if turn.has_message)
        return [call for turn in passed for call in turn.calls if turn is self.last or not call.has_result]

    def with_results(self, added: Mapping[Called, T]) -> list[T]:
        """Every result directly follows the model's turn that made the call."""
        return [
            item
            for turn in self.turns
            for item in (*turn.said, *turn.results, *(added[call] for call in turn.calls if call in added), *turn.rest)
        ]
