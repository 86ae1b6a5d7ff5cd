from collections import defaultdict

import pytest

from tests.soak.__main__ import problems

GOOD = {"ends": {3: ("a", "succeeded")}, "effects": [(3, "hash")], "stored": {"a": "succeeded"}}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({}, None),
        ({"effects": [(3, "hash")] * 2}, "2 times"),
        ({"effects": [(3, "another hash")]}, "unapproved"),
        ({"effects": []}, "0 effects"),
        ({"stored": {}}, "stored as None"),
        ({"stored": {"a": "succeeded", "b": "expired"}}, "made 2 actions"),
        ({"ends": {}}, "did not end"),
    ],
)
def test_the_soak_objects_to_each_broken_promise(change, said):
    found = list(problems(1, ayes=defaultdict(set, hash={"bob", "sue"}), **GOOD | change))
    assert [said in each for each in found] == ([True] if said else [])
