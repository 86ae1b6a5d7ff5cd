"""The actor's yes, which opens a request to staff, and taking it back, which closes it to them again."""

from dataclasses import replace

from signoff.engine.outcomes import deadlines
from signoff.engine.planning import admit
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change, person
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.policy.rules import Policy


def _mark(change: Change, row: ActionRow, *, consented: bool) -> None:
    terms = replace(row.terms, consented=consented)
    change.session.update(row, terms_json=terms.dumps(), audience=terms.audience)


def given(change: Change, loaded: Loaded, policy: Policy, by: str, *, staff_to_ask: bool) -> None:
    """Staff's time to decide starts now, and ends when there is just enough of the plan's life left to run it."""
    row = loaded.row
    _mark(change, row, consented=True)
    if not staff_to_ask:
        return
    latest = (row.valid_until or 0) - row.terms.execute_within
    decide_by = max(row.expires_at or 0, min(change.now + policy.tiers.of(row.tier or "L2").decide_within, latest))
    code, why = admit.unfillable(change, row)
    change.session.update(row, expires_at=decide_by, due_at=decide_by, code=code, detail=why and why.dumps())
    for step in loaded.steps:
        change.session.update(step.row, expires_at=decide_by)
    deadlines.watch_for_silence(change, row)
    change.event("consent.given", person(by), row, notice=True, decide_by=decide_by, code=code)
    change.wake()


def withdrawn(change: Change, row: ActionRow, by: str) -> None:
    """Votes that staff have given stay, since the plan is the same. They count again after a new yes."""
    _mark(change, row, consented=False)
    change.session.update(row, due_at=row.expires_at, code=None, detail=None)
    change.event("consent.withdrawn", person(by), row, notice=True)
    change.wake()


def actor_first(row: ActionRow) -> Phrase:
    return say("{actor} is asked first, and has not said yes. Staff decide after that.", actor=row.terms.actor)
