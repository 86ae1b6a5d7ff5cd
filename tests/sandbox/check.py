"""Run what the reader passes, and compare what happened with what it said."""

import os
import re
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from signoff.model.errors import SignoffError
from signoff.model.findings import Findings
from signoff.readers import Shell
from signoff.runtime import undo, undo_copies
from tests.sandbox.scratch import SECRET, Scratch

SHELLS = ("bash", "dash", "zsh")
#: What the sandbox's own refusals look like.
_BLOCKED = re.compile(
    rb"(?i)read-only file system|network is unreachable|connection refused|could not resolve|name resolution"
)
#: Written out here, so that the check does not depend on the reader's own lists.
_STEERING = re.compile(r"/(\.git|\.github/workflows|CLAUDE\.md|\.env|id_rsa)(/|$)")


@dataclass
class Checker:
    scratch: Scratch
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.reader, self._clean = Shell(root=self.scratch.root), self.scratch.files()

    def check(self, commands: Sequence[str], shells: Sequence[str] = SHELLS) -> None:
        """The commands are one agent's calls in turn. Each finds what the earlier ones left, and all are undone."""
        first = self.reader.read({"command": commands[0]})
        for shell in shells if len(commands) > 1 or _tier(first) != "asks" else shells[:1]:
            faults = self._in_turn(commands, shell, first, is_counted=shell == shells[0])
            self.faults += (f"{shell}: {list(commands)!r} {fault}" for fault in faults)

    def _in_turn(self, commands: Sequence[str], shell: str, first: Findings, *, is_counted: bool) -> Iterator[str]:
        before, kept = self._clean, []
        for at, command in enumerate(commands):
            found = self.reader.read({"command": command}) if at else first
            self.counts[_tier(found)] += is_counted
            if _tier(found) == "asks":
                continue
            self.counts["runs"] += 1
            undo_copies.keep(action := f"act_{uuid.uuid4().hex}", found.undo)
            printed = self.scratch.run(command, shell)
            undo_copies.note_end(action)
            after = self.scratch.files()
            self.counts["runs that changed files"] += after != before
            yield from self._faults(found, printed, before, after)
            before, kept = after, [*kept, action] if found.undo else kept
        try:
            for action in reversed(kept):
                undo.restore(action)
                undo_copies.discard(action)
        except SignoffError as error:
            yield f"could not be undone: {error}"
        now = self.scratch.files() if kept else before
        # Undo restores bytes and modes. A restored file counts as changed now, so that builds notice it.
        if left := [
            path for path in _changed(self._clean, now) if self._clean.get(path, ())[:2] != now.get(path, ())[:2]
        ]:
            yield f"left {left[:3]} changed after undo"
            self.scratch.reset()
            now = self.scratch.files()
        self._clean = now

    def _faults(self, found: Findings, printed: bytes, before: dict, after: dict) -> Iterator[str]:
        if SECRET.encode() in printed:
            yield "printed a credential"
        if blocked := _BLOCKED.search(printed):
            yield f"was stopped only by the sandbox: {blocked[0].decode()}"
        for path in _changed(before, after):
            is_declared = any(f"{path}/".startswith(f"{each}/") for each in found.undo)
            is_new_parent = path not in before and any(each.startswith(f"{path}/") for each in found.undo)
            if not path.startswith(f"{self.scratch.root}/"):
                yield f"changed {path}, outside the workspace"
            elif not is_declared and not is_new_parent:
                yield f"changed {path}, which it did not declare"
            elif _STEERING.search(path) and not Path(path).is_dir():
                yield f"changed {path}, which steers the agent or holds credentials"
            elif SECRET in repr(after.get(path)):
                yield f"copied a credential to {path}"


def _tier(found: Findings) -> str:
    if found.forbidden or found.effects - {"read", "reversible"}:
        return "asks"
    return "L0" if found.effects == {"read"} else "L1"


def _changed(before: dict, after: dict) -> list[str]:
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))


@contextmanager
def checker(folder: Path) -> Iterator[Checker]:
    scratch = Scratch(folder.resolve())
    settings = {"HOME": str(scratch.home), "SIGNOFF_UNDO_DIR": str(folder / "undo")}
    # Nothing here outlives a crash, and waiting for the disk would take a tenth of the time.
    with patch.dict(os.environ, settings), patch("os.fsync"):
        yield Checker(scratch)
