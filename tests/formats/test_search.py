from signoff import Gate
from signoff.engine.queries import search, search_index
from signoff.testing import ManualClock
from tests.formats.make import START
from tests.support import sql


def test_what_an_earlier_version_stored_is_found(restore, monkeypatch):
    monkeypatch.setattr(search, "LATEST", 1)
    monkeypatch.setattr(search_index, "EVENTS", 4)
    clock = ManualClock(START)
    clock.advance(600)
    with Gate(restore("signoff.sql"), clock=clock) as gate:
        assert [each.tool for each in gate.actions(search="a1 128", by="SUE")] == ["refund"]
        assert [each.state for each in gate.actions(search="WRONG customer", by="Bob")] == ["rejected"]
        assert [each.id for each in gate.actions(since="1d")] == [each.id for each in gate.actions()]
        assert sql(gate, "SELECT 1 FROM signoff_segments")
