"""Forms as a browser with no scripts sends them."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser

import httpx

from signoff.engine import sign_in
from tests.server.pages.oversight.reading import Page

PASSWORD = "the first password"


@dataclass
class Form:
    http: httpx.Client
    address: str
    fields: dict

    def post(self, server=""):
        return self.http.post(server + self.address, data=self.fields)

    def send(self):
        return Page(self.http.post(self.address, data=self.fields, follow_redirects=True))


class Filled(HTMLParser):
    """Each form's address, and what its controls hold."""

    def __init__(self, html):
        super().__init__()
        self.forms, self._area, self._list = [], None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append((given.get("action", ""), {}))
        elif tag == "select":
            self._list = given["name"]
        elif not self.forms or "readonly" in given:
            return
        elif tag == "option" and self._list and ("selected" in given or self._list not in self.forms[-1][1]):
            self.forms[-1][1][self._list] = given["value"]
        elif tag == "textarea":
            self._area = given["name"]
        elif tag == "input" and (given.get("type") not in ("checkbox", "radio") or "checked" in given):
            self.forms[-1][1][given["name"]] = given["value"]

    def handle_endtag(self, tag):
        self._area, self._list = None, None if tag == "select" else self._list

    def handle_data(self, data):
        if self._area:
            self.forms[-1][1][self._area] = data.removeprefix("\n")


def held(html, to, /, **naming):
    """The address and fields of the form whose address ends with `to`, and that has these hidden fields."""
    return next(
        (address, fields)
        for address, fields in Filled(html).forms
        if address.endswith(to) and naming.items() <= fields.items()
    )


class Tabs:
    def __init__(self, http):
        self.http = http

    def form(self, path, to=None, /, typed=(), **naming):
        """Open the page in a new tab, and fill in one of its forms."""
        address, fields = held(self.http.get(path).text, to or path.partition("?")[0], **naming)
        return Form(self.http, address, fields | dict(typed))


def secret_in(response):
    return re.search(r'name="secret"[^>]*>\s*(\S+)</textarea>', response.text)[1]


def give_password(gate, name):
    """Returns the cookies of the session that this starts."""
    invitation = sign_in.invited(gate._core, gate.people.invite(name).rpartition("/")[2])
    return {"signoff_session": sign_in.accept(gate._core, invitation, PASSWORD).secret}
