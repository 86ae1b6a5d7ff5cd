"""Programs that start another, and the shell's own commands that print or test."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from signoff.readers.notes import Act
from signoff.readers.shell import options
from signoff.readers.shell.call import Call, NotKnown
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import Listing, Output, State, Unknown, Value, source
from signoff.readers.shell.words import split

#: Variables that may be put in a program's environment. Any other could change what it loads or runs.
HARMLESS_SETTINGS = re.compile(r"LANG|LANGUAGE|LC_[A-Z]+|TZ|NO_COLOR|FORCE_COLOR|CLICOLOR|COLUMNS|LINES|TERM|CI")


def _runs(call: Call, program: Program) -> Output:
    """The entry's `operands` are those that come before the program that it starts, as the time does in `timeout`."""
    parsed = options.parse(program, call.args, stop=True)
    own = len(program.operands) if program.operands != ("none",) else 0
    if any(isinstance(value, Unknown) and not value.single for value in parsed.operands[:own]):
        raise NotKnown("which program it starts is not known")
    if program.effects:
        call.notes.acts.append(Act(program.effects, program.says or call.name, danger=program.danger))
    call.runs(parsed.operands[own:])
    return Output()


def _command(call: Call, program: Program) -> Output | None:
    return None if call.args[:1] in (["-v"], ["-V"]) else _runs(call, program)


def _env(call: Call, program: Program) -> Output | None:
    words = options.parse(program, call.args, stop=True).operands
    while words and isinstance(words[0], str) and "=" in words[0]:
        if not HARMLESS_SETTINGS.fullmatch(name := source(words.pop(0)).partition("=")[0]):
            call.notes.unknown(name, "this variable may change what the program does")
    if words:
        return call.runs(words)
    call.notes.acts.append(Act({"personal_data"}, "Show the environment, which may hold credentials"))
    return None


def _shell(call: Call, program: Program) -> Output:
    parsed = options.parse(program, call.args, stop=True)
    text, *given = parsed.operands or [Unknown("")]
    if not parsed.has("-c") or not isinstance(text, str) or text.startswith("+"):
        raise NotKnown("the script that it runs is not read")
    if call.name != "bash" and re.search(r"\{.*(,|\.\.).*\}|\$'|&>", text):
        raise NotKnown("it may not read this as bash does")
    is_counted = all(isinstance(value, str) or value.single for value in given)
    variables = {str(at): value for at, value in enumerate(given if is_counted else ())}
    # The environment passes on the outer shell's variables only if they are exported, so none of them is known.
    inherited = {name: Unknown(f"${name}") for name in call.state.variables}
    return call.run_text(text, State(call.state.folder, inherited | variables))


def with_each(words: Sequence[Value], mark: str, names: Listing | None, *, dashed: bool) -> list[Value]:
    """The words, with a file name in place of `mark`."""

    def filled(word: str) -> Unknown:
        def among() -> list[str] | None:
            listed = names and names()
            return None if listed is None else [word.replace(mark, name) for name in listed]

        return Unknown(word, True, word[0] == "-" or (dashed and word.startswith(mark)), among if names else None)

    return [filled(word) if isinstance(word, str) and mark in word else word for word in words]


def _xargs(call: Call, program: Program) -> Output:
    parsed = options.parse(program, call.args, stop=True)
    words, text = parsed.operands or ["echo"], call.stdin.text
    names = call.stdin.names or (None if text is None else text.splitlines)
    names = names and split(names)
    inner = replace(call, stdin=Output())
    if parsed.has("-d", "--delimiter") and parsed.values("-d", "--delimiter") not in (["\n"], ["\\n"]):
        names = None
    if not (marks := parsed.values("-I", "-i", "--replace")):
        return inner.runs([*words, Unknown("(its input)", among=names)])
    if (
        not isinstance(mark := marks[-1] or "{}", str)
        or any(isinstance(word, Unknown) for word in words)
        or parsed.has("-n", "-L", "-l")
    ):
        raise NotKnown("where it puts its input is not known")
    return inner.runs(with_each(words, mark, names, dashed=True))


def _echo(call: Call, _: Program) -> Output | None:
    words = [word for word in call.args if isinstance(word, str) and not re.search(r"^-|\\", word)]
    return Output(" ".join(words) + "\n") if len(words) == len(call.args) else None


def _printf(call: Call, _: Program) -> None:
    """`-v` and `%n` assign to a variable, and a subscript in its name can run a command."""
    form = call.args[0] if call.args else ""
    if (
        not isinstance(form, str)
        or form.startswith("-v")
        or re.search(r"%[^a-zA-Z%]*[hlLjzt]*n", "".join(map(source, call.args[:2])))
    ):
        raise NotKnown("it may assign to a variable")
    if form == "--" and not isinstance(call.args[1:2] and call.args[1], str):
        raise NotKnown("its format is not known")


def _test(call: Call, _: Program) -> None:
    """`-v` evaluates a subscript in the word after it, which can run a command."""
    for first, second in pairwise([*call.args, ""]):
        if isinstance(first, Unknown) and not first.single and options.may_be_option(first):
            raise NotKnown(f"{first.source} could be any words")
        if (first in ("-v", "-R") or isinstance(first, Unknown)) and (isinstance(second, Unknown) or "[" in second):
            raise NotKnown("it may evaluate a subscript")


def _pwd(call: Call, _: Program) -> Output | None:
    return Output(f"{call.state.folder}\n") if call.state.folder and not call.args else None


CODE = {
    "runs": _runs,
    "command": _command,
    "env": _env,
    "shell": _shell,
    "xargs": _xargs,
    "echo": _echo,
    "printf": _printf,
    "test": _test,
    "pwd": _pwd,
}
