"""Signing people in to the inbox: by password, by a one-time link, or through OIDC."""

from dataclasses import replace

from fastapi import FastAPI

from signoff.engine.identity import roles
from signoff.engine.transaction.context import Core
from signoff.server.auth import oidc as oidc_module
from signoff.server.auth import routes, visitors


def _with_checked_roles(core: Core, oidc: oidc_module.Oidc) -> oidc_module.Oidc:
    with core.db.read() as session:
        mapped = {group: roles.checked(core, session, oidc.tenant, names) for group, names in oidc.roles.items()}
    return replace(oidc, roles=mapped)


def install(app: FastAPI, oidc: oidc_module.Oidc | None) -> None:
    app.state.oidc = oidc_module.Provider(_with_checked_roles(app.state.site.core, oidc)) if oidc else None
    app.state.guesses = routes.Guesses(app.state.site.now)
    app.add_exception_handler(visitors.NotSignedIn, visitors.to_sign_in)
    app.include_router(routes.router, include_in_schema=False)
