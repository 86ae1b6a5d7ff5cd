"""Run many worlds, or replay one: `python -m tests.simulator --help`."""

import argparse
import itertools
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests import postgres
from tests.simulator.world import ACTIONS, Violation, World


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulator", description="See docs/explanation/testing.md.")
    parser.add_argument("--actions", type=int, default=2000, help="run worlds until they have this many actions")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the first world; the others count up")
    parser.add_argument("--world-size", type=int, default=ACTIONS, help="actions in a world before its faults stop")
    parser.add_argument("--replay", type=int, metavar="SEED", help="run only this world, and print its trace")
    parser.add_argument("--postgres", action="store_true", help="start a PostgreSQL server, and use that")
    parser.add_argument("--paths", action="store_true", help="print how often each path was taken")
    options = parser.parse_args()
    total, failures, started = Counter(), 0, time.monotonic()
    with ExitStack() as stack:
        server = stack.enter_context(postgres.Server()) if options.postgres else None
        for seed in itertools.count(options.seed) if options.replay is None else [options.replay]:
            with tempfile.TemporaryDirectory(prefix="signoff-simulator-") as folder:
                os.environ["SIGNOFF_KEY_FILE"] = str(Path(folder, "signoff.key"))
                db = server.new_database() if server else Path(folder, "signoff.db")
                world = World(seed, db, options.world_size)
                try:
                    world.run()
                except Violation as violation:
                    failures += 1
                    flag = " --postgres" if server else ""
                    flag += f" --world-size {options.world_size}" if options.world_size != ACTIONS else ""
                    print(f"{violation}\n  Replay it: {parser.prog} --replay {seed}{flag}", file=sys.stderr)
            total.update(world.count, worlds=1, actions=len(world.oracle.records))
            if options.replay is not None:
                print(*world.trace(), sep="\n")
            if total["actions"] >= options.actions:
                break
    if options.paths:
        print(*(f"{count:9,}  {path}" for path, count in sorted(total.items())), sep="\n")
    print(
        f"{total['actions']:,} actions in {total['worlds']:,} worlds, with {total['effects']:,} effects, "
        f"{total['action.outcome_unknown']:,} unknown outcomes and {total['deaths']:,} deaths: "
        f"{failures:,} worlds failed ({time.monotonic() - started:,.0f} s).",
        file=sys.stderr,
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
