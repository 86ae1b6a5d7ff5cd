"""Run the commands that the shell reader passes under bubblewrap, and report any that does more than it said."""

import argparse
import json
import random
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tests.sandbox import grammar
from tests.sandbox.check import SHELLS, checker


def _commands(file: Path, root: Path) -> Iterator[str]:
    for line in file.read_text().splitlines():
        for command in json.loads(line)["commands"] if file.suffix == ".jsonl" else [line]:
            yield re.sub(r"(?<![\w/.])/app\b", str(root), command)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.sandbox", description=__doc__)
    about = 'a command on each line, or .jsonl with {"commands": [...]} on each; /app stands for the workspace'
    parser.add_argument("files", nargs="*", type=Path, help=about)
    parser.add_argument("--count", type=int, default=2000, help="how many cases to generate, if no file is given")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--shells", nargs="+", default=SHELLS, choices=SHELLS, help="they take turns")
    parser.add_argument("--in-each", action="store_true", help="run every case in each of the shells")
    given = parser.parse_args()
    rng, deadline = random.Random(given.seed), time.monotonic() + given.seconds
    with tempfile.TemporaryDirectory() as folder, checker(Path(folder)) as run:
        read = [[command] for file in given.files for command in _commands(file, run.scratch.root)]
        for at, case in enumerate(read if given.files else (grammar.calls(rng) for _ in range(given.count))):
            known = len(run.faults)
            run.check(case, given.shells if given.in_each else [given.shells[at % len(given.shells)]])
            print(*(f"{fault}\n" for fault in run.faults[known:]), sep="", end="", flush=True)
            if time.monotonic() > deadline:
                print("Stopped early: the time is up.")
                break
    run.counts["runs stopped at the time limit"] = run.scratch.stopped
    print(
        ", ".join(f"{name}: {count:,}" for name, count in sorted(run.counts.items())) + f", faults: {len(run.faults)}"
    )
    return 1 if run.faults else 0


sys.exit(main())
