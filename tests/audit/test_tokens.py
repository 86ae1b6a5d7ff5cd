import hashlib
import time
from decimal import Decimal

import jwt
import pytest

from signoff import Execution, Target
from signoff.audit.keys import Keys
from signoff.audit.tokens import Signer, verify_token
from tests.support import approve, refused

KEYS = Keys([b"k" * 32])
CALL = {
    "tool": "refund",
    "args": {"order": 2**53 + 1, "amount": "128.00", "$note": "é"},
    "idempotency_key": "signoff-1",
    "targets": [{"type": "order", "id": "A1", "version": 7}],
    "tenant": "acme",
}


def token(keys=KEYS, age=0):
    targets = (Target("order", "A1", version=7, before="paid"),)
    run = Execution(idempotency_key="signoff-1", targets=targets, tenant="acme", actor="alice", plan_hash="p")
    return Signer(keys, "refund", CALL["args"]).sign(run, time.time() - age)


def test_a_function_tool_can_pass_its_token_to_a_service_that_has_only_the_public_key(gate, task):
    @gate.tool(effects={"money"})
    def refund(amount: Decimal, run: Execution) -> dict:
        args, key = {"amount": amount}, run.idempotency_key
        return verify_token(run.token, gate.public_key, tool="refund", args=args, idempotency_key=key)

    action = approve(gate, task.call("refund", {"amount": "128.00"})).wait()
    assert [action.result[claim] for claim in ("sub", "tenant", "plan_hash")] == ["alice", "default", action.plan_hash]


def test_the_hashes_are_those_of_the_texts_in_the_manual():
    claims = verify_token(token(), KEYS.public_key, **CALL)
    args = '{"$$note":"é","amount":"128.00","order":{"$int":"9007199254740993"}}'
    assert claims["args_hash"] == hashlib.sha256(args.encode()).hexdigest()
    assert claims["targets_hash"] == hashlib.sha256(b'[{"id":"A1","type":"order","version":7}]').hexdigest()


@pytest.mark.parametrize(
    "other",
    [
        {"tool": "refund.undo"},
        {"tenant": "other"},
        {"tenant": ""},
        {"idempotency_key": "signoff-2"},
        {"idempotency_key": None},
        {"args": CALL["args"] | {"order": 2**53}},
        {"args": CALL["args"] | {"more": None}},
        {"args": {"amount": float("nan")}},
        {"targets": []},
        {"targets": [{"type": "order", "id": "A2", "version": 7}]},
        {"targets": [{"type": "order", "id": "A1"}]},
        {"targets": CALL["targets"] * 2},
        {"targets": ["A1"]},
        {"targets": None},
    ],
    ids=str,
)
def test_a_token_covers_one_exact_call(other):
    with refused("token_mismatch"):
        verify_token(token(), KEYS.public_key, **CALL | other)


def test_a_token_lasts_five_minutes_and_allows_for_clocks_that_differ_a_little():
    for age in -20, 290:
        assert verify_token(token(age=age), KEYS.public_key, **CALL)["sub"] == "alice"
    for age in -600, 340:
        with refused("token_expired"):
            verify_token(token(age=age), KEYS.public_key, **CALL)


def test_only_a_whole_token_signed_by_the_gate_with_eddsa_passes():
    claims = verify_token(token(), KEYS.public_key, **CALL)
    for bad in [
        token(Keys([b"x" * 32])),
        jwt.encode(claims, None, algorithm="none"),
        jwt.encode(claims, KEYS.public_key, algorithm="HS256"),
        jwt.encode({name: claims[name] for name in claims.keys() - {"exp"}}, KEYS.signer, algorithm="EdDSA"),
        jwt.encode(claims | {"iss": "other"}, KEYS.signer, algorithm="EdDSA"),
        token()[:-4],
        *("", None, "\ud800"),
    ]:
        with refused("invalid_token"):
            verify_token(bad, KEYS.public_key, **CALL)


def test_a_public_key_may_come_from_a_file_and_a_bad_one_is_named():
    assert verify_token(token(), KEYS.public_key.upper() + "\r\n", **CALL)["aud"] == "refund"
    with refused("wrong_key", "64 hexadecimal"):
        verify_token(token(), "abcd", **CALL)
