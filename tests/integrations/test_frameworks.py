"""The real frameworks, with scripted models. Each resume starts from what was stored in a folder."""

import importlib
import runpy
from pathlib import Path

import pytest

from benchmarks.frameworks import ENVIRONMENTS, MODULES
from signoff import NoEffect, Preview, SignoffError, Target
from signoff.readers import Shell
from tests.integrations.races import assert_as_in_the_manual
from tests.marks import sqlite_only
from tests.server.api.calling import meanwhile
from tests.support import EMAIL, activate, approve

pytestmark = sqlite_only

ROOT = Path(__file__).parents[2]
KINDS = ["langchain.Agent", "langchain.AsyncAgent", "langchain.HandBuilt", "langchain.AsyncHandBuilt"]
KINDS += ["openai_agents.Agent", "pydantic_ai.Agent", "google_adk.Agent"]
three = pytest.mark.parametrize("agent", [kind for kind in KINDS if kind.endswith(".Agent")], indirect=True)


class Tools:
    def __init__(self):
        self.sent, self.fault = [], None

    def all(self):
        def send(to: str, copies: int = 1) -> str:
            """Send a message."""
            self.sent.append((to, copies))
            if self.fault:
                raise self.fault
            return f"sent to {to}"

        def look(to: str) -> str:
            """Look someone up."""
            self.sent.append("looked")
            return "a customer"

        return [send, look]


@pytest.fixture
def tools():
    return Tools()


@pytest.fixture(params=KINDS)
def agent(request, gate, tools, tmp_path):
    module, _, name = request.param.partition(".")
    kind = getattr(importlib.import_module(f"benchmarks.frameworks.in_{module}"), name)

    def build(*script, gate=gate, own=True, **options):
        options = {"actor": "alice", "effects": {"look": "read"}, **options}
        return kind(tmp_path, tools.all() if own else None, list(script), gate, **options)

    return build


def send(to, id="call_1", **more):
    return "send", {"to": to, **more}, id


def waiting(gate):
    return sorted(gate.actions(state="awaiting_approval"), key=lambda action: action.args["to"])


def test_parallel_calls_are_decided_separately_and_a_resume_approves_nothing(agent, gate, tools):
    agent = agent([send("a", "1"), send("b", "2"), send("c", "3"), ("look", {"to": "a"}, "4")])
    run = agent.start()
    a, b, c = waiting(gate)
    assert (a.task_id, a.summary, a.args) == ("ticket-1", "Send a message.", {"to": "a"})
    assert not agent.signoff.wait(run.paused, timeout=0)
    assert agent.resume().paused and tools.sent == ["looked"]
    approve(gate, b)
    assert agent.resume().paused and tools.sent == ["looked"]
    gate.reject(a.id, by="bob", reason="Wrong person")
    assert agent.signoff.wait(run.paused, timeout=0)
    b, c = waiting(gate)
    approve(gate, b)
    assert agent.resume().paused and tools.sent == ["looked", ("b", 1)]
    approve(gate, gate.edit(c.id, by="bob", args={"to": "d", "copies": 2}))
    run = agent.resume()
    assert (run.paused, tools.sent) == (None, ["looked", ("b", 1), ("d", 2)])
    edited, rejected, *plain = sorted(run.told)
    assert "sent to d" in edited and "bob changed your arguments" in edited and "Wrong person" in rejected
    assert plain == ["a customer", "sent to b"]


@three
@pytest.mark.parametrize(
    ("fault", "words"),
    [(TimeoutError(), "Outcome unknown"), (NoEffect("Bounced"), "no effect"), (KeyError(), "no effect")],
)
def test_an_exception_is_unknown_unless_it_is_known_to_mean_no_effect(agent, tools, fault, words):
    tools.fault = fault
    [told] = agent([send("a")], effects={"send": "reversible"}, no_effect=[KeyError]).start().told
    assert words in told


@three
def test_a_call_id_that_recurs_in_the_conversation_is_another_call(agent, tools, request):
    if "openai" in request.node.name:  # That SDK refuses a repeat within a run, so here it recurs in the next.
        for _ in range(2):
            agent([send("a")], effects={"send": "reversible"}).start()
    else:
        agent([send("a")], [send("a")], effects={"send": "reversible"}).start()
    assert tools.sent == [("a", 1)] * 2


@three
def test_a_preview_is_shown_and_checked_again_through_a_server(agent, gate, client, tools):
    members = ["a"]

    def preview(to, copies):
        return Preview(f"Write to {to}", targets=[Target("person", each) for each in members])

    agent = agent([send("team")], gate=client, previews={"send": preview})
    run = agent.start()
    woken = meanwhile(lambda: agent.signoff.wait(run.paused, timeout=60))
    assert approve(gate, *waiting(gate)).summary == "Write to team"
    assert woken.result(60)
    members.append("b")
    [told] = agent.resume().told
    assert "new: person b" in told and tools.sent == []


@three
@pytest.mark.parametrize("named", [False, True])
def test_a_reader_gives_each_call_its_tier(agent, gate, client, tools, named):
    activate(gate, {"tools": {"send": {"reader": "shell", "of": "to"}}} if named else {})
    agent = agent([send("pwd", "1"), send("frob", "2")], gate=client, readers={} if named else {"send": Shell("to")})
    assert agent.start().paused and tools.sent == [("pwd", 1)]
    approve(gate, *waiting(gate))
    assert sorted(agent.resume().told) == ["sent to frob", "sent to pwd"]


@three
def test_a_reader_of_an_argument_that_the_tool_lacks_is_named(agent):
    with pytest.raises(Exception, match="reads 'command', but the tool has no such argument"):
        agent([send("pwd")], readers={"send": Shell("command")}).start()


@three
def test_a_servers_own_tools_run_at_the_server(agent, gate, client, shop):
    agent = agent([("email", EMAIL, "1")], gate=client, own=False)
    assert agent.start().paused
    approve(gate, *waiting(gate))
    assert (agent.resume().told, len(shop.effects)) == (["sent"], 1)


@three
def test_the_model_is_told_that_a_servers_tool_ran_when_that_cannot_be_recorded(agent, gate, client, shop, monkeypatch):
    def full(*_, **__):
        raise SignoffError("store_unavailable", "The disk is full.")

    agent = agent([("email", EMAIL, "1")], gate=client, own=False)
    agent.start()
    approve(gate, *waiting(gate))
    monkeypatch.setattr("signoff.tools.runner.RECORD_PAUSES", ())
    monkeypatch.setattr("signoff.engine.execution.send._record", full)
    [told] = agent.resume().told
    assert told.startswith("email ran and succeeded") and len(shop.effects) == 1


@three
def test_with_wait_a_quick_decision_needs_no_pause(agent, gate, tools):
    def decide():
        while not (found := waiting(gate)):
            gate.task("ticket-1", "alice").interrupted(0.02)
        approve(gate, *found)

    decided = meanwhile(decide)
    run = agent([send("a")], wait="1m").start()
    decided.result(60)
    assert (run.paused, run.told) == (None, ["sent to a"])


@pytest.mark.parametrize("agent", ["langchain.Agent", "pydantic_ai.Agent"], indirect=True)
def test_people_see_arguments_as_the_framework_coerces_them(agent, gate, tools):
    agent = agent([send("a", copies="3")])
    agent.start()
    assert approve(gate, *waiting(gate)).args == {"to": "a", "copies": 3}
    agent.resume()
    assert tools.sent == [("a", 3)]


@pytest.mark.parametrize("agent", ["openai_agents.Agent"], indirect=True)
def test_openai_agents_runs_nothing_on_broken_json_or_on_the_sdks_own_approval(agent, tools):
    assert "not valid JSON" in agent([("send", '{"to": ', "1")]).start().told[0]
    agent = agent([send("a")])
    agent.start()
    agent.signoff = None
    assert agent.resume().told[0].startswith("Not executed yet")
    assert tools.sent == []


def test_a_langgraph_command_is_replayed_when_its_node_runs_again(gate, tmp_path):
    from langchain.tools import ToolRuntime
    from langchain_core.messages import ToolMessage
    from langgraph.types import Command

    from benchmarks.frameworks.in_langchain import HandBuilt

    ran = []

    def note(runtime: ToolRuntime) -> Command:
        """Note something."""
        ran.append(1)
        return Command(update={"messages": [ToolMessage("noted", tool_call_id=runtime.tool_call_id)]})

    script = [[("note", {}, "1"), send("a", "2")]]
    agent = HandBuilt(tmp_path, [note, *Tools().all()], script, gate, actor="alice", effects={"note": "reversible"})
    agent.start()
    approve(gate, *waiting(gate))
    assert (agent.resume().told, ran) == (["noted", "sent to a"], [1])


@pytest.mark.parametrize("example", ["langchain_agent", "openai_agent", "pydantic_agent", "adk_agent"])
def test_the_example_sends_its_email(example, db, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{example}.py"))
    assert capsys.readouterr().out == "Sent to mei@example.com\n"


@pytest.mark.parametrize("name", [name for name in MODULES if name not in ENVIRONMENTS])
def test_races_crashes_changes_and_late_resumes_in_new_processes_are_as_the_manual_says(name, db):
    if name == "ai" and not (ROOT / "clients/typescript/node_modules").exists():
        pytest.skip("Needs Node 22: make clients/typescript/node_modules")
    assert_as_in_the_manual(name)


def test_a_long_answer_reaches_the_model_whole(agent, gate):
    gate.add_asking_tools()
    agent = agent([("ask_person", {"question": "Which?"}, "1")], own=False)
    assert agent.start().paused
    gate.answer(gate.questions()[0].id, by="alice", answer=(answer := "word " * 1_999 + "END"))
    assert answer in str(agent.resume().told)
