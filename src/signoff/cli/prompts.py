"""What a person types: answers to the commands' questions, and the values of their options."""

import sys
from pathlib import Path
from typing import Any

from signoff.cli.output import tell
from signoff.cli.reach import AnyGate
from signoff.model import canonical
from signoff.model.errors import SignoffError
from signoff.model.names import same
from signoff.runtime import text_files
from signoff.views.action import Action
from signoff.views.cards import dialog, keyboard
from signoff.views.cards.card import SHORT_HASH
from signoff.views.cards.text import visible

#: In bytes, a little under the buffer, since blanks at the ends of the line have been stripped.
_LONGEST_LINE = 4080 if sys.platform == "linux" else 1008


def ask(question: str) -> str | None:
    return keyboard.ask(visible(question), sys.stderr)


def ask_at_length(question: str) -> str | None:
    """A terminal drops the end of a line that overflows its buffer, so a line that fills the buffer is not taken."""
    while (typed := ask(question)) and sys.stdin.isatty() and len(typed.encode()) >= _LONGEST_LINE:
        tell("The terminal may have cut this line, so it was not sent. Shorten it, or use --file.", "red", stderr=True)
    return typed


def agrees(question: str) -> bool:
    return (ask(question) or "").lower() in ("y", "yes")


def whole_hash(action: Action, given: str | None) -> str | None:
    """What does not match is passed on as it is, for the engine to refuse and record."""
    if given is None:
        return None
    given = given.strip().lower()
    if len(given) < SHORT_HASH:
        raise SignoffError("invalid_plan_hash", f"Give at least the first {SHORT_HASH} characters of the plan's hash.")
    return action.plan_hash if (action.plan_hash or "").startswith(given) else given


def seen_hash(action: Action, given: str | None) -> str:
    """The hash that a decision is for: the one that was given, or else that of the plan which was just shown."""
    return whole_hash(action, given) or action.plan_hash or ""


def confirms(action: Action, question: str) -> bool:
    """Show the card, and ask."""
    return dialog.choose(action, question, ("yes", "no"), sys.stderr, enter="leave it") == "yes" and second_step(action)


def not_confirmed(hint: str) -> SignoffError:
    return SignoffError("not_confirmed", f"You did not confirm, so nothing was changed. {hint}")


def second_step(action: Action) -> bool:
    return dialog.second_step(action, sys.stderr)


def is_own(actions: list[Action], by: str) -> bool:
    """Whether they are made for this person, who then need give no reason."""

    def is_for(action: Action) -> bool:
        needs_their_consent = bool(action.plan_hash) and same(by, action._plan.terms.actor)
        return needs_their_consent or (same(by, action.actor) and not action._plan.head.get("by_person"))

    return all(map(is_for, actions))


def ask_for_model(question: str, actor: str | None = None) -> str | None:
    return ask(f"{question} The model is told, and {actor or 'its user'} may see it too: ")


def reason_given(given: str | None, *, needed: bool = True) -> str:
    if given is None and needed and keyboard.screen():
        given = ask_for_model("Why?")
    if not given and needed:
        raise SignoffError("reason_required", "Say why, with --reason TEXT. Nothing was changed.")
    return given or ""


def json_option(given: str) -> str:
    """JSON text, given as it is or as @FILE."""
    return text_files.read(Path(given[1:]), "invalid_arguments") if given.startswith("@") else given


def with_setting(args: dict[str, Any], setting: str) -> dict[str, Any]:
    """An argument that is text stays text. Any other value is read as JSON, or else as text."""
    name, equals, text = setting.partition("=")
    if not equals or not (name := name.strip()):
        raise SignoffError("invalid_arguments", "Write each change as NAME=VALUE, such as amount=100.00.")
    try:
        return {**args, name: text if isinstance(args.get(name), str) else canonical.parse(text)}
    except SignoffError:
        return {**args, name: text}


def accepts_edit(gate: AnyGate, action: Action, by: str, args: dict[str, Any], *, asking: bool = True) -> bool:
    if not (warning := gate.consequences(action.id, by=by, args=args).edit):
        return True
    tell(warning, "yellow", stderr=True)
    return not asking or agrees("Edit it anyway? [y]es, or Enter to leave it: ")


def accepts_pause(gate: AnyGate, actions: list[Action], by: str, *, asking: bool = True) -> bool:
    """Says if rejecting these would pause a task. Only someone at a terminal is asked, so that scripts go on."""
    first = {(each.tenant, each.task_id): each for each in reversed(actions) if each.state == "awaiting_approval"}
    ids = [each.id for each in actions]
    warnings = [*filter(None, (gate.consequences(each.id, by=by, along=ids).reject for each in first.values()))]
    for warning in warnings:
        tell(warning, "yellow", stderr=True)
    return not (warnings and asking and keyboard.screen()) or agrees("Reject anyway? [y]es, or Enter to leave it: ")
