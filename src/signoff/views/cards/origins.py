"""The card's lines on where a call's addresses and numbers came from. Those in the user's own words get none."""

from collections.abc import Iterator

from signoff.model.origins import a_few, grouped
from signoff.model.phrase import Phrase, say
from signoff.views.action import Action
from signoff.views.cards.sheet import Line, Sheet


def lines(sheet: Sheet, action: Action) -> Iterator[Line]:
    sources = action._plan.sources

    def named(values: list[str]) -> list[Phrase | str]:
        return [*values] if sheet.full else [a_few(values)]

    for tool, values in grouped(sources, "content").items():
        for each in named(values):
            yield sheet.line(say("{values}: only in text that {tool} returned", values=each, tool=tool), "alert")
    for values in grouped(sources, "unknown").values():
        for each in named(values):
            yield sheet.line(say("{values}: not found in the user's words or in any result", values=each))
    for tool, values in grouped(sources, "record").items():
        for each in named(values):
            yield sheet.line(say("{values}: in a record that {tool} returned", values=each, tool=tool), "quiet")
