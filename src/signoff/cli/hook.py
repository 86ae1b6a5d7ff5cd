"""`signoff hook HOST`: answer one event of a coding agent, in the resident process or in the hook's own."""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Annotated

import typer
import typer.main

from signoff.cli import hosts, options, reach
from signoff.integrations.coding import agent as coding_agent
from signoff.integrations.connect.hosts import HOSTS
from signoff.model import bounds, canonical, times
from signoff.sdk.task import Task

Wait = Annotated[str, typer.Option(help="How long a call waits. The hook's timeout must be 20 s longer.")]

Root = Annotated[Path | None, typer.Option(metavar="FOLDER", help="The workspace; else the host's project folder.")]


class Request(coding_agent.Asker):
    """One run of the command."""

    is_command = True

    def __init__(self, event: bytes, started: float) -> None:
        super().__init__(started)
        self._event = event
        #: The exit status, standard output and standard error.
        self.reply = 2, "", ""
        #: What the resident process closes once the reply is sent. Closing could hang if the database does not answer.
        self.afterwards = ExitStack()

    def take(self, within: float) -> bytes:
        """The event, which will be answered at most this many seconds after `started`."""
        return self._event


def _command(host: str) -> Callable[..., None]:
    """Each host has a module in `signoff.integrations`, with `answer(event, open_task, wait, hint, asker)`."""

    def command(
        context: typer.Context,
        policy: hosts.Policy = None,
        actor: hosts.Actor = None,
        wait: Wait = f"{coding_agent.WAIT:g}s",
        root: Root = None,
        tenant: options.OwnTenant = None,
        db: options.DbIfAny = None,
        server: options.Server = None,
        token: options.Token = None,
    ) -> None:
        request = context.obj or Request(sys.stdin.buffer.read(bounds.PREVIEW_BYTES + 1), time.monotonic())

        @cache
        def gate() -> reach.AnyGate:
            opened = reach.open_any(db, server, token, create=policy is not None, policy=policy)
            request.afterwards.callback(opened.close)
            return opened

        def open_task(id: str) -> Task:
            return hosts.task_of(gate(), id, actor, tenant, host)

        try:
            seconds = times.seconds(wait, zero=True)
            event = canonical.parse(request.take(seconds + coding_agent.GRACE), bounds.PREVIEW_BYTES)
            request.root = root and root.expanduser().absolute()
            if (named := token or os.environ.get("SIGNOFF_TOKEN", "")).startswith("@"):
                request.files.append(Path(named[1:]))
            answer = importlib.import_module(f"signoff.integrations.{host}").answer
            output = answer(event, open_task, seconds, lambda task: hosts.how_to_decide(gate(), task), request)
            request.reply = 0, f"{json.dumps(output)}\n", ""
        except Exception as error:  # Only exit status 2 makes the host block the call.
            why = f"{type(error).__name__}: {error}"
            request.reply = 2, "", f"Not executed: Signoff's hook failed ({why}). Tell the user.\n"
        if not context.obj:
            status, printed, complaint = request.reply
            print(printed, end="", flush=True)
            print(complaint, end="", file=sys.stderr)
            raise typer.Exit(status)

    return command


app = typer.Typer(help="Run as an agent host's hook.", no_args_is_help=True, add_completion=False)
for _host in HOSTS.values():
    app.command(_host.name, help=f"The hook for {_host.title}. It fails closed.")(_command(_host.name))
_group = typer.main.get_group(app)


def run(words: list[str], request: Request) -> tuple[int, str, str]:
    """`words` are those after `hook`."""
    try:
        _group.main(words, "signoff hook", standalone_mode=False, obj=request)
    except Exception as error:
        why = error.format_message() if hasattr(error, "format_message") else error
        return 2, "", f"Not executed: the command of Signoff's hook is wrong. {why} Tell the user.\n"
    return request.reply
