"""`gate.channels`: the places to which notices go. Each change is an event in the tenant's audit."""

from collections.abc import Mapping
from typing import Annotated

from signoff.operations.declaration import PERSON, Declarer, Topic
from signoff.operations.values import Names, Sent
from signoff.views.administration import Channel

operation = Declarer("Notices")

Settings = Annotated[Mapping[str, str], Sent(dict[str, str], dict)]


class Channels(Topic):
    @operation("POST /v1/channels", PERSON, resend=False, name="add_channel")
    def add(
        self,
        name: str,
        *,
        webhook: str | None = None,
        apprise: str | None = None,
        slack: Settings | None = None,
        feishu: Settings | None = None,
        topics: Names = (),
        tiers: Names = (),
        roles: Names = (),
        language: str = "en",
        zone: str | None = None,
        tenant: str | None = None,
        by: str | None = None,
    ) -> Channel:
        """Add a channel.

        Give one of `webhook` and `apprise` as a URL, or `slack` or `feishu` as settings. They are stored encrypted.
        A webhook's `secret` is in this result and nowhere else.
        """

    @operation("POST /v1/channels/{channel}/link", PERSON, resend=True, name="link_channel")
    def link(
        self, name: str, person: str, address: str | None, *, tenant: str | None = None, by: str | None = None
    ) -> Channel:
        """Set an enrolled person's address on a channel, or with no `address` remove it.

        In chat, the address also says who they are.
        """

    @operation("POST /v1/channels/{channel}/test", PERSON, resend=False, name="test_channel")
    def test(
        self, name: str, person: str | None = None, *, tenant: str | None = None, by: str | None = None
    ) -> Channel:
        """Send a test message now, to the channel's own address or to a person's.

        On a channel with no address of its own, it goes by default to the caller, or to the only linked person.
        If it does not arrive, the error `delivery_failed` says why.
        """

    @operation("POST /v1/channels/{channel}/remove", PERSON, resend=False, name="remove_channel")
    def remove(self, name: str, *, tenant: str | None = None, by: str | None = None) -> None:
        """Remove a channel.

        Its unsent notices are dropped, and the buttons of its cards stop working.
        """

    @operation("GET /v1/channels", PERSON, resend=True, name="list_channels")
    def list(self, *, tenant: str | None = None) -> tuple[Channel, ...]:
        """List the channels, and how their deliveries are going."""
