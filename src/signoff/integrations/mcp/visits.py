"""What the proxy knows of a host, and of each of its requests."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pydantic
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

Context = ServerRequestContext[Any, Any]
Json = dict[str, Any]

#: MCP Apps needs only resources and `_meta`. Other extensions have methods that the proxy does not pass.
_APPS = "io.modelcontextprotocol/ui"


def as_object(value: Any) -> Json:
    return dict(value) if isinstance(value, Mapping) else {}


def wire(model: pydantic.BaseModel) -> Json:
    return model.model_dump(by_alias=True, mode="json", exclude_none=True)


def united(one: Json, other: Json) -> Json:
    both = {key: united(one[key], each) for key, each in other.items() if type(one.get(key)) is type(each) is dict}
    return one | other | both


@dataclass(eq=False)
class Host:
    abilities: Json
    info: Json
    #: The least severe log message that it wants. With none it wants no log.
    level: str | None
    #: For the handshake revisions, once the handshake has ended.
    session: ServerSession | None = None

    @classmethod
    def of(cls, method: str, params: Any) -> "Host":
        """As a handshake or a stateless request describes it."""
        params = as_object(params)
        meta = as_object(params.get("_meta"))
        said = params.get("capabilities"), params.get("clientInfo"), "debug"
        if method != "initialize":
            keys = types.CLIENT_CAPABILITIES_META_KEY, types.CLIENT_INFO_META_KEY, types.LOG_LEVEL_META_KEY
            said = meta.get(keys[0]), meta.get(keys[1]), str(meta.get(keys[2]) or "")
        given = as_object(said[0])
        able = {name: given[name] for name in ("sampling", "elicitation", "roots") if isinstance(given.get(name), dict)}
        if _APPS in as_object(given.get("extensions")):
            able["extensions"] = {_APPS: given["extensions"][_APPS]}
        return cls(able, as_object(said[1]), said[2] or None)

    def can(self, request: types.InputRequest) -> bool:
        modes = self.abilities.get(request.method.partition("/")[0])
        if modes is None or not isinstance(request, types.ElicitRequest):
            return modes is not None
        return request.params.mode in modes or (request.params.mode == "form" and "url" not in modes)


@dataclass(eq=False)
class Visit:
    """One request of a host, with its retries that bring answers."""

    host: Host
    #: The host's latest message for it.
    context: Context
    #: What is passed on of the `_meta` that it came with.
    meta: Json
    #: Whether the host is waiting for the reply to `context`.
    is_open: bool = True
    #: Later requests for the same waiting call.
    heirs: "list[Visit]" = field(default_factory=list)
    was_asked: bool = False
    #: The `_meta` of the servers' results, for a reply that the proxy puts together.
    result_meta: Json = field(default_factory=dict)
    job: "asyncio.Future[Any] | None" = None
    woken: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def is_over(self) -> bool:
        return self.job.done() if self.job else not self.is_open

    @property
    def latest(self) -> "Visit":
        """The one that gets the server's messages."""
        newest_first = [*reversed(self.heirs), self]
        return next((each for each in newest_first if not each.is_over), newest_first[0])

    @property
    def is_stateless(self) -> bool:
        return self.context.protocol_version in MODERN_PROTOCOL_VERSIONS

    @property
    def progress_token(self) -> str | int | None:
        return as_object(as_object(self.context.params).get("_meta")).get("progressToken")
