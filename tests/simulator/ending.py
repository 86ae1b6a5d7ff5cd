"""What must be true of the database once the faults have stopped."""

from collections import defaultdict

from signoff.model import events, states
from tests.simulator import rules
from tests.support import chain, sql


def check_waiting(world):
    """With workers running and nobody acting, every action has ended or is in an operator's inbox."""
    inbox = {action.id for action in world.observer.inbox(rules.OPERATORS[0])}
    for action_id, state in sql(world.observer, "SELECT id, state FROM signoff_actions ORDER BY id"):
        if state == "needs_recovery" and action_id in inbox:
            world.count["end.waits_for_a_person"] += 1
        elif state in states.OPEN:
            world.violate("stuck", f"{action_id} is still {state}, and in nobody's inbox")


def check_finished(world):
    """People have dealt with all that waited for them, so nothing is open and no effect is locked."""
    gate = world.observer
    for action_id, state in sql(gate, "SELECT id, state FROM signoff_actions ORDER BY id"):
        if state in states.OPEN | states.IN_DOUBT:
            world.violate("stuck", f"{action_id} is {state} after everyone has had their say")
        world.oracle.check_outcome(action_id, state)
        card = world.oracle.records[action_id].card
        if card.items:
            for item in gate.action(action_id).items:
                world.oracle.check_item(item.idempotency_key, item.state)
    for case in gate.recovery():
        world.violate("stuck", f"{case.action.id} cannot be taken out of the recovery queue")
    for (holder,) in sql(gate, "SELECT holder FROM signoff_effects WHERE holder IS NOT NULL ORDER BY holder"):
        world.violate("stuck", f"{holder} has ended and still locks its effect")


def check_chains(world):
    """Every chain verifies, makes only legal moves, and leads to the states that the tables hold."""
    gate, rebuilt = world.observer, defaultdict(lambda: "planning")
    for tenant, task_id, head, length in sql(gate, "SELECT tenant, id, chain_head, chain_length FROM signoff_tasks"):
        found = chain(gate, task_id, tenant)
        last = found[-1].link if found else events.GENESIS
        if events.first_break(found) or (last, len(found)) != (head, length):
            world.violate("audit", f"the chain of task '{task_id}' does not verify")
        for event in found:
            subject, _, state = event.kind.partition(".")
            if subject == "action" and state in states.ACTION and state != rebuilt[event.action_id]:
                if state not in states.ACTION[rebuilt[event.action_id]]:
                    world.violate("audit", f"{event.action_id} went from {rebuilt[event.action_id]} to {state}")
                rebuilt[event.action_id] = state
    for action_id, state in sql(gate, "SELECT id, state FROM signoff_actions ORDER BY id"):
        if rebuilt[action_id] != state:
            world.violate("audit", f"{action_id} is {state}, but its events lead to {rebuilt[action_id]}")
