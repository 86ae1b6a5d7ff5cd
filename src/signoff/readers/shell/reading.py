"""From a command line to its findings, whichever of bash, zsh and a POSIX shell runs it."""

import sys
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

from signoff.model.findings import Findings
from signoff.model.short_text import clip, storable
from signoff.readers import budget
from signoff.readers.notes import Notes
from signoff.readers.shell import endless, own_gate, suspects
from signoff.readers.shell.disk import holds_link
from signoff.readers.shell.runs import Run
from signoff.readers.shell.script import Unreadable
from signoff.readers.shell.table import Table
from signoff.readers.shell.values import NotKnown, State
from signoff.readers.shell.walk import Walk
from signoff.readers.shell.words import Dialect
from signoff.readers.workspace import Workspace

_HARMLESS = {"read", "reversible"}
_TOO_MUCH = "it names more commands, words or files than are checked for one call"


def findings(table: Table, workspace: Workspace, folder: Path, text: object) -> Findings:
    with budget.one_call():
        notes = _walk(Notes(workspace), table, folder, text, bash := Dialect())
        found = _findings(notes, text)
        if notes.unread and not (found.danger or found.forbidden):
            with budget.one_call():
                danger = suspects.danger(notes, table, partial(_alone, table, workspace))
            found = replace(found, danger=danger, asks_for=() if danger else found.asks_for)
        if not bash.differs or not (found.effects <= _HARMLESS or found.asks_for):
            return found
        posix = _findings(_walk(Notes(workspace), table, folder, text, Dialect(is_posix=True)), text)
        if found.asks_for and posix.asks_for != found.asks_for:
            return replace(found, asks_for=())
        if found.asks_for or posix.effects <= found.effects | {"read"}:
            return replace(found, undo=tuple(dict.fromkeys([*found.undo, *posix.undo])) if found.undo else ())
        notes.unknown(str(text), "a POSIX shell would read it in another way, which is not harmless")
        return _findings(notes, text)


def _alone(table: Table, workspace: Workspace, text: str, folder: Path | None) -> Notes:
    """One part of a line that gets no undo copy."""
    notes = Notes(workspace)
    notes.unknown(text, "the rest of its line is not understood")
    return _walk(notes, table, folder, text, Dialect())


def _findings(notes: Notes, text: object) -> Findings:
    """What the line changes is weighed within bounds of its own, so that a walk that was cut short still has a card."""
    with budget.one_call():
        runs = [act for act in notes.acts if isinstance(act, Run)]
        asks_for = _only_reasons(notes, runs)
        for run in runs:
            if run.unknown:
                notes.unknown(*run.unknown)
        if isinstance(text, str) and notes.unknowns:
            own_gate.check_text(notes, text)
        found = notes.findings(f"Run {clip(' '.join(str(text).split()), 200)}")
    return replace(found, asks_for=() if found.danger or found.forbidden else asks_for)


def _only_reasons(notes: Notes, runs: Sequence[Run]) -> tuple[str, ...]:
    """The names that a grant must have to cover the call. There are none if it asks for any other reason too."""
    if not runs or notes.unknowns or not all(run.grant for run in runs):
        return ()
    rest = copy(notes)
    rest.acts = [act for act in notes.acts if not isinstance(act, Run)]
    is_quiet = rest.findings("The rest").effects <= _HARMLESS
    return tuple(dict.fromkeys(storable(run.grant) for run in runs)) if is_quiet else ()


def _walk(notes: Notes, table: Table, folder: Path | None, text: object, dialect: Dialect) -> Notes:
    is_cut_short = True
    try:
        if not isinstance(text, str):
            raise Unreadable(type(text).__name__, "the command is not text")
        commands = Walk(table, notes, dialect).line(text, State(folder))
        _check_placed_links(notes, is_one_command=commands == len(notes.programs) == 1)
        endless.check_line(notes)
        is_cut_short = False
    except Unreadable as error:
        notes.unknown(error.part, error.why)
    except NotKnown as why:
        notes.unknown(str(text), str(why))
    except budget.TooMany:
        notes.unknown(str(text), _TOO_MUCH)
    except RecursionError:
        notes.unknown(str(text), "it is nested too deeply")
    except OSError as error:
        notes.unknown(str(error.filename), f"it cannot be looked at ({error.strerror})")
    if sys.platform == "win32":
        notes.unknown(str(text), "on Windows, cmd or PowerShell may read it in another way")
    if is_cut_short:
        notes.unread.append((str(text), folder))
        own_gate.check_paths(notes, folder, [str(text)], inside=True)
    return notes


def _check_placed_links(notes: Notes, *, is_one_command: bool) -> None:
    """Paths are resolved as the files are now. A link in a new place may send any other path of the line elsewhere."""
    sources = dict.fromkeys(change.source for change in notes.changes if change.source)
    for source in () if is_one_command and len(sources) == 1 else sources:
        if holds_link(source):
            why = "the line puts a symbolic link in a new place, so its other paths are unclear"
            notes.unknown(notes.workspace.shown(source), why)
