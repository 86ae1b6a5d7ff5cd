"""Make a policy the one that every process on the database follows."""

from signoff.engine.change import SYSTEM
from signoff.engine.core import Core, administration
from signoff.model.errors import SignoffError
from signoff.model.records import PolicyRow, Setting
from signoff.policy.file import Source
from signoff.policy.rules import Policy


def activate(core: Core, policy: Policy, source: Source) -> None:
    with core.changing_task(administration("")) as change:
        active = change.session.get(Setting, "policy")
        if active is None or active.value != policy.version:
            if active and source.blank:
                raise SignoffError(
                    "invalid_policy",
                    f"{source.name} is empty, and would take away every rule of the active policy. "
                    "If that is meant, write {} in it.",
                )
            change.session.insert(PolicyRow(policy.version, policy.text), replace=True)
            change.session.insert(Setting("policy", policy.version), replace=True)
            replaces = active.value if active else None
            change.event("policy.activated", SYSTEM, version=policy.version, replaces=replaces, policy=policy.text)
