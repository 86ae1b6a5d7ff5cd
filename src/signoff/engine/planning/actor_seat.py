"""Fit the policy's terms to one call, where they turn on who its actor is."""

from dataclasses import replace

from signoff.engine.transaction.roles_now import Standing
from signoff.model.names import NameSet
from signoff.model.ownership import belongs_to_others
from signoff.model.phrase import Phrase, say
from signoff.model.preview import Preview
from signoff.model.quorum import ACTOR, Terms, without_actor
from signoff.model.records import ActionRow, Setting
from signoff.model.revision_kinds import SAME_REQUEST
from signoff.policy.rules import L2, Policy
from signoff.policy.verdict import Blocked
from signoff.store import queries as q
from signoff.store.session import Session

#: Set in a database in which somebody had a role named `actor` before that became a seat.
_WAS_A_ROLE = "actor_was_a_role"


def kept(session: Session, row: ActionRow, terms: Terms) -> Terms:
    """Someone who was asked for their consent is asked again for each revision, whatever the policy says of that."""
    earlier: ActionRow | None = row
    while earlier and not earlier.terms_json and earlier.link in SAME_REQUEST and earlier.previous_id:
        earlier = session.get(ActionRow, earlier.previous_id)
    return terms.after(earlier.terms.actor) if earlier and terms.seats else terms


def fitted(
    session: Session, policy: Policy, standing: Standing, row: ActionRow, terms: Terms, preview: Preview
) -> tuple[Terms, Phrase | None]:
    """The terms, and a warning for the card. Someone who is not enrolled has no last word on what others own."""
    terms = kept(session, row, terms)
    if terms.confirmer and belongs_to_others(preview, row.actor) and row.actor not in standing.roster:
        why = say(
            "It touches what belongs to someone else, so {actor} cannot confirm it. Staff decide.", actor=row.actor
        )
        return replace(terms, confirmer=None), why
    if terms.actor is None:
        return terms, None
    _require_no_such_role(session, row.tenant)
    if not belongs_to_others(preview, terms.actor):
        return terms, None
    if not terms.staff.seats and terms.actor not in Standing.of(session, row.tenant, terms.actor).roster:
        seats = policy.spelled(without_actor(policy.tiers.l2.approvers)) or L2().approvers
        staff = Terms(seats, None, (row.actor,), terms.execute_within, backup_after=policy.tiers.l2.escalate_after)
        terms = staff.after(terms.actor)
    return terms, say("It touches what belongs to someone other than {actor}.", actor=terms.actor)


def _require_no_such_role(session: Session, tenant: str) -> None:
    """A policy that meant the role must not come to mean that people approve their own requests."""
    if session.get(Setting, _WAS_A_ROLE) and any(
        ACTOR in NameSet(roles) for roles in session.all(q.ROLES_HELD_IN, tenant=tenant)
    ):
        why = say(
            "In `approvers`, actor now means the person for whom the agent works, but people are enrolled with a role "
            "of that name. Give the role another name, for those people and in the policy."
        )
        raise Blocked("policy_error", why)
