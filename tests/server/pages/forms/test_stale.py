"""A form from a page that is out of date overwrites nothing, and a refused form keeps what was typed."""

import pytest
from playwright.sync_api import expect

from tests.bank import Bank, lost, send
from tests.marks import sqlite_only
from tests.server.browser import look, press, unfold
from tests.server.pages.forms.sending import Form, held
from tests.server.test_callers import NOWHERE
from tests.support import EMAIL, approve, chain


def refused(form, change):
    page = form.send()
    assert page.status == 409, page.text
    assert change in page.text.partition("Since you opened the page")[2], page.text
    return page


def roles(gate, name):
    return next(set(person.roles) for person in gate.people.list() if person.id == name)


def test_a_removed_role_stays_removed_and_the_next_try_works(gate, tabs):
    gate.people.add("kim", ["approver", "supervisor"])
    old = tabs("ada").form("/admin/people", do="roles", person="kim", typed={"roles.4": "auditor"})
    unrelated = tabs("ada").form("/admin/people", do="roles", person="bob", typed={"roles.4": "auditor"})
    gate.people.add("kim", "approver", by="max")
    page = refused(old, "max set the roles of kim to: approver.")
    assert roles(gate, "kim") == {"approver"}
    address, fields = held(page.html, "/admin/people", do="roles", person="kim")
    assert Form(old.http, address, fields | {"roles.4": "auditor"}).send().status == unrelated.send().status == 200
    assert roles(gate, "kim") == roles(gate, "bob") == {"approver", "auditor"}


@sqlite_only
def test_the_other_forms_of_the_administration(gate, tabs):
    ada = tabs("ada")
    gate.people.add("kim", "approver")
    old = ada.form("/duty", do="on_call", role="approver", typed={"people.1": "bob"})
    gate.people.on_call("approver", ["kim"], by="max")
    refused(old, "max changed who is on call as approver to: kim.")
    assert [person.id for person in gate.people.list() if person.on_call] == ["kim"]

    old = ada.form("/duty", do="away")
    ada.form("/duty", do="away", typed={"delegate": "bob"}).send()
    refused(old, "ada went away.")

    old = ada.form("/admin/people", do="invite", person="kim")
    link = gate.people.invite("kim", by="max")
    refused(old, "max made an invitation for kim.")
    assert ada.http.get(link).status_code == 200

    gate.people.disable("kim")
    old = ada.form("/admin/people", do="enable", person="kim")
    gate.people.enable("kim"), gate.people.disable("kim", by="max")
    refused(old, "max disabled kim.")

    gate.channels.add("hook", webhook=NOWHERE)
    old = ada.form("/admin/channels", do="remove")
    gate.channels.remove("hook"), gate.channels.add("hook", webhook=NOWHERE, by="max")
    refused(old, "max added the channel hook.")
    assert len(gate.channels.list()) == 1


@sqlite_only
def test_a_newer_freeze_is_neither_replaced_nor_lifted_but_an_old_page_can_freeze(gate, tabs):
    ada, typed = tabs("ada"), {"scope": "all", "reason": "A drill"}
    old = ada.form("/admin/freeze", do="freeze", typed=typed)
    gate.freeze(by="olga", reason="First")
    assert held(refused(old, "olga set a freeze: All writes.").html, "freeze", do="freeze")[1].items() >= typed.items()
    lift = ada.form("/admin/freeze", do="lift")
    gate.unfreeze(by="olga"), gate.freeze(by="olga", reason="Second")
    refused(lift, "olga set a freeze")
    assert [each.reason for each in gate.freezes()] == ["Second"]
    gate.unfreeze(by="olga")
    assert (old.send().status, [each.reason for each in gate.freezes()]) == (200, ["A drill"])


@sqlite_only
def test_closing_a_closed_case_claims_nothing_and_gives_the_text_back(gate, task, tabs):
    Bank().behind(gate, reconciles=False).before["a"].append(lost())
    gate.people.add("oleg", "operator")
    gate.resolve((doubt := send(gate, task)).id, by="oleg", outcome="partial", evidence="Half")
    old = tabs("olga").form(f"/recovery/{doubt.id}", do="accept", typed={"evidence": "My <long> account"})
    gate.resolve(doubt.id, by="oleg", outcome="partial", evidence="Fine")
    page = refused(old, "oleg accepted it as it stands.")
    assert "Not saved: what you typed My <long> account" in page.text
    assert "is recorded" not in page.text


@sqlite_only
@pytest.mark.parametrize("again", [False, True], ids=["handed back", "taken over again"])
def test_a_hand_back_from_an_earlier_takeover_is_refused(gate, task, tabs, again):
    task.call("email", EMAIL)
    lease = task.take_over(by="olga")
    old = tabs("olga").form("/tasks/ticket-1", do="hand_back", typed={"note": "Skip the mail"})
    lease.hand_back("Go on")
    if again:
        task.take_over(by="olga")
    page = refused(old, "olga took over" if again else "olga gave the task back")
    assert "Skip the mail" in page.text
    assert not [event for event in chain(gate) if "Skip" in event.payload]


@sqlite_only
def test_a_request_that_someone_else_stopped_says_who(gate, task, tabs):
    action = approve(gate, task.call("email", EMAIL))
    old = tabs("bob").form(f"/actions/{action.id}", "/revoke", {"reason": "Mine"})
    gate.revoke(action.id, by="olga", reason="Theirs")
    assert "Stopped. It will not run." not in old.send().text


@sqlite_only
def test_an_edit_does_not_discard_an_approval_that_its_page_did_not_show(gate, task, tabs):
    action = task.call("email", EMAIL)
    gate.people.add("kim", "approver")
    old = tabs("bob").form(f"/actions/{action.id}/edit", typed={"/body": "Hi"})
    approve(gate, action, "kim")
    assert held(refused(old, "kim approved it.").html, "/edit")[1]["/body"] == "Hi"
    assert gate.action(action.id).state == "approved"


@sqlite_only
def test_whoever_may_not_see_a_page_is_not_told_what_changed_on_it(gate, tabs):
    form = tabs("bob").form("/duty", do="away")
    gate.people.add("kim", "approver")
    page = Form(form.http, "/admin/people", form.fields | {"do": "disable", "person": "sue"}).send()
    assert (page.status, "kim" in page.text) == (403, False)


@sqlite_only
def test_a_refused_form_keeps_all_but_passwords(gate, tabs):
    ada = tabs("ada")
    for path, naming, typed, kept in [
        ("/admin/people", {"do": "roles", "person": "sue"}, {"roles.1": "approver", "roles": "audtior"}, {}),
        ("/admin/channels", {"do": "add-webhook"}, {"name": '"><b>', "url": "ftp:/x", "language": "zh-Hans"}, {}),
        (
            "/admin/channels",
            {"do": "add-slack"},
            {"name": "s", "bot_token": "hunter2"},
            {"bot_token": ""},
        ),
        ("/admin/channels", {"do": "add-apprise"}, {"url": "no://me:hunter2@x"}, {"url": "no://me:@x"}),
        ("/duty", {"do": "away"}, {"lasting": "nonsense", "delegate": "bob"}, {"lasting": None}),
    ]:
        page = ada.form(path, typed=typed, **naming).send()
        wanted = {name: value for name, value in (typed | kept).items() if value is not None}
        assert page.status in (400, 409), page.text
        assert held(page.html, path, **naming)[1].items() >= wanted.items()
        assert "hunter2" not in page.html


@sqlite_only
def test_in_a_browser(visit, served, gate, task, tabs):
    page = visit(served, "ada", "/admin/people", phone=True, java_script_enabled=False)
    unfold(page, "Change bob")
    page.locator("details[open]").get_by_role("button", name="Make an invitation").click()
    link = page.get_by_label("Invitation link").input_value()
    page.reload()
    expect(page.get_by_label("Invitation link")).to_have_value(link)

    page = visit(served, "ada", "/admin/people", phone=True)
    unfold(page, "Change sue")
    gate.people.add("sue", "auditor", by="max")
    page.locator("details[open]").get_by_role("button", name="Save the roles").click()
    expect(page.locator("#meanwhile")).to_contain_text("max set the roles of sue to: auditor.")
    expect(page.locator("details[open]").get_by_role("checkbox", name="supervisor")).not_to_be_checked()
    look(page, "stale-form")

    action = task.call("email", EMAIL)
    edit = visit(served, "bob", f"/actions/{action.id}/edit", phone=True)
    edit.get_by_label("Body").fill("Half an edit")
    request = edit.context.new_page()
    request.goto(f"/actions/{action.id}")
    unfold(request, "Reject…")
    request.get_by_label("Why not?").fill("Half a reason")
    gate.people.add("kim", "approver")
    approve(gate, action, "kim")
    expect(request.get_by_label("Not saved: what you typed")).to_have_value("Half a reason")
    look(request, "form-gone")
    expect(edit.locator("#approved")).to_contain_text("This request was decided: it is approved.")
    gate.tick()
    expect(edit.locator("#over")).to_contain_text("This request was decided, so it can no longer be edited")
    expect(edit.locator("#offline:visible, #approved:visible")).to_have_count(0)
    expect(edit.get_by_label("Body")).to_have_value("Half an edit")
    look(edit, "edit-decided")
    press(edit, "Save and review")
    expect(edit.get_by_label("Not saved: body")).to_have_value("Half an edit")
    look(edit, "edit-refused")


@sqlite_only
def test_a_stale_form_that_adds_something_keeps_its_choices(gate, tabs):
    typed = {"name": "shop", "kind": "app", "lasting": "1d"}
    old = tabs("ada").form("/admin/tokens", do="create", typed=typed)
    gate.tokens.create(app="shop", by="max")
    page = refused(old, "max made a token for shop.")
    assert held(page.html, "/admin/tokens", do="create")[1].items() >= typed.items()


@sqlite_only
def test_someone_with_no_role_is_not_told_that_a_colleague_went_away(gate, tabs):
    gate.people.add("nemo")
    old = tabs("nemo").form("/duty", do="away", typed={"lasting": "nonsense"})
    gate.people.away("bob", "1d")
    page = old.send()
    assert (page.status, "bob" in page.text) == (400, False)
