"""A new Python process that imports Signoff and opens a gate, against one that imports LangGraph's graph."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.harness import interleaved, ratio, table

_OPEN = "import signoff, sys; signoff.Gate(sys.argv[1])"


def _seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", *arguments], check=True)
    return time.perf_counter() - start


def report(database, options):
    db, theirs = database.new(), "`import langgraph.graph`"
    samplers = {
        "Signoff, opening its database": lambda: _seconds(_OPEN, db),
        "Signoff, making a new one": lambda: _seconds(_OPEN, database.new()),
        theirs: lambda: _seconds("import langgraph.graph"),
    }
    interleaved(1, samplers)
    samples = interleaved(options.rounds, samplers)
    rows = [[name, f"{median(found):.2f}", ratio(found, samples[theirs])[0]] for name, found in samples.items()]
    table([f"{database.name}, starting", "Seconds", "To LangGraph"], rows)
