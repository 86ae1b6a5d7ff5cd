"""Programs that copy, move and change files in ways that an entry's keys cannot say."""

import os
import re
import sys
from pathlib import Path

from signoff.readers import budget
from signoff.readers.notes import FileChange
from signoff.readers.shell import options, own_gate
from signoff.readers.shell.call import Call
from signoff.readers.shell.disk import is_dir, is_within
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import NotKnown, Output, Unknown, Unordered, source
from signoff.readers.workspace import below, is_system, resolved


def cat(call: Call, program: Program) -> Output | None:
    for value in options.parse(program, call.args).operands:
        call.reads(value)
    return None if call.args else call.stdin


def tee(call: Call, program: Program) -> Output | None:
    parsed = options.parse(program, call.args)
    for value in parsed.operands:
        call.changes("append" if parsed.has("-a", "--append") else "write", value, content=call.stdin.text)
    prints_twice = any(is_system(call.real_path(source(value))) for value in parsed.operands)
    return None if prints_twice else call.stdin


def rm(call: Call, program: Program) -> None:
    """An option or a file that is not known does not hide what else it deletes."""
    try:
        parsed = options.parse(program, call.args)
        files, recursive = parsed.operands, parsed.has(*program.recursive)
    except NotKnown as why:
        own_gate.check_arguments(call)
        call.notes.unknown(call.source, str(why))
        files = [word for word in call.args if isinstance(word, Unknown) or not word.startswith("-")]
        recursive = any(re.match(r"-\w*[rR]|--r", source(word)) for word in call.args)
    if sys.platform != "linux" and not call.notes.unknowns:
        # To the rm of BSD and macOS, an option after a file is one more file.
        files = list(dict.fromkeys([*files, *options.parse(program, call.args, stop=True).operands]))
    for value in files:
        try:
            call.changes("delete", value, follow=False, recursive=recursive)
        except NotKnown as why:
            call.notes.unknown(f"rm {source(value)}", str(why))
            own_gate.check_paths(call.notes, call.state.folder, [source(value)], inside=True)


def copy_or_move(call: Call, program: Program) -> None:
    parsed = options.parse(program, call.args)
    if len(operands := [*parsed.operands, *parsed.values("-t", "--target-directory")]) < 2:
        if all(isinstance(value, str) for value in operands):
            return  # It stops with an error.
        raise NotKnown("its source and its destination are not known")
    *sources, destination = operands
    if isinstance(destination, Unknown | Unordered):
        raise NotKnown(f"where {source(destination)} is, is not known")
    moves, recursive = call.name == "mv", parsed.has(*program.recursive)
    there = _Destination(call, destination)
    for value in dict.fromkeys(sources):
        if call.changes_too_many("move" if moves else "copy", value):
            call.notes.touches(call.real_path(destination))
            raise NotKnown("what it replaces is not known")
        call.reads("./-" if value == "-" else value, recursive=moves or recursive)
        for name in call.names(value):
            # Without an option for folders, `cp` copies what a link leads to.
            origin = resolved(call.path(name), follow=name.endswith(("/", "/.")) or not (moves or recursive))
            for place in there.places(name, origin):
                call.notes.change(FileChange("place", resolved(place, follow=False), source=origin))
        if moves:
            call.changes("delete", value, follow=False, recursive=True)
        elif isinstance(value, Unknown):
            raise NotKnown("the files that it copies are chosen as it runs")


class _Destination:
    """A source is put inside a destination that is a folder, and takes the place of any other."""

    def __init__(self, call: Call, name: str) -> None:
        self._call, self._path, self._has_slash = call, call.path(name), name.endswith(("/", "/."))
        self._is_folder, real = is_dir(self._path), resolved(self._path)

        def may_alter(change: FileChange) -> bool:
            if change.kind in ("place", "delete") and is_within(real, change.path):
                return change.kind == "delete" or self._may_be_folder(change.source)
            return change.kind == "folder" and not self._is_folder and is_within(change.path, real)

        self._is_settled = call.disk.assume(name, may_alter)
        self._is_made = FileChange("folder", real) in call.notes.changes and not os.path.lexists(real)

    def _may_be_folder(self, origin: Path | None) -> bool:
        changes = self._call.notes.changes
        budget.spend(len(changes))
        may_be_new = any(
            each.kind in ("folder", "place") and origin and _overlap(each.path, origin) for each in changes
        )
        return origin is None or may_be_new or is_dir(origin)

    def places(self, name: str, origin: Path) -> list[Path]:
        last = name.rstrip("/").rpartition("/")[2]
        if last == "..":
            raise NotKnown(f"where it puts {name} is not known")
        # The `cp` of macOS copies the content of a folder that is named with a final slash.
        gives_content = name.endswith("/") and self._call.name == "cp" and sys.platform != "linux"
        inside = [self._path / last, *([self._path] if gives_content else [])]
        if self._is_settled and self._is_folder:
            return inside
        if (self._has_slash or self._is_made) and not self._may_be_folder(origin):
            return inside
        return [self._path] if self._is_settled else [*inside, self._path]


def _overlap(first: Path, second: Path) -> bool:
    return is_within(first, second) or is_within(second, first)


def chmod(call: Call, program: Program) -> None:
    words = list(call.args)
    if words[(at := int(words[:1] == ["-R"])) : at + 1] in (["-r"], ["-w"], ["-x"]):  # A mode, and no option.
        words[at] = f"a{words[at]}"
    parsed = options.parse(program, words)
    mode, *files = parsed.operands or [""]
    recursive = parsed.has(*program.recursive)
    for value in files:
        call.changes("attributes", value, recursive=recursive)
    if not re.fullmatch(r"0?[0-7]{3}|(?:[ugoa]*+[-+=][rwxX]*+,?)++", source(mode)):
        raise NotKnown(f"the mode {source(mode)} may let others run it with its owner's rights")
    for path in (call.path(name) for value in files for name in call.names(value)):
        if not all(map(_can_be_seen, [path, *(Path(entry.path) for entry in (below(path) if recursive else ()))])):
            raise NotKnown("it may open up files that cannot be looked at now")


def _can_be_seen(path: Path) -> bool:
    return not os.access(path, os.F_OK) or os.access(path, os.R_OK | (os.X_OK if is_dir(path) else 0))
