"""A scripted model proposes a sequence in each real framework. Each resume starts from what was stored."""

import importlib
import json
import subprocess
from typing import Annotated

import agents
import pydantic_ai
import pytest
from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import wrap_model_call, wrap_tool_call
from langchain_core.messages import ToolMessage
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_ai.capabilities import AbstractCapability

from benchmarks.frameworks import in_langchain
from signoff import NoEffect, Preview, Stale, Target
from signoff.model.bounds import SEQUENCE_STEPS
from signoff.views.cards.card import card
from tests.forked import PYTHON
from tests.integrations.test_frameworks import KINDS, ROOT
from tests.marks import sqlite_only
from tests.support import EMAIL, activate, approve, sql

pytestmark = sqlite_only

THREE = [kind for kind in KINDS if kind.endswith(".Agent")]
three = pytest.mark.parametrize("agent", THREE, indirect=True)
THREAD = {"configurable": {"thread_id": "one"}}
NOT_APPLIED = "own rules for single tools were not applied"
LONG = "word " * 2000 + "END"


class Tools:
    def __init__(self):
        self.log, self.faults, self.branches = [], {}, set()

    def all(self):
        def branch(name: str) -> str:
            """Make a branch."""
            self.log.append(f"branch {name}")
            self.branches.add(name)
            return f"made {name}"

        def deploy(name: str, copies: int = 1) -> str:
            """Deploy a branch."""
            if fault := self.faults.pop(name, None):
                raise fault
            self.log.append(f"deploy {name}")
            return f"deployed {name}"

        def look(name: str) -> str:
            """Read the log."""
            return LONG

        return [branch, deploy, look]

    def preview(self, name, copies):
        if name not in self.branches:
            raise Stale(f"there is no {name}")
        return Preview(f"Deploy {name}", targets=[Target("branch", name)])


def build(kind, folder, functions, script, gate, *, without=(), **options):
    """An agent with these functions, and with the gate's tools."""
    module, _, name = kind.partition(".")
    made = getattr(importlib.import_module(f"benchmarks.frameworks.in_{module}"), name)
    options = {"actor": "alice", "effects": {"look": "read", "branch": "reversible"}, **options}
    agent = made(folder, functions, list(script), gate, **options)
    more = [each for each in agent.signoff.gate_tools() if each.name not in without]
    if module == "pydantic_ai":
        for each in more:
            agent._agent._function_toolset.add_tool(each)
    else:
        agent._tools += more
    return agent


@pytest.fixture
def tools():
    return Tools()


@pytest.fixture(params=KINDS)
def agent(request, gate, tools, tmp_path):
    return lambda *script, gate=gate, **options: build(request.param, tmp_path, tools.all(), script, gate, **options)


def job(*steps, id="1"):
    return "propose_sequence", {"steps": [{"tool": name, "args": args} for name, args in steps]}, id


def branch(name):
    return "branch", {"name": name}


def deploy(name):
    return "deploy", {"name": name}


def asked(gate):
    [action] = gate.inbox(by="bob")
    return action


def test_hosted_and_own_steps_run_in_order_on_one_approval(agent, gate, shop, tools):
    script = [job(branch("a"), ("email", EMAIL), deploy("a"), ("look", {"name": "a"}))]
    first = agent(script)
    run = first.start()
    assert [step.tool for step in asked(gate).steps] == ["branch", "email", "deploy", "look"]
    assert not first.signoff.wait(run.paused, timeout=0) and agent(script).resume().paused
    approve(gate, asked(gate))
    assert first.signoff.wait(run.paused, timeout=30) and not tools.log
    run = agent(script).resume()
    assert (run.paused, tools.log, len(shop.effects)) == (None, ["branch a", "deploy a"], 1)
    assert run.told[0].splitlines() == [
        "Done: every step ran. Do not repeat it.",
        "Step 1 (branch): Done. Result: made a",
        "Step 2 (email): Done. Result: sent",
        "Step 3 (deploy): Done. Result: deployed a",
        f"Step 4 (look): Done. Result: {LONG}",
    ]


@three
def test_through_a_server_it_pauses_again_for_a_step_that_is_asked_separately(agent, gate, client, tools):
    def new():
        turn = [job(branch("a"), deploy("a"), branch("b")), (*branch("later"), "2")]
        return agent(turn, gate=client, previews={"deploy": tools.preview})

    assert new().start().paused
    approve(gate, next(each for each in gate.inbox(by="bob") if each.steps))
    run = (again := new()).resume()
    assert run.paused and tools.log == ["branch a"] and asked(gate).summary == "Deploy a"
    assert not again.signoff.wait(run.paused, timeout=0) and new().resume().paused
    approve(gate, asked(gate))
    assert not new().resume().paused and tools.log == ["branch a", "deploy a", "branch b", "branch later"]


@three
def test_after_a_stop_the_model_hears_of_each_step_and_a_tick_does_the_rest_and_the_undo(agent, gate, tools):
    tools.faults["a"] = NoEffect("No capacity")
    undo = {name: lambda name, **_: tools.log.append(f"undo {name}") for name in ("branch", "deploy")}
    agent = agent([job(branch("a"), deploy("a"), branch("b"))], undo=undo)
    agent.start()
    stopped = approve(gate, asked(gate))
    head, one, two, rest = agent.resume().told[0].splitlines()
    assert head.startswith("Partly done") and "made a" in one and "No capacity" in two
    assert rest == "Step 3 (branch): Not run: an earlier step did not succeed."
    for ask, code in ((gate.remainder, "completed"), (gate.compensate, "compensated")):
        approve(gate, ask(stopped.id, by="alice"))
        agent.signoff.tick({each.__name__: each for each in tools.all()})
        assert gate.action(stopped.id).code == code
    assert tools.log == ["branch a", "deploy a", "branch b", "undo b", "undo a", "undo a"]


@pytest.mark.parametrize("agent", THREE[:1], indirect=True)
def test_after_an_unknown_outcome_is_settled_a_tick_runs_the_later_steps(agent, gate, tools):
    tools.faults["a"] = TimeoutError()
    agent, functions = agent([job(deploy("a"), branch("b"))]), {each.__name__: each for each in tools.all()}
    agent.start()
    sequence = approve(gate, asked(gate))
    assert not agent.signoff.tick(functions)
    [told] = agent.resume().told
    assert "Outcome unknown" in told and "Step 2 (branch): Not run yet" in told and not agent.signoff.tick(functions)
    gate.resolve(sequence.steps[0].id, by="olga", outcome="succeeded", evidence="It is live")
    agent.signoff.tick(functions)
    assert (gate.action(sequence.id).state, tools.log) == ("succeeded", ["branch b"])


@three
def test_bad_input_and_tools_that_the_model_lacks_are_refused_by_step(agent, gate, shop, tools):
    bad = {
        "Step 2 (tag): You were given no tool": job(branch("a"), ("tag", {"order_id": "A1"})),
        "Step 2 (look): It cannot be a step": job(branch("a"), ("look", {"name": "a"})),
        "Step 2 (deploy): ": job(branch("a"), ("deploy", {"copies": "many"})),
        "Step 1 (propose_sequence): A step cannot be": job(job(branch("a"))[:2]),
        "Step 2 must be": ("propose_sequence", {"steps": [{"tool": "branch", "args": {}}, "deploy"]}),
        f"Step {SEQUENCE_STEPS + 1} is over": job(*[branch("a")] * (SEQUENCE_STEPS + 1)),
        "one or more steps": ("propose_sequence", {}),
        "no `calls`": ("propose_sequence", {"calls": []}),
    }
    turns = [[(*call[:2], str(number))] for number, call in enumerate(bad.values())]
    run = agent(*turns, without=["tag"], exempt=["look"]).start()
    for words, told in zip(bad, run.told, strict=True):
        assert told.startswith("Not executed") and words in told
    assert not (run.paused or tools.log or shop.effects)


@three
def test_a_tool_that_is_gone_at_the_resume_stops_it_there(agent, gate, tools, tmp_path, request):
    script = [job(branch("a"), deploy("a"), branch("b"))]
    agent(script).start()
    approve(gate, asked(gate))
    [told] = build(request.node.callspec.params["agent"], tmp_path, tools.all()[:1], [script], gate).resume().told
    assert "no longer has this tool" in told and tools.log == ["branch a"]


DYING = """
import os, pathlib, sys
from signoff import Gate
from tests.integrations.test_sequence_tool import Tools, build, job, branch, deploy

def dies(name: str, copies: int = 1) -> str:
    "Deploy a branch."
    os._exit(7)

dies.__name__, tools = "deploy", Tools().all()
script = [[job(branch("a"), deploy("a"), branch("b"))]]
with Gate(sys.argv[1]) as gate:
    build(sys.argv[2], pathlib.Path(sys.argv[3]), [tools[0], dies], script, gate).resume()
"""


class TestInAnotherProcess:
    @pytest.fixture
    def clock(self):
        """The other process goes by the real clock."""

    @pytest.mark.parametrize("agent", THREE[:1], indirect=True)
    def test_a_resume_after_a_death_in_a_step_repeats_none(self, agent, gate, tools, db, tmp_path):
        agent = agent([job(branch("a"), deploy("a"), branch("b"))])
        agent.start()
        sequence = approve(gate, asked(gate))
        assert subprocess.run([PYTHON, "-c", DYING, db, THREE[0], str(tmp_path)], cwd=ROOT).returncode == 7
        sql(gate, "UPDATE signoff_actions SET due_at = 1 WHERE id = :id", id=sequence.steps[1].id)
        [told] = agent.resume().told
        assert "made a" in told and "Step 2 (deploy): Outcome unknown" in told and not tools.log


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_new_message_withdraws_the_steps_that_wait(gate, tools, tmp_path, has_begun):
    script = [[job(branch("a"), deploy("a"))]]
    agent = build("langchain.Agent", tmp_path, tools.all(), script, gate, previews={"deploy": tools.preview})
    agent.start()
    if has_begun:
        approve(gate, asked(gate))
        agent.resume()
    [told] = agent._run({"messages": [("user", "Never mind")]}).told
    assert "new message" in told and ("made a" in told) == has_begun and not gate.inbox(by="bob")


def test_langchain_hides_what_middleware_hides_and_keeps_the_steps_commands(gate, tools):
    class State(AgentState):
        last: str

    @tool
    def mark(name: str, call: Annotated[str, InjectedToolCallId]) -> Command:
        """Mark it."""
        return Command(update={"last": name, "messages": [ToolMessage(f"marked {name}", tool_call_id=call)]})

    @wrap_model_call
    def hide(request, handler):
        return handler(request.override(tools=[each for each in request.tools if each.name != "branch"]))

    script = [[job(branch("a"))], [job(("mark", {"name": "x"}), ("mark", {"name": "y"}), id="2")]]
    effects = dict.fromkeys(("mark", "branch"), "reversible")
    signoff = in_langchain.SignoffMiddleware(gate, actor="alice", effects=effects)
    offered, model = (
        [mark, tool(tools.all()[0]), *signoff.gate_tools()],
        in_langchain.Model(messages=iter([]), script=script),
    )
    graph = create_agent(model, offered, middleware=[hide, signoff], state_schema=State, checkpointer=InMemorySaver())
    paused = graph.invoke({"messages": "Go"}, THREAD)
    approve(gate, asked(gate))
    state = graph.invoke(signoff.resume(paused), THREAD)
    refused, done = [each.text for each in state["messages"] if isinstance(each, ToolMessage)]
    assert "Step 1 (branch): You were given no tool" in refused and not tools.log
    assert state["last"] == "y" and done.endswith("Result: marked x\nStep 2 (mark): Done. Result: marked y")


def says_not_applied(action):
    return any(NOT_APPLIED in str(each) for each in card(action).warnings)


@pytest.mark.parametrize(
    ("step", "policy"),
    [
        (("look", {"name": "a"}), {}),
        (branch("a"), {}),
        (("tag", {"order_id": "A1"}), {}),
        (deploy("a"), {"observe": ["deploy"]}),
        (("email", EMAIL), {"grants": [{"name": "g", "tools": ["email"], "max_uses": 5, "max_duration": "1h"}]}),
    ],
    ids=["read", "reversible", "the gate's own", "observed", "granted"],
)
def test_a_step_that_langchain_middleware_cannot_see_needs_a_person(gate, shop, tools, step, policy):
    @wrap_tool_call
    def guard(request, handler):
        assert request.tool_call["name"] != step[0]
        return handler(request)

    activate(gate, policy)
    if "grants" in policy:
        gate.task("one", "alice").grant("email", by="bob", when="true", lasting="10m", uses=3)
    signoff = in_langchain.SignoffMiddleware(gate, actor="alice", effects={"look": "read", "branch": "reversible"})
    offered = [*map(tool, tools.all()), *signoff.gate_tools()]
    model = in_langchain.Model(messages=iter([]), script=[[job(step)]])
    graph = create_agent(model, offered, middleware=[guard, signoff], checkpointer=InMemorySaver())
    paused = graph.invoke({"messages": "Go"}, THREAD)
    sequence = asked(gate)
    assert says_not_applied(sequence) and not (tools.log or shop.effects)
    approve(gate, sequence)
    graph.invoke(signoff.resume(paused), THREAD)
    assert gate.action(sequence.id).state == "succeeded"


def test_what_is_left_of_such_a_sequence_needs_a_person_too(gate, tools, tmp_path):
    tools.faults["a"] = NoEffect("No capacity")
    script, effects = [[job(branch("a"), deploy("a"), branch("b"))]], dict.fromkeys(("branch", "deploy"), "reversible")
    agent = build("langchain.Agent", tmp_path, tools.all(), script, gate, effects=effects)
    agent.start()
    less = gate.narrow(asked(gate).id, by="bob", without=[asked(gate).steps[2].id])
    assert says_not_applied(less) and "numbered again" in less.message
    approve(gate, less)
    agent.resume()
    gate.remainder(less.id, by="alice")
    agent.signoff.tick({each.__name__: each for each in tools.all()})
    assert says_not_applied(asked(gate)) and tools.log == ["branch a"]


@pytest.mark.parametrize("before_gating", [True, False])
def test_openai_asks_about_a_step_whose_tool_has_needs_approval(gate, tools, tmp_path, before_gating):
    agent = build("openai_agents.Agent", tmp_path, tools.all(), [[job(branch("a"))]], gate)
    if before_gating:
        [agent._tools[0]] = agent.signoff.tools([agents.function_tool(tools.all()[0], needs_approval=True)])
    else:
        agent._tools[0].needs_approval = True
    assert agent.start().paused and says_not_applied(asked(gate)) and not tools.log


@pytest.mark.parametrize("rule", ["requires_approval", "prepare", "prepare_tools", "toolset"])
def test_pydantic_ai_runs_no_step_that_the_programs_rules_stop(gate, tools, tmp_path, rule):
    async def hide(_, definition):
        return None

    class Hiding(AbstractCapability):
        async def prepare_tools(self, ctx, tool_defs):
            return [each for each in tool_defs if each.name != "branch"]

    class Asking(AbstractCapability):
        def get_wrapper_toolset(self, toolset):
            return toolset.approval_required(lambda _, tool, args: tool.name == "branch")

    agent = build("pydantic_ai.Agent", tmp_path, tools.all()[1:], [[job(branch("a"))]], gate)
    options = {"requires_approval": {"requires_approval": True}, "prepare": {"prepare": hide}}.get(rule, {})
    agent._agent._function_toolset.add_tool(pydantic_ai.Tool(tools.all()[0], **options))
    run = agent._run("Go", capabilities={"prepare_tools": [Hiding()], "toolset": [Asking()]}.get(rule, []))
    assert not tools.log
    if rule == "toolset":
        assert run.paused and says_not_applied(asked(gate))
    else:
        assert run.told[0].startswith("Not executed: denied. Step 1 (branch)")


def test_openai_keeps_a_steps_guardrails_and_leaves_out_disabled_tools(gate, tools, tmp_path):
    @agents.tool_input_guardrail
    def only_a(data):
        allowed = json.loads(data.context.tool_arguments)["name"] == "a"
        return (
            agents.ToolGuardrailFunctionOutput.allow()
            if allowed
            else agents.ToolGuardrailFunctionOutput.reject_content("Only a")
        )

    @agents.tool_output_guardrail
    def hidden(data):
        return agents.ToolGuardrailFunctionOutput.reject_content("Hidden")

    script = [[job(deploy("a"))], [job(branch("a"), branch("b"), id="2")]]
    agent = build("openai_agents.Agent", tmp_path, tools.all(), script, gate)
    branching, deploying = agent._tools[:2]
    branching.tool_input_guardrails, branching.tool_output_guardrails, deploying.is_enabled = [only_a], [hidden], False
    refused, stopped = agent.start().told
    assert "You were given no tool" in refused and tools.log == ["branch a"]
    assert "Result: Hidden" in stopped and "made a" not in stopped and "Only a" in stopped


def test_pydantic_ai_passes_each_step_through_the_other_capabilities(gate, tools, tmp_path):
    class Strict(AbstractCapability):
        async def wrap_tool_execute(self, ctx, *, call, args, handler, **_):
            if call.tool_name != "branch":
                return await handler(args)
            if args["name"] == "b":
                raise pydantic_ai.ModelRetry("Not b")
            await handler({"name": "pinned"} if args["name"] == "c" else args)
            return (await handler(args)).upper()

    script = [[job(branch("a"), branch("b"))], [job(branch("c"), id="2")]]
    agent = build("pydantic_ai.Agent", tmp_path, tools.all(), script, gate)
    stopped, changed = agent._run("Go", capabilities=[Strict()]).told
    assert "Result: MADE A" in stopped and "Not b" in stopped and "changes its arguments" in changed
    assert tools.log == ["branch a"]


def test_a_loop_of_your_own_gets_the_tool_on_request(gate, shop, task):
    name, args, _ = job(("tag", {"order_id": "A1"}), ("email", EMAIL))
    assert task.call(name, args).code == "unknown_tool"
    gate.add_sequence_tool()
    assert gate.schemas()[-1]["name"] == name
    approve(gate, task.call(name, json.dumps(args), key="1"))
    assert "2. email: sent" in task.call(name, args, key="1").message and len(shop.effects) == 2


@three
@pytest.mark.parametrize("fails", [False, True])
def test_a_sequence_waits_for_the_earlier_writes_of_its_turn(agent, gate, tools, fails):
    turn = [(*deploy("x"), "0"), (*branch("y"), "1"), job(branch("a"), branch("b"), id="2"), (*branch("z"), "3")]
    tools.faults = {"x": NoEffect("Down")} if fails else {}
    assert agent(turn).start().paused and not tools.log
    for each in gate.inbox("bob"):  # In LangChain, the sequence is asked too.
        approve(gate, each)
    if fails:
        assert agent(turn).resume().paused and not tools.log
        assert [each.tool for each in gate.inbox("bob")] == ["branch", "sequence", "branch"]
        for each in gate.inbox("bob"):
            approve(gate, each)
    assert not agent(turn).resume().paused
    assert tools.log == ["deploy x", "branch y", "branch a", "branch b", "branch z"][fails:]
