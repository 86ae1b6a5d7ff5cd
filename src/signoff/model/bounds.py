"""How much the gate accepts. Anything larger is refused before work is done on it."""

from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.short_text import TEXT_LENGTH, storable
from signoff.model.words import word

ARGUMENT_BYTES = 4 * 1024 * 1024
PREVIEW_BYTES = 32 * 1024 * 1024
RESULT_BYTES = 8 * 1024 * 1024
POLICY_BYTES = 1024 * 1024
SCHEMA_BYTES = 4 * 1024 * 1024
MCP_REPLY_BYTES = 64 * 1024 * 1024
NESTING = 32
TARGETS = 50_000
NUMBER_DIGITS = 1_000
#: How many of a task's writes a brief or an escalation lists.
STEPS_LISTED = 50
#: How many calls that have not ended may be chained with `after`.
CHAIN_LENGTH = 100
TURN_CALLS = 10_000
SEQUENCE_STEPS = 200
NAME_LENGTH = 256
LARGEST_PAGE = 200


def name(value: object, what: str) -> str:
    """An identifier: a person, role, tenant, task, tool or key."""
    if isinstance(value, str) and 0 < len(value) <= NAME_LENGTH and value.isprintable() and value.strip():
        return value
    why = say(
        "The {what} must be 1 to {most} printable characters, not {given}.",
        what=word(what),
        most=NAME_LENGTH,
        given=f"{value!r:.80}",
    )
    raise SignoffError("invalid_name", why)


def names(**given: object) -> dict[str, str]:
    """Those that are not None, checked."""
    return {what: name(value, what) for what, value in given.items() if value is not None}


def statement(value: object, what: str) -> str:
    """Text that a person must give, such as a reason or evidence."""
    if not isinstance(value, str) or not value.strip():
        raise SignoffError(f"{what}_required", say("Give the {what} as text. It goes into the audit.", what=word(what)))
    if len(value) > TEXT_LENGTH:
        why = say("The {what} is longer than {most} characters.", what=word(what), most=TEXT_LENGTH)
        raise SignoffError("too_large", why)
    return storable(value)


def not_found(what: str, id: object) -> SignoffError:
    return SignoffError("not_found", say("There is no {what} {id}.", what=word(what), id=f"{id!r:.80}"))


def checked_id(what: str, id: str) -> str:
    try:
        return name(id, what)
    except SignoffError:
        raise not_found(what, id) from None
