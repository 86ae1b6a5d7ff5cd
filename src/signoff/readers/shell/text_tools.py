"""`grep`, `sed` and `awk`, whose first operand is a pattern or a small program."""

import os
import re
import sys
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path

from signoff.readers import budget, file_contents
from signoff.readers.patterns import may_match, needs
from signoff.readers.shell import options
from signoff.readers.shell.call import Call
from signoff.readers.shell.options import Parsed
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import NotKnown, Output, Unknown, Unordered, Value, is_many
from signoff.readers.workspace import resolved

_SEARCHED_BYTES = 1 << 20
_PATTERN = r"(?:\\[^\n]|\[\^?\]?(?:\[:\w+:\]|(?!(?P={0}))[^\]\[\n])*\]|(?!(?P={0}))[^\\\[\n])*+(?P={0})"
_ADDRESS = r"(?:[+~]?\d+(?:~\d+)?|\$|(?P<{0}>/)" + _PATTERN + "I?)"
_ENDS = r"(?= *+(?:[;}\n]|\Z))"
_SUBSTITUTE = (
    r"s(?P<s>[^\w\s\\\[\]])" + _PATTERN.format("s") + rf"(?:\\.|\\\n|(?!(?P=s))[^\\\n])*+(?P=s)[gpiImM\d]*{_ENDS}"
)
_ADD_TEXT = r"[aic] *+(?:\\\n|\\(?=[^\\\n])|(?=[^\\\s]))(?:\\.|\\\n|[^\\\n])*+"
#: Some versions take a `}` for a part of the label.
_LABEL = r"[:btT] *+\w*+(?=[ }]*+(?:[;\n]|\Z))"
#: One command of sed's that only prints or edits the text. `w`, `r`, `e` and the flags of those names are not here.
_SED_COMMAND = re.compile(
    rf"[\s;]*+(?:{_ADDRESS.format('a')}(?: *+, *+{_ADDRESS.format('b')})?)? *+!? *+(?:"
    rf"{_SUBSTITUTE}|y/[^/\\\n]*/[^/\\\n]*/|{_ADD_TEXT}|[{{}}]|(?:[pPdDnNhHgGxzlF=]|[qQ]\d*){_ENDS}|{_LABEL})[\s;]*+"
)
#: Apart from `print`, an awk program can run a command, or read another file or the environment, only through these.
_AWK_REACHES_OUT = re.compile(r"system|getline|ENVIRON|ARG[VC]|SYMTAB|FUNCTAB|extension|@|\\\r?\n")
#: The rest of a `print` statement that has no redirection. A `/` or `#` could start text that hides one.
_AWK_PLAIN_PRINT = re.compile(r"""(?:"(?:\\.|[^"\\\n])*+"|\|\||[^"/#>|;}])*+(?:[;}]|\Z)""")
_AWK_REDIRECTION = re.compile(r">|(?<!\|)\|(?!\|)|\|\|\|")
_MOST_PRINTS = 200


def _scripts(parsed: Parsed, *given_by: str) -> tuple[list[Value], list[Value]]:
    """The patterns or programs, and the files."""
    if parsed.has(*given_by):
        return parsed.values(*given_by), parsed.operands
    first = parsed.operands[:1]
    if any(isinstance(each, Unordered) or is_many(each) for each in first):
        raise NotKnown("its pattern could be any number of words")
    return first, parsed.operands[1:]


def grep(call: Call, program: Program) -> Output | None:
    parsed = options.parse(program, call.args)
    if call.name == "rg" and any(isinstance(word, str) and re.match(r"-\w*[ef]=", word) for word in call.args):
        raise NotKnown("rg drops the `=` after a short option")
    patterns, files = _scripts(parsed, "-e", "--regexp", "--files", *program.reads)
    for value in parsed.values(*program.reads):
        call.reads(value)
    recursive = "always" in program.recursive or parsed.has(*program.recursive)
    shows = _may_show(parsed, patterns) if not parsed.has(*program.reads) else lambda _: True
    for value in [*files, "."] if recursive and all(map(is_many, files)) else files:
        if isinstance(value, str):
            call.reads(value, recursive=recursive, shows=shows)
        else:
            for name in call.names(value):
                if call.path(name).is_dir() or shows(call.path(name)):
                    call.reads(name, recursive=recursive, shows=shows)
    if not files and not recursive and all(name in (program.filters or ()) for name, _ in parsed.options):
        return Output(names=call.stdin.names)
    if files and not recursive and parsed.has("-l", "-L") and not parsed.has("--label", "--color", "--colour"):
        return Output(names=lambda: [name for value in files for name in call.names(value)])
    return None


def _may_show(parsed: Parsed, patterns: list[Value]) -> Callable[[Path], bool]:
    """A search shows nothing of a file that lacks the plain words of its pattern."""
    needed = [words for each in patterns for words in needs(each if isinstance(each, str) else "")]
    shows_others = parsed.has("-v", "--invert-match", "--passthru")
    # grep searches a file that no `--include` or `--exclude` names, unless the first of them is an `--include`.
    only = [] if parsed.has("--exclude", "-R", "--dereference-recursive") else parsed.values("--include")

    def may_be_included(path: Path, pattern: Value) -> bool:
        return isinstance(pattern, Unknown) or bool(re.search(r"[\[\\/]", pattern)) or fnmatch(path.name, pattern)

    def may_show(path: Path) -> bool:
        if parsed.has("--files") or (only and not any(may_be_included(path, each) for each in only)):
            return False
        content = None if shows_others else file_contents.read(resolved(path), _SEARCHED_BYTES)
        budget.spend(1 + len(content or "") * sum(map(len, needed)) // 20_000)
        return may_match(needed, content)

    return may_show


def sed(call: Call, program: Program) -> None:
    args = list(call.args)
    if "-i" in args and args[(at := args.index("-i") + 1) : at + 1] == [""]:
        # On macOS the empty word is the suffix. GNU sed takes it for the script, and the next word for a file.
        del args[at]
        if any(os.path.lexists(call.path(name[:255])) for name in args[at : at + 1] if isinstance(name, str)):
            raise NotKnown("which word is its script depends on the version of sed")
    elif sys.platform != "linux" and ("-i", "") in options.parse(program, args).options:
        raise NotKnown("which word is its script depends on the version of sed")
    parsed = options.parse(program, args)
    scripts, files = _scripts(parsed, "-e", "--expression")
    for value in files:
        call.reads("./-" if value == "-" else value)
    for suffix in parsed.values("-i", "--in-place"):
        if not isinstance(suffix, str) or re.search("[*/]", suffix):
            raise NotKnown("where it puts its backup is not known")
        for value in files:
            is_link = isinstance(value, str) and call.path(value).is_symlink()
            call.changes("write", value, follow=False, replaces=(None, None))
            if suffix and (is_link or isinstance(value, Unknown)):
                raise NotKnown("what its backup holds, or where it goes, is not known")
            if suffix and isinstance(value, str):
                call.changes("write", value + suffix, follow=False)
    for script in scripts:
        if not isinstance(script, str) or not _only_edits(script):
            raise NotKnown("its script may write a file or run a command")


def _only_edits(script: str) -> bool:
    at = 0
    while at < len(script) and (command := _SED_COMMAND.match(script, at)):
        at = command.end()
    return at == len(script) and not script.endswith("\\")


def awk(call: Call, program: Program) -> None:
    scripts, files = _scripts(options.parse(program, call.args, stop=True))
    for value in files:
        call.reads(value)
        if any(name.startswith("/inet") for name in call.names(value)):
            raise NotKnown("to gawk, that file is a network connection")
    if not all(isinstance(script, str) and _only_prints(script) for script in scripts):
        raise NotKnown("its program may write a file or run a command")


def _only_prints(script: str) -> bool:
    prints = [found.end() for found in re.finditer("print", script)]
    if len(prints) > _MOST_PRINTS or _AWK_REACHES_OUT.search(script):
        return False
    budget.spend(len(prints) * len(script) // 500)
    return all(_AWK_PLAIN_PRINT.match(script, at) or not _AWK_REDIRECTION.search(script, at) for at in prints)
