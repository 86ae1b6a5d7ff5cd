"""The table of races and kills, as `make compare` prints it and the manual shows it."""

import subprocess
import sys

from benchmarks.frameworks import ROOT


def assert_as_in_the_manual(name):
    command = [sys.executable, "-m", "benchmarks.frameworks", "--only", name]
    head, _, row = subprocess.check_output(command, cwd=ROOT, encoding="utf-8").splitlines()
    counts = row.strip("| ").split(" | ")[1:]
    assert [each.partition(" / ")[2] for each in counts] == ["1", "1", "1", "0", "0"]
    manual = (ROOT / "docs/explanation/hosted-tools.md").read_text("utf-8").splitlines()
    [shown] = [line for line in manual if line.startswith(f"| {name} ")]
    assert head in manual and shown.strip("| ").split(" | ")[1:] == counts
