"""Several channels on one chat app, and the forms of Feishu's time."""

import itertools
import time
from datetime import datetime, timedelta, timezone

import pytest

from signoff.store import notices
from tests.marks import sqlite_only
from tests.notify.services import Feishu, Slack
from tests.server.api.calling import until
from tests.server.served import Served
from tests.support import EMAIL

pytestmark = [sqlite_only, pytest.mark.filterwarnings("ignore::DeprecationWarning")]
both = pytest.mark.parametrize("service", ["Slack", "Feishu"], indirect=True)
_numbers = itertools.count()


def add(gate, service, name, person=None, *, tenant="default", outbound=False, **settings):
    """A channel whose room has its name."""
    given = {service.name: service.settings(outbound) | {"room": name} | settings}
    url = gate.channels.add(name, tenant=tenant, **given).callback_url
    if person:
        gate.people.add(person, "approver", tenant=tenant)
        gate.channels.link(name, person, service.address(person), tenant=tenant)
    return url


def ask(gate, service, room, tenant="default"):
    """A new request, and its card in that room."""
    action = gate.task(f"t{(number := next(_numbers))}", actor="alice", tenant=tenant).call(
        "email", EMAIL | {"body": str(number)}
    )

    def recorded_card():
        gate.tick()
        with gate._core.db.read() as session:
            channel = next(row for row in session.all(notices.CHANNELS, tenant=tenant) if row.name == room)
            ids = [copy.split()[-1] for copy in session.all(notices.COPIES, channel_id=channel.id, action=action.id)]
        return next((service.cards[id] for id in ids if service.sent_to[id] == room), None)

    until(recorded_card)
    return action, recorded_card()


def voted(gate, service, person, room, tenant="default"):
    """The channels in which this person's click on a new card in that room counts."""
    action, card = ask(gate, service, room, tenant)
    service.click(person, "approve", card)
    return [vote.channel for vote in gate.action(action.id).votes]


@both
def test_any_workers_connection_takes_the_clicks_of_every_channel_and_tenant(open_gate, gate, shop, service, clock):
    for name, person, tenant in (("one", "bob", "default"), ("two", "sue", "default"), ("far", "wen", "acme")):
        add(gate, service, name, person, tenant=tenant, outbound=True)
    with open_gate().worker():
        service.wait_for_connection()
        with open_gate().worker():
            assert voted(gate, service, "sue", "two") == ["chat:two"]
            service.wait_for_connection()
            assert voted(gate, service, "wen", "far", "acme") == ["chat:far"]
            assert voted(gate, service, "bob", "one") == ["chat:one"]
            assert voted(gate, service, "bob", "two") == voted(gate, service, "bob", "far", "acme") == []
            gate.channels.remove("one")
            clock.advance("2m")  # A room gets three cards a minute.
            assert voted(gate, service, "sue", "two") == ["chat:two"]
            assert service._connections.empty()


@both
def test_a_card_that_is_not_on_record_yet_counts_where_the_person_is_linked(gate, shop, service):
    with Served(gate) as served:
        service.post, service.callback_url = served.http().post, add(gate, service, "one", "bob")
        action, card = ask(gate, service, "one")
        add(gate, service, "two", "sue")
        service.deliver(service.press("sue", "approve", None, ticket=service.buttons(card)["approve"]))
    assert [vote.channel for vote in gate.action(action.id).votes] == ["chat:two"]


def test_the_clicked_message_shows_that_two_slack_tokens_are_of_one_app(open_gate, gate, shop):
    with Slack() as slack:
        add(gate, slack, "one", outbound=True, app_token="xapp-2", bot_token="xoxb-other-workspace")
        with open_gate().worker():
            slack.wait_for_connection()
            add(gate, slack, "far", "wen", tenant="acme", outbound=True)
            assert voted(gate, slack, "wen", "far", "acme") == ["chat:far"]


@both
def test_an_apps_one_callback_address_serves_all_its_channels_even_after_its_own_is_removed(gate, shop, service):
    with Served(gate) as served:
        service.post, service.callback_url = served.http().post, add(gate, service, "one", "bob")
        second = add(gate, service, "two", "sue")
        add(gate, service, "far", "wen", tenant="acme")
        assert voted(gate, service, "wen", "far", "acme") == ["chat:far"]
        gate.channels.remove("one")
        assert voted(gate, service, "sue", "two") == ["chat:two"]

        click = service.press("sue", "approve", ask(gate, service, "two")[1])
        assert service.call_back(click, key="guessed").status_code == 404
        assert "You approved" in service.deliver(click)
        service.callback_url = second
        assert "counted already" in service.deliver(click)


@both
def test_a_tenants_own_keys_or_own_service_make_no_click_count_in_another_tenant(open_gate, gate, shop, service):
    keys = {"slack": {"signing_secret": "theirs"}, "feishu": {"verification_token": "theirs"}}[service.name]
    with Served(gate) as served, type(service)() as theirs:
        service.post, service.callback_url = served.http().post, add(gate, service, "far", tenant="acme")
        add(gate, service, "one", "bob", **keys)
        action, card = ask(gate, service, "one")
        assert "not known here" in service.click("bob", "approve", card)

        add(gate, theirs, "own", tenant="acme", outbound=True)
        with open_gate().worker():
            theirs.wait_for_connection()
            assert "not known here" in theirs.deliver(service.press("bob", "approve", card))
    assert gate.action(action.id).votes == ()


@pytest.mark.parametrize(("age", "status"), [(5, 200), (400, 401), (-400, 401), (14 * 3600, 401)])
def test_feishus_time_is_checked_in_each_of_its_forms(gate, shop, age, status):
    with Served(gate) as served, Feishu() as feishu:
        feishu.post, feishu.callback_url = served.http().post, add(gate, feishu, "one", "bob")
        action, card = ask(gate, feishu, "one")
        at = time.time() - age
        china, utc = (datetime.fromtimestamp(at, timezone(timedelta(hours=hours))) for hours in (8, 0))
        forms = [
            *(str(int(at * unit)) for unit in (1, 10**3, 10**6, 10**9)),
            f"{china:%A, %d-%b-%y %H:%M:%S} CST",
            f"{utc:%A, %d-%b-%y %H:%M:%S} UTC",
            f"{utc:%a, %d %b %Y %H:%M:%S} GMT",
            f"{china:%Y-%m-%d %H:%M:%S.%f}123 +0800 CST m=+12.5",
            china.isoformat(),
        ]
        click = feishu.press("bob", "approve", card)
        assert feishu.call_back(click, at="timestamp").status_code == 401
        assert {form: feishu.call_back(click, at=form).status_code for form in forms} == dict.fromkeys(forms, status)
        click["header"]["create_time"] = str(int(at * 10**6))
        assert feishu.call_back(click, at="timestamp").status_code == status
    assert len(gate.action(action.id).votes) == (status == 200)
