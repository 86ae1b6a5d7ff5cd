"""Text files as editors and shells save them. Windows PowerShell's `>` writes UTF-16."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from signoff.model.errors import SignoffError


@contextmanager
def decoded(file: IO[bytes], errors: str = "strict") -> Iterator[IO[str]]:
    """UTF-8, UTF-16 or UTF-32, as `json.loads` reads bytes. A byte-order mark is dropped, and CRLF becomes LF."""
    buffered = io.BufferedReader(cast(io.RawIOBase, file))
    text = io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]), errors)
    try:
        yield text
    finally:
        if not text.closed:  # The file is its opener's to close.
            text.detach()
            buffered.detach()


@contextmanager
def opened(path: Path, code: str) -> Iterator[IO[str]]:
    """`code` is that of the error, if the file cannot be read."""
    try:
        with path.open("rb") as file, decoded(file) as text:
            yield text
    except OSError as error:
        raise SignoffError(code, f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise SignoffError(code, f"{path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None


def read(path: Path, code: str) -> str:
    with opened(path, code) as file:
        return file.read()
