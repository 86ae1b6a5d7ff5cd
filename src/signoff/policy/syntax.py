"""The syntax tree of a CEL expression, as the CEL library parses it, and the way back to text."""

from __future__ import annotations

import json
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal


@dataclass(frozen=True)
class Node:
    """`value` is a constant's value, or the name of a variable, field or function. Operators are calls, as `_+_`."""

    kind: Literal["constant", "name", "field", "call", "method", "list", "map"]
    value: Any = None
    #: A method's target comes first. A map's keys and values alternate.
    parts: tuple[Node, ...] = ()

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
    def path(self) -> tuple[str, ...]:
        """`args.a["b"]` as `("args", "a", "b")`. Empty for anything but a variable or a part of one."""
        if self.kind == "name":
            return (self.value,)
        step = self.value if self.kind == "field" else self.parts[1].text if self.function == "_[_]" else None
        return (*start, step) if step is not None and (start := self.parts[0].path) else ()

    def paths(self) -> set[tuple[str, ...]]:
        return {self.path} if self.path else {path for part in self.parts for path in part.paths()}


@cache
def _parser() -> Any:
    from cel_expr_python import cel

    # With macros off, `exists` stays a method, and can be written back as one.
    return cel.NewEnv(config=cel.NewEnvConfigFromYaml("stdlib: {disable_macros: true}"))


def parse(source: str) -> Node:
    """Raises `RuntimeError` for bad syntax."""
    packed = _parser().compile(source, disable_check=True).serialize()
    return _node(_fields(_fields(packed)[2][0])[2][0])


def _fields(message: bytes) -> defaultdict[int, list[Any]]:
    """The library gives the tree as a protocol buffer with no classes. The numbers are those of CEL's syntax.proto."""
    from google.protobuf import empty_pb2, unknown_fields

    found = defaultdict(list)
    fields: Any = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
    for field in fields:
        found[field.field_number].append(field.data)
    return found


def _node(message: bytes) -> Node:
    expression = _fields(message)
    kind = max(expression)
    own = _fields(expression[kind][0])
    if kind == 3:
        [(constant, [value])] = own.items()
        return Node("constant", _CONSTANTS[constant](value))
    if kind == 4:
        return Node("name", own[1][0].decode().lstrip("."))
    if kind == 5:
        return Node("field", own[2][0].decode(), (_node(own[1][0]),))
    if kind == 6:
        return Node("method" if own[1] else "call", own[2][0].decode(), tuple(map(_node, own[1] + own[3])))
    if kind == 7:
        return Node("list", parts=tuple(map(_node, own[1])))
    if own[1]:
        raise RuntimeError(f"undeclared reference to '{own[1][0].decode()}'")
    return Node("map", parts=tuple(_node(entry[side][0]) for entry in map(_fields, own[2]) for side in (3, 4)))


_CONSTANTS: dict[int, Callable[[Any], Any]] = {
    1: lambda null: None,
    2: bool,
    3: lambda bits: bits - 2**64 if bits >= 2**63 else bits,
    4: int,
    5: lambda bits: struct.unpack("<d", bits.to_bytes(8, "little"))[0],
    6: bytes.decode,
    7: bytes,
}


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
