"""How many shell commands pass with nobody asked, with no policy and no grants. No command is run."""

import argparse
import json
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

from benchmarks.harness import table
from signoff.readers import Shell


def commands(text):
    """One for each line, or all those of a JSON line that has `commands` or `command`."""
    for line in filter(str.strip, text.split("\n")):
        try:
            record = json.loads(line)
            found = record["commands"] if "commands" in record else record["command"]
        except (ValueError, TypeError, KeyError, RecursionError):
            found = line.removesuffix("\r")
        yield from map(str, found if isinstance(found, list) else [found])


def verdict(found):
    if found.forbidden:
        return "Denied"
    return {("read",): "Only reads (L0)", ("reversible",): "Can be undone (L1)"}.get(tuple(found.effects), "Asks")


def report(given, root, recorded, reasons):
    shell, verdicts, why, seconds = Shell(root=root), Counter(), Counter(), []
    for command in given:
        if recorded:
            command = re.sub(rf"(?<![\w./~-]){re.escape(recorded)}(?![\w.-])", lambda _: str(root), command)
        start = time.perf_counter()
        found = shell.read({"command": command})
        seconds.append(time.perf_counter() - start)
        verdicts[verdict(found)] += 1
        if verdict(found) == "Asks":
            why[", ".join(found.asks_for) or (found.unknown or ["It is understood"])[0].rpartition(": ")[2]] += 1
    passing = verdicts["Only reads (L0)"] + verdicts["Can be undone (L1)"]
    rows = [("**Passes with nobody asked**", passing), *sorted(verdicts.items(), reverse=True)]
    table(
        [f"{len(given):,} commands", "Count", "Share"], [(name, f"{n:,}", f"{n / len(given):.1%}") for name, n in rows]
    )
    if reasons:
        table(["Why it asks", "Count"], why.most_common(reasons))
    print(f"\nReading one took {median(seconds) * 1000:.1f} ms at the median, and {max(seconds):.2f} s at most.")


def main(arguments=None):
    parser = argparse.ArgumentParser("python -m benchmarks.commands", description=__doc__)
    parser.add_argument("file", type=Path, help="a command on each line, or JSON lines with `commands`")
    parser.add_argument("--workspace", default="", metavar="PATH", help="the recorded workspace, such as /app")
    parser.add_argument("--root", type=Path, help="a real folder to use as the workspace; by default, an empty one")
    parser.add_argument("--reasons", type=int, default=0, metavar="N", help="list the N commonest reasons for asking")
    options = parser.parse_args(arguments)
    try:
        given = list(commands(options.file.read_text("utf-8-sig", errors="replace")))
    except OSError as error:
        sys.exit(f"{options.file} cannot be read: {error.strerror}.")
    if not given:
        sys.exit(f"{options.file} holds no commands.")
    if options.root and not options.root.is_dir():
        sys.exit(f"{options.root} is not a folder.")
    with tempfile.TemporaryDirectory() as scratch:
        (empty := Path(scratch, "workspace")).mkdir()
        report(given, (options.root or empty).resolve(), options.workspace.rstrip("/"), options.reasons)


if __name__ == "__main__":
    main()
