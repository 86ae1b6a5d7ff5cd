"""Signing people in to the inbox: by password, by a one-time link, or through OIDC."""

from dataclasses import replace

from fastapi import FastAPI

from signoff.engine import sign_in
from signoff.server.auth import oidc as oidc_module
from signoff.server.auth import routes, visitors


def install(app: FastAPI, oidc: oidc_module.Oidc | None) -> None:
    if oidc:
        oidc = replace(oidc, roles=sign_in.roles_of_groups(app.state.site.core, oidc.tenant, oidc.roles))
    app.state.oidc = oidc_module.Provider(oidc) if oidc else None
    app.state.guesses = routes.Guesses(app.state.site.now)
    app.add_exception_handler(visitors.NotSignedIn, visitors.to_sign_in)
    app.include_router(routes.router, include_in_schema=False)
