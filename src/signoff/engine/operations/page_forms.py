"""Operations that only the pages offer, and that so have no route."""

from collections.abc import Collection

from signoff.engine.decisions import grants
from signoff.engine.identity import people
from signoff.engine.planning.pinned_arguments import Pins
from signoff.engine.queries import read_access, token_scope
from signoff.engine.transaction.context import Core
from signoff.model import times
from signoff.views.caller import Caller


def enrol(core: Core, caller: Caller, id: str, roles: list[str]) -> None:
    """Add a person who is not enrolled yet. `people.add` would replace the roles of one who is."""
    people.add(core, caller, id, roles, only_new=True)


def grant_like(
    core: Core,
    caller: Caller,
    action_id: str,
    conditions: list[str],
    own: str,
    lasting: times.Duration,
    uses: int,
    *,
    same: Collection[str],
    more: bool,
    folder: bool,
) -> None:
    """Give a standing grant for calls like this action.

    All the `conditions` must hold, and `own`, which the person typed. `Pins` says what the last three mean.
    """
    loaded = read_access.action(core, caller, action_id)
    if own:  # Checked alone, or a stray bracket in it could close the one around it and undo the other conditions.
        conditions = [*conditions, f"({grants.checked_condition(own)})"]
    task, when = token_scope.task(core, caller, loaded.row.task_id), " && ".join(conditions) or "true"
    pins = Pins.of(core, loaded, same, more=more, folder=folder)
    grants.give(core, caller, task, loaded.row.tool, when, lasting, uses, pins)
