import pytest

from signoff.model import events, states
from tests.support import refused


def reachable(table, start):
    found, edge = set(), {start}
    while edge := {new for old in edge for new in table[old]} - found:
        found |= edge
    return found


@pytest.mark.parametrize("name", ["ACTION", "CONTROL", "QUESTION"])
def test_every_move_that_a_table_does_not_list_is_refused(name):
    table = getattr(states, name)
    for old in table:
        for new in table:
            if new in table[old]:
                states.check(table, old, new)
            else:
                with refused("illegal_move"):
                    states.check(table, old, new)


def test_only_an_approval_or_a_safe_resend_leads_to_executing():
    assert {old for old, new in states.ACTION.items() if "executing" in new} == {"approved", "outcome_unknown"}


def test_nothing_that_was_sent_becomes_unsent():
    assert not reachable(states.ACTION, "executing") & states.UNSENT


@pytest.mark.parametrize("state", ["denied", "rejected", "expired", "cancelled", "revoked", "superseded", "stale"])
def test_a_no_is_final(state):
    assert not reachable(states.ACTION, state)


def test_every_open_state_can_end():
    assert all(reachable(states.ACTION, state) - states.OPEN for state in states.OPEN)


def test_every_state_has_a_layer_of_responsibility():
    layers = {events.layer(f"action.{state}") for state in states.ACTION}
    assert layers == {"intent", "decision", "execution", "outcome"}
