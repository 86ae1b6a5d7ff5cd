"""The `signoff` commands that approve an action, written so that they can be pasted into a shell."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from signoff.model.names import DEFAULT_TENANT, Names
from signoff.model.quorum import Roster
from signoff.views.action import Action
from signoff.views.cards.card import SHORT_HASH
from signoff.views.cards.decision import terms_now

#: People leave an `@` in the user and a `/` in the password unescaped. Digits before a `/` are a port.
_LOGIN = r"(?P<user>[^:/?]*)(?::[^/]*|:(?!\d+/)[^?]*)?@"
_URL = re.compile(rf"(?P<scheme>[\w+]+://)(?:{_LOGIN})?(?P<place>[^?]*)\??(?P<query>.*)", re.DOTALL)


def without_password(location: Path | str) -> str:
    if not (url := _URL.fullmatch(str(location))):
        return str(location)
    query = "&".join(pair for pair in url["query"].split("&") if "password" not in pair.partition("=")[0].lower())
    return f"{url['scheme']}{url['user'] + '@' if url['user'] else ''}{url['place']}{'?' + query if query else ''}"


def command(location: Path | str, *words: str) -> str:
    """With `--db`, unless a shell in this folder finds the database by itself."""
    from_environment = os.environ.get("SIGNOFF_DB")
    line = shlex.join(["signoff", *words])
    if location == Path("signoff.db").absolute() and not from_environment:
        return line
    if (public := without_password(location)) != str(location) and from_environment == location:
        return f'{line} --db "$SIGNOFF_DB"'
    return f"{line} --db {shlex.quote(public)}"


def to_approve(action: Action, roster: Roster, location: Path | str) -> Iterator[str]:
    """One vote for each empty seat, by someone who can fill it, or by someone to be enrolled first."""
    terms = terms_now(action)
    voted = Names(vote.by for vote in action.votes if vote.approve)
    seating = terms.seating([*voted, *filter(None, [terms.actor, terms.confirmer]), *roster], roster)
    tenant = [] if action.tenant == DEFAULT_TENANT else ["--tenant", action.tenant]
    voters = []
    for number, (seat, person) in enumerate(zip(terms.seats, seating, strict=True), 1):
        if person is None:
            person = f"PERSON_{number}"
            yield command(location, "people", "add", person, "--role", seat, *tenant)
        voters.append(person)
    yield command(location, "show", action.id)
    short_hash = (action.plan_hash or "")[:SHORT_HASH]
    # Where a change of roles has filled the seats, repeating any vote completes the approval.
    for person in [person for person in voters if person not in voted] or voters[:1]:
        yield command(location, "approve", action.id, "--by", person, "--plan-hash", short_hash)
