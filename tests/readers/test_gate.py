"""A reader behind the gate: on an own tool, and in a host, embedded and served."""

import asyncio
import subprocess
from dataclasses import replace

import pytest
from pydantic import SecretStr

from signoff import Gate, Preview, Target, Tool
from signoff.engine.maintenance import erase
from signoff.readers import Findings, Shell
from signoff.runtime import undo
from signoff.views.cards.card import card
from tests.marks import sqlite_only
from tests.support import activate, approve, chain, refused


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "work").mkdir()
    (root / "a.txt").write_text("one\n")
    return root


@pytest.fixture
def shell(gate, root):
    @gate.tool(reader=Shell("command", root=root))
    def run(command: str) -> str:
        return subprocess.run(command, shell=True, cwd=root, check=True, capture_output=True, text=True).stdout

    return lambda task, command: task.call("run", {"command": command})


def rows(action):
    shown = card(action)
    return {row.name: [str(line.text) for line in row.lines] for row in (*shown.outcome, *shown.plan)}


class Fixed:
    """Finds whatever the test has set."""

    def __init__(self, gate, effects="irreversible", **found):
        self.found, self.ran = Findings({effects}, Preview("Do it"), **found), []
        gate.add(Tool("do", {"type": "object"}, lambda args: self.ran.append(args), reader=self))

    def read(self, args):
        if isinstance(self.found, Exception):
            raise self.found
        return self.found


def test_each_call_gets_the_tier_of_what_it_does(task, shell, root):
    tiers = [shell(task, command).tier for command in ("ls", "echo two > a.txt", "touch ../b", "frobnicate")]
    assert tiers == ["L0", "L1", "L2", "L2"]
    assert not (root.parent / "b").exists()


def test_a_read_is_one_commit_passes_a_freeze_and_may_fail_again_and_again(gate, task, shell):
    gate.freeze(by="olga", reason="drill")
    assert shell(task, "cat a.txt").result == "one\n"
    assert [event.kind for event in chain(gate)][-2:] == ["action.proposed", "action.succeeded"]
    assert [shell(task, "grep nothing a.txt").state for _ in range(2)] == ["failed"] * 2
    assert shell(task, "rm a.txt").code == "frozen"


def test_a_change_in_the_workspace_runs_after_its_undo_copy(task, shell, root):
    action = shell(task, "echo two > a.txt")
    assert (action.state, (root / "a.txt").read_text()) == ("succeeded", "two\n")
    undo.restore(action.id)
    assert (root / "a.txt").read_text() == "one\n"


def test_with_no_undo_copy_the_call_does_not_run(gate, task, root, monkeypatch):
    reader = Fixed(gate, "reversible", undo=[str(root / "a.txt")])
    monkeypatch.setenv("SIGNOFF_UNDO_DIR", str(root / "a.txt" / "undo"))
    action = task.call("do", {})
    assert (action.state, reader.ran) == ("failed", [])
    assert "no undo copy could be kept" in action.message


@pytest.mark.parametrize(
    "change",
    [
        {"effects": {"read"}},
        {"paths": ["/x"]},
        {"unknown": ["x: y"]},
        {"danger": "Bad"},
        {"count": 7},
        {"forbidden": "No"},
    ],
)
def test_any_change_in_the_findings_makes_the_plan_stale(gate, task, change):
    reader = Fixed(gate)
    action = task.call("do", {})
    reader.found = replace(reader.found, **change)
    approve(gate, action)
    assert (action.wait().state, reader.ran) == ("stale", [])


def test_the_headline_is_shown_and_not_bound(gate, task):
    reader = Fixed(gate, headline="Delete 2 of 9 rows")
    action = task.call("do", {})
    assert action.summary == "Delete 2 of 9 rows"
    reader.found = replace(reader.found, headline="Delete 2 of 10 rows")
    approve(gate, action)
    assert action.wait().state == "succeeded"


@sqlite_only
@pytest.mark.parametrize(
    "answer",
    [RuntimeError("boom"), None, "read", Preview("x"), Findings({"read"}, Preview("x", targets=[Target("a", 1)] * 2))],
)
def test_a_reader_that_fails_makes_the_call_ask_whatever_is_allowed(gate, task, answer):
    activate(gate, {"allow": [{"name": "all", "tools": "do", "tier": "L0"}]})
    reader = Fixed(gate)
    reader.found = answer
    action = task.call("do", {})
    assert (action.state, action.tier) == ("awaiting_approval", "L2")
    assert "its reader failed" in action._plan.findings.unknown[0]
    approve(gate, action)
    assert action.wait().state == "succeeded"


@sqlite_only
@pytest.mark.parametrize("found", [{"unknown": ["x: y"]}, {"danger": "It is bad."}])
def test_what_is_unknown_or_dangerous_asks_whatever_its_effects(gate, task, found):
    Fixed(gate, "read", **found)
    assert task.call("do", {}).tier == "L2"


@sqlite_only
def test_a_reader_may_be_async(gate, task):
    class Slow:
        async def read(self, args):
            await asyncio.sleep(0)
            return Findings({"read"}, Preview(f"Look at {args['name']}"))

    @gate.tool(reader=Slow())
    def look(name: str) -> str:
        return name

    assert task.call("look", {"name": "a"}).summary == "Look at a"
    assert asyncio.run(task.call_async("look", {"name": "b"})).result == "b"


@sqlite_only
def test_mistakes_are_named_at_declaration(gate):
    def run(command: str) -> None: ...

    with refused("invalid_tool", "reads 'comand'.*command"):
        gate.tool(run, reader=Shell("comand"))
    with refused("invalid_tool", "object with read"):
        gate.tool(run, reader=Shell)
    with refused("invalid_tool", "item by item"):
        gate.tool(run, reader=Shell("command"), batch="items")
    with refused("invalid_tool", "gives its preview"):
        gate.tool(run, reader=Shell("command")).preview(lambda: Preview("x"))


@sqlite_only
def test_declared_effects_are_added_to_every_call(gate, task):
    @gate.tool(effects="personal_data", reader=Shell("command"))
    def run(command: str) -> None: ...

    assert task.call("run", {"command": "pwd"}).tier == "L2"


@sqlite_only
def test_a_secret_is_masked_in_the_findings_and_hides_nothing_from_the_policy(gate, task):
    class Echo:
        def read(self, args):
            word = args["token"]
            return Findings({"read"}, Preview(f"Use {word}"), tables=[word], headline=word, danger=word)

    @gate.tool(reader=Echo())
    def use(token: SecretStr) -> None: ...

    activate(gate, {"never": [{"name": "no", "tools": "use", "when": '"users" in tables'}]})
    action = task.call("use", {"token": "s3cr3t-table"})
    assert (action.state, action.code) == ("denied", "never")
    assert "s3cr3t" not in action._plan.text + repr(chain(gate))


@sqlite_only
def test_what_is_forbidden_is_denied_under_any_policy(gate, task):
    policy = {"allow": [{"name": "all", "tools": "do", "tier": "L0"}], "observe": ["do"]}
    activate(gate, policy | {"break_glass": {"role": "operator"}})
    reader = Fixed(gate, "read", forbidden="It touches the gate.")
    action = task.call("do", {})
    assert (action.state, reader.ran) == ("denied", [])
    assert "It touches the gate." in action.message


@sqlite_only
def test_a_count_stands_for_the_targets_and_by_default_raises_no_higher_than_l2(gate, task):
    Fixed(gate, count=5000)
    assert task.call("do", {"n": 1}).tier == "L2"
    activate(gate, {"many_targets": 1000})
    assert task.call("do", {"n": 2}).tier == "L3"
    activate(gate, {"limits": [{"name": "rows", "per": "task", "window": "1h", "targets": 12_000}]})
    assert task.call("do", {"n": 3}).code == "limit_reached"


def test_the_gates_own_files_are_protected_from_a_reader_that_does_not_know_them(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (policy := folder / "policy.yaml").write_text("max_pending: 50")
    with Gate(folder / "gate.db", policy=policy) as gate:
        gate.add(Tool("run", {"type": "object"}, lambda args: "ran", reader=Shell("command", root=tmp_path)))
        task = gate.task("t", actor="alice")
        for command in ("rm data/gate.db", "echo '{}' > data/policy.yaml", "cat signoff.key", "rm data/*.db-wal"):
            assert task.call("run", {"command": command}).state == "denied", command
        for command in ("cat data/gate.db", "tail data/*.db-wal"):
            assert task.call("run", {"command": command}).state == "denied", command
        assert "belongs to the gate" in task.call("run", {"command": "rm -r data"})._plan.danger
        for command in ("cat data/policy.yaml", "touch data/new", "mkdir -p data/sub", "ls -l data", "ls"):
            assert task.call("run", {"command": command}).state == "succeeded", command


@sqlite_only
def test_the_card_names_what_was_not_understood_and_counts_beyond_its_sample(gate, task):
    reader = Fixed(gate, unknown=["frob: it is not known"], danger="It is bad.", headline="Do it all")
    action = task.call("do", {"text": "a\u200b"})
    assert (str(card(action).title), str(card(action).warnings[0])) == ("Do it all", "Danger: It is bad.")
    assert (rows(action)["unknown"], rows(action)["count"]) == (["frob: it is not known"], ["not known"])
    reader.found = Findings({"irreversible"}, Preview("Delete", targets=[Target("row", 1)]), count=5000)
    assert rows(task.call("do", {}))["count"] == ["exactly 5,000, of which the card lists 1"]


@sqlite_only
def test_erasing_an_action_erases_its_findings(gate, task):
    Fixed(gate, "read", paths=["/home/li/diary"])
    action = task.call("do", {})
    task.close()
    erase.erase_task(gate._core, "default", task.id, "Asked for", None)
    assert "diary" not in gate.action(action.id)._plan.text + repr(chain(gate))
    assert card(gate.action(action.id)).state == "succeeded"


def test_the_card_names_what_is_bound_and_shows_no_digest(gate, task, shell, root):
    (root / "deploy.sh").write_text("frobnicate\n")
    action = shell(task, "sh deploy.sh")
    assert rows(action)["preconditions"] == ["unchanged: content of deploy.sh"]
    (root / "deploy.sh").write_text("frobnicate --all\n")
    approve(gate, action, "alice")
    assert rows(task.call("run", action.args))["outcome"][-1] == "changed: content of deploy.sh"


def test_the_card_shows_a_deleted_row_on_one_line_and_an_argument_once(gate, task):
    gone = [Target("users", n, before={"id": n, "name": name}) for n, name in enumerate(["Ann", "Lee, Bo", *"CDE"], 1)]
    Fixed(gate).found = Findings({"irreversible"}, Preview("Delete", targets=gone, evidence={"body": "x", "n": 1}))
    shown = rows(task.call("do", {"body": "x"}))
    assert shown["targets"][:3] == ["5 × users", "1 (name: Ann)", '2 (name: "Lee, Bo")']
    assert shown["evidence"] == ["n: 1"]


def test_a_diff_has_no_empty_line_for_the_end_of_the_last(task, shell, root):
    (root.parent / "b.txt").write_text("one\n")
    assert rows(shell(task, "echo two > ../b.txt"))["targets"][1:] == ["one", "two"]


def test_paths_past_the_listed_ones_are_counted_and_bound(task, shell, root):
    for n in range(40):
        (root.parent / f"{n:02}.log").touch()
    shown = rows(shell(task, "rm ../*.log"))
    assert shown["count"] == ["exactly 40, of which the card lists 30"]
    assert shown["targets"][0] == "30 × file"
    assert shown["preconditions"] == ["unchanged: the 10 other paths"]


def test_a_search_that_finds_very_many_files_is_judged_by_their_names(root):
    for n in range(5_001):
        (root / f"{n}.db").touch()
    call = {"command": "find . -name '*.db' -delete"}
    found = Shell(root=root).read(call)
    assert found.preview.summary.startswith("Delete 5,001 files or folders: 0.db, 1.db, 10.db and 4,998 more")
    assert found.danger == "This would delete 5,001 files or folders, with no undo copy."
    assert (found.paths, found.undo) == ((str(root),), ())
    assert Shell(root=root, protected=[root / "999.db"]).read(call).forbidden
    (root / "999.db").rename(root / "other.db")
    assert Shell(root=root).read(call).preview.preconditions != found.preview.preconditions


def test_the_card_shows_a_script_unless_it_holds_a_secret(task, shell, root):
    (root / "a.sh").write_text("frobnicate\nreboot\n")
    (root / "b.sh").write_text("export API_KEY='0123456789'\n")
    assert rows(shell(task, "sh a.sh"))["evidence"] == ["text of a.sh:", "frobnicate", "reboot"]
    assert "evidence" not in rows(shell(task, "sh b.sh"))


def test_the_card_names_the_commits_that_a_forced_push_drops(task, shell, root):
    commit = "git -c user.name=Bo -c user.email=bo@example.com commit -q --allow-empty -m"
    history = f"""git init -qb main; git init -q --bare ../far; git remote add origin ../far
        {commit} Kept; {commit} 'Fix the cart'; git push -q origin main; git reset -q HEAD~"""
    subprocess.run(["sh", "-ec", history], cwd=root, check=True)
    assert rows(shell(task, "git push -f"))["evidence"] == ["newest commits dropped from origin/main: Bo: Fix the cart"]
