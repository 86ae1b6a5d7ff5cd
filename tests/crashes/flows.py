"""The flows that are crashed. Each can be played again from its start, as an agent replays its keys."""

from collections.abc import Callable
from dataclasses import dataclass, field

from signoff import NoEffect
from tests.bank import Bank, did_not_happen, lost
from tests.support import approve, chain, first_break


class Blind(Bank):
    """It has no conditional write and its reads never change, so nothing but the gate stops a repeat."""

    def read(self, account):
        return 0, 0


class Scene:
    """One task with accounts of its own, and the people who see it through."""

    def __init__(self, name, gate, bank, clock):
        self.name, self.gate, self.bank, self.clock = name, gate, bank, clock
        self.task = gate.task(name, "alice")

    def args(self, accounts, amount=5):
        return {"accounts": [f"{self.name}.{account}" for account in accounts], "amount": amount}

    def call(self, accounts="a"):
        return self.task.call("credit", self.args(accounts), key="step-1")

    def sequence(self):
        return self.task.sequence([("credit", self.args(account)) for account in "abc"], key="job")

    def see_through(self, action, again=None):
        """Do what each state asks of people and of the worker, until the action has succeeded."""
        gate, again = self.gate, again or (lambda ended: self.task.retry(ended.id))
        for _ in range(40):
            action = gate.action(action.id)
            if action.state == "succeeded" or action.code == "completed":
                return action
            if action.state == "awaiting_approval":
                approve(gate, action)
            elif action.state == "needs_recovery":
                self.look_it_up(action)
            elif in_doubt := [step for step in action.steps if step.state == "needs_recovery"]:
                self.look_it_up(*in_doubt)
            elif action.state in ("failed", "partial", "expired", "cancelled"):
                action = again(action)
            else:
                assert action.state in ("planning", "approved", "executing", "outcome_unknown"), action.message
                self.clock.advance({"executing": 31, "outcome_unknown": 300}.get(action.state, 0))
                gate.tick()
        raise AssertionError(f"Stuck: {action}")

    def look_it_up(self, action):
        (case,) = (case for case in self.gate.recovery() if case.action.id == action.id)
        if any(entry["key"] == case.attempts[-1].idempotency_key for entry in self.bank.ledger()):
            self.gate.resolve(action.id, by="olga", outcome="succeeded", evidence="In the ledger.")
        elif action.tier == "L1":
            self.gate.resolve(action.id, by="olga", outcome="failed", evidence="Not in the ledger.")
        else:
            did_not_happen(self.gate, action.id)

    def audit(self, expected):
        """The ledger has each wanted effect once, in order, and no other, each under a plan that had its votes."""
        ledger, recorded = self.bank.ledger(), chain(self.gate, self.name)
        actions = [self.gate.action(id) for id in {event.action_id for event in recorded} - {None}]
        arrange = sorted if any(action.items for action in actions) else list  # A batch goes on past a failed item.
        assert arrange(self.bank.booked()) == arrange((f"{self.name}.{name}", amount) for name, amount in expected)
        plans = {action.plan_hash: action for action in actions}
        for entry in ledger:
            action = plans[entry["plan_hash"]]
            request = self.gate.action(action.sequence_id or action.id)
            assert request.id == action.id or action.plan_hash in request._plan.text
            voters = {vote.by for vote in request.votes if vote.approve and vote.plan_hash == request.plan_hash}
            assert voters == (set() if action.tier == "L1" else {"bob", "sue"})
            assert action.state in ("succeeded", "partial")
            assert entry["account"] in [target.id for target in action.preview.targets]
            assert abs(entry["amount"]) == action.args["amount"]
        assert first_break(recorded) is None
        last_move = {event.action_id: event.kind for event in recorded if event.kind.startswith("action.")}
        assert last_move == {action.id: f"action.{action.state}" for action in actions}
        assert all(action.done for action in actions)
        assert self.gate.recovery() == []


def one(scene):
    scene.see_through(scene.call())


def batch(scene):
    scene.see_through(scene.call("abc"))


def edited(scene):
    action = scene.call()
    if not action.editors:
        action = scene.gate.edit(action.id, by="alice", args=scene.args("a", 3))
    scene.see_through(action)


def compensated(scene):
    action = scene.see_through(scene.call())

    def undo(_=None):
        return scene.gate.compensate(action.id, by="olga")

    scene.see_through(undo(), undo)


def sequence(scene):
    scene.see_through(scene.sequence())


def one_after_another(scene):
    first = scene.call()
    second = scene.task.call("credit", scene.args("b"), key="step-2", after=first)
    if second.state == "awaiting_approval":
        approve(scene.gate, second)
    scene.see_through(first)
    scene.see_through(second)


def narrowed_batch(scene):
    action = scene.call("abc")
    if not action.dropped:
        action = scene.gate.narrow(action.id, by="bob", without=[f"{scene.name}.b"])
    scene.see_through(action)


def narrowed_sequence(scene):
    action = scene.sequence()
    if len(action.steps) == 3:
        action = scene.gate.narrow(action.id, by="bob", without=[action.steps[1].id])
    scene.see_through(action)


@dataclass
class Flow:
    play: Callable
    expected: tuple = (("a", 5),)
    tool: dict = field(default_factory=dict)
    #: What goes wrong at the provider: when, for which account, and the error.
    fault: tuple = ()


_EACH = (("a", 5), ("b", 5), ("c", 5))
FLOWS = {
    "L1": Flow(one, tool={"effects": "reversible"}),
    "approved": Flow(one),
    "edit": Flow(edited, (("a", 3),)),
    "retry": Flow(one, fault=("before", "a", NoEffect("busy", retry=True))),
    "reconcile": Flow(one, fault=("after", "a", lost())),
    "resend": Flow(one, tool={"dedupes_for": "24h", "reconciles": False}, fault=("after", "a", lost())),
    "batch": Flow(batch, _EACH, {"batch": "items"}),
    "remainder": Flow(batch, _EACH, {"batch": "items"}, ("before", "b", NoEffect("frozen"))),
    "compensation": Flow(compensated, (("a", 5), ("a", -5))),
    "sequence": Flow(sequence, _EACH),
    "after": Flow(one_after_another, _EACH[:2]),
    "narrowed-batch": Flow(narrowed_batch, _EACH[::2], {"batch": "items"}),
    "narrowed-sequence": Flow(narrowed_sequence, _EACH[::2]),
    "resolved-succeeded": Flow(one, tool={"reconciles": False}, fault=("after", "a", lost())),
    "resolved-failed": Flow(one, tool={"reconciles": False}, fault=("before", "a", lost())),
}
