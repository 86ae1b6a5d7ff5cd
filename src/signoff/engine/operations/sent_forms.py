"""The record of the forms that have been sent, which all servers share, and what happened since a page was read."""

import secrets
from dataclasses import dataclass

from signoff.engine.transaction.context import Core
from signoff.engine.transaction.stale_forms import SentForm, chain_name, current, out_of_date
from signoff.model.bounds import NAME_LENGTH
from signoff.model.records import ActionRow, Event, FormRow, QuestionRow, TaskRow
from signoff.store import forms
from signoff.store import queries as q

__all__ = ["SentForm", "chain_name", "current", "out_of_date"]

#: Longer than a session, and a form works only in the session that it was made for.
_KEPT = 24 * 3600.0
_EVENTS_READ = 500


def claim(core: Core, id: str) -> FormRow | None:
    """None if this request is the first to send the form, and must now act on it. Otherwise the first one's row."""
    mine = FormRow(id, core.db.now(), secrets.token_hex(8))
    with core.db.write() as session:
        found = session.lock_or_insert(mine)
    return None if found.attempt == mine.attempt else found


def find(core: Core, id: str) -> FormRow | None:
    return core.db.get(FormRow, id)


def answer(core: Core, id: str, sealed: str) -> None:
    with core.db.write() as session:
        if row := session.lock(FormRow, id):
            session.update(row, answer=sealed)
        session.run(forms.FORGET_OLD, before=session.now() - _KEPT)


def release(core: Core, id: str) -> None:
    """The form changed nothing, so it may be tried again."""
    with core.db.write() as session:
        session.run(forms.FORGET, form=id)


@dataclass(frozen=True)
class Subject:
    """What a page is about, and the length of each chain that its forms may write to."""

    lengths: dict[str, int]
    #: Empty for the tenant's administration.
    task_id: str = ""
    #: An action or a question in that task.
    id: str | None = None


def subject(core: Core, tenant: str, id: str, *, is_task: bool) -> Subject:
    """`id` is what the page's address names, or empty. Whether the visitor may see it is the page's own check."""
    task_id = id if is_task else ""
    if len(id) > NAME_LENGTH or "\0" in id:
        return Subject({})
    with core.db.read() as session:
        if id and not is_task:
            row = session.get(ActionRow, id) or session.get(QuestionRow, id)
            task_id = row.task_id if row and row.tenant == tenant else ""
        task = session.get(TaskRow, tenant, task_id)
    lengths = {chain_name(task_id): task.chain_length if task else 0}
    return Subject(lengths, task_id, None if is_task else id or None)


def since(core: Core, tenant: str, about: Subject, form: SentForm) -> list[Event] | None:
    """The latest events that the form's page had not seen. None if the form is from a page about something else."""
    if (seen := form.seen.get(name := chain_name(about.task_id))) is None:
        return None
    start = max(seen, about.lengths.get(name, 0) - _EVENTS_READ) + 1
    return core.db.all(q.CHAIN, tenant=tenant, task_id=about.task_id, since=start)
