"""A deletion whose files cannot be listed. It is dangerous unless it is known to be small."""

from collections.abc import Sequence
from pathlib import Path

from signoff.model.short_text import clip
from signoff.readers import budget
from signoff.readers.notes import Act, FileChange, Notes
from signoff.readers.shell.values import Unknown, Value, is_many, source
from signoff.readers.workspace import is_listed, resolved

_DANGER = "It deletes files that could not be listed first, so it may delete any number, with no undo copy."
_STEPS_TO_WEIGH = 2_000


def note(notes: Notes, value: Value, *, recursive: bool, repeats: bool) -> None:
    name = source(value).replace('"', "")
    if not (recursive or repeats or is_many(value)) or (is_listed("rebuilt", name) and ".." not in name):
        return
    at_most = value.at_most() if isinstance(value, Unknown) and value.at_most else None
    if at_most is None or _is_dangerous(notes, at_most, recursive):
        what = "files that are chosen as it runs" if name in ("{}", "(its input)", "each match") else clip(name, 120)
        notes.acts.append(Act({"irreversible"}, f"Delete {what}", danger=_DANGER))


def _is_dangerous(notes: Notes, names: Sequence[str], recursive: bool) -> bool:
    budget.spend(_STEPS_TO_WEIGH + 20 * len(names))
    trial = Notes(notes.workspace)
    trial.unknown("the deletion", "it gets no undo copy")
    for name in names:
        trial.change(FileChange("delete", resolved(Path(name), follow=name.endswith("/")), recursive))
    return bool(trial.findings("Delete nothing").danger)
