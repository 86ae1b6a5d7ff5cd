"""What every use case works with: the database, the key, this process's tools, and the task's lock."""

import json
import logging
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from signoff.audit.keys import Keys, key_path
from signoff.engine.transaction import sequence_state, stale_forms
from signoff.engine.transaction.action_record import Loaded, expect_loading, load, steps_with_plans
from signoff.engine.transaction.change import Change, Refused
from signoff.engine.transaction.clock_watch import ClockWatch
from signoff.engine.transaction.opened_tasks import OpenedTasks
from signoff.engine.transaction.policy_binding import Binding, Own
from signoff.model.bounds import checked_id, not_found
from signoff.model.calls import TaskRef
from signoff.model.errors import SignoffError
from signoff.model.links import task_url
from signoff.model.records import ActionRow, Setting, TaskRow
from signoff.policy.rules import Policy
from signoff.runtime.heartbeat import Heartbeat
from signoff.runtime.io import IO
from signoff.store import queries as q
from signoff.store.backup import MARK
from signoff.store.database import Database
from signoff.store.session import Session
from signoff.store.statements import Query
from signoff.tools.registry import Registry

#: One line for each committed event, with its ids and none of its details.
log = logging.getLogger("signoff.events")

#: Names the reads that a change will make, with `Session.expect`, so that they travel right behind its lock.
Ahead = Callable[[Session], None]


Settler = Callable[["Core", Change, str], None]
_settlers: list[Settler] = []


def settles_followers(settle: Settler) -> Settler:
    """Have it called before a commit, with each action that has ended in it and that others come after."""
    _settlers.append(settle)
    return settle


def administration(tenant: str) -> TaskRef:
    """The chain for a tenant's people and settings. That of the empty tenant is for the whole database."""
    return TaskRef(tenant, "", "")


class Core:
    def __init__(
        self, db: Database, executor_timeout: float, own: Own | None = None, *, restoring: bool = False
    ) -> None:
        self.db = db
        if not restoring:
            self._refuse_a_backup()
        self.executor_timeout = executor_timeout
        self.tools = Registry()
        self.heartbeat = Heartbeat(executor_timeout / 4)
        self.keys = self._open_keys()
        #: This process's resume handlers, by name. Each takes the task and its checkpoint.
        self.handlers: dict[str, Callable[[TaskRef, Any], Any]] = {}
        served = db.get(Setting, "url")
        self.url = os.environ.get("SIGNOFF_URL", "").rstrip("/") or (served.value if served else None)
        self.opened = OpenedTasks(db)
        self.stored_schemas: set[str] = set()
        self.own = own
        self._binding = Binding(own)
        self._clock_watch = ClockWatch()

    def _refuse_a_backup(self) -> None:
        if self.db.get(Setting, MARK):
            raise SignoffError(
                "not_restored",
                f"{self.db.name} is a backup, or its restore was cut short, so its approvals may have been "
                "used since. Restore it with `signoff restore FILE`, or where it is: `signoff restore --in-place`.",
            )

    def _open_keys(self) -> Keys:
        path = key_path(self.db.location)
        known = self.db.get(Setting, "key")
        if known is None:
            fingerprint = Keys.open(path, None).fingerprint
            with self.db.write() as session:
                known = session.lock_or_insert(Setting("key", fingerprint))
        return Keys.open(path, known.value)

    @property
    def executor(self) -> str:
        return f"{socket.gethostname()}:{os.getpid()}"

    def link(self, kind: str, id: str) -> str | None:
        """The page of an action or a question, where an inbox is served."""
        return f"{self.url}/{kind}/{id}" if self.url else None

    def task_link(self, task_id: str) -> str | None:
        return f"{self.url}{task_url(task_id)}" if self.url else None

    def policy(self, session: Session, row: ActionRow | None = None) -> Policy:
        """What binds this action, or else this program's next call."""
        return self.binding(session, session.one(q.ACTIVE_POLICY), row)

    def binding(self, session: Session, active_version: str | None, row: ActionRow | None = None) -> Policy:
        """The same, for a caller that has read the active version already."""
        return self._binding.of(session, active_version, row)

    def active_policy(self, session: Session) -> Policy:
        return self.policy_at(session, session.one(q.ACTIVE_POLICY))

    def policy_at(self, session: Session, version: str | None) -> Policy:
        return self._binding.stored(session, version)

    @contextmanager
    def _committing(self, ahead: Ahead | None = None) -> Iterator[Session]:
        """A refusal commits too: with its audit event, and whatever the timers did before it."""
        refusal, form = None, stale_forms.current.get()
        with self.db.write() as session:
            if ahead and self.db.driver.is_remote:
                ahead(session)
            try:
                yield session
            except Refused as error:
                refusal = error
            if form and not refusal:
                form.check(session)
            self._settle(session)
            looks = self._clock_watch.before_commit(session)
        self._clock_watch.committed(looks)
        if form:
            form.committed(session)
        for event in session.events if log.isEnabledFor(logging.INFO) else ():
            ids = {"tenant": event.tenant, "task_id": event.task_id, "action_id": event.action_id, "who": event.who}
            log.info("%s %s", event.kind, json.dumps(ids), extra={"kind": event.kind, **ids})
        if refusal:
            raise SignoffError(refusal.code, refusal._phrase or refusal.message)

    def _settle(self, session: Session) -> None:
        """Move whatever depends on the actions that have moved."""
        while session.ended or session.sequences:
            if session.ended:
                task, action_id = session.ended.popleft()
                for settle in _settlers:
                    settle(self, Change(session, task), action_id)
            else:
                sequence_id, (task, stopped) = session.sequences.popitem()
                sequence_state.follow(Change(session, task), sequence_id, stopped=stopped)

    @contextmanager
    def changing_task(self, ref: TaskRef, ahead: Ahead | None = None) -> Iterator[Change]:
        with self._committing(ahead) as session:
            task = session.lock_or_insert(ref.row(session.now()))
            ref.check(task.actor)
            change = Change(session, task)
            if ref.goal and not task.goal:
                session.update(task, goal=ref.goal)
            if task.vouched and not ref.vouched:
                session.update(task, vouched=False)
            yield change

    @contextmanager
    def changing_stored_task(self, tenant: str, task_id: str) -> Iterator[Change]:
        with self._committing() as session:
            if (task := session.lock(TaskRow, tenant, task_id)) is None:
                raise not_found("task", task_id)
            yield Change(session, task)

    @contextmanager
    def changing(self, action: str | Loaded, ahead: Ahead | None = None) -> Iterator[tuple[Change, Loaded]]:
        """Lock an action's task, then read the action. Given one that is loaded, read only its row again."""
        action_id = action.row.id if isinstance(action, Loaded) else checked_id("action", action)
        with self._committing(ahead) as session:
            if isinstance(action, str):
                expect_loading(session, action_id)
                task = session.hold(q.LOCK_TASK_OF, action_id=action_id)
            else:
                session.expect_get(ActionRow, action_id)
                task = session.lock(TaskRow, action.row.tenant, action.row.task_id)
            if task is None:
                raise not_found("action", action_id)
            if isinstance(action, str):
                loaded = load(session, action_id)
            else:
                loaded = Loaded(**vars(action))
                loaded.row = session.get(ActionRow, action_id) or action.row
            yield Change(session, task), loaded
            if loaded.row.is_sequence and session.sequences:
                self._settle(session)
                loaded.row = session.get(ActionRow, action_id) or loaded.row
                loaded.steps = steps_with_plans(session, action_id)

    def load(self, action_id: str) -> Loaded:
        with self.db.read() as session:
            return load(session, action_id)

    def extend(self, heartbeat: Query[None], **which: Any) -> None:
        """One transaction for each heartbeat: holding several rows without their tasks' locks could deadlock."""
        with self.db.write() as session:
            session.run(heartbeat, until=session.now() + self.executor_timeout, **which)

    async def pause(self, io: IO, seconds: float) -> None:
        if self.db.clock:
            self.db.clock.advance(seconds)
        else:
            await io.sleep(seconds)

    def close(self) -> None:
        self.heartbeat.close()
        self.db.close()
