"""What is known of each program. The entries are in `readers/programs`, and users can add their own."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from signoff.model import effects

_Split = BeforeValidator(lambda value: value.split() if isinstance(value, str) else value)
Names = Annotated[frozenset[str], _Split]
#: `text` is no file. `name` is a file of which no content is shown. `none` is refused.
Role = Literal["text", "name", "read", "write", "append", "folder", "attributes", "delete", "none"]


class Program(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    #: Harmless options with no value. One that ends in `=` may have a value attached, as in `--color=auto`.
    flags: Names = frozenset()
    #: Options with a value that is text, a file that is read, and a file that is written.
    values: Names = frozenset()
    reads: Names = frozenset()
    writes: Names = frozenset()
    #: What each operand is. The last stands for all that follow.
    operands: Annotated[tuple[Role, ...], _Split] = ("none",)
    #: A regular expression that each `text` operand must match.
    only: str | None = None
    #: Options with which it goes into folders. `always` if it needs none.
    recursive: Names = frozenset()
    #: Options with which it still prints whole lines of its input and nothing else. Left out, it never does.
    filters: Names | None = None
    #: No argument can make it write, run a program or show a file.
    anything: bool = False
    #: Whether `-20` is an option, and whether options with one dash are words, as in `-version`.
    numbers: bool = False
    long_only: bool = False
    #: The function that reads its arguments, where the keys above cannot say what they mean.
    code: str | None = None
    #: For a program that is understood and not harmless. `says` may hold `{operands}`.
    effects: Annotated[Names, AfterValidator(lambda given: effects.check(given))] | None = None
    says: str | None = None
    danger: str | None = None

    @cached_property
    def valued(self) -> frozenset[str]:
        return self.values | self.reads | self.writes


Table = Mapping[str, Program]


def build(entries: Mapping[str, Mapping[str, Any]]) -> dict[str, Program]:
    """A key is a program, or a program and a subcommand. It may list several, with commas."""
    programs = ((names, Program.model_validate(entry)) for names, entry in entries.items())
    return {" ".join(name.split()): program for names, program in programs for name in names.split(",")}


@cache
def built_in() -> Table:
    files = sorted(Path(__file__).parents[1].joinpath("programs").glob("*.toml"))
    return {name: each for file in files for name, each in build(tomllib.loads(file.read_text("utf-8"))).items()}
