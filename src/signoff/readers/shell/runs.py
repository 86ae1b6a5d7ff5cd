"""A run of a program that asks, and the words for it on the card."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from signoff.model.preview import Target
from signoff.model.short_text import clip
from signoff.readers.file_contents import digest
from signoff.readers.file_words import MOST_TARGETS
from signoff.readers.notes import Act
from signoff.readers.shell.call import Call
from signoff.readers.shell.options import Parsed
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import source
from signoff.readers.workspace import is_system

_HASHED_BYTES = 32 << 20
#: The most arguments that are checked for the files that they name. No grant covers a run with more.
MOST_WORDS = 200
NOT_KNOWN = "what this program does is not known"


@dataclass(frozen=True)
class Run(Act):
    """What one program does by itself, which a grant for that program would allow."""

    program: str = ""
    #: The name by which a grant can allow it. Empty where it reaches outside the workspace, or a word is not known.
    grant: str = ""
    #: The command and the reason, if some of what it does is not known.
    unknown: tuple[str, str] | None = None
    #: The files that it adds to git's index.
    stages: Sequence[Path] = ()


def note(
    call: Call,
    program: Program | None,
    says: str,
    *,
    why: str | None = None,
    grant: str | None = None,
    danger: str | None = None,
    targets: Sequence[Target] = (),
    bound: Mapping[str, Any] | None = None,
    stages: Sequence[Path] = (),
    evidence: Mapping[str, str] | None = None,
) -> None:
    effects = (program and program.effects) or {"irreversible"}
    unknown = (call.source, why) if why else None
    taken = {name: value for act in call.notes.acts for name, value in act.bound.items()}
    bound = {
        name if taken.get(name, value) == value else f"{name} (part {len(call.notes.acts) + 1})": value
        for name, value in (bound or {}).items()
    }
    grant = (call.name if grant is None else grant) if _stays_inside(call) else ""
    run = Run(
        effects, says, targets[:MOST_TARGETS], bound, danger, call.name, grant, unknown, stages, evidence=evidence or {}
    )
    call.notes.acts.append(run)


def _stays_inside(call: Call) -> bool:
    root, words = call.workspace.root, [word for word in call.args if isinstance(word, str)]
    if call.state.folder is None or len(words) < len(call.args) or len(words) > MOST_WORDS:
        return False
    names = {".", *(each for word in words for each in (word, re.sub(r"^(-\w|.*=)", "", word)) if len(each) < 1_000)}
    paths = (call.real_path(os.path.expanduser(name)) for name in names - {"/dev/null"})  # noqa: PTH111
    return root is None or all(path == root or root in path.parents for path in paths)


def earlier(call: Call) -> list[Run]:
    return [act for act in call.notes.acts if isinstance(act, Run)]


def as_typed(call: Call) -> str:
    return f"Run {clip(' '.join(call.source.split()), 160)}"


def entry_danger(call: Call, program: Program) -> str | None:
    words = (word if isinstance(word, str) else word.source.replace('"', "") for word in call.args)
    holds = not program.danger_if or re.search(program.danger_if, " ".join(words))
    return program.danger if holds else None


def entry_says(call: Call, program: Program, parsed: Parsed) -> str:
    if not program.says:
        return as_typed(call)
    operands = clip(" ".join(map(source, parsed.operands)), 160)
    says = re.sub(r"\{operands(?:\|(.*?))?\}", lambda found: operands or found[1] or "", program.says)
    says = says.replace("{program}", call.name.split()[0])
    mentions = {name: words for names, words in program.mentions.items() for name in names.split()}
    more = (f"{mentions[name]} {source(value)}".strip() for name, value in parsed.options if name in mentions)
    return ", ".join([" ".join(says.split()), *more])


def fingerprint(path: Path) -> str:
    """Stands for the file's content. A very large one is told by its size and its time of change."""
    if is_system(path) or not path.is_file():
        return "no such file"
    if (status := path.stat()).st_size > _HASHED_BYTES or not os.access(path, os.R_OK):
        return digest(f"{status.st_ino} {status.st_size} {status.st_ctime_ns}")
    return digest(path.read_bytes())


def contents(call: Call, paths: Iterable[Path]) -> dict[str, str]:
    return {f"content of {call.workspace.shown(path)}": fingerprint(path) for path in paths}
