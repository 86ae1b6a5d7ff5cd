"""Go through a script as the shell would run it, and note what each command does."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

from signoff.readers import budget
from signoff.readers.notes import Act, Notes
from signoff.readers.shell import builtins, own_gate, programs, redirects, scripts, syntax, variables
from signoff.readers.shell.call import Call
from signoff.readers.shell.disk import Disk
from signoff.readers.shell.script import Command, Pipeline, Script, Substitution, Unreadable, as_posix
from signoff.readers.shell.table import Table
from signoff.readers.shell.values import (
    NO_OUTPUT,
    Ends,
    NotKnown,
    Output,
    State,
    Unknown,
    Value,
    always,
    either,
    source,
)
from signoff.readers.shell.words import Dialect, Expander

MOST_COMMANDS = 2_000
_MOST_ROUNDS = 200
_TAKES_NO_INPUT = re.compile(r"echo|printf|test|\[|true|false|:|ls|stat|du|basename|dirname|break|continue|cd|pwd")
#: Words with which a program reads its input although it names a file. To awk, `x=1` is no file.
_MEANS_INPUT = re.compile(r"-$|.*/dev/|\w+=|-\w*f|--file")
_MAY_CHANGE_FOLDER = re.compile(r"((builtin|command|eval) )?(cd|pushd|popd)( |$)")


class Walk:
    def __init__(self, table: Table, notes: Notes, dialect: Dialect) -> None:
        self._table, self._notes, self._disk = table, notes, Disk(notes)
        self._words = Expander(notes, self._disk, self._substitution)
        self._words.dialect = dialect
        self._commands = 0
        #: How many commands may have taken a part of the input that they share with others.
        self._input_takers = 0
        self._has_background = False
        #: The state at each `break` and `continue`.
        self._jumps: list[State] = []

    def line(self, text: str, state: State) -> int:
        """Returns how many commands it has."""
        with self._disk.unordered(when=lambda: self._has_background):
            self._script(syntax.parse(text, is_whole=True), state)
        return self._commands

    def _inner_shell(self, text: str, state: State) -> Output:
        outer, self._words.dialect = self._words.dialect, Dialect()
        try:
            return self._script(syntax.parse(text, is_whole=True), state).output
        except Unreadable:
            self._notes.unread.append((text, state.folder))
            raise
        finally:
            self._words.dialect = outer

    def _substitution(self, part: Substitution, state: State) -> Output:
        self._has_background |= part.is_pipe
        return self._script(part.script, state).output

    def _script(self, script: Script, state: State, stdin: Output = NO_OUTPUT) -> Ends:
        """A command that cannot be reached is read all the same."""
        posix = as_posix(script)
        self._words.dialect.differs |= len(posix) != len(script)
        script = posix if self._words.dialect.is_posix else script
        ends, list_start = Ends(state, None), None
        for pipeline in script:
            if pipeline.after == ";":
                # A list that runs in the background changes nothing in this shell.
                ends = always(list_start) if list_start else ends
                list_start = ends.any if pipeline.background else None
            before = {";": ends.any, "&&": ends.ok, "||": ends.failed}[pipeline.after]
            state = before or state
            now = self._pipeline(pipeline, state, stdin if len(script) == 1 else NO_OUTPUT)
            now = now if before else always(None)
            self._has_background |= pipeline.background
            ends = Ends(
                either(now.ok, ends.ok if pipeline.after == "||" else None),
                either(now.failed, ends.failed if pipeline.after == "&&" else None),
                now.output if len(script) == 1 else NO_OUTPUT,
            )
        return always(list_start) if list_start else ends

    def _pipeline(self, pipeline: Pipeline, state: State, stdin: Output) -> Ends:
        first, *others = pipeline.commands
        with self._disk.unordered(when=lambda: bool(others)):
            ends = self._command(first, state, stdin, is_piped=False)
            for command in others:
                takers = self._input_takers
                ends = self._command(command, state, ends.output, is_piped=True)
                self._input_takers = takers
        if others:  # Some shells run the last command in a subshell, and some do not.
            return replace(always(either(state, ends.any)), output=ends.output)
        return replace(ends, ok=ends.failed, failed=ends.ok) if pipeline.negated else ends

    def _command(self, command: Command, state: State, stdin: Output, *, is_piped: bool) -> Ends:
        self._commands += 1
        if self._commands > MOST_COMMANDS:
            raise budget.TooMany
        try:
            with self._disk.command():
                return self._redirected(command, state, stdin, is_piped=is_piped)
        except Unreadable as error:
            self._notes.unknown(error.part, error.why)
            self._notes.unread.append((command.source, state.folder))
            own_gate.check_paths(self._notes, state.folder, [command.source], inside=True)
            return always(state)

    def _redirected(self, command: Command, state: State, stdin: Output, *, is_piped: bool) -> Ends:
        words = [value for word in command.words for value in self._words.many(word, state)]
        start = partial(self._program, command)
        call = Call("", words, state, self._notes, start, self._inner_shell, stdin, self._disk)
        opened = redirects.open_all(command.redirects, call, self._words, is_piped=is_piped)
        call = replace(call, stdin=opened.stdin)
        ends = self._simple(command, call) if command.kind == "simple" else self._compound(command, call)
        redirects.close_all(opened, call, ends.output)
        # A redirection that fails stops the command before it runs.
        may_fail = any(each.word.source not in ("/dev/null", "1") for each in command.redirects)
        failed = either(ends.failed, state) if may_fail else ends.failed
        return Ends(ends.ok, failed, ends.output if opened.keeps_output else NO_OUTPUT)

    def _program(self, command: Command, call: Call) -> Output:
        budget.spend(len(call.args) // 4)
        if os.path.basename(call.name) in builtins.BUILT_IN:  # noqa: PTH119
            self._notes.unknown(command.source, f"what `{call.name}` does when it is started this way is not known")
            return NO_OUTPUT
        if "/" not in call.name and _may_be_replaced(call):
            self._notes.unknown(call.name, "PATH lets a file in the current folder run under this name")
        return programs.read(self._table, call)

    def _simple(self, command: Command, call: Call) -> Ends:
        name, paths = call.args[0] if call.args else None, len(self._notes.paths)
        state = self._assignments(command, name, call.state)
        try:
            if isinstance(name, str) and name in builtins.BUILT_IN:
                self._notes.programs.append(name)
                self._jumps += [state] if name in ("break", "continue") else []
                return builtins.BUILT_IN[name](replace(call, name=name, args=call.args[1:], state=state))
            output = call.runs(call.args) if call.args else NO_OUTPUT
            if _MAY_CHANGE_FOLDER.match(" ".join(map(source, call.args[:2]))):
                state = State(None, state.variables)
            return Ends(state, state, output)
        except NotKnown as why:
            self._notes.unknown(command.source, str(why))
            if isinstance(name, Unknown) and re.match(r"\W+(curl|wget) ", name.source):
                says = f"Run what {name.source} gives"
                self._notes.acts.append(Act({"irreversible"}, says, danger=scripts.downloaded(call)))
            return always(State(None if name in ("cd", "pushd") else state.folder, state.variables))
        finally:
            self._input_takers += _may_take_input(call.args, names_files=len(self._notes.paths) > paths)

    def _assignments(self, command: Command, program: Value | None, state: State) -> State:
        if command.assignments and command.redirects and program is None:
            raise Unreadable(command.source)
        for name, word in command.assignments:
            value = self._words.one(word, state)
            if program is None:
                state = builtins.assign(self._notes, state, name, value)
            elif variables.is_harmless_setting(name, value):
                state = state.without(name)  # Before some of its own commands, a POSIX shell keeps the value.
            elif (name, value, program) != ("IFS", "", "read"):
                self._notes.unknown(name, "this variable may change what the program does")
        return state

    def _compound(self, command: Command, call: Call) -> Ends:
        state = call.state
        if command.kind in ("subshell", "group"):
            ends = self._script(command.bodies[0], state, call.stdin)
            return Ends(state, state, ends.output) if command.kind == "subshell" else ends
        if command.kind == "if":
            return self._if(command.bodies, state)
        if command.kind == "case":
            return always(reduce(either, [state, *(self._script(body, state).any for body in command.bodies)]))
        return always(self._while(command, call) if command.kind == "while" else self._for(command, call))

    def _if(self, bodies: Sequence[Script], state: State) -> Ends:
        """Conditions and branches take turns. The last body is the `else` branch."""
        after: State | None = None
        for condition, branch in zip(bodies[:-1:2], bodies[1::2], strict=True):
            tested = self._script(condition, state)
            after = either(after, self._script(branch, tested.ok or state).any)
            state = tested.failed or state
        return always(either(after, self._script(bodies[-1], state).any))

    def _for(self, loop: Command, call: Call) -> State:
        def one_round(value: Value, state: State) -> State | None:
            return self._script(loop.bodies[0], builtins.assign(self._notes, state, loop.variable, value)).any

        state, left_early = call.state, None
        for value in _rounds(call.args):
            if isinstance(value, Unknown) and not value.single:
                state = self._repeat(state, partial(one_round, replace(value, single=True)))
            else:
                jumps = len(self._jumps)
                after = one_round(value, state)
                jumped = reduce(either, self._jumps[jumps:], None)
                state, left_early = either(after, jumped) or state, either(left_early, jumped)
        return either(state, left_early) or state

    def _while(self, loop: Command, call: Call) -> State:
        (condition, body), listing = loop.bodies, call.stdin.names
        is_used = is_taken = False
        left: State | None = None

        def names() -> Sequence[str] | None:
            nonlocal is_used
            is_used = True
            return listing and listing()

        def one_round(state: State) -> State | None:
            nonlocal is_taken, left
            is_read = loop.variable == "while" and _is_one_read(condition)
            tested = self._script(condition, state, Output(names=names) if listing and is_read else NO_OUTPUT)
            goes_on, takers = tested.ok if loop.variable == "while" else tested.failed, self._input_takers
            after = self._script(body, goes_on or state).any
            is_taken, left = is_taken or self._input_takers > takers, either(left, tested.any)
            return after

        state = self._repeat(call.state, one_round)
        if is_used and is_taken:
            self._notes.unknown(loop.source, "a command in the loop may take a part of the names that `read` expects")
        return either(state, left) or state

    def _repeat(self, state: State, one_round: Callable[[State], State | None]) -> State:
        """Read a round until the state that it starts with covers every later round too."""
        with self._disk.unordered(repeats=True):
            while True:
                jumps = len(self._jumps)
                after = either(state, reduce(either, [one_round(state), *self._jumps[jumps:]])) or state
                if after == state:
                    return state
                state = after


def _is_one_read(script: Script) -> bool:
    commands = [command for pipeline in script for command in pipeline.commands]
    return len(commands) == 1 and [word.source for word in commands[0].words[:1]] == ["read"]


def _may_take_input(words: Sequence[Value], *, names_files: bool) -> bool:
    if not words or _TAKES_NO_INPUT.fullmatch(source(words[0])):
        return False
    return not names_files or any(_MEANS_INPUT.match(source(word)) for word in words)


def _may_be_replaced(call: Call) -> bool:
    """Whether a relative folder in PATH may hold a file with the program's name."""
    relative = [each for each in os.environ.get("PATH", os.defpath).split(os.pathsep) if not each.startswith("/")]
    if not relative:
        return False
    if call.state.folder is None or any(os.path.lexists(call.state.folder / each / call.name) for each in relative):
        return True
    return not call.disk.assume(call.name, lambda change: change.kind == "place" or change.path.name == call.name)


def _rounds(values: Sequence[Value]) -> Iterator[Value]:
    known = [value for value in values if isinstance(value, str)]
    if 0 < len(values) <= _MOST_ROUNDS:
        yield from values
    else:
        yield Unknown("(each value)", among=(lambda: known) if known and len(known) == len(values) else None)
