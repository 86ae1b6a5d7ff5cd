"""What all pages share: signing in, errors, and their files."""

import asyncio

from playwright.sync_api import expect

from tests.marks import sqlite_only
from tests.server.browser import accessible, screenshot


@sqlite_only
def test_the_pages_before_signing_in_are_accessible(served, visit):
    page = visit(served, None, "/sign-in", phone=True)
    page.get_by_label("Name").fill("bob")
    page.get_by_label("Password").fill("not the password")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    accessible(page)
    screenshot(page, "sign-in")
    page.goto(served.link("bob"))
    screenshot(page, "welcome")
    page.get_by_role("button", name="Sign in as bob").click()
    page.goto("/nowhere")
    expect(page.get_by_role("heading")).to_have_text("There is nothing at this address.")
    accessible(page)
    screenshot(page, "not-found")


@sqlite_only
def test_an_invitations_secret_is_in_no_referer(served, visit):
    page, requests = visit(served, None, "/sign-in"), []
    page.on("request", lambda request: requests.append(request))
    page.goto(served.link("bob"))
    page.get_by_role("button", name="Sign in as bob").click()
    page.wait_for_url(f"{served.url}/")
    assert any("/static/" in request.url for request in requests)
    assert not [request.url for request in requests if "/welcome/" in request.headers.get("referer", "")]


def test_the_browser_leaves_no_event_loop_behind(chromium):
    assert asyncio.run(asyncio.sleep(0, "ran")) == "ran"


@sqlite_only
def test_a_form_without_its_token_gets_a_page_that_says_so(served):
    page = served.signed_in("bob").post("/sign-out")
    assert page.status_code == 403
    assert "This form is out of date" in page.text


@sqlite_only
def test_a_page_that_is_out_of_date_is_told_at_once_and_a_stranger_is_told_nothing(served):
    assert served.signed_in("bob").get("/live?seen=old").status_code == 200
    assert served.http().get("/live").status_code == 401
