"""DELETE and UPDATE: the rows that they match are found with a SELECT made of the statement's own words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from signoff.model.masking import MASK
from signoff.model.short_text import clip
from signoff.readers.sql import cascades, dangers
from signoff.readers.sql.change import Change, listed
from signoff.readers.sql.database import Database, NoAnswer, Row, Table, TooSlow
from signoff.readers.sql.samples import SAMPLES, distinct, sample
from signoff.readers.sql.statement import Statement, reads_clock, varies
from signoff.readers.sql.tokens import Token, Tokens, clauses, inside, split, sql
from signoff.readers.sql.words import is_secret

UNCOUNTED = "Its rows could not be counted in time, so it may change every row of the table."
_MODIFIERS = {"or", "ignore", "replace", "rollback", "abort", "fail"}


@dataclass
class Match:
    """The existing rows that a statement changes."""

    table: Table
    #: What the statement calls the table.
    alias: str
    #: FROM and WHERE.
    source: str
    #: Its WITH.
    prefix: str = ""
    #: ORDER BY and LIMIT.
    limit: str = ""
    #: Whether the source may hold a row more than once.
    is_joined: bool = False
    #: False if a LIMIT leaves it open which rows are taken.
    is_certain: bool = True
    assigned: dict[str, Tokens] = field(default_factory=dict)

    def select(self, what: Sequence[str], *, limited: bool = False) -> str:
        limit = self.limit if limited or self.is_certain else ""
        return f"{self.prefix} SELECT {', '.join(what)} FROM {self.source} {limit}"

    @property
    def identity(self) -> list[str]:
        return [f"{self.alias}.{each} AS signoff_k{at}" for at, each in enumerate(self.table.identity)]

    def count(self, db: Database) -> int:
        if not self.is_joined:
            return db.count(f"({self.select(['1 AS one'], limited=True)}) matched")
        if not self.identity:
            raise NoAnswer(f"{self.table.name} has no primary key")
        return db.count(f"(SELECT DISTINCT * FROM ({self.select(self.identity, limited=True)}) joined) matched")


def read(statement: Statement, db: Database | None, changes: list[Change]) -> None:
    tree = statement.tree
    is_delete = isinstance(tree, exp.Delete)
    parts = clauses(statement.tokens, tree.key, *(("from", "using") if is_delete else ("set", "from")), *_ENDINGS)
    target, assigned = _target(statement), {} if is_delete else assignments(parts.get("set", ()))
    name = statement.name_of(target)
    words = f"Delete {{}} from {name}" if is_delete else f"Update {{}} in {name}"
    rest = f", setting {listed([*assigned])}" if assigned else ""
    is_joined = ("using" if is_delete else "from") in parts or bool(tree.this.args.get("joins"))
    is_limited = "limit" in parts
    has_join = any(not join.find_ancestor(exp.Select) for join in tree.find_all(exp.Join))
    takes_all = "where" not in parts and not is_limited and not has_join
    change = Change(words.replace("{}", "every row" if takes_all else "the matching rows", 1) + rest)
    changes.append(change)
    if takes_all:
        change.danger = f"It has no WHERE, so it {tree.key}s every row of {name}."
    elif not is_limited and not is_joined and dangers.is_always_true(parts.get("where", ())):
        change.danger = f"Its WHERE is always true, so it {tree.key}s every row of {name}."
    if is_delete and change.danger:
        change.effects.add("destructive")
    if not db:
        return
    try:
        table = table_of(statement, db, target)
        cascades.note_triggers(change, table, tree.key)
        match = _match(statement, table, target, parts, is_joined)
        match.assigned = {column_of(table, column): value for column, value in assigned.items()}
        count, total = match.count(db), db.count(table.sql)
    except TooSlow:
        change.danger = change.danger or UNCOUNTED
        raise
    change.counted(words, count, total, rest=rest)
    if count == total > 1:
        change.danger = change.danger or f"It {tree.key}s every row of {name}."
    if not match.is_certain:
        change.also.append("its LIMIT leaves it to the database which of the matching rows these are")
    if (alternative := str(tree.args.get("alternative") or "").lower()) in ("ignore", "replace"):
        then = "skipped" if alternative == "ignore" else "kept, and the other row is deleted"
        change.unknown.append(f"OR {alternative.upper()}: a row that then breaks a constraint is {then}")
    show_and_bind(db, change, match)


_ENDINGS = ("where", "returning", "order", "limit")


def _target(statement: Statement) -> exp.Table:
    """MySQL joins several tables, and names the one to change in another place."""
    tree = statement.tree
    tables = [tree.this, *(join.this for join in tree.this.args.get("joins") or ())]
    named = {table.name for table in tree.args.get("tables") or ()}
    if isinstance(tree, exp.Update) and len(tables) > 1:
        named = {column.table for each in tree.expressions for column in each.this.find_all(exp.Column)}
    found = [table for table in tables if {table.alias_or_name} == named] if named else tables
    if len(found) != 1 or not isinstance(found[0], exp.Table):
        raise NoAnswer("it is not certain which table it changes")
    return found[0]


def table_of(statement: Statement, db: Database, target: exp.Expr) -> Table:
    if any(cte.alias.lower() == target.name.lower() for cte in statement.tree.find_all(exp.CTE)):
        raise NoAnswer("its WITH has the table's own name")
    if table := db.table([db.spelled(token) for token in statement.path_of(target)]):
        return table
    raise NoAnswer(f"the database has no plain table {statement.name_of(target)}")


def column_of(table: Table, name: str) -> str:
    for column in (name, *table.columns):
        if column in table.columns and column.lower() == name.lower():
            return column
    raise NoAnswer(f"{table.name} has no column {name}")


def alias_of(statement: Statement, target: exp.Expr) -> str:
    return statement.token_of((target.args.get("alias") or target).this).text


def require_steady(statement: Statement, *parts: Tokens) -> None:
    for part in parts:
        if why := varies(part, statement.dialect):
            raise NoAnswer(why)


def _match(statement: Statement, table: Table, target: exp.Table, parts: dict[str, Tokens], is_joined: bool) -> Match:
    if "delete" not in parts:
        first = [token for at, token in enumerate(parts["update"]) if at > 1 or token.key not in _MODIFIERS]
        sources = [first, parts.get("from", ())]
    elif statement.dialect == "mysql":  # Its USING names the table again.
        sources = [parts["using"] if statement.tree.args.get("using") else _joined_from(statement)]
    else:
        sources = [parts["from"], parts.get("using", ())]
    if statement.dialect == "sqlite" and any(
        token.key in ("right", "full", "natural", "using") for token in sources[1]
    ):
        raise NoAnswer("its join cannot be rewritten as a query")
    ending = [f"{key.upper()} {sql(parts[key])}" for key in ("order", "limit") if "limit" in parts and key in parts]
    require_steady(statement, parts[""], *sources, *(parts.get(key, ()) for key in ("where", "order", "limit")))
    order = statement.tree.args.get("order")
    sorted_by = (
        {each.this.name.lower() for each in order.expressions if isinstance(each.this, exp.Column)} if order else set()
    )
    return Match(
        table,
        alias_of(statement, target),
        ", ".join(sql(each) for each in sources if each)
        + (f" WHERE {sql(parts['where'])}" if "where" in parts else ""),
        prefix=sql(parts[""]),
        limit=" ".join(ending),
        is_joined=is_joined,
        is_certain=not ending or (bool(table.key) and {name.lower() for name in table.key} <= sorted_by),
    )


def _joined_from(statement: Statement) -> Tokens:
    return clauses(statement.tokens, "delete", "from", *_ENDINGS)["from"]


def assignments(tokens: Tokens) -> dict[str, Tokens]:
    """Each column of a SET, with its new value."""
    found: dict[str, Tokens] = {}
    for item in split(tokens):
        sides = clauses(item, "=")
        left, right = sides[""], sides.get("=")
        if not left or not right or not (left[0].key == "(" or left[-1].name):
            raise NoAnswer("its SET is not understood")
        if left[0].key != "(":
            found[left[-1].name] = right
            continue
        names = [each[-1].name for each in split(inside(left, 0)) if each]
        is_list = right[0].key == "(" and right[1].key not in ("select", "with") and right[-1].key == ")"
        values = split(inside(right, 0)) if is_list else []
        found |= zip(names, values if len(values) == len(names) else [[_FROM_QUERY]] * len(names), strict=True)
    return found


_FROM_QUERY = Token("parameter", "from a query")


def can_compute(value: Tokens, dialect: str) -> bool:
    return not (varies(value, dialect) or reads_clock(value, dialect) or [token.key for token in value] == ["default"])


def as_written(value: Tokens) -> str:
    return f"({clip(sql(value), 100)})"


def _computed(db: Database, match: Match) -> dict[str, str]:
    """SQL for each new value that a query gives just as the statement would."""
    found: dict[str, str] = {}
    earlier: set[str] = set()
    for column, value in match.assigned.items():
        names = {token.name.lower() for token in value}
        # MySQL assigns from left to right, and a subquery in SQLite sees the rows that are already changed.
        sees_own_change = {
            "mysql": bool(names & earlier),
            "sqlite": "select" in names and any(_reads(value, at, match.table) for at in range(len(value))),
        }.get(db.dialect)
        if can_compute(value, db.dialect) and not sees_own_change:
            found[column] = db.stored(sql(value), match.table.columns[column])
        earlier.add(column.lower())
    return found


def _reads(value: Tokens, at: int, table: Table) -> bool:
    return value[at].name == table.name.lower() and [token.key for token in value[at + 1 : at + 2]] != ["."]


def show_and_bind(db: Database, change: Change, match: Match, *, follow: bool = True) -> None:
    """Add the samples, the digest and the cascades."""
    table, computed = match.table, _computed(db, match)
    old = [f"{match.alias}.{db.quote(column)}" for column in table.columns]
    if match.is_certain:
        _add_samples(db, change, match, old, computed)
    change.bound[f"the matched rows in {table.name}"] = db.digest(match.select([*old, *computed.values()]))
    if follow:
        matched = match.select([*match.identity, *old])
        cleared = cascades.follow(db, change, table, matched, [*match.assigned], exact=match.is_certain)
        if db.dialect == "mysql" and any(column.lower() in match.source.lower() for column in cleared):
            change.unknown.append(f"{table.name}: its cascade changes what its WHERE reads, so it may take other rows")


def _add_samples(db: Database, change: Change, match: Match, old: list[str], computed: dict[str, str]) -> None:
    table = match.table
    what = [f"{each} AS signoff_c{at}" for at, each in enumerate([*old, *computed.values()])]
    order = [f"signoff_c{[*table.columns].index(name)}" for name in table.key]
    order = order or [f"signoff_k{at}" for at in range(len(table.identity))] or ["signoff_c0"]
    matched = match.select([*what, *match.identity])
    found = db.rows(f"SELECT * FROM ({matched}) matched ORDER BY {', '.join(order)} LIMIT {SAMPLES * 4}")
    samples = []
    seen: dict[str, Row] = {}
    for row in found:
        values, identity = row[: len(what)], repr(row[len(what) :] or row)
        if identity in seen:
            if seen[identity] != values:
                change.unknown.append(f"{table.name}: its join gives a row several new values, and any may be taken")
            continue
        seen[identity] = values
        before, new = dict(zip(table.columns, row, strict=False)), dict(zip(computed, row[len(old) :], strict=False))
        after = {
            column: MASK if any(is_secret(token.name) for token in value) else new.get(column, as_written(value))
            for column, value in match.assigned.items()
        }
        was = {column: before[column] for column in after} or before
        samples.append(sample(table, len(seen), before, was, after or None))
    change.samples = distinct([*samples, *change.samples])
