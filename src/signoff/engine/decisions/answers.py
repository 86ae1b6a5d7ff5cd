"""What people do with a question: answer it, pass it higher, or adopt one of its candidates."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from signoff.engine.decisions.refusals import lapsed, unchanged
from signoff.engine.decisions.votes import scrubbed
from signoff.engine.execution.run_and_wait import watch
from signoff.engine.outcomes import deadlines
from signoff.engine.planning import questions, revisions
from signoff.engine.planning.draft import Draft, secrets_at, unsealed
from signoff.engine.transaction import met_values
from signoff.engine.transaction.action_record import Loaded, by_id, load
from signoff.engine.transaction.change import Change, awaits_collection, person
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import asking, bounds, canonical, form, masking, origins, times
from signoff.model.bounds import not_found
from signoff.model.calls import TaskRef
from signoff.model.errors import SignoffError
from signoff.model.names import same
from signoff.model.phrase import say
from signoff.model.records import ActionRow, QuestionRow
from signoff.operations.declaration import serves
from signoff.operations.questions import Questions
from signoff.runtime.ids import new_id
from signoff.runtime.io import IO
from signoff.views.caller import Caller


def read(core: Core, question_id: str) -> QuestionRow:
    with core.db.read() as session:
        return by_id(session, QuestionRow, question_id)


@contextmanager
def _changing(core: Core, seen: QuestionRow) -> Iterator[tuple[Change, QuestionRow]]:
    with core.changing_stored_task(seen.tenant, seen.task_id) as change:
        if seen.action_id and (action := change.session.get(ActionRow, seen.action_id)):
            deadlines.apply(change, action)
        question = change.session.get(QuestionRow, seen.id) or seen
        questions.expire_if_due(change, question)
        yield change, question


def catch_up(core: Core, question_id: str) -> QuestionRow:
    with _changing(core, read(core, question_id)) as (_, question):
        return question


async def wait(core: Core, io: IO, seen: QuestionRow, timeout: float | None) -> QuestionRow:
    async def look() -> tuple[QuestionRow, float | None]:
        question = await io.store(read, core, seen.id)
        if question.state == "open" and core.db.now() >= question.expires_at:
            question = await io.store(catch_up, core, seen.id)
        return question, max(question.expires_at - core.db.now(), 0.01) if question.state == "open" else None

    question = await watch(core, io, seen.tenant, seen.task_id, look, timeout)
    if io.hands_over and awaits_collection(question):
        await io.store(_release, core, question)
    return question


def _release(core: Core, seen: QuestionRow) -> None:
    with _changing(core, seen) as (change, question):
        change.release_key(question)


def may_answer(standing: Standing, by: str, question: QuestionRow) -> bool:
    return question.to_role in standing.roles(by) if question.to_role else standing.is_actor(by, question.actor)


def _require(change: Change, question: QuestionRow, by: str, *, escalation: bool = False) -> None:
    who = person(by)
    if not may_answer(Standing.of(change.session, question.tenant, by), by, question):
        whom = say("someone with the role {role}", role=question.to_role) if question.to_role else question.actor
        why = say("This question is for {whom}, not for {by}.", whom=whom, by=by)
        raise change.refuse(who, None, "not_eligible", why)
    if escalation and question.kind != "escalation":
        raise change.refuse(who, None, "not_an_escalation", say("This is a question, not an escalation. Answer it."))
    _require_open(change, question, who)


def _require_open(change: Change, question: QuestionRow, who: str) -> None:
    at = times.moment(question.ended_at or 0)
    if question.state == "answered":
        why = say("{by} answered it at {time}.", by=question.answered_by, time=at)
        raise change.refuse(who, None, "already_answered", why)
    if question.state != "open":
        raise change.refuse(who, None, question.state, unchanged(lapsed(question.state, at)))


def _checked(question: QuestionRow, answer: Any) -> tuple[Any, list[str]]:
    """The answer as it is stored, and the fields in it that only the form's defaults gave."""
    body = json.loads(question.body)
    if body["options"]:
        return asking.chosen(body["options"], answer), []
    if (schema := body["form"]) is None:
        return bounds.statement(answer, "answer"), []
    if isinstance(answer, dict) and list(answer) == [body["fills"].get("argument")]:
        (answer,) = answer.values()
    try:
        given = canonical.plain(answer, asking.QUESTION_BYTES)
        if why := next(form.faults(schema, schema, given), None):
            raise SignoffError("invalid_answer", why)
        value = questions.form_validator(schema).check({"answer": given}).plain["answer"]
    except SignoffError as error:
        raise _invalid(error) from None
    return value, list(form.defaulted(given, value))


def _invalid(error: SignoffError) -> SignoffError:
    return SignoffError("invalid_answer", say("{why} The question is still open.", why=error._phrase or error.message))


@serves(Questions.answer)
async def answer(core: Core, io: IO, caller: Caller, id: str, answer: Any) -> QuestionRow:
    question, revision = await io.store(_answer, core, id, caller.person, answer)
    if revision:
        await revisions.plan(core, io, revision)
    return question


def _answer(core: Core, question_id: str, by: str, given: Any) -> tuple[QuestionRow, Loaded | None]:
    seen = read(core, question_id)
    with _changing(core, seen) as (change, question):
        if _is_repeat(question, by, given):
            return question, None
        _require(change, question, by)
    value, defaulted = _checked(question, given)
    # The tool's validators are the user's code, so they run between two transactions and hold no lock.
    draft = _replanned(core, question, value)
    with _changing(core, seen) as (change, question):
        if _is_repeat(question, by, given):
            return question, None
        _require(change, question, by)
        return question, conclude(core, change, question, by, value, draft=draft, defaulted=defaulted)


def _is_repeat(question: QuestionRow, by: str, given: Any) -> bool:
    """A second click is not an error."""
    with suppress(SignoffError):
        return same(question.answered_by, by) and question.answer == json.dumps(_checked(question, given)[0])
    return False


def _replanned(core: Core, question: QuestionRow, value: Any) -> Draft | None:
    fills = json.loads(question.body)["fills"]
    if question.action_id is None or not fills:
        return None
    if question.sealed:
        fills = json.loads(core.keys.unseal(question.sealed, question.id))
    loaded = core.load(question.action_id)
    try:
        draft = revisions.other_arguments(core, loaded, asking.filled(unsealed(core, loaded)["args"], fills, value))
    except SignoffError as error:
        raise _invalid(error) from None
    draft.amend_as(core, loaded)
    return draft


def _hidden_candidates(core: Core, question: QuestionRow) -> list[Any]:
    sealed = question.sealed if question.kind == "escalation" else None
    return list(json.loads(core.keys.unseal(sealed, question.id))) if sealed else []


def _scrubbed(core: Core, question: QuestionRow, value: Any) -> Any:
    """Mask the candidates' secrets in what a person wrote, in case they quoted one."""
    for hidden in filter(None, _hidden_candidates(core, question)):
        value = masking.Scrubber(secrets_at(**hidden))(value)
    return value


def conclude(
    core: Core,
    change: Change,
    question: QuestionRow,
    by: str,
    value: Any,
    *,
    code: str | None = None,
    draft: Draft | None = None,
    defaulted: list[str] | None = None,
) -> Loaded | None:
    """Record the answer. Returns the new revision, where a call was waiting on it."""
    loaded = load(change.session, question.action_id) if question.action_id else None
    who = by if by == "agent" and code == "by_agent" else person(by)
    if loaded and isinstance(value, str):
        value = scrubbed(core, loaded, value)
    # An answer that fills a secret argument is stored only in the new revision, encrypted.
    value = draft.scrub(value) if draft else _scrubbed(core, question, value)
    change.session.update(question, answer=json.dumps(value), answered_by=by)
    if defaulted:
        change.session.update(question, body=json.dumps(json.loads(question.body) | {"defaulted": defaulted}))
    change.end_question(question, "answered", who, code, answer=value, defaulted=defaulted or None)
    if code != "by_agent":
        met_values.of_person(core, change, origins.keys_in(value))
    if loaded is None:
        return None
    if question.kind == "evidence":
        others = [each for each in loaded.questions if each.state == "open" and each.id != question.id]
        if loaded.row.code == "evidence_requested" and not others:
            change.session.update(loaded.row, code=None, detail=None)
        return None
    return revisions.after_answer(core, change, loaded, by, draft)


def supply_evidence(core: Core, task: TaskRef, question_id: str, text: str) -> QuestionRow:
    """The agent's reply to an approver. Like its note, it is shown as unverified."""
    seen, text = read(core, question_id), bounds.statement(text, "answer")
    if (seen.tenant, seen.task_id) != (task.tenant, task.id):
        raise not_found("question in this task named", question_id)
    with _changing(core, seen) as (change, question):
        task.check(change.task.actor)
        if question.kind != "evidence":
            why = "This question is for a person. An agent cannot answer it."
            raise change.refuse("agent", None, "not_eligible", why)
        if question.code != "by_agent" or question.answer != json.dumps(text):
            _require_open(change, question, "agent")
            conclude(core, change, question, "agent", text, code="by_agent")
        return question


@serves(Questions.pass_on)
def pass_on(core: Core, caller: Caller, id: str, to: str, note: str) -> QuestionRow:
    by = caller.person
    to, note = bounds.name(to, "role"), bounds.statement(note, "note")
    with _changing(core, read(core, id)) as (change, question):
        _require(change, question, by, escalation=True)
        if same(to, question.to_role) or questions.unheard(change.session, question.tenant, to):
            why = say("Name another role that someone has, not {to}.", to=to)
            raise change.refuse(person(by), None, "nobody_has_role", why)
        body, note = json.loads(question.body), _scrubbed(core, question, note)
        body["passed"] = [*body.get("passed", ()), {"by": by, "to": to, "note": note}]
        change.session.update(question, to_role=to, code=None, body=json.dumps(body))
        change.event("question.passed", person(by), notice=True, question=question.id, to=to, note=note)
        change.wake()
        return question


@serves(Questions.adopt)
async def adopt(core: Core, io: IO, caller: Caller, id: str, candidate: int) -> Loaded:
    """The person proposes a candidate as their own call: their roles count, and it needs its own approval.

    The escalation ends when the call has been planned, unless it is denied.
    """
    adopted, waiting_id = await io.store(_adopt, core, id, caller.person, candidate)
    adopted = await revisions.plan(core, io, adopted)
    if waiting_id and (next_id := (await io.store(core.load, waiting_id)).row.next_id):
        await revisions.plan(core, io, await io.store(core.load, next_id))
    return adopted


def _adopt(core: Core, question_id: str, by: str, index: int) -> tuple[Loaded, str | None]:
    """Also returns the id of the call that waits for the escalation, if one does."""
    with _changing(core, read(core, question_id)) as (change, question):
        body = json.loads(question.body)
        earlier = load(change.session, question.adopted_id) if question.adopted_id else None
        if earlier:
            deadlines.apply(change, earlier.row)
        if earlier and (question.code == "adopted" or earlier.row.state == "planning"):
            if same(earlier.row.actor, by) and body.get("adopted") == index:
                return earlier, question.action_id
            if question.state == "open":
                _require(change, question, by, escalation=True)
                why = say(
                    "{by} has adopted a candidate already, as {action}.", by=earlier.row.actor, action=earlier.row.id
                )
                raise change.refuse(person(by), None, "already_answered", why)
        _require(change, question, by, escalation=True)
        candidates = body["candidates"]
        if type(index) is not int or not 0 <= index < len(candidates):
            why = say("It has {count} candidates, numbered from 0.", count=len(candidates))
            raise change.refuse(person(by), None, "no_such_candidate", why)
        tool, args = candidates[index]["tool"], candidates[index]["args"]
        role = body["roles_needed"][index]
        if role and role not in Standing.of(change.session, question.tenant, by).roles(by):
            message = say(
                "{tool} needs the role {role}, which {by} lacks. Pass the escalation on to that role.",
                tool=tool,
                role=role,
                by=by,
            )
            raise change.refuse(person(by), None, "missing_role", message)
        hidden = _hidden_candidates(core, question)[index] if question.sealed else None
        draft = Draft(tool)
        draft.keep(hidden["given"] if hidden else args, secrets_at(**hidden) if hidden else {})
        where = {"id": new_id("act"), "tenant": question.tenant, "task_id": question.task_id}
        adopted = revisions.begin(
            core, change, draft, "adoption", person(by), **where, tool=tool, actor=by, origin="person"
        )
        change.session.update(question, adopted_id=adopted.row.id, body=json.dumps(body | {"adopted": index}))
        return adopted, question.action_id
