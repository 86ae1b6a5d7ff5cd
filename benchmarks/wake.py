"""From the start of the last vote, in one process, to the tool's first line in another."""

import random
import time
from contextlib import ExitStack
from functools import partial
from statistics import median, quantiles

from benchmarks.harness import apart, interleaved, table

_VOTES_A_ROUND = 5


def _propose(agent):
    return agent.propose()


def _vote(vote, ticket):
    started = time.monotonic()
    vote(ticket)
    return started


def _effect(agent, ticket):
    return agent.effect(ticket)


def _delay(agent, voter):
    ticket = agent(_propose)
    # The agent is asleep by then. Over a whole second, so that the vote meets no poll at a fixed phase.
    time.sleep(0.1 + random.random())
    started = voter(_vote, ticket)
    return 1000 * (agent(_effect, ticket) - started)


def report(database, options):
    contenders = {
        "Signoff, an agent in `wait`": ("with_signoff:waiting", "with_signoff:voting"),
        "Signoff, a worker": ("with_signoff:working", "with_signoff:voting"),
        "DBOS, a workflow in `recv`": ("with_dbos:waiting", "with_dbos:voting"),
    }
    with ExitStack() as stack:
        samplers = {}
        for name, sides in contenders.items():
            db = database.new()
            samplers[name] = partial(_delay, *(stack.enter_context(apart(side, db)) for side in sides))
        interleaved(2, samplers)
        samples = interleaved(options.rounds * _VOTES_A_ROUND, samplers)
    rows = [[name, f"{median(found):.1f}", f"{quantiles(found, n=10)[-1]:.1f}"] for name, found in samples.items()]
    table([f"{database.name}, vote to effect", "Median, ms", "P90, ms"], rows)
