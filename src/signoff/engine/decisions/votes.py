"""People's yes and no on a plan, and taking either back. None of them runs the tool."""

from signoff.engine.decisions import consent, own_answers, policies, refusals
from signoff.engine.guards import order
from signoff.engine.outcomes import deadlines
from signoff.engine.planning import admit, questions, revisions
from signoff.engine.tasks import takeover
from signoff.engine.transaction.action_record import Loaded, load
from signoff.engine.transaction.change import Change, person
from signoff.engine.transaction.context import Ahead, Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import bounds, states
from signoff.model.asking import Asking
from signoff.model.events import FOLDED
from signoff.model.names import DEFAULT_TENANT, same
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow, QuestionRow
from signoff.model.words import word
from signoff.operations.actions import Actions
from signoff.operations.declaration import serves
from signoff.policy.rules import Policy
from signoff.runtime import tracing
from signoff.store import queries as q
from signoff.views.caller import CHAT, Caller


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
        refusals.require_state(change, loaded, by, "awaiting_approval")
        cast(change, loaded, by, standing, channel, approve=True)
    # Also after a repeated vote: a voter's new role may have filled the last seat since.
    voters = standing.voices(row.terms, loaded.ayes())
    seating = row.terms.seating(voters, standing.roster)
    empty = row.terms.left_empty(seating)
    if row.terms.waits_for_actor:  # Only the actor can have voted just now.
        policy = core.binding(change.session, standing.policy_version, row)
        consent.given(change, loaded, policy, by, staff_to_ask=bool(empty))
    if not empty:
        change.session.update(change.task, rejections=0)
        roles = {name: sorted(standing.roles(name)) for name in voters}
        admit.approve(change, row, person(by), seating=seating, roles=roles, names=FOLDED)


@serves(Actions.reject)
def reject(core: Core, caller: Caller, id: str, reason: str | None, plan_hash: str | None) -> Loaded:
    with tracing.span("reject"), core.changing(id) as (change, loaded):
        # A no still stands if the same call has been put to people again because of an earlier one.
        while (loaded.row.state, loaded.row.code) == ("superseded", order.STOPPED) and loaded.row.next_id:
            refusals.require_hash(change, loaded.row, caller.person, plan_hash)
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
    refusals.require_state(change, loaded, by, "awaiting_approval")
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
                raise refusals.not_eligible(change, row, by, standing)
            if row.state == "rejected":
                why = say("Staff rejected it, so only staff can lift that.")
                raise change.refuse(person(by), row, "not_eligible", why)
        if row.state != "rejected":
            why = say("It is {state}, so there is nothing to lift.", state=word(row.state))
            raise change.refuse(person(by), row, "not_rejected", own_answers.with_way_out(row, why))
        own_answers.lift(change, row, by)
        return loaded


@serves(Actions.request_evidence)
def request_evidence(core: Core, caller: Caller, id: str, text: str) -> QuestionRow:
    by = caller.person
    text = bounds.statement(text, "question")
    with core.changing(id) as (change, loaded):
        row = loaded.row
        open_vote(change, loaded, by, None)
        refusals.require_state(change, loaded, by, "awaiting_approval")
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
        refusals.require_own_request(change, row, by)
        deadlines.apply(change, row)
        standing = Standing.of(change.session, row.tenant, by)
        owns = may_withdraw(standing, by, row)
        voted = row.state == "awaiting_approval" and by in loaded.approvers()
        if not (owns or standing.may_vote(by, row) or (voted and row.terms.waits_for_actor)):
            raise refusals.not_eligible(change, row, by, standing)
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
            refusals.require_state(change, loaded, by, "approved")
            change.move(row, "revoked", person(by), "revoked", why)
        return loaded


def steps_to_stop(loaded: Loaded) -> list[ActionRow]:
    """Of a sequence that has begun: the steps that a revocation still stops."""
    begun = loaded.row.consumed_at is not None
    return [step.row for step in loaded.steps if begun and step.row.state in states.UNSENT]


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
    vote.subject, vote.approve, vote.channel, vote.reason = subject, approve, bounds.name(channel, "channel"), reason
    change.session.insert(vote, replace=True)
    loaded.votes = [*(old for old in loaded.votes if (old.subject, old.person) != (subject, by)), vote]
    kind = "vote.approve" if approve else "vote.reject"
    details = {"roles": roles, "channel": channel, "reason": reason, "stands_for": vote.principals or None}
    change.event(kind, person(by), row, notice=False, subject=subject, **details)


def open_vote(change: Change, loaded: Loaded, by: str, plan_hash: str | None, *, saying_no: bool = False) -> Standing:
    """The actor may say no to anything that is done for them, even where they have no seat."""
    row = loaded.row
    refusals.require_own_request(change, row, by)
    deadlines.apply(change, row)
    standing = Standing.of(change.session, row.tenant, by, *loaded.behind())
    if not row.terms.seats:
        refusals.require_state(change, loaded, by, "awaiting_approval")
    if not standing.may_vote(by, row) and not (saying_no and own_answers.is_own(standing, by, row)):
        raise refusals.not_eligible(change, row, by, standing)
    refusals.require_hash(change, row, by, plan_hash)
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
