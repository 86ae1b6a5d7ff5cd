"""What callers and the model are told of the actions that a call comes after."""

from signoff.engine.guards import order
from signoff.engine.transaction.action_record import Loaded
from signoff.model import states
from signoff.model.phrase import Phrase
from signoff.model.records import ActionRow
from signoff.views.action import Earlier


def view(row: ActionRow) -> Earlier:
    detail = Phrase.loads(row.detail) if row.detail else None
    return Earlier(row.id, row.tool, row.state, row.code, row.summary, row.gist, detail)


def waiting(loaded: Loaded) -> str:
    """Empty unless it waits for an earlier action."""
    first = next((each for each in loaded.earlier if each.state in states.OPEN), None)
    if first is None or not loaded.row.waits:
        return ""
    return f"It runs only after {first.tool} ({first.id}), which is {first.state}."


def sentences(loaded: Loaded, why: str) -> list[str] | None:
    """For an action that is held, or that an earlier one has stopped."""
    row = loaded.row
    if row.order == "step":
        return None
    if order.is_held(row):
        next_step = "Do not change it or try another way. The identical call runs it once its turn has come."
        return ["Not executed yet: it is approved, and waits for an earlier call.", waiting(loaded), next_step]
    if (row.state, row.code) == ("cancelled", order.STOPPED):
        next_step = "Deal with that first. If this is then still wanted, request it again."
        return ["Not executed: it was cancelled.", why, next_step]
    return None
