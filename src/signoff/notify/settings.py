"""The settings of each kind of channel, and which notices a channel gets."""

from __future__ import annotations

import importlib
import importlib.util
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from signoff.engine.transaction.context import Core
from signoff.model import bounds
from signoff.model.errors import SignoffError, did_you_mean
from signoff.model.phrase import Phrase, say
from signoff.model.quorum import TIERS
from signoff.model.records import ChannelRow
from signoff.model.short_text import clip
from signoff.notify.message import Sender
from signoff.views.cards.reader import LANGUAGES, Reader

#: What a channel gets if it names no topics.
NEEDS_A_PERSON = ("request", "overdue", "expired", "question", "recovery", "paused", "break_glass")
TOPICS = (*NEEDS_A_PERSON, "outcome", "receipt", "freeze", "decision")
CHAT = ("slack", "feishu")
#: For each kind: the settings that it must have, those that it may have, and the library that it needs.
KINDS = {
    "webhook": (("url",), ("secret",), "standardwebhooks"),
    "apprise": (("url",), (), "apprise"),
    "slack": (("bot_token",), ("signing_secret", "app_token", "room", "api"), "slack_sdk"),
    "feishu": (("app_id", "app_secret"), ("encrypt_key", "verification_token", "room", "api"), "lark_oapi"),
}
_PUBLIC = ("room", "api", "app_id")


def invalid(why: Phrase | str) -> SignoffError:
    return SignoffError("invalid_channel", why)


def _among(given: Iterable[str] | str, known: Iterable[str], what: Phrase) -> list[str]:
    by_fold = {each.casefold(): each for each in known}
    names = [str(each).strip() for each in ([given] if isinstance(given, str) else given)]
    for name in names:
        if name.casefold() not in by_fold:
            choices = ", ".join(by_fold.values())
            about = {"name": f"{name!r:.60}", "hint": did_you_mean(name, by_fold.values()), "choices": choices}
            raise invalid(say("There is no {what} {name}.{hint} Choose from: {choices}.", what=what, **about))
    return sorted({by_fold[name.casefold()] for name in names})


@dataclass(frozen=True)
class Routing:
    topics: list[str]
    tiers: list[str]
    roles: list[str]
    language: str
    zone: str | None

    @classmethod
    def given(
        cls, topics: Iterable[str], tiers: Iterable[str], roles: Iterable[str], language: str, zone: str | None
    ) -> Routing:
        reader = Reader.choose(language, zone=zone)
        if reader.language[:2] != language[:2].lower():
            raise invalid(say("The languages are: {names}.", names=", ".join(LANGUAGES)))
        if zone and reader.zone is None:
            raise invalid(say("There is no time zone {zone}. Write one such as Asia/Shanghai.", zone=f"{zone!r:.60}"))
        named = sorted({bounds.name(role, "role") for role in ([roles] if isinstance(roles, str) else roles)})
        return cls(
            _among(topics, TOPICS, say("topic")), _among(tiers, TIERS[1:], say("tier")), named, reader.language, zone
        )

    @classmethod
    def of(cls, row: ChannelRow) -> Routing:
        return cls(**json.loads(row.routing))


def checked(kind: str, given: Mapping[str, Any]) -> dict[str, str]:
    """No message quotes a value, since most are secrets."""
    needed, optional, _ = KINDS[kind]
    _among(given, (*needed, *optional), say("{kind} setting", kind=kind))
    settings = {name.strip().lower(): str(value).strip() for name, value in given.items() if str(value or "").strip()}
    if lacking := [name for name in needed if name not in settings]:
        raise invalid(say("A {kind} channel needs: {names}.", kind=kind, names=", ".join(lacking)))
    if any(len(value) > 4096 or not value.isprintable() for value in settings.values()):
        raise invalid(say("A setting is one line of at most 4,096 characters."))
    for url in filter(None, [settings.get("api"), settings["url"] if kind == "webhook" else None]):
        try:
            usable = (parts := urlsplit(url)).scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise invalid(say("The address must start with https:// or http://, and name a host."))
    return settings


def is_installed(kind: str) -> bool:
    return importlib.util.find_spec(KINDS[kind][2]) is not None


def sender(kind: str, settings: dict[str, str]) -> Sender:
    if not is_installed(kind):
        raise SignoffError(
            "missing_extra", say("This needs Signoff's extra `{kind}`. Install it wherever a worker runs.", kind=kind)
        )
    made: Sender = importlib.import_module(f"signoff.notify.{kind}").Channel(settings)
    return made


def opened(core: Core, row: ChannelRow) -> dict[str, str]:
    settings: dict[str, str] = json.loads(core.keys.unseal(row.sealed, row.id))
    return settings


def is_shared(core: Core, row: ChannelRow) -> bool:
    """Whether it has an address of its own, besides those of the people who are linked to it."""
    settings = opened(core, row)
    return "room" in settings if row.kind in CHAT else row.kind == "webhook" or "{address}" not in settings["url"]


def destination(kind: str, settings: dict[str, str]) -> str:
    """Where it sends. A URL's user, path and query are left out, since any of them can be the credential."""
    if kind in CHAT:
        return " ".join(filter(None, [kind.title(), settings.get("app_id"), settings.get("room")]))
    if kind == "apprise":
        return str(importlib.import_module("signoff.notify.apprise").destination(settings["url"]))
    parts = urlsplit(settings["url"])
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{'/…' if parts.path.strip('/') or parts.query else ''}"


def without_secrets(text: str, settings: Mapping[str, str]) -> str:
    """A library's error may quote the address, of which any long part can be a credential."""
    secrets = [value for name, value in settings.items() if name not in _PUBLIC]
    parts = [part for value in secrets for part in value.translate(str.maketrans(":@?&=", "/////")).split("/")]
    for secret in sorted({*secrets, *(part for part in parts if len(part) >= 6)}, key=len, reverse=True):
        text = text.replace(secret, "…")
    return clip(" ".join(text.split()), 300)
