import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.views.cards.text import hides, visible, visible_lines


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("invoice\u202efdp.exe", "invoice⟨U+202E⟩fdp.exe"),
        ("ad\u200b\u200bmin", "ad⟨U+200B×2⟩min"),
        ("\x1b[2J\x9b1m\x07", "⟨U+001B⟩[2J⟨U+009B⟩1m⟨U+0007⟩"),
        ("safe\rrm -rf", "safe⟨U+000D⟩rm -rf"),
        ("a\u2028b\xa0c\u3164", "a⟨U+2028⟩b⟨U+00A0⟩c⟨U+3164⟩"),
        ("hi\U000e0041", "hi⟨U+E0041⟩"),
        ("a\ufe0f", "a⟨U+FE0F⟩"),
        ("ls" + " " * 200 + "; rm", "ls⟨U+0020×200⟩; rm"),
        (" " * 200 + "rm", "⟨U+0020×200⟩rm"),
        ("好" + "\u3000" * 30 + "坏", "好⟨U+3000×30⟩坏"),
        ("a" + "\n" * 50 + "b", "a↵⟨U+000A×49⟩↵b"),
        ("e" + "\u0301" * 40, "e⟨U+0301×40⟩"),
    ],
)
def test_what_could_hide_or_reorder_text_is_spelt_out(text, shown):
    assert visible(text) == shown
    assert hides(text)


@pytest.mark.parametrize(
    "text",
    ["\u3000\u3000退款：128 元（已确认）。", "مرحبا שלום", "Tiếng Việt, हिन्दी", "❤\ufe0f 👍", " " * 16 + "return x"],
)
def test_ordinary_text_in_any_script_is_left_alone(text):
    assert visible(text) == text
    assert not hides(text)


def test_line_ends_and_tabs_are_drawn_and_earn_no_warning():
    assert visible_lines("a\tb\r\nc\n\nd") == ["a⇥b␍", "c", "", "d"]
    assert not hides("a\tb\r\nc\n\nd")


@settings(deadline=None, database=None)
@given(st.text(st.characters(exclude_categories=())))
def test_no_control_or_format_character_ever_gets_through(text):
    assert not {unicodedata.category(char) for char in visible(text)} & {"Cc", "Cf", "Cs", "Zl", "Zp"}
