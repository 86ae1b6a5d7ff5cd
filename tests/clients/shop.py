"""The gate that the TypeScript client's tests call."""

from collections import Counter
from typing import Any

from signoff import Gate

POLICY = {
    "never": [{"name": "switched-off", "tools": ["forbidden"]}],
    "rules": [{"name": "staff-too", "tools": ["close_account", "refund"], "approvers": ["actor", "supervisor"]}],
}

gate = Gate(policy=POLICY, executor_timeout=6)
counts = Counter()


@gate.tool(effects={"read"})
def echo(value: Any) -> Any:
    return value


@gate.tool(effects={"reversible"})
def count(name: str, by: int = 1) -> int:
    counts[name] += by
    return counts[name]


@gate.tool(effects={"external"})
def mail(to: str, body: str) -> str:
    return f"sent to {to}"


@gate.tool(effects={"irreversible"})
def close_account(name: str) -> str:
    return "closed"
