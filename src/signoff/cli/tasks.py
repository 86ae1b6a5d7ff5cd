"""`signoff task`: see where a task stands, take it over, and give it back or end it."""

from typing import Annotated

import typer

from signoff.cli.options import App, AsJson, Full, Reason, Tenant
from signoff.cli.output import print_action, print_card, print_json, print_listing, tell
from signoff.cli.prompts import json_option, reason_given
from signoff.cli.reach import AnyGate, Me, command, has_tools
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.short_text import compact
from signoff.operations.steps import DEFAULT_TTL
from signoff.sdk.lease import HAND_BACK_WAIT
from signoff.sdk.task import Task
from signoff.views.action_errors import error_of
from signoff.views.cards.question import task_card
from signoff.views.cards.terminal import words
from signoff.views.cards.text import visible_lines

TaskId = Annotated[str, typer.Argument(metavar="TASK", help="The task.")]
Ttl = Annotated[str, typer.Option("--ttl", metavar="DURATION", help="How long until the lease lapses.")]
Note = Annotated[str | None, typer.Option("--note", metavar="TEXT", help="For the agent's brief. Its user may see it.")]


def stored_task(gate: AnyGate, id: str, tenant: str) -> Task:
    try:
        return gate.task(id, tenant=tenant)
    except SignoffError as error:
        if error.code != "not_found":
            raise
        listing = command(gate, "task", "list", tenant=tenant)
        raise SignoffError("not_found", f"There is no task '{id}' in the tenant {tenant}. See: {listing}") from None


def list_tasks(
    gate: AnyGate,
    tenant: Tenant,
    held: Annotated[bool, typer.Option("--held", help="Only those that are taken over or paused.")] = False,
    ended: Annotated[bool, typer.Option("--ended", help="Those that are completed or cancelled.")] = False,
    limit: Annotated[int, typer.Option("--limit", min=1, metavar="N", help="At most this many.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List the open tasks, newest first."""
    if held and ended:
        raise typer.BadParameter("A task that has ended is not held. Give --held or --ended.")
    found = gate.held_tasks(tenant=tenant) if held else gate.tasks(tenant=tenant, ended=ended, limit=limit + 1)
    shown = found[:limit]
    rows = ([t.id, t.actor, t.status.replace("_", " "), t.holder or "", (t.goal or "")[:80]] for t in shown)
    if_none = f"No task is {'held or paused' if held else 'ended' if ended else 'open'} in the tenant {tenant}."
    print_listing(shown, as_json, ["Task", "For", "Status", "Held by", "Goal"], rows, if_none)
    if len(found) > limit:
        tell(f"There are more than these {limit}. Raise --limit to see them.", "dim", stderr=True)


def status(gate: AnyGate, id: TaskId, tenant: Tenant, full: Full = False, as_json: AsJson = False) -> None:
    """Show who has a task, what it waits on, and the agent's latest brief."""
    state = stored_task(gate, id, tenant).state()
    if as_json:
        print_json(state)
        return
    print_card(task_card(state, full=full))
    if state.control == "paused" and state.cause != "parent":
        tell(f"To give it back: {command(gate, 'task', 'resume', id, by='NAME', tenant=tenant)}", "dim")


def _report(task: Task, as_json: bool, *lines: str) -> None:
    if as_json:
        print_json(task.state())
        return
    for line in lines:
        tell(line)


def take_over(
    gate: AnyGate,
    by: Me,
    id: TaskId,
    tenant: Tenant,
    ttl: Ttl = DEFAULT_TTL,
    wait: Annotated[
        str, typer.Option("--wait", metavar="DURATION", help="How long to wait for a call that is in flight.")
    ] = "0",
    as_json: AsJson = False,
) -> None:
    """Take a task from its agent. Approvals that have not been used are voided."""
    task, patience = stored_task(gate, id, tenant), times.seconds(wait, zero=True)
    lease = task.take_over(by=by, ttl=ttl)
    lines = [words(say("{by} holds {task} until {time}.", by=by, task=id, time=lease.expires_at))]
    if lease.in_flight:
        ended = "It has ended since" if lease.drain(patience) else "It is still in flight"
        lines += [f"The agent had sent {', '.join(lease.in_flight)}. {ended}; look at its outcome before you act."]
    back = command(gate, "task", "hand-back", id, by=by, tenant=tenant)
    _report(task, as_json, *lines, f"If the lease lapses, the task is paused. To give it back: {back}")


def call(
    gate: AnyGate,
    by: Me,
    id: TaskId,
    tool: Annotated[str, typer.Argument(metavar="TOOL", help="The tool.")],
    tenant: Tenant,
    args: Annotated[str, typer.Option("--args", metavar="JSON", help="The arguments, or @FILE.")] = "{}",
    key: Annotated[str | None, typer.Option("--key", metavar="KEY", help="The same key is the same call.")] = None,
    note: Annotated[str | None, typer.Option("--note", metavar="TEXT", help="A remark for the approvers.")] = None,
    wait: Annotated[str, typer.Option("--wait", metavar="DURATION", help="How long to wait for approval.")] = "0",
    app: App = None,
    as_json: AsJson = False,
) -> None:
    """Make a call in a task that you hold. It passes the same gate as the agent's calls."""
    if not has_tools(gate):
        raise SignoffError("invalid_app", "A call needs its tool. Say where it is: --app module:gate, or --server URL.")
    patience = times.seconds(wait, zero=True)
    action = stored_task(gate, id, tenant).lease(by=by).call(tool, json_option(args), key=key, note=note)
    if patience and not action.done:
        tell(f"{action.id} is {action.state.replace('_', ' ')}. Waiting up to {compact(patience)}.", stderr=True)
        action = action.wait(patience)
    print_action(action, as_json)
    if action.state == "awaiting_approval":
        tell(f"To approve it: {command(gate, 'approve', action.id, by='NAME')}", "dim", stderr=True)
        follow = command(gate, "show", action.id)
        tell(f"Once it is approved, a worker runs it. To follow it: {follow}", "dim", stderr=True)
    elif action.state not in ("succeeded", "approved", "executing", "needs_input"):
        raise error_of(action)


def note(
    gate: AnyGate,
    by: Me,
    id: TaskId,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What you did.")],
    tenant: Tenant,
) -> None:
    """Record what you did outside Signoff. It goes into the audit and the brief, which the user may see."""
    stored_task(gate, id, tenant).lease(by=by).note(text)
    tell("Noted.")


def renew(gate: AnyGate, by: Me, id: TaskId, tenant: Tenant, ttl: Ttl = DEFAULT_TTL, as_json: AsJson = False) -> None:
    """Keep a task that you hold for longer, counted from now."""
    task = stored_task(gate, id, tenant)
    (lease := task.lease(by=by)).renew(ttl)
    _report(task, as_json, words(say("{by} holds {task} until {time}.", by=by, task=id, time=lease.expires_at)))


def hand_back(
    gate: AnyGate,
    by: Me,
    id: TaskId,
    tenant: Tenant,
    note: Note = None,
    wait: Annotated[
        str, typer.Option("--wait", metavar="DURATION", help="How long to wait for a running call of yours.")
    ] = HAND_BACK_WAIT,
    app: App = None,
    as_json: AsJson = False,
) -> None:
    """Give a task that you hold back to its agent, with a brief of what happened meanwhile."""
    task = stored_task(gate, id, tenant)
    brief = task.lease(by=by).hand_back(note, timeout=times.seconds(wait, zero=True))
    _report(
        task, as_json, f"{id} is handed back. Its agent is told:", *(f"┆ {x}" for x in visible_lines(brief.message))
    )


def resume(
    gate: AnyGate, by: Me, id: TaskId, tenant: Tenant, note: Note = None, app: App = None, as_json: AsJson = False
) -> None:
    """Give a paused task back to its agent."""
    (task := stored_task(gate, id, tenant)).resume(by=by, note=note)
    _report(task, as_json, f"{id}: {task.status.replace('_', ' ')}.")


def cancel(gate: AnyGate, by: Me, id: TaskId, tenant: Tenant, reason: Reason = None, as_json: AsJson = False) -> None:
    """End a task, with its pending actions, its questions and its child tasks."""
    (task := stored_task(gate, id, tenant)).cancel(reason_given(reason), by=by)
    _report_end(task, as_json)


def close(gate: AnyGate, by: Me, id: TaskId, tenant: Tenant, as_json: AsJson = False) -> None:
    """Mark a task as complete. Anything that still waits is cancelled."""
    (task := stored_task(gate, id, tenant)).close(by=by)
    _report_end(task, as_json)


def _report_end(task: Task, as_json: bool) -> None:
    state = task.state()
    sent = [f"{id} had been sent already. Its outcome will still be recorded." for id in state.in_flight]
    _report(task, as_json, f"{task.id}: {state.status}.", *sent)
