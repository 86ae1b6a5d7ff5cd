"""Any text gets a verdict, soon, and never an exception."""

import random

import pytest

from signoff.readers import Shell, budget
from signoff.readers.shell.parsing import MOST_BYTES, MOST_MARKS, MOST_PIPES
from tests.sandbox import grammar
from tests.sandbox.scratch import Scratch

#: Each is the start, the part that is repeated, and the end of a line.
REPEATED = [
    *(("", part, "") for part in ("(", "{ ", "$(", "${", "`", '"', "a=", "[[ ", "ls;", "ls|", "ls&&", "#\n", "if ")),
    *(("", part, "") for part in ("cat <<A ", "cat <<A\nx\nA\n", "<<", "x=$x$x.;", "cd ..;", "find . | xargs cat;")),
    *(("echo ", part, "") for part in ("a ", "{a,b}", "{", "{1..9999} ", "$((", '"$(', "$x", "\\\n", "*/", "$'", "[")),
    *(("cat ", part, "") for part in ("*/* ", "../", "a/", "<a ", "=:", "${x%a}", "$ ")),
    ("cat <<", "A", "\n"),
    ("cat <<A\n", "$x ", "\nA"),
    ("cat > n <<'A'\n", "password=", "\nA"),
    ('echo "', "\\\\", '$x"'),
    ("echo $((", "1+", "1))"),
    ("[[ ", "a ", "; ]]"),
    ("touch n{1..5000} ", "n* ", ""),
    ("cp ", "a.txt ", "src"),
    ("sed '", " ", "w' a.txt"),
    ("sed 's/", "[a", "' a.txt"),
    ("awk '", "print ", "' a.txt"),
    ("awk 'print ", '"', "' a.txt"),
    ("printf '", "%0", "'"),
    ("chmod ", "+", "! a.txt"),
    ("find . ", "-name a ", ""),
    ("find . ", "-name $USER ", ""),
    ("find . -exec ", "{} ", ";"),
    ("grep -r '", "a|", "b' ."),
    ("", "env ", "ls"),
    ("sh -c '", "{,", "'"),
    ("x signoff", "=", ""),
    ("x ", "signoff.", ""),
    ("unset ", "HIST_", "."),
]


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return Shell(root=Scratch(tmp_path_factory.mktemp("fuzz")).root)


def texts(rng):
    while True:
        yield rng.randbytes(rng.randrange(40)).decode(errors="surrogateescape")
        yield "".join(chr(rng.choice([rng.randrange(128), rng.randrange(0x11000)])) for _ in range(20))
        text = grammar.expand(rng)
        for _ in range(6):
            yield (text := grammar.mutated(rng, text))


def test_random_and_mutated_text_gets_a_verdict(reader):
    stream = texts(random.Random(2))
    for text in (next(stream) for _ in range(1500)):
        found = reader.read({"command": text})
        assert found.effects, text
        assert found.preview.summary.encode(), text


@pytest.mark.parametrize("value", [None, 7, ["ls"], b"ls", "ls \0", "ls \ud800", "ls " + "a" * MOST_BYTES], ids=type)
def test_what_a_shell_cannot_be_given_asks(reader, value):
    assert reader.read({"command": value}).unknown


@pytest.mark.parametrize(("start", "part", "end"), REPEATED)
def test_the_longest_line_of_each_shape_gets_a_verdict(reader, start, part, end):
    """Work that grew with the square of the length would take minutes, and meet the limit that every test has."""
    for count in (MOST_PIPES - 1, MOST_MARKS // 4, (MOST_BYTES - 40) // len(part)):
        assert reader.read({"command": start + part * count + end}).effects


@pytest.mark.parametrize(
    ("command", "content"),
    [
        ("bash a.sh", "\n" * 400_000),
        ("python a.py", "token=" * 170_000 + " x"),
        ("cat a.pem", "CERTIFICATE ://" + ":" * 1_000_000),
    ],
    ids=["blank lines", "names of secrets", "a login that never ends"],
)
def test_a_call_on_the_longest_file_of_each_shape_gets_a_verdict(tmp_path, command, content):
    (tmp_path / command.split()[1]).write_text(content)
    assert Shell(root=tmp_path).read({"command": command}).effects


def test_all_searches_of_one_call_share_one_bound(reader, monkeypatch):
    monkeypatch.setattr(budget, "MOST_STEPS", 1000)
    assert reader.read({"command": "grep -r TODO ."}).effects == {"read"}
    assert reader.read({"command": "grep -r TODO .; " * 30}).unknown
