"""The HTTP reader. Nothing here is sent."""

import random
from urllib.parse import urlsplit

import httpx
import pytest

from signoff import SignoffError
from signoff.model.facts import facts_of
from signoff.readers import Http

READER = Http("url", hosts=["api.example.com", "*.docs.example", "localhost:8000", "https://safe.example", "[::1]"])
URL = "https://api.example.com/a"


@pytest.mark.parametrize(
    "args",
    [
        {"url": URL},
        {"url": "HTTPS://API.Example.COM.:443/a?b=@c#d", "method": "head", "body": None, "timeout": 3},
        {"url": "http://a.b.docs.example", "headers": {"Accept": "*/*"}, "params": {"q": "method"}},
        {"url": "http://localhost:8000/?payment_method=card"},
        {"url": "http://[0:0::1]/"},
    ],
)
def test_a_get_to_a_named_host_passes(args):
    assert READER.read(args).effects == {"read"}


@pytest.mark.parametrize(
    "url",
    [
        *("https://other.example/", "https://api.example.com.other.example", "https://xapi.example.com"),
        *("https://docs.example", "https://api.example.com:8443", "http://localhost", "http://safe.example"),
        *(
            "https://api.example.com@other.example",
            "https://ann:pw@api.example.com",
            "https://other.example#@api.example.com",
        ),
        *(
            "https://other.example\\@api.example.com",
            "https://api.example.com\\.other.example",
            "https://api.example.com..",
        ),
        *("https://api.example.com\t.other.example", f" {URL}", f"{URL}\r\nHost: other", "https://api%2eexample.com"),
        *("https://\u0430pi.example.com", "https://api。example.com", "http://localho\u017ft:8000", "http://0x7f.1"),
        *("file:///etc/hosts", "//api.example.com", "https:/api.example.com", "api.example.com", "", None, 3),
        *(f"{URL}?_method=DELETE", f"{URL}?a=1&%5Fmethod=put", f"{URL}?method=delete", f"{URL}?$httpMethod=POST"),
        URL + "a" * 20_000,
    ],
    ids=lambda url: ascii(url)[:50],
)
def test_another_or_an_unclear_address_asks(url):
    assert "external" in READER.read({"url": url}).effects


@pytest.mark.parametrize(
    "more",
    [
        *({"method": method} for method in ("POST", "delete", "GET /b HTTP/1.1\r\n", ["GET"])),
        *({"method": "GET", name: {"a": 1}} for name in ("body", "json", "data")),
        *({"headers": {name: "DELETE"}} for name in ("X-HTTP-Method-Override", "x_http_method", "Host")),
        *({"params": params} for params in ({"_method": "DELETE"}, "_method=PUT", [["_method", "PUT"]])),
        *({"headers": {"Accept": "a\r\nHost: b"}}, {"headers": "Host: b"}, {"verb": "DELETE"}, {"save_to": "a"}),
    ],
)
def test_a_body_or_another_method_asks(more):
    assert READER.read({"url": URL, **more}).effects == {"external", "irreversible"}


def test_the_card_has_the_method_the_host_and_the_body_and_no_credential():
    body = {"to": "ann", "password": "hunter2"}
    found = READER.read({"url": "https://bob:hunter2@Pay.example/send?api_key=hunter2", "method": "put", "json": body})
    assert found.preview.summary.startswith("Send PUT to pay.example/send?api_key=")
    assert '"to": "ann"' in found.preview.evidence["body"]
    assert found.hosts == ("pay.example",)
    assert "hunter2" not in repr(found)


@pytest.mark.parametrize(
    "more",
    [
        *({"body": text} for text in ("{'password': 'hunter2'}", "<password>hunter2</password>", "password: hunter2")),
        *({"json": {"a": text}} for text in ('{"password": "hunter2"}', "/a?password=hunter2", "db://a:hunter2@b")),
        *({"params": text} for text in ("user%5Bpassword%5D=hunter2", "a[password]=hunter2", f"sig={'hunter2' * 3}")),
        {"params": [["api_key", "hunter2"]]},
    ],
)
def test_a_credential_is_masked_in_each_form_of_body_and_query(more):
    found = READER.read({"url": URL, "method": "POST", **more})
    assert found.preview.evidence and "hunter2" not in repr(found)


@pytest.mark.parametrize("host", ["*", "example.com/api", "ann@example.com", "bücher.example", ""])
def test_an_entry_that_is_no_host_is_refused(host):
    with pytest.raises(SignoffError):
        Http(hosts=[host])


def test_other_parsers_agree_on_each_address_that_passes():
    rng, passed = random.Random(1), 0
    for _ in range(5_000):
        url = URL
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(url))
            url = url[:at] + rng.choice([*"@\\/:#?.%[] \t\n;。", "other.example", ":443", "%2f"]) + url[at:]
        found = READER.read({"url": url})
        facts_of(found.preview)
        if found.effects == {"read"}:
            passed += 1
            assert {httpx.URL(url).host.rstrip("."), urlsplit(url).hostname.rstrip(".")} == {"api.example.com"}, url
    assert passed > 100


def test_a_tool_can_have_one_fixed_method():
    found = Http(method="DELETE", hosts=["api.example.com"]).read({"url": URL})
    assert (found.preview.summary, "read" in found.effects) == ("Send DELETE to api.example.com/a", False)
