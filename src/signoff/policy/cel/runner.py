"""Run an expression that has passed the type check."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from signoff.policy.cel import functions, syntax
from signoff.policy.cel.functions import BoolKey, kind
from signoff.policy.cel.syntax import Node

#: How many items the loops of one run may visit.
MOST_TURNS = 10_000


class NoOverload(ValueError):
    def __init__(self, function: str, kinds: Iterable[str]) -> None:
        super().__init__(f"'{function.strip('_@.')}' does not work on ({', '.join(kinds)})")


class TooLong(Exception):
    """Not a `ValueError`, since the other side of && or || must not excuse it."""


def run(tree: Node, variables: Mapping[str, Any], own: Mapping[str, Callable[..., Any]], more_turns: int = 0) -> Any:
    """Raises `ValueError` or `TooLong`. `own` has the caller's functions."""
    return _Run(own, MOST_TURNS + more_turns).value(tree, variables)


def call(function: str, values: Sequence[Any]) -> Any:
    try:
        return _overload(function, tuple(map(kind, values)))(*values)
    except ArithmeticError:
        raise ValueError("a number is out of range") from None


@cache
def _overload(name: str, kinds: tuple[str, ...]) -> Callable[..., Any]:
    for each in functions.FUNCTIONS.get(name, []):
        if len(each.takes) == len(kinds) and all(a in (b, "dyn") for a, b in zip(each.takes, kinds, strict=True)):
            return each.run
    raise NoOverload(name, kinds)


def _decided_by(deciding: bool, tests: Iterable[Callable[[], bool]]) -> bool:
    """A test that decides wins over one that fails, in either order."""
    failure = None
    for test in tests:
        try:
            if test() is deciding:
                return deciding
        except ValueError as error:
            failure = failure or error
    if failure:
        raise failure
    return not deciding


class _Run:
    def __init__(self, own: Mapping[str, Callable[..., Any]], most_turns: int) -> None:
        self._own, self._turns, self._most_turns = own, 0, most_turns

    def value(self, node: Node, scope: Mapping[str, Any]) -> Any:
        name, parts = node.value, node.parts
        if node.kind == "constant":
            return name
        if node.kind == "name":
            if name not in scope and name not in functions.TYPE_NAMES:
                raise ValueError(f"{name} is not known")
            return scope[name] if name in scope else functions.Type(name)
        if node.kind == "field":
            if name in ("Timestamp", "Duration") and node.path[:-1] == ("google", "protobuf") and "google" not in scope:
                return functions.Type(".".join(node.path))
            return functions.entry(self._fields(node, scope), name)
        if name in ("_&&_", "_||_"):
            return _decided_by(name == "_||_", (partial(self._test, part, scope, name) for part in parts))
        if name == "_?_:_":
            return self.value(parts[1 if self._test(parts[0], scope, name) else 2], scope)
        if name == "has":
            return parts[0].value in self._fields(parts[0], scope)
        if syntax.is_loop(node):
            return self._loop(node, scope)
        values = [self.value(part, scope) for part in parts]
        if node.kind == "list":
            return values
        if node.kind == "map":
            return _map(values[::2], values[1::2])
        if name in self._own:
            return self._own[name](*values)
        return call(f".{name}" if node.kind == "method" else name, values)

    def _fields(self, node: Node, scope: Mapping[str, Any]) -> dict[Any, Any]:
        if not isinstance(target := self.value(node.parts[0], scope), dict):
            raise ValueError(f"a {kind(target)} has no field {node.value}")
        return target

    def _test(self, node: Node, scope: Mapping[str, Any], function: str) -> bool:
        if not isinstance(answer := self.value(node, scope), bool):
            raise NoOverload(function, [kind(answer)])
        return answer

    def _loop(self, node: Node, scope: Mapping[str, Any]) -> Any:
        name, (target, variable, *bodies) = node.value, node.parts
        scopes = self._scopes(name, self.value(target, scope), variable.value, scope)
        if name in ("all", "exists"):
            return _decided_by(name == "exists", (partial(self._test, bodies[0], each, name) for each in scopes))
        if name != "map" or len(bodies) == 2:
            scopes = (each for each in scopes if self._test(bodies[0], each, name))
        found = [self.value(bodies[-1] if name == "map" else variable, each) for each in scopes]
        return len(found) == 1 if name == "exists_one" else found

    def _scopes(self, loop: str, over: Any, variable: str, scope: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        if not isinstance(over, list | dict):
            raise NoOverload(loop, [kind(over)])
        for item in over:
            self._turns += 1
            if self._turns > self._most_turns:
                raise TooLong(f"it goes through more than {self._most_turns:,} items")
            yield {**scope, variable: item.value if isinstance(item, BoolKey) else item}


def _map(keys: list[Any], values: list[Any]) -> dict[Any, Any]:
    entries = dict(zip(map(functions.as_key, keys), values, strict=True))
    if len(entries) < len(keys) or any(isinstance(key, float) for key in keys):
        raise ValueError("the keys of a map must differ, and none may be a fraction")
    return entries
