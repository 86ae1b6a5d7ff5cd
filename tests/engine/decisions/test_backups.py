"""Escalation tells more people. It gives a named seat to others only where the policy says so."""

from contextlib import suppress

import pytest

from signoff import SignoffError
from signoff.engine.queries import read_access
from signoff.views.cards.card import card
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, Shop, approve

pytestmark = sqlite_only

PEOPLE = {"sam": ["supervisor"], "dee": ["dpo"], "dan": ["director"], "don": ["director"], "ben": ["approver"]}
PEOPLE |= {"max": ["supervisor", "director"]}


def tier(name, **terms):
    return {"tiers": {name: terms}}


def rule(tool, **terms):
    return {"rules": [{"name": "privacy", "tools": [tool], "approvers": ["dpo"], **terms}]}


@pytest.fixture
def escalated(gate, open_gate, clock):
    def escalated(policy, tool):
        for name, roles in PEOPLE.items():
            gate.people.add(name, roles)
        Shop(own := open_gate(policy=policy))
        action = own.task("t", actor="alice").call(tool, {"email": EMAIL, "refund": REFUND}[tool])
        clock.advance("16m")
        gate.tick()
        return gate.action(action.id)

    return escalated


@pytest.mark.parametrize(
    ("policy", "tool", "voters", "enough"),
    [
        ({}, "email", "sue", True),
        (tier("L2", escalate_to=[]), "email", "sue", False),
        (tier("L2", approvers=["dpo"]), "email", "sue sam max", False),
        (tier("L2", approvers=["approver", "dpo"]), "email", "bob sue", False),
        (tier("L2", approvers=["dpo"], escalate_to=["supervisor"]), "email", "sue", True),
        (rule("email"), "email", "sue", False),
        (rule("email") | tier("L2", escalate_to=["supervisor"]), "email", "sue", False),
        (rule("email", escalate_to=["director"]), "email", "sue", False),
        (rule("email", escalate_to=["director"]), "email", "dan", True),
        ({}, "refund", "sue sam max", False),
        ({}, "refund", "bob ben", False),
        (tier("L3", approvers=["dpo", "approver"]), "refund", "bob sue", False),
        (tier("L3", escalate_to=["supervisor"]), "refund", "sue sam", False),
        (tier("L3", escalate_to=["approver"]), "refund", "bob ben", False),
        (tier("L3", escalate_to=["director", "supervisor"]), "refund", "dan don", False),
        (tier("L3", escalate_to=["director", "supervisor"]), "refund", "sue dan", True),
        (tier("L3", escalate_to=["director"]), "refund", "max max", False),
        (rule("refund", escalate_to=["supervisor"]), "refund", "sue sam", False),
        (rule("refund"), "refund", "dee sue", True),
    ],
)
def test_who_is_enough_after_the_escalation(gate, escalated, policy, tool, voters, enough):
    action = escalated(policy, tool)
    for voter in voters.split():
        with suppress(SignoffError):
            approve(gate, action, voter)
    assert (action.escalated, gate.action(action.id).state) == (True, "approved" if enough else "awaiting_approval")


@pytest.mark.parametrize(("policy", "backups"), [({}, ("supervisor",)), (rule("email"), ())])
def test_the_card_and_the_inbox_offer_it_to_a_supervisor_only_as_a_backup(gate, escalated, policy, backups):
    action = escalated(policy, "email")
    assert action.backups == backups
    assert ("may fill one of the seats" in str(card(action))) == bool(gate.inbox("sue")) == bool(backups)


def test_a_role_may_read_the_request_from_when_it_is_told(gate, escalated, clock):
    def readers():
        found = set()
        for name in ("dan", "lee", "ivy", "ned"):
            with suppress(SignoffError):
                read_access.action(gate._core, read_access.Caller("default", name), action.id)
                found.add(name)
        return found

    for name, role in {"lee": "legal", "ivy": "board", "ned": "sales"}.items():
        gate.people.add(name, role)
    terms = {"tell": ["legal"], "escalate_after": "20m", "escalate_to": ["director"], "report_to": ["board"]}
    action = escalated(rule("email") | tier("L2", **terms), "email")
    for expected in ({"lee"}, {"lee", "dan"}, {"lee", "dan", "ivy"}):
        assert readers() == expected
        clock.advance("8m")
        gate.tick()
