"""Which parts of a condition stand for names, for targets and for evidence. Each is compared in its own way."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from signoff.policy.cel import syntax
from signoff.policy.cel.syntax import Node

#: `targets` where a list is needed. Anywhere else it is their number.
TARGET_LIST = "targets[]"
TARGET_FIELDS = ("type", "id", "owner")

NAME, TARGET, EVIDENCE = "name", "target", "evidence"
#: What each variable is, or is made of.
Scope = Mapping[str, str | None]
FACTS: Scope = {"actor": NAME, "agent": NAME, "owners": NAME, TARGET_LIST: TARGET, "evidence": EVIDENCE}
_PASS_ON = ("_+_", "_?_:_", "string", "dyn")


def resolved(node: Node, bound: frozenset[str] = frozenset()) -> Node:
    """Tell the two meanings of `targets` apart, and a loop's variable from a fact of the same name."""
    if node.kind == "name":
        return Node("name", f"{node.value}'") if node.value in bound else node
    inside = bound | {node.parts[1].value} & {*FACTS, "targets"} if syntax.is_loop(node) else bound
    parts = [resolved(part, inside if index else bound) for index, part in enumerate(node.parts)]
    if parts[:1] == [Node("name", "targets")]:
        if node.function == "size" and len(parts) == 1:
            return parts[0]
        if syntax.is_loop(node) or node.function == "_[_]":
            parts[0] = Node("name", TARGET_LIST)
    return replace(node, parts=tuple(parts))


def kind(node: Node, scope: Scope) -> str | None:
    if node.kind == "name":
        return scope.get(node.value)
    if node.kind == "field" or node.function == "_[_]":
        whole, key = kind(node.parts[0], scope), node.key
        return whole if whole != TARGET or key is None else NAME if key == "owner" else None
    if syntax.is_loop(node):
        if node.value == "map":
            return kind(node.parts[-1], inside(node, scope))
        return kind(node.parts[0], scope) if node.value == "filter" else None
    if node.kind == "list" or node.function in _PASS_ON:
        values = node.parts[1:] if node.function == "_?_:_" else node.parts
        return next(filter(None, (kind(part, scope) for part in values)), None)
    return None


def inside(node: Node, scope: Scope) -> Scope:
    """The scope of every part but the first."""
    return {**scope, node.parts[1].value: kind(node.parts[0], scope)} if syntax.is_loop(node) else scope


def target_fields(node: Node, scope: Scope = FACTS) -> Iterator[str]:
    """Those that it reads."""
    if node.key is not None and kind(node.parts[0], scope) == TARGET:
        yield node.key
    inner = inside(node, scope)
    for index, part in enumerate(node.parts):
        yield from target_fields(part, inner if index else scope)
