"""Remember the identifying values that a task meets, as keyed digests, and look them up.

A task shares them with its parent and its children, since they tell each other what they have read.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from signoff.engine.transaction.change import Change
from signoff.engine.transaction.context import Core
from signoff.model.records import ActionRow, MetRow, TaskRow
from signoff.store import met_values as sql
from signoff.store import queries as q
from signoff.store.session import Session
from signoff.store.statements import Query

#: How many digests a statement takes. With few sizes, few statements are compiled.
_SIZES = (128, 16, 8, 4, 2, 1)


def _batches(digests: Sequence[str]) -> Iterator[Sequence[str]]:
    start = 0
    for size in _SIZES:
        while len(digests) - start >= size:
            yield digests[start : start + size]
            start += size


class Memory:
    def __init__(self, core: Core, session: Session, task: TaskRow) -> None:
        self._keys, self._session, self._task = core.keys, session, task
        #: The task, then its parent, and so on.
        self.line = [task]
        while (parent_id := self.line[-1].parent_id) and (parent := session.get(TaskRow, task.tenant, parent_id)):
            self.line.append(parent)
        self._scope = core.keys.digest(f"met {task.tenant}\n{self.line[-1].id}")[:20]

    def _digest(self, key: str) -> str:
        return self._keys.digest(f"{self._scope} {key}")[:20]

    def remember(self, keys: Iterable[str], origin: str, action: ActionRow | None = None) -> None:
        source = {"tool": action and action.tool, "action_id": action and action.id, "task_id": self._task.id}
        # In order, so that two tasks of one family cannot deadlock.
        for batch in _batches(sorted(set(map(self._digest, keys)))):
            self._session.run(sql.remember(len(batch)), scope=self._scope, origin=origin, **source, **q.numbered(batch))

    def _look_ups(self, digests: list[str]) -> Iterator[tuple[Query[MetRow], dict[str, str]]]:
        for start in range(0, len(digests), _SIZES[0]):
            batch = digests[start : start + _SIZES[0]]
            size = min(size for size in _SIZES if size >= len(batch))
            yield sql.among(size), {"scope": self._scope, **q.numbered(batch + batch[:1] * (size - len(batch)))}

    def expect(self, keys: Iterable[str]) -> None:
        """Prefetch the first statement of `recall`."""
        query, params = next(self._look_ups(list(dict.fromkeys(map(self._digest, keys)))))
        self._session.expect(query, **params)

    def recall(self, keys: Iterable[str]) -> dict[str, list[MetRow]]:
        named, found = {self._digest(key): key for key in keys}, dict[str, list[MetRow]]()
        for query, params in self._look_ups(list(named)):
            for row in self._session.all(query, **params):
                found.setdefault(named[row.digest], []).append(row)
        return found

    def forget_task(self) -> None:
        self._session.run(sql.ERASE_TASK, scope=self._scope, task=self._task.id)

    def forget_actions(self, ids: Sequence[str]) -> None:
        self._session.run(sql.erase_actions(len(ids)), scope=self._scope, **q.numbered(ids))


def of_result(core: Core, change: Change, row: ActionRow, met: Mapping[str, str]) -> None:
    if met and row.erased_at is None:
        memory = Memory(core, change.session, change.task)
        for origin in ("record", "content"):
            memory.remember((key for key in met if met[key] == origin), origin, row)


def of_person(core: Core, change: Change, keys: set[str]) -> int:
    """Returns how many are new."""
    if not keys:
        return 0
    memory = Memory(core, change.session, change.task)
    keys -= {key for key, rows in memory.recall(keys).items() if any(row.origin == "actor" for row in rows)}
    memory.remember(keys, "actor")
    return len(keys)
