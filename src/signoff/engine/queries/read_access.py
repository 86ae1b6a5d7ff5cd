"""Who may read what, over the API and on the pages.

Another tenant's things are `not_found`, exactly like missing ones. So is what an app may not read, since its users are
strangers to each other. The rest is `forbidden`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from signoff.engine.decisions import freezes
from signoff.engine.identity import admins
from signoff.engine.transaction.action_record import Loaded, by_id, load
from signoff.engine.transaction.context import Core
from signoff.engine.transaction.roles_now import Standing
from signoff.model import sequences
from signoff.model.bounds import checked_id, not_found
from signoff.model.errors import SignoffError
from signoff.model.names import same
from signoff.model.records import ActionRow, Event, GrantRow, QuestionRow, ReviewRow, TaskRow
from signoff.policy.rules import Decided
from signoff.store import queries as q
from signoff.store import sequences as sq
from signoff.store.session import Session
from signoff.tools.tool import UNDO_SUFFIX
from signoff.views.caller import Caller, forbidden

#: These roles read everything in their tenant, except its administration.
READERS = frozenset({"approver", "supervisor", "operator", "auditor", "admin"})
#: What belongs to a whole tenant, and the roles that may read it.
_READ_BY = {
    "measures": READERS,
    "freezes": READERS,
    "people": admins.READERS,
    "tokens": admins.READERS,
    "channels": admins.WATCHERS,
    "metrics": admins.WATCHERS,
    "policy": admins.WATCHERS,
}
#: The kinds of event that an app reads: how things move, and not how staff work.
_TOLD_TO_APPS = ("action.", "consent.", "control.", "question.")


def rights(roles: frozenset[str]) -> frozenset[str]:
    """What a person with these roles may read of the tenant; and `freeze` and `administer`, if they may do that."""
    needed = _READ_BY | {"freeze": freezes.ROLES, "administer": frozenset([admins.ROLE])}
    return frozenset(name for name, allowed in needed.items() if allowed & roles)


class Sight:
    """What one caller may read, for as long as one session lasts."""

    def __init__(self, core: Core, session: Session, caller: Caller) -> None:
        self._core, self.session, self._caller = core, session, caller
        self._token, self._name = caller.token, caller.name
        self._is_app = caller.kind == "app"
        self._tasks: dict[str, bool] = {}
        self._sequences: dict[str, bool] = {}

    @cached_property
    def _standing(self) -> Standing:
        return Standing.of(self.session, self._caller.tenant, self._name)

    @property
    def roles(self) -> frozenset[str]:
        return frozenset() if self._token else self._standing.roles(self._name)

    @property
    def everything(self) -> bool:
        if self._token:
            return not self._is_app and self._token.tools is None and self._token.actors is None
        return self._caller.trusted or not READERS.isdisjoint(self.roles)

    def _is(self, *names: str | None) -> bool:
        return any(same(self._name, name) for name in names) and self._name not in self._standing.disabled

    def action(self, row: ActionRow) -> bool:
        if row.tenant != self._caller.tenant:
            return False
        if self._token and self._is_app:
            return self._is_for_user(row.task_id, row.terms.actor or row.actor)
        if self._token and row.is_sequence:
            return self._has_every_step(row)
        if self._token and row.hosted and row.purpose and self._caller.kind == "agent":
            # Its agent has to run it, whoever asked for the undo or the remainder.
            return self._token._may_use(row.tool.removesuffix(UNDO_SUFFIX)) and self._task_named(row.task_id)
        if self._token:
            return self._token._may_name(row.actor) and self._token._may_use(row.tool)
        if self.everything or self._is(row.actor) or self._decides(row):
            return True
        return self._was_told(row) or self._task_named(row.task_id) or self._by_sequence(row)

    def _is_for_user(self, task_id: str, name: str) -> bool:
        """For an app. What staff do in a user's task under their own names is not the user's."""
        return (task := self.find_task(task_id)) is not None and same(task.actor, name)

    def _has_every_step(self, sequence: ActionRow) -> bool:
        """For a token. A sequence that was denied holds the arguments of steps that were never planned."""
        assert self._token
        if self._token.tools is None and self._token._may_name(sequence.actor):
            return True
        steps = self.session.all(sq.ROWS, sequence_id=sequence.id)
        asked = () if sequence.plan_hash else load(self.session, sequence.id).plan.args.get("steps", ())
        tools = set(sequences.tools_in(asked)) - {step.tool for step in steps}
        is_theirs = bool(steps) or self._token._may_name(sequence.actor)
        return is_theirs and all(map(self.action, steps)) and all(map(self._token._may_use, tools))

    def _by_sequence(self, row: ActionRow) -> bool:
        """A sequence's card shows its steps, and whoever is asked about one step may see what it is part of."""
        if row.is_sequence:
            steps = self.session.all(sq.ROWS, sequence_id=row.id)
            return any(self._decides_itself(step) for step in steps if not step.rides_along)
        sequence = self.session.get(ActionRow, row.sequence_id) if row.sequence_id else None
        return sequence is not None and self.action(sequence)

    def require_action(self, action_id: str) -> ActionRow:
        if not self.action(row := by_id(self.session, ActionRow, action_id, self._caller.tenant)):
            raise self.refusal("action", action_id)
        return row

    def refusal(self, what: str, id: str) -> SignoffError:
        return not_found(what, id) if self._is_app else forbidden(self._caller, f"this {what}")

    def _was_told(self, row: ActionRow) -> bool:
        """Whoever gets a notice of an action may follow its link."""
        if row.tier is None:
            return False
        tier = self._core.binding(self.session, self._standing.policy_version, row).tiers.of(row.tier)
        told = {*tier.tell, *(row.terms.told if row.terms.widened else ())} - {"actor", "on_call", "seats"}
        if row.code == "decide_deadline" and isinstance(tier, Decided):
            told.update(tier.report_to)
        return not told.isdisjoint(self.roles)

    def evidence(self, row: ActionRow) -> bool:
        """A preview's evidence is for those who decide: no agent, no app, and no person who only asked."""
        return not self._token and (self.everything or self._decides(row))

    def shown(self, loaded: Loaded) -> Loaded:
        """For showing only: without its evidence, a plan no longer has the hash that people approve."""
        if self.evidence(loaded.row):
            return loaded
        return replace(loaded, plan=loaded.plan.without_evidence(), steps=list(map(self.shown, loaded.steps)))

    def _decides(self, row: ActionRow) -> bool:
        """Whoever decides a sequence decides its steps."""
        if row.sequence_id is None:
            return self._decides_itself(row)
        if row.sequence_id not in self._sequences:
            sequence = self.session.get(ActionRow, row.sequence_id)
            self._sequences[row.sequence_id] = sequence is not None and self._decides_itself(sequence)
        return self._sequences[row.sequence_id] or (not row.rides_along and self._decides_itself(row))

    def _decides_itself(self, row: ActionRow) -> bool:
        if self._standing.may_vote(self._name, row) or self._is(*row.edited_by):
            return True
        if not row.terms.seats:
            return False
        if row.state == "awaiting_approval":
            glass = self._core.binding(self.session, self._standing.policy_version).break_glass
            if glass and glass.role in self.roles:
                return True
        review = self.session.get(ReviewRow, row.id) if row.waiver else None
        if review and (
            self._is(review.person, review.reviewed_by) or not self.roles.isdisjoint(json.loads(review.reviewers))
        ):
            return True
        return self._is(*(vote.person for vote in self.session.all(q.VOTES, action_id=row.id)))

    def _addressed(self, row: QuestionRow) -> bool:
        passers = (each["by"] for each in json.loads(row.body).get("passed", ()))
        return row.to_role in self.roles or self._is(row.answered_by, *passers)

    def question(self, row: QuestionRow) -> bool:
        if row.tenant != self._caller.tenant:
            return False
        if self._is_app:
            return self._is_for_user(row.task_id, row.actor)
        about = self.session.get(ActionRow, row.action_id) if row.action_id and not self.everything else None
        if self._token:
            return self._token._may_name(row.actor) and (about is None or self.action(about))
        if self.everything or self._is(row.actor) or self._addressed(row):
            return True
        return self.action(about) if about else self._task_named(row.task_id)

    def task(self, row: TaskRow) -> bool:
        """Whoever may read a task may read all that is in it, as far as a token's tools allow."""
        if row.tenant != self._caller.tenant or not row.id:
            return False
        if self._token:
            return self._token._may_name(row.actor)
        if self.everything or self._is(row.actor, row.holder):
            return True
        asked = self.session.all(q.QUESTIONS_IN_TASK, tenant=row.tenant, task_id=row.id)
        return any(self._addressed(each) for each in asked if each.kind == "escalation")

    def find_task(self, task_id: str | None) -> TaskRow | None:
        row = self.session.get(TaskRow, self._caller.tenant, task_id) if task_id else None
        return row if row and self.task(row) else None

    def _task_named(self, task_id: str) -> bool:
        if task_id not in self._tasks:
            self._tasks[task_id] = self.find_task(task_id) is not None
        return self._tasks[task_id]

    def grant(self, row: GrantRow) -> bool:
        if row.tenant != self._caller.tenant or self._is_app:
            return False
        if self._token:
            return self._token._may_use(row.tool) and self._task_named(row.task_id)
        return self._is(row.person) or self._task_named(row.task_id)

    def event(self, row: Event) -> bool:
        if row.tenant != self._caller.tenant:
            return False
        if not row.task_id:
            return not self.roles.isdisjoint(admins.READERS)
        if self._is_app and not row.kind.startswith(_TOLD_TO_APPS):
            return False
        if self.everything:
            return True
        if row.action_id:
            about = self.session.get(ActionRow, row.action_id)
            return about is not None and self.action(about)
        if row.kind.startswith("question.") and (question_id := row.data.get("question")):
            asked = self.session.get(QuestionRow, question_id)
            return asked is not None and self.question(asked)
        return self._task_named(row.task_id)


@contextmanager
def reading(core: Core, caller: Caller) -> Iterator[Sight]:
    with core.db.read() as session:
        yield Sight(core, session, caller)


def require(core: Core, caller: Caller, what: str) -> None:
    """`what` is a key of `_READ_BY`."""
    with reading(core, caller) as sight:
        if not caller.trusted and sight.roles.isdisjoint(_READ_BY[what]):
            raise forbidden(caller, f"the {what}")


def action(core: Core, caller: Caller, action_id: str) -> Loaded:
    with reading(core, caller) as sight:
        return sight.shown(load(sight.session, sight.require_action(action_id).id))


def question(core: Core, caller: Caller, question_id: str) -> QuestionRow:
    with reading(core, caller) as sight:
        if not sight.question(row := by_id(sight.session, QuestionRow, question_id, caller.tenant)):
            raise sight.refusal("question", question_id)
        return row


def task(core: Core, caller: Caller, task_id: str) -> TaskRow:
    with reading(core, caller) as sight:
        if (row := sight.session.get(TaskRow, caller.tenant, checked_id("task", task_id))) is None:
            raise not_found("task", task_id)
        if not sight.task(row):
            raise sight.refusal("task", task_id)
        return row
