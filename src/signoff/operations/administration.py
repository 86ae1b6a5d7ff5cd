"""`gate.people` and `gate.tokens`. Each change is an event in the tenant's audit; `by` names its author."""

from typing import Annotated

from signoff.operations.declaration import PERSON, Declarer, Topic
from signoff.operations.values import Duration, Names, Unseen, Until, about, name_of
from signoff.views.administration import Invitation, Person, Token

operation = Declarer("Administration")

PersonId = Annotated[str, name_of("person's id")]


class People(Topic):
    @operation("PUT /v1/people/{person}", PERSON, resend=True, name="add_person", required=("roles",))
    def add(self, id: PersonId, roles: Names = (), *, tenant: str | None = None, by: str | None = None) -> Person:
        """Enrol a person, or replace their roles under any spelling of their id.

        A disabled person stays disabled.
        """

    def invite(self, id: str, *, tenant: str | None = None, by: str | None = None) -> str:
        """A link with which an enrolled person sets their password for the inbox. It works once."""
        return self._invite_person(id, tenant=tenant, by=by).url

    @operation("POST /v1/people/{person}/invite", PERSON, resend=True)
    def _invite_person(self, id: PersonId, *, tenant: str | None, by: str | None) -> Invitation:
        """Make a one-time link with which a person sets a password."""

    @operation("POST /v1/people/{person}/disable", PERSON, resend=True, name="disable_person")
    def disable(self, id: PersonId, *, tenant: str | None = None, by: str | None = None) -> Person:
        """Disable a person.

        Their tokens and sessions end for good, and their votes on plans not yet sent stop counting.
        On a `Gate` with no `tenant`, this holds in every tenant, except one whose only admin they are.
        """

    @operation("POST /v1/people/{person}/enable", PERSON, resend=True, name="enable_person")
    def enable(self, id: PersonId, *, tenant: str | None = None, by: str | None = None) -> Person:
        """Enable a person again.

        No earlier token, session, invitation or link works again.
        """

    @operation("POST /v1/people/{person}/away", PERSON, resend=True, name="set_away")
    def away(
        self,
        id: PersonId,
        until: Until | None,
        *,
        delegate: str | None = None,
        tenant: str | None = None,
        by: str | None = None,
    ) -> Person:
        """Say that a person is away or, with no `until`, that they are back.

        Their requests go to `delegate`, who may fill one seat in their place. An admin may say it for anyone.
        """

    @operation("POST /v1/on-call", PERSON, resend=True, name="set_on_call")
    def on_call(
        self, role: str, people: Names, *, until: Until | None = None, tenant: str | None = None, by: str | None = None
    ) -> None:
        """Set who is on call for a role.

        With nobody on call, all who have the role are told.
        """

    @operation("GET /v1/people", PERSON, resend=True, name="list_people")
    def list(self, *, tenant: str | None = None) -> tuple[Person, ...]:
        """List the people."""


class Tokens(Topic):
    @operation("POST /v1/tokens", PERSON, resend=False, name="create_token")
    def create(
        self,
        *,
        agent: str | None = None,
        person: str | None = None,
        app: str | None = None,
        tenant: str | None = None,
        tools: Annotated[Names, about("The only tools, by name or pattern, that an agent may use.")] | None = None,
        actors: Annotated[Names, about("The only actors that an agent or an app may name.")] | None = None,
        for_actor: Annotated[str | None, about("The one actor whose roles an agent's calls carry.")] = None,
        lasting: Duration | None = None,
        unseen: Unseen = False,
        by: str | None = None,
    ) -> Token:
        """Make a token for an agent, an enrolled person, or an app that relays its users' confirmations.

        Its `secret` is in this result and nowhere else. An agent's calls carry none of the actor's roles, unless
        the token is `for_actor`. A near miss for the name of a known tool or tenant is refused, unless `unseen` is set.
        """

    @operation("POST /v1/tokens/{token}/revoke", PERSON, resend=True, name="revoke_token")
    def revoke(self, id: str, *, tenant: str | None = None, by: str | None = None) -> Token:
        """Revoke a token."""

    @operation("GET /v1/tokens", PERSON, resend=True, name="list_tokens")
    def list(self, *, tenant: str | None = None) -> tuple[Token, ...]:
        """List the tokens, without their secrets."""
