"""Reading questions, waiting for their answers, and answering them."""

from functools import partial
from typing import Annotated

from fastapi import Query, Response

from signoff.engine.decisions import answers
from signoff.engine.queries import queues, read_access, snapshots, token_scope
from signoff.model.names import same
from signoff.runtime.io import LOOPING
from signoff.server.api import bodies, paging, shapes
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import AGENT, ANYONE, PERSON, PERSON_OR_APP, Asked, Routes
from signoff.server.api.waiting import Wait, attending
from signoff.views.action import Action
from signoff.views.question import Question

routes = Routes("Questions")


@routes("GET /v1/questions", ANYONE, shapes.page(Question))
def list_questions(
    asked: Asked,
    task: Annotated[str | None, Query(description="All of this task's, in place of the open ones.")] = None,
    actor: str | None = None,
    mine: Annotated[bool, Query(description="Only those that I can answer now.")] = False,
    cursor: Cursor = None,
    limit: Limit = paging.USUAL,
) -> Response:
    """List the open questions, oldest first."""
    rows = queues.questions(asked.core, asked.tenant, by=asked.name if mine else None, task_id=task)
    rows = (
        []
        if mine and asked.token.kind != "person"
        else [row for row in rows if actor is None or same(actor, row.actor)]
    )
    with asked.core.db.read() as session:
        rows = list(filter(asked.sight(session).question, rows))
    return paging.page_of(rows, cursor, limit, lambda row: row.id, partial(snapshots.question, asked.core))


@routes("GET /v1/questions/{question}", ANYONE, Question)
async def get_question(question: str, asked: Asked, wait: Wait = None) -> Response:
    """Read a question, or wait until it is no longer open."""
    row = await LOOPING.store(read_access.question, asked.core, asked.caller, question)
    if wait is None:
        return asked.reply(snapshots.question(asked.core, row))
    async with attending(asked, wait) as io:
        io.hands_over = asked.token.kind == "agent"
        row = await answers.wait(asked.core, io, row, io.timeout)
        return await io.answer(snapshots.question(asked.core, row), over=row.state != "open")


@routes("POST /v1/questions/{question}/answer", PERSON_OR_APP, Question)
def answer(question: str, body: bodies.Answer, asked: Asked) -> Response:
    """Answer a question, or conclude an escalation.

    A call that waited on it is planned afresh.
    """
    return asked.reply(asked.gate.answer(question, by=asked.by(body.actor), answer=body.answer))


@routes("POST /v1/questions/{question}/evidence", AGENT, Question)
def supply_evidence(question: str, body: bodies.Evidence, asked: Asked) -> Response:
    """Reply to an approver who asked for more.

    People see the reply marked as unverified. An agent can reply to no other kind of question.
    """
    row = read_access.question(asked.core, asked.caller, question)
    ref = token_scope.task(asked.core, asked.caller, body.task_id or row.task_id)
    return asked.reply(snapshots.question(asked.core, answers.supply_evidence(asked.core, ref, question, body.text)))


@routes("POST /v1/questions/{question}/pass-on", PERSON, Question)
def pass_on(question: str, body: bodies.Passing, asked: Asked) -> Response:
    """Hand an escalation to another role."""
    return asked.reply(asked.gate.pass_on(question, by=asked.name, to=body.to, note=body.note))


@routes("POST /v1/questions/{question}/adopt", PERSON, Action)
def adopt(question: str, body: bodies.Adoption, asked: Asked) -> Response:
    """End an escalation by proposing one of its candidates as one's own call."""
    return asked.reply(asked.gate.adopt(question, by=asked.name, candidate=body.candidate))
