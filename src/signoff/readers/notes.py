"""What has been learnt so far about one call, and the findings that follow from it."""

import os
from collections.abc import Callable, Sequence
from itertools import chain, islice
from pathlib import Path

from signoff.model.findings import Findings
from signoff.model.preview import Preview
from signoff.model.short_text import clip, storable
from signoff.readers import file_risks, file_words
from signoff.readers.budget import TooMany
from signoff.readers.parts import Act, FileChange
from signoff.readers.workspace import Workspace, resolved
from signoff.runtime import undo_copies

__all__ = ["Act", "FileChange", "Notes"]

_SINKS = {Path("/dev", name) for name in ("null", "stdout", "stderr")}
#: What does not fit in a title of this length is listed as evidence.
_TITLE_LENGTH = 300


class Notes:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.changes: list[FileChange] = []
        self.acts: list[Act] = []
        self.programs: list[str] = []
        self.hosts: list[str] = []
        self.paths: list[Path] = []
        self.unknowns: list[str] = []
        #: Shell text that may run and was not read, with the folder in which it starts.
        self.unread: list[tuple[str, Path | None]] = []
        self.forbidden: str | None = None

    def unknown(self, part: str, why: str) -> None:
        self.unknowns.append(f"{clip(part, 120)}: {why}")

    def named(self, path: Path) -> None:
        """The call uses this path, and shows nothing of its content."""
        self.paths.append(path)

    def touches(self, path: Path, *, recursive: bool = False) -> None:
        self.named(path)
        if self.workspace.is_protected(path):
            self.forbidden = f"It touches {path}, which belongs to the gate."
        for each in self.workspace.protected if recursive else ():
            if path in each.parents and os.path.lexists(each):
                self.touches(each)

    def reveals(self, says: str) -> None:
        """The call may show a credential."""
        self.acts.append(Act({"personal_data"}, says))

    def read(self, path: Path, *, recursive: bool = False, shows: Callable[[Path], bool] = lambda _: True) -> None:
        """`shows` says whether the call would print any of a file that it meets in a folder."""
        workspace, real = self.workspace, resolved(path)
        self.touches(real)
        if recursive and real.is_dir():
            # The gate's database and key are secret. Its policy, and the agent's settings, are not.
            secret = (each for each in workspace.protected if each.suffix not in (".json", ".yaml", ".yml", ".toml"))
            inside = (each for each in secret if real in each.parents and each.is_file())
            try:
                found = next(filter(shows, chain(workspace.credentials_below(real), inside)), None)
            except TooMany:
                return self.unknown(workspace.shown(real), "it holds too many files to check for credentials")
        else:
            found = next(filter(workspace.is_credential, (real, resolved(path, follow=False))), None)
        if found:
            self.reveals(f"Read {workspace.said(found)}, which may hold credentials")
        return None

    def change(self, change: FileChange) -> None:
        """Its path is resolved."""
        if change.path not in _SINKS or change.kind not in ("write", "append"):
            self.touches(change.path)
            self.changes.append(change)

    def change_many(self, kind: str, paths: Sequence[str]) -> None:
        """Their folders are resolved, and stand for them in conditions."""
        for folder in islice(dict.fromkeys(path.rpartition("/")[0] or "/" for path in paths), undo_copies.MOST_FILES):
            self.named(Path(folder))
        if protected := next(filter(self.workspace.is_protected, paths), None):
            self.touches(Path(protected))
        self.acts.append(file_words.too_many(self.workspace, kind, paths))

    def findings(self, otherwise: str) -> Findings:
        """`otherwise` names the call. It is the summary where nothing more is known."""
        # Making a folder that exists changes nothing. If the call removes it first, that change covers it.
        changes = [each for each in self.changes if each.kind != "folder" or not file_risks.is_folder(each.path)]
        risks = file_risks.assess(self.workspace, changes)
        paths = tuple(dict.fromkeys(str(change.path) for change in changes))
        others = {effect for act in self.acts for effect in act.effects} - {"read"}
        others |= {"irreversible"} if self.unknowns else set()
        may_pass = changes and self.workspace.root and others <= {"reversible"} and not any(risks.reasons.values())
        no_copy = undo_copies.why_not(paths) if may_pass else None
        undoable = bool(may_pass) and not risks.reasons and not no_copy
        on_files, count = file_words.describe(self.workspace, changes, risks, undoable=undoable)
        acts = [*self.acts, *on_files]
        effects = others | ({"reversible" if undoable else "irreversible"} if changes else set())
        title, rest = self._title(acts, otherwise)
        evidence = {name: value for act in reversed(acts) for name, value in act.evidence.items()}
        evidence |= {"it also does this": rest} if rest else {}
        preview = Preview(
            f"{title}. No undo copy can be kept: {clip(no_copy, 200)}" if no_copy else title,
            targets=list({target.name: target for act in acts for target in act.targets}.values()),
            preconditions={name: value for act in acts for name, value in act.bound.items()},
            evidence=evidence,
            reversible=True if undoable else None,
            undo_within=undo_copies.KEPT_SECONDS if undoable else None,
        )
        forbidden = self.forbidden or risks.forbidden
        return Findings(
            effects - {"reversible"} or effects or {"read"},
            preview,
            programs=tuple(dict.fromkeys(map(storable, self.programs))),
            paths=tuple(dict.fromkeys(storable(str(path)) for path in self.paths)),
            hosts=tuple(dict.fromkeys(map(storable, self.hosts))),
            unknown=tuple(dict.fromkeys(map(storable, self.unknowns))),
            danger=next((clip(act.danger, _TITLE_LENGTH) for act in acts if act.danger), None),
            forbidden=forbidden and storable(forbidden),
            undo=paths if undoable else (),
            count=count and count + len({target.name for act in self.acts for target in act.targets}),
            asks_for=(),
        )

    def _title(self, acts: Sequence[Act], otherwise: str) -> tuple[str, list[str]]:
        """The title, with the worst first, and what did not fit in it."""
        ranked = sorted(acts, key=lambda act: (not act.danger, act.effects <= {"read", "reversible"}))
        first, *rest = dict.fromkeys(clip(act.says, _TITLE_LENGTH) for act in ranked) or [storable(otherwise)]
        title = first
        while rest and len(title) + len(rest[0]) < _TITLE_LENGTH:
            title += f"; {rest[0][:1].lower()}{rest.pop(0)[1:]}"
        title += f"; and {len(rest):,} more" if rest else ""
        if unknowns := list(dict.fromkeys(self.unknowns)):
            part, _, why = unknowns[0].rpartition(": ")
            which = why if title in (f"Run {part}", part) else f"`{part}` ({why})"
            more = f", and {len(unknowns) - 1:,} more" if len(unknowns) > 1 else ""
            title += f". Not understood: {clip(which, _TITLE_LENGTH)}{more}"
        return title, rest[:100]
