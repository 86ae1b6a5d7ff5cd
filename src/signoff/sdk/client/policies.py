"""`client.policies`: the methods of the gate's, for the token of a person in the default tenant."""

from __future__ import annotations

from typing import Any

from signoff.policy import file
from signoff.runtime.io import BLOCKING, run
from signoff.sdk.client.admin import check
from signoff.sdk.client.remote import Remote
from signoff.sdk.policies import Given
from signoff.views import wire
from signoff.views.administration import Activation, PolicyChange, StoredPolicy, Tested


class Policies:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def _post(self, step: str, policy: Given | None = None, **body: Any) -> Any:
        """A file is read here, so that a mistake in it is reported with its line."""
        body |= {} if policy is None else {"policy": file.load(policy).as_written()}
        return run(self._remote.post(BLOCKING, f"/policy/{step}", repeatable=step != "rollback", **body))

    def show(self, version: str | None = None) -> StoredPolicy:
        return wire.load(StoredPolicy, run(self._remote.get(BLOCKING, "/policy", version=version)))

    def history(self) -> list[Activation]:
        return wire.load(list[Activation], list(self._remote.each("/policy/history")))[::-1]

    def diff(self, policy: Given) -> PolicyChange:
        return wire.load(PolicyChange, self._post("diff", policy), self._remote)

    def test(self, policy: Given | None = None) -> list[Tested]:
        return [Tested(**each) for each in self._post("test", policy)["items"]]

    def activate(self, policy: Given, *, by: str | None = None, replaces: str | None = None) -> PolicyChange:
        check(self._remote, None, by)
        return wire.load(PolicyChange, self._post("activate", policy, replaces=replaces), self._remote)

    def rollback(self, *, by: str | None = None, to: str | None = None, replaces: str | None = None) -> PolicyChange:
        check(self._remote, None, by)
        return wire.load(PolicyChange, self._post("rollback", to=to, replaces=replaces), self._remote)
