import gzip
import json
import socket
import subprocess
import sys
import threading

import pytest

from signoff import Applied
from signoff.audit.tokens import verify_token
from signoff.tools.exchange import ANSWER_BYTES
from signoff.tools.http import HttpTool
from tests.service import Service
from tests.support import approve, chain, refused

SCHEMA = {"type": "object", "properties": {"id": {"type": ["string", "integer"]}, "note": {}}, "required": ["id"]}
PREVIEW = {"summary": "Close it", "targets": [{"type": "order", "id": "A1", "version": 7}]}


@pytest.fixture
def db(tmp_path):
    """Nothing here depends on the kind of database."""
    return str(tmp_path / "signoff.db")


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def service():
    with Service(lambda _: (200, {"ok": True})) as service:
        yield service


@pytest.fixture
def add(gate, service):
    def add(path="/close", *, effects="reversible", schema=SCHEMA, **options):
        options |= {name: service.url + options[name] for name in ("lookup_url", "preview_url") if name in options}
        return gate.add(HttpTool("close", schema, service.url + path, effects=effects, **options))

    return add


def test_an_approved_call_carries_its_key_its_expected_version_and_a_token_that_verifies(gate, task, service, add):
    add("/orders/{id}", effects="external", preview_url="/preview", method="put")
    service.answer = lambda request: (200, PREVIEW if request.path == "/preview" else {"closed": True})
    action = task.call("close", {"id": "A1"})
    assert (action.summary, [request.path for request in service.requests]) == ("Close it", ["/preview"])
    assert "Signoff-Token" not in service.requests[0].headers
    action = approve(gate, action).wait()
    sent = service.requests[-1]
    assert (action.state, action.result) == ("succeeded", {"closed": True})
    assert (sent.method, sent.path, sent.headers["If-Match"]) == ("PUT", "/orders/A1", '"7"')
    assert sent.body == {"id": "A1", "_targets": PREVIEW["targets"]}
    assert sent.headers["Idempotency-Key"] == action.idempotency_key
    assert verified(gate, sent)["plan_hash"] == action.plan_hash


def verified(gate, request):
    args, headers = request.body, request.headers
    targets = args.pop("_targets", [])
    return verify_token(
        headers["Signoff-Token"], gate.public_key,
        tool="close", args=args, targets=targets, idempotency_key=headers["Idempotency-Key"],
    )  # fmt: skip


def test_each_item_of_a_batch_has_its_own_key_version_and_token(gate, task, service, add):
    targets = [{"type": "order", "id": 1, "version": 'W/"a"'}, {"type": "order", "id": 2, "version": "two\r\nlines"}]
    add(effects="external", preview_url="/preview", batch="items")
    service.answer = lambda _: (200, {"summary": "Close both", "targets": targets})
    action = approve(gate, task.call("close", {"id": "all"})).wait()
    sent = [request for request in service.requests if request.path == "/close"]
    assert [request.body["_targets"] for request in sent] == [[target] for target in targets]
    assert [request.headers["If-Match"] for request in sent] == ['W/"a"', None]
    assert [verified(gate, each)["idempotency_key"] for each in sent] == [i.idempotency_key for i in action.items]


def test_each_status_is_believed_only_as_far_as_it_goes(task, service, add):
    add()
    service.answer = lambda request: (request.body["id"], b"", {"Location": service.url + "/elsewhere"})
    expected = {
        ("succeeded", 1): [200, 201, 204],
        ("stale", 1): [412],
        ("failed", 1): [400, 401, 403, 404, 410, 422, 428],
        ("failed", 4): [425, 429],
        ("outcome_unknown", 1): [202, 207, 301, 303, 307, 406, 408, 409, 424, 499, 500, 502, 503, 504],
    }
    for outcome, statuses in expected.items():
        for status in statuses:
            service.requests.clear()
            assert (task.call("close", {"id": status}).state, len(service.requests)) == outcome, status


def test_a_service_that_asks_for_a_long_wait_is_not_tried_again_at_once(task, service, add):
    add()
    service.answer = lambda _: (429, b"slow down", {"Retry-After": "60"})
    action = task.call("close", {"id": 1})
    assert (action.state, len(service.requests)) == ("failed", 1)
    assert "answered 429: slow down" in action.message


def test_a_request_that_never_left_is_tried_again_and_then_has_failed(gate, task):
    with socket.socket() as reserved:  # Bound, but not listening.
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/close?key=k-in-query"
        gate.add(HttpTool("close", SCHEMA, url, effects="reversible"))
        action = task.call("close", {"id": 1})
    assert action.state == "failed"
    assert "Nothing was sent" in action.message
    assert [event.kind for event in chain(gate)].count("attempt.no_effect") == 3
    assert "k-in-query" not in repr(chain(gate))


@pytest.mark.parametrize("answer", [None, (200, b'{"half', {"Content-Length": 100})])
def test_a_reply_that_is_lost_is_unknown_until_the_look_up_finds_it(gate, task, service, add, answer):
    add(lookup_url="/calls/{idempotency_key}")
    service.answer = lambda request: answer if request.method == "POST" else (200, {"closed": True})
    action = task.call("close", {"id": 1})
    assert action.state == "outcome_unknown"
    gate.tick()
    assert (gate.action(action.id).state, gate.action(action.id).result) == ("succeeded", {"closed": True})
    assert [request.path for request in service.requests] == ["/close", f"/calls/{action.idempotency_key}"]


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ((404, b""), "not_seen"),
        ((202, {"state": "running"}), "not_seen"),
        ((200, []), "not_seen"),
        ((200, b"<html>Log in</html>"), "error"),
        ((410, b""), "error"),
        ((500, {"error": 1}), "error"),
    ],
)
def test_a_look_up_that_finds_nothing_proves_nothing(gate, task, clock, service, add, answer, found):
    add(lookup_url="/calls/{idempotency_key}")
    service.answer = lambda request: None if request.method == "POST" else answer
    task.call("close", {"id": 1})
    for _ in range(10):
        gate.tick()
        clock.advance(300)
    (case,) = gate.recovery()
    assert (case.action.state, {finding.found for finding in case.findings}) == ("needs_recovery", {found})
    assert [request.method for request in service.requests].count("POST") == 1


def test_a_service_that_de_duplicates_gets_the_same_key_again(gate, task, service, add):
    add(dedupes_for="24h")
    answers = [None, (200, "done")]
    service.answer = lambda _: answers.pop(0)
    action = task.call("close", {"id": 1})
    gate.tick()
    assert gate.action(action.id).result == "done"
    assert [request.headers["Idempotency-Key"] for request in service.requests] == [action.idempotency_key] * 2


def test_a_service_that_stays_silent_leaves_the_outcome_unknown(task, service, add):
    add(timeout=1)
    release = threading.Event()
    service.answer = lambda _: release.wait(30) and None
    action = task.call("close", {"id": 1})
    release.set()
    assert (action.state, action.code) == ("outcome_unknown", "timeout")


def test_arguments_in_an_address_stay_data(task, service, add):
    add("/orders/{id}/close?why={note}&mode=soft")
    task.call("close", {"id": "a/b?c#d%2e é", "note": "x&mode=hard\r\n{id}"})
    assert service.requests[0].path == (
        "/orders/a%2Fb%3Fc%23d%252e%20%C3%A9/close?why=x%26mode%3Dhard%0D%0A%7Bid%7D&mode=soft"
    )


def test_arguments_that_would_change_the_address_or_the_targets_are_denied(task, service, add):
    add("/orders/{id}/{note}", schema=SCHEMA | {"additionalProperties": True})
    for args in [{"id": id, "note": "n"} for id in ("..", ".", "", "../all", "a\\..\\b", "..;x")] + [
        {"id": 1},
        {"id": 1, "note": ["a"]},
        {"id": 1, "note": "n", "_targets": []},
    ]:
        assert task.call("close", args).code == "invalid_arguments", args
    assert not service.requests


def test_long_numbers_keep_their_digits_there_and_back(gate, task, service, add):
    add("/orders/{id}")
    service.answer = lambda _: (200, b'\xef\xbb\xbf{"id": 9007199254740993, "rate": 0.12345678901234567890123}')
    action = task.call("close", '{"id": 123456789012345678901234567890, "note": {"$int": 1.0, "big": 1e17}}')
    (sent,) = service.requests
    assert sent.path == "/orders/123456789012345678901234567890"
    assert sent.body["id"] == 123456789012345678901234567890
    assert verified(gate, sent)["sub"] == "alice"
    assert action.result == {"id": 9007199254740993, "rate": 0.12345678901234568}


def test_a_read_sends_its_arguments_in_the_query_with_no_token_and_is_never_in_doubt(task, service, add):
    add("/orders/{id}?mode=safe", effects="read", method="GET", schema=SCHEMA | {"additionalProperties": True})
    assert task.call("close", {"id": 1, "note": ["a&b", True]}).result == {"ok": True}
    (sent,) = service.requests
    assert sent.path == "/orders/1?mode=safe&note=a%26b&note=true"
    assert not {"signoff-token", "idempotency-key"} & {name.lower() for name in sent.headers}
    assert task.call("close", {"id": 1, "mode": "unsafe"}).code == "invalid_arguments"
    for answer in None, (500, b""), (200, b"x" * (ANSWER_BYTES + 1)):
        service.answer = lambda _, answer=answer: answer
        assert task.call("close", {"id": 1}).state == "failed"


def test_a_write_whose_answer_is_too_large_or_compressed_has_still_succeeded(task, service, add):
    add()
    answers = [(200, b"x" * (ANSWER_BYTES + 1)), (200, gzip.compress(b"{}"), {"Content-Encoding": "gzip"})]
    service.answer = lambda request: answers[request.body["id"]]
    for index in range(2):
        action = task.call("close", {"id": index})
        assert (action.state, "was not read" in action.result) == ("succeeded", True)


@pytest.mark.parametrize("status", [401, 500])
def test_credentials_that_a_service_repeats_are_not_stored(gate, task, service, add, status):
    schema = {"type": "object", "properties": {"pin": {"type": "string", "writeOnly": True}}}
    add(
        "/hooks/a-long-secret-path-step?key=in-the-query",
        schema=schema,
        headers=lambda: {"Authorization": "Bearer sk_1\n"},
    )
    service.answer = lambda r: (status, {"path": r.path, "key": "sk_1", "got": r.body, **r.headers})
    action = task.call("close", {"pin": "pin-9876"})
    sent, stored = service.requests[0].headers, action.message + repr(chain(gate))
    assert sent["Authorization"] == "Bearer sk_1"
    assert f"answered {status}" in stored
    for secret in "sk_1", "in-the-query", "a-long-secret-path-step", "pin-9876", sent["Signoff-Token"][-40:]:
        assert secret not in stored


def test_a_header_that_cannot_be_sent_fails_the_call_without_being_quoted(task, service, add):
    add(headers=lambda: {"Authorization": "sk_1\r\nX-More: 1"})
    action = task.call("close", {"id": 1})
    assert (action.state, service.requests) == ("failed", [])
    assert "Authorization" in action.message
    assert "sk_1" not in action.message


def test_a_classifier_reads_the_answer_and_names_the_operation(task, service, add):
    add().classify(lambda answer: Applied(answer, operation_id=answer["id"]))
    service.answer = lambda _: (201, {"id": "op_1"})
    assert task.call("close", {"id": 1}).operation_id == "op_1"


def test_a_preview_from_the_service_sets_the_tier_and_is_read_again_before_sending(gate, task, service, add):
    add(preview_url="/preview")
    facts = PREVIEW | {"amount": {"amount": "128.00", "currency": "cny"}, "undo_within": 60, "reason": None}
    service.answer = lambda _: (200, facts)
    action = task.call("close", {"id": "A1"})
    assert (action.tier, str(action.preview.amount)) == ("L3", "128.00 CNY")
    service.answer = lambda _: (404, b"")
    assert approve(gate, action).wait().state == "stale"
    assert {request.path for request in service.requests} == {"/preview"}


def test_a_preview_that_is_not_well_formed_denies_the_call(task, service, add):
    add(preview_url="/preview")
    for answer in [
        (200, PREVIEW | {"reversible": "false"}),
        (200, PREVIEW | {"ammount": 5}),
        (200, PREVIEW | {"amount": {"amount": -1, "currency": "CNY"}}),
        (200, []),
        (200, b"<html>"),
        (500, PREVIEW),
        None,
    ]:
        service.answer = lambda _, answer=answer: answer
        assert task.call("close", {"id": 1}).code == "preview_failed", answer


def test_a_declaration_that_cannot_be_safe_is_refused_without_quoting_it(service):
    base = service.url
    for url, options, why in [
        ("127.0.0.1/close", {}, "http://"),
        ("http://{id}/close", {}, "only in its path"),
        (base.replace("//", "//me:hunter2@"), {}, "credentials in `headers`"),
        (base + "/{ids}", {}, "Did you mean 'id'"),
        (base, {"method": "GET"}, "only for a read"),
        (base, {"lookup_url": base + "/orders/{id}"}, "idempotency_key"),
        (base, {"preview_url": base}, "unapproved"),
        (base, {"headers": {"X-Key": "hunter2\nmore"}}, "one line"),
    ]:
        with refused("invalid_tool", why) as caught:
            HttpTool("close", SCHEMA, url, effects="external", **options)
        assert "hunter2" not in str(caught.value)


def test_another_endpoint_is_another_version_of_the_tool_and_another_key_is_not(service):
    paths = ("/a?key=1", "/a?key=2", "/b")
    first, same, other = (HttpTool("close", SCHEMA, service.url + path, effects="external").version for path in paths)
    assert first == same != other


def test_httpx_is_not_imported_until_a_request_is_sent():
    check = "import sys, signoff.tools.http; sys.exit('httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def looked_up(gate, task, service, answer):
    def answering(request):
        text = json.dumps(answer).replace("KEY", request.path.removeprefix("/calls/"))
        return None if request.method == "POST" else (200, text.encode())

    service.answer = answering
    action = task.call("close", {"id": "A1"})
    gate.tick()
    return gate.action(action.id).state


@pytest.mark.parametrize(
    "answer",
    [
        {"data": []},
        {"data": None, "success": True},
        {"status": "failed"},
        {"status": "success", "refunds": []},
        {"id": "re_1", "status": "pending"},
        {"id": "re_1", "paymentStatus": "Cancelled"},
        {"id": "req_1", "results": []},
        {"data": [{"id": "re_1", "state": "FAILED"}]},
        {"data": {"refund": None}},
        {"object": "list", "count": 0},
        {"idempotency_key": "KEY", "found": False},
        {"id": "re_1", "idempotency_key": "another"},
        {"order_id": "A1", "request_id": "r7"},
        {"error": {"id": "e1"}},
        {"id": "r7", "message": "No such refund"},
        {"ok": True},
        {"status": "ok"},
        [{"id": 1}, {"id": 2}],
        "not found",
        True,
    ],
)
def test_a_look_up_that_does_not_show_the_effect_leaves_it_unknown(gate, task, service, add, answer):
    add(lookup_url="/calls/{idempotency_key}")
    assert looked_up(gate, task, service, answer) == "outcome_unknown"


@pytest.mark.parametrize(
    "answer",
    [
        {"id": "re_1", "amount": 5, "metadata": {}, "lines": []},
        {"refundId": "re_1"},
        {"status": "Succeeded", "error": None},
        {"object": "list", "data": [{"id": "re_1", "status": "succeeded"}], "has_more": False},
        [{"id": 1, "status": "failed"}, {"id": 2, "metadata": {"key": "KEY"}}],
        {"ok": True, "refund": {"id": 7}},
    ],
)
def test_a_look_up_that_shows_the_record_settles_it(gate, task, service, add, answer):
    add(lookup_url="/calls/{idempotency_key}")
    assert looked_up(gate, task, service, answer) == "succeeded"


@pytest.mark.parametrize(
    ("stage", "state"), [("open", "succeeded"), ("void", "failed"), ("succeeded", "outcome_unknown")]
)
def test_the_declaration_can_say_which_answers_are_proof(gate, task, service, add, stage, state):
    proofs = {"applied_if": {"data.0.stage": ("open", "shut")}, "not_applied_if": {"data.0.stage": "void"}}
    add(lookup_url="/calls/{idempotency_key}", **proofs)
    assert looked_up(gate, task, service, {"data": [{"id": 1, "stage": stage}]}) == state


@pytest.mark.parametrize(
    ("body", "state"),
    [
        (b"\n<!DOCTYPE html><title>Log in</title>", "outcome_unknown"),
        (b'{"closed": tr', "outcome_unknown"),
        ({"ok": False}, "outcome_unknown"),
        ({"status": "error"}, "outcome_unknown"),
        ({"data": None, "errors": [{"message": "no"}]}, "outcome_unknown"),
        ({"status": "declined", "error": None}, "succeeded"),
        ({"id": 7, "status": "pending"}, "succeeded"),
        (b"[ok] closed", "succeeded"),
        (b"", "succeeded"),
    ],
)
def test_a_200_that_is_no_receipt_is_no_success(task, service, add, body, state):
    add()
    service.answer = lambda _: (200, body)
    assert task.call("close", {"id": 1, "note": "declined"}).state == state
