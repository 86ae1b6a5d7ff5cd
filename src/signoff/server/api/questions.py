"""Reading a question, and waiting for its answer."""

from fastapi import Response

from signoff.engine.operations import waits
from signoff.engine.queries import read_access
from signoff.operations.declaration import ANYONE
from signoff.runtime.io import LOOPING
from signoff.server.api.routing import Asked, Routes, reply
from signoff.server.api.waiting import Wait, attending
from signoff.views.question import Question

routes = Routes("Questions")


@routes("GET /v1/questions/{question}", ANYONE, Question)
async def get_question(question: str, asked: Asked, wait: Wait = None) -> Response:
    """Read a question, or wait until it is no longer open."""
    if wait is None:
        return reply(
            asked.view(Question, await LOOPING.store(read_access.question, asked.core, asked.caller, question))
        )
    async with attending(asked, wait) as io:
        row = await waits.question(asked.core, io, asked.caller, question, io.timeout)
        return await io.answer(Question, row, over=row.state != "open")
