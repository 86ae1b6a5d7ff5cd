"""Questions and escalations."""

from datetime import UTC

from fastapi import Response

from signoff.engine.queries import allowed_steps, live, read_access, snapshots, visible
from signoff.model.errors import SignoffError
from signoff.model.links import task_url
from signoff.model.phrase import say
from signoff.model.short_text import TEXT_LENGTH
from signoff.server.pages.inbox import forms
from signoff.server.pages.rendering import reader_of
from signoff.server.pages.visit import Pages, Step, ThisVisit, Visit
from signoff.views.cards.outcome import named
from signoff.views.cards.question import KINDS, question_card
from signoff.views.cards.sheet import Sheet
from signoff.views.question import Question

router = Pages()


@router.page("/questions")
def questions_page(visit: ThisVisit) -> Response:
    mine = visible.questions(visit.core, visit.caller, mine=True)
    ids = {row.id for row in mine}
    others = [row for row in visible.questions(visit.core, visit.caller) if row.id not in ids]
    mine, others = (sorted(rows, key=lambda row: (row.expires_at, row.id)) for rows in (mine, others))
    return visit.page("questions", mine=mine, others=others, kinds=KINDS)


@router.page("/questions/{id}")
def question_page(visit: ThisVisit, id: str) -> Response:
    return _page(visit, id)


def _page(visit: Visit, id: str, form: forms.Form | None = None) -> Response:
    """Nothing is left out, since a person may adopt a candidate from here."""
    row, about, task = visible.question(visit.core, visit.caller, id)
    question, may = snapshots.question(visit.core, row), allowed_steps.on_question(visit.core, row, visit.by)
    people = visible.colleagues(visit.core, visit.caller) if "pass_on" in may else ()
    card = question_card(question, full=True)
    return visit.page(
        "question",
        question=question,
        state=row.state_at(visit.site.now()),
        rows={each.name: each for each in card.plan + card.decision},
        sheet=Sheet(full=True),
        kinds=KINDS,
        longest=TEXT_LENGTH,
        named=named,
        may=may,
        about=about,
        task=task,
        roles=sorted({role for person in people for role in person.roles} - {row.to_role}),
        form=form or _form(visit, question),
        watch=live.of_task(task) if task else {},
    )


@router.post("/questions/{id}")
def on_question(visit: ThisVisit, id: str) -> Response:
    question = snapshots.question(visit.core, read_access.question(visit.core, visit.caller, id))
    form = _form(visit, question)

    def take_over() -> str:
        visit.task(question.task_id).take_over(by=visit.by)
        return task_url(question.task_id)

    def adopt() -> str:
        action = visit.me.adopt(id, candidate=visit.number("candidate"))
        if action.state == "denied":
            raise SignoffError(action.code or "denied", say("{why} The escalation is still open.", why=action._detail))
        return f"/actions/{action.id}"

    def pass_on() -> None:
        visit.me.pass_on(id, to=visit.posted.get("to", ""), note=visit.text("note"))
        visit.notice = say("It is passed on.")

    steps: dict[str, Step] = {
        "answer": lambda: visit.me.answer(id, answer=form.read(visit.posted) if form else _answer(visit, question)),
        "adopt": adopt,
        "pass_on": pass_on,
        "take_over": take_over,
    }
    return visit.take(steps, f"/questions/{id}", lambda: _page(visit, id, form))


def _form(visit: Visit, question: Question) -> forms.Form | None:
    zone = reader_of(visit.request).zone or UTC
    return None if question.form is None else forms.Form(question.form, answering_in=zone)


def _answer(visit: Visit, question: Question) -> str:
    if not question.options:
        return visit.text("answer")
    # By number, since a browser rewrites the line breaks in a value.
    if (number := visit.number("option")) >= len(question.options):
        raise SignoffError("invalid_answer", say("Choose one of the options."))
    return question.options[number]
