"""Find dangerous commands in text that asks because it was not understood. This never lets a call pass."""

import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from signoff.model.short_text import clip, storable
from signoff.readers import budget
from signoff.readers.notes import Notes
from signoff.readers.shell import parsing
from signoff.readers.shell.call import Call
from signoff.readers.shell.table import Table
from signoff.readers.shell.values import Value, source

#: Programs whose arguments hold another command, after options that need not be known.
_STARTS_ANOTHER = re.compile(
    r"sudo|doas|su|runuser|pkexec|env|command|builtin|exec|nice|ionice|chrt|taskset|time|timeout|nohup|setsid|stdbuf"
    r"|unbuffer|caffeinate|flock|busybox|strace|watch|xargs|parallel|ssh|git submodule foreach|(ba|da|z|k|fi|t?c|a)?sh"
)
_MOST_STARTS = 20
#: One pipeline, or a comment. Quotes and substitutions stay whole.
_PIPELINE = re.compile(
    r"""(?<!\S)#[^\n]*+|(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|[$<]\([^()]{0,500}+\)|>&|&>|\|(?!\|)(?<!\|\|)"""
    r"""|(?!(?<!\S)#)[^;&|\n()])++""",
    re.DOTALL,
)
_KEYWORDS = re.compile(r"(?:\s*+(?:if|then|elif|else|do|while|until|!|\{|function \w++)(?!\S))*+\s*+")
_CHANGES_FOLDER = re.compile(r"(?:(?:builtin|command) )?(?:cd|pushd)(?!\S)(.*)", re.DOTALL)
_DELETES_TREES = re.compile(r"(?:sudo )?rm (?:-\w++ ){0,5}-\w{0,5}[rR]")
_FORK_BOMB = re.compile(r"(:|\b\w{1,20}+) ?\(\) ?\{ ?\1 ?\| ?\1 ?&")
_STEPS_TO_WEIGH = 500


def behind(call: Call) -> None:
    """For a call that is not understood. Any of its words may start the command that it runs."""
    if not _STARTS_ANOTHER.fullmatch(name := call.name.rpartition("/")[2]):
        return
    words = [*map(_as_typed, call.args), *["$input"] * (name in ("xargs", "parallel"))]
    folder = None if name == "ssh" else call.state.folder
    for at, word in enumerate(call.args[:_MOST_STARTS]):
        if not source(word).startswith("-"):
            budget.spend(len(words) // 4)
            call.notes.unread.append((word if isinstance(word, str) and " " in word else " ".join(words[at:]), folder))


def _as_typed(word: Value) -> str:
    return shlex.quote(word) if isinstance(word, str) else "$input" if word.source.startswith("(") else word.source


def danger(notes: Notes, table: Table, read: Callable[[str, Path | None], Notes]) -> str | None:
    """Each pipeline that names a program which can be dangerous is read by itself."""
    names = {name.split()[0] for name, program in table.items() if program.danger}
    names |= {"rm", "mv", "find", "chmod", "curl", "wget"}
    suspect = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, names))})(?![\w-])|/(dev/(?!null)|etc/|boot/)")
    texts, seen = list(dict.fromkeys(notes.unread)), set()
    try:
        for text, folder in texts:
            if _FORK_BOMB.search(text):
                return "It starts processes without end."
            for entered, pipeline in _pipelines(text):
                if (entered, pipeline, folder) in seen or not suspect.search(pipeline):
                    continue
                seen.add((entered, pipeline, folder))
                budget.spend(_STEPS_TO_WEIGH)
                alone = read(entered + pipeline, folder)
                budget.spend(10 * len(alone.changes))  # It also raises if the reading used up the steps.
                is_unread = any(each.endswith(pipeline) for each, _ in alone.unread)
                if (is_unread and _DELETES_TREES.match(pipeline)) or alone.findings("A part").danger:
                    return f"It seems to run `{storable(clip(pipeline, 200))}`, which is dangerous."
                texts += alone.unread
    except budget.TooMany:
        return "It has more parts that can be dangerous than could be checked."
    return None


def _pipelines(text: str) -> Iterator[tuple[str, str]]:
    """Each with the last `cd` before it."""
    entered = ""
    for found in _PIPELINE.finditer(parsing.without_heredocs(text)):
        pipeline = _KEYWORDS.sub("", found[0], count=1).strip()
        if moved := _CHANGES_FOLDER.fullmatch(pipeline):
            entered = f"cd{moved[1]} && " if len(pipeline) < 1_000 else "cd $folder && "
        elif not pipeline.startswith("#"):
            yield entered, pipeline
