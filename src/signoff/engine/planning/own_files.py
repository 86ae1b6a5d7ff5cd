"""A reader does not know its gate, so the gate looks for its own files in the findings."""

import os
from dataclasses import replace
from pathlib import Path

from signoff.audit.keys import key_path
from signoff.engine.transaction.context import Core
from signoff.model.findings import Findings


def guarded(core: Core, found: Findings) -> Findings:
    """No call names the key or the database, or changes anything while it names the policy."""
    if not (found.paths or found.undo) or found.forbidden:
        return found
    files: list[Path | str] = [key_path(location := core.db.location)]
    files += [f"{location}{suffix}" for suffix in ("", "-wal", "-shm") if isinstance(location, Path)]
    if found.effects != {"read"}:
        files += [core.own.name] if core.own and not core.own.source.built else []
    named = {*found.paths, *found.undo}
    for file in map(os.path.realpath, files):
        if file in named:
            return replace(found, forbidden=f"It touches {file}, which belongs to the gate.")
        if not {*found.undo}.isdisjoint(map(str, Path(file).parents)):
            return replace(found, danger=found.danger or f"It changes the folder of {file}, which belongs to the gate.")
    return found
