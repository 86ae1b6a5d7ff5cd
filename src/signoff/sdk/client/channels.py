"""`client.channels`: the methods of the gate's, for an admin's token."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from signoff.runtime.io import BLOCKING, run
from signoff.sdk.client.admin import check, names
from signoff.sdk.client.connection import path
from signoff.sdk.client.remote import Remote
from signoff.views import wire
from signoff.views.administration import Channel


class Channels:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote

    def _post(self, where: str, tenant: str | None, by: str | None, /, **body: Any) -> Any:
        check(self._remote, tenant, by)
        return run(self._remote.post(BLOCKING, where, repeatable=where.endswith("/link"), **body))

    def add(
        self,
        name: str,
        *,
        webhook: str | None = None,
        apprise: str | None = None,
        slack: Mapping[str, str] | None = None,
        feishu: Mapping[str, str] | None = None,
        topics: Iterable[str] = (),
        tiers: Iterable[str] = (),
        roles: Iterable[str] = (),
        language: str = "en",
        zone: str | None = None,
        tenant: str | None = None,
        by: str | None = None,
    ) -> Channel:
        kinds = {
            "webhook": webhook,
            "apprise": apprise,
            "slack": slack and dict(slack),
            "feishu": feishu and dict(feishu),
        }
        routing = {"topics": names(topics), "tiers": names(tiers), "roles": names(roles)}
        return wire.load(
            Channel, self._post("/channels", tenant, by, name=name, language=language, zone=zone, **kinds, **routing)
        )

    def link(
        self, name: str, person: str, address: str | None, *, tenant: str | None = None, by: str | None = None
    ) -> Channel:
        return wire.load(
            Channel, self._post(path("channels", name, "link"), tenant, by, person=person, address=address)
        )

    def test(
        self, name: str, person: str | None = None, *, tenant: str | None = None, by: str | None = None
    ) -> Channel:
        return wire.load(Channel, self._post(path("channels", name, "test"), tenant, by, person=person))

    def remove(self, name: str, *, tenant: str | None = None, by: str | None = None) -> None:
        self._post(path("channels", name, "remove"), tenant, by)

    def list(self, *, tenant: str | None = None) -> tuple[Channel, ...]:
        check(self._remote, tenant)
        return wire.load(tuple[Channel, ...], list(self._remote.each("/channels")))
