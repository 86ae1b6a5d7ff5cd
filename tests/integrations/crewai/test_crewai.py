"""The real CrewAI, with a scripted model. These run in its own environment: see the Makefile."""

import asyncio
import json
import runpy
import socket
import time
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
import time_machine
import uvicorn

from benchmarks.frameworks.in_crewai import Model, crew_of  # First, since it turns CrewAI's telemetry off.

# isort: split
from crewai import Agent, Crew, Process, Task
from crewai.agents.agent_adapters.base_agent_adapter import BaseAgentAdapter
from crewai.flow import Flow, listen, start
from crewai.hooks import HookAborted, InterceptionPoint, clear_all_hooks, register_hook
from crewai.mcp import MCPServerHTTP
from crewai.state.checkpoint_config import CheckpointConfig
from crewai.state.runtime import RuntimeState
from crewai.tools import BaseTool, tool
from crewai.tools.mcp_tool_wrapper import MCPToolWrapper
from crewai.tools.tool_failure import ToolFailure
from mcp import types
from mcp.server.fastmcp import FastMCP
from mcp.shared.exceptions import McpError
from pydantic import BaseModel

from signoff import Applied, NoEffect, Preview, SignoffError, Target
from signoff.integrations.crewai import Paused, SignoffCrew
from tests.integrations.races import assert_as_in_the_manual
from tests.marks import sqlite_only
from tests.server.api.calling import meanwhile
from tests.support import EMAIL, activate, approve

# CrewAI reads its own deprecated fields.
pytestmark = [sqlite_only, pytest.mark.filterwarnings("ignore::DeprecationWarning")]
ROOT = Path(__file__).parents[3]
both = pytest.mark.parametrize("native", [True, False], ids=["functions", "text"])
HARMLESS = {"send": "reversible"}


class Post:
    """Two tools, and what they have done."""

    def __init__(self):
        self.sent, self.looked, self.fault = [], 0, None

        def send(to: str, copies: int = 1) -> str:
            """Send a message."""
            self.sent.append(to if copies == 1 else (to, copies))
            if isinstance(self.fault, Exception):
                raise self.fault
            return self.fault or f"sent to {to}"

        def look(to: str) -> str:
            """Look someone up."""
            self.looked += 1
            return f"look {self.looked}"

        self.send, self.look = tool(send), tool(look)


@pytest.fixture
def post(db):
    yield Post()
    clear_all_hooks()


@pytest.fixture
def adapter(gate):
    def build(gate=gate, effects=(), **options):
        options = {"actor": "alice", "task": "ticket-1", "wait": 0, **options}
        return SignoffCrew(gate, effects={"look": "read", **dict(effects)}, **options)

    return build


@pytest.fixture
def kick_off(adapter, post):
    """As a new process would. Gives what the model was told, or the `Paused`."""

    def run(*script, native=True, tools=None, **options):
        model = run.model = Model(script=list(script), is_native=native)
        return (
            outcome(adapter(**options).protect(crew_of(model, tools or [post.send, post.look])).kickoff) or model.told
        )

    return run


def outcome(kickoff, *args):
    try:
        kickoff(*args)
    except Paused as paused:
        return paused


def send(to, **more):
    return "send", {"to": to, **more}, "call_1"


LOOK = "look", {"to": "a"}, "call_2"


def waiting(gate):
    return sorted(gate.actions(state="awaiting_approval"), key=lambda action: str(action.args))


def until_waiting(gate, count=1):
    while len(found := waiting(gate)) < count:
        time.sleep(0.01)
    return found


def agent_of(role, script, tools=(), **options):
    return Agent(role=role, goal="Help", backstory="None", llm=Model(script=script), tools=list(tools), **options)


def task_of(agent, description="Go", **options):
    return Task(description=description, expected_output="A word", agent=agent, **options)


@both
def test_a_call_waits_in_its_tool_and_people_see_it_as_the_tool_reads_it(gate, post, native):
    model = Model(script=[[LOOK], [send("a", copies="3")], [send("b")]], is_native=native)
    crew = SignoffCrew(gate, actor="alice", effects={"look": "read"}).protect(crew_of(model, [post.send, post.look]))
    done = meanwhile(crew.kickoff)
    [first] = until_waiting(gate)
    assert (first.summary, first.args, post.sent) == ("Send a message.", {"to": "a", "copies": 3}, [])
    approve(gate, first)
    [second] = until_waiting(gate)
    assert second.args == {"to": "b"}
    gate.reject(second.id, by="bob", reason="Wrong person")
    assert done.result(60).raw == "Done" and post.sent == [("a", 3)]
    assert model.told[:2] == ["look 1", "sent to a"] and "Wrong person" in model.told[2]


@both
def test_a_later_kickoff_reads_again_repeats_no_write_and_picks_the_approval_up(kick_off, adapter, gate, post, native):
    script = [LOOK], [send("a")], [send("b")]
    paused = kick_off(*script, native=native)
    assert [each["action_id"] for each in paused.calls] == [waiting(gate)[0].id]
    assert not adapter().wait(paused, timeout=0) and isinstance(kick_off(*script, native=native), Paused)
    approve(gate, *waiting(gate))
    assert adapter().wait(paused, timeout=0)
    kick_off(*script, native=native)
    approve(gate, gate.edit(waiting(gate)[0].id, by="bob", args={"to": "c"}))
    looked, repeated, edited = kick_off(*script, native=native)
    assert (looked, post.sent) == ("look 4", ["a", "c"])
    assert "not sent again" in repeated and "sent to a" in repeated and "bob changed your arguments" in edited
    assert kick_off.model.read[2]["content"].endswith(':\nsend {"to": "b"}')


@both
def test_a_call_that_is_wanted_again_is_sent_again(kick_off, post, native):
    kick_off([send("a")], [send("b")], effects=HARMLESS)
    told = kick_off([send("b")], [send("b")], [send("c")], effects=HARMLESS, native=native)
    assert "not sent again" in told[0] and told[1:] == ["sent to b", "sent to c"]
    with time_machine.travel(timedelta(hours=2)):
        assert kick_off([send("a")], effects=HARMLESS, native=native) == ["sent to a"]
    assert post.sent == ["a", "b", "b", "c", "a"]


def test_a_confirmed_call_outlives_a_new_message(kick_off, adapter, gate, post):
    activate(gate, {"rules": [{"name": "both", "tools": ["send"], "approvers": ["actor", "approver"]}]})
    kick_off([send("a")])
    [request] = waiting(gate)
    gate.approve(request.id, by="alice", plan_hash=request.plan_hash)
    adapter().withdraw(conversation="ticket-1")
    approve(gate, request)
    assert kick_off([send("a")]) == ["sent to a"] and "left these calls open" in str(kick_off.model.read)


def test_a_withdrawn_call_is_not_picked_up(kick_off, gate, post):
    kick_off([send("a")])
    approve(gate, *waiting(gate))
    gate.task("ticket-1").withdraw()
    assert "withdrawn" in kick_off([send("a")])[0] and post.sent == []
    assert "left these calls open" not in str(kick_off.model.read)


@pytest.mark.parametrize("has_hook", [False, True])
def test_a_step_passes_no_hook_so_a_person_is_asked_if_there_is_one(kick_off, adapter, post, has_hook):
    if has_hook:
        register_hook(InterceptionPoint.PRE_TOOL_CALL, lambda context: context.tool_name != "send")
    steps = [{"tool": "send", "args": json.dumps({"to": to})} for to in "ab"]
    tools = [post.send, *adapter().gate_tools()]
    result = kick_off([("propose_sequence", {"steps": steps}, "1")], tools=tools, effects=HARMLESS)
    assert (isinstance(result, Paused), post.sent) == (has_hook, [] if has_hook else ["a", "b"])


def test_a_secret_is_in_no_key_and_another_secret_is_another_call(kick_off, gate, post):
    activate(gate, {"tools": {"send": {"secrets": ["to"]}}})
    kick_off([send("1234")])
    approve(gate, *waiting(gate))
    assert isinstance(kick_off([send("9999")]), Paused) and "1234" not in str(kick_off.model.read)
    assert [each.key.partition(":send:")[2] for each in gate.actions()] == ["1", "2"]
    assert kick_off([send("1234")]) == ["sent to 1234"] and post.sent == ["1234"]


@both
@pytest.mark.parametrize(
    ("fault", "state", "words"),
    [
        (TimeoutError(), "outcome_unknown", "Outcome unknown"),
        (NoEffect("Bounced"), "failed", "no effect"),
        (ToolFailure(message="Half sent"), "errored", "Half sent"),
        (ToolFailure(message="Reset", reason="exception"), "outcome_unknown", "Outcome unknown"),
    ],
)
def test_a_tool_that_fails_is_not_retried(kick_off, gate, post, native, fault, state, words):
    post.fault = fault
    [told] = kick_off([send("a")], effects=HARMLESS, native=native)
    assert (post.sent, [each.state for each in gate.actions()]) == (["a"], [state])
    assert words in told and (told == words) == (state == "errored")


def test_without_the_gate_crewai_runs_a_failing_tool_six_times(post):
    post.fault = TimeoutError()
    crew_of(Model(script=[[send("a")]], is_native=False), [post.send]).kickoff()
    assert post.sent == ["a"] * 6


@pytest.mark.parametrize("cause", ["guardrail", "error"])
def test_a_task_that_crewai_starts_again_repeats_no_write(adapter, post, cause):
    failures = iter([True, False])

    class Flaky(Model):
        def call(self, messages, *more, **options):
            if (reply := super().call(messages)) == "Done" and cause == "error" and next(failures):
                raise ValueError("Overloaded")
            return reply

    agent = agent_of("Support", [], [post.send, post.look])
    agent.llm = Flaky(script=[[LOOK], [send("a")]])
    check = {"guardrail": lambda output: (not next(failures), "Again")} if cause == "guardrail" else {}
    adapter(effects=HARMLESS).protect(Crew(agents=[agent], tasks=[task_of(agent, **check)])).kickoff()
    assert (post.sent, post.looked) == (["a"], 2) and "not sent again" in agent.llm.told[1]


def test_the_writes_of_a_turn_run_in_order_and_each_is_decided_by_itself(kick_off, gate, post):
    turn = [send("a"), send("b"), LOOK, send("c")]
    assert len(kick_off(turn).calls) == 3 and post.looked == 1
    a, b, c = waiting(gate)
    approve(gate, c), approve(gate, b)
    assert isinstance(kick_off(turn), Paused) and post.sent == []
    approve(gate, a)
    assert kick_off(turn) == ["sent to a", "sent to b", "look 3", "sent to c"] and post.sent == ["a", "b", "c"]


def test_a_write_behind_a_rejected_one_goes_back_to_people(kick_off, gate, post):
    done = meanwhile(lambda: kick_off([send("a"), send("b")], wait="1m"))
    a, b = until_waiting(gate, 2)
    approve(gate, b)
    gate.reject(a.id, by="bob", reason="No")
    [again] = until_waiting(gate)
    assert (again.link, post.sent) == ("order", [])
    approve(gate, again)
    assert done.result(60)[1] == "sent to b"


@both
def test_a_refusal_is_no_final_answer_is_not_cached_and_uses_up_nothing(adapter, gate, post, native):
    activate(gate, {"never": [{"name": "not-x", "tools": ["send"], "when": "args.to == 'x'"}]})
    post.send.result_as_answer, post.send.max_usage_count = True, 1
    model = Model(script=[[send("x")], [send("x")], [send("a")]], is_native=native)
    crew = adapter(effects=HARMLESS).protect(crew_of(model, [post.send], cache=True))
    assert crew.kickoff().raw.startswith("sent to a") and post.sent == ["a"]
    assert [each.state for each in gate.actions()] == ["denied", "denied", "succeeded"]


class Booking(BaseModel):
    day: date
    seats: int


class Book(BaseTool):
    name: str = "Book Seats"
    description: str = "Book seats."
    max_usage_count: int = 1
    booked: list = []  # noqa: RUF012

    async def _run(self, day: date, seats: int = 2) -> Booking:
        self.booked.append((day, seats))
        return Booking(day=day, seats=seats)


@both
def test_a_tool_works_as_it_does_without_the_gate(kick_off, native):
    script = [[("book_seats", {"day": day, "mood": "good"}, "1")] for day in ("2030-01-02", "2030-01-03")]
    crew_of(plain := Model(script=script, is_native=native), [without := Book()]).kickoff()
    told = kick_off(*script, tools=[behind := Book()], native=native, effects={"book_seats": "reversible"})
    assert told == plain.told and told[0] == '{"day":"2030-01-02","seats":2}' and "usage limit" in told[1]
    assert behind.booked == without.booked == [(date(2030, 1, 2), 2)]
    assert kick_off.model.read[:2] == plain.read[:2]


def test_bad_arguments_reach_neither_people_nor_the_tool(kick_off, gate, post):
    [told] = kick_off([("send", {"to": "a", "copies": "many"}, "1")])
    assert "copies" in told and (post.sent, waiting(gate)) == ([], [])


@both
def test_an_outage_ends_the_kickoff_and_nothing_runs(kick_off, post, monkeypatch, native):
    def down(*_, **__):
        raise SignoffError("store_unavailable", "The disk is full.")

    monkeypatch.setattr("signoff.engine.execution.hosted.call", down)
    with pytest.raises(HookAborted, match="The disk is full") as raised:
        kick_off([send("a")], effects=HARMLESS, native=native)
    assert (raised.value.__cause__.code, post.sent) == ("store_unavailable", [])


def test_the_gate_holds_with_no_hooks_and_sees_what_a_hook_has_changed(adapter, gate, post):
    crew = adapter().protect(crew_of(Model(script=[[send("a")]]), [post.send]))
    register_hook(InterceptionPoint.PRE_TOOL_CALL, lambda context: context.tool_input.update(to="b"))
    assert outcome(crew.kickoff)
    clear_all_hooks()
    crew.kickoff()
    assert ([each.args["to"] for each in waiting(gate)], post.sent) == (["a", "b"], [])


def test_a_tool_that_is_added_later_ends_the_kickoff_unless_it_is_exempt(adapter, gate, post):
    def crew(**options):
        made = adapter(**options).protect(crew_of(Model(script=[[send("a")]]), [post.look]))
        made.tasks[0].tools.append(post.send)
        return made

    with pytest.raises(HookAborted, match="send is not gated"):
        crew().kickoff()
    assert post.sent == []
    crew(exempt="send").kickoff()
    crew_of(Model(script=[[send("b")]]), [post.send]).kickoff()
    assert (post.sent, gate.actions()) == (["a", "b"], [])


def test_a_tool_is_refused_in_a_crew_that_had_none_to_gate(adapter, post):
    crew = adapter().protect(crew_of(Model(script=[[send("a")]]), []))
    crew.agents[0].tools = [post.send]
    with pytest.raises(HookAborted, match="send is not gated"):
        crew.kickoff()
    assert post.sent == []


def test_one_users_write_does_not_answer_anothers_from_the_cache(adapter, gate, post):
    worker, user = agent_of("Worker", [[LOOK], [send("a")]], [post.send, post.look]), lambda each: each.inputs["user"]
    crew = adapter(actor=user, task=user).protect(Crew(agents=[worker], tasks=[task_of(worker)], cache=True))
    outcome(crew.kickoff, {"user": "alice"})
    approve(gate, *waiting(gate))
    crew.kickoff({"user": "alice"})
    assert outcome(crew.kickoff, {"user": "mei"}) and waiting(gate)[0].actor == "mei"
    assert (post.sent, post.looked) == (["a"], 1)


def test_an_agent_whose_work_the_gate_cannot_see_is_refused_unless_it_is_exempt(adapter, post):
    foreign = type("Foreign", (BaseAgentAdapter,), {"__module__": __name__})
    foreign.__abstractmethods__ = frozenset()
    remote = agent_of("Remote", [])
    vars(remote)["a2a"] = [SimpleNamespace(endpoint="http://127.0.0.1")]  # The real class needs CrewAI's extra.
    for agent in (remote, foreign(role="Other", goal="Help", backstory="None")):
        with pytest.raises(SignoffError, match=f"cannot see .* list '{agent.role}' in `exempt`"):
            adapter().protect(agent)
    assert adapter(exempt="Remote").protect(remote) is remote


def test_a_coworkers_call_pauses_its_manager_and_is_found_however_the_work_is_worded(adapter, gate, post):
    def crew(words):
        worker = agent_of("Worker", [[send("a")]], [post.send])
        order = "delegate_work_to_coworker", {"task": words, "context": "None", "coworker": "Worker"}, "1"
        team = {"process": Process.hierarchical, "manager_llm": Model(script=[[order]])}
        return adapter().protect(Crew(agents=[worker], tasks=[task_of(None)], **team))

    assert outcome(crew("Write to a").kickoff)
    assert approve(gate, *waiting(gate)).origins == {}
    assert not outcome(crew("Tell a").kickoff)
    assert (post.sent, len(gate.actions())) == (["a"], 1)


@pytest.mark.parametrize("way", ["akickoff", "kickoff_async", "each", "stream", "async_task", "agent", "timeout"])
def test_each_way_to_start_is_gated_and_hears_the_user(adapter, gate, post, way):
    def started():
        agent = agent_of(
            "Support", [[send("mei@example.com")]], [post.send], max_execution_time=60 * (way == "timeout") or None
        )
        if way == "agent":
            return adapter().protect(agent).kickoff("Write to mei@example.com")
        task, inputs = task_of(agent, "{request}", async_execution=way == "async_task"), {"request": "mei@example.com"}
        crew = adapter().protect(Crew(agents=[agent], tasks=[task], stream=way == "stream"))
        if way in ("akickoff", "kickoff_async"):
            return asyncio.run(getattr(crew, way)(inputs))
        return crew.kickoff_for_each([inputs]) if way == "each" else list(crew.kickoff(inputs))

    assert outcome(started) and post.sent == []
    assert approve(gate, *waiting(gate)).origins == {"mei@example.com": "actor"}
    started()
    assert post.sent == ["mei@example.com"]


def test_a_flow_is_one_task_and_only_its_own_inputs_are_the_users(adapter, gate, post):
    signoff = adapter(task=None, actor=lambda kickoff: kickoff.inputs["user"], effects=HARMLESS)

    def write(to):
        signoff.protect(crew_of(Model(script=[[send(to)]]), [post.send])).kickoff({"to": to})

    class Job(Flow):
        _skip_auto_memory = True

        @start()
        def first(self):
            write("mei@example.com"), write("mei@example.com")

        @listen(first)
        def second(self):
            write("eve@example.com")

    Job(suppress_flow_events=True).kickoff({"id": "flow-1", "user": "carol", "text": "Write to mei@example.com"})
    found = [(each.task_id, each.actor, *each.origins.values()) for each in gate.actions()]
    assert found == [("flow-1", "carol", origin) for origin in ("actor", "actor", "unknown")] and len(post.sent) == 3


@pytest.mark.parametrize("kind", ["crew", "agent"])
def test_a_flow_that_catches_the_pause_can_kick_off_again(adapter, gate, post, kind):
    signoff = adapter()

    def work():
        agent = signoff.protect(agent_of("Support", [[send("a")], [send("b")]], [post.send]))
        return agent.kickoff("Go") if kind == "agent" else Crew(agents=[agent], tasks=[task_of(agent)]).kickoff()

    class Job(Flow):
        _skip_auto_memory = True

        @start()
        def first(self):
            for _ in range(2):
                assert outcome(work)
                approve(gate, *waiting(gate))
            work()

    Job(suppress_flow_events=True).kickoff()
    assert (post.sent, len(gate.actions())) == (["a", "b"], 2)


@pytest.mark.parametrize("end", ["timeout", "cancel"])
def test_a_kickoff_that_has_been_given_up_sends_nothing_later(adapter, gate, post, end):
    agent = agent_of("Support", [[send("a")]], [post.send], max_execution_time=1 if end == "timeout" else None)
    crew = adapter(wait="1m").protect(Crew(agents=[agent], tasks=[task_of(agent)]))

    async def cancel():
        """As Ctrl-C does."""
        running = asyncio.create_task(crew.akickoff())
        await asyncio.to_thread(until_waiting, gate)
        running.cancel()
        await asyncio.wait([running])
        approve(gate, *waiting(gate))

    if end == "cancel":
        asyncio.run(cancel())  # It returns once the tool's thread has ended.
    else:
        with pytest.raises(TimeoutError):
            crew.kickoff()
        approve(gate, *until_waiting(gate))
        while agent.agent_executor._is_executing:
            time.sleep(0.01)
    assert post.sent == []


class Note(BaseTool):
    name: str = "note"
    description: str = "Note something."

    def _run(self, text: str) -> str:
        with Path("notes").open("a") as notes:
            notes.write(text)
        return "noted"


def test_a_crew_from_a_checkpoint_runs_nothing_until_it_is_protected_again(adapter, gate, post, monkeypatch):
    monkeypatch.setenv("CREWAI_DESERIALIZE_CALLBACKS", "1")
    script = [[("note", {"text": "a"}, "1")]]
    agent = agent_of("Support", script, [Note()])
    tasks = [task_of(agent, "First"), task_of(agent, "Second")]
    crew = adapter().protect(Crew(agents=[agent], tasks=tasks))
    for _ in tasks:
        assert outcome(crew.kickoff)
        approve(gate, *waiting(gate))

    saved = RuntimeState(root=[crew]).checkpoint("saved")

    def restored():
        crew = Crew.from_checkpoint(CheckpointConfig(restore_from=saved))
        crew.agents[0].llm, crew.checkpoint = Model(script=script), None
        return crew

    with pytest.raises(HookAborted, match="note is not gated"):
        restored().kickoff()
    adapter().protect(restored()).kickoff()
    assert Path("notes").read_text() == "aa" and len(gate.actions()) == 2


@both
def test_a_sequence_is_approved_once_and_a_servers_own_tool_runs_there(
    kick_off, adapter, client, gate, shop, post, native
):
    steps = [{"tool": "send", "args": json.dumps({"to": "a"})}, {"tool": "email", "args": EMAIL}]
    script = [("propose_sequence", {"steps": steps}, "1")], [("email", EMAIL | {"body": "More"}, "2")]
    options = {"gate": client, "native": native, "tools": [post.send, *adapter(client).gate_tools()]}
    for reminded in ('propose_sequence {"steps": [{"tool": "send", "args": {"to": "a"}}', "email {"):
        assert isinstance(kick_off(*script, **options), Paused) and isinstance(kick_off(*script, **options), Paused)
        assert reminded in kick_off.model.read[2]["content"]
        approve(gate, *gate.inbox(by="bob"))
    assert kick_off(*script, **options)[1] == "sent" and (post.sent, len(shop.effects)) == (["a"], 2)


def test_previews_and_reconcilers_work_as_in_the_other_adapters(kick_off, gate, post):
    members = ["a"]
    previews = {"send": lambda to, copies: Preview(f"Write to {to}", targets=[Target("person", n) for n in members])}
    kick_off([send("team")], previews=previews)
    assert approve(gate, *waiting(gate)).summary == "Write to team"
    members.append("b")
    assert "new: person b" in kick_off([send("team")], previews=previews)[0] and post.sent == []
    post.fault = TimeoutError()
    assert kick_off([send("a")], effects=HARMLESS, reconcilers={"send": lambda to: Applied("found")}) == ["found"]


@contextmanager
def mcp_server(sent):
    """`lost` stands for a call that gets no answer."""
    server = FastMCP("post", log_level="CRITICAL", json_response=True, stateless_http=True)

    @server.tool()
    def send(to: str) -> str:
        """Send a message."""
        if to == "nobody":
            raise ValueError("No such person")
        return f"sent to {to}"

    handlers = server._mcp_server.request_handlers
    answer = handlers[types.CallToolRequest]

    async def noted(request):
        sent.append(request.params.arguments["to"])
        if sent[-1] == "lost":
            raise McpError(types.ErrorData(code=408, message="Connection timed out"))
        return await answer(request)

    handlers[types.CallToolRequest] = noted
    with socket.create_server(("127.0.0.1", 0)) as port:
        web = uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical", ws="none"))
        serving = meanwhile(lambda: web.run([port]))
        yield f"http://127.0.0.1:{port.getsockname()[1]}/mcp"
        web.should_exit = True
        serving.result(60)


@pytest.mark.parametrize("named_by", ["config", "url"])
def test_an_mcp_call_is_sent_once_and_its_error_is_no_success(adapter, gate, post, named_by):
    with mcp_server(sent := []) as url:
        agent = agent_of("Support", [], mcps=[MCPServerHTTP(url=url)] if named_by == "config" else None)
        if named_by == "url":  # CrewAI makes this of an https address.
            agent.tools = [MCPToolWrapper({"url": url}, "send", {"args_schema": post.look.args_schema}, "post")]
        crew = adapter().protect(Crew(agents=[agent], tasks=[task_of(agent)]))
        agent.llm.script = [[(agent.tools[0].name, {"to": to}, "1")] for to in ("a", "nobody", "lost")]
        while outcome(crew.kickoff):
            approve(gate, *waiting(gate))
    assert sent == ["a", "nobody", "lost"] and "No such person" in agent.llm.told[1]
    assert [each.state for each in gate.actions()] == ["succeeded", "errored", "outcome_unknown"]


def test_the_example_sends_its_email(db, post, capsys):
    runpy.run_path(str(ROOT / "examples/crewai_agent.py"))
    assert capsys.readouterr().out == "Sent to mei@example.com\n"


def test_races_crashes_changes_and_late_resumes_in_new_processes_are_as_the_manual_says(db):
    assert_as_in_the_manual("crewai")
