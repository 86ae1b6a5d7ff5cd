"""What a change sets off in other tables: foreign keys' actions, triggers and rules."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from signoff.readers.sql.change import Change, rows
from signoff.readers.sql.database import Database, Reference, Table

_STEPS = 60


def note_triggers(change: Change, table: Table, *events: str) -> None:
    change.unknown += (
        f"{what} on {table.name}: what it does is not known" for event, what in table.triggers if event in events
    )


def follow(
    db: Database, change: Change, table: Table, matched: str, assigned: Sequence[str] = (), *, exact: bool = True
) -> list[str]:
    """`matched` selects the rows that are deleted, or whose `assigned` columns change: their identity and columns.

    Returns the table's own columns that the cascade sets.
    """
    cascade = _Cascade(db, change, table, matched, exact)
    cascade.follow(assigned)
    own = [columns for (name, _, columns), found in cascade.reached.items() if found and name == table.sql and columns]
    return ", ".join(own).split(", ") if own else []


class _Cascade:
    """Each step is a named query over an earlier one. A row that several steps reach is counted once."""

    def __init__(self, db: Database, change: Change, table: Table, matched: str, exact: bool) -> None:
        self.db, self.change, self.root, self.exact = db, change, table, exact
        self.steps = [f"signoff_0 AS ({matched})"]
        #: Conditions on a table, by the table, the action and the columns that it sets.
        self.reached: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        self.tables = {table.sql: table}
        keys = ", ".join(f"signoff_k{at}" for at in range(len(table.identity)))
        self.matched = f"({', '.join(table.identity)}) IN (SELECT {keys} FROM signoff_0)" if keys else "1 = 0"

    def follow(self, assigned: Sequence[str]) -> None:
        self.deletes = not assigned
        queue = [(self.root, 0, assigned)]
        for parent, step, changed in queue:
            for reference in self.db.references(parent):
                if changed and not _folded(changed) & _folded(reference.parent_columns):
                    continue
                if len(self.steps) > _STEPS:
                    self.change.unknown.append(f"{parent.name}: the cascade goes on for more steps than were counted")
                    return self._report()
                if found := self._step(reference, step, bool(changed)):
                    queue.append(found)
        return self._report()

    def _step(self, reference: Reference, step: int, is_update: bool) -> tuple[Table, int, Sequence[str]] | None:
        db, child = self.db, self.db.table(reference.child)
        if not child:
            self.change.unknown.append(f"{reference.child[-1]}: it refers to these rows, and cannot be read")
            return None
        self.tables[child.sql] = child
        own, parents = (", ".join(map(db.quote, names)) for names in (reference.columns, reference.parent_columns))
        condition = f"({own}) IN (SELECT {parents} FROM signoff_{step})"
        action = reference.on_update if is_update else reference.on_delete
        action = {"cascade": "update" if is_update else "delete", "no action": "restrict"}.get(action, action)
        columns = "" if action in ("delete", "restrict") else ", ".join(reference.columns)
        known = self.reached[child.sql, action, columns]
        if not db.rows(f"{self._with}SELECT 1 FROM {self._source(child, [condition], known, action)} LIMIT 1"):
            return None
        known.append(condition)
        if action == "restrict":
            return None
        self.steps.append(f"signoff_{len(self.steps)} AS (SELECT * FROM {child.sql} WHERE {condition})")
        return child, len(self.steps) - 1, () if action == "delete" else reference.columns

    @property
    def _with(self) -> str:
        return f"WITH {', '.join(self.steps)} "

    def _source(self, table: Table, conditions: Sequence[str], but: Sequence[str], action: str) -> str:
        """The rows that meet one of the conditions, less those that are deleted anyway."""
        but = [*but, *([self.matched] if self.deletes and table.sql == self.root.sql else [])]
        but += self.reached.get((table.sql, "delete", ""), []) if action != "delete" else []
        return f"{table.sql} WHERE ({' OR '.join(conditions)})" + "".join(f" AND ({each}) IS NOT TRUE" for each in but)

    def _report(self) -> None:
        change, said = self.change, len(self.change.also)
        for (name, action, columns), conditions in list(self.reached.items()):
            table = self.tables[name]
            source = self._source(table, conditions, (), action)
            if not conditions or not (count := self.db.count(source, prefix=self._with)):
                continue
            # An UPDATE may leave a key as it was.
            some = rows(count) if self.exact and self.deletes else f"up to {rows(count)}"
            change.also.append(
                {
                    "delete": f"also delete {some} from {table.name}",
                    "update": f"also update {columns} in {some} of {table.name}",
                    "set null": f"also set {columns} to NULL in {some} of {table.name}",
                    "set default": f"also reset {columns} in {some} of {table.name}",
                    "restrict": f"the database may refuse because of {some} of {table.name}",
                }[action]
            )
            if action != "restrict":
                change.tables.append(table.name)
                note_triggers(change, table, "delete" if action == "delete" else "update")
                label = " ".join(filter(None, [f"the rows in {table.name} to {action}", columns]))
                change.bound[label] = self.db.digest(f"{self._with}SELECT * FROM {source}")
        if len(change.also) > said and self.db.dialect == "sqlite":
            change.also[-1] += " (if the tool's connection has foreign keys on)"


def _folded(names: Iterable[str]) -> set[str]:
    return {name.lower() for name in names}
