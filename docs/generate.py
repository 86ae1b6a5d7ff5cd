"""Write the reference tables that the code already knows. `make docs` runs this.

A table stands between `<!-- generated: NAME -->` and `<!-- end -->`. Where a row's last cell is `BY_HAND`, its text
is written on the page and kept from there. A new row gets `MISSING`, which the tests refuse.
"""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from signoff import cli
from signoff.model import asking, bounds, effects, events, short_text, states
from signoff.operations.declaration import ANYONE, DECLARED
from signoff.policy import rules
from signoff.server import api, problems
from signoff.server.api import document, hosted_examples

DOCS = Path(__file__).parent
MISSING = "**Describe this here.**"
BY_HAND = "\0"
_TABLE = re.compile(r"(<!-- generated: ([\w-]+) -->\n)(.*?)(?=<!-- end -->)", re.DOTALL)

#: The header first.
Rows = Iterator[tuple[str, ...]]


def _codes(words: Any) -> str:
    return ", ".join(f"`{word}`" for word in words)


def _states() -> Rows:
    yield "State", "Can become", "Meaning"
    for state, targets in states.ACTION.items():
        yield f"`{state}`", _codes(sorted(targets)), BY_HAND


def _tiers() -> Rows:
    yield "Tier", "Effects", "Who decides by default"
    for tier in sorted(set(effects.TIER_OF.values())):
        yield tier, _codes(effect for effect, its in effects.TIER_OF.items() if its == tier), BY_HAND


def _limits() -> Rows:
    yield "What", "At most"
    yield "Arguments", f"{bounds.ARGUMENT_BYTES / 2**20:g} MiB"
    yield "A preview", f"{bounds.PREVIEW_BYTES / 2**20:g} MiB"
    yield "A stored result", f"{bounds.RESULT_BYTES / 2**20:g} MiB"
    yield "A policy", f"{bounds.POLICY_BYTES / 2**20:g} MiB"
    yield "A hosted tool's schema", f"{bounds.SCHEMA_BYTES / 2**20:g} MiB"
    yield "An MCP server's reply over HTTP", f"{bounds.MCP_REPLY_BYTES / 2**20:g} MiB"
    yield "Nesting", f"{bounds.NESTING} levels"
    yield "Digits in a number", f"{bounds.NUMBER_DIGITS:,}"
    yield "Targets", f"{bounds.TARGETS:,}"
    yield "Steps of a sequence", f"{bounds.SEQUENCE_STEPS:,}"
    yield "Calls chained with `after` that have not ended", f"{bounds.CHAIN_LENGTH:,}"
    yield "Calls in a model's turn", f"{bounds.TURN_CALLS:,}"
    yield "A name, id or key", f"{bounds.NAME_LENGTH} printable characters"
    yield "A reason or evidence", f"{short_text.TEXT_LENGTH:,} characters"
    yield "An answer in free text", f"{short_text.TEXT_LENGTH:,} characters"
    yield "An answer to a form", f"{asking.QUESTION_BYTES // 2**20} MiB"
    yield "Options of a question", f"{asking.MOST_OPTIONS}"
    yield "Candidates of an escalation", f"{asking.MOST_CANDIDATES}"


def _statuses() -> Rows:
    yield "Status", "Codes"
    for status, codes in problems._CODES.items():
        yield str(status), _codes(codes.split())


def _layers() -> Rows:
    yield "Layer", "Words"
    for layer, words in events._LAYERS.items():
        yield f"`{layer}`", _codes(words.split())


def _default(model: type[rules.Part], name: str) -> str:
    """As a person writes it in a policy file. Nothing for a default that is off or empty."""
    if model.model_fields[name].is_required():
        return "required"
    written = model.model_construct().model_dump(mode="json", include={name}, context={"written": True})[name]
    if not written or isinstance(written, dict):
        return ""
    return "`" + json.dumps(written).replace('"', "").replace("[*]", '["*"]') + "`"


def _section(field: FieldInfo) -> type[rules.Part] | None:
    """The model of an optional section, such as `break_glass`."""
    first, *rest = getattr(field.annotation, "__args__", [None])
    return first if rest == [type(None)] and isinstance(first, type) and issubclass(first, BaseModel) else None


def _keys(model: type[rules.Part], prefix: str = "") -> Rows:
    if not prefix:
        yield "Key", "Default", "Meaning"
    for name, field in model.model_fields.items():
        if section := _section(field) if model is rules.Policy else None:
            yield from _keys(section, f"{name}.")
        else:
            yield f"`{prefix}{name}`", _default(model, name), BY_HAND


def _descriptions() -> Rows:
    options = {f"`{key}`" for key in rules.READER_KEYS - {"reader"}}
    return (row for row in _keys(rules.Description) if row[0] not in options)


def _reader_keys() -> Rows:
    yield "`reader`", "Its options"
    for reader, keys in rules.READERS.items():
        yield f"`{reader}`", _codes(["of", *keys])


def _shared_keys(**models: type[rules.Part]) -> Rows:
    yield "Key", "In", "Default", "Meaning"
    for name in dict.fromkeys(name for model in models.values() for name in model.model_fields):
        defaults = {place: _default(model, name) for place, model in models.items() if name in model.model_fields}
        by_default: dict[str, list[str]] = {}
        for place, default in defaults.items():
            by_default.setdefault(default, []).append(place)
        alike = len(by_default) == 1
        said = [each if alike else f"{', '.join(where)}: {each}" for each, where in by_default.items() if each]
        places = "all" if len(defaults) == len(models) else ", ".join(defaults)
        yield f"`{name}`", places, "; ".join(said), BY_HAND


def _routes() -> Rows:
    once = {(each.method.lower(), each.path) for each in DECLARED if not each.resend}
    yield "Route", "Tokens", "Does"
    for path, methods in sorted(document.build(api.application(), "0")["paths"].items()):
        for method, route in sorted(methods.items()):
            if route.get("security") != []:
                [kinds] = re.findall(r"^Tokens: (.+?)\.", route["description"], re.MULTILINE)
                does = route["summary"] + (". **Do not resend.**" if (method, path) in once else "")
                yield f"`{method.upper()} {path}`", "any" if kinds == ", ".join(ANYONE) else kinds, does


def _leaves(command: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from _leaves(each, f"{name} {word}".strip())


def _argument(parameter: Any) -> str:
    name = str(parameter.metavar or parameter.name.upper())
    return name if parameter.required or name.startswith("[") else f"[{name}]"


def _option(parameter: Any) -> str:
    usage = "/".join([parameter.opts[0], *parameter.secondary_opts])
    if parameter.is_flag:
        return f"`{usage}` {parameter.help}"
    note = (
        "Required."
        if parameter.required
        else ""
        if parameter.default in (None, "")
        else f"Default `{parameter.default}`."
    )
    return f"`{usage} {parameter.metavar or parameter.name.upper()}` {parameter.help} {note}".strip()


def _commands() -> Rows:
    def is_left_out(option: Any) -> bool:
        """A hidden option, or one that the page lists once for all commands."""
        shared = ("--db", "--server", "--token", "--by", "--tenant", "--json")
        return option.hidden or option.opts[0] in shared or (option.opts[0], option.metavar) == ("--app", "APP")

    yield "Command", "What it does, and its own options"
    first_with: dict[tuple[str, ...], str] = {}
    for name, command in sorted(_leaves(typer.main.get_command(cli.app))):
        arguments = [_argument(each) for each in command.params if each.param_type_name == "argument"]
        own = (each for each in command.params if each.param_type_name == "option" and not is_left_out(each))
        options = [_option(each) for each in own]
        if len(options) > 2 and (first := first_with.setdefault(tuple(options), name)) != name:
            options = [f"It has the options of `{first}`."]
        cells = f"`{' '.join([name, *arguments])}`", "<br>".join([" ".join(command.help.split()), *options])
        yield tuple(cell.replace("|", "\\|") for cell in cells)


def _json(value: Any, indent: str = "", before: int = 0) -> str:
    """An object is spread over lines only if it is too long for one."""
    if before + len(line := json.dumps(value)) < 116 or not isinstance(value, dict):
        return line
    starts = {f'{indent}  "{name}": ': each for name, each in value.items()}
    members = (start + _json(each, f"{indent}  ", len(start)) for start, each in starts.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


def _hosted_examples() -> Iterator[str]:
    for number, each in enumerate(hosted_examples.EXAMPLES, 1):
        yield f"## {number}. {each.title}\n\n{textwrap.fill(each.about, 120)}\n"
        yield f"```http\nPOST {each.path.format(task='ticket-1')}\n\n{_json(each.body)}\n```\n"
        yield f"```json\n{_json(each.answer)}\n```\n"


#: Each gives a table's rows, or else paragraphs.
TABLES: dict[str, Callable[[], Rows | Iterator[str]]] = {
    "states": _states,
    "tiers": _tiers,
    "limits": _limits,
    "statuses": _statuses,
    "layers": _layers,
    "policy": lambda: _keys(rules.Policy),
    "descriptions": _descriptions,
    "reader-keys": _reader_keys,
    "entries": lambda: _shared_keys(
        never=rules.Never, rules=rules.Rule, allow=rules.Allow, limits=rules.Limit, grants=rules.Grantable
    ),
    "tier-settings": lambda: _shared_keys(L1=rules.L1, L2=rules.L2, L3=rules.L3),
    "routes": _routes,
    "commands": _commands,
    "hosted-examples": _hosted_examples,
}


def _table(found: re.Match[str]) -> str:
    header, *rows = TABLES[found[2]]()
    if isinstance(header, str):
        return found[1] + "\n".join(map(str, (header, *rows)))
    written = {row.split("|")[1].strip(): row.split("|")[-2].strip() for row in found[3].splitlines()}
    lines = [f"| {' | '.join(row)} |".replace(BY_HAND, written.get(row[0], MISSING)) for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return found[1] + "\n".join(lines) + "\n"


def updated(page: str) -> str:
    return _TABLE.sub(_table, page)


if __name__ == "__main__":
    for path in DOCS.glob("reference/*.md"):
        path.write_text(updated(path.read_text("utf-8")), "utf-8", newline="\n")
