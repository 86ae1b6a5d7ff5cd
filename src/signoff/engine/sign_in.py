"""How a front end learns who its caller is: from a token, a password, a one-time link or an identity provider."""

from __future__ import annotations

import json
import threading
import unicodedata
from collections.abc import Iterable, Mapping, Set
from functools import cache
from typing import TYPE_CHECKING

from signoff.engine.identity import admins, logins, tokens
from signoff.engine.identity.roles import checked as checked_roles
from signoff.engine.transaction.change import SYSTEM, Change, person
from signoff.engine.transaction.context import Core, administration
from signoff.engine.transaction.roles_now import Standing, enrolled, spellings
from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.model.names import NameSet, same
from signoff.model.phrase import say
from signoff.model.records import LoginRow, PersonRow, TokenRow
from signoff.store import queries as q
from signoff.views.administration import Token

if TYPE_CHECKING:
    from argon2 import PasswordHasher

SESSION = 12 * 3600.0
SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 1024
#: Wrong passwords that cost nothing. After these the wait doubles, from a minute up to `LONGEST_LOCK`.
FREE_GUESSES = 5
LONGEST_LOCK = 900.0

# Each hash takes 64 MiB.
_hashing = threading.Semaphore(2)


@cache
def _hasher() -> PasswordHasher:
    from argon2 import PasswordHasher

    return PasswordHasher()


def _typed(password: str) -> bytes:
    """Normalise the Unicode, since keyboards compose the same letter in different ways."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _hash(password: str) -> str:
    with _hashing:
        return _hasher().hash(_typed(password))


def _matches(stored: str | None, password: str) -> bool:
    from argon2.exceptions import VerificationError

    if stored is None:
        _hash(password)  # As slow as a real check, so that the time does not tell who is enrolled.
        return False
    try:
        with _hashing:
            return _hasher().verify(stored, _typed(password))
    except VerificationError:
        return False


def _active(change: Change, name: str) -> bool:
    row = change.session.get(PersonRow, change.task.tenant, name)
    return row is not None and not row.disabled


def link(core: Core, tenant: str, name: str) -> Token:
    """A one-time link that signs a person in with no password."""
    return logins.invite(core, tenant, name, kind="link")


def bearer(core: Core, secret: str) -> Token | None:
    """The API token with this secret, if it is still valid."""
    return tokens.authenticate(core, secret)


def invited(core: Core, secret: str) -> Token | None:
    """The invitation or link with this secret, if it is still unused."""
    return tokens.authenticate(core, secret, ["invitation", "link"])


def session_of(core: Core, secret: str) -> tuple[Token, frozenset[str]] | None:
    """The session with this secret, and its person's roles."""
    if (token := tokens.authenticate(core, secret, ["session"])) is None:
        return None
    with core.db.read() as session:
        return token, Standing.of(session, token.tenant, token.name).roles(token.name)


def roles_of_groups(core: Core, tenant: str, groups: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """An identity provider's groups, with their roles checked for typos."""
    with core.db.read() as session:
        return {group: checked_roles(core, session, tenant, names) for group, names in groups.items()}


def _session(change: Change, name: str, how: str) -> Token:
    return tokens.issue(change, "session", name, person(name), SESSION, how=how)


def _long_enough(password: str) -> str:
    if SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        return password
    why = say("A password has {least} to {most} characters.", least=SHORTEST_PASSWORD, most=LONGEST_PASSWORD)
    raise SignoffError("weak_password", why)


def accept(core: Core, token: Token, password: str) -> Token:
    """Spend an invitation or a link, for a session."""
    hashed = _hash(_long_enough(password)) if token.kind == "invitation" else None
    with core.changing_task(administration(token.tenant)) as change:
        row, who = change.session.get(TokenRow, token.id), person(token.name)
        if row is None or row.revoked_at is not None or not _active(change, token.name):
            raise SignoffError("link_used", "This link has been used already.")
        tokens.withdraw(change, row, who)
        if hashed:
            login = change.session.lock_or_insert(LoginRow(token.tenant, token.name))
            is_reset = login.password is not None
            change.session.update(login, password=hashed, failures=0, locked_until=None)
            change.event("login.password_set", who)
            tokens.withdraw_of(change, token.name, who, tokens.PERSONAL if is_reset else ["session"])
        return _session(change, token.name, token.kind)


def by_password(core: Core, tenant: str, name: str, password: str) -> Token:
    wrong = SignoffError("wrong_password", "The name or the password is wrong.")
    try:
        with core.db.read() as session:
            name = spellings(session, bounds.name(tenant, "tenant"), name).spelled(name)
        stored = _count_guess(core, tenant, name)
    except SignoffError as error:
        raise (wrong if error.code == "invalid_name" else error) from None
    right = _matches(stored, password[: LONGEST_PASSWORD + 1])
    if stored is None:
        raise wrong
    with core.changing_task(administration(tenant)) as change:
        login = change.session.get(LoginRow, tenant, name)
        if not (right and login and login.password == stored and _active(change, name)):
            raise change.refuse(person(name), None, wrong.code, wrong.message)
        change.session.update(login, failures=0, locked_until=None)
        return _session(change, name, "password")


def has_password(core: Core, tenant: str, name: str) -> bool:
    return bool((login := core.db.get(LoginRow, tenant, name)) and login.password)


def change_password(core: Core, tenant: str, name: str, session_id: str, old: str, new: str) -> None:
    """End the person's other sessions and unused links. A wrong `old` counts as it does at the sign-in."""
    if _typed(_long_enough(new)) == _typed(old):
        raise SignoffError("weak_password", say("Choose a password that differs from the current one."))
    stored = _count_guess(core, tenant, name) if has_password(core, tenant, name) else None
    hashed = _hash(new) if _matches(stored, old[: LONGEST_PASSWORD + 1]) else None
    with core.changing_task(administration(tenant)) as change:
        login, who = change.session.get(LoginRow, tenant, name), person(name)
        if not (hashed and login and login.password == stored and _active(change, name)):
            raise change.refuse(who, None, "wrong_password", say("The current password is wrong. Nothing was changed."))
        change.session.update(login, password=hashed, failures=0, locked_until=None)
        change.event("login.password_changed", who)
        tokens.withdraw_of(change, name, who, ["session", "invitation", "link"], keep=session_id)


def _count_guess(core: Core, tenant: str, name: str) -> str | None:
    """Count the attempt before checking it, so that parallel guesses on any number of servers hit the limit too."""
    with core.db.write() as session:
        if (login := session.lock(LoginRow, tenant, name)) is None:
            return None
        if login.locked_until is not None and session.now() < login.locked_until:
            raise SignoffError("rate_limited", say("Too many wrong passwords. Wait a few minutes."))
        session.update(login, failures=login.failures + 1)
        if (over := login.failures - FREE_GUESSES) >= 0:
            session.update(login, locked_until=session.now() + min(60 * 2 ** min(over, 10), LONGEST_LOCK))
        return login.password


def by_identity(core: Core, tenant: str, identity: str, name: str, roles: Set[str] | None, managed: Set[str]) -> Token:
    """`roles` are those that the provider's groups give now. Of the `managed` roles, the person keeps only these.

    With None the groups are not known, so a managed role can be neither confirmed nor taken away.
    """
    with core.changing_task(administration(tenant)) as change:
        session = change.session
        known = session.one(q.LOGIN_BY_IDENTITY, identity=identity)
        name = known.person if known else name.strip()
        row = enrolled(session, tenant, name)
        if row and (name.lower(), name.upper()) != (row.id.lower(), row.id.upper()):
            # To the provider, an address with a ligature or the Kelvin sign may be another person's.
            why = f"The provider says {name}, but {row.id} is enrolled. They differ in more than letter case."
            raise change.refuse(person(name), None, "not_eligible", why)
        name = row.id if row else name
        who = person(name)
        login = known or session.get(LoginRow, tenant, name)
        if login and login.identity not in (None, identity):
            raise change.refuse(who, None, "not_eligible", f"{name} is tied to another account at the provider.")
        if barred := _kept_out(name, row, roles):
            raise change.refuse(who, None, "not_eligible", barred)
        had = row.roles if row else frozenset()
        kept = {role for role in had if role not in NameSet(managed)}
        if roles is None and (in_doubt := ", ".join(sorted(had - kept))):
            why = (
                f"The provider did not say which groups {name} is in, so these roles cannot be confirmed: {in_doubt}. "
                "Have it send the groups. If the person is in none, take those roles away."
            )
            raise change.refuse(who, None, "groups_unknown", why)
        now_has = sorted({*(roles or ()), *kept})
        if row is None or set(now_has) != row.roles:
            if row and admins.ROLE not in now_has:
                admins.keep_one(change, [row], who)
            session.update(session.lock_or_insert(PersonRow(tenant, name, "[]")), roles_json=json.dumps(now_has))
            change.event("person.updated" if row else "person.added", "identity provider", person=name, roles=now_has)
        if known is None:
            session.update(session.lock_or_insert(LoginRow(tenant, name)), identity=identity)
            change.event("login.linked", who, identity=identity)
        return _session(change, name, "oidc")


def _kept_out(name: str, row: PersonRow | None, roles: Set[str] | None) -> str | None:
    if row:
        return f"{name} is disabled." if row.disabled else None
    why = "the provider named no groups" if roles is None else "is in no group that gives a role"
    return None if roles else f"{name} is not enrolled, and {why}."


def sign_out(core: Core, token_id: str, tenant: str) -> None:
    with core.changing_task(administration(tenant)) as change:
        if row := change.session.get(TokenRow, token_id):
            tokens.withdraw(change, row, person(row.name))


def first_admin(core: Core, tenant: str) -> Token | None:
    """While no admin can sign in, an invitation for one. There is never a default password."""
    with core.changing_task(administration(tenant)) as change:
        people = change.session.all(q.PEOPLE, tenant=tenant)
        names = [row.id for row in people if admins.ROLE in row.roles and not row.disabled]
        ways = (change.session.get(LoginRow, tenant, name) for name in names)
        if any(login and (login.password or login.identity) for login in ways):
            return None
        if not names:
            if any(same(row.id, "admin") for row in people):  # Someone took that role away, or disabled them.
                return None
            change.session.insert(PersonRow(tenant, "admin", json.dumps(["admin"])))
            change.event("person.added", SYSTEM, person="admin", roles=["admin"])
    return logins.invite(core, tenant, names[0] if names else "admin")
