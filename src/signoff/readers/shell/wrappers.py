"""Programs that start another, and the shell's own commands that print or test."""

import re
from collections.abc import Sequence
from itertools import cycle, pairwise

from signoff.readers import budget
from signoff.readers.notes import Act
from signoff.readers.shell import options, variables
from signoff.readers.shell.call import Call
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import (
    Listing,
    NotKnown,
    Output,
    Unknown,
    Unordered,
    Value,
    is_many,
    is_number,
    source,
    split,
)

_CONVERSION = re.compile(r"%([^a-zA-Z%]{0,20}+)[hlLjzt]*+(.?)", re.DOTALL)


def starts(call: Call, program: Program) -> Output:
    """The entry's `operands` are those that come before the program that it starts, as the time does in `timeout`."""
    parsed = options.parse(program, call.args, stop=True)
    own = len(program.operands) if program.operands != ("none",) else 0
    if any(map(is_many, parsed.operands[:own])):
        raise NotKnown("which program it starts is not known")
    if program.effects:
        call.notes.acts.append(Act(program.effects, program.says or call.name, danger=program.danger))
    words = parsed.operands[own:]
    while words and re.match(r"\w+=", source(words[0])):
        call.notes.unknown(source(words.pop(0)).partition("=")[0], "this variable may change what the program does")
    call.runs(words)
    return Output()


def command(call: Call, program: Program) -> Output | None:
    return None if call.args[:1] in (["-v"], ["-V"]) else starts(call, program)


def env(call: Call, program: Program) -> Output | None:
    words = options.parse(program, call.args, stop=True).operands
    while words and isinstance(words[0], str) and "=" in words[0]:
        name, _, value = source(words.pop(0)).partition("=")
        if not variables.is_harmless_setting(name, value):
            call.notes.unknown(name, "this variable may change what the program does")
    if words:
        return call.runs(words)
    call.notes.reveals(variables.SHOWS_ALL)
    return None


def with_each(words: Sequence[Value], mark: str, names: Listing | None, *, dashed: bool, is_sure: bool) -> list[Value]:
    """The words, with a file name in place of `mark`."""

    def filled(word: str) -> Unknown:
        def among() -> list[str] | None:
            listed = names and names()
            budget.spend(sum(len(word) + word.count(mark) * len(name) for name in listed or ()) // 200)
            return None if listed is None else [word.replace(mark, name) for name in listed]

        may_be_option = word[0] == "-" or (dashed and word.startswith(mark))
        return Unknown(word, True, may_be_option, among if names else None, is_sure=is_sure and word == mark)

    return [filled(word) if isinstance(word, str) and mark in word else word for word in words]


def xargs(call: Call, program: Program) -> None:
    parsed = options.parse(program, call.args, stop=True)
    words, text = parsed.operands or ["echo"], call.stdin.text
    names = call.stdin.names or (None if text is None else lambda: [text])
    is_null = parsed.has("-0", "--null")
    is_sure = call.stdin.separator == ("\0" if is_null else "\n") and not parsed.has("-d", "--delimiter")
    names = names if is_sure and is_null else names and split(names)
    if parsed.has("-d", "--delimiter") and parsed.values("-d", "--delimiter") not in (["\n"], ["\\n"]):
        names = None
    if not (marks := parsed.values("-I", "-i", "--replace")):
        call.runs_many_times([*words, Unknown("(its input)", among=names, is_sure=is_sure)])
        return
    if (
        not isinstance(mark := marks[-1] or "{}", str)
        or any(isinstance(word, Unknown) for word in words)
        or parsed.has("-n", "--max-args", "-L", "-l", "--max-lines")
    ):
        raise NotKnown("where it puts its input is not known")
    call.runs_many_times(with_each(words, mark, names, dashed=True, is_sure=is_sure))


def echo(call: Call, _: Program) -> Output | None:
    words = [word for word in call.args if isinstance(word, str) and not re.search(r"^-|\\", word)]
    return Output(" ".join(words) + "\n") if len(words) == len(call.args) else None


def printf(call: Call, _: Program) -> None:
    """`-v` and `%n` assign to a variable, and zsh evaluates numbers. A subscript in either can run a command."""
    form, *given = (call.args[1:] if call.args[:1] == ["--"] else call.args) or [""]
    if not isinstance(form, str) or isinstance(form, Unordered):
        raise NotKnown("its format is not known")
    conversions = [found.groups() for found in _CONVERSION.finditer(form) if found[2] != "%"]
    if form.startswith("-v") or any(letter == "n" for _, letter in conversions):
        raise NotKnown("it may assign to a variable")
    # Where a width, a position or an escape shifts the arguments, any of them may meet a number's conversion.
    is_shifted = any(re.search(r"[*$]", flags) for flags, _ in conversions) or "\\%" in form
    is_shifted |= any(map(is_many, given))
    numeric = [letter not in "sbqc" or "*" in flags for flags, letter in conversions]
    for value, needs_number in zip(given, cycle([any(numeric)] if is_shifted else numeric or [False]), strict=False):
        if needs_number and not is_number(value) and not (isinstance(value, str) and re.fullmatch(r"[\d.+-]*", value)):
            raise NotKnown(f"{source(value)} is not known to be a number")


def test(call: Call, _: Program) -> None:
    """`-v` evaluates a subscript in the word after it, which can run a command."""
    for first, second in pairwise([*call.args, ""]):
        if isinstance(first, Unknown) and not first.single and options.may_be_option(first):
            raise NotKnown(f"{first.source} could be any words")
        is_operator = first in ("-v", "-R", "-t") or (isinstance(first, Unknown) and not first.is_number)
        may_evaluate = isinstance(second, Unknown) or "[" in second or second in call.state.variables or first == "-t"
        if is_operator and may_evaluate and not is_number(second):
            raise NotKnown("it may evaluate a subscript")


def pwd(call: Call, _: Program) -> Output | None:
    return Output(f"{call.state.folder}\n") if call.state.folder and not call.args else None
