"""Calls whose tool the agent's own process runs."""

from typing import Annotated

from fastapi import Response
from pydantic import ConfigDict, Field

from signoff.engine.execution import hosted
from signoff.engine.queries import read_access, token_scope
from signoff.model.calls import Call, TaskRef
from signoff.model.hosting import Hosting, Outcome
from signoff.sdk.embedded import Embedded
from signoff.server.api import bodies
from signoff.server.api.routing import AGENT, Asked, Routes, reply
from signoff.server.api.tasks import RequestId
from signoff.server.api.waiting import attending
from signoff.views.action import Action
from signoff.views.reports import Turn

routes = Routes("Hosted tools")

ForModel = Annotated[
    bool, Field(description="False if the model will not see this answer, so an identical call must still get it.")
]


class HostedCall(bodies.InTask):
    model_config = ConfigDict(strict=False)
    tool: str
    args: bodies.Arguments
    hosting: Hosting
    key: str | None = None
    tool_call_id: str | None = None
    trace_id: str | None = None
    for_model: ForModel = True


class RunReport(bodies.Body):
    model_config = ConfigDict(strict=False)
    run: str
    outcome: Outcome
    for_model: ForModel = True


@routes("POST /v1/tasks/{task}/hosted-calls", AGENT, Turn)
async def hosted_call(task: str, body: HostedCall, asked: Asked, request_id: RequestId = None) -> Response:
    """Propose a call that I would run myself, or go on with one.

    If the answer has `read`, take that reading and call again with it. If it has `run`, the approval is consumed:
    run the tool once with those arguments, and report. A tool that the server has is run by the server.
    """

    def read() -> Call:
        ref = token_scope.task(asked.core, asked.caller, task, body.actor, body.goal)
        token_scope.require_tools(asked.core, asked.caller, ref, body.tool)
        if body.hosting.action_id:
            read_access.action(asked.core, asked.caller, body.hosting.action_id)
        return Call(ref, body.tool, body.args, body.key, None, body.tool_call_id, body.trace_id, request_id=request_id)

    async with attending(asked) as io:
        io.hands_over = body.for_model
        return await io.store(reply, await Embedded(asked.core).hosted_call(io, await io.store(read), body.hosting))


@routes("POST /v1/tasks/{task}/reports", AGENT, Action)
async def report_run(task: str, body: RunReport, asked: Asked) -> Response:
    """Report that a run of mine goes on, or how it ended."""

    def read() -> TaskRef:
        ref = token_scope.task(asked.core, asked.caller, task, starting=False)
        row = read_access.action(asked.core, asked.caller, hosted.started(asked.core, ref, body.run)).row
        if not token_scope.proposed(asked.caller, row):
            raise token_scope.refusal(asked.core, asked.caller, row, "Only the agent that ran it reports on a run.")
        return ref

    async with attending(asked) as io:
        io.hands_over = body.for_model
        return await io.store(
            reply, await Embedded(asked.core).report(io, await io.store(read), body.run, body.outcome)
        )
