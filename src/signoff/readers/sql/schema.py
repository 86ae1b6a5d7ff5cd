"""Statements that change tables, rights or the server, and not single rows."""

from dataclasses import replace

from sqlglot import exp

from signoff.model.short_text import clip
from signoff.readers.sql import cascades
from signoff.readers.sql.change import Change, listed, rows
from signoff.readers.sql.database import Database, Table
from signoff.readers.sql.statement import Statement
from signoff.readers.sql.tokens import Tokens, Unreadable, clauses, is_dotted_name, split, sql
from signoff.readers.sql.words import is_secret
from signoff.readers.sql.writes import Match, column_of, show_and_bind, table_of

_RIGHTS = {"role", "user", "group", "policy", "privileges", "owned"}
_HOLDS_DATA = {"table", "tables", "database", "schema", "owned", "tablespace"}
_BEFORE_SECRETS = {"identified", "connection", "key", "rekey", "options", "master", "dblink", "dblink_connect"}
_NOT_COLUMNS = {"constraint", "index", "key", "primary", "foreign", "check", "default", "not", "unique"}


def read(statement: Statement, db: Database | None, changes: list[Change]) -> None:
    """The effects follow from the first words, so that a statement that cannot be parsed gets no lower tier."""
    tokens = statement.tokens
    verb, *keys = [token.key for token in tokens]
    kind = next((key for key in keys[:3] if key not in ("or", "replace", "temporary", "temp", "default")), "")
    change = Change(f"Run {short(tokens)}")
    changes.append(change)
    if verb in ("grant", "revoke"):
        _grant(tokens, change)
    elif verb in ("create", "alter", "drop", "rename", "reassign", "set") and kind in _RIGHTS | {"password"}:
        change.effects.add("privilege")
        change.says = _sentence(tokens)
    if (
        verb == "truncate"
        or (verb == "drop" and kind in _HOLDS_DATA)
        or ([verb, *keys[:3]] == ["create", "or", "replace", "table"])
    ):
        change.effects.add("destructive")
        change.says = _sentence(tokens)
        change.danger = f"It deletes all the data in the {'table' if verb == 'truncate' else kind}."
        if verb == "truncate" or (verb, kind) == ("drop", "table"):
            _empty(statement, db, change)
    elif (verb, kind) == ("alter", "table"):
        _alter(statement, db, change)
    elif verb == "drop":
        change.says = _sentence(tokens)
    elif verb == "create" and kind in ("table", "index", "unique", "view", "schema", "sequence"):
        change.says = _sentence(tokens)
        if kind != "view" and "select" in keys:
            change.unknown.append(f"{short(tokens)}: the rows of its query are not counted")
        if isinstance(statement.tree, exp.Create):
            change.tables += statement.tables
    elif "privilege" not in change.effects:
        raise Unreadable(f"what {verb.upper() or 'it'} does here is not known")
    if verb == "drop" and "cascade" in keys:
        change.unknown.append("CASCADE: it also drops whatever depends on this, such as views and foreign keys")


def short(tokens: Tokens) -> str:
    """With no string, where one may be a password."""
    if any(token.key in _BEFORE_SECRETS or is_secret(token.name) for token in tokens):
        starts_value = [False, *(token.key in ("by", "password", "=") for token in tokens)]
        tokens = [
            replace(each, text="'…'") if each.kind in ("string", "value", "quoted" if is_value else "") else each
            for each, is_value in zip(tokens, starts_value, strict=False)
        ]
    return clip(sql(tokens), 160)


def _sentence(tokens: Tokens) -> str:
    words = short(tokens).split(" ", 2)
    return " ".join([words[0].capitalize(), *(word.lower() for word in words[1:2] if len(words) > 2), words[-1]])


def _grant(tokens: Tokens, change: Change) -> None:
    change.effects.add("privilege")
    verb = tokens[0].key
    parts = clauses(tokens[1:], "on", "to" if verb == "grant" else "from", "with", "identified")
    who = parts.get("to") or parts.get("from") or ()
    what = clip(sql(parts[""]), 100) + (f" on {clip(sql(parts['on']), 100)}" if "on" in parts else "")
    change.says = f"Grant {what} to {short(who)}" if verb == "grant" else f"Revoke {what} from {short(who)}"
    if verb == "grant" and "with" in parts:
        change.also.append("let them pass it on")
    if verb == "grant" and any(token.key == "public" for token in who):
        change.danger = "It grants this to every user of the database."
    on = [token for token in parts.get("on", ()) if token.key != "table"]
    change.tables += (".".join(token.name for token in item[::2]) for item in split(on) if is_dotted_name(item))


def _empty(statement: Statement, db: Database | None, change: Change) -> None:
    tree, is_drop = statement.tree, statement.tokens[0].key == "drop"
    targets = tree.args.get("tables" if is_drop else "expressions")
    if not isinstance(tree, exp.Drop | exp.TruncateTable) or not targets:
        raise Unreadable("it cannot be parsed")
    names = listed([statement.name_of(target) for target in targets])
    words = f"Drop the table{'s' * (len(targets) > 1)} {names}, with {{}}" if is_drop else f"Delete {{}} from {names}"
    change.says = words.replace("{}", "all rows")
    change.danger = f"It drops {names}, with every row." if is_drop else f"It deletes every row of {names}."
    change.tables += statement.tables
    follows = not is_drop and statement.tokens[-1].key == "cascade"
    if not db:
        change.unknown += ["CASCADE: it also empties every table that refers to this"] * follows
        return
    tables = [table_of(statement, db, target) for target in targets]
    change.count = sum(db.count(table.sql) for table in tables)
    change.says = words.replace("{}", f"all {rows(change.count)}" if change.count > 1 else rows(change.count))
    for table in tables:
        for child in filter(None, (db.table(each.child) for each in db.references(table) if follows)):
            if child not in tables:
                tables.append(child)
                change.tables.append(child.name)
                change.also.append(f"also delete all of {child.name}, {rows(db.count(child.sql))}")
    for table in tables:
        cascades.note_triggers(change, table, *() if is_drop else ("truncate",))
        # Only SQLite's DROP first deletes the rows one by one, with the foreign keys' actions.
        show_and_bind(db, change, Match(table, table.sql, table.sql), follow=db.dialect == "sqlite")


def _alter(statement: Statement, db: Database | None, change: Change) -> None:
    tokens = statement.tokens
    change.says = _sentence(tokens)
    top = [token for token in tokens if not token.depth]
    if {"owner", "security"} & {token.key for token in top[3:]} and {"to", "level"} & {token.key for token in top}:
        change.effects.add("privilege")
    dropped = [
        next((each.name for each in top[at + 1 :] if each.key not in ("column", "if", "exists")), "")
        for at, token in enumerate(top[:-1])
        if token.key in ("drop", "truncate") and top[at + 1].key not in _NOT_COLUMNS | {"identity", "expression"}
    ]
    if dropped:
        change.effects.add("destructive")
        change.danger = f"It drops {listed(dropped)}, with all the data in it."
    tree = statement.tree
    if not isinstance(tree, exp.Alter):
        raise Unreadable("it cannot be parsed")
    name = statement.name_of(tree.this)
    change.tables.append(name)
    only_drops = bool(dropped) and len(dropped) == len(tree.actions)
    if only_drops:
        change.says = f"Drop the column{'s' * (len(dropped) > 1)} {listed(dropped)} from {name}"
    if not db:
        return
    table = table_of(statement, db, tree.this)
    change.headline = f"{change.says} (the table has {rows(db.count(table.sql))})"
    change.bound[f"the columns of {name}"] = ", ".join(table.columns)
    if dropped:
        _count_values(db, change, table, [column_of(table, each) for each in dropped])


def _count_values(db: Database, change: Change, table: Table, columns: list[str]) -> None:
    names = [db.quote(column) for column in columns]
    source = f"{table.sql} WHERE {' OR '.join(f'{name} IS NOT NULL' for name in names)}"
    change.count = db.count(source)
    change.also.append(f"lose the values in {rows(change.count)}")
    change.bound[f"the lost values in {table.name}"] = db.digest(f"SELECT {', '.join(names)} FROM {source}")
