"""The card's lines on where a call's addresses and numbers came from. Those in the user's own words get none."""

from collections.abc import Iterator

from signoff.model.origins import Origin, a_few, grouped
from signoff.model.phrase import Phrase, say
from signoff.views.action import Action
from signoff.views.cards.sheet import Line, Sheet


def lines(sheet: Sheet, action: Action) -> Iterator[Line]:
    def each_of(origin: Origin) -> Iterator[tuple[Phrase | str, str | None]]:
        for tool, values in grouped(action._plan.sources, origin).items():
            yield from ((each, tool) for each in (values if sheet.full else [a_few(values)]))

    for values, tool in each_of("content"):
        yield sheet.line(say("{values}: only in text that {tool} returned", values=values, tool=tool), "alert")
    for values, _ in each_of("unknown"):
        yield sheet.line(say("{values}: not found in the user's words or in any result", values=values))
    for values, tool in each_of("record"):
        yield sheet.line(say("{values}: in a record that {tool} returned", values=values, tool=tool), "quiet")
