"""Go through a script as bash would run it, and note what each command does."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from signoff.readers.notes import FileChange, Notes
from signoff.readers.shell import options, programs, syntax
from signoff.readers.shell.call import Call, NotKnown
from signoff.readers.shell.syntax import Command, Pipeline, Redirect, Script, Unreadable
from signoff.readers.shell.table import Table
from signoff.readers.shell.values import NO_OUTPUT, Output, State, Unknown, Value, either
from signoff.readers.shell.words import Expander, split
from signoff.readers.shell.wrappers import HARMLESS_SETTINGS

MOST_COMMANDS = 2_000
_MOST_ROUNDS = 200
#: Variables that change how the shell itself behaves.
_SHELLS_OWN = re.compile(
    r"BASH\w*|COMP\w*|HIST\w*|PS\d|PROMPT\w*|IFS|ENV|\w*PATH|GLOB\w*|\w*IGNORE|SHELLOPTS|POSIXLY_CORRECT|HOME|(OLD)?PWD"
    r"|TMOUT|TMPDIR|S?RANDOM|SECONDS|OPT\w+|LINENO|MAIL\w*|(cd|f|man|module_)?path|\w+_proxy|_"
)


@dataclass(frozen=True)
class Ends:
    """The state after success and after failure. None where a command cannot end that way."""

    ok: State | None
    failed: State | None
    output: Output = NO_OUTPUT

    @property
    def any(self) -> State | None:
        return either(self.ok, self.failed)


def _always(state: State | None) -> Ends:
    return Ends(state, state)


class Walk:
    def __init__(self, table: Table, notes: Notes, changes: Sequence[FileChange]) -> None:
        """`changes` are all that the line makes, by an earlier walk. Loops and pipes give them no fixed order."""
        self._table, self._notes, self._commands = table, notes, 0
        self._moves_folders = any(each.kind in ("delete", "attributes", "place") for each in changes)
        self._words = Expander(
            notes, lambda script, state: self.script(script, state).output, [each.path for each in changes]
        )

    def text(self, text: str, state: State) -> Output:
        return self.script(syntax.parse(text), state).output

    def script(self, script: Script, state: State, stdin: Output = NO_OUTPUT) -> Ends:
        """A command that cannot be reached is read all the same."""
        ends = Ends(state, None)
        for pipeline in script:
            before = {";": ends.any, "&&": ends.ok, "||": ends.failed}[pipeline.after]
            state = before or state
            now = self._pipeline(pipeline, state, stdin)
            if before is None:
                now = Ends(None, None)
            elif pipeline.background:
                now = _always(either(state, now.any))
            ends = Ends(
                either(now.ok, ends.ok if pipeline.after == "||" else None),
                either(now.failed, ends.failed if pipeline.after == "&&" else None),
                now.output if len(script) == 1 else Output(),
            )
        return ends

    def _pipeline(self, pipeline: Pipeline, state: State, stdin: Output) -> Ends:
        ends = Ends(state, state, stdin)
        for command in pipeline.commands:
            ends = self._command(command, state, ends.output)
        if len(pipeline.commands) > 1:  # Some shells run the last command in a subshell, and some do not.
            return Ends(either(state, ends.any), either(state, ends.any), ends.output)
        return replace(ends, ok=ends.failed, failed=ends.ok) if pipeline.negated else ends

    def _command(self, command: Command, state: State, stdin: Output) -> Ends:
        self._commands += 1
        if self._commands > MOST_COMMANDS:
            raise Unreadable(command.source, f"the line runs more than {MOST_COMMANDS:,} commands")
        words = [value for word in command.words for value in self._words.many(word, state)]
        call = Call("", words, state, self._notes, partial(programs.read, self._table), self.text, stdin)
        for redirect in command.redirects:
            if "<" in redirect.operator:
                call = replace(call, stdin=self._input(redirect, call))
        ends = self._simple(command, call) if command.kind == "simple" else self._compound(command, call)
        for redirect in command.redirects:
            if ">" in redirect.operator:
                ends = replace(ends, output=self._output(redirect, call, ends.output))
        # A redirection that fails stops the command before it runs.
        return replace(ends, failed=either(ends.failed, state)) if command.redirects else ends

    def _input(self, redirect: Redirect, call: Call) -> Output:
        if "<<" in redirect.operator:
            text = self._words.one(redirect.word, call.state)
            is_known = isinstance(text, str) and redirect.operator in ("<<", "<<<")
            return Output(f"{text}\n" if redirect.operator == "<<<" else str(text)) if is_known else Output()
        try:
            for value in self._words.many(redirect.word, call.state) if "&" not in redirect.operator else ():
                call.reads(value)
            if "&" in redirect.operator and redirect.word.source != "0":
                raise NotKnown("what is open there is not known")
        except NotKnown as why:
            self._notes.unknown(f"{redirect.operator} {redirect.word.source}", str(why))
        return Output()

    def _output(self, redirect: Redirect, call: Call, output: Output) -> Output:
        operator = redirect.operator
        takes_stdout = operator.lstrip("1")[0] in ">&" and not operator.startswith("11")
        try:
            for value in self._words.many(redirect.word, call.state):
                if not operator.endswith("&"):
                    content = output.text if takes_stdout else None
                    call.changes("append" if ">>" in operator else "write", value, content=content)
                elif value not in ("1", "2"):
                    raise NotKnown("what is open there is not known")
        except NotKnown as why:
            self._notes.unknown(f"{operator} {redirect.word.source}", str(why))
        # An error message that joins a listing could be taken for a file's name.
        return Output() if takes_stdout or operator.endswith("&") else output

    def _simple(self, command: Command, call: Call) -> Ends:
        state, name = call.state, call.args[0] if call.args else None
        for variable, word in command.assignments:
            value = self._words.one(word, state)
            if name is None:
                state = self._assign(state, variable, value)
            elif not HARMLESS_SETTINGS.fullmatch(variable) and (variable, name, value) != ("IFS", "read", ""):
                self._notes.unknown(variable, "this variable may change what the program does")
        try:
            if name in ("cd", "read", "exit", "break", "continue"):
                self._notes.programs.append(str(name))
                return self._built_in(replace(call, name=str(name), args=call.args[1:]))
            return Ends(state, state, call.runs(call.args) if call.args else Output())
        except NotKnown as why:
            self._notes.unknown(command.source, str(why))
            return _always(State(None if name == "cd" else state.folder, state.variables))

    def _assign(self, state: State, name: str, value: Value) -> State:
        is_exported = name in os.environ or re.match(r"(GIT|LD|DYLD|PIP|NPM|LESS)_?[A-Z]*|PAGER", name)
        if _SHELLS_OWN.fullmatch(name) or is_exported or not re.fullmatch(r"[A-Za-z_]\w*", name):
            self._notes.unknown(name, "this variable may change what later commands do")
        return state.set(name, value)

    def _built_in(self, call: Call) -> Ends:
        state = call.state
        if call.name == "exit":
            return Ends(None, None)
        parsed = options.parse(self._table[call.name], call.args, stop=True)
        if call.name == "read":
            names = call.stdin.names and split(call.stdin.names) if len(parsed.operands) == 1 else None
            for name in parsed.operands or ["REPLY"]:
                state = self._assign(
                    state, str(name), Unknown(f"${name}", among=names if parsed.values("-d") in ([], [""]) else None)
                )
        elif call.name == "cd":
            where, *more = parsed.operands or [str(Path.home())]
            if more or where == "-" or isinstance(where, Unknown) or state.folder is None or os.environ.get("CDPATH"):
                return _always(State(None, state.variables))
            call.looks_at(where)
            folder = Path(os.path.normpath(call.path(where)))
            is_sure = os.access(call.path(where), os.X_OK) and folder.is_dir() and not self._moves_folders
            # Where the path with `..` taken off is no folder, bash follows the links in it instead.
            is_clear = folder.is_dir() or ".." not in Path(where).parts
            return Ends(State(folder if is_clear else None, state.variables), None if is_sure else state)
        return Ends(state, state)

    def _compound(self, command: Command, call: Call) -> Ends:
        state, stdin = call.state, call.stdin
        if command.kind in ("subshell", "group"):
            ends = self.script(command.bodies[0], state, stdin)
            return Ends(state, state, ends.output) if command.kind == "subshell" else ends
        if command.kind == "branches":
            for body in command.bodies:
                state = either(state, self.script(body, state, stdin).any) or state
            return Ends(state, state)
        state = _in_any_round(command, state)
        if command.kind == "while":
            condition, body = command.bodies
            self.script(body, self.script(condition, state, stdin).any or state, stdin)
        for value in _rounds(call.args) if command.kind == "for" else ():
            self.script(command.bodies[0], self._assign(state, command.variable, value), stdin)
        return Ends(state, state)


def _rounds(values: Sequence[Value]) -> Sequence[Value]:
    known = [value for value in values if isinstance(value, str)]
    if len(known) > _MOST_ROUNDS and len(known) == len(values):
        return [Unknown("(each value)", among=lambda: known)]
    return values[: _MOST_ROUNDS * 2] if 0 < len(values) <= _MOST_ROUNDS * 2 else [Unknown("(each value)")]


def _in_any_round(loop: Command, state: State) -> State:
    """What a loop changes is not known at the start of a round, or after the loop."""
    for command in _commands_in(loop):
        names = [name for name, _ in command.assignments if not command.words] + [command.variable]
        first = command.words[0].source if command.words and command.kind == "simple" else ""
        if not re.fullmatch(r"[\w./:-]*", first):
            raise Unreadable(first, "which program the loop runs is not known")
        if first == "read":
            names += ["REPLY", *state.variables, *(word.source for word in command.words[1:])]
        state = State(None if first == "cd" else state.folder, state.variables)
        for name in filter(None, names):
            state = (
                state.set(name, Unknown(f"${name}"))
                if first != "read" or name not in state.variables or _names(command, name)
                else state
            )
    return state


def _names(command: Command, name: str) -> bool:
    """Whether a `read` may set this variable."""
    return name == "REPLY" or any(
        word.source == name or not re.fullmatch(r"[\w-]+|''", word.source) for word in command.words
    )


def _commands_in(command: Command) -> Iterator[Command]:
    yield command
    for inner in (each for body in command.bodies for pipeline in body for each in pipeline.commands):
        yield from _commands_in(inner)
