"""Signing in to a real SDK server, with the SDK's authorization server on loopback. The test is the browser."""

import asyncio
import json
import os
import re
import secrets
import socket
import time
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.server.auth import provider
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.requests import Request
from starlette.responses import Response
from typer.testing import CliRunner

from signoff.cli import app
from signoff.integrations.mcp import gated
from signoff.integrations.mcp.oauth import Account
from signoff.integrations.mcp.source import OAuth, Source
from signoff.readers import workspace
from tests.integrations.curious import Curious, on_loopback, proxied
from tests.integrations.test_mcp import SIGNOFF, said, waiting
from tests.integrations.test_mcp_passing import Person
from tests.marks import sqlite_only
from tests.support import activate, approve

pytestmark = [sqlite_only, pytest.mark.anyio]

PAY = {"to": "li"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def clock():
    """Tokens expire by the real clock."""


class Bank(Curious):
    """Its user agrees to every sign-in. Each refresh token works once."""

    def __init__(self, *, registers=True, **options):
        super().__init__(**options)
        self.registers, self.clients, self.codes, self.access, self.refresh = registers, {}, {}, {}, {}
        self.refreshed, self.needs = 0, None
        #: Each runs when the next `tools/call` arrives, before its token is checked.
        self.before_calls = []
        #: Awaited before each `tools/list`.
        self.before_lists = partial(asyncio.sleep, 0)

    def app(self, url):
        settings = AuthSettings(
            issuer_url=url,
            resource_server_url=f"{url}/mcp",
            validate_token_resource=False,
            required_scopes=["read"],
            client_registration_options=ClientRegistrationOptions(enabled=self.registers),
            revocation_options=RevocationOptions(enabled=True),
        )
        verifier = provider.ProviderTokenVerifier(self)
        inner = self.server.streamable_http_app(auth=settings, auth_server_provider=self, token_verifier=verifier)

        async def app(scope, receive, send):
            if scope["type"] != "http" or (scope["method"], scope["path"]) != ("POST", "/mcp"):
                return await inner(scope, receive, send)
            request = Request(scope, receive)
            unread = [{"type": "http.request", "body": await request.body()}]
            if (method := (await request.json()).get("method")) == "tools/list":
                await self.before_lists()
            elif method == "tools/call":
                (self.before_calls or [bool]).pop(0)()
                if self.needs and self.needs not in self.access[request.headers["authorization"][7:]].scopes:
                    lacks = f'Bearer error="insufficient_scope", scope="read {self.needs}"'
                    return await Response(None, 403, {"WWW-Authenticate": lacks})(scope, receive, send)

            async def again():
                return unread.pop() if unread else await receive()

            return await inner(scope, again, send)

        return app

    def end_the_sign_in(self):
        self.access.clear()
        self.refresh.clear()

    async def get_client(self, id):
        return self.clients.get(id)

    async def register_client(self, client):
        self.clients[client.client_id] = client.model_copy(update={"scope": "read pay"})

    async def authorize(self, client, params):
        code, given = secrets.token_hex(), params.model_dump(exclude={"state"})
        self.codes[code] = provider.AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 600, **given
        )
        return provider.construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, _, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, client, grant):
        access, refresh, held = (
            secrets.token_hex(),
            secrets.token_hex(),
            grant.model_dump(include={"client_id", "scopes"}),
        )
        self.access[access] = provider.AccessToken(token=access, **held)
        self.refresh[refresh] = provider.RefreshToken(token=refresh, **held)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600, scope=" ".join(grant.scopes))

    async def load_refresh_token(self, _, token):
        return self.refresh.get(token)

    async def exchange_refresh_token(self, client, token, _):
        self.refreshed += 1
        return await self.exchange_authorization_code(client, self.refresh.pop(token.token))

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, _):
        self.end_the_sign_in()


async def browse(text, *, follow=True):
    async with httpx2.AsyncClient(trust_env=False, follow_redirects=follow) as browser:
        return await browser.get(re.search(r"http://\S+/authorize\S+", text)[0])


async def names(host):
    return [each.name for each in (await host.list_tools(cache_mode="bypass")).tools]


async def signed_in(host):
    async with asyncio.timeout(60):
        while "signoff_sign_in" in await names(host) or "pay" not in await names(host):
            await asyncio.sleep(0.05)


async def sign_in(host):
    assert (await browse(said(await host.call_tool("signoff_sign_in")))).status_code == 200
    await signed_in(host)


@asynccontextmanager
async def host_of(gate, url, oauth=None, **options):
    async with (
        proxied(gate, Source(name="bank", url=f"{url}/mcp", oauth=oauth)) as server,
        Client(server, mode="legacy", **options) as host,
    ):
        yield host


async def command(*words):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    headless = {name: value for name, value in os.environ.items() if not name.endswith(("BROWSER", "DISPLAY"))}
    return await asyncio.create_subprocess_exec(*SIGNOFF, "mcp", *words, env=headless, **pipes)


@pytest.mark.parametrize("handshake_only", [True, False], ids=["older", "stateless"])
async def test_a_sign_in_from_the_host_lasts_across_restarts_and_an_expiry_in_a_write(gate, handshake_only, caplog):
    bank = Bank(handshake_only=handshake_only)
    async with on_loopback(bank.app) as url:
        async with host_of(gate, url) as host:
            assert "signoff_sign_in" in await names(host) and "pay" not in await names(host)
            assert f"signoff mcp --login {url}/mcp" in caplog.text
            await sign_in(host)
        bank.access.clear()
        async with host_of(gate, url) as host:
            await host.call_tool("pay", PAY)
            bank.before_calls = [bank.access.clear]
            approve(gate, action := waiting(gate))
            assert said(await host.call_tool("signoff_wait", {"action_id": action.id})) == "done"
    assert (bank.paid, bank.refreshed, len(bank.clients)) == ([PAY], 2, 1)
    [file] = (folder := Path(os.environ["SIGNOFF_HOME"], "credentials")).iterdir()
    assert (folder.stat().st_mode & 0o777, file.stat().st_mode & 0o777) == (0o700, 0o600)
    assert workspace.is_listed("credentials", file.as_posix())
    assert not any(token in caplog.text for token in [*bank.access, *bank.refresh])


async def test_a_sign_in_that_ends_spends_no_approval_and_leaves_nothing_unknown(gate):
    bank = Bank()
    async with on_loopback(bank.app) as url, host_of(gate, url, **Person().options) as host:
        await sign_in(host)
        await host.call_tool("pay", PAY)
        bank.end_the_sign_in()
        approve(gate, action := waiting(gate))
        assert "signoff_sign_in" in said(await host.call_tool("pay", PAY))
        assert gate.action(action.id).state == "approved"
        await sign_in(host)
        assert said(await host.call_tool("signoff_wait", {"action_id": action.id})) == "done"

        activate(gate, {"tools": {"pay": {"effects": "reversible"}}})
        for to, before, state in (("ann", [], "failed"), ("bo", [bool], "errored")):
            bank.before_calls = [*before, bank.end_the_sign_in]
            assert "signoff_sign_in" in said(await host.call_tool("pay", {"to": to, "asks": True}))
            assert [each.state for each in gate.actions() if each.args["to"] == to] == [state]
            await sign_in(host)

        bank.needs = "pay"
        assert "more permissions" in said(await host.call_tool("pay", {"to": "cy"}))
        await sign_in(host)
        assert said(await host.call_tool("pay", {"to": "cy"})) == "done"
    assert bank.paid == [PAY, {"to": "cy"}]


async def test_a_refused_call_has_failed_while_the_refusal_has_the_tools_listed_again(gate, monkeypatch):
    bank, listing, answered = Bank(), asyncio.Event(), asyncio.Event()

    async def slowly():
        listing.set()
        await answered.wait()

    async def once_listing(*_):
        await listing.wait()
        await asyncio.sleep(0.3)  # More than one listing may be on its way.

    def refuse():
        bank.end_the_sign_in()
        bank.before_lists = slowly
        monkeypatch.setattr(Account, "_note", once_listing)

    activate(gate, {"tools": {"look": {"effects": "reversible"}}})
    async with on_loopback(bank.app) as url, host_of(gate, url) as host, asyncio.timeout(60):
        await sign_in(host)
        await host.call_tool("pay", PAY)  # It waits, so each change of the tools has them listed again.
        bank.before_calls = [refuse]
        await host.call_tool("look", {})
        answered.set()
    assert [each.state for each in gate.actions() if each.tool == "look"] == ["failed"]


async def test_a_sign_in_that_ends_with_the_connection_just_before_the_send_is_a_failure(gate, monkeypatch):
    bank, perform, find, found = Bank(), gated.host.perform, gated.GatedCalls._find, []

    async def finding(*args):
        found.append(await find(*args))
        return found[-1]

    async def late(*args):
        bank.end_the_sign_in()
        await found[-1][0].close()
        return await perform(*args)

    activate(gate, {"tools": {"pay": {"effects": "reversible"}}})
    async with on_loopback(bank.app) as url, host_of(gate, url) as host:
        await sign_in(host)
        monkeypatch.setattr(gated.GatedCalls, "_find", finding)
        monkeypatch.setattr(gated.host, "perform", late)
        assert "signoff_sign_in" in said(await host.call_tool("pay", PAY))
    assert ([each.state for each in gate.actions()], bank.calls) == (["failed"], [])


async def test_a_sign_in_that_ends_while_a_request_is_being_refused_counts(gate, monkeypatch):
    bank, links, refuse = Bank(), [], Account._refuse

    async def overtaken(account, *args):
        if links:
            assert (await browse(links.pop())).status_code == 200
            while account._refused is not None:  # Until the sign-in has ended.
                await asyncio.sleep(0.01)
        await refuse(account, *args)

    monkeypatch.setattr(Account, "_refuse", overtaken)
    async with on_loopback(bank.app) as url, host_of(gate, url) as host:
        links.append(said(await host.call_tool("signoff_sign_in")))
        await signed_in(host)
    assert not links


async def test_a_registered_client_on_a_headless_machine_is_picked_up_by_a_running_proxy(gate):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    bank, entry = Bank(registers=False), {"clientId": "ours", "clientSecret": "s3cret", "callbackPort": port}
    bank.clients["ours"] = OAuthClientInformationFull(
        client_id="ours",
        client_secret="s3cret",
        token_endpoint_auth_method="client_secret_post",
        redirect_uris=[f"http://localhost:{port}/callback"],
        scope="read",
    )
    async with on_loopback(bank.app) as url:
        async with host_of(gate, url) as host:
            assert "oauth.clientId" in said(await host.call_tool("signoff_sign_in"))
        async with host_of(gate, url, OAuth(**entry)) as host:
            login = await command("--login", f"{url}/mcp")
            shown = (await login.stdout.readuntil(b"address here")).decode()
            address = (await browse(shown, follow=False)).headers["location"]
            out, _ = await login.communicate(f"http://localhost/other\n\n {address}\r\n".encode())
            assert (login.returncode, out.count(b"not the address"), b"Signed in" in out) == (0, 1, True)
            await signed_in(host)
        bank.access.clear()
        async with host_of(gate, url, OAuth(**entry)) as host:
            assert "pay" in await names(host) and bank.refreshed == 1
        Path("servers.json").write_text(json.dumps({"mcpServers": {"bank": {"url": f"{url}/mcp", "oauth": entry}}}))
        out = await asyncio.to_thread(CliRunner().invoke, app, ["mcp", "--logout", "--config", "servers.json"])
        assert (out.stdout.strip(), bank.refresh) == ("Signed out of bank.", {})


async def test_a_server_that_needs_no_sign_in_leaves_no_file(gate):
    bank = Curious()
    async with on_loopback(lambda _: bank.server.streamable_http_app()) as url, host_of(gate, url) as host:
        assert await names(host) == ["pay", "look", "propose_sequence", "signoff_wait"]
    assert not Path(os.environ["SIGNOFF_HOME"], "credentials").exists()
