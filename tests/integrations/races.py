"""Signoff's side of the table of races and kills. `make compare` also runs the frameworks' own approvals."""

import subprocess
import sys

from benchmarks.frameworks import ROOT


def cells(line):
    return [each.rpartition(" / ")[2] for each in line.strip("| ").split(" | ")[1:]]


def assert_as_in_the_manual(name):
    command = [sys.executable, "-m", "benchmarks.frameworks", "--only", name, "--only-signoff"]
    head, _, row = subprocess.check_output(command, cwd=ROOT, encoding="utf-8").splitlines()
    assert cells(row) == ["1", "1", "1", "0", "0"]
    manual = (ROOT / "docs/explanation/comparison.md").read_text("utf-8").splitlines()
    shown = [cells(line) for line in manual if line.startswith(("| Effects: ", f"| {name} "))]
    assert shown == [cells(head), cells(row)]
