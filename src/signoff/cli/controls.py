"""Standing grants, break-glass and its reviews, freezes, and lifting a rejection."""

from typing import Annotated

import typer

from signoff.cli.decide import print_grant, report, tell_unread
from signoff.cli.options import ActionId, AsJson, By, PlanHash, Tenant
from signoff.cli.output import local_time, print_json, print_listing, print_result, print_reviews, tell
from signoff.cli.prompts import confirms, not_confirmed, seen_hash
from signoff.cli.reach import AnyGate, Me, command
from signoff.cli.tasks import TaskId, stored_task

Why = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why. It is audited, and an agent may be told.")]
Agent = Annotated[str | None, typer.Option("--agent", metavar="NAME", help="Only this agent's calls.")]
OneTool = Annotated[str | None, typer.Option("--tool", metavar="TOOL", help="Only calls to this tool.")]


def give(
    gate: AnyGate,
    by: Me,
    task: TaskId,
    tool: Annotated[str, typer.Argument(metavar="TOOL", help="The tool.")],
    when: Annotated[str, typer.Option("--when", metavar="CEL", help="The condition that a call must meet.")],
    lasting: Annotated[str, typer.Option("--expires-in", metavar="DURATION", help="How long it lasts.")],
    uses: Annotated[int, typer.Option("--uses", metavar="N", help="How many calls it covers.")],
    tenant: Tenant,
    as_json: AsJson = False,
) -> None:
    """Approve in advance some L2 calls to one tool, in one task, for a while."""
    grant = stored_task(gate, task, tenant).grant(tool, by=by, when=when, lasting=lasting, uses=uses)
    if as_json:
        print_json(grant)
    else:
        print_grant(grant)
        tell(f"To end it early: {command(gate, 'grant', 'revoke', grant.id, by=by)}", "dim")


def list_grants(gate: AnyGate, tenant: Tenant, as_json: AsJson = False) -> None:
    """List the grants that can still be used."""
    grants = gate.grants(tenant=tenant)
    if as_json:
        print_json(grants)
        return
    for grant in grants:
        print_grant(grant)
    if not grants:
        tell("No standing grant is in force.")


def revoke(
    gate: AnyGate, by: Me, id: Annotated[str, typer.Argument(metavar="ID", help="The grant.")], as_json: AsJson = False
) -> None:
    """End a grant."""
    grant = gate.revoke_grant(id, by=by)
    print_result(grant, as_json, f"{id}: revoked, with {grant.used} of {grant.uses} used.")


def break_glass(
    gate: AnyGate, by: Me, id: ActionId, reason: Why, plan_hash: PlanHash = None, as_json: AsJson = False
) -> None:
    """Approve one plan alone, in an emergency. It raises an alert, and someone else must review it."""
    action = gate.action(id)
    if plan_hash is None and action.state == "awaiting_approval":
        if not confirms(action, f"Approve this alone as {by}, with an alert and a review?"):
            raise not_confirmed("--plan-hash asks nothing.")
    elif plan_hash is not None:
        tell_unread(action)
    report(gate, gate.break_glass(id, by=by, plan_hash=seen_hash(action, plan_hash), reason=reason), as_json)
    tell(f"It stays open for review: {command(gate, 'review', 'list', tenant=action.tenant)}", "dim", stderr=True)


def list_reviews(gate: AnyGate, tenant: Tenant, by: By = None, as_json: AsJson = False) -> None:
    """List the uses of break-glass that you may review; with no --by, all that are open."""
    reviews = gate.reviews(by=by, tenant=tenant)
    if as_json:
        print_json(reviews)
    elif reviews:
        print_reviews(reviews)
        tell(f"To close one: {command(gate, 'review', 'close', 'ID', '--finding', 'TEXT', by=by or 'NAME')}", "dim")
    else:
        tell(f"No use of break-glass waits for {by or 'review'}.")


def close(
    gate: AnyGate,
    by: Me,
    id: ActionId,
    finding: Annotated[str, typer.Option("--finding", metavar="TEXT", help="What you found. It is audited.")],
    as_json: AsJson = False,
) -> None:
    """Close the review of a use of break-glass."""
    review = gate.review(id, by=by, finding=finding)
    print_result(review, as_json, f"{id}: reviewed by {review.reviewed_by}.")


def _scope(agent: str | None, tool: str | None) -> str:
    named = [*([f"by {agent}"] if agent else []), *([f"to {tool}"] if tool else [])]
    return f"every call {' '.join(named)}" if named else "every write"


def freeze(
    gate: AnyGate,
    by: Me,
    reason: Why,
    tenant: Tenant,
    agent: Agent = None,
    tool: OneTool = None,
    unseen: Annotated[bool, typer.Option("--unseen", help="Accept a name that the gate has never met.")] = False,
    as_json: AsJson = False,
) -> None:
    """Stop the tenant's writes, or every call of one agent or to one tool."""
    frozen = gate.freeze(by=by, reason=reason, tenant=tenant, agent=agent, tool=tool, unseen=unseen)
    if as_json:
        print_json(frozen)
        return
    scope = [*(["--agent", agent] if agent else []), *(["--tool", tool] if tool else [])]
    tell(f"Frozen in the tenant {tenant}: {_scope(agent, tool)}.")
    if frozen.holds:
        tell(f"Approved requests that now wait, and run as soon as it is lifted: {frozen.holds}.", "yellow")
    tell(f"To lift it: {command(gate, 'unfreeze', *scope, by=by, tenant=tenant)}", "dim")


def unfreeze(gate: AnyGate, by: Me, tenant: Tenant, agent: Agent = None, tool: OneTool = None) -> None:
    """Lift a freeze. Name it as it was set. The approved requests that wait for it then run."""
    gate.unfreeze(by=by, tenant=tenant, agent=agent, tool=tool)
    tell(f"Lifted: the freeze on {_scope(agent, tool)}.")
    for other in gate.freezes(tenant=tenant):
        tell(f"Still frozen: {_scope(other.agent, other.tool)}.", "yellow")


def freezes(gate: AnyGate, tenant: Tenant, as_json: AsJson = False) -> None:
    """List the freezes in force."""
    found = gate.freezes(tenant=tenant)
    rows = (
        [_scope(each.agent, each.tool), each.by, local_time(each.at), str(each.holds), each.reason] for each in found
    )
    if_none = f"Nothing is frozen in the tenant {tenant}."
    print_listing(found, as_json, ["Frozen", "By", "Since", "Approved, waiting", "Reason"], rows, if_none)


def lift_rejection(gate: AnyGate, by: Me, id: ActionId, as_json: AsJson = False) -> None:
    """Let a rejected call be proposed again in its task, before the hour is up."""
    action = gate.lift_rejection(id, by=by)
    print_result(action, as_json, f"{id}: the same call may be proposed again. It will need approval.")
