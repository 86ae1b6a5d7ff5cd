"""Who may decide a plan, and whether those who did are enough."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from signoff.model.names import Names, NameSet, fold, same
from signoff.model.phrase import Phrase, say

TIERS = ("L0", "L1", "L2", "L3")
#: The seat that only the person for whom the agent works can fill.
ACTOR = "actor"

#: The roles of each enrolled person who is not disabled.
Roster = Mapping[str, Set[str]]


@dataclass(frozen=True)
class Terms:
    """The seats and the time to execute, frozen when the plan is stored.

    Each seat names a role and takes a different person, however spelled. `confirmer` may fill a seat without that role,
    and those in `barred` fill none. `backup_after` seconds on, the terms are `widened`: the roles in `told`
    are told, and someone with a role in `backups` may fill one seat whose role they lack.

    With an `actor`, the first seat is theirs alone and is no role. The others open once they have `consented`.
    """

    seats: tuple[str, ...] = ()
    confirmer: str | None = None
    barred: tuple[str, ...] = ()
    execute_within: float = 900.0
    backups: tuple[str, ...] = ()
    backup_after: float | None = None
    widened: bool = False
    told: tuple[str, ...] = ()
    actor: str | None = None
    consented: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "barred", Names(self.barred))

    @property
    def staff(self) -> Terms:
        """These terms without the actor's seat."""
        return replace(self, seats=self.seats[1:], actor=None, consented=False) if self.actor else self

    @property
    def waits_for_actor(self) -> bool:
        return self.actor is not None and not self.consented

    @property
    def asks(self) -> str | None:
        """The person who is asked for their own yes now, and not for that of a role."""
        return self.actor if self.waits_for_actor else self.confirmer

    def after(self, actor: str | None) -> Terms:
        """These terms with the actor's seat in front. It takes the place of a seat that they could confirm."""
        if actor is None or self.actor:
            return self
        if not self.seats or same(self.confirmer, actor):
            return Terms((ACTOR,), execute_within=self.execute_within, actor=actor)
        barred = self.barred if actor in self.barred else tuple(sorted((*self.barred, actor)))
        return replace(self, seats=(ACTOR, *self.seats), barred=barred, actor=actor)

    def fits(self, person: str, seat: str, roster: Roster) -> bool:
        if self.barred and person in self.barred:
            return False
        return seat in NameSet(roster.get(person, ())) or same(person, self.confirmer)

    def admits(self, person: str, roster: Roster) -> bool:
        if self.actor:
            return same(person, self.actor) or (self.consented and self.staff.admits(person, roster))
        return any(self.fits(person, seat, roster) for seat in self.seats) or self._backs_up(person, roster)

    def _backs_up(self, person: str, roster: Roster) -> bool:
        return (
            self.widened and person not in self.barred and not NameSet(self.backups).isdisjoint(roster.get(person, ()))
        )

    @property
    def audience(self) -> str:
        """The roles that `admits` may accept, as one text."""
        if self.actor:
            return self.staff.audience if self.consented else "[]"
        return _as_text(self.seats + self.backups if self.widened else self.seats)

    def seating(self, people: Iterable[str], roster: Roster) -> list[str | None]:
        """Who fills each seat, in the assignment of people to seats that fills the most (a maximum matching)."""
        people = list(dict.fromkeys(people))
        if self.actor:
            return [
                next((each for each in people if same(each, self.actor)), None),
                *self.staff.seating(people, roster),
            ]
        best = self._by_role(people, roster)
        if None not in best:
            return best
        for backup in [person for person in people if self._backs_up(person, roster)]:
            sitting = self._by_role([person for person in people if not same(person, backup)], roster)
            sitting[sitting.index(None)] = backup
            best = min(best, sitting, key=lambda seats: seats.count(None))
        return best

    def _by_role(self, people: list[str], roster: Roster) -> list[str | None]:
        if len(self.seats) == len(people) == 1:
            return [people[0] if self.fits(people[0], self.seats[0], roster) else None]
        sitting: list[str | None] = [None] * len(self.seats)
        spellings: dict[str, list[str]] = {}
        for person in people:
            spellings.setdefault(fold(person), []).append(person)

        def place(key: str, tried: set[int]) -> bool:
            for index in sorted(range(len(sitting)), key=lambda index: sitting[index] is not None):
                fitting = (each for each in spellings[key] if self.fits(each, self.seats[index], roster))
                if index not in tried and (person := next(fitting, None)):
                    tried.add(index)
                    if (other := sitting[index]) is None or place(fold(other), tried):
                        sitting[index] = person
                        return True
            return False

        for key in spellings:
            if None not in sitting:
                break
            place(key, set())
        return sitting

    def empty_seats(self, people: Iterable[str], roster: Roster) -> list[str]:
        return self.left_empty(self.seating(people, roster))

    def left_empty(self, seating: list[str | None]) -> list[str]:
        return [seat for seat, who in zip(self.seats, seating, strict=True) if not who]

    def unfillable(self, roster: Roster) -> list[str]:
        """The seats that stay empty even if everyone who may vote does."""
        return self.empty_seats([*filter(None, [self.actor, self.confirmer]), *roster], roster)

    def who(self) -> Phrase:
        if self.actor and len(self.seats) == 1:
            return say("{text}", text=self.actor)
        if self.actor:
            staff = self.staff.who()
            return staff if self.consented else say("{actor}, and after that {who}", actor=self.actor, who=staff)
        if self.widened and self.backups:
            return say(
                "{who}, or for one seat a {role}", who=replace(self, widened=False).who(), role=", ".join(self.backups)
            )
        if self.confirmer:
            return say("{actor} or anyone with the role {role}", actor=self.confirmer, role=self.seats[0])
        if len(self.seats) == 1:
            return say("someone with the role {role}", role=self.seats[0])
        return say("{count} different people ({roles})", count=len(self.seats), roles=" + ".join(self.seats))

    def to_json(self) -> dict[str, Any]:
        data = vars(self).copy()
        for name in _LISTS:
            data[name] = list(data[name])
        if self.actor is None:
            del data["actor"], data["consented"]
        return data

    def dumps(self) -> str:
        """For `ActionRow.terms_json`."""
        return json.dumps(self.to_json())

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Terms:
        lists: dict[str, Any] = {name: tuple(data[name]) for name in _LISTS if name in data}
        return cls(**{**data, **lists})


_LISTS = ("seats", "barred", "backups", "told")
NO_TERMS = Terms()


def without_actor(seats: Iterable[str]) -> tuple[str, ...]:
    """The roles among the seats that a policy names."""
    return tuple(seat for seat in seats if fold(seat) != ACTOR)


def staff_of_all(each: Iterable[Terms]) -> tuple[str | None, list[Terms]]:
    """For one request that must meet all these terms: whose consent it needs, and the terms that are left for staff."""
    each = list(each)
    actor = next((terms.actor for terms in each if terms.actor), None)
    return actor, [terms.staff for terms in each if terms.staff.seats and not (actor and same(terms.confirmer, actor))]


@lru_cache(maxsize=1024)
def _as_text(roles: tuple[str, ...]) -> str:
    return json.dumps(sorted(set(roles)))


@lru_cache(maxsize=1024)
def read_terms(text: str) -> Terms:
    return Terms.from_json(json.loads(text))
