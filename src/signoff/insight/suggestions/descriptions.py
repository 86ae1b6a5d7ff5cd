"""Propose `tools` entries for hosted tools that nobody has described. Each rests on names, so the user confirms it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from signoff.insight.suggestions.entry import Suggestion
from signoff.model import amounts
from signoff.model.amounts import words
from signoff.model.effects import SENSITIVE
from signoff.policy.backtest import Past

_READS = re.compile(r"(get|list|search|find|read|lookup|look|describe|show|count|view|calculate|think)\b")
#: With one of these in its name, a tool may write, or may read what is not for everyone.
_NOT_ONLY_READS = re.compile(
    r"\b(and|or|then|create|add|set|update|edit|write|save|delete|remove|drop|clear|reset|replace|move|send|post|pay"
    r"|cancel|run|exec|execute|eval|mark|lock|claim|pop|next|new|secrets?|passwords?|tokens?|keys?|credentials?|env)\b"
)
_SHELL_TOOL = re.compile(r"\b(shell|bash|sh|terminal|run|exec|execute|command|cmd)\b")
_SQL = re.compile(
    r"\s*(select\b.+\bfrom\b|with\b.+\bas\s*\(|insert\s+into\b|update\b.+\bset\b|delete\s+from\b"
    r"|(create|alter|drop|truncate)\s+(table|index|view)\b)",
    re.IGNORECASE | re.DOTALL,
)
_CODE = re.compile(r"\b(commands?|cmd|argv|script|sql|statements?|shell|bash|python|javascript|js)\b|^(source )?code$")
_PLACE = re.compile(r"\b(urls?|uri|endpoint|paths?|file|filename|dir|directory|folder)\b")


def _is_sql(value: Any) -> bool:
    return isinstance(value, str) and bool(_SQL.match(value[:2000]))


def takes_code(calls: Sequence[Past]) -> bool:
    """Whether an argument seems to hold a command or a query, whose effect its name does not bound."""
    named = (each for past in calls for each in amounts.named(past.facts.args))
    return any(_CODE.search(words(name)) or _is_sql(value) for name, value in named)


def propose(tool: str, calls: Sequence[Past]) -> Suggestion | None:
    return _reader(tool, calls) or _read(tool, calls) or _money(tool, calls)


def _reader(tool: str, calls: Sequence[Past]) -> Suggestion | None:
    for name in calls[0].facts.args:
        values = [past.facts.args.get(name) for past in calls]
        if not all(isinstance(value, str) for value in values):
            continue
        if 2 * sum(map(_is_sql, values)) > len(values):
            confirm = (
                "that it runs this argument as SQL, and whether the dialect is sqlite, postgres or mysql. "
                "With `database` in place of `dialect`, the card shows the rows that a write changes."
            )
            dialect = next((each for each in ("sqlite", "mysql") if each in tool.lower()), "postgres")
            entry = {"reader": "sql", "of": name, "dialect": dialect}
            return Suggestion("tools", tool, entry, f"Its argument {name} holds SQL.", confirm)
        if words(name) in ("command", "cmd") and _SHELL_TOOL.search(words(tool)):
            confirm = "that it runs this argument in bash, on its host's machine. Add `root` to let changes there pass."
            entry = {"reader": "shell", "of": name}
            return Suggestion("tools", tool, entry, f"Its name and its argument {name} suggest a shell.", confirm)
    return None


def _read(tool: str, calls: Sequence[Past]) -> Suggestion | None:
    own_name = words(re.split(r"__|[./]", tool)[-1])
    if not _READS.match(own_name) or _NOT_ONLY_READS.search(own_name) or takes_code(calls):
        return None
    names = {words(name) for past in calls for name, _ in amounts.named(past.facts.args)}
    # Any address may carry data out, and any path may name a credential file.
    if any(map(_PLACE.search, names)):
        return None
    warnings = []
    if any(SENSITIVE in past.facts.declared for past in calls):
        warnings.append("An argument speaks of money, roles or secrets, so today two people approve it.")
    confirm = "that it changes nothing, and returns nothing that the agent must not see."
    return Suggestion("tools", tool, {"effects": ["read"]}, "Its name suggests that it only reads.", confirm, warnings)


def _paths(args: Any, above: str = "") -> Iterator[tuple[str, Any]]:
    """The values that a description can name. It cannot reach into a list."""
    for name, value in args.items():
        if re.fullmatch(r"[\w-]+", name):
            yield from _paths(value, f"{above}{name}.") if isinstance(value, dict) else [(above + name, value)]


def is_number(value: Any) -> bool:
    return type(value) in (int, float) or (isinstance(value, str) and bool(re.fullmatch(r"-?\d+(\.\d+)?", value)))


def amounts_in(args: Any) -> set[str]:
    return {name for name, value in amounts.named(args) if amounts.is_amount(name) and is_number(value)}


def _money(tool: str, calls: Sequence[Past]) -> Suggestion | None:
    if not (named := sorted({name for past in calls for name in amounts_in(past.facts.args)})):
        return None
    each_call = [dict(_paths(past.facts.args)) for past in calls]
    always = [path for path in each_call[0] if all(path in paths for paths in each_call)]
    amount = [path for path in always if path.rpartition(".")[2] in named]
    currency = [path for path in always if amounts.is_currency(path.rpartition(".")[2])]
    entry: dict[str, Any] = {"effects": ["money"]}
    confirm = "that it moves money."
    if len(amount) == len(currency) == len(named) == 1:
        entry |= {"amount": amount[0], "currency": f"{{{currency[0]}}}"}
        entry |= {"decimals": 2} if "cents" in words(amount[0]).split() else {}
        confirm = "that it moves this amount, and in which unit. For cents, `decimals` is 2."
    elif len(amount) == 1:
        confirm += f" The calls name no single currency: add `amount: {amount[0]}` and `currency:` with its code."
    return Suggestion("tools", tool, entry, f"Its argument {named[0]} looks like an amount.", confirm)
