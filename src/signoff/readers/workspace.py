"""What a path is to an agent: inside its workspace or not, a credential, or a file that runs by itself."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

#: The most entries that are looked through below one folder. With more, what it holds is not known.
MOST_ENTRIES = 100_000
_SNIFFED_BYTES = 1 << 20
_CREDENTIAL_TEXT = re.compile(rb"PRIVATE KEY|://[^/\s@]*(:[^/\s@]+|[\w-]{20})@|(?i:extraheader|password|token) *=")


class TooMany(Exception):
    """A folder holds more than `MOST_ENTRIES` entries."""


@cache
def _known() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("paths.toml").read_text("utf-8"))


@cache
def _pattern(kind: str, end: str = "(/|$)") -> re.Pattern[str]:
    patterns = (each.replace(".", r"\.").replace("*", "[^/]*") for each in _known()[kind].split())
    return re.compile(f"(^|/)({'|'.join(patterns)}){end}", re.IGNORECASE)


def is_system(path: Path) -> bool:
    """What these stand for depends on the process that opens them, so they cannot be resolved here."""
    return Path(os.path.normpath(path)).parts[1:2] in (("dev",), ("proc",))


def resolved(path: Path, *, follow: bool = True) -> Path:
    """Without `follow`, a last part that is a symbolic link stands for itself."""
    if is_system(path):
        return Path(os.path.normpath(path))
    if follow or path.name in ("", ".."):
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name)


def below(folder: Path, *, installed: bool = True) -> Iterator[os.DirEntry[str]]:
    """Every entry, with links not followed. A folder that cannot be listed is passed over, as programs do."""
    folders, count = [str(folder)], 0
    while folders:
        try:
            with os.scandir(folders.pop()) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            continue
        if (count := count + len(entries)) > MOST_ENTRIES:
            raise TooMany
        yield from entries
        inner = (entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
        folders += (path for path in inner if installed or not _pattern("installed", "$").search(path))


@dataclass(frozen=True)
class Workspace:
    #: With none, no change to a file is harmless.
    root: Path | None
    #: The gate's own files, and the settings that put it in the agent's way.
    protected: tuple[Path, ...] = ()

    def holds(self, path: Path) -> bool:
        return self.root is not None and self.root.parent != self.root and self.root in path.parents

    def shown(self, path: Path) -> str:
        return os.path.relpath(path, self.root) if self.holds(path) else str(path)

    def is_credential(self, path: Path) -> bool:
        if is_system(path):
            return str(path) not in _known()["system"].split()
        name = self.shown(path)
        if _pattern("credentials").search(name):
            return not _pattern("public", "$").search(name)
        if _pattern("maybe_credentials", "$").search(name) and path.is_file() and os.access(path, os.R_OK):
            with path.open("rb") as file:
                return bool(_CREDENTIAL_TEXT.search(file.read(_SNIFFED_BYTES)))
        return False

    def credentials_below(self, folder: Path) -> Iterator[Path]:
        """Links are followed, since some programs do."""
        folders, seen = [folder], {folder}
        while folders:
            if (start := folders.pop()).parent == start or is_system(start) or len(seen) > 100:
                raise TooMany
            for entry in below(start, installed=False):
                path = Path(entry.path)
                real = resolved(path) if entry.is_symlink() else path
                if not entry.is_dir():
                    if self.is_credential(path) or (real != path and self.is_credential(real)):
                        yield real
                elif real != path and not seen.intersection([real, *real.parents]):
                    seen.add(real)
                    folders.append(real)

    def is_steering(self, path: Path) -> bool:
        name = self.shown(path)
        is_home_setting = self.root == Path.home() and name.startswith(".")
        return is_home_setting or bool(_pattern("steering").search(name)) or path.parent in _program_folders()

    def is_protected(self, path: Path) -> bool:
        """A SQLite database has files beside it whose names start with its own."""
        name = str(path).casefold()
        return any(
            re.match(rf"{re.escape(str(each).casefold())}($|/|-wal$|-shm$|-journal$)", name) for each in self.protected
        )


def _program_folders() -> frozenset[Path]:
    return _folders(os.environ.get("PATH", ""))


@cache
def _folders(search_path: str) -> frozenset[Path]:
    return frozenset(resolved(Path(each)) for each in search_path.split(os.pathsep) if Path(each).is_absolute())
