"""A number in JSON text reaches the tool as it would have without the gate."""

import json
from decimal import Decimal
from typing import Any

import pytest

from signoff import Tool
from tests.support import approve, refused

NUMBERS = "[37.774929500000003, 1.0, 1, -0.0, 1e2, 1e17, 1e-400, 1.00000000000000000001, 18446744073709551617]"


@pytest.mark.parametrize("effects", ["reversible", "external"])
@pytest.mark.parametrize("kind", ["function", "schema"])
def test_each_number_arrives_as_a_json_reader_gives_it(gate, open_gate, task, kind, effects):
    got = []

    def place(at: Any):
        got.append(at)

    if kind == "function":
        gate.tool(place, effects=effects)
    else:
        gate.add(Tool("place", {"properties": {"at": {}}}, lambda args: place(**args), effects=effects))
    text = f'{{"at": {NUMBERS}}}'
    action = task.call("place", text, key="k")
    if effects == "external":
        open_gate().edit(action.id, by="bob", args=text.replace("[", "[2.0, "))
        approve(gate, task.call("place", text, key="k"), "alice").wait(0)
        assert repr(got[0].pop(0)) == "2.0"
    assert [(type(each), repr(each)) for each in got[0]] == [(type(each), repr(each)) for each in json.loads(NUMBERS)]


def test_only_a_decimal_gets_all_the_digits_also_through_an_edit_elsewhere(gate, open_gate, task):
    got = []

    @gate.tool(effects="external")
    def pay(exact: list[Decimal], either: float | str, near: float):
        got.append((exact, either, near))

    text = '{"exact": [N], "either": N, "near": N}'
    first = task.call("pay", text.replace("N", "0.10000000000000000001"), key="k")
    with refused("key_conflict"):
        task.call("pay", text.replace("N", "0.10000000000000000002"), key="k")
    open_gate().edit(first.id, by="bob", args=text.replace("N", "0.20000000000000000001"))
    approve(gate, first.wait(0), "alice").wait(0)
    assert got == [([Decimal("0.20000000000000000001")], 0.2, 0.2)]


def test_a_schema_that_asks_for_an_integer_gets_one_and_1_0_is_the_same_call_as_1(gate, task):
    schema = {"properties": {"count": {"type": "integer"}, "rate": {"type": "number"}}}
    gate.add(Tool("set", schema, lambda args: repr(args), effects="external"))
    action = task.call("set", '{"count": 2.0, "rate": 1.0}')
    assert task.call("set", '{"count": 2, "rate": 1}').id == action.id
    assert approve(gate, action).wait(0).result == "{'count': 2, 'rate': 1.0}"
    assert task.call("set", '{"rate": 1e400}').code == "invalid_arguments"
