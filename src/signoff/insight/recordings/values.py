"""The JSON values in a file: one on each line, or spread over lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from signoff.model import floats
from signoff.model.errors import SignoffError
from signoff.runtime import text_files

#: Of one line, or of a file whose values are spread over lines.
MOST_CHARACTERS = 256 * 1024 * 1024
_DECODER = json.JSONDecoder(parse_float=floats.fraction)
_START = re.compile(r"[^\s\ufeff]")


def invalid(path: Path, line: int, why: str) -> SignoffError:
    return SignoffError("invalid_recording", f"{path}, line {line}: {why}.")


def read(path: Path) -> Iterator[tuple[int, Any]]:
    """Each value, with the line on which it starts."""
    with text_files.opened(path, "invalid_recording") as file:
        is_first = True
        for number, text in enumerate(iter(lambda: file.readline(MOST_CHARACTERS + 1), ""), 1):
            try:
                found = list(_values_in(text, path, number))
            except SignoffError:
                if not is_first:
                    raise
                yield from _values_in(text + file.read(max(MOST_CHARACTERS + 1 - len(text), 0)), path, number)
            else:
                is_first = is_first and not found
                yield from found


def _values_in(text: str, path: Path, first_line: int) -> Iterator[tuple[int, Any]]:
    if len(text) > MOST_CHARACTERS:
        raise invalid(path, first_line, "it is longer than the limit of 256 MiB. Put one conversation on each line")
    text, line, start, end = text.rstrip(), first_line, 0, 0
    while found := _START.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise invalid(
                path, first_line + error.lineno - 1, f"not JSON ({error.msg}: column {error.colno})"
            ) from None
        except (ValueError, ArithmeticError, RecursionError):
            raise invalid(path, line, "it is nested too deep, or has a number that is too large") from None
        yield line, value
