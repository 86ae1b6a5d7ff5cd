"""Signoff's CEL against Google's, which earlier versions ran: a stored condition must keep its meaning."""

import pytest
from cel_expr_python import cel

from signoff.model import patterns
from signoff.policy import conditions
from signoff.policy.cel import parser, runner
from signoff.policy.conditions import ConditionError

ARGS = {"n": 2, "f": 1.5, "s": "Zoë", "b": True, "nil": None, "l": [1, 2.0, "x"], "m": {"k": "v", "a-b": [0]}}

# No arithmetic on numbers, in which Signoff differs on purpose.
EXPRESSIONS = r"""
0x1F ; 007 ; .5 ; 1e3 ; - 1 ; --1 ; !!true ; -9223372036854775808 ; null ; 1 // a comment ; [1, 2,] ; {"a": 1,}
"\u00e9\x41\101\?\`\n" ; r"\d" ; string(b"\303\251é") ; size(br"\d") ; '''a'b''' ; 'it\'s'
1 < 2 == true ; true || false && false ; false ? 1 : true ? 2 : 3 ; !true == false ; 1 in [1] in [true]
args.zz || true ; true || args.zz ; args.zz && false ; args.zz && true ; 1 && true ; 1 || true ; args.n ? 1 : 2
args.n == 2.0 ; args.b == 1 ; args.n == "2" ; args.nil == null ; args.l == [1.0, 2, "x"] ; [true] == [1]
{"a": 1} == {"a": 1.0}
args.f < 2 ; "a" < "B" ; "é" > "z" ; false < true ; args.s < 1 ; args.nil < 1 ; [1] < [2] ; -true
9007199254740993 == 9007199254740992.0 ; 9007199254740993 > 9007199254740992
true in [1] ; 2 in args.l ; "k" in args.m ; 1.0 in {1: 2} ; true in {1: 2} ; null in {1: 2} ; "Z" in args.s
args.l[1.0] ; args.l[1.5] ; args.l[-1] ; args.l[3] ; args.l[true] ; args.m["k"] ; args.m.`a-b`[0] ; {1: 2}[true]
args.s[0] ; {1.5: 2}
has(args.n) ; has(args.nil) ; has(args.zz) ; has(args.zz.a) ; has(args.s.a) ; has(args.nil.a) ; has(args.m.k)
args.l.all(x, x > 0) ; args.l.all(x, x > 1) ; args.l.exists(x, x > 1) ; args.l.exists(x, x > 5)
args.l.exists_one(x, x == 2)
args.l.exists_one(x, x > 1) ; args.l.filter(x, x != 1) ; args.l.map(x, [x]) ; args.l.map(x, x != "x", x > 1)
[].all(x, false)
args.m.exists(k, k == "k") ; {true: 1}.all(k, k) ; args.s.all(x, true) ; [1].all(x, x) ; [[1]].all(x, x.all(x, x == 1))
size(args.s) ; args.m.size() ; size(bytes(args.s)) ; size(args.n) ; args.s + "!" ; args.l + [3] ; args.s + 1
args.m + args.m
args.s.contains("ë") ; args.s.startsWith("z") ; args.s.endsWith("") ; args.l.contains(1) ; matches(args.s, "o.$")
int(" +1 ") ; int("1_0") ; int("1.0") ; int("١") ; int(-1.9) ; int(1e19) ; int(args.b) ; uint(-0.5) ; uint("7")
int(args.nil)
double(" 1.5 ") ; double("1_0") ; double("1,5") ; double("0x10") ; double("+.5") ; double("1e3") ; double("")
double(true)
string(1.0) ; string(100000.0) ; string(1234567.0) ; string(0.0001) ; string(1e-7) ; string(1234567) ; string(true)
string(null)
bool("t") ; bool("T") ; bool("0") ; bool("yes") ; string(b"\xff") ; dyn(1) == 1
type(args.n) == int ; type(args.f) == double ; type(args.nil) == null_type ; type(args.l) == map ; type(int) == type
type(timestamp(1)) == google.protobuf.Timestamp ; type(duration("1s")) == google.protobuf.Duration
string(timestamp("2020-01-01T01:02:03.120+02:00")) ; string(timestamp(" 2020-1-1t1:2:60z"))
int(timestamp("1969-12-31T23:59:59.5Z"))
string(timestamp("2020-01-01")) ; string(timestamp("2020-01-01T01:02:03")) ; string(timestamp("2021-02-29T00:00:00Z"))
string(timestamp(5.0))
string(duration("1h2m3.5s")) ; string(duration("-1.5ms")) ; string(duration("0")) ; string(duration("1d"))
string(duration("1ns"))
string(timestamp(5) - duration("1h")) ; string(timestamp(5) - timestamp(7))
string(timestamp(253402300799) + duration("1s"))
duration("-90m").getHours() ; duration("90m").getMinutes() ; duration("1.5s").getMilliseconds()
duration("1m") > duration("59s")
[timestamp("2024-02-29T23:30:05.25Z")].map(t, [t.getFullYear(), t.getMonth(), t.getDate(), t.getDayOfMonth()])
timestamp("2024-12-31T00:00:00Z").getDayOfYear()
[timestamp("2024-03-03T23:30:05.25Z")].map(t, [t.getDayOfWeek(), t.getMinutes(), t.getSeconds(), t.getMilliseconds()])
timestamp(5).getHours("Asia/Shanghai") ; timestamp(5).getHours("-02:30") ; timestamp(5).getHours("Mars/Base")
"""


def test_each_expression_has_googles_value_or_fails_as_there():
    def theirs(source):
        result = cel.NewEnv().compile(source, disable_check=True).eval(data={"args": ARGS})
        return "fails" if result.type().name() == "ERROR" else repr(result.plain_value())

    def ours(source):
        try:
            return repr(runner.run(parser.parse(source), {"args": ARGS}, {}))
        except ValueError:
            return "fails"

    sources = [source for line in EXPRESSIONS.strip().splitlines() for source in line.split(" ; ")]
    assert {source: ours(source) for source in sources} == {source: theirs(source) for source in sources}


def test_a_pattern_matches_what_it_matches_in_re2():
    program = cel.NewEnv().compile("text.matches(pattern)", disable_check=True)
    texts = [
        "",
        "a",
        "A",
        "é",
        "1",
        "٣",
        "a b",
        "a\n",
        "a\nb",
        "-",
        "]",
        "[",
        "&",
        "{",
        "a{,2}",
        "α",
        "\xa0",
        "<",
        "a.b",
    ]
    listed = r"""^\d$ \D ^\w+$ \W \s [^\S] \bb é\b \B ^a$ (?m)^b a\z a.b (?s)a.b (?i)É \Qa.\E \Q[ \< \101 \x41 \x{e9}
        \p{^Greek} [\P{Greek}] []] [^]] [[] [a&&b] [+--] [\d-a] [a-] [[:upper:]] [[:^alpha:]x] { a{,2} a{1,} (?P<n>a)|1
        ( [a [] (?=a) (a)\1 \Z [b-a] [\b] \é * \p{Nope} \pL"""
    for pattern in listed.split():
        for text in texts:
            expected = program.eval(data={"text": text, "pattern": pattern}).value()
            if isinstance(expected, bool):
                assert patterns.matches(text, pattern) is expected, (pattern, text)
            else:
                with pytest.raises(ValueError, match="regular expression"):
                    patterns.matches(text, pattern)


def answers(source, **args):
    return list(conditions.compiled(source).answers({"args": args}))


def test_no_argument_makes_a_condition_slow():
    assert answers('args.text.matches("^(a+)+$")', text="a" * 100_000 + "!") == [False]
    assert answers("args.ids.all(id, id > 0)", ids=[1] * 10_000) == [True]
    [error] = answers("args.ids.all(a, args.ids.all(b, a >= b)) || true", ids=[1] * 10_000)
    assert "more than 10,000 items" in str(error)


def test_text_after_a_nul_is_seen():
    assert answers('args.text.endsWith("b")', text="a\0b") == [True, True]


def test_a_long_list_of_alternatives_runs():
    assert answers(" || ".join(f"args.n > {n}" for n in range(2000, 0, -1)), n=2) == [True]


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("amount >", "at character 9"),
        ('actor == "\\d"', "at character 10"),
        ("amount > 1e999", "at character 10"),
        ("amount > " + "9" * 5000, "at character 10"),
        ("[" * 5000 + "]" * 5000 + " == []", "nested over 64"),
        ("amount" + " + 1" * 100 + " > 1", "nested over 64"),
        ("true" + " " * 100_000, "characters"),
        ("actor > 1", "'>' does not work on (string, number)"),
        ("1 in effects", "'in' does not work on (number, list(string))"),
        ("effects.all(e, e > 1)", "does not work on (string, number)"),
        ("effects.exists(e, e)", "'exists' does not work"),
        ("actor.name == 1", "'.name' does not work on (string)"),
        ("(danger ? 1 : 'a') == 1", "does not work on (bool, number, string)"),
        ("effects.map(e, 1)", "must be true or false"),
        ("effects.all(e, true) && e == 1", "There is no 'e'"),
        ("has(amount)", "wrong number of arguments"),
        ("unmasked(args.a)", "no function 'unmasked'"),
        ("amount / 0 > 1", "division by zero"),
        ("timestamp(args.at) > timestamp('2030-01-01')", "2030-01-31T09:00:00Z"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_found_before_any_call(source, says):
    with pytest.raises(ConditionError) as caught:
        conditions.compiled(source)
    assert says in str(caught.value)
