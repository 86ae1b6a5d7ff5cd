"""Ids as people type, paste and save them: one a line, with commas, as JSON, or as a spreadsheet's column."""

import csv
import json
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from signoff.model.errors import SignoffError
from signoff.runtime import text_files

_CODE = "invalid_targets"
_ID_HEADING = re.compile(r"(.*[\W_])?(?i:ids?|names?|targets?|steps?)|.*[a-z](Id|ID)s?")


def from_file(path: str, known: Collection[str], headings: Collection[str]) -> list[str]:
    """`-` is standard input."""
    if path == "-":
        with text_files.decoded(sys.stdin.buffer, "replace") as piped:
            text = piped.read()
    else:
        text = text_files.read(Path(path), _CODE)
    if not (found := from_text(text, known, headings)):
        raise SignoffError(_CODE, f"{path} holds no ids. Nothing was changed.")
    return found


def from_text(text: str, known: Collection[str], headings: Collection[str] = ()) -> list[str]:
    """What is `known` is never split. What cannot be placed is kept, so that it is refused and not overlooked."""
    if text in known:
        return [text]
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("["):
            return [_of_json(each) for each in json.loads(text, parse_float=str)]
    lines = [line.strip(" \r\N{NO-BREAK SPACE}") for line in text.split("\n")]
    lines = [line for line in lines if line in known or (line.strip() and not line.startswith(("# ", "sep=")))]
    delimiter = next((each for each in "\t;" if lines and each in lines[0] and lines[0] not in known), ",")
    try:
        rows = [[line] if line in known else _cells(line, delimiter) for line in lines]
    except csv.Error as error:
        raise SignoffError(_CODE, f"The ids cannot be read as a table: {error}.") from None
    return [cell for cell in _ids(rows, known, headings) if cell]


def _of_json(entry: Any) -> str:
    if isinstance(entry, dict) and "id" in entry:
        return f"{entry['type']} {entry['id']}" if "type" in entry else str(entry["id"])
    return entry if isinstance(entry, str) else json.dumps(entry)


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _ids(rows: list[list[str]], known: Collection[str], headings: Collection[str]) -> Iterator[str]:
    """The first row is skipped only if it reads as a heading, since a mistyped id must not pass for one."""
    first, body = rows[0] if rows else [], rows[1:]
    folded = {each.casefold() for each in headings}
    named = [at for at, cell in enumerate(first) if _ID_HEADING.fullmatch(cell) or cell.casefold() in folded]
    if not (named and body) or any(cell in known for cell in first):
        yield from (cell for row in rows for cell in row)
        return
    body = [row + [""] * (len(first) - len(row)) for row in body]
    # An amount may equal an id by chance, so a column that is called `id` comes first.
    column = max(named, key=lambda at: (first[at].casefold() == "id", sum(row[at] in known for row in body)))
    kind = next((at for at, cell in enumerate(first) if cell.casefold() == "type" and at != column), None)
    for row in body:
        whole = "" if kind is None else f"{row[kind]} {row[column]}"
        yield whole if whole in known else row[column] or ",".join(row).strip(",")
