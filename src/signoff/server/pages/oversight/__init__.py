"""The inbox's pages beyond approval: questions, recovery, break-glass, tasks and administration."""

from fastapi import FastAPI

from signoff.server.pages.oversight import (
    admin,
    controls,
    insight,
    notices,
    password,
    questions,
    recovery,
    reviews,
    tasks,
)


def install(app: FastAPI) -> None:
    for module in (questions, recovery, reviews, tasks, admin, controls, notices, password, insight):
        app.include_router(module.router, include_in_schema=False)
