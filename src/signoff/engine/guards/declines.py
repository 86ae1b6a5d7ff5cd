"""Keep an agent from asking its actor again and again for what they have declined.

A no stands for an hour in all of the person's tasks. A new message or another task may mean that they have changed
their mind. An agent can make up either, so that earns it only one more try. Anything further takes the person's own
word: a yes, or lifting their noes.
"""

from signoff.engine.guards.duplicate_effects import REJECTION_MEMORY
from signoff.engine.transaction import request_dedup
from signoff.engine.transaction.context import Core
from signoff.model import revision_kinds, states
from signoff.model.calls import TaskRef
from signoff.model.names import fold
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, RequestRow
from signoff.policy.rules import Policy
from signoff.policy.verdict import Blocked
from signoff.store import declines as d
from signoff.store.session import Session

#: How often a declined call may be put to the person again and be left without an answer.
_UNANSWERED = 2
#: How many of the latest noes one message can be about.
_LATEST = 20
#: How many requests beyond `max_declines` are read for a yes, so that a call's cost does not grow with their number.
_LOOKED_AT = 50
#: Revisions that a person makes.
_BY_PEOPLE = (*revision_kinds.CHANGED, "reconsider")


def own_no(why: Phrase | None) -> str | None:
    """The id of the declined action, if a denial rests on the actor's own no."""
    return str(why.values["action"]) if why and why.template.startswith("The same call was declined.") else None


def _recent(session: Session, tenant: str, actor: str) -> dict[str, object]:
    """The time is rounded down, so that a prefetch and its read ask the same."""
    since = (session.now() // REJECTION_MEMORY - 1) * REJECTION_MEMORY
    return {"tenant": tenant, "actor": fold(actor), "since": since}


def expect(session: Session, tenant: str, actor: str) -> None:
    session.expect(d.STANDING, **_recent(session, tenant, actor))


def standing(session: Session, tenant: str, actor: str) -> list[d.Decline]:
    noes = session.all(d.STANDING, **_recent(session, tenant, actor))
    return [no for no in noes if no.ended_at > session.now() - REJECTION_MEMORY]


def _spoke_after(no: d.Decline) -> str:
    return f"heard:{no.id}"


def heard(core: Core, task: TaskRef) -> None:
    """The agent says that its actor has written again, so they may have changed their mind."""
    with core.db.read() as session:
        noes = [no for no in standing(session, task.tenant, task.actor) if no.task_id == task.id][-_LATEST:]
    if noes:
        with core.changing_task(task) as change:
            for no in noes:
                request_dedup.remember(change, _spoke_after(no), None, no.id)


def check(session: Session, policy: Policy, row: ActionRow, *, asks: bool) -> None:
    """Raises if the call was declined, or if it `asks` someone who has declined too many like it."""
    if row.origin != "agent" or row.link in _BY_PEOPLE:
        return
    if not (noes := [no for no in standing(session, row.tenant, row.actor) if no.tool == row.tool]):
        return
    theirs = {"tenant": row.tenant, "actor": fold(row.actor), "tool": row.tool}
    if identical := [no for no in noes if is_same(no, row)]:
        later = session.all(d.PLANNED_SINCE, after=identical[0].id, **theirs)
        again = [each for each in later if each.id != row.id and is_same(each, row)]
        _refuse_same(session, row, *_since_yes(identical, again))
    if not (asks and row.link in (None, "retry")):
        return
    later = session.all(d.ASKED_SINCE, after=noes[0].id, size=policy.max_declines + _LOOKED_AT, **theirs)
    noes, later = _since_yes(noes, [each for each in later if each.id != row.id])
    asked = len(noes) + sum(_is_unanswered(each, noes) for each in later)
    if asked >= policy.max_declines:
        here = {"tenant": row.tenant, "task_id": row.task_id, "tool": row.tool}
        why = say(
            "{actor} has been asked for {tool} {count} times in a row, and has not said yes.",
            actor=row.actor,
            tool=row.tool,
            count=asked,
            is_news=0 if session.all(d.NOT_ASKED_HERE, after=noes[-1].id, **here) else 1,
        )
        raise Blocked("asked_enough", why)


def has_stopped_asking(row: ActionRow) -> bool:
    """Whether the actor gets a card for this denial. So that an agent cannot flood them, only the first has one."""
    if row.code != "asked_enough" or row.rides_along or not row.detail:
        return False
    return _is_news(Phrase.loads(row.detail))


def _is_news(why: object) -> bool:
    """A sequence's reason holds its step's."""
    return isinstance(why, Phrase) and bool(why.values.get("is_news") or any(map(_is_news, why.values.values())))


def is_same(other: d.Decline | ActionRow, row: ActionRow) -> bool:
    return other.effect_key == row.effect_key if row.effect_key else other.args_hash == row.args_hash


def _is_unanswered(row: ActionRow, noes: list[d.Decline]) -> bool:
    """Of what was asked after a no. What still waits counts from the second, since one no may be about one item."""
    unanswered = row.state in ("expired", "cancelled") or (row.state == "awaiting_approval" and len(noes) > 1)
    return unanswered and row.terms.asks is not None and row.created_at >= min(no.ended_at for no in noes)


def _got_a_yes(row: ActionRow) -> bool:
    return row.terms.consented or (row.audience is not None and row.approved_at is not None and not row.waiver)


def _since_yes(noes: list[d.Decline], later: list[ActionRow]) -> tuple[list[d.Decline], list[ActionRow]]:
    """The noes that no yes has followed, and what has been planned since the first of them."""
    last_yes = max((row.id for row in later if _got_a_yes(row)), default="")
    noes = [no for no in noes if no.id > last_yes]
    return noes, [row for row in later if noes and row.id > noes[0].id]


def _refuse_same(session: Session, row: ActionRow, noes: list[d.Decline], again: list[ActionRow]) -> None:
    if not noes:
        return
    may_ask = len(noes) == 1 and len(again) < _UNANSWERED and not any(each.state in states.OPEN for each in again)
    marked = session.get(RequestRow, row.tenant, row.task_id, _spoke_after(noes[0])) if may_ask else None
    if marked or (may_ask and noes[0].task_id != row.task_id):
        return
    last = session.get(ActionRow, noes[-1].id)
    assert last
    # Their words stay in the task in which they said them, and are erased with it.
    here = last.task_id == row.task_id and last.detail
    earlier = Phrase.loads(here) if here else say("{by} said no.", by=row.actor)
    # The id is not in the sentence, but is kept with it for whoever offers to change the answer.
    raise Blocked("rejected_twin", say("The same call was declined. {earlier}", earlier=earlier, action=last.id))
