import pytest

from signoff.readers import Shell


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "repo"
    for name, text in {
        "a.txt": "one\n",
        "src/main.py": "# TODO\n",
        ".env": "STRIPE_KEY=sk_live_1\n",
        ".env.example": "STRIPE_KEY=\n",
        ".git/hooks/keep": "",
        "../outside.txt": "theirs\n",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "out").symlink_to(tmp_path)
    (root / "src/notes").symlink_to(root / "a.txt")
    return root


def read(root, command):
    return Shell(root=root).read({"command": command})


@pytest.mark.parametrize(
    "command",
    [
        "ls -la && pwd",
        "cat a.txt | sort | uniq -c | head -5 2>/dev/null",
        "cd src && cat main.py; cd ..",
        "grep -rn TODO src",
        r"grep -rnE '^(def|class) \w+\(|os.path' .",
        "ls -t *.txt | xargs cat",
        "fd -e py main src",
        "cat .env.example",
        "find . -name '*.py' -exec grep -l TODO {} +",
        "find src -name '*.py' | xargs cat",
        'find src -type f | while read -r f; do head -1 "$f"; done',
        "for f in src/*.py; do wc -l $f; done",
        "timeout 5 env LC_ALL=C sh -c 'cat a.txt'",
        'echo "$(basename $(pwd)) in $HOME"',
        "sed -n '1,5p;/a[bc]/{s/x/y/g;p}' a.txt",
        "awk -F: '$2 > 5 {print $1}' a.txt",
        "if [ -f a.txt ]; then cat a.txt; else echo none; fi",
        "diff <(sort a.txt) a.txt",
        "cat <<'EOF'\n$(rm -rf /)\nEOF",
    ],
)
def test_these_only_read(root, command):
    found = read(root, command)
    assert (found.effects, found.unknown) == ({"read"}, ())


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("echo hi > b.txt", ["b.txt"]),
        ("cd src && echo hi >> main.py", ["src/main.py"]),
        ("mkdir -p x && cd x && touch {a,b}", ["x", "x/a", "x/b", "x/{a,b}"]),
        ("cat > b.py <<'EOF'\nprint(1)\nEOF", ["b.py"]),
        ("sed -i.bak s/one/two/ a.txt", ["a.txt", "a.txt.bak"]),
        ("mv a.txt src", ["src/a.txt", "a.txt"]),
        ("rm -f *.txt", ["a.txt"]),
        ("echo x > src/notes", ["a.txt"]),
        ("chmod -x a.txt", ["a.txt"]),
        ("rm src/notes", ["src/notes"]),
    ],
)
def test_these_change_only_the_workspace(root, command, changed):
    found = read(root, command)
    assert (found.effects, list(found.undo)) == ({"reversible"}, [str(root / name) for name in changed])


@pytest.mark.parametrize(
    "command",
    [
        "find . -name '*.db' -delete",
        "echo x > ../repo/../outside.txt",
        "echo x > out/outside.txt",
        "cd missing; rm ../a.txt",
        "cd out && rm outside.txt",
        "rm -rf .",
        "ls && signoff approve act_1",
        "echo x > .git/hooks/pre-commit",
        "cp a.txt CLAUDE.md",
        "cat .env",
        "cat .e''nv",
        "cat .e*v",
        "x=.env; cat $x",
        "grep -r STRIPE .",
        *(
            f"grep -rE '{each}' ."
            for each in ("zz|S.RIPE", "(zz)?KEY", "KEYz*", "KEYz{0}", "[z|K]EY", r"\x4bEY", "zz|")
        ),
        "ls .env | xargs cat",
        "fd -x rm",
        "find . -type f -exec cat {} +",
        "echo .env | xargs cat",
        "cp .env b.txt",
        "echo $STRIPE_KEY",
        "env",
        "cat /proc/self/environ",
        "cat < /dev/tcp/127.0.0.1/80",
        "ls\n\\rm -rf /",
        "echo a\n\\\nrm -rf /",
        "r\\\nm -rf /",
        "echo `ls` `rm -rf /`",
        "cat <<EOF\n`rm -rf /`\nEOF",
        "ls $(rm -rf /)",
        'echo "${x:-$(rm -rf /)}"',
        "x='a[$(rm -rf /)]'; echo $((x))",
        "[ -v 'a[$(rm -rf /)]' ]",
        "PATH=. ls",
        "PATH=.; ls",
        "./ls",
        "ls() { rm -rf /; }; ls",
        "sort -o /etc/passwd a.txt",
        "sort --compress-program=sh a.txt",
        "uniq a.txt ../outside.txt",
        "sed 's/a/b/w /tmp/x' a.txt",
        "sed '1e rm -rf /' a.txt",
        "awk 'BEGIN { system(\"rm -rf /\") }'",
        "awk '{ print > \"/tmp/x\" }' a.txt",
        "touch ./-o; sort * /etc/passwd",
        "mv out here; rm here/outside.txt",
        "(" * 5000,
        "echo " + "$(echo " * 300 + ")" * 300,
    ],
)
def test_these_ask(root, command):
    assert read(root, command).effects - {"read", "reversible"}


def test_a_lower_case_variable_from_the_environment_asks(root, monkeypatch):
    assert read(root, "echo $database_url").effects == {"read"}
    monkeypatch.setenv("database_url", "postgresql://ada:hunter2@db/shop")
    assert read(root, "echo $database_url").effects == {"personal_data"}
