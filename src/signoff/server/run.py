"""Serve an application with uvicorn, on a socket that is bound first so that its address is known."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from signoff.engine.queries import installation
from signoff.model.errors import SignoffError
from signoff.server.site import Site


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket, and the address at which a browser on this machine finds it."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        bound = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise SignoffError(
            "cannot_listen", f"Cannot listen on {host}, port {port}: {error}. Choose another --port."
        ) from None
    # Connections inherit this. Without it, each response waits 40 ms for the acknowledgement of its headers.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    return bound, f"http://{name}:{bound.getsockname()[1]}"


class Server(uvicorn.Server):
    """On shutdown, waits and streams end at once, and calls in flight get time to finish."""

    def __init__(self, app: FastAPI, *, proxies: str = "127.0.0.1") -> None:
        self._site: Site = app.state.site
        self.ready = threading.Event()
        # No access log: addresses hold one-time secrets. The audit records what was done.
        config = uvicorn.Config(
            app,
            access_log=False,
            log_config=None,
            server_header=False,
            ws="none",
            forwarded_allow_ips=proxies,
            timeout_graceful_shutdown=max(round(installation.describe(self._site.core).executor_timeout), 1),
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            await super().startup(sockets)
        finally:
            self.ready.set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._site.closing.set()
        await super().shutdown(sockets)


@contextmanager
def in_background(app: FastAPI, bound: socket.socket) -> Iterator[None]:
    server = Server(app)
    thread = threading.Thread(target=server.run, args=([bound],), name="signoff-server", daemon=True)
    thread.start()
    server.ready.wait()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
