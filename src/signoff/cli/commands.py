"""The list of all commands."""

import gc
import inspect
import io
import sys
from collections import Counter
from collections.abc import Callable
from importlib import metadata
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from signoff.cli import (
    audit,
    backup,
    channels,
    connect,
    controls,
    decide,
    demo,
    doctor,
    hook,
    hosts,
    inbox,
    insight,
    log,
    narrow,
    people,
    policy,
    policy_changes,
    questions,
    recovery,
    serve,
    targets,
    tasks,
    tokens,
    worker,
)
from signoff.cli.output import print_error
from signoff.cli.reach import on_gate
from signoff.model.errors import SignoffError


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """A refusal from any command is one line and exit status 1."""
        try:
            return super().invoke(ctx)
        except SignoffError as error:
            print_error(error)
            raise typer.Exit(1) from None


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The last of a repeated option would win, so that `freeze --tool a --tool b` would leave `a` running."""
        *_, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                raise SignoffError("invalid_arguments", f"Give {option.opts[0]} only once. Nothing was changed.")
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Commands,
    name="signoff",
    help="Decide what AI agents may do, and find out what they did.",
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks can print local variables, and those may be secrets.
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"signoff {metadata.version('signoff')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


#: The commands that are not named after their functions. Any `list_*` is `list`.
_NAMES = {"pass_on": "pass", "init_policy": "init"}
#: The commands that make the database if there is none.
_CREATING = (people.add, tokens.create, channels.add, policy_changes.activate)


def _add(group: typer.Typer, *commands: Callable[..., None]) -> None:
    for each in commands:
        name = "list" if each.__name__.startswith("list_") else _NAMES.get(each.__name__)
        takes_gate = "gate" in inspect.signature(each).parameters
        group.command(name, cls=_Command)(on_gate(each, create=each in _CREATING) if takes_gate else each)


def _group(name: str, about: str) -> typer.Typer:
    app.add_typer(group := typer.Typer(help=about, no_args_is_help=True), name=name)
    return group


_add(app, inbox.inbox, decide.show, targets.targets, decide.approve, decide.reject, decide.revoke, decide.edit)
_add(app, decide.reconsider)
_add(app, narrow.narrow, questions.request_evidence, recovery.undo)
_add(app, controls.break_glass, controls.freeze, controls.unfreeze, controls.freezes, controls.lift_rejection)
_add(app, log.log, insight.explain, insight.report)
_add(app, connect.connect, connect.disconnect)
_add(app, serve.serve, worker.worker, hosts.mcp, doctor.doctor, backup.backup, backup.restore, demo.demo)

_question = _group("question", "Answer questions, and deal with escalations.")
_add(_question, questions.list_questions, questions.show, questions.answer, questions.pass_on, questions.adopt)

_task = _group("task", "List tasks, take one over, and give it back or end it.")
_add(_task, tasks.list_tasks, tasks.status, tasks.take_over, tasks.call, tasks.note, tasks.renew)
_add(_task, tasks.hand_back, tasks.resume, tasks.cancel, tasks.close)

_add(_group("grant", "Give, list and revoke standing grants."), controls.give, controls.list_grants, controls.revoke)
_add(_group("review", "Review the uses of break-glass."), controls.list_reviews, controls.close)

app.add_typer(_recovery := typer.Typer(callback=recovery.bare, invoke_without_command=True), name="recovery")
_add(_recovery, recovery.list_cases, recovery.show, recovery.resolve, recovery.check, recovery.abandon)
_add(_recovery, recovery.remainder, recovery.compensate)

_audit = _group("audit", "Export, verify and erase the record.")
_add(_audit, audit.export, audit.key, audit.verify, audit.erase, audit.prune, audit.rotate_key)

_people = _group("people", "Enrol people, and say who is away or on call.")
_add(_people, people.add, people.list_people, people.invite, people.disable, people.enable)
_add(_people, people.away, people.back, people.on_call)

_token = _group("token", "Make, list and revoke the tokens of a served gate.")
_add(_token, tokens.create, tokens.list_tokens, tokens.revoke)

_channel = _group("channel", "Add, list, test and remove the channels that notices go to.")
_add(_channel, channels.add, channels.list_channels, channels.link, channels.test, channels.remove)

_policy = _group("policy", "Check, compare and activate a policy, and explain its verdicts.")
_add(_policy, hosts.init_policy, policy.check, insight.backtest, insight.suggest, policy.explain)
_add(_policy, policy_changes.show, policy_changes.diff, policy_changes.test)
_add(_policy, policy_changes.activate, policy_changes.history, policy_changes.rollback)

app.add_typer(hook.app, name="hook")


def run() -> None:
    # Keep the garbage collector off what is imported: at exit, that would take a fifth of a short command's time.
    gc.freeze()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="signoff")
