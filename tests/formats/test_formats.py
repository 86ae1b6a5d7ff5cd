"""What an earlier version stored opens whole. Each numbered folder is one format."""

from functools import partial

from signoff import Gate
from signoff.engine.maintenance import export
from signoff.testing import ManualClock
from tests.audit.exports import check, exported
from tests.formats.make import START, connect
from tests.support import REFUND, Shop, approve


def test_a_stored_database_and_export_open_and_its_work_goes_on(folder, restore):
    clock = ManualClock(START)
    clock.advance(120)
    with Gate(restore("signoff.sql"), clock=clock) as gate:
        shop, live = Shop(gate), partial(export.check_live, gate._core)
        gate.tool(connect, effects={"external"})
        assert check(gate, (folder / "audit.jsonl").read_bytes(), on_seal=live).executions == 3
        assert gate.task("ticket-1").call("refund", REFUND, key="refund").result == {"refunded": "128.00"}
        assert shop.effects == []
        [waiting], [question] = gate.inbox("bob"), gate.questions(task="ticket-3")
        assert approve(gate, waiting).wait(timeout=0).result == 5
        assert gate.answer(question.id, by="alice", answer="Monday").answer == "Monday"
        assert check(gate, exported(gate)).executions == 4


def test_a_supervisor_still_backs_up_the_default_seat(restore):
    clock = ManualClock(START)
    clock.advance("17m")
    with Gate(restore("signoff.sql"), clock=clock) as gate:
        gate.tick()
        [waiting] = gate.inbox("sue")
        assert approve(gate, waiting, "sue").state == "approved"
