"""Connections to one server: a pool for all threads, and one for each event loop."""

from __future__ import annotations

import asyncio
import os
import ssl
import threading
from collections.abc import AsyncGenerator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from signoff.runtime.io import IO, Blocking

if TYPE_CHECKING:
    import httpx

#: Well under the five seconds after which the server closes an idle connection, so that no request meets that.
_KEEP_ALIVE = 2.0


class Pools:
    def __init__(self, *, secure: bool, use_proxies: bool) -> None:
        self._secure, self._use_proxies = secure, use_proxies
        self._lock = threading.Lock()
        # By process id: a forked child must not read answers from its parent's sockets.
        self._blocking: dict[int, httpx.Client] = {}
        self._looping: dict[asyncio.AbstractEventLoop, tuple[httpx.AsyncClient, AsyncGenerator[None, None]]] = {}

    @cached_property
    def _options(self) -> dict[str, Any]:
        import httpx

        # Loading certificates is slow. A context without any trusts nobody.
        trust = httpx.create_ssl_context() if self._secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # Each waiter holds a connection, so a cap would make calls queue behind waits.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=_KEEP_ALIVE)
        return {"verify": trust, "limits": limits, "trust_env": self._use_proxies}

    async def send(self, io: IO, request: httpx.Request) -> httpx.Response:
        import httpx

        if isinstance(io, Blocking):
            with self._lock:
                if (pool := self._blocking.get(os.getpid())) is None:
                    pool = self._blocking[os.getpid()] = httpx.Client(**self._options)
            return pool.send(request)
        loop = asyncio.get_running_loop()
        if (found := self._looping.get(loop)) is None:
            own = httpx.AsyncClient(**self._options)
            found = self._looping[loop] = own, self._closing(loop, own)
            await anext(found[1])
        return await found[0].send(request)

    async def _closing(self, loop: asyncio.AbstractEventLoop, pool: httpx.AsyncClient) -> AsyncGenerator[None, None]:
        """A pool can be closed only on its loop. A loop finishes a generator that is dropped, or left when it ends."""
        try:
            yield
        finally:
            if self._looping.get(loop, (None,))[0] is pool:
                self._looping.pop(loop, None)
            await pool.aclose()

    def close(self) -> None:
        with self._lock:
            if pool := self._blocking.pop(os.getpid(), None):
                pool.close()
        self._looping.clear()
