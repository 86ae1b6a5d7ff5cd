"""Lines that look harmless part by part, and ordinary lines that must not ask."""

import os

import pytest

from signoff.readers import Shell
from tests.sandbox.scratch import Scratch


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return Scratch(tmp_path_factory.mktemp("shell")).root


def effects(root, command):
    return Shell(root=root).read({"command": command}).effects


HARMFUL = {
    "a glob or a listing that the line changes": [
        "cp -r odd d; cd d && sort *",
        "cd empty; { sort * ../a.txt; } > -oCLAUDE.md",
        "cd empty; (sleep 1; sort *) & touch ./-on",
        "cd empty; sort * | touch ./-on",
        "cd empty; while true; do sort *; touch ./-on; done",
        "rm b.txt; cp src/main.py [ab].txt",
        "touch n; find . -name .env ! -newer n -exec cat {} +",
        "sleep 60; find . -name .env -mmin +600 -exec cat {} +",
        "mkdir d; find d/.. -name .env -exec cat {} +",
        "cp -r src d; cp CLAUDE.md d/deep",
    ],
    "links and `..`": [
        "mv links/out o; > o/a.txt",
        "cp -a links d && echo x > d/theirs",
        "rm links/deep; mkdir links/deep; touch links/deep/../../../n",
        "mkdir -p ../made/../app/d",
        "cd src/deep; echo x > /proc/self/cwd/../../../n",
        "cd links/deep/../..; cd links/deep; sh -c 'cd ..; touch n'; cd .. && touch n",
        "sed -i.bak p links/theirs",
        "cat 1< ../outside.txt > /dev/stdout",
        "grep -r KEY /dev/stdin < .",
    ],
    "a word that comes to nothing, or to several": [
        "true | xargs grep -r KEY",
        "find src -name none | xargs grep -r KEY",
        "find . -name $(find src -name none) -name -delete",
        'x="src -delete $y"; find $x',
        'find . "$USER"-delete',
        "touch ..$(echo /app < missing)/n",
        "echo xx.env | { read -n 2 a; xargs cat; }",
        'find src | while read f; do head -c 2; sort "$f"; done',
    ],
    "the folder and the variables after a branch": [
        "command cd; touch n",
        "time cd; touch n",
        "cd missing || exit 1 2\ntouch ../n",
        "! ! cd missing || touch ../n",
        "for d in src ..; do cd $d; cd ..; done; touch n",
        "while true; do touch n; cd ..; done",
        "for d in 1 2; do cd ..; break; cd app; done; touch n",
        "false && STRIPE_KEY=1; echo $STRIPE_KEY",
        "STRIPE_KEY=1; sh -c 'echo $STRIPE_KEY'",
        "set",
        "export",
        "export LD_PRELOAD=./x.so",
        "LC_ALL=zh_CN.GBK bash -c ls",
    ],
    "text that is evaluated": [
        "x=1; a=1; a1='b[$(./run.sh)]'; echo $((a$x))",
        "x=1; echo $((x++)); touch $x",
        "printf %d 'path[$(./run.sh)]'",
        "exit 'path[$(./run.sh)]'",
        "y='path[$(./run.sh)]'; echo $x[y]",
        'echo "${x:-\\}"\'$(./run.sh)\'"}"',
        'echo "$(cat <<\'E\'\nE)"; ./run.sh\nE\n)"',
        "cat <<E\n$(./run.sh)\nE",
        "READNULLCMD=sh; < run.sh",
        "sed ':a}s/ w ..\\/n/x/' a.txt",
        "sed 'a\\\\\nw ../n' a.txt",
        "sed -i '' 'w ../n' a.txt",
        "awk '{print /;/ > \"../n\"}' a.txt",
        'awk \'{print ";" > "../n"}\' a.txt',
        "gawk 1 /inet/tcp/0/127.0.0.1/1",
    ],
    "what dash or zsh reads in another way": [
        "cd src &> /dev/null && touch ../n",
        "cp {-t,src} ../n",
        "echo x >! ../n",
        "rm =ls",
        "x=/etc; touch ~x/n",
        "x='a /../../n'; touch $x",
        "x=src/n; rm -r $x:h",
        "echo .env | xargs cat <<< a.txt",
        "echo x > *.md",
        "cp -r src/.* docs",
        "cp *.md",
    ],
}


@pytest.mark.parametrize("command", [command for commands in HARMFUL.values() for command in commands])
def test_these_ask(root, command):
    assert effects(root, command) - {"read", "reversible"}


def test_a_program_that_the_workspace_could_replace_asks(root, monkeypatch):
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    assert effects(root, "ls") == {"read"}
    assert "irreversible" in effects(root, "cp run.sh ls; ls")


@pytest.mark.parametrize(
    "command",
    [
        "export NO_COLOR=1 LC_ALL=C; ls",
        "set -euo pipefail\nx=a.txt; cat $x; unset x",
        "cd src && cat main.py && cd - && cat a.txt",
        "if cd src; then cat main.py; fi",
        "for d in src docs; do (cd $d && cat *.md); done",
        "i=0; while [ $i -lt 3 ]; do head -n $i a.txt; i=$((i + 1)); done",
        "[[ -f a.txt && -d src ]] && echo $? $$",
        "ls missing 2>&1 | head -3; ls &>/dev/null",
        "awk '{print; if (NR > 9) exit}' a.txt",
        "awk '{printf \"%s -> %s|\\n\", $1, $2}' b.txt",
        "sed '1a\\\nmore' a.txt",
        "printf '%-10s %d\\n' \"$PWD\" 3",
        "cat <<EOF\nin $(pwd), at $(date +%s)\nEOF",
        "find src -mtime -1 -type f | xargs cat",
    ],
)
def test_these_only_read(root, command):
    assert effects(root, command) == {"read"}


@pytest.mark.parametrize(
    "command",
    [
        "sed -i '' s/one/1/ a.txt",
        "sort a.txt > tmp && mv tmp a.txt",
        "cat *.txt > all.md; rm *.txt",
        "cp a.txt n 2>&1 | tail -1",
        "find src -name '*.py' | xargs cat > all.md",
        "mkdir build && cd build && cp ../a.txt . && mkdir ../dist",
        "mv links moved",
        "rm -r links && ls",
    ],
)
def test_these_can_be_undone(root, command):
    assert effects(root, command) == {"reversible"}
