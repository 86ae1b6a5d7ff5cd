"""What a grant requires of later calls, in words: as a form offers it, and as it was given."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from signoff.engine.decisions import grants
from signoff.engine.planning.pinned_arguments import Pins
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import amounts
from signoff.model.masking import MASK
from signoff.model.phrase import Phrase, say
from signoff.model.records import GrantRow, TaskRow
from signoff.model.words import listed
from signoff.policy.facts import Facts
from signoff.policy.rules import Grantable
from signoff.policy.wording import Words, in_words
from signoff.store.session import Session
from signoff.views.cards.sheet import as_text

_LONGEST_VALUE = 120
#: Arguments that only hold wording, by their names.
_WORDING = re.compile("body|subject|text|message|note|comment|reason|title|description|memo|summary", re.IGNORECASE)
#: An id that says who gets the money.
_PARTY = re.compile("account|payee|recipient|beneficiary|vendor|supplier|customer|user|wallet|card|^to", re.IGNORECASE)


@dataclass(frozen=True)
class Bound:
    """Something that a grant can require of later calls."""

    words: Phrase
    #: What later calls may do without it.
    otherwise: Phrase
    #: condition, argument, folder, more or repeats.
    kind: str
    #: The condition in CEL, or the argument's name.
    text: str = ""
    #: Whether the form starts with it.
    usual: bool = True


def permit(core: Core, loaded: Loaded, by: str) -> Grantable | None:
    """How far the person may approve in advance calls such as this one, if such a grant would cover any."""
    row = loaded.row
    if row.tier != "L2" or row.state not in ("awaiting_approval", "approved", "succeeded"):
        return None
    with core.db.read() as session:
        task, standing = session.get(TaskRow, row.tenant, row.task_id), Standing.of(session, row.tenant, by, row.actor)
        policy = core.binding(session, standing.policy_version, row)
    return grants.permit_like(policy, standing, task, loaded, by) if task else None


def bounds(loaded: Loaded) -> list[Bound]:
    """With the usual ones, the next call of the same kind passes."""
    if loaded.plan.preview is None:  # It was never planned, or has been erased.
        return []
    found = [*_on_facts(loaded), *_on_arguments(loaded)]
    if folder := loaded.plan.head.get("folder"):
        found.append(Bound(say("It runs in the folder {folder}", folder=folder), say("any folder"), "folder"))
    found.append(Bound(say("It has no other arguments"), say("any other arguments"), "more"))
    if not Facts.of_plan(loaded.row, loaded.plan, frozenset()).asks_for:  # A program may always be run again.
        varies = not all(each.usual for each in found)
        new, again = say("It does not repeat a call that has been done"), say("the same call again")
        found.append(Bound(new, again, "repeats", usual=varies))
    return found


def _on_facts(loaded: Loaded) -> Iterator[Bound]:
    plan, preview = loaded.plan, loaded.plan.preview
    if preview and (money := preview.amount):
        condition = f"amount <= {float(money.amount)!r} && currency == {_cel(money.currency)}"
        yield Bound(say("The amount is at most {amount}", amount=money), say("any amount"), "condition", condition)
    if (count := plan.count) and not (plan.findings and plan.findings.unknown):
        words = say("The number of targets is at most {count}", count=count)
        yield Bound(words, say("any number of targets"), "condition", f"targets <= {count}")
    if preview and preview.environment:
        words = say("The environment is {name}", name=preview.environment)
        yield Bound(words, say("any environment"), "condition", f"environment == {_cel(preview.environment)}")


def _cel(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _on_arguments(loaded: Loaded) -> Iterator[Bound]:
    for name, value in loaded.plan.args.items():
        free = say("any value of {name}", name=name)
        yield Bound(_pinned(name, value), free, "argument", name, usual=not _varies(loaded, name, value))


def _varies(loaded: Loaded, name: str, value: Any) -> bool:
    """Wording, an amount that is bounded anyway, and the id of what a bounded amount is for, such as an order."""
    preview = loaded.plan.preview
    if loaded.plan.findings or value == MASK:
        return False
    if _WORDING.fullmatch(name):
        return isinstance(value, str)
    if not (preview and preview.amount):
        return False
    named = [target for target in preview.targets if str(target.id) == str(value)]
    is_id = name.lower().endswith("id") and not _PARTY.search(name)
    return amounts.is_amount(name) or (is_id and bool(named) and not _PARTY.search(named[0].type))


def _pinned(name: str, value: Any) -> Phrase:
    if value == MASK or len(as_text(value)) > _LONGEST_VALUE:
        return say("{name} is exactly as in the request", name=name)
    return say("{name} is {value}", name=name, value=as_text(value))


def of(session: Session, grant: GrantRow) -> list[Words]:
    """What a call must meet, and then what it may choose."""
    if (pins := Pins.loads(grant.pins)) is None:
        return [*in_words(grant.condition), say("Whatever the condition does not name is free.")]
    if pins.offer:
        found: list[Words] = [say("It runs {programs}, with any arguments", programs=pins.offer.names)]
    else:
        found = in_words(grant.condition)
    args = load(session, pins.like).plan.args if pins.same else {}
    found += [_pinned(name, args.get(name, MASK)) for name in sorted(pins.same)]
    if pins.folder:
        found.append(say("It runs in the folder {folder}", folder=pins.folder))
    if pins.free and not pins.offer:
        found.append(say("Free: {names}.", names=listed(pins.free)))
    if pins.more:
        found.append(say("Other arguments may be added."))
    if pins.repeats:
        found.append(say("The same call may be made again."))
    return found
