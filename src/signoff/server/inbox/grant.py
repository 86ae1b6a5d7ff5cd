"""Approve in advance calls like the one in hand. The condition is ticked together from its facts."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from fastapi import Request, Response

from signoff.cards.sheet import as_text
from signoff.cards.text import hides
from signoff.engine import access, offers
from signoff.engine.access import Caller
from signoff.engine.core import Core
from signoff.engine.loaded import Loaded
from signoff.model.errors import SignoffError
from signoff.model.masking import MASK
from signoff.model.phrase import Phrase, say
from signoff.server.inbox.lists import title_of
from signoff.server.inbox.request import show
from signoff.server.inbox.routing import Me, Pages, Posted, redirect
from signoff.server.pages import render
from signoff.server.site import ThisSite

router = Pages()

_DURATIONS = (900.0, 3600.0, 4 * 3600.0, 8 * 3600.0, 86400.0)
_LONGEST_VALUE = 120
_USES = 5


def _text(value: Any) -> str:
    """CEL reads JSON's strings, booleans and small integers."""
    return json.dumps(value, ensure_ascii=False)


def _bounds(loaded: Loaded) -> Iterator[tuple[Phrase, str]]:
    """What can be required of later calls, in words and in CEL."""
    preview = loaded.plan.preview
    if preview and (money := preview.amount):
        condition = f"amount <= {float(money.amount)!r} && currency == {_text(money.currency)}"
        yield say("The amount is at most {amount}", amount=money), condition
    if preview and (count := len(preview.targets)):
        yield say("The number of targets is at most {count}", count=count), f"targets <= {count}"
    if preview and preview.environment:
        words = say("The environment is {name}", name=preview.environment)
        yield words, f"environment == {_text(preview.environment)}"
    for name, value in loaded.plan.args.items():
        simple = isinstance(value, str | int) and not (isinstance(value, int) and abs(value) >= 2**63)
        if simple and value != MASK and len(_text(value)) <= _LONGEST_VALUE and not hides(f"{name} {value}"):
            yield say("{name} is {value}", name=name, value=as_text(value)), f"args[{_text(name)}] == {_text(value)}"


def _page(request: Request, core: Core, me: Caller, loaded: Loaded, typed: dict[str, str], **more: Any) -> Response:
    row, bounds = loaded.row, [words for words, _ in _bounds(loaded)]
    if (permit := offers.grant_like(core, row, me.name)) is None:
        problem = more.get("problem") or say("You cannot give a standing grant for this request.")
        return show(request, core, me, row.id, status=403, problem=problem, address=f"/actions/{row.id}")
    durations = [*(each for each in _DURATIONS if each < permit.max_duration), permit.max_duration]
    # It starts as narrow as it can be.
    typed = typed or {"uses": str(min(_USES, permit.max_uses))} | {f"bound-{n}": "yes" for n in range(len(bounds))}
    context: dict[str, Any] = {"bounds": bounds, "durations": durations, "most": permit.max_uses, "typed": typed}
    return render(request, "inbox/grant.html", row=row, title=title_of(row), **context, **more)


@router.page("/actions/{id}/grant")
def grant_page(request: Request, site: ThisSite, me: Me, id: str) -> Response:
    return _page(request, site.core, me, access.action(site.core, me, id), {})


@router.post("/actions/{id}/grant")
def grant(request: Request, site: ThisSite, me: Me, id: str, form: Posted) -> Response:
    loaded = access.action(site.core, me, id)
    row, uses = loaded.row, form.get("uses", "").strip()
    parts = [condition for index, (_, condition) in enumerate(_bounds(loaded)) if form.get(f"bound-{index}")]
    if own := form.get("when", "").strip():
        parts.append(f"({own})")
    try:
        if not parts:
            raise SignoffError("invalid_form", say("A grant needs a condition. Tick one, or write your own."))
        site.gate.task(row.task_id, tenant=row.tenant).grant(
            row.tool,
            by=me.name,
            when=" && ".join(parts),
            lasting=form.get("lasting", ""),
            uses=int(uses) if uses.isdecimal() and len(uses) < 10 else 0,
        )
    except SignoffError as error:
        return _page(request, site.core, me, loaded, form, problem=error)
    return redirect(request, f"/actions/{id}", say("The grant is given. It covers later calls, and not this one."))
