"""The pages for people. They take only the session cookie, and call the gate and the engine directly."""

from fastapi import FastAPI

from signoff.server.pages.inbox import assets, decisions, edit, errors, grant, lists, live, request, together

_ROUTERS = [
    assets.router,
    live.router,
    lists.router,
    request.router,
    decisions.router,
    edit.router,
    grant.router,
    together.router,
]


def install(app: FastAPI) -> None:
    errors.install(app)
    for router in _ROUTERS:
        app.include_router(router, include_in_schema=False)
