"""What people may do now: their roles, and whom they stand in for."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any

from signoff.engine.transaction.change import Change, person
from signoff.model import bounds, outsiders
from signoff.model.names import ByName, NameSet, fold, same
from signoff.model.phrase import Phrase, say
from signoff.model.quorum import Terms
from signoff.model.records import ActionRow, PersonRow, VoteRow
from signoff.policy.rules import Policy
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.store.statements import Query

#: Bounds the search for the best reading of delegates' votes. Stopping early can only leave a seat empty.
_MOST_READINGS = 1000
_NO_ROLES: frozenset[str] = frozenset()
_ENABLED_FIRST = attrgetter("disabled", "id")


def freezes_setting(tenant: str) -> str:
    return f"freezes:{tenant}"


@lru_cache(1024)
def _query(tenant: str, names: tuple[str, ...]) -> tuple[Query[q.StandingRow], Mapping[str, str]]:
    folded = sorted(set(map(fold, names)))
    return q.standing(len(folded)), {"tenant": tenant, "freezes": freezes_setting(tenant), **q.numbered(folded)}


def _by_name(rows: Iterable[PersonRow]) -> ByName[PersonRow]:
    """Where one person has several rows, each answers to its own spelling, and an enabled one to any other."""
    return ByName({row.id: row for row in sorted(rows, key=_ENABLED_FIRST)})


def spellings(session: Session, tenant: str, name: str) -> ByName[PersonRow]:
    """Every row of this person. Only a database from before schema 0002 can hold more than one."""
    return _by_name(session.all(q.SPELLINGS, tenant=tenant, folded=fold(bounds.name(name, "person's id"))))


def enrolled(session: Session, tenant: str, name: str) -> PersonRow | None:
    return spellings(session, tenant, name).get(name)


class _Roles(Mapping[str, frozenset[str]]):
    """The roles of those who are disabled, or of those who are not. Any spelling finds them."""

    def __init__(self, people: ByName[PersonRow], *, disabled: bool) -> None:
        self._people = people
        self._roles = {row.id: row.roles for row in people.values() if row.disabled == disabled}

    def __getitem__(self, name: str) -> frozenset[str]:
        return self._roles[self._people.spelled(name)]

    def get(self, name: str, default: Any = None) -> Any:
        return self._roles.get(self._people.spelled(name), default) if self._roles else default

    def __contains__(self, name: object) -> bool:
        return bool(self._roles) and isinstance(name, str) and self._people.spelled(name) in self._roles

    def __iter__(self) -> Iterator[str]:
        return iter(self._roles)

    def __len__(self) -> int:
        return len(self._roles)


_NOBODY = _Roles(ByName({}), disabled=False)


def _open_terms(action: ActionRow) -> Terms:
    """A step, or a call that was observed, is approved with no yes of its own. Staff then wait for nobody."""
    terms = action.terms
    return replace(terms, consented=True) if terms.waits_for_actor and action.approved_at is not None else terms


class Standing:
    """The roles that some people have now, read together with the policy and the freezes in force."""

    def __init__(
        self,
        rows: list[PersonRow],
        now: float,
        policy: str | None = None,
        freezes: str | None = None,
        has_app: bool = False,
    ) -> None:
        self._away = {row.id: row.delegate for row in rows if row.is_away(now) and not row.disabled}
        self._people = _by_name(rows)
        self.roster = _Roles(self._people, disabled=False) if rows else _NOBODY
        self.disabled = _Roles(self._people, disabled=True) if len(self.roster) < len(rows) else _NOBODY
        self.policy_version, self._has_app = policy, has_app
        self.freezes: list[dict[str, Any]] = json.loads(freezes) if freezes else []

    @classmethod
    def of(cls, session: Session, tenant: str, *names: str) -> Standing:
        query, params = _query(tenant, tuple([bounds.name(name, "person's id") for name in names]))
        rows = session.all(query, **params)
        found = [row for _, _, _, row in rows if row]
        if covered := {name for row in found if row.covers for name in json.loads(row.covers)}:
            found += filter(None, [session.get(PersonRow, tenant, id) for id in covered - {row.id for row in found}])
        return cls(found, session.now(), *rows[0][:3])

    @staticmethod
    def expect(session: Session, tenant: str, *names: str) -> None:
        if session.is_remote:
            query, params = _query(tenant, names)
            session.expect(query, **params)

    @classmethod
    def of_everyone(cls, session: Session, tenant: str) -> Standing:
        return cls(session.all(q.PEOPLE, tenant=tenant), session.now())

    def spelled(self, name: str) -> str:
        """As the person is enrolled, if they are."""
        return self._people.spelled(name)

    def roles(self, name: str) -> frozenset[str]:
        roles: frozenset[str] = self.roster.get(name, _NO_ROLES)
        return roles

    def roles_within_reach(self, name: str) -> frozenset[str]:
        """Their own, and those of whoever has handed to them."""
        return NameSet(self.roles(name).union(*(self.roles(away) for away, to in self._away.items() if same(to, name))))

    def roles_behind(self, action: ActionRow) -> frozenset[str]:
        """The roles that a call carries."""
        return self.roles(action.actor) if action.vouched or action.origin != "agent" else frozenset()

    def active(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self.disabled]

    def may_vote(self, name: str, action: ActionRow) -> bool:
        own = name not in self.disabled and _open_terms(action).admits(name, self.roster)
        return own or bool(self.principals(name, action))

    def may_vote_as_staff(self, name: str, action: ActionRow) -> bool:
        """As `may_vote`, but the actor's seat does not count."""
        return not same(name, action.terms.actor) and self.may_vote(name, action)

    def principals(self, name: str, action: ActionRow) -> list[str]:
        """Those in whose place this person may vote. Neither may be barred, and a delegate passes nothing on."""
        if not self._away or name in self.disabled or name in action.terms.barred:
            return []
        handed = (away for away, to in self._away.items() if same(to, name) and not same(away, action.actor))
        terms = _open_terms(action)
        return sorted(away for away in handed if not same(away, terms.actor) and terms.admits(away, self.roster))

    def ballot(self, name: str, action: ActionRow, now: float) -> VoteRow:
        """The yes that this person would give now."""
        others = {each: sorted(self.roles(each)) for each in self.principals(name, action)}
        roles, stands_for = json.dumps(sorted(self.roles(name))), json.dumps(others) if others else None
        return VoteRow(
            action.id, "plan", self.spelled(name), True, action.plan_hash or "", now, roles, "", None, stands_for
        )

    def voices(self, terms: Terms, votes: Iterable[VoteRow]) -> list[str]:
        """Whose word these votes are. A delegate's is their own or one principal's, whichever fills more seats.

        So a delegate fills one seat, and a principal and their delegate never count as two.
        """
        votes = list(votes)
        if not any(vote.stands_for for vote in votes):
            return self.active([vote.person for vote in votes])
        choices = [self.active([vote.person, *vote.principals]) for vote in votes if vote.person not in self.disabled]
        readings = itertools.islice(itertools.product(*choices), _MOST_READINGS)
        return list(min(readings, key=lambda names: len(terms.empty_seats(names, self.roster))))

    def outsider(self, actor: str, policy: Policy) -> str | None:
        if actor in self._people:
            return None
        return outsiders.CUSTOMER if self._has_app or policy.asks_actor else outsiders.UNENROLLED

    def is_actor(self, name: str, actor: str) -> bool:
        """An actor needs no enrolment to speak for themselves."""
        return same(name, actor) and name not in self.disabled


def require_role(
    change: Change, by: str, role: str, doing: Phrase | str, action: ActionRow | None = None, tenant: str = ""
) -> None:
    if role not in Standing.of(change.session, tenant or change.task.tenant, by).roles(by):
        message = say(
            "Only someone with the role {role} may {doing}, and {by} is not enrolled with it.",
            role=role,
            doing=doing,
            by=by,
        )
        raise change.refuse(person(by), action, "not_eligible", message)
