"""Sign-in through an OpenID Connect provider: the code flow with PKCE, and its groups mapped to roles."""

import hmac
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT

log = logging.getLogger("signoff")


@dataclass(frozen=True)
class Oidc:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    #: The roles that each group gives. They are set anew at every sign-in.
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    tenant: str = DEFAULT_TENANT
    #: The claim that becomes the person's id. Choose one that people cannot set for themselves.
    id_claim: str = "email"
    groups_claim: str = "groups"
    scope: str = "openid email profile"


@dataclass(frozen=True)
class Identity:
    key: str
    name: str
    roles: frozenset[str]


def _failed(why: object) -> SignoffError:
    log.warning("An OIDC sign-in failed: %r", why)
    return SignoffError("oidc_failed", "The identity provider did not confirm who you are.")


class Provider:
    def __init__(self, settings: Oidc) -> None:
        from authlib.integrations.starlette_client import OAuth

        self.settings = settings
        self.managed = frozenset(role for roles in settings.roles.values() for role in roles)
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.client_id,
            client_secret=settings.client_secret,
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": settings.scope, "code_challenge_method": "S256"},
        )

    async def start(self, callback: str) -> dict[str, str]:
        """The provider's `url`, and the `state`, `nonce` and `code_verifier` that the browser must bring back."""
        try:
            return dict(await self._client.create_authorization_url(callback))
        except Exception as error:
            raise _failed(error) from None

    async def finish(self, callback: str, started: Mapping[str, str], query: Mapping[str, str]) -> Identity:
        if not hmac.compare_digest(query.get("state", "").encode(), started["state"].encode()) or "code" not in query:
            raise _failed(query.get("error", "the state does not match"))
        issuer = self.settings.issuer.rstrip("/")
        checks = {
            "iss": {"essential": True, "values": [issuer, f"{issuer}/"]},
            "aud": {"essential": True, "value": self.settings.client_id},
        }
        try:
            token = await self._client.fetch_access_token(
                redirect_uri=callback, code=query["code"], code_verifier=started["code_verifier"]
            )
            claims = await self._client.parse_id_token(token, started["nonce"], claims_options=checks)
        except Exception as error:
            raise _failed(error) from None
        return self._identity(issuer, claims)

    def _identity(self, issuer: str, claims: Mapping[str, Any]) -> Identity:
        settings = self.settings
        name, groups = claims.get(settings.id_claim), claims.get(settings.groups_claim) or ()
        if not isinstance(name, str):
            raise _failed(f"the ID token has no claim {settings.id_claim}")
        if settings.id_claim == "email" and claims.get("email_verified") not in (True, "true"):
            raise _failed("the ID token does not say that the email is verified; choose another id claim")
        groups = [groups] if isinstance(groups, str) else groups
        roles = frozenset(role for group in groups for role in settings.roles.get(str(group), ()))
        return Identity(f"{settings.tenant} {issuer} {claims['sub']}", name, roles)
