"""Keep an agent from wearing a customer down with questions. The count is of the last hour, in all their tasks."""

from itertools import takewhile

from signoff.engine.guards.duplicate_effects import REJECTION_MEMORY
from signoff.model.names import fold
from signoff.model.phrase import say
from signoff.model.records import TaskRow
from signoff.policy.rules import Policy
from signoff.policy.verdict import Blocked
from signoff.store import customers
from signoff.store.session import Session

#: How many may be unanswered in a row, or the same. A larger `max_declines` raises it.
_MOST = 6
#: An agent can reword a question, so all of them together are limited to this many times that.
_IN_ALL = 5


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def check(session: Session, policy: Policy, task: TaskRow, text: str) -> None:
    most, actor, letters = max(_MOST, policy.max_declines), task.actor, _letters(text)
    theirs = {"tenant": task.tenant, "actor": fold(actor), "since": session.now() - REJECTION_MEMORY}
    asked = session.all(customers.ASKED_LATELY, **theirs, size=most * _IN_ALL)
    if len(list(takewhile(lambda row: row.state != "answered", asked))) >= most:
        why = say("{actor} has not answered the last {count} questions.", actor=actor, count=most)
    elif sum(_letters(row.text) == letters for row in asked) >= most:
        why = say("{actor} has been asked this {count} times in the last hour.", actor=actor, count=most)
    elif len(asked) >= most * _IN_ALL:
        why = say("{actor} has been asked {count} questions in the last hour.", actor=actor, count=len(asked))
    else:
        return
    raise Blocked("too_many_questions", why)
