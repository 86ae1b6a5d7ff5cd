"""The syntax tree of a CEL expression, and the way back to text."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal


class Unreadable(ValueError):
    def __init__(self, column: int | None) -> None:
        self.column = column


@dataclass(frozen=True)
class Node:
    """`value` is a constant's value, or the name of a variable, field or function. Operators are calls, as `_+_`."""

    kind: Literal["constant", "name", "field", "call", "method", "list", "map"]
    value: Any = None
    #: A method's target comes first. A map's keys and values alternate.
    parts: tuple[Node, ...] = ()

    def depth(self) -> int:
        """Without recursion, so that it can be asked before anything else."""
        level, depth = [self], 0
        while level:
            level, depth = [part for node in level for part in node.parts], depth + 1
        return depth

    def walk(self) -> Iterator[Node]:
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def function(self) -> str | None:
        return self.value if self.kind in ("call", "method") else None

    @property
    def text(self) -> str | None:
        return self.value if self.kind == "constant" and isinstance(self.value, str) else None

    @property
    def key(self) -> str | None:
        """`b`, in `a.b` and in `a["b"]`."""
        return self.value if self.kind == "field" else self.parts[1].text if self.function == "_[_]" else None

    @property
    def path(self) -> tuple[str, ...]:
        """`args.a["b"]` as `("args", "a", "b")`. Empty for anything but a variable or a part of one."""
        if self.kind == "name":
            return (self.value,)
        return (*start, self.key) if self.key is not None and (start := self.parts[0].path) else ()

    def paths(self) -> set[tuple[str, ...]]:
        return {self.path} if self.path else {path for part in self.parts for path in part.paths()}


def write(node: Node, parts: list[str]) -> str:
    """The text of a node, given that of its parts."""
    name = node.value
    if node.kind == "constant":
        return repr(name) if isinstance(name, bytes) else f"({json.dumps(name, ensure_ascii=False)})"
    if node.kind == "name":
        return str(name)
    if node.kind == "field":
        return f"{parts[0]}.{name}" if name.isidentifier() else f"{parts[0]}.`{name}`"
    if node.kind == "list":
        return f"[{', '.join(parts)}]"
    if node.kind == "map":
        return f"{{{', '.join(map(': '.join, zip(parts[::2], parts[1::2], strict=True)))}}}"
    if node.kind == "method":
        return f"{parts[0]}.{name}({', '.join(parts[1:])})"
    if name[0].isalpha():
        return f"{name}({', '.join(parts)})"
    return f"({name.replace('@in', '_in_').replace('_', ' {} ').format(*parts)})"


#: The methods whose first argument names a variable, and their numbers of parts.
_LOOPS = {"all": (3,), "exists": (3,), "exists_one": (3,), "filter": (3,), "map": (3, 4)}


def is_loop(node: Node) -> bool:
    return node.kind == "method" and len(node.parts) in _LOOPS.get(node.value, ()) and node.parts[1].kind == "name"


def is_presence_test(node: Node) -> bool:
    return (node.kind, node.value) == ("call", "has") and [part.kind for part in node.parts] == ["field"]
