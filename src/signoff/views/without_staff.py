"""Actions, questions and tasks without what is for staff. An app gets only these, and its cards are made from them.

What a plan keeps is listed, so that a new member is withheld until someone adds it here.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from signoff.model import canonical, origins
from signoff.model.names import same
from signoff.model.phrase import Phrase, say
from signoff.model.plan import Plan
from signoff.model.quorum import ACTOR, Terms
from signoff.views.action import Action
from signoff.views.question import Question
from signoff.views.reports import TaskState

#: Stands for the name of anyone but the customer, and for any role.
STAFF = "our staff"
#: The links of a revision that goes on from a request.
REVISED = ("edit", "narrow", "order", "reconsider")

_NOT_THEIRS = say("It touches what belongs to someone else, so our staff decide.")
_ABOUT = ("action", "tenant", "task", "tool", "erased")
_HEAD = (*_ABOUT, "read_at", "computed", "declared", "effects", "reversible", "compensation", "batch", "undo_copy")
_FACTS = ("amount", "reversible", "undo_within")
_TARGET = ("type", "id", "amount")
#: Only for a customer who is asked to confirm it.
_CHANGE = ("before", "after", "group")
_FINDINGS = ("effects", "headline", "count", "unknown", "danger")


def customer_of(action: Action) -> str:
    """Staff may propose a call, such as an undo, that needs the yes of the task's actor."""
    return _terms(action).actor or action.actor


def _terms(action: Action) -> Terms:
    return action._plan.terms if action.plan_hash else Terms()


def _is_own(target: dict[str, Any], action: Action, customer: str) -> bool:
    return same(str(target.get("owner", customer)), customer) and target.get("tenant", action.tenant) == action.tenant


def _is_all_own(action: Action, customer: str) -> bool:
    return all(_is_own(each, action, customer) for each in (action._plan.facts or {}).get("targets", ()))


def _is_theirs(action: Action) -> bool:
    """A call on which nobody is asked, such as a search, is the agent's own work, and may hold anyone's data."""
    terms, customer = _terms(action), customer_of(action)
    if not (terms.seats or action.link in REVISED):
        return False
    is_asked_first = bool(terms.actor and terms.staff.seats)
    return is_asked_first or all(_is_all_own(each, customer) for each in action.steps or [action])


def _summary(action: Action, customer: str) -> str | None:
    """With no preview, or one that describes what is someone else's, it is the tool's name in words."""
    if action.preview is None or action.steps:
        return action.summary
    if action._plan.head.get("computed") and _is_all_own(action, customer):
        return action.preview.summary
    return " ".join(re.split(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])", action.tool)).strip().capitalize() or action.tool


def action(whole: Action) -> Action:
    is_asked = bool((terms := _terms(whole)).actor or terms.confirmer)
    return _action(whole, customer_of(whole), is_theirs=_is_theirs(whole), is_asked=is_asked)


def _action(whole: Action, customer: str, *, is_theirs: bool, is_asked: bool) -> Action:
    own = (vote for vote in whole.votes if same(vote.by, customer))
    shows_result = is_theirs and whole.tier != "L0" and _is_all_own(whole, customer) and not whole._plan.findings
    return replace(
        whole,
        tier=None,
        actor=customer,
        note=None,
        summary=_summary(whole, customer) if is_theirs else None,
        idempotency_key=None,
        votes=tuple(replace(vote, roles=(), stands_for={}) for vote in own),
        editors=tuple(dict.fromkeys(_named(each, customer) for each in whole.editors)),
        steps=[_action(step, customer, is_theirs=is_theirs, is_asked=is_asked) for step in whole.steps],
        earlier=tuple(replace(each, summary=None, arguments=None, _detail=None) for each in whole.earlier),
        url=None,
        waiver=None,
        escalated=False,
        backups=(),
        confirmer=whole.confirmer if is_theirs else None,
        questions=tuple(map(question, whole.questions)),
        _plan=_plan(whole, customer, is_theirs=is_theirs, is_asked=is_asked),
        _detail=None,
        _warnings=tuple(_warnings(whole)) if is_theirs else (_NOT_THEIRS,) if _terms(whole).seats else (),
        _waiver=None,
        _result=whole._result if shows_result and whole.state == "succeeded" and not whole.steps else None,
        _items={place: (item[0], None, None, None) for place, item in whole._items.items()},
        _returned=None,
    )


def _named(name: str, customer: str) -> str:
    return name if same(name, customer) else STAFF


def _some(data: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: data[name] for name in names if name in data}


def _plan(whole: Action, customer: str, *, is_theirs: bool, is_asked: bool) -> Plan:
    old, terms = whole._plan.head, _terms(whole)
    seats = (ACTOR,) * bool(terms.actor) + (STAFF,) * len(terms.staff.seats)
    head = _some(old, _HEAD if is_theirs else _ABOUT) | {"withheld": True, "evidence": {}, "reasons": []}
    head["terms"] = Terms(seats, terms.confirmer if is_theirs else None, actor=terms.actor).to_json()
    if not is_theirs:
        return Plan.build(head, args="null", preview="null")
    if "findings" in old:
        found = _some(old["findings"], _FINDINGS if _is_all_own(whole, customer) else ("effects",))
        head["findings"] = found | {"count": whole._plan.count or found.get("count")}
    if "amends" in old:
        head["amends"] = _some(old["amends"], ("narrowed",))
    if "separately" in old:
        head["separately"] = say("It depends on an earlier step.").to_json()
    if "dropped" in old:
        head["dropped"] = [_dropped(each, customer) for each in old["dropped"]]
    if facts := whole._plan.facts:
        # A reader lists rows and files without knowing whose they are.
        listed, kept = () if "findings" in old else facts["targets"], _TARGET + _CHANGE if is_asked else _TARGET
        targets = [
            _some(each, kept) if _is_own(each, whole, customer) else {"type": each["type"], "id": f"#{place}"}
            for place, each in enumerate(listed, 1)
        ]
        facts = _some(facts, _FACTS) | {"summary": _summary(whole, customer) or facts["summary"], "targets": targets}
    return Plan.build(head, args=whole._plan.args_text, preview=canonical.dumps(facts))


def _dropped(decision: dict[str, Any], customer: str) -> dict[str, Any]:
    """What staff dropped may have been someone else's, and the plan no longer says."""
    is_own = same(decision["by"], customer)
    targets = [{"type": each["type"], "id": each["id"] if is_own else "#"} for each in decision["targets"]]
    withheld = {"reason": None, "summary": "", "amount": None}
    return {"by": _named(decision["by"], customer), "at": decision["at"], "targets": targets, **withheld}


def _warnings(whole: Action) -> Iterator[Phrase]:
    """The staff's own quote rules, people and other calls."""
    if whole._plan.danger and not whole.steps:
        yield say("Danger: {why}", why=whole._plan.danger)
    if foreign := [value for value, origin in whole.origins.items() if origin == "content"]:
        yield say("Check this, because it did not come from you: {values}", values=origins.a_few(foreign))


def question(whole: Question) -> Question:
    """An escalation is written for staff."""
    to_staff, is_own = whole.to is not None, same(whole.answered_by, whole.actor) and whole.to is None
    return replace(
        whole,
        text="" if to_staff else whole.text,
        answer=whole.answer if is_own else None,
        code=None if whole.code == "nobody_has_role" else whole.code,
        asked_by=whole.asked_by if whole.asked_by.partition(":")[0] == "agent" else STAFF,
        answered_by=whole.answered_by and _named(whole.answered_by, whole.actor),
        to=STAFF if to_staff else None,
        category=None,
        evidence=None,
        candidates=(),
        steps=(),
        passed=(),
        adopted_id=None,
        url=None,
    )


def task(whole: TaskState) -> TaskState:
    return replace(whole, holder=whole.holder and STAFF, checkpoint=None, resume=None, brief=None, _lease_id=None)
