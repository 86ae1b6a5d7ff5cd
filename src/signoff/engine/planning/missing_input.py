"""A call that cannot be planned until a person has answered a question."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from signoff.engine.planning.draft import Draft
from signoff.model import masking
from signoff.model.asking import Asking, filled
from signoff.model.calls import RawArgs, read_json
from signoff.model.errors import SignoffError
from signoff.model.phrase import say
from signoff.policy.verdict import Blocked
from signoff.tools.arguments import Missing


class Unclear(Blocked):
    """A refusal that leads to `needs_input` instead of `denied`."""

    def __init__(self, draft: Draft, asking: Asking) -> None:
        assert draft.tool
        argument = asking.fills.get("argument")
        if argument and not asking.options:
            asking = replace(asking, form=_part(draft.tool.schema, [argument], alone=True))
        elif asking.options and asking.fills and (draft.tool.spec.has_secrets or draft.secrets):
            asking = _without_secrets(draft, draft.tool.schema, asking)
        self.asking = replace(asking, text=draft.scrub(asking.text))
        super().__init__(asking.kind, say("The question: {text}", text=self.asking.text))


def _without_secrets(draft: Draft, schema: dict[str, Any], asking: Asking) -> Asking:
    """An option may quote a secret argument, or set one."""
    changes: dict[str, Any] = {}
    for number, option in enumerate(asking.options, 1):
        change = filled({}, asking.fills, option)
        label = draft.scrub(masking.Scrubber(masking.find(schema, change))(option))
        changes[f"{label} ({number})" if label in changes else label] = change
    return replace(asking, options=tuple(changes), fills={"changes": changes}, seals_fills=True)


def _part(schema: dict[str, Any], names: list[str], *, alone: bool) -> dict[str, Any]:
    """The schema of one argument, or of an object that holds several."""
    parts = {name: schema.get("properties", {}).get(name, {}) for name in names}
    form = parts[names[0]] if alone else {"type": "object", "properties": parts, "required": names}
    return {**form, **{key: schema[key] for key in ("$defs", "definitions") if key in schema and "$ref" in str(form)}}


def ask_for_missing(draft: Draft, raw: RawArgs) -> None:
    """Where the tool opts in, turn "required argument missing" into a question."""
    tool = draft.tool
    if not (tool and tool.spec.ask_if_missing and draft.refusal and draft.refusal.code == "invalid_arguments"):
        return
    with suppress(SignoffError):  # More is wrong than that, and the refusal says what.
        args = read_json(raw)
        try:
            tool.spec.validator.check(args)
        except Missing as missing:
            names = missing.names
            form = _part(tool.schema, names, alone=len(names) == 1)
            if not masking.expects_secrets(_part(tool.schema, names, alone=False)):  # Answers are stored in the clear.
                draft.keep(args, masking.find(tool.schema, args))
                fills = {"argument": names[0]} if len(names) == 1 else {"merge": True}
                text = f"{tool.name} needs a value for: {', '.join(names)}."
                draft.refusal = Unclear(draft, Asking(text, form=form, fills=fills))
