"""Every event that bears on one action. Some of them name another action, or none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from signoff.engine.queries.queues import History, events_of
from signoff.engine.queries.read_access import Sight
from signoff.model import revision_kinds, states
from signoff.model.records import ActionRow, Event
from signoff.store import history
from signoff.store import queries as q
from signoff.store import sequences as sq
from signoff.store.session import Session

_REVISED = set(revision_kinds.SAME_REQUEST) - {revision_kinds.RECHECK}


@dataclass(frozen=True)
class Related:
    #: In the order of the task's chain.
    events: list[Event]
    #: Each action that they name.
    actions: dict[str, ActionRow]
    #: All of the task's changes of control.
    control: list[Event]


def _earlier_revisions(session: Session, row: ActionRow) -> Iterator[ActionRow]:
    while row.link in _REVISED and (before := session.get(ActionRow, row.previous_id)):
        yield (row := before)


def _on_questions(session: Session, loose: list[Event], row: ActionRow, actions: dict[str, ActionRow]) -> list[Event]:
    """The ends of the questions about these actions, and all of an escalation from which one was adopted."""
    found, asked = [], session.all(q.QUESTIONS_IN_TASK, tenant=row.tenant, task_id=row.task_id)
    about = {each.id: actions.get(each.adopted_id or "") or actions.get(each.action_id or "") for each in asked}
    for event in (each for each in loose if each.kind.startswith("question.")):
        action = about.get(event.data.get("question", ""))
        # Erasing an action does not reach an event that does not name it.
        if action and not action.erased_at:
            found.append(replace(event, action_id=action.id))
    return found


def related(session: Session, found: History, sight: Sight | None) -> Related:
    """Those of the action, its earlier revisions, its follow-ups, its steps or its sequence, its questions and its
    grant; and those that changed who had the task meanwhile.
    """
    row = found.loaded.row
    kin = [*_earlier_revisions(session, row), *found.loaded.follow_ups]
    if row.is_sequence:
        kin += session.all(sq.REVISIONS, sequence_id=row.id)
    elif row.sequence_id:
        kin += filter(None, [session.get(ActionRow, row.sequence_id)])
    kin = [each for each in kin if sight is None or sight.action(each)]
    actions = {each.id: each for each in (row, *kin)}
    events = [*found.events, *(event for each in kin for event in events_of(session, each))]
    loose = session.all(history.TASK_EVENTS, tenant=row.tenant, task_id=row.task_id)
    first = min(each.seq for each in events)
    last = max(each.seq for each in events if not each.kind.startswith(("notice.", "erased.")))
    is_open = row.state in states.OPEN or row.attention is not None

    def bears_on_it(event: Event) -> bool:
        if event.kind.startswith("grant."):
            return row.waiver == f"grant:{event.data.get('grant')}"
        meanwhile = first < event.seq and (is_open or event.seq < last)
        return event.kind == "erased.task" or (meanwhile and event.kind.startswith(("control.", "note")))

    unnamed = [each for each in loose if bears_on_it(each) or each.kind.startswith("question.")]
    readable = [each for each in unnamed if sight is None or sight.event(each)]
    events += [*filter(bears_on_it, readable), *_on_questions(session, readable, row, actions)]
    control = [each for each in loose if each.kind.startswith("control.")]
    return Related(sorted(events, key=lambda each: each.seq), actions, control)
