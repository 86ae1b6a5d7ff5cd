"""What files hold now: their text, their number and size, and how much of it git could give back."""

import hashlib
import os
import stat
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from signoff.readers.workspace import Workspace, is_system
from signoff.runtime.file_states import look, open_file, walk

#: The most entries that are counted for one call.
MOST_COUNTED = 20_000
#: The most that is read of one file, and of all files to compare them with git.
READ_BYTES, _COMPARED_BYTES = 8_000_000, 64_000_000
_GIT_SECONDS = 5
_MOST_REPOSITORIES = 5


def read(path: Path | str, most: int = READ_BYTES) -> bytes | None:
    """None unless it is a regular file that can be read, and is no larger than `most`."""
    seen = look(str(path))
    if seen and stat.S_ISREG(seen.st_mode) and seen.st_size <= most and not is_system(Path(path)):
        with suppress(OSError), open_file(str(path)) as file:
            return file.read(most)
    return None


def text(data: bytes | None) -> str | None:
    with suppress(UnicodeDecodeError):
        found = data.decode("utf-16-le" if data.startswith(b"\xff\xfe") else "utf-8") if data is not None else None
        return None if found and "\0" in found else found
    return None


def digest(*parts: object) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(part if isinstance(part, bytes) else ascii(part).encode())
    return whole.hexdigest()[:32]


@dataclass(frozen=True)
class Tally:
    #: By path, all but the folders.
    files: Mapping[str, os.stat_result]
    folders: int
    #: False if there were too many to count. Which of them were counted is then a matter of chance.
    whole: bool

    @property
    def size(self) -> int:
        return sum(seen.st_size for seen in self.files.values())

    @property
    def version(self) -> str:
        listing = ((path, seen.st_size, seen.st_mtime_ns, seen.st_mode) for path, seen in sorted(self.files.items()))
        return digest(self.folders, *listing) if self.whole else "too many to list"


def tally(workspace: Workspace, trees: Iterable[Path], single: Iterable[Path] = ()) -> Tally:
    """The gate's own files are left out, since asking changes them."""
    roots = {path for path in trees if not is_system(path)}
    walked = walk(str(path) for path in roots if roots.isdisjoint(path.parents))
    found = dict(islice(walked, MOST_COUNTED + 1))
    found |= {name: seen for name in map(str, islice(single, MOST_COUNTED + 1)) if (seen := look(name))}
    folders = {path for path, seen in found.items() if stat.S_ISDIR(seen.st_mode)}
    files = {path: seen for path, seen in found.items() if path not in folders and not workspace.is_protected(path)}
    return Tally(files, sum(not workspace.is_protected(path) for path in folders), len(found) <= MOST_COUNTED)


@dataclass(frozen=True)
class InGit:
    missing: list[str]
    changed: list[str]
    #: Whether any of the files lies in a repository.
    has_repository: bool


def in_git(files: Mapping[str, os.stat_result]) -> InGit | None:
    """None if git cannot say. A repository that is itself among the files gives nothing back."""
    tops: dict[str, Path | None] = {}
    for folder in {path.rpartition("/")[0] or "/" for path in files}:
        above = (Path(folder), *Path(folder).parents)
        tops[folder] = next((each for each in above if look(f"{each}/.git")), None)
    repositories = {top for top in tops.values() if top and f"{top}/.git/HEAD" not in files}
    if len(repositories) > _MOST_REPOSITORIES:
        return None
    try:
        blobs = {path: blob for top in repositories for path, blob in _index(top).items()}
    except (OSError, subprocess.SubprocessError):
        return None
    changed, room = [], _COMPARED_BYTES
    for path in sorted(files.keys() & blobs.keys()):
        # `git status` would compare them too, but it runs the filters that a repository's settings name.
        if (data := read(path, min(room, READ_BYTES))) is not None:
            room -= len(data)
            kind = "sha1" if len(blobs[path]) == 40 else "sha256"
            forms = (data, data.replace(b"\r\n", b"\n"))
            if all(hashlib.new(kind, b"blob %d\0" % len(each) + each).hexdigest() != blobs[path] for each in forms):
                changed.append(path)
    return InGit(sorted(files.keys() - blobs.keys()), changed, bool(repositories))


def _index(top: Path) -> dict[str, str]:
    listing = subprocess.run(
        ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", "ls-files", "--stage", "-z"],
        cwd=top,
        env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_GIT_SECONDS,
        check=True,
    )
    entries = (line.partition("\t") for line in os.fsdecode(listing.stdout).split("\0")[:-1])
    return {f"{top}/{name}": facts.split()[1] for facts, _, name in entries}
