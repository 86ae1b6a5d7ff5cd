"""People's decisions on a plan. None of them runs the tool, and only an edit needs the tool in this process."""

import json
from dataclasses import replace
from datetime import datetime
from typing import Any

from signoff.engine.decisions import consent, own_answers, policies
from signoff.engine.guards import duplicate_effects, order, vote_substitutes
from signoff.engine.outcomes import deadlines
from signoff.engine.planning import admit, questions, revisions
from signoff.engine.planning.draft import Draft
from signoff.engine.tasks import takeover
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import Change, Refused, person
from signoff.engine.transaction.context import Ahead, Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, corrections, states, times
from signoff.model.asking import Asking
from signoff.model.calls import RawArgs, read_json
from signoff.model.events import FOLDED
from signoff.model.names import DEFAULT_TENANT, Names, same
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, QuestionRow
from signoff.model.words import all_of, word
from signoff.operations.actions import Actions
from signoff.operations.declaration import serves
from signoff.policy import replacement
from signoff.policy.rules import Policy
from signoff.runtime import tracing
from signoff.runtime.io import IO
from signoff.store import queries as q
from signoff.views.caller import Caller

#: Starts the name of a channel through which a vote came as a click in chat.
CHAT = "chat:"


def may_edit(standing: Standing, by: str, row: ActionRow) -> bool:
    edited_before = by in Names(json.loads(row.editors)) and not standing.roles(by).isdisjoint(row.terms.seats)
    return standing.is_actor(by, row.actor) or standing.may_vote_as_staff(by, row) or edited_before


def may_withdraw(standing: Standing, by: str, row: ActionRow) -> bool:
    return standing.is_actor(by, row.actor) or "operator" in standing.roles(by)


def may_lift(standing: Standing, by: str, loaded: Loaded, *, relayed: bool = False) -> bool:
    """An app lifts only its user's own no, whatever roles they have."""
    is_staff = standing.may_vote_as_staff(by, loaded.row) or "operator" in standing.roles(by)
    return may_correct(standing, by, loaded) or (is_staff and not relayed)


def may_correct(standing: Standing, by: str, loaded: Loaded) -> bool:
    """Whether this person may edit a request although it is rejected, because that was their own no."""
    return by not in standing.disabled and own_answers.said_no(loaded, by)


def _first_voter(by: str) -> Ahead:
    """Prefetch the voter's roles. The tenant is not known before the lock, so this assumes the default one."""
    bounds.name(by, "person's id")
    return lambda session: Standing.expect(session, DEFAULT_TENANT, by)


@serves(Actions.approve)
def approve(core: Core, caller: Caller, id: str, plan_hash: str) -> Loaded:
    return policies.carry_out(core, _approve(core, id, caller.person, plan_hash, caller.channel))


def _approve(core: Core, action_id: str, by: str, plan_hash: str, channel: str) -> Loaded:
    with tracing.span("approve"), core.changing(action_id, _first_voter(by)) as (change, loaded):
        tracing.link(loaded.row)
        standing = open_vote(change, loaded, by, str(plan_hash))
        say_yes(core, change, loaded, standing.spelled(by), standing, channel)
        return loaded


def say_yes(core: Core, change: Change, loaded: Loaded, by: str, standing: Standing, channel: str) -> None:
    row = loaded.row
    _require_channel(core, change, loaded, by, standing, channel)
    if by in loaded.approvers():
        if row.state != "awaiting_approval":
            return
    else:
        require_state(change, loaded, by, "awaiting_approval")
        cast(change, loaded, by, standing, channel, approve=True)
    # Also after a repeated vote: a voter's new role may have filled the last seat since.
    voters = standing.voices(row.terms, loaded.ayes())
    empty = row.terms.empty_seats(voters, standing.roster)
    if row.terms.waits_for_actor:  # Only the actor can have voted just now.
        policy = core.binding(change.session, standing.policy_version, row)
        consent.given(change, loaded, policy, by, staff_to_ask=bool(empty))
    if not empty:
        change.session.update(change.task, rejections=0)
        roles = {name: sorted(standing.roles(name)) for name in voters}
        seating = row.terms.seating(voters, standing.roster)
        admit.approve(change, row, person(by), seating=seating, roles=roles, names=FOLDED)


@serves(Actions.reject)
def reject(core: Core, caller: Caller, id: str, reason: str | None, plan_hash: str | None) -> Loaded:
    with tracing.span("reject"), core.changing(id) as (change, loaded):
        # A no still stands if the same call has been put to people again because of an earlier one.
        while (loaded.row.state, loaded.row.code) == ("superseded", order.STOPPED) and loaded.row.next_id:
            require_hash(change, loaded.row, caller.person, plan_hash)
            loaded, plan_hash = load(change.session, loaded.row.next_id), None
        tracing.link(loaded.row)
        if policy := say_no(core, change, loaded, caller, reason, plan_hash):
            takeover.count_rejection(change, policy)
        return loaded


def say_no(
    core: Core, change: Change, loaded: Loaded, caller: Caller, reason: str | None, plan_hash: str | None
) -> Policy | None:
    """If the rejection counts towards pausing the task, this returns the policy that says when."""
    row, channel = loaded.row, caller.channel
    own = row.is_for(caller.person)
    reason = words(reason, needed=not own)
    standing = open_vote(change, loaded, caller.person, plan_hash, saying_no=True)
    by = standing.spelled(caller.person)
    if not own:
        _require_channel(core, change, loaded, by, standing, channel)
    if any(same(vote.person, by) and not vote.approve for vote in loaded.votes):
        return None
    require_state(change, loaded, by, "awaiting_approval")
    reason = reason and scrubbed(core, loaded, reason)
    cast(change, loaded, by, standing, channel, approve=False, reason=reason)
    change.move(row, "rejected", person(by), "declined" if own else "rejected", _said(by, reason))
    return core.binding(change.session, standing.policy_version, row) if row.origin == "agent" and not own else None


def words(reason: str | None, *, needed: bool) -> str | None:
    is_blank = reason is None or (isinstance(reason, str) and not reason.strip())
    return None if is_blank and not needed else bounds.statement(reason, "reason")


def _said(by: str, reason: str | None) -> Phrase:
    return say("{by} said: {reason}", by=by, reason=reason) if reason else say("{by} said no.", by=by)


@serves(Actions.lift_rejection)
def lift_rejection(core: Core, caller: Caller, id: str) -> Loaded:
    by, relayed = caller.person, caller.kind == "app"
    with core.changing(id) as (change, loaded):
        row = loaded.row
        standing = Standing.of(change.session, row.tenant, by)
        if not may_lift(standing, by, loaded, relayed=relayed):
            if not own_answers.is_own(standing, by, row):
                raise not_eligible(change, row, by, standing)
            if row.state == "rejected":
                why = say("Staff rejected it, so only staff can lift that.")
                raise change.refuse(person(by), row, "not_eligible", why)
        if row.state != "rejected":
            why = say("It is {state}, so there is nothing to lift.", state=word(row.state))
            raise change.refuse(person(by), row, "not_rejected", own_answers.with_way_out(row, why))
        own_answers.lift(change, row, by)
        return loaded


def require_not_final(change: Change, loaded: Loaded, by: str) -> None:
    if why := own_answers.why_final(loaded, change.now):
        raise change.refuse(person(by), loaded.row, "answer_stands", unchanged(why))


@serves(Actions.request_evidence)
def request_evidence(core: Core, caller: Caller, id: str, text: str) -> QuestionRow:
    by = caller.person
    text = bounds.statement(text, "question")
    with core.changing(id) as (change, loaded):
        row = loaded.row
        open_vote(change, loaded, by, None)
        require_state(change, loaded, by, "awaiting_approval")
        text = scrubbed(core, loaded, text)
        if asked := next((q for q in loaded.questions if (q.state, q.text) == ("open", text)), None):
            return asked
        question = questions.open_question(core, change, Asking(text, "evidence"), person(by), row)
        why = say("{by} asks for more evidence: {text}", by=by, text=text)
        change.session.update(row, code="evidence_requested", detail=why.dumps())
        change.nudge(wait_ended=True)
        return question


@serves(Actions.revoke)
def revoke(core: Core, caller: Caller, id: str, reason: str | None) -> Loaded:
    by = caller.person
    with core.changing(id) as (change, loaded):
        row = loaded.row
        reason = words(reason, needed=not row.is_for(by))
        require_own_request(change, row, by)
        deadlines.apply(change, row)
        standing = Standing.of(change.session, row.tenant, by)
        owns = may_withdraw(standing, by, row)
        voted = row.state == "awaiting_approval" and by in loaded.approvers()
        if not (owns or standing.may_vote(by, row) or (voted and row.terms.waits_for_actor)):
            raise not_eligible(change, row, by, standing)
        reason = reason and scrubbed(core, loaded, reason)
        why = _said(by, reason) if reason else say("{by} changed their mind.", by=by)
        if voted:
            for voter in (each for each in loaded.approvers() if same(each, by)):
                change.session.run(q.DROP_VOTE, action_id=row.id, subject="plan", person=voter)
                change.event("vote.withdrawn", person(voter), row, detail=why)
            loaded.votes = [vote for vote in loaded.votes if not same(vote.person, by)]
            if same(by, row.terms.actor):
                consent.withdrawn(change, row, standing.spelled(by))
        elif row.state in ("awaiting_approval", "needs_input", "planning") and owns:
            change.move(row, "cancelled", person(by), "withdrawn", why)
        elif row.state == "awaiting_approval":
            raise change.refuse(person(by), row, "not_approved", say("There is no approval to revoke yet. Reject it."))
        elif unsent := steps_to_stop(loaded):
            for step in unsent:
                change.move(step, "revoked" if step.state == "approved" else "cancelled", person(by), "revoked", why)
        elif row.state != "revoked" and not any(step.row.code == "revoked" for step in loaded.steps):
            require_state(change, loaded, by, "approved")
            change.move(row, "revoked", person(by), "revoked", why)
        return loaded


def steps_to_stop(loaded: Loaded) -> list[ActionRow]:
    """Of a sequence that has begun: the steps that a revocation still stops."""
    begun = loaded.row.consumed_at is not None
    return [step.row for step in loaded.steps if begun and step.row.state in states.UNSENT]


@serves(Actions.edit)
async def edit(
    core: Core, io: IO, caller: Caller, id: str, args: RawArgs, plan_hash: str | None, reason: str | None = None
) -> Loaded:
    loaded = await io.store(_supersede, core, id, caller.person, args, words(reason, needed=False), plan_hash)
    return await revisions.plan(core, io, loaded)


def _supersede(core: Core, action_id: str, by: str, args: RawArgs, reason: str | None, plan_hash: str | None) -> Loaded:
    # Validators are the user's code, so they run between two transactions and hold no lock.
    with core.changing(action_id) as (change, loaded):
        _require_editor(change, loaded, by, plan_hash)
    draft: Draft = revisions.other_arguments(core, loaded, read_json(args))
    with core.changing(action_id) as (change, loaded):
        by = _require_editor(change, loaded, by, plan_hash).spelled(by)
        row = loaded.row
        fields: dict[str, Any] = {"editors": editors(row, by), "tier": row.tier}
        if reason:
            reason = str(draft.scrub(scrubbed(core, loaded, reason)))
            change.event("vote.remarked", person(by), row, reason=reason)
            fields["warnings"] = duplicate_effects.dump([corrections.remark(by, reason)])
        if row.state == "rejected":
            own_answers.take_up(change, row)
            fields |= own_answers.NO_PLACE
        else:
            change.move(row, "superseded", person(by), "edited", say("{by} changed its arguments.", by=by))
        return revisions.follow(core, change, row, draft, "edit", person(by), **fields)


def editors(row: ActionRow, by: str) -> str:
    """Those of the revision that this person's edit makes, as they are stored."""
    before = Names(json.loads(row.editors))
    return json.dumps(before if by in before else [*before, by])


def _require_editor(change: Change, loaded: Loaded, by: str, plan_hash: str | None) -> Standing:
    row = loaded.row
    require_own_request(change, row, by)
    deadlines.apply(change, row)
    standing = Standing.of(change.session, row.tenant, by)
    if not may_edit(standing, by, row):
        raise not_eligible(change, row, by, standing)
    require_hash(change, row, by, plan_hash)
    if may_correct(standing, by, loaded):
        require_not_final(change, loaded, by)
    else:
        require_state(change, loaded, by, "awaiting_approval", "approved")
    if row.is_sequence:
        why = say("A sequence cannot be edited. Drop steps from it, or reject it and say what to change.")
        raise change.refuse(person(by), row, "not_editable", why)
    if row.tool == replacement.TOOL:
        raise change.refuse(person(by), row, "not_editable", say("A change of the policy cannot be edited. Reject it."))
    if row.purpose:
        message = say(
            "A {purpose} takes its arguments from the action that it amends. Reject it instead.",
            purpose=word(row.purpose),
        )
        raise change.refuse(person(by), row, "not_editable", message)
    return standing


def scrubbed(core: Core, loaded: Loaded, text: str) -> str:
    """Mask the plan's secrets in what a person wrote, in case they quoted one."""
    for step in loaded.steps:
        text = scrubbed(core, step, text)
    return str(revisions.same_arguments(core, loaded).scrub(text)) if loaded.sealed else text


def cast(
    change: Change,
    loaded: Loaded,
    by: str,
    standing: Standing,
    channel: str,
    *,
    approve: bool,
    reason: str | None = None,
    subject: str = "plan",
) -> None:
    row, roles, by = loaded.row, sorted(standing.roles(by)), standing.spelled(by)
    vote = standing.ballot(by, row, change.now)
    vote = replace(vote, subject=subject, approve=approve, channel=bounds.name(channel, "channel"), reason=reason)
    change.session.insert(vote, replace=True)
    loaded.votes = [*(old for old in loaded.votes if (old.subject, old.person) != (subject, by)), vote]
    kind = "vote.approve" if approve else "vote.reject"
    details = {"roles": roles, "channel": channel, "reason": reason, "stands_for": vote.principals or None}
    change.event(kind, person(by), row, notice=False, subject=subject, **details)


def require_own_request(change: Change, row: ActionRow, by: str) -> None:
    if row.rides_along:
        why = say(
            "It is step {number} of the sequence {action}. Decide on that.", number=row.step, action=row.sequence_id
        )
        raise change.refuse(person(by), row, "part_of_sequence", unchanged(why))


def open_vote(change: Change, loaded: Loaded, by: str, plan_hash: str | None, *, saying_no: bool = False) -> Standing:
    """The actor may say no to anything that is done for them, even where they have no seat."""
    row = loaded.row
    require_own_request(change, row, by)
    deadlines.apply(change, row)
    standing = Standing.of(change.session, row.tenant, by, *loaded.behind())
    if not row.terms.seats:
        require_state(change, loaded, by, "awaiting_approval")
    if not standing.may_vote(by, row) and not (saying_no and own_answers.is_own(standing, by, row)):
        raise not_eligible(change, row, by, standing)
    require_hash(change, row, by, plan_hash)
    return standing


def _require_channel(core: Core, change: Change, loaded: Loaded, by: str, standing: Standing, channel: str) -> None:
    if not str(channel).startswith(CHAT):
        return
    if loaded.plan.danger:
        why = say("A dangerous request is not decided in chat. Open it, and sign in.")
        raise change.refuse(person(by), loaded.row, "not_in_chat", why)
    if not core.binding(change.session, standing.policy_version, loaded.row).chat_may_decide(loaded.row.tier):
        why = say("A request at {tier} is not decided in chat. Open it, and sign in.", tier=loaded.row.tier)
        raise change.refuse(person(by), loaded.row, "not_in_chat", why)


def require_hash(change: Change, row: ActionRow, by: str, plan_hash: str | None) -> None:
    if plan_hash is not None and plan_hash != row.plan_hash:
        message = say("That is not this action's plan: it has changed since you saw it. Read it again, then decide.")
        raise change.refuse(person(by), row, "plan_changed", message)


def is_early(standing: Standing, by: str, row: ActionRow) -> bool:
    """Whether this person could vote, once the actor has said yes."""
    if not (row.state == "awaiting_approval" and row.terms.waits_for_actor):
        return False
    return standing.may_vote(by, replace(row, terms_json=json.dumps(row.terms.staff.to_json())))


def not_eligible(change: Change, row: ActionRow, by: str, standing: Standing) -> Refused:
    if is_early(standing, by, row):
        return change.refuse(person(by), row, "actor_first", unchanged(consent.actor_first(row)))
    if by in standing.disabled:
        why = say("{by} is disabled", by=by)
    elif by in row.terms.barred and by in Names(json.loads(row.editors)):
        why = say("{by} edited it", by=by)
    elif by in row.terms.barred:
        why = say("it was asked for on behalf of {by}", by=by)
    elif by not in standing.roster:
        why = say("{by} is not enrolled in its tenant", by=by)
    else:
        why = say("{by} has none of its roles", by=by)
    message = say("{by} cannot decide this action: {why}.", by=by, why=why)
    if row.terms.seats:
        message = say("{why} It needs {who}.", why=message, who=row.terms.who())
    if row.terms.seats and standing.is_actor(by, row.actor) and not row.terms.actor and row.origin == "agent":
        fix = say("To have {by} asked first, add `actor` to `approvers` in the policy.", by=by)
        message = say("{why} {last}", why=message, last=fix) if row.tool != replacement.TOOL else message
    return change.refuse(person(by), row, "not_eligible", message)


def require_state(change: Change, loaded: Loaded, by: str, *allowed: str) -> None:
    """If the action has moved on, refuse and say what happened, by whom and when."""
    if loaded.row.state not in allowed:
        code, what = _what_happened(loaded)
        if own_answers.said_no(loaded, by) and not own_answers.why_final(loaded, change.now):
            what = say("{why} {last}", why=what, last=say("To change that answer, use `reconsider`."))
        raise change.refuse(person(by), loaded.row, code, unchanged(what))


def _what_happened(loaded: Loaded) -> tuple[str, Phrase]:
    row = loaded.row
    ended = times.moment(row.ended_at or row.created_at)

    def with_detail(what: Phrase) -> Phrase:
        return say("{why} {last}", why=what, last=Phrase.loads(row.detail)) if row.detail else what

    if row.state in ("planning", "needs_input"):
        return "not_planned", say("It has no plan to decide on yet.")
    if row.state == "superseded":
        replaced = say("It was replaced by {action} at {time}.", action=row.next_id, time=ended)
        return "plan_changed", say("{why} Decide on that one.", why=with_detail(replaced))
    if row.state in ("expired", "cancelled"):
        return row.state, with_detail(lapsed(row.state, ended))
    if row.approved_at is None or row.state == "revoked":
        return "already_decided", with_detail(say("It was {state} at {time}.", state=word(row.state), time=ended))
    approval = {
        "by": vote_substitutes.describe(row) or all_of(loaded.approvers()) or say("the policy"),
        "time": times.moment(row.approved_at),
    }
    if row.state == "approved":
        return "already_decided", say(
            "It was approved by {by} at {time}, and can be revoked until it runs.", **approval
        )
    now = word(row.state)
    return "already_decided", say("It was approved by {by} at {time}, and is now {state}.", state=now, **approval)


def lapsed(state: str, at: datetime) -> Phrase:
    return say("It expired at {time}.", time=at) if state == "expired" else say("It was cancelled at {time}.", time=at)


def unchanged(why: Phrase) -> Phrase:
    return say("{why} Nothing was changed.", why=why)
