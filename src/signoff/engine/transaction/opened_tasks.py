"""The tasks that this process has opened. A task is stored only with its first change."""

import threading

from signoff.model import bounds
from signoff.model.calls import TaskRef
from signoff.model.errors import SignoffError
from signoff.model.short_text import clip
from signoff.runtime.recent import Recent
from signoff.store import queries as q
from signoff.store.database import Database

_REMEMBERED = 4096


class OpenedTasks:
    def __init__(self, db: Database) -> None:
        self._db, self._lock = db, threading.Lock()
        #: Those that were not stored when they were opened, by tenant and id.
        self._new: Recent[tuple[str, str], TaskRef] = Recent(_REMEMBERED)
        self._without_a_call: Recent[tuple[str, str], bool] = Recent(_REMEMBERED)

    def open(
        self, tenant: str, id: str, actor: str | None, goal: str | None, agent: str | None, usual_actor: str | None
    ) -> TaskRef:
        """For code that holds the gate. What it leaves out is as the task has it, and for a new one `usual_actor`."""
        key = bounds.name(tenant, "tenant"), bounds.name(id, "task's id")
        with self._db.read() as session:
            stored = session.one(q.TASK_REF, tenant=tenant, id=id)
        with self._lock:
            known = stored or self._new.get(key)
            actor = actor if actor is not None else known.actor if known else usual_actor
            if actor is None:
                raise SignoffError("not_found", f"There is no task '{id}'. To start it, say whom it is for: actor=.")
            goal = (known and known.goal) or (clip(str(goal), 2000) if goal else None)
            agent = (known.agent if known else None) if agent is None else bounds.name(agent, "agent's name")
            vouched = not known or bool(known.vouched)
            ref = TaskRef(tenant, id, bounds.name(actor, "actor"), goal, agent, None, vouched)
            if known:
                ref.check(known.actor)
            else:
                self._new.put(key, ref)
                self._without_a_call.put(key, True)
        return ref

    def note_call(self, task: TaskRef) -> bool:
        """Returns whether it is the first call that this process makes in a task that it has started."""
        return self._without_a_call.pop((task.tenant, task.id), False)

    def agents(self, tenant: str) -> list[str]:
        with self._lock:
            return [ref.agent for ref in self._new.values() if ref.agent and ref.tenant == tenant]
