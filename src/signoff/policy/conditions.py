"""Conditions in CEL. The parser is loaded only when a policy has one.

CEL is case-sensitive, which people who write rules do not expect. So a condition is rewritten before it is run.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from signoff.model import amounts
from signoff.model.errors import with_hint
from signoff.model.findings import LISTS
from signoff.model.masking import MASK
from signoff.model.names import fold
from signoff.model.origins import ORIGINS
from signoff.model.phrase import Phrase, reworded, say
from signoff.model.words import sentences
from signoff.policy import evidence, operands
from signoff.policy.cel import checker, functions, runner, syntax
from signoff.policy.cel.checker import BOOL, DYN, NUMBER, STRING, Shape
from signoff.policy.cel.syntax import Node, Unreadable
from signoff.policy.operands import EVIDENCE, NAME, TARGET_FIELDS, TARGET_LIST

VARIABLES = {
    "args": Shape("map", (STRING, DYN)),
    "actor": STRING,
    "agent": STRING,
    "tenant": STRING,
    "environment": STRING,
    "amount": NUMBER,
    "currency": STRING,
    "targets": NUMBER,
    "reversible": BOOL,
    "risk": NUMBER,
    "danger": BOOL,
    "evidence": Shape("map", (STRING, DYN)),
    **dict.fromkeys(("effects", "origins", "owners", *LISTS), Shape("list", (STRING,))),
}
_SHAPES = VARIABLES | {TARGET_LIST: Shape("list", (Shape("map", (STRING, DYN)),))}
_LONGEST, _DEEPEST = 100_000, 64
_CASELESS = {"actor", "environment", "currency"}
_LOGIC = ("_&&_", "_||_", "!_", "_?_:_")
_ON_TEXT = ("_==_", "_!=_", "@in", "contains", "startsWith", "endsWith")
_METHODS = ("contains", "startsWith", "endsWith", "matches", "size", "exists", "exists_one", "all", "filter", "map")
_FUNCTIONS = ("has", "size", "double", "int", "string", "timestamp", "duration")


class ConditionError(ValueError):
    pass


class Condition:
    """A condition that has passed the checks, with the facts and arguments that it reads."""

    def __init__(self, tree: Node) -> None:
        self._tree = tree
        paths = tree.paths()
        self.facts = {path[0] for path in paths} & _SHAPES.keys()
        if "owner" in operands.target_fields(tree):
            self.facts.add("owners")
        self.arguments = {path[1:] for path in paths if path[0] == "args" and path[1:]}
        self.evidence = {path[1:] for path in paths if path[0] == "evidence" and path[1:]}
        self._loops = sum(map(syntax.is_loop, tree.walk()))
        ordered = {path for node in tree.walk() if node.function in functions.COMPARISONS for path in node.paths()}
        #: The arguments that it bounds, and whose names are those of amounts.
        self.priced = {path[1:] for path in ordered if path[1:] in self.arguments and amounts.is_amount(path[-1])}
        self.bounds_amount = "amount" in self.facts or bool(self.priced)
        self.currencies = {fold(text).upper() for text in self._compared_with(amounts.is_currency)} - {""}
        self.expects_no_environment = "" in self._compared_with("environment".__eq__)
        # Whether case matters in an argument is not known, so the condition runs both ways if they differ.
        either = bool(self.facts & {"args", "tenant", "evidence", TARGET_LIST, *LISTS})
        self._programs = list(dict.fromkeys(_to_run(tree, any_case, operands.FACTS) for any_case in (False, either)))

    def _compared_with(self, is_meant: Callable[[str], bool]) -> set[str]:
        tests = [test for test in _tests(self._tree) if any(is_meant(path[-1]) for path in test.paths())]
        keys = {step for test in tests for path in test.paths() for step in path}
        return {node.text for test in tests for node in test.walk() if node.text is not None} - keys

    def answers(self, facts: Mapping[str, Any]) -> Iterator[bool | ConditionError]:
        """The answer with and without letter case. A missing fact gives an error, unless the other facts decide."""
        data = {name: _for_cel(facts[name]) for name in self.facts if name in facts}
        # A preview's targets have a limit of their own, so each loop may go through them once.
        more_turns = self._loops * len(data.get(TARGET_LIST) or data.get("owners") or ())
        return (_answer(program, data, more_turns) for program in self._programs)


def _answer(program: Node, data: Mapping[str, Any], more_turns: int) -> bool | ConditionError:
    try:
        value = runner.run(program, data, _HELPERS, more_turns)
    except runner.NoOverload as error:
        hint = "a decimal argument is text, so write double(args.NAME) > 100, or use the preview's amount"
        return ConditionError(f"{error}; {hint}" if "args" in data or "evidence" not in data else str(error))
    except runner.TooLong as error:
        return ConditionError(str(error))
    except ValueError as error:
        # The agent is told this, and it may quote a value.
        return ConditionError("a value is missing or has the wrong form" if "evidence" in data else str(error))
    if type(value) is bool:
        return value
    return ConditionError(f"it gave a value of type {functions.kind(value)}, not true or false")


def _tests(node: Node) -> Iterator[Node]:
    """The comparisons that &&, || and the like join."""
    if node.function in _LOGIC:
        for part in node.parts:
            yield from _tests(part)
    else:
        yield node


def parse(source: str) -> Node:
    from signoff.policy.cel import parser

    if len(source) > _LONGEST or (tree := parser.parse(source)).depth() > _DEEPEST:
        raise ConditionError(
            say("It has over {length} characters, or is nested over {depth} deep.", length=_LONGEST, depth=_DEEPEST)
        )
    return tree


@lru_cache(maxsize=4096)
def compiled(source: str) -> Condition:
    try:
        tree = operands.resolved(parse(source))
        if not checker.check(tree, _SHAPES).fits(BOOL):
            raise ConditionError(say("It must be true or false. Compare it with something, as in targets > 100."))
    except (Unreadable, checker.Undeclared, checker.Misfit) as error:
        raise ConditionError(_explain(source, error)) from None
    _try_constants(tree)
    _check_origins(tree)
    for name in (name for name in operands.target_fields(tree) if name not in TARGET_FIELDS):
        raise ConditionError(_none_such(say("A target has no '{name}'.", name=name), name, TARGET_FIELDS))
    return Condition(tree)


def _none_such(why: Phrase, name: Any, known: Sequence[str]) -> Phrase:
    return sentences([with_hint(why, name, known), say("These exist: {names}.", names=", ".join(known))])


def _check_origins(tree: Node) -> None:
    """A misspelt origin would never match."""
    for test in _tests(tree):
        if {path[0] for path in test.paths()} & VARIABLES.keys() == {"origins"}:
            for text in (node.text for node in test.walk() if node.text not in (None, *ORIGINS)):
                raise ConditionError(_none_such(say("There is no origin '{name}'.", name=text), text, ORIGINS))


def _try_constants(tree: Node) -> None:
    """A bad pattern, date or number has the right type, and would fail in every call."""
    for node in tree.walk():
        if not node.parts or node.parts[-1].kind != "constant":
            continue
        if node.function in ("matches", "_/_", "_%_"):
            node = Node(node.kind, node.value, (node.parts[-1], node.parts[-1]))
        elif node.function not in _FUNCTIONS:
            continue
        try:
            runner.run(node, {}, {})
        except ValueError as error:
            given = repr(node.parts[-1].value)
            ours = say("{given} cannot be used there.", given=given)
            raise ConditionError(reworded(f"{given} cannot be used there: {error}.", ours)) from None


def _to_run(node: Node, any_case: bool, scope: operands.Scope) -> Node:
    if node.function == "has":
        if (field := node.parts[0]).path:
            return node
        return replace(node, parts=(replace(field, parts=(_to_run(field.parts[0], any_case, scope),)),))
    if node.path[:1] == ("args",) and node.parts:
        return _call("unmasked", node)
    inner, function = operands.inside(node, scope), node.function
    parts = [_to_run(part, any_case, inner if index else scope) for index, part in enumerate(node.parts)]
    is_operator = function in (*_ON_TEXT, *evidence.OPERATORS, "matches", "_[_]")
    kinds = [operands.kind(part, scope) if is_operator else None for part in node.parts]
    reads_evidence = EVIDENCE in kinds and Node("constant", None) not in parts
    if reads_evidence:
        parts = [_call("known", part) if its == EVIDENCE else part for part, its in zip(parts, kinds, strict=True)]
    is_name = NAME in (kinds[1:] if function == "_[_]" else kinds)
    caseless = is_name or any(path[0] in _CASELESS for path in node.paths())
    if function == "matches" and caseless:
        parts[1] = _call("_+_", Node("constant", "(?i)"), parts[1])
    elif is_name and function in ("_==_", "_!=_", "@in", "_[_]"):
        parts = [_call("name", part) for part in parts]
    elif (function in _ON_TEXT and (caseless or any_case)) or (function == "_[_]" and caseless):
        # A tool may ignore outer blanks as well as case. Those of a part that is looked for are meant.
        whole = {"contains": 0, "startsWith": 1, "endsWith": 1}.get(function or "", len(parts)) if any_case else 0
        parts = [_call("trim" if place < whole else "fold", part) for place, part in enumerate(parts)]
    if reads_evidence and not is_name and function in evidence.OPERATORS:
        return _call("operate", Node("constant", function), Node("constant", any_case), *parts)
    rewritten = replace(node, parts=tuple(parts))
    is_entry = node.parts[:1] == (Node("name", "evidence"),) and (node.kind == "field" or function == "_[_]")
    return _call("unmasked", rewritten) if is_entry else rewritten


def _call(function: str, *parts: Node) -> Node:
    return Node("call", function, parts)


def _unmasked(value: Any) -> Any:
    if value == MASK:
        raise ValueError("it reads a secret")
    return value


def _folded(value: Any, trim: bool = False) -> Any:
    if isinstance(value, dict):
        return {_folded(key, trim): _folded(item, trim) for key, item in value.items()}
    if isinstance(value, list):
        return [_folded(each, trim) for each in value]
    if not isinstance(value, str):
        return value
    return unicodedata.normalize("NFKC", value.strip() if trim else value).casefold()


def _as_name(value: Any) -> Any:
    """As the gate compares names everywhere. A customer's number is the same name as its digits."""
    if isinstance(value, dict):
        return {_as_name(key): _folded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_name, value))
    return fold(str(value)) if type(value) in (str, int) else value


_HELPERS: dict[str, Callable[..., Any]] = {
    "fold": _folded,
    "trim": partial(_folded, trim=True),
    "name": _as_name,
    "unmasked": _unmasked,
    "known": evidence.known,
    "operate": evidence.operate,
}


def _explain(source: str, error: Unreadable | checker.Undeclared | checker.Misfit) -> Phrase:
    bare = re.sub(r"\"[^\"]*\"|'[^']*'", "", source)
    if isinstance(error, Unreadable):
        place = error.column
        where = say("It cannot be read at character {number}.", number=place) if place else say("It cannot be read.")
        return sentences([where, *_syntax_hint(bare)])
    if isinstance(error, checker.Undeclared):
        return _undeclared(error.name, bare)
    problem = say("'{name}' does not work on {types}", name=error.function, types=error.types)
    return say(
        "The types do not fit: {problem}. amount, targets (a count) and risk are numbers, reversible and danger are "
        "true or false, effects, {lists} are lists of text, and the other facts but args and evidence are text.",
        problem=problem,
        lists=", ".join(["origins", "owners", *LISTS]),
    )


def _syntax_hint(bare: str) -> Iterator[Phrase]:
    if odd := next((char for char in bare if not char.isascii()), None):
        character = f"U+{ord(odd):04X} {unicodedata.name(odd, '')}".strip()
        yield say("Outside straight quotes, use only ASCII. It holds {character}.", character=character)
    elif re.search(r"\bnot\s+in\b", bare):
        yield say("Write {right} for '{wrong}'.", right='!(actor in ["bot"])', wrong="not in")
    elif word := re.search(r"\b(and|or|not)\b", bare, re.IGNORECASE):
        sign = {"and": "&&", "or": "||", "not": "!"}[word[0].lower()]
        yield say("Write {right} for '{wrong}'.", right=sign, wrong=word[0])
    elif re.search(r"(?<![=!<>])=(?!=)", bare):
        yield say("Write == to compare.")


def _undeclared(name: str, bare: str) -> Phrase:
    if re.search(rf"\b{name}\s*\(", bare):
        known = _METHODS if re.search(rf"\.\s*{name}\s*\(", bare) else _FUNCTIONS
        if name in known:
            return say("'{name}' has the wrong number of arguments.", name=name)
        return _none_such(say("There is no function '{name}'.", name=name), name, known)
    if spelt := {"True": "true", "False": "false", "None": "null"}.get(name):
        return say("Write {right} for '{wrong}'.", right=spelt, wrong=name)
    facts = ", ".join(list(VARIABLES)[1:])
    how = say("Text needs quotes, an argument is args.{name}, and the other facts are {facts}.", name=name, facts=facts)
    return sentences([with_hint(say("There is no '{name}'.", name=name), name, VARIABLES), how])


def _for_cel(value: Any) -> Any:
    if isinstance(value, dict):
        return {_for_cel(key): _for_cel(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_for_cel(item) for item in value]
    if isinstance(value, Decimal):
        return functions.nearest_double(value)
    return str(value) if type(value) is int and not -(2**63) <= value < 2**63 else value
