import pytest

from signoff import Money, NoEffect, Preview, Target
from tests.engine.execution.test_races import together
from tests.support import EMAIL, REFUND, activate, approve, refused

SMALL = [{"name": "small", "tools": ["refund"], "tier": "L1"}]
CNY = {"amount": 100, "currency": "CNY"}


@pytest.fixture
def limit(open_gate, shop):
    def limit(tools, per="task", allow=(), **counts):
        entry = {"name": "most", "tools": tools, "per": per, "window": "1h", **counts}
        activate(open_gate(), {"limits": [entry], "allow": list(allow)})

    return limit


def tag(task, label):
    return task.call("tag", {"order_id": "A1", "label": str(label)})


def refund(task, amount, order="A1"):
    return task.call("refund", {"order_id": order, "amount": amount})


def test_calls_over_a_limit_are_denied_until_the_window_has_slid(limit, shop, task, clock):
    limit("tag", calls=2)
    tag(task, 1)
    clock.advance("30m")
    tag(task, 2)
    denied = task.call("tag", {"order_id": "A1"}, key="k")
    assert (denied.state, denied.code, len(shop.effects)) == ("denied", "limit_reached", 2)
    assert "Try again later" in denied.message
    assert "3 calls, over the limit 'most' of 2 per task in 1h" in denied.message
    assert task.call("email", EMAIL).state == "awaiting_approval"
    clock.advance("30m")
    assert task.call("tag", {"order_id": "A1"}, key="k").state == "succeeded"
    assert tag(task, 3).code == "limit_reached"


@pytest.mark.parametrize(
    ("per", "stopped"),
    [
        ("task", {"same"}),
        ("actor", {"same", "same actor"}),
        ("agent", {"same", "same agent"}),
        ("tenant", {"same", "same actor", "same agent"}),
    ],
)
def test_a_limit_counts_within_its_scope(limit, gate, per, stopped):
    limit("tag", per, calls=1)
    tasks = {
        "same": gate.task("t", "alice", agent="a"),
        "same actor": gate.task("u", "alice", agent="b"),
        "same agent": gate.task("v", "carol", agent="a"),
        "other tenant": gate.task("t", "alice", agent="a", tenant="other"),
    }
    assert tag(tasks["same"], "first").state == "succeeded"
    assert {name for name, task in tasks.items() if tag(task, name).code == "limit_reached"} == stopped


def test_agents_with_no_name_share_one_count(limit, gate, task):
    limit("tag", "agent", calls=1)
    tag(task, 1)
    assert tag(gate.task("other", "carol"), 2).code == "limit_reached"


def test_an_agents_limit_does_not_stop_the_person_who_takes_over(limit, task):
    limit("tag", "agent", calls=0)
    assert tag(task, 1).code == "limit_reached"
    assert tag(task.take_over(by="olga"), 1).state == "succeeded"


def test_small_amounts_add_up_exactly_and_raise_the_tier(limit, gate, task):
    limit("refund", "actor", SMALL, then="L3", **CNY)
    assert {refund(task, amount).state for amount in ("33.30", "33.30", "33.40")} == {"succeeded"}
    over = refund(task, "0.01")
    assert (over.state, over.tier) == ("awaiting_approval", "L3")
    assert "100.01 CNY" in over.reasons[-1]
    assert approve(gate, over).wait(0).state == "succeeded"


def test_an_amount_limit_counts_its_own_currency_and_stops_another_or_an_unknown_amount(limit, gate, task):
    @gate.tool(effects="money")
    def pay(currency: str = ""): ...

    pay.preview(lambda currency: Preview("Pay", amount=Money(100, currency) if currency else None))
    limit("pay", **CNY)
    codes = [task.call("pay", {"currency": name}, key=str(n)).code for n, name in enumerate(["USD", "CNY", "cny", ""])]
    assert codes == ["limit_reached", None, "limit_reached", "limit_reached"]


def test_targets_add_up_across_tools(limit, gate, task):
    for name in ("notes.move", "notes.pin"):
        tool = gate.tool(lambda count: None, name=name, effects="reversible")
        tool.preview(lambda count: Preview("Change", targets=[Target("note", str(n)) for n in range(count)]))
    limit("notes.*", targets=5)
    calls = [("notes.move", 3), ("notes.pin", 3), ("notes.pin", 2)]
    assert [task.call(tool, {"count": n}).state for tool, n in calls] == ["succeeded", "denied", "succeeded"]


def test_reads_are_limited_before_they_run_even_if_they_fail(limit, gate, task):
    ran = []

    @gate.tool(effects="read")
    def search(n: int):
        ran.append(n)
        return 1 / n

    limit("search", calls=2)
    assert [task.call("search", {"n": n}).state for n in range(3)] == ["failed", "succeeded", "denied"]
    assert ran == [0, 1]


def test_a_read_that_is_still_running_counts(limit, gate, task):
    gate.tool(lambda n: n and task.call("search", {"n": 0}).code, name="search", effects="read")
    limit("search", calls=1)
    assert task.call("search", {"n": 1}).result == "limit_reached"


def test_what_waits_is_counted_and_gives_its_share_back_if_it_has_no_effect(limit, gate, shop, task, clock):
    limit("refund", **CNY)
    first = refund(task, "60")
    assert refund(task, "61").code == "limit_reached"
    gate.reject(first.id, by="bob", reason="No")
    assert refund(task, "61").state == "awaiting_approval"
    clock.advance("30m")
    shop.fail_before.append(NoEffect("declined"))
    assert approve(gate, refund(task, "62")).wait(0).state == "failed"
    shop.fail_after.append(TimeoutError())
    assert approve(gate, refund(task, "63")).wait(0).state == "outcome_unknown"
    assert refund(task, "64").code == "limit_reached"


def test_neither_an_edit_nor_a_retry_slips_past_a_limit(limit, gate, task, clock):
    limit("refund", **CNY)
    edited = gate.edit(refund(task, "90").id, by="alice", args={**REFUND, "amount": "100"})
    assert edited.state == "awaiting_approval"
    assert gate.edit(edited.id, by="alice", args=REFUND).code == "limit_reached"
    expired = refund(task, "70")
    clock.advance("30m")
    refund(task, "71")
    assert task.retry(expired.id).code == "limit_reached"


@pytest.mark.parametrize("then", [None, "L3"])
def test_approved_calls_are_counted_again_as_they_are_sent(limit, gate, shop, then):
    tasks = [gate.task(f"t{n}", "alice") for n in range(6)]
    approved = [approve(gate, task.call("email", {**EMAIL, "body": task.id})) for task in tasks]
    limit("email", "actor", calls=2, then=then)
    codes = together(*[lambda action=action: action.wait(0).code for action in approved])
    assert (codes.count("limit_reached"), len(shop.effects)) == (4, 2)


@pytest.mark.parametrize("per", ["actor", "agent", "tenant"])
def test_a_limit_is_exact_under_concurrency(limit, gate, shop, clock, per):
    limit("refund", per, SMALL, **CNY)
    tasks = [gate.task(f"t{n}", "alice", agent="a") for n in range(8)]
    shop.versions |= {task.id: 1 for task in tasks}
    for round in range(1, 4):
        states = together(*[lambda task=task: refund(task, "40", task.id).state for task in tasks])
        assert (states.count("succeeded"), states.count("denied"), len(shop.effects)) == (2, 6, 2 * round)
        clock.advance("1h")


def test_a_forecast_uses_up_nothing(limit, task):
    limit("tag", calls=1)
    assert task.check("tag", {"order_id": "A1"}).outcome == "runs"
    assert tag(task, 1).state == "succeeded"
    assert task.check("tag", {"order_id": "A1"}).code == "limit_reached"


def test_a_task_may_have_only_so_many_requests_waiting(open_gate, gate, shop, task):
    activate(open_gate(), {"max_pending": 2})
    task.ask("Which order?")
    first = task.call("email", EMAIL)
    assert task.call("refund", REFUND, key="k").code == "too_many_pending"
    with refused("too_many_pending"):
        task.ask("And why?")
    assert tag(task, 1).state == "succeeded"
    approve(gate, first)
    assert task.call("refund", REFUND, key="k").state == "awaiting_approval"


def test_the_cap_does_not_crowd_out_a_persons_request(open_gate, gate, shop, task):
    activate(open_gate(), {"max_pending": 1})
    shop.refund.compensate(lambda order_id, amount: None)
    done = approve(gate, task.call("refund", REFUND)).wait(0)
    waiting = task.call("email", EMAIL)
    assert gate.compensate(done.id, by="olga").state == "awaiting_approval"
    assert gate.edit(waiting.id, by="bob", args={**EMAIL, "body": "Hi"}).state == "awaiting_approval"


def test_a_share_of_l1_calls_is_confirmed_and_asking_again_draws_no_new_lot(open_gate, shop, task, clock):
    activate(open_gate(), {"tiers": {"L1": {"sample": 0.5}}})
    # All forty fall on one side once in 2**39 runs.
    actions = {n: tag(task, n) for n in range(40)}
    drawn = {n: action for n, action in actions.items() if action.tier == "L2"}
    assert 0 < len(drawn) == 40 - len(shop.effects) < 40
    assert all("spot check" in action.reasons[-1] for action in drawn.values())
    clock.advance("1h")
    for n, action in drawn.items():
        assert task.check("tag", action.args).tier == "L1"
        assert task.call("tag", action.args, key=str(n)).tier == "L2"
