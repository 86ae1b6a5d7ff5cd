"""Each measure against a history whose answers are worked out here."""

import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from signoff.engine.queries import measures
from signoff.engine.queries.measures import DAY, Measured, Tally
from signoff.insight import metrics, report
from signoff.views.caller import Caller
from tests.bank import ONE, Bank, lost, run, send
from tests.marks import sqlite_only
from tests.support import EMAIL, approve

RULES = Path(__file__).parents[2] / "deploy" / "alerts.yml"


@pytest.fixture
def worked(gate, shop, clock):
    """Two tasks. Five emails at L2 in the first, and at L3 two credits in the second."""
    bank, mails, credits = Bank().behind(gate), gate.task("mails", actor="alice"), gate.task("credits", actor="alice")

    def mail(number, unseen, reading):
        action = mails.call("email", EMAIL | {"body": str(number)})
        clock.advance(unseen)
        gate.mark_seen(action.id, by="bob")
        clock.advance(reading)
        gate.mark_seen(action.id, by="bob")  # Only the first sight counts.
        return action

    mails.call("lookup", {"order_id": "A1"})
    run(gate, mail(1, 8, 2))  # Waits 10 s, and is hasty.
    run(gate, mail(2, 0, 20))  # 20 s.
    run(gate, mail(3, 0, 30))  # 30 s.
    gate.reject(mail(4, 39, 1).id, by="bob", reason="No.")  # 40 s. A quick rejection is no hasty approval.
    mail(5, 0, 0)  # It will time out.

    undone = credits.call("credit", ONE)
    clock.advance(100)
    run(gate, undone)
    back = gate.compensate(undone.id, by="olga")
    clock.advance(200)
    run(gate, back)
    stale = credits.call("credit", ONE | {"accounts": ["b"]})
    clock.advance(300)
    bank.book("b", 1)
    assert run(gate, stale).state == "stale"
    gate.answer(credits.ask("Which account?").id, by="alice", answer="c")
    clock.advance("5h")
    gate.tick()
    return bank


def test_each_measure_by_tool_and_tier(gate, worked):
    data = report.data(measures.measure(gate._core, "default", DAY))
    rows = {(row["tool"], row["tier"]): [row[name] for name in report.LABELS] for row in data["tools"]}
    #                               per task, P50, P95, timed out, hasty, undone, failed the re-check
    assert rows["email", "L2"] == [5, 20, 40, 1 / 5, 1 / 3, 0, 0]
    assert rows["credit", "L3"] == [2, 100, 300, 0, 0, 1 / 2, 1 / 2]
    assert rows["lookup", "L0"] == [0, None, None, None, None, None, None]
    assert [row["interruptions"] for row in data["tiers"]] == [0, 5, 3]
    # Eight requests and a question; six approvals, from nine votes.
    assert [data["overall"][name] for name in report.LABELS] == [9 / 2, 40, 300, 1 / 8, 1 / 9, 1 / 6, 1 / 6]
    assert sum(day["interruptions"] for day in data["days"]) == 9
    assert data["findings"] == []


def test_only_the_tenant_and_the_time_asked_for_count(gate, worked):
    for tenant, lasting in [("other", DAY), ("default", 3600)]:
        assert report.data(measures.measure(gate._core, tenant, lasting))["overall"]["calls"] == 0


def tally(waits=(), **counts):
    return Tally({"task"}, list(waits), Counter(counts))


@pytest.mark.parametrize(
    ("figures", "codes"),
    [
        ({"by_tier": {"L2": tally([60] * 10), "L3": tally([66] * 10)}}, ["tiers_alike"]),
        ({"by_tier": {"L2": tally([60] * 10), "L3": tally([600] * 10)}}, []),
        ({"by_tier": {"L2": tally([60] * 9), "L3": tally([60] * 9)}}, []),
        ({"halves": (tally(votes=10, hasty_votes=1), tally(votes=10, hasty_votes=4))}, ["hasty_rising"]),
        ({"halves": (tally(votes=10, hasty_votes=4), tally(votes=10, hasty_votes=1))}, []),
        ({"overall": tally(votes=10, hasty_votes=6)}, ["hasty"]),
        ({"by_tool": {("email", "L2"): tally(approved=20)}}, ["always_approved"]),
        ({"by_tool": {("email", "L2"): tally(approved=20, edited=1)}}, []),
        ({"by_tool": {("email", "L2"): tally(approved=5, timed_out=5)}}, ["timeouts"]),
        ({"by_tool": {("email", "L2"): tally(timed_out=1)}, "overall": tally(timed_out=1)}, ["timeouts"]),
        (
            {"by_tool": {("email", "L2"): tally(approved=1, timed_out=1)}, "overall": tally(approved=2, timed_out=2)},
            ["timeouts"],
        ),
        ({"by_tool": {("email", "L2"): tally(approved=3, rolled_back=2)}}, ["rollbacks"]),
        ({"by_tool": {("email", "L2"): tally(approved=1, failed_recheck=1)}}, ["failed_rechecks"]),
        (
            {"by_tool": {("email", "L2"): tally(votes=3, hasty_votes=3)}, "overall": tally(votes=30, hasty_votes=3)},
            ["hasty"],
        ),
        ({"workload": Counter({("bob", 1): 151, ("bob", 2): 3})}, ["overloaded"]),
        ({"workload": Counter({("bob", 1): 100, ("bob", 2): 100})}, []),
    ],
)
def test_the_report_says_what_looks_wrong(figures, codes):
    assert [code for code, _ in report.findings(Measured("default", 0, DAY, **figures))] == codes


@pytest.mark.parametrize(("approved", "verdict"), [(9, "too_few"), (10, "fine")])
def test_nothing_is_called_fine_on_a_few_cases(approved, verdict):
    assert report.verdict(Measured("default", 0, DAY, tally(approved=approved)))[0] == verdict


def test_the_rows_add_up_and_a_request_past_its_deadline_has_timed_out_with_no_worker(gate, shop, task, clock):
    for tool, args in [("email", EMAIL), ("email", {}), ("made_up", {}), ("lookup", {"order_id": "A1"})]:
        task.call(tool, args)
    task.ask("Which?")
    clock.advance("5h")
    data = report.data(measures.measure(gate._core, "default", DAY))
    for rows in (data["tiers"], data["tools"]):
        assert sum(row["calls"] for row in rows) == data["overall"]["calls"] == 4
        assert sum(row["interruptions"] for row in rows) + data["questions"] == data["overall"]["interruptions"] == 2
    assert (data["verdict"], data["overall"]["timeout_rate"]) == ("warnings", 1)


def promtool(*arguments, **options):
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    done = subprocess.run(["promtool", *arguments], capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_process_gives_the_same_metrics_and_promtool_accepts_them(gate, worked, clock, open_gate):
    worked.after["c"] = [lost()]
    send(gate, gate.task("credits"), ONE | {"accounts": ["c"]})
    approve(gate, gate.task("mails").call("email", EMAIL))
    clock.advance(42)
    text = metrics.exposition(gate._core, Caller("default", "olga"))
    assert text == metrics.exposition(open_gate()._core, Caller("default", "olga"))
    for line in (
        'signoff_wait_p95_seconds{tier="L2",tool="email"} 40.0',
        'signoff_queue_depth{queue="approved"} 1.0',
        'signoff_queue_depth{queue="outcome_unknown"} 1.0',
        "signoff_oldest_unknown_age_seconds 42.0",
    ):
        assert line in text.decode().splitlines()
    promtool("check", "metrics", input=text)
    named = {word.split("{")[0].strip("()") for word in RULES.read_text().replace("(", " ").split()}
    assert all(f"# TYPE {name} " in text.decode() for name in named if name.startswith("signoff_"))


def test_promtool_accepts_the_alert_rules():
    promtool("check", "rules", RULES)


@sqlite_only
def test_labels_are_bounded_however_many_tools_there_are(gate, task, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_TOOLS", 2)
    for number in range(5):
        gate.tool(lambda: None, name=f"tool{number}", effects={"read"})
        task.call(f"tool{number}", {})
    lines = [
        line
        for line in metrics.exposition(gate._core, Caller("default", "olga")).decode().splitlines()
        if "signoff_calls{" in line
    ]
    assert len(lines) == 3
    assert 'signoff_calls{tier="L0",tool="(other)"} 3.0' in lines
