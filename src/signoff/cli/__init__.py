"""The `signoff` command. Each module holds one group of commands, and `commands` lists them all.

A host waits for `signoff hook` twice in each tool call, so nothing is imported before that command is told apart.
"""

import gc
import sys


def main() -> None:
    words = sys.argv[1:]
    if words[:1] == ["hook"] and len(words) > 1 and "--help" not in words:
        from signoff.cli import hook_client

        sys.exit(hook_client.main(words[1:]))
    gc.set_threshold(20_000)  # Importing makes many objects and little garbage.
    from signoff.cli import commands

    commands.run()


def __getattr__(name: str) -> object:
    if name != "app":
        raise AttributeError(f"module 'signoff.cli' has no attribute {name!r}")
    from signoff.cli.commands import app

    return app
