"""Programs for processes, disks, owners and clusters, and a few others."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from signoff.model.preview import Target
from signoff.model.short_text import counted, first_few
from signoff.readers.budget import TooMany
from signoff.readers.file_contents import digest
from signoff.readers.shell import endless, options, runs
from signoff.readers.shell.call import Call
from signoff.readers.shell.disk import is_dir
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import NotKnown, Output, Unknown, is_many, source
from signoff.readers.workspace import below, is_listed, resolved

_DISK = re.compile(r"/dev/(?!null$|zero$|std(out|err)$|tty|fd/|shm/)")


def jq(call: Call, program: Program) -> None:
    words = list(call.args)
    while (at := next((at for at, word in enumerate(words) if word in ("--arg", "--argjson")), None)) is not None:
        if "--" in words[:at] or any(map(is_many, words[at : at + 3])):
            raise NotKnown("the value of --arg is not known")
        del words[at : at + 3]
    script, *files = options.parse(program, words).operands or ["."]
    for value in files:
        call.reads(value)
    if re.search(r"(?<![.\w])(env|ENV|import|include|modulemeta)\b|[\d.]\.env\b", options.known(script)):
        raise NotKnown("its filter may show the environment or read another file")


def dd(call: Call, program: Program) -> None:
    given = dict(options.known(word).partition("=")[::2] for word in call.args)
    if "if" in given:
        call.notes.read(call.path(given["if"]))
    if "of" in given and _DISK.match(str(path := call.real_path(given["of"]))):
        says = f"Overwrite the device {path} with {given.get('if', 'its input')}"
        runs.note(call, program, says, danger=program.danger, targets=[Target("device", str(path))])
    elif "of" in given:
        call.changes("write", given["of"])
    if odd := given.keys() - {"if", "of", "bs", "ibs", "obs", "count", "skip", "seek", "conv", "status"}:
        raise NotKnown(f"the operand {min(odd)} is not known")
    endless.check_dd(call.notes, given)


def kill(call: Call, program: Program) -> None:
    words = list(map(source, call.args))
    if words[:1] == ["-l"] or (words[:1] == ["-0"] and all(word.isdigit() for word in words[1:])):
        return
    signal = "TERM"
    if words[:1] in (["-s"], ["-n"]) and words[1:]:
        signal, words = words[1], words[2:]
    elif words and re.fullmatch(r"-\w+", words[0]):
        signal = words.pop(0)[1:]
    words, names, bound = [word for word in words if word != "--"], [], {}
    for word in words:
        name = f"the process group {word[1:]}" if word.startswith("-") else f"process {word}"
        with suppress(OSError, ValueError, IndexError):
            command, _, status = Path(f"/proc/{int(word)}/stat").read_text("utf-8").partition("(")[2].rpartition(")")
            name += f" ({command})"
            # Another process may get the same number.
            bound[f"start of process {word}"] = digest(status.split()[19])
        names.append(name)
    signal = signal.upper().removeprefix("SIG")
    verb = {"TERM": "Stop", "15": "Stop", "KILL": "Kill", "9": "Kill"}.get(signal, f"Send the signal {signal} to")
    danger = program.danger if {"-1", "1"} & set(words) else None
    why = "which process it means is not known" if any(isinstance(word, Unknown) for word in call.args) else None
    runs.note(call, program, f"{verb} {first_few(names)}", danger=danger, bound=bound, why=why)


def chown(call: Call, program: Program) -> None:
    parsed = options.parse(program, call.args)
    owner, *files = map(options.known, parsed.operands or [""])
    paths, workspace = [call.real_path(name) for name in files], call.workspace
    says = f"Make {owner} the {'group' if call.name == 'chgrp' else 'owner'} of "
    says += first_few(map(workspace.shown, paths))
    is_recursive = parsed.has(*program.recursive)
    for path in paths:
        call.notes.touches(path, recursive=is_recursive)
    if is_recursive:
        try:
            count = sum(1 for path in paths for _ in below(path))
            says += f", and of {counted(count, 'entry', 'entries')} below" if count else ""
        except TooMany:
            says += ", and of all that is below"
    is_vital = any(len(path.parts) <= 2 or is_listed("system_folders", str(path), whole=True) for path in paths)
    danger = program.danger if is_recursive and (is_vital or workspace.home in paths) else None
    runs.note(call, program, says, danger=danger, targets=[Target("file", workspace.shown(p)) for p in paths])


def kubectl(call: Call, program: Program) -> None:
    """The card names the cluster, and switching to another makes the plan stale."""
    parsed = options.parse(program, call.args)
    says = runs.entry_says(call, program, parsed)
    files = [name for name in map(options.known, parsed.values(*program.reads)) if name != "-" and "://" not in name]
    for name in files:
        call.reads(name)
    paths = [call.real_path(name) for name in files]
    with suppress(TooMany):
        paths += [Path(entry.path) for path in paths for entry in below(path)][:200]
    settings = os.environ.get("KUBECONFIG") or "~/.kube/config"
    for name in () if parsed.has("--context") or runs.earlier(call) else settings.split(os.pathsep):
        with suppress(OSError, ValueError):
            text = Path(name).expanduser().read_text("utf-8")
            if found := re.search(r"""(?m)^current-context: *["']?([^\s"']+)""", text):
                says += f", in the context {found[1]}"
                break
    runs.note(call, program, says, danger=runs.entry_danger(call, program), bound=runs.contents(call, paths))


def mktemp(call: Call, program: Program) -> Output | None:
    parsed = options.parse(program, call.args)
    # The mktemp of BSD and macOS makes the file even then, and removes it at once.
    if not parsed.has("-u", "--dry-run"):
        runs.note(call, program, runs.entry_says(call, program, parsed))
    # A later `rm -r` of what it makes is then known to be small.
    made = Path(tempfile.gettempdir(), "tmp.XXXXXXXXXX")
    is_plain = list(call.args) in ([], ["-d"]) and not call.workspace.holds(resolved(made))
    return Output(f"{made}\n") if is_plain else None


def which(call: Call, _: Program) -> Output | None:
    """Its answer may go on to another program, as in `file $(which python)`."""
    names = [word for word in call.args if isinstance(word, str) and re.fullmatch(r"\w[\w.+-]*", word)]
    found = [path for name in names if (path := shutil.which(name)) and path.startswith("/")]
    # For a name that is not found, some shells print a message, whose words could be taken for files.
    return Output(names=lambda: found) if len(found) == len(call.args) else None


def ls(call: Call, program: Program) -> Output | None:
    """Plain names may go on to another program, as in `ls -t *.log | head -1 | xargs cat`."""
    parsed = options.parse(program, call.args)
    for value in parsed.operands:
        call.looks_at(value)
    files = [word for word in parsed.operands if isinstance(word, str)]
    if len(files) < len(parsed.operands) or not all(re.fullmatch("-[1AStr]+", name) for name, _ in parsed.options):
        return None

    def names() -> list[str] | None:
        for name in files or ["."]:
            call.disk.require_unchanged(call.path(name))
        if files:
            is_plain = all(re.fullmatch(r"[\w./+-]+", name, re.ASCII) and not is_dir(call.path(name)) for name in files)
            return files if is_plain else None
        found = [path.name for path in folder.iterdir()] if (folder := call.path(".")).is_dir() else []
        shown = [name for name in found if name[0] != "." or any("A" in source(word) for word in call.args)]
        return shown if all(re.fullmatch(r"[\w.+-]+", name, re.ASCII) for name in shown) else None

    return Output(names=names)
