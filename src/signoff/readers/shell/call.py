"""One run of one program, as the code that knows the program sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from signoff.readers.notes import FileChange, Notes
from signoff.readers.shell.values import Output, State, Unknown, Value, source
from signoff.readers.workspace import resolved


class NotKnown(Exception):
    """What this run of the program does cannot be told. The text says why."""


@dataclass(frozen=True)
class Call:
    #: With its subcommand, once that is known: `git push`.
    name: str
    args: Sequence[Value]
    state: State
    notes: Notes
    #: Reads a program that this one starts, and shell text that it runs.
    start: Callable[[Call], Output] = field(repr=False)
    run_text: Callable[[str, State], Output] = field(repr=False)
    stdin: Output = field(default_factory=Output)

    @property
    def source(self) -> str:
        return " ".join([self.name, *map(source, self.args)])

    def runs(self, words: Sequence[Value], **changes: Any) -> Output:
        if not words or not isinstance(words[0], str):
            raise NotKnown("which program it starts is not known")
        return self.start(replace(self, name=words[0], args=words[1:], **changes))

    def path(self, name: str) -> Path:
        """As it was named, from the folder in which the program runs."""
        if self.state.folder is None and not name.startswith("/"):
            raise NotKnown("the folder in which it runs is not known")
        return Path(self.state.folder or "/", "/" + name.lstrip("/") if name.startswith("/") else name)

    def names(self, value: Value) -> Iterator[str]:
        """Every file name that the value may be."""
        if isinstance(value, str):
            yield value
        elif (names := value.among and value.among()) is None:
            raise NotKnown(f"which file {value.source} names is not known")
        else:
            yield from dict.fromkeys(names)

    def looks_at(self, value: Value) -> None:
        if isinstance(value, str) and self.state.folder:
            self.notes.named(resolved(self.path(value), follow=False))

    def reads(self, value: Value, **how: Any) -> None:
        for name in self.names(value):
            if name != "-":
                self.notes.read(self.path(name), **how)

    def changes(self, kind: Any, value: Value, *, follow: bool = True, **more: Any) -> None:
        """`follow` is false for a program that acts on a symbolic link itself."""
        for name in self.names(value):
            path = resolved(self.path(name), follow=follow or name.endswith(("/", "/.")))
            self.notes.change(FileChange(kind, path, **more))
        if isinstance(value, Unknown):
            self.notes.unknown(self.source, "the files that it changes are chosen as it runs")
