import pytest

from signoff.server import guards
from signoff.server.app import public_url
from signoff.server.rates import Rate
from tests.server.served import csrf_in
from tests.support import refused


def test_the_server_says_whether_it_reaches_its_database(served):
    answer = served.http().get("/healthz")
    assert (answer.status_code, answer.json()) == (200, {"status": "ok"})


def test_no_response_may_be_framed_sniffed_or_run_inline_script(served):
    http = served.http()
    for path in ("/sign-in", "/", "/nothing-here", "/v1/tools"):
        headers = http.get(path).headers
        policy = headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")


def test_a_body_past_the_limit_is_refused_whether_or_not_it_declares_its_length(served):
    stranger, agent = served.http(), served.bearer(agent="bot")
    small, large = b"x" * (guards.ANONYMOUS_BODY_BYTES + 1), b"x" * (guards.BODY_BYTES + 1)
    for answer in (
        stranger.post("/sign-in", content=small),
        stranger.post("/sign-in", content=iter([small[:100], small[100:]])),
        agent.post("/v1/tasks/t/calls", content=large),
    ):
        assert (answer.status_code, answer.json()["code"]) == (413, "too_large")


def test_one_callers_flood_does_not_slow_another(gate, serve):
    with serve(gate, rate=0.1) as served:
        noisy, quiet = served.bearer(agent="noisy"), served.bearer(agent="quiet")
        last = [noisy.get("/healthz") for _ in range(5)][-1]
        assert (last.status_code, last.json()["code"]) == (429, "rate_limited")
        assert 1 <= int(last.headers["retry-after"]) <= 10
        assert quiet.get("/healthz").status_code == 200


def test_a_rate_allows_its_burst_and_then_refills(clock):
    rate = Rate(0.5, 2, clock.now)
    assert [rate.take("a") for _ in range(3)] == [0, 0, 2]
    clock.advance(3600)
    assert [rate.take("a") for _ in range(3)] == [0, 0, 2]


def test_behind_tls_links_and_cookies_follow_the_public_address_and_never_the_host_header(gate, serve, shop, open_gate):
    with serve(gate, url="https://Signoff.Example.com:443/") as served:
        http = served.http(headers={"Host": "other.example", "X-Forwarded-Host": "other.example"})
        page = http.get(link := served.link("bob"))
        # A client sends no secure cookie over plain HTTP, and the proxy would have ended TLS.
        passed_on = {"Cookie": page.headers["set-cookie"].partition(";")[0], "Origin": "https://signoff.example.com"}
        answer = http.post(link, data={"csrf": csrf_in(page)}, headers=passed_on)
    name, *attributes = answer.headers["set-cookie"].lower().split("; ")
    assert name.startswith("__host-signoff_session=")
    assert {"secure", "httponly", "samesite=lax"} <= set(attributes)
    assert (answer.headers["location"], answer.headers["strict-transport-security"]) == ("/", "max-age=31536000")
    action = gate.task("t", actor="alice").call("nothing", {})
    assert open_gate().action(action.id).url == action.url == f"https://signoff.example.com/actions/{action.id}"


@pytest.mark.parametrize("url", ["example.com", "ftp://x", "https://x/signoff", "https://u:p@x", "https://x:port"])
def test_a_public_address_that_links_cannot_be_made_from_is_refused(url):
    with refused("invalid_url"):
        public_url(url)
