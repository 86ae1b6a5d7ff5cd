"""Answering questions and escalations."""

from typing import Annotated, Any, Protocol

from signoff.model import canonical
from signoff.model.asking import QUESTION_BYTES
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.operations.declaration import ANYONE, PERSON, PERSON_OR_APP, Declarer, Topic
from signoff.operations.values import Sent, about
from signoff.views.action import Action
from signoff.views.question import Question

operation = Declarer("Questions")


class AnyTask(Protocol):
    id: str
    tenant: str


def _answer(answer: Any) -> Any:
    try:
        return canonical.plain(answer, QUESTION_BYTES)
    except SignoffError as error:
        why = say("{why} The question is still open.", why=error._phrase or error.message)
        raise SignoffError("invalid_answer", why) from None


class Questions(Topic):
    def questions(
        self, *, by: str | None = None, task: str | AnyTask | None = None, tenant: str | None = None
    ) -> list[Question]:
        """The open questions, or all of one task's. With `by`, those that this person can answer now."""
        if task is not None and not isinstance(task, str):
            tenant, task = task.tenant, task.id
        return self._list_questions(task=task, mine=by is not None, by=by, tenant=tenant)

    @operation("GET /v1/questions", ANYONE, resend=True)
    def _list_questions(
        self,
        *,
        task: Annotated[str | None, about("All of this task's, in place of the open ones.")] = None,
        actor: str | None = None,
        mine: Annotated[bool, about("Only those that I can answer now.")] = False,
        by: str | None = None,
        tenant: str | None = None,
    ) -> list[Question]:
        """List the open questions, oldest first."""

    @operation("POST /v1/questions/{question}/answer", PERSON_OR_APP, resend=True)
    def answer(self, id: str, *, by: str | None = None, answer: Annotated[Any, Sent(Any, _answer)]) -> Question:
        """Answer a question, or conclude an escalation.

        A call that waited on it is planned afresh.
        """

    @operation("POST /v1/questions/{question}/pass-on", PERSON, resend=False)
    def pass_on(self, id: str, *, by: str | None = None, to: str, note: str) -> Question:
        """Hand an escalation to another role."""

    @operation("POST /v1/questions/{question}/adopt", PERSON, resend=True)
    def adopt(self, id: str, *, by: str | None = None, candidate: int = 0) -> Action:
        """End an escalation by proposing one of its candidates as one's own call."""
