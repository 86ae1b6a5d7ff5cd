"""What the model is told about what people have dropped. Its length is bounded, however many they are."""

from signoff.engine.transaction.action_record import Loaded
from signoff.model import narrowing, outsiders
from signoff.model.short_text import clip

_NAMED, _DECISIONS, _REASON_LENGTH = 20, 3, 500


def notice(loaded: Loaded) -> str:
    if loaded.row.state == "superseded" or not (every := loaded.plan.dropped):
        return ""
    said, row = [], loaded.row
    by = {each.by: outsiders.named(each.by, row.actor, row.outsider) for each in every}
    for each in every[-_DECISIONS:]:
        why = f'The reason: "{clip(each.reason, _REASON_LENGTH)}"' if each.reason else "No reason was given."
        names = narrowing.a_few(each.names, _NAMED)
        said.append(outsiders.opening(f"{by[each.by]} dropped {len(each.targets):,}: {names}. {why}"))
    if earlier := every[:-_DECISIONS]:
        people = clip(", ".join(dict.fromkeys(by[each.by] for each in earlier)), _REASON_LENGTH)
        said.append(f"Before that, {people} dropped {narrowing.count(earlier):,} more.")
    if any(each.steps for each in every):
        said.append("The remaining steps are numbered again, from 1.")
    return (
        f"Note: part of this request was dropped, and that part does not run. {' '.join(said)} "
        "Do not request the dropped part again or report it as done. Tell the user."
    )
