"""What an undo of a sequence would cover, for the page that offers it."""

from typing import NamedTuple

from signoff.engine.decisions.sequence_amendments import named, why_not_undone
from signoff.engine.outcomes.sequence_family import may_have_effect
from signoff.engine.transaction.action_record import Loaded, by_id, follow_ups, steps_with_plans
from signoff.engine.transaction.context import Core
from signoff.model import states
from signoff.model.phrase import Phrase
from signoff.model.records import ActionRow


class Outlook(NamedTuple):
    #: The steps that would be undone, in that order.
    undone: list[ActionRow]
    #: Why each other step that changed something would stay.
    stays: list[Phrase]


def of(core: Core, sequence: Loaded) -> Outlook:
    first, outlook = sequence.row, Outlook([], [])
    if not first.is_sequence or first.purpose == "compensation" or first.erased_at:
        return outlook
    with core.db.read() as session:
        while first.amends_id:
            first = by_id(session, ActionRow, first.amends_id)
        parts = [first, *(each for each in follow_ups(session, first) if each.purpose == "remainder")]
        steps, now = [step for part in parts for step in steps_with_plans(session, part.id)], session.now()
    for step in (each for each in steps if may_have_effect(each.row) and not each.row.purpose):
        if why := why_not_undone(step, now):
            outlook.stays.append(named(first, step.row, why))
        else:
            outlook.undone.insert(0, step.row)
    return Outlook([], outlook.stays) if any(step.row.state in states.IN_DOUBT for step in steps) else outlook
