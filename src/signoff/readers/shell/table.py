"""What is known of each program. The entries are in `readers/programs`, and users can add their own."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, ValidationError

from signoff.model import effects
from signoff.model.errors import SignoffError, did_you_mean
from signoff.readers.hosts import Hosts


def _options(names: frozenset[str]) -> frozenset[str]:
    if odd := sorted(name for name in names if not re.fullmatch(r"-[^\s,]+|[()!,]|always", name)):
        raise ValueError(f"{odd[0]!r} is not an option. Write options with their dashes, and blanks between them")
    return names


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"it is not a regular expression ({error})") from None
    return text


def _asking(given: frozenset[str]) -> frozenset[str]:
    try:
        effects.check(given)
    except SignoffError as error:
        raise ValueError(error.message) from None
    if given & {"read", "reversible"}:
        raise ValueError("leave it out for a program that only reads, or that changes only the files that it names")
    return given


_Split = BeforeValidator(lambda value: value.split() if isinstance(value, str) else value)
Options = Annotated[frozenset[str], _Split, AfterValidator(_options)]
Pattern = Annotated[str, AfterValidator(_pattern)]
#: `text` is no file. `name` is a file of which no content is shown. `none` is refused.
Role = Literal["text", "name", "read", "write", "append", "folder", "attributes", "delete", "none"]


class Program(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    #: Harmless options with no value. One that ends in `=` may have a value attached, as in `--color=auto`.
    flags: Options = frozenset()
    #: Options with a value that is text, a file that is read, a file that is written, and the folder to run in.
    values: Options = frozenset()
    reads: Options = frozenset()
    writes: Options = frozenset()
    folder: Options = frozenset()
    #: Options with a value that must match a regular expression. A key may list several.
    choices: dict[str, Pattern] = {}
    #: What each operand is. The last stands for all that follow.
    operands: Annotated[tuple[Role, ...], _Split, Field(min_length=1)] = ("none",)
    #: Regular expressions that each `text` operand must match, and that all arguments, joined by blanks, must match.
    only: Pattern | None = None
    shape: Pattern | None = None
    #: Options with which it goes into folders. `always` if it needs none.
    recursive: Options = frozenset()
    #: Options with which it still prints whole lines of its input and nothing else. Left out, it never does.
    filters: Options | None = None
    #: No argument can make it write, run a program or show a file.
    anything: StrictBool = False
    #: Whether `-20` is an option, and whether options with one dash are words, as in `-version`.
    numbers: StrictBool = False
    long_only: StrictBool = False
    #: Whether its options are also those of its subcommands.
    global_options: StrictBool = False
    #: The function in this package that reads its arguments, such as `git_writes.push`, where the keys above cannot.
    code: str | None = None
    #: For curl and wget, the hosts to which a GET is harmless.
    hosts: Annotated[tuple[str, ...], _Split] = ()
    #: For a program that is understood and not harmless. `says` may hold `{program}`, and `{operands|if none}`.
    effects: Annotated[frozenset[str], _Split, AfterValidator(_asking)] | None = None
    says: str | None = None
    #: Words that an option adds to `says`, before its value.
    mentions: dict[str, str] = {}
    #: Files in its folder that decide what it does. Their content is bound to the plan.
    binds: Annotated[tuple[str, ...], _Split] = ()
    #: Why it is one of the worst calls: always, or if `danger_if` is found in its arguments.
    danger: str | None = None
    danger_if: Pattern | None = None

    @cached_property
    def chosen(self) -> dict[str, str]:
        return {name: pattern for names, pattern in self.choices.items() for name in names.split()}

    @cached_property
    def valued(self) -> frozenset[str]:
        return self.values | self.reads | self.writes | self.folder | frozenset(self.chosen)

    def below(self, parent: Program) -> Program:
        """With the global options of the program whose subcommand this is."""
        mine = {name: getattr(self, name) for name in Program.model_fields}
        shared = {name: getattr(parent, name) | mine[name] for name in _GLOBAL}
        return Program.model_construct(None, **mine | shared | {"global_options": True})


_GLOBAL = ("flags", "values", "reads", "writes", "folder", "choices", "mentions")
Table = Mapping[str, Program]
Entries = Mapping[str, Mapping[str, Any]] | str | os.PathLike[str]


@cache
def built_in() -> Table:
    files = sorted(Path(__file__).parents[1].joinpath("programs").glob("*.toml"))
    return _with_parents({name: each for file in files for name, each in _build(file).items()})


def extended(entries: Entries, hosts: Iterable[str] | str) -> Table:
    """The built-in table with a user's entries, given as a mapping or as the path of a TOML file."""
    added, codes = _build(entries), {each.code for each in built_in().values() if each.code}
    for name, program in added.items():
        if program.code is not None and program.code not in codes:
            raise _invalid(entries, f"[{name}] has no code {program.code!r}.{did_you_mean(program.code, codes)}")
    table, named = {**built_in(), **added}, tuple([hosts] if isinstance(hosts, str) else hosts)
    for name in ("curl", "wget"):
        table[name] = table[name].model_copy(update={"hosts": table[name].hosts + named})
        Hosts(table[name].hosts)
    return _with_parents(table) if added else table


def _with_parents(table: dict[str, Program]) -> Table:
    """A program of which only subcommands are listed is not harmless by itself."""
    parents = (" ".join(name.split()[:at]) for name in table for at in range(1, name.count(" ") + 1))
    return dict.fromkeys(parents, Program(shape="(?!)")) | table


def _invalid(entries: object, why: str) -> SignoffError:
    where = os.fspath(entries) if isinstance(entries, str | os.PathLike) else "`programs`"
    return SignoffError("invalid_tool", f"{where}: {why}")


def _build(entries: Entries) -> dict[str, Program]:
    """A key is a program, or a program and a subcommand. It may list several, with commas."""
    given: object = entries
    if isinstance(entries, str | os.PathLike):
        try:
            given = tomllib.loads(Path(entries).expanduser().read_text("utf-8-sig"))
        except OSError as error:
            raise _invalid(entries, f"the table of programs cannot be read ({error.strerror}).") from None
        except (ValueError, RecursionError) as error:
            raise _invalid(entries, f"it is not TOML in UTF-8 ({error}).") from None
    if not isinstance(given, Mapping):
        raise _invalid(entries, "give a mapping from each program to its entry, or the path of a TOML file.")
    table: dict[str, Program] = {}
    for names, entry in given.items():
        if not isinstance(names, str) or not all(map(str.strip, names.split(","))) or not isinstance(entry, Mapping):
            raise _invalid(entries, f'{names!r} must name a program, and hold keys such as flags = "-v".')
        try:
            program = Program.model_validate(dict(entry))
        except ValidationError as error:
            raise _invalid(entries, f"[{names}] {_first_problem(error)}") from None
        if not program.effects and (program.says or program.binds or (program.danger and not program.shape)):
            raise _invalid(entries, f'[{names}] would pass unasked. Add its effects, such as effects = "external".')
        table |= {" ".join(name.split()): program for name in names.split(",")}
    return table


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    key = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        return f"has no key {key!r}.{did_you_mean(key, Program.model_fields)}"
    return f"{key}: {problem['msg'].removeprefix('Value error, ').rstrip('.')}."
