"""The execution token: the gate's signed word that this exact call was approved."""

from collections.abc import Mapping
from typing import Any

from signoff.audit.keys import Keys
from signoff.model import canonical
from signoff.model.outcomes import Execution

ISSUER = "signoff"
LIFETIME = 300


def arguments_hash(args: Mapping[str, Any]) -> str:
    return canonical.digest(canonical.dumps(canonical.plain(args)))


def sign(keys: Keys, run: Execution, tool: str, args: Mapping[str, Any], now: float) -> str:
    import jwt

    claims = {
        "iss": ISSUER,
        "aud": tool,
        "sub": run.actor,
        "iat": int(now),
        "exp": int(now) + LIFETIME,
        "tenant": run.tenant,
        "args_hash": arguments_hash(args),
        "plan_hash": run.plan_hash,
        "idempotency_key": run.idempotency_key,
    }
    return jwt.encode(claims, keys.signer, algorithm="EdDSA")
