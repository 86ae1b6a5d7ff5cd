"""The caller, and the tools that it may use."""

from fastapi import Response

from signoff.engine.queries import token_scope
from signoff.operations.declaration import ANYONE
from signoff.server.api import paging, shapes
from signoff.server.api.paging import Cursor, Limit
from signoff.server.api.routing import Asked, Routes, reply
from signoff.views import wire

routes = Routes("Administration")


@routes("GET /v1/me", ANYONE, shapes.Me)
def me(asked: Asked) -> Response:
    """Say whose token this is, and what limits it."""
    token = {name: value for name, value in wire.dump(asked.token).items() if name in shapes.Me.model_fields}
    roles = sorted(token_scope.roles(asked.core, asked.caller))
    return reply(token | {"roles": roles, "public_key": asked.gate.public_key})


@routes("GET /v1/tools", ANYONE, shapes.page(shapes.Tool))
def list_tools(asked: Asked, cursor: Cursor = None, limit: Limit = 200) -> Response:
    """List the tools that this token may use, with their schemas."""
    tools = [tool for tool in asked.gate.schemas() if asked.token._may_use(tool["name"])]
    return paging.page_of(tools, cursor, limit, lambda tool: tool["name"])
