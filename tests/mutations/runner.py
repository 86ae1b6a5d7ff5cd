"""Each mutation is made in a temporary copy of the source. Its tests run on SQLite, in a process of their own."""

import argparse
import importlib.util
import multiprocessing
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.mutations.catalog import MUTATIONS
from tests.mutations.mutation import ROOT, DoesNotApply

PASSED, FAILED = 0, 1
#: Loaded once, and not again for each mutation. None of them imports the package.
LIBRARIES = ["pytest", "sqlalchemy", "alembic.command", "pydantic.main", "jsonschema", "asyncio", "ruamel.yaml"]


def _cache_beside(source):
    """Compile each module once, whatever the environment says, and leave nothing in the repository."""
    sys.dont_write_bytecode, sys.pycache_prefix = False, str(source.parent / "cache")


def _pytest(source, tests, log):
    import pytest

    os.chdir(ROOT)
    sys.path.insert(0, str(source))
    _cache_beside(source)
    os.environ["PYTHONPATH"] = str(source)
    with log.open("w") as out:
        os.dup2(out.fileno(), 1)
        os.dup2(out.fileno(), 2)
    if not Path(importlib.util.find_spec("signoff").origin).is_relative_to(source):
        print("The tests would not have run on the copy.")
        sys.exit(3)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = ["-xq", "--tb=short", "-k", "not postgres", "-p", "no:cacheprovider"]
    sys.exit(pytest.main([*options, f"--basetemp={source.parent / 'work'}", *tests]))


def run_tests(source, tests):
    """pytest's exit code and output."""
    log = source.parent / "log"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    process = context.Process(target=_pytest, args=(source, tests, log))
    process.start()
    process.join()
    return process.exitcode, log.read_text("utf-8", "replace")


def _write(path, text):
    path.write_text(text, "utf-8")
    Path(importlib.util.cache_from_source(path)).unlink(missing_ok=True)


def try_mutation(source, mutation):
    """The verdict, and what to show beside it."""
    path = source / mutation.path
    try:
        original = path.read_text("utf-8")
        _write(path, mutation.apply(original))
    except (DoesNotApply, FileNotFoundError) as error:
        return "NO MATCH", f"\n{error}"
    try:
        code, output = run_tests(source, mutation.tests)
    finally:
        _write(path, original)
    if code == PASSED:
        return "SURVIVED", ""
    # A mutant that cannot even run shows nothing about the check.
    if code == FAILED and "\nFAILED " in output and not any(n in output for n in ("NameError", "UnboundLocalError")):
        return "caught", ""
    return "BROKEN", f"\n{output}"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutations", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the mutations whose description holds one of these")
    words = parser.parse_args().words
    chosen = [mutation for mutation in MUTATIONS if not words or any(word in str(mutation) for word in words)]
    if not chosen:
        parser.error("no mutation matches")
    with tempfile.TemporaryDirectory(prefix="signoff-mutations-") as folder:
        source = Path(folder).resolve() / "src"
        _cache_beside(source)
        shutil.copytree(ROOT / "src", source, ignore=shutil.ignore_patterns("__pycache__"))
        code, output = run_tests(source, sorted({test for mutation in chosen for test in mutation.tests}))
        if code != PASSED:
            print(f"{output}\nThe tests fail with every check in place, so their failing would show nothing.")
            return 2
        caught = 0
        for mutation in chosen:
            verdict, more = try_mutation(source, mutation)
            caught += verdict == "caught"
            print(f"{verdict:9}{mutation}{more}", flush=True)
    print(f"{caught} of {len(chosen)} mutations were caught.")
    return int(caught != len(chosen))
