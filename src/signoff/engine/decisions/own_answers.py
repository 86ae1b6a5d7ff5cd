"""What the person for whom an agent works can do with their own no: give it, change it, and take it back."""

from signoff.engine.execution import taken_up
from signoff.engine.guards import declines
from signoff.engine.guards.duplicate_effects import REJECTION_MEMORY
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model.names import fold, same
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.store import queries as q
from signoff.store.declines import NOT_ASKED

LIFTED = "lifted"
#: For the revision of a declined call: its place among other calls ended with the no.
NO_PLACE = dict.fromkeys(("after_id", "order", "followed", "turn", "place"))


def is_own(standing: Standing, by: str, row: ActionRow) -> bool:
    """Whether the request is made for this person, so that their no is an answer and not a rejection."""
    return by not in standing.disabled and row.is_for(by)


def said_no(loaded: Loaded, by: str) -> bool:
    row = loaded.row
    theirs = any(same(vote.person, by) and vote.subject == "plan" and not vote.approve for vote in loaded.votes)
    return row.state == "rejected" and row.is_for(by) and theirs


def why_final(loaded: Loaded, now: float) -> Phrase | None:
    """Why a declined request cannot be taken up again."""
    row = loaded.row
    if row.next_id:
        return say("It has been taken up again as {action}. Decide on that one.", action=row.next_id)
    if row.erased_at or now >= (row.ended_at or 0) + REJECTION_MEMORY:
        return say("It was declined more than an hour ago. Ask the agent for it again.")
    waited = row.waits and any(each.state != "succeeded" for each in loaded.earlier)
    if row.origin != "agent" or row.purpose or row.sequence_id or waited:
        return say("It depends on another call, so it has to be asked for again.")
    return None


def with_way_out(row: ActionRow, why: Phrase) -> Phrase:
    """For a call that was denied because of the actor's noes, which are on other actions."""
    if row.code == "asked_enough":
        way = say("To let the agent ask again, resume the task (`hand-back`).")
    elif row.state == "denied" and row.detail and (no := declines.own_no(Phrase.loads(row.detail))):
        way = say("The no is on {action}. Use that id.", action=no)
    else:
        return why
    return say("{why} {last}", why=why, last=way)


def lift(change: Change, row: ActionRow, by: str) -> None:
    if row.code != LIFTED:
        change.session.update(row, code=LIFTED)
        change.event("vote.lifted", person(by), row)
        change.wake()


def lift_all(core: Core, tenant: str, actor: str) -> None:
    """Each in a transaction of its own, since they may be in several tasks."""
    with core.db.read() as session:
        noes = declines.standing(session, tenant, actor)
        denied = session.all(NOT_ASKED, tenant=tenant, actor=fold(actor), after=noes[0].id) if noes else []
    for no in noes:
        with core.changing(no.id) as (change, loaded):
            lift(change, loaded.row, actor)
    for row in filter(declines.has_stopped_asking, denied):  # Its card no longer offers this.
        with core.changing(row.id) as (change, loaded):
            change.event("vote.lifted", person(actor), loaded.row)
            change.wake()


def take_up(change: Change, row: ActionRow) -> None:
    """A call with no key that still has its name finds the next revision by that."""
    if row.call_key or not row.live_key:
        taken_up.offer(change, row)


def has_paused(change: Change) -> bool:
    """Whether only the actor's own noes paused the task, as they did before they were answers."""
    task = change.task
    if (task.control, task.cause) != ("paused", "rejections"):
        return False
    rejecters: list[str] = []
    for event in change.session.all(q.CHAIN, tenant=task.tenant, task_id=task.id, since=1):
        if event.kind == "control.agent" or (event.kind == "action.approved" and event.who.startswith("person:")):
            rejecters.clear()
        elif event.kind == "action.rejected":
            rejecters.append(event.who)
    return bool(rejecters) and all(same(who, person(task.actor)) for who in rejecters)
