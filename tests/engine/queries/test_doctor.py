"""What the doctor makes of a backlog. tests/cli/test_notices.py has each kind of fault."""

from signoff.engine.queries import doctor
from tests.support import EMAIL, REFUND


def test_requests_that_nobody_can_approve_are_counted_across_pages(gate, shop, task, monkeypatch):
    monkeypatch.setattr(doctor, "_PAGE", 2)
    task.call("email", EMAIL)
    task.call("refund", REFUND)
    # Sue is the only supervisor, and may not approve her own.
    stuck = [gate.task(f"t{n}", actor="sue").call("refund", REFUND | {"amount": 10 + n}) for n in range(5)]
    [found] = (each for each in doctor.examine(gate._core) if (each.check, each.level) == ("seats", "problem"))
    assert found.text in [f"Requests that nobody can approve: 5. {a.id} needs another supervisor." for a in stuck]
