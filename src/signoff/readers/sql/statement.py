"""One parsed statement, and what in it is not known to only read."""

import logging
import re
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cached_property
from itertools import accumulate, pairwise

from sqlglot import Dialect, exp

from signoff.readers.sql.tokens import Token, Tokens, Unreadable, inside, quoted, sql
from signoff.readers.sql.words import is_secret, known

#: The nodes of a query. Functions are checked by the name that was written, since sqlglot gives many names one node.
_READING = tuple(
    getattr(exp, name)
    for name in """
    Select Union Intersect Except Subquery With CTE From Join Lateral Where Group Having Order Ordered Limit Offset
    Fetch LimitOptions Distinct Window WindowSpec Filter WithinGroup Cube Rollup GroupingSets Values Tuple Table
    TableAlias Alias Column ColumnDef Identifier Star Dot Literal Null Boolean Interval IntervalSpan Var DataType
    DataTypeParam ObjectIdentifier Paren Bracket Slice Func Predicate Any All Not Neg Add Sub Mul Div IntDiv Mod DPipe
    Escape BitwiseAnd BitwiseOr BitwiseXor BitwiseNot BitwiseLeftShift BitwiseRightShift AtTimeZone JSONPath
    JSONPathPart JSONKeyValue Kwarg Overlaps IndexTableHint IgnoreNulls RespectNulls Introducer
    """.split()  # noqa: SIM905
)
_WRITING = (exp.Insert, exp.Update, exp.Delete, exp.Schema, exp.OnConflict, exp.Returning)
_WHY: dict[type, str] = {
    exp.Into: "SELECT INTO writes what it reads",
    exp.Lock: "it locks rows",
    exp.NextValueFor: "it advances a sequence",
}
#: Functions that PostgreSQL calls with no brackets.
_BARE = {"user", "session_user", "system_user", "localtime", "localtimestamp"} | {
    f"current_{what}" for what in ("user", "role", "schema", "catalog", "date", "time", "timestamp")
}
_NOW = re.compile(r"'\s*(now|today|tomorrow|yesterday|subsec|subsecond)\b", re.IGNORECASE)

# sqlglot logs each statement that it only half understands. The card says so instead.
_parsing = ContextVar("parsing", default=False)
logging.getLogger("sqlglot").addFilter(lambda _: not _parsing.get())


class Statement:
    def __init__(self, tokens: Tokens, dialect: str) -> None:
        self.tokens, self.dialect = tokens, dialect
        self._parts = [self._stand_in(token) for token in tokens]
        if tokens and tokens[0].key == "replace":
            self._parts[0] = "INSERT"
        self._at = {start: at for at, start in enumerate(accumulate((len(p) + 1 for p in self._parts), initial=0))}

    def _stand_in(self, token: Token) -> str:
        if token.kind == "quoted" or (token.kind == "word" and not re.fullmatch(r"\w+", token.text, re.ASCII)):
            return quoted(token.name, self.dialect).replace("`", '"' if self.dialect == "sqlite" else "`")
        return {"string": "'1'", "word": token.text, "mark": token.text, "operator": token.text}.get(token.kind, "1")

    @cached_property
    def tree(self) -> exp.Expr:
        text, dialect = " ".join(self._parts), Dialect.get_or_raise(self.dialect)
        mark = _parsing.set(True)
        try:
            # Some texts make the parser go back and try again without end. Counting its nodes stops that.
            [tree] = dialect.parser(max_nodes=2_000 + 4 * len(self.tokens)).parse(dialect.tokenize(text), text)
        except Exception:  # On odd text it raises more than its own errors.
            tree = None
        finally:
            _parsing.reset(mark)
        if tree is None:
            raise Unreadable("it cannot be parsed")
        return tree

    def token_of(self, name: exp.Expr | None) -> Token:
        at = self._index(name)
        if at is None or not self.tokens[at].name:
            raise Unreadable("it names a table or column in a way that is not understood")
        return self.tokens[at]

    def _index(self, name: exp.Expr | None) -> int | None:
        return self._at.get(name.meta.get("start", -1)) if isinstance(name, exp.Identifier) else None

    def path_of(self, table: exp.Expr) -> list[Token]:
        """The schema, if one is given, and the name."""
        return [self.token_of(part) for key in ("catalog", "db", "this") if (part := table.args.get(key))]

    def name_of(self, table: exp.Expr) -> str:
        return ".".join(token.name for token in self.path_of(table))

    @cached_property
    def tables(self) -> list[str]:
        own = {cte.alias.lower() for cte in self.tree.find_all(exp.CTE)}
        named = [t for t in self.tree.find_all(exp.Table, bfs=False) if isinstance(t.this, exp.Identifier)]
        # A WITH hides a table's name only in part of the statement, so a name that it also reads is kept.
        hidden = own - {t.name.lower() for t in named if t.find_ancestor(exp.CTE) and not self._is_recursive(t)}
        return list(dict.fromkeys(self.name_of(t) for t in named if t.db or t.name.lower() not in hidden))

    def _is_recursive(self, table: exp.Table) -> bool:
        """Whether a table inside a WITH names an earlier part of it, or its own part under RECURSIVE."""
        cte = table.find_ancestor(exp.CTE)
        assert cte and cte.parent
        earlier = cte.parent.expressions[: (cte.index or 0) + bool(cte.parent.args.get("recursive"))]
        return table.name.lower() in {each.alias.lower() for each in earlier}

    @cached_property
    def names(self) -> set[str]:
        return {token.name for token in self.tokens if token.name}

    @cached_property
    def calls(self) -> list[int]:
        """Where something stands before a bracket, and is not a table with its list of columns."""
        lists = [node.this for node in self.tree.find_all(exp.TableAlias) if node.columns]
        lists += (node.this.this for node in self.tree.find_all(exp.Schema) if node.this)
        lists += (node.this.this for node in self.tree.find_all(exp.Insert) if node.this)
        listing = set(map(self._index, lists))
        return [
            at
            for at, (token, following) in enumerate(pairwise(self.tokens))
            if following.key == "(" and token.kind not in ("mark", "operator", "number") and at not in listing
        ]

    def doubts(self, *, writing: bool = False) -> Iterator[str]:
        """Each reason to think that it does more than read. With `writing`, its own write is not one."""
        for node in self.tree.walk():
            if why := _WHY.get(type(node)):
                yield why
            elif isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge) and node is not self.tree:
                yield "a part of its WITH writes"
            elif not isinstance(node, _READING) and not (isinstance(node, _WRITING) and (writing or node.parent)):
                yield f"{node.key.upper()} is not known to only read"
            elif isinstance(node, exp.In) and node.args.get("field"):
                yield "IN has no list or query in brackets"
        yield from self._unknown_calls()
        for name in sorted(self.names):
            if self.dialect == "sqlite" and name.startswith("pragma_"):
                if name.removeprefix("pragma_") not in known("sqlite", "reporting_pragmas", "setting_pragmas"):
                    yield f"{name} is not known to only read"
            elif name == "nextval":
                yield "it advances a sequence"
        self.tables  # noqa: B018 (raises if a table is named by a string)

    def _unknown_calls(self) -> Iterator[str]:
        functions = known(self.dialect, "functions", "clock", "varying")
        for at in self.calls:
            token, before = self.tokens[at], [each.name or each.text for each in self.tokens[max(at - 2, 0) : at]]
            allowed = token.name in functions or token.key in known(self.dialect, "syntax")
            if self.dialect == "sqlite":
                allowed = allowed or token.name.startswith("pragma_")
            if token.name == "current_setting" and allowed:
                given = re.fullmatch(r"'([\w.]+)'(::text)?(, ?\w+)?", sql(inside(self.tokens, at + 1)))
                allowed = bool(given and not is_private_setting(given[1]))
            if before[-1:] == ["."]:
                allowed = allowed and self.dialect == "postgres" and before[0] == "pg_catalog"
            if not allowed or (token.kind != "word" and self.dialect != "postgres"):
                yield f"the function {token.name or token.text[:40]} is not known to only read"
        if self.dialect != "postgres":
            return
        # PostgreSQL reads x.f as f(x). On a plain value, that reaches every built-in function.
        rows = {t.name.lower() for t in self.tree.find_all(exp.TableAlias)} | {
            t.name.lower() for t in self.tree.find_all(exp.Table)
        }
        for source in self.tree.find_all(exp.Table, exp.Unnest, exp.Lateral):
            is_keyword = isinstance(source.this, exp.Identifier) and self.token_of(source.this).key in _BARE
            if (is_keyword and not source.args.get("db")) or not isinstance(source.this, exp.Identifier | exp.Subquery):
                rows -= {source.alias.lower(), *functions, *_BARE}
        rows |= {"excluded"} - {s.alias.lower() for s in self.tree.find_all(exp.Table, exp.Unnest, exp.Lateral)}
        for node in self.tree.find_all(exp.Column, exp.Dot):
            if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
                yield f".{node.name} may call a function"
            elif isinstance(node, exp.Column) and (alias := node.table.lower()) and alias not in rows:
                is_field = node.is_star or node.name.lower() in self._fields_of(alias)
                yield from () if is_field else (f"{node.table}.{node.name} may call a function",)

    def _fields_of(self, alias: str) -> set[str]:
        """The columns that every source of this name is certain to have."""
        each = [
            {"key", "value", "ordinality", *(name.lower() for name in node.alias_column_names or [alias])}
            for node in self.tree.find_all(exp.Table, exp.Unnest, exp.Lateral)
            if node.alias.lower() == alias
        ]
        return set.intersection(*each) if each else set()

    @property
    def secrets(self) -> list[str]:
        return sorted(self.names & known(self.dialect, "secret"))


def is_private_setting(name: str) -> bool:
    return name.lower() == "all" or is_secret(name) or name.lower().endswith(("conninfo", "command"))


def varies(part: Tokens, dialect: str) -> str | None:
    """What makes this give another result on another connection, or on the next run."""
    bare = {"current_user", "current_role", "session_user", "current_schema"} | (
        {"user"} if dialect == "postgres" else set()
    )
    for token, following in zip(part, [*part[1:], None], strict=False):
        if token.kind == "parameter":
            return f"the parameter {token.text} has no value that can be used"
        is_called = following is not None and following.key == "("
        if token.kind == "variable" or token.key in bare or (is_called and token.name in known(dialect, "varying")):
            return f"{token.text} differs from one run to the next"
    ordered: dict[int, bool] = {}
    for token in part:
        if token.key in ("select", "order"):
            ordered[token.depth] = token.key == "order"
        elif token.key in ("limit", "fetch", "offset") and not ordered.get(token.depth, True):
            return "a LIMIT with no ORDER BY may pick any rows"
    return None


def reads_clock(part: Tokens, dialect: str) -> bool:
    keys = " ".join(token.key or "_" for token in part)
    return bool(re.search(r"(date|time|day|epoch|stamp) \( \)|strftime \( _ \)", keys)) or any(
        token.key in known(dialect, "clock") or _NOW.match(token.text) for token in part
    )
