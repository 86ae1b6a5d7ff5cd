"""`grep`, `sed` and `awk`, whose first operand is a pattern or a small program."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path

from signoff.readers.shell import options
from signoff.readers.shell.call import Call, NotKnown
from signoff.readers.shell.options import Parsed
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import Output, Unknown, Value

_SEARCHED_BYTES = 1 << 20
_PATTERN = r"(?:\\[^\n]|\[\^?\]?(?:\[:\w+:\]|(?!(?P={0}))[^\]\[\n])*\]|(?!(?P={0}))[^\\\[\n])*+(?P={0})"
_ADDRESS = r"(?:[+~]?\d+(?:~\d+)?|\$|(?P<{0}>/)" + _PATTERN + "I?)"
#: One command of sed's that only prints or edits the text. `w`, `r`, `e` and the flags of those names are not here.
_SED_COMMAND = re.compile(
    rf"[\s;]*(?:{_ADDRESS.format('a')}(?: *, *{_ADDRESS.format('b')})?)? *!? *(?:"
    r"s(?P<s>[^\w\s\\\[\]])" + _PATTERN.format("s") + r"(?:\\.|(?!(?P=s))[^\\\n])*+(?P=s)[gpiImM\d]*(?= *(?:[;}\n]|\Z))"
    r"|y/[^/\\\n]*/[^/\\\n]*/|[aic][\\ ][^\n]*|[{}]|(?:[pPdDnNhHgGxzl=]|[qQ]\d*|[:btT] *\w*)(?= *(?:[;}\n]|\Z)))[\s;]*"
)
#: An awk program can run a command, write, or read another file or the environment only through one of these.
_AWK_REACHES_OUT = re.compile(
    r"system|getline|ENVIRON|ARG[VC]|SYMTAB|extension|@|\\\n|(?s:print.*?(?:>|(?<!\|)\|(?!\|)))"
)


def _scripts(parsed: Parsed, *given_by: str) -> tuple[list[Value], list[Value]]:
    """The patterns or programs, and the files."""
    if parsed.has(*given_by):
        return parsed.values(*given_by), parsed.operands
    first = parsed.operands[:1]
    if any(isinstance(each, Unknown) and not each.single for each in first):
        raise NotKnown("its pattern could be any number of words")
    return first, parsed.operands[1:]


def _grep(call: Call, program: Program) -> Output | None:
    parsed = options.parse(program, call.args)
    patterns, files = _scripts(parsed, "-e", "--regexp", "--files", *program.reads)
    for value in parsed.values(*program.reads):
        call.reads(value)
    recursive = "always" in program.recursive or parsed.has(*program.recursive)
    shows = _may_show(parsed, patterns) if not parsed.has(*program.reads) else lambda _: True
    for value in files or (["."] if recursive else []):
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
    """A search for plain words shows nothing of a file that does not hold them."""
    words = [word for each in patterns for word in (re.split(r"\\?\|", each) if isinstance(each, str) else [""])]
    is_plain = all(re.fullmatch(r"""[\w ,:;=/"'<>#@%&!~-]+""", word, re.ASCII) for word in words)
    shows_others = parsed.has("-v", "--invert-match", "--passthru")
    # grep searches a file that no `--include` or `--exclude` names, unless the first of them is an `--include`.
    only = [] if parsed.has("--exclude") else parsed.values("--include")

    def may_show(path: Path) -> bool:
        if parsed.has("--files") or (
            only
            and not any(
                isinstance(each, Unknown) or re.search(r"[\[\\/]", each) or fnmatch(path.name, each) for each in only
            )
            and not parsed.has("-R", "--dereference-recursive")
        ):
            return False
        if (
            shows_others
            or not is_plain
            or not path.is_file()
            or not os.access(path, os.R_OK)
            or path.stat().st_size > _SEARCHED_BYTES
        ):
            return True
        content = path.read_bytes().lower()
        return b"\0" in content or any(word.lower().encode() in content for word in words)

    return may_show


def _sed(call: Call, program: Program) -> None:
    parsed = options.parse(program, call.args)
    scripts, files = _scripts(parsed, "-e", "--expression")
    for value in files:
        call.reads(value)
    for suffix in parsed.values("-i", "--in-place"):
        if not isinstance(suffix, str) or re.search("[*/]", suffix):
            raise NotKnown("where it puts its backup is not known")
        for value in files:
            call.changes("write", value, follow=False)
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


def _awk(call: Call, program: Program) -> None:
    scripts, files = _scripts(options.parse(program, call.args, stop=True))
    for value in files:
        call.reads(value)
    if any(
        not isinstance(script, str) or script.count("print") > 200 or _AWK_REACHES_OUT.search(script)
        for script in scripts
    ):
        raise NotKnown("its program may write a file or run a command")


CODE = {"grep": _grep, "sed": _sed, "awk": _awk}
