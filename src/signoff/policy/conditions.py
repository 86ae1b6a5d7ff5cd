"""Conditions in CEL. The library is imported only when a policy has one.

CEL separates integers from doubles, and is case-sensitive. People who write rules expect neither. So a condition is
rewritten twice: with every number a double, for CEL to check its types, and with the helpers below, to be run.
"""

import math
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any

from signoff.model import amounts
from signoff.model.errors import with_hint
from signoff.model.findings import LISTS
from signoff.model.masking import MASK
from signoff.model.names import fold
from signoff.model.origins import ORIGINS
from signoff.model.phrase import Phrase, reworded, say
from signoff.model.words import sentences
from signoff.policy import syntax
from signoff.policy.syntax import Node

VARIABLES = {
    "args": "map<string,dyn>",
    "actor": "string",
    "tenant": "string",
    "environment": "string",
    "amount": "double",
    "currency": "string",
    "targets": "double",
    "reversible": "bool",
    "risk": "double",
    "danger": "bool",
    **dict.fromkeys(("effects", "origins", *LISTS), "list<string>"),
}
_CASELESS = {"actor", "environment", "currency"}
_LOGIC = ("_&&_", "_||_", "!_", "_?_:_")
_ORDER = ("_<_", "_<=_", "_>_", "_>=_")
_ON_TEXT = ("_==_", "_!=_", "@in", "contains", "startsWith", "endsWith")
_ARITHMETIC = {"_+_": "add", "_-_": "sub", "_*_": "mul", "_/_": "truediv", "_%_": "mod"}
_TIME_OR_TYPE = ("timestamp", "duration", "type")
_METHODS = ("contains", "startsWith", "endsWith", "matches", "size", "exists", "exists_one", "all", "filter", "map")
_FUNCTIONS = ("has", "size", "double", "int", "string", "timestamp", "duration")


class ConditionError(ValueError):
    pass


class Condition:
    """A condition that has passed the checks, with the facts and arguments that it reads."""

    def __init__(self, tree: Node) -> None:
        self._tree = tree
        paths = tree.paths()
        self.facts = {path[0] for path in paths} & VARIABLES.keys()
        self.arguments = {path[1:] for path in paths if path[0] == "args" and path[1:]}
        ordered = {path for node in tree.walk() if node.function in _ORDER for path in node.paths()}
        #: The arguments that it bounds, and whose names are those of amounts.
        self.priced = {path[1:] for path in ordered if path[1:] in self.arguments and amounts.is_amount(path[-1])}
        self.bounds_amount = "amount" in self.facts or bool(self.priced)
        self.currencies = {fold(text).upper() for text in self._compared_with(amounts.is_currency)} - {""}
        self.expects_no_environment = "" in self._compared_with("environment".__eq__)
        # Whether case matters in an argument is not known, so the condition runs both ways if they differ.
        either = bool(self.facts & {"args", "tenant", *LISTS})
        variants = dict.fromkeys(_to_run(tree, any_case) for any_case in (False, either))
        self._programs = [_runner().compile(text, disable_check=True) for text in variants]

    def _compared_with(self, is_meant: Callable[[str], bool]) -> set[str]:
        tests = [test for test in _tests(self._tree) if any(is_meant(path[-1]) for path in test.paths())]
        keys = {step for test in tests for path in test.paths() for step in path}
        return {node.text for test in tests for node in test.walk() if node.text is not None} - keys

    def answers(self, facts: Mapping[str, Any]) -> Iterator[bool | ConditionError]:
        """The answer with and without letter case. A missing fact gives an error, unless the other facts decide."""
        data = {name: _for_cel(facts[name]) for name in self.facts if name in facts}
        for program in self._programs:
            try:
                yield _answer(program.eval(data=data))
            except Exception as error:
                yield ConditionError(str(error))


def _answer(result: Any) -> bool | ConditionError:
    """CEL returns its errors as values."""
    value, kind = result.value(), result.type().name().lower()
    if type(value) is bool:
        return value
    if kind != "error":
        return ConditionError(f"it gave a value of type {kind}, not true or false")
    hint = "; a decimal argument is text, so write double(args.NAME) > 100, or use the preview's amount"
    return ConditionError(f"{value}{hint if 'overload' in str(value) else ''}")


def _tests(node: Node) -> Iterator[Node]:
    """The comparisons that &&, || and the like join."""
    if node.function in _LOGIC:
        for part in node.parts:
            yield from _tests(part)
    else:
        yield node


@lru_cache(maxsize=4096)
def compiled(source: str) -> Condition:
    try:
        tree = syntax.parse(source)
        if _checker().compile(_to_check(tree)).return_type().name() not in ("BOOL", "DYN"):
            raise ConditionError(say("It must be true or false. Compare it with something, as in targets > 100."))
        _try_constants(tree)
        _check_origins(tree)
        return Condition(tree)
    except (RuntimeError, IndexError) as error:
        raise ConditionError(_explain(source, str(error))) from None


def _check_origins(tree: Node) -> None:
    """A misspelt origin would never match."""
    for test in _tests(tree):
        if {path[0] for path in test.paths()} & VARIABLES.keys() == {"origins"}:
            for text in (node.text for node in test.walk() if node.text not in (None, *ORIGINS)):
                unknown = with_hint(say("There is no origin '{name}'.", name=text), text, ORIGINS)
                raise ConditionError(sentences([unknown, say("These exist: {names}.", names=", ".join(ORIGINS))]))


@cache
def _checker() -> Any:
    from cel_expr_python import cel

    return cel.NewEnv(variables={name: cel.Type(kind) for name, kind in VARIABLES.items()})


def _to_check(node: Node) -> str:
    parts, function = list(map(_to_check, node.parts)), node.function or ""
    if function == "_%_":
        return f"({parts[0]} * {parts[1]})"
    if function in ("_[_]", "timestamp") and parts and node.parts[-1].text is None:
        parts[-1] = f"dyn({parts[-1]})"
    text = syntax.write(node, parts)
    if node.kind == "constant" and node.value is None:
        return "dyn(null)"
    whole = type(node.value) is int or function in ("size", "int", "uint") or function.startswith("get")
    return f"double({text})" if whole else text


def _try_constants(tree: Node) -> None:
    """A bad pattern, date or number has the right type, and would fail in every call."""
    for node in tree.walk():
        if not node.parts or node.parts[-1].kind != "constant":
            continue
        if node.function in ("matches", "_/_", "_%_"):
            node = Node(node.kind, node.value, (node.parts[-1], node.parts[-1]))
        elif node.function not in _FUNCTIONS:
            continue
        result = _runner().compile(_to_run(node, False), disable_check=True).eval()
        if result.type().name() == "ERROR":
            given = repr(node.parts[-1].value)
            ours = say("{given} cannot be used there.", given=given)
            raise ConditionError(reworded(f"{given} cannot be used there: {result.value()}.", ours))


@cache
def _runner() -> Any:
    from cel_expr_python import cel

    helpers = {name: partial(_calculate, getattr(operator, name)) for name in _ARITHMETIC.values()}
    helpers |= {"fold": partial(_on_one, _folded), "finite": partial(_on_one, _finite)}
    # Each takes its operands as a list, since the library has no overload for a value of any type.
    takes = [cel.Type.List(cel.Type.DYN)]
    return cel.NewEnv(
        functions=[
            cel.FunctionDecl(name, [cel.Overload(name, cel.Type.DYN, takes, impl=helper)])
            for name, helper in helpers.items()
        ]
    )


def _to_run(node: Node, any_case: bool) -> str:
    if node.function == "has" and node.parts[0].path:
        return _as_given(node)
    if node.path[:1] == ("args",) and node.parts:
        # A secret is masked, so reading it must fail. Text has no fields.
        return f'({_as_given(node)} == "{MASK}" ? "".secret : {_as_given(node)})'
    parts, function = [_to_run(part, any_case) for part in node.parts], node.function
    if any(map(_is_time_or_type, node.parts)) and function != "double":
        return syntax.write(node, parts)  # A helper cannot give these back.
    if function in _ARITHMETIC:
        return f"{_ARITHMETIC[function]}([{', '.join(parts)}])"
    if function == "double":
        return f"finite([double({parts[0]})])"
    caseless = any(path[0] in _CASELESS for path in node.paths())
    if function == "matches" and caseless:
        parts[1] = f'("(?i)" + {parts[1]})'
    elif (function in _ON_TEXT and (caseless or any_case)) or (function == "_[_]" and caseless):
        parts = [f"fold([{part}])" for part in parts]
    return syntax.write(node, parts)


def _as_given(node: Node) -> str:
    return syntax.write(node, list(map(_as_given, node.parts)))


def _is_time_or_type(node: Node) -> bool:
    return any(map(_is_time_or_type, node.parts)) if node.function in _ARITHMETIC else node.function in _TIME_OR_TYPE


def _on_one(function: Callable[[Any], Any], operands: list[Any]) -> Any:
    return function(operands[0])


def _folded(value: Any) -> Any:
    if isinstance(value, dict):
        return {_folded(key): _folded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_folded, value))
    return unicodedata.normalize("NFKC", value).casefold() if isinstance(value, str) else value


def _finite(number: float) -> float:
    """Refuse NaN, for which every comparison is false."""
    if not math.isfinite(number):
        raise ValueError(f"{number} is not a number")
    return number


def _calculate(operation: Callable[[Any, Any], Any], operands: list[Any]) -> Any:
    """In decimal, so that 0.1 + 0.2 is 0.3, and 3 / 2 is 1.5."""
    if all(type(each) in (int, float) for each in operands):
        if operands[1] == 0 and operation in (operator.truediv, operator.mod):
            raise ValueError("division by zero")
        exact = operation(*(Decimal(repr(each)) for each in operands))
        return int(exact) if exact == int(exact) and abs(exact) < 2**63 else _finite(_for_cel(exact))
    if operation not in (operator.add, operator.sub) or any(isinstance(each, int | float) for each in operands):
        raise ValueError("no overload does arithmetic on what is not a number")
    return operation(*operands)


def _explain(source: str, error: str) -> Phrase:
    first_line = re.sub(r"^.*?<input>:\d+:(\d+): ", r"At character \1: ", error.splitlines()[0])
    bare = re.sub(r"\"[^\"]*\"|'[^']*'", "", source)
    if "Syntax error" in error:
        place = re.match(r"At character (\d+)", first_line)
        ours = say("It cannot be read at character {number}.", number=place[1]) if place else say("It cannot be read.")
        return sentences([reworded(f"{first_line}.", ours), *_syntax_hint(bare)])
    if found := re.search(r"undeclared reference to '(\w+)", error):
        return _undeclared(found[1], bare)
    problem: Phrase | str = re.sub(r"^At character \d+: ", "", first_line).replace("double", "number")
    if found := re.search(r"overload for '(.+?)' applied to '(.+)'", str(problem)):
        problem = say("'{name}' does not work on {types}", name=found[1].strip("_@"), types=found[2])
    return say(
        "The types do not fit: {problem}. amount, targets (a count) and risk are numbers, reversible and danger are "
        "true or false, effects, {lists} are lists of text, and the other facts but args are text.",
        problem=problem,
        lists=", ".join(["origins", *LISTS]),
    )


def _syntax_hint(bare: str) -> Iterator[Phrase]:
    if re.search(r"\bnot\s+in\b", bare):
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
        unknown = with_hint(say("There is no function '{name}'.", name=name), name, known)
        return sentences([unknown, say("These exist: {names}.", names=", ".join(known))])
    if spelt := {"True": "true", "False": "false", "None": "null"}.get(name):
        return say("Write {right} for '{wrong}'.", right=spelt, wrong=name)
    facts = ", ".join(list(VARIABLES)[1:])
    how = say("Text needs quotes, an argument is args.{name}, and the other facts are {facts}.", name=name, facts=facts)
    return sentences([with_hint(say("There is no '{name}'.", name=name), name, VARIABLES), how])


def _for_cel(value: Any) -> Any:
    if isinstance(value, str):
        # The library cuts a string at NUL, which would hide the rest from the rule.
        return value.replace("\0", "\u2400")
    if isinstance(value, dict):
        return {_for_cel(key): _for_cel(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_for_cel(item) for item in value]
    if isinstance(value, Decimal):
        # CEL has only doubles. Rounding must not carry 200.00000000000000001 under a limit of 200.
        near = float(value)
        shown = Decimal(repr(near))
        return near if shown == value else math.nextafter(near, math.inf if value > shown else -math.inf)
    return str(value) if type(value) is int and not -(2**63) <= value < 2**63 else value
