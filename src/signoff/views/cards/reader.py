"""The language and time zone of the person who reads a card, a page or a message.

A catalog in `translations/` is read directly, with no compiling. What it lacks is shown in English.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from babel.dates import format_date
from babel.messages.pofile import read_po

from signoff.model.errors import SignoffError
from signoff.model.phrase import Phrase, plain, say, values_in
from signoff.model.words import role_word

ENGLISH = "en"
#: Each language's tag, and its name in that language.
LANGUAGES = {ENGLISH: "English", "zh-Hans": "简体中文"}
CATALOGS = Path(__file__).with_name("translations")

_LANGUAGE_RANGE = re.compile(r"\s*([a-z][\w-]*)(?:[.@][\w.@-]*)?\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?)\s*)?", re.IGNORECASE)
_LONGEST_HEADER = 500
#: A template with less fixed text than this would fit sentences that are not ours.
_SHORTEST_FIXED_PART = 10
#: In any sentence, the values with these names are roles. A list of them may have been joined already.
_ROLE_VALUES = ("role", "roles")
_BETWEEN_NAMES = re.compile("(, |、)")
_UNITS = ((86400, say("{count} d")), (3600, say("{count} h")), (60, say("{count} min")), (1, say("{count} s")))


@cache
def _catalog(language: str) -> Mapping[str, str]:
    if language == ENGLISH:
        return {}
    with (CATALOGS / f"{language}.po").open("rb") as file:
        return {str(entry.id): str(entry.string) for entry in read_po(file) if entry.string and not entry.fuzzy}


@cache
def _sentences(language: str) -> list[tuple[str, str]]:
    """The templates that are whole sentences, each with its longest fixed part. The most telling comes first."""
    fixed = {each: re.split(r"\{\w+\}", each) for each in _catalog(language) if each.endswith((".", "}"))}
    ranked = sorted(fixed, key=lambda each: -len("".join(fixed[each])))
    return [(each, part) for each in ranked if len(part := max(fixed[each], key=len)) >= _SHORTEST_FIXED_PART]


@lru_cache(1024)
def _recognised(language: str, text: str) -> Phrase | None:
    for template, part in _sentences(language):
        if part in text and (values := values_in(template, text)) is not None:
            inner = {"why": _recognised(language, values["why"]) or values["why"]} if "why" in values else {}
            return Phrase(template, {**values, **inner})
    return None


def wished_for(preferences: str) -> list[str]:
    """The tags in one such as `zh_CN.UTF-8`, or in a whole Accept-Language header: best first, and like `zh-cn`."""
    found = filter(None, map(_LANGUAGE_RANGE.fullmatch, preferences[:_LONGEST_HEADER].split(",")))
    ranked = sorted(((each[1].lower(), float(each[2] or 1)) for each in found), key=lambda each: -each[1])
    return [tag.replace("_", "-") for tag, weight in ranked if weight]


def _language(preferences: str) -> str | None:
    ours = {tag.partition("-")[0]: tag for tag in LANGUAGES}
    return next(filter(None, (ours.get(tag.partition("-")[0]) for tag in wished_for(preferences))), None)


def _zone(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name) if re.fullmatch(r"[\w+-]{1,30}(/[\w+-]{1,30}){0,2}", name) else None
    except (KeyError, ValueError, OSError):
        return None


@dataclass(frozen=True, slots=True)
class Reader:
    """Everything it returns is plain text, which the caller escapes for its medium."""

    #: One of `LANGUAGES`, fit for HTML's `lang`.
    language: str = ENGLISH
    #: Where it is not known, times are in UTC and say so.
    zone: tzinfo | None = None
    #: With this, a time on the same day goes without its date. Leave it out for what may be read another day.
    now: datetime | None = None

    @classmethod
    def choose(cls, *preferences: str | None, zone: str | None = None, now: datetime | None = None) -> Reader:
        """Take the first supported preference, such as a saved choice and then Accept-Language. Skip invalid ones."""
        language = next(filter(None, (_language(each or "") for each in preferences)), ENGLISH)
        return cls(language, _zone(zone or ""), now)

    def say(self, value: Any) -> str:
        """A phrase, a refusal, or any value that a phrase may hold."""
        if isinstance(value, Phrase):
            return value.render(self._translate, self.say) if self.language == ENGLISH else self._translated(value)
        if isinstance(value, SignoffError):
            return self._refusal(value)
        if isinstance(value, datetime):
            return self.time(value)
        if isinstance(value, timedelta):
            return self.duration(value)
        # Both languages group digits alike. Money keeps every digit and its currency's code: ¥ and $ are ambiguous.
        return plain(value)

    def time(self, moment: datetime | float, *, seconds: bool = False) -> str:
        local = self._local(moment)
        clock = local.strftime("%H:%M:%S" if seconds else "%H:%M") + ("" if self.zone else " UTC")
        if self.now and self._local(self.now).date() == local.date():
            return self.say(say("{clock} today", clock=clock))
        date = format_date(local.date(), locale=self.language.replace("-", "_"))
        return self.say(say("{date}, {clock}", date=date, clock=clock))

    def _local(self, moment: datetime | float) -> datetime:
        zone = self.zone or UTC
        return moment.astimezone(zone) if isinstance(moment, datetime) else datetime.fromtimestamp(moment, zone)

    def duration(self, length: timedelta | float) -> str:
        """Its two largest units, of which the second may be left out: `1 h 30 min`."""
        total = max(length.total_seconds() if isinstance(length, timedelta) else length, 0)
        rest = round(total)
        counts: list[tuple[int, Phrase]] = []
        for size, unit in _UNITS:
            count, rest = divmod(rest, size)
            if count or counts:
                counts.append((count, unit))
        parts = [Phrase(unit.template, {"count": count}) for count, unit in counts[:2] if count]
        return " ".join(map(self.say, parts or [say("{count} s", count=f"{total:.2g}")]))

    def join(self, things: Iterable[Any]) -> str:
        return self.say(say(", ")).join(map(self.say, things))

    def roles(self, names: str) -> str:
        """One role, or several with commas between them."""
        return "".join(self.say(say(", ") if part == ", " else role_word(part)) for part in _BETWEEN_NAMES.split(names))

    def _translated(self, phrase: Phrase, *, of_roles: bool = False) -> str:
        while isinstance(instead := phrase.values.get("instead"), Phrase) and phrase.template == "{why}":
            phrase = instead
        if "recorded" in phrase.values and isinstance(text := phrase.values.get("text"), str):
            phrase = _recognised(self.language, text) or phrase
        values = {}
        for name, value in phrase.values.items():
            is_role = name in _ROLE_VALUES or (of_roles and name in ("first", "second"))
            if isinstance(value, Phrase):
                values[name] = self._translated(value, of_roles=is_role)
            else:
                values[name] = self.roles(value) if is_role and isinstance(value, str) else self.say(value)
        return self._translate(phrase.template).format_map(values)

    def _translate(self, template: str) -> str:
        return _catalog(self.language).get(template, template)

    def _refusal(self, error: SignoffError) -> str:
        """An error that is meant for engineers has no translation. Its English text is quoted in full."""
        if error._phrase is None and self.language != ENGLISH:
            return self.say(say("That could not be done: {why}", why=error.message))
        return self.say(error._phrase or error.message)
