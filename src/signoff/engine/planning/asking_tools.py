"""Asking a person and escalating, as two tools for a model.

A call to either waits in `needs_input`, like any call with a question, and its result is the answer.
So a loop that handles pending actions handles these too.
"""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from signoff.engine.planning import questions
from signoff.engine.planning.draft import read_call
from signoff.engine.transaction.context import Core
from signoff.model import outsiders
from signoff.model.asking import Ambiguous, Asking
from signoff.model.outcomes import Execution
from signoff.model.preview import Preview
from signoff.model.records import ActionRow, QuestionRow
from signoff.tools.function import FunctionTool
from signoff.tools.tool import Tool


class Candidate(BaseModel):
    """A call that the person could make in your place."""

    tool: str
    args: dict[str, Any]


class _Ask(Ambiguous):
    def __init__(self, asking: Asking) -> None:
        self._asking = asking


def build(core: Core, escalate_to: str) -> list[Tool]:
    def answered(run: Execution) -> QuestionRow | None:
        """The answer comes from the stored question, never from anything that the model sends."""
        with core.db.read() as session:
            action = session.get(ActionRow, run.action_id) if run.action_id else None
            before = session.get(ActionRow, action.previous_id) if action and action.link == "answer" else None
            return session.get(QuestionRow, before.question_id) if before else None

    def reply(run: Execution) -> dict[str, Any]:
        question = answered(run)
        assert question
        by = outsiders.named(question.answered_by or "", question.actor, question.outsider)
        return {"answer": json.loads(question.answer or "null"), "by": by}

    def ask_person(
        question: Annotated[str, Field(description="Only the one question that decides what you do next.")],
        run: Execution,
        options: Annotated[list[str] | None, Field(description="The choices, if there are few.")] = None,
    ) -> dict[str, Any]:
        """Ask the person for whom you work, when a request can be read in several ways with different effects.

        Do not use it to ask for approval: risky calls are approved separately, and an answer authorises nothing.
        """
        return reply(run)

    def ask_preview(question: str, options: list[str] | None, run: Execution) -> Preview:
        if answered(run):
            return Preview("Read the answer")
        raise _Ask(Asking.clarification(question, options))

    def keeps_no_secret(candidates: list[Candidate] | None) -> list[Candidate] | None:
        for candidate in candidates or ():
            # Checked here and not only in the preview: a secret may sit under a misspelt name, and
            # arguments that pass are stored.
            draft = read_call(core, candidate.tool, candidate.args)
            if draft.refusal:
                raise ValueError(f"The candidate {draft.name} is no valid call. {draft.refusal.why}".rstrip("."))
            if any(path[0] in candidate.args for path in draft.secrets):  # A default is not the model's to store.
                raise ValueError(f"Leave out the candidate {draft.name}: it holds a secret. Describe it in the reason")
        return candidates

    def escalate(
        reason: Annotated[str, Field(description="What stops you, and what you need.")],
        category: Literal["authority", "evidence", "domain", "conflict", "anomaly"],
        run: Execution,
        evidence: Annotated[str | None, Field(description="What you found. No passwords or keys.")] = None,
        candidates: Annotated[list[Candidate] | None, AfterValidator(keeps_no_secret)] = None,
    ) -> dict[str, Any]:
        """Hand a decision to someone with more authority or knowledge, when you cannot or may not go on."""
        return reply(run)

    def escalate_preview(
        reason: str, category: str, evidence: str | None, candidates: list[Candidate] | None, run: Execution
    ) -> Preview:
        if answered(run):
            return Preview("Read the conclusion")
        calls = [candidate.model_dump() for candidate in candidates or ()]
        asking = Asking.escalation(reason, escalate_to, category, evidence, calls)
        raise _Ask(questions.with_checked_candidates(core, asking))

    asker, escalator = FunctionTool(ask_person, None, "read", {}), FunctionTool(escalate, None, "read", {})
    # So that the arguments of a refused call are not stored.
    escalator.spec = replace(escalator.spec, has_secrets=True)
    asker.preview(ask_preview)
    escalator.preview(escalate_preview)
    return [asker, escalator]
