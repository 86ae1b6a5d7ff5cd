"""An action's story, and the measures with their charts."""

import json
from dataclasses import dataclass

from fastapi import Response

from signoff.engine.queries import explain, measures
from signoff.engine.queries.measures import DAY, Measured
from signoff.insight import report
from signoff.model import times
from signoff.model.errors import SignoffError
from signoff.server.pages.visit import Pages, ThisVisit

router = Pages()

_SPANS = (7, 30, 90)
_WIDTH, _HEIGHT = 300, 70


@router.page("/explain")
def explain_page(visit: ThisVisit, id: str = "", full: str = "") -> Response:
    story = None
    try:
        if id.strip():
            story = explain.tell(visit.core, id, visit.caller, full=bool(full))
    except SignoffError as error:
        visit.problem = error
    policy = story and story.data["policy"] and json.dumps(story.data["policy"], indent=2, ensure_ascii=False)
    return visit.page("explain", id=id, story=story, policy=policy)


@dataclass(frozen=True)
class Bar:
    day: str
    value: float
    x: float
    width: float
    height: float


def _bars(found: Measured, name: str, days: int) -> list[Bar]:
    """One for each day that has a value, scaled to the highest."""
    first, step = int(found.until // DAY) - days, _WIDTH / (days + 1)
    values = {
        day: value for day, tally in sorted(found.by_day.items()) if (value := tally.measures()[name]) is not None
    }
    top = max(values.values(), default=0) or 1
    bars = []
    for day, value in values.items():
        x, height = round((day - first) * step, 1), max(round(_HEIGHT * value / top, 1), 1)
        bars.append(Bar(times.iso(day * DAY)[:10], value, x, round(step * 0.8, 1), height))
    return bars


@router.page("/insight")
def insight_page(visit: ThisVisit, days: int = 30) -> Response:
    days = days if days in _SPANS else 30
    found = measures.for_caller(visit.core, visit.caller, days * DAY, 100, parts=True)
    return visit.page(
        "insight",
        days=days,
        spans=_SPANS,
        data=report.data(found),
        findings=[words for _, words in report.findings(found)],
        verdict=report.verdict(found)[1],
        labels=report.LABELS,
        part_labels=report.PART_LABELS,
        figure=report.shown,
        charts={name: _bars(found, name, days) for name in report.LABELS},
        size=(_WIDTH, _HEIGHT),
    )
