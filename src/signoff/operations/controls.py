"""Standing grants, break-glass, freezes and recovery."""

from typing import Annotated, Any

from signoff.model import bounds, canonical
from signoff.operations.declaration import ANYONE, PERSON, Declarer, Topic
from signoff.operations.values import PlanHash, Reason, Sent, Unseen, about
from signoff.views.action import Action, Case
from signoff.views.administration import Freeze
from signoff.views.base import one_of
from signoff.views.reports import Grant, Review, TaskState

operation = Declarer("Controls")

OUTCOMES = ("succeeded", "failed", "partial", "abandoned")
Force = Annotated[bool, about("Undo a call whose end was never reported, and lose any later change to its files.")]
Result = Annotated[Any, Sent(Any, lambda result: canonical.plain(result, bounds.RESULT_BYTES))]


class Controls(Topic):
    @operation("GET /v1/held-tasks", ANYONE, resend=True, name="list_held_tasks")
    def held_tasks(self, *, tenant: str | None = None) -> list[TaskState]:
        """List the tasks that a person holds, or that are paused until a person resumes them."""

    @operation("GET /v1/grants", ANYONE, resend=True, name="list_grants")
    def grants(self, *, task: str | None = None, tool: str | None = None, tenant: str | None = None) -> list[Grant]:
        """List the standing grants that can still be used."""

    @operation("GET /v1/grants/{grant}", ANYONE, resend=True, name="get_grant")
    def grant(self, id: str) -> Grant:
        """Read a standing grant, also one that has ended."""

    @operation("POST /v1/grants/{grant}/revoke", PERSON, resend=True)
    def revoke_grant(self, id: str, *, by: str | None = None) -> Grant:
        """Revoke a standing grant."""

    @operation("POST /v1/actions/{action}/break-glass", PERSON, resend=True)
    def break_glass(self, id: str, *, by: str | None = None, plan_hash: PlanHash, reason: Reason) -> Action:
        """Approve one plan alone, in an emergency.

        It raises an alert and opens a review.
        """

    def reviews(self, *, by: str | None = None, tenant: str | None = None) -> list[Review]:
        """The uses of break-glass that are still to be reviewed. With `by`, those that this person may review."""
        return self._list_reviews(mine=by is not None, by=by, tenant=tenant)

    @operation("GET /v1/reviews", PERSON, resend=True)
    def _list_reviews(
        self,
        *,
        mine: Annotated[bool, about("Only those that I may review.")] = False,
        by: str | None,
        tenant: str | None,
    ) -> list[Review]:
        """List the uses of break-glass that are still to be reviewed."""

    @operation("POST /v1/actions/{action}/review", PERSON, resend=True)
    def review(self, id: str, *, by: str | None = None, finding: str) -> Review:
        """Close the review of an action on which break-glass was used."""

    @operation("POST /v1/freezes", PERSON, resend=True)
    def freeze(
        self,
        *,
        by: str | None = None,
        reason: str,
        tenant: str | None = None,
        agent: str | None = None,
        tool: str | None = None,
        unseen: Unseen = False,
    ) -> Freeze:
        """Set a freeze.

        It stops the tenant's writes or, if one is named, every call of an agent or to a tool.
        A name that the gate has never met is refused, unless `unseen` is set.
        """

    @operation("POST /v1/freezes/lift", PERSON, resend=False)
    def unfreeze(
        self, *, by: str | None = None, tenant: str | None = None, agent: str | None = None, tool: str | None = None
    ) -> None:
        """Lift a freeze.

        Name it as it was set.
        """

    @operation("GET /v1/freezes", PERSON, resend=True, name="list_freezes")
    def freezes(self, *, tenant: str | None = None) -> list[Freeze]:
        """List the freezes in force."""

    @operation("GET /v1/recovery", PERSON, resend=True, name="list_recovery")
    def recovery(self, *, tenant: str | None = None) -> list[Case]:
        """List the actions whose outcome is in doubt, partial or contradicted, each with its history and advice."""

    @operation("GET /v1/actions/{action}/case", PERSON, resend=True)
    def _get_case(self, id: str) -> Case:
        """Read an action with its attempts, what was found, and the advice."""

    @operation("POST /v1/actions/{action}/resolve", PERSON, resend=False)
    def resolve(
        self,
        id: str,
        *,
        by: str | None = None,
        outcome: Annotated[str, one_of(OUTCOMES)],
        evidence: str,
        result: Result = None,
        channel: str = "library",
    ) -> Action:
        """Record what became of an action: `succeeded`, `failed`, `partial` or `abandoned`.

        An operator records any but `failed`. That one unlocks a repeat, so it takes the plan's own
        quorum, and the action waits until they have all said so. In a batch, this settles the item in doubt.
        """

    @operation("POST /v1/actions/{action}/check-again", PERSON, resend=True)
    def check_again(self, id: str, *, by: str | None = None) -> Action:
        """Have the tool's reconciler ask the provider once more."""

    @operation("POST /v1/actions/{action}/compensate", PERSON, resend=False)
    def compensate(self, id: str, *, by: str | None = None) -> Action:
        """Propose undoing what an action applied.

        The result is a new action, under its own policy. For a sequence, it undoes the finished steps, the last first.
        """

    @operation("POST /v1/actions/{action}/remainder", PERSON, resend=False)
    def remainder(self, id: str, *, by: str | None = None) -> Action:
        """Propose the items of a partial batch, or the steps of a stopped sequence, that were not done."""

    @operation("POST /v1/actions/{action}/undo", PERSON, resend=False)
    def undo(self, id: str, *, by: str | None = None, force: Force = False) -> Action:
        """Restore the files that an action changed, from its undo copy.

        It refuses, and changes nothing, if one of them has changed since.
        """

    @operation("POST /v1/actions/{action}/undo-report", PERSON, resend=False)
    def _report_undo(
        self,
        id: str,
        *,
        by: str | None,
        force: Force = False,
        restored: Annotated[
            int | None, about("How many paths were restored. Left out, the undo is about to begin.")
        ] = None,
    ) -> Action:
        """Record an undo whose copy is on the caller's own machine."""
