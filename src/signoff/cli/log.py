"""`signoff log`: find past calls, with who decided each."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated

import typer

from signoff.cli.options import AnyTenant, AsJson, Since, Until
from signoff.cli.output import gist_of, local_time, print_json, tell
from signoff.cli.reach import AnyGate
from signoff.engine.queries.installation import check_tenant
from signoff.model import states
from signoff.model.short_text import clip
from signoff.sdk.gate import Gate
from signoff.views.action import Action
from signoff.views.cards.outcome import status

_USUAL = 50
_STEPS = 10


def log(
    gate: AnyGate,
    search: Annotated[
        str | None, typer.Option(metavar="WORDS", help="All must be found: an order id, an amount, a reason.")
    ] = None,
    # Not `by`, which in other commands is who you are, and is filled in from the environment.
    decider: Annotated[str | None, typer.Option("--by", metavar="PERSON", help="Decided by this person.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Proposed by this agent.")] = None,
    actor: Annotated[str | None, typer.Option(metavar="PERSON", help="Made for this person.")] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Calls of this tool.")] = None,
    task: Annotated[str | None, typer.Option(metavar="ID", help="In this task.")] = None,
    state: Annotated[str | None, typer.Option(metavar="NAME", help="In this state, such as rejected.")] = None,
    tier: Annotated[str | None, typer.Option(metavar="L0-L3", help="At this tier.")] = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[
        int | None,
        typer.Option("--limit", "-n", min=0, metavar="N", help=f"The newest N, or 0 for all; else {_USUAL}."),
    ] = None,
    tenant: AnyTenant = None,
    as_json: AsJson = False,
) -> None:
    """Find past calls, newest first, with who decided each."""
    if tenant and isinstance(gate, Gate):
        check_tenant(gate._core, tenant, may_be_new=False)
    most = _USUAL if limit is None else limit
    found = gate.actions(
        task=task,
        state=state,
        tier=tier,
        tool=tool,
        actor=actor,
        agent=agent,
        by=decider,
        search=search,
        since=since,
        until=until,
        limit=most + 1 if most else None,
        tenant=tenant,
    )[::-1]
    shown = found[: most or None]
    if as_json:
        print_json(shown)
    elif not shown:
        tell("Nothing matches.")
    for action in () if as_json else shown:
        _print(action)
    if len(found) > len(shown):
        tell(f"These are the newest {most:,}. For all that match, add --limit 0.", "dim", stderr=True)


def _print(action: Action) -> None:
    tell(f"{local_time(action.created_at)}  {action.tier or '--'}  {_one_line(action.summary or action.tool)}", "bold")
    if telling := gist_of(action):
        tell(f"    {telling}")
    amount = action.preview and action.preview.amount
    facts = [action.id, action.tool, amount, action.agent and f"agent {action.agent}", f"for {action.actor}"]
    tell(f"    {' · '.join(map(str, filter(None, facts)))}")
    tell(f"    {' · '.join([str(status(action, datetime.now(UTC))), *_decisions(action)])}")
    for step in action.steps[:_STEPS]:
        parts = [_one_line(step.summary or step.tool), gist_of(step), str(status(step, datetime.now(UTC)))]
        tell(f"      {step.step}. {' · '.join(filter(None, [*parts, *(_decisions(step) if step.votes else ())]))}")
    if len(action.steps) > _STEPS:
        tell(f"      and {len(action.steps) - _STEPS:,} more: signoff show {action.id}")


def _one_line(text: str) -> str:
    return clip(" ".join(text.split()), 200)


def _decisions(action: Action) -> Iterator[str]:
    for vote in action.votes:
        stood_in = f" for {', '.join(vote.stands_for)}" if vote.stands_for else ""
        reason = f": {_one_line(vote.reason)}" if vote.reason else ""
        yield f"{'approved' if vote.approve else 'rejected'} by {vote.by}{stood_in}{reason}"
    if action.waiver:
        yield f"approved by {action.waiver}"
    names_someone = action._detail and ("by" in action._detail.values or action.code in states.DEALT_WITH)
    if names_someone and action.state != "rejected":
        yield _one_line(str(action._detail))
