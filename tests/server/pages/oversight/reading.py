"""A person who reads pages and sends their forms, over plain HTTP."""

from html.parser import HTMLParser

from tests.server.served import csrf_in


class Page(HTMLParser):
    """`text` is what the main part says. `forms` holds each form's address and hidden fields."""

    def __init__(self, response):
        super().__init__()
        self.status, self.path, self.html = response.status_code, response.url.raw_path.decode(), response.text
        self.forms, self.links, self._words = [], [], []
        self.feed(self.html[self.html.index("<main") : self.html.index("</main>")])
        self.text = " ".join(" ".join(self._words).split())
        self.steps = {fields["do"] for _, fields in self.forms if "do" in fields}

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append((given.get("action", self.path), {}))
        elif given.get("type") == "hidden":
            self.forms[-1][1][given["name"]] = given["value"]
        elif tag == "a":
            self.links.append(given["href"])

    def handle_data(self, data):
        self._words.append(data)


class Person:
    def __init__(self, served, name, tenant="default"):
        self._http = served.signed_in(name, tenant)

    def open(self, path):
        return Page(self._http.get(path, follow_redirects=True))

    def send(self, page, do, **typed):
        """Send a form that is on the page. What is `typed` also picks among forms for the same step."""
        page = self.open(page) if isinstance(page, str) else page
        wanted = {"do": do, **typed}
        address, hidden = next(
            (address, hidden)
            for address, hidden in page.forms
            if "do" in hidden and all(hidden.get(name, value) == value for name, value in wanted.items())
        )
        return Page(self._http.post(address, data=hidden | typed, follow_redirects=True))

    def insist(self, path, do, **typed):
        """Send a form that the page does not offer, as from a tab that was opened earlier."""
        csrf = csrf_in(self._http.get("/tasks"))
        return Page(self._http.post(path, data={"csrf": csrf, "do": do, **typed}, follow_redirects=True))
