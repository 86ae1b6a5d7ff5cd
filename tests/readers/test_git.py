import os
import subprocess

import pytest

from signoff.readers import Shell


def sh(folder, text):
    return subprocess.run(["bash", "-ec", text], cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A clone of one commit, with a second commit that is not pushed."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    (tmp_path / "settings").write_text("[user]\nname = Ann\nemail = ann@example.com\n[init]\ndefaultBranch = main\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "settings"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    sh(
        tmp_path,
        """git init -q --bare origin; git clone -q origin repo; cd repo; mkdir src; echo one > a.txt; echo x > src/b.py
        git add .; git commit -qm one; git push -qu origin main; echo two >> a.txt; git commit -qam two""",
    )
    return tmp_path / "repo"


def read(repo, command, **options):
    return Shell(root=repo, **options).read({"command": command})


def passing(repo, commands):
    return [each for each in commands if read(repo, each).effects <= {"read", "reversible"}]


def bound(repo, command):
    preview = read(repo, command).preview
    return preview.summary, preview.targets, preview.preconditions


def lines(text):
    return [line.strip() for line in text.strip().split("\n")]


READS = lines("""
    git status -sb
    git --no-pager log --oneline --graph --all -n 5
    git log -p -2 --format='%h %an' -- a.txt
    git log -Sone --oneline
    git diff
    git diff --cached --stat
    git diff $(git merge-base origin/main HEAD)
    cd "$(git rev-parse --show-toplevel)" && git status
    git diff-tree --no-commit-id --name-only -r HEAD
    git diff -U1 HEAD~1..HEAD src
    git -C src diff HEAD~1 -- b.py
    git -c color.ui=never show HEAD
    git show HEAD:a.txt
    git show --stat
    git grep -n one
    git grep -e one HEAD -- a.txt
    git blame -L1,2 a.txt
    git cat-file -p HEAD:src/b.py
    git branch -avv
    git branch --show-current
    git branch --contains HEAD
    git tag -l 'v*'
    git remote -v
    git config user.name
    git config --list
    git branch --points-at HEAD
    git diff --compact-summary --ignore-cr-at-eol
    git log -p --graph -1
    git stash list
    git reflog -5
    git rev-parse --abbrev-ref HEAD
    git ls-files | grep -v txt | xargs cat
    git clean -nd
    git worktree list
    git --version
    mkdir x && cd x && git status
""")


def test_reading_commands_pass_and_git_accepts_them(repo):
    sh(repo, "echo three >> a.txt")
    assert passing(repo, READS) == READS
    sh(repo, "\n".join(READS))


def test_other_forms_of_reading_commands_ask(repo):
    commands = lines("""
        git -c core.pager=./x log
        git -c core.fsmonitor=./x status
        git -c alias.st=!x st
        git --git-dir=x status
        git --exec-path=. status
        git -p log
        GIT_DIR=x git status
        git diff --output=../x
        git diff --ext-diff
        git log --show-signature
        git log --format=%G?
        git status -v
        git grep -O./x one
        git blame --contents ../settings a.txt
        git branch new
        git branch -v new
        git branch -u origin/main
        git tag v1
        git stash
        git stash -- list
        git stash -m list
        git reflog expire --all
        git symbolic-ref HEAD refs/heads/x
        git config user.name Eve
        git config --unset user.name
        git config -e
        git remote add x y
        git remote -v update
        git remote show origin
        git ls-remote
        git fetch
        git log $X
        git clean -e -n -f
        git config core.hooksPath --list
        git config core.pager --global
        git config --add a.b -l
        git stash list -- --output=../x
        git stash show -- --output=../x
    """)
    assert passing(repo, commands) == []


def test_a_tracked_credential_file_is_not_shown(repo):
    sh(repo, "echo KEY=1 > .env; git add .env; git commit -qm env; git mv .env plain; git commit -qm moved")
    blob = sh(repo, "git rev-parse HEAD:plain").strip()
    sh(repo, f"git tag key {blob}; echo KEY=2 > src/.env; git add src; echo KEY=3 > ../.env")
    commands = lines(f"""
        git show HEAD~1
        git show HEAD~1:.env
        git show --stat HEAD~1:.env
        git show :src/.env
        cd src && git show :./.env
        git show {blob}
        git show key
        git cat-file -p {blob}
        git log -p
        git log --oneline -p --follow plain
        git log -GKEY=1
        git diff --cached
        cd src && git diff --relative HEAD
        git diff HEAD~2 HEAD~1 --stat -p
        git diff HEAD~1:.env HEAD:a.txt
        git diff {blob}..{blob}
        git diff --no-index /dev/null src/.env
        git diff ../.env a.txt
        git grep KEY
        git grep -- KEY
        git cat-file -p -- HEAD~1:.env
        git ls-files -z | xargs -0 cat
        git grep -h KEY HEAD~1
        git blame HEAD~1 -- .env
    """)
    assert passing(repo, commands) == []
    harmless = ["git log --stat", "git diff --cached --name-only", "git log -p a.txt", "git grep one", "git status"]
    assert passing(repo, harmless) == harmless


def test_an_untracked_credential_file_in_a_stash_is_not_shown(repo):
    sh(repo, "echo KEY=1 > .env; echo three >> a.txt; git stash -uq")
    assert passing(repo, ["git stash show -p -u", "git stash show -p"]) == ["git stash show -p"]


def test_settings_with_a_credential_are_not_shown(repo):
    sh(repo, "git remote set-url origin https://ann:hunter2@example.com/x.git")
    commands = ["git remote -v", "git remote get-url origin", "git config -l", "git config remote.origin.url"]
    assert passing(repo, [*commands, "git remote", "git config user.name"]) == ["git remote", "git config user.name"]
    assert "hunter2" not in repr(read(repo, "git push -f"))
    assert read(repo, "git push").hosts == ("example.com",)


@pytest.mark.parametrize(
    ("setup", "command"),
    [
        ("git config core.fsmonitor $PWD/run", "git status"),
        ("git config core.pager $PWD/run", "git log"),
        ("git config diff.external $PWD/run", "git diff"),
        ("git config diff.x.textconv $PWD/run; echo '* diff=x' > .gitattributes", "git show"),
        ("git config filter.x.clean $PWD/run; echo '* filter=x' > .gitattributes", "git status"),
        ("git config filter.x.process $PWD/run; echo '* filter=x' > .gitattributes", "git diff"),
        ("cp run .git/hooks/post-index-change", "git status"),
        ("git config core.hooksPath src", "cd src && git status"),
        ("git config include.path ../common.cfg", "git status"),
        ("git init -q --bare fake", "cd fake/refs && git log"),
        ("git init -q --bare fake", "git -C fake log"),
        ("git init -q --separate-git-dir plain inner", "git -C inner status"),
        ("git clone -q . in; git add in; git -C in config core.fsmonitor $PWD/run; touch in/a.txt", "git status"),
        ("mkdir -p x/objects x/refs", "echo 'ref: refs/heads/a' > x/HEAD; cd x && git status"),
    ],
)
def test_a_repository_that_could_start_a_program_asks_and_the_reader_starts_none(repo, setup, command):
    (repo / "run").write_text(f"#!/bin/sh\ntouch {repo}/ran\n")
    sh(repo, f"chmod +x run; {setup}; echo 111 > a.txt; echo y > src/b.py; rm -f ran")
    index = (repo / ".git/index").read_bytes()
    assert passing(repo, [command]) == []
    for other in ("git add -A && git commit -am x", "git reset --hard HEAD~1", "git clean -fdx", "git checkout ."):
        read(repo, other)
    assert not (repo / "ran").exists()
    assert (repo / ".git/index").read_bytes() == index


def test_a_forced_push_counts_what_it_drops(repo):
    sh(
        repo,
        """git checkout -qb theirs origin/main
        for who in bo bo cy cy; do git -c user.email=$who@example.com commit -q --allow-empty -m x; done
        git push -q origin theirs:main; git checkout -q main""",
    )
    for command in ("git push --force", "git push -uf origin main", "git push origin +HEAD:refs/heads/main"):
        found = read(repo, command)
        assert found.preview.summary == "Overwrite origin/main, dropping 4 commits by 2 people (as of the last fetch)"
        assert found.danger and found.effects == {"external", "shared", "irreversible"}
    before = bound(repo, "git push -f")
    sh(
        repo,
        "git checkout -q theirs; git commit -q --allow-empty -m x; git push -q origin HEAD:main; git checkout main",
    )
    assert bound(repo, "git push -f") != before


CARDS = {
    "git push": ("Push 1 commit to origin/main", False),
    "git push origin main:topic": ("Push 1 commit to the new branch origin/topic", False),
    "git push origin :old": ("Delete the branch old on origin", True),
    "git commit -am x && git push": (
        "Commit 1 file (a.txt) to main; push the new commit and 1 more to origin/main",
        False,
    ),
    "git add new.txt": ("Stage 1 file (new.txt)", False),
    "git reset --hard": ("Discard uncommitted changes to 1 file (a.txt); reset main to its last commit", True),
    "git reset --soft HEAD~1": ("Reset main to HEAD~1, dropping 1 commit by 1 person", False),
    "git reset a.txt": ("Unstage a.txt, and keep the files as they are", False),
    "git clean -f": ("Delete 1 file (new.txt) that git does not track", True),
    "git clean -fd": ("Delete 2 files (new.txt, out/log) that git does not track", True),
    "git clean -fd src": ("Delete no files that git does not track", False),
    "git checkout -- a.txt": ("Discard uncommitted changes to 1 file (a.txt)", True),
    "git checkout .": ("Discard uncommitted changes to 1 file (a.txt)", True),
    "git restore src": ("Discard nothing uncommitted", False),
    "git checkout side": ("Switch to side", False),
    "git switch -c topic": ("Make the branch topic, and switch to it", False),
    "git branch -D side": ("Delete the branch side, dropping 1 commit by 1 person that no other branch has", True),
    "git branch -D same": ("Delete the branch same", False),
    "git stash clear": ("Delete every stash", True),
}


def test_a_write_says_what_it_does(repo):
    sh(
        repo,
        """git branch same; git checkout -qb side; git commit -q --allow-empty -m x; git checkout -q main
        echo three >> a.txt; mkdir out; touch new.txt out/log""",
    )
    found = {command: read(repo, command) for command in CARDS}
    assert {command: (each.preview.summary, bool(each.danger)) for command, each in found.items()} == CARDS


@pytest.mark.parametrize(
    "command",
    [
        "git -c x=y push -f",
        "git push --mirror",
        "git push --forc",
        "git push -f $REMOTE",
        "git checkout side && git push -f",
        "cd $X && git reset --hard",
        "echo x > new && git clean -f",
    ],
)
def test_the_danger_is_shown_where_the_facts_are_not_known(repo, command):
    assert read(repo, command).danger


def test_a_commit_shows_its_diff(repo):
    sh(repo, "echo three >> a.txt; git add a.txt; echo four >> a.txt")
    for command, after in {"git commit -m x": "three\n", "git commit -am x": "three\nfour\n"}.items():
        (target,) = read(repo, command).preview.targets
        assert (target.id, target.before, target.after) == ("a.txt", "one\ntwo\n", f"one\ntwo\n{after}")


@pytest.mark.parametrize(
    ("command", "later"),
    [
        ("git commit -m x", "echo KEY=1 > .env; git add .env"),
        ("git commit --no-such-option -m x", "echo KEY=1 > .env; git add .env"),
        ("git add -A && git commit -m x", "echo KEY=1 > .env"),
        ("cd src && git add . && git commit -m x", "echo KEY=1 > src/.env"),
        ("git commit -am x", "echo more >> src/b.py"),
        ("git commit -m x src", "echo more >> src/b.py"),
        ("git commit -m x", "git checkout -qb other"),
        ("git commit -m x", "cp /bin/true .git/hooks/pre-commit"),
        ("git push", "git commit -qm x"),
        ("git reset --hard", "echo more >> a.txt"),
    ],
)
def test_a_later_change_makes_the_plan_stale(repo, command, later):
    sh(repo, "echo three >> a.txt; git add a.txt")
    before = bound(repo, command)
    assert bound(repo, command) == before
    sh(repo, later)
    assert bound(repo, command) != before


def test_files_for_a_new_repository_are_bound(repo):
    (new := repo.parent / "new").mkdir()
    before = bound(new, "git init && git add . && git commit -m x")
    (new / ".env").write_text("KEY=1")
    after = bound(new, "git init && git add . && git commit -m x")
    assert after[2] != before[2] and "stage up to 1 file (.env)" in after[0]


def test_a_commit_warns_of_a_credential_file_and_hides_it(repo):
    sh(repo, "echo KEY=hunter2 > .env")
    assert not read(repo, "git commit -m x").danger
    found = read(repo, "git add . && git commit -m x")
    assert ".env" in found.danger and "hunter2" not in repr(found)


def test_cleaning_away_the_gates_database_is_forbidden(repo):
    sh(repo, "mkdir state; touch state/gate.db")
    assert read(repo, "git clean -fd", protected=[repo / "state/gate.db"]).forbidden
    assert not read(repo, "git clean -f", protected=[repo / "state/gate.db"]).forbidden
