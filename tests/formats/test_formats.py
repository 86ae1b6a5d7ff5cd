"""What an earlier version stored opens whole. Each numbered folder is one format."""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from signoff import Gate
from signoff.engine import export
from signoff.testing import ManualClock
from tests.audit.exports import check, exported
from tests.formats.make import KEY, START, connect
from tests.support import REFUND, Shop, approve


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda folder: folder.name)
def test_a_stored_database_and_export_open_and_its_work_goes_on(folder):
    Path("signoff.key").write_text(KEY)
    with closing(sqlite3.connect("signoff.db")) as db:
        db.executescript((folder / "signoff.sql").read_text("utf-8"))
    clock = ManualClock(START)
    clock.advance(120)
    with Gate("signoff.db", clock=clock) as gate:
        shop, live = Shop(gate), partial(export.check_live, gate._core)
        gate.tool(connect, effects={"external"})
        assert check(gate, (folder / "audit.jsonl").read_bytes(), on_seal=live).executions == 3
        assert gate.task("ticket-1").call("refund", REFUND, key="refund").result == {"refunded": "128.00"}
        assert shop.effects == []
        [waiting], [question] = gate.inbox("bob"), gate.questions(task="ticket-3")
        assert approve(gate, waiting).wait(timeout=0).result == 5
        assert gate.answer(question.id, by="alice", answer="Monday").answer == "Monday"
        assert check(gate, exported(gate)).executions == 4
