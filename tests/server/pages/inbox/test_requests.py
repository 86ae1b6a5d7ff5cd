"""The request's pages and forms, over plain HTTP."""

import hashlib

import pytest

from signoff import Preview, Secret, Target
from tests.marks import sqlite_only
from tests.server.pages.oversight.reading import Page
from tests.server.served import csrf_in
from tests.support import EMAIL, REFUND, Dangerous, approve, chain, sql

pytestmark = sqlite_only


@pytest.fixture
def bob(served):
    return served.signed_in("bob")


def read(http, path, **options):
    return Page(http.get(path, follow_redirects=True, **options))


def post(http, path, **form):
    return Page(http.post(path, data={"csrf": csrf_in(http.get("/")), **form}, follow_redirects=True))


def test_the_inbox_puts_the_riskiest_first_and_can_be_searched(bob, shop, task):
    email, refund = task.call("email", EMAIL), task.call("refund", REFUND)
    both = [f"/actions/{refund.id}", f"/actions/{email.id}"]
    assert read(bob, "/").links == both
    assert read(bob, "/?q=REFUND").links == both[:1]
    assert read(bob, "/?q=li@example").links == both[1:]
    assert "to: li@example.com" in read(bob, "/").text
    assert read(bob, "/?tier=L2").links == both[1:]
    assert "Nothing matches" in read(bob, "/?q=%25").text
    task.cancel("Done")
    assert "Nothing to decide" in read(bob, "/").text
    assert set(both) <= set(read(bob, "/history?state=cancelled").links)


def test_a_scanner_that_fetches_every_link_changes_nothing(served, gate, bob, shop, task):
    action, invitation = task.call("email", EMAIL), gate.people.invite("sue")
    before = chain(gate), sql(gate, "SELECT * FROM signoff_tokens ORDER BY id")
    steps = ("approve", "reject", "revoke", "edit", "break-glass")
    left = ["/", invitation, *(f"/actions/{action.id}/{step}?plan_hash={action.plan_hash}" for step in steps)]
    seen = set()
    while left:
        seen.add(address := left.pop())
        for http in (served.http(), bob):
            http.head(address)
            answer = http.get(address)
        if "<main" in answer.text:
            left += set(Page(answer).links) - seen
    assert f"/actions/{action.id}/plan.json" in seen
    assert (chain(gate), sql(gate, "SELECT * FROM signoff_tokens ORDER BY id")) == before


def test_a_high_risk_request_needs_its_second_step(gate, bob, shop, task):
    action = task.call("refund", REFUND)
    page = post(bob, f"/actions/{action.id}/approve", plan_hash=action.plan_hash)
    assert (page.status, gate.action(action.id).votes) == (400, ())
    page = post(bob, f"/actions/{action.id}/approve", plan_hash=action.plan_hash, checked="yes")
    assert "It needs another person's too" in page.text
    assert [(vote.by, vote.channel) for vote in gate.action(action.id).votes] == [("bob", "inbox")]


def test_a_dangerous_request_needs_the_second_step_and_is_never_decided_with_others(gate, bob, task):
    action = Dangerous.call(gate, task)
    page = read(bob, f"/actions/{action.id}")
    assert "Danger: It destroys all the data." in page.text and 'id="checked"' in page.html
    assert "decided on its own page" in read(bob, "/together", params={"pick": [action.id]}).text
    post(bob, "/together", decision="approve", **{f"plan:{action.id}": action.plan_hash})
    post(bob, f"/actions/{action.id}/approve", plan_hash=action.plan_hash)
    assert gate.action(action.id).votes == ()
    post(bob, f"/actions/{action.id}/approve", plan_hash=action.plan_hash, checked="yes")
    assert (action.tier, action.wait().result) == ("L2", "wiped")


def test_a_rejection_needs_a_reason_and_an_approval_can_be_revoked(gate, bob, shop, task):
    first, second = task.call("email", EMAIL), approve(gate, task.call("email", {**EMAIL, "body": "Again"}))
    assert post(bob, f"/actions/{first.id}/reject", plan_hash=first.plan_hash, reason=" ").status == 400
    post(bob, f"/actions/{first.id}/reject", plan_hash=first.plan_hash, reason="Wrong address")
    assert "Wrong address" in gate.action(first.id).message
    post(bob, f"/actions/{second.id}/revoke", meaning="revoke", reason="Too soon")
    assert gate.action(second.id).state == "revoked"


def test_requests_decided_together_are_each_bound_to_their_own_plan(gate, bob, shop, task):
    kept, edited = (task.call("email", {**EMAIL, "body": body}) for body in "ab")
    refund = task.call("refund", REFUND)
    page = read(bob, "/together", params={"pick": [kept.id, edited.id, refund.id]})
    assert "decided on its own page" in page.text and refund.plan_hash not in page.html
    revision = gate.edit(edited.id, by="alice", args={**EMAIL, "body": "c"})
    ticked = {f"plan:{each.id}": each.plan_hash for each in (kept, edited, refund)}
    assert "You approved 1 of 3" in post(bob, "/together", decision="approve", **ticked).text
    assert [len(gate.action(each.id).votes) for each in (kept, revision, refund)] == [1, 0, 0]


def test_a_large_batch_shows_its_count_and_the_odd_one_first_and_the_rest_on_demand(gate, bob, task):
    @gate.tool(effects="shared", batch="atomic")
    def mute(group: str) -> None: ...

    @mute.preview
    def _(group):
        after = {7777: "deleted"}
        return Preview(
            "Mute", targets=[Target("rule", n, before="on", after=after.get(n, "off")) for n in range(10000)]
        )

    address = f"/actions/{task.call('mute', {'group': 'all'}).id}"
    page = read(bob, address)
    assert "exactly 10,000 targets" in page.text and len(page.html) < 30_000
    assert page.text.index("deleted") < page.text.index("off")
    first = read(bob, f"{address}/targets")
    assert first.text.index("rule 7777") < first.text.index("rule 0") and "rule 500 " not in first.text
    assert "rule 9999" in read(bob, f"{address}/targets?after=9900").text


def test_the_download_is_the_text_whose_hash_is_voted_on(bob, shop, task):
    action = task.call("refund", REFUND)
    assert hashlib.sha256(bob.get(f"/actions/{action.id}/plan.json").content).hexdigest() == action.plan_hash


def test_a_secret_is_on_no_page_and_survives_an_edit(gate, bob, task):
    got = []

    @gate.tool(effects="external")
    def sign_up(name: str, password: Secret[str]) -> None:
        got.append((name, password))

    action = task.call("sign_up", {"name": "li", "password": "hunter2-hunter2"})
    for path in ("", "?full=1", "/edit", "/edit?raw=1", "/plan.json"):
        assert "hunter2" not in bob.get(f"/actions/{action.id}{path}").text
    post(bob, f"/actions/{action.id}/edit", plan_hash=action.plan_hash, **{"/name": "wang", "/password": ""})
    approve(gate, gate.action(gate.action(action.id).next_id)).wait(timeout=0)
    assert got == [("wang", "hunter2-hunter2")]


def test_a_reader_gets_their_own_language_and_zone(bob, shop, task):
    action = task.call("refund", REFUND)
    bob.cookies.set("signoff_zone", "Asia/Shanghai")
    page = read(bob, f"/actions/{action.id}", headers={"Accept-Language": "zh-CN,en;q=0.5"})
    assert "高风险" in page.text and "Approve" not in page.text
    assert f"{(action.expires_at.hour + 8) % 24:02}:{action.expires_at.minute:02}" in page.text
