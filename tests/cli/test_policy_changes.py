import subprocess
from pathlib import Path

import pytest

from signoff import Client
from tests.forked import PYTHON
from tests.server.served import Served
from tests.support import activate, refused

STRICT = "limits:\n  - {name: few, per: task, window: 24h, calls: 3}\n"
LOOSE = "limits:\n  - {name: few, per: task, window: 24h, calls: 30}\n"
TESTED = LOOSE + "tests:\n  - {name: big, tool: pay, effects: money, expect: L2}\n"


@pytest.fixture
def files(signoff):
    for name, text in {"strict": STRICT, "loose": LOOSE, "tested": TESTED, "empty": "# to do\n"}.items():
        Path(f"{name}.yaml").write_text(text)


@pytest.mark.parametrize("signoff", ["direct", "served"], indirect=True)
def test_a_policy_is_compared_activated_shown_and_rolled_back(signoff, gate, files):
    gate.people.add("ada", ["admin"])
    assert "the defaults apply" in signoff("policy history")
    assert "Nothing becomes looser" in signoff("policy activate strict.yaml --by ada")
    assert "Looser\n  The limit 'few': `calls` goes from 3 to 30." in signoff("policy diff loose.yaml")
    assert "is active" in signoff("policy activate loose.yaml --by ada --yes")
    Path("shown.yaml").write_text(signoff("policy show"))
    assert "Nothing changes" in signoff("policy diff shown.yaml")
    assert "from 30 to 3" in signoff("policy rollback --by ada")
    assert [each["by"] for each in signoff.json("policy history")] == ["ada"] * 3
    assert signoff.json("policy show")["policy"]["limits"][0]["calls"] == 3
    signoff.refuses("invalid_policy", "policy activate empty.yaml --by ada")
    failed = signoff.run("policy activate tested.yaml --by ada --yes", None)
    assert failed.exit_code == 1 and "big: Expected L2. It is L3" in failed.stderr
    assert len(gate.policies.history()) == 3


def test_a_policy_that_fails_its_tests_is_not_called_valid(signoff, files):
    failed = signoff.run("policy check tested.yaml", None)
    assert failed.exit_code == 1 and "big: Expected L2. It is L3" in failed.stderr
    Path("needs-app.yaml").write_text("tests: [{tool: pay, expect: L2}]")
    assert "is valid" in signoff("policy check needs-app.yaml")


def test_tests_run_with_no_database(signoff, files, monkeypatch):
    monkeypatch.setenv("SIGNOFF_DB", "missing.db")
    result = signoff.run("policy test tested.yaml", None)
    assert result.exit_code == 1 and "FAIL  big" in result.output and "0 of 1 passed" in result.output
    assert "no `tests`" in signoff("policy test loose.yaml") and not Path("missing.db").exists()


def test_a_guarded_change_is_approved_like_any_request(signoff, gate, files):
    activate(gate, {"changes": {"approvers": ["approver"]}})
    assert "needs approval by approver" in signoff("policy activate loose.yaml --by ada --yes")
    (request,) = gate.inbox("bob")
    card = " ".join(signoff(f"show {request.id}").replace("│", " ").split())
    assert "A change of the policy no longer needs approval." in card and "calls in the last 30 days" in card
    signoff(f"approve {request.id} --by bob --plan-hash {request.plan_hash}")
    assert gate.policies.show().policy["limits"][0]["calls"] == 30


@pytest.mark.parametrize(
    "line",
    [
        "-c 'import shop'",
        "-m signoff policy check loose.yaml --app shop:gate",
        "-m signoff policy test loose.yaml --app shop:gate",
        "-m signoff policy explain pay --app shop:gate",
        "-m signoff doctor shop:gate",
    ],
)
def test_importing_or_checking_an_app_leaves_the_active_policy_alone(tmp_path, open_gate, db, files, line):
    served = open_gate(policy="strict.yaml")
    served.tick()
    program = f"from signoff import Gate\ngate = Gate({str(db)!r}, policy='loose.yaml')\n"
    Path("shop.py").write_text(program + "gate.tool(lambda: 1, name='pay', effects='external')\n")
    ran = subprocess.run(f"{PYTHON} {line}", shell=True, capture_output=True, text=True, check=False)
    assert "error [" not in ran.stderr and "Traceback" not in ran.stderr, ran.stderr
    assert len(served.policies.history()) == 1 and not served.policies.show().apart


def test_doctor_names_a_program_with_another_policy(signoff, gate, open_gate, files):
    activate(gate, "strict.yaml")
    open_gate(policy="loose.yaml", clock=None).tick()
    said = signoff.run("doctor", None).output
    assert "loose.yaml" in said and "signoff policy activate FILE --by NAME" in said


def test_only_an_admin_of_the_default_tenant_replaces_the_policy_over_the_api(gate):
    gate.people.add("eve", ["admin"], tenant="other")
    callers = {
        "forbidden": [{"agent": "bot"}, {"app": "shop"}, {"person": "eve", "tenant": "other"}],
        "not_eligible": [{"person": "olga"}, {"person": "bob"}],
    }
    with Served(gate) as served:
        for code, tokens in callers.items():
            for token in tokens:
                with Client(served.url, gate.tokens.create(**token).secret) as client, refused(code):
                    client.policies.activate({"observe": ["pay"]})
    assert gate.policies.history() == []
