"""`gate.policies`: read, compare, test and replace the database's active policy."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

from signoff.operations.declaration import PERSON, Declarer, Topic
from signoff.operations.values import Sent, about
from signoff.policy import file
from signoff.views.administration import Activation, PolicyChange, StoredPolicy, Tested

operation = Declarer("Policy")

#: A client reads the file itself, so that a mistake in it is reported with its line.
Given = Annotated[
    str | os.PathLike[str] | Mapping[str, Any],
    Sent(dict[str, Any], lambda given: file.load(given).as_written()),
    about("What a policy file holds, as JSON."),
]
Replaces = Annotated[str | None, about("Refuse it if the active version is not this one.")]


class Policies(Topic):
    @operation("GET /v1/policy", PERSON, resend=True, name="show_policy")
    def show(self, version: str | None = None) -> StoredPolicy:
        """Read the active policy, or one that was active."""

    def history(self) -> list[Activation]:
        """The activations, newest first."""
        return self._policy_history()[::-1]

    @operation("GET /v1/policy/history", PERSON, resend=True)
    def _policy_history(self) -> list[Activation]:
        """List the activations, oldest first."""

    @operation("POST /v1/policy/diff", PERSON, resend=True, name="diff_policy")
    def diff(self, policy: Given) -> PolicyChange:
        """Say what would change if this policy were activated."""

    @operation("POST /v1/policy/test", PERSON, resend=True, name="try_policy")
    def test(self, policy: Given | None = None) -> list[Tested]:
        """Run the `tests` of this policy, or of the active one."""

    @operation("POST /v1/policy/activate", PERSON, resend=True, name="activate_policy")
    def activate(self, policy: Given, *, by: str | None = None, replaces: Replaces = None) -> PolicyChange:
        """Make a policy the active one.

        From then on, only people change the active policy. If the active one has `changes`, the result holds
        a request, which must be approved first.
        """

    @operation("POST /v1/policy/rollback", PERSON, resend=False, name="roll_back_policy")
    def rollback(self, *, by: str | None = None, to: str | None = None, replaces: Replaces = None) -> PolicyChange:
        """Activate the policy that came before the active one, or the earlier version named in `to`."""
