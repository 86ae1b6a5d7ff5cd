"""The reader of shell commands."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from signoff.model.findings import Findings
from signoff.readers.shell import reading, table
from signoff.readers.workspace import Location, Workspace


class Shell:
    """Reads the argument `of` as a bash command line.

    `root` is the workspace: a change below it can be undone. `folder` is where the command starts, if not there.
    `programs`, a mapping or a TOML file, adds entries to the table of known programs, or replaces them. A GET to one
    of `hosts` is harmless. `protected` paths are never touched.
    """

    def __init__(
        self,
        of: str = "command",
        *,
        root: Location | None = None,
        folder: Location | None = None,
        programs: table.Entries | None = None,
        hosts: Iterable[str] = (),
        protected: Iterable[Location] = (),
    ) -> None:
        self.of = of
        self._folder = Path(folder or root or ".").absolute()
        self._workspace = Workspace.of(root, protected)
        self._table = table.extended({} if programs is None else programs, hosts)

    def read(self, args: Mapping[str, Any], /) -> Findings:
        return reading.findings(self._table, self._workspace, self._folder, args.get(self.of))
