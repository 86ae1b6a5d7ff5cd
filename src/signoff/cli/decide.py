"""`signoff show`, `approve`, `reject`, `revoke` and `edit`: one action at a time."""

import sys
from datetime import UTC, datetime
from typing import Annotated

import typer

from signoff.cli import prompts
from signoff.cli.options import ActionId, AsJson, Full, PlanHash, Reason, Yes
from signoff.cli.output import local_time, print_action, print_card, print_json, tell
from signoff.cli.reach import AnyGate, Me, channel, command
from signoff.model import freeze_warning
from signoff.model.calls import read_json
from signoff.model.errors import SignoffError
from signoff.views.action import Action
from signoff.views.cards.card import SHORT_HASH, card
from signoff.views.cards.dialog import choose, granting
from signoff.views.cards.outcome import status
from signoff.views.cards.question import question_card
from signoff.views.cards.terminal import words
from signoff.views.reports import Grant


def report(gate: AnyGate, action: Action, as_json: bool = False) -> None:
    """Where a decision has left the action."""
    if as_json:
        print_json(action)
    elif action.state == "awaiting_approval":
        terms, votes = action._plan.terms, {vote.by: set(vote.roles) for vote in action.votes if vote.approve}
        so_far = f"approved by {', '.join(votes)}; " if votes else ""
        tell(f"{action.id}: {so_far}waiting for: {', '.join(terms.empty_seats(votes, votes))}.")
    elif action.state == "approved" and (frozen := freeze_warning.among(action._warnings)):
        tell(f"{action.id}: approved, and waiting. {frozen}", "yellow")
    elif action.state == "approved":
        tell(f"{action.id}: approved. It runs when the call is made again, or in a worker.", "green")
    elif action.state == "planning":
        tools = "its steps' tools" if action.steps else action.tool
        tell(f"{action.id}: waiting for a process that has {tools} to plan it. It then needs approval.")
        tell(f"To follow it: {command(gate, 'show', action.id)}")
    else:
        tell(f"{action.id}: {status(action, datetime.now(UTC))}. {action._detail or ''}".strip())


def print_grant(grant: Grant) -> None:
    tell(f"Calls to {grant.tool} pass with nobody asked{' (revoked)' if grant.revoked else ''}", "bold")
    for term in grant.terms:
        tell(f"    {term}")
    used = f"{grant.used} of {grant.uses} used · until {local_time(grant.expires_at)}"
    tell(f"    {grant.id} · in {grant.task_id} · by {grant.by} · {used}")


def show(gate: AnyGate, id: ActionId, full: Full = False, as_json: AsJson = False) -> None:
    """Show the card of an action or a question, or a grant."""
    if id.startswith("grt_"):
        (print_json if as_json else print_grant)(gate.grant(id))
    elif not id.startswith("qst_"):
        print_action(gate.action(id), as_json, full=full)
    elif as_json:
        print_json(gate.question(id))
    else:
        print_card(question_card(gate.question(id), full=full))


def approve(
    gate: AnyGate,
    by: Me,
    id: ActionId,
    allow: Annotated[
        bool, typer.Option("--allow", help="Also allow its program here for this task, as the card offers.")
    ] = False,
    plan_hash: PlanHash = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Show the card, ask, and vote for exactly that plan. This does not run the tool."""
    action = gate.action(id)
    if plan_hash is None and action.state == "awaiting_approval":
        gate.mark_seen(id, by=by)
        if yes:
            print_card(card(action), stderr=True)
        else:
            allow = _confirm(action, by, allow)
    elif plan_hash is not None:
        tell_unread(action)
    seen = prompts.seen_hash(action, plan_hash)
    if allow:
        report(gate, approve_and_allow(gate, id, by, seen), as_json)
    else:
        report(gate, gate.approve(id, by=by, plan_hash=seen, **channel(gate)), as_json)


def tell_unread(action: Action) -> None:
    """For a vote by `--plan-hash`, which shows no card."""
    if (shown := card(action)).unread and shown.cut:
        why = "Its card leaves part of it out, and this approves all of it."
        tell(f"{why} {words(shown.cut)}", "yellow", stderr=True)


def approve_and_allow(gate: AnyGate, id: str, by: str, plan_hash: str) -> Action:
    grant = gate.approve_and_allow(id, by=by, plan_hash=plan_hash, **channel(gate))
    action = gate.action(id)
    if offer := action._plan.offer:
        tell(f"{grant.id}: {words(offer.terms)}", "green", stderr=True)
    tell(f"To end it early: {command(gate, 'grant', 'revoke', grant.id, by=by)}", "dim", stderr=True)
    return action


def _confirm(action: Action, by: str, allow: bool) -> bool:
    """Returns whether to give the grant too."""
    offer = action._plan.offer
    question = f"Approve this as {by}{f', and allow {offer.names} here' if allow and offer else ''}?"
    grant = () if allow else granting(action)
    choice = choose(action, question, ("yes", "no", *grant), sys.stderr, enter="leave it")
    if choice not in ("yes", *grant) or not prompts.second_step(action):
        unasked = f"To approve it unasked, add --plan-hash {(action.plan_hash or '')[:SHORT_HASH]}."
        hint = unasked if choice is None else "It is still waiting; `signoff reject` ends it."
        raise SignoffError("not_confirmed", f"You did not confirm, so no vote was cast. {hint}")
    return allow or choice in grant


def reject(
    gate: AnyGate,
    by: Me,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The actions.")],
    reason: Reason = None,
    plan_hash: PlanHash = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Say no to a plan. Staff give a reason. Several are one decision, and count as one rejection in their task."""
    actions = [gate.action(id) for id in dict.fromkeys(ids)]
    if plan_hash and len(actions) > 1:
        raise SignoffError("invalid_plan_hash", "--plan-hash goes with one action.")
    if not prompts.accepts_pause(gate, actions, by, asking=not yes):
        raise prompts.not_confirmed("--yes rejects unasked.")
    reason = prompts.reason_given(reason, needed=not prompts.is_own(actions, by))
    if len(actions) == 1:
        seen = prompts.whole_hash(actions[0], plan_hash)
        report(gate, gate.reject(actions[0].id, by=by, reason=reason, plan_hash=seen, **channel(gate)), as_json)
        return
    decided = gate.reject_together({each.id: each.plan_hash for each in actions}, by=by, reason=reason, **channel(gate))
    if as_json:
        print_json(decided)
    for each in () if as_json else decided:
        tell(f"{each.id}: {each.message}", "red" if each.refused else "")
    if any(each.refused for each in decided):
        raise typer.Exit(1)


def revoke(gate: AnyGate, by: Me, id: ActionId, reason: Reason = None, as_json: AsJson = False) -> None:
    """Take back an unused approval, your vote, or your own request."""
    reason = prompts.reason_given(reason, needed=not prompts.is_own([gate.action(id)], by))
    report(gate, gate.revoke(id, by=by, reason=reason), as_json)


def reconsider(
    gate: AnyGate, by: Me, id: ActionId, plan_hash: PlanHash = None, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Change your own no into a yes. That makes a new plan with the same arguments."""
    action = gate.action(id)
    if plan_hash is None and not yes and not prompts.confirms(action, f"Go ahead after all, as {by}?"):
        raise prompts.not_confirmed("--yes skips this.")
    seen = prompts.seen_hash(action, plan_hash)
    report(gate, gate.reconsider(id, by=by, plan_hash=seen, **channel(gate)), as_json)


def edit(
    gate: AnyGate,
    by: Me,
    id: ActionId,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change one argument. Repeat it for more.")
    ] = None,
    args: Annotated[
        str | None, typer.Option("--args", metavar="JSON", help="Replace all the arguments. @FILE reads a file.")
    ] = None,
    reason: Reason = None,
    plan_hash: PlanHash = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Change the arguments. That makes a new plan, which starts with no votes."""
    if args is None and not settings:
        raise SignoffError("invalid_arguments", "Say what to change, with --set NAME=VALUE or --args JSON.")
    action = gate.action(id)
    edited = action.args if args is None else read_json(prompts.json_option(args))
    for setting in settings or ():
        edited = prompts.with_setting(edited, setting)
    if not prompts.accepts_edit(gate, action, by, edited, asking=not yes):
        raise prompts.not_confirmed("--yes edits unasked.")
    seen = prompts.whole_hash(action, plan_hash) or action.plan_hash
    report(gate, gate.edit(id, by=by, args=edited, reason=reason, plan_hash=seen), as_json)
