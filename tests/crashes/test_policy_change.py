"""A change of the policy, with a crash at each of its commits."""

from contextlib import suppress
from itertools import count

from tests.crashes.points import Crash, Fuse
from tests.marks import durable
from tests.support import activate, approve, chain, first_break

pytestmark = durable


def test_a_programs_first_work_activates_its_policy_once_or_not_at_all(gate, open_gate, shop):
    for at in count():
        policy, fuse = {"never": [{"name": f"ban-{at}"}]}, Fuse(at)
        with open_gate(policy=policy) as doomed, suppress(Crash):
            fuse.count_commits(doomed)
            doomed.tick()
        assert len(gate.policies.history()) == at + ("after a commit" in fuse.passed), fuse.passed
        open_gate(policy=policy).tick()
        assert (len(gate.policies.history()), gate.policies.show().policy) == (at + 1, policy)
        if not fuse.blown:
            break
    assert at >= 2


def test_an_approved_change_lands_once_and_never_before_its_vote(gate, open_gate, clock):
    guard = {"changes": {"approvers": ["approver"]}}
    activate(gate, guard)
    for at in count():
        policy, fuse, before = guard | {"many_targets": at}, Fuse(at), gate.policies.history()
        with open_gate() as doomed, suppress(Crash):
            fuse.count_commits(doomed)
            approve(doomed, activate(doomed, policy).request)
        for _ in range(3):
            clock.advance(31)
            gate.tick()
        if gate.policies.history() == before:
            request = activate(gate, policy).request
            assert (request.state, request.votes) == ("awaiting_approval", ()), fuse.passed
            approve(gate, request)
        latest, *earlier = gate.policies.history()
        request = gate.action(latest.action_id)
        assert (earlier, request.state, [vote.by for vote in request.votes]) == (before, "succeeded", ["bob"])
        assert gate.policies.show().policy == policy and gate.recovery() == []
        if not fuse.blown:
            break
    assert at >= 10 and first_break(chain(gate, "", tenant="")) is None
