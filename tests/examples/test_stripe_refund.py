"""The official Stripe client against localstripe, on loopback."""

import importlib
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import approve

pytest.importorskip("stripe")
pytest.importorskip("localstripe")

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def peer():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        patch.setenv("no_proxy", "127.0.0.1")
        example = importlib.import_module("stripe_refund")
        with example.local_stripe() as (client, proxy):
            yield SimpleNamespace(example=example, client=client, proxy=proxy)


@pytest.fixture
def args(peer):
    args = {"charge_id": peer.example.charge(peer.client, 20_000), "cents": 5_000}
    peer.proxy.posts.clear()
    return args


def refunds(peer, args):
    return peer.client.v1.refunds.list({"charge": args["charge_id"]}).data


def refund_by_hand(peer, args, **options):
    peer.client.v1.refunds.create({"charge": args["charge_id"], "amount": args["cents"]}, options)


def test_localstripe_does_not_de_duplicate_by_idempotency_key(peer, args):
    for _ in range(2):
        refund_by_hand(peer, args, idempotency_key="same")
    assert peer.proxy.posts == [("/v1/refunds", "same")] * 2
    assert len({refund.id for refund in refunds(peer, args)}) == 2


def test_a_refund_whose_reply_is_lost_is_found_and_made_once(peer, args, gate, task):
    peer.example.add_refund(gate, peer.client)
    action = approve(gate, task.call("refund", args))
    peer.proxy.lose = "reply"
    assert action.wait().state == "outcome_unknown"
    assert task.call("refund", args, key="again").code == "unsettled_twin"
    gate.tick()
    (made,), action = refunds(peer, args), gate.action(action.id)
    assert (action.state, action.operation_id, made.amount) == ("succeeded", made.id, 5_000)
    assert peer.proxy.posts == [("/v1/refunds", action.idempotency_key)]


def test_a_refund_that_never_arrived_is_not_resent_nor_mistaken_for_another(peer, args, gate, task, clock):
    peer.example.add_refund(gate, peer.client)
    refund_by_hand(peer, args)
    action = approve(gate, task.call("refund", args))
    peer.proxy.lose = "request"
    action.wait()
    for _ in range(10):
        gate.tick()
        clock.advance(300)
    (case,) = gate.recovery()
    assert (case.action.state, {finding.found for finding in case.findings}) == ("needs_recovery", {"not_seen"})
    assert (len(case.attempts), len(refunds(peer, args))) == (1, 1)


def test_a_refund_made_by_hand_in_the_meantime_makes_the_plan_stale(peer, args, gate, task):
    peer.example.add_refund(gate, peer.client)
    action = approve(gate, task.call("refund", args))
    refund_by_hand(peer, args)
    assert (action.wait().state, len(refunds(peer, args))) == ("stale", 1)


def test_the_example_runs_and_ends_with_one_refund(peer):
    said = subprocess.run([sys.executable, EXAMPLES / "stripe_refund.py"], capture_output=True, text=True, check=True)
    assert "reply is lost: outcome_unknown" in said.stdout
    assert "asks Stripe: succeeded, as re_" in said.stdout
    assert said.stdout.endswith("in cents: [12800]\n")
