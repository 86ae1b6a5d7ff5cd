"""One request: its card, what this person can do about it, and its details on demand."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fastapi import Response

from signoff.engine.queries import (
    Loaded,
    allowed_steps,
    consequences,
    grant_terms,
    live,
    next_request,
    read_access,
    snapshots,
    visible,
)
from signoff.model import states
from signoff.model.errors import SignoffError
from signoff.model.links import task_url
from signoff.model.names import Names
from signoff.model.phrase import say
from signoff.model.preview import Target
from signoff.server.pages.inbox.forms import json_text
from signoff.server.pages.visit import Pages, ThisVisit, Visit
from signoff.views.action import Action
from signoff.views.cards import changes
from signoff.views.cards.card import card, unread
from signoff.views.cards.sheet import Line, Row, Sheet, as_text
from signoff.views.cards.target_list import TargetList, longest_list

router = Pages()

#: Longer arguments are only in the download.
_RAW_LENGTH = 20_000


def show(visit: Visit, id: str, *, full: bool = False, **more: Any) -> Response:
    """A form that was refused comes back here, with its `problem`."""
    loaded = visit.action(id)
    row, action, sheet = loaded.row, snapshots.action(visit.core, loaded), Sheet(full)
    raw, shown = json_text(action.args), card(action, now=visit.now, full=full)
    added = list(sheet.rows((each.name, each.label, each.lines) for each in _added_rows(visit, sheet, action)))
    context: dict[str, Any] = {
        "row": row,
        "state": row.state_at(visit.site.now()),
        "card": shown,
        "steps": action.steps,
        "added": added,
        "cut": sheet.cut,
        "unread": shown.unread or (sheet.cut and unread(sheet)),
        "longest_list": 0 if row.targets > 1 or row.is_sequence else longest_list(action),
        # A reader may count more targets than it lists.
        "listed": row.targets if action.preview and len(action.preview.targets) >= row.targets else 0,
        "full": full,
        "raw": raw if len(raw) <= _RAW_LENGTH else None,
        "voted": visit.by in loaded.approvers(),
        "edited": visit.by in Names(action.editors),
        "offers": allowed_steps.on_plan(visit.core, loaded, visit.by),
        "if_approved": consequences.of_approval(visit.core, loaded, visit.by),
        "if_rejected": consequences.of_rejection(visit.core, row, visit.by),
        "links": _links(visit, loaded),
        "watch": live.of_action(visit.core, loaded),
    }
    is_odd = "narrow" in context["offers"] and any(each.name == "stands_out" for each in shown.plan)
    context["standing_out"] = TargetList(action).standing_out if is_odd else 0
    return visit.render("inbox/request.html", **context | more)


def _added_rows(visit: Visit, sheet: Sheet, action: Action) -> Iterator[Row]:
    """What the card cannot know from one snapshot, or leaves to a page of its own."""
    if action.link == "edit" and action.previous_id:
        with suppress(SignoffError):
            before = visit.action(action.previous_id).plan.args
            _, *lines = changes.one_target(sheet, Target("", "", before=before, after=action.args))
            yield Row("edit", say("The edit"), tuple(Line(line.text, line.kind, line.depth - 1) for line in lines))
    for question in action.questions:
        lines = sheet.quote(question.text)
        if question.state == "answered":
            lines += [sheet.line(say("The answer:"), "quiet"), *sheet.quote(as_text(question.answer))]
        elif question.state == "open":
            lines.append(sheet.line(say("Not answered yet."), "alert"))
        yield Row("question", say("Asked"), tuple(lines))


def _links(visit: Visit, loaded: Loaded) -> dict[str, str]:
    """Where else this person may go from here. Any other name is empty."""
    row, links = loaded.row, defaultdict[str, str](str)
    if row.next_id:
        links["newest"] = f"/actions/{visible.newest_revision(visit.core, visit.caller, row.id)}"
    if row.sequence_id:
        links["sequence"] = f"/actions/{row.sequence_id}"
    for step in (each.row for each in loaded.steps):
        if step.state in states.IN_DOUBT and step.ended_at is None:
            links["step"] = f"/recovery/{step.id}"
        elif step.state == "needs_input" or (step.state == "awaiting_approval" and not step.rides_along):
            links["step"] = f"/actions/{step.id}"
    if row.previous_id:
        links["previous"] = f"/actions/{row.previous_id}"
    with suppress(SignoffError):
        links["task"] = task_url(read_access.task(visit.core, visit.caller, row.task_id).id)
    for question in loaded.questions:
        if "answer" in allowed_steps.on_question(visit.core, question, visit.by):
            links["question"] = f"/questions/{question.id}"
    if row.attention or allowed_steps.on_outcome(visit.core, loaded, visit.by):
        links["recovery"] = f"/recovery/{row.id}"
    if allowed_steps.break_glass(visit.core, row, visit.by).usable:
        links["break_glass"] = f"/actions/{row.id}/break-glass"
    if grant_terms.permit(visit.core, loaded, visit.by):
        links["grant"] = f"/actions/{row.id}/grant"
    kind, _, passed_by = (row.waiver or "").partition(":")
    if kind == "grant":
        links["passed_by"] = f"/admin/grants?id={passed_by}"
    elif row.tier == "L2" and row.approved_at:
        for grant, pins, _ in visible.grants(visit.core, visit.caller):
            if pins and pins.like == row.id:
                links["given"] = f"/admin/grants#{grant.id}"
    if following := next_request.after(visit.core, row, visit.by):
        links["next"] = f"/actions/{following}"
    return links


@router.page("/actions/{id}")
def request_page(visit: ThisVisit, id: str, full: bool = False) -> Response:
    return show(visit, id, full=full)


@router.page("/actions/{id}/plan.json")
def plan(visit: ThisVisit, id: str) -> Response:
    """The bytes whose SHA-256 is the plan's hash. Secrets are masked in them.

    Someone who only asked gets the plan without its evidence, which has another hash.
    """
    loaded = visit.action(id)
    saved = {"Content-Disposition": f'attachment; filename="{loaded.row.id}.json"'}
    return Response(loaded.plan.text, media_type="application/json", headers=saved)


@router.post("/actions/{id}/seen")
def seen(visit: ThisVisit, id: str) -> Response:
    """The page's script sends this, since fetching a page changes nothing."""
    visit.me.mark_seen(id)
    return Response(status_code=204)
