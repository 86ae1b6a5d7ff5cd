"""From the text of an expression to its tree."""

import json
import math
import re
from itertools import groupby
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from signoff.policy.cel.syntax import Node, Unreadable

_ESCAPE = re.compile(
    r"\\(?:(?P<byte>[xX][0-9a-fA-F]{2}|[0-3][0-7]{2})|(?P<point>u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(?P<sign>.))",
    re.DOTALL,
)
_SIGNS = dict(zip("abfnrtv\\?\"'`", "\a\b\f\n\r\t\v\\?\"'`", strict=True))


def _unescaped(escape: re.Match[str], *, in_bytes: bool) -> str:
    if byte := escape["byte"]:
        return chr(int(byte[1:], 16) if byte[0] in "xX" else int(byte, 8))
    if escape["point"] and not in_bytes:
        return chr(int(escape["point"][1:], 16))
    return _SIGNS[escape["sign"]]


def _balanced(operator: str, parts: tuple[Node, ...]) -> Node:
    """So that a long list of alternatives is not a deep tree."""
    if len(parts) == 1:
        return parts[0]
    middle = (len(parts) + 1) // 2
    return Node("call", operator, (_balanced(operator, parts[:middle]), _balanced(operator, parts[middle:])))


@v_args(inline=True)
class _Nodes(Transformer[Token, Node]):
    """One method for each rule of the grammar."""

    def choice(self, *parts: Node) -> Node:
        return Node("call", "_?_:_", parts)

    def either(self, *parts: Node) -> Node:
        return _balanced("_||_", parts)

    def both(self, *parts: Node) -> Node:
        return _balanced("_&&_", parts)

    def binary(self, left: Node, sign: Token, right: Node) -> Node:
        return Node("call", "@in" if sign == "in" else f"_{sign}_", (left, right))

    def unary(self, *parts: Any) -> Node:
        node: Node = parts[-1]
        for sign, run in groupby(reversed(parts[:-1])):
            if sum(1 for _ in run) % 2:
                is_number = sign == "-" and node.kind == "constant" and type(node.value) in (int, float)
                node = Node("constant", -node.value) if is_number else Node("call", f"{sign}_", (node,))
        return node

    def field(self, target: Node, name: Token) -> Node:
        return Node("field", name.strip("`"), (target,))

    def method(self, target: Node, name: Token, *parts: Node) -> Node:
        return Node("method", str(name), (target, *parts))

    def index(self, *parts: Node) -> Node:
        return Node("call", "_[_]", parts)

    def name(self, name: Token) -> Node:
        return Node("name", str(name))

    def call(self, name: Token, *parts: Node) -> Node:
        return Node("call", str(name), parts)

    def list(self, *parts: Node) -> Node:
        return Node("list", parts=parts)

    def map(self, *parts: Node) -> Node:
        return Node("map", parts=parts)

    def constant(self, token: Token) -> Node:
        if token.type == "INTEGER":
            digits = token.lower().removesuffix("u")
            if len(digits) <= 100 and (whole := int(digits, 16 if "x" in digits else 10)) <= 2**63:
                return Node("constant", whole)
        elif token.type != "FRACTION":
            return Node("constant", json.loads(token))
        elif math.isfinite(float(token)):
            return Node("constant", float(token))
        raise Unreadable(token.column)

    def string(self, token: Token) -> Node:
        quoted = token.lstrip("rRbB")
        in_bytes = "b" in token[: -len(quoted)].lower()
        width = 3 if quoted[:3] == quoted[0] * 3 else 1
        text = re.sub(r"\r\n?", "\n", quoted[width:-width])
        try:
            # In a bytes literal, each character stands for one byte from here on.
            text = text.encode().decode("latin-1") if in_bytes else text
            if token.type == "STRING":
                text = _ESCAPE.sub(lambda escape: _unescaped(escape, in_bytes=in_bytes), text)
            text.encode()  # Half a surrogate pair is no character.
        except (KeyError, ValueError, OverflowError):
            raise Unreadable(token.column) from None
        return Node("constant", text.encode("latin-1") if in_bytes else text)


_PARSER = Lark.open("grammar.lark", rel_to=__file__, parser="lalr", lexer="basic", transformer=_Nodes())


def parse(source: str) -> Node:
    try:
        tree: Any = _PARSER.parse(source)
    except UnexpectedInput as error:
        is_cut_short = getattr(getattr(error, "token", None), "type", None) == "$END"
        raise Unreadable(len(source.rstrip().rpartition("\n")[2]) + 1 if is_cut_short else error.column) from None
    assert isinstance(tree, Node)
    return tree
