"""Three servers and two workers on one PostgreSQL, under agents, approvers, SIGKILL and crashes of the database."""

import argparse
import contextlib
import os
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from signoff import Gate
from signoff.audit.verify import verify
from signoff.engine.maintenance import export
from tests import postgres
from tests.soak import provider
from tests.soak.cluster import Cluster
from tests.soak.load import PEOPLE, Load, tool_of
from tests.support import sql

AGENTS = 40
NEEDED = {"tag": set(), "mail": {"bob"}, "pay": set(PEOPLE)}


def drive(cluster, load, options):
    """Until every job has ended, a thread has failed, or the time is up."""
    give_up, next_fault = time.monotonic() + 60 * options.minutes, 0.0
    with ThreadPoolExecutor(AGENTS + 3) as pool:
        agents = [pool.submit(load.agent) for _ in range(AGENTS)]
        people = [pool.submit(load.approver, "bob", ("mail", "pay"), lambda job, n=n: job % 2 == n) for n in (0, 1)]
        people.append(pool.submit(load.approver, "sue", ("pay",), lambda _: True))
        try:
            while not all(each.done() for each in agents) and time.monotonic() < give_up:
                for thread in (*agents, *people):
                    if thread.done():
                        thread.result()
                if load.ends and time.monotonic() >= next_fault:
                    cluster.strike(random)
                    next_fault = time.monotonic() + random.uniform(0.5, 1.5) * options.every
                cluster.revive()
                time.sleep(0.2)
        finally:
            load.stop.set()


def problems(jobs, ends, ayes, effects, stored):
    """By the provider's ledger, and what agents and approvers themselves remember."""
    counts = Counter(job for job, _ in effects)
    yield from (f"job {job} took effect {count} times" for job, count in counts.items() if count > 1)
    yield from (f"job {job} took effect unapproved" for job, plan in effects if NEEDED[tool_of(job)] - ayes[plan])
    if len(ends) < jobs:
        yield f"{jobs - len(ends)} jobs did not end"
    for job, (id, state) in ends.items():
        if (state == "succeeded") != (job in counts) or stored.get(id) != state:
            yield f"job {job} was said to be {state}, is stored as {stored.get(id)}, and has {counts[job]} effects"
    if len(stored) > jobs:
        yield f"{jobs} jobs made {len(stored)} actions"


def soak(server, options):
    provider.create()
    began = time.monotonic()
    with Cluster(server) as cluster, Gate(server.url, policy={"pause_after_rejections": 100}) as gate:
        with contextlib.closing(Load(gate, cluster.urls, options.actions)) as load:
            drive(cluster, load, options)
        took, stored, effects = time.monotonic() - began, {}, provider.effects()
        with Path("audit.jsonl").open("w+b") as file:
            file.writelines(export.lines(gate._core))
            file.seek(0)
            audit = verify(file, [gate.public_key], lambda sealed: stored.update(sealed.states))
        gate._core.db.engine.dispose()  # Its connections may be from before a crash.
        [(doubts,)] = sql(gate, "SELECT count(*) FROM signoff_events WHERE kind = 'action.outcome_unknown'")
    found = list(problems(options.actions, load.ends, load.ayes, effects, stored))
    for counts in (Counter(stored.values()), cluster.faults):
        print(", ".join(f"{count:,} {what}" for what, count in counts.most_common()) + ".")
    print(f"{len(effects):,} effects and {doubts:,} unknown outcomes in {took:,.0f} s. {audit.events:,} events verify.")
    print(*found[:20], f"Problems: {len(found)}.", sep="\n")
    if found:
        print(Path("processes.log").read_text()[-4000:], file=sys.stderr)
    return bool(found)


def main():
    parser = argparse.ArgumentParser("make soak ARGS=", description=__doc__)
    parser.add_argument("--actions", type=int, default=10_000)
    parser.add_argument("--every", type=float, default=20, help="the mean number of seconds between faults")
    parser.add_argument("--minutes", type=float, default=60, help="when to give up")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), postgres.Server() as server:
        os.environ["SIGNOFF_KEY_FILE"] = f"{folder}/signoff.key"
        return soak(server, options)


if __name__ == "__main__":
    sys.exit(main())
