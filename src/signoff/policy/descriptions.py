"""Build the preview of a hosted tool's call from the tool's description in the policy."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from signoff.model import amounts, canonical, effects
from signoff.model.errors import SignoffError, did_you_mean
from signoff.model.hosting import Reading
from signoff.model.preview import Money, Preview, Target
from signoff.policy.rules import Description, ToolCall

_SENSITIVE = re.compile(
    r"\b(amounts?|prices?|fees?|cents|balance|budget|quotas?|roles?|permissions?|privileges?|scopes|credentials?"
    r"|passwords?|passphrase|secrets?|(api|access|private) ?keys?|(api|access|auth|bearer) tokens?)\b|^token$"
)
_FIELD = re.compile(r"\{([^{}\s]+)\}")


def _at(args: Any, path: str) -> Any:
    for name in path.split("."):
        args = args.get(name) if isinstance(args, dict) else None
    return args


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "(none)" if value is None else canonical.dumps(value)


def fill(template: str, args: Mapping[str, Any]) -> str:
    return _FIELD.sub(lambda found: _text(_at(args, found[1])), template)


def _filled(template: Any, args: Mapping[str, Any]) -> Any:
    """A value that is just `{name}` keeps that argument's type."""
    if isinstance(template, list):
        return [_filled(each, args) for each in template]
    if isinstance(template, dict):
        return {name: _filled(each, args) for name, each in template.items()}
    if not isinstance(template, str):
        return template
    return _at(args, whole[1]) if (whole := _FIELD.fullmatch(template)) else fill(template, args)


def _fields(template: Any) -> Iterator[str]:
    if isinstance(template, list | dict):
        for each in template.values() if isinstance(template, dict) else template:
            yield from _fields(each)
    elif isinstance(template, str):
        yield from _FIELD.findall(template)


def _named(described: Description) -> Iterator[str]:
    calls = [each.model_dump(exclude={"tool"}) for each in (described.precondition, described.reconcile) if each]
    yield from _fields([described.summary, described.currency, calls])
    undone_with = _fields(described.undo.args if described.undo else None)
    yield from (path for path in undone_with if path.partition(".")[0] not in ("@result", "@before"))
    yield from filter(None, (described.of, described.amount, described.targets, described.after))
    yield from (*described.secrets, *described.shows)


def check(described: Description, tool: str, schema: Mapping[str, Any]) -> None:
    """A misspelt argument would hide an amount or a target, so it stops the tool."""
    known = schema.get("properties")
    for name in (path.partition(".")[0] for path in _named(described)):
        if isinstance(known, dict) and name not in known:
            hint = did_you_mean(name, known) or f" It has: {', '.join(known) or 'none'}."
            raise SignoffError("invalid_policy", f"tools.{tool}: The tool has no argument '{name}'.{hint}")


def question(call: ToolCall, args: Mapping[str, Any]) -> Reading:
    """An argument that the described call leaves out is left out here too."""
    return Reading(call.tool, {name: value for name, value in _filled(call.args, args).items() if value is not None})


def expected(wanted: Mapping[str, Any], args: Mapping[str, Any]) -> dict[str, Any]:
    """For `receipts.matches`. A list in the policy gives several values, of which any one will do."""
    options = {path: each if isinstance(each, list) else [each] for path, each in wanted.items()}
    # A null in the answer does not confirm an argument that the call left out.
    return {
        path: tuple(value for one in each if (value := _filled(one, args)) is not None or one is None)
        for path, each in options.items()
    }


def parsed(answer: Any) -> Any:
    """An MCP tool's text, as JSON if it is JSON."""
    with suppress(SignoffError):
        return canonical.plain(canonical.parse(answer)) if isinstance(answer, str) else answer
    return answer


def undoing(call: ToolCall, args: Mapping[str, Any], result: Any, targets: Sequence[Target]) -> dict[str, Any]:
    """`{@result}` is what the call returned, and `{@before}` what its precondition read of its one target."""
    if isinstance(result, dict) and isinstance(content := result.get("content"), list):
        text = content[0].get("text") if len(content) == 1 and isinstance(content[0], dict) else None
        answer = parsed(text)
        result = answer if isinstance(answer, dict) else result.get("structuredContent", answer)
    known = {**args, "@result": result, "@before": targets[0].before if len(targets) == 1 else None}
    for path in _fields(call.args):
        if path.startswith("@") and _at(known, path) is None:
            raise SignoffError("not_compensable", f"The undo needs {{{path}}}, which this call has not left.")
    return question(call, known).args


def _stands_for(entry: Any) -> set[str]:
    return {_text(entry), *([_text(entry["id"])] if isinstance(entry, dict) and "id" in entry else [])}


def check_items(args: Mapping[str, Any], name: str, targets: Sequence[Target], *, whole: bool) -> None:
    """No entry of a batch may be sent twice, and none of a `whole` call may be left out."""
    given, ids = args.get(name), {str(target.id) for target in targets}
    found = [_stands_for(entry) & ids for entry in (given if isinstance(given, list) else [given])]
    is_one_each = all(len(each) == 1 if whole else len(each) <= 1 for each in found)
    if targets and not (is_one_each and len(set().union(*found)) == len(targets)):
        why = f"Its targets must be the entries of `{name}`: each entry is a target's id, or has it as its `id`."
        raise SignoffError("invalid_preview", why)


def one_item(args: dict[str, Any], name: str, target: Target) -> dict[str, Any]:
    if not isinstance(entries := args.get(name), list):
        return args
    return args | {name: [entry for entry in entries if str(target.id) in _stands_for(entry)]}


def preview(described: Description, summary: str, args: Mapping[str, Any], answer: Reading | None) -> Preview:
    money = None
    if described.amount and (given := _at(args, described.amount)) is not None:
        money = Money(given, fill(described.currency or "", args))
        money = Money(money.amount * Decimal(1).scaleb(-described.decimals), money.currency)
    named = _at(args, described.targets) if described.targets else None
    ids = list(dict.fromkeys(map(_text, named if isinstance(named, list) else [] if named is None else [named])))
    kind = (described.targets or "").rpartition(".")[2]
    after = _at(args, described.after) if described.after else None
    # What is read of a single target is its state before, and is then shown as a change.
    was_read = answer if answer and answer.status == "read" else None
    before = was_read if len(ids) == 1 else None
    # Owners and evidence come only from what the server answered. The arguments are the model's.
    read = parsed(was_read.value) if was_read and (described.owner or described.evidence) else None
    found = _at(read, described.owner) if described.owner and before else None
    owner = str(found) if type(found) in (str, int) else None
    return Preview(
        summary,
        amount=money,
        targets=[Target(kind, id, before=before and before.value, after=after, owner=owner) for id in ids],
        evidence={name: value for name, path in described.evidence.items() if (value := _at(read, path)) is not None},
        preconditions={str(answer.tool): answer.value} if answer and not before else {},
    )


def _argument_names(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        if isinstance(schema.get("properties"), dict):
            yield from schema["properties"]
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from _argument_names(part)


def undescribed(schema: dict[str, Any]) -> str:
    """The effect of a tool that nobody has described."""
    return by_names(_argument_names(schema))


def by_names(arguments: Iterable[str]) -> str:
    is_sensitive = any(_SENSITIVE.search(amounts.words(name)) for name in arguments)
    return effects.SENSITIVE if is_sensitive else effects.UNDESCRIBED
