"""Store a small history in today's format: python -m tests.formats.make FOLDER. A released folder never changes."""

import os
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from signoff import Gate, Secret
from signoff.testing import ManualClock
from tests.audit.exports import busy, exported

START = datetime(2030, 1, 31, tzinfo=UTC)
#: It guards nothing but these files.
KEY = "01" * 32


def connect(host: str, password: Secret[str]) -> int:
    """Connect to a host."""
    return len(password)


@contextmanager
def stored(dump, **options):
    """A new gate and its clock. Its database is then written to `dump`."""
    with tempfile.TemporaryDirectory() as scratch, mock.patch("socket.gethostname", lambda: "host"):
        os.environ["SIGNOFF_KEY_FILE"] = f"{scratch}/signoff.key"
        Path(scratch, "signoff.key").write_text(KEY)
        with Gate(f"{scratch}/signoff.db", clock=(clock := ManualClock(START)), **options) as gate:
            yield gate, clock
        with closing(sqlite3.connect(f"{scratch}/signoff.db")) as db:
            dump.write_text("\n".join(db.iterdump()) + "\n", "utf-8")


def main(folder):
    with stored(folder / "signoff.sql") as (gate, clock):
        gate.people.add("bob", {"approver"})
        gate.people.add("sue", {"supervisor"})
        busy(gate, clock)
        gate.tool(connect, effects={"external"})
        task = gate.task("ticket-3", actor="alice")
        task.call("connect", {"host": "db", "password": "12345"}, key="waits")
        task.ask("Which day?", options=["Monday", "Tuesday"], key="day")
        (folder / "audit.jsonl").write_bytes(exported(gate))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
