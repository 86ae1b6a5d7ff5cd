"""tar, unzip, split and the programs that compress one file at a time."""

import os
import re
import string
import tarfile
import zipfile
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

from signoff.model.preview import Target
from signoff.model.short_text import counted, first_few
from signoff.readers import file_contents
from signoff.readers.file_words import MOST_TARGETS
from signoff.readers.shell import options, runs
from signoff.readers.shell.call import Call
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import NotKnown, Unknown, Value
from signoff.readers.workspace import is_system, resolved

_MOST_MEMBERS = 5_000
_MOST_BYTES = 200 << 20
_PACKS = "-c --create -r --append -u --update"
_SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz"}
_UNPACKS = {"gunzip": "gzip", "bunzip2": "bzip2", "unxz": "xz", "zcat": "gzip", "bzcat": "bzip2", "xzcat": "xz"}


def compress(call: Call, program: Program) -> None:
    parsed = options.parse(program, call.args)
    suffix = _SUFFIXES[_UNPACKS.get(call.name, call.name)]
    unpacks = call.name in _UNPACKS or parsed.has("-d", "--decompress")
    for value in parsed.operands:
        for name in call.names(value):
            call.reads(name)
            call.reads(name.removesuffix(suffix))
        if call.name.endswith("cat") or parsed.has("-c", "--stdout") or value == "-":
            continue
        if parsed.has("-l", "--list", "-t", "--test"):
            # Of several modes, the last one counts.
            if sum(name not in ("-v", "-q") for name, _ in parsed.options) > 1:
                raise NotKnown("whether it only lists or tests is not known")
            continue
        name = options.known(value)
        if unpacks and not (name.endswith(suffix) and Path(name).name != suffix):
            raise NotKnown(f"what it makes of {name} is not known")
        call.changes("write", name.removesuffix(suffix) if unpacks else name + suffix, follow=False)
        if not parsed.has("-k", "--keep"):
            call.changes("delete", name, follow=False)


def _with_dashes(program: Program, args: list[Value]) -> list[Value]:
    """In `tar czf a.tgz`, each letter is an option, and their values follow in order."""
    if not args or not isinstance(args[0], str) or args[0].startswith("-"):
        return args
    words: list[Value] = []
    rest = args[1:]
    for letter in args[0]:
        words += [f"-{letter}", *([rest.pop(0)] if f"-{letter}" in program.valued and rest else [])]
    return words + rest


def tar(call: Call, program: Program) -> None:
    if list(call.args) in (["--version"], ["--help"]):
        return
    args = _with_dashes(program, list(call.args))
    parsed = options.parse(program, args)
    modes = [mode for mode in (_PACKS, "-x --extract", "-t --list") if parsed.has(*mode.split())]
    archive, *more = map(options.known, parsed.values("-f", "--file") or ["-"])
    folders = list(map(options.known, parsed.values("-C", "--directory")))
    if len(modes) != 1 or more or len(folders) > 1 or ":" in archive:
        raise NotKnown("which archive it uses, or how, is not known")
    if not parsed.has("-f", "--file") and os.environ.get("TAPE"):
        raise NotKnown("the variable TAPE names its archive")
    folder = call.path(folders[0] if folders else ".")
    if lists := [at for at, (name, _) in enumerate(parsed.options) if name in ("-T", "--files-from")]:
        # Unless `--null` comes first, a line of the list may be an option.
        if modes != [_PACKS] or ("--null", "") not in parsed.options[: lists[0]]:
            raise NotKnown("its list of files may hold any option")
        parsed.operands.append(Unknown("its input", among=call.stdin.names))
    if modes == [_PACKS]:
        # `-C` holds only for the names after it, so they are checked in both folders.
        for each in dict.fromkeys([folder, call.path(".")]):
            for value in parsed.operands:
                if isinstance(value, str) and value.startswith("@"):
                    raise NotKnown(f"{value} may stand for the files in another archive")
                call.within(each).reads(value, recursive=True)
        if archive != "-":
            call.changes("write", archive)
        return
    call.reads(archive)
    if modes == ["-x --extract"]:
        is_whole = not parsed.operands and not parsed.has("--exclude")
        strip = parsed.last("--strip-components", default="0")
        _extract(call, archive, folder, strip=int(strip), is_whole=is_whole)


def unzip(call: Call, program: Program) -> None:
    parsed = options.parse(program, call.args)
    archive = options.known(next(iter(parsed.operands), "-"))
    if re.search(r"[*?\[]", archive) or {"-", "--"} & set(call.args):  # An extra dash turns the next option off.
        raise NotKnown("which archive it uses, or how, is not known")
    call.reads(archive)
    # unzip takes an option after the archive for a member's name.
    if not (call.args and call.args[0] in ("-l", "-t", "-v", "-tq") and not parsed.has("-d")):
        folder = call.path(parsed.last("-d", default="."))
        _extract(call, archive, folder, strip=0, is_whole=len(parsed.operands) == 1)


def _members(archive: Path) -> Iterator[tuple[str, bool]]:
    """The name of each member that is no folder, and whether it is a plain file."""
    if zipfile.is_zipfile(archive) and not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as packed:
            files = (each for each in packed.infolist() if not each.is_dir())
            yield from ((each.filename, each.external_attr >> 28 != 0o12) for each in files)
        return
    with tarfile.open(archive) as members:
        for count, member in enumerate(members):
            if member.offset_data + member.size > _MOST_BYTES or count > 2 * _MOST_MEMBERS:
                raise tarfile.TarError
            if not member.isdir():
                yield member.name, member.isfile()


def _extract(call: Call, archive: str, folder: Path, *, strip: int, is_whole: bool) -> None:
    workspace, path, folder = call.workspace, call.real_path(archive), resolved(folder)
    where = "its input" if archive == "-" else workspace.shown(path)
    where += f" into {'the workspace' if folder == workspace.root else workspace.shown(folder)}"
    bound, members = runs.contents(call, [path]), None
    is_there = not is_system(path) and path.is_file() and all(each.path != path for each in call.notes.changes)
    try:
        members = list(islice(_members(path), _MOST_MEMBERS + 1)) if is_there and archive != "-" else None
    except Exception:  # Each compression library has errors of its own for a damaged archive.
        members = None
    call.notes.touches(folder)
    if members is None or len(members) > _MOST_MEMBERS:
        return runs.note(call, None, f"Extract {where}", why="what the archive holds is not known", bound=bound)
    parts = ([part for part in name.split("/") if part][strip:] for name, _ in members if "\0" not in name)
    places = list(dict.fromkeys(resolved(folder.joinpath(*each), follow=False) for each in parts if each))
    for place in filter(workspace.is_protected, places):
        call.notes.touches(place)
    says = f"Extract {'' if is_whole else 'up to '}{counted(len(places), 'file')} from {where}"
    for words, found in {
        "overwriting": [each for each in places if os.path.lexists(each)],
        "with files that run by themselves or steer the agent:": list(filter(workspace.is_steering, places)),
        "with names that lead out of that folder:": [each for each in places if folder not in each.parents],
    }.items():
        says += f", {words} {first_few(map(workspace.shown, found))}" if found else ""
    why = None if all(is_plain for _, is_plain in members) else "the archive holds links or devices"
    call.notes.paths += places
    targets = [Target("file", workspace.shown(each)) for each in places[:MOST_TARGETS]]
    return runs.note(call, None, says, why=why, bound=bound, targets=targets)


def split(call: Call, program: Program) -> None:
    """The size of the file gives the number of pieces, and so their names."""
    if (parsed := options.parse(program, call.args)).has("--help", "--version") and len(call.args) == 1:
        return
    name, prefix, *_ = [*map(options.known, parsed.operands or ["-"]), "x"]
    call.reads(name)
    path = call.real_path(name)
    call.disk.require_unchanged(path)
    if name == "-" or is_system(path):
        raise NotKnown("how many files it makes is not known")
    if not os.path.lexists(path):  # It stops with an error.
        return

    size = re.fullmatch(r"(\d+)([KMG]?)(I?B)?", parsed.last("-b", "--bytes").upper())
    if size and path.is_file():
        unit = (1000 if size[3] == "B" else 1024) ** " KMG".index(size[2] or " ")
        count = -(-path.stat().st_size // (int(size[1]) * unit))
    elif not size and (content := file_contents.read(path)) is not None:
        count = content.count(b"\n") // int(parsed.last("-l", "--lines") or 1000) + 1
    else:
        raise NotKnown("how many files it makes is not known")
    letters = string.digits if parsed.has("-d", "--numeric-suffixes") else string.ascii_lowercase
    length = parsed.last("-a", "--suffix-length")
    if count > (_MOST_MEMBERS if length else (len(letters) - 1) * len(letters)):  # Later names get longer.
        raise NotKnown("it makes too many files to name")
    for suffix in islice(product(letters, repeat=int(length or 2)), count):
        call.changes("write", f"{prefix}{''.join(suffix)}{parsed.last('--additional-suffix')}")
