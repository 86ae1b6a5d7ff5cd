import pytest

from signoff.views.cards.look_alikes import warnings


def said(value):
    return " ".join(map(str, warnings(value)))


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("li@ex\u0430mple.com", "li@ex⟨U+0430⟩mple.com only looks like li@example.com: it holds U+0430 CYRILLIC"),
        ("b\u03bfb@example.com", "GREEK SMALL LETTER OMICRON"),
        ("li@example.c\u043em", "CYRILLIC SMALL LETTER O"),
        ("li@example.\u0441\u043e", "CYRILLIC"),
        ("li@\u0430\u0440\u0440\u04cf\u0435.com", "CYRILLIC"),
        ("иван@пoчта.рф", "LATIN SMALL LETTER O"),
        ("li@xn--pypal-4ve.com", "looks like li@paypal.com"),
        ("https://XN--80AK6AA92E.com/login", "CYRILLIC"),
        ("https://\u0261oogle.com/a?b", "looks like google.com"),
        ("li@m\u0131crosoft.com", "DOTLESS I"),
        ("li@\uff45xample.com", "FULLWIDTH"),
        ("li@example\u2024com", "ONE DOT LEADER"),
        ("li@exam\u200bple.com", "ZERO WIDTH SPACE"),
        ("li@exam\u200dple.com", "ZERO WIDTH JOINER"),
        ("www.p\u0430ypal.com", "CYRILLIC"),
        ("https://bank.example@rival.example/login", "starts with bank.example, but leads to rival.example"),
        ("li@paypaI.com", "a capital i"),
        ("li@example.com, wu@example.com, eve@examp1e.com", "examp1e.com and example.com look alike"),
        ("li@modern.example eve@modem.example", "look alike"),
        ("li@example.com eve@exámple.com", "look alike"),
    ],
)
def test_an_imitation_is_named_wherever_it_is(address, words):
    for value in ({"to": address}, {"a": [{"b": f"Write to <{address}>."}]}, {"body": f"请发给{address}，谢谢"}):
        assert words in said(value)


@pytest.mark.parametrize(
    "honest",
    [
        "иван.петров@почта.рф",
        "сара@yandex.ru",
        "иван@example.com",
        "info@пример.com",
        "张伟@例子.中国",
        "１０時にtanaka@example.co.jpまで。",
        "東京都港区１－２ Ａ棟",
        "δοκιμή@παράδειγμα.ελ",
        "josé.müller@straße.de",
        "ışık@kırmızı.com.tr",
        "þór@sœur.is",
        "li@xn--mller-kva.de li@müller.de",
        "https://xn--e1afmkfd.xn--p1ai/",
        "https://ru.wikipedia.org/wiki/Сорока_(bird)",
        "علی\u200cرضا@مثال.ایران",
        "संपर्क@डाटामेल.भारत",
        "Li@Example.com, wu@example.com, it@IBM.com, ai@OpenAI.com",
        "Отчёт за 2020–2021.pdf готов. Пишите на li@example.com — спасибо",
    ],
)
def test_an_honest_address_is_quiet(honest):
    assert said({"to": honest}) == said({"body": honest}) == ""


def test_an_account_number_counts_only_as_a_recipient():
    assert "CYRILLIC CAPITAL LETTER IE" in said({"iban": "D\u041589370400440532013000"})
    assert not said({"body": "D\u041589370400440532013000"})


def test_many_imitations_are_counted():
    assert said([f"p{n}@ex\u0430mple.com" for n in range(500)]).endswith("look-alike letters: 497.")
