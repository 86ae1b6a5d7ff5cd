"""The shell's own commands that change its folder, its variables or what runs next."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from signoff.readers.notes import Notes
from signoff.readers.shell import options, variables
from signoff.readers.shell.call import Call
from signoff.readers.shell.disk import is_dir, reshapes, trail
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import Ends, NotKnown, State, Unknown, Value, always, is_number, source, split

_CD = Program.model_validate({"flags": "-L"})
_READ = Program.model_validate({"flags": "-r -s", "values": "-d -p"})
#: These only make the shell stop sooner or print more.
_HARMLESS_OPTIONS = re.compile(r"( [-+][euxvE]+| [-+][euxvE]*o (pipefail|errexit|nounset|xtrace|errtrace))+")


def assign(notes: Notes, state: State, name: str, value: Value) -> State:
    if not variables.is_private(name) and not variables.is_harmless_setting(name, value):
        notes.unknown(name, "this variable may change what later commands do")
    return state.set(name, value)


def _cd(call: Call) -> Ends:
    state = call.state
    where, *more = options.parse(_CD, call.args, stop=True).operands or [str(Path.home())]
    where = state.variables.get("OLDPWD", Unknown("-")) if where == "-" else where
    left = state.set("OLDPWD", str(state.folder) if state.folder else Unknown("$OLDPWD"))
    if more or isinstance(where, Unknown) or not _is_found_from_here(where, state):
        return Ends(State(None, left.variables), state)
    call.looks_at(where)
    named = Path(state.folder or "/", "/" + where.lstrip("/") if where.startswith("/") else where)
    folder, way = Path(os.path.normpath(named)), trail(call.path(where))
    # A shell takes `..` off the path as it was typed, or follows the links in it, depending on its settings.
    if trail(folder)[-1] != way[-1]:
        return Ends(State(None, left.variables), state)
    passed = trail(named)
    is_sure = is_dir(named) and os.access(named, os.X_OK)
    is_sure = is_sure and call.disk.assume(f"cd {where}", lambda change: change.path in passed and reshapes(change))
    return Ends(State(folder, left.variables), None if is_sure else state)


def _pushd(call: Call) -> Ends:
    """With a folder, it is `cd`."""
    call.notes.unknown(call.source, "a POSIX shell does not have it")
    is_plain = len(call.args) == 1 and not source(call.args[0]).startswith("-")
    return _cd(call) if is_plain else always(State(None, call.state.variables))


def _is_found_from_here(where: str, state: State) -> bool:
    """To zsh, `+1` is an earlier folder."""
    return where.startswith("/") or bool(state.folder and not os.environ.get("CDPATH") and not where.startswith("+"))


def _read(call: Call) -> Ends:
    parsed, state = options.parse(_READ, call.args, stop=True), call.state
    is_whole = len(parsed.operands) == 1 and not parsed.has("-p") and parsed.values("-d") in ([], [""])
    names = split(call.stdin.names) if call.stdin.names and is_whole else None
    failed = state
    for name in map(source, parsed.operands or ["REPLY"]):
        state = assign(call.notes, state, name, Unknown(f"${name}", among=names))
        # dash refuses some options, and the variable then keeps its value.
        failed = failed.set(name, Unknown(f"${name}")) if name in failed.variables else failed
    return Ends(state, failed)


def _exit(call: Call) -> Ends:
    """With a wrong argument, some shells go on. zsh evaluates it."""
    ends = _leave_round(call)
    return always(None) if all(isinstance(value, str) for value in call.args) else ends


def _leave_round(call: Call) -> Ends:
    if len(call.args) > 1 or not all(map(is_number, call.args)):
        raise NotKnown("its argument is not a number")
    return always(call.state)


def _set(call: Call) -> Ends:
    if not call.args:
        call.notes.reveals(variables.SHOWS_ALL)
    elif any(" " in source(value) for value in call.args) or not _HARMLESS_OPTIONS.fullmatch(call.source[len("set") :]):
        raise NotKnown("it may change how the shell reads later commands")
    return always(call.state)


def _export(call: Call) -> Ends:
    state = call.state
    if not call.args:
        call.notes.reveals(variables.SHOWS_ALL)
    for word in call.args:
        name, equals, value = source(word).partition("=")
        if not (isinstance(word, str) and equals and variables.is_harmless_setting(name, value)):
            call.notes.unknown(name, "this variable may change what later programs do")
        state = state.set(name, value) if equals and isinstance(word, str) else state.without(name)
    return always(state)


def _unset(call: Call) -> Ends:
    state = call.state
    for name in map(source, call.args):
        if not variables.is_private(name):
            call.notes.unknown(name, "this variable may change what later commands do")
        state = state.without(name)
    return always(state)


BUILT_IN: dict[str, Callable[[Call], Ends]] = {
    "cd": _cd,
    "pushd": _pushd,
    "read": _read,
    "exit": _exit,
    "break": _leave_round,
    "continue": _leave_round,
    "set": _set,
    "export": _export,
    "unset": _unset,
}
