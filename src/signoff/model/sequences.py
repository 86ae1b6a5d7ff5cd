"""A sequence as its caller states it: a list of calls."""

from collections.abc import Iterable, Mapping, Set
from itertools import islice
from typing import Any

from signoff.model import bounds, canonical
from signoff.model.calls import RawArgs
from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, say

#: The `tool` of a sequence's own action.
TOOL = "sequence"

#: Each step is `(tool, args)` or `{"tool": ..., "args": ...}`. The whole list may be a model's JSON text.
RawSteps = Iterable[tuple[str, RawArgs] | Mapping[str, Any]] | str | bytes


def invalid(why: Phrase) -> SignoffError:
    return SignoffError("invalid_arguments", why)


def listed(raw: object) -> list[Any] | None:
    """At most one step more than the limit. None if it is no list."""
    if isinstance(raw, str | bytes):
        raw = canonical.parse(raw, subject="The steps are")
    if not isinstance(raw, Iterable) or isinstance(raw, str | Mapping | Set):
        return None
    return list(islice(raw, bounds.SEQUENCE_STEPS + 1))


def pair(step: object) -> tuple[str, Any] | None:
    """A step's tool and arguments. None if it has another shape."""
    if isinstance(step, Mapping) and step.keys() <= {"tool", "args"}:
        step = step.get("tool"), step.get("args")
    if isinstance(step, tuple | list) and len(step) == 2 and isinstance(step[0], str):
        return step[0], step[1]
    return None


def read_steps(raw: object) -> list[tuple[str, Any]]:
    steps = listed(raw)
    if not steps:
        raise invalid(say("A sequence is a list of one or more steps, each a tool with its arguments."))
    if len(steps) > bounds.SEQUENCE_STEPS:
        why = say("Step {number} is over the limit of {most} steps.", number=len(steps), most=bounds.SEQUENCE_STEPS)
        raise SignoffError("too_large", why)
    found = []
    for number, step in enumerate(steps, 1):
        if (call := pair(step)) is None:
            shape = '{"tool": NAME, "args": {...}}'
            raise invalid(say("Step {number} must be a pair (tool, args), or {shape}.", number=number, shape=shape))
        found.append(call)
    return found


def tools_in(steps: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(call[0] for step in steps if (call := pair(step))))


def about(number: int | None, tool: str, why: Phrase) -> Phrase:
    return say("Step {number} ({tool}): {why}", number=number, tool=tool, why=why)


def is_about_steps(said: Phrase) -> bool:
    """Whether a sequence's warning only repeats what its steps say."""
    return said.template in (about(0, "", said).template, say("The steps show {count} more.").template)
