"""Who is calling."""

from __future__ import annotations

from dataclasses import dataclass

from signoff.model import bounds
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.model.words import word
from signoff.views.administration import Token

#: Starts the name of a channel through which a vote came as a click in chat.
CHAT = "chat:"


@dataclass(frozen=True)
class Caller:
    """`Caller(tenant, name)` is a signed-in person. `Caller.of(token)` is whoever presented that token."""

    tenant: str
    name: str
    #: agent, app or person.
    kind: str = "person"
    #: What limits an agent or an app.
    token: Token | None = None
    #: Where their votes come from, for the audit.
    channel: str = "api"
    #: The address at which they reached the server, for links that are made for them.
    site_url: str | None = None
    #: Code that holds the gate. It reads everything and administers with no role, but decides only as `name`.
    trusted: bool = False
    #: Trusted code that named no tenant.
    any_tenant: bool = False

    @classmethod
    def of(cls, token: Token) -> Caller:
        if token.kind in ("agent", "app"):
            channel = f"app:{token.name}"[: bounds.NAME_LENGTH] if token.kind == "app" else "api"
            return cls(token.tenant, token.name, token.kind, token, channel)
        return cls(token.tenant, token.name)

    @property
    def person(self) -> str:
        """The name under which a decision is made. Trusted code must give one too."""
        if self.name == "":
            raise SignoffError("invalid_name", "Say which person does this: by=.")
        return self.name

    @property
    def who(self) -> str:
        """As the audit names them."""
        return f"{self.kind}:{self.name}"


def forbidden(caller: Caller, what: str) -> SignoffError:
    if caller.token:
        return SignoffError("forbidden", f"The token of the {caller.kind} {caller.name} does not cover {what}.")
    return SignoffError(
        "forbidden",
        say("{by} may not read {what}. An admin can give a role that does.", by=caller.name, what=word(what)),
    )
