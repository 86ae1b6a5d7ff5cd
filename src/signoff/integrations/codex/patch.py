"""What Codex's `apply_patch` would do to files. The tests compare it with the real program on generated patches."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from signoff.integrations.coding.reader import Project
from signoff.model.findings import Findings
from signoff.readers import file_contents
from signoff.readers.notes import FileChange, Notes
from signoff.readers.workspace import resolved

_HEADER = re.compile(r"\*\*\* (Add|Delete|Update) File: (.+)")
_ANY_NAME = re.compile(r"\*\*\* *(?:\w+ File|Move to):(.*)")
_MOVE, _AT_END = "*** Move to: ", "*** End of File"
_LINES = re.compile(r"([^\n]*?)(\r?\n|\Z)")
_PLAIN = str.maketrans(
    dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x205F, 0x3000], " ")
)
#: Codex looks for a hunk's lines in each of these forms in turn.
_FORMS: Sequence[Callable[[str], str]] = (str, str.rstrip, str.strip, lambda line: line.strip().translate(_PLAIN))
#: The most hunks times lines for which a file's new text is worked out.
_MOST_WORK = 2_000_000


class _Unreadable(Exception):
    """A part of the patch, and why it is not understood."""


@dataclass
class _Hunk:
    #: A line that comes before it in the file.
    after: str | None = None
    #: Each with its mark: a space, `+` or `-`.
    lines: list[str] = field(default_factory=list)
    at_end: bool = False


@dataclass
class _Part:
    verb: str
    name: str
    new_name: str | None = None
    hunks: list[_Hunk] = field(default_factory=list)

    def side(self, marks: str) -> list[str]:
        return [line[1:] for hunk in self.hunks for line in hunk.lines if line[0] in marks]


def read(project: Project, patch: object) -> Findings:
    notes = Notes(project.workspace)
    try:
        for change in _changes(project, _parse(patch)):
            notes.change(change)
    except (_Unreadable, OSError, ValueError) as error:
        notes.unknown(*error.args if isinstance(error, _Unreadable) else ("the patch", "a name in it is not a path"))
        notes.forbidden = project.trespass(_ANY_NAME.findall(str(patch)))
    return notes.findings("Apply a patch")


def _parse(patch: object) -> list[_Part]:
    lines = re.split(r"\r?\n", patch.strip()) if isinstance(patch, str) else []
    if len(lines) < 3 or (lines[0].rstrip(), lines[-1]) != ("*** Begin Patch", "*** End Patch"):
        raise _Unreadable("the patch", "it does not have the form of one")
    parts: list[_Part] = []
    for line in lines[1:-1]:
        part, bare = parts[-1] if parts else _Part("", ""), line.rstrip(" \t")
        if header := _HEADER.fullmatch(bare):
            parts.append(_Part(header[1], header[2]))
        elif part.verb == "Update" and bare.startswith(_MOVE) and not (part.hunks or part.new_name):
            part.new_name = bare.removeprefix(_MOVE)
        elif part.verb == "Update" and (bare == "@@" or bare.startswith("@@ ")):
            part.hunks.append(_Hunk(bare[3:] or None))
        elif part.verb == "Update" and bare == _AT_END and part.hunks:
            part.hunks[-1].at_end = True
        elif (line or " ")[0] in {"Add": "+", "Update": " +-"}.get(part.verb, ""):
            part.hunks = part.hunks or [_Hunk()]
            if line or not part.hunks[-1].at_end:
                part.hunks[-1].lines.append(line or " ")
        else:
            raise _Unreadable(line or "an empty line", "a patch has no such line there")
    return parts


def _changes(project: Project, parts: Sequence[_Part]) -> list[FileChange]:
    """One for each file, with what it holds in the end."""
    changes: dict[Path, FileChange] = {}
    for part in parts:
        named = _path(project, part.name)
        path, new = resolved(named), "".join(f"{line}\n" for line in part.side(" +"))
        if part.verb == "Add":
            changes[path] = FileChange("write", path, content=new)
        elif part.verb == "Update":
            old = changes[path].content if path in changes else _text(path)
            there = resolved(_path(project, part.new_name)) if part.new_name else path
            replaces = "".join(f"{line}\n" for line in part.side(" -")), new
            content = None if old is None else _patched(old, part.hunks)
            if part.new_name and project.workspace.is_credential(path):
                raise _Unreadable(part.name, "it moves a file that may hold credentials")
            changes[there] = FileChange("write", there, content=content, replaces=replaces)
        if part.verb == "Delete" or part.new_name:
            gone = resolved(named, follow=False)
            changes[gone] = FileChange("delete", gone)
    if any(parent in changes for path in changes for parent in path.parents):
        raise _Unreadable("the patch", "it uses one path as a file and as a folder")
    if len(parts) > 1 and any(each.kind == "delete" and each.path.is_symlink() for each in changes.values()):
        raise _Unreadable("the patch", "it removes a link, which may change what its other names mean")
    return list(changes.values())


def _path(project: Project, name: str) -> Path:
    path = project.folder / name
    is_odd = name != name.strip() or not name.isprintable() or re.search(r"^~|^file:|\\|%[0-9A-Fa-f]{2}", name)
    if is_odd or resolved(path) != resolved(Path(os.path.normpath(path))):
        raise _Unreadable(name, "it is not certain which file Codex takes this for")
    return path


def _text(path: Path) -> str | None:
    data = file_contents.read(path)
    return None if data and data.startswith(b"\xff\xfe") else file_contents.text(data)


def _patched(text: str, hunks: Sequence[_Hunk]) -> str | None:
    """None if a hunk does not fit. Lines that stay keep their endings, and new ones get that of the first line."""
    pairs = [pair for pair in _LINES.findall(text) if any(pair)]
    lines, ending = [line for line, _ in pairs], (pairs and pairs[0][1]) or "\n"
    if len(hunks) * len(lines) > _MOST_WORK:
        return None
    result: list[str] = []
    appended: list[str] = []
    kept, done, start = [line + (end or ending) for line, end in pairs], 0, 0
    for hunk in hunks:
        if hunk.after is not None:
            if (at := next(_places(lines, [hunk.after], start), None)) is None:
                return None
            start = at + 1
        if all(line[0] == "+" for line in hunk.lines):
            appended += [line[1:] + ending for line in hunk.lines]
            continue
        # An empty line at a hunk's end may stand for the end of the file.
        for marked in (hunk.lines, *([hunk.lines[:-1]] if hunk.lines[-1] == " " else [])):
            old = [line[1:] for line in marked if line[0] != "+"]
            first = max(len(lines) - len(old), start) if hunk.at_end else start
            if old and (at := next(_places(lines, old, first), None)) is not None:
                break
        else:
            return None
        result += kept[done:at]
        for line in marked:
            result += [line[1:] + ending] if line[0] == "+" else [kept[at]] if line[0] == " " else []
            at += line[0] != "+"
        done = start = at
    return "".join([*result, *kept[done:], *appended])


def _places(lines: Sequence[str], wanted: Sequence[str], start: int) -> Iterator[int]:
    for form in _FORMS:
        text, sought = ("\n" + "".join(f"{form(line)}\n" for line in each) for each in (lines[start:], wanted))
        if (at := text.find(sought)) >= 0:
            yield start + text.count("\n", 0, at)
