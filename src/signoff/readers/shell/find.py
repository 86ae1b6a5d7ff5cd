"""`find`: its tests are harmless, and each action is read as a program of its own."""

import os
import re
import subprocess
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from signoff.readers import budget
from signoff.readers.notes import FileChange
from signoff.readers.shell import options, unlisted
from signoff.readers.shell.call import Call
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import Listing, NotKnown, Output, Unknown, Value, source
from signoff.readers.shell.wrappers import with_each
from signoff.readers.workspace import MOST_ENTRIES, is_system, resolved

_LISTING_SECONDS = 2
#: What one run of `find` costs, so that a call starts only a few.
_LISTING_STEPS = budget.MOST_STEPS // 12
_MOST_BYTES = 200 * MOST_ENTRIES
_FOUND = Unknown("each match")
_PRINTS = ("-print", "-print0")
_STARTS_PROGRAM = ("-exec", "-ok", "-execdir", "-okdir")
_BY_CLOCK = re.compile(r"-[acmB](time|min)|-used|-anewer|-newer(a.|.t)")
#: A new file with an ordinary name changes the result of these only by being listed too.
_BY_NAME = re.compile(r"[(!)]|-(not|a|and|o|or|i?name|i?path|i?wholename|i?regex|type|m(ax|in)depth|prune|print0)")
_ODD_NAME = re.compile(r"""[\s"'\\*?\[]|^-""")


@dataclass
class _Search:
    options: list[Value] = field(default_factory=list)
    starts: list[Value] = field(default_factory=list)
    #: Each test with its value. `-print0` stands in the place of each action.
    tests: list[list[Value]] = field(default_factory=list)
    actions: list[list[Value]] = field(default_factory=list)

    def has(self, *names: str) -> bool:
        return any(test[0] in names for test in self.tests)

    def words(self) -> list[Value]:
        tests = [word for test in self.tests for word in test]
        expression = tests if self.has("-print0") else ["(", *(tests or ["-true"]), ")", "-print0"]
        return [*self.options, *self.starts, *expression]

    def everything(self) -> "_Search":
        return replace(self, tests=[test for test in self.tests if test == ["-follow"]])

    def at_any_time(self) -> "_Search":
        """Finds at least what this search could find, whenever it runs."""
        if self.has("!", "-not", "-o", "-or", "-prune", "-quit"):
            return self.everything()
        return replace(self, tests=[["-true"] if _BY_CLOCK.fullmatch(source(test[0])) else test for test in self.tests])


def find(call: Call, program: Program) -> Output | None:
    try:
        search = _parse(call, program)
    except NotKnown:
        if "-delete" in call.args or "rm" in call.args:
            unlisted.note(call.notes, _FOUND, recursive=True, repeats=True)
        raise
    # Whether the search stops or skips a folder may depend on a program's exit status.
    is_steered = search.has("-quit", "-prune") and _stops_after_action(search)
    now = cache(partial(_list, call, search.everything() if is_steered else search))
    names = cache(partial(_whenever, call, search, now))
    is_sure = not is_steered and _is_sure(call, search)
    for action, *inner in search.actions:
        if action == "-delete":
            call.changes("delete", replace(_FOUND, among=now), follow=False)
        elif action in _STARTS_PROGRAM:
            _starts(
                call, inner, now if inner[0] == "rm" else names, is_here=action in ("-exec", "-ok"), is_sure=is_sure
            )
    actions = [action[0] for action in search.actions] or ["-print"]
    if not all(action in _PRINTS for action in actions):
        return None
    separator = "\0" if actions == ["-print0"] else "\n"
    return Output(names=names, separator=separator if is_sure and len(actions) == 1 else None)


def _is_sure(call: Call, search: _Search) -> bool:
    """Whether it stays in the workspace, and compares no file with the clock or with another file."""
    workspace, starts = call.workspace, [each for each in search.starts or ["."] if isinstance(each, str)]
    if call.state.folder is None or len(starts) < len(search.starts) or search.options or search.has("-follow"):
        return False
    compares = any(_BY_CLOCK.match(name := source(test[0])) or "newer" in name for test in search.tests)
    return not compares and all(workspace.holds(call.real_path(start) / "any") for start in starts)


def _stops_after_action(search: _Search) -> bool:
    later = search.tests[search.tests.index(["-print0"]) :] if search.has("-print0") else []
    starts_program = any(action[0] in _STARTS_PROGRAM for action in search.actions)
    return starts_program and (["-quit"] in later or ["-prune"] in later)


def _starts(call: Call, words: list[Value], names: Listing, *, is_here: bool, is_sure: bool) -> None:
    filled = with_each(words[:-1], "{}", names if is_here else None, dashed=False, is_sure=is_sure)
    if words[-1] == "+" and isinstance(filled[-1], Unknown):
        filled[-1] = replace(filled[-1], single=False)
    call.runs_many_times(filled, state=call.state if is_here else replace(call.state, folder=None))


def _parse(call: Call, program: Program) -> _Search:
    search, words = _Search(), list(reversed(call.args))
    while words and words[-1] in ("-H", "-L", "-P", "-E", "-O3"):
        search.options.append(words.pop())
    while words and not re.match(r"-.|[(!]$", source(start := words[-1])):
        if isinstance(start, Unknown) and options.may_be_option(start):
            raise NotKnown(f"{start.source} is not known, and could be any option")
        call.looks_at(start)
        search.starts.append(words.pop())
    while words:
        word = words.pop()
        if action := _action(call, program, word, words):
            search.tests.append(["-print0"])
            search.actions.append(action)
        elif word in program.valued or re.fullmatch(r"-newer[aBcm][aBcmt]", source(word)):
            search.tests.append([word, _value(word, words)])
        elif word in program.flags or (isinstance(word, str) and not word.startswith("-")):
            search.tests.append([word])  # At a stray word, find stops with an error before it does anything.
        else:
            raise NotKnown(f"the option {source(word)} is not known")
    return search


def _action(call: Call, program: Program, word: Value, words: list[Value]) -> list[Value] | None:
    if word in program.writes:
        call.changes("write", _value(word, words))
    elif word == "-printf":
        _value(word, words)
    elif word in _STARTS_PROGRAM:
        action: list[Value] = [word]
        while action[-1] != ";" and not (action[-2:] == ["{}", "+"] and word in ("-exec", "-execdir")):
            if not words or isinstance(words[-1], Unknown):
                raise NotKnown(f"where {word} ends is not known")
            action.append(words.pop())
        return action
    elif word not in ("-delete", "-ls", *_PRINTS):
        return None
    return [word]


def _value(test: Value, words: list[Value]) -> Value:
    """If it came to no word at all, the next word would take its place, and a later value could become an action."""
    value = words.pop() if words else None
    if isinstance(value, Unknown) and not value.single:
        has_dashed_value = any(
            re.match(r"-(delete|exec|ok|f)", source(word)) or isinstance(word, Unknown) for word in words
        )
        value = None if has_dashed_value or options.may_be_option(value) else value
    if value is None:
        raise NotKnown(f"the value of {source(test)} is not known")
    return value


def _whenever(call: Call, search: _Search, now: Listing) -> Sequence[str] | None:
    """A test of a file's age lets other files through a moment later. None of those may be a risk."""
    names = now()
    if names is None or not any(_BY_CLOCK.fullmatch(source(test[0])) for test in search.tests):
        return names
    if (possible := _list(call, search.at_any_time())) is None:
        return None
    workspace = call.workspace

    def is_risk(name: str) -> bool:
        paths = (path := call.path(name), resolved(path))
        return bool(_ODD_NAME.search(name)) or any(
            workspace.is_credential(p) or workspace.is_protected(p) for p in paths
        )

    return None if any(map(is_risk, set(possible) - set(names))) else names


def _list(call: Call, search: _Search) -> list[str] | None:
    """Ask `find` itself, with its tests and none of its actions."""
    words, folder = search.words(), call.state.folder
    known = [word for word in words if isinstance(word, str)]
    if len(known) < len(words) or folder is None:
        return None
    starts = [call.real_path(source(start)) for start in search.starts or ["."]]
    if any(start in (Path("/"), Path("/sys")) or is_system(start) for start in starts):
        return None
    is_by_name = all(_BY_NAME.fullmatch(source(test[0])) for test in search.tests)

    def alters(change: FileChange) -> bool:
        is_plain_file = change.kind in ("write", "append") and not _ODD_NAME.search(change.path.name)
        return not (is_by_name and is_plain_file)

    if not call.disk.assume(call.source, alters):  # The files as they are now still tell the card how much it is.
        call.notes.unknown(call.source, "the line first changes what it finds")
    budget.spend(_LISTING_STEPS)
    return _run(["find", *known], folder)


def _run(command: list[str], folder: Path) -> list[str] | None:
    # A relative folder in PATH could hold the agent's own `find`.
    search_path = os.pathsep.join(each for each in os.get_exec_path() if each.startswith("/"))
    quiet = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "PATH": search_path},
            stdin=quiet,
            stdout=subprocess.PIPE,
            stderr=quiet,
        )
    except OSError:
        return None
    timer = threading.Timer(_LISTING_SECONDS, process.kill)
    with process:
        timer.start()
        printed = process.stdout.read(_MOST_BYTES) if process.stdout else b""
    timer.cancel()
    names = os.fsdecode(printed).split("\0")[:-1]
    is_complete = process.returncode >= 0 and len(printed) < _MOST_BYTES and len(names) <= MOST_ENTRIES
    return names if is_complete else None
