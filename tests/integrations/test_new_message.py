"""A call waits, and the user sends a new message instead of deciding."""

import asyncio
import copy
import threading

import agents
import pytest
from langchain_core.tools import tool
from pydantic_ai import ToolDenied

from signoff import Client
from signoff.integrations import claude, left_behind
from signoff.integrations.adapter import Adapter
from signoff.integrations.codex import Codex
from signoff.integrations.coding.agent import Asker
from signoff.integrations.gemini import Gemini
from tests.integrations import chats
from tests.marks import sqlite_only
from tests.server.api.calling import meanwhile
from tests.server.served import Served
from tests.support import EMAIL, activate, approve

NO = "No, only Li"
three = pytest.mark.parametrize(
    "chat", ["LangChain.invoke", "OpenAI.session", "Pydantic.run", "ADK.run"], indirect=True
)


@pytest.fixture
def sent():
    return []


@pytest.fixture(params=chats.WAYS)
def chat(request, gate, sent):
    kind, way = chats.WAYS[request.param]
    made = []

    def send(to: str) -> str:
        """Send a message."""
        sent.append(to)
        return f"sent to {to}"

    def note(to: str) -> str:
        """Make a note."""
        sent.append("note")
        return "noted"

    def build(*script, gate=gate, tools=(send, note), **options):
        made.append(kind(way, gate, tools, script, effects={"note": "reversible"}, **options))
        return made[-1]

    yield build
    for each in made:
        if session := getattr(each, "session", None):
            session.close()


def send(to, id=None):
    return "send", {"to": to}, id or to


def waiting(gate):
    return {action.args["to"]: action for action in gate.actions(state="awaiting_approval")}


def assert_valid(seen):
    """As providers demand: each call has one result, before anything else is said."""
    unanswered = []
    for kind, id, *_ in seen:
        assert kind != "user" or not unanswered, seen
        if kind == "call":
            unanswered.append(id)
        elif kind == "result":
            unanswered.remove(id)
    assert not unanswered


@sqlite_only
def test_each_call_gets_its_true_result_and_the_model_gets_the_message(chat, gate, sent):
    gate.add_asking_tools()
    asks = [("ask_person", {"question": text}, text) for text in ("When?", "Why?")]
    first = [("note", {"to": "x"}, "ran"), *map(send, ("waits", "approved", "edited", "rejected")), *asks]
    chat = chat(first, [send("li")])
    chat.say("Tell everyone")
    old = waiting(gate)
    approve(gate, old["approved"])
    gate.reject(old["rejected"].id, by="bob", reason="Wrong person")
    gate.edit(old["edited"].id, by="bob", args={"to": "other"})
    gate.answer(next(each.id for each in gate.questions() if each.text == "Why?"), by="alice", answer="It is late")

    chat.say(NO)
    assert_valid(chat.seen)
    told = chat.results
    assert chat.seen[-1] == ("user", NO) and len(told) == 7
    assert all(told[id].startswith("Not executed: the request was withdrawn.") for id in ("waits", "edited", "When?"))
    assert "had been approved" in told["approved"] and "had been approved" not in told["waits"]
    assert "Wrong person" in told["rejected"] and told["ran"] == "noted" and "It is late" in told["Why?"]
    assert [gate.action(old[id].id).code for id in ("waits", "approved")] == ["new_message"] * 2
    assert (list(waiting(gate)), gate.questions(), sent) == (["li"], [], ["note"])

    approve(gate, waiting(gate)["li"])
    chat.say(None)
    chat.say("Thanks")
    assert_valid(chat.seen)
    assert chat.results == told | {"li": "sent to li"} and sent == ["note", "li"]
    assert [each[1] for each in chat.seen if each[0] == "user"] == ["Tell everyone", NO, "Thanks"]


@sqlite_only
@pytest.mark.parametrize("chat", ["LangChain.invoke", "OpenAI.session", "OpenAI.session_streamed"], indirect=True)
def test_a_waiter_that_resumes_the_old_run_leaves_the_conversation_whole(chat, gate, sent):
    chat = chat([send("a")], [send("li")])
    chat.say("Tell a")
    config = {"configurable": {"thread_id": "chat"}}
    old = chat.build().get_state(config) if isinstance(chat, chats.LangChain) else chat.stored
    chat.say(NO)
    if isinstance(chat, chats.LangChain):
        chat.build().invoke(chat.signoff.resume(old), config)
    else:
        chat.stored = old
        chat.say(None)
    chat.say("Stop")
    assert_valid(chat.seen)
    assert [each[1] for each in chat.seen if each[0] != "result"] == ["Tell a", "a", NO, "li", "Stop"]
    assert (waiting(gate), sent) == ({}, [])


def confirm(gate, to="a"):
    request = waiting(gate)[to]
    return gate.approve(request.id, by="alice", plan_hash=request.plan_hash)


@pytest.fixture
def two_seats(gate):
    activate(gate, {"rules": [{"name": "both", "tools": ["send"], "approvers": ["actor", "approver"]}]})


@sqlite_only
@pytest.mark.parametrize(
    "chat",
    [
        *("LangChain.invoke", "LangChain.command", "LangChain.graph", "Pydantic.run", "Pydantic.in_history", "ADK.run"),
        *("OpenAI.session", "OpenAI.add_input", "OpenAI.list_no_task"),
    ],
    indirect=True,
)
def test_a_confirmed_request_outlives_thanks_and_the_next_call_runs_it(chat, gate, sent, two_seats):
    chat = chat([send("a"), send("b")], [], [send("a", "again")])
    chat.say("Tell a and b")
    kept = confirm(gate)
    chat.say("Thanks")
    assert_valid(chat.seen)
    if chat.way == "list_no_task":  # Each run is a task of its own, whose call could not pick it up.
        assert "withdrawn" in chat.results["a"] and not waiting(gate)
        return
    assert chat.seen[-1] == ("user", "Thanks") and list(waiting(gate)) == ["a"]
    assert chat.results["a"].startswith("Not executed yet") and "withdrawn" in chat.results["b"]
    approve(gate, kept)
    chat.say("Any news?")
    assert (chat.results["again"], sent, len(gate.actions())) == ("sent to a", ["a"], 2)


@three
@sqlite_only
@pytest.mark.parametrize("steps", [0, 2])
def test_a_kept_request_runs_once_by_tick_however_often_the_model_asks(chat, gate, sent, two_seats, steps):
    def call(id):
        plan = [{"tool": "send", "args": {"to": to}} for to in "ab"]
        return [("propose_sequence", {"steps": plan}, id) if steps else send("a", id)]

    def tick():
        return Adapter(gate, actor="alice").tick({"send": lambda to: sent.append(to) or "ticked"})

    chat = chat(call("1"), call("2"), [], call("3"))
    chat.say("Tell a")
    [request] = gate.actions()
    gate.approve(request.id, by="alice", plan_hash=request.plan_hash)
    chat.say("Thanks")
    chat.say("Bye")
    assert tick() == []
    approve(gate, request)
    assert tick() and tick() == []
    chat.say("Any news?")
    assert_valid(chat.seen)
    assert "ticked" in chat.results["3"] and sent == (["a", "b"] if steps else ["a"])
    assert len(gate.actions()) == 1


@sqlite_only
@pytest.mark.parametrize("chat", ["OpenAI.session"], indirect=True)
def test_resuming_the_run_of_a_kept_request_sends_it_once_and_spares_the_session(chat, gate, sent, two_seats):
    chat = chat([send("a")], [], [], [send("a", "again")])
    chat.say("Tell a")
    old, kept = chat.stored, confirm(gate)
    chat.say("Thanks")
    approve(gate, kept)
    chat.stored = old
    chat.say(None)
    chat.say("Any news?")
    assert_valid(chat.seen)
    assert (chat.results["again"], sent) == ("sent to a", ["a"])


@three
@sqlite_only
def test_a_confirmed_request_does_not_break_the_order_of_a_turn(chat, gate, two_seats):
    chat = chat([send("a"), send("b")], [send("c")], [send("d"), send("c", "again")])
    chat.say("Tell a and b")
    confirm(gate, "b")
    chat.say("No, c")
    replaced = confirm(gate, "c")
    chat.say("First d")
    assert sorted(each.args["to"] for each in gate.actions(state="awaiting_approval")) == ["c", "d"]
    assert gate.action(replaced.id).state == "cancelled" and waiting(gate)["c"].confirmer == "alice"


def test_a_loop_of_your_own_keeps_a_request_until_the_yes_is_taken_back(gate, client, two_seats):
    def send(to: str) -> str:
        return "sent"

    signoff, here = Adapter(client, actor="alice"), {"conversation": "chat"}
    for to in "abc":
        signoff.call(send, {"to": to}, turn=to, call_id="1", **here)
    kept, taken_back = confirm(gate, "a"), confirm(gate, "b")
    told = {each.action.args["to"]: each.is_waiting for each in signoff.withdraw(**here)}
    assert told == {"a": True, "b": True, "c": False}
    gate.revoke(taken_back.id, by="alice")
    assert [(each.action.id, each.is_waiting) for each in signoff.withdraw(**here)] == [(taken_back.id, False)]
    approve(gate, kept)
    answers = [signoff.call(send, {"to": "a"}, turn=turn, call_id="1", **here) for turn in ("later", "a")]
    assert [(each.action.id, each.result, bool(each.ran)) for each in answers] == [
        (kept.id, "sent", True),
        (kept.id, "sent", False),
    ]


@three
@sqlite_only
def test_a_write_that_waits_only_for_its_turn_is_withdrawn_too(chat, gate, sent):
    chat = chat([send("a"), ("note", {"to": "x"}, "note"), send("b")])
    chat.say("Go")
    approve(gate, waiting(gate)["b"])
    chat.say(NO)
    gate.tick()
    assert_valid(chat.seen)
    assert ([each.state for each in gate.actions()], sent) == (["cancelled"] * 3, [])
    assert all(each.startswith("Not executed") for each in chat.results.values())


@three
def test_through_a_server_and_with_a_reused_id_only_the_waiting_call_is_withdrawn(chat, gate, client, sent):
    chat = chat([send("a", "1")], [], [send("b", "1")], [send("b", "2")], gate=client, actor=lambda _: "alice")
    chat.say("Tell a")
    approve(gate, waiting(gate)["a"])
    chat.say(None)
    chat.say("Tell b")
    old = waiting(gate)["b"]
    chat.say("Yes, do it")
    assert (gate.action(old.id).state, sent) == ("cancelled", ["a"]) and "withdrawn" in chat.seen[-2][2]
    assert waiting(gate)["b"].id != old.id


@three
@sqlite_only
@pytest.mark.parametrize("has_ended", [True, False])
def test_a_call_that_another_process_has_started_is_not_called_withdrawn(chat, gate, has_ended, monkeypatch):
    started, ends = threading.Event(), threading.Event()

    def slow(to: str) -> str:
        """Send slowly."""
        started.set()
        ends.wait(60)
        return "delivered"

    monkeypatch.setattr(left_behind, "_PATIENCE", 0.01)
    ours, other = chat([("slow", {"to": "a"}, "1")], tools=[slow]), chat(tools=[slow])
    ours.say("Go")
    other.stored, other.paused = ours.stored, getattr(ours, "paused", None)
    if isinstance(ours, chats.LangChain):
        ours.stored = copy.deepcopy(ours.stored)
    elif isinstance(ours, chats.OpenAI):
        other.way = "list"
    approve(gate, waiting(gate)["a"])
    resumed = meanwhile(lambda: other.say(None))
    assert started.wait(60)
    if has_ended:
        ends.set()
        resumed.result(60)
    ours.say(NO)
    ends.set()
    resumed.result(60)
    assert ours.results["1"] == "delivered" if has_ended else "still running" in ours.results["1"]
    assert [action.state for action in gate.actions()] == ["succeeded"]


@three
@sqlite_only
def test_another_conversation_in_the_same_task_keeps_its_request(chat, gate):
    ours, other = chat([send("a")]), chat([send("b")])
    ours.say("Tell a")
    other.say("Tell b")
    ours.say(NO)
    assert list(waiting(gate)) == ["b"]


@sqlite_only
@pytest.mark.parametrize("chat", ["LangChain.invoke"], indirect=True)
def test_the_waiting_call_of_a_sub_agent_is_withdrawn(chat, gate):
    inner = chat([send("a")]).build().builder.compile()

    @tool
    def helper(job: str) -> str:
        """Delegate."""
        return inner.invoke({"messages": [("user", job)]})["messages"][-1].text

    outer = chat([("helper", {"job": "Tell a"}, "1")], tools=[helper], exempt="helper")
    outer.say("Go")
    assert waiting(gate)
    outer.say(NO)
    assert not waiting(gate) and outer.seen[-2:] == [("result", "1", left_behind.NO_RESULT), ("user", NO)]


@sqlite_only
@pytest.mark.parametrize("chat", ["OpenAI.list", "Pydantic.run"], indirect=True)
def test_a_call_that_the_program_refuses_in_the_framework_is_withdrawn(chat, gate, two_seats):
    async def reject():
        state = await agents.RunState.from_string(agent := chat.build(), chat.stored[0])
        state.reject(*state.get_interruptions(), rejection_message="Not now")
        await chat.signoff.run(agent, state)

    chat = chat([send("a")])
    chat.say("Go")
    confirm(gate)
    if isinstance(chat, chats.OpenAI):
        asyncio.run(reject())
    else:
        chat.say(None, deferred_tool_results=chat.paused.build_results(approvals={"a": ToolDenied("Not now")}))
    assert (chat.results, waiting(gate)) == ({"a": "Not now"}, {})


def test_a_program_withdraws_only_its_own_agents_calls(gate, shop):
    with Served(gate) as served, Client(served.url, gate.tokens.create(agent="bot").secret) as bot:
        task = bot.task("chat", "alice")
        first, second = (task.call("email", EMAIL | {"body": body}) for body in "ab")
        approve(gate, gate.action(second.id))
        with Client(served.url, gate.tokens.create(agent="reader", tools=["lookup"]).secret) as other:
            assert other.task("chat", "alice").withdraw() == []
        assert [each.id for each in task.withdraw(approved=False)] == [first.id]
        assert task.call("email", EMAIL | {"body": "a"}).state == "awaiting_approval"


@sqlite_only
@pytest.mark.parametrize(
    ("answer", "before", "prompted", "shell"),
    [
        (claude.answer, "PreToolUse", "UserPromptSubmit", "Bash"),
        (Codex().answer, "PreToolUse", "UserPromptSubmit", "Bash"),
        (Gemini().answer, "BeforeTool", "BeforeAgent", "run_shell_command"),
    ],
)
def test_a_prompt_to_a_coding_agent_withdraws_what_is_undecided(gate, tmp_path, answer, before, prompted, shell):
    def hook(kind, **event):
        event |= {"hook_event_name": kind, "session_id": "s", "cwd": str(tmp_path)}
        return answer(event, lambda id: gate.task(id, "alice"), 0, lambda _: "", Asker())

    def run(command):
        hook(before, tool_name=shell, tool_input={"command": command}, tool_use_id=command)
        return max((each for each in gate.actions() if each.args["command"] == command), key=lambda each: each.id)

    rule = {"name": "both", "tools": [shell], "when": "args.command == 'frob ok'", "approvers": ["actor", "approver"]}
    activate(gate, {"rules": [rule]})
    kept, dropped, confirmed = run("frob li"), run("frob all"), run("frob ok")
    gate.approve(confirmed.id, by="alice", plan_hash=confirmed.plan_hash)
    approve(gate, kept)
    assert hook(prompted, prompt="Look around", agent_id="sub") == {}
    said = hook(prompted, prompt=NO)["hookSpecificOutput"]
    assert "frob all" in said["additionalContext"] and "frob li" not in said["additionalContext"]
    assert (said["hookEventName"], gate.action(dropped.id).state) == (prompted, "cancelled")
    assert hook(prompted, prompt="Go on") == {} and gate.action(confirmed.id).state == "awaiting_approval"
    assert (run("frob li").state, run("frob all").state) == ("executing", "awaiting_approval")
