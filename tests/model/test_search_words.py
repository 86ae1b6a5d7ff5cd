import pytest

from signoff.model.search_words import holds, tag, terms, words

FOUND = [
    *((typed, "Refund 1280.00 CNY") for typed in ("1280", "1,280", "1,280.00", "1280.0", "1.280,00", "1 280", "1'280")),
    *((typed, "Refund ¥1,280.00.") for typed in ("1280", "$1280", "1280元", "１２８０", "1280CNY", "refund 1280")),
    ("1280", "1.280,50 EUR"),
    ("1280.5", "1,280.50"),
    *((typed, "points -25000") for typed in ("-25,000", "−25000", "-$25,000.00")),
    ("128000", "1,28,000"),
    ("0.5", "fee:0.50"),
    ("#4471", "order ORD-4471,"),
    ("102", "IN (101,102,103)"),
    ("0042", "ORD20260042"),
    ("8821345", "ORD-2026008821345"),
    ("STRASSE", "Hauptstraße"),
    ("ΟΔΟΣ", "οδος"),
    ("istanbul", "İSTANBUL"),
    ("e\u0301le\u0300ve", "ÉLÈVE"),
    ("重复", "这是重复退款"),
    ('50% a_b o\'neil "x" c:\\d', 'C:\\d "X" O\'Neil a_b 50%'),
    ("b", "a\0b \ud800"),
]
NOT_FOUND = [
    *(("1280", text) for text in ("12800", "11280", "12.80", "0.1280", "1,280,000", "9f3a1280bc77de01a2b3c4d5")),
    ("1280.00", "1280.50"),
    ("280", "1,280.00"),
    ("%", "anything"),
    ("a_c", "abc"),
    ("one two", "one"),
    (tag("by", "bob"), "nobody"),
]


@pytest.mark.parametrize(("typed", "text"), FOUND, ids=ascii)
def test_it_is_found(typed, text):
    assert holds(words([text]), terms(typed))


@pytest.mark.parametrize(("typed", "text"), NOT_FOUND, ids=ascii)
def test_it_is_not_found(typed, text):
    assert not holds({*words([text]), tag("by", "bob")}, terms(typed))
