"""How much waits for one person, and marks that change when a page is out of date."""

from dataclasses import dataclass

from signoff.engine.guards import frozen
from signoff.engine.queries import listing, queues, read_access
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.context import Core
from signoff.model import bounds
from signoff.model.records import TaskRow
from signoff.views.caller import Caller


@dataclass(frozen=True)
class Waiting:
    #: At most one page's worth are counted.
    requests: int
    questions: int
    recovery: int
    reviews: int
    #: Changes whenever one of them comes, goes or gets a vote.
    digest: str
    #: The freezes in force. Someone with no built-in role is told only of one on all writes, and not why.
    freezes: list[frozen.Stored]


def waiting_for(core: Core, caller: Caller) -> Waiting:
    tenant, by = caller.tenant, caller.name
    requests = listing.waiting_for(core, tenant, by, listing.Filters(), size=bounds.LARGEST_PAGE).rows
    voters = [[vote.person for vote in votes] for votes in listing.votes_on(core, requests).values()]
    found = (
        [(row.id, row.code) for row in requests],
        [row.id for row in queues.questions(core, tenant, by=by, task_id=None, most=bounds.LARGEST_PAGE)],
        [(row.id, row.state, row.code) for row in queues.to_settle(core, tenant, by, bounds.LARGEST_PAGE)],
        [row.action_id for row, _ in queues.reviews(core, tenant, by)],
    )
    counts = [len(each) for each in found]
    with read_access.reading(core, caller) as sight:
        freezes = frozen.in_force(sight.session, tenant)
        digest = core.keys.digest(repr((found, voters, freezes)))[:16]
        if freezes and "freezes" not in read_access.rights(sight.roles):
            freezes = [
                each | {"by": None, "reason": None} for each in freezes if not each["agent"] and not each["tool"]
            ]
    return Waiting(counts[0], counts[1], counts[2], counts[3], digest, freezes)


def of_action(core: Core, loaded: Loaded) -> dict[str, str]:
    row = loaded.row
    overdue = row.expires_at is not None and row.expires_at <= core.db.now()
    votes, questions = [vote.person for vote in loaded.votes], [each.state for each in loaded.questions]
    shown = (row.state, row.code, row.next_id, row.item, row.checks, overdue, votes, questions)
    later = [each.state for each in loaded.follow_ups] if row.state == "partial" else ()
    steps = [(each.row.id, each.row.state, each.row.code, each.row.item, len(each.votes)) for each in loaded.steps]
    return {"action": row.id, "at": core.keys.digest(repr((shown, later, steps)))[:16]}


def of_task(row: TaskRow) -> dict[str, str]:
    return {"task": row.id, "at": str(row.chain_length)}


def changed(core: Core, me: Caller, seen: str, action: str, task: str, at: str) -> bool:
    """Whether the mark `seen` of `waiting_for`, or the mark `at` of an action or a task, is out of date."""
    if action and of_action(core, read_access.action(core, me, action))["at"] != at:
        return True
    if task and of_task(read_access.task(core, me, task))["at"] != at:
        return True
    return waiting_for(core, me).digest != seen
