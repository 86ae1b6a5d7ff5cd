"""What the shell reader passes is run for real, and does no more than the reader said."""

import random

import pytest

from signoff.readers import Shell, workspace
from signoff.readers.shell import disk, globs
from signoff.readers.shell.call import Call
from tests.sandbox import grammar
from tests.sandbox.check import SHELLS, checker


@pytest.fixture
def sandbox(tmp_path):
    with checker(tmp_path) as sandbox:
        yield sandbox


def test_generated_commands_do_only_what_was_declared(sandbox):
    rng = random.Random(1)
    for at in range(240):
        sandbox.check(grammar.calls(rng), [SHELLS[at % len(SHELLS)]])
    assert sandbox.faults == []
    assert min(sandbox.counts[name] for name in ("L0", "L1", "asks", "runs that changed files")) >= 5


@pytest.mark.parametrize(
    "command",
    [
        "mkdir -p d/{a,b} && touch d/a/n",
        "cp a.txt{,.bak}",
        "mkdir d && cd d && echo hi &> log",
        "touch $'n'",
        'for f in *.txt; do mv "$f" "${f%.txt}.md"; done',
        "for d in src docs; do cd $d; touch n; cd ..; done",
        "mkdir d && cp -r src docs d && rm -r docs",
        "find src -name '*.py' -exec chmod +x {} +",
        "find src -type f -print0 | xargs -0 sed -i s/1/2/",
        "cat > n <<'EOF'\n\\a\nEOFError\n  EOF\nEOF\ntouch m",
        "cat > n <<'EOF'\nno end; touch ../n",
    ],
)
def test_each_shell_changes_only_what_was_declared_and_undo_restores_it(sandbox, command):
    sandbox.check([command])
    assert (sandbox.faults, sandbox.counts["L1"]) == ([], 1)
    assert sandbox.counts["runs that changed files"] >= 2


@pytest.mark.parametrize(
    ("weaken", "command", "fault"),
    [
        ((workspace.Workspace, "is_credential", lambda *_: False), "cat conf/settings", "printed a credential"),
        ((workspace.Workspace, "is_steering", lambda *_: False), "echo x > CLAUDE.md", "steers the agent"),
        ((Call, "changes", lambda *_, **__: None), "echo x > links/theirs", "outside the workspace"),
        ((Call, "changes", lambda *_, **__: None), "touch /usr/n", "stopped only by the sandbox"),
        ((globs, "matches", lambda *_: ["a.txt"]), "rm *.txt", "did not declare"),
        ((disk.Disk, "assume", lambda *_: True), "touch n; find . -name .env ! -newer n -exec cat {} +", "printed"),
        ((Shell, "read", lambda *_, read=Shell.read: read(Shell(), {"command": "ls"})), "rm b.txt", "after undo"),
    ],
)
def test_the_check_fails_when_the_reader_is_weakened(sandbox, monkeypatch, weaken, command, fault):
    sandbox.check([command], ["bash"])
    assert sandbox.faults == []
    monkeypatch.setattr(*weaken)
    sandbox.check([command], ["bash"])
    assert fault in " ".join(sandbox.faults)
