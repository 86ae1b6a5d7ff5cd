"""What ends a person's ways in, and that an admin always remains."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from signoff import SignoffError
from signoff.engine import sign_in
from signoff.engine.identity import logins, tokens
from tests.support import refused

PASSWORD = "correct horse battery"


def works(gate, token):
    return tokens.authenticate(gate._core, token.secret, [token.kind]) is not None


def set_password(gate, name, password=PASSWORD):
    return sign_in.accept(gate._core, logins.invite(gate._core, "default", name), password)


def test_enabling_revives_nothing(gate):
    ways = [set_password(gate, "bob"), gate.tokens.create(person="Bob"), gate.tokens.create(agent="a", for_actor="BOB")]
    ways += [logins.invite(gate._core, "default", "BOB", kind=kind) for kind in ("invitation", "link")]
    others = [
        gate.tokens.create(person="sue"),
        gate.tokens.create(agent="bob"),
        gate.tokens.create(app="a", actors="bob"),
    ]
    assert all(works(gate, token) for token in ways)
    gate.people.disable("bob")
    with refused("not_eligible"):
        gate.tokens.create(person="bob")
    gate.people.enable("bob")
    assert not any(works(gate, token) for token in ways)
    assert all(works(gate, token) for token in others)
    assert sign_in.by_password(gate._core, "default", "BOB", PASSWORD).name == "bob"


def test_a_password_reset_ends_tokens_sessions_and_links_and_a_first_password_no_token(gate):
    token = gate.tokens.create(person="bob")
    old = [token, set_password(gate, "bob"), logins.invite(gate._core, "default", "bob", kind="link")]
    assert all(works(gate, each) for each in old)
    assert works(gate, set_password(gate, "bob", "another long password"))
    assert not any(works(gate, each) for each in old)


STEPS = {
    "steps down": lambda gate, me, other: gate.people.add(me, "approver", by=me),
    "demotes the other": lambda gate, me, other: gate.people.add(other.upper(), (), by=me),
    "disables the other": lambda gate, me, other: gate.people.disable(other, by=me),
    "leaves the group": lambda gate, me, other: sign_in.by_identity(gate._core, "default", me, me, set(), {"admin"}),
}


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_two_admins_at_once_leave_one(open_gate, step):
    gates, start = [open_gate(), open_gate()], threading.Barrier(2)

    def race(gate, me, other):
        start.wait()
        try:
            step(gate, me, other)
        except SignoffError as error:
            return error.code
        return "done"

    with ThreadPoolExecutor(2) as pool:
        for _ in range(25):
            for name in ("ada", "max"):
                gates[0].people.add(name, "admin")
                gates[0].people.enable(name)
            assert sorted(pool.map(race, gates, ("ada", "max"), ("max", "ada"))) == ["done", "last_admin"]
            assert sum("admin" in each.roles and not each.disabled for each in gates[0].people.list()) == 1


def test_the_only_admin_of_one_tenant_is_still_disabled_in_the_others(gate):
    gate.people.add("bob", "admin", tenant="acme")
    with refused("last_admin"):
        gate.people.disable("bob")
    assert [gate.people.list(tenant=tenant)[0].disabled for tenant in ("acme", "default")] == [False, True]
