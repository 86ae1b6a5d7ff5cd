import random
from collections import Counter
from decimal import Decimal

import pytest

from signoff import Money, NoEffect, Preview
from signoff.engine.guards import totals
from signoff.model.records import ActionRow
from tests.engine.execution.test_races import together
from tests.support import activate, sql

TOOLS = ["pay", "tip"]


@pytest.fixture
def limit(gate, open_gate, monkeypatch):
    monkeypatch.setattr(totals, "LOOSE", 2)

    def pay(amount: str, currency: str = "CNY", end: str = "ok"):
        if end != "ok":
            raise NoEffect("declined") if end == "declined" else TimeoutError()

    for name in TOOLS:
        tool = gate.tool(pay, name=name, effects="money")
        tool.preview(lambda amount, currency, end: Preview("Pay", amount=Money(amount, currency)))

    def limit(amount, per="actor", window="1h", tools=TOOLS):
        entry = {"name": "most", "tools": tools, "per": per, "window": window, "amount": amount}
        limits = [entry | {"name": currency, "currency": currency} for currency in ("CNY", "USD")]
        activate(open_gate(), {"limits": limits, "allow": [{"name": "all", "tools": TOOLS, "tier": "L1"}]})

    return limit


@pytest.mark.parametrize("seed", range(2))
def test_totals_equal_the_sum_of_the_calls_through_late_outcomes_and_policy_changes(limit, gate, clock, seed):
    draw, counted, unknown = random.Random(seed), {}, []
    for step in range(120):
        if step % 30 == 0:
            window = draw.choice(["10m", "1h", "1d"])
            limit(10**40, draw.choice(["task", "actor", "agent", "tenant"]), window, TOOLS[: draw.randint(1, 2)])
        clock.advance(draw.choice([0.001, 1, 200]))
        number = draw.randrange(3)
        task = gate.task(f"t{number}", ["Alice", "alice", "carol"][number], agent=["a", None, "a"][number])
        args = {
            "amount": draw.choice([f"{step}.10", f"0.00{step}1", f"{10**30}.{step}"]),
            "currency": draw.choice(["CNY", "USD"]),
            "end": draw.choice(["ok", "ok", "ok", "declined", "lost"]),
        }
        action = task.call(draw.choice(TOOLS), args, key=str(step))
        assert action.state == {"ok": "succeeded", "declined": "failed", "lost": "outcome_unknown"}[args["end"]]
        if args["end"] != "declined":
            counted[action.id] = (clock.now(), action.tool, number, args)
        if args["end"] == "lost":
            unknown.append(action.id)
        if len(unknown) > 3:
            applied = draw.random() < 0.7
            gate.resolve(late := unknown.pop(0), by="olga", outcome="succeeded" if applied else "failed", evidence="x")
            if not applied:
                del counted[late]

        per, seconds = draw.choice(["task", "actor", "agent", "tenant"]), draw.choice([1, 200, 600, 3600, 10**6])
        mine = {"task": {0}, "actor": {0, 1}, "agent": {0, 2}, "tenant": {0, 1, 2}}[per]
        expected = Counter()
        for at, _, whose, args in counted.values():
            if whose in mine and at > clock.now() - seconds:
                expected["calls"] += 1
                name = f"amount {args['currency']}"
                expected[name] = totals._EXACT.add(expected[name], Decimal(args["amount"]))
        row = ActionRow("act_new", "default", "t0", "ALICE", "pay", "planning", 0, 1, 0, agent="a")
        with gate._core.db.read() as session:
            found = totals.used(session, row, per, list(totals.tools_used(session, row)), seconds, sent_only=False)
        assert {name: value for name, value in found.items() if value} == expected
    assert sql(gate, "SELECT count(*) FROM signoff_totals")[0][0] > 100


@pytest.mark.parametrize("per", ["task", "actor", "tenant"])
def test_a_limit_stays_exact_while_other_threads_move_calls_into_the_totals(limit, gate, clock, per):
    limit({"task": 5, "actor": 20, "tenant": 40}[per], per)
    tasks = [gate.task(f"t{n}", f"actor{n % 2}") for n in range(8)]

    # Twins in flight would refuse each other, so each task writes its amount in its own way.
    def spend(task):
        amounts = [f"0.9999{task.id[1:]}{n:02}" for n in range(12)]
        return [task.call("pay", {"amount": amount}).state for amount in amounts]

    states = together(*[lambda task=task: spend(task) for task in tasks])
    assert Counter(state for each in states for state in each) == {"succeeded": 40, "denied": 56}


def test_a_count_reads_only_a_few_actions_however_many_have_finished(limit, task, gate):
    limit(30)
    assert [task.call("pay", {"amount": "1"}).state for _ in range(31)] == ["succeeded"] * 30 + ["denied"]
    assert sql(gate, "SELECT count(*) FROM signoff_actions WHERE counted_at IS NOT NULL")[0][0] <= totals.LOOSE + 1
