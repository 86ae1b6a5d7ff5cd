"""Where Slack and Feishu send their signed callbacks."""

from fastapi import FastAPI, Request, Response

from signoff.model.errors import SignoffError
from signoff.notify import clicks
from signoff.runtime.io import LOOPING
from signoff.server import problems
from signoff.server.site import ThisSite


async def callback(id: str, request: Request, site: ThisSite) -> Response:
    try:
        status, body = await LOOPING.store(clicks.receive, site.core, id, await request.body(), request.headers)
    except SignoffError as error:
        return problems.problem(error)
    return Response(body, status, media_type="application/json")


def install(app: FastAPI) -> None:
    app.add_api_route("/chat/{id}", callback, methods=["POST"], include_in_schema=False)
