import os
import stat
import subprocess
import sys
import time

import pytest

from signoff import SignoffError
from signoff.runtime import undo, undo_copies

ODD = os.fsdecode(b"odd \n\xff-name")


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNOFF_UNDO_DIR", str(tmp_path / "copies"))
    root = tmp_path / "repo"
    for name in ("a.txt", "tree/b.bin", f"tree/{ODD}", "tree/deep/c.txt", "tree.txt"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name) + b"\0\r\n")
    (root / "tree/empty").mkdir(0o750)
    (root / "tree/link").symlink_to("../a.txt")
    (root / "tree/broken").symlink_to("nowhere")
    (root / "tree/b.bin").chmod(0o755)
    (root / "tree/deep").chmod(0o555)
    return root


def picture(root):
    return {
        path: (path.lstat().st_mode, path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes())
        for path in root.rglob("*")
    }


def run(root, id, command, paths, *, reported=True):
    undo_copies.keep(id, [str(root / path) for path in paths.split()])
    subprocess.run(["bash", "-c", command], cwd=root, check=False)
    if reported:
        undo_copies.note_end(id)


def refusal(id):
    with pytest.raises(SignoffError) as raised:
        undo.restore(id)
    return raised.value


CHANGES = [
    ("echo new > a.txt", "a.txt"),
    ("echo half > a.txt; false", "a.txt never.txt"),
    ("chmod -R u+w tree; rm -rf tree", "tree"),
    ("mkdir -p x/y/z; touch x/y/z/f", "x/y/z x/y/z/f"),
    ("mv tree moved", "tree moved"),
    ("chmod -R u+w tree; rm -r tree; echo file > tree", "tree"),
    ("rm a.txt; mkdir a.txt; touch a.txt/inner", "a.txt a.txt/inner"),
    ("chmod -R u+w tree; rm -r tree; ln -s .. tree", "tree"),
    ("chmod -R 700 tree", "tree"),
    ("ln -sfn tree.txt tree/link", "tree/link"),
]


@pytest.mark.parametrize(("command", "paths"), CHANGES)
def test_undo_gives_back_every_byte_mode_link_and_absence(root, command, paths):
    before = picture(root.parent / "repo")
    run(root, "act_1", command, paths)
    assert picture(root) != before
    undo.restore("act_1")
    assert picture(root) == before


@pytest.mark.parametrize(("command", "paths"), CHANGES)
def test_an_undo_that_is_killed_at_any_step_is_finished_by_the_next(root, command, paths):
    before = picture(root)
    run(root, "act_1", command, paths)
    steps = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.symlink")
    for last in range(1, 200):
        if not (child := os.fork()):
            left = iter(range(last, -1, -1))
            sys.addaudithook(lambda event, _, left=left: event in steps and not next(left) and os._exit(9))
            try:
                undo.restore("act_1")
                os._exit(0)
            finally:
                os._exit(1)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != 9:
            break
    assert (status, picture(root)) == (0, before)


@pytest.mark.parametrize(
    ("command", "paths", "later"),
    [
        ("echo 1 > a.txt; echo 1 > tree.txt", "a.txt tree.txt", "echo 2 > tree.txt"),
        ("echo 1 > a.txt", "a.txt", "rm a.txt"),
        ("echo 1 > a.txt", "a.txt", "chmod +x a.txt"),
        ("rm a.txt", "a.txt", "echo mine > a.txt"),
        ("mkdir x", "x", "echo mine > x/mine"),
        ("rm tree/b.bin", "tree/b.bin", "mv tree other; ln -s other tree"),
        ("rm tree/b.bin", "tree/b.bin", "mv tree other"),
    ],
)
def test_undo_refuses_and_changes_nothing_after_a_later_change(root, command, paths, later):
    run(root, "act_1", command, paths)
    subprocess.run(["bash", "-c", later], cwd=root, check=True)
    left = picture(root)
    assert (refusal("act_1").code, picture(root)) == ("changed_since", left)


def test_several_changes_to_one_file_are_undone_in_reverse_order(root):
    before = picture(root)
    for id, command in enumerate(["echo 1 > a.txt", "chmod 600 a.txt", "echo 2 >> a.txt", "rm a.txt"]):
        run(root, f"act_{id}", command, "a.txt")
    assert refusal("act_0").code == "changed_since"
    for id in (3, 2, 1, 0):
        undo.restore(f"act_{id}")
    assert picture(root) == before


@pytest.mark.parametrize("command", ["chmod 000 tree", "chmod -R 444 tree", "chmod -R u+w tree; rm -r tree"])
def test_a_user_who_is_not_root_undoes_what_locked_a_folder(root, command):
    before = picture(root)
    script = "import os, sys; from signoff.runtime import undo, undo_copies as copies; "
    script += "copies.keep('a', ['tree']); os.system(sys.argv[1]); copies.note_end('a'); undo.restore('a')"
    # Without these two capabilities, permissions bind root as they bind anyone.
    limited = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    subprocess.run([*limited, sys.executable, "-c", script, command], cwd=root, check=True)
    assert picture(root) == before


def test_later_work_beside_the_change_is_left_alone(root):
    run(root, "act_1", "mkdir new; echo 1 > new/a", "new/a")
    (root / "new/b").write_text("mine")
    undo.restore("act_1")
    assert list((root / "new").iterdir()) == [root / "new/b"]


def test_a_touched_file_gets_its_time_back_and_a_rewritten_one_looks_new(root):
    for name in ("a.txt", "tree.txt"):
        os.utime(root / name, (1000, 1000))
    run(root, "act_1", "touch a.txt; echo 1 > tree.txt", "a.txt tree.txt")
    undo.restore("act_1")
    assert (root / "a.txt").stat().st_mtime == 1000 < (root / "tree.txt").stat().st_mtime


def test_a_call_whose_end_was_never_reported_is_undone_only_by_force(root):
    before = picture(root)
    run(root, "act_1", "echo 1 > a.txt", "a.txt", reported=False)
    error = refusal("act_1")
    assert (error.code, "a.txt" in error.message, (root / "a.txt").read_text()) == ("undo_end_unknown", True, "1\n")
    undo.restore("act_1", force=True)
    assert picture(root) == before


def test_a_second_attempt_keeps_the_first_copy(root):
    before = picture(root)
    for _ in range(2):
        run(root, "act_1", "echo more >> a.txt", "a.txt")
    undo.restore("act_1")
    assert picture(root) == before


def test_copies_are_private_and_expire(root):
    run(root, "act_1", "rm a.txt", "a.txt")
    home = undo_copies.folder()
    assert {stat.S_IMODE(path.stat().st_mode) for path in (home, *home.iterdir())} == {0o700, 0o600}
    for path in home.iterdir():
        os.utime(path, (0, time.time() - undo_copies.KEPT_SECONDS - 1))
    assert refusal("act_1").code == "no_undo_copy"
    undo_copies.sweep()
    assert not list(home.iterdir())


def test_a_damaged_copy_restores_nothing(root):
    run(root, "act_1", "echo 1 > a.txt", "a.txt")
    copy = undo_copies.file_of("act_1", "zip")
    copy.write_bytes(copy.read_bytes().replace(b"a.txt\0", b"b.txt\0"))
    assert ("damaged" in refusal("act_1").message, (root / "a.txt").read_text()) == (True, "1\n")


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("mkfifo tree/pipe", "pipe is not a regular file"),
        ("ln a.txt tree/twin", "twin has hard links"),
        ("truncate -s 33MB tree/big", "more than 32 MB"),
        ("touch tree/{1..2000}", "more than 2,000 files"),
        ("mkdir ../copies; truncate -s 2GB ../copies/act_0.zip", "no room"),
        ("touch ../copies", "cannot be written to"),
    ],
)
def test_what_cannot_be_copied_is_refused(root, command, why):
    subprocess.run(["bash", "-c", command], cwd=root, check=True)
    with pytest.raises(SignoffError, match=why):
        undo_copies.keep("act_1", [str(root / "tree")])
    assert not undo_copies.file_of("act_1", "zip").exists()
