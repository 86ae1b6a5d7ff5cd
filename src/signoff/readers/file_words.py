"""Changes of files in plain words, with their diffs, and with what binds the plan to the files as they are now."""

import stat
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

from signoff.model.preview import Target
from signoff.model.short_text import counted, first_few, storable
from signoff.readers import file_contents
from signoff.readers.file_contents import MOST_COUNTED, Tally, digest, tally
from signoff.readers.file_risks import OUTSIDE, Risks, is_folder
from signoff.readers.parts import Act, FileChange
from signoff.readers.workspace import Workspace, holds_secret, is_listed, is_system
from signoff.runtime.file_states import look

#: A plan with many targets gets a higher tier, so a long list is cut. What is cut is bound all the same.
MOST_TARGETS = 30
_NAMES = 3
#: Git is not asked about so few files if they are copied, since it would take longer than all the rest.
_FEW_FILES = 100
_PLURALS: dict[str | None, str] = {"a system folder": "system folders", "one of your own folders": "your own folders"}
SHOWN_BYTES = 256 * 1024
#: To delete this much that nothing can give back is among the worst calls.
_MANY_FILES, _MANY_BYTES = 500, 100_000_000


def describe(
    workspace: Workspace, changes: Sequence[FileChange], risks: Risks, *, undoable: bool
) -> tuple[list[Act], int | None]:
    """The acts, and how many files change. Changes with the same verb and the same reason to ask share a sentence."""
    if not changes:
        return [], None
    words = _Words(workspace, changes, risks, undoable)
    groups: dict[tuple[str, str | None], list[FileChange]] = defaultdict(list)
    for change in dict.fromkeys(changes):
        if verb := words.verb(change):
            groups[verb, words.reason(change)].append(change)
    ranked = sorted(groups.items(), key=lambda group: (group[1][0] not in risks.vital, group[0][1] is None))
    if len(ranked) > MOST_TARGETS:
        ranked.sort(key=lambda group: (group[1][0] not in risks.vital, group[0][0] != "Delete"))
        rest = [change for _, group in ranked[MOST_TARGETS:] for change in group]
        ranked[MOST_TARGETS:] = [(("Change", ""), rest)]
    found = [words.act(verb, reason, group) for (verb, reason), group in ranked]
    listed = [change for _, group in ranked for change in group]
    targets, bound = words.targets(listed)
    count = words.count(changes)
    if count is None and bound:
        count = len({change.path for change in listed})
    return [replace(found[0], targets=targets, bound=bound), *found[1:]], count


def diff(workspace: Workspace, path: Path, old: bytes | None, new: bytes | None) -> Target:
    """The texts are left out if either is large, is not text, or may hold secrets."""
    texts = [None if data is None else _shown(file_contents.text(data)) for data in (old, new)]
    is_whole = all((data is None) == (text is None) for data, text in zip((old, new), texts, strict=True))
    is_shown = is_whole and not workspace.is_credential(path) and not any(holds_secret(text or "") for text in texts)
    before, after = texts if is_shown else (None, None)
    return Target("file", storable(workspace.shown(path)), before=before, after=after)


def too_many(workspace: Workspace, kind: str, paths: Sequence[str]) -> Act:
    """For more paths than are looked at one by one. Only their names are bound."""
    verb = {"delete": "Delete", "move": "Move", "copy": "Copy"}.get(kind, "Change")
    names = ", ".join(workspace.said(Path(path)) for path in paths[:_NAMES])
    amount, inner = f"{len(paths):,} files or folders", f"{workspace.root}/"
    is_lost = kind == "delete" and not all(is_listed("rebuilt", path.removeprefix(inner)) for path in paths)
    return Act(
        {"irreversible"},
        f"{verb} {amount}: {names} and {len(paths) - _NAMES:,} more",
        bound={f"the names of the {amount}": digest(paths)},
        danger=f"This would delete {amount}, with no undo copy." if is_lost else None,
    )


def size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{round(count, 1 if count < 10 else 0):g} {'byte' if (count, unit) == (1, 'bytes') else unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def _amount(found: Tally) -> str:
    if not found.whole:
        return f"more than {MOST_COUNTED:,} files"
    return f"{counted(len(found.files), 'file')} ({size(found.size)})"


@dataclass(frozen=True)
class _Sides:
    """A file's text before and after, as far as it may be shown."""

    version: str | None
    before: str | None = None
    after: str | None = None
    note: str = ""


class _Words:
    def __init__(self, workspace: Workspace, changes: Sequence[FileChange], risks: Risks, undoable: bool) -> None:
        self._workspace, self._risks, self._undoable = workspace, risks, undoable
        deleted = {change.path: change for change in changes if change.kind == "delete"}
        #: For each change that moves something, the deletion that belongs to it.
        self._moves = {each: deleted[each.source] for each in changes if each.source and each.source in deleted}
        self._moved = set(self._moves.values())
        self._sides, self._tallied = cache(self._read_sides), cache(partial(tally, workspace))
        #: The paths that the call writes, and the folders above them.
        made = {change.path for change in changes if change.kind != "delete"}
        self._made = made.union(*(folder.parents for folder in made))
        self._writes = Counter(change.path for change in changes if change.kind != "attributes")

    def _tally(self, trees: Iterable[Path], single: Iterable[Path] = ()) -> Tally:
        trees = frozenset(trees)
        return self._tallied(trees, frozenset(islice(single, 2 * MOST_COUNTED)) - trees)

    def count(self, changes: Sequence[FileChange]) -> int | None:
        """With the files inside folders. A file that is moved counts once."""
        if self._risks.uncounted or len(changes) > MOST_COUNTED:
            return None
        sources = {change.source for change in changes if change.source}
        trees = set(filter(is_folder, sources.union(each.path for each in changes if each.recursive)))
        named = {each.path for each in changes if each.source not in trees and each not in self._moved} - trees
        inside = self._tally(trees)
        return len(inside.files.keys() | set(map(str, named))) if inside.whole else None

    def verb(self, change: FileChange) -> str | None:
        """None for a change that another's words cover."""
        exists = look(str(change.path)) is not None
        match change.kind:
            case "delete":
                return None if change in self._moved and change not in self._risks.vital else "Delete"
            case "place":
                return "Move" if change in self._moves else "Copy"
            case "folder":
                return "Make the folder"
            case "attributes" if exists or self._writes[change.path]:
                return "Change the permissions or times of"
        if is_system(change.path):
            return "Write to"
        if not exists:
            return "Create"
        return "Append to" if change.kind == "append" else "Edit" if change.replaces else "Overwrite"

    def reason(self, change: FileChange) -> str | None:
        reason = self._risks.reasons.get(change)
        if reason is None and change in self._moves and (of_source := self._risks.reasons.get(self._moves[change])):
            return f"from {OUTSIDE}" if of_source == OUTSIDE else f"from a path {of_source}"
        return reason

    def act(self, verb: str, reason: str | None, group: list[FileChange]) -> Act:
        first, danger = group[0], None
        evidence: dict[str, str] = {}
        if first in self._risks.vital:
            what = f"{self._names(group)}, {_PLURALS.get(reason, reason) if len(group) > 1 else reason}"
            amount = "" if first in self._risks.uncounted else f": {_amount(self._tally([first.path]))}"
            return Act({"irreversible"}, f"{verb} {what}{amount}", danger=f"This would {verb.lower()} {what}.")
        if verb == "Delete":
            says, danger = self._deletion(group, evidence)
        elif first.source and verb != "Change":
            says = self._placing(verb, group)
        elif len({change.path for change in group}) > 1:
            things = f"{len({change.path for change in group}):,} {'folders' if first.kind == 'folder' else 'files'}"
            says = f"{verb.removesuffix(' the folder')} {things}: {self._names(group)}"
        else:
            says = f"{verb} {self._names(group)}{self._detail(verb, first)}"
        says += f", {reason}" if reason else ""
        if len(group) == 1 and (notes := " ".join(filter(None, [first.note, self._sides(first).note]))):
            says += f". {notes.removesuffix('.')}"
        is_harmless = self._undoable or (reason is None and verb != "Delete")
        return Act({"reversible" if is_harmless else "irreversible"}, says, danger=danger, evidence=evidence)

    def _name(self, path: Path) -> str:
        return self._workspace.said(path).rstrip("/") + ("/" if is_folder(path) else "")

    def _names(self, group: Sequence[FileChange], *, sources: bool = False) -> str:
        paths = list(dict.fromkeys(change.source if sources and change.source else change.path for change in group))
        more = f" and {len(paths) - _NAMES:,} more" if len(paths) > _NAMES else ""
        return ", ".join(map(self._name, paths[:_NAMES])) + more

    def _detail(self, verb: str, change: FileChange) -> str:
        if change.recursive and is_folder(change.path):
            return f" and the {_amount(self._tally([change.path]))} in it"
        if change.content is None or self._writes[change.path] > 1 or verb == "Overwrite":
            return ""
        if verb != "Edit":
            return f" ({counted(len(change.content.splitlines()), 'line')})"
        if (before := file_contents.text(file_contents.read(change.path))) is None:
            return ""
        old, new = Counter(before.splitlines()), Counter(change.content.splitlines())
        return f" ({counted((new - old).total(), 'line')} added, {(old - new).total():,} removed)"

    def _placing(self, verb: str, group: list[FileChange]) -> str:
        sources = list(dict.fromkeys(change.source for change in group if change.source))
        what = self._names(group, sources=True)
        if len(sources) > 1 or is_folder(sources[0]):
            what = f"{_amount(self._tally(sources))} from {what}"
        folders = {change.path.parent for change in group}
        where = self._name(*folders) if len(sources) > 1 and len(folders) == 1 else self._names(group)
        there = [change.path for change in group if look(str(change.path))]
        if len(there) == len(group) == 1:
            where += ", into what is there" if is_folder(there[0]) else ", replacing it"
        elif there:
            where += f", replacing {len(there):,} of the same name"
        return f"{verb} {what} to {where}"

    def _deletion(self, group: list[FileChange], evidence: dict[str, str]) -> tuple[str, str | None]:
        """The words and the danger. The files that git cannot give back are named in `evidence`."""
        trees, single = ([each.path for each in group if each.recursive is deep] for deep in (True, False))
        found, names = self._tally(trees, single), self._names(group)
        if found.whole and not found.files:
            missing = ", which does not exist now" if len(group) == 1 else ", which do not exist now"
            is_there = found.folders or any(change.path in self._made for change in group)
            return f"Delete {names}{'' if is_there else missing}", None
        is_quick = self._undoable and len(found.files) <= _FEW_FILES
        git = None if is_quick or not found.whole else file_contents.in_git(found.files)
        lost = [] if self._undoable else [*git.missing, *git.changed] if git else list(found.files)
        lost = [path for path in lost if not self._is_rebuilt(path)]
        lost_size = sum(found.files[path].st_size for path in lost)
        danger = None
        is_much = len(lost) >= _MANY_FILES or lost_size >= _MANY_BYTES
        if is_much if found.whole else not all(self._is_rebuilt(change.path) for change in group):
            much = f"{counted(len(lost), 'file')} ({size(lost_size)}) that git cannot give back"
            danger = f"This would delete {much if git else _amount(found) + ', with no undo copy'}."
        if len(group) == 1 and (seen := found.files.get(str(group[0].path))):
            what = f"the link {names}" if stat.S_ISLNK(seen.st_mode) else f"{names} ({size(seen.st_size)})"
            if git and git.has_repository and (git.missing or git.changed):
                what += ", which is not in git" if git.missing else ", which has uncommitted changes"
            return f"Delete {what}", danger
        is_in_no_repository = git and not git.has_repository and not self._workspace.holds(group[0].path)
        if len(group) == 1 and (is_in_no_repository or not git):
            return f"Delete {_amount(found)} in {names}", danger
        for label, paths in (("not in git", git.missing), ("uncommitted changes", git.changed)) if git else ():
            if 0 < len(paths) < len(found.files):
                evidence[label] = storable(first_few((self._workspace.said(Path(each)) for each in paths), 10))
        return f"Delete {_amount(found)}{self._of_which(git, found) if git else ''}: {names}", danger

    def _is_rebuilt(self, path: Path | str) -> bool:
        return is_listed("rebuilt", str(path).removeprefix(f"{self._workspace.root}/"))

    @staticmethod
    def _of_which(git: file_contents.InGit, found: Tally) -> str:
        missing, changed = len(git.missing), len(git.changed)
        history = ", with a git repository" if any(path.endswith("/.git/HEAD") for path in git.missing) else ""
        if missing == len(found.files):
            return history or (", which is not in git" if missing == 1 else ", none of which is in git")
        parts = [f"{missing:,} {'is' if missing == 1 else 'are'} not in git"] if missing else []
        parts += [f"{changed:,} {'has' if changed == 1 else 'have'} uncommitted changes"] if changed else []
        return (f", of which {' and '.join(parts)}" if parts else ", all in git") + history

    def targets(self, changes: Sequence[FileChange]) -> tuple[list[Target], dict[str, str]]:
        """A target's version stands for what is at its path, and for what would be put there."""
        by_path: dict[Path, FileChange] = {}
        for change in changes:
            if by_path.setdefault(change.path, change).kind == "attributes":
                by_path[change.path] = change
        listed = list(by_path.values())
        found = []
        for change in listed[:MOST_TARGETS]:
            sides, name = self._sides(change), storable(self._workspace.shown(change.path))
            kind = "folder" if change.kind == "folder" or is_folder(change.source or change.path) else "file"
            found.append(Target(kind, name, version=sides.version, before=sides.before, after=sides.after))
        if rest := [change for change in listed[MOST_TARGETS:] if change not in self._risks.uncounted]:
            return found, {f"the {counted(len(rest), 'other path')}": self._listing(rest)}
        return found, {}

    def _listing(self, changes: Sequence[FileChange]) -> str:
        trees = [path for each in changes if each.recursive or each.source for path in (each.path, each.source) if path]
        version = self._tally(trees, (change.path for change in changes)).version
        return digest(version, *(str(change.path) for change in changes))

    def _read_sides(self, change: FileChange) -> _Sides:
        path, source = change.path, change.source
        seen = look(str(path))
        if change in self._risks.uncounted or is_system(path) or (change.kind == "append" and seen):
            # What is appended does not depend on the file, which may be a log that keeps growing.
            return _Sides(None, after=None if self._is_credential(change) else _shown(change.content))
        version: str | None
        old, copied = file_contents.read(path), file_contents.read(source) if source else b""
        if (seen and old is None) or copied is None:
            version = self._listing([change])
        elif self._is_credential(change):  # A bare digest would let a reader of the record test guesses at a password.
            version = digest(old, copied, self._listing([change]))
        else:
            version = digest(old, copied) if seen or source else None
        if self._is_credential(change):
            return _Sides(version)
        if change.kind not in ("write", "append", "place") or self._writes[path] > 1:
            return _Sides(version)
        before = file_contents.text(old)
        after = change.content if not source else file_contents.text(copied) if seen else None
        if after is None:
            old_text, new_text = change.replaces or (None, None)
            return _Sides(version, _shown(old_text), _shown(new_text))
        if seen and before is None:
            why = "is large" if seen.st_size > SHOWN_BYTES else "is not text"
        elif max(len(before or ""), len(after)) > SHOWN_BYTES:
            why = "is large"
        elif holds_secret(before or "") or (source and holds_secret(after)):
            why, version = "may hold secrets", digest(version, self._listing([change]))
        else:
            return _Sides(version, _shown(before), _shown(after))
        old_text, new_text = change.replaces or (None, change.content)
        shown = "Only the replaced text is shown" if old_text else "Its old text is not shown"
        return _Sides(version, _shown(old_text), _shown(new_text), f"{shown}, because the file {why}" if seen else "")

    def _is_credential(self, change: FileChange) -> bool:
        return any(self._workspace.is_credential(path) for path in (change.path, change.source) if path)


def _shown(text: str | None) -> str | None:
    return None if text is None or len(text) > SHOWN_BYTES else storable(text)
