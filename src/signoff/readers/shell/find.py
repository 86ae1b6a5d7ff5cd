"""`find`: its tests are harmless, and each action is read as a program of its own."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from signoff.readers.shell import options
from signoff.readers.shell.call import Call, NotKnown
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import Output, Unknown, Value, source
from signoff.readers.shell.wrappers import with_each
from signoff.readers.workspace import MOST_ENTRIES, resolved

_LISTING_SECONDS = 2
_PRINTS = ("-print", "-print0")


def _find(call: Call, program: Program) -> Output | None:
    words = list(call.args)
    start = [words.pop(0) for _ in range(len(words)) if words[0] in ("-H", "-L", "-P", "-E", "-O3")]
    while words and not re.match(r"-.|[(!]$", source(words[0])):
        if isinstance(words[0], Unknown) and options.may_be_option(words[0]):
            raise NotKnown(f"{words[0].source} is not known, and could be any option")
        call.looks_at(words[0])
        start.append(words.pop(0))
    tests, actions = _expression(call, program, words)
    # A program's exit status, or a later `-o`, can send files to an action that the tests alone would not.
    acts_at = next((at for at, word in enumerate(tests) if word is None), len(tests))
    is_plain = not {"-o", "-or", ",", "!", "-not"} & set(tests[max(acts_at - 1, 0) :]) or len(actions) < 2
    listing = ["-print0" if word is None else word for word in tests] if is_plain else []
    names = cache(
        partial(
            _list,
            call,
            [*start, *listing, *([] if "-print0" in listing else ["-print0"])]
            if actions
            else [*start, "(", *(tests or ["-true"]), ")", "-print0"],
        )
    )
    for action, *inner in actions:
        if action == "-delete":
            call.changes("delete", Unknown("what it finds", among=names), follow=False)
        elif action in ("-exec", "-ok", "-execdir", "-okdir"):
            is_here = action in ("-exec", "-ok")
            filled = with_each(inner[:-1], "{}", names if is_here else None, dashed=False)
            if inner[-1] == "+" and isinstance(filled[-1], Unknown):
                filled[-1] = replace(filled[-1], single=False)
            call.runs(filled, stdin=Output(), state=call.state if is_here else replace(call.state, folder=None))
    return Output(names=names) if all(action[0] in _PRINTS for action in actions) else None


def _expression(call: Call, program: Program, words: list[Value]) -> tuple[list[Value | None], list[list[Value]]]:
    """The tests, with None in place of each action, and the actions."""
    tests: list[Value | None] = []
    actions: list[list[Value]] = []
    while words:
        word = words.pop(0)
        if word in ("-exec", "-ok", "-execdir", "-okdir"):
            ends = (at for at, each in enumerate(words) if each == ";" or (each == "+" and words[at - 1] == "{}"))
            if (end := next(ends, None)) is None or any(isinstance(each, Unknown) for each in words[:end]):
                raise NotKnown(f"where {word} ends is not known")
            action, words = [word, *words[: end + 1]], words[end + 1 :]
        elif word in ("-delete", "-ls", *_PRINTS):
            action = [word]
        elif word in program.flags:
            tests.append(word)
            continue
        elif word in program.valued or word == "-printf" or re.fullmatch(r"-newer[aBcm][aBcmt]", source(word)):
            if not words or (
                isinstance(value := words.pop(0), Unknown) and not value.single and options.may_be_option(value)
            ):
                raise NotKnown(f"the value of {source(word)} is not known")
            if word in program.writes:
                call.changes("write", value)
            elif word != "-printf":
                tests += [word, value]
                continue
            action = [word]
        elif isinstance(word, str) and not word.startswith("-"):
            tests.append(word)  # find stops with an error before it does anything.
            continue
        else:
            raise NotKnown(f"the option {source(word)} is not known")
        tests.append(None)
        actions.append(action)
    return tests, actions


def _list(call: Call, words: list[Value | None]) -> list[str] | None:
    """Ask `find` itself, with its tests and none of its actions."""
    known, folder = [word for word in words if isinstance(word, str)], call.state.folder
    if (
        len(known) < len(words)
        or folder is None
        or any(re.search(r"""[\s"'\\]|^-""", each.path.name) for each in call.notes.changes)
    ):
        return None
    starts = known[: next(at for at, word in enumerate(known) if re.match(r"-[a-z]|[(!]$", word))]
    if any(resolved(call.path(start)) in (Path("/"), Path("/proc"), Path("/sys")) for start in starts):
        return None
    try:
        ran = subprocess.run(
            ["find", *known],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_LISTING_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    names = os.fsdecode(ran.stdout).split("\0")[:-1]
    return names if len(names) <= MOST_ENTRIES else None


CODE = {"find": _find}
