"""Whose policy binds, and how people replace the active one."""

import logging

import pytest

from signoff import Money, Preview
from tests.support import approve, chain, refused

STRICT = {"never": [{"name": "no-big", "tools": ["pay"], "when": "args.n > 1000"}]}
LOOSE = {"allow": [{"name": "all", "tools": ["pay"], "tier": "L1"}]}
GUARDED = STRICT | {"changes": {"approvers": ["admin"]}}


@pytest.fixture
def program(open_gate):
    def start(policy=None):
        gate = open_gate(policy=policy)
        gate.paid = []

        @gate.tool(effects="money")
        def pay(n: int) -> None:
            gate.paid.append(n)

        pay.preview(lambda n: Preview(f"Pay {n}", amount=Money(n, "USD")))
        gate.pay = lambda n: gate.task("t", actor="alice").call("pay", {"n": n})
        return gate

    return start


@pytest.fixture
def staff(open_gate):
    gate = open_gate()
    for name, role in {"root": "admin", "ada": "admin", "bob": "approver", "sam": "supervisor", "dee": "dpo"}.items():
        gate.people.add(name, [role])
    return gate


def versions(gate):
    return [each.version for each in gate.policies.history()]


def test_opening_a_gate_and_checking_a_call_change_nothing(program):
    served = program(STRICT)
    served.tick()
    before = served.policies.history()
    other = program(LOOSE)
    assert other.task("t", actor="alice").check("pay", {"n": 802}).outcome == "runs"
    assert other.policies.history() == before and not served.policies.show().apart
    assert (served.pay(802).state, served.paid) == ("awaiting_approval", [])


def test_a_new_policy_becomes_active_with_its_first_work_and_an_older_program_keeps_to_both(program, caplog):
    old = program(STRICT)
    old.pay(1)
    new = program(LOOSE)
    assert new.pay(802).state == "succeeded"
    with caplog.at_level(logging.WARNING, "signoff"):
        waiting = old.pay(803)
        assert old.pay(5000).code == "never"
    assert (waiting.tier, old.paid) == ("L3", []) and "must pass both" in waiting.reasons[0]
    assert caplog.text.count("signoff policy activate FILE --by NAME") == 1


def test_a_restarted_old_program_rolls_nothing_back(program):
    program(LOOSE).pay(1)
    new = program(STRICT)
    new.tick()
    again = program(LOOSE)
    assert (again.pay(802).state, again.pay(5000).code, again.paid) == ("awaiting_approval", "never", [])
    assert len(versions(new)) == 2 and new.policies.show().policy["never"][0]["name"] == "no-big"
    assert [each.version for each in program().policies.show().apart] == [versions(new)[1]]


def test_a_stopped_program_is_no_longer_reported(program, clock):
    program(LOOSE).pay(1)
    plain = program()
    plain.policies.activate(STRICT, by="root")
    assert plain.policies.show().apart
    clock.advance("31m")
    assert not plain.policies.show().apart


def test_once_a_person_has_activated_a_policy_code_changes_nothing(program):
    plain = program()
    change = plain.policies.activate(STRICT, by="root")
    assert change.activated and program(LOOSE).pay(802).state == "awaiting_approval"
    assert [(each.version, each.by) for each in plain.policies.history()] == [(change.version, "root")]
    assert [event.who for event in chain(plain, "", tenant="") if event.kind == "policy.activated"] == ["person:root"]


def test_both_policies_seats_are_needed_and_another_process_keeps_to_the_callers_policy(program, staff):
    staff.policies.activate({"rules": [{"name": "privacy", "approvers": ["dpo", "approver"]}]}, by="root")
    action = program(STRICT).pay(10)
    assert sorted(action._plan.terms.seats) == ["approver", "dpo", "supervisor"]
    worker = program()
    assert worker.edit(action.id, by="bob", args={"n": 5000}).code == "never"
    action = program(STRICT).pay(11)
    assert approve(worker, action, "bob", "dee").state == "awaiting_approval"
    assert approve(worker, action, "sam").wait(0).state == "succeeded" and worker.paid == [11]


def test_a_server_with_the_active_policy_keeps_to_the_callers_policy_through_every_edit(program, staff):
    other = {"max_pending": 50}
    staff.policies.activate(other, by="root")
    action, server = program(STRICT).pay(10), program(other)
    server.tick()
    edited = server.edit(action.id, by="bob", args={"n": 20})
    assert edited.state == "awaiting_approval"
    assert server.edit(edited.id, by="bob", args={"n": 5000}).code == "never"


@pytest.mark.parametrize("own_first", [True, False])
@pytest.mark.parametrize(
    "lenient",
    [
        LOOSE,
        {"observe": ["pay"]},
        {"allow": [{"name": "a", "tools": "pay", "tier": "L2"}], "grants": [{"name": "g", "tools": "pay"}]},
        {"break_glass": {"role": "admin"}},
    ],
)
def test_what_only_one_of_two_policies_waives_is_not_waived(program, staff, lenient, own_first):
    own, active = (lenient, STRICT) if own_first else (STRICT, lenient)
    staff.policies.activate(active, by="root")
    gate = program(own)
    action = gate.pay(5)
    assert (action.state, action.tier) == ("awaiting_approval", "L3")
    with refused("break_glass_off"):
        gate.break_glass(action.id, by="root", plan_hash=action.plan_hash, reason="urgent")
    with refused("grant_not_permitted"):
        gate.task("t").grant("pay", by="bob", when="args.n < 9", lasting="1h", uses=2)


def test_the_limits_of_both_policies_count(program, staff):
    staff.policies.activate(LOOSE, by="root")
    gate = program(LOOSE | {"limits": [{"name": "two", "per": "task", "window": "1h", "calls": 2}]})
    assert [gate.pay(n).state for n in (1, 2, 3)] == ["succeeded", "succeeded", "denied"]


@pytest.mark.parametrize(
    "text", ["", "# nothing yet\n", "\ufeff# a\r\n\r\n", "---\n", "rules:\n#  - {name: x}\n", "null"]
)
def test_a_file_that_says_nothing_replaces_no_policy(program, tmp_path, text):
    file = tmp_path / "policy.yaml"
    file.write_text(text)
    program(file).tick()
    gate = program(STRICT)
    gate.tick()
    for replace in (lambda: program(file), lambda: gate.policies.activate(file, by="root")):
        with refused("invalid_policy", "is empty"):
            replace()
    assert len(versions(gate)) == 1
    assert gate.policies.activate({}, by="root").activated and gate.policies.show().policy == {}


def test_rollback_returns_to_an_earlier_policy_in_the_name_of_a_person(staff):
    with refused("no_earlier_policy"):
        staff.policies.rollback(by="root")
    first, second = (staff.policies.activate(each, by="root").version for each in (STRICT, LOOSE))
    back = staff.policies.rollback(by="ada")
    assert (back.version, back.replaces, staff.policies.history()[0].by) == (first, second, "ada")
    assert staff.policies.rollback(by="ada", to=second[:6].upper()).version == second
    with refused("policy_changed"):
        staff.policies.activate({}, by="root", replaces=first)


def test_a_policy_that_fails_its_tests_is_activated_by_nobody(program):
    tests = [{"tool": "pay", "effects": "money", "args": {"n": 802}, "amount": 802, "currency": "usd", "expect": "l3"}]
    plain = program()
    with refused("invalid_policy", "Expected L3. It is L1"):
        plain.policies.activate(LOOSE | {"tests": tests}, by="root")
    failing = program(LOOSE | {"tests": tests})
    for _ in range(2):
        with refused("invalid_policy", "fails its tests"):
            failing.pay(802)
    assert (versions(plain), failing.paid) == ([], [])
    assert plain.policies.activate(STRICT | {"tests": tests}, by="root").activated


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ({"args": {"n": 5000}, "expect": "denied"}, None),
        ({"args": {"n": 5}, "expect": "needs_approval", "approvers": ["supervisor", "approver"]}, None),
        ({"args": {"n": 5}, "expect": "L3", "approvers": ["finance"]}, "Expected L3 with finance"),
        ({"args": {"n": 5}, "expect": "runs"}, "needs approver + supervisor"),
        ({"args": {"n": 5}, "effects": "read", "expect": "runs"}, "effects are money, not read"),
        ({"tool": "pya", "expect": "L2"}, "effects of pya are not known"),
        ({"tool": "look", "expect": "L0"}, None),
    ],
)
def test_a_test_says_what_the_call_gets(program, test, said):
    policy = STRICT | {"tools": {"look": {"effects": "read"}}, "tests": [{"tool": "pay"} | test]}
    (result,) = program().policies.test(policy)
    assert result.passed == (said is None) and (said or "") in result.text


def test_a_guarded_policy_is_replaced_only_when_someone_else_approves(program, staff):
    staff.policies.activate(GUARDED, by="root")
    rejected = program().pay(802)
    staff.reject(rejected.id, by="bob", reason="too much")
    assert program(LOOSE).pay(7).state == "awaiting_approval"
    change = staff.policies.activate(LOOSE, by="root")
    request = change.request
    assert not change.activated and staff.policies.activate(LOOSE, by="root").request.id == request.id
    assert [each.id for each in staff.inbox("ada")] == [request.id]
    assert request.preview.evidence["rejected calls that would now run unasked"] == "1"
    assert "The ban 'no-big' is removed" in request.preview.targets[0].after
    with refused("not_eligible"):
        approve(staff, request, "root")
    with refused("not_editable"):
        staff.edit(request.id, by="ada", args=request.args | {"author": "ada"})
    assert len(versions(staff)) == 1
    assert approve(staff, request, "ada").state == "succeeded"
    latest = staff.policies.history()[0]
    assert (latest.version, latest.by, latest.action_id) == (change.version, "root", request.id)


def test_nothing_in_a_guarded_policy_waives_or_blocks_its_own_replacement(staff):
    others = {
        "allow": [{"name": "a", "tools": "sign*", "tier": "L0"}],
        "never": [{"name": "n"}],
        "observe": ["signoff.*"],
        "break_glass": {"role": "admin"},
        "changes": {"approvers": ["admin", "dpo"]},
    }
    staff.policies.activate(others, by="root")
    request = staff.policies.activate({}, by="root").request
    assert (request.state, request.tier, request._plan.terms.seats) == ("awaiting_approval", "L3", ("admin", "dpo"))
    with refused("break_glass_off"):
        staff.break_glass(request.id, by="ada", plan_hash=request.plan_hash, reason="urgent")
    assert approve(staff, request, "ada", "dee").state == "succeeded"


def test_a_request_goes_stale_when_another_change_lands_first(staff):
    staff.policies.activate(STRICT, by="root")
    staff.policies.activate(GUARDED, by="root")
    back = staff.policies.rollback(by="root").request
    other = staff.policies.activate(GUARDED | {"many_targets": 5}, by="root")
    approve(staff, other.request, "ada")
    assert approve(staff, back, "ada").state == "stale" and versions(staff)[0] == other.version


def test_no_agent_can_ask_for_a_policy_change(program, staff):
    staff.policies.activate(GUARDED, by="root")
    args = staff.policies.activate(LOOSE, by="root").request.args
    gate = program()
    assert gate.task("t", actor="alice").call("signoff.policy", args).code == "unknown_tool"
    assert [each["name"] for each in gate.schemas()] == ["pay"]
    with refused("invalid_tool"):
        gate.tool(lambda: None, effects="read", name="signoff.policy")


def test_a_policy_that_nobody_could_replace_is_not_activated(program, staff):
    guarded = {"changes": {"approvers": ["security"]}}
    with refused("nobody_has_role", "security"):
        staff.policies.activate(guarded, by="root")
    assert versions(staff) == []
