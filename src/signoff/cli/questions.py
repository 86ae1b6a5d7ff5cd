"""`signoff question`: clarifications, escalations and requests for evidence."""

from typing import Annotated, Any

import typer

from signoff.cli import forms
from signoff.cli.decide import report
from signoff.cli.options import ActionId, App, AsJson, By, Full, Tenant
from signoff.cli.output import print_card, print_error, print_json, print_questions, print_result, tell
from signoff.cli.prompts import ask_at_length, json_option
from signoff.cli.reach import AnyGate, Me, command
from signoff.model import canonical
from signoff.model.errors import SignoffError
from signoff.views.cards import keyboard
from signoff.views.cards.form_words import fields
from signoff.views.cards.question import question_card
from signoff.views.question import Question

QuestionId = Annotated[str, typer.Argument(metavar="ID", help="The question.")]


def list_questions(
    gate: AnyGate,
    tenant: Tenant,
    task: Annotated[str | None, typer.Option("--task", metavar="TASK", help="All of this task's, ended too.")] = None,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """List the open questions that you can answer; with no --by, all of them."""
    by = None if task else by
    found = gate.questions(by=by, task=task, tenant=tenant)
    if as_json:
        print_json(found)
    elif found:
        print_questions(found)
        tell(f"To see one: {command(gate, 'question', 'show', 'ID')}", "dim")
    else:
        tell(f"The task {task} has no questions." if task else f"No question waits for {by or 'an answer'}.")


def show(gate: AnyGate, id: QuestionId, full: Full = False, as_json: AsJson = False) -> None:
    """Show a question, and the ways to deal with it."""
    question = gate.question(id)
    if as_json:
        print_json(question)
        return
    print_card(question_card(question, full=full))
    if question.done:
        return
    how = ["--option", "N"] if question.options else ["TEXT"]
    if question.form is not None:
        names = fields(question.form)
        how = ["--set", "NAME=VALUE"] if names else ["VALUE"]
        for field in [forms.describe(name, question.form) for name in names] or [forms.describe(None, question.form)]:
            tell(f"  {field}")
    ways = {"To answer": ["question", "answer", id, *how]}
    if question.kind == "escalation":
        ways["To pass it on"] = ["question", "pass", id, "--to", "ROLE", "--note", "TEXT"]
        ways |= {"To adopt a candidate": ["question", "adopt", id, "--candidate", "N"]} if question.candidates else {}
        ways["To take over"] = ["task", "take-over", question.task_id]
    for what, words in ways.items():
        tell(f"{what}: {command(gate, *words, by='NAME', tenant=question.tenant if 'task' in words else None)}", "dim")


def answer(
    gate: AnyGate,
    by: Me,
    id: QuestionId,
    text: Annotated[
        str | None, typer.Argument(metavar="[ANSWER]", help="Text, an option, or a value. The actor may see it.")
    ] = None,
    option: Annotated[int | None, typer.Option("--option", metavar="N", help="The option with this number.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A field of the form. Repeat it for more.")
    ] = None,
    value: Annotated[str | None, typer.Option("--value", metavar="JSON", help="The answer as JSON, or @FILE.")] = None,
    file: Annotated[str | None, typer.Option("--file", metavar="PATH", help="A file that holds the text.")] = None,
    app: App = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, or conclude an escalation. With no answer given, show it and ask."""
    ways = sum(each is not None for each in (text, option, settings or None, value, file))
    if ways > 1:
        raise typer.BadParameter("Give the answer in one way: as ANSWER, --option, --set, --value or --file.")
    text = text if file is None else json_option(f"@{file}").strip()
    question = gate.question(id)
    if not ways and not question.done:
        if (answered := converse(gate, question, by)) is None:
            raise SignoffError("not_answered", "You gave no answer, so the question is still open.")
    else:
        answered = gate.answer(id, by=by, answer=_given(question, text, option, settings, value))
    report_answer(answered, as_json)


def _given(
    question: Question, text: str | None, option: int | None, settings: list[str] | None, value: str | None
) -> Any:
    if value is not None:
        return canonical.parse(json_option(value), subject="The answer is")
    if option is not None:
        if not 1 <= option <= len(question.options):
            raise SignoffError("invalid_answer", f"It has {len(question.options)} options, numbered from 1.")
        return question.options[option - 1]
    if settings:
        if question.form is None:
            raise SignoffError("invalid_answer", "This question has no form. Give the answer itself, without --set.")
        return forms.from_settings(settings, question.form)
    return text if text is None or question.form is None else forms.value(text, question.form, question.form)


def converse(gate: AnyGate, question: Question, by: str) -> Question | None:
    """Show it and ask, until the answer is valid. None if the person leaves it."""
    keyboard.forget_typing()
    print_card(question_card(question), stderr=True)
    typed = None
    while typed := _typed(question, typed and typed[0]):
        try:
            return gate.answer(question.id, by=by, answer=typed[0])
        except SignoffError as error:
            if error.code not in ("invalid_answer", "too_large"):
                raise
            print_error(error)
    return None


def _typed(question: Question, earlier: Any) -> tuple[Any] | None:
    if question.form is not None:
        return forms.fill_in(question.form, earlier)
    # Where an option is itself a number, a typed number could mean two things.
    numbered = {} if any(map(str.isdecimal, question.options)) else dict(enumerate(question.options, 1))
    what = "An option or its number" if numbered else "The option itself" if question.options else "Your answer"
    if question.to:
        what = f"Your conclusion (the model is told, and {question.actor} may see it too)"
    if not (typed := ask_at_length(f"{what}, or Enter to leave it: ")):
        return None
    return (next((option for number, option in numbered.items() if typed == str(number)), typed),)


def report_answer(question: Question, as_json: bool = False) -> None:
    replans = question.action_id and question.kind != "evidence"
    then = " The call is planned afresh; an answer approves nothing." if replans else ""
    if question.defaulted:
        then += f" Recorded as the form's default, and not as your answer: {', '.join(question.defaulted)}."
    print_result(question, as_json, f"{question.id}: answered.{then}", "green")


def pass_on(
    gate: AnyGate,
    by: Me,
    id: QuestionId,
    to: Annotated[str, typer.Option("--to", metavar="ROLE", help="The role that gets it.")],
    note: Annotated[str, typer.Option("--note", metavar="TEXT", help="What they should know.")],
    as_json: AsJson = False,
) -> None:
    """Hand an escalation to another role. Its deadline stands."""
    question = gate.pass_on(id, by=by, to=to, note=note)
    print_result(question, as_json, f"{id}: now with the role {question.to}.")


def adopt(
    gate: AnyGate,
    by: Me,
    id: QuestionId,
    candidate: Annotated[
        int | None, typer.Option("--candidate", metavar="N", help="Its number on the card, if there are several.")
    ] = None,
    app: App = None,
    as_json: AsJson = False,
) -> None:
    """End an escalation by proposing a candidate as your own call. It needs its own approval."""
    count = len(gate.question(id).candidates)
    if count and (count > 1 if candidate is None else not 1 <= candidate <= count):
        raise SignoffError(
            "no_such_candidate", f"Say which candidate, with --candidate and a number from 1 to {count}."
        )
    report(gate, gate.adopt(id, by=by, candidate=(candidate or 1) - 1), as_json)


def request_evidence(
    gate: AnyGate,
    by: Me,
    id: ActionId,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What you need to see.")],
    as_json: AsJson = False,
) -> None:
    """Ask the agent or the actor for more, without rejecting. The deadline stands."""
    question = gate.request_evidence(id, by=by, text=text)
    print_result(
        question, as_json, f"{id}: asked, as {question.id}. The reply will be on its card: {command(gate, 'show', id)}"
    )
