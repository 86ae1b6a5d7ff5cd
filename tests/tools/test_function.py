import asyncio
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import partial
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field

from signoff import Execution, Failed, Preview, Target
from tests.support import approve, refused


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


class Address(BaseModel):
    city: str
    floor: int = 1


def test_the_tool_gets_its_own_types_and_people_see_their_json(gate, task):
    got = []

    @gate.tool(effects={"external"})
    def ship(to: Address, price: Decimal, tags: set[str], on: date, speed: Speed = Speed.SLOW, memo: str = None):  # noqa: RUF013
        got.append((to, price, tags, on, speed, memo))

    action = task.call("ship", '{"to": {"city": "西安"}, "price": "9.90", "tags": ["b", "a"], "on": "2030-01-02"}')
    shown = {"to": {"city": "西安", "floor": 1}, "price": "9.90", "tags": ["a", "b"], "on": "2030-01-02"}
    assert action.args == shown | {"speed": "slow", "memo": None}
    assert approve(gate, action).wait(0).state == "succeeded"
    assert got == [(Address(city="西安"), Decimal("9.90"), {"a", "b"}, date(2030, 1, 2), Speed.SLOW, None)]


def test_the_schema_has_the_docstring_and_the_constraints_but_not_the_execution(gate):
    @gate.tool(effects="read", name="orders.find")
    def find(schema: str, run: Execution, limit: int = Field(5, ge=1)):
        """Find orders."""

    (tool,) = gate.schemas()
    parameters = tool["parameters"]
    assert (tool["name"], tool["description"], parameters["required"]) == ("orders.find", "Find orders.", ["schema"])
    assert list(parameters["properties"]) == ["schema", "limit"]
    assert parameters["properties"]["limit"]["minimum"] == 1


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ({}, "to: Field required"),
        ({"to": {"city": "X"}, "sped": "fast"}, "Did you mean 'speed'?"),
        ({"to": {"city": "X", "flor": 2}}, "to.flor: No such argument"),
        ({"to": {"city": "X"}, "speed": "warp"}, "'slow' or 'fast'"),
        ({"to": {"city": "X"}, "run": {}}, "run: No such argument"),
        ({"to": {"city": "\ud800"}}, "surrogate"),
    ],
)
def test_arguments_that_do_not_fit_are_denied_with_what_to_correct(gate, task, args, said):
    @gate.tool(effects="reversible")
    def ship(to: Address, run: Execution, speed: Speed = Speed.SLOW): ...

    action = task.call("ship", args)
    assert (action.state, action.code) == ("denied", "invalid_arguments")
    assert said in action.message


def test_the_execution_names_the_action_and_the_targets_that_people_saw(gate, task):
    runs = []

    @gate.tool(effects="external")
    def notify(context: Execution):
        runs.append(context)

    notify.preview(lambda: Preview("Notify", targets=[Target("user", 7, version="v2")]))
    action = approve(gate, task.call("notify", {})).wait(0)
    (run,) = runs
    assert (run.idempotency_key, run.plan_hash, run.attempt) == (action.idempotency_key, action.plan_hash, 1)
    assert (run.actor, run.targets) == ("alice", (Target("user", 7, version="v2"),))


def test_an_async_tool_and_preview_can_be_called_from_sync_code(gate, task):
    @gate.tool(effects="reversible")
    async def double(n: int):
        await asyncio.sleep(0)
        return 2 * n

    @double.preview
    async def _(n):
        return Preview(f"Double {n}")

    action = task.call("double", {"n": "21"})
    assert (action.summary, action.result) == ("Double 21", 42)


def test_what_a_partial_has_bound_is_not_the_models_to_see_or_choose(gate, task):
    def charge(client, cents: int, run: Execution, api_key: str):
        """Charge a card."""
        return [client, cents, run.attempt, api_key == "sk-live"]

    gate.tool(partial(charge, "client", api_key="sk-live"), effects="reversible")
    (tool,) = gate.schemas()
    assert (tool["description"], list(tool["parameters"]["properties"])) == ("Charge a card.", ["cents"])
    assert task.call("charge", {"cents": "5"}).result == ["client", 5, 1, True]
    assert task.call("charge", {"cents": 5, "api_key": "mine"}).state == "denied"


def test_a_validator_that_changes_the_value_each_time_is_caught(gate, task):
    @gate.tool(effects="reversible")
    def pay(cents: Annotated[int, AfterValidator(lambda value: value * 100)]): ...

    assert task.call("pay", {"cents": 1}).code == "invalid_tool"


def test_a_result_that_cannot_be_stored_is_still_a_success(gate, task):
    gate.tool(lambda: object(), name="odd", effects="reversible")
    action = task.call("odd", {})
    assert action.state == "succeeded"
    assert "could not be stored" in action.result


def plain(order: str): ...
def star(*orders: str): ...
def lazy(orders: Iterable[str]): ...
def opaque(lock: asyncio.Lock): ...
def unreadable(order: "Nowhere"): ...  # noqa: F821
def generator():
    yield


@pytest.mark.parametrize(
    ("fn", "options", "said"),
    [
        (plain, {"effects": ()}, "Say what the tool does"),
        (plain, {"effects": {"mony"}}, "Did you mean 'money'"),
        (plain, {"timeot": 3}, "Did you mean 'timeout'"),
        (plain, {"effect_key": "ordr"}, "Did you mean 'order'"),
        (plain, {"no_effect": ["ValueError"]}, "exception classes"),
        (plain, {"batch": "some"}, "atomic"),
        (plain, {"name": "plain.undo"}, "compensations"),
        (star, {}, "needs a name"),
        (lambda self, order: None, {}, "method of an object"),
        (lazy, {}, "as a list"),
        (opaque, {}, "cannot be described as JSON"),
        (unreadable, {}, "Nowhere"),
        (generator, {}, "generator"),
    ],
)
def test_a_mistake_in_a_declaration_is_reported_at_once(gate, fn, options, said):
    with refused("invalid_tool", said):
        gate.tool(fn, **{"effects": "read", **options})
    assert gate.schemas() == []


def test_a_second_tool_of_one_name_and_a_hook_with_a_stray_argument_are_refused(gate):
    tool = gate.tool(plain, effects="read")
    with refused("invalid_tool", "already"):
        gate.tool(plain, effects="money")
    with refused("invalid_tool", "Did you mean 'order'"):
        tool.preview(lambda orders: None)


def test_an_iterator_is_stored_and_still_reaches_the_caller_whole(gate, task):
    @gate.tool(effects="read")
    def shares(among: list[int]):
        return (Decimal(6) / count for count in among)

    with task:
        assert list(shares([1, 2])) == [6, 3]
        assert gate.actions()[-1].result == ["6", "3"]
        with pytest.raises(Failed, match="DivisionByZero"):
            shares([1, 0])


def test_the_log_says_where_a_tool_or_preview_raised_and_nothing_that_it_was_given(gate, task, caplog):
    caplog.set_level("WARNING", "signoff.tools")

    @gate.tool(effects="reversible", timeout=60, no_effect=[PermissionError])
    def find(name: str):
        raise PermissionError if name == "known" else KeyError(name)

    @find.preview
    def show(name: str):
        return Preview(f"Find {1 / len(name)}")

    assert task.call("find", {"name": "known"}).state == "failed"
    assert task.call("find", {"name": "private"}).state == "outcome_unknown"
    assert task.call("find", {"name": ""}).code == "preview_failed"
    call, preview = caplog.messages
    assert call.startswith(f'The call of find raised KeyError:\n  File "{__file__}"') and "private" not in call
    assert "ZeroDivisionError" in preview and "in show" in preview


def test_a_gated_call_inside_a_tool_does_not_tell_the_model_how_to_approve_it(gate, task):
    @gate.tool(effects="external")
    def inner():
        pass

    @gate.tool(effects="reversible")
    def outer():
        inner()

    with task:
        message = task.call("outer", {}).message
    [waiting] = gate.actions(state="awaiting_approval")
    assert waiting.id in message and waiting.plan_hash[:12] not in message
