"""The execution token: the gate's signed statement that this exact call was approved.

docs/reference/http-tools.md gives the claims and the hashes, for a verifier in another language.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from signoff.audit.keys import Keys
from signoff.model import bounds, canonical
from signoff.model.errors import SignoffError
from signoff.model.facts import Targets, named
from signoff.model.outcomes import Execution

ISSUER = "signoff"
LIFETIME = 300
#: How far the service's clock may be from the gate's.
LEEWAY = 30


def _hash(value: Any) -> str:
    return canonical.digest(canonical.dumps(canonical.plain(value, bounds.PREVIEW_BYTES)))


class Signer:
    """Signs for one action. Its arguments are hashed once, however many items it has."""

    def __init__(self, keys: Keys, tool: str, args: Mapping[str, Any]) -> None:
        self._keys, self._tool, self._args = keys, tool, args

    @cached_property
    def _args_hash(self) -> str:
        return _hash(self._args)

    def sign(self, run: Execution, now: float) -> str:
        import jwt

        claims = {
            "iss": ISSUER,
            "aud": self._tool,
            "sub": run.actor,
            "iat": int(now),
            "exp": int(now) + LIFETIME,
            "tenant": run.tenant,
            "args_hash": self._args_hash,
            "targets_hash": _hash(named(run.targets)),
            "plan_hash": run.plan_hash,
            "idempotency_key": run.idempotency_key,
        }
        return jwt.encode(claims, self._keys.signer, algorithm="EdDSA")


def verify_token(
    token: str,
    public_key: str,
    *,
    tool: str,
    args: Mapping[str, Any],
    idempotency_key: str,
    targets: Targets = (),
    tenant: str | None = None,
) -> dict[str, Any]:
    """Check that the gate approved exactly this call, and return the token's claims. It needs no database.

    Pass what the service is about to act on, and `gate.public_key`. A token can be replayed until it
    expires, so the service must also act only once on each idempotency key.
    """
    claims = _claims(token, public_key)
    try:
        hashes = _hash(args), _hash(named(targets))
    except (SignoffError, TypeError, AttributeError):
        raise _refused("token_mismatch", "The arguments or the targets are not in a form that a gate sends.") from None
    for what, claim, value in (
        ("another tool", "aud", tool),
        ("another tenant", "tenant", claims["tenant"] if tenant is None else tenant),
        ("another idempotency key", "idempotency_key", idempotency_key),
        ("other arguments", "args_hash", hashes[0]),
        ("other targets or versions than those in `targets`", "targets_hash", hashes[1]),
    ):
        if claims[claim] != value:
            raise _refused("token_mismatch", f"The execution token was issued for {what}.")
    return claims


def _claims(token: str, public_key: str) -> dict[str, Any]:
    import jwt
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
    except (ValueError, TypeError):
        raise SignoffError("wrong_key", "The public key is the 64 hexadecimal digits of `gate.public_key`.") from None
    required = ["aud", "sub", "iat", "exp", "tenant", "args_hash", "targets_hash", "plan_hash", "idempotency_key"]
    try:
        return jwt.decode(
            token, key, ["EdDSA"], issuer=ISSUER, leeway=LEEWAY, options={"require": required, "verify_aud": False}
        )
    except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError):
        raise _refused("token_expired", "The execution token has expired, or the two clocks disagree.") from None
    except (jwt.PyJWTError, UnicodeError):
        raise _refused("invalid_token", "The execution token is missing, or was not signed by this gate.") from None


def _refused(code: str, why: str) -> SignoffError:
    return SignoffError(code, f"{why} Do not carry out the call.")
