"""Make a policy the one that every process on the database follows."""

from signoff.engine.change import SYSTEM
from signoff.engine.core import Core, administration
from signoff.model.records import PolicyRow, Setting
from signoff.policy.rules import Policy


def activate(core: Core, policy: Policy) -> None:
    with core.changing_task(administration("")) as change:
        active = change.session.get(Setting, "policy")
        if active is None or active.value != policy.version:
            change.session.insert(PolicyRow(policy.version, policy.text), replace=True)
            change.session.insert(Setting("policy", policy.version), replace=True)
            replaces = active.value if active else None
            change.event("policy.activated", SYSTEM, version=policy.version, replaces=replaces, policy=policy.text)
