"""A reader who gets amounts and times as their own country writes them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import MAX_PREC, localcontext
from functools import lru_cache

from babel import Locale, UnknownLocaleError, numbers
from babel.dates import format_date, format_time

from signoff.model import dates
from signoff.model.phrase import say
from signoff.model.preview import Money
from signoff.views.cards.reader import LANGUAGES, Reader, wished_for
from signoff.views.cards.text import visible

_OURS = {tag.partition("-")[0] for tag in LANGUAGES}
_TAGS_TRIED = 8
#: An amount with more digits than this on either side of its point is written plainly.
_DIGITS = 60


@lru_cache(256)
def _locale(wishes: str) -> Locale | None:
    """That of the language in which the text will be, if the wishes name one of ours."""
    tags = sorted(wished_for(wishes), key=lambda tag: tag.partition("-")[0] not in _OURS)
    for tag in tags[:_TAGS_TRIED]:
        for each in (tag, tag.partition("-")[0]):
            with suppress(ValueError, UnknownLocaleError):
                return Locale.parse(each, sep="-")
    return None


@dataclass(frozen=True, slots=True)
class CustomerReader(Reader):
    locale: Locale | None = None

    @classmethod
    def of(cls, *wishes: str | None, zone: str | None) -> CustomerReader:
        """Each wish is a tag or an Accept-Language header. One that we have no words for still sets the formats."""
        language = Reader.choose(*wishes).language
        locale = next(filter(None, (_locale(each) for each in wishes if each)), Locale("en"))
        return cls(language, None if zone is None else dates.zone_named(zone), locale=locale)

    def time(self, moment: datetime | float, *, seconds: bool = False) -> str:
        """With its date, since a card stays in a chat."""
        local = self._local(moment)
        clock = format_time(local.time(), "short", locale=self.locale) + ("" if self.zone else " UTC")
        return self.say(say("{date}, {clock}", date=format_date(local.date(), locale=self.locale), clock=clock))

    def money(self, money: Money) -> str:
        """Never rounded."""
        value, currency = money.amount, money.currency
        if max(abs(value.adjusted()), len(value.as_tuple().digits)) > _DIGITS:
            return visible(f"{value} {currency}")
        with localcontext(prec=MAX_PREC):
            if numbers.is_currency(currency):
                return numbers.format_currency(value, currency, locale=self.locale, decimal_quantization=False)
            number = numbers.format_decimal(value, locale=self.locale, decimal_quantization=False)
        return f"{number} {visible(currency)}"
