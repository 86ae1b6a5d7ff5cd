"""`signoff inbox`: what waits, as a list or one card at a time."""

import sys
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated

import typer

from signoff.cli.decide import approve_and_allow, report
from signoff.cli.narrow import ask_and_narrow
from signoff.cli.options import AnyTenant, AsJson, By
from signoff.cli.output import print_error, print_json, print_list, print_questions, print_reviews, tell
from signoff.cli.prompts import accepts_edit, accepts_pause, ask, ask_for_model, is_own, second_step, with_setting
from signoff.cli.questions import converse, report_answer
from signoff.cli.reach import AnyGate, channel, command, is_for_people, person, tenants
from signoff.model.errors import SignoffError
from signoff.views.action import Action
from signoff.views.cards.dialog import choose, granting
from signoff.views.question import Question
from signoff.views.reports import Review


def inbox(
    gate: AnyGate,
    by: By = None,
    review: Annotated[bool, typer.Option("--review", "-r", help="Go through the cards and decide each.")] = False,
    tenant: AnyTenant = None,
    as_json: AsJson = False,
) -> None:
    """List what you can decide, answer, review or resolve; with no --by, all that waits for anyone."""
    if review and as_json:
        raise typer.BadParameter("--review asks questions, so it does not go with --json.")
    if review:
        _review(gate, person(gate, by), tenant)
        return
    actions = gate.inbox(by, tenant=tenant) if by else _all_waiting(gate, tenant)
    if as_json:
        print_json(actions)
        return
    questions, reviews = _questions(gate, by, tenant), _reviews(gate, by, tenant)
    print_list(actions)
    print_questions(questions)
    print_reviews(reviews)
    if actions or questions:
        where = ["--tenant", tenant] if tenant else []
        tell(f"To decide: {command(gate, 'inbox', '--review', *where, by=by or 'NAME')}", "dim")
    if reviews:
        tell(f"To review: {command(gate, 'review', 'close', 'ID', '--finding', 'TEXT', by=by or 'NAME')}", "dim")
    if not (actions or questions or reviews):
        tell(f"Nothing waits for {by or 'approval'}.")
    with suppress(SignoffError):  # Through a server, not everyone may look.
        for each in gate.channels.list(tenant=tenants(gate, by, tenant)[0]) if is_for_people(gate) else ():
            if each.problem:
                tell(f"Notices through {each.name} are failing: {each.problem}", "red", stderr=True)


def _questions(gate: AnyGate, by: str | None, tenant: str | None) -> list[Question]:
    return [found for each in tenants(gate, by, tenant) for found in gate.questions(by=by, tenant=each)]


def _reviews(gate: AnyGate, by: str | None, tenant: str | None) -> list[Review]:
    if not is_for_people(gate):
        return []
    return [found for each in tenants(gate, by, tenant) for found in gate.reviews(by=by, tenant=each)]


def _all_waiting(gate: AnyGate, tenant: str | None) -> list[Action]:
    now = datetime.now(UTC)
    return [a for a in gate.actions(state="awaiting_approval", tenant=tenant) if a.expires_at and a.expires_at > now]


def _review(gate: AnyGate, by: str, tenant: str | None) -> None:
    seen: set[str] = set()
    # The inbox is read again for each card, since others decide too and an edit adds a plan.
    while left := [action for action in gate.inbox(by, tenant=tenant) if action.id not in seen]:
        action = left[0]
        seen.add(action.id)
        gate.mark_seen(action.id, by=by)
        if action.state != "awaiting_approval":
            tell(f"{action.id} needs recovery: {command(gate, 'recovery', 'show', action.id)}", "yellow")
            continue
        drop = ["drop"] if len(action.steps or action.items) > 1 else []
        choices = ("approve", *granting(action), "reject", "edit", *drop, "more evidence", "quit", "skip")
        choice = choose(action, f"{len(seen)} of {len(seen) + len(left) - 1}:", choices, sys.stderr, enter="skip")
        if choice in (None, "quit"):
            return
        try:
            decided = _decide(gate, action, by, choice or "skip")
        except SignoffError as error:
            print_error(error)
            continue
        if decided:
            report(gate, decided)
        else:
            tell(f"{action.id}: skipped. Nothing was changed.")
    for question in _questions(gate, by, tenant):
        seen.add(question.id)
        try:
            if answered := converse(gate, question, by):
                report_answer(answered)
            else:
                tell(f"{question.id}: skipped. For the other ways on: {command(gate, 'question', 'show', question.id)}")
        except SignoffError as error:
            print_error(error)
    for review in _reviews(gate, by, tenant):
        seen.add(review.action.id)
        closing = command(gate, "review", "close", review.action.id, "--finding", "TEXT", by=by)
        tell(f"{review.by} used break-glass, and that needs a review: {closing}", "yellow")
    tell(f"Nothing {'else ' if seen else ''}waits for {by}.")


def _decide(gate: AnyGate, action: Action, by: str, choice: str) -> Action | None:
    if choice == "approve" and second_step(action):
        return gate.approve(action.id, by=by, plan_hash=action.plan_hash or "", **channel(gate))
    if choice in granting(action):
        return approve_and_allow(gate, action.id, by, action.plan_hash or "")
    if choice == "reject" and is_own([action], by):
        reason = ask("Anything to tell the model? Enter for nothing: ")
        return gate.reject(action.id, by=by, reason=reason, plan_hash=action.plan_hash, **channel(gate))
    if choice == "reject" and accepts_pause(gate, [action], by) and (reason := ask_for_model("Why?", action.actor)):
        return gate.reject(action.id, by=by, reason=reason, plan_hash=action.plan_hash, **channel(gate))
    if choice == "more evidence" and (text := ask_for_model("What do you need to see?", action.actor)):
        gate.request_evidence(action.id, by=by, text=text)
        return gate.action(action.id)
    if choice == "drop":
        return ask_and_narrow(gate, action, by)
    if choice == "edit":
        return _edit(gate, action, by)
    return None


def _edit(gate: AnyGate, action: Action, by: str) -> Action | None:
    """A mistake is pointed out and can be corrected. The end of input drops the edit."""
    args = action.args
    while (setting := ask("NAME=VALUE, or Enter when done: ")) is not None:
        try:
            if setting:
                args = with_setting(args, setting)
            elif args == action.args or not accepts_edit(gate, action, by, args):
                return None
            else:
                return gate.edit(action.id, by=by, args=args, plan_hash=action.plan_hash)
        except SignoffError as error:
            if error.code != "invalid_arguments":
                raise
            print_error(error)
            if not setting:
                args = action.args
    return None
