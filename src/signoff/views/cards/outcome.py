"""The part of a card that shows an action's outcome."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from signoff.model import states
from signoff.model.phrase import Phrase, say
from signoff.views.action import Action, Attempt, Case, Finding, FollowUp
from signoff.views.cards.sheet import Kind, Line, Rows, Sheet, as_text, labelled

STATES = {
    "planning": say("Being planned"),
    "needs_input": say("Waiting for an answer"),
    "awaiting_approval": say("Waiting for approval"),
    "approved": say("Approved, not run yet"),
    "executing": say("Running"),
    "succeeded": say("Done"),
    "partial": say("Partly done"),
    "failed": say("Failed, with no effect"),
    "errored": say("Ended with an error, and may have changed something"),
    "stale": say("Not run: the facts changed"),
    "denied": say("Not run: denied"),
    "rejected": say("Not run: rejected"),
    "revoked": say("Not run: approval revoked"),
    "expired": say("Not run: expired"),
    "cancelled": say("Not run: cancelled"),
    "superseded": say("Not run: replaced"),
    "outcome_unknown": say("Sent, outcome unknown"),
    "needs_recovery": say("Outcome unknown: a person must look"),
    "abandoned": say("Outcome unknown: abandoned"),
}
_DEALT_WITH = {
    ("partial", "completed"): say("Done, in several parts"),
    ("partial", "accepted"): say("Accepted as it stands"),
    ("partial", "compensated"): say("Undone"),
    ("succeeded", "compensated"): say("Undone"),
}
#: In the order shown: trouble first.
ITEMS = {
    "unknown": say("outcome unknown"),
    "failed": say("failed"),
    "stale": say("changed since, so skipped"),
    "executing": say("running"),
    "not_sent": say("not sent"),
    "succeeded": say("done"),
}
_ANSWERS = {
    None: say("Nothing came back."),
    "applied": say("It took effect."),
    "no_effect": say("It had no effect."),
    "stale": say("It was refused: the target had changed."),
    "error": say("The tool reported an error."),
    "unknown": say("No clear answer came back."),
}
FOUND = {
    "applied": say("it took effect"),
    "not_applied": say("it did not take effect, and cannot now"),
    "not_seen": say("no trace of it, which is no proof"),
    "conflict": say("what is there does not match the plan"),
    "error": say("the check could not run"),
    "late_receipt": say("a late receipt"),
    "contradiction": say("a receipt contradicts the record"),
    "no_effect_claimed": say("says that it did not happen"),
}
_SHOWN = 6


def stands(state: str, code: str | None) -> Phrase:
    """A state in words. A batch stays `partial` when it is dealt with, and its code then says how."""
    if (state, code) == ("approved", states.WAITS):
        return say("Approved, waiting for an earlier call")
    return _DEALT_WITH.get((state, code or "")) or STATES[state]


def tone(state: str, code: str | None) -> str:
    """The state whose colour it takes."""
    return state if (state, code) not in _DEALT_WITH else "succeeded" if code == "completed" else "closed"


def named(who: str) -> Phrase | str:
    """Someone as the audit names them, such as `agent:helper`."""
    kind, _, name = who.partition(":")
    if kind == "agent":
        return say("The agent {name}", name=name) if name else say("The agent")
    return name if kind in ("person", "app") else "Signoff"


def status(action: Action, now: datetime) -> Phrase:
    """An action past its deadline is shown as expired, even before a timer records that."""
    if action.steps and action.state in ("approved", "executing"):
        turn = next((step for step in action.steps if not step.done), action.steps[-1])
        place = {"number": turn.step, "total": len(action.steps)}
        if turn.state in ("awaiting_approval", "needs_input"):
            return say("Step {number} of {total} waits for a person", **place)
        if action.state == "executing":
            return say("Running: step {number} of {total}", **place)
    return stands("expired" if is_overdue(action, now) else action.state, action.code)


def is_overdue(action: Action, now: datetime) -> bool:
    return action.state in states.UNSENT and action.expires_at is not None and action.expires_at <= now


def has_sent_items(action: Action) -> bool:
    return any(item.state != "not_sent" for item in action.items)


def rows(sheet: Sheet, action: Action) -> Iterator[tuple[str, Phrase, list[Line]]]:
    lines = []
    is_ahead = action.state in states.UNSENT or (action.state == "executing" and bool(action.steps))
    if not is_ahead:
        shade, text = tone(action.state, action.code), stands(action.state, action.code)
        kind: Kind = "good" if shade == "succeeded" else "plain" if shade == "closed" else "alert"
        if action.ended_at and (action.state, action.code) not in _DEALT_WITH:
            text = say("{what} ({time})", what=text, time=action.ended_at)
        lines.append(sheet.line(text, kind))
    if action.code == "seats_unfillable":
        # People may have been enrolled since, and a snapshot cannot know.
        if not action.votes:
            lines.append(sheet.line(say("When it was proposed: {why}", why=action._detail), "alert"))
    elif action._detail:
        lines.append(sheet.line(action._detail, "plain" if lines else "alert"))
    if action.code == "compensated":
        lines.append(sheet.line(say("It has since been undone.")))
    if action.next_id:
        lines.append(sheet.line(say("Followed by {action}.", action=action.next_id)))
    yield "outcome", say("Status") if is_ahead else say("Outcome"), lines
    if action.steps:  # Each step gives its own result.
        return
    if has_sent_items(action):
        label = say("Items, when it first ran") if action.code in ("completed", "compensated") else say("Items")
        yield "items", label, list(items(sheet, action))
    elif isinstance(action.result, dict):
        yield "result", say("Result"), sheet.fields(action.result, 10)
    elif action.result is not None:
        yield "result", say("Result"), sheet.quote(as_text(action.result))
    if action.operation_id:
        yield "operation", say("Provider's id"), [sheet.line(action.operation_id)]


def in_short(sheet: Sheet, arguments: str | None, result: str | None, depth: int = 0) -> Iterator[Line]:
    """What goes under a title in a list."""
    if arguments:
        yield sheet.line(arguments, "quiet", depth)
    if result:
        yield sheet.line(say("Result: {result}", result=result), "quiet", depth)


def items(sheet: Sheet, action: Action) -> Iterator[Line]:
    counts = Counter(item.state for item in action.items)
    for state in filter(counts.get, ITEMS):
        text = say("{count} of {total}: {state}", count=counts[state], total=len(action.items), state=ITEMS[state])
        yield sheet.line(text, "good" if state == "succeeded" else "alert")
        shown, rest = sheet.some([item for item in action.items if item.state == state], _SHOWN)
        if any(item.detail for item in shown):
            for item in shown:
                detail = item.detail or ITEMS[state]
                yield sheet.line(labelled(item.target.name, detail), depth=1)
        else:
            yield sheet.line(", ".join(str(item.target.id) for item in shown), "quiet", 1)
        yield from sheet.more(rest, 1)


def history(sheet: Sheet, case: Case) -> Rows:
    """Where there is too much, the attempts in doubt and the latest checks are the ones shown."""
    doubtful_first = sorted(case.attempts, key=lambda a: (a.outcome in (None, "unknown"), a.started_at), reverse=True)
    attempts, rest = sheet.some(doubtful_first, _SHOWN)
    lines = [line for a in sorted(attempts, key=lambda a: (a.item, a.number)) for line in _attempt(sheet, case, a)]
    yield "attempts", say("Sent"), lines + sheet.left_out(say("Attempts not shown: {count}", count=rest))
    findings, rest = sheet.some(case.findings[::-1], _SHOWN)
    lines = sheet.left_out(say("Earlier checks not shown: {count}", count=rest))
    lines += [line for finding in reversed(findings) for line in _finding(sheet, finding)]
    yield "findings", say("Checks"), lines or ([] if case.action.steps else [sheet.line(say("none"), "quiet")])
    yield "follow_ups", say("Since then"), [sheet.line(follow_up(each)) for each in case.follow_ups]
    yield "advice", say("Next step"), [sheet.line(case._advice, "strong")]


def follow_up(later: FollowUp) -> Phrase:
    about = {"who": named(later.by), "action": later.action_id, "state": stands(later.state, later.code)}
    if later.purpose == "compensation":
        return say("{who} asked to undo it, as {action} ({time}): {state}", time=later.at, **about)
    return say("{who} asked for the rest, as {action} ({time}): {state}", time=later.at, **about)


def _attempt(sheet: Sheet, case: Case, attempt: Attempt) -> Iterator[Line]:
    text = say("Attempt {number} at {time}, by {executor}", number=attempt.number, time=attempt.started_at,
               executor=attempt.executor)  # fmt: skip
    if batch := case.action.items:
        text = labelled(batch[attempt.item].target.name, text)
    yield sheet.line(text)
    yield sheet.line(say("Idempotency key: {key}", key=attempt.idempotency_key), depth=1)
    yield sheet.line(_ANSWERS.get(attempt.outcome) or str(attempt.outcome), depth=1)
    if attempt.detail:
        yield from sheet.quote(attempt.detail, 1)


def _finding(sheet: Sheet, finding: Finding) -> Iterator[Line]:
    found = FOUND.get(finding.found, finding.found)
    yield sheet.line(say("{time}, {by}: {found}", time=finding.at, by=finding.by.removeprefix("person:"), found=found))
    if finding.detail:
        yield from sheet.quote(finding.detail, 1)
