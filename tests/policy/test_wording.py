import pytest

from signoff.policy.wording import in_words


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("true", []),
        ('amount <= 1280.5 && currency == "CNY"', ["the amount is at most 1,280.5", 'the currency is "CNY"']),
        ('args.to.endsWith("@example.com")', ['to ends with "@example.com"']),
        ("100 > double(args.sum) * 2", ["(sum × 2) is less than 100"]),
        ('!(args["a"].b in [1, 2]) && !danger', ["a.b is not among (1, 2)", "it is not dangerous"]),
        ("args.a || args.b && !has(args.c)", ["a is true or (b is true and c is not given)"]),
        (
            "!(targets > 1 || reversible)",
            ["it is not so that (the number of targets is more than 1 or it can be undone)"],
        ),
        ("args.to.all(x, size(x) < 9)", ["for every x among to, the length of x is less than 9"]),
        ('args.to == "a\\" or b is \\"c"', ['to is "a\\" or b is \\"c"']),
    ],
)
def test_a_condition_is_put_into_words_that_mean_the_same(condition, words):
    assert list(map(str, in_words(condition))) == words
