import signal
import sqlite3
import subprocess
from contextlib import closing
from importlib import metadata
from pathlib import Path

import pytest

from signoff import Execution, Money, NoEffect, Preview, Target
from signoff.store.database import locate
from signoff.store.probe import is_set_up
from tests.forked import PYTHON
from tests.marks import sqlite_only
from tests.support import REFUND, activate, approve


def test_reading_and_deciding_never_create_a_database(on_blank, blank_db):
    for line in ("inbox", "show x", "approve x --by bob", "recovery", "people list", "people disable bob"):
        on_blank.refuses("no_database", line)
    assert not is_set_up(locate(blank_db))
    assert list(Path().iterdir()) == []


@sqlite_only
def test_someone_elses_file_is_left_as_it_is(signoff):
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.execute("CREATE TABLE orders (id)")
    before = Path("shop.db").read_bytes()
    signoff.refuses("no_database", "inbox --db shop.db")
    assert Path("shop.db").read_bytes() == before
    Path("notes.txt").write_text("not a database\n" * 100)
    signoff.refuses("store_unavailable", "inbox --db notes.txt")


def test_people_are_enrolled_listed_disabled_and_enabled(on_blank):
    assert "Created the database" in on_blank("people add bob --role approver --role finance --tenant acme")
    on_blank.refuses("unknown_role", "people add sue --role aprover")
    on_blank("people disable bob")
    bob = {"id": "bob", "tenant": "acme", "roles": ["approver", "finance"], "disabled": True}
    bob |= {"on_call": [], "on_call_until": {}, "away_until": None, "delegate": None}
    assert on_blank.json("people list --tenant acme") == [bob]
    on_blank("people enable bob --tenant acme")
    assert "active" in on_blank("people list --tenant acme")
    on_blank.refuses("not_found", "people disable nobody")


def test_an_unknown_outcome_is_shown_abandoned_and_resolved(signoff, gate, shop, task):
    shop.fail_after.append(TimeoutError("no reply"))
    action = approve(gate, task.call("refund", REFUND)).wait(0)
    assert action.id in signoff("recovery")
    assert "TimeoutError: no reply" in signoff(f"recovery show {action.id}")
    (case,) = signoff.json("recovery list")
    assert case["attempts"][0]["idempotency_key"] == action.idempotency_key
    signoff.refuses("no_reconciler", f"recovery check {action.id} --by olga")
    assert signoff.json(f"recovery abandon {action.id} --by olga --evidence gone")["state"] == "abandoned"
    resolve = f"recovery resolve {action.id} --outcome succeeded --evidence ledger --result '[1]'"
    signoff.refuses("not_eligible", f"{resolve} --by bob")
    signoff(f"{resolve} --by olga")
    assert gate.action(action.id).result == [1]
    assert "Nothing needs recovery" in signoff("recovery")
    signoff.refuses("not_in_doubt", f"recovery show {action.id}")


def test_a_partial_batch_gets_a_remainder_and_a_compensation(signoff, gate, task):
    @gate.tool(effects="shared", batch="items")
    def tune(run: Execution) -> None:
        if run.targets[0].id == 2:
            raise NoEffect("locked")

    tune.preview(lambda: Preview("Tune", targets=[Target("rule", 1), Target("rule", 2)]))
    tune.compensate(lambda: None)
    action = approve(gate, task.call("tune", {})).wait(0)
    for verb, targets in (("remainder", [2]), ("compensate", [1])):
        proposed = signoff.json(f"recovery {verb} {action.id} --by olga")["id"]
        gate.tick()
        assert [target.id for target in gate.action(proposed).preview.targets] == targets
        gate.reject(proposed, by="bob", reason="Leave it")


@pytest.fixture
def approved(gate, task):
    """A payment that payments.py can run. Here its tool only times out."""

    @gate.tool(effects="money")
    def pay(amount: int) -> str:
        raise TimeoutError

    pay.preview(lambda amount: Preview(f"Pay {amount}", amount=Money(amount, "EUR")))
    return approve(gate, task.call("pay", {"amount": 7}))


def test_check_with_the_app_asks_the_provider_now(signoff, program, approved):
    assert approved.wait(0).state != "succeeded"
    assert signoff.json(f"recovery check {approved.id} --by olga --app payments:gate")["result"] == "found"


def test_one_pass_of_the_worker_runs_what_is_approved(signoff, gate, program, approved):
    signoff("worker payments:gate --once")
    assert (gate.action(approved.id).state, Path("paid").read_text()) == ("succeeded", "7")


@sqlite_only
def test_a_wrong_app_is_named(signoff, program):
    assert "No module named 'paymnts'" in signoff.refuses("invalid_app", "worker paymnts:gate")
    assert "Did you mean 'gate'" in signoff.refuses("invalid_app", "worker payments:gates")
    signoff.refuses("database_mismatch", "worker payments:gate --once --db other.db")


@sqlite_only
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_worker_that_is_told_to_stop_finishes_its_call(signoff, gate, program, approved, number):
    source = Path("payments.py").read_text()
    Path("payments.py").write_text(source.replace('Path("paid").write_text(str(amount))', 'input("running\\n")'))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([PYTHON, "-m", "signoff", "worker", "payments:gate"], text=True, **pipes) as worker:
        try:
            assert worker.stdout.readline() == "running\n"
            worker.send_signal(number)
            assert any("Stopping" in line for line in worker.stderr)
            assert gate.action(approved.id).state == "executing"
            worker.communicate("go on\n")
        finally:
            worker.kill()
    assert (worker.returncode, gate.action(approved.id).state) == (0, "succeeded")


@pytest.mark.parametrize("blank_db", ["sqlite"], indirect=True)
def test_policy_check_points_at_the_line(on_blank, program, blank_db):
    policy = Path("policy.yaml")
    policy.write_text("rules:\n  - {name: big, tools: [pya], teir: L3}\n")
    assert "line 2" in on_blank.refuses("invalid_policy", "policy check policy.yaml")
    policy.write_text("rules:\n  - {name: big, tools: [pays], tier: L3}\n")
    assert "not checked" in on_blank("policy check policy.yaml")
    assert "Did you mean 'pay'" in on_blank.refuses("invalid_policy", "policy check policy.yaml --app payments:gate")
    program()
    policy.write_text("rules:\n  - {name: big, tools: [pay], tier: L3}\n")
    assert on_blank.json("policy check policy.yaml --app payments:gate")["tools_checked"]
    assert not Path(blank_db).exists()
    on_blank.refuses("invalid_policy", "policy check missing.yaml")


def test_policy_check_finds_a_mistyped_argument(on_blank, program):
    policy, check = Path("policy.yaml"), "policy check policy.yaml --app payments:gate"
    policy.write_text("never:\n  - name: big\n    when: has(args.amuont)\n")
    said = on_blank.refuses("invalid_policy", check)
    assert "line 3" in said and "Did you mean 'amount'" in said
    program()
    policy.write_text("""never:\n  - name: big\n    when: has(args.amount) && args.size() > 0 && actor != "args.x"\n""")
    assert on_blank.json(check)["tools_checked"]


def test_policy_check_names_the_entries_that_a_tool_gives_no_facts_for(on_blank, program):
    with Path("payments.py").open("a") as app:
        app.write("\ngate.tool(lambda table: None, name='drop', effects='destructive')\n")
    Path("policy.yaml").write_text(
        "never:\n  - {name: no-prod, tools: drop, when: environment == 'production'}\n"
        "limits:\n  - {name: few, per: task, window: 1h, targets: 5}\n"
    )
    first, second = on_blank.json("policy check policy.yaml --app payments:gate")["warnings"]
    assert "line 2: never[0]: 'no-prod' cannot be checked for drop: no preview gives the environment" in first
    assert "'few'" in second and "a person is asked" in second


POLICY = {
    "currency": "CNY",
    "never": [{"name": "huge", "when": "amount > 1000"}],
    "allow": [{"name": "small", "tools": ["refund", "pay"], "when": "amount <= 200", "tier": "L2"}],
}


def test_policy_explain_gives_the_facts_and_rules_of_a_stored_action(signoff, open_gate, shop, task):
    activate(open_gate(), POLICY)
    small, huge = task.call("refund", REFUND), task.call("refund", {**REFUND, "amount": "5000"})
    text = signoff(f"policy explain {small.id}")
    assert "refund: L2" in text and "'small' (amount <= 200)" in text and "amount: 128.00" in text
    verdict = signoff.json(f"policy explain {huge.id}")
    assert (verdict["outcome"], verdict["code"], verdict["facts"]["amount"]) == ("denied", "never", "5000")


def test_policy_explain_forecasts_a_call_and_stores_nothing(signoff, open_gate, program):
    gate = open_gate()
    gate.policies.activate(POLICY, by="root")
    explain = """policy explain pay --app payments:gate --args '{"amount": %d}'"""
    text = signoff(explain % 300)
    assert "pay: L3, needs approval (approver + supervisor)" in text and "It moves 300 EUR" in text
    program()
    verdict = signoff.json(explain % 5000)
    assert verdict["code"] == "never" and "'huge'" in verdict["reasons"][0]
    assert gate.actions() == [] and not Path("paid").exists()


def test_the_version_is_printed_with_no_database(signoff):
    assert signoff("--version").split() == ["signoff", metadata.version("signoff")]
