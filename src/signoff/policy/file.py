"""Read a policy from a file or a mapping, and point at the line of each mistake."""

import os
import typing
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic

from signoff.model import bounds, canonical
from signoff.model.errors import SignoffError, did_you_mean
from signoff.policy import conditions, descriptions, gaps
from signoff.policy.facts import Facts
from signoff.policy.rules import Description, Part, Policy, fits
from signoff.policy.values import BUILT, TYPED

Place = Sequence[str | int]


def _invalid(*problems: str) -> SignoffError:
    return SignoffError("invalid_policy", "\n".join(problems))


@dataclass(frozen=True)
class Source:
    """A policy as it was written."""

    name: str
    data: Any
    #: Whether the file has only comments, or keys with nothing under them. A failed copy can leave such a file.
    blank: bool = False
    #: Whether it was built in Python, where a number is seconds.
    built: bool = False

    def refuse_if_blank(self) -> None:
        if self.blank:
            raise _invalid(f"{self.name} is empty, and would take away every rule. If that is meant, write {{}} in it.")

    def at(self, place: Place, problem: str) -> str:
        line, node = None, self.data
        for step in place:
            if isinstance(node, Mapping):
                step = next((key for key in node if str(key).upper() == str(step).upper()), step)
            try:
                marks, node = getattr(node, "lc", None), node[step]
                line = marks.data[step][0] + 1 if marks else line
            except (LookupError, TypeError):
                break
        where = f"{self.name}, line {line}" if line else self.name
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
        return f"{where}: {path}: {problem}" if path else f"{where}: {problem}"


def read(policy: str | os.PathLike[str] | Mapping[str, Any]) -> Source:
    if isinstance(policy, Mapping):
        return Source("policy", policy, built=True)
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import DuplicateKeyError
    from ruamel.yaml.error import MarkedYAMLError, YAMLError
    from ruamel.yaml.tokens import TagToken

    path = Path(policy)
    try:
        if path.stat().st_size > bounds.POLICY_BYTES:
            raise _invalid(f"{path} is larger than the limit of 1 MiB.")
        content = path.read_bytes()
        # YAML reads `when: ! reversible` as a tag and a value, and so would drop the negation.
        if tag := next((token for token in YAML().scan(content) if isinstance(token, TagToken)), None):
            raise _invalid(
                f"{path}, line {tag.start_mark.line + 1}: YAML gives a leading ! a meaning of its own. "
                "Put quotes around the condition."
            )
        data = YAML().load(content)
    except OSError as error:
        raise _invalid(f"Cannot read the policy {path}: {error.strerror}.") from None
    except MarkedYAMLError as error:
        problem = str(error.problem).partition(" with value")[0]
        fix = "Keep one, or merge the two." if isinstance(error, DuplicateKeyError) else _SYNTAX
        if problem == "but found another document":
            problem, fix = "a second YAML document starts here", "Remove the ---, and merge the two."
        if "\xa0" in content.decode(errors="ignore"):
            fix += " The file has a no-break space, which YAML does not take for a space."
        raise _invalid(f"{path}, line {error.problem_mark.line + 1}: {problem}. {fix}") from None
    except (YAMLError, ValueError, RecursionError) as error:
        raise _invalid(f"{path} cannot be read as YAML in UTF-8: {error}") from None
    blank = data is None or (isinstance(data, Mapping) and bool(data) and all(each is None for each in data.values()))
    return Source(str(path), {} if data is None else data, blank)


_SYNTAX = "Indent with spaces, and put quotes around a condition and around a name that starts with *."


def parse(source: Source) -> Policy:
    if not isinstance(source.data, Mapping):
        raise _invalid(source.at((), f"A policy is a mapping with the keys {', '.join(Policy.model_fields)}."))
    try:
        data = canonical.plain(source.data, bounds.POLICY_BYTES)
        policy = Policy.model_validate(data, context=BUILT if source.built else TYPED)
    except SignoffError as error:
        raise _invalid(source.at((), error.message)) from None
    except pydantic.ValidationError as error:
        problems = error.errors()
        # A list whose only entry is wrong is reported as too short as well.
        causes = [p for p in problems if p["type"] != "too_short"] or problems
        raise _invalid(*(source.at(problem["loc"], _explain(problem)) for problem in causes[:20])) from None
    seen: set[str] = set()
    for section, index, entry in policy.entries():
        if entry.name in seen:
            problem = f"The name '{entry.name}' is used twice. Verdicts cite it, so rename one."
            raise _invalid(source.at((section, index, "name"), problem))
        seen.add(entry.name)
        for key in ("tools", "approvers", "escalate_to", "evidence"):
            if joined := next((name for name in getattr(entry, key, ()) if "," in name or "，" in name), None):
                problem = f"'{joined}' would be one name. Write a list in brackets, as in [first, second]."
                raise _invalid(source.at((section, index, key), problem))
    if any(not pattern.strip("*?") or "," in pattern for pattern in policy.observe):
        raise _invalid(source.at(("observe",), "List the tools by name, in brackets. '*' is too wide."))
    for name, described in policy.tools.items():
        if not name.strip("*?"):
            raise _invalid(source.at(("tools", name), "A description must name its tools. '*' is too wide."))
        for key in ("precondition", "reconcile", "undo"):
            if (call := getattr(described, key)) is None:
                continue
            effects = (policy.describe(call.tool) or Description()).effects
            if key != "undo" and effects != ("read",):
                problem = f"It is called with nobody asked, so describe '{call.tool}' as effects: read."
                raise _invalid(source.at(("tools", name, key), problem))
            if not effects:
                problem = f"An undo is tiered by its effects, so describe those of '{call.tool}'."
                raise _invalid(source.at(("tools", name, key), problem))
    return policy


def load(policy: str | os.PathLike[str] | Mapping[str, Any]) -> Policy:
    """For a policy that is to replace another."""
    source = read(policy)
    source.refuse_if_blank()
    return parse(source)


def _explain(problem: Any) -> str:
    *parent, last = problem["loc"] or ("",)
    match problem["type"]:
        case "extra_forbidden":
            keys = _keys_at(parent)
            return f"Unknown key.{did_you_mean(last, keys)} The keys here are: {', '.join(keys)}."
        case "missing":
            return f"Add `{last}`."
        case "tuple_type":
            return "This must be a list. Start each entry with '- '."
        case "dict_type":
            return "This must be a mapping: each name, a colon, and what belongs to it."
        case "model_type":
            return f"This must be a mapping with some of the keys {', '.join(_keys_at(problem['loc']))}."
        case "string_type" if problem["input"] is None:
            return "Give it a value, or remove the key."
        case "string_type":
            return "This must be text. Put it in quotes."
        case "too_short":
            return f"List at least {problem['ctx']['min_length']}."
    return str(problem["msg"]).removeprefix("Value error, ").rstrip(".") + "."


def _keys_at(place: Place) -> list[str]:
    part: type[Part] = Policy
    if len(place) > 1 and place[0] == "tools":
        part, place = Description, place[2:]
    for step in place:
        if isinstance(step, str):
            fields = {field.alias or name: field for name, field in part.model_fields.items()}
            annotation: Any = fields[step].annotation
            part = (typing.get_args(annotation) or [annotation])[0]
    return [field.alias or name for name, field in part.model_fields.items()]


def unmatched_tools(policy: Policy, source: Source, tools: Collection[str]) -> Iterator[str]:
    """A misspelt name makes an entry apply to nothing, which for `never` and `rules` fails open."""
    for section, index, entry in policy.entries():
        named = [("tools", pattern) for pattern in entry.tools if pattern != "*"]
        if instead := getattr(entry, "instead", None):
            named.append(("instead", instead))
        for key, pattern in named:
            if not any(fits(tool, pattern) for tool in tools):
                hint = did_you_mean(pattern, tools) or f" The tools are: {', '.join(sorted(tools)[:20])}."
                yield source.at((section, index, key), f"'{pattern}' matches no tool.{hint}")


def unmatched_arguments(policy: Policy, source: Source, schemas: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    """Arguments that a condition reads and none of its tools has. Inside `has()`, such a typo fails open."""
    for section, index, entry in policy.entries():
        own = [schema for tool, schema in schemas.items() if entry.covers(tool)]
        if own and all("properties" in schema and not schema.get("additionalProperties") for schema in own):
            known = {name for schema in own for name in schema["properties"]}
            read = {path[0] for path in conditions.compiled(entry.when or "true").arguments}
            for name in sorted(read - known):
                hint = did_you_mean(name, known)
                yield source.at((section, index, "when"), f"None of its tools has an argument '{name}'.{hint}")


def unchecked_entries(policy: Policy, source: Source, calls: Sequence[Facts]) -> Iterator[str]:
    """Entries that read a fact which such calls lack."""
    for section, index, problem, fix in gaps.foreseen(policy, calls):
        yield source.at((section, index), f"{problem} {fix}")


def against_tools(path: Path, schemas: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    """What a policy says that does not fit these hosted tools."""
    policy = parse(source := read(path))
    yield from unmatched_tools(policy, source, schemas)
    yield from unmatched_arguments(policy, source, schemas)
    for pattern in policy.tools:
        if not any(fits(tool, pattern) for tool in schemas):
            yield source.at(("tools", pattern), f"It matches no tool.{did_you_mean(pattern, schemas)}")
    for name, schema in schemas.items():
        try:
            descriptions.check(policy.describe(name) or Description(), name, schema)
        except SignoffError as error:
            yield f"{path}: {error}"
