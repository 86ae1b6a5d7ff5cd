"""What a reader finds in one call to a general tool, such as a shell."""

from __future__ import annotations

from collections.abc import Awaitable, Iterator, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, Protocol

from signoff.model import bounds, canonical, effects
from signoff.model.errors import did_you_mean, invalid_tool
from signoff.model.facts import differences, facts_of, preview_from
from signoff.model.masking import Scrubber
from signoff.model.phrase import Phrase
from signoff.model.preview import Preview, invalid

#: The findings that conditions read as lists.
LISTS = ("programs", "paths", "tables", "hosts")
_TEXTS = ("danger", "forbidden", "headline")


@dataclass(frozen=True)
class Findings:
    """`effects` take the place of the tool's own. The preview's targets and preconditions are bound to the plan."""

    effects: Set[str]
    preview: Preview
    _: KW_ONLY
    #: Facts for conditions and grants. A program with a subcommand is listed with it, as in `git push`.
    programs: Sequence[str] = ()
    paths: Sequence[str] = ()
    tables: Sequence[str] = ()
    hosts: Sequence[str] = ()
    #: Each part of the call that was not understood, and why. With any, the facts above may be incomplete.
    unknown: Sequence[str] = ()
    #: What makes it one of the worst calls. The card puts this first, and asks for a deliberate confirmation.
    danger: str | None = None
    #: Why it is denied under any policy: it touches the gate itself.
    forbidden: str | None = None
    #: The files and folders of which an undo copy must be kept before it runs.
    undo: Sequence[str] = ()
    #: How many things it changes, where the preview's targets are only a sample.
    count: int | None = None
    #: The card's title in place of the summary. It is not bound, so its figures may change for other reasons.
    headline: str | None = None
    #: The programs that are the only reasons why the call asks: empty if there is any other reason. An allowance or
    #: a grant on `programs` reads these. Left out, they are `programs`, provided that nothing is `unknown`.
    asks_for: Sequence[str] | None = None
    #: The reader gave no answer. A person then decides, whatever the policy allows.
    failed: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "effects", effects.check(self.effects))
        if not isinstance(self.preview, Preview):
            raise invalid("Findings need a Preview, as in Findings({'read'}, Preview('List the files')).")
        for name in (*LISTS, "unknown", "undo", *([] if self.asks_for is None else ["asks_for"])):
            given = getattr(self, name)
            if not isinstance(given, list | tuple | Set) or not all(isinstance(each, str) for each in given):
                raise invalid(f"`{name}` is a list of texts.")
            object.__setattr__(self, name, tuple(sorted(given) if isinstance(given, Set) else given))
        if not all(isinstance(getattr(self, name), str | None) for name in _TEXTS):
            raise invalid(f"These are text: {', '.join(_TEXTS)}.")
        if self.count is not None and (type(self.count) is not int or self.count < 0):
            raise invalid("`count` is a whole number that is not negative.")

    @classmethod
    def failure(cls, why: str) -> Findings:
        preview = Preview("Make a call that could not be read")
        return cls({"irreversible"}, preview, unknown=[f"The whole call: its reader failed ({why})"], failed=True)

    def cautious(self) -> Findings:
        """What is unknown or dangerous asks, whatever effects its reader gave it."""
        if (self.unknown or self.danger) and all(effects.TIER_OF[each] < "L2" for each in self.effects):
            final = replace(self.preview, reversible=None, undo_within=None)
            return replace(self, effects={"irreversible"}, preview=final, undo=())
        return self

    def masked(self, scrub: Scrubber) -> Findings:
        """A caller chooses its secrets, and must not be able to hide a fact from the policy with one."""
        was = {name: list(getattr(self, name) or ()) for name in (*LISTS, "undo", "asks_for")}
        now: dict[str, Any] = {name: scrub(each) for name, each in was.items()}
        words = {name: scrub(getattr(self, name)) for name in _TEXTS} | {"unknown": scrub(list(self.unknown))}
        if now == was:
            return replace(self, **words)
        words["unknown"].append("A name in it: it repeats a secret argument")
        return replace(replace(self, **now | words), asks_for=(), undo=())

    def stored(self) -> dict[str, Any]:
        """As a plan's head holds them: without the preview, and without defaults."""
        given = {
            each.name: getattr(self, each.name) for each in fields(self)[2:] if getattr(self, each.name) != each.default
        }
        flat: dict[str, Any] = canonical.plain(given | {"effects": sorted(self.effects)}, bounds.PREVIEW_BYTES)
        return flat

    def as_json(self) -> dict[str, Any]:
        """As a host gives them to the gate."""
        return self.stored() | {
            "preview": facts_of(self.preview) | {"evidence": canonical.plain(self.preview.evidence)}
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Findings:
        return cls(**{**data, "preview": preview_from(data["preview"])})


def changes(old: Findings | None, new: Findings | None) -> Iterator[Phrase]:
    """What differs, beside the preview."""
    return differences("", *(replace(each, headline=None).stored() if each else {} for each in (old, new)))


class Reader(Protocol):
    """Trusted code that reads a call's text. It never runs the call, and changes nothing.

    If it has an attribute `of`, that must name an argument of its tool.
    """

    def read(self, args: Mapping[str, Any], /) -> Findings | Awaitable[Findings]: ...


def check_reader(reader: object, tool: str, schema: Mapping[str, Any]) -> None:
    if isinstance(reader, type) or not callable(getattr(reader, "read", None)):
        raise invalid_tool(f'The reader of {tool} must be an object with read(args), such as Shell("command").')
    of, known = getattr(reader, "of", None), schema.get("properties")
    if isinstance(of, str) and isinstance(known, Mapping) and of not in known:
        hint = did_you_mean(of, known) or f" It has: {', '.join(known) or 'none'}."
        raise invalid_tool(f"The reader of {tool} reads '{of}', but the tool has no such argument.{hint}")
