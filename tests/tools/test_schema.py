import pytest

from signoff import Tool
from tests.support import approve, refused

RETRY = {"type": "object", "default": {}, "properties": {"times": {"type": "integer", "default": 3}}}
SCHEMA = {
    "type": "object",
    "required": ["host"],
    "properties": {
        "host": {"type": "string"},
        "memo": {"type": "string", "default": None},
        "retry": RETRY,
        "rules": {"type": "array", "uniqueItems": True},
    },
}


@pytest.fixture
def run(gate, task):
    def run(args, schema=SCHEMA):
        gate.add(Tool("echo", schema, lambda args, run: args, effects={"external"}))
        action = task.call("echo", args)
        return action if action.done else approve(gate, action).wait(0)

    return run


def test_defaults_are_filled_in_at_every_depth_before_anyone_approves(run):
    action = run({"host": "a"})
    assert action.args == action.result == {"host": "a", "retry": {"times": 3}}


def test_a_default_that_would_break_the_schema_stays_out(run):
    schema = {"properties": {"id": {}, "name": {"default": "x"}}, "maxProperties": 1}
    assert run({"id": 1}, schema).result == {"id": 1}


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ({}, "host: Field required"),
        ({"host": 5}, "host: 5 is not of type 'string'"),
        ({"host": "a", "retyr": {}}, "Did you mean 'retry'?"),
        ({"host": "a", "rules": [{"n": 1}, {"n": 1.0}]}, "listed twice"),
    ],
)
def test_arguments_that_do_not_fit_the_schema_are_denied(run, args, said):
    action = run(args)
    assert (action.state, action.code) == ("denied", "invalid_arguments")
    assert said in action.message


def test_a_schema_may_allow_names_that_it_does_not_list(run):
    assert run({"host": "a", "more": 1}, SCHEMA | {"additionalProperties": True}).result["more"] == 1


def test_ten_thousand_objects_are_checked_for_uniqueness(run):
    assert run({"host": "a", "rules": [{"n": n} for n in range(10_000)]}).state == "succeeded"


def test_a_reference_to_nothing_denies_the_call(run):
    assert run({"x": 1}, {"properties": {"x": {"$ref": "#/$defs/missing"}}}).code == "invalid_tool"


@pytest.mark.parametrize("schema", [{"type": "thing"}, {"default": object()}, "text"])
def test_what_is_not_a_schema_is_refused(schema):
    with refused("invalid_tool"):
        Tool("bad", schema, lambda args: None, effects="read")
