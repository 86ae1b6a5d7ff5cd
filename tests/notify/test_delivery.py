"""Retries, bursts, slow channels and killed workers; and what people see, on each kind of channel."""

import os
import signal
import socket
import threading

import pytest

from signoff import Gate, Preview, Secret
from signoff.notify import webhook
from signoff.testing import ManualClock
from tests.marks import durable, sqlite_only
from tests.notify.services import Chat
from tests.processes import processes
from tests.server.api.calling import until
from tests.support import EMAIL, approve, chain, refused, sql

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def deliveries(gate):
    return [event.kind for event in chain(gate) if event.kind.startswith("notice.")]


def test_a_failure_is_visible_and_retried_and_changes_no_decision(gate, shop, task, service, clock):
    service.add(gate).is_down = True
    action = task.call("email", EMAIL)
    for _ in range(2):
        gate.tick()
    [channel] = gate.channels.list()
    assert channel.problem and "hunter3" not in channel.problem and channel.waiting == 1
    assert gate.action(action.id) == action
    service.is_down = False
    clock.advance(5)
    gate.tick()
    assert (len(service.got), gate.channels.list()[0].problem) == (1, None)
    assert deliveries(gate) == ["notice.failed", "notice.sent"]
    assert "hunter3" not in str(sql(gate, "SELECT * FROM signoff_channels")) + str(chain(gate, "") + chain(gate))


@sqlite_only
def test_a_webhook_keeps_its_id_heeds_retry_after_follows_no_redirect_and_is_turned_off_by_410(gate, task, hook, clock):
    hook.add(gate).refusals = [(503, {}, ("Retry-After", "600")), (307, {}, ("Location", hook.url)), (410, {})]
    task.ask("Which?")
    tries = []
    for later in (1, 599, 1, 30, 3600):
        clock.advance(later)
        gate.tick()
        tries.append(len(hook.ids))
    assert (tries, len(set(hook.ids)), gate.channels.list()[0].disabled) == ([1, 1, 2, 3, 3], 1, True)
    hook.is_down = True
    with refused("delivery_failed", "It answered 500"):
        gate.channels.test("hook")
    hook.is_down = False
    assert not gate.channels.test("hook").disabled


@sqlite_only
def test_it_is_given_up_in_the_end(gate, task, hook, clock):
    hook.add(gate).is_down = True
    task.ask("Which?", within="30d")
    for _ in range(12):
        gate.tick()
        clock.advance("11h")
    assert (deliveries(gate), gate.channels.list()[0].waiting) == (["notice.failed"] * 9, 0)


def test_a_channel_that_hangs_delays_no_other_and_two_workers_send_each_notice_once(open_gate, gate, task, hook, mail):
    released = threading.Event()
    hook.add(gate).arrived = released.wait
    mail.add(gate)
    with gate.worker(), open_gate().worker():
        for number in (1, 2, 3):
            task.ask(f"Question {number}")
            until(lambda number=number: len(mail.got) == number)
        assert hook.got == []
        released.set()
        until(lambda: len(deliveries(gate)) == 6)
    assert (len(hook.ids), len(mail.got)) == (3, 3)


def dies_before_sending(db, now):
    webhook.Channel.send = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
    Gate(db, clock=ManualClock(now)).tick()


def in_process(environment, work, *args):
    os.environ.update(environment)
    work(*args)


@durable
def test_a_worker_killed_between_commit_and_send_loses_no_notice(db, gate, task, hook, clock):
    hook.add(gate)
    asked = task.ask("Which?")
    worker = processes.Process(target=in_process, args=(dict(os.environ), dies_before_sending, db, asked.created_at))
    worker.start()
    worker.join()
    assert (worker.exitcode, hook.got) == (-signal.SIGKILL, [])
    clock.advance("61s")
    gate.tick()
    assert hook.told() == [("question", False, "alice")]


@sqlite_only
def test_a_burst_is_gathered_and_what_has_been_decided_meanwhile_is_dropped(gate, shop, task, mail, clock):
    mail.add(gate)
    actions = []
    for number in range(20):
        actions.append(task.call("email", EMAIL | {"body": str(number)}))
        gate.tick()
    assert len(mail.got) == 3
    approve(gate, actions[-1])
    clock.advance("1m")
    gate.tick()
    [gathered] = mail.texts()[3:]
    assert gathered.startswith("16 notices") and "and 6 more" in gathered
    assert len(deliveries(gate)) == 19


@sqlite_only
def test_hidden_characters_are_spelt_out_markup_stays_text_and_a_secret_is_masked(gate, task, service, caplog):
    @gate.tool(effects="external")
    def sign_up(name: str, password: Secret[str]) -> None: ...

    sign_up.preview(lambda name, password: Preview(f"Sign up {name} with {password}"))
    service.add(gate)
    markup = "<!channel> <at id=all></at> [a](https://evil.example) *b* <b>c</b>"
    task.call("sign_up", {"name": f"李\u202e\x1b\r\nBcc: x {markup}", "password": "hunter2-hunter2"})
    gate.tick()
    [text] = service.texts()
    assert "李⟨U+202E⟩⟨U+001B⟩␍↵Bcc" in text and "hidden characters" in text and markup in text
    assert "hunter2" not in text + caplog.text + str(getattr(service, "events", ""))
    assert not isinstance(service, Chat) or service.markup(service.last()) == []


@sqlite_only
def test_through_apprise_no_chat_service_is_given_a_ping_or_a_link(gate, task, hook):
    got = []
    hook.answer = lambda path, headers, body: (got.append(body.decode("unicode_escape")), (200, {}))[1]
    gate.channels.add("other", apprise=hook.url.replace("http", "json"))
    task.ask("@everyone <!here> [a](https://evil.example) for li@example.com")
    gate.tick()
    assert "＠everyone ＜!here> [a]（https：//evil.example) for li@example.com" in got[0]


@sqlite_only
@pytest.mark.parametrize("body", ["&" * 50_000, "长\n" * 12_000, "😀" * 12_000], ids=["escaped", "lines", "emoji"])
def test_50_kb_of_arguments_fit_and_cannot_be_approved_from_the_part_that_shows(gate, shop, task, service, body):
    service.add(gate)
    task.call("email", {"to": body[:5000], "body": body})
    gate.tick()
    [text] = service.texts()
    assert len(text) < 15_000
    if isinstance(service, Chat):
        assert "only part of the request" in text and service.buttons(service.last()).keys() == {"reject"}


@sqlite_only
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "exactly one"),
        ({"webhook": "ftp://hunter3"}, "must start with"),
        ({"apprise": "nosuch://hunter3"}, "cannot use"),
        ({"slack": {"bot_token": "hunter3"}}, "To hear clicks"),
        ({"slack": {"bot_tokn": "hunter3"}}, "Did you mean 'bot_token'"),
        ({"feishu": {"app_id": "a", "app_secret": "hunter3", "verification_token": "v"}}, "give both"),
        ({"webhook": "http://127.0.0.1", "topics": ["reqest"]}, "Did you mean 'request'"),
    ],
)
def test_a_faulty_channel_is_refused_without_its_secret(gate, options, words):
    with refused("invalid_channel", words) as caught:
        gate.channels.add("x", **options)
    assert "hunter3" not in str(caught.value) and not gate.channels.list()


def test_a_failed_mail_names_the_cause(gate):
    with socket.socket() as closed:  # Bound, but not listening.
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        gate.channels.add("mail", apprise=f"mailto://127.0.0.1:{port}?from=s@example.com&to=team@example.com")
        with refused("delivery_failed", "ConnectionRefusedError"):
            gate.channels.test("mail")
