"""What the routes of one server share."""

import asyncio
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from signoff.audit.keys import Keys
from signoff.engine.queries import Core, installation
from signoff.sdk.gate import Gate


@dataclass(frozen=True)
class Site:
    gate: Gate
    #: Where people reach it, with no closing slash. Links are made from this, never from a request's Host.
    url: str
    #: Set when the server begins to shut down. Long polls and streams end on it.
    closing: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def core(self) -> Core:
        return self.gate._core

    @property
    def keys(self) -> Keys:
        """For cookies and forms."""
        return installation.describe(self.core).keys

    def now(self) -> float:
        return installation.now(self.core)

    @property
    def secure(self) -> bool:
        return self.url.startswith("https://")


async def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(site_of)]
