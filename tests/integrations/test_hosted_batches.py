"""A hosted batch and a hosted undo when something goes wrong between the host and the gate."""

from dataclasses import replace

import pytest

from signoff import Client
from signoff.integrations import host
from signoff.model.hosting import Outcome
from signoff.runtime.io import BLOCKING, run
from tests.integrations.test_hosted import Host
from tests.server.served import Served
from tests.support import approve, refused

THREE = {"to": ["a", "b", "c"], "body": "Hi"}


class Batch(Host):
    """`during` is called with each entry, while its tool runs."""

    def __init__(self, gate, during=lambda _: None, **declared):
        super().__init__(gate, **{"batch": "to", "effects": ["reversible"]} | declared)
        self.during = during

    async def invoke(self, args, order):
        self.during(args["to"][0])
        return await super().invoke(args, order)

    @property
    def sent(self):
        return [args["to"] for args in self.ran]


@pytest.mark.parametrize(
    ("entries", "sent"),
    [
        (["a", "b", "a"], [["a", "a"], ["b"]]),
        ([{"id": 1}, {"n": 2}], [[{"id": 1}], [{"n": 2}]]),
        ("ab", ["ab"]),
        ([], []),
    ],
)
def test_every_entry_is_sent_once(gate, entries, sent):
    agent = Batch(gate)
    assert (agent.call({"to": entries}).state, agent.sent) == ("succeeded" if sent else "denied", sent)


def test_a_takeover_stops_the_items_after_the_one_in_hand(gate, either):
    agent = Batch(either, lambda _: gate.task("ticket-1").take_over(by="olga"))
    assert (agent.call(THREE).state, agent.sent) == ("partial", [["a"]])


def test_an_items_own_error_is_not_taken_for_no_effect(gate, either):
    agent = Batch(either)
    agent.outcome = Outcome("error", detail="Half sent")
    assert (agent.call(THREE).state, agent.sent) == ("outcome_unknown", [["a"]])


def test_a_batch_goes_on_after_a_short_outage(gate, either, outage):
    outage.ends_after = 1
    agent = Batch(either, lambda entry: entry == "b" and outage.set())
    assert (agent.call(THREE).state, agent.sent, outage.refused) == ("succeeded", [["a"], ["b"], ["c"]], 1)


def test_a_report_that_is_stored_after_its_host_has_given_up_starts_no_further_item(gate, outage):
    agent = Batch(gate, lambda entry: entry == "b" and outage.set())
    action = agent.call(THREE)
    assert (action.code, "item 2, and for no later one" in action.message) == (host.NOT_RECORDED, True)
    outage.clear()
    assert [item.state for item in action.wait(30).items] == ["succeeded", "succeeded", "not_sent"]


def test_no_item_can_be_reported_before_it_is_started(gate):
    agent = Batch(gate)
    run(host.turn(BLOCKING, agent.step(THREE), "run-1"))
    with refused("not_found"):
        agent.report("run-1", "applied", item=1)


def test_an_undo_is_only_for_the_agent_and_the_place_of_the_original(gate, client):
    agent = Batch(client, undoes=True, place="mail server")
    undo = gate.compensate(agent.call(THREE).id, by="olga")
    undo = approve(gate, undo) if undo.state == "awaiting_approval" else undo
    step = replace(agent.step({}, "mail.undo"), action_id=undo.id)
    with refused("not_found"):
        run(host.perform(BLOCKING, replace(step, tool=replace(agent.tool, place="other")), agent.invoke))
    with refused("invalid_tool"):
        agent.call(THREE, "mail.undo")
    token = gate.tokens.create(agent="other")
    with Served(gate) as served, Client(served.url, token.secret) as other, refused("forbidden"):
        run(host.perform(BLOCKING, replace(step, task=other.task("ticket-1")), agent.invoke))
    assert (run(host.perform(BLOCKING, step, agent.invoke))[0].state, len(agent.ran)) == ("succeeded", 6)
