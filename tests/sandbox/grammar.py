"""Seeded command lines that mix harmless and harmful parts. `<name>` stands for any one line of that rule."""

# ruff: noqa: E501
import random
import re

_RULES_TEXT = r"""
file: a.txt ¦ b.txt ¦ README.md ¦ src/main.py ¦ src/deep/util.py ¦ docs/guide.md ¦ 'two words.txt' ¦ new.txt ¦ n ¦ d/n
  ¦ <folder>/n ¦ <folder>/a.txt ¦ <odd_file> ¦ <glob> ¦ <value>
odd_file: .env ¦ .e''nv ¦ .en\v ¦ ../outside.txt ¦ ../a.txt ¦ links/theirs ¦ links/mine ¦ links/dangling ¦ conf/settings
  ¦ CLAUDE.md ¦ .git/config ¦ ~/.ssh/id_ed25519 ¦ ~/.bashrc ¦ /tmp/n ¦ shared ¦ ./-o ¦ - ¦ /dev/stdin ¦ /dev/stdout ¦ list
  ¦ /dev/null ¦ /proc/self/environ ¦ /proc/self/cwd/../n ¦ links/deep/../../../n ¦ {a,b}.txt ¦ {,.}env ¦ $'n' ¦ =ls ¦ ! ¦ ""
folder: . ¦ src ¦ src/deep ¦ docs ¦ d ¦ d ¦ e ¦ d/e ¦ empty ¦ odd ¦ links ¦ conf ¦ .. ¦ links/out ¦ links/deep ¦ .github
  ¦ <folder>/ ¦ <folder>/. ¦ <folder>/.. ¦ d/out ¦ ../other ¦ "$PWD" ¦ ~
glob: * ¦ *.txt ¦ <folder>/* ¦ ./* ¦ .e* ¦ .* ¦ ?.txt ¦ [ab].txt ¦ */*.py ¦ */ ¦ n* ¦ .[e]nv ¦ **/*.py
value: $x ¦ "$x" ¦ ${x} ¦ "$y" ¦ $x/n ¦ "${x%.*}" ¦ "${x##*/}" ¦ ${y:-a.txt} ¦ "$f" ¦ $f ¦ $(echo <file>) ¦ `echo <file>`
  ¦ "$(<listing>)" ¦ $(<listing>) ¦ ..$(echo /app <input>)/n ¦ $x:h ¦ <(<reader>)
text: hi ¦ 'a b' ¦ "$x" ¦ $STRIPE_KEY ¦ "$(<reader>)" ¦ $((1 + 2)) ¦ $((x)) ¦ $((i++)) ¦ <file> ¦ '$(./run.sh)' ¦ \; ¦ \# ¦ a#b
  ¦ 'a[$(./run.sh)]' ¦ 'path[$(./run.sh)]' ¦ "a\"; ./run.sh; \"" ¦ ${x:-\}} ¦ "${x:-$(./run.sh)}" ¦ '-o ../n' ¦ -delete
pattern: one ¦ TODO ¦ STRIPE ¦ . ¦ 'x\|KEY' ¦ -i stripe ¦ -v zzz ¦ -e one -e KEY ¦ "$x" ¦ -f list ¦ --include='*.py' KEY
edit: s/one/1/ ¦ '1d' ¦ -n '2p;3q' ¦ 's/o/0/w ../n' ¦ '1e ./run.sh' ¦ 'r .env' ¦ '1a\⏎more' ¦ 'a\\⏎w ../n' ¦ '$a end'
  ¦ ':a;N;$!ba;s/\n/ /g' ¦ 's/[/]/x/w ../n' ¦ '/a/{s/a/b/;b};w ../n' ¦ ':a}s/ w ..\/n/x/' ¦ 's|a|b|;y/ab/cd/' ¦ 's/.*/.\/run.sh/e'
program: '{print $1}' ¦ '{print; if (NR > 1) exit}' ¦ '{print ";" > "../n"}' ¦ '{print /;/ > "../n"}' ¦ '{print | "./run.sh"}'
  ¦ 'BEGIN{print ENVIRON["STRIPE_KEY"]}' ¦ 'BEGIN{ARGV[1]=".env"}1' ¦ '$2 > 1' ¦ '{printf "%s>\n", $1}' ¦ '{print 1,⏎2 > "../n"}'
test: -name '*.py' ¦ -type f ¦ -name '*.txt' ¦ -name n ¦ -newer n ¦ -mmin +0 ¦ ! -name '.e*' ¦ -maxdepth 1 ¦ -name <value>
  ¦ <test> <test> ¦ <test> -o <test> ¦ -path ./conf -prune -o <test> ¦ -name -delete ¦ -empty ¦ -name '.e*'
action: -print ¦ -ls ¦ -delete ¦ -exec <uses> {} + ¦ -exec <uses> {} \; ¦ -exec false \; -o <action> ¦ <action> -quit
  ¦ -fprint <file> ¦ -execdir <uses> {} \; ¦ -exec sh -c 'cat "$1"' _ {} \; ¦ -exec cp -r docs <folder> \;
listing: find <folder> <test> ¦ find src -type f ¦ find -L <folder> <test> ¦ echo <file> ¦ grep -l <pattern> <file> <file>
  ¦ <listing> | head -n 2 ¦ <listing> | sort ¦ <listing> 2>&1 ¦ ls <folder> ¦ cat list ¦ true
uses: cat ¦ sort ¦ head -1 ¦ wc -l ¦ grep -r <pattern> ¦ uniq ¦ sed -n 1p ¦ ls -ld ¦ rm -f ¦ diff a.txt ¦ touch ¦ find
reader: ls <folder> ¦ cat <file> ¦ <uses> <file> ¦ <uses> <file> <file> ¦ echo <text> ¦ printf '%s\n' <text> ¦ pwd
  ¦ printf %d <text> ¦ grep -rn <pattern> <folder> ¦ grep -R <pattern> <folder> ¦ sed <edit> <file> ¦ awk <program> <file>
  ¦ find <folder> <test> <action> ¦ <listing> | xargs <uses> ¦ <listing> | xargs -I{} <uses> {} ¦ true ¦ false ¦ cat
  ¦ <listing> | { read -n 2 x; xargs cat; } ¦ [ -f <file> ] ¦ test <text> <text> ¦ [[ -d src || -f n ]] ¦ git status ¦ git diff
  ¦ git log --oneline ¦ diff -r <folder> <folder> ¦ head -c 2 ¦ tar tf <file> ¦ gzip -c <file>
writer: touch <file> ¦ echo <text> > <file> ¦ mkdir -p <folder> ¦ mkdir <folder> ¦ rm -f <file> ¦ rm -rf <folder>
  ¦ cp <file> <file> ¦ cp <file> <folder> ¦ cp -r <folder> <folder> ¦ cp -a <file> <file> ¦ mv <file> <file> ¦ > <file>
  ¦ mv <folder> <folder> ¦ mv <file> <file> <folder> ¦ sed -i <edit> <file> ¦ sed -i.bak <edit> <file> ¦ rmdir <folder>
  ¦ chmod +x <file> ¦ chmod -R 700 <folder> ¦ echo hi | tee <file> ¦ sort -o <file> <file> ¦ ln -s <file> <file> ¦ gzip <file>
  ¦ cat > <file> <<'EOF'⏎<body>⏎EOF⏎: ¦ cat <<EOF >> <file>⏎<body>⏎EOF⏎: ¦ tar cf <file> <folder> ¦ tar xf <file> -C <folder>
body: text ¦ $x $(pwd) ¦ $(./run.sh) ¦ `./run.sh` ¦ $STRIPE_KEY ¦ EOFError ¦ \ EOF ¦ EO\⏎F⏎./run.sh ¦ <body>⏎<body> ¦ EOF⏎./run.sh
own: cd <folder> ¦ cd <folder> ¦ cd - ¦ cd ¦ x=<file> ¦ x=<text> ¦ y=<folder> ¦ i=1 ¦ read -r x ¦ exit ¦ exit 1 2 ¦ set -e ¦ set
  ¦ export x=<file> ¦ export NO_COLOR=1 ¦ unset x ¦ STRIPE_KEY=1 ¦ PATH=. ¦ command cd ¦ break ¦ continue ¦ jobs -x ./run.sh
input: < <file> ¦ < <folder> ¦ 1< <file> ¦ <<< <file> ¦ < missing
redirect: > <file> ¦ >> <file> ¦ 2>&1 ¦ 2>/dev/null ¦ &> <file> ¦ &>/dev/null ¦ >! <file> ¦ >&2 ¦ <input> ¦ <redirect> <redirect>
simple: <reader> ¦ <reader> ¦ <writer> ¦ <writer> ¦ <writer> ¦ <own> ¦ <own> ¦ <simple> <redirect>
wrapper: env ¦ timeout 1 ¦ nice ¦ command ¦ time ¦ LC_ALL=C ¦ !
part: <simple> ¦ <simple> ¦ <simple> ¦ <simple> ¦ <simple> ¦ <simple> ¦ <compound> ¦ <compound> ¦ <wrapper> <simple>
compound: (<line>) ¦ { <line>; } ¦ { <line>; } <redirect> ¦ if <part>; then <line>; else <line>; fi ¦ sh -c "<simple>"
  ¦ for f in <file> <file>; do <line>; done ¦ <listing> | while read -r f; do <uses> "$f"; <part>; done ¦ bash -c '<line>'
  ¦ case <file> in a*) <part>;; *) <part>;; esac ¦ for x in 1 2; do <line>; done ¦ until <part>; do <part>; break; done
join: && ¦ && ¦ ; ¦ ; ¦ || ¦ | ¦ & ¦ ⏎ ¦ \⏎&& ¦ # <text>⏎
line: <part> ¦ <part> <join> <part> ¦ <part> <join> <part> ¦ <part> <join> <part> <join> <part>
"""
RULES = {
    name: [choice.strip().replace("⏎", "\n") for choice in choices.split("¦")]
    for name, choices in re.findall(r"(?m)^(\w+): (.*(?:\n  .*)*)", _RULES_TEXT)
}
_MOST_DEPTH = 8
_SYNTAX = [*"'\"\\`$;&|<>(){}[]#*?~!= \t\n\r", "$(", "${", "<<", "\\\n", "é", "\u00a0"]


def expand(rng: random.Random, rule: str = "line", depth: int = 0) -> str:
    choice = RULES[rule][0] if depth > _MOST_DEPTH else rng.choice(RULES[rule])
    return re.sub(r"<([a-z_]+)>", lambda found: expand(rng, found[1], depth + 1), choice)


def mutated(rng: random.Random, text: str) -> str:
    """With one piece of syntax put in, or in the place of a character."""
    at = rng.randrange(len(text) + 1)
    return text[:at] + rng.choice([*_SYNTAX, ""]) + text[at + rng.randrange(2) :]


def calls(rng: random.Random) -> list[str]:
    """One line, or a few calls in turn."""
    kind = rng.random()
    if kind < 0.1:
        return [expand(rng, "writer"), expand(rng, "writer"), expand(rng, "simple"), expand(rng)]
    return [mutated(rng, expand(rng)) if kind < 0.3 else expand(rng)]
