"""Run the benchmarks at full durability, and print their medians as Markdown."""

import argparse
import os
import platform
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import cycle, databases, growth, history, hook, parts, startup, steps, targets, waiters, wake
from tests import postgres

MEASURES = {
    "cycle": cycle.report,
    "growth": growth.report,
    "parts": parts.report,
    "wake": wake.report,
    "history": history.report,
    "search": history.search_report,
    "targets": targets.report,
    "steps": steps.report,
    "waiters": waiters.report,
    "startup": startup.report,
    "hook": hook.report,
}


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def main():
    parser = argparse.ArgumentParser("make bench ARGS=", description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)}; by default, all")
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    parser.add_argument("--rounds", type=positive, default=9)
    parser.add_argument("--cycles", type=positive, default=200, help="in each round, for each contender")
    parser.add_argument("--finished", type=positive, default=1_000_000, help="for history and search")
    parser.add_argument("--calls", type=positive, default=5000, help="for growth")
    parser.add_argument("--waiters", type=positive, default=2000)
    options = parser.parse_args()
    if unknown := [name for name in options.measures if name not in MEASURES]:
        parser.error(f"there is no measure {unknown[0]}")
    if options.only != "sqlite" and postgres.programs() is None:
        sys.exit("PostgreSQL's programs (initdb) are not installed. Install them, or pass --only sqlite.")

    print(
        f"Medians of {options.rounds} rounds. Python {platform.python_version()}, "
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores."
    )
    for name in options.measures or MEASURES:
        for kind in [options.only] if options.only else ["sqlite", "postgres"]:
            # Each gets a new folder and server, so that none pays for the writes of the one before.
            with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
                os.environ |= {"SIGNOFF_KEY_FILE": f"{folder}/signoff.key", "LANGSMITH_TRACING": "false"}
                server = stack.enter_context(postgres.Server()) if kind == "postgres" else None
                MEASURES[name](databases.Postgres(server) if server else databases.SQLite(Path(folder)), options)


if __name__ == "__main__":
    main()
