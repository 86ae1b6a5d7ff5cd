"""The lines of an export. docs/reference/audit.md gives the format.

Each line ends in a running checksum, which shows where a file was changed. A seal signs that checksum, so a forger
cannot recompute the checksums.
"""

import hashlib
import json
from collections.abc import Callable
from typing import Any

FORMAT = 1
START = "0" * 64
SUM, SIGNATURE = b',"sum":"', b',"signature":"'


def next_sum(previous: str, start_of_line: bytes) -> str:
    return hashlib.sha256(previous.encode() + start_of_line).hexdigest()


def signed(previous: str, start_of_line: bytes) -> bytes:
    return b"signoff seal\n" + previous.encode() + start_of_line


class Writer:
    def __init__(self, sign: Callable[[bytes], bytes]) -> None:
        self._sign, self._sum = sign, START

    def line(self, record: str, /, **members: Any) -> bytes:
        text = json.dumps({"record": record, **members}, separators=(",", ":")).encode()[:-1]
        if record in ("seal", "end"):
            text += SIGNATURE + self._sign(signed(self._sum, text)).hex().encode() + b'"'
        self._sum = next_sum(self._sum, text)
        return text + SUM + self._sum.encode() + b'"}\n'
