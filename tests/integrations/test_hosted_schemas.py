"""A hosted tool whose schema is faulty, or says more than the gate can check."""

import json
import random
import socket

import pytest

from signoff import SignoffError
from signoff.model import masking
from signoff.model.masking import MASK
from signoff.server.pages.inbox.forms import Form
from signoff.tools.arguments import SchemaValidator
from signoff.tools.foreign_schema import checkable, is_sound
from tests.integrations.test_hosted import Host, schema
from tests.marks import sqlite_only
from tests.support import activate, approve

SECRET, TEXT = {"type": "string", "writeOnly": True}, {"type": "string"}
DRAFT = "http://json-schema.org/draft-0{}/schema#".format
LETTERS, DIGITS = TEXT | {"pattern": r"^\p{L}+$"}, TEXT | {"pattern": r"^\d+$"}


def nested(depth, inner):
    return schema(x=nested(depth - 1, inner)) if depth else inner


def of(part, **root):
    return schema(x=part, size={"type": "integer"}, word=SECRET) | root


#: A schema, and a value of `x` that its tool takes.
FAULTY = {
    "int": (of({"type": "int"}), 5),
    "a list of types": (of({"type": ["str", "null"]}), "a"),
    "required on a property": (of(schema(y=TEXT | {"required": True}) | {"required": True}), {"y": "a"}),
    "required at the root": (of({}, required=True), 1),
    "required but not listed": (schema(size={"type": "integer"}, word=SECRET) | {"required": ["x", "x"]}, 1),
    "a type for a schema": (of("string"), "a"),
    "null for a schema": (of(None), "a"),
    "null keywords": (of(dict.fromkeys(["title", "enum", "properties", "anyOf", "items", "format", "$ref"])), {"y": 1}),
    "wrong shapes": (of({"title": 7, "enum": "a", "properties": [], "allOf": {}, "minLength": "1"}), {"y": 1}),
    "dangling": (of({"$ref": "#/$defs/gone"}), {"y": [1]}),
    "dangling at the root": (schema(size={"type": "integer"}, word=SECRET) | {"$ref": "#/definitions/gone"}, 1),
    "to no schema": (
        of({"anyOf": [{"$ref": "#/properties"}, {"$ref": "#/type/x"}, {"$ref": "#/type"}]}),
        1,
    ),
    "circular": (of({"$ref": "#/$defs/a"}, **{"$defs": {"a": {"allOf": [{"$ref": "#/properties/x"}]}}}), 1),
    "a faulty target": (of({"$ref": "#/components/a"}, components={"a": {"type": "int", "required": True}}), {"y": 1}),
    "a tuple of draft 4": (of({"type": "array", "items": [TEXT, {"type": "integer"}]}), ["a", 1]),
    "a limit of draft 4": (of({"type": "number", "minimum": 0, "exclusiveMinimum": True}), 1),
    "newer than its draft": (of({"exclusiveMinimum": 0, "items": True, "required": []}, **{"$schema": DRAFT(4)}), 1),
    "a newer tuple": (of({"prefixItems": [TEXT], "items": False}, **{"$schema": DRAFT(7)}), ["a"]),
    "draft 3": (of({"type": "any", "required": True, "dependencies": {"a": "b"}}, **{"$schema": DRAFT(3)}), {"a": 1}),
    "an unknown draft": (of({"$schema": 4, "$id": "#/properties/x"}, **{"$schema": "urn:ours"}), 1),
    "no address for a draft": (of({}, **{"$schema": ["x"]}), 1),
    "a root that is no object": (of({}, type="dict"), 1),
    "patterns": (of({"patternProperties": {"(?<x>": TEXT}, "additionalProperties": False}), {"y": "a"}),
    "one of two patterns": (of({"oneOf": [LETTERS, {"$ref": "#/$defs/d"}]}, **{"$defs": {"d": DIGITS}}), "12"),
    "not a pattern": (of({"not": DIGITS}), "a"),
    "if a pattern": (of({"if": DIGITS, "then": {"maxLength": 1}}), "abc"),
    "unevaluated": (of({"$ref": "other.json", "unevaluatedProperties": False}), {"y": 1}),
    "nullable": (of(TEXT | {"nullable": True}), None),
    "cents": (of({"type": "number", "multipleOf": 0.01}), 19.99),
    "infinite": (of({"type": "number", "maximum": float("inf"), "default": float("nan")}), 1),
    "deep": (of(nested(40, TEXT)), {"x": {}}),
}


def goes_through(gate, agent, value, name="mail"):
    agent.task = agent.task if name == "mail" else gate.task(name, actor="alice")
    args = {"x": value, "size": 1, "word": "hunter2hunter2"}
    assert agent.call(args | {"size": "large"}, name).code == "invalid_arguments", name
    action = agent.call(args, name)
    assert (action.state, action.args, agent.ran) == ("awaiting_approval", args | {"word": MASK}, []), name
    with pytest.raises(SignoffError, match="size"):
        gate.edit(action.id, by="bob", args=action.args | {"size": "large"})
    approve(gate, gate.edit(action.id, by="bob", args=action.args | {"size": 2}))
    assert agent.call(args, name).state == "succeeded" and agent.ran == [args | {"size": 2}], name


@sqlite_only
def test_the_tool_is_called_after_approval_and_the_rest_is_checked(gate):
    activate(gate, {"never": [{"name": "huge", "tools": ["*"], "when": "args.size > 9"}]})
    for name, (declared, value) in FAULTY.items():
        goes_through(gate, Host(gate, schema=declared), value, name)
        stored = checkable(declared)
        assert checkable(stored) == stored and len(Form(stored, {"x": value, "size": 1}).fields) == 3, name


@sqlite_only
@pytest.mark.parametrize("name", ["deep", "infinite"])
def test_the_same_through_a_server(gate, client, name):
    goes_through(gate, Host(client, schema=FAULTY[name][0]), FAULTY[name][1])


@sqlite_only
def test_a_remote_reference_is_not_fetched(gate):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.json"
        goes_through(gate, Host(gate, schema=of({"$ref": address}, **{"$schema": address})), 1)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@sqlite_only
@pytest.mark.parametrize(
    "declared",
    [
        {"properties": None},
        {"properties": ["x"]},
        {"anyOf": [schema("x"), schema("y")]},
        schema("x", more={"$ref": "#", "default": {}}),
    ],
)
def test_the_policy_hides_an_argument_of_any_schema(gate, declared):
    activate(gate, {"tools": {"mail": {"secrets": ["x"]}}})
    action = Host(gate, schema=declared).call({"x": "hunter2"})
    assert (action.state, action.args) == ("awaiting_approval", {"x": MASK})


@sqlite_only
def test_a_change_in_what_is_not_checked_cancels_the_plan(gate):
    action = Host(gate, schema=of({"type": "int"})).call({"x": 1})
    Host(gate, schema=of({"type": "str"})).call({"x": 1})
    assert gate.action(action.id).code == "tool_changed"


CIRCLE = {"a": {"allOf": [{"$ref": "#/$defs/b"}]}, "b": schema(y=SECRET) | {"allOf": [{"$ref": "#/$defs/a"}]}}


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        (of({"type": "str", "writeOnly": "true"}), "hunter2"),
        (of({"$ref": "#/gone", "format": "password"}), "hunter2"),
        (of({"items": [TEXT, SECRET]}), ["a", "hunter2"]),
        (of({"anyOf": SECRET}), "hunter2"),
        (of({"extends": schema(y=SECRET)}), {"y": "hunter2"}),
        (of({"patternProperties": {r"\p{L}": SECRET}}), {"y": "hunter2"}),
        (of({"patternProperties": {"y": {"$ref": "#/properties/word"}}}), {"y": "hunter2"}),
        (of({"if": DIGITS, "else": SECRET}), "hunter2"),
        (of({"$ref": "#/$defs/a"}, **{"$defs": CIRCLE}), {"y": "hunter2"}),
        (of({"$ref": "#a"}, definitions={"a": SECRET | {"$id": "#a"}}), "hunter2"),
        (of({"$ref": "#/$defs/a/oneOf/1"}, **{"$defs": {"a": {"oneOf": [DIGITS, SECRET]}}}), "hunter2"),
        (of({"properties": None}), {"password": "hunter2"}),
    ],
)
def test_a_secret_in_a_part_that_is_not_checked_stays_masked(declared, value):
    args = SchemaValidator(stored := checkable(declared)).check({"x": value}).plain
    assert "hunter2" not in str(masking.mask(args, masking.find(stored, args)))


@pytest.mark.parametrize(
    ("marks", "rest", "hidden"),
    [
        ({"^pin": SECRET, "^t": TEXT}, False, {"pin", "pin2"}),
        ({r"^\p{L}+\d$": {"$ref": "#/properties/word"}}, True, {"pin2"}),
        ({"^pin$": SECRET}, SECRET, {"pin", "pin2", "more"}),
        ({"^(?!t)": SECRET}, True, {"pin", "pin2", "to", "more"}),
        ({"^(a+)+$": SECRET}, True, set()),
    ],
)
def test_a_name_pattern_hides_the_listed_and_unlisted_names_that_it_may_match(marks, rest, hidden):
    stored = checkable(of(schema(pin=TEXT, to=TEXT) | {"patternProperties": marks, "additionalProperties": rest}))
    found = masking.find(stored, {"x": dict.fromkeys(("pin", "pin2", "to", "more", "a" * 60 + "!"), "v")})
    assert {name for _, name in found if "!" not in name} == hidden and checkable(stored) == stored


@sqlite_only
def test_the_policys_secrets_leave_those_of_the_schema(gate):
    activate(gate, {"tools": {"mail": {"secrets": ["x"]}}})
    action = Host(gate, schema={"patternProperties": {"^y": SECRET}}).call(dict.fromkeys("xyz", "hunter2"))
    assert action.args == {"x": MASK, "y": MASK, "z": "hunter2"}


def test_a_reference_that_is_moved_under_an_id_is_read_the_same_again():
    inner = {"$id": "urn:inner", "if": DIGITS | {"$anchor": "a"}, "properties": {"y": {"$ref": "#/if"}}}
    stored = checkable(of(inner))
    assert checkable(stored) == stored
    SchemaValidator(stored).check({"x": {"y": "1"}})


def test_a_sound_schema_is_kept_whole():
    tree = schema(kids={"items": {"$ref": "#/$defs/tree"}}, pattern={"oneOf": [TEXT, {"const": {"pattern": 1}}]})
    sound = of({"$ref": "#/$defs/tree", "not": TEXT}, **{"$defs": {"tree": tree}, "$schema": DRAFT(7)})
    assert json.dumps(checkable(sound)) == json.dumps(sound) and is_sound(sound) and is_sound(of(LETTERS))
    assert not any(is_sound(FAULTY[name][0]) for name in ("int", "dangling", "circular", "a tuple of draft 4"))


def test_any_keywords_in_any_shape_give_a_schema_that_can_be_used():
    chance = random.Random(1)
    words = """type properties required items prefixItems additionalItems additionalProperties patternProperties anyOf
        allOf oneOf not if then else enum const default title format minimum exclusiveMinimum multipleOf $ref $defs $id
        id $schema $anchor dependencies dependentSchemas unevaluatedProperties contains writeOnly extends x x-unchecked
    """
    keywords = words.split()
    plain = [None, True, False, 0, 1.5, ["x"], [], "", "x", "object", "#", "#/properties/x", "#/properties", "#a"]
    plain += map(DRAFT, (3, 4, 7))

    def made(depth):
        if depth and chance.random() < 0.15:
            return [made(depth - 1) for _ in range(2)]
        if depth and chance.random() < 0.6:
            return {key: made(depth - 1) for key in chance.sample(keywords, 4)}
        return chance.choice(plain)

    for _ in range(100):
        declared = schema(x=made(3)) | {key: made(3) for key in chance.sample(keywords, 3)}
        stored = checkable(declared)
        assert checkable(stored) == stored, declared
        checker = SchemaValidator(stored)
        for args in ({"x": 1}, {"x": {"x": ["x"], "type": 1}}, {"x": [{}, 1]}):
            try:
                checker.check(args)
            except SignoffError as error:
                assert error.code == "invalid_arguments", declared
            masking.find(stored, args)
            Form(stored, args)
