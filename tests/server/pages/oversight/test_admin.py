import re

import pytest

from signoff.engine.identity import tokens
from tests.marks import sqlite_only
from tests.server.served import csrf_in
from tests.support import EMAIL, REFUND, activate, chain

pytestmark = sqlite_only


def people(gate):
    return {person.id: person for person in gate.people.list()}


def test_an_admin_adds_a_person_whose_invitation_lets_them_in(person, served, gate):
    ada = person("ada")
    page = ada.send("/admin", "add", person="kim", roles="finance, risk", **{"roles.1": "approver"})
    assert people(gate)["kim"].roles == {"approver", "finance", "risk"}
    link = re.search(r"http://\S+/welcome/\S+", page.text)[0]
    assert link not in ada.open("/admin").html
    kim = served.http()
    assert kim.post(link, data={"csrf": csrf_in(kim.get(link)), "password": "a long password"}).status_code == 303
    assert "risk Has a password" in ada.open("/admin").text
    assert ada.send("/admin", "add", person="kim").status == 409
    assert len(people(gate)["kim"].roles) == 3


def test_roles_are_changed_and_people_disabled_in_this_tenant_only(person, gate):
    gate.people.add("bob", "approver", tenant="other")
    ada = person("ada")
    ada.send("/admin/people", "roles", person="bob", **{"roles.3": "operator"})
    page = ada.send("/admin/people", "disable", person="bob")
    assert (people(gate)["bob"].roles, people(gate)["bob"].disabled) == ({"operator"}, True)
    assert not gate.people.list(tenant="other")[0].disabled
    ada.send(page, "enable", person="bob")
    assert (chain(gate, "")[-1].kind, chain(gate, "")[-1].who) == ("person.enabled", "person:ada")


def test_the_only_admin_cannot_lock_everyone_out(person, gate):
    ada = person("ada")
    for step in ("roles", "disable"):
        assert ada.send("/admin/people", step, person="ada").status == 409
    gate.people.add("bob", "admin")
    ada.send("/admin/people", "roles", person="ada")
    assert not people(gate)["ada"].roles


def test_an_auditor_looks_and_others_do_not(person, gate):
    token = gate.tokens.create(agent="bot")
    aud, olga, before = person("aud"), person("olga"), (people(gate), gate.tokens.list())
    forms = {"/admin/people": ("add", "invite", "roles", "disable", "enable"), "/admin/tokens": ("create", "revoke")}
    for path, steps in forms.items():
        assert (aud.open(path).status, aud.open(path).steps, olga.open(path).status) == (200, set(), 403)
        for step in steps:
            assert aud.insist(path, step, person="bob", kind="agent", name="x", token=token.id).status == 403
    assert (people(gate), gate.tokens.list()) == before
    assert olga.open("/admin").path == "/admin/grants"


def test_a_token_is_shown_once_and_can_be_revoked(person, gate):
    ada = person("ada")
    assert "No token is in use" in ada.open("/admin/tokens").text
    assert ada.send("/admin/tokens", "create", kind="app", name="shop", tools="refund").status == 400
    page = ada.send("/admin/tokens", "create", kind="agent", name="bot", tools="crm.*, email", lasting="30d")
    secret = re.search(r"signoff_agent_\S+", page.text)[0]
    token = tokens.authenticate(gate._core, secret)
    assert (token.tools, (token.expires_at - token.created_at).days) == (("crm.*", "email"), 30)
    assert secret not in ada.open("/admin/tokens").html
    ada.send(page, "revoke")
    assert tokens.authenticate(gate._core, secret) is None


def test_a_grant_is_given_in_its_task_listed_and_revoked(person, open_gate, shop, task):
    task.call("lookup", {"order_id": "A1"})
    bob = person("bob")
    assert "grant" not in bob.open("/tasks/ticket-1").steps
    activate(open_gate(), {"grants": [{"name": "mail", "tools": ["email"]}]})
    terms = {"lasting": "1h", "uses": "3"}
    assert bob.send("/tasks/ticket-1", "grant", when="args.to ==", **terms).status == 400
    bob.send("/tasks/ticket-1", "grant", when='args.to == "li@example.com"', **terms)
    assert task.call("email", EMAIL).wait(timeout=0).state == "succeeded"
    assert "1 of 3 used" in bob.open("/admin/grants").text
    assert not person("aud").open("/admin/grants").steps
    assert "No standing grant is in force" in bob.send("/admin/grants", "revoke").text
    assert task.call("email", EMAIL | {"body": "Again"}).state == "awaiting_approval"


def test_a_freeze_stops_a_tool_until_it_is_lifted(person, gate, shop, task):
    olga, url = person("olga"), "/admin/freeze"
    assert person("bob").insist(url, "freeze", scope="all", reason="Why not").status == 403
    assert olga.send(url, "freeze", scope="tool", name="", reason="Duplicates").status == 400
    slip = {"scope": "tool", "name": "emial", "reason": "Duplicates"}
    assert "Did you mean 'email'?" in olga.send(url, "freeze", **slip).text
    assert not gate.freezes()
    olga.send(url, "freeze", unseen="yes", **slip)
    assert [each.tool for each in gate.freezes()] == ["emial"]
    olga.send(url, "lift", tool="emial")
    olga.send(url, "freeze", scope="tool", name="email", reason="Duplicates")
    assert (task.call("email", EMAIL).code, task.call("refund", REFUND).state) == ("frozen", "awaiting_approval")
    assert "Nothing is frozen" in olga.send(url, "lift").text
    assert not gate.freezes()


@pytest.mark.parametrize("path", ["/questions/{question}", "/recovery/{action}", "/actions/{action}/break-glass"])
def test_another_tenants_things_are_not_found(person, gate, shop, task, path):
    gate.people.add("olga", {"operator", "supervisor"}, tenant="other")
    url = path.format(question=task.escalate("Stuck").id, action=task.call("refund", REFUND).id)
    stranger, events = person("olga", "other"), len(chain(gate))
    for each in (url, "/tasks/ticket-1"):
        assert stranger.open(each).status == stranger.insist(each, "take_over", ttl="1h").status == 404
    assert len(chain(gate)) == events
