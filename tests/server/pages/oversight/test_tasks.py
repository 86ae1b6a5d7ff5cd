import pytest

from signoff.model.bounds import LARGEST_PAGE
from signoff.model.links import task_url
from tests.bank import Bank, send
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, approve

URL = "/tasks/ticket-1"


def test_the_timeline_tells_the_story_newest_first_and_in_pages(person, gate, shop, task):
    approve(gate, task.call("refund", REFUND, note="They asked twice")).wait(timeout=0)
    olga = person("olga")
    text = olga.open(URL).text
    told = ["Done", "sue approved it.", "bob approved it.", "The agent proposed a call.", "They asked twice"]
    assert sorted(told, key=text.index) == told
    lease = task.take_over(by="olga")
    for number in range(LARGEST_PAGE):
        lease.note(f"Note {number}.")
    latest = olga.open(URL)
    earlier = olga.open(latest.links[-1])
    assert [words in latest.text for words in ("Note 99.", "Note 0.", "took over the task")] == [True, True, False]
    assert [words in earlier.text for words in ("Note 0.", "olga took over", "bob approved")] == [False, True, True]


@sqlite_only
def test_a_batchs_items_do_not_crowd_the_timeline(person, gate, task):
    Bank().behind(gate, batch="items")
    send(gate, task, {"accounts": [f"a{number}" for number in range(55)], "amount": 1})
    assert "The agent proposed a call." in person("olga").open(URL).text


@sqlite_only
def test_the_list_shows_held_tasks_first_and_only_what_i_may_read(person, gate, shop, task):
    olga = person("olga")
    assert "No task is under way" in olga.open("/tasks").text
    task.take_over(by="olga")
    gate.task("newer", actor="carl").call("email", EMAIL)
    gate.task("over", actor="carl").close()

    def listed(reader, query=""):
        return [link for link in reader.open(f"/tasks{query}").links if link.startswith("/tasks/")]

    assert listed(olga) == [URL, "/tasks/newer"]
    assert listed(olga, "?ended=1") == ["/tasks/over"]
    assert listed(olga, "?search=COMPLAINT") == listed(person("alice")) == [URL]
    assert person("alice").open("/tasks/newer").status == 403


@sqlite_only
@pytest.mark.parametrize("id", ["a/b?c#d %41 工单", ".."])
def test_a_task_with_an_awkward_id_can_be_taken_over(person, gate, id):
    task = gate.task(id, actor="alice")
    task.ask("Ready?")
    assert "You have this task" in person("olga").send(task_url(id), "take_over", ttl="15m").text
    assert task.control == "human"


@sqlite_only
def test_only_the_holder_works_in_a_task_and_a_lapsed_lease_pauses_it(person, shop, task, clock):
    task.call("email", EMAIL)
    olga, alice, bob = person("olga"), person("alice"), person("bob")
    assert not bob.open(URL).steps
    assert bob.insist(URL, "take_over", ttl="30m").status == 403
    stale = alice.open(URL)
    page = olga.send(URL, "take_over", ttl="15m")
    assert "olga holds this task" in alice.send(stale, "take_over", ttl="30m").text
    olga.send(page, "renew", ttl="2h")
    clock.advance("1h")
    assert task.control == "human"
    clock.advance("61m")
    page = olga.send(page, "note", text="Too late")
    assert (page.status, task.control) == (409, "paused")
    assert "The takeover lapsed" in page.text
    alice.send(URL, "resume", note="Go on")
    assert (task.control, task.brief.note) == ("agent", "Go on")


@sqlite_only
def test_while_a_call_is_in_flight_the_task_cannot_be_handed_back(person, gate, task):
    olga, bank, pages = person("olga"), Bank().behind(gate), []
    bank.before["a"].append(lambda: pages.append(olga.send(URL, "take_over", ttl="30m")))
    send(gate, task)
    assert "In flight Credit 5 to a" in pages[0].text
    assert "hand_back" not in pages[0].steps
    assert "hand_back" in olga.open(URL).steps


@sqlite_only
def test_a_call_under_the_lease_passes_the_gate_and_a_second_click_repeats_nothing(person, gate, shop, task):
    task.take_over(by="olga")
    olga = person("olga")
    form = olga.open(f"{URL}?tool=tag")
    assert olga.send(form, "call", **{"/order_id": ""}).status == 400
    assert len({olga.send(form, "call", **{"/order_id": "A1"}).path for _ in range(2)}) == 1
    olga.send(f"{URL}?tool=refund", "call", **{"/order_id": "A1", "/amount": "12.50"})
    assert shop.effects == [("tag", "A1", "new")]
    (waiting,) = gate.actions(state="awaiting_approval")
    assert (waiting.actor, waiting.args["amount"]) == ("olga", "12.50")


@sqlite_only
@pytest.mark.parametrize(("step", "status"), [("close", "completed"), ("cancel", "cancelled")])
def test_ending_a_task_ends_what_waits_in_it(person, gate, shop, task, step, status):
    request = task.call("email", EMAIL)
    page = person("alice").send(URL, step, reason="Withdrawn")
    assert (task.status, gate.action(request.id).state, page.steps) == (status, "cancelled", set())
