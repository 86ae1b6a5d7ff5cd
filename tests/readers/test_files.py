import random

import pytest

from signoff import SignoffError
from signoff.model import canonical
from signoff.model.facts import facts_of
from signoff.readers import Files


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNOFF_UNDO_DIR", str(tmp_path / "copies"))
    root = tmp_path / "repo"
    (root / "src").mkdir(parents=True)
    (root / "a.txt").write_text("one\ntwo\ntwo\n")
    (root / ".env").write_text("KEY=hunter22\n")
    (root / "out").symlink_to(tmp_path)
    (tmp_path / "outside.txt").write_text("theirs\n")
    return root


@pytest.mark.parametrize(
    ("options", "args", "title"),
    [
        ({}, {"path": "src/a.py", "content": "x\n" * 40}, "Create src/a.py (40 lines)"),
        ({}, {"file_path": "a.txt", "content": "", "encoding": "utf-8"}, "Overwrite a.txt"),
        ({}, {"path": "a.txt", "text": "x", "mode": "append"}, "Append to a.txt (1 line)"),
        ({}, {"path": "a.txt", "old": "one", "new": "1\n2"}, "Edit a.txt (2 lines added, 1 removed)"),
        ({}, {"path": "a.txt", "edits": [{"oldText": "one", "newText": "1"}]}, "Edit a.txt (1 line added, 1 removed)"),
        ({}, {"path": "a.txt", "command": "str_replace", "old_str": "two", "new_str": "2"}, "Edit a.txt"),
        ({}, {"source": "a.txt", "destination": "src"}, "Move a.txt to src/a.txt"),
        ({"does": "copy"}, {"src": "a.txt", "dst": "b.txt"}, "Copy a.txt to b.txt"),
        ({"does": "delete"}, {"path": "a.txt", "recursive": True}, "Delete a.txt (12 bytes)"),
        ({"does": "mkdir"}, {"path": "x/y"}, "Make the folder x/y"),
        ({"of": "n", "content": "b", "ignore": ["t"]}, {"n": "b.txt", "b": "x", "t": "y"}, "Create b.txt (1 line)"),
    ],
)
def test_a_change_in_the_workspace_can_be_undone(root, options, args, title):
    found = Files(root=root, **options).read(args)
    assert (found.effects, found.preview.summary, bool(found.undo)) == ({"reversible"}, title, True)


@pytest.mark.parametrize(
    ("does", "args", "effect"),
    [
        ("read", {"path": "a.txt", "limit": 5}, "read"),
        ("list", {"path": "."}, "read"),
        (None, {"path": "a.txt", "command": "view"}, "read"),
        ("read", {"path": "src/../.env"}, "personal_data"),
        ("read", {"paths": ["a.txt", ".env"]}, "personal_data"),
        ("read", {"path": ".", "pattern": "KEY"}, "personal_data"),
    ],
)
def test_reading_is_harmless_except_for_credentials(root, does, args, effect):
    assert Files(root=root, does=does).read(args).effects == {effect}


@pytest.mark.parametrize(
    "args",
    [
        {"path": "a.txt"},
        {"path": "../outside.txt", "content": ""},
        {"path": "out/outside.txt", "content": ""},
        {"path": "out/../repo/a.txt", "content": ""},
        {"path": "~/x", "content": ""},
        {"path": "*.txt", "content": ""},
        {"path": "file:///etc/x", "content": ""},
        {"path": ".git/hooks/pre-commit", "content": ""},
        {"path": ".env", "old": "KEY", "new": "key"},
        {"path": "a.txt", "content": "", "cwd": "/etc"},
        {"path": "a.txt", "file": "/etc/x", "content": ""},
        {"path": "a.txt", "content": "", "to": "b.txt"},
        {"path": "a.txt", "content": "", "command": "run"},
        {"path": "a.txt", "edits": [{"path": "/etc/x", "old": "a", "new": "b"}]},
        {"path": "a.txt", "edits": "all"},
        {"source": ".env", "destination": "b.txt"},
        {"source": "a.txt", "destination": "out"},
        {"source": "out", "destination": "b"},
        {"path": "a\0b", "content": ""},
        {"path": 5, "content": ""},
        {"path": [], "content": ""},
        {},
    ],
)
def test_these_ask(root, args):
    found = Files(root=root).read(args)
    assert (bool(found.effects - {"read", "reversible"}), found.undo) == (True, ())
    assert "hunter22" not in repr(found)


def test_an_edit_shows_the_whole_file_only_where_the_result_is_certain(root):
    def sides(**args):
        (target,) = Files("path", root=root).read({"path": "a.txt", "old": "two", "new": "2", **args}).preview.targets
        return target.before, target.after

    assert sides(replace_all=True) == ("one\ntwo\ntwo\n", "one\n2\n2\n")
    assert sides() == sides(count=1) == ("two", "2")


def test_with_no_root_every_change_asks(root):
    assert Files().read({"path": str(root / "a.txt"), "content": ""}).effects == {"irreversible"}


def test_the_gates_files_are_forbidden_even_where_the_call_is_unclear(root):
    reader = Files(root=root, protected=[root / "gate.db"])
    assert reader.read({"path": "gate.db-wal", "content": ""}).forbidden
    assert reader.read({"path": "gate.db"}).forbidden


def test_a_mistyped_verb_is_refused():
    with pytest.raises(SignoffError, match="Did you mean 'delete'"):
        Files(does="delet")


def test_any_arguments_give_findings_that_can_be_stored(root):
    (root / "loop").symlink_to("loop")
    parts = ["a.txt", "src", "out", "loop", ".", "", "~", "~x", ".env", "HEAD", "k.pem", "n" * 300]
    parts += ["\0", "\ud800", "\udcff", "\n", "é", "a/" * 3000]
    names = ["path", "paths", "content", "old", "new", "to", "edits", "command", "append", "replace_all", "other"]
    chance = random.Random(1)

    def value():
        path = "/".join(chance.choices(parts, k=chance.randint(1, 3)))
        path = path.lstrip("/")
        return chance.choice([path] * 6 + [[path], [{"old": path}], {"a": 1}, None, True, 1.5, "delete", b"x"])

    for _ in range(1000):
        args = {"path": value(), **{name: value() for name in chance.sample(names, chance.randint(0, 2))}}
        found = Files(root=root, does=chance.choice([None, None, "read", "delete", "mkdir", "copy"])).read(args)
        assert canonical.dumps([facts_of(found.preview), list(found.paths), list(found.unknown)]).encode(), args
