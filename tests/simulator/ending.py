"""What must be true of the database once the faults have stopped."""

import io
import json

from signoff import SignoffError
from signoff.audit.verify import verify
from signoff.engine.maintenance import export
from signoff.model import events, states
from tests.simulator import rules
from tests.support import chain, first_break, sql


def not_waiting_for_a_person(world):
    """The open actions that neither need recovery, nor wait for one that does: as its sequence, or behind it."""
    query = "SELECT id, state, after_id, sequence_id FROM signoff_actions WHERE ended_at IS NULL ORDER BY id"
    rows = sql(world.observer, query)
    explained = {id for id, state, _, _ in rows if state == "needs_recovery"}
    while more := {
        each
        for id, state, after, sequence in rows
        for each in (id if state == "approved" and after in explained else None, sequence if id in explained else None)
    } - {None, *explained}:
        explained |= more
    return [(id, state) for id, state, _, _ in rows if state in states.OPEN and id not in explained]


def check_waiting(world):
    """With workers running and nobody acting, every action has ended or waits for one in an operator's inbox."""
    inbox = {action.id for action in world.observer.inbox(rules.OPERATORS[0])}
    for action_id, state in not_waiting_for_a_person(world):
        world.violate("stuck", f"{action_id} is still {state}, and in nobody's inbox")
    for (action_id,) in sql(world.observer, "SELECT id FROM signoff_actions WHERE state = 'needs_recovery'"):
        world.count["end.waits_for_a_person"] += 1
        if action_id not in inbox:
            world.violate("stuck", f"{action_id} needs recovery, and is in nobody's inbox")
    for (question,) in sql(world.observer, "SELECT id FROM signoff_questions WHERE state = 'open' ORDER BY id"):
        world.violate("stuck", f"{question} is open long after its deadline")
    _check_control(world, "agent", "closed", "paused")


def _check_control(world, *allowed):
    for task_id, control in sql(world.observer, "SELECT id, control FROM signoff_tasks ORDER BY id"):
        if control not in allowed:
            world.violate("stuck", f"the control of {task_id} is still '{control}'")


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
    _check_control(world, "agent", "closed")


#: For each kind of event: the state table that it follows, the first state, and the stored states.
MACHINES = {
    "action": (states.ACTION, "planning", "SELECT id, state FROM signoff_actions ORDER BY id"),
    "question": (states.QUESTION, "open", "SELECT id, state FROM signoff_questions ORDER BY id"),
    "control": (states.CONTROL, "agent", "SELECT id, control FROM signoff_tasks ORDER BY id"),
}


def check_chains(world):
    """Every chain verifies, makes only legal moves, and leads to the states that the tables hold."""
    gate, rebuilt = world.observer, {}
    for tenant, task_id, head, length in sql(gate, "SELECT tenant, id, chain_head, chain_length FROM signoff_tasks"):
        found = chain(gate, task_id, tenant)
        last = found[-1].link if found else events.GENESIS
        if first_break(found) or (last, len(found)) != (head, length):
            world.violate("audit", f"the chain of task '{task_id}' does not verify")
        for event in found:
            _replay(world, event, rebuilt)
    for _, first, stored in MACHINES.values():
        for id, state in sql(gate, stored):
            if rebuilt.get(id, first) != state:
                world.violate("audit", f"{id} is {state}, but its events lead to {rebuilt.get(id, first)}")
    _check_export(world)


def _check_export(world):
    """An auditor who has only the export and the key finds the protocol kept, and the same states."""
    gate, rebuilt = world.observer, {}
    try:
        file = io.BytesIO(b"".join(export.lines(gate._core)))
        verify(file, [gate.public_key], lambda sealed: rebuilt.update(sealed.states))
    except SignoffError as error:
        world.violate("audit", f"the export does not verify: {error}")
    if rebuilt != dict(sql(gate, MACHINES["action"][2])):
        world.violate("audit", "the export leads to other states than the tables hold")


def _replay(world, event, rebuilt):
    subject, _, state = event.kind.partition(".")
    table, first, _ = MACHINES.get(subject, ({}, None, None))
    if state in table and event.kind != "action.planning":
        ids = {"action": event.action_id, "control": event.task_id}
        id = ids.get(subject) or json.loads(event.payload)["question"]
        is_read = subject == "action" and world.oracle.records[id].card.tool == "lookup"
        moves = table[old := rebuilt.get(id, first)] | (states.READ.get(old, set()) if is_read else set())
        if state not in moves:
            world.violate("audit", f"{id} went from {old} to {state}")
        rebuilt[id] = state
