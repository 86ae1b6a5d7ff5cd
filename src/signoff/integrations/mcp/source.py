"""One server behind the proxy, with every variable filled in."""

import json
import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

import pydantic
from pydantic import AliasChoices, Field

from signoff.model import canonical
from signoff.model.errors import SignoffError

_PLACE = {"name", "command", "args", "env", "cwd", "url", "headers", "type", "inherits"}


class Unusable(SignoffError):
    """A server's settings cannot be followed. `path` leads from its entry to the key, as in `.args`."""

    def __init__(self, message: str, path: str = "") -> None:
        super().__init__("invalid_upstream", message)
        self.path = path


def is_among(tool: str, patterns: list[str]) -> bool:
    return any(tool == each or fnmatchcase(tool, each) for each in patterns)


class OAuth(pydantic.BaseModel):
    """Claude Code's and VS Code's `oauth`, or Cursor's `auth`."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", validate_by_name=True)

    client_id: str | None = Field(default=None, validation_alias=AliasChoices("clientId", "CLIENT_ID"))
    client_secret: str | None = Field(
        default=None, validation_alias=AliasChoices("clientSecret", "CLIENT_SECRET"), repr=False
    )
    scopes: list[str] = []
    callback_port: int | None = Field(default=None, validation_alias="callbackPort", ge=1, le=65535)
    metadata_url: str | None = Field(default=None, validation_alias="authServerMetadataUrl")
    redirect_uri: str | None = Field(default=None, validation_alias="redirectUri")
    issuer: str | None = None

    @pydantic.field_validator("scopes", mode="before")
    @classmethod
    def _listed(cls, given: object) -> object:
        return given.split() if isinstance(given, str) else given


class Source(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True)

    name: str
    alias: str | None = None
    command: str | None = None
    args: list[str] = []
    #: None takes a variable away.
    env: dict[str, str | None] = {}
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    #: A URL without one is tried as Streamable HTTP, then as SSE.
    type: Literal["stdio", "http", "sse"] | None = None
    oauth: OAuth | None = None
    #: The command gets the proxy's environment, as it would have had the host's.
    inherits: bool = False
    #: Patterns for the names of tools. A tool must match one in each of `only`, and none in `hidden`.
    only: list[list[str]] = []
    hidden: list[str] = []
    #: Seconds that the server has to answer a call.
    call_within: float | None = None

    @property
    def label(self) -> str:
        """The name, in the characters that a tool's name may have."""
        return self.alias or self.name

    @property
    def place(self) -> str:
        """Identifies this server, so that an approval does not hold for another server with the same tools."""
        folder = self.command and str(Path(self.cwd or ".").resolve())
        # Stored plans and task names hold this digest, so what goes into it must not change.
        known = self.model_dump(include=_PLACE) | {"disabled": False}
        return canonical.digest(json.dumps([known, folder], sort_keys=True))[:16]

    def offers(self, tool: str) -> bool:
        return all(is_among(tool, each) for each in self.only) and not is_among(tool, self.hidden)

    def environment(self) -> dict[str, str]:
        # Signoff's own settings would let the server reach the gate's database.
        own = {name: value for name, value in os.environ.items() if self.inherits and not name.startswith("SIGNOFF_")}
        return {name: value for name, value in (own | self.env).items() if value is not None}
