"""Signing in to a remote server. The SDK does the protocol: discovery, registration, PKCE, refresh and revocation."""

import asyncio
import json
import os
import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
from mcp.client import oauth as sdk

from signoff.integrations.mcp.source import OAuth, Source
from signoff.model.errors import SignoffError
from signoff.runtime import home

TOOL_NAME = "signoff_sign_in"
#: Seconds for a person to sign in.
WITHIN = 900.0


class _Store(sdk.FileOAuthStore):
    """Only its owner can read it. It is not made until a server asks for a sign-in."""

    def __init__(self) -> None:
        self._folder = home.folder() / "credentials"
        super().__init__(self._folder, encryption_key=None)

    async def get(self, key: sdk.StoreKey) -> str | None:
        return await super().get(key) if os.path.isdir(self._folder) else None  # noqa: PTH112


def _shown(url: str) -> str:
    """A query can hold a key."""
    return urlsplit(url)._replace(query="", fragment="").geturl()


def _need_key(url: str) -> sdk.StoreKey:
    return sdk.StoreKey(kind="signoff_need", id=_shown(url))


class _SignInNeeded(sdk.AuthorizationRequiredError):
    """Its message says what to do."""


def told(error: sdk.OAuthError) -> str:
    return str(error) if isinstance(error, _SignInNeeded) else f"The sign-in to the server does not work ({error})."


def applies(source: Source) -> bool:
    """Not to a server whose entry has credentials of its own."""
    has_header = any(name.lower() == "authorization" for name in source.headers)
    return bool(source.url) and not has_header and not urlsplit(source.url or "").username


class Account:
    """The user's sign-in to one server. All their proxies share it, so one picks up what another process did."""

    def __init__(self, source: Source, on_need: Callable[[], Awaitable[None]] | None = None) -> None:
        assert source.url
        self._on_need = on_need
        self.source, self._url, self._store = source, source.url, _Store()
        self._given = source.oauth or OAuth()
        #: The access token that was held at the last refusal, or an empty text.
        self._refused: str | None = None
        #: The `Authorization` header of the last request that the server refused.
        self._turned_down = ""
        self._challenge: sdk.Challenge | None = None
        self._issuer = self._given.issuer
        app = sdk.OAuthApp(
            "Signoff", store=self._store, authorization_handler=self._refuse, server_settings=self._settings
        )
        self.auth = app.auth(self._url, user_id="local")

    @classmethod
    async def as_last_refused(cls, source: Source) -> "Account":
        """With what a proxy knew when it was refused, so that the URL alone is enough in a terminal."""
        need = json.loads(await _Store().get(_need_key(source.url or "")) or "null")
        if need and source.url in (need["url"], _shown(need["url"])):
            source = source.model_copy(update={"url": need["url"], "oauth": source.oauth or OAuth(**need["oauth"])})
        account = cls(source)
        if need and need["url"] == source.url and need["challenge"] is not None:
            account._challenge = sdk.Challenge(server_url=account._url, params=need["challenge"])
        return account

    @property
    def command(self) -> str:
        folder = f"SIGNOFF_HOME={shlex.quote(str(home.folder()))} " if os.environ.get("SIGNOFF_HOME") else ""
        return f"{folder}signoff mcp --login {shlex.quote(_shown(self._url))}"

    async def _settings(self, context: sdk.AuthContext) -> sdk.ServerSettings:
        given, issuer = self._given, self._issuer
        if not issuer and (given.client_id or given.metadata_url):
            # Once signed in, the client's secret goes to no other issuer, whichever the server names later.
            stored = await self._store.get(sdk.StoreKey(kind="tokens", context=context))
            if stored and (tokens := sdk.StoredTokens.model_validate_json(stored).tokens):
                issuer = tokens.authorization_server.issuer
        client = None
        if given.client_id and issuer:
            client = sdk.RegisteredClient(issuer=issuer, client_id=given.client_id, client_secret=given.client_secret)
        fixed = given.redirect_uri or (given.callback_port and f"http://localhost:{given.callback_port}/callback")
        fixed = fixed or (given.client_id and "http://127.0.0.1:0/callback")
        return sdk.ServerSettings(
            client=client,
            issuer=issuer,
            scopes=given.scopes or None,
            redirect_uri=fixed or None,
            allow_fixed_redirect_uri=bool(fixed),
        )

    def saw(self, response: httpx2.Response) -> None:
        if response.status_code in (401, 403) and response.request.url.host == httpx2.URL(self._url).host:
            self._turned_down = response.request.headers.get("Authorization", "")

    async def _is_untried(self, held: str, challenge: sdk.Challenge | None) -> bool:
        if challenge:
            return not self._turned_down.endswith(f" {held}")
        return (await self.auth.status()).state == "authorized"

    async def _refuse(self, _: sdk.UserAuth, challenge: sdk.Challenge | None) -> None:
        """No request waits for a person to sign in. If one has just done so, the request goes on with their token."""
        if (held := await self._held()) and await self._is_untried(held, challenge):
            return
        is_new, self._refused, self._challenge = self._refused is None, held, challenge or self._challenge
        if is_new and self._on_need:
            await self._on_need()
        with suppress(Exception):  # The sign-in says so itself if the store cannot be written.
            await self._note(self._need())
        lacks = "The server needs a sign-in (HTTP 401). Call"
        if challenge and challenge.insufficient_scope:
            lacks = "The server needs more permissions (HTTP 403). Call"
        elif challenge and not (challenge.resource_metadata_url or held or self.source.oauth):
            lacks = "It answers HTTP 401 Unauthorized. Check the credentials that it is sent. If it uses OAuth, call"
        raise _SignInNeeded(f"{lacks} the tool {TOOL_NAME}, or run: {self.command}")

    async def is_needed(self) -> bool:
        """Whether the server has refused this process, and no process has got tokens since."""
        if self._refused is not None and await self._held() not in ("", self._refused):
            self._refused = self._challenge = None
        return self._refused is not None

    async def _held(self) -> str:
        with suppress(sdk.OAuthError):
            if tokens := await self.auth.get_tokens():
                return tokens.access_token
        return ""

    def _need(self) -> str:
        asked = self._challenge and self._challenge.params
        return json.dumps({"url": self._url, "oauth": self._given.model_dump(), "challenge": asked})

    async def _note(self, need: str | None) -> None:
        key = _need_key(self._url)
        if (before := await self._store.get(key)) != need:
            await self._store.compare_and_set(key, before, need, None)

    async def _find_issuer(self) -> None:
        if self._given.metadata_url:
            async with httpx2.AsyncClient(timeout=30) as http:
                self._issuer = (await http.get(self._given.metadata_url)).raise_for_status().json()["issuer"]
        elif self._given.client_id:
            context = sdk.StepContext(server_url=self._url, challenge=self._challenge)
            self._issuer = (await sdk.OAuthSteps().discover(context)).authorization_server.issuer

    async def _probe(self) -> None:
        """Some servers name their authorization server and scopes only in a refusal."""
        headers = {**self.source.headers, "Accept": "application/json, text/event-stream"}
        method, ping = "GET" if self.source.type == "sse" else "POST", {"jsonrpc": "2.0", "id": 0, "method": "ping"}
        body = ping if method == "POST" else None
        async with (
            httpx2.AsyncClient(timeout=30) as http,
            http.stream(method, self._url, headers=headers, json=body) as reply,
        ):
            self._challenge = sdk.Challenge.from_response(reply, self._url)

    async def is_wanted(self) -> bool:
        """Whether a sign-in would change anything."""
        if self._challenge and self._challenge.insufficient_scope:
            return True
        if (await self.auth.status()).state == "authorized":
            return False
        with suppress(httpx2.HTTPError):  # The sign-in will say that it cannot be reached.
            if self._challenge is None:
                await self._probe()
            return self._challenge is not None
        return True

    async def sign_in(self, show: Callable[["Attempt"], Awaitable[object]]) -> None:
        """Ends when the browser has come back to a loopback port, or its address has been given to the attempt."""

        async def opened(start: str) -> None:
            await show(Attempt((await _get(start)).headers["location"], start))

        try:
            if self._challenge is None:
                await self._probe()
            if not (await self.auth.get_settings()).issuer:
                await self._find_issuer()
            await sdk.authorize_in_browser(self.auth, self._challenge, open_url=opened, timeout=WITHIN)
        except sdk.PreRegistrationRequiredError as error:
            why = f"Register a client with {error.issuer}, and give it in the server's entry as `oauth.clientId`."
            raise self._failed(why) from None
        except sdk.OAuthError as error:
            cause = f": {error.__cause__}" if isinstance(error.__cause__, ValueError | OSError) else ""
            raise self._failed(f"{error}{cause}.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, KeyError, TypeError) as error:
            raise self._failed(
                f"It or its authorization server gave no usable answer ({type(error).__name__})."
            ) from None
        self._refused = self._challenge = None
        await self._note(self._need())

    def _failed(self, why: str) -> SignoffError:
        return SignoffError("upstream_unavailable", f"The sign-in to {self.source.name} failed. {why}")

    async def sign_out(self) -> str:
        had = await self.auth.get_tokens() is not None
        revoked = had and await self.auth.delete_tokens()
        await self._note(None)
        if not had:
            return f"You were not signed in to {self.source.name}."
        note = "" if revoked else " The tokens are deleted here, but were not revoked."
        return f"Signed out of {self.source.name}.{note}"


async def _get(loopback: str) -> Any:
    async with httpx2.AsyncClient(trust_env=False, timeout=30) as http:
        return await http.get(loopback)


class Attempt:
    def __init__(self, url: str, listener: str) -> None:
        #: Where the person signs in.
        self.url = url
        self._listener = urlsplit(listener)

    async def finish(self, address: str) -> bool:
        """For a browser on another machine, which cannot reach the port. Whether it is this attempt's address."""
        with suppress(ValueError, httpx2.HTTPError, httpx2.InvalidURL):
            given = urlsplit(address.strip().strip("'\"<>"))
            here = self._listener._replace(path=given.path, query=given.query)
            return bool((await asyncio.shield(_get(here.geturl()))).status_code == 200)
        return False
