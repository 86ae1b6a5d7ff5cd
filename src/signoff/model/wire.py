"""Targets as they travel to a service, and as the execution token binds them."""

from collections.abc import Iterable, Mapping
from typing import Any

from signoff.model.preview import Target

Targets = Iterable[Target | Mapping[str, Any]]


def named(targets: Targets) -> list[dict[str, Any]]:
    """Which thing, and the version to expect."""
    fields = (target.to_json() if isinstance(target, Target) else target for target in targets)
    return [{name: each[name] for name in ("type", "id", "version") if each.get(name) is not None} for each in fields]
