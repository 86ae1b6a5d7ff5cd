"""The pages for people. They take only the session cookie, and act as the person who is signed in."""

from fastapi import FastAPI

from signoff.server.pages.inbox import (
    assets,
    decisions,
    edit,
    errors,
    grant,
    history,
    lists,
    live,
    request,
    targets,
    together,
)


def install(app: FastAPI) -> None:
    errors.install(app)
    for module in (assets, live, lists, history, request, targets, decisions, edit, grant, together):
        app.include_router(module.router, include_in_schema=False)
