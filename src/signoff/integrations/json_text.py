"""Reads and changes a JSON text as editors save it. Every other byte stays as it is, comments included."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import pyjson5
import tree_sitter_json
from tree_sitter import Language, Node, Parser

#: The keys and indexes that lead to a value.
Place = Sequence[str | int]

_JSON = Language(tree_sitter_json.language())
_BLANK = b" \t\r\n"
_DEEPEST = 200


class JsonText:
    """The text has no byte-order mark. One that is blank counts as an empty object."""

    def __init__(self, text: str) -> None:
        self._data = text.encode()
        self._parsed: tuple[bytes, Node, list[int]] | None = None
        self._unit: str | None = None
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
        return json.loads(self._without_comments())

    @property
    def loose_value(self) -> Any:
        """The same, and trailing commas are allowed."""
        text = str(self)
        try:
            value = pyjson5.decode(text, maxdepth=_DEEPEST)
        except pyjson5.Json5DecoderException as error:
            near = re.search(r"near (\d+)", error.message or "")
            raise json.JSONDecodeError("Unexpected text", text, max(int(near[1]) - 1, 0) if near else 0) from None
        # JSON5 would read "C:\data" as "C:data".
        for escape in re.finditer(r"\\(.)", plain := self._without_comments(), re.DOTALL):
            if escape[1] not in "\"'\\/bfnrtu":
                raise json.JSONDecodeError("Write a backslash twice", plain, escape.start())
        return value

    @property
    def is_editable(self) -> bool:
        """`loose_value` also reads JSON5's other forms, such as keys without quotes."""
        plain = bytearray(self._without_comments().encode())
        for at in self._parse()[1]:
            plain[at : at + 1] = b" "
        with suppress(json.JSONDecodeError):
            json.loads(plain)
            return True
        return False

    def repeated_key(self) -> str | None:
        """A key that some object has twice."""
        nodes = [self._document()]
        while nodes:
            node = nodes.pop()
            keys = [_key(each) for each in node.named_children if each.type == "pair" and node.type == "object"]
            if len(keys) != len(set(keys)):
                return Counter(keys).most_common(1)[0][0]
            nodes += node.named_children if node.type != "string" else ()
        return None

    def text_at(self, place: Place) -> str:
        node = self._at(place)
        return self._data[node.start_byte : node.end_byte].decode()

    def part(self, place: Place) -> "JsonText":
        """An object that can be changed on its own, and put back with `replace`. The whole may be long."""
        part = JsonText(self._margin(self._at(place)) + self.text_at(place))
        part._newline, part._unit = self._newline, self._step()
        return part

    def rename(self, place: Place, key: str) -> None:
        node = self._member(place).named_children[0]
        self._splice(node.start_byte, node.end_byte, json.dumps(key, ensure_ascii=False).encode())

    def prepend(self, place: Place, values: Sequence[object]) -> None:
        """To the array there, on one line."""
        array, text = self._at(place), json.dumps(values, ensure_ascii=False)[1:-1]
        at = array.start_byte + 1
        if members := _members(array):
            at, indent = members[0].start_byte, self._indent(members[0])
            text += ", " if indent is None else f",{self._newline}{indent}"
        self._splice(at, at, text.encode())

    def remove_first(self, place: Place, count: int) -> None:
        """Undoes `prepend`."""
        array = self._at(place)
        members = _members(array)
        start, end = members[0].start_byte, members[count].start_byte if members[count:] else members[-1].end_byte
        if any(start < each.start_byte < end for each in _comments(array)) or (
            not members[count:] and self._trailing(array)
        ):
            for index in reversed(range(count)):
                self.remove([*place, index])
        else:
            self._splice(start, end, b"")

    def replace(self, place: Place, text: str) -> None:
        node = self._at(place)
        self._splice(node.start_byte, node.end_byte, text.encode())

    def append(self, place: Place, value: object, key: str | None = None) -> None:
        """To the object or array there, laid out as its neighbours are."""
        parent, top = self._at(place), _members(self._at(()))
        members, unit = _members(parent), self._step()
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
        if trailing := self._trailing(parent):
            end = max(end, trailing[0] + 1)
            self._splice(end, end, f"{added},".encode())
            return
        if not members and not on_one_line and b"\n" not in self._data[end : parent.end_byte]:
            added += self._newline + outer
        self._splice(end, end, added.encode())
        if members:
            self._splice(members[-1].end_byte, members[-1].end_byte, b",")

    def remove(self, place: Place) -> None:
        """With its comma, and the white space before it."""
        node = self._member(place)
        assert node.parent
        commas = [each.start_byte for each in node.parent.children if each.type == ","] + self._trailing(node.parent)
        comma = [at for at in commas if at > node.start_byte][:1] or commas[-1:]
        start, before = len(self._data[: node.start_byte].rstrip(_BLANK)), node.prev_sibling
        is_alone = re.match(rb",?[ \t]*\r?\n", self._data[node.end_byte :])
        if before and before.type == "comment" and not is_alone:  # What follows must not end up in the comment.
            start = node.start_byte
        for begin, end in sorted([(start, node.end_byte), *((at, at + 1) for at in comma)], reverse=True):
            self._splice(begin, end, b"")

    def _document(self) -> Node:
        return self._parse()[0]

    def _parse(self) -> tuple[Node, list[int]]:
        """The tree, and where the trailing commas are. The grammar has none, so the tree is made without them."""
        if not self._parsed or self._parsed[0] is not self._data:
            root, plain = Parser(_JSON).parse(self._data).root_node, bytearray(self._data)
            pairs = pairwise(_tokens(root) if root.has_error else ())
            commas = [one.start_byte for one, after in pairs if one.text == b"," and after.text in (b"]", b"}")]
            for at in commas:
                plain[at : at + 1] = b" "
            self._parsed = self._data, Parser(_JSON).parse(bytes(plain)).root_node if commas else root, commas
        return self._parsed[1:]

    def _trailing(self, parent: Node) -> list[int]:
        members = _members(parent)
        return [at for at in self._parse()[1] if members and members[-1].end_byte <= at < parent.end_byte]

    def _without_comments(self) -> str:
        plain = bytearray(self._data)
        for comment in _comments(self._document()):
            plain[comment.start_byte : comment.end_byte] = re.sub(rb"[^\n]", b" ", comment.text or b"")
        return plain.decode()

    def _step(self) -> str:
        """One level of indentation."""
        top = _members(self._at(()))
        return self._unit or (self._indent(top[0]) if top else None) or "  "

    def _member(self, place: Place) -> Node:
        node = self._at(place)
        return node.parent if node.parent and node.parent.type == "pair" else node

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
    return [each for each in node.named_children if each.type not in ("comment", "ERROR")]


def _key(pair: Node) -> str:
    return str(pyjson5.decode((pair.named_children[0].text or b"").decode()))


def _tokens(node: Node) -> Iterator[Node]:
    if node.child_count and node.type != "string":
        for child in node.children:
            yield from _tokens(child)
    elif node.type != "comment" and not node.is_missing:
        yield node


def _comments(node: Node) -> Iterator[Node]:
    if node.type == "comment":
        yield node
    elif node.type != "string":
        for child in node.named_children:
            yield from _comments(child)
