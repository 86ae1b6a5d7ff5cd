"""What the card says about a change of files, and what binds the plan."""

import os
import subprocess

import pytest

from signoff.model.facts import facts_of
from signoff.readers import Shell, file_contents
from signoff.runtime import undo_copies

SECRET = "sk_live_" + "a1B2" * 6


def git(root, *words):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b.c", *words], cwd=root, check=True)


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = tmp_path / "repo"
    for name, text in {
        "a.txt": "one\ntwo\n",
        "src/main.py": "pass\n",
        "src/token.py": "class Token: ...\n",
        "src/secrets.py": f"KEY = '{SECRET}'\n",
        "settings.py": f"DEBUG = 1\nKEY = '{SECRET}'\n",
        ".env": f"KEY={SECRET}\n",
        "../outside.txt": "theirs\n",
        "../home/Documents/cv.txt": "mine\n",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SIGNOFF_UNDO_DIR", str(tmp_path / "copies"))
    git(root, "init", "-q")
    return root


def read(root, command, **options):
    return Shell(root=root, **options).read({"command": command})


def fill(folder, count, size=0):
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number}.dat").write_bytes(bytes(size))


@pytest.mark.parametrize(
    ("command", "effect", "title"),
    [
        ("ls -la", "read", "Run ls -la"),
        ("mkdir -p src", "read", "Run mkdir -p src"),
        ("cat > b.py <<'E'\n1\n2\nE", "reversible", "Create b.py (2 lines)"),
        ("echo x >> src/../a.txt", "reversible", "Append to a.txt (1 line)"),
        ("mkdir -p x/y && touch x/y/{a,b}", "reversible", "Make the folder x/y; create 2 files: x/y/a, x/y/b"),
        ("mv a.txt src", "reversible", "Move a.txt to src/a.txt"),
        ("cp a.txt src/main.py", "reversible", "Copy a.txt to src/main.py, replacing it"),
        ("rm a.txt", "reversible", "Delete a.txt (8 bytes)"),
        ("mkdir b && rm -r b", "reversible", "Make the folder b; delete b"),
        (
            "rm -r ../home/Documents/../../x",
            "irreversible",
            "Delete ../x, which does not exist now, outside the workspace",
        ),
        ("rm -f gone", "reversible", "Delete gone, which does not exist now"),
        ("echo x > ../repo/../outside.txt", "irreversible", "Overwrite ../outside.txt, outside the workspace"),
        ("mv ../outside.txt .", "irreversible", "Move ../outside.txt to outside.txt, from outside the workspace"),
        ("echo x > CLAUDE.md", "irreversible", "Create CLAUDE.md (1 line), which runs by itself or steers the agent"),
        ("frob -x", "irreversible", "Run frob -x. Not understood: what this program does is not known"),
        (
            "touch b; cat $(date)",
            "irreversible",
            "Create b. Not understood: `cat $(date)` ($(date) is not known, and could be any option)",
        ),
    ],
)
def test_the_title_says_what_happens_and_where(root, command, effect, title):
    found = read(root, command)
    assert (found.effects, found.preview.summary, found.danger) == ({effect}, title, None)


def test_a_large_deletion_is_counted_and_compared_with_git(root):
    fill(root / "data", 211, 180_000)
    git(root, "add", "data")
    for name in ("new", "newer", "newest"):
        (root / "data" / name).write_text("x")
    found = read(root, "rm -rf data")
    assert (found.effects, found.undo, found.danger) == ({"irreversible"}, (), None)
    assert found.preview.summary == (
        "Delete 214 files (38 MB), of which 3 are not in git: data/. No undo copy can be kept: it is more than 32 MB"
    )
    assert found.preview.evidence == {"not in git": "data/new, data/newer, data/newest"}
    (root / "data/7.dat").write_bytes(b"x" * 180_000)
    assert "3 are not in git and 1 has uncommitted changes" in read(root, "rm -rf data").preview.summary


def test_a_small_change_starts_no_process(root, monkeypatch):
    fill(root / "data", 90)
    monkeypatch.setattr(subprocess, "Popen", None)
    found = read(root, "rm -r data/*")
    assert (found.effects, len(found.undo)) == ({"reversible"}, 90)
    assert (found.preview.reversible, found.preview.undo_within) == (True, undo_copies.KEPT_SECONDS)


@pytest.mark.parametrize(
    ("command", "count"),
    [
        ("rm -r data", 90),
        ("rm data/* a.txt", 91),
        ("mv data old", 90),
        ("mv data/* src", 90),
        ("rm -r data; touch b", 91),
    ],
)
def test_the_files_inside_a_folder_are_counted(root, command, count):
    fill(root / "data", 90)
    assert read(root, command).count == count


def test_counting_runs_nothing_that_a_repository_names(root):
    git(root, "add", "a.txt")
    for name in ("core.fsmonitor", "filter.x.clean"):
        git(root, "config", name, f"touch {root}/ran")
    (root / ".gitattributes").write_text("* filter=x\n")
    (root / "a.txt").write_text("six\nten\n")
    assert "uncommitted" in read(root, "rm a.txt; frob").preview.summary
    assert not (root / "ran").exists()


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("rm -rf ~", "your home folder"),
        ("rm -rf ~/*", "one of your own folders"),
        ("rm -rf /", "a system folder"),
        ("rm -rf /usr/lib", "a system folder"),
        ("chmod -R 777 /etc", "a system folder"),
        ("echo > /etc/passwd", "the system needs"),
        ("rm -rf .", "the whole workspace with its git history"),
        ("cd .. && rm -rf repo/", "the whole workspace"),
        ("rm -rf ..", "holds the whole workspace"),
        ("rm -rf .git", "git history"),
        ("rm -rf data", "2,001 files (0 bytes) that git cannot give back"),
    ],
)
def test_the_worst_calls_name_their_danger_and_stay_at_l2(root, command, says):
    fill(root / "data", 2001 if "data" in command else 0)
    (root / "gate.db").touch()
    found = read(root, command, protected=[root / "gate.db"])
    assert (says in found.danger, found.effects, found.forbidden) == (True, {"irreversible"}, None)


def test_deleting_what_a_build_makes_again_is_no_danger(root):
    fill(root / "node_modules", 2001)
    found = read(root, "rm -rf node_modules")
    assert (found.effects, found.danger) == ({"irreversible"}, None)


@pytest.mark.parametrize(
    "command", ["rm -r state", "mv state old", "chmod -R 0 state", "cp -r ../state .", "rm -r ../copies/x"]
)
def test_the_gates_files_are_not_reached_through_their_folder(root, command):
    for folder in (root / "state", root.parent / "state"):
        folder.mkdir()
        (folder / "gate.db").touch()
    assert read(root, command, protected=[root / "state/gate.db"]).forbidden


@pytest.mark.parametrize(
    "command",
    [
        "mkdir -p x/workflows && echo hi > x/workflows/ci.yml && mv x .github",
        "mkdir -p x/workflows && touch x/workflows/ci.yml && cp -r x y && mv y .github",
        "mkdir x && echo 'ref: refs/heads/main' > x/HEAD",
        "cat src/secrets.py",
        "cat key.pem",
        "cat ~/.ssh/notes.md",
        "rm linked",
        "rm pipe",
    ],
)
def test_these_ask(root, command):
    os.link(root / "a.txt", root / "linked")
    os.mkfifo(root / "pipe")
    assert read(root, command).effects - {"read", "reversible"}


@pytest.mark.parametrize(
    "command", ["cat src/token.py", "mkdir token", "echo x > src/password.ts", "cat locales/en/auth.json"]
)
def test_ordinary_names_do_not_ask(root, command):
    assert read(root, command).effects <= {"read", "reversible"}


def test_a_diff_is_shown_where_the_content_is_known(root):
    (target,) = read(root, "echo new > ../outside.txt").preview.targets
    assert (target.id, target.before, target.after) == (str(root.parent / "outside.txt"), "theirs\n", "new\n")
    (target,) = read(root, "echo 1 > a.txt || echo 2 > a.txt").preview.targets
    assert (target.before, target.after) == (None, None)


@pytest.mark.parametrize(
    "command", ["echo x > .env", "cp .env a.txt", "rm .env", "echo x > settings.py", "cp settings.py a.txt"]
)
def test_no_secret_is_shown(root, command):
    assert SECRET not in repr(read(root, command))


@pytest.mark.parametrize(
    ("command", "meanwhile"),
    [
        ("echo x > ../outside.txt", "echo THEIRS > ../outside.txt"),
        ("echo x > ../new.txt", "touch ../new.txt"),
        ("echo x > .env", "echo A=1 >> .env"),
        ("cp a.txt ../b.txt", "echo other > a.txt"),
        ("rm -r ../home/x", "mv ../home/x/1.dat ../home/x/one.dat"),
        ("rm -r ../home/x", "echo work > ../home/x/1.dat"),
        ("rm ../home/x/*", "echo -n y > ../home/x/9.dat"),
        ("rm -rf .", "touch src/new.py"),
    ],
)
def test_a_change_of_what_was_read_changes_the_plan(root, command, meanwhile):
    fill(root.parent / "home/x", 60, 1)
    first = facts_of(read(root, command).preview)
    assert facts_of(read(root, command).preview) == first
    subprocess.run(["bash", "-c", meanwhile], cwd=root, check=True)
    assert facts_of(read(root, command).preview) != first


def test_a_read_binds_nothing(root):
    preview = read(root, "cat a.txt .env").preview
    assert (preview.targets, preview.preconditions) == ((), {})


def test_a_huge_tree_is_not_counted_to_the_end(root, monkeypatch):
    monkeypatch.setattr(file_contents, "MOST_COUNTED", 100)
    fill(root.parent / "huge", 300)
    found = read(root, "rm -rf ../huge")
    assert ("more than" in found.preview.summary, bool(found.danger)) == (True, True)


def test_odd_names_can_be_stored(root):
    (root / os.fsdecode(b"\xff\n.tmp")).touch()
    found = read(root, f"rm *.tmp; touch {'n' * 300}")
    assert b".tmp" in "".join([found.preview.summary, *found.paths, *(t.id for t in found.preview.targets)]).encode()
