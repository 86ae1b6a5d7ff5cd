"""Import Signoff at the first command, and fork for each."""

import atexit
import functools
import gc
import importlib
import itertools
import marshal
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

#: Packages stand for all their modules.
IMPORTED = [
    *(f"signoff.{name}" for name in ("engine", "integrations.mcp", "readers", "sdk", "server", "store.postgres")),
    *("signoff.cli.commands", "signoff.integrations.claude", "signoff.testing", "alembic.command", "jsonschema"),
    *("mcp.server", "ruamel.yaml", "sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.sqlite"),
]


@functools.cache
def prepare():
    for name in IMPORTED:
        with suppress(ImportError):  # It is an extra.
            module = importlib.import_module(name)
            for each in pkgutil.walk_packages(getattr(module, "__path__", []), f"{name}.") if "signoff" in name else ():
                importlib.import_module(each.name)
    from signoff.policy.rules import Policy

    Policy.model_rebuild()
    gc.freeze()


def next_client(listener):
    """Returns in a new process for each client."""
    gc.disable()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        prepare()
        client, _ = listener.accept()
        if not os.fork():
            gc.enable()
            return client
        client.close()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    os._exit(0)


def watch(client, pid):
    def pass_signals():
        with suppress(OSError):
            while number := client.recv(1):
                os.kill(pid, number[0])
            os.kill(pid, signal.SIGKILL)

    threading.Thread(target=pass_signals).start()
    with suppress(OSError):
        client.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    os._exit(0)


def run(words):
    options = list(itertools.takewhile({"-E", "-P"}.__contains__, words))
    first, *rest = words[len(options) :]
    if "-P" not in options:
        sys.path.insert(0, str(Path.cwd() if first in ("-m", "-c") else Path(first).resolve().parent))
    if first == "-m":
        sys.argv[:] = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c":
        sys.argv[:] = first, *rest[1:]
        exec(rest[0], {"__name__": "__main__"})
    else:
        sys.argv[:] = first, *rest
        runpy.run_path(first, run_name="__main__")


def leave(status):
    """Taking all the modules apart would cost more than most commands do."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status[0])


def main():
    atexit.register(leave, status := [1])  # So it runs last.
    sys.executable = sys.argv[2]
    with socket.socket(fileno=int(sys.argv[1])) as listener:
        client = next_client(listener)
    with client, client.makefile("rb", buffering=0) as sent:
        streams = socket.recv_fds(client, 1, 3)[1]
        words, folder, environment = marshal.load(sent)
        if pid := os.fork():
            for each in streams:
                os.close(each)
            watch(client, pid)
    for number, each in enumerate(streams):
        os.dup2(each, number)
        os.close(each)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    try:
        run(words)
        sys.exit()
    except SystemExit as ended:
        status[0] = ended.code if isinstance(ended.code, int) else int(ended.code is not None)
        raise


if __name__ == "__main__":
    main()
