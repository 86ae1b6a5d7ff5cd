"""The quick run, and checks that the simulator itself is worth believing."""

import itertools
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from signoff.engine.execution import hosted, reconcile, send
from signoff.engine.guards import duplicate_effects, frozen, limits, order, pre_send_checks
from signoff.engine.outcomes import deadlines
from signoff.engine.outcomes.attempts import Report
from signoff.engine.planning import active_policy, dropped_targets
from signoff.engine.planning.hosted_tool import HostedTool
from signoff.engine.transaction.change import Change
from signoff.engine.transaction.policy_binding import Binding
from signoff.model.calls import TaskRef
from signoff.model.hosting import Outcome
from signoff.model.records import Effect
from tests.simulator.process import Process
from tests.simulator.world import FAULTS, Violation, World
from tests.support import sql

#: An event, or an event and its code; a state and how the action came about; or what the cast did.
USUAL_PATHS = """
    action.denied:approval_void action.denied:policy_changed action.denied:unsettled_twin action.denied:preview_failed
    action.denied:actor_disabled action.expired:decide_deadline action.expired:execute_deadline action.rejected
    action.revoked action.superseded:edited action.cancelled action.stale:facts_changed action.stale:twin_applied
    action.outcome_unknown:executor_lost action.outcome_unknown:timeout
    action.outcome_unknown:interrupted action.outcome_unknown:tool_error action.needs_recovery:no_reconciler
    action.needs_recovery:not_settled action.succeeded:reconciled action.succeeded:late_receipt
    action.succeeded:resolved action.failed:no_effect action.failed:reconciled action.failed:resolved action.partial
    action.abandoned attempt.no_effect check.not_seen check.error check.unavailable item.failed
    resolution.accepted resolution.compensated resolution.completed provider.deduplicates
    succeeded:edit succeeded:retry succeeded:remainder succeeded:compensation
    agent.same_key agent.new_key agent.no_key refused:not_eligible refused:expired end.waits_for_a_person
    action.needs_input question.answered question.expired succeeded:lease control.draining
    control.human control.renewed control.paused:lease_lapsed control.paused:parent control.agent control.closed
    action.denied:human_in_control action.denied:task_paused action.denied:task_closed refused:lease_lost
    action.cancelled:human_in_control action.cancelled:task_cancelled policy.apart
    voted.after_the_actor refused:actor_first action.rejected:declined
"""
HOSTED_PATHS = """
    action.errored:tool_error repeats_after_error host.finds:applied host.finds:no_effect host.finds:unknown
"""
RARE_PATHS = """
    action.stale:provider_stale succeeded:answer action.denied:frozen waited_out_a_freeze succeeded:narrow
"""
ORDERED_PATHS = """
    sequence.succeeded sequence.failed sequence.outcome_unknown sequence.partial:human_in_control
    sequence.partial:revoked sequence.denied:limit_reached sequence.expired
    sequence.succeeded:narrow sequence.succeeded:remainder sequence.succeeded:compensation
    step.cancelled:earlier_step step.cancelled:dropped step.succeeded:recheck step.outcome_unknown:executor_lost
    sent.on_an_earlier_steps_version sent.after_another refused:part_of_sequence
"""
_NO_TAKEOVER = {"person.takes_over": 0, "person.cancels": 0}
_GOOD_NETWORK = dict.fromkeys(("reply.is_dropped", "connection.breaks", "request.is_lost"), 0.01)
_STEADY = {"decide_within": 300, "execute_within": 900, "tick_every": 10, "change_every": 400, "things": 60}
#: The paths to take, how the worlds differ from the usual so that those come sooner, and how their faults do.
FOCUS = {
    "usual": ({*USUAL_PATHS.split(), *FAULTS}, {"ordered": 0}, {}),
    "hosted": (
        set(HOSTED_PATHS.split()),
        {"ordered": 0, "menu": ["script"], "actions": 50},
        _NO_TAKEOVER | {"request.is_lost": 0.3, "reply.is_dropped": 0.3},
    ),
    "rare": (
        set(RARE_PATHS.split()),
        _STEADY
        | {"ordered": 0, "menu": ["relabel", "publish", "invite"], "actions": 60}
        | {"freeze_every": 100, "vague": 0.3, "narrowing": 0.3},
        _NO_TAKEOVER | _GOOD_NETWORK,
    ),
    "ordered": (
        set(ORDERED_PATHS.split()),
        _STEADY | {"ordered": 0.9, "menu": ["lookup", "tag", "relabel", "publish", "mail"], "undoing": 0.6},
        _GOOD_NETWORK | {"target.changes": 0.1, "person.takes_over": 0.03},
    ),
}


@pytest.fixture
def new_world(tmp_path):
    files = (tmp_path / f"world{number}.db" for number in itertools.count())
    return lambda seed, **options: World(seed, next(files), **options)


@pytest.mark.parametrize("focus", FOCUS)
def test_the_promises_hold_in_a_run_that_takes_every_path(new_world, focus):
    """A change to the engine reshuffles every world, so this runs as many as it takes, within a bound."""
    (missing, settings, faults), seen = FOCUS[focus], Counter()
    for seed in range(1, 100, 2):
        vars(world := new_world(seed)).update(settings, faults=world.faults | faults)
        seen += world.run().count
        if not (missing := missing - seen.keys()):
            break
    assert not missing


def test_a_seed_gives_the_same_trace_on_postgresql(new_world, postgres_server):
    trace = World(101, postgres_server.new_database(), actions=50).run().trace()
    assert len(trace) > 500
    assert trace == new_world(101, actions=50).run().trace()


def test_the_command_replays_a_seed_in_another_interpreter(new_world):
    command = [sys.executable, "-m", "tests.simulator", "--replay", "102", "--world-size", "20"]
    root, env = Path(__file__).parents[2], os.environ | {"PYTHONHASHSEED": "7"}
    replayed = subprocess.run(command, cwd=root, env=env, check=True, capture_output=True, text=True)
    assert replayed.stdout.splitlines() == new_world(102, actions=20).run().trace()
    assert replayed.stdout.splitlines() != new_world(103, actions=10).run().trace()


def test_a_process_killed_in_a_call_writes_nothing_more(new_world):
    world = new_world(1)
    world.faults = {}
    args = {"name": "t1", "amount": 20}
    world.started(task := TaskRef("default", "task", "alice"))
    world.oracle.asked("task", "tag", args)
    process = Process(world, "p1", world.provider.tools)
    process.spawn(process.gate._backend.call(process, task, "tag", args))
    while not world.count["effects"]:
        world.scheduler.step()

    def stored():
        return [sql(world.observer, f"SELECT * FROM signoff_{table}") for table in ("actions", "attempts", "events")]

    with world.observer:
        before = stored()
        process.kill()
        while not world.scheduler.idle:
            world.scheduler.step()
        assert stored() == before
        assert [action.state for action in world.observer.actions()] == ["executing"]


def nothing(*_, **__):
    """Stands in for a check that has been taken out."""


def resend_whenever_approved(core, change, loaded, tool):
    try:
        pre_send_checks.still_approved(core, change, loaded)
    except pre_send_checks.Blocked as blocked:
        return blocked.why


def keep_sending_quiet(change, kind, /, *args, record=Change.event, **payload):
    if kind != "action.executing":
        record(change, kind, *args, **payload)


def take_silence_for_failure(draft, outcome, weigh=send.weigh):
    return Report("no_effect", outcome.cause) if outcome.status == "unknown" else weigh(draft, outcome)


def take_any_answer_for_proof(*_):
    return Outcome("applied")


def forget_the_error(*args, check=duplicate_effects.check, **options):
    return replace(check(*args, **options), error=None)


def only_the_active_policy(binding, session, version, _row):
    return binding.stored(session, version)


#: The invariant that must break, the tool to call, and what to replace with what.
SABOTAGE = {
    "votes are not counted again": ("approval", "refund", pre_send_checks, "still_approved", nothing),
    "a forgotten key is sent again": ("duplicate", "payout", reconcile, "_why_not_resend", resend_whenever_approved),
    "twins take no lock": ("duplicate", "tag", Change, "lock_effect", lambda _, row: Effect(row.effect_key)),
    "silence counts as failure": ("outcome", "tag", send, "weigh", take_silence_for_failure),
    "a tool's error counts as failure": ("outcome", "script", hosted, "_error_means", lambda *_: "no_effect"),
    "a host's look-up always proves": ("outcome", "script", HostedTool, "finding", take_any_answer_for_proof),
    "an errored call is repeated unasked": ("repeat", "script", duplicate_effects, "check", forget_the_error),
    "a takeover does not stop the agent": ("takeover", "tag", pre_send_checks, "in_control", nothing),
    "a program's own policy does not bind": ("approval", "tag", Binding, "of", only_the_active_policy),
    "a replaced policy comes back": ("policy", "tag", active_policy, "follows_code", lambda *_: True),
    "a freeze stops nothing": ("freeze", "tag", frozen, "covering", nothing),
    "a call runs after one that failed": ("order", "tag", order, "has_worked", lambda _: True),
    "a dropped target stays in": ("dropped", "invite", dropped_targets, "is_kept", lambda *_: bool),
    "a limit counts nothing": ("limit", "note", limits, "_over", nothing),
    "a lost executor is never noticed": ("stuck", "tag", deadlines, "_lose_executor", nothing),
    "a state changes with no event": ("audit", "tag", Change, "event", keep_sending_quiet),
}


@pytest.mark.parametrize("sabotage", SABOTAGE)
def test_the_oracle_objects_when(sabotage, new_world, monkeypatch):
    invariant, tool, *patch = SABOTAGE[sabotage]
    monkeypatch.setattr(*patch)
    with pytest.raises(Violation) as caught:
        for seed in range(1, 40):
            world = new_world(seed, actions=20)
            world.menu, world.execute_within, world.tick_every = [tool], 900, 20
            world.faults = {"process.dies": 0.02, "reply.is_dropped": 0.5, "doubt.outlasts_key": 0.5, "tool.errs": 0.5}
            world.ordered = 0.9 * (invariant == "order")
            world.faults["provider.declines"] = 0.5 * (invariant == "order")
            world.faults["request.is_lost"] = 0.3 * ("look-up" in sabotage)
            world.faults["person.takes_over"] = 0.2 if invariant == "takeover" else 0
            world.run()
    assert caught.value.invariant == invariant, caught.value
