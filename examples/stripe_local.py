"""For stripe_refund.py: localstripe on loopback, behind a proxy that can lose a request or its reply."""

import asyncio
import http.client
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import stripe


class Proxy(ThreadingHTTPServer):
    def __init__(self, upstream_port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Forward)
        self.upstream_port = upstream_port
        #: What happens to the next POST: "reply" or "request" is lost.
        self.lose: str | None = None
        #: The path and the Idempotency-Key of each POST that arrived here.
        self.posts: list[tuple[str, str | None]] = []


class _Forward(BaseHTTPRequestHandler):
    server: Proxy

    def forward(self) -> None:
        body, lose = self.rfile.read(int(self.headers.get("Content-Length", 0))), None
        if self.command == "POST":
            self.server.posts.append((self.path, self.headers["Idempotency-Key"]))
            lose, self.server.lose = self.server.lose, None
        if lose == "request":
            return
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.upstream_port, timeout=30)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            data = reply.read()
        if lose != "reply":
            self.send_response(reply.status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = forward

    def log_message(self, *_: object) -> None:
        """Quiet."""


@contextmanager
def local_stripe() -> Iterator[tuple[stripe.StripeClient, Proxy]]:
    """The official client, able to reach only the proxy."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([sys.executable, __file__, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server,
        Proxy(int(server.stdout.readline())) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{proxy.server_port}"
        stripe.enable_telemetry = False
        client = stripe.StripeClient(
            "sk_test_local",
            base_addresses=dict.fromkeys(("api", "connect", "files", "meter_events"), address),
            # A retry by the client would be a sending that the gate does not know of.
            max_network_retries=0,
        )
        try:
            yield client, proxy
        finally:
            proxy.shutdown()


def charge(client: stripe.StripeClient, cents: int) -> str:
    card = {"number": "4242424242424242", "exp_month": "12", "exp_year": "2099", "cvc": "123"}
    method = client.v1.payment_methods.create({"type": "card", "card": card})
    return client.v1.charges.create({"amount": cents, "currency": "usd", "source": method.id}).id


async def _serve(folder: Path) -> None:
    """localstripe's own command listens on every interface, and keeps its store at one fixed path."""
    from aiohttp import web
    from localstripe import resources, server

    resources.Store.dump_to_disk = lambda store: (folder / "store.pickle").write_bytes(pickle.dumps(store))
    runner = web.AppRunner(server.app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.to_thread(sys.stdin.read)  # It ends when its parent does, however that ends.
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(_serve(Path(sys.argv[1])))
