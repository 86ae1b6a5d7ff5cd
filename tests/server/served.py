"""A served gate, and callers of each kind."""

import re
from contextlib import ExitStack

import httpx

from signoff.server import run
from signoff.server.app import create_app
from signoff.server.auth.links import sign_in_link


def csrf_in(page):
    return re.search(r'name="csrf" value="([^"]+)"', page.text)[1]


class Served(ExitStack):
    def __init__(self, gate, *, port=0, **options):
        super().__init__()
        self.gate = gate
        bound, self.url = run.listen("127.0.0.1", port)
        self.app = create_app(gate, **{"url": self.url, "worker": False, **options})
        running = self.enter_context(ExitStack())
        running.enter_context(run.in_background(self.app, bound))
        #: Stops the server, and leaves its callers open.
        self.stop = running.close

    def http(self, **options):
        """A caller with no credentials. Loading certificates is slow, and nothing here uses TLS."""
        return self.enter_context(httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=60, **options))

    def bearer(self, **token):
        """A caller with a new token: `bearer(agent="bot")`, `bearer(person="bob")`, `bearer(app="shop")`."""
        return self.http(headers={"Authorization": f"Bearer {self.gate.tokens.create(**token).secret}"})

    def link(self, person, tenant="default"):
        return sign_in_link(self.gate, self.url, person, tenant)

    def signed_in(self, person, tenant="default"):
        """A caller with a session cookie."""
        http, link = self.http(), self.link(person, tenant)
        assert http.post(link, data={"csrf": csrf_in(http.get(link))}).status_code == 303
        return http
