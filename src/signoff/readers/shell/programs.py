"""Read one run of a program by its entry in the table."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from signoff.readers.notes import Act
from signoff.readers.shell import files, find, options, text_tools, wrappers
from signoff.readers.shell.call import Call, NotKnown
from signoff.readers.shell.options import Parsed
from signoff.readers.shell.table import Program, Table
from signoff.readers.shell.values import Output, Unknown, Value, source

#: The functions that entries name with `code`.
CODE: dict[str, Callable[[Call, Program], Output | None]] = {
    **files.CODE,
    **find.CODE,
    **text_tools.CODE,
    **wrappers.CODE,
}
_SYSTEM_FOLDER = re.compile(r"(/usr(/local)?|/opt/homebrew)?/s?bin/(?=[^/]+$)")


def read(table: Table, call: Call) -> Output:
    """Whatever is not understood is noted as unknown."""
    if found := _SYSTEM_FOLDER.match(call.name):
        call = replace(call, name=call.name[found.end() :])
    try:
        try:
            call, program = _entry(table, call)
        except NotKnown:
            call.notes.programs.append(call.name)
            raise
        call.notes.programs.append(call.name)
        return (CODE[program.code] if program.code else _by_entry)(call, program) or Output()
    except NotKnown as why:
        call.notes.unknown(call.source, str(why))
        return Output()


def _entry(table: Table, call: Call) -> tuple[Call, Program]:
    """A subcommand has an entry of its own. The options before it are those of the program's entry."""
    if " " in call.name or (program := table.get(call.name)) is None:
        raise NotKnown("what this program does is not known")
    while any(name.startswith(f"{call.name} ") for name in table):
        before = options.parse(program, call.args, stop=True)
        word, *rest = before.operands or [""]
        if (inner := table.get(f"{call.name} {word}")) is None:
            if before.operands and program.operands == ("none",) and not program.code:
                raise NotKnown(f"what `{call.name} {source(word)}` does is not known")
            break
        _files_in_options(call, program, before)
        call, program = replace(call, name=f"{call.name} {word}", args=rest), inner
    return call, program


def _files_in_options(call: Call, program: Program, parsed: Parsed) -> None:
    for value in parsed.values(*program.reads):
        call.reads(value)
    for value in parsed.values(*program.writes):
        call.changes("write", value)


def _by_entry(call: Call, program: Program) -> Output:
    parsed = options.parse(program, call.args)
    _files_in_options(call, program, parsed)
    recursive = "always" in program.recursive or parsed.has(*program.recursive)
    for at, value in enumerate(parsed.operands):
        if isinstance(value, Unknown) and not value.single and at < len(program.operands) - 1:
            raise NotKnown(f"{value.source} could be any number of words")
        _operand(call, program, program.operands[min(at, len(program.operands) - 1)], value, recursive)
    if program.effects:
        says = (program.says or f"Run {call.name}").replace("{operands}", " ".join(map(source, parsed.operands)))
        call.notes.acts.append(Act(program.effects, says.strip(), danger=program.danger))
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
