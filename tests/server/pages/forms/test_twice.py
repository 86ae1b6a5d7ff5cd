"""Every form acts once, however it is sent again."""

import threading
from concurrent.futures import ThreadPoolExecutor

from signoff import Tool
from signoff.engine.identity import tokens
from signoff.engine.operations import sent_forms
from signoff.readers import Shell
from tests.bank import Bank, lost, send
from tests.marks import sqlite_only
from tests.payouts import Payouts, rows
from tests.server.pages.forms.sending import PASSWORD, Form, Tabs, held, secret_in
from tests.server.pages.oversight.reading import Page
from tests.server.test_callers import NOWHERE, declared
from tests.support import EMAIL, REFUND, approve, sql

#: Sent by programs, or by the page's script with nothing to repeat.
NOT_FORMS = {"POST /mcp", "POST /chat/{id}", "POST /actions/{id}/seen"}
TOKEN = {"do": "create", "typed": {"name": "bot"}}


def events(gate):
    return sql(gate, "SELECT count(*) FROM signoff_events")[0][0]


def every_form(served, gate, tabs, root):
    """For each route, a form that is filled in and ready to be sent."""
    bob, olga, ada = tabs("bob"), tabs("olga"), tabs("ada")
    tasks = (gate.task(f"task-{number}", actor="alice") for number in range(100))

    def email():
        return (task := next(tasks)).call("email", EMAIL | {"body": task.id})

    def on_request(step, action, **typed):
        return f"/actions/{{id}}/{step}", bob.form(f"/actions/{action.id}", f"/{step}", typed)

    yield on_request("approve", email())
    yield on_request("reject", rejected := email(), reason="No")
    yield on_request("lift", rejected)
    own = gate.task("bob's own", actor="bob").call("email", EMAIL | {"body": "From Bob"})
    yield on_request("reconsider", gate.reject(own.id, by="bob"))
    yield on_request("evidence", email(), text="Why?")
    yield on_request("revoke", approve(gate, email()), reason="No")
    gate.add(Tool("sh", {"type": "object"}, lambda args: None, reader=Shell("command", root=root)))
    yield on_request("allow", next(tasks).call("sh", {"command": "pytest"}))
    yield "/actions/{id}/edit", bob.form(f"/actions/{email().id}/edit", typed={"/body": "Hi"})
    Payouts(gate)
    batch = next(tasks).call("pay", rows(3))
    yield "/actions/{id}/narrow", bob.form(f"/actions/{batch.id}/narrow?drop=1")
    yield "/actions/{id}/grant", bob.form(f"/actions/{email().id}/grant")
    yield "/admin/grants", bob.form("/admin/grants")
    yield "/together", bob.form(f"/together?pick={email().id}&pick={email().id}", typed={"decision": "approve"})
    urgent, why = next(tasks).call("refund", REFUND).id, {"reason": "Fire", "understood": "yes"}
    yield "/actions/{id}/break-glass", olga.form(f"/actions/{urgent}/break-glass", typed=why)
    yield "/reviews/{id}", tabs("aud").form(f"/reviews/{urgent}", typed={"finding": "Right"})
    question = next(tasks).escalate("Help", to="approver").id
    yield "/questions/{id}", bob.form(f"/questions/{question}", do="answer", typed={"answer": "Go on"})
    Bank().behind(gate, reconciles=False).before["a"].append(lost())
    doubt, found = send(gate, next(tasks)).id, {"outcome": "succeeded", "evidence": "Line 7"}
    yield "/recovery/{id}", olga.form(f"/recovery/{doubt}", do="resolve", typed=found)
    yield "/tasks/{id}", olga.form("/tasks/task-0", do="take_over")
    yield "/tasks/{id}", olga.form("/tasks/task-0", do="note", typed={"text": "Called them"})
    yield "/admin/people", ada.form("/admin/people", do="add", typed={"person": "kim"})
    yield "/admin/people", ada.form("/admin/people", do="invite", person="kim")
    yield "/admin/tokens", ada.form("/admin/tokens", **TOKEN)
    yield "/admin/channels", ada.form("/admin/channels", do="add-webhook", typed={"name": "hook", "url": NOWHERE})
    yield "/admin/freeze", olga.form("/admin/freeze", typed={"scope": "all", "reason": "Fire"})
    yield "/duty", bob.form("/duty", do="away")
    sue, link = served.http(), gate.people.invite("sue").removeprefix(served.url)
    yield "/welcome/{secret}", Form(sue, link, held(sue.get(link).text, "")[1] | {"password": PASSWORD})
    yield "/sign-in", Tabs(served.http()).form("/sign-in", typed={"person": "sue", "password": PASSWORD})
    new = {"old": PASSWORD, "new": "the second password", "again": "the second password"}
    yield "/password", Tabs(sue).form("/password", typed=new)
    yield "/sign-out", bob.form("/", "/sign-out")


@sqlite_only
def test_each_form_sent_again_to_another_server_gets_its_first_answer(served, serve, open_gate, gate, tabs, tmp_path):
    (root := tmp_path / "work").mkdir()
    other, walked = serve(open_gate(), publish=False), set()
    for route, form in every_form(served, gate, tabs, root):
        before, cookies = events(gate), dict(form.http.cookies)
        first = form.post()
        assert first.status_code in (200, 303), (route, Page(first).text)
        assert (after := events(gate)) > before, route
        # The browser drops the first answer, and its cookies with it.
        second = other.http(cookies=cookies).post(form.address, data=form.fields)
        assert events(gate) == after, route
        assert (second.status_code, second.text) == (first.status_code, first.text), route
        for header in ("location", "set-cookie")[: 1 if route == "/sign-out" else 2]:
            assert second.headers.get(header) == first.headers.get(header), route
        walked.add(f"POST {route}")
    posts = {route for route in declared(served.app.routes) if route.startswith("POST ") and "/v1/" not in route}
    assert walked == posts - NOT_FORMS


def test_two_at_once_make_one_token_and_both_show_it(served, serve, open_gate, gate, tabs, monkeypatch):
    other, form = serve(open_gate(), publish=False), tabs("ada").form("/admin/tokens", **TOKEN)
    both_new, claim = threading.Barrier(2, timeout=60), sent_forms.claim
    monkeypatch.setattr(sent_forms, "claim", lambda *given: (both_new.wait(), claim(*given))[1])
    with ThreadPoolExecutor() as pool:
        (secret,) = set(map(secret_in, pool.map(form.post, [served.url, other.url])))
    assert [token.id for token in gate.tokens.list()] == [tokens.authenticate(gate._core, secret).id]


@sqlite_only
def test_a_reload_shows_the_invitation_again_for_a_while_and_never_ends_it(served, gate, tabs, clock):
    form = tabs("ada").form("/admin/people", do="invite", person="bob")
    link = secret_in(first := form.post())
    assert 'id="repeated" hidden' in first.text
    clock.advance(60)
    assert (secret_in(again := form.post()), 'id="repeated">' in again.text) == (link, True)
    stored = str(sql(gate, "SELECT * FROM signoff_forms"))
    assert link.rpartition("/")[2] not in stored
    # Another session of the same person cannot fetch it.
    assert tabs("ada").http.post(form.address, data=form.fields).status_code == 403
    clock.advance(900)
    late = form.send()
    assert ("It was not done again." in late.text, link in late.html) == (True, False)
    assert served.http().get(link).status_code == 200


@sqlite_only
def test_the_same_page_may_send_something_else_and_a_refusal_is_not_remembered(gate, tabs):
    form = tabs("ada").form("/admin/tokens", do="create", typed={"name": "kim", "kind": "person"})
    assert form.send().status == 404
    gate.people.add("kim")
    assert form.send().status == 200
    form.fields["name"] = "bob"
    assert form.send().status == 200
    assert [token.name for token in gate.tokens.list()] == ["kim", "bob"]


@sqlite_only
def test_a_form_whose_server_died_before_the_answer_is_not_done_again(gate, tabs, monkeypatch):
    form = tabs("ada").form("/admin/tokens", **TOKEN)
    monkeypatch.setattr(sent_forms, "answer", lambda *_: None)
    monkeypatch.setattr("signoff.server.once._PATIENCE", 0)
    form.post()
    again = form.send()
    assert (again.status, "Look whether it took effect." in again.text, len(gate.tokens.list())) == (409, True, 1)


@sqlite_only
def test_old_records_are_deleted(gate, tabs, clock):
    tabs("ada").form("/admin/tokens", **TOKEN).post()
    clock.advance(86401)
    tabs("ada")
    assert sql(gate, "SELECT count(*) FROM signoff_forms") == [(1,)]
