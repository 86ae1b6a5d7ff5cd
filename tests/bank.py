"""A provider with a ledger of its own, and a tool in front of it. The ledger says what really happened."""

import json
from collections import defaultdict
from pathlib import Path

from signoff import Applied, Execution, Money, NotSeen, Preview, Stale, Target
from tests.support import approve

ONE = {"accounts": ["a"], "amount": 5}
THREE = {"accounts": ["a", "b", "c"], "amount": 5}


class Bank:
    """Credits accounts. Unless `dedupes`, a request that arrives twice is booked twice.

    `before[account]` and `after[account]` script the next requests for that account, one entry each: an
    exception to raise, a function to call, or None. `answers` scripts the next look-ups likewise.
    """

    def __init__(self, ledger="ledger.jsonl", *, dedupes=False):
        self.path = Path(ledger).absolute()
        self.path.touch()
        self.dedupes = dedupes
        self.before, self.after, self.answers = defaultdict(list), defaultdict(list), []
        self.requests, self.lookups = [], []

    def ledger(self):
        return [json.loads(line) for line in self.path.read_text().splitlines()]

    def booked(self):
        return [(entry["account"], entry["amount"]) for entry in self.ledger()]

    def book(self, account, amount, key="", plan_hash=""):
        with self.path.open("a") as ledger:
            print(json.dumps({"account": account, "amount": amount, "key": key, "plan_hash": plan_hash}), file=ledger)

    def read(self, account):
        """Its version and its balance."""
        amounts = [amount for name, amount in self.booked() if name == account]
        return len(amounts), sum(amounts)

    def receipt(self, key):
        if not (accounts := [entry["account"] for entry in self.ledger() if entry["key"] == key]):
            return None
        versions = {account: self.read(account)[0] for account in accounts}
        return Applied({"booked": accounts}, operation_id=f"op-{accounts[0]}", versions=versions)

    def write(self, amount, run):
        self.requests.append(run)
        first = run.targets[0].id
        _play(self.before[first])
        if not (self.dedupes and self.receipt(run.idempotency_key)):
            if moved := [target.id for target in run.targets if self.read(target.id)[0] != target.version]:
                raise Stale(f"{moved[0]} has another version")
            self.commit(amount, run)
        receipt = self.receipt(run.idempotency_key)
        _play(self.after[first])
        return receipt

    def commit(self, amount, run):
        for target in run.targets:
            self.book(target.id, amount, run.idempotency_key, run.plan_hash)

    def find(self, run):
        self.lookups.append(run)
        return _play(self.answers) or self.receipt(run.idempotency_key) or NotSeen()

    def behind(self, gate, *, effects="money", reconciles=True, undo_within=None, **options):
        """Declare `credit` and its compensation on a gate."""

        @gate.tool(effects=effects, **options)
        def credit(accounts: list[str], amount: int, run: Execution) -> Applied:
            """Credit accounts."""
            return self.write(amount, run)

        @credit.preview
        def _(accounts, amount, run):
            names = [target.id for target in run.targets] or accounts
            found = {name: self.read(name) for name in names}
            return Preview(
                f"Credit {amount} to {', '.join(names)}",
                targets=[Target("account", n, version=v, before=b, after=b + amount) for n, (v, b) in found.items()],
                amount=Money(amount * len(names), "CNY") if effects == "money" else None,
                undo_within=undo_within,
            )

        @credit.compensate
        def debit(amount, run):
            return self.write(-amount, run)

        if reconciles:
            for tool in (credit, debit):
                tool.reconcile(lambda run: self.find(run))
        self.credit, self.debit = credit, debit
        return self


def _play(script):
    step = script.pop(0) if script else None
    if isinstance(step, BaseException):
        raise step
    return step() if callable(step) else step


def lost():
    return ConnectionError("the reply was lost")


def run(gate, action):
    """Approve it and send it."""
    return approve(gate, action).wait(timeout=0)


def send(gate, task, args=ONE, key="step-1"):
    return run(gate, task.call("credit", args, key=key))


def pass_time(gate, clock, *pauses):
    """A worker's pass after each pause; by default, enough of them to use up every check."""
    for pause in pauses or (0, 1, 2, 5, 15, 30, 60, 120, 300):
        clock.advance(pause)
        gate.tick()


def did_not_happen(gate, action_id):
    for person in ("bob", "sue"):
        action = gate.resolve(action_id, by=person, outcome="failed", evidence="Not in the statement.")
    return action


def stall(other, clock, then=lambda action: None):
    """A step for `Bank.before` or `after`: the executor stalls until `other`, another gate, gives it up."""

    def step():
        (action,) = other.actions(state="executing")
        clock.advance(31)
        other.tick()
        then(other.action(action.id))

    return step


def states(action):
    return [item.state for item in action.items]
