"""An actor who is not enrolled cannot sign in to the inbox, and the model repeats what it is told to them."""

from signoff.model.names import same
from signoff.model.phrase import Phrase

#: Not enrolled, and nothing more is known. They may be a developer at a terminal. The model gets no link.
UNENROLLED = "unenrolled"
#: Not enrolled, in a tenant with an app or under a policy with the actor's seat. The model gets no staff names either.
CUSTOMER = "customer"

STAFF = "a member of staff"
#: In any sentence, the values with these names are people.
_PEOPLE = ("by", "holder", "who", "person", "people")
#: Operators write these for each other and for the audit: their evidence, and the reason for a freeze.
_RECORDS = ("recorded", "accepted it as it stands", "has frozen", "Frozen by")


def named(name: str, actor: str, outsider: str | None) -> str:
    return STAFF if outsider == CUSTOMER and not same(name, actor) else name


def opening(sentence: str) -> str:
    """For a sentence that may start with `STAFF`. A name keeps its spelling."""
    return sentence[0].upper() + sentence[1:] if sentence.startswith(STAFF) else sentence


def told(phrase: Phrase, actor: str, outsider: str | None) -> str:
    """In English, for the model."""
    return str(_without_names(phrase, actor) if outsider == CUSTOMER else phrase)


def _without_names(phrase: Phrase, actor: str) -> Phrase:
    values = dict(phrase.values)
    for name, value in phrase.values.items():
        is_fixed = isinstance(value, Phrase) and not value.values  # Such as "the agent".
        if name == "who" and isinstance(value, Phrase) and any(same(each, actor) for each in value.values.values()):
            values[name] = actor  # Seats, of which the first is theirs.
        elif name in _PEOPLE and not (is_fixed or same(value, actor)):
            values[name] = opening(STAFF) if phrase.template.startswith(f"{{{name}}}") else STAFF
        elif name in ("evidence", "reason") and any(each in phrase.template for each in _RECORDS):
            values[name] = "(for staff only)"
        elif name == "entry" and isinstance(value, str):
            values[name] = value.partition(" (")[0]  # Its condition may name other customers, or a fraud threshold.
        elif isinstance(value, Phrase):
            values[name] = _without_names(value, actor)
    return Phrase(phrase.template, values)
