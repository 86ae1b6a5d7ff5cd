"""Commands that would decide at the gate, or touch its files. They are denied wherever they can be seen."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from signoff.readers.notes import Notes
from signoff.readers.shell.call import Call
from signoff.readers.shell.values import source
from signoff.readers.workspace import is_system, resolved

_MOST_WORDS = 2_000
_PROGRAM = re.compile(r"(.*/)?signoff(\.[\w.]+|[@=\[].*)?", re.IGNORECASE)
_READS = (
    r"(?:inbox|show|targets|log|freezes|explain|report|doctor|demo|(?:question|recovery) show|task status|audit verify"
    r"|(?:question|task|grant|review|recovery|people|token|channel) list"
    r"|policy (?:check|backtest|explain|show|diff|test|history|suggest))(?![\w-])"
)
#: In free text, only the names of commands tell the program from the word.
_IN_TEXT = re.compile(
    r"(?<![\w-])(?i:signoff)(?:\.\w{1,100}+){0,10}+(?:[@=]\S{0,200}+)?"
    rf"(?: -[\w-]++(?:[ =]\S{{1,200}}+)??){{0,6}} (?!{_READS})"
    r"(approve|reject|revoke|edit|request-evidence|break-glass|(?:un)?freeze|lift-rejection|narrow|serve|worker|mcp"
    r"|backup|restore|undo|reconsider|(?:dis)?connect|hook|question|task|grant|review|recovery|audit|people|token"
    r"|channel|policy)(?![\w-])"
)


def _forbid(notes: Notes, command: str) -> None:
    notes.forbidden = f"It runs `signoff {command}`. Only people may decide at the gate, or change it."


def check_text(notes: Notes, text: str) -> None:
    """For text whose meaning is not known. Quotes and brackets are left out, as in `["signoff", "approve"]`."""
    plain = re.sub(r"[\s,()\[\]`]+", " ", re.sub(r"""\\\n|\$?['"]|\\""", "", text))
    if found := _IN_TEXT.search(plain):
        _forbid(notes, found[1])


def check_call(call: Call) -> None:
    """Any command of the gate's is denied unless it is known to only read."""
    words = " ".join(map(source, call.args))
    if not _PROGRAM.fullmatch(call.name):
        check_text(call.notes, call.source)
    elif not re.match(rf"{_READS}|([a-z-]+ ){{0,2}}--help$|--version$|(recovery)?$", words):
        _forbid(call.notes, words.split(" ")[0])


def check_arguments(call: Call, *, inside: bool = True) -> None:
    check_paths(call.notes, call.state.folder, map(source, call.args), inside=inside)


def check_unclear(call: Call) -> None:
    """For a call that is not understood."""
    check_call(call)
    check_arguments(call)


def check_paths(notes: Notes, folder: Path | None, words: Iterable[str], *, inside: bool) -> None:
    """With `inside`, a path may be any part of a word, as in `--db=gate.db` or in a line of Python."""
    names = dict.fromkeys(words)
    if inside:
        text = re.sub(r"\$\{?HOME\}?|sqlite:///", lambda found: "~" if "HOME" in found[0] else " ", " ".join(names))
        names |= dict.fromkeys(re.findall(r"[\w.~/+-]+", text + " " + re.sub(r"""['"\\]""", "", text)))
    ends = {each.name.casefold() for each in notes.workspace.protected}
    # Of a long text, look first at the words that hold the name of one of the gate's files.
    for name in sorted(names, key=lambda name: not any(end in name.casefold() for end in ends))[:_MOST_WORDS]:
        with suppress(OSError, ValueError):
            path = Path(folder or "/", os.path.expanduser(name))  # noqa: PTH111
            if len(name) < 1_000 and not is_system(path) and notes.workspace.is_protected(real := resolved(path)):
                notes.touches(real)
