import json
from urllib.parse import quote

import pytest

from signoff.model.masking import MASK, Scrubber, find

SECRET = {"writeOnly": True}


@pytest.mark.parametrize(
    ("part", "value", "path"),
    [
        ({"format": "password"}, "s", ()),
        ({"anyOf": [{"type": "null"}, SECRET]}, "s", ()),
        ({"$ref": "#/$defs/a%20b"}, "s", ()),
        ({"$ref": "#/$defs/either/anyOf/1"}, "s", ()),
        ({"$ref": "#token"}, "s", ()),
        ({"$ref": "token.json"}, "s", ()),
        ({"items": SECRET}, ["s"], (0,)),
        ({"items": [{}, SECRET]}, ["open", "s"], (1,)),
        ({"prefixItems": [{}, SECRET]}, ["open", "s"], (1,)),
        ({"properties": {"user": {}}, "additionalProperties": SECRET}, {"user": "u", "key": "s"}, ("key",)),
        ({"patternProperties": {"_key$": SECRET}}, {"user": "u", "api_key": "s"}, ("api_key",)),
    ],
)
def test_a_secret_is_found_however_the_schema_reaches_it(part, value, path):
    named = {"anchored": {"$anchor": "token", **SECRET}, "file": {"$id": "token.json", **SECRET}}
    schema = {"properties": {"x": part}, "$defs": {"a b": SECRET, "either": {"anyOf": [{}, SECRET]}, **named}}
    assert find(schema, {"x": value}) == {("x", *path): "s"}


@pytest.mark.parametrize("spell", [str, repr, json.dumps, quote, lambda text: repr(text.encode())])
@pytest.mark.parametrize("repeat", [1, 1000])
def test_a_secret_is_masked_however_an_error_spells_it(spell, repeat):
    secret = 'pä"ss/ w\n' * repeat
    assert Scrubber({("x",): secret})(spell(secret)).strip("b'\"") == MASK
