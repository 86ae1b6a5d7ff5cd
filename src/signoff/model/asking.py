"""What a question asks, of whom, and what counts as an answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from signoff.model import bounds, canonical
from signoff.model.errors import SignoffError, did_you_mean
from signoff.model.outcomes import Stale
from signoff.model.phrase import say

#: Why an agent escalates.
CATEGORIES = ("authority", "evidence", "domain", "conflict", "anomaly")
#: The tools through which a model asks.
TOOLS = ("ask_person", "escalate")
MOST_OPTIONS = 100
MOST_CANDIDATES = 20
QUESTION_BYTES = 1024 * 1024


def _invalid(why: str) -> SignoffError:
    return SignoffError("invalid_question", why)


@dataclass(frozen=True)
class Asking:
    text: str
    #: clarification (to the actor), escalation (to a role) or evidence (from an approver, to the agent).
    kind: str = "clarification"
    options: tuple[str, ...] = ()
    #: The JSON Schema of the answer. With neither this nor options, the answer is free text.
    form: dict[str, Any] | None = None
    #: Where the answer goes: into one `argument`; into all that its form names (`merge`); or, as the
    #: `changes` of the chosen option.
    fills: dict[str, Any] = field(default_factory=dict)
    #: Set where the `changes` may hold a secret, so that they are stored encrypted.
    seals_fills: bool = False
    to: str | None = None
    category: str | None = None
    evidence: Any = None
    #: Calls that a person could adopt, each `{"tool": ..., "args": ...}`.
    candidates: tuple[Mapping[str, Any], ...] = ()

    @classmethod
    def clarification(cls, text: str, options: Iterable[str] | None = None, form: Any = None) -> Asking:
        labels = (options,) if isinstance(options, str) else tuple(options or ())
        if not all(isinstance(label, str) and label.strip() for label in labels):
            raise _invalid("Each option is a piece of text.")
        if len(labels) > MOST_OPTIONS or len(set(labels)) < len(labels):
            raise _invalid(f"Give at most {MOST_OPTIONS} options, each once.")
        if hasattr(form, "model_json_schema"):
            form = form.model_json_schema()
        if form is not None and (labels or not isinstance(form, Mapping)):
            raise _invalid("A form is a JSON Schema or a pydantic model, and takes the place of options.")
        labels = tuple(bounds.statement(label, "option") for label in labels)
        return cls(bounds.statement(text, "question"), options=labels, form=canonical.plain(form, QUESTION_BYTES))

    @classmethod
    def escalation(
        cls, reason: str, to: str, category: str | None, evidence: Any, candidates: Iterable[Mapping[str, Any]]
    ) -> Asking:
        category = category or (reason if reason in CATEGORIES else None)
        if category not in (None, *CATEGORIES):
            raise _invalid(f"The category is one of {', '.join(CATEGORIES)}.{did_you_mean(category, CATEGORIES)}")
        calls = tuple(candidates)
        if len(calls) > MOST_CANDIDATES or not all(isinstance(c, Mapping) and c.keys() == _CALL for c in calls):
            raise _invalid(f'Give at most {MOST_CANDIDATES} candidates, each {{"tool": ..., "args": ...}}.')
        return cls(
            bounds.statement(reason, "reason"),
            "escalation",
            to=bounds.name(to, "role"),
            category=category,
            evidence=canonical.plain(evidence, QUESTION_BYTES),
            candidates=calls,
        )


_CALL = {"tool", "args"}


class Ambiguous(Stale):
    """Raised by a preview that finds several meanings with different effects. The actor is asked which.

        raise Ambiguous("Which test data?", argument="dataset", options=["staging", "load-test"])
        raise Ambiguous("Which?", options={"Staging only": {"env": "staging"}, "All": {"env": "*"}})

    The answer goes into `argument`, or the chosen option's changes go into the arguments. The call is
    then planned again: an answer authorises nothing.
    """

    def __init__(
        self,
        text: str,
        *,
        options: Iterable[str] | Mapping[str, Mapping[str, Any]] | None = None,
        argument: str | None = None,
    ) -> None:
        super().__init__(text)
        if isinstance(options, Mapping) == (argument is not None):
            raise _invalid("Say where the answer goes: name the `argument`, or map each option to its changes.")
        fills = {"argument": argument} if argument else {"changes": canonical.plain(options, QUESTION_BYTES)}
        self._asking = replace(Asking.clarification(text, options), fills=fills)


def chosen(options: Iterable[str], answer: object) -> str:
    """The option that an answer names, as it is typed or in another letter case."""
    options = list(options)
    alike = [option for option in options if option.strip().casefold() == str(answer).strip().casefold()]
    if answer in options or len(alike) == 1:
        return str(answer) if answer in options else alike[0]
    why = say("Answer with one of: {options}.{hint}", options=", ".join(options), hint=did_you_mean(answer, options))
    raise SignoffError("invalid_answer", why)


def filled(args: Mapping[str, Any], fills: Mapping[str, Any], answer: Any) -> dict[str, Any]:
    if "argument" in fills:
        return {**args, fills["argument"]: answer}
    if "changes" in fills:
        return {**args, **fills["changes"][answer]}
    return {**args, **answer} if fills.get("merge") else dict(args)
