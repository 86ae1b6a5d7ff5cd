"""The tool through which a model proposes a sequence."""

from typing import Any

from signoff.model import bounds, sequences
from signoff.model.calls import RawArgs, is_blank, read_json
from signoff.model.errors import SignoffError
from signoff.model.phrase import say

NAME = "propose_sequence"
DESCRIPTION = (
    "Propose several tool calls as one job, which people approve once. Use it when the calls belong together and "
    "their order matters. The steps run in order, and the first that does not succeed stops the rest. Arguments are "
    "literal: a call that needs the result of an earlier one must be made after this returns. "
    "The answer has each step's result, or why it did not run."
)
#: In a sequence's message, what follows this lists the results of its steps.
RESULTS = "Results:\n"


def schema() -> dict[str, Any]:
    """As an entry of `Gate.schemas`."""
    step = {
        "tool": {"type": "string", "description": "The name of one of your other tools."},
        "args": {"type": "object", "additionalProperties": True, "description": "Its arguments, as for a direct call."},
    }
    each = {"type": "object", "properties": step, "required": ["tool", "args"], "additionalProperties": False}
    steps = {"type": "array", "items": each, "minItems": 1, "maxItems": bounds.SEQUENCE_STEPS}
    parameters = {"type": "object", "properties": {"steps": steps}, "required": ["steps"]}
    return {"name": NAME, "description": DESCRIPTION, "parameters": parameters | {"additionalProperties": False}}


def is_it(name: str, description: str | None) -> bool:
    """A program may have a tool of its own by this name."""
    return name == NAME and description == DESCRIPTION


def steps_in(args: RawArgs) -> Any:
    given = {} if is_blank(args) else read_json(args)
    if others := sorted(given.keys() - {"steps"}):
        raise sequences.invalid(say("A sequence has the one argument `steps`, and no `{name}`.", name=others[0][:80]))
    return given.get("steps")


def calls_in(args: RawArgs) -> list[tuple[str, Any]]:
    """Empty if they cannot be read. The gate then denies the call, and says why."""
    try:
        return sequences.read_steps(steps_in(args))
    except SignoffError:
        return []
