"""What the reader says that a patch does, beside what the real Codex does with it."""

import random
import subprocess
from pathlib import Path

import pytest

from signoff.integrations.codex import patch as codex_patch
from signoff.integrations.coding.reader import Project
from tests.integrations.coding_agents import PROGRAMS

CODEX = next(PROGRAMS.parent.glob("@openai/codex-*/vendor/*/bin/codex"), None)
LINES = ["one", "two", "  two", "two  ", "", "“three”", '"three"', "*** Add File: x", "@@", "é"]
NAMES = ["a.txt", "b c.txt", "sub/d.txt", "new/e.txt"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    (root := tmp_path / "project").mkdir()
    monkeypatch.chdir(root)
    return Project(root, root, (root / ".codex/hooks.json",))


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def files(root):
    return {path: path.read_bytes().decode() for path in root.rglob("*") if path.is_file()}


def generated(dice, root):
    texts = {name: dice.choices(LINES, k=dice.randint(0, 7)) for name in NAMES[:3]}
    for name, lines in texts.items():
        endings = dice.choice([["\n"], ["\n"], ["\r\n"], ["\n", "\r\n"]])
        text = "".join(line + dice.choice(endings) for line in lines)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes((text.rstrip("\r\n") if dice.random() < 0.2 else text).encode())
    said = []
    for name in dice.choices(NAMES, k=dice.randint(1, 2)):
        if name not in texts or dice.random() < 0.1:
            said += [f"*** Add File: {name}", *(f"+{line}" for line in dice.choices(LINES, k=dice.randint(0, 3)))]
        elif dice.random() < 0.1:
            said += [f"*** Delete File: {name}"]
        else:
            said += [f"*** Update File: {name}", *[f"*** Move to: {dice.choice(NAMES)}"] * (dice.random() < 0.2)]
            for start in sorted(dice.sample(range(6), dice.randint(1, 2))):
                said += [dice.choice(["@@", "@@", "@@", f"@@ {dice.choice(LINES)}"])]
                for line in texts[name][start : start + dice.randint(0, 3)]:
                    said += [dice.choice(" -") + dice.choice([line, line, line.strip()])]
                said += [f"+{dice.choice(LINES)}", *[""] * (dice.random() < 0.1)]
                said += ["*** End of File"] * (dice.random() < 0.1)
    return patch(*said)


@pytest.mark.skipif(CODEX is None, reason="Codex is not installed")
def test_the_real_codex_changes_only_the_files_that_are_named_and_as_it_is_shown(tmp_path):
    compared = 0
    for seed in range(200):
        root = tmp_path / str(seed)
        text = generated(random.Random(seed), root)
        changes = {each.path: each for each in codex_patch._changes(Project(root, root), codex_patch._parse(text))}
        before = files(root)
        ran = subprocess.run([CODEX, "--codex-run-as-apply-patch", text], cwd=root, capture_output=True, env={})
        after = files(root)
        assert {path for path in before | after if before.get(path) != after.get(path)} <= changes.keys(), seed
        for path, change in changes.items() if ran.returncode == 0 else ():
            if change.kind == "delete" or change.content is not None:
                assert after.get(path) == change.content, (seed, text, before)
                compared += 1
    assert compared > 100


def test_a_patch_in_the_project_can_be_undone_and_its_card_has_the_diff(project):
    Path("a.txt").write_text("one\ntwo\n")
    found = codex_patch.read(project, patch("*** Update File: a.txt", "@@", " one", "-two", "+2", "*** Add File: b"))
    assert (found.effects, found.undo) == ({"reversible"}, (str(project.root / "a.txt"), str(project.root / "b")))
    assert (found.preview.targets[0].before, found.preview.targets[0].after) == ("one\ntwo\n", "one\n2\n")


@pytest.mark.parametrize(
    "text",
    [
        None,
        "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+two",
        patch("*** Add File: ../outside", "+x"),
        patch("*** Add File: out/x", "+x"),
        patch("*** Add File: out/../x", "+x"),
        patch("*** Add File: %2e%2e/x", "+x"),
        patch("*** Add File: ~/x", "+x"),
        patch("*** Add File: a\0b", "+x"),
        patch("*** Add File: a", "+x", "  *** Add File: ../outside", "+x"),
        patch("*** Add File: a", "+x", "*** End Patch", "*** Add File: b"),
        patch("*** Environment ID: other", "*** Add File: a", "+x"),
        patch("*** Add File: .git/hooks/pre-commit", "+x"),
        patch("*** Update File: a.txt", "*** Move to: ../a.txt", "@@", "+x"),
        patch("*** Update File: .env", "*** Move to: plain.txt", "@@", "+x"),
    ],
)
def test_a_patch_that_cannot_be_read_or_leaves_the_project_asks(project, text):
    Path("out").symlink_to(project.root.parent)
    for name in ("a.txt", ".env"):
        Path(name).write_text("one\n")
    found = codex_patch.read(project, text)
    assert "irreversible" in found.effects and not found.undo


@pytest.mark.parametrize("line", ["*** Delete File: .codex/hooks.json", "  *** Delete File: .codex/hooks.json "])
def test_a_patch_to_the_hooks_settings_is_forbidden_even_if_it_cannot_be_read(project, line):
    assert "belongs to the gate" in codex_patch.read(project, patch(line)).forbidden
