"""examples/support-chat in a browser. Starting it takes seconds, so each test follows several stories."""

import os
import shutil
import socket
import subprocess
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect
from ruamel.yaml import YAML

from signoff import Gate
from tests.server.browser import accessible, look, press, unfold
from tests.server.support_chat.running import EXAMPLE, ROOT, Endpoint, command, started

installed = pytest.mark.skipif(
    not (EXAMPLE / "node_modules/@signoff/client/dist").exists(), reason="Needs Node 22.18. `make lint` installs it."
)
HTML = "<img src=x onerror=alert(1)> & <b>bold</b>"


def say(page, text):
    replies = page.locator(".message.assistant")
    before = replies.count()
    page.locator("#text").fill(text)
    page.locator("#text").press("Enter")
    expect(replies).to_have_count(before + 1)
    return replies.last


def ask(page, text):
    """The card that this message brings."""
    number = page.locator(".card").count()
    say(page, text)
    expect(card := page.locator(".card").nth(number)).to_be_visible()
    return card


def told(page, text):
    expect(page.locator(".message.assistant").last).to_contain_text(text)


def open_request(sue, example, title):
    sue.goto(example.inbox)
    sue.get_by_role("link", name=title).first.click()


@contextmanager
def signed_in(example, id):
    with httpx.Client(base_url=example.url, headers={"Origin": example.url}, trust_env=False, verify=False) as http:
        http.timeout = 60
        http.post("/api/session", json={"id": id}).raise_for_status()
        yield http


@installed
def test_customers_and_a_supervisor_decide_refunds(tmp_path, monkeypatch, visit):
    monkeypatch.delenv("SIGNOFF_KEY_FILE")  # The example keeps its key beside its database.
    with started(tmp_path / "state") as example:
        accessible(visit(example, None))
        alice, mei = example.customer(visit, "Alice"), example.customer(visit, "李梅", phone=True)
        sue = example.supervisor(visit)
        a_small_refund_is_declined_reconsidered_and_paid_once(example, alice)
        a_large_refund_takes_her_and_then_the_supervisor(example, alice, sue)
        a_chinese_customer_corrects_the_amount_and_staff_reject_the_rest(example, mei, sue)
        with Gate(example.state / "signoff.db") as gate:
            nobody_else_reads_or_decides_her_request(example, alice, gate)
            a_request_expires(example, mei, gate)
        assert example.refunds() == [("1001", 2400), ("1002", 80000), ("2003", 1250)]


def a_small_refund_is_declined_reconsidered_and_paid_once(example, alice):
    card = ask(alice, "My mug arrived chipped")
    expect(card).to_contain_text("$24.00")
    expect(card).to_contain_text("It cannot be undone.")
    other_tab = alice.context.new_page()
    other_tab.goto("/")
    card.get_by_role("button", name="No, thanks").dblclick(delay=60)
    told(alice, "I have not refunded anything")
    expect(other_tab.locator(".card")).to_contain_text("You declined it.")
    assert example.refunds() == []

    # Both tabs say yes, whichever the stream has reached.
    for tab in (alice, other_tab):
        tab.evaluate("() => { window.button = document.querySelector('.card button') }")
    for tab in (alice, other_tab):
        tab.evaluate("button.click()")
    for tab in (alice, other_tab):
        told(tab, "Your refund of $24.00 is on its way")
        expect(tab.locator(".card .status")).to_have_text(["A newer request has replaced it.", "Done."])
    expect(alice.locator("#orders")).to_contain_text("Refunded $24.00")
    assert example.refunds() == [("1001", 2400)]
    other_tab.close()


def a_large_refund_takes_her_and_then_the_supervisor(example, alice, sue):
    card = ask(alice, "Refund my espresso machine")
    look(alice, "support-chat-confirm")
    press(card, "Confirm")
    press(card, "Take back my yes")
    press(card, "Confirm")
    expect(card).to_contain_text("You have confirmed it. Waiting for our staff.")
    expect(say(alice, "Thanks!")).to_contain_text("You're welcome.")

    open_request(sue, example, "Refund for your espresso machine")
    unfold(sue, "Ask for evidence…")
    sue.get_by_label("What do you need to know?").fill(HTML)
    press(sue, "Ask")
    question = alice.get_by_role("article", name=HTML)
    question.get_by_label("Your answer").fill("It leaks")
    press(question, "Send")
    expect(question).to_contain_text(f"{HTML}You: It leaks")
    sue.reload()
    expect(sue.get_by_text("It leaks").first).to_be_attached()
    assert len(example.refunds()) == 1
    press(sue, "Approve")
    expect(card).to_contain_text("Done.")
    told(alice, "Your refund of $800.00 is on its way")


def a_chinese_customer_corrects_the_amount_and_staff_reject_the_rest(example, mei, sue):
    card = ask(mei, "磨豆机退 30 美元")
    press(card, "修改金额")
    card.get_by_label("金额（美元）").fill("85.01")
    press(card, "更新")
    expect(card.get_by_role("alert")).to_contain_text("请输入金额")
    look(mei, "support-chat-correct")
    card.get_by_label("金额（美元）").fill("１２.５")
    press(card, "更新")
    expect(corrected := mei.locator(".card.needs_confirmation")).to_contain_text("US$12.50")
    press(corrected, "确认")
    told(mei, "已为您退款 $12.50")

    press(card := ask(mei, "咖啡机退 100.01 美元"), "确认")
    expect(mei.locator(".card.waiting_for_staff")).to_be_visible()
    open_request(sue, example, "咖啡机退款")
    unfold(sue, "Reject…")
    sue.get_by_label("Why not?").fill("Suspected fraud")
    press(sue, "Reject")
    told(mei, "工作人员没有批准")
    expect(card).to_have_class("card refused")
    expect(card.get_by_role("button")).to_have_count(0)
    assert "fraud" not in mei.content()
    look(mei, "support-chat-refused")


def nobody_else_reads_or_decides_her_request(example, alice, gate):
    ask(alice, "The grinder too")
    [hers] = gate.actions(actor="alice", state="awaiting_approval")
    path, yes = f"/api/cards/{hers.id}", {"step": "confirm", "plan_hash": hers.plan_hash}
    with signed_in(example, "mei") as mei, signed_in(example, "alice") as own, signed_in(example, None) as nobody:
        for step in ("confirm", "decline", "withdraw", "reconsider", "correct", "answer"):
            assert mei.post(path, json=yes | {"step": step, "value": "1", "actor": "alice"}).status_code == 404
        with mei.stream("GET", "/api/events?actor=alice") as events:
            lines = (line for line in events.iter_lines() if line.startswith("data"))
            seen = next(lines) + next(lines)
        assert "咖啡机退款" in seen
        assert [word for word in (hers.id, "mug", "alice", "signoff_", "fraud") if word in seen] == []
        assert [nobody.post(path, json=yes).status_code, nobody.get("/api/events").status_code] == [401, 401]

        for origin in (example.inbox, "null", ""):
            assert own.post(path, json=yes, headers={"Origin": origin}).status_code == 403
        assert own.get("/api/session", headers={"Host": "other.example"}).status_code == 403
        assert own.post(path, json=yes | {"plan_hash": "0" * 64}).status_code == 409
        assert own.post(path, json=yes | {"step": "constructor"}).status_code == 400
        assert own.post(path, content="{").status_code == 400
        assert own.post("/api/messages", json={"id": str(uuid.uuid4()), "text": "x" * 2001}).status_code == 400
        assert all(own.get(each).is_client_error for each in ("/%2e%2e/package.json", "/src/server.ts"))
        assert gate.action(hers.id).votes == ()

        message = {"id": str(uuid.uuid4()), "text": "Sent twice"}
        for each in (message, message, {"id": str(uuid.uuid4()), "text": "Thanks"}):
            own.post("/api/messages", json=each).raise_for_status()
    told(alice, "You're welcome.")
    expect(alice.get_by_text("Sent twice")).to_have_count(1)


def a_request_expires(example, mei, gate):
    policy = YAML(typ="safe").load(EXAMPLE / "policy.yaml")
    gate.policies.activate(policy | {"tiers": {"L2": {"decide_within": "1s"}}}, by="root")
    card = ask(mei, "陶瓷杯收到时有缺口")
    told(mei, "已超时")
    expect(card).to_have_class("card expired")


@installed
def test_kills_lose_nothing_and_never_refund_twice(tmp_path, visit):
    """On the stand-in endpoint. At each kill one request waits for Mei, one for staff, and one has just been paid."""
    with Endpoint() as endpoint:
        with started(tmp_path / "state", **endpoint.settings) as example:
            alice, mei = example.customer(visit, "Alice"), example.customer(visit, "李梅")
            expect(say(alice, HTML)).to_contain_text(HTML)
            expect(alice.locator("#log img, #log b")).to_have_count(0)
            expect(say(alice, "fail")).to_contain_text("I cannot answer just now")
            expect(say(alice, "refund 2001 5")).to_contain_text("It is unsuccessful.")  # It is Mei's order.

            endpoint.in_mid_turn = lambda: example.kill("The chat")
            for_mei = ask(mei, "refund 2001 5")
            example.await_restarts(1)
            press(ask(mei, "refund 2002 60"), "确认")
            expect(mei.get_by_text("It is succeeded.")).to_be_visible()
            press(for_staff := ask(mei, "refund 2002 41"), "确认")  # With the 60, it is a large one.
            expect(mei.locator(".card")).to_have_class(
                [f"card {each}" for each in ("needs_confirmation", "done", "waiting_for_staff")]
            )

            for number, names in enumerate((["The chat"], ["Signoff"], ["Signoff", "The chat"]), 1):
                card = ask(alice, f"refund 1003 {number}")
                example.kill_after_the_next_refund(*names)
                press(card, "Confirm")
                example.await_restarts(len(names))
                expect(card).to_contain_text("Done.")
                expect(alice.get_by_text("It is succeeded.")).to_have_count(number)
            paid = [("2002", 6000), ("1003", 100), ("1003", 200), ("1003", 300)]
            assert example.refunds() == paid

        expect(mei.get_by_role("status")).to_contain_text("正在重新连接")
        ports = [urlsplit(each).port for each in (example.url, example.inbox)]
        with started(example.state, *ports, **endpoint.settings) as example:  # Ctrl-C has freed both ports.
            open_request(sue := example.supervisor(visit), example, "咖啡机退款")
            press(sue, "Approve")
            expect(for_staff).to_have_class("card done")
            press(for_mei, "确认")
            expect(mei.get_by_text("It is succeeded.")).to_have_count(3)
            expect(mei.locator(".card")).to_have_count(3)
            assert example.refunds() == [*paid, ("2002", 4100), ("2001", 500)]

    sent = {(each["path"], each["key"], each["model"]) for each in endpoint.requests}
    assert sent == {("/v1/chat/completions", "Bearer not-a-key", "stand-in")}
    assert example.inbox not in str(endpoint.requests)


@pytest.mark.parametrize("option", ["port", "inbox_port"])
def test_a_busy_port_is_named_with_its_option(tmp_path, option):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        done = subprocess.run(command(tmp_path / "state", **{option: port}), capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Cannot use port {port}: Address already in use.")
    assert f"--{option.replace('_', '-')} NUMBER" in done.stderr


@pytest.mark.parametrize("node", [None, "#!/bin/sh\nexit 1\n"], ids=["missing", "too old"])
def test_make_says_which_node_it_needs_before_it_installs_anything(tmp_path, node):
    if node:
        (tmp_path / "node").write_text(node)
        (tmp_path / "node").chmod(0o755)
    make = [shutil.which("make"), "--file", ROOT / "Makefile", "support-chat"]
    env = os.environ | {"PATH": str(tmp_path), "MAKEFLAGS": ""}
    done = subprocess.run(make, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode != 0
    assert "The support chat needs Node 22.18 or newer" in done.stderr
    assert not (tmp_path / ".venv").exists()
