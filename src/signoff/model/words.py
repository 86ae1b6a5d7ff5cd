"""Translatable words for our own codes and nouns, and ways to join them. In English, a word is its code."""

from collections.abc import Iterable
from functools import reduce

from signoff.model.phrase import Phrase, say

_STATES = (
    *(say("planning"), say("needs_input"), say("awaiting_approval"), say("approved"), say("executing")),
    *(say("succeeded"), say("partial"), say("failed"), say("stale"), say("denied"), say("rejected")),
    *(say("revoked"), say("expired"), say("cancelled"), say("superseded"), say("outcome_unknown")),
    *(say("needs_recovery"), say("abandoned"), say("accepted"), say("completed"), say("compensated"), say("errored")),
)
_EFFECTS = (
    *(say("read"), say("reversible"), say("irreversible"), say("external"), say("shared")),
    *(say("personal_data"), say("money"), say("privilege"), say("destructive")),
)
_THINGS = (
    *(say("action"), say("task"), say("question"), say("answer"), say("reason"), say("evidence"), say("finding")),
    *(say("note"), say("condition"), say("grant"), say("channel"), say("token"), say("role"), say("tenant")),
    *(say("actor"), say("agent"), say("person"), say("name"), say("remainder"), say("compensation")),
    *(say("person's id"), say("task's id"), say("agent's name"), say("tool's name")),
    *(say("this action"), say("this question"), say("this task")),
)
_ROLES = {
    each.template: each for each in (say("approver"), say("supervisor"), say("operator"), say("auditor"), say("admin"))
}
_WORDS = {phrase.template: phrase for phrase in (*_STATES, *_EFFECTS, *_THINGS)}


def word(code: str | None) -> Phrase | str:
    """Only for our own codes. A name that a user chose is never translated."""
    return _WORDS.get(code or "", code or "")


def role_word(name: str) -> Phrase | str:
    """Only the built-in roles are translated."""
    return _ROLES.get(name, name)


def sentences(each: Iterable[Phrase]) -> Phrase:
    return reduce(lambda why, last: say("{why} {last}", why=why, last=last), each)


def all_of(things: Iterable[Phrase | str]) -> Phrase | str:
    return reduce(lambda first, second: say("{first} and {second}", first=first, second=second), [*things] or [""])


def any_of(things: Iterable[Phrase | str]) -> Phrase | str:
    return reduce(lambda first, second: say("{first} or {second}", first=first, second=second), [*things] or [""])


def listed(things: Iterable[Phrase | str]) -> Phrase | str:
    return reduce(lambda first, second: say("{first}, {second}", first=first, second=second), [*things] or [""])
