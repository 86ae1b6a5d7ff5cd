import re

from tests.marks import sqlite_only
from tests.notify.services import Hook, Mail

pytestmark = sqlite_only
URL = "/admin/channels"


def test_only_an_admin_sets_addresses_and_an_operator_sees_what_fails(person, gate):
    gate.people.add("ada", "admin")
    ada, olga = person("ada"), person("olga")
    assert olga.insist(URL, "add-webhook", name="x", url="http://127.0.0.1").status == 403
    assert "must start with" in ada.send(URL, "add-webhook", name="hook", url="nonsense").text
    with Hook() as hook:
        hook.secret = re.search(r"whsec_[\w+/=]+", ada.send(URL, "add-webhook", name="hook", url=hook.url).html)[0]
        assert "The test was sent" in ada.send(URL, "test").text
        hook.is_down = True
        assert "It answered 500" in ada.send(URL, "test").text
    assert "not getting through: hook" in olga.open("/").text and "not getting" not in person("bob").open("/").text
    assert "Failing" in olga.open(URL).text and not olga.open(URL).steps and hook.secret not in ada.open(URL).html
    ada.send(URL, "remove")
    ada.send(URL, "add-slack", name="chat", bot_token="xoxb-1", app_token="xapp-1", api="http://127.0.0.1:1/")
    assert "bob: UBOB" in ada.send(URL, "link", person="bob", address="UBOB").text
    assert "linked to bob" in ada.send(URL, "link", person="sue", address="UBOB").text


def test_a_person_says_that_they_are_away_and_an_admin_who_is_on_call(person, gate):
    gate.people.add("ada", "admin")
    bob = person("bob")
    assert "sue gets your requests" in bob.send("/duty", "away", lasting="86400s", delegate="sue").text
    assert "Going away?" in bob.send("/duty", "back").text
    assert bob.insist("/duty", "on_call", role="approver", people="bob").status == 403
    person("ada").send("/duty", "on_call", role="approver", people="bob")
    assert [each.id for each in gate.people.list() if each.on_call] == ["bob"]


def test_the_on_call_form_keeps_changes_and_clears_its_end(person, gate):
    def end():
        return next(each for each in gate.people.list() if each.id == "bob").on_call_until.get("approver")

    gate.people.on_call("approver", "bob", until="7d")
    ada, given = person("ada"), end()
    page = ada.open("/duty")
    shown = re.search(r'type="datetime-local" value="([^"]+)"', page.html)[1]
    assert "On call until" in ada.send(page, "on_call", role="approver", people="bob", until=shown).text
    assert end() == given
    for wrong in ("soon", "2001-01-01T10:00"):
        page = ada.send("/duty", "on_call", role="approver", people="bob", until=wrong)
        assert (page.status, end()) == (400, given) and wrong in page.html
    later = f"{given.year + 1}-03-01T"
    ada.insist("/duty", "on_call", role="approver", people="bob", until=f"{later}18:00", zone="Asia/Shanghai")
    assert end().isoformat() == f"{later}10:00:00+00:00"
    ada.send("/duty", "on_call", role="approver", people="bob", until="")
    assert end() is None


def test_a_per_person_channel_says_where_it_sends_and_whom_it_does_not_reach(person, gate):
    ada = person("ada")
    assert all(each in ada.open(URL).text for each in ("mailtos://", "xoxb-", "cli_", "https://app.example.com"))
    with Mail() as mail:
        mail.add(gate, "{address}")
        page = ada.open(URL)
        assert "each linked person, through E-Mail 127.0.0.1" in page.text and "test" not in page.steps
        mail.link(gate, "bob", "sue")
        mail.refused.add(mail.address("bob"))
        assert "The channel's own" not in ada.send(URL, "test", person="bob").text
        page = ada.send(URL, "test", person="sue")
    assert "The test was sent" in page.text and "bob is not reached" in page.text
    assert "not getting through: mail" in ada.open("/").text
