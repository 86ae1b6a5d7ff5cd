"""Processes, rounds and tables, for every measure."""

import multiprocessing
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from statistics import median

_stack, _entered = ExitStack(), []


def _enter(name, args):
    _entered.append(_stack.enter_context(pkgutil.resolve_name(f"benchmarks.{name}")(*args)))


def _use(fn, args):
    return fn(_entered[0], *args)


def _leave():
    _stack.close()


@contextmanager
def apart(name, *args):
    """Enter the context `module:function` in a new process. Yields `use(fn, *args)`, which runs there.

    `fn` gets the context's value first. No contender then pays for another's imports, threads or garbage.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(_enter, name, args).result()
        try:
            yield lambda fn, *more: process.submit(_use, fn, more).result()
        finally:
            process.submit(_leave).result()


def interleaved(rounds, samplers):
    """For each name, a sample from every round. Nobody always runs straight after the same neighbour's writes."""
    order, samples = list(samplers), {name: [] for name in samplers}
    for _ in range(rounds):
        for name in order:
            samples[name].append(samplers[name]())
        order.reverse()
    return samples


def ratio(ours, theirs):
    """The median and the range of each round's ratio, which a machine's changing mood moves least."""
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    return f"**{median(ratios):.2f}**", f"{min(ratios):.2f} to {max(ratios):.2f}"


def table(head, rows):
    lines = [head, ["---", *["--:"] * (len(head) - 1)], *rows]
    padded = ([*map(str, line), *[""] * (len(head) - len(line))] for line in lines)
    print("", *(f"| {' | '.join(line)} |" for line in padded), sep="\n", flush=True)
