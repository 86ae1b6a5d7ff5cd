"""The cards of a question and of a task. Like an action's, they are safe to show as text."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from signoff.model.phrase import Phrase, say
from signoff.model.short_text import compact
from signoff.views.cards.card import Card, rows_of
from signoff.views.cards.outcome import in_short
from signoff.views.cards.sheet import Line, Rows, Sheet, as_text
from signoff.views.question import Question, Step
from signoff.views.reports import TaskState

KINDS = {
    "clarification": say("A question"),
    "escalation": say("An escalation"),
    "evidence": say("An approver asks for evidence"),
}
_STATES = {"open": say("open"), "answered": say("answered"), "expired": say("expired"), "cancelled": say("cancelled")}
STATUSES = {
    "working": say("working"),
    "requires_action": say("requires action"),
    "human_in_control": say("a person is in control"),
    "paused": say("paused"),
    "completed": say("completed"),
    "cancelled": say("cancelled"),
}
_CATEGORIES = {
    "authority": say("The agent lacks the authority."),
    "evidence": say("The agent lacks evidence."),
    "domain": say("It needs a specialist in the domain."),
    "conflict": say("The agent's instructions or facts conflict."),
    "anomaly": say("The agent met an anomaly."),
}
_CAUSES = {
    "rejections": say("Too many of its requests were rejected."),
    "lease_lapsed": say("A takeover lapsed."),
    "handler_failed": say("Its resume handler failed."),
    "parent": say("It waits for its parent."),
}


def _card(sheet: Sheet, id: str, state: str, title: Phrase, status: Phrase, command: str, *sections: Rows) -> Card:
    plan, decision = map(rows_of, sections)
    title = sheet.safe(title)
    cut = say("Part of this is not shown. To see all: {command}", command=command) if sheet.cut else None
    return Card(action_id=id, state=state, title=title, status=status, plan=plan, decision=decision, cut=cut)


def _steps(sheet: Sheet, steps: Iterable[Step]) -> Iterator[Line]:
    for step in steps:
        yield sheet.line(f"{step.summary or step.tool} ({step.state}, {step.action_id})")
        yield from in_short(sheet, step.arguments, step.result, 1)


def question_card(question: Question, *, full: bool = False) -> Card:
    sheet, command = Sheet(full), f"signoff question show {question.id} --full"
    title, status = KINDS[question.kind], _STATES[question.state]
    sections = _question_rows(sheet, question), _people_rows(sheet, question)
    return _card(sheet, question.id, question.state, title, status, command, *sections)


def _question_rows(sheet: Sheet, question: Question) -> Rows:
    yield "text", say("Reason") if question.to else say("Question"), sheet.quote(question.text)
    yield "category", say("Kind"), [sheet.line(_CATEGORIES[question.category])] if question.category else []
    yield "options", say("Options"), [sheet.line(f"{n}. {option}") for n, option in enumerate(question.options, 1)]
    if (evidence := question.evidence) is not None:
        lines = sheet.fields(evidence) if isinstance(evidence, dict) else sheet.quote(as_text(evidence))
        yield "evidence", say("Evidence (unverified)"), lines
    yield "candidates", say("Candidates"), _candidates(sheet, question)
    yield "steps", say("Done so far"), _steps(sheet, question.steps)


def _candidates(sheet: Sheet, question: Question) -> Iterator[Line]:
    for number, candidate in enumerate(question.candidates, 1):
        yield sheet.line(f"{number}. {candidate['tool']}", "strong")
        yield from (Line(line.text, line.kind, line.depth + 1) for line in sheet.fields(candidate["args"]))


def _people_rows(sheet: Sheet, question: Question) -> Rows:
    asked = say("{actor}, in the task {task}", actor=question.actor, task=question.task_id)
    yield "actor", say("For"), [sheet.line(asked)]
    yield "asked_by", say("Asked by"), [sheet.line(question.asked_by.removeprefix("person:"))]
    yield "action", say("About"), [sheet.line(question.action_id)] if question.action_id else []
    passed = (sheet.line(say("{by}, to {to}: {note}", **each)) for each in question.passed)
    yield "passed", say("Passed on"), passed
    if question.state == "answered":
        yield "answer", say("Answer"), sheet.quote(as_text(question.answer))
        yield "defaulted", say("Not answered, so the default"), map(sheet.line, question.defaulted)
        yield "answered_by", say("Answered by"), [sheet.line(question.answered_by or "")]
    elif question.state == "open":
        who = say("someone with the role {role}", role=question.to) if question.to else question.actor
        nobody = [sheet.line(say("Nobody has that role."), "alert")] if question.code == "nobody_has_role" else []
        yield "to", say("Waiting for"), [sheet.line(who), *nobody]
        yield "deadline", say("Time left"), [sheet.line(_time_left(question.expires_at))]


def _time_left(until: datetime) -> Phrase:
    left = compact(max((until - datetime.now(UTC)).total_seconds(), 0))
    return say("{left} (until {time})", left=left, time=until)


def task_card(task: TaskState, *, full: bool = False) -> Card:
    sheet, title = Sheet(full), say("The task {task}", task=task.id)
    status, command = STATUSES[task.status], "signoff task status ID --full"
    return _card(sheet, "", task.status, title, status, command, _task_rows(sheet, task), _brief(sheet, task))


def _task_rows(sheet: Sheet, task: TaskState) -> Rows:
    for name, label, text in (
        ("actor", say("For"), task.actor),
        ("goal", say("Goal"), task.goal),
        ("parent", say("Part of"), task.parent_id),
        ("cause", say("Paused"), _CAUSES.get(task.cause or "")),
        ("holder", say("Held by"), task.holder),
        ("lease", say("Time left"), task.lease_until and _time_left(task.lease_until)),
        ("resume", say("Continues in"), task.resume),
    ):
        yield name, label, [sheet.line(text)] if text else []
    yield "in_flight", say("In flight"), [sheet.line(id, "alert") for id in task.in_flight]
    yield "waiting_on", say("Waiting on"), map(sheet.line, task.waiting_on)


def _brief(sheet: Sheet, task: TaskState) -> Rows:
    if task.brief:
        yield "brief", say("The agent's brief"), sheet.quote(task.brief.message)
