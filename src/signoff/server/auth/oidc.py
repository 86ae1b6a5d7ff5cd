"""Sign-in through an OpenID Connect provider: the code flow with PKCE, and its groups mapped to roles."""

import hmac
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from signoff.model.errors import SignoffError
from signoff.model.names import DEFAULT_TENANT
from signoff.server.auth import entra

log = logging.getLogger("signoff")

_SCOPE = "openid email profile"
#: Google documents both spellings of its issuer.
_ALSO_SPELLED = {"https://accounts.google.com": "accounts.google.com"}
_TIMEOUT = 15

Claims = Mapping[str, Any]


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
    #: By default `openid email profile`, and what the provider needs to tell a person's groups.
    scope: str | None = None
    #: For Entra ID: the ids of the directories whose accounts are let in.
    directories: Sequence[str] = ()


@dataclass(frozen=True)
class Identity:
    key: str
    name: str
    #: None if the provider did not say which groups the person is in.
    roles: frozenset[str] | None


class ScopeRefused(Exception):
    """The provider lists a scope for groups, and does not give it to this client. Start again without it."""


def _failed(why: object, code: str = "oidc_failed") -> SignoffError:
    log.warning("An OIDC sign-in failed: %r", why)
    return SignoffError(code, "The identity provider did not confirm who you are.")


def _claim(claims: Claims, name: str) -> Any:
    """A name with dots is a path, as in Keycloak's `realm_access.roles`, unless a claim has that very name."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    return _claim(claims[first], rest) if rest and isinstance(claims.get(first), Mapping) else None


def _verified(claims: Claims) -> bool | None:
    """What the provider says of the address in these same claims."""
    said = [str(claims[name]).lower() for name in ("email_verified", "xms_edov") if claims.get(name) is not None]
    return all(each in ("true", "1") for each in said) if said else None


def _group(name: object) -> str:
    return str(name).lower() if entra.is_id(str(name)) else str(name)


class Provider:
    def __init__(self, settings: Oidc) -> None:
        from authlib.integrations.starlette_client import OAuth

        self.settings = settings
        self.managed = frozenset(role for roles in settings.roles.values() for role in roles)
        self._issuer = settings.issuer.removesuffix("/.well-known/openid-configuration").rstrip("/")
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.client_id,
            # The provider decodes it (RFC 6749, 2.3.1), and Authlib does not encode it.
            client_secret=quote(settings.client_secret, safe="!$*,/=@"),
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={"code_challenge_method": "S256", "timeout": _TIMEOUT},
        )

    async def start(self, callback: str, *, plain: bool = False) -> dict[str, str]:
        """The provider's `url`, and what the browser must bring back. `plain` adds no scope for groups."""
        try:
            metadata, added = await self._client.load_server_metadata(), ""
            if self.managed and not (plain or self.settings.scope):
                offered = "groups" if "groups" in metadata.get("scopes_supported", ()) else ""
                added = entra.SCOPE if entra.describes(metadata) else offered
            scope = f"{self.settings.scope or _SCOPE} {added}".strip()
            return {**await self._client.create_authorization_url(callback, scope=scope), "added": added}
        except Exception as error:
            raise _failed(error) from None

    async def finish(self, callback: str, started: Mapping[str, str], query: Mapping[str, str]) -> Identity:
        if not hmac.compare_digest(query.get("state", "").encode(), started["state"].encode()):
            raise _failed("the state does not match")
        if query.get("error") == "invalid_scope" and started.get("added"):
            raise ScopeRefused
        if "code" not in query:
            raise _failed(f"{query.get('error', 'no code')} {query.get('error_description', '')}"[:500].strip())
        try:
            token = await self._client.fetch_access_token(
                redirect_uri=callback, code=query["code"], code_verifier=started["code_verifier"]
            )
            checks = {"aud": {"essential": True, "value": self.settings.client_id}}
            if (claims := await self._client.parse_id_token(token, started["nonce"], claims_options=checks)) is None:
                raise _failed("the provider sent no ID token; the scope must include openid")
            return await self._identity(await self._client.load_server_metadata(), token, claims)
        except SignoffError:
            raise
        except Exception as error:
            raise _failed(error) from None

    async def _identity(self, metadata: Claims, token: Any, claims: Claims) -> Identity:
        settings, issuer = self.settings, self._checked_issuer(metadata, claims)
        name, groups = self._name(claims), _claim(claims, settings.groups_claim)
        if entra.describes(metadata):
            name = self._name_in_entra(metadata, claims)
            if self.managed and entra.has_too_many_groups(claims, settings.groups_claim):
                groups = await self._groups_in_entra(metadata, token, claims)
        elif (name is None or (self.managed and groups is None)) and "userinfo_endpoint" in metadata:
            more = await self._client.userinfo(token=token)
            if more.get("sub") != claims["sub"]:
                raise _failed("userinfo is about another account than the ID token")
            name = name or (self._name(more) if _verified(claims) is not False else None)
            groups = _claim(more, settings.groups_claim) if groups is None else groups
        if name is None and settings.id_claim == "email":
            fix = "add the optional claims email and xms_edov" if entra.describes(metadata) else "verify it there"
            why = f"the provider gives no verified email for {claims['sub']}; {fix}, or set SIGNOFF_OIDC_ID_CLAIM"
            raise _failed(why, "email_unverified")
        if name is None:
            raise _failed(f"the provider gives no claim {settings.id_claim}")
        return Identity(f"{settings.tenant} {issuer} {claims['sub']}", name, self._roles(name, groups))

    def _checked_issuer(self, metadata: Claims, claims: Claims) -> str:
        expected, directory = self._issuer, str(claims.get("tid", ""))
        if entra.describes(metadata):  # Its issuer has the directory's id, however the settings name the directory.
            expected = metadata["issuer"].replace(entra.ANY_DIRECTORY, directory).rstrip("/")
        if claims["iss"] not in (expected, f"{expected}/", _ALSO_SPELLED.get(expected, expected)):
            raise _failed(f"the ID token is from {claims['iss']}, and not from {expected}")
        if self.settings.directories and directory.lower() not in map(str.lower, self.settings.directories):
            raise _failed(f"the directory {directory} is not in SIGNOFF_OIDC_DIRECTORIES")
        return expected

    def _name(self, claims: Claims) -> str | None:
        name = _claim(claims, self.settings.id_claim)
        trusted = self.settings.id_claim != "email" or _verified(claims)
        return name if trusted and isinstance(name, str) and name.strip() else None

    def _name_in_entra(self, metadata: Claims, claims: Claims) -> str | None:
        settings, name = self.settings, self._name(claims)
        if entra.ANY_DIRECTORY in metadata["issuer"] and not settings.directories:
            # Anyone can make a directory, and choose its names and groups. Only a verified address means anything.
            if name is None or self.managed or settings.id_claim != "email":
                fix = "put your directory's id in the issuer, or set SIGNOFF_OIDC_DIRECTORIES"
                raise _failed(f"this issuer signs for every Entra directory; {fix}")
        elif name is None and settings.id_claim == "email":
            name = entra.member_name(claims)
            if name and _verified(claims) is False and name.lower() == str(claims.get("email")).lower():
                return None
        return name

    async def _groups_in_entra(self, metadata: Claims, token: Any, claims: Claims) -> list[str] | None:
        try:
            return await entra.groups_among(self._client, token, metadata, self.settings.roles.keys())
        except Exception as error:
            why = "%s has too many groups for a token, and Microsoft Graph did not tell them (it needs %s): %r"
            log.warning(why, claims["sub"], entra.SCOPE, error)
            return None

    def _roles(self, name: str, groups: object) -> frozenset[str] | None:
        """A missing claim is not an empty one: it may mean no groups, or a provider that is not set to send them."""
        if not isinstance(groups, str | list | dict):
            if self.managed:
                log.warning("The provider sent no claim %s for %r.", self.settings.groups_claim, name)
            return None
        held = set(map(_group, [groups] if isinstance(groups, str) else groups))
        return frozenset(
            role for group, roles in self.settings.roles.items() if _group(group) in held for role in roles
        )
