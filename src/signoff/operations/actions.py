"""Deciding a plan. No decision runs the tool."""

from typing import Annotated

from signoff.operations.declaration import PERSON, PERSON_OR_APP, Declarer, Topic
from signoff.operations.values import Arguments, Ids, Names, PlanHash, about
from signoff.views.action import Action
from signoff.views.question import Question
from signoff.views.reports import Consequences, Decision, Grant

operation = Declarer("Actions")

#: Staff must give one.
_OwnReason = Annotated[
    str | None, about("Why. It is audited, and a model may repeat it to its user. Only the actor may leave it out.")
]
_PLANS = about("Each action's id, with the hash of the plan that the person saw. At most 50.")


class Actions(Topic):
    @operation("POST /v1/actions/{action}/approve", PERSON_OR_APP, resend=True, says_yes=True)
    def approve(self, id: str, *, by: str | None = None, plan_hash: PlanHash, channel: str = "library") -> Action:
        """Approve a plan.

        The vote is for the plan with this hash and no other. Like every decision, it does not run the tool.
        """

    @operation("POST /v1/actions/{action}/approve-and-allow", PERSON, resend=True)
    def approve_and_allow(
        self, id: str, *, by: str | None = None, plan_hash: PlanHash, channel: str = "library"
    ) -> Grant:
        """Approve a plan, and give the grant that its card offers.

        The grant allows the same programs in this folder and this task, for the time and the number of uses that the
        card shows. Either both the vote and the grant are stored, or neither is.
        """

    @operation("POST /v1/actions/{action}/reject", PERSON_OR_APP, resend=True)
    def reject(
        self,
        id: str,
        *,
        by: str | None = None,
        reason: _OwnReason = None,
        plan_hash: PlanHash | None = None,
        channel: str = "library",
    ) -> Action:
        """Reject a plan.

        The actor may decline any request that is made for them. That needs no reason and pauses nothing.
        """

    @operation("POST /v1/actions/{action}/reconsider", PERSON_OR_APP, resend=True, says_yes=True)
    def reconsider(self, id: str, *, by: str | None = None, plan_hash: PlanHash, channel: str = "library") -> Action:
        """Change the actor's own no into a yes, within an hour.

        The result is a new revision with the same arguments and facts. It is approved, or waits for staff.
        """

    @operation("POST /v1/approvals", PERSON, resend=True)
    def approve_together(
        self, plans: Annotated[dict[str, str], _PLANS], *, by: str | None = None, channel: str = "library"
    ) -> list[Decision]:
        """Approve several plans.

        A vote that is refused does not stop the others. A high-risk request is refused: it is decided alone.
        """

    @operation("POST /v1/rejections", PERSON, resend=True)
    def reject_together(
        self,
        plans: Annotated[dict[str, str | None], _PLANS],
        *,
        by: str | None = None,
        reason: _OwnReason = None,
        channel: str = "library",
    ) -> list[Decision]:
        """Reject several plans, as one decision.

        In each task it counts as one rejection towards `pause_after_rejections`. A vote that is refused does not stop
        the others. A high-risk request is refused: it is decided alone.
        """

    @operation("POST /v1/actions/{action}/consequences", PERSON, resend=True)
    def consequences(
        self,
        id: str,
        *,
        by: str | None = None,
        args: Arguments | None = None,
        along: Annotated[Names, about("Other actions that would be rejected with it.")] = (),
    ) -> Consequences:
        """Say what this person's approval, rejection or edit would do.

        With `args`, the edit is judged as it would be if it were saved. Nothing is changed.
        """

    @operation("POST /v1/actions/{action}/revoke", PERSON_OR_APP, resend=False)
    def revoke(self, id: str, *, by: str | None = None, reason: _OwnReason = None) -> Action:
        """Take back an unused approval.

        Before the quorum, this takes back one's vote or one's own request.
        """

    @operation("POST /v1/actions/{action}/edit", PERSON_OR_APP, resend=False)
    def edit(
        self,
        id: str,
        *,
        by: str | None = None,
        args: Arguments,
        reason: Annotated[str | None, about("Words for the model and the approvers.")] = None,
        plan_hash: PlanHash | None = None,
    ) -> Action:
        """Change the arguments.

        They replace all of the old ones, except secrets left out. The result is the new revision, with no votes.
        The actor may also correct a request that they have declined.
        """

    @operation("POST /v1/actions/{action}/narrow", PERSON_OR_APP, resend=False)
    def narrow(
        self,
        id: str,
        *,
        by: str | None = None,
        without: Annotated[Ids, about("A target's id, or its type and id: `invoice 7`. A step's id, number or tool.")],
        reason: Annotated[str | None, about("Why. It is audited, and a model may repeat it to its user.")] = None,
        plan_hash: PlanHash | None = None,
    ) -> Action:
        """Drop targets from an item-by-item batch, or steps from a sequence.

        The result is the new revision, with no votes. What is dropped never runs. Whoever narrows may still vote.
        """

    @operation("POST /v1/actions/{action}/lift-rejection", PERSON_OR_APP, resend=True)
    def lift_rejection(self, id: str, *, by: str | None = None) -> Action:
        """Let a rejected call be proposed again, before the hour is up.

        An app lifts only its user's own no.
        """

    @operation("POST /v1/actions/{action}/request-evidence", PERSON, resend=True)
    def request_evidence(self, id: str, *, by: str | None = None, text: str) -> Question:
        """Ask the agent or the actor for more, without rejecting.

        The request stays open, and its deadline does not move.
        """

    @operation("POST /v1/actions/{action}/seen", PERSON_OR_APP, resend=True)
    def mark_seen(self, id: str, *, by: str | None = None) -> None:
        """Say that a request is on this person's screen.

        Only the first time counts. It feeds the measure of approvals that come too fast to have been read.
        """
