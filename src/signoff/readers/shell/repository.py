"""Facts about a git repository, from git commands that write nothing and run nothing that it configures."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from signoff.readers import budget
from signoff.readers.shell.values import NotKnown, TooSlow
from signoff.readers.workspace import resolved

_SECONDS = 3
#: What one run of git costs, so that a call starts only a few hundred.
_STEPS = 1_000
_SAFE_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}
_SAFE_SETTINGS = (
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "diff.autoRefreshIndex=false",
    "diff.relative=false",
    "log.showSignature=false",
    "color.ui=false",
    "submodule.recurse=false",
    "grep.fullName=true",
)
#: For each command that compares files.
PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "-z")


def _git(folder: Path, *words: str, given: str = "") -> subprocess.CompletedProcess[bytes]:
    budget.spend(_STEPS)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_TRACE")}
    try:
        return subprocess.run(
            ["git", "--no-pager", "-C", str(folder), *words],
            input=os.fsencode(given),
            env=environment | _SAFE_ENVIRONMENT,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TooSlow("git could not be asked about the repository in time") from None
    except (OSError, ValueError):
        raise NotKnown("git could not be asked about the repository") from None


@dataclass(frozen=True)
class Setting:
    #: The file that holds it.
    origin: Path | None
    key: str
    value: str


def settings(folder: Path, top: Path) -> list[Setting]:
    """git names a file from the top of the work tree."""
    if (ran := _git(folder, "config", "--list", "--show-origin", "-z")).returncode:
        raise NotKnown("git's settings cannot be read")
    fields = os.fsdecode(ran.stdout).split("\0")
    return [
        Setting(resolved(top / origin[5:]) if origin.startswith("file:") else None, *entry.partition("\n")[::2])
        for origin, entry in zip(fields[::2], fields[1::2], strict=False)
    ]


@dataclass(frozen=True)
class Repository:
    #: Where the command runs, the top of the work tree, and the folders with git's own files and with its hooks.
    folder: Path
    top: Path
    own: tuple[Path, Path]
    hooks: Path
    settings: list[Setting]

    @classmethod
    def at(cls, folder: Path) -> Repository | None:
        folder = resolved(folder)
        ran = _git(folder, "rev-parse", "--git-dir", "--git-common-dir", "--git-path", "hooks", "--show-cdup")
        if ran.returncode and ran.stderr.startswith(b"fatal: not a git repository (or any"):
            return None
        lines = os.fsdecode(ran.stdout).split("\n")[:-1]
        if ran.returncode or len(lines) not in (3, 4):
            raise NotKnown("git cannot open the repository")
        own, common, hooks, top = (resolved(folder / line) for line in (lines * 2)[:4])
        return cls(folder, top, (own, common), hooks, settings(folder, top))

    def setting(self, key: str) -> str | None:
        return next((each.value for each in reversed(self.settings) if each.key == key), None)

    def run(self, *words: str, given: str = "") -> subprocess.CompletedProcess[bytes]:
        filters = [each.key for each in self.settings if re.fullmatch(r"(?s)filter\..*\.\w+", each.key)]
        if any("=" in key for key in filters):
            raise NotKnown("the repository has a filter that cannot be turned off")
        off = (*_SAFE_SETTINGS, *(f"{key}=" for key in filters))
        return _git(self.folder, *(word for each in off for word in ("-c", each)), *words, given=given)

    def ask(self, *words: str, given: str = "", codes: tuple[int, ...] = (0,)) -> str:
        if (ran := self.run(*words, given=given)).returncode not in codes:
            raise NotKnown(f"git finds an error in it ({os.fsdecode(ran.stderr).partition(chr(10))[0][:100]})")
        return os.fsdecode(ran.stdout).removesuffix("\n")

    def names(self, *words: str, codes: tuple[int, ...] = (0,)) -> list[str]:
        return [name for name in self.ask(*words, codes=codes).split("\0") if name]

    def commit(self, name: str) -> str | None:
        if name.startswith("-"):
            return None
        return self.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}", codes=(0, 1, 128)) or None

    def branch(self) -> str | None:
        return self.ask("symbolic-ref", "--quiet", "HEAD", codes=(0, 1)).removeprefix("refs/heads/") or None

    def authors(self, *revisions: str) -> list[str]:
        """One for each commit."""
        return self.ask("log", "--no-patch", "--format=%ae.", *revisions, "--").splitlines()

    def status(self, *paths: str, untracked: bool = False, ignored: bool = False) -> dict[str, str]:
        """Each changed file, from the top, with git's two letters for the index and the work tree."""
        which = ["-uall" if untracked else "-uno", *["--ignored"] * ignored]
        found = self.names(
            "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", *which, "--", *paths
        )
        return {line[3:]: line[:2] for line in found}

    def objects(self, names: list[str]) -> list[tuple[str, int]]:
        """The type and the size of each. One that does not exist has the type `missing`."""
        given = "".join(f"{name}\n" if "\n" not in name else "\n" for name in names)
        lines = self.ask("cat-file", "--batch-check=%(objecttype) %(objectsize)", given=given).split("\n")
        found = (re.fullmatch(r"(\w+) (\d+)", line) for line in lines[: len(names)])
        return [(each[1], int(each[2])) if each else ("missing", 0) for each in found]

    def blobs(self, names: list[str], most_bytes: int) -> dict[str, bytes]:
        """The content of those that are files, and small enough."""
        found = zip(names, self.objects(names), strict=True)
        sizes = {name: size for name, (kind, size) in found if kind == "blob" and size <= most_bytes}
        rest, blobs = self.run("cat-file", "--batch=", given="".join(f"{name}\n" for name in sizes)).stdout, {}
        for name, size in sizes.items():
            blobs[name], rest = rest[1 : size + 1], rest[size + 2 :]
        return blobs
