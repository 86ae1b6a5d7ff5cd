"""Approve in advance calls like the one in hand. The person ticks which of its facts later calls must share."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import Response

from signoff.engine.operations import page_forms
from signoff.engine.queries import Loaded, allowed_steps
from signoff.model.errors import SignoffError
from signoff.model.masking import MASK
from signoff.model.phrase import Phrase, say
from signoff.model.words import listed
from signoff.server.pages.inbox.lists import title_of
from signoff.server.pages.inbox.request import show
from signoff.server.pages.visit import Pages, ThisVisit, Visit
from signoff.views.cards.sheet import as_text

router = Pages()

_DURATIONS = (900.0, 3600.0, 4 * 3600.0, 8 * 3600.0, 86400.0)
_LONGEST_VALUE = 120
_USES = 5


def _text(value: Any) -> str:
    """CEL reads JSON's strings, booleans and small integers."""
    return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class _Bound:
    """One box of the form: something that can be required of later calls."""

    words: Phrase
    #: What stays free if it is not ticked.
    otherwise: Phrase
    #: condition, argument, folder or more.
    kind: str
    #: The condition in CEL, or the argument's name.
    text: str = ""


def _bounds(loaded: Loaded) -> Iterator[_Bound]:
    preview = loaded.plan.preview
    if preview and (money := preview.amount):
        condition = f"amount <= {float(money.amount)!r} && currency == {_text(money.currency)}"
        yield _Bound(say("The amount is at most {amount}", amount=money), say("any amount"), "condition", condition)
    if (count := loaded.plan.count) and not (loaded.plan.findings and loaded.plan.findings.unknown):
        words = say("The number of targets is at most {count}", count=count)
        yield _Bound(words, say("any number of targets"), "condition", f"targets <= {count}")
    if preview and preview.environment:
        words = say("The environment is {name}", name=preview.environment)
        yield _Bound(words, say("any environment"), "condition", f"environment == {_text(preview.environment)}")
    for name, value in loaded.plan.args.items():
        words = say("{name} is {value}", name=name, value=as_text(value))
        if value == MASK or len(as_text(value)) > _LONGEST_VALUE:
            words = say("{name} is exactly as in this request", name=name)
        yield _Bound(words, say("any value of {name}", name=name), "argument", name)
    if folder := loaded.plan.head.get("folder"):
        yield _Bound(say("It runs in the folder {folder}", folder=folder), say("any folder"), "folder")
    yield _Bound(say("It has no other arguments"), say("any other arguments"), "more")


def _page(visit: Visit, loaded: Loaded, typed: dict[str, str], **more: Any) -> Response:
    row, bounds = loaded.row, list(_bounds(loaded))
    if (permit := allowed_steps.grant_like(visit.core, row, visit.by)) is None:
        problem = more.get("problem") or say("You cannot give a standing grant for this request.")
        return show(visit, row.id, status=403, problem=problem, address=f"/actions/{row.id}")
    durations = [*(each for each in _DURATIONS if each < permit.max_duration), permit.max_duration]
    # It starts as narrow as it can be.
    typed = typed or {"uses": str(min(_USES, permit.max_uses))} | {f"bound-{n}": "yes" for n in range(len(bounds))}
    context: dict[str, Any] = {"bounds": bounds, "durations": durations, "most": permit.max_uses, "typed": typed}
    return visit.render("inbox/grant.html", row=row, title=title_of(row), **context, **more)


@router.page("/actions/{id}/grant")
def grant_page(visit: ThisVisit, id: str) -> Response:
    return _page(visit, visit.action(id), {})


@router.post("/actions/{id}/grant")
def grant(visit: ThisVisit, id: str) -> Response:
    loaded = visit.action(id)
    uses, own, bounds = visit.text("uses"), visit.text("when"), list(_bounds(loaded))
    ticked = [each for index, each in enumerate(bounds) if visit.posted.get(f"bound-{index}")]
    kinds = {each.kind for each in ticked}
    try:
        if not ticked and not own:
            raise SignoffError("invalid_form", say("A grant needs a condition. Tick one, or write your own."))
        page_forms.grant_like(
            visit.core,
            visit.caller,
            id,
            [each.text for each in ticked if each.kind == "condition"],
            own,
            visit.posted.get("lasting", ""),
            int(uses) if uses.isdecimal() and len(uses) < 10 else 0,
            same=[each.text for each in ticked if each.kind == "argument"],
            more="more" not in kinds,
            folder="folder" in kinds,
        )
    except SignoffError as error:
        return _page(visit, loaded, visit.posted, problem=error)
    given = say("The grant is given. It covers later calls, and not this one.")
    if free := [each.otherwise for each in bounds if each not in ticked]:
        given = say("{why} {last}", why=given, last=say("It allows {free}.", free=listed(free)))
    return visit.redirect(f"/actions/{id}", given)
