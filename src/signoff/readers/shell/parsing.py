"""Run tree-sitter on shell text, within limits. It misreads many here-documents, so it is not shown their bodies."""

import re

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from signoff.readers import budget
from signoff.readers.shell.script import Unreadable

MOST_BYTES = 256 * 1024
MOST_HEREDOCS = 64
_BASH = Language(tree_sitter_bash.language())
_HEREDOC = re.compile(rb"""(?<!<)<<(-?)[ \t]*(['"\\]?)([\w.-]{1,64})['"]?(?![^\s;&|<>)])""")
#: The parser asks for the text in pieces of this size. On some broken text it goes over it again and again.
_PIECE = 64
_MOST_PASSES = 100
#: The parser keeps the delimiters of all open here-documents in a buffer of 1,024 bytes, and can overrun it.
_DELIMITER = re.compile(rb"""(?<!<)<<(?!<)-?\s*+((?:'[^'\r\n]*+|"(?:\\.|[^"\r\n])*+|(?:\\.|\S)*+))""", re.DOTALL)
_DELIMITER_BYTES = 900
#: The parser's time grows with the square of a broken pipeline's length.
MOST_PIPES = 2_000
MOST_MARKS = 20_000
_MARKS = b"|&;(){}[]<>$`'\"!=\n"


def tree(text: str, *, is_whole: bool) -> tuple[bytes, Node]:
    """The source and its tree. In a whole script, a here-document may run to the end of the text."""
    if len(text) > MOST_BYTES or len(source := text.encode(errors="replace")) > MOST_BYTES:
        raise Unreadable(text, f"it is longer than {MOST_BYTES // 1024} KiB")
    if source.decode() != text or "\0" in text:
        raise Unreadable(text, "it holds a character that a shell cannot be given")
    budget.spend(1 + len(source) // 50)
    closed, bodies = _bodies(source, is_whole=is_whole)
    if bodies or closed != source:
        hidden = bytearray(closed)
        for start, end in bodies:
            hidden[start:end] = b"%" * (end - start)
        root = _parse(bytes(hidden))
        if root and all(_is_body(root, start, end) for start, end in bodies):
            return closed, root
    if root := _parse(source):
        return source, root
    raise Unreadable(text, "it cannot be parsed")


def without_heredocs(text: str) -> str:
    source, bodies = _bodies(text.encode(errors="replace"), is_whole=True)
    cuts = [0, *(at for body in bodies for at in body), len(source)]
    return b"".join(source[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)).decode()


def _bodies(source: bytes, *, is_whole: bool) -> tuple[bytes, list[tuple[int, int]]]:
    """Where bodies seem to lie. The tree confirms each, and `syntax` checks it against the real text."""
    bodies: list[tuple[int, int]] = []
    at = 0
    for _ in range(MOST_HEREDOCS):
        if not (found := _HEREDOC.search(source, at)) or not (start := source.find(b"\n", found.end()) + 1):
            break
        last_line = re.compile(rb"(?m)^" + (rb"\t*" if found[1] else b"") + re.escape(found[3]) + b"$")
        if not last_line.search(source, start) and is_whole:
            source = source.removesuffix(b"\n") + b"\n" + found[3]
        if not (end := last_line.search(source, start)):
            break
        bodies += [(start, end.start() - 1)] if end.start() - 1 > start else []
        at = end.end()
    return source, bodies


def _is_body(root: Node, start: int, end: int) -> bool:
    node = root.descendant_for_byte_range(start, end)
    return node is not None and node.type in ("heredoc_body", "heredoc_content")


def _parse(source: bytes) -> Node | None:
    starts = [found.start() for found in re.finditer(rb"(?<!<)<<(?!<)", source)]
    marks = len(source) - len(source.translate(None, _MARKS))
    if len(starts) > MOST_HEREDOCS or source.count(b"|") > MOST_PIPES or marks > MOST_MARKS:
        return None
    if sum(8 + len(found[1]) for at in starts if (found := _DELIMITER.match(source, at))) > _DELIMITER_BYTES:
        return None
    pieces = min(_MOST_PASSES * (len(source) // _PIECE + 10), 4 * MOST_BYTES // _PIECE)
    used = 0

    def piece(offset: int, _: object) -> bytes:
        nonlocal used
        used += 1
        # A piece never ends inside a character.
        end = offset + _PIECE
        while end < len(source) and source[end] & 0xC0 == 0x80:
            end += 1
        return source[offset:end] if used <= pieces else b""

    root = Parser(_BASH).parse(piece).root_node
    budget.spend(used)
    return None if used > pieces or root.has_error else root
