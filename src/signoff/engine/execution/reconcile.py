"""Promise 3: settle an unknown outcome by asking the provider, and send again only where that is safe."""

from dataclasses import replace
from typing import Any

from signoff.engine.execution import send
from signoff.engine.guards import pre_send_checks
from signoff.engine.outcomes import attempts, late_results
from signoff.engine.outcomes.attempts import Report
from signoff.engine.planning import previews
from signoff.engine.planning.draft import Draft
from signoff.engine.transaction.action_record import Loaded
from signoff.engine.transaction.change import SYSTEM, Change
from signoff.engine.transaction.context import Core
from signoff.model import states
from signoff.model.hosting import Outcome
from signoff.model.phrase import Phrase, say
from signoff.model.records import ActionRow
from signoff.policy.verdict import Blocked
from signoff.runtime.io import IO
from signoff.tools import runner
from signoff.tools.runner import CHECK_TIMEOUT
from signoff.tools.tool import Tool

MOST_RESENDS = 3
#: Checks that were begun, answered or not. It bounds a reconciler that takes its process down.
MOST_CHECKS = 2 * len(attempts.BACKOFF)
#: How long a check may be overdue before it is plain that no running process has the tool.
NO_PROCESS = 300.0


def is_due(row: ActionRow, now: float) -> bool:
    return row.state in states.IN_DOUBT and row.due_at is not None and now >= row.due_at


async def reconcile(core: Core, io: IO, action_id: str) -> Loaded:
    """For an own tool. A host is asked for its check when it calls: see `hosted`."""
    loaded, claimed = await io.store(claim, core, action_id)
    if not claimed:
        return loaded
    draft = previews.reopen(core, loaded)
    loaded, resend = await io.store(act, core, loaded, draft, await _ask(core, io, loaded, draft))
    return await send.send(core, io, loaded, draft) if resend else loaded


def _check_timeout(tool: Tool) -> float:
    return max(tool.spec.timeout or 0, CHECK_TIMEOUT)


def claim(core: Core, action_id: str, hosted: Tool | None = None) -> tuple[Loaded, bool]:
    """Put the next check off, so that only one process asks. If this one dies, it falls due again."""
    with core.changing(action_id) as (change, loaded):
        row, now = loaded.row, change.now
        if not is_due(row, now):
            return loaded, False
        tool, head = core.tools.of(row, hosted), loaded.plan.head
        if row.state == "outcome_unknown" and row.checks >= MOST_CHECKS:
            to_a_person(change, row, "not_settled", say("Its checks were begun, but never came to an end."))
        elif tool and tool.is_recoverable:
            change.session.update(row, due_at=now + _check_timeout(tool) + core.executor_timeout, checks=row.checks + 1)
            return loaded, True
        elif tool or not (head["reconciler"] or head["dedupes_for"]):
            to_a_person(change, row, "no_reconciler", say("Its tool has no way to ask the provider."))
        elif now - (row.due_at or now) >= NO_PROCESS:
            to_a_person(change, row, "no_process", say("No running process has its tool at the plan's version."))
        return loaded, False


async def _ask(core: Core, io: IO, loaded: Loaded, draft: Draft) -> Outcome | None:
    assert draft.tool
    if (hook := draft.tool.hooks.reconciler) is None:
        return None

    def ask() -> Any:
        pre_send_checks.intact(loaded)
        return draft.bound(hook, send.briefing(core, loaded, draft)(loaded))()

    return await runner.check(io, draft.name, ask, is_async=hook.is_async, timeout=_check_timeout(draft.tool))


def _finding(draft: Draft, answer: Outcome | None) -> tuple[str | None, Report]:
    """What the reconciler found, in one word, and what that means for the action."""
    if answer is None:
        return None, Report("unknown")
    report = replace(send.weigh(draft, answer), code="reconciled")
    if answer.status == "applied":
        return "applied", report
    if answer.status == "no_effect":
        return "not_applied", replace(report, detail=report.detail or "The provider shows that it did not happen.")
    return answer.cause if answer.cause in ("not_seen", "conflict") else "error", Report("unknown", None, report.detail)


def act(core: Core, asked: Loaded, draft: Draft, answer: Outcome | None) -> tuple[Loaded, bool]:
    """Record a check's answer. True if the call is now to be sent again."""
    found, report = _finding(draft, answer)
    with core.changing(asked) as (change, loaded):
        row = loaded.row
        if found:
            change.event(
                f"check.{found}", "reconciler", row, item=asked.row.item, detail=report.detail, result=report.result
            )
        # That it happened stays true. Any other answer says nothing about an attempt made since.
        if report.outcome != "applied" and (row.item, row.attempt) != (asked.row.item, asked.row.attempt):
            return loaded, False
        if report.outcome != "unknown":
            late_results.weigh(change, loaded, asked.row.item, "reconciler", report)
        elif row.state not in states.IN_DOUBT:
            return loaded, False
        elif found == "conflict":
            to_a_person(
                change, row, "conflict", say("The provider's record conflicts with the plan: {why}", why=report.detail)
            )
        elif row.state != "outcome_unknown":  # A person asked for this one check.
            change.session.update(row, due_at=None)
        elif (why_not := _why_not_resend(core, change, loaded, draft)) is None:
            attempts.start_attempt(core, change, row, item=row.item)
            return loaded, True
        elif found and row.checks < len(attempts.BACKOFF):
            change.session.update(row, due_at=attempts.next_check(change, row))
        else:
            asked_for = say(
                "The provider was asked {count} times without a clear answer. {why}", count=row.checks, why=why_not
            )
            to_a_person(change, row, "not_settled", asked_for if found else why_not)
        return loaded, False


def _why_not_resend(core: Core, change: Change, loaded: Loaded, draft: Draft) -> Phrase | None:
    tool = draft.tool
    assert tool
    row, window = loaded.row, min(tool.spec.dedupes_for or 0, loaded.plan.head["dedupes_for"] or 0)
    if not window:
        return say("The provider does not de-duplicate, so it was not sent again.")
    tries = attempts.attempts_at(change, row, row.item)
    # The resend must arrive, not only leave, before the provider forgets the key.
    margin = max(tool.spec.timeout or 0, min(window / 10, CHECK_TIMEOUT))
    if change.now + margin >= tries[0].started_at + window:
        return say("The provider may have forgotten its key by now, so it was not sent again.")
    in_doubt = next((attempt.number for attempt in tries if attempt.outcome in (None, "unknown")), 0)
    if len(tries) - in_doubt >= MOST_RESENDS:
        return say("It was sent {count} times under one key.", count=len(tries))
    if tries[-1].outcome == "stale":
        return say("A resend was refused, which says nothing about the first attempt.")
    try:
        pre_send_checks.still_approved(core, change, loaded)
    except Blocked as blocked:
        return say("It was not sent again. {why}", why=blocked.why)
    if not previews.reads_as_planned(core, loaded, draft):
        return say("It was not sent again, since the tool no longer reads its arguments as it did.")
    return None


def to_a_person(change: Change, row: ActionRow, code: str, why: Phrase) -> None:
    if row.state == "outcome_unknown":
        change.move(row, "needs_recovery", SYSTEM, code, why)
    else:
        change.session.update(row, due_at=None)
