"""`gate.policies`: read, compare, test and replace the database's active policy."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

from signoff.engine.decisions import policies as policy_change
from signoff.engine.planning import active_policy, policy_tests
from signoff.engine.queries import snapshots
from signoff.engine.transaction.context import Core
from signoff.policy import changes, file
from signoff.policy.rules import Policy
from signoff.runtime.io import BLOCKING, run
from signoff.views.administration import Activation, PolicyChange, StoredPolicy, Tested

Given: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class Policies:
    def __init__(self, core: Core) -> None:
        self._core = core

    def show(self, version: str | None = None) -> StoredPolicy:
        """The active policy, or one that was active."""
        core = self._core
        with core.db.read() as session:
            active = core.active_policy(session)
            policy = active if version is None else active_policy.once_active(core, session, version)
            apart = tuple(active_policy.apart(core, session))
        return StoredPolicy(policy.version, policy.version == active.version, policy.as_written(), apart)

    def history(self) -> list[Activation]:
        """Newest first."""
        with self._core.db.read() as session:
            return active_policy.history(session)

    def diff(self, policy: Given) -> PolicyChange:
        """What would change if this policy were activated."""
        new = file.load(policy)
        with self._core.db.read() as session:
            active = self._core.active_policy(session)
        return PolicyChange(new.version, active.version, tuple(changes.between(active, new)), False, None)

    def test(self, policy: Given | None = None) -> list[Tested]:
        """Run the `tests` of this policy, or of the active one."""
        with self._core.db.read() as session:
            tested = self._core.active_policy(session) if policy is None else file.load(policy)
        return policy_tests.run(tested, policy_tests.effects_known(self._core))

    def activate(self, policy: Given, *, by: str, replaces: str | None = None) -> PolicyChange:
        """From now on, only people change the active policy. With `replaces`, it is refused if another is active."""
        return self._activate(
            file.load(policy), "The policy" if isinstance(policy, Mapping) else str(policy), by, replaces
        )

    def rollback(self, *, by: str, to: str | None = None, replaces: str | None = None) -> PolicyChange:
        """Activate the policy that came before the active one, or an earlier version."""
        core = self._core
        with core.db.read() as session:
            policy = (
                active_policy.previous(core, session) if to is None else active_policy.once_active(core, session, to)
            )
        return self._activate(policy, f"The policy {policy.version}", by, replaces)

    def _activate(self, policy: Policy, name: str, by: str, replaces: str | None) -> PolicyChange:
        done = run(policy_change.activate(self._core, BLOCKING, policy, name, by, replaces))
        request = snapshots.action(self._core, done.request) if done.request else None
        is_active = request is None or request.state == "succeeded"
        return PolicyChange(done.version, done.replaces, done.differences, is_active, request)
