"""Every target of a request, searched and sorted, with tick boxes to drop some.

The ticks are in the page's address, so they outlast searching, paging and going back, with no script and no storage.
Each is a place in one plan, and a plan never changes.
"""

import base64
import zlib
from collections.abc import Collection
from dataclasses import replace
from typing import Annotated, Any

from fastapi import Query, Response

from signoff.engine.queries import Loaded, allowed_steps, snapshots
from signoff.model import narrowing, step_targets
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.server.pages.inbox.lists import title_of
from signoff.server.pages.inbox.request import show
from signoff.server.pages.visit import Pages, ThisVisit, Visit
from signoff.views.cards.target_list import UNUSUAL, TargetList

router = Pages()

_A_PAGE = 100
_CONFIRMED = 20
Boxes = Annotated[list[int], Query(default_factory=list)]


def _packed(places: Collection[int]) -> str:
    bits = bytearray(max(places, default=-1) // 8 + 1)
    for place in places:
        bits[place // 8] |= 1 << place % 8
    return base64.urlsafe_b64encode(zlib.compress(bits, 9)).decode().rstrip("=") if places else ""


def _ticked(listed: TargetList, packed: str, boxes: Collection[int] = ()) -> set[int]:
    """`packed` holds the ticks of other pages. A damaged address is refused, or some would be lost unnoticed."""
    if packed == UNUSUAL:
        return set(listed.marks)
    try:
        reader = zlib.decompressobj()
        bits = reader.decompress(base64.urlsafe_b64decode(packed + "=="), listed.total // 8 + 2)
        places = {*boxes, *(at for at in range(8 * len(bits)) if bits[at // 8] >> at % 8 & 1)}
        if (reader.eof or not packed) and all(0 <= place < listed.total for place in places):
            return places
    except (ValueError, zlib.error):
        pass
    raise SignoffError("invalid_form", say("This address is damaged, so its ticks cannot be read. Start again."))


def _may_drop(visit: Visit, loaded: Loaded) -> bool:
    return "narrow" in allowed_steps.on_plan(visit.core, loaded, visit.by)


@router.page("/actions/{id}/targets")
def targets(
    visit: ThisVisit,
    id: str,
    drop: Boxes,
    q: str = "",
    sort: str = UNUSUAL,
    after: int = 0,
    ticks: str = "",
    only: bool = False,
    do: str = "",
) -> Response:
    loaded = visit.action(id)
    q, only = ("", False) if do == "clear" else (q, only)
    listed, start = TargetList(snapshots.action(visit.core, loaded)), max(after, 0)
    may_drop, ticked, found = _may_drop(visit, loaded), _ticked(listed, ticks, drop), listed.find(q, sort)
    if ticked and not may_drop:
        return _too_late(visit, id)
    if do in ("all", "none"):
        ticked, only = ticked | set(found) if do == "all" else set(), False
    found = [place for place in found if place in ticked] if only else found
    shown = found[start : start + _A_PAGE]
    end = start + len(shown)
    context: dict[str, Any] = {"row": loaded.row, "title": title_of(loaded.row), "listed": listed}
    context |= {"q": q, "sort": sort, "counts": {"first": start + 1, "last": end, "found": len(found)}}
    context |= {"may_drop": may_drop, "ticked": ticked, "only": only}
    context |= {"elsewhere": _packed(unseen := ticked - set(shown)), "ticked_elsewhere": len(unseen)}
    context |= {"next": end if end < len(found) else None, "previous": max(start - _A_PAGE, 0) if start else None}
    return visit.render("inbox/targets.html", entries=[listed.entry(place) for place in shown], **context)


def _too_late(visit: Visit, id: str) -> Response:
    why = say("You cannot drop anything from this request as it stands. Nothing was changed.")
    return show(visit, id, status=409, problem=why, address=f"/actions/{id}")


def _confirmation(visit: Visit, loaded: Loaded, listed: TargetList, ticked: set[int], **more: Any) -> Response:
    row, preview = loaded.row, loaded.plan.preview
    if preview and listed.steps:
        steps = [step_targets.as_target(step.step, step.tool, step._plan) for step in listed.steps]
        paying = {place: step for place, step in enumerate(steps) if step.amount}
        preview, kept = replace(preview, targets=[*paying.values()]), [paying[at] for at in paying.keys() - ticked]
    else:
        kept = [each for place, each in enumerate(preview.targets if preview else ()) if place not in ticked]
    shown = [place for place in listed.find() if place in ticked][:_CONFIRMED]
    context: dict[str, Any] = {"row": row, "title": title_of(row), "listed": listed, "count": len(ticked)}
    context |= {"entries": [listed.entry(place) for place in shown], "ticks": _packed(ticked)}
    context |= {"was": preview and preview.amount, "left": preview and narrowing.share(preview, kept)}
    return visit.render("inbox/narrow.html", **context | more)


@router.page("/actions/{id}/narrow")
def narrow_page(visit: ThisVisit, id: str, drop: Boxes, ticks: str = "") -> Response:
    loaded = visit.action(id)
    if not _may_drop(visit, loaded):
        return _too_late(visit, id)
    listed = TargetList(snapshots.action(visit.core, loaded))
    return _confirmation(visit, loaded, listed, _ticked(listed, ticks, drop))


@router.post("/actions/{id}/narrow")
def narrow(visit: ThisVisit, id: str) -> Response:
    loaded, reason = visit.action(id), visit.text("reason")
    listed = TargetList(snapshots.action(visit.core, loaded))
    ticked = _ticked(listed, visit.text("ticks"))
    try:
        without = [listed.names[place] for place in ticked]
        revision = visit.me.narrow(id, without=without, reason=reason, plan_hash=visit.text("plan_hash"))
    except SignoffError as error:
        if _may_drop(visit, visit.action(id)):
            address = f"/actions/{id}/narrow?ticks={_packed(ticked)}"
            return _confirmation(visit, loaded, listed, ticked, problem=error, address=address)
        return show(visit, id, problem=error, address=f"/actions/{id}")
    done = say("Dropped: {count}. This is the new request, and it still needs approval.", count=len(ticked))
    return visit.redirect(f"/actions/{revision.id}", done)
