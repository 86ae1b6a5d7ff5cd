"""The pages and the API show each person the same things."""

import pytest

from signoff.model.bounds import LARGEST_PAGE
from tests.server.served import csrf_in
from tests.support import EMAIL

ROLES = ["", "finance", "approver", "supervisor", "operator", "auditor", "admin"]
SAME = {
    "/admin/freeze": "/v1/freezes",
    "/admin/people": "/v1/people",
    "/admin/tokens": "/v1/tokens",
    "/admin/channels": "/v1/channels",
    "/admin/grants": "/v1/grants",
    "/insight": "/v1/report",
    "/recovery": "/v1/recovery",
    "/reviews": "/v1/reviews",
}


@pytest.fixture
def both(served, gate):
    """`both(role)` enrols pat, and gives their browser and their API client."""

    def enrol(role):
        gate.people.add("pat", [role] if role else [])
        return served.signed_in("pat"), served.bearer(person="pat")

    return enrol


@pytest.mark.parametrize("role", ROLES)
def test_a_page_opens_for_exactly_those_whom_its_route_answers_and_only_they_get_a_link(both, role):
    browser, api = both(role)
    links = browser.get("/admin/grants").text
    for page, route in SAME.items():
        status = api.get(route).status_code
        assert status in (200, 403)
        assert browser.get(page).status_code == status, page
        assert (f'href="{page}"' in links) == (status == 200), page


@pytest.mark.parametrize(
    ("role", "expected"),
    [("", ["own"]), ("finance", ["escalated", "own"]), ("auditor", ["escalated", "other", "own"])],
)
def test_the_list_of_tasks_is_the_same_on_the_page_and_over_the_api(gate, shop, both, role, expected):
    gate.people.add("fay", ["finance"])
    browser, api = both(role)
    gate.task("own", "pat").call("email", EMAIL)
    gate.task("escalated", "alice").escalate("Help", to="finance")
    gate.task("other", "alice").checkpoint(1)
    page = browser.get("/tasks").text
    assert sorted(each["id"] for each in api.get("/v1/tasks").json()["items"]) == expected
    assert [id for id in ("escalated", "other", "own") if f'href="/tasks/{id}"' in page] == expected


def test_a_persons_task_is_listed_behind_a_full_page_of_other_peoples(gate, both):
    gate.people.add("fay", ["finance"])
    browser, api = both("finance")
    gate.task("a-first", "alice").escalate("Help", to="finance")
    for number in range(LARGEST_PAGE + 1):
        gate.task(f"later-{number}", "alice").checkpoint(1)
    assert [each["id"] for each in api.get("/v1/tasks").json()["items"]] == ["a-first"]
    assert 'href="/tasks/a-first"' in browser.get("/tasks").text


def test_a_tasks_page_names_no_child_that_the_api_would_refuse(gate, served, both):
    browser, api = both("finance")
    parent = gate.task("parent", "alice")
    parent.escalate("Help", to="finance")
    parent.child("private", goal="A goal for alice alone")
    assert api.get("/v1/tasks/private").status_code == 403
    page = browser.get("/tasks/parent")
    assert page.status_code == 200
    assert 'href="/tasks/private"' not in page.text
    assert 'href="/tasks/private"' in served.signed_in("bob").get("/tasks/parent").text


@pytest.mark.parametrize("through", ["page", "together", "api"])
def test_a_change_of_policy_is_active_as_soon_as_it_is_approved(gate, both, through):
    browser, api = both("approver")
    gate.policies.activate({"changes": {"approvers": ["approver"]}}, by="olga")
    change = gate.policies.activate({"never": [{"name": "mail", "tools": ["email"]}]}, by="olga")
    id, seen, csrf = change.request.id, change.request.plan_hash, csrf_in(browser.get("/"))
    if through == "api":
        api.post(f"/v1/actions/{id}/approve", json={"plan_hash": seen})
    elif through == "page":
        browser.post(f"/actions/{id}/approve", data={"csrf": csrf, "plan_hash": seen, "checked": "yes"})
    else:
        browser.post("/together", data={"csrf": csrf, "decision": "approve", f"plan:{id}": seen})
    assert gate.policies.show().version == change.version
