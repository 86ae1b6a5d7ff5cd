"""Read one run of a program by its entry in the table."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pkgutil import resolve_name

from signoff.readers.shell import options, own_gate, runs, scripts, suspects
from signoff.readers.shell.call import Call
from signoff.readers.shell.options import Parsed
from signoff.readers.shell.pip import check_imports
from signoff.readers.shell.table import Program, Table
from signoff.readers.shell.values import NotKnown, Output, TooSlow, Unknown, Unordered, Value, is_many, source

_SYSTEM_FOLDER = re.compile(r"(/usr(/local)?|/opt/homebrew)?/s?bin/(?=[^/]+$)")
_VERSIONED = re.compile(r"(python|pip)3\.\d+|(mkfs)\.\w+")
_UNCHECKED = "git did not answer in time, so what this loses or puts into git is not known, and not bound."


def read(table: Table, call: Call) -> Output:
    """Whatever is not understood is noted as unknown."""
    if found := _SYSTEM_FOLDER.match(call.name):
        call = replace(call, name=call.name[found.end() :])
    program = None
    try:
        call, program = _entry(table, call)
        call.notes.programs.append(call.name)
        if program is None:
            suspects.behind(call)
            _unknown(table, call)
            return Output()
        words = (_in_shape(word) for word in call.args)
        if program.shape and not re.fullmatch(program.shape, " ".join(words)):
            raise NotKnown(runs.NOT_KNOWN)
        if program.effects:
            own_gate.check_arguments(call, inside=False)
        return _function(program)(call, program) or Output()
    except NotKnown as why:
        own_gate.check_unclear(call)
        suspects.behind(call)
        if program and program.effects:
            bound = runs.contents(call, (call.path(name) for name in program.binds if call.state.folder))
            danger = runs.entry_danger(call, program) or (_UNCHECKED if isinstance(why, TooSlow) else None)
            # A grant for a program whose options are listed does not cover any other option.
            grant = None if program.shape else ""
            runs.note(call, program, runs.as_typed(call), why=str(why), grant=grant, danger=danger, bound=bound)
        elif program and program.shape:
            _unknown(table, call, runs.entry_danger(call, program))
        elif program and program.code in ("text_tools.awk", "text_tools.sed") and {"-f", "--file"} & set(call.args):
            scripts.unclear(call, why)
        else:
            call.notes.unknown(call.source, str(why))
        return Output()


def _function(program: Program) -> Callable[[Call, Program], Output | None]:
    return resolve_name(f"{__package__}.{program.code.replace('.', ':')}") if program.code else _by_entry


def pip(call: Call, program: Program) -> Output:
    check_imports(call)
    return _by_entry(call, program)


def _in_shape(word: Value) -> str:
    """A blank would make it look like two words. A number that the shell makes, such as `$$`, stands for any."""
    return "1" if isinstance(word, Unknown) and word.is_number else options.known(word).replace(" ", "_")


def _unknown(table: Table, call: Call, danger: str | None = None) -> None:
    own_gate.check_unclear(call)
    for word in call.args[: runs.MOST_WORDS] if call.state.folder else ():
        if isinstance(word, str) and os.path.isfile(call.path(word)):  # noqa: PTH113
            call.notes.read(call.path(word))
    if "/" in call.name:
        scripts.by_path(call, _named(table, call.name.rpartition("/")[2]))
    else:
        runs.note(call, None, runs.as_typed(call), why=runs.NOT_KNOWN, danger=danger, bound=scripts.named_scripts(call))


def _named(table: Table, name: str) -> Program | None:
    versioned = _VERSIONED.fullmatch(name)
    return None if " " in name else table.get(name) or (table.get(versioned[1] or versioned[2]) if versioned else None)


def _entry(table: Table, call: Call) -> tuple[Call, Program | None]:
    """A subcommand has an entry of its own. The options before it are those of the program's entry."""
    program = _named(table, call.name)
    key = "pip" if call.name.startswith("pip3.") else call.name
    while program and any(name.startswith(f"{key} ") for name in table):
        try:
            before = options.parse(program, call.args, stop=True)
            at = len(call.args) - len(before.operands)
            if before.operands and f"{key} {before.operands[0]}" in table and not program.global_options:
                call = _with_options(call, program, before)
        except NotKnown as why:
            # The call asks in any case. Its subcommand is still looked for, so that the card can warn of it.
            at = next((at for at, word in enumerate(call.args) if f"{key} {word}" in table), len(call.args))
            if at < len(call.args):
                call.notes.unknown(call.source, str(why))
                call = call.within(None)
        word = call.args[at] if at < len(call.args) else None
        # After an option, the word may be an operand of a default subcommand, as in `git stash -- list`.
        is_operand = "--" in call.args[:at] or (at > 0 and " " in key and not program.global_options)
        if is_operand or (inner := table.get(f"{key} {word}")) is None:
            if isinstance(word, str) and program.operands == ("none",) and program.code in (None, "programs.pip"):
                return replace(call, name=f"{call.name} {word}", args=call.args[at + 1 :]), None
            break
        args = [*(call.args[:at] if program.global_options else ()), *call.args[at + 1 :]]
        call, key = replace(call, name=f"{call.name} {word}", args=args), f"{key} {word}"
        program = inner.below(program) if program.global_options else inner
    return call, program


def _with_options(call: Call, program: Program, parsed: Parsed) -> Call:
    """Note the files that its options name. Returns the call, in the folder that they choose."""
    for value in parsed.values(*program.folder):
        call = call.within(call.real_path(options.known(value)))
    for value in parsed.values(*program.reads):
        call.reads(value)
    for value in parsed.values(*program.writes):
        call.changes("write", value)
    return call


def _by_entry(call: Call, program: Program) -> Output:
    parsed = options.parse(program, call.args)
    call = _with_options(call, program, parsed)
    recursive = "always" in program.recursive or parsed.has(*program.recursive)
    for at, value in enumerate(parsed.operands):
        if is_many(value) and at < len(program.operands) - 1:
            raise NotKnown(f"{source(value)} could be any number of words")
        if isinstance(value, Unordered) and at < len(program.operands) - 1:
            raise NotKnown("the order of a glob's matches is not known")
        _operand(call, program, program.operands[min(at, len(program.operands) - 1)], value, recursive)
    if sys.platform != "linux" and not program.effects and not program.anything and " " not in call.name:
        # To the programs of BSD and macOS, an option after an operand is one more file.
        late = options.parse(program, call.args, stop=True).operands
        for value in late if len(late) > len(parsed.operands) else ():
            for role in {"read", "write", "delete"} & set(program.operands):
                _operand(call, program, role, value, recursive)
    if program.effects:
        bound = {}
        with suppress(NotKnown):
            names = [*program.binds, *map(options.known, parsed.values(*program.reads))]
            bound = runs.contents(call, (call.real_path(name) for name in names))
        says = runs.entry_says(call, program, parsed)
        runs.note(call, program, says, danger=runs.entry_danger(call, program), bound=bound)
    filters = program.filters is not None and all(name in program.filters for name, _ in parsed.options)
    return Output(names=call.stdin.names) if filters and not parsed.operands else Output()


def _operand(call: Call, program: Program, role: str, value: Value, recursive: bool) -> None:
    if role == "none" or (
        role == "text" and program.only and not (isinstance(value, str) and re.fullmatch(program.only, value))
    ):
        raise NotKnown(f"what it does with {source(value)} is not known")
    if role == "name":
        call.looks_at(value)
    elif role == "read":
        call.reads(value, recursive=recursive)
    elif role != "text":
        call.changes(role, value, follow=role != "delete", recursive=recursive)
