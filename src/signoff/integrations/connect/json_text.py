"""Adds to a JSON text and removes from it. Every other byte stays as it is, comments included."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import tree_sitter_json
from tree_sitter import Language, Node, Parser

#: The keys and indexes that lead to a value.
Place = Sequence[str | int]

_JSON = Language(tree_sitter_json.language())
_BLANK = b" \t\r\n"


class JsonText:
    """The text has no byte-order mark. One that is blank counts as an empty object."""

    def __init__(self, text: str) -> None:
        self._data = text.encode()
        self._newline = "\r\n" if "\r\n" in text else "\n"
        if self._root() is None:
            ended = not text or text.endswith("\n")
            self._data += f"{'' if ended else self._newline}{{}}{self._newline}".encode()

    def __str__(self) -> str:
        return self._data.decode()

    @property
    def has_comments(self) -> bool:
        return any(_comments(self._document()))

    @property
    def value(self) -> Any:
        """Raises `json.JSONDecodeError`, which names the line."""
        plain = bytearray(self._data)
        for comment in _comments(self._document()):
            plain[comment.start_byte : comment.end_byte] = re.sub(rb"[^\n]", b" ", comment.text or b"")
        return json.loads(plain.decode())

    def text_at(self, place: Place) -> str:
        return (self._at(place).text or b"").decode()

    def replace(self, place: Place, text: str) -> None:
        node = self._at(place)
        self._splice(node.start_byte, node.end_byte, text.encode())

    def append(self, place: Place, value: object, key: str | None = None) -> None:
        """To the object or array there, laid out as its neighbours are."""
        parent, top = self._at(place), _members(self._at(()))
        members, unit = _members(parent), (self._indent(top[0]) if top else None) or "  "
        indent = self._indent(members[-1]) if members else None
        on_one_line = indent is None if members else bool(place) and self._indent(top[0]) is None
        text = json.dumps(value, indent=None if on_one_line else unit, ensure_ascii=False)
        text = f"{json.dumps(key)}: {text}" if key else text
        outer = self._margin(parent)
        lead = " " if on_one_line else self._newline + (outer + unit if indent is None else indent)
        added = lead + text.replace("\n", lead)
        end = parent.children[-2].end_byte  # After any comment that follows the last member.
        if on_one_line and parent.children[-2].type == "comment":
            end = members[-1].end_byte if members else parent.start_byte + 1
        end -= self._data[end - 1 : end] == b"\r"
        if not members and not on_one_line and b"\n" not in self._data[end : parent.end_byte]:
            added += self._newline + outer
        self._splice(end, end, added.encode())
        if members:
            self._splice(members[-1].end_byte, members[-1].end_byte, b",")

    def remove(self, place: Place) -> None:
        """With its comma, and the white space before it."""
        node = self._at(place)
        node = node.parent if node.parent and node.parent.type == "pair" else node
        assert node.parent
        commas = [each.start_byte for each in node.parent.children if each.type == ","]
        comma = [at for at in commas if at > node.start_byte][:1] or commas[-1:]
        start, before = len(self._data[: node.start_byte].rstrip(_BLANK)), node.prev_sibling
        is_alone = re.match(rb",?[ \t]*\r?\n", self._data[node.end_byte :])
        if before and before.type == "comment" and not is_alone:  # What follows must not end up in the comment.
            start = node.start_byte
        for begin, end in sorted([(start, node.end_byte), *((at, at + 1) for at in comma)], reverse=True):
            self._splice(begin, end, b"")

    def _document(self) -> Node:
        return Parser(_JSON).parse(self._data).root_node

    def _root(self) -> Node | None:
        return next((each for each in self._document().children if each.type != "comment"), None)

    def _at(self, place: Place) -> Node:
        node = self._root()
        for step in place:
            assert node
            if isinstance(step, int):
                node = _members(node)[step]
            else:  # Of two equal keys, the last counts.
                node = {_key(pair): pair.child_by_field_name("value") for pair in _members(node)}[step]
        assert node
        return node

    def _before(self, node: Node) -> str:
        return self._data[: node.start_byte].rpartition(b"\n")[2].decode()

    def _indent(self, node: Node) -> str | None:
        """None unless the node starts its line."""
        return None if self._before(node).strip() else self._before(node)

    def _margin(self, node: Node) -> str:
        return self._before(node).removesuffix(self._before(node).lstrip())

    def _splice(self, start: int, end: int, data: bytes) -> None:
        self._data = self._data[:start] + data + self._data[end:]


def _members(node: Node) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"]


def _key(pair: Node) -> str:
    return str(json.loads(pair.named_children[0].text or b""))


def _comments(node: Node) -> Iterator[Node]:
    if node.type == "comment":
        yield node
    elif node.type != "string":
        for child in node.named_children:
            yield from _comments(child)
