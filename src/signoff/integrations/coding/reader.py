"""Reads a coding agent's calls for any host: in its project, from its folder, and with the gate's own files barred."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cached_property
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import bracex

from signoff.integrations.connect.hosts import CLAUDE, CODEX, GEMINI
from signoff.model.findings import Findings
from signoff.model.preview import Preview
from signoff.model.short_text import clip, storable
from signoff.readers import file_contents, patterns
from signoff.readers.notes import FileChange, Notes
from signoff.readers.workspace import Workspace, resolved

_MOST_FOLDERS = 8
_SETTINGS = {
    CLAUDE: ("settings.json", "settings.local.json"),
    CODEX: ("hooks.json", "config.toml"),
    GEMINI: ("settings.json", "trustedFolders.json"),
}
_WORD = re.compile(r"""[^\s"'`;|&<>(),=:\0]+""")


@dataclass(frozen=True)
class Project:
    #: The workspace. It stays the same when the agent changes its folder.
    root: Path
    #: Where the agent is now.
    folder: Path
    #: Each with its links resolved.
    protected: tuple[Path, ...] = ()
    #: What the policy says to this tool's reader, such as `hosts`.
    options: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(resolved(self.root), self.protected)

    def path(self, name: str) -> Path:
        return self.folder / os.path.expanduser(name)  # noqa: PTH111 - `Path` raises for an unknown user.

    def only_reads(self, found: Findings) -> bool:
        """Whether a call only reads, and keeps to the project."""
        root, paths = resolved(self.root), {self.folder, *map(Path, found.paths)} - {Path(os.devnull)}
        return set(found.effects) == {"read"} and all(resolved(each).is_relative_to(root) for each in paths)

    def shell(self, command: object, *, background: bool = False, unsandboxed: bool = False) -> Findings:
        from signoff.readers.shell import Shell

        options = {name: self.options[name] for name in ("programs", "hosts") if self.options.get(name)}
        reader = Shell("command", root=self.root, folder=self.folder, protected=self.protected, **options)
        found = reader.read({"command": command})
        if found.unknown and not found.forbidden:  # A program that is not known may be given one of the gate's files.
            found = replace(found, forbidden=self.trespass(command, in_words=True))
        if unsandboxed:
            return replace(_asking(found, "Outside the sandbox"), asks_for=())
        # It goes on while later calls change its files, so neither this reading nor an undo copy would hold.
        return _asking(found, "In the background") if background else found

    def change(self, *changes: FileChange) -> Findings:
        notes = Notes(self.workspace)
        for change in changes:
            notes.change(change)
        return notes.findings("Change no file")

    def read(self, name: str, verb: str = "Read") -> Findings:
        notes = Notes(self.workspace)
        for path in self._meanings(name):
            notes.read(path)
        return notes.findings(f"{verb} {self._said(path)}")

    def list(self, name: str, pattern: str) -> Findings:
        """Names alone give nothing away, except where the folder itself holds credentials."""
        start = Path(name, *takewhile(lambda part: not re.search(r"[*?\[{]", part), Path(pattern).parts))
        return self.read(str(start), f"List {clip(pattern, 100)} in")

    def search(self, name: str, pattern: str, glob: str = "") -> Findings:
        """As ripgrep does it: a glob chooses the files, and without one those that git ignores are left out."""
        notes, needed = Notes(self.workspace), patterns.needs(pattern)

        def shows(path: Path) -> bool:
            if not patterns.may_match(needed, file_contents.read(path)):
                return False
            chosen = _is_chosen(path, glob)
            return not _is_ignored(path, resolved(start)) if chosen is None else chosen

        for start in self._meanings(name):
            notes.read(start, recursive=True, shows=shows)
        return notes.findings(f"Search {self._said(start)} for {clip(pattern, 100)}")

    def fetch(self, url: object) -> Findings:
        from signoff.readers.http import Http

        return Http("url", hosts=self.options.get("hosts") or ()).read({"url": url})

    def trespass(self, value: object, *, in_words: bool = False) -> str | None:
        """Why a call that no reader understands is denied: it names one of the gate's files."""
        last_parts = {each.name.casefold() for each in self.workspace.protected}
        for text in _texts(value):
            text = re.sub(r"\$\{?HOME\}?", "~", storable(text)).replace("\0", "")
            words = _WORD.findall(text) if in_words else []
            entered = [after for word, after in pairwise(words) if word in ("cd", "pushd", "-C")][:_MOST_FOLDERS]
            folders = {self.folder, *map(self.path, entered)}
            for name in dict.fromkeys([text.strip().removeprefix("file://")[:4096], *words]):
                for folder in folders:
                    path = os.path.join(folder, os.path.expanduser(name))  # noqa: PTH111, PTH118
                    is_likely = "/" in name or name.casefold() in last_parts or os.path.lexists(path)
                    if is_likely and self.workspace.is_protected(real := resolved(Path(path))):
                        return storable(f"It touches {real}, which belongs to the gate.")
        return None

    def _meanings(self, name: str) -> tuple[Path, ...]:
        """After a link, `..` leads the system to one folder, and a host that shortens the path first to another."""
        return tuple(dict.fromkeys([self.path(name), Path(os.path.normpath(self.path(name)))]))

    def _said(self, path: Path) -> str:
        return "the project" if resolved(path) == resolved(self.root) else self.workspace.said(resolved(path))


@dataclass(frozen=True)
class ProjectReader:
    """The reader of one of a host's tools."""

    #: Its name in a policy: `shell`, `files` or `http`.
    kind: str
    project: Project
    reads: Callable[[Project, Mapping[str, Any]], Findings]

    def read(self, args: Mapping[str, Any], /) -> Findings:
        return self.reads(self.project, args)

    def with_options(self, options: Mapping[str, Any]) -> ProjectReader | None:
        """A policy that names this kind of reader for the tool sets its options, and does not replace it."""
        if options["reader"] != self.kind:
            return None
        project = self.project
        root = project.root / Path(options.get("root", ".")).expanduser()
        more = (project.root / Path(each).expanduser() for each in options.get("protected", ()))
        return replace(self, project=Project(root, project.folder, (*project.protected, *map(resolved, more)), options))


def named_files(project: Project, tool: str, args: Mapping[str, Any]) -> ProjectReader | None:
    """For a tool with no reader: one that forbids the call, if an argument names one of the gate's files."""
    is_code = "command" in args or "code" in args or "script" in args
    if not (why := project.trespass(args, in_words=is_code)):
        return None
    return ProjectReader("", project, lambda *_: Findings({"irreversible"}, Preview(f"Call {tool}"), forbidden=why))


def host_settings(root: Path) -> Iterator[Path]:
    """The files in which the hosts keep their hooks, for the user and for the project."""
    for host, files in _SETTINGS.items():
        yield from (folder / file for folder in (host.folder(), root / f".{host.name}") for file in files)
    yield from map(Path, ("/etc/claude-code", "/Library/Application Support/ClaudeCode"))


def _asking(found: Findings, how: str) -> Findings:
    def titled(title: str) -> str:
        return f"{how}: {title[:1].lower()}{title[1:]}"

    preview = replace(found.preview, summary=titled(found.preview.summary), reversible=None, undo_within=None)
    effects = set(found.effects) - {"read", "reversible"}
    return replace(
        found,
        effects=effects or {"irreversible"},
        preview=preview,
        headline=found.headline and titled(found.headline),
        undo=(),
        asks_for=found.asks_for if effects and not found.undo else (),
    )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(each)


def _is_chosen(path: Path, glob: str) -> bool | None:
    """None where the glob leaves it to the ignore files."""
    try:
        globs = [each for word in glob.split() for whole in bracex.expand(word, limit=100) for each in whole.split(",")]
    except bracex.ExpansionLimitException:
        return True
    names = [each.rpartition("/")[2] for each in globs if not each.startswith("!")]
    return any(re.search(r"[\[\\{]", name) or fnmatch(path.name, name) for name in names) if names else None


def _is_ignored(path: Path, start: Path) -> bool:
    """A search that starts in an ignored folder goes through it."""
    if any((each / name).exists() for each in path.parents for name in (".ignore", ".rgignore")):
        return False
    command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", "check-ignore", "--", str(start), str(path)]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        ignored = subprocess.run(command, cwd=path.parent, env=plain, capture_output=True, timeout=5).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    return ignored.splitlines() == [os.fsencode(path)]
