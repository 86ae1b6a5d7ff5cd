"""Operations that only the pages offer, and that so have no route."""

from collections.abc import Collection

from signoff.engine.decisions import grants, together
from signoff.engine.identity import people
from signoff.engine.planning.pinned_arguments import Pins
from signoff.engine.queries import read_access, token_scope
from signoff.engine.queries.grant_terms import Bound
from signoff.engine.transaction.context import Core
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.views.caller import Caller

check_group = together.check_size


def enrol(core: Core, caller: Caller, id: str, roles: list[str]) -> None:
    """Add a person who is not enrolled yet. `people.add` would replace the roles of one who is."""
    people.add(core, caller, id, roles, only_new=True)


def grant_like(
    core: Core,
    caller: Caller,
    action_id: str,
    kept: Collection[Bound],
    own: str,
    lasting: times.Duration,
    uses: int,
    plan_hash: str | None,
) -> None:
    """Give a standing grant for calls like this action, and with its `plan_hash`, approve the action.

    Later calls must meet the bounds that the person has `kept`, and the condition `own` that they typed.
    """
    loaded = read_access.action(core, caller, action_id)
    if not own and all(each.kind == "repeats" for each in kept):
        raise SignoffError("invalid_form", say("A grant needs a condition. Tick one, or write your own."))
    kinds, conditions = {each.kind for each in kept}, [each.text for each in kept if each.kind == "condition"]
    if own:  # Checked alone, or a stray bracket in it could close the one around it and undo the other conditions.
        conditions.append(f"({grants.checked_condition(own)})")
    same = [each.text for each in kept if each.kind == "argument"]
    pins = Pins.of(
        core, loaded, same, more="more" not in kinds, folder="folder" in kinds, repeats="repeats" not in kinds
    )
    may_add = pins.more and loaded.row.hosted  # An own tool's call always has all of its arguments.
    if not (pins.free or may_add or pins.repeats):
        why = say(
            "With every argument fixed, a later call could only be a repeat. Untick an argument, or allow repeats."
        )
        raise SignoffError("invalid_form", why)
    task, when = token_scope.task(core, caller, loaded.row.task_id), " && ".join(conditions) or "true"
    grants.give(core, caller, task, loaded.row.tool, when, lasting, uses, pins, plan_hash)
