"""Check an export with nothing but the file and a public key."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from typing import IO, Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from signoff.audit import records
from signoff.audit.protocol import Breach, Replay, require
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.plan import Plan
from signoff.model.records import Event
from signoff.runtime import text_files

#: The largest plan, with every character escaped.
_LINE_BYTES = 256 * 1024 * 1024
_TAIL = re.compile(rb'(?P<signature>,"signature":"(?P<hex>[0-9a-f]{128})")?,"sum":"(?P<sum>[0-9a-f]{64})"}\Z')
_EVENT = [field.name for field in fields(Event) if field.name != "notice_at"]


@dataclass(frozen=True)
class Sealed:
    """One chain, as it stood when it was sealed."""

    tenant: str
    task_id: str
    length: int
    link: str
    #: The state of each action, by its events alone.
    states: dict[str, str]


@dataclass
class Verified:
    at: str = ""
    #: If not everything was exported: the `tenant`, the `task_id`, and the `since` and `until` that chose the tasks.
    scope: dict[str, str] | None = None
    chains: int = 0
    events: int = 0
    executions: int = 0
    #: Events whose details are erased. Their place in the chain is checked, and their votes cannot be.
    erased: int = 0


def _lines(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """An export is ASCII, so no encoding changes it. A byte that cannot be decoded is damage, and fails the check."""
    with text_files.decoded(file, "replace") as lines:
        for number, line in enumerate(iter(lambda: lines.readline(_LINE_BYTES), ""), 1):
            if text := line.encode().strip():
                yield number, text


class _Reader:
    def __init__(self, keys: list[str], on_seal: Callable[[Sealed], object]) -> None:
        self.found, self.ended = Verified(), False
        self._keys, self._on_seal, self._sum = keys, on_seal, records.START
        self._key: Ed25519PublicKey | None = None
        self._begin_chain()

    def _begin_chain(self) -> None:
        self._replay = Replay()
        #: The tenant and the task of the chain that is being read.
        self._chain: tuple[str, str] | None = None
        self._plan: Plan | None = None

    def read(self, line: bytes) -> None:
        require(not self.ended, "it comes after the end")
        require(tail := _TAIL.search(line, max(len(line) - 220, 0)), "it is cut short, or is no record of an export")
        assert tail
        previous, self._sum = self._sum, records.next_sum(self._sum, line[: tail.start("sum") - len(records.SUM)])
        require(self._sum == tail["sum"].decode(), "it was changed or moved, or a record before it is missing")
        record = json.loads(line)
        kind = record["record"]
        require((kind == "header") == (self._key is None), "an export has one header, at its start")
        if kind in ("seal", "end"):
            assert self._key
            self._key.verify(bytes.fromhex(tail["hex"].decode()), records.signed(previous, line[: tail.start()]))
        readers = {"header": self._header, "plan": self._a_plan, "event": self._event, "seal": self._seal}
        (self._end if kind == "end" else readers[kind])(record)

    def _header(self, record: dict[str, Any]) -> None:
        require(record["format"] == records.FORMAT, f"its format is {record['format']!r:.20}. Use a newer Signoff")
        other = f"it is sealed with another key, {record['key']!s:.64}. `signoff audit key --all` lists earlier ones"
        require(record["key"] in self._keys, other)
        self._key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(record["key"]))
        self.found.at, self.found.scope = record["at"], record["scope"]

    def _a_plan(self, record: dict[str, Any]) -> None:
        self._plan = Plan(record["envelope"])

    def _event(self, record: dict[str, Any]) -> None:
        record["at"] = times.from_iso(record["at"])
        event = Event(**{name: record[name] for name in _EVENT})
        chain = event.tenant, event.task_id
        require(self._chain in (None, chain), "the chain before has no seal")
        self._replay.step(event, self._plan)
        self._chain, self._plan = chain, None
        self.found.events += 1
        self.found.erased += event.payload is None

    def _seal(self, record: dict[str, Any]) -> None:
        sealed = Sealed(record["tenant"], record["task_id"], record["length"], record["link"], self._replay.states)
        ours = self._chain and (*self._chain, self._replay.length, self._replay.link)
        theirs = sealed.tenant, sealed.task_id, sealed.length, sealed.link
        require(ours == theirs, "events are missing from this chain's end")
        self._replay.end()
        self._on_seal(sealed)
        self.found.chains += 1
        self.found.executions += self._replay.executions
        self._begin_chain()

    def _end(self, record: dict[str, Any]) -> None:
        require(self._chain is None and record["chains"] == self.found.chains, "a chain or its seal is missing")
        self.ended = True


def verify(file: IO[bytes], keys: Iterable[str], on_seal: Callable[[Sealed], object] = lambda _: None) -> Verified:
    """Raises `audit_broken`, naming the first line at fault. `on_seal` is given each chain that is valid."""
    keys = [key.strip().lower() for key in keys]
    if not keys or not all(re.fullmatch("[0-9a-f]{64}", key) for key in keys):
        raise SignoffError("invalid_key", "A public key is 64 hexadecimal digits, as `signoff audit key` prints it.")
    reader, number = _Reader(keys, on_seal), 0
    for number, line in _lines(file):
        try:
            reader.read(line)
        except Breach as breach:
            raise SignoffError("audit_broken", f"Line {number}: {breach}.") from None
        except InvalidSignature:
            why = "its signature fails, so a record since the seal before was rewritten"
            raise SignoffError("audit_broken", f"Line {number}: {why}.") from None
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise SignoffError("audit_broken", f"Line {number}: it is no well-formed record.") from None
    if not reader.ended:
        why = f"It is cut short after line {number}: its closing seal is missing." if number else "The file is empty."
        raise SignoffError("audit_broken", why)
    return reader.found
