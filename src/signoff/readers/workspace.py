"""What a path is to an agent: inside its workspace or not, a credential, or a file that runs by itself."""

from __future__ import annotations

import os
import re
import shutil
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from signoff.readers import budget
from signoff.runtime import undo_copies

Location = str | os.PathLike[str]
#: The most entries that are looked through below one folder. With more, what it holds is not known.
MOST_ENTRIES = 100_000
_SNIFFED_BYTES = 1 << 20
_LISTS: dict[str, str] = tomllib.loads(Path(__file__).with_name("paths.toml").read_text("utf-8"))
_CREDENTIAL_TEXT = re.compile(
    rb"PRIVATE KEY|://(?=[^/\s@]*+@)[^/\s@]*(:[^/\s@]+|[\w-]{20})@|(?i:extraheader|password|token) *="
)
_SECRET_NAME = r"(?:password|passwd|passphrase|secret|token|(?:api|access|private|secret)[_-]?key)"
_BARE_VALUE = r"[\w+/=!@#%^&*-]"
_SECRET_TEXT = re.compile(
    r"PRIVATE KEY( BLOCK)?-----"
    r"|\b(AKIA[0-9A-Z]{16}|(gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|sk-|AIza)[\w-]{16})"
    r"|://[^\s/:@]{0,100}:[^\s/@${<]{1,200}@"
    # A literal that is given to a name such as `password`: in quotes, or bare as in a settings file.
    rf"""|(?i:{_SECRET_NAME})["']?[ \t]{{0,9}}(=>|[:=])[ \t]{{0,9}}["'][^\s"'${{<]{{4}}"""
    # A very long value is not followed to its end, which would take quadratic time.
    rf"|(?i:{_SECRET_NAME})(=|: | = )(?!None|True|False|null|true|false){_BARE_VALUE}{{6,1000}}+(\r?$|{_BARE_VALUE})",
    re.MULTILINE,
)
#: Each match of the pattern above holds one of these. They are far quicker to look for.
_SECRET_SIGNS = ["pass", "secret", "token", "key", "://", "akia", "aiza", "sk-", "k_live_", "xox", "glpat-", "_pat_"]
_SECRET_SIGNS += [f"gh{kind}_" for kind in "pousr"]


@cache
def _pattern(kind: str, end: str = "(/|$)", start: str = "(^|/)") -> re.Pattern[str]:
    patterns = (each.replace(".", r"\.").replace("*", "[^/]*") for each in _LISTS[kind].split())
    return re.compile(f"{start}({'|'.join(patterns)}){end}", re.IGNORECASE)


@cache
def _last_parts(kind: str) -> re.Pattern[str]:
    parts = (each.rpartition("/")[2].replace(".", r"\.").replace("*", ".*") for each in _LISTS[kind].split())
    return re.compile("|".join(parts), re.IGNORECASE | re.DOTALL)


def _ends_with(kind: str, name: str) -> bool:
    """The last part rules out nearly every name, and far more quickly."""
    return bool(_last_parts(kind).fullmatch(name.rpartition("/")[2]) and _pattern(kind, "$").search(name))


@lru_cache(4096)
def _lies_in(kind: str, folder: str) -> bool:
    return bool(_pattern(kind).search(folder))


def slashed(path: Path | str) -> str:
    """With / between its parts, also on Windows."""
    return str(path).replace(os.sep, "/")


def is_listed(kind: str, name: str, *, whole: bool = False) -> bool:
    """Whether a list in paths.toml matches a part of the name, or the whole of it."""
    name = slashed(name)
    if whole:
        return bool(_pattern(kind, "$", "^").search(name))
    return _ends_with(kind, name) or _lies_in(kind, name.rpartition("/")[0])


def holds_secret(text: str) -> bool:
    lines = zip(text.split("\n"), text.lower().split("\n"), strict=True)
    return any(_SECRET_TEXT.search(line) for line, lower in lines if any(sign in lower for sign in _SECRET_SIGNS))


def _sniffed(path: Path) -> bytes:
    """The start of a regular file. One that is longer may hold a secret further on."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_SNIFFED_BYTES)
    return b""


def is_system(path: Path) -> bool:
    """What these stand for depends on the process that opens them, so they cannot be resolved here."""
    return f"/{os.path.normpath(path).lstrip('/')}/".startswith(("/dev/", "/proc/")) and path.is_absolute()


def resolved(path: Path, *, follow: bool = True) -> Path:
    """Without `follow`, a last part that is a symbolic link stands for itself."""
    if is_system(path):
        return Path(os.path.normpath(path))
    if follow or path.name in ("", ".."):
        return Path(os.path.realpath(path))
    # Thousands of paths share a few folders.
    known, folder = budget.folders(), str(path.parent)
    if folder not in known:
        known[folder] = Path(os.path.realpath(folder))
    return known[folder] / path.name


def below(folder: Path, *, installed: bool = True) -> Iterator[os.DirEntry[str]]:
    """Every entry, with links not followed. A folder that cannot be listed is passed over, as programs do."""
    folders, count = [str(folder)], 0
    while folders:
        try:
            with os.scandir(folders.pop()) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            continue
        budget.spend(1 + len(entries))
        if (count := count + len(entries)) > MOST_ENTRIES:
            raise budget.TooMany
        yield from entries
        inner = (entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
        folders += (path for path in inner if installed or not _ends_with("installed", slashed(path)))


@dataclass(frozen=True)
class Workspace:
    #: With none, no change to a file is harmless.
    root: Path | None
    #: The gate's own files, and the settings that put it in the agent's way.
    protected: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "protected", (*self.protected, undo_copies.folder()))

    @classmethod
    def of(cls, root: Location | None, protected: Iterable[Location]) -> Workspace:
        return cls(resolved(Path(root)) if root else None, tuple(resolved(Path(each)) for each in protected))

    def holds(self, path: Path) -> bool:
        return self.root is not None and str(path).startswith(f"{self.root}{os.sep}")

    def shown(self, path: Path) -> str:
        """From the root, for a path below it, and else in full."""
        return str(path)[len(str(self.root)) + 1 :] if self.holds(path) else str(path)

    def said(self, path: Path) -> str:
        """As `shown`, and also from the root for a path beside it: `../other.txt`."""
        is_beside = self.root and len(self.root.parts) > 3 and self.root.parent in path.parents and path != self.root
        return os.path.relpath(path, self.root) if is_beside else self.shown(path)

    def is_credential(self, path: Path) -> bool:
        if is_system(path):
            return str(path) not in _LISTS["system"].split()
        name = slashed(self.shown(path))
        if is_named := is_listed("credentials", name):
            if _ends_with("public", name):
                return False
            if not _ends_with("code", name) or is_listed("credential_folders", name):
                return True
        elif is_listed("credential_folders", name):
            return not _ends_with("public", name)
        if is_named or _ends_with("maybe_secrets", name):
            data = _sniffed(path)
            return len(data) == _SNIFFED_BYTES or holds_secret(data.decode(errors="replace"))
        if _ends_with("maybe_credentials", name):
            data = _sniffed(path)
            is_public = path.suffix.lower() != ".pem" or b"CERTIFICATE" in data or b"PUBLIC KEY" in data
            return not is_public or len(data) == _SNIFFED_BYTES or bool(_CREDENTIAL_TEXT.search(data))
        return False

    def credentials_below(self, folder: Path) -> Iterator[Path]:
        """Links are followed, since some programs do."""
        folders, seen = [folder], {folder}
        while folders:
            if (start := folders.pop()).parent == start or is_system(start) or len(seen) > 100:
                raise budget.TooMany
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
        if is_listed("steering", name) or is_listed("environments", name) or _is_loaded(path):
            return True
        if _pattern("system_settings", start="^").search(str(path)):
            return True
        # A file named HEAD makes its folder a git repository, with settings of its own.
        return (path.name.upper() == "HEAD" and not path.is_dir()) or (name[:1] == "." and self.root == self.home)

    @cached_property
    def home(self) -> Path:
        return resolved(Path.home())

    def is_protected(self, path: Path | str) -> bool:
        return bool(self._protected.match(slashed(path).casefold()))

    @cached_property
    def _protected(self) -> re.Pattern[str]:
        """A SQLite database has files beside it whose names start with its own."""
        names = "|".join(re.escape(slashed(each).casefold()) for each in self.protected)
        return re.compile(f"({names})($|/|-wal$|-shm$|-journal$)")


def _is_loaded(path: Path) -> bool:
    """Whether the environment makes programs run it, or take settings from it."""
    search_path = os.environ.get("PATH", "")
    if path.parent in _folders(search_path) or (re.search(r"(^|:)(?!/)", search_path) and shutil.which(path.name)):
        return True
    if os.environ.get("LD_LIBRARY_PATH") and re.search(r"\.so(\.|$)", path.name):
        return True
    named = _folders(os.pathsep.join(filter(None, map(os.environ.get, _LISTS["steering_variables"].split()))))
    return any(f"{path}{os.sep}".startswith(f"{each}{os.sep}") for each in named)


@cache
def _folders(search_path: str) -> frozenset[Path]:
    return frozenset(resolved(Path(each)) for each in search_path.split(os.pathsep) if Path(each).is_absolute())
