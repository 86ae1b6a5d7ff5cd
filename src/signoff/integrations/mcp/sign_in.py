"""The two ways to sign in to a remote server: a tool for a proxy with no terminal, and `signoff mcp --login`."""

import asyncio
import logging
import os
import sys
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import suppress

from mcp import types

from signoff.integrations.mcp import front, oauth
from signoff.integrations.mcp.oauth import Account, Attempt
from signoff.integrations.mcp.source import Source
from signoff.integrations.mcp.visits import Context
from signoff.model.errors import SignoffError

log = logging.getLogger("signoff")


class SignIns:
    """The model gets only a link to show. It sees no token, and cannot finish a sign-in with an address."""

    def __init__(self, accounts: list[Account], done: Callable[[Account], Awaitable[object]]) -> None:
        self._accounts, self._done = accounts, done
        self._attempts: dict[Account, tuple[asyncio.Task[None], asyncio.Future[str]]] = {}

    async def _needed(self) -> list[Account]:
        return [each for each in self._accounts if await each.is_needed()]

    async def tools(self) -> list[types.Tool]:
        if not (names := ", ".join(each.source.name for each in await self._needed())):
            return []
        says = f"The user must sign in before the tools of these servers work: {names}. This gives a link to show them."
        return [types.Tool(name=oauth.TOOL_NAME, description=says, input_schema={"type": "object", "properties": {}})]

    def around(self, calls: front.Front) -> Callable[..., Awaitable[front.Result]]:
        async def call_tool(context: Context, params: types.CallToolRequestParams) -> front.Result:
            is_ours = self._accounts and params.name == oauth.TOOL_NAME
            return await (self._call() if is_ours else calls.call_tool(context, params))

        return call_tool

    async def _call(self) -> types.CallToolResult:
        said = await asyncio.gather(*map(self._link, await self._needed()), return_exceptions=True)
        failed = any(isinstance(each, BaseException) for each in said)
        return front.text("\n\n".join(map(str, said)) or "No server needs a sign-in.", is_error=failed)

    async def _link(self, account: Account) -> str:
        if account not in self._attempts or self._attempts[account][0].done():
            link = asyncio.get_running_loop().create_future()
            self._attempts[account] = asyncio.create_task(self._attempt(account, link)), link
        return (
            f"To sign in to {account.source.name}, the user opens this link:\n"
            f"{await asyncio.shield(self._attempts[account][1])}\n"
            f"If their browser is on another machine, they run this here instead: {account.command}"
        )

    async def _attempt(self, account: Account, link: asyncio.Future[str]) -> None:
        async def show(attempt: Attempt) -> None:
            link.set_result(attempt.url)

        try:
            await account.sign_in(show)
            await self._done(account)
        except Exception as error:
            log.warning("%s", error)
            if not link.done():
                link.set_exception(error)

    async def close(self) -> None:
        jobs = [job for job, _ in self._attempts.values()]
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)


def _typed_lines() -> asyncio.Queue[str]:
    """Read by a thread that holds no lock, so that the command can end while it waits."""
    lines, loop = asyncio.Queue[str](), asyncio.get_running_loop()

    def read() -> None:
        with suppress(OSError, RuntimeError), open(0, "rb", buffering=0, closefd=False) as typed:
            for line in typed:
                loop.call_soon_threadsafe(lines.put_nowait, line.decode(errors="replace"))

    threading.Thread(target=read, daemon=True).start()
    return lines


def _has_browser() -> bool:
    """On Linux with no display, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))


async def _accounts(sources: list[Source]) -> list[Account]:
    if not (remote := list(filter(oauth.applies, sources))):
        raise SignoffError("invalid_upstream", "A sign-in is for a server at a URL that has no Authorization header.")
    return [await Account.as_last_refused(each) for each in remote]


async def log_in(sources: list[Source], write: Callable[[str], object]) -> None:
    accounts, lines = await _accounts(sources), _typed_lines()

    async def show(attempt: Attempt) -> None:
        write(f"Open this link to sign in:\n\n{attempt.url}\n")
        write("A browser on another machine ends on a page that does not load. Paste that page's address here.")
        if _has_browser():
            threading.Thread(target=webbrowser.open, args=[attempt.url], daemon=True).start()
        while True:
            if (line := (await lines.get()).strip()) and await attempt.finish(line):
                return
            if line:
                write("That is not the address of this sign-in. It has `code=` and `state=` in it. Paste all of it.")

    failed = []
    for account in accounts:
        try:
            if len(sources) > 1 and not await account.is_wanted():
                write(f"{account.source.name} needs no sign-in now.")
                continue
            await account.sign_in(show)
            write(f"Signed in to {account.source.name}. A proxy that is running will pick it up.")
        except SignoffError as error:
            failed.append(error.message)
    if failed:
        raise SignoffError("upstream_unavailable", "\n".join(failed))


async def log_out(sources: list[Source], write: Callable[[str], object]) -> None:
    for account in await _accounts(sources):
        write(await account.sign_out())
