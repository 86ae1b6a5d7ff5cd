"""Programs that copy, move and change files in ways that an entry's keys cannot say."""

from __future__ import annotations

import re
from pathlib import Path

from signoff.readers.notes import FileChange
from signoff.readers.shell import options
from signoff.readers.shell.call import Call, NotKnown
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import Output, Unknown, source
from signoff.readers.workspace import resolved


def _cat(call: Call, program: Program) -> Output | None:
    for value in options.parse(program, call.args).operands:
        call.reads(value)
    return None if call.args else call.stdin


def _tee(call: Call, program: Program) -> Output:
    parsed = options.parse(program, call.args)
    for value in parsed.operands:
        call.changes("append" if parsed.has("-a", "--append") else "write", value, content=call.stdin.text)
    return call.stdin


def _copy_or_move(call: Call, program: Program) -> None:
    parsed = options.parse(program, call.args)
    if len(operands := [*parsed.operands, *parsed.values("-t", "--target-directory")]) < 2:
        raise NotKnown("it needs a source and a destination")
    *sources, destination = operands
    if isinstance(destination, Unknown):
        raise NotKnown(f"where {destination.source} is, is not known")
    moves, there = call.name == "mv", call.path(destination)
    for value in sources:
        call.reads(value, recursive=moves or parsed.has(*program.recursive))
        for name in call.names(value):
            origin = resolved(call.path(name), follow=name.endswith(("/", "/.")))
            last = "" if name.rstrip("/").endswith("/.") or name in (".", "./") else Path(name).name
            if last == "..":
                raise NotKnown(f"where it puts {name} is not known")
            # An earlier part of the line may have made or removed the folder.
            is_changed = any(
                each.path == resolved(there) or resolved(there) in each.path.parents
                for each in call.notes.changes
                if each.kind in ("folder", "delete", "place")
            )
            places = [there / last] if there.is_dir() or destination.endswith("/") or is_changed else []
            places += [there] if not there.is_dir() or (is_changed and origin.is_dir()) else []
            for place in places:
                call.notes.change(FileChange("place", resolved(place, follow=False), source=origin))
        if moves:
            call.changes("delete", value, follow=False, recursive=True)
        elif isinstance(value, Unknown):
            raise NotKnown("the files that it copies are chosen as it runs")


def _chmod(call: Call, program: Program) -> None:
    parsed = options.parse(program, call.args)
    mode, *files = parsed.operands or [""]
    for value in files:
        call.changes("attributes", value, recursive=parsed.has(*program.recursive))
    if not re.fullmatch(r"0?[0-7]{3}|([ugoa]*[-+=][rwxX]*,?)+", source(mode)):
        raise NotKnown(f"the mode {source(mode)} may let others run it with its owner's rights")


CODE = {"cat": _cat, "tee": _tee, "copy_or_move": _copy_or_move, "chmod": _chmod}
