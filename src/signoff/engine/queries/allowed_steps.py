"""What a person could do now, so that a front end shows only that. Each use case checks again under its lock."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from signoff.engine.decisions import (
    amending,
    answers,
    edits,
    grants,
    narrow,
    own_answers,
    resolve,
    retry_and_undo,
    votes,
)
from signoff.engine.decisions.break_glass import may_review
from signoff.engine.outcomes import batch_family
from signoff.engine.queries import batch_state, undo_outlook
from signoff.engine.tasks import takeover
from signoff.engine.transaction.action_record import Loaded, follow_ups
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import states
from signoff.model.names import same
from signoff.model.ownership import belongs_to_others
from signoff.model.records import ActionRow, QuestionRow, ReviewRow, TaskRow
from signoff.policy import replacement
from signoff.policy.rules import BreakGlass, Grantable


def _those(**steps: object) -> frozenset[str]:
    return frozenset(name for name, possible in steps.items() if possible)


def on_plan(core: Core, loaded: Loaded, by: str) -> frozenset[str]:
    """approve, reject, evidence, edit, narrow, lift, and three meanings of revoking: take_back, withdraw and revoke.

    With `approve` comes `last` if that vote would complete the quorum, or `spare` if it would fill no seat, and
    `allow` if the person can also give the grant that the plan offers. `actor_first` says why staff get no step yet,
    and `own` that the request is made for this person, who need give no reason and may `reconsider` their no.
    """
    row, approvers = loaded.row, loaded.approvers()
    if row.rides_along:
        return _those(narrow=narrow.has_choice(loaded) and _may_narrow_step(core, row, by))
    with core.db.read() as session:
        standing, now = Standing.of(session, row.tenant, by, *loaded.behind()), session.now()
        task = loaded.plan.offer and session.get(TaskRow, row.tenant, row.task_id)
        policy = core.binding(session, standing.policy_version, row) if task else None
        allow = task and policy and grants.is_offered(policy, standing, task, loaded, by)
    state = row.state_at(now)
    may_vote, owns = standing.may_vote(by, row), votes.may_withdraw(standing, by, row)
    waiting, voted = state == "awaiting_approval", by in approvers
    so_far, mine = loaded.ayes(), [] if voted else [standing.ballot(by, row, now)]
    empty, then = (
        row.terms.empty_seats(standing.voices(row.terms, so_far + more), standing.roster) for more in ([], mine)
    )
    own = own_answers.is_own(standing, by, row)
    reopens = votes.may_correct(standing, by, loaded) and not own_answers.why_final(loaded, now)
    approve = waiting and may_vote and (not voted or not empty)
    return _those(
        approve=approve,
        allow=approve and allow,
        last=approve and not then,
        spare=approve and then and len(then) == len(empty),
        reject=waiting and (may_vote or own),
        own=own,
        reconsider=reopens,
        evidence=waiting and may_vote,
        actor_first=waiting and not may_vote and row.terms.waits_for_actor,
        edit=(state in ("awaiting_approval", "approved") or reopens)
        and not (row.purpose or row.is_sequence)
        and row.tool != replacement.TOOL
        and edits.may_edit(standing, by, row),
        narrow=state in ("awaiting_approval", "approved")
        and narrow.has_choice(loaded)
        and edits.may_edit(standing, by, row),
        take_back=waiting and voted and (may_vote or owns or row.terms.waits_for_actor),
        withdraw=state in states.UNSENT - {"approved"} and owns and not voted,
        revoke=(state == "approved" or votes.steps_to_stop(loaded)) and (may_vote or owns),
        lift=state == "rejected" and row.code != "lifted" and votes.may_lift(standing, by, loaded),
    )


def of_actor(standing: Standing, loaded: Loaded, now: float, by: str) -> frozenset[str]:
    """What the person for whom it is made can do through an app: confirm, decline, withdraw, reconsider, correct."""
    row = loaded.row
    if row.rides_along or not own_answers.is_own(standing, by, row):
        return frozenset()
    waiting, approved = row.state_at(now) == "awaiting_approval", row.state_at(now) == "approved"
    reopens = own_answers.said_no(loaded, by) and not own_answers.why_final(loaded, now)
    editable = row.origin == "agent" and not (row.purpose or row.is_sequence)
    staff_follow = row.terms.actor and row.terms.staff.seats
    may_agree = staff_follow or not any(belongs_to_others(each.plan.preview, by) for each in (loaded, *loaded.steps))
    return _those(
        confirm=waiting and same(row.terms.asks, by) and may_agree,
        decline=waiting,
        withdraw=(waiting and by in loaded.approvers()) or approved or votes.steps_to_stop(loaded),
        reconsider=reopens and may_agree,
        correct=editable and (waiting or approved or reopens),
    )


def _may_narrow_step(core: Core, step: ActionRow, by: str) -> bool:
    with core.db.read() as session:
        row, standing = session.get(ActionRow, step.sequence_id), Standing.of(session, step.tenant, by)
        is_open = row and row.state_at(session.now()) in ("awaiting_approval", "approved")
    return bool(row and is_open and edits.may_edit(standing, by, row))


def on_question(core: Core, row: QuestionRow, by: str) -> frozenset[str]:
    """answer, pass_on, take_over, and `adopt:N` for each candidate that the person's roles allow."""
    with core.db.read() as session:
        standing = Standing.of(session, row.tenant, by)
        if row.state_at(session.now()) != "open":
            return frozenset()
        may, escalated = answers.may_answer(standing, by, row), row.kind == "escalation"
        task = session.get(TaskRow, row.tenant, row.task_id)
        controls = escalated and task and task.holder is None and takeover.may_control(session, task, by)
    needed = json.loads(row.body)["roles_needed"] if may else ()
    adoptable = {f"adopt:{index}" for index, role in enumerate(needed) if not role or role in standing.roles(by)}
    return _those(answer=may, pass_on=may and escalated, take_over=controls) | adoptable


def on_outcome(core: Core, loaded: Loaded, by: str) -> frozenset[str]:
    """The outcomes that the person may record; and accept, check, remainder and compensate."""
    row, head = loaded.row, loaded.plan.head
    with core.db.read() as session:
        standing, now = Standing.of(session, row.tenant, by), session.now()
        undoable_kind = row.state in batch_family.TOOK_EFFECT and (row.is_sequence or head.get("compensation"))
        busy = undoable_kind and batch_state.under_way(follow_ups(session, row))
    operator, in_doubt = "operator" in standing.roles(by), row.state in states.IN_DOUBT and not row.is_sequence
    heard = in_doubt and (operator or resolve.may_say_no_effect(standing, by, row))
    amends = retry_and_undo.may_amend(standing, by, row)
    in_time = row.code != "compensated" and now < (amending.undo_until(loaded) or now + 1)
    undoable = undoable_kind and (undo_outlook.of(core, loaded).undone if row.is_sequence else in_time)
    return _those(
        succeeded=in_doubt and operator,
        partial=in_doubt and operator,
        abandoned=in_doubt and operator and row.state != "abandoned",
        failed=heard and by not in loaded.approvers(resolve.no_effect_subject(row)),
        check=heard and head.get("reconciler"),
        accept=operator and row.attention and not in_doubt,
        remainder=amends and batch_state.has_rest(loaded),
        compensate=amends and undoable and not busy,
    )


def on_task(core: Core, task: TaskRow, by: str) -> frozenset[str]:
    """`task` is as `task_state.picture` reads it, where a lapsed lease counts as a pause."""
    with core.db.read() as session:
        may = task.control != "closed" and takeover.may_control(session, task, by)
        parent = session.get(TaskRow, task.tenant, task.parent_id) if task.parent_id else None
    holds = may and same(task.holder, by)
    return _those(
        take_over=may and task.holder is None,
        renew=holds,
        note=holds,
        call=holds and task.control == "human",
        hand_back=holds and task.control == "human",
        resume=may and task.control == "paused" and (parent is None or parent.control == "agent"),
        end=may,
    )


class Glass(NamedTuple):
    rule: BreakGlass | None
    has_role: bool
    usable: bool


def break_glass(core: Core, row: ActionRow, by: str) -> Glass:
    with core.db.read() as session:
        rule = core.policy(session, row).break_glass
        has_role = rule is not None and rule.role in Standing.of(session, row.tenant, by).roles(by)
        waits = row.state_at(session.now()) == "awaiting_approval" and not row.rides_along
    return Glass(rule, has_role, has_role and waits and not row.terms.waits_for_actor)


def review(core: Core, found: ReviewRow, row: ActionRow, by: str) -> bool:
    with core.db.read() as session:
        return found.reviewed_by is None and may_review(Standing.of(session, row.tenant, by), by, found, row.actor)


def grantable(core: Core, task: TaskRow, by: str, tools: Iterable[str]) -> dict[str, Grantable]:
    """Those of the tools for which the person may give a standing grant in this task, and how far."""
    with core.db.read() as session:
        standing, policy = Standing.of(session, task.tenant, by), core.policy(session)
    return {
        tool: permit
        for tool in (tools if task.control == "agent" else ())
        for permit in policy.grants
        if permit.covers(tool) and grants.may_give(policy, standing, by, task.actor, tool)
    }
