"""Check the types of an expression before it is ever run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce

from signoff.policy.cel import functions, syntax
from signoff.policy.cel.syntax import Node


@dataclass(frozen=True)
class Shape:
    """A type as it is known before the run. `dyn` is not known."""

    kind: str
    #: Of a list's items, or of a map's keys and values.
    inner: tuple[Shape, ...] = ()

    def __str__(self) -> str:
        return f"{self.kind}({', '.join(map(str, self.inner))})" if self.inner else self.kind

    def fits(self, other: Shape) -> bool:
        return DYN in (self, other) or (self.kind == other.kind and all(map(Shape.fits, self.inner, other.inner)))

    def within(self, index: int) -> Shape:
        return self.inner[index] if self.inner else DYN


DYN, BOOL, NUMBER, STRING = map(Shape, ("dyn", "bool", "number", "string"))


class Undeclared(ValueError):
    def __init__(self, name: str) -> None:
        self.name = name


class Misfit(ValueError):
    def __init__(self, function: str, shapes: Iterable[Shape]) -> None:
        self.function, self.types = function.strip("_@"), f"({', '.join(map(str, shapes))})"


def check(node: Node, variables: Mapping[str, Shape]) -> Shape:
    if node.kind == "constant":
        return DYN if node.value is None else Shape(functions.kind(node.value))
    if node.path and node.path[0] not in variables and ".".join(node.path) in functions.TYPE_NAMES:
        return Shape("type")
    if node.kind == "name":
        if node.value not in variables:
            raise Undeclared(node.value)
        return variables[node.value]
    if syntax.is_loop(node):
        return _loop(node, variables)
    name = f".{node.value}" if node.kind == "method" else node.value
    is_special = name in ("_&&_", "_||_", "_?_:_") or syntax.is_presence_test(node)
    if node.function and not is_special:
        overloads = [each for each in functions.FUNCTIONS.get(name, []) if len(each.takes) == len(node.parts)]
        if not overloads:
            raise Undeclared(node.value)
    parts = [check(part, variables) for part in node.parts]
    if node.kind == "list":
        return Shape("list", (_common(parts),))
    if node.kind == "map":
        return Shape("map", (_common(parts[::2]), _common(parts[1::2])))
    if node.kind == "field":
        _require(parts[0].fits(Shape("map", (STRING, DYN))), f".{name}", parts)
        return parts[0].within(1)
    if name == "_?_:_":
        _require(parts[0].fits(BOOL) and parts[1].fits(parts[2]), name, parts)
        return _common(parts[1:])
    if is_special:
        _require(name == "has" or all(map(BOOL.fits, parts)), name, parts)
        return BOOL
    if name == "_[_]" and node.parts[1].text is None:
        parts[1] = DYN  # A computed index is checked when it is used.
    results = {each.gives for each in overloads if all(map(Shape.fits, map(Shape, each.takes), parts))}
    _require(bool(results), node.value, parts)
    return _refined(node, parts, Shape(results.pop()) if len(results) == 1 else DYN)


def _refined(node: Node, parts: list[Shape], result: Shape) -> Shape:
    """The operators whose operands must fit each other."""
    name = node.value
    if name in ("-_", "_*_", "_/_", "_%_") and set(parts) == {DYN}:
        return DYN
    if name in ("_==_", "_!=_") or (name == "_+_" and result.kind == "list"):
        _require(parts[0].fits(parts[1]), name, parts)
        return Shape("list", (_common([part.within(0) for part in parts]),)) if name == "_+_" else result
    if name == "@in":
        _require(parts[0].fits(parts[1].within(0)), name, parts)
    if name == "_[_]":
        _require(parts[0].kind != "map" or parts[1].fits(parts[0].within(0)), name, parts)
        return parts[0].within(-1)
    return result


def _loop(node: Node, variables: Mapping[str, Shape]) -> Shape:
    over = check(node.parts[0], variables)
    _require(over.kind in ("list", "map", "dyn"), node.value, [over])
    inside = {**variables, node.parts[1].value: over.within(0)}
    bodies = [check(part, inside) for part in node.parts[2:]]
    tests = bodies[:-1] if node.value == "map" else bodies
    _require(all(map(BOOL.fits, tests)), node.value, [over, *bodies])
    if node.value in ("map", "filter"):
        return Shape("list", (bodies[-1] if node.value == "map" else over.within(0),))
    return BOOL


def _common(shapes: list[Shape]) -> Shape:
    return reduce(lambda one, other: one if one == other else DYN, shapes) if shapes else DYN


def _require(holds: bool, function: str, shapes: list[Shape]) -> None:
    if not holds:
        raise Misfit(function, shapes)
