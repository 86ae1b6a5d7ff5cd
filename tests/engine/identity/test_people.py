from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, approve, chain, refused


def test_adding_again_replaces_the_roles_and_never_enables(gate):
    gate.people.disable("bob", by="olga")
    bob = gate.people.add("bob", {"auditor"})
    assert (bob.roles, bob.disabled) == ({"auditor"}, True)
    gate.people.enable("bob")
    assert not any(person.disabled for person in gate.people.list())
    assert [(event.kind, event.who) for event in chain(gate, "")[-3:]] == [
        ("person.disabled", "person:olga"),
        ("person.updated", "signoff"),
        ("person.enabled", "signoff"),
    ]


def test_disabling_holds_in_every_tenant_unless_one_is_named(gate):
    for tenant in ("acme", "zeta"):
        gate.people.add("bob", "approver", tenant=tenant)

    def disabled():
        return [gate.people.list(tenant=tenant)[0].disabled for tenant in ("default", "acme", "zeta")]

    gate.people.disable("bob", tenant="acme")
    assert disabled() == [False, True, False]
    gate.people.disable("bob")
    assert disabled() == [True, True, True]
    with refused("not_found"):
        gate.people.disable("bbo")


def test_roles_and_inboxes_stay_in_their_tenant(gate, shop):
    gate.people.add("eve", "approver", tenant="acme")
    action = gate.task("t", "alice", tenant="acme").call("email", EMAIL)
    assert gate.inbox("bob") == gate.inbox("bob", tenant="acme") == []
    assert gate.inbox("eve") == [action]
    with refused("not_eligible", "not enrolled in its tenant"):
        approve(gate, action, "bob")


def test_an_inbox_holds_what_the_person_can_still_decide_with_the_riskiest_first(gate, shop, task):
    email, small, large = (
        task.call("email", EMAIL),
        task.call("refund", REFUND),
        task.call("refund", REFUND | {"amount": 9000}),
    )
    assert (gate.inbox("bob"), gate.inbox("alice"), gate.inbox("olga")) == ([large, small, email], [email], [])
    approve(gate, large, "bob")
    assert gate.inbox("bob") == [small, email]


def test_a_disabled_actor_can_neither_call_nor_confirm(gate, shop, task):
    waiting = task.call("email", EMAIL)
    gate.people.add("alice")
    gate.people.disable("alice")
    assert [task.call(tool, {"order_id": "A1"}).code for tool in ("lookup", "tag")] == ["actor_disabled"] * 2
    with refused("not_eligible", "disabled"):
        approve(gate, waiting, "alice")


@sqlite_only
def test_roles_joined_by_commas_are_not_taken_for_one_role(gate):
    with refused("invalid_name", "would be one role"):
        gate.people.add("bob", roles="approver,supervisor")
