"""What a command's redirections read and write."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from signoff.readers.shell.call import Call
from signoff.readers.shell.disk import is_dir
from signoff.readers.shell.script import Redirect, Substitution
from signoff.readers.shell.values import NO_OUTPUT, NotKnown, Output, Value, source
from signoff.readers.shell.words import Expander, is_glob

#: To zsh, `>!` is an operator and `<1-9>` is a glob.
_ZSH_SYNTAX = re.compile(r"!|\d*-\d*$")


@dataclass
class Opened:
    stdin: Output
    #: Whether the command still prints what it would print without them.
    keeps_output: bool = True
    #: Each file that is written, with its operator.
    written: list[tuple[str, Value]] = field(default_factory=list)


def open_all(redirects: Sequence[Redirect], call: Call, words: Expander, *, is_piped: bool) -> Opened:
    opened, inputs = Opened(call.stdin), int(is_piped)
    for redirect in redirects:
        try:
            if "<" in redirect.operator:
                opened.stdin, inputs = NO_OUTPUT, inputs + 1
                given = _input(redirect, call, words)
                # zsh gives a command all of its inputs, one after the other.
                opened.stdin = given if inputs == 1 else NO_OUTPUT
                # Where the file cannot be opened, the command prints nothing.
                opened.keeps_output &= "<<" in redirect.operator
            else:
                # An error message that joins a listing could be taken for a file's name.
                opened.keeps_output &= (redirect.operator, redirect.word.source) == ("2>", "/dev/null")
                opened.written += _output(redirect, call, words)
        except NotKnown as why:
            call.notes.unknown(f"{redirect.operator} {redirect.word.source}", str(why))
    return opened


def close_all(opened: Opened, call: Call, output: Output) -> None:
    """Note the writes, now that the text is known."""
    takers = [at for at, (operator, _) in enumerate(opened.written) if re.match(r"1?>|&", operator)]
    for at, (operator, value) in enumerate(opened.written):
        content = output.text if takers[-1:] == [at] else None
        try:
            call.changes("append" if ">>" in operator else "write", value, content=content)
        except NotKnown as why:
            call.notes.unknown(f"{operator} {source(value)}", str(why))


def _input(redirect: Redirect, call: Call, words: Expander) -> Output:
    operator = redirect.operator.lstrip("0")
    # A file that is open for reading as the standard output can be opened again, for writing, as /dev/stdout.
    if operator[0] in "12" or ("&" in operator and redirect.word.source != "0"):
        raise NotKnown("what is open there is not known")
    if "<<" in operator:
        text = words.one(redirect.word, call.state)
        is_known = isinstance(text, str) and operator in ("<<", "<<<")
        return Output(f"{text}\n" if operator == "<<<" else str(text)) if is_known else NO_OUTPUT
    if "&" not in operator:
        value = _target(redirect, call, words)
        call.reads("./-" if value == "-" else value)
        # A folder that is open as the standard input can be searched as /dev/stdin.
        if any(is_dir(call.path(name)) for name in call.names(value)):
            raise NotKnown("it is a folder")
    return NO_OUTPUT


def _output(redirect: Redirect, call: Call, words: Expander) -> list[tuple[str, Value]]:
    value = _target(redirect, call, words)
    if redirect.operator.endswith("&"):
        if value not in ("1", "2"):
            raise NotKnown("what is open there is not known")
        return []
    if isinstance(value, str):
        call.disk.opens(call.real_path(value))
    return [(redirect.operator, value)]


def _target(redirect: Redirect, call: Call, words: Expander) -> Value:
    """Shells differ in whether they split this word and match it against files, so it must not matter."""
    values = words.many(redirect.word, call.state)
    parts = redirect.word.parts
    may_vary = any(is_glob(part) or (isinstance(part, Substitution) and not part.quoted) for part in parts)
    if len(values) != 1 or may_vary or _ZSH_SYNTAX.match(redirect.word.source):
        raise NotKnown("which file it names is not known")
    return values[0]
