"""The inbox is read by audience. It must hold what a look at every request would, and read no one else's backlog."""

import pytest

from signoff.engine.queries import listing
from tests.support import EMAIL, REFUND, Shop

POLICY = {"rules": [{"name": "legal", "when": 'has(args.body) && args.body == "Contract"', "approvers": ["legal"]}]}


def pages(gate, by, size):
    found, after = [], None
    while True:
        page = listing.waiting_for(gate._core, "default", by, listing.Filters(), after=after, size=size)
        found += [row.id for row in page.rows]
        if (after := page.next) is None:
            return found


@pytest.mark.parametrize("size", [1, 2, 50])
def test_pages_hold_each_request_once_in_order_whichever_way_it_reaches_a_person(gate, open_gate, clock, size):
    Shop(gate := open_gate(policy=POLICY))
    gate.people.add("lea", roles={"legal"})
    gate.people.add("dot")

    def call(actor, tool, args):
        clock.advance(1)
        return gate.task(f"at-{clock.now()}", actor=actor).call(tool, args).id

    contract = call("alice", "email", EMAIL | {"body": "Contract"})
    alices, bobs, dots = (call(actor, "email", EMAIL | {"body": actor}) for actor in ("alice", "bob", "dot"))
    refund, own_refund = (call(actor, "refund", REFUND) for actor in ("alice", "bob"))

    assert pages(gate, "bob", size) == [refund, alices, bobs, dots]
    assert pages(gate, "sue", size) == [refund, own_refund]
    assert pages(gate, "alice", size) == [alices]
    assert pages(gate, "olga", size) == []

    gate.people.away("lea", "1d", delegate="dot")
    assert pages(gate, "dot", size) == [contract, dots]

    gate.approve(refund, by="sue", plan_hash=gate.action(refund).plan_hash)
    clock.advance("16m")
    gate.tick()
    assert pages(gate, "sue", size) == [own_refund, alices, bobs, dots]


def test_a_backlog_for_others_is_not_read(gate, shop, monkeypatch):
    for number in range(5):
        gate.task(f"ticket-{number}", actor="alice").call("email", EMAIL)
    driver, rows = gate._core.db.driver, []
    execute = driver.execute
    monkeypatch.setattr(driver, "execute", lambda link, batch: rows.extend(found := execute(link, batch)) or found)
    assert pages(gate, "sue", 50) == []
    assert "act_" not in str(rows)
    assert len(pages(gate, "bob", 50)) == 5
    assert "act_" in str(rows)
