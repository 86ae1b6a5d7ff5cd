"""The reader of tools that write, edit, move, delete or read files."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from signoff.model.errors import SignoffError, did_you_mean
from signoff.model.findings import Findings
from signoff.model.short_text import clip
from signoff.readers import file_contents
from signoff.readers.notes import FileChange, Notes
from signoff.readers.workspace import Location, Workspace, resolved
from signoff.runtime.undo_copies import MOST_FILES

#: What a tool can do, and the other words that a call may use for it.
_DOES = {
    "write": "create overwrite rewrite w",
    "append": "a",
    "edit": "str_replace replace insert",
    "move": "rename",
    "copy": "",
    "delete": "remove",
    "mkdir": "",
    "read": "view search",
    "list": "",
}
_LONGEST_PATH = 1_024
_VERBS = {word: does for does, words in _DOES.items() for word in (does, *words.split())}
#: The usual names of each argument, in lower case and without `_`.
_USUAL = {
    "of": "path paths filepath file files filename targetfile absolutepath relativepath source src sourcepath oldpath",
    "content": "content contents text filetext data",
    "old": "old oldstring oldstr oldtext search find",
    "new": "new newstring newstr newtext replace replacement inserttext",
    "to": "to destination dest dst destinationpath newpath",
    "edits": "edits",
    "does": "command action operation op mode",
}
#: Arguments that change neither which file is meant nor what becomes of it.
_REMARKS = {"description", "explanation", "reason", "encoding", "overwrite", "recursive", "parents", "createdirs"}
_FOR_READING = {"pattern", "query", "regex", "glob", "include", "exclude", "excludepatterns", "sortby", "viewrange"}


class _Unclear(Exception):
    """A part of the call, and why it is not understood."""


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


class Files:
    """Reads the argument `of` as a path, or a list of paths.

    `content`, `old`, `new` and `to` name the arguments with the text to write, the text to replace, its replacement and
    the destination. `does` says what the tool does. Each may be left out where the call's own names make it clear.
    `root`, `folder` and `protected` are as for `Shell`. `ignore` names arguments that have no bearing on the files.
    """

    def __init__(
        self,
        of: str | None = None,
        *,
        root: Location | None = None,
        does: str | None = None,
        content: str | None = None,
        old: str | None = None,
        new: str | None = None,
        to: str | None = None,
        ignore: Iterable[str] = (),
        folder: Location | None = None,
        protected: Iterable[Location] = (),
    ) -> None:
        if does is not None and does not in _VERBS:
            choices = f"{did_you_mean(does, _DOES)} It is one of: {', '.join(_DOES)}."
            raise SignoffError("invalid_tool", f"`does` cannot be {does!r}.{choices}")
        self.of = of
        self._does = does and _VERBS[does]
        self._named = {"of": of, "content": content, "old": old, "new": new, "to": to}
        self._ignore = {ignore} if isinstance(ignore, str) else set(ignore)
        self._folder = Path(folder or root or ".").absolute()
        self._workspace = Workspace.of(root, protected)

    def read(self, args: Mapping[str, Any], /) -> Findings:
        notes, title = Notes(self._workspace), "Use a file"
        try:
            given, others = self._sort(args)
            names = given.get("of")
            names = names if isinstance(names, list | tuple) and names else [names]
            if len(names) > MOST_FILES:
                self._too_many(notes, names, given, others)
            paths = [self._path(notes, name, self.of or "path") for name in names]
            shown = clip(", ".join(self._workspace.said(resolved(path)) for path in paths), 200)
            title = f"Use {shown}"
            does = self._what_it_does(given, others)
            title = f"{does.capitalize()} {shown}"
            for path in paths:
                self._note(notes, does, path, given, others)
            for name, value in others.items():
                is_for_reading = does in ("read", "list") and _plain(name) in _FOR_READING
                if not isinstance(value, int | float) and not is_for_reading:
                    raise _Unclear(name, "what this argument does is not known")
        except _Unclear as unclear:
            notes.unknown(*unclear.args)
            for path in list(notes.paths):
                notes.touches(path)
        except (OSError, ValueError, RuntimeError) as error:
            notes.unknown(title, f"it cannot be looked at ({getattr(error, 'strerror', None) or 'not a valid path'})")
        return notes.findings(title)

    def _too_many(
        self, notes: Notes, names: Sequence[Any], given: Mapping[str, Any], others: Mapping[str, Any]
    ) -> NoReturn:
        paths = sorted({os.path.normpath(self._folder / str(name)[:_LONGEST_PATH]) for name in names})
        if (does := self._what_it_does(given, others)) not in ("read", "list") and len(paths) > MOST_FILES:
            notes.change_many(does, paths)
        else:
            notes.paths += map(Path, filter(self._workspace.is_protected, paths))
        raise _Unclear(self.of or "paths", f"it lists more than {MOST_FILES:,} files")

    def _sort(self, args: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arguments by their role, and those with none."""
        others = {name: value for name, value in args.items() if value is not None and name not in self._ignore}
        given = {role: others.pop(name) for role, name in self._named.items() if name in others}
        for role, usual in _USUAL.items():
            names = [name for name in others if _plain(name) in usual.split()]
            if len(names) == 1 and not self._named.get(role):
                given[role] = others.pop(names[0])
        return given, {name: value for name, value in others.items() if value and _plain(name) not in _REMARKS}

    def _what_it_does(self, given: Mapping[str, Any], others: Mapping[str, Any]) -> str:
        by_role = {"content": "write", "old": "edit", "new": "edit", "edits": "edit", "to": "move"}
        implied = {does for role, does in by_role.items() if role in given}
        does = self._does
        if "does" in given:
            does = _VERBS.get(str(given["does"]).lower())
            if does is None or {self._does or does, does} not in ({does}, {"write", "append"}):
                raise _Unclear(str(given["does"]), "what this does to a file is not known")
        if does is None and len(implied) != 1:
            raise _Unclear("does", "the arguments do not say what the tool does to the file")
        does = does or next(iter(implied))
        if implied - {{"append": "write", "copy": "move"}.get(does, does)}:
            raise _Unclear("does", f"the arguments do not fit a call that is to {does} a file")
        return "append" if does == "write" and others.get("append") is True else does

    def _path(self, notes: Notes, name: object, argument: str) -> Path:
        """Tools differ in how they read some names, so such a name is not understood."""
        if not isinstance(name, str | os.PathLike) or not (text := str(name)):
            raise _Unclear(argument, "it names no file")
        if len(text) > _LONGEST_PATH:
            raise _Unclear(argument, f"it is longer than {_LONGEST_PATH:,} characters")
        path = self._folder / Path(text).expanduser() if text.startswith("~/") else self._folder / text
        notes.named(real := resolved(path))
        is_pattern = bool({"*", "?", "\\"} & set(text)) or "${" in text or text[0] in "~$"
        is_odd = is_pattern or "://" in text or text != text.strip()
        if is_odd or real != resolved(Path(os.path.normpath(path))):
            notes.unknown(text, "tools differ in which file this names")
        return path

    def _note(self, notes: Notes, does: str, path: Path, given: Mapping[str, Any], flags: Mapping[str, Any]) -> None:
        real, content = resolved(path), given.get("content")
        if does in ("move", "copy", "delete") and path.is_symlink():
            real = resolved(path, follow=False)
            notes.unknown(self._workspace.said(real), "it is a link, and tools differ in whether they follow it")
        if does in ("read", "move", "copy"):
            notes.read(path, recursive=True)
        if does in ("move", "copy"):
            there = resolved(self._path(notes, given.get("to"), self._named["to"] or "to"))
            # Tools differ in whether a folder goes into the one that is there, or takes its place.
            places = [there / real.name, *([there] if real.is_dir() else [])] if there.is_dir() else [there]
            for place in places:
                notes.change(FileChange("place", place, source=real))
        if does in ("move", "delete"):
            notes.change(FileChange("delete", real, recursive=True))
        elif does == "mkdir":
            notes.change(FileChange("folder", real))
        elif does == "edit":
            notes.change(_edit(real, [self._sort(each)[0] for each in _edits(given)] or [dict(given)], flags))
        elif does in ("write", "append"):
            # With a flag that is not known, such as a line number, the text may not be the whole result.
            is_known = isinstance(content, str) and flags.keys() <= {"append"}
            notes.change(
                FileChange("write" if does == "write" else "append", real, content=content if is_known else None)
            )


def _edits(given: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
    edits = given.get("edits", [])
    if not isinstance(edits, list | tuple) or not all(isinstance(each, Mapping) for each in edits):
        raise _Unclear("edits", "it is not a list of replacements")
    if any(_plain(name) in _USUAL["of"].split() for each in edits for name in each):
        raise _Unclear("edits", "they name files of their own")
    return edits


def _edit(path: Path, edits: Sequence[Mapping[str, Any]], flags: Mapping[str, Any]) -> FileChange:
    """The whole result is worked out only where every tool would come to the same."""
    pairs = [(str(edit.get("old", "")), str(edit.get("new", ""))) for edit in edits]
    everywhere = any(_plain(name) == "replaceall" for name in flags)
    text = file_contents.text(file_contents.read(path)) if len(flags) == everywhere and len(pairs) <= 100 else None
    for old, new in pairs:
        count = text.count(old) if text and old else 0
        is_clear = (count == 1 or (count and everywhere)) and count * len(new) <= file_contents.READ_BYTES
        text = text.replace(old, new) if text and is_clear else None
    olds, news = zip(*pairs, strict=True)
    return FileChange("write", path, content=text, replaces=("\n".join(olds), "\n".join(news)))
