"""What a person reads before a decision, and about a grant afterwards."""

from collections.abc import Iterable

from signoff.engine.queries import allowed_steps, consequences, read_access
from signoff.engine.transaction.action_record import Loaded, by_id
from signoff.engine.transaction.context import Core
from signoff.model.calls import RawArgs
from signoff.model.records import GrantRow
from signoff.operations.actions import Actions
from signoff.operations.controls import Controls
from signoff.operations.declaration import serves
from signoff.runtime.io import IO
from signoff.views.caller import Caller, forbidden
from signoff.views.reports import Consequences


@serves(Actions.consequences)
async def foresee(
    core: Core, io: IO, caller: Caller, id: str, args: RawArgs | None, along: Iterable[str] | str
) -> Consequences:
    def read() -> tuple[Loaded, frozenset[str]]:
        loaded = core.load(id) if caller.any_tenant else read_access.action(core, caller, id)
        return loaded, allowed_steps.on_plan(core, loaded, by)

    by, others = caller.person, [along] if isinstance(along, str) else along
    loaded, steps = await io.store(read)
    approve = await io.store(consequences.of_approval, core, loaded, by)
    reject = await io.store(consequences.of_rejection, core, loaded.row, by, *others) if "reject" in steps else None
    edit = None
    if "edit" in steps and args is None:
        edit = await io.store(consequences.of_any_edit, core, loaded, by)
    elif "edit" in steps and args is not None:
        edit = await consequences.of_edit(core, io, loaded.row.id, by, args)
    return Consequences(*(str(each) if each else None for each in (approve, reject, edit and edit.text)))


@serves(Controls.grant)
def grant(core: Core, caller: Caller, id: str) -> GrantRow:
    with read_access.reading(core, caller) as sight:
        row = by_id(sight.session, GrantRow, id, None if caller.any_tenant else caller.tenant)
        if not caller.trusted and not sight.grant(row):
            raise forbidden(caller, "this grant")
        return row
