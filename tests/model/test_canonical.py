import json
from decimal import Decimal

import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import SecretStr

from signoff.model import bounds, canonical
from signoff.model.masking import MASK
from tests.support import refused

quick = settings(deadline=None, database=None, derandomize=True, suppress_health_check=["too_slow"])


def trees(numbers, keys):
    leaves = st.none() | st.booleans() | st.text(max_size=8) | numbers
    return st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=12)


floats = st.floats(allow_nan=False, allow_infinity=False)
values = trees(floats | st.integers(-(10**40), 10**40), st.sampled_from(["$int", "$$int", "$", "a", "é", "😀"]))


@quick
@given(values)
@example(1.2345678901234567e20)
@example([2**53 - 1, 2**53, float(2**53), -(2**53)])
@example({"$int": "12"})
def test_what_is_written_reads_back_equal_and_is_written_the_same_again(value):
    text = canonical.dumps(value)
    assert canonical.loads(text) == value
    assert canonical.dumps(canonical.loads(text)) == text


@quick
@given(trees(floats | st.integers(1 - 2**53, 2**53 - 1), st.text("abé😀\uffff", max_size=3)))
def test_it_is_rfc_8785_wherever_that_is_defined(value):
    assert canonical.dumps(value) == rfc8785.dumps(value).decode()


@quick
@given(values)
def test_json_text_gives_what_the_mapping_gives(value):
    assert canonical.plain(canonical.parse(json.dumps(value))) == canonical.plain(value)


def test_the_order_of_keys_and_of_a_set_makes_no_difference():
    assert canonical.dumps(canonical.plain({"b": {"y", "x"}, "a": 1.0})) == '{"a":1,"b":["x","y"]}'


def test_a_fraction_that_a_float_would_round_keeps_its_digits():
    numbers = canonical.parse("[0.1, 12345678901234567.89]")
    assert (numbers, str(numbers[1])) == ([0.1, 12345678901234567.89], "12345678901234567.89")
    assert type(canonical.plain(numbers)[1]) is float


class Endless:
    """Unwraps for ever, as a mock does."""

    def get_secret_value(self):
        return self


@pytest.mark.parametrize(
    "value", [float("nan"), float("-inf"), Decimal("NaN"), object(), b"\xff", {1: "a", "1": "b"}, Endless()], ids=type
)
def test_what_json_cannot_hold_is_refused(value):
    with refused("invalid_arguments"):
        canonical.plain({"value": value}, reveal=True)


def test_a_structure_that_holds_itself_or_multiplies_is_refused():
    loop, bomb = [], ["x" * 1000]
    loop.append(loop)
    for _ in range(30):
        bomb = [bomb, bomb]
    for value in (loop, bomb, 10**bounds.NUMBER_DIGITS, Decimal("1e999999")):
        with refused("too_large"):
            canonical.plain(value)


def test_a_pydantic_secret_is_revealed_only_on_request():
    assert canonical.plain([SecretStr("hunter2")]) == [MASK]
    assert canonical.plain([SecretStr("hunter2")], reveal=True) == ["hunter2"]
