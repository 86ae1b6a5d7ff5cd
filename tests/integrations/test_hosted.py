"""The dialogue that every integration has with the gate, embedded and served."""

from dataclasses import replace

import pytest

from signoff import Client, Preview, SignoffError, Stale, Target
from signoff.integrations import host
from signoff.model.calls import Call
from signoff.model.facts import facts_of
from signoff.model.hosting import Declaration, Hosting, Outcome
from signoff.runtime.io import BLOCKING, run
from signoff.runtime.recent import Recent
from signoff.store.session import Session
from signoff.tools.runner import Ran
from signoff.views.cards.card import card
from tests.marks import sqlite_only
from tests.support import EMAIL, activate, approve, chain, refused


def schema(*names, **more):
    return {"type": "object", "properties": {name: {} for name in names} | more}


class Host:
    def __init__(self, gate, **declared):
        self.task, self.ran = gate.task("ticket-1", actor="alice"), []
        self.tool = Declaration(**{"schema": schema("to", "body")} | declared)
        self.outcome, self.version = Outcome("applied", "sent"), 1

    async def read(self, asked):
        if self.version is None:
            raise Stale("the list is gone")
        if isinstance(self.version, Exception):
            raise self.version
        preview = Preview(f"Mail {asked.args['to']}", targets=[Target("list", "all", version=self.version)])
        return replace(asked, value=facts_of(preview))

    async def invoke(self, args, _order):
        self.ran.append(args)
        return Ran(None, self.outcome)

    def step(self, args=EMAIL, name="mail", key=None):
        return host.Step(self.task, name, args, self.tool, key, read=self.read)

    def call(self, *args, **options):
        return run(host.perform(BLOCKING, self.step(*args, **options), self.invoke))[0]

    def start(self, run_id, silent_for=None):
        return run(host.turn(BLOCKING, self.step(), run_id, silent_for)).action

    def report(self, run_id, *outcome, **more):
        return run(self.task._backend.report(BLOCKING, self.task._ref, run_id, Outcome(*outcome, **more)))


def test_only_its_host_runs_it_once_and_a_waiter_is_told_when(gate, either):
    agent = Host(either)
    action = agent.call(key="k")
    assert (action.state, action.reasons) == ("awaiting_approval", ("Nobody has described what this tool does: L2.",))
    approve(gate, action)
    gate.tick()
    assert action.wait().state == "approved"
    assert [agent.call(key="k").result for _ in range(2)] == ["sent"] * 2
    assert agent.ran == [EMAIL]
    assert [event.kind for event in chain(gate)][-3:] == ["action.approved", "action.executing", "action.succeeded"]


@sqlite_only
@pytest.mark.parametrize(
    ("name", "tier"),
    [("amount", "L3"), ("newRole", "L3"), ("api_key", "L3"), ("max_tokens", "L2"), ("page_token", "L2")],
)
def test_an_undescribed_tool_is_tiered_by_its_arguments_names_even_if_they_are_left_out(gate, name, tier):
    assert Host(gate, schema=schema(options=schema(name))).call({}).tier == tier


def test_a_try_whose_answer_was_lost_gets_its_run_again_and_no_other_try_does(gate, either):
    agent = Host(either, effects=["reversible"])
    call, hosting = Call(agent.task._ref, "mail", EMAIL, "k"), Hosting(agent.tool, "run-1", "first")
    tries = [hosting, hosting, replace(hosting, nonce="second"), replace(hosting, run="run-2")]
    assert [run(agent.task._backend.hosted_call(BLOCKING, call, each)).run for each in tries] == [
        EMAIL,
        EMAIL,
        None,
        None,
    ]
    with refused("not_found"):
        agent.report("run-2", "no_effect")


def test_a_silent_host_leaves_it_unknown_and_its_late_report_settles_that(gate, either, clock):
    agent = Host(either, effects=["reversible"])
    action = run(host.turn(BLOCKING, agent.step(), "run-1")).action
    for _ in range(2):
        clock.advance(20)
        agent.report("run-1", "running")
        gate.tick()
    assert gate.action(action.id).state == "executing"
    clock.advance(31)
    gate.tick()
    assert (gate.action(action.id).state, agent.call(key="new").code) == ("needs_recovery", "unsettled_twin")
    assert (agent.report("run-1", "applied", "late").result, agent.ran) == ("late", [])


@sqlite_only
def test_the_hosts_preview_is_read_again_and_an_outage_keeps_the_approval(gate, either):
    agent = Host(either, previews=True)
    assert approve(gate, agent.call()).summary == "Mail li@example.com"
    agent.version = OSError("down")
    assert agent.call().code == "recheck_unavailable"
    agent.version = 2
    assert "version was 1 and is now 2" in agent.call().message
    approve(gate, agent.call())
    agent.version = None
    assert (agent.call().state, agent.ran) == ("stale", [])


@sqlite_only
@pytest.mark.parametrize("previews", [False, True])
def test_an_edit_is_planned_at_once_unless_only_the_host_can_preview_it(gate, either, previews):
    agent, changed = Host(either, previews=previews), {**EMAIL, "to": "wang@example.com"}
    revision = gate.edit(agent.call().id, by="bob", args=changed)
    assert revision.wait(0).state == ("planning" if previews else "awaiting_approval")
    approve(gate, agent.call())
    assert "bob changed your arguments" in agent.call().message
    assert agent.ran == [changed]


@sqlite_only
def test_a_changed_schema_voids_what_was_approved(gate):
    agent = Host(gate)
    old = approve(gate, agent.call())
    agent.tool = replace(agent.tool, schema=schema("to", "body", "bcc"))
    assert (agent.call().state, gate.action(old.id).code, agent.ran) == ("awaiting_approval", "tool_changed", [])


@sqlite_only
@pytest.mark.parametrize(
    ("effects", "errors", "state"),
    [
        ("external", None, "errored"),
        ("money", None, "outcome_unknown"),
        ("external", "unknown", "outcome_unknown"),
        ("money", "failed", "failed"),
    ],
)
def test_a_tools_own_error_is_weighed_by_tier_and_policy(open_gate, gate, effects, errors, state):
    activate(open_gate(), {"tools": {"mail": {"effects": effects, "errors": errors}}})
    agent = Host(gate, effects=["read"])
    agent.outcome = Outcome("error", detail="It broke")
    approve(gate, agent.call())
    assert agent.call().state == state


@pytest.mark.parametrize("silent_for", [None, 900])
def test_a_running_report_never_shortens_the_time_that_a_run_was_given(gate, either, clock, silent_for):
    """The long limit is named at the start, or by the first report."""
    agent = Host(either, effects=["reversible"])
    action = agent.start("run-1", silent_for)
    agent.report("run-1", "running", silent_for=None if silent_for else 900)
    for _ in range(2):
        agent.report("run-1", "running")
        clock.advance(899)
        gate.tick()
        assert gate.action(action.id).state == "executing"
    clock.advance(1)
    gate.tick()
    assert gate.action(action.id).state == "needs_recovery"


@sqlite_only
def test_a_call_is_shown_and_sent_as_given_and_its_twin_is_still_known_by_the_defaults(gate, either):
    agent = Host(either, schema=schema("title", body={"default": None}, size={"type": "number"}))
    given = {"title": "Final", "size": 1.0}
    assert approve(gate, agent.call(given)).args == given
    agent.outcome = Outcome("unknown")
    agent.call(given)
    assert repr(agent.ran) == repr([given])
    assert agent.call(given | {"body": None}).code == "unsettled_twin"


SHELL = {"schema": schema("command", "why", "timeout"), "labels": ["why"], "settings": ["timeout"], "folder": "/srv/a"}
MAKE = {"command": "make", "why": "Build it"}


@sqlite_only
def test_a_call_with_another_label_picks_up_the_approval_and_one_with_another_setting_does_not(gate, either):
    agent = Host(either, **SHELL)
    first = approve(gate, agent.call(MAKE))
    assert agent.call(MAKE | {"timeout": 5}).state == "awaiting_approval"
    again = agent.call(MAKE | {"why": "Compile"})
    assert (again.id, again.state, agent.ran) == (first.id, "succeeded", [MAKE])


@sqlite_only
@pytest.mark.parametrize("change", [{"why": "Compile"}, {"timeout": 5}])
@pytest.mark.parametrize("ending", ["rejected", "unknown", "error"])
def test_no_label_or_setting_escapes_a_rejection_a_doubt_or_an_error(gate, change, ending):
    agent = Host(gate, **SHELL, effects=["external" if ending == "rejected" else "reversible"])
    agent.outcome = Outcome("applied" if ending == "rejected" else ending)
    first = agent.call(MAKE)
    if ending == "rejected":
        gate.reject(first.id, by="bob", reason="No.")
    again = agent.call(MAKE | change)
    expected = {"rejected": "rejected_twin", "unknown": "unsettled_twin", "error": "awaiting_approval"}
    assert (again.code or again.state, len(agent.ran)) == (expected[ending], ending != "rejected")


@sqlite_only
def test_the_card_names_the_folder_and_an_approval_holds_only_there(gate, either):
    here, there = (Host(either, **SHELL | {"folder": folder, "place": folder}) for folder in ("/srv/a", "/srv/b"))
    first = approve(gate, here.call(MAKE))
    assert "/srv/a" in str(card(first))
    assert (there.call(MAKE).state, there.ran) == ("awaiting_approval", [])
    assert (here.call(MAKE).state, here.ran) == ("succeeded", [MAKE])


@sqlite_only
def test_a_policy_gives_a_tool_its_summary_amount_targets_and_secrets(open_gate, gate):
    described = {"summary": "Pay {who.name}", "amount": "cents", "decimals": 2, "currency": "{unit}"}
    activate(
        open_gate(), {"tools": {"p*": {"effects": "read"}, "pay*": described | {"targets": "ids", "secrets": "pin"}}}
    )
    agent = Host(gate, schema=schema("who", "cents", "unit", "ids", "pin"))
    args = {"who": {"name": "Li"}, "cents": 12850, "unit": "eur", "ids": [7, 8, 7], "pin": "hunter2-hunter2"}
    action = approve(gate, agent.call(args, "payout"))
    assert (action.tier, action.summary, str(action.preview.amount)) == ("L3", "Pay Li", "128.50 EUR")
    assert [target.name for target in action.preview.targets] == ["ids 7", "ids 8"]
    agent.outcome = Outcome("applied", "Paid with hunter2-hunter2")
    assert "hunter2" not in agent.call(args, "payout").message + action._plan.text + str(chain(gate))
    assert agent.ran == [args]
    assert agent.call(args | {"cents": "lots"}, "payout").code == "preview_failed"
    agent.tool = Declaration(schema("who", "cent", "unit", "ids", "pin"))
    with refused("invalid_policy", "no argument 'cents'. Did you mean 'cent'"):
        agent.call({}, "payout")


@sqlite_only
@pytest.mark.parametrize(
    ("tools", "words"),
    [
        ({"*": {"effects": "read"}}, "too wide"),
        ({"a": {"effects": "raed"}}, "Did you mean 'read'"),
        ({"a": {"amount": "sum"}}, "go together"),
        ({"a": {"sumary": "x"}}, "Did you mean 'summary'"),
        ({"a": {"precondition": {"tool": "b"}}}, "describe 'b' as effects: read"),
        (["a"], "must be a mapping"),
    ],
)
def test_a_faulty_description_is_refused(open_gate, tools, words):
    with refused("invalid_policy", words):
        activate(open_gate(), {"tools": tools})


@sqlite_only
def test_a_foreign_pattern_is_left_to_the_tool(gate):
    agent = Host(gate, schema=schema(pattern={"type": "string", "pattern": r"^\p{L}(a+)+$"}))
    assert (agent.call({"pattern": "a" * 99 + "!"}).tier, agent.call({"pattern": 1}).state) == ("L2", "denied")


@sqlite_only
def test_a_host_cannot_declare_its_way_round_a_servers_tool_or_report_for_another(gate, shop, client):
    agent = Host(client, effects=["read"])
    action = approve(gate, agent.call(EMAIL, "email"))
    assert (action.tier, agent.call(EMAIL, "email").result, agent.ran, len(shop.effects)) == ("L2", "sent", [], 1)
    run(host.turn(BLOCKING, agent.step(), "run-1"))
    with (
        Client(client.url, gate.tokens.create(agent="other").secret) as other,
        pytest.raises(SignoffError, match="Only"),
    ):
        Host(other).report("run-1", "no_effect")


@sqlite_only
def test_a_read_that_reports_late_raises_no_alarm(gate, clock):
    agent = Host(gate, effects=["read"])
    run(host.turn(BLOCKING, agent.step(), "run-1"))
    clock.advance(31)
    gate.tick()
    assert (agent.report("run-1", "applied", "late").state, gate.recovery()) == ("succeeded", [])


@pytest.mark.parametrize("remembered", [True, False], ids=["one process", "two processes"])
def test_a_read_is_stored_in_one_commit_after_it_has_run(gate, either, monkeypatch, remembered):
    agent, commits, commit = Host(either, effects=["read"]), [], Session._commit
    monkeypatch.setattr(Session, "_commit", lambda session: commits.append(len(agent.ran)) or commit(session))
    if not remembered:
        monkeypatch.setattr("signoff.engine.execution.hosted._reading", Recent(0))
    read = agent.call(key="k")
    assert (read.state, read.result, commits) == ("succeeded", "sent", [1])
    assert [event.kind for event in chain(gate)] == ["action.proposed", "action.succeeded"]
    assert (agent.call(key="k").id, agent.ran) == (read.id, [EMAIL])
    agent.outcome = Outcome("error", detail="No such page")
    assert (agent.call().state, agent.call().state, len(agent.ran)) == ("failed", "failed", 3)


def test_a_read_that_a_limit_counts_or_the_policy_stops_is_held_before_it_runs(gate, either):
    limit = {"name": "few", "tools": "mail", "per": "task", "window": "1h", "calls": 1}
    activate(gate, {"limits": [limit], "never": [{"name": "no", "tools": "spy"}]})
    agent = Host(either, effects=["read"])
    assert [agent.call().code, agent.call().code, agent.call(name="spy").code] == [None, "limit_reached", "never"]
    assert agent.ran == [EMAIL]


@pytest.mark.parametrize(
    ("entry", "state"), [({"never": [{}]}, "denied"), ({"rules": [{"tier": "L2"}]}, "awaiting_approval")]
)
def test_the_result_of_a_read_that_was_forbidden_while_it_ran_is_withheld(gate, either, entry, state):
    async def invoke(args, order):
        activate(gate, {key: [{"name": "stop", "tools": "mail", **more}] for key, (more,) in entry.items()})
        return Ran("private", Outcome("applied", "private"))

    action, ran = run(host.perform(BLOCKING, Host(either, effects=["read"]).step(), invoke))
    assert (action.state, action.result, ran) == (state, None, None)
