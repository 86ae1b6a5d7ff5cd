"""Who is there to be told, at one moment."""

from collections.abc import Iterable

from signoff.engine.transaction.roles_now import Standing
from signoff.model.records import ActionRow, PersonRow

#: When nobody who could act is present, the first of these roles that has somebody present is told.
_LAST_RESORT = ("admin", "supervisor", "operator")


class Staff:
    def __init__(self, rows: list[PersonRow], now: float) -> None:
        self._rows, self._now = [row for row in rows if not row.disabled], now
        self._away = {row.id for row in self._rows if row.is_away(now)}
        self.standing = Standing(rows, now)

    def next_change(self) -> float | None:
        """When the next absence or turn on call ends."""
        ends = (end for row in self._rows for end in (row.away_until, *row.duty_ends(self._now).values()))
        return min((end for end in ends if end and end > self._now), default=None)

    def _holders(self, role: str) -> list[PersonRow]:
        return [row for row in self._rows if role in row.roles]

    def _there(self, rows: Iterable[PersonRow]) -> set[str]:
        return {row.id for row in rows} - self._away

    def _on_duty(self, rows: list[PersonRow], role: str) -> list[PersonRow]:
        return [row for row in rows if role in row.duties(self._now)]

    def _last_resort(self) -> set[str]:
        return next(filter(None, (self._there(self._holders(role)) for role in _LAST_RESORT)), set())

    def with_role(self, roles: Iterable[str]) -> set[str]:
        """The people with each role who are not away. If all are away, all of them."""
        found: set[str] = set()
        for holders in map(self._holders, roles):
            found |= self._there(holders) or {row.id for row in holders}
        return found

    def on_call(self, role: str) -> set[str]:
        holders = self._holders(role)
        present = self._there(self._on_duty(holders, role)) or self._there(holders)
        return present or {row.id for row in holders} | self._last_resort()

    def voters(self, action: ActionRow, roles: Iterable[str], *, on_call: bool) -> set[str]:
        """For each role, those who can fill its seat now, with a delegate for whoever is away."""
        found: set[str] = set()
        for role in roles:
            able = self._able(action, role)
            on_duty = self._on_duty(able, role) if on_call else []
            found |= self._present(on_duty, action) or self._present(able, action) or {row.id for row in able}
        return found

    def deserted(self, action: ActionRow, voted: Iterable[str]) -> list[str]:
        """The empty seats that no enrolled person who is present can fill. An actor who confirms needs no staff."""
        terms = action.terms.staff
        if action.terms.waits_for_actor or (terms.confirmer and not any(self._able(action, s) for s in terms.seats)):
            return []
        present = self._present([row for row in self._rows if row.id not in terms.barred], action, own=True)
        return terms.empty_seats(sorted({*present, *voted}), self.standing.roster)

    def rescuers(self, action: ActionRow, voted: Iterable[str]) -> set[str]:
        return self._last_resort() if self.deserted(action, voted) else set()

    def _able(self, action: ActionRow, role: str) -> list[PersonRow]:
        return [row for row in self._holders(role) if row.id not in action.terms.barred]

    def _present(self, rows: list[PersonRow], action: ActionRow, *, own: bool = False) -> set[str]:
        """With `own`, someone for whom a delegate is present is named themselves."""
        found = self._there(rows)
        for row in (row for row in rows if row.id in self._away and row.delegate):
            delegate = self.standing.spelled(str(row.delegate))
            if delegate not in self._away and row.id in self.standing.principals(delegate, action):
                found.add(row.id if own else delegate)
        return found
